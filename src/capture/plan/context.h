/* What a framework says of a piece of work: where it comes from, and its tensors. */
#pragma once

#include "capture/capture.h"

#define CONTEXT_MOST_TENSORS 256

struct context_tensor {
    uint64_t address;
    uint32_t id;
};

struct work_context {
    uint32_t id;
    uint32_t tensor_count;
    const struct context_tensor *tensors;
};

/* Asks the process's source, without the lock. `room` must outlast the answer. */
struct work_context context_ask(const struct capture_work *work,
                                struct context_tensor room[CONTEXT_MOST_TENSORS], bool is_node);
/* The tensor that starts at the address, or 0. */
uint32_t context_tensor_at(const struct work_context *context, uint64_t address);
/* Gives each pointer the tensor at its address. */
void context_name_pointers(const struct work_context *context, struct tape_pointer *pointers,
                           const uint64_t *addresses, size_t count);

/* These take ids, and serve an audit. The call site is a key for the operator and source line. */
uint64_t context_call_site(uint32_t context);
bool context_has_operator(uint32_t context);
/* False for no tensor, and for one of plain bytes. */
bool context_tensor_has_type(uint32_t tensor);
