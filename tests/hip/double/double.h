/*
 * A test double of AMD's HIP library, built as ROCm 5.2 or 7.2 by DOUBLE_ROCM. It keeps that
 * version's layouts and numbering, its way with the last error, and the gaps in its graph queries.
 */
#pragma once

#include "device/vendor/hip.h"
#include "doubles/engine.h"

#define EXPORT __attribute__((visibility("default")))
#define UNUSED __attribute__((unused))

/* What its hiprtc makes of any source. */
#define DOUBLE_CODE "code of the HIP double"

/* Declares the function with the real header's type, and begins its definition. */
#define API(name)                                                                                  \
    EXPORT name##_fn name;                                                                         \
    hipError_t name

/* A function whose body is one expression. */
#define SIMPLE(name, parameters, status)                                                           \
    API(name) parameters /* NOLINT: a declaration */                                               \
    {                                                                                              \
        return answer(status);                                                                     \
    }

/* The per-thread variant of a function, whose type it shares. */
#define PER_THREAD(name, parameters, status)                                                       \
    typedef name##_fn name##_spt_fn;                                                               \
    SIMPLE(name##_spt, parameters, status)

enum {
    KIND_MODULE = DOUBLE_OWN_KINDS,
    KIND_FUNCTION,
};

/* Notes the thread's last error. */
hipError_t answer(int status);
struct double_context *current_context(void);
/* Null for a bad handle. */
struct double_stream *stream_of(hipStream_t handle);
int submit(hipStream_t handle, const struct double_work *work);

/* `value` is 1 in a plain copy, which a graph will not describe. */
struct double_work linear_copy(const void *to, const void *from, size_t size);
struct double_work box_copy(const hipMemcpy3DParms *copy);
/* These two take arrays too. The second has widths in bytes, and rounds them down as ROCm does. */
int copy_box(hipStream_t stream, const hipMemcpy3DParms *copy, bool waits);
int copy_bytes(hipStream_t stream, hipMemcpy3DParms copy, bool waits);
struct double_work rows_set(const hipMemsetParams *set);
char *symbol_address(const void *symbol);
/* The function is a host function or a hipFunction_t. Without a kernel, it is neither. */
struct double_work launch_of(const hipKernelNodeParams *launch);
