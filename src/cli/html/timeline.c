#include "cli/html/timeline.h"

#include <zlib.h>

/* A copy to the host has no write set, and "equal" would be taken to speak of what it read. */
#define STEP_ONLY_READS (STEP_UNOBSERVED + 1)

void html_timeline_mark(struct html_timeline *timeline, int side, const struct tape_op *op,
                        uint64_t steps_before)
{
    timeline->marked_side = side;
    timeline->marked_op = op->id;
    timeline->first_kept = steps_before - MIN(steps_before, HTML_MAX_STEPS / 2);
}

static uint64_t name_of(struct html_timeline *timeline, int side, struct view *view,
                        const struct tape_op *op)
{
    if (op->type == TAPE_OP_COLLECTIVE)
        return html_name(&timeline->names, op->collective.function);
    if (op->type != TAPE_OP_LAUNCH)
        return html_name(&timeline->names, op->type == TAPE_OP_SET    ? "set"
                                           : !op->copy.to.allocation  ? "copy to the host"
                                           : op->copy.from.allocation ? "copy on the device"
                                                                      : "copy from the host");
    uint64_t number = map_get(&timeline->kernel_names[side], op->launch.kernel);
    if (!number) {
        number = html_name(&timeline->names, view_kernel_name(view, op));
        map_put(&timeline->kernel_names[side], op->launch.kernel, number);
    }
    return number;
}

static void pack_side(struct html_timeline *timeline, int side, const struct op_pair *pair)
{
    const struct tape_op *op = pair->ops[side];
    buffer_varint(&timeline->packed, op ? name_of(timeline, side, pair->views[side], op) : 0);
    if (op && op->type == TAPE_OP_LAUNCH) {
        uint64_t now = op->launch.number, before = timeline->launches[side];
        buffer_varint(&timeline->packed,
                      now >= before ? 1 + 2 * (now - before) : 2 * (before - now));
        timeline->launches[side] = now;
    } else if (op) {
        buffer_varint(&timeline->packed, 0);
    }
}

void html_timeline_add(const struct diff_step *step, struct html_timeline *timeline)
{
    if (timeline->seen++ < timeline->first_kept || timeline->kept == HTML_MAX_STEPS)
        return;
    timeline->kept++;
    const struct tape_op *in_a = step->pair.ops[0];
    bool only_reads = step->outcome == STEP_EQUAL && in_a && in_a->type == TAPE_OP_COPY &&
                      !in_a->copy.to.allocation;
    buffer_varint(&timeline->packed, only_reads ? STEP_ONLY_READS : step->outcome);
    pack_side(timeline, 0, &step->pair);
    pack_side(timeline, 1, &step->pair);

    /* A sweep or a write by the host is no step itself. */
    const struct tape_op *op = step->pair.ops[timeline->marked_side];
    if (timeline->marked_op && op && op->id >= timeline->marked_op &&
        (!timeline->marked_step || op->id < timeline->marked_step_op)) {
        timeline->marked_step = timeline->kept;
        timeline->marked_step_op = op->id;
    }
}

static json_t *deflated_hex(struct bytes bytes)
{
    uLongf size = compressBound(bytes.size);
    uint8_t *deflated = malloc(size);
    struct buffer hex = {0};
    bool done = deflated && compress(deflated, &size, bytes.data, bytes.size) == Z_OK;
    for (size_t i = 0; done && i < size; i++)
        buffer_printf(&hex, "%02x", deflated[i]);
    json_t *value = done && !hex.failed ? json_text((const char *)hex.data) : NULL;
    buffer_free(&hex);
    free(deflated);
    return value;
}

bool html_timeline_put(json_t *data, struct html_timeline *timeline, struct error *error)
{
    json_put(data, "names", json_incref(timeline->names.list) ?: json_array());
    if (!timeline->kept)
        return true;
    json_t *packed = timeline->packed.failed ? NULL : deflated_hex(buffer_bytes(&timeline->packed));
    if (!packed)
        return error_no_memory(error);
    json_t *object = json_pack("{so so so}", "packed", packed, "count", json_count(timeline->kept),
                               "total", json_count(timeline->seen));
    if (timeline->marked_op)
        json_put(object, "marked", json_count((timeline->marked_step ?: timeline->kept) - 1));
    json_put(data, "timeline", object);
    return true;
}

void html_timeline_free(struct html_timeline *timeline)
{
    html_names_free(&timeline->names);
    map_free(&timeline->kernel_names[0]);
    map_free(&timeline->kernel_names[1]);
    buffer_free(&timeline->packed);
}
