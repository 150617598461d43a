/*
 * The calling thread's own Python frames. They need no GIL: while the thread is in native code,
 * nothing can free them or what their variables hold. Frames and objects are addresses, or 0.
 */
#pragma once

#include "capture/stack_python.h"
#include "hook/framework/context/shared.h"

/* An instruction in one call of a function. Zero where the thread runs no Python. */
struct python_place {
    uint64_t frame, position;
};

struct python_place python_here(void);

static inline bool python_same_place(struct python_place a, struct python_place b)
{
    return a.frame == b.frame && a.position == b.position;
}

static inline uint64_t python_word(uint64_t address)
{
    return *(const uint64_t *)address;
}

uint64_t python_caller(uint64_t frame);
uint64_t python_code(uint64_t frame);
/* It grows from a function's first instruction to its last. */
uint64_t python_position(uint64_t frame);
/* The variables begin with the arguments. One that is unset, or past the last, is 0. */
uint32_t python_variable_count(uint64_t frame);
uint64_t python_variable(uint64_t frame, uint32_t index);
/* The count is 0 for anything but a tuple. */
const uint64_t *python_tuple_items(uint64_t object, size_t *count);
/* The class with this C name that the object's class is, or extends; else 0. */
uint64_t python_base_named(uint64_t object, const char *name);
const char *python_class_name(uint64_t object);

struct python_origin {
    struct site site;       /* of the innermost frame outside installed packages; no module */
    bool is_users_line;     /* else there is no such frame, and the line is that of a package */
    bool is_users_own_call; /* that frame is the innermost of all */
    uint64_t module;        /* the innermost torch.nn.Module that is being called */
    const char *fused;      /* in code that Inductor wrote, the operators behind this line */
};

/* With the lock. Looks at `frame` and its callers, up to but without `outside`. */
struct python_origin python_origin(uint64_t frame, uint64_t outside);
