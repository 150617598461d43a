/* A command is one file that describes itself with COMMAND. Help and completion come from that. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

enum exit_status {
    EXIT_SAME = 0, /* also: reproduced, nothing found */
    EXIT_DIFFERENT = 1,
    EXIT_BAD_INPUT = 2,
    EXIT_INCONCLUSIVE = 3,
};

struct command_option {
    const char *name; /* without dashes */
    char letter;
    const char *value_name; /* null for a switch */
    const char *help;
};

struct given_option {
    const char *name;
    const char *value; /* "" for a switch */
};

struct arguments {
    struct given_option *options; /* in the order given */
    size_t option_count;
    char **words; /* the rest, null-ended */
    int word_count;
    bool names_tape; /* in place of a program */
};

struct command {
    const char *name; /* may be two words */
    int order;        /* in the list of commands */
    const char *usage;
    const char *summary;
    const char *description;
    const char *example;
    /* Lists that end with a null name, so that commands can share some. */
    const struct command_option *options[8];
    int min_words, max_words;
    bool runs_program; /* its options end at the first word, and any number of words may follow */
    bool takes_tape_instead; /* a first word that looks like one, with no "--" before it */
    int (*run)(const struct arguments *arguments);
};

#define COMMAND(identifier)                                                                        \
    static const struct command identifier##_command;                                              \
    static const struct command *const identifier##_entry                                          \
        __attribute__((used, retain, section("commands"))) = &identifier##_command;                \
    static const struct command identifier##_command

/* The option's last value, or null if it was not given. */
const char *arguments_get(const struct arguments *arguments, const char *name);

/* Each prints one line on stderr and gives EXIT_BAD_INPUT. */
int command_fail(const struct error *error);
int command_failf(const char *format, ...) __attribute__((format(printf, 1, 2)));
