/* What probing finds out about the loaded PyTorch. Only torch_library.c needs it. */
#pragma once

#include "hook/framework/context/torch_library.h"

#define TORCH_TAG_TENSOR 1
#define TORCH_INLINE_RANK 5
#define TORCH_SCOPES 10
#define TORCH_MAX_TYPES 64

/* at::RecordFunctionCallback, with room for a version that has more in it. */
struct torch_callback {
    void (*start)(void); /* gives a std::unique_ptr, which C cannot declare */
    void (*end)(const struct torch_record *record, void *context);
    double sampling;
    bool scopes[TORCH_SCOPES];
    bool needs_inputs, needs_outputs, needs_ids;
    uint8_t room[64];
};

struct torch_layout {
    uint64_t (*add_callback)(struct torch_callback callback);
    void (*disable_callback)(uint64_t handle), (*enable_callback)(uint64_t handle);
    const char *(*name)(const struct torch_record *record);
    uint64_t (*next_sequence)(void);
    bool (*records_gradients)(void);
    bool (*is_tensor_list)(const struct torch_value *value);

    /* Offsets in an at::RecordFunction. The scope follows the thread, and inputs the sequence. */
    size_t record_thread, record_sequence, record_forward_thread;

    uint64_t tensor_class; /* the virtual table of a plain c10::TensorImpl */
    size_t first_member;   /* of a counted object: a tensor's storage, a list's vector */
    size_t storage_data;
    size_t tensor_rank; /* followed by the sizes and the strides, or a pointer to them */
    size_t tensor_offset, tensor_count, tensor_type;

    struct {
        const char *name;
        uint32_t size;
    } types[TORCH_MAX_TYPES];
};

/* `library` is a handle of libtorch_cpu. Gives null, or what was not as expected. */
const char *torch_probe(void *library, struct torch_layout *layout);
