/*
 * A test double of NVIDIA's driver, with two devices. It has what the scenarios, the recorder and
 * a reproducer call, and none of the private tables that NVIDIA's runtime needs.
 */
#pragma once

#include "device/vendor/cuda.h"
#include "doubles/engine.h"

#define EXPORT __attribute__((visibility("default")))
#define UNUSED __attribute__((unused))

/* Declares the function with the real header's type, and begins its definition. */
#define API(name)                                                                                  \
    EXPORT name##_fn name;                                                                         \
    CUresult name

/* A function whose body is one expression. */
#define SIMPLE(name, parameters, result)                                                           \
    API(name) parameters /* NOLINT: a declaration */                                               \
    {                                                                                              \
        return (CUresult)(result);                                                                 \
    }

/* Stores a value for the caller, and gives the result of having done so. */
#define GIVE(output, value)                                                                        \
    ((output) ? (*(output) = (value), CUDA_SUCCESS) : CUDA_ERROR_INVALID_VALUE)

enum {
    KIND_MODULE = DOUBLE_OWN_KINDS,
    KIND_FUNCTION,
    KIND_LIBRARY,
    KIND_KERNEL,
};

struct double_context *current_context(void);
/* For calls that allocate, free or load: they need a live context, and may break a capture. */
int check_unsafe_call(void);
/* Null for a bad handle. */
struct double_stream *stream_of(CUstream handle);
int submit(CUstream handle, struct double_work work);
int submit_and_wait(struct double_work work);

int describe_copy(const CUDA_MEMCPY3D *copy, struct double_work *work);
/* Sets the places of the sides that are arrays. */
int locate_arrays(const CUDA_MEMCPY3D *copy, struct double_work *work);
struct double_work rows_set(CUdeviceptr to, size_t pitch, unsigned value, unsigned value_size,
                            size_t width, size_t height);
/* The handle is a CUfunction or a CUkernel. */
int describe_launch(const CUDA_KERNEL_NODE_PARAMS *launch, struct double_work *work);
/* False for an attribute that the double does not keep. */
bool apply_attribute(struct double_shape *shape, CUlaunchAttributeID id,
                     const CUlaunchAttributeValue *value);
