/* JSON from text and numbers that came from a traced program. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

/* Text that is not UTF-8 has its stray bytes written as \xNN. */
json_t *json_text(const char *text);
json_t *json_count(uint64_t count);
json_t *json_address(uint64_t address); /* "0x..." */
/* JSON has no NaN or infinity: those become the strings "nan", "inf" and "-inf". */
json_t *json_number(double number);

/* Adds the value to the object, which takes it over. */
void json_put(json_t *object, const char *key, json_t *value);
/* Adds nothing for "". */
void json_put_text(json_t *object, const char *key, const char *text);
/* Prints it on one line of stdout and releases it. False if stdout takes no more. */
bool json_print_line(json_t *value);
