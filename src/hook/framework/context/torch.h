/* Context from PyTorch: the operators that are running on this thread, and their tensors. */
#pragma once

#include "hook/framework/context/python.h"
#include "tape/events.h"

/* Begins to follow operators, if PyTorch has been loaded since the last call. */
void torch_notice(void);
/* Fills in what is known of the work that this thread is issuing from `here`. */
void torch_describe(struct python_place here, struct tape_context *context);
/* For the work that was last described. */
uint32_t torch_tensor_at(uint64_t address);

/* This thread has made a c10::TensorImpl, with new memory. */
void torch_note_new_tensor(uint64_t implementation);
/* The caching allocator has handed out a block, or with a size below 0, taken it back. */
void torch_note_block(uint64_t address, int64_t size);
