#include "hook/common/launch.h"

#define EXTRA_POINTER ((void *)1)
#define EXTRA_SIZE ((void *)2)

void kernel_attributes_set(struct kernel_attributes *attributes, unsigned id, int value)
{
    if (id >= LAUNCH_KERNEL_ATTRIBUTES)
        return;
    attributes->values[id] = value;
    attributes->given |= 1u << id;
}

uint32_t kernel_attributes_list(const struct kernel_attributes *attributes,
                                struct tape_attribute list[LAUNCH_KERNEL_ATTRIBUTES])
{
    uint32_t count = 0;
    for (uint32_t left = attributes->given; left; left &= left - 1) {
        uint32_t id = (uint32_t)__builtin_ctz(left);
        list[count++] = (struct tape_attribute){
            TAPE_ATTRIBUTE_OF_KERNEL, id, {(uint64_t)(int64_t)attributes->values[id]}};
    }
    return count;
}

static bool forward_again(void *untyped)
{
    struct hook_call *call = untyped;
    int status = call->status;
    bool accepted = !hook_forward(call);
    hook_answer(call, status);
    return accepted;
}

struct capture_rerun launch_rerun(struct hook_call *call)
{
    return (struct capture_rerun){forward_again, .context = call};
}

struct bytes launch_unpack_extra(void *const *extra)
{
    const void *block = NULL;
    const size_t *size = NULL;
    for (; extra && (extra[0] == EXTRA_POINTER || extra[0] == EXTRA_SIZE); extra += 2) {
        if (extra[0] == EXTRA_POINTER)
            block = extra[1];
        else
            size = extra[1];
    }
    return block && size ? bytes_of(block, *size) : bytes_of(NULL, 0);
}

void **launch_pack_extra(struct launch_extra *extra, struct bytes block, void *end_key)
{
    *extra = (struct launch_extra){
        block.size, {EXTRA_POINTER, (void *)block.data, EXTRA_SIZE, &extra->size, end_key}};
    return extra->list;
}
