#include "cli/show/watch_json.h"

#include "cli/common/json.h"

static json_t *object_of_type(const char *type, const struct profile_kernel *kernel)
{
    json_t *object = json_object();
    json_put_text(object, "type", type);
    if (kernel) {
        json_put(object, "kernel", json_text(kernel->name));
        json_put(object, "symbol", json_text(kernel->symbol));
    }
    return object;
}

static json_t *triple(uint64_t x, uint64_t y, uint64_t z)
{
    return json_pack("[ooo]", json_count(x), json_count(y), json_count(z));
}

static json_t *launch_object(const struct profile *profile, const struct tape_op *op,
                             const struct profile_kernel *kernel)
{
    json_t *object = object_of_type("launch", kernel);
    const struct tape_device *device = tape_device(profile->reader, op->device);
    const struct tape_shape *shape = &op->launch.shape;
    const struct tape_attribute *waves = tape_watch_attribute(&op->launch, TAPE_WATCH_WAVES);
    json_put(object, "launch", json_count(op->launch.number));
    json_put(object, "device", json_count(device ? device->ordinal : 0));
    json_put(object, waves ? "pipe" : "stream", json_count(op->stream));
    if (op->graph)
        json_put(object, "graph", json_count(op->graph));
    if (shape->dimensions) {
        json_put(object, "grid", triple(shape->grid[0], shape->grid[1], shape->grid[2]));
        json_put(object, "block", triple(shape->block[0], shape->block[1], shape->block[2]));
        json_put(object, "shared_bytes", json_count(shape->shared_bytes));
    }
    if (op->device_end) {
        json_put(object, "begin_ns", json_count(op->device_begin));
        json_put(object, "duration_ns", json_count(op->device_end - op->device_begin));
    }
    if (waves) {
        json_put(object, "waves", json_count(waves->value[0]));
        json_put(object, "cycles", json_count(waves->value[1]));
    }
    if (tape_watch_attribute(&op->launch, TAPE_WATCH_SELECTED))
        json_put(object, "selected", json_true());
    return object;
}

void show_watch_json_op(const struct profile *profile, const struct tape_op *op,
                        const struct profile_kernel *kernel)
{
    json_t *object = kernel ? launch_object(profile, op, kernel) : object_of_type("gap", NULL);
    if (!kernel)
        json_put_text(object, "reason", op->gap.reason);
    json_print_line(object);
}

static void print_spot(const struct profile *profile, const struct profile_kernel *kernel,
                       const char *type, const struct profile_spot *spot)
{
    json_t *object = object_of_type(type, kernel), *stalls = json_object();
    json_put(object, "offset", json_address(spot->offset));
    if (spot->file) {
        json_put(object, "file", json_text(spot->file));
        json_put(object, "line", json_count(spot->line));
    }
    json_put(object, "samples", json_count(spot->samples));
    for (size_t i = 0; i < MIN(profile->stall_reasons.count, TAPE_STALL_REASONS); i++)
        if (spot->stalls[i])
            json_put(stalls, profile->stall_reasons.items[i], json_count(spot->stalls[i]));
    json_put(object, "stalls", stalls);
    json_print_line(object);
}

static json_t *with_sums(json_t *object, const struct profile_kernel *sums)
{
    json_put(object, "launches", json_count(sums->launches));
    if (sums->timed) {
        json_put(object, "duration_ns", json_count(sums->time));
        json_put(object, "shortest_ns", json_count(sums->shortest));
        json_put(object, "longest_ns", json_count(sums->longest));
    }
    if (sums->waves) {
        json_put(object, "waves", json_count(sums->waves));
        json_put(object, "cycles", json_count(sums->cycles));
    }
    json_put(object, "samples", json_count(sums->samples));
    return object;
}

static void print_cut(const struct tape_cut *cut, const char *folder)
{
    struct buffer path = {0};
    buffer_printf(&path, "%s/%s", folder, cut->file);
    json_t *object = object_of_type("cut", NULL);
    json_put(object, "file", json_text(path.failed ? cut->file : (const char *)path.data));
    json_put(object, "dispatches", json_count(cut->dispatches));
    json_put(object, "waves", json_count(cut->waves));
    json_put(object, "bytes", json_count(cut->size));
    json_put(object, "whole", json_boolean(cut->whole));
    json_print_line(object);
    buffer_free(&path);
}

void show_watch_json_totals(const struct profile *profile, const char *folder)
{
    array_each (kernel, &profile->kernels) {
        json_print_line(with_sums(object_of_type("kernel", kernel), kernel));
        array_each (line, &kernel->lines.hottest_first)
            print_spot(profile, kernel, "line", line);
        array_each (instruction, &kernel->instructions.hottest_first)
            print_spot(profile, kernel, "instruction", instruction);
    }
    array_each (cut, &profile->cuts)
        print_cut(cut, folder);
    array_each (note, &profile->notes) {
        json_t *object = object_of_type("note", NULL);
        json_put_text(object, "text", *note);
        json_print_line(object);
    }
    json_t *summary = with_sums(object_of_type("summary", NULL), &profile->total);
    json_put(summary, "complete", json_boolean(!profile->has_gaps && !profile->interrupted));
    json_print_line(summary);
}
