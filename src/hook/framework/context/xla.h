/*
 * Context from XLA, which JAX compiles with. Given an NVTX domain, it puts a range around each run
 * of a module and each of its instructions, with their text and Python frames attached.
 */
#pragma once

#include "base/cursor.h"
#include "tape/events.h"

#define XLA_DOMAIN "TSL"

/* The handle is the text, or as much of it as is of use. */
const char *xla_register(const char *text);
/* `payload` is a C++ object, with such handles among its words. */
void xla_push(const char *title, struct bytes payload);
void xla_pop(void);

/* Fills in what is known of the work that this thread is issuing. */
void xla_describe(struct tape_context *context);
uint32_t xla_tensor_of_argument(uint32_t index, uint32_t count);
