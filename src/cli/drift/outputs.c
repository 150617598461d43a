/* What the text and the JSON both ask about a pair's outputs. */
#include "cli/drift/report.h"

struct tape_op drift_outline(const struct drift *drift, int side, uint32_t number)
{
    const struct node *node = &drift->pairs.runs[side].nodes.items[number];
    return (struct tape_op){.type = node->launch ? TAPE_OP_LAUNCH : TAPE_OP_COPY,
                            .id = node->op,
                            .context = node->context,
                            .step = node->step,
                            .launch = {.number = node->launch, .kernel = node->kernel}};
}

uint32_t drift_element_index(const struct drift *drift, const struct drift_finding *finding,
                             const struct element_error *element, uint64_t index[TENSOR_MAX_RANK])
{
    const struct tape_tensor *tensor = tape_tensor(
        drift->pairs.runs[0].view.reader, pair_reading(&drift->pairs, finding->pair, 0)->tensor);
    uint64_t left = index[0] = element->indexes[0];
    if (!tensor || !tensor->rank || tensor->rank > TENSOR_MAX_RANK)
        return 1;
    for (uint32_t i = tensor->rank; i-- > 0;) {
        uint64_t size = tensor->strides[i] ? MAX(tensor->shape[i], 1) : 1;
        index[i] = left % size;
        left /= size;
    }
    return tensor->rank;
}
