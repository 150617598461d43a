#include "analysis/diff/keys.h"

uint64_t shape_threads(const struct tape_shape *shape, int axis)
{
    return MAX(shape->grid[axis], 1) * (shape->grid_in_threads ? 1 : MAX(shape->block[axis], 1));
}

bool word_looks_like_address(uint64_t word)
{
    return word >> 40 && !(word >> 47);
}

/* "void ns::scale<float>(float*, int)" counts as "ns::scale". */
static uint64_t hash_name(const char *name, bool bare)
{
    uint64_t hash = 0;
    for (size_t depth = 0; *name; name++) {
        depth += bare && strchr("<(", *name);
        if (!depth)
            hash = bare && *name == ' ' ? 0 : map_mix(hash, (uint8_t)*name);
        depth -= depth && strchr(">)", *name);
    }
    return hash | 1;
}

static uint64_t name_key(struct key_maker *maker, const struct tape_op *op)
{
    uint64_t key = map_get(&maker->names, op->launch.kernel);
    if (!key) {
        key = hash_name(view_kernel_name(maker->view, op), maker->across_runtimes);
        map_put(&maker->names, op->launch.kernel, key);
    }
    return key;
}

static uint64_t mix_scalars(uint64_t key, const struct tape_kernel *kernel, struct bytes block)
{
    for (uint32_t i = 0; i < kernel->parameter_count; i++) {
        const struct tape_parameter *parameter = &kernel->parameters[i];
        if (parameter->kind != TAPE_PARAMETER_SCALAR || parameter->size > sizeof key ||
            (uint64_t)parameter->offset + parameter->size > block.size)
            continue;
        uint64_t word = 0;
        memcpy(&word, block.data + parameter->offset, parameter->size);
        key = map_mix(key, word_looks_like_address(word) ? 0 : word);
    }
    return key;
}

static void key_launch(struct key_maker *maker, const struct tape_op *op, struct op_keys *keys)
{
    const struct tape_launch *launch = &op->launch;
    keys->call = keys->name = name_key(maker, op);
    for (int axis = 0; axis < 3; axis++)
        keys->call = map_mix(keys->call, shape_threads(&launch->shape, axis));
    if (maker->across_runtimes)
        return;
    const uint32_t *block = launch->shape.block;
    keys->call =
        map_mix(keys->call, block[0] | (uint64_t)block[1] << 20 | (uint64_t)block[2] << 40);
    keys->call = mix_scalars(keys->call, tape_kernel(maker->view->reader, launch->kernel),
                             launch->parameters);
    for (uint32_t i = 0; i < launch->pointer_count; i++)
        if (launch->pointers[i].flags & TAPE_POINTER_ARGUMENT &&
            !view_is_host_memory(maker->view, launch->pointers[i].allocation))
            keys->call = map_mix(keys->call, launch->pointers[i].offset);
}

static uint64_t mix_extent(uint64_t key, struct tape_extent extent)
{
    return map_mix(key, extent.width * extent.height * extent.depth);
}

struct op_keys keys_of(struct key_maker *maker, const struct tape_op *op)
{
    struct op_keys keys = {0};
    if (op->type == TAPE_OP_LAUNCH) {
        key_launch(maker, op, &keys);
    } else if (op->type == TAPE_OP_SET) {
        keys.name = map_mix(op->type, 0);
        keys.call = map_mix(mix_extent(keys.name, op->set.extent), op->set.to.offset);
    } else {
        bool to_device = view_is_device_place(maker->view, &op->copy.to);
        bool from_device = view_is_device_place(maker->view, &op->copy.from);
        keys.name = map_mix(op->type, 1 + to_device + 2 * from_device);
        keys.call = mix_extent(keys.name, op->copy.extent);
        keys.call = map_mix(map_mix(keys.call, to_device ? op->copy.to.offset : 0),
                            from_device ? op->copy.from.offset : 0);
        if (!to_device)
            return keys;
    }
    for (uint32_t i = 0; i < op->scan_count; i++) {
        keys.effect += op->scans[i].delta;
        keys.portable_effect += op->scans[i].portable_delta;
        keys.outcome += op->scans[i].portable_after;
    }
    return keys;
}

void key_maker_free(struct key_maker *maker)
{
    map_free(&maker->names);
}
