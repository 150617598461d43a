#include "analysis/values/tensor.h"

struct code_element tensor_element(const struct tape_tensor *tensor)
{
    struct code_element element;
    return code_element_parse(tensor->type, &element, NULL) ? element : (struct code_element){0, 1};
}

uint64_t tensor_size(const struct tape_tensor *tensor, struct code_element element)
{
    uint64_t last = 0;
    for (uint32_t i = 0; i < tensor->rank; i++)
        last += (MAX(tensor->shape[i], 1) - 1) * tensor->strides[i];
    return (last + 1) * code_element_size(element);
}

/* Of the dimensions that are not yet done, the one with the longest stride. */
static uint32_t widest_dimension(const struct tape_tensor *tensor, const bool *done)
{
    uint32_t widest = tensor->rank;
    for (uint32_t i = 0; i < tensor->rank; i++)
        if (!done[i] && (widest == tensor->rank || tensor->strides[i] > tensor->strides[widest]))
            widest = i;
    return widest;
}

bool tensor_index(const struct tape_tensor *tensor, int64_t element,
                  uint64_t index[TENSOR_MAX_RANK])
{
    if (element < 0 || tensor->rank > TENSOR_MAX_RANK)
        return false;
    bool done[TENSOR_MAX_RANK] = {0};
    uint64_t left = (uint64_t)element;
    for (uint32_t i; (i = widest_dimension(tensor, done)) < tensor->rank; done[i] = true) {
        if (!tensor->shape[i])
            return false;
        index[i] = tensor->strides[i] ? MIN(left / tensor->strides[i], tensor->shape[i] - 1) : 0;
        left -= index[i] * tensor->strides[i];
    }
    return left == 0;
}
