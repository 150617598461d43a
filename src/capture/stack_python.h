/* CPython's structures, for code that reads them without the GIL. */
#pragma once

#include "base/buffer.h"

/* Null unless the process has an interpreter. */
#define PYTHON extern __attribute__((weak, visibility("default")))
PYTHON const char PyCode_Type[];
PYTHON int Py_IsInitialized(void);
PYTHON void *PyGILState_GetThisThreadState(void);

/* Offsets that all versions share. */
enum {
    PYTHON_OBJECT_TYPE = 8,
    PYTHON_OBJECT_LENGTH = 16,
    PYTHON_BYTES_DATA = 32,
};

/* The other offsets, on 64-bit hosts. */
struct python_layout {
    int minor;
    int thread_frame, c_frame_frame; /* the second is -1 where the thread holds the frame itself */
    int frame_previous, frame_code, frame_position, frame_locals;
    int code_first_line, code_file, code_name, code_lines, code_local_count;
    int code_instructions; /* 0 where the position is an index, not an address */
    int string_data, tuple_items;
};

/* From 3.14, a frame's references have flags in their lowest bits. */
static inline uint64_t python_untagged(uint64_t reference)
{
    return reference & ~(uint64_t)3;
}

/* Null unless an interpreter of a known version is running. */
const struct python_layout *stack_python_layout(void);

/* These two are for what cannot be freed meanwhile, such as the calling thread's own frames. */
long long stack_python_line(const struct python_layout *layout, uint64_t frame, uint64_t code);
void stack_python_append_string(const struct python_layout *layout, uint64_t string,
                                struct buffer *text);
