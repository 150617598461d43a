#include "analysis/diff/align/keys.h"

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
            !(maker->by_value && launch->pointers[i].flags & TAPE_POINTER_BOUNDED) &&
            !view_is_host_memory(maker->view, launch->pointers[i].allocation))
            keys->place = map_mix(keys->place, launch->pointers[i].offset);
}

static uint64_t mix_extent(uint64_t key, struct tape_extent extent)
{
    return map_mix(key, extent.width * extent.height * extent.depth);
}

static bool has_changed(const struct tape_op *op, const struct tape_value *value)
{
    for (uint32_t i = 0; i < op->scan_count; i++)
        if (op->scans[i].allocation == value->allocation &&
            span_overlaps(op->scans[i].changed,
                          (struct span){value->offset, value->offset + value->size}))
            return true;
    return false;
}

/* What it made, wherever that lies: its fresh buffers, or failing those, the ones that changed. */
static uint64_t key_values(const struct tape_op *op)
{
    uint64_t fresh = 0, changed = 0;
    for (uint32_t i = 0; i < op->value_count; i++) {
        const struct tape_value *value = &op->values[i];
        if (value->flags & TAPE_VALUE_FRESH)
            fresh += value->portable;
        else if (!fresh && !(value->flags & TAPE_VALUE_NEIGHBOUR) &&
                 (op->type != TAPE_OP_LAUNCH || has_changed(op, value)))
            changed += value->portable;
    }
    return fresh ?: changed;
}

struct op_keys keys_of(struct key_maker *maker, const struct tape_op *op)
{
    struct op_keys keys = {0};
    uint64_t values = maker->by_value ? key_values(op) : 0;
    bool on_device = true;
    if (op->type == TAPE_OP_LAUNCH) {
        key_launch(maker, op, &keys);
    } else if (op->type == TAPE_OP_COLLECTIVE) {
        const struct tape_collective *collective = &op->collective;
        keys.name = map_mix(map_mix(op->type, 0), collective->kind);
        keys.call = map_mix(map_mix(keys.name, collective->count), collective->peer);
    } else if (op->type == TAPE_OP_SET) {
        keys.name = map_mix(op->type, 0);
        keys.call = mix_extent(keys.name, op->set.extent);
        keys.place = map_mix(0, op->set.to.offset);
    } else {
        bool from_device = view_is_device_place(maker->view, &op->copy.from);
        on_device = view_is_device_place(maker->view, &op->copy.to);
        keys.name = map_mix(op->type, 1 + on_device + 2 * from_device);
        keys.call = mix_extent(keys.name, op->copy.extent);
        const struct tape_place *place = on_device ? &op->copy.to : &op->copy.from;
        keys.place = map_mix(map_mix(0, on_device ? 0 : place->allocation), place->offset);
    }
    for (uint32_t i = 0; on_device && i < op->scan_count; i++) {
        keys.effect += op->scans[i].delta;
        keys.portable_effect += op->scans[i].portable_delta;
        keys.outcome += op->scans[i].portable_after;
    }
    if (values) {
        keys.effect = keys.effect ?: values;
        keys.portable_effect = values;
        /* A copy's value is all that it left, and does not move with its place in a pool. */
        keys.outcome = op->type == TAPE_OP_COPY ? values : keys.outcome ?: values;
    }
    return keys;
}

void key_maker_free(struct key_maker *maker)
{
    map_free(&maker->names);
}
