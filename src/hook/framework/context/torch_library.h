/*
 * PyTorch's C++ objects, read from C. Their layouts vary by version, so each offset is found on
 * objects made for the purpose, and checked against what the library's own functions say of them.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TORCH_MAX_RANK 8

/* at::RecordFunction: one operator, autograd node or named scope, while it runs. */
struct torch_record;

/* c10::IValue */
struct torch_value {
    uint64_t payload;
    uint32_t tag;
};

enum torch_scope {
    TORCH_SCOPE_OPERATOR = 0,
    TORCH_SCOPE_BACKWARD = 1,
    TORCH_SCOPE_USER = 7,
};

struct torch_event {
    const char *name; /* valid during the callback, as are the inputs */
    enum torch_scope scope;
    int64_t sequence; /* the next autograd node's number, a backward node's own, or -1 */
    uint64_t thread;  /* that counts those numbers */
    const struct torch_value *inputs;
    size_t input_count;
};

struct torch_observer {
    void (*start)(const struct torch_record *record, const struct torch_event *event);
    void (*end)(const struct torch_record *record);
};

/* Observes every thread's operators from now on, if PyTorch is loaded. Cheap once that is so. */
void torch_observe(const struct torch_observer *observer);
bool torch_is_observed(void);

/* The rest needs that to have succeeded. */

/* Stops or resumes the observing of operators, where the recorder may do without them. */
void torch_ignore_operators(bool ignores);
bool torch_ignores_operators(void);

/* The number that this thread's next autograd node will have. */
int64_t torch_next_sequence(void);
bool torch_records_gradients(void);

struct torch_tensor {
    uint64_t address; /* of its first element */
    uint64_t storage, element_count;
    const char *type;
    uint32_t rank, element_size;
    uint64_t shape[TORCH_MAX_RANK], strides[TORCH_MAX_RANK];
};

/* From a c10::TensorImpl. False unless it is a plain tensor with elements in memory. */
bool torch_read_tensor(uint64_t implementation, struct torch_tensor *tensor);
/* The c10::TensorImpl of a value, or of a Python object; 0 if that is no tensor. */
uint64_t torch_tensor_of_value(const struct torch_value *value);
uint64_t torch_tensor_of_object(uint64_t object);
/* The count is 0 for anything but a list of tensors. */
const struct torch_value *torch_tensor_list(const struct torch_value *value, size_t *count);
