#include "cli/common/op.h"

static json_t *span_json(struct span span)
{
    return json_pack("[oo]", json_count(span.begin), json_count(span.end));
}

json_t *window_json(struct launch_window window)
{
    return json_pack("{soso}", "first_launch", json_count(window.first), "last_launch",
                     json_count(window.last));
}

static void put_flag(json_t *object, const char *key, bool set)
{
    if (set)
        json_put(object, key, json_true());
}

static json_t *place_json(const struct tape_place *place)
{
    if (!place->allocation)
        return json_string("host");
    return json_pack("{soso}", "allocation", json_count(place->allocation), "offset",
                     json_count(place->offset));
}

static void put_extent(json_t *object, struct tape_extent extent)
{
    json_put(object, "bytes", json_count(extent.width * extent.height * extent.depth));
    if (extent.height > 1 || extent.depth > 1)
        json_put(object, "extent",
                 json_pack("[ooo]", json_count(extent.width), json_count(extent.height),
                           json_count(extent.depth)));
}

static json_t *hex_json(struct bytes bytes)
{
    struct buffer text = {0};
    for (size_t i = 0; i < bytes.size; i++)
        buffer_printf(&text, "%02x", bytes.data[i]);
    json_t *value = json_text((const char *)text.data);
    buffer_free(&text);
    return value;
}

static json_t *counts_json(const uint64_t *counts, uint32_t length)
{
    json_t *array = json_array();
    for (uint32_t i = 0; i < length; i++)
        json_array_append_new(array, json_count(counts[i]));
    return array;
}

static void put_shape(json_t *object, const struct tape_tensor *tensor)
{
    json_put(object, "shape", counts_json(tensor->shape, tensor->rank));
    json_put(object, "strides", counts_json(tensor->strides, tensor->rank));
}

static void add_tensor(json_t *object, const struct tape_tensor *tensor, struct tape_place place)
{
    if (!tensor || !place.allocation)
        return;
    json_t *entry = place_json(&place);
    json_put(entry, "element_type", json_text(tensor->type));
    put_shape(entry, tensor);
    json_put_text(entry, "tensor", tensor->name);
    if (!json_object_get(object, "tensors"))
        json_put(object, "tensors", json_array());
    json_array_append_new(json_object_get(object, "tensors"), entry);
}

static void put_launch(json_t *object, const struct view *view, const struct tape_launch *launch)
{
    const struct tape_shape *shape = &launch->shape;
    const struct tape_kernel *kernel = tape_kernel(view->reader, launch->kernel);
    json_put(object, "module", json_count(kernel->module));
    json_put(object, "layout_known", json_boolean(kernel->layout_known));
    json_put(object, "grid",
             json_pack("[ooo]", json_count(shape->grid[0]), json_count(shape->grid[1]),
                       json_count(shape->grid[2])));
    json_put(object, "block",
             json_pack("[ooo]", json_count(shape->block[0]), json_count(shape->block[1]),
                       json_count(shape->block[2])));
    json_put(object, "shared_bytes", json_count(shape->shared_bytes));
    put_flag(object, "grid_in_threads", shape->grid_in_threads);
    put_flag(object, "cooperative", shape->cooperative);
    for (const struct tape_pointer *pointer = launch->pointers;
         pointer && pointer < launch->pointers + launch->pointer_count; pointer++)
        add_tensor(
            object, tape_tensor(view->reader, pointer->tensor),
            (struct tape_place){.allocation = pointer->allocation, .offset = pointer->offset});
}

static void put_allocation(json_t *object, const struct tape_allocation *memory)
{
    static const char *const kinds[] = {
        [TAPE_MEMORY_DEVICE] = "device", [TAPE_MEMORY_POOL] = "pool",
        [TAPE_MEMORY_MAPPED] = "mapped", [TAPE_MEMORY_MANAGED] = "managed",
        [TAPE_MEMORY_PINNED] = "pinned", [TAPE_MEMORY_VARIABLE] = "variable",
    };
    json_put(object, "allocation", json_count(memory->id));
    json_put(object, "kind", json_string(kinds[MIN(memory->kind, TAPE_MEMORY_VARIABLE)]));
    json_put(object, "size", json_count(memory->size));
    json_put(object, "filled", json_boolean(memory->filled));
    if (!memory->by_handle)
        json_put(object, "address", json_address(memory->address));
    json_put_text(object, "name", memory->name);
}

static void put_details(json_t *object, const struct view *view, const struct tape_op *op)
{
    static const char *const reasons[] = {"routine", "settle", "resume"};
    static const char *const gaps[] = {"unfollowed", "paused", "stopped", "snapshot"};
    switch (op->type) {
    case TAPE_OP_LAUNCH:
        put_launch(object, view, &op->launch);
        break;
    case TAPE_OP_COPY:
        json_put(object, "to", place_json(&op->copy.to));
        json_put(object, "from", place_json(&op->copy.from));
        put_extent(object, op->copy.extent);
        add_tensor(object, tape_tensor(view->reader, op->copy.tensor),
                   view_is_device_place(view, &op->copy.to) || !op->copy.from.allocation
                       ? op->copy.to
                       : op->copy.from);
        break;
    case TAPE_OP_SET:
        json_put(object, "to", place_json(&op->set.to));
        json_put(object, "pattern", hex_json(op->set.pattern));
        put_extent(object, op->set.extent);
        break;
    case TAPE_OP_ALLOC:
    case TAPE_OP_FREE:
        put_allocation(object, tape_allocation(view->reader, op->allocation));
        break;
    case TAPE_OP_SWEEP:
        json_put(object, "reason", json_string(reasons[MIN(op->sweep.reason, TAPE_SWEEP_RESUME)]));
        json_put(
            object, "window",
            window_json((struct launch_window){op->sweep.first_launch, op->sweep.last_launch}));
        break;
    case TAPE_OP_GAP:
        json_put(object, "kind", json_string(gaps[MIN(op->gap.kind, TAPE_GAP_SNAPSHOT)]));
        json_put(object, "reason", json_text(op->gap.reason));
        break;
    case TAPE_OP_COLLECTIVE:
    case TAPE_OP_HOST_WRITE:
        break;
    }
}

static json_t *write_json(const struct tape_scan *scan)
{
    json_t *object = json_object();
    json_put(object, "allocation", json_count(scan->allocation));
    json_put(object, "changed", span_json(scan->changed));
    json_put(object, "chunks", json_count(scan->changed_chunks));
    json_put(object, "digest", json_address(scan->after));
    put_flag(object, "partial", scan->flags & TAPE_SCAN_PARTIAL);
    put_flag(object, "overlapped", scan->flags & TAPE_SCAN_SHARED);
    return object;
}

static void put_result(json_t *object, const struct tape_op *op)
{
    static const char *const statuses[] = {"unfinished", "observed", "unobserved", "refused",
                                           "faulted"};
    json_put(object, "status", json_string(statuses[MIN(op->status, TAPE_STATUS_FAULTED)]));
    json_put_text(object, "fault", op->fault);
    json_t *writes = json_array();
    uint64_t read = 0;
    bool overlapped = false;
    for (uint32_t i = 0; i < op->scan_count; i++) {
        read += span_size(op->scans[i].read);
        overlapped |= op->scans[i].flags & TAPE_SCAN_SHARED;
        if (op->scans[i].changed_chunks)
            json_array_append_new(writes, write_json(&op->scans[i]));
    }
    json_put(object, "writes", writes);
    json_put(object, "bytes_read", json_count(read));
    put_flag(object, "overlapped", overlapped);
    put_flag(object, "snapshot", op->snapshot_count);
    if (op->device_end > op->device_begin)
        json_put(object, "device_ns", json_count(op->device_end - op->device_begin));
}

/* Without `placed`, it lacks what says which kernel ran where. */
static json_t *identify(struct view *view, const struct tape_op *op, bool placed)
{
    json_t *object = json_object();
    if (placed)
        json_put(object, "type", json_string(op_type_name(op->type)));
    if (op->type == TAPE_OP_LAUNCH)
        json_put(object, "launch", json_count(op->launch.number));
    if (op->type == TAPE_OP_LAUNCH && placed) {
        json_put(object, "kernel", json_text(view_kernel_name(view, op)));
        json_put(object, "symbol", json_text(view_symbol(view, op)));
    }
    if (op->type == TAPE_OP_COLLECTIVE)
        op_put_collective(object, view, op);
    json_put(object, "operation", json_count(op->id));
    if (placed)
        json_put(object, "stream", json_count(op->stream));
    if (op->graph)
        json_put(object, "graph", json_count(op->graph));
    if (op->node)
        json_put(object, "node", json_count(op->node));
    if (placed) {
        struct buffer path = {0};
        view_range_path(view, op, &path);
        json_put_text(object, "range", (const char *)path.data);
        buffer_free(&path);
    }
    json_t *context = op_context_json(view, op);
    if (context)
        json_put(object, "context", context);
    return object;
}

static json_t *describe(json_t *object, struct view *view, const struct tape_op *op)
{
    put_details(object, view, op);
    if (op->type != TAPE_OP_FREE && op->type != TAPE_OP_GAP)
        put_result(object, op);
    return object;
}

json_t *op_json_identity(struct view *view, const struct tape_op *op)
{
    return identify(view, op, true);
}

json_t *op_json(struct view *view, const struct tape_op *op)
{
    json_t *object = identify(view, op, true);
    json_put(object, "device", json_count(op->device));
    json_put(object, "thread", json_count(op->thread));
    json_put(object, "time_ns", json_count(op->time - MIN(op->time, view->process->start_time)));
    return describe(object, view, op);
}

json_t *op_json_for_timeline(struct view *view, const struct tape_op *op)
{
    return describe(identify(view, op, false), view, op);
}

void process_put_json(json_t *object, const struct view *view)
{
    json_put(object, "process", json_count(view->index + 1));
    if (view->process->rank != TAPE_NO_RANK)
        json_put(object, "rank", json_integer(view->process->rank));
}

void index_put_json(json_t *object, const struct op_buffer *buffer, int64_t element)
{
    const struct tape_tensor *tensor = op_buffer_shaped(buffer);
    uint64_t index[TENSOR_MAX_RANK];
    if (tensor && tensor_index(tensor, element, index))
        json_put(object, "index", counts_json(index, tensor->rank));
}

void buffer_put_json(json_t *object, const struct op_buffer *buffer)
{
    if (buffer->argument != NO_ARGUMENT)
        json_put(object, "argument", json_integer(buffer->argument));
    json_put_text(object, "name", buffer->name);
    json_put(object, "allocation", json_count(buffer->allocation));
    json_put(object, "offset", json_count(buffer->offset));
    json_put(object, "element_type", json_string(code_element_name(buffer->element).text));
    json_put(object, "type_source", json_string(op_buffer_type_source(buffer)));
    const struct tape_tensor *tensor = op_buffer_shaped(buffer);
    if (tensor)
        put_shape(object, tensor);
    if (buffer->tensor)
        json_put_text(object, "tensor", buffer->tensor->name);
}

json_t *value_json(enum code_scalar scalar, uint64_t value)
{
    if (code_scalar_is_float(scalar))
        return json_number(value_number(scalar, value));
    if (code_scalar_is_signed(scalar))
        return json_integer(strtoll(value_text(scalar, value).text, NULL, 10));
    return json_count(value);
}

void differences_put_json(json_t *object, const struct buffer_comparison *buffer,
                          const char *const names[2])
{
    const struct value_differences *differences = &buffer->differences;
    json_put(object, "compared", json_count(differences->compared));
    json_put(object, "differing", json_count(differences->differing));
    json_put(object, "beyond_tolerance", json_count(differences->beyond));
    json_put(object, "max_absolute", json_number(differences->max_absolute));
    json_put(object, "max_relative", json_number(differences->max_relative));
    json_put(object, "max_ulps", json_count(differences->max_ulps));
    struct op_buffer subject = buffer_comparison_subject(buffer);
    json_t *samples = json_array();
    for (size_t i = 0; i < MIN(differences->beyond, VALUE_SAMPLES); i++) {
        const struct value_pair *pair = &differences->samples[i];
        uint32_t lane;
        json_t *sample = json_object();
        int64_t element = buffer_comparison_element(buffer, pair->index, &lane);
        json_put(sample, "element", json_integer(element));
        index_put_json(sample, &subject, element);
        if (buffer->element.lanes > 1)
            json_put(sample, "lane", json_count(lane));
        json_put(sample, names[0], value_json(buffer->element.scalar, pair->a));
        json_put(sample, names[1], value_json(buffer->element.scalar, pair->b));
        json_array_append_new(samples, sample);
    }
    json_put(object, "elements", samples);
}
