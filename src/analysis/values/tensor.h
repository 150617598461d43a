/* Memory read as a framework's tensor. */
#pragma once

#include "code/element.h"
#include "tape/events.h"

#define TENSOR_MAX_RANK 32

/* Untyped where the framework's type is one that kerntape cannot read. */
struct code_element tensor_element(const struct tape_tensor *tensor);
/* In bytes, from its first element to the end of its last. */
uint64_t tensor_size(const struct tape_tensor *tensor, struct code_element element);
/*
 * The index of the element that lies this many elements after the tensor's first. False if none
 * does: a view has gaps, and its buffer may go on after it.
 */
bool tensor_index(const struct tape_tensor *tensor, int64_t element,
                  uint64_t index[TENSOR_MAX_RANK]);
