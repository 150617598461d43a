/*
 * The ABI passes every integer, pointer and small struct as one word, so some thirty shapes cover
 * all functions of all APIs. Each has one wrapper, which gathers its arguments for dispatch_call.
 */
#pragma once

#include "tape/calls_table.h"

#define SHAPE_MAX_ARGUMENT_WORDS 20
#define SHAPE_MAX_RESULT_WORDS 3

struct shape {
    const char *name;
    void *wrapper;
    void (*invoke)(void *real, const void *arguments, void *result);
};

const struct shape *shape_of(const struct call_function *function);
