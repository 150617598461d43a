#include "analysis/ranks/readings.h"

#include "tape/writer.h"

struct parameter {
    struct reading reading;
    uint64_t size;
};

/* The parameters that the optimizer has had in the present step. */
struct updates {
    uint64_t step;
    ARRAY(struct parameter) list;
    struct map places;
    struct map lives;      /* by buffer: a number that lasts until the framework takes it back */
    struct map last_lives; /* by parameter */
    uint64_t last_life;
};

enum read_status readings_next_op(const struct view *view, const struct tape_op **op,
                                  struct error *error)
{
    struct tape_event event;
    enum read_status status;
    while ((status = tape_next(view->reader, &event, error)) == READ_ITEM &&
           event.type != TAPE_EVENT_OP && event.type != TAPE_EVENT_STATE)
        ;
    *op = status == READ_ITEM ? event.op : NULL;
    return status;
}

static uint64_t key_of(const struct tape_tensor *tensor, uint64_t size)
{
    return tensor && *tensor->name ? map_mix(tape_blob_of(bytes_of_text(tensor->name)).key, size)
                                   : 0;
}

uint64_t parameter_key(const struct view *view, const struct tape_pointer *pointer)
{
    return pointer->flags & TAPE_POINTER_BOUNDED
               ? key_of(tape_tensor(view->reader, pointer->tensor),
                        pointer->before + pointer->after)
               : 0;
}

uint64_t state_part_key(const struct view *view, const struct tape_value *value)
{
    const struct tape_tensor *tensor = tape_tensor(view->reader, value->tensor);
    return tensor && strcmp(tensor->name, TAPE_LOSS_NAME) != 0 ? key_of(tensor, value->size) : 0;
}

static uint64_t buffer_key(uint32_t allocation, uint64_t offset)
{
    return map_mix(map_mix(allocation, 0), offset) | 1;
}

/* `value` is null if the parameter was not read whole. */
static bool note_update(struct updates *updates, const struct tape_op *op, uint64_t key,
                        struct tape_part buffer, const struct tape_value *value)
{
    if (!key)
        return true;
    uint64_t place = map_get(&updates->places, key);
    uint64_t here = buffer_key(buffer.allocation, buffer.offset);
    uint64_t life = map_get(&updates->lives, here) ?: ++updates->last_life;
    bool is_listed = place && place <= updates->list.count;
    bool is_new = is_listed ? updates->list.items[place - 1].reading.is_new
                            : map_get(&updates->last_lives, key) != life;
    if (!map_put(&updates->lives, here, life) || !map_put(&updates->last_lives, key, life))
        return false;
    if (!is_listed && !(array_push(&updates->list, (struct parameter){0}) &&
                        map_put(&updates->places, key, place = updates->list.count)))
        return false;
    struct reading reading = {map_mix(key, updates->step),
                              key,
                              value ? value->digest : 0,
                              op->id,
                              updates->step,
                              value != NULL,
                              is_new};
    updates->list.items[place - 1] = (struct parameter){reading, buffer.size};
    return true;
}

/* A step that was cut short may have updated a parameter only in part. */
static bool end_step(struct updates *updates, const struct reading_visitor *visitor, bool whole)
{
    bool ok = true;
    array_each (parameter, &updates->list)
        ok = ok &&
             (!whole || visitor->parameter(visitor->context, &parameter->reading, parameter->size));
    updates->list.count = 0;
    map_free(&updates->places);
    return ok;
}

/* The part that holds the same bytes on every rank of the exchange, or null. */
static const struct tape_part *common_part(const struct tape_collective *collective)
{
    if (collective->kind != TAPE_ALL_REDUCE && collective->kind != TAPE_ALL_GATHER &&
        collective->kind != TAPE_BROADCAST && !collective_is_message(collective))
        return NULL;
    return collective->output.size ? &collective->output : &collective->input;
}

static bool visit_collective(const struct view *view, const struct tape_op *op,
                             const struct reading_visitor *visitor)
{
    const struct tape_part *part = common_part(&op->collective);
    const struct tape_value *value = part ? collective_value(op, part) : NULL;
    struct reading reading = {op->collective.sequence,
                              collective_signature(&op->collective),
                              value ? value->digest : 0,
                              op->id,
                              op->step,
                              .measured = value != NULL};
    return !reading.id ||
           visitor->collective(visitor->context, exchange_of(view->reader, op), &reading, op);
}

static bool enter_step(struct updates *updates, const struct reading_visitor *visitor,
                       uint64_t step)
{
    bool ok = step == updates->step || end_step(updates, visitor, true);
    updates->step = step;
    return ok;
}

static bool visit_state(const struct view *view, const struct tape_op *op,
                        const struct reading_visitor *visitor, struct updates *updates)
{
    bool ok = enter_step(updates, visitor, op->sweep.step);
    for (uint32_t i = 0; ok && i < op->value_count; i++) {
        const struct tape_value *value = &op->values[i];
        ok = note_update(updates, op, state_part_key(view, value),
                         (struct tape_part){value->allocation, value->offset, .size = value->size},
                         op->sweep.overlapped ? NULL : value);
    }
    return ok;
}

static bool visit_work(const struct view *view, const struct tape_op *op,
                       const struct reading_visitor *visitor, struct updates *updates)
{
    bool ok = enter_step(updates, visitor, op->step);
    if (op->type != TAPE_OP_LAUNCH || view_context(view, op)->phase != TAPE_PHASE_OPTIMIZER)
        return ok;
    for (uint32_t i = 0; ok && i < op->launch.pointer_count; i++) {
        const struct tape_pointer *pointer = &op->launch.pointers[i];
        struct tape_part buffer = buffer_around(pointer);
        ok = note_update(updates, op, parameter_key(view, pointer), buffer,
                         collective_value(op, &buffer));
    }
    return ok;
}

static bool visit(const struct view *view, const struct tape_op *op,
                  const struct reading_visitor *visitor, struct updates *updates)
{
    if (visitor->op)
        visitor->op(visitor->context, op);
    if (op->type == TAPE_OP_COLLECTIVE && !visit_collective(view, op, visitor))
        return false;
    if (view->process->flags & TAPE_BY_STEP)
        return !op_is_state(op) || visit_state(view, op, visitor, updates);
    if (op->type == TAPE_OP_GAP && op->gap.kind == TAPE_GAP_PAUSED)
        return end_step(updates, visitor, op->step != updates->step);
    return !op_is_work(op) || visit_work(view, op, visitor, updates);
}

enum walk_ending readings_walk(struct view *view, const struct reading_visitor *visitor,
                               struct error *error)
{
    struct updates updates = {0};
    enum read_status status = READ_END;
    struct tape_event event;
    bool ok = true;
    while (ok && (status = tape_next(view->reader, &event, error)) == READ_ITEM) {
        if (event.type == TAPE_EVENT_OP || event.type == TAPE_EVENT_STATE)
            ok = visit(view, event.op, visitor, &updates);
        else if (event.type == TAPE_EVENT_RELEASE)
            map_remove(&updates.lives,
                       buffer_key(event.release->allocation, event.release->offset));
    }
    enum log_ending ending = log_view_ending(tape_reader_log(view->reader));
    ok = end_step(&updates, visitor,
                  ok && status == READ_END && (ending == LOG_FINISHED || ending == LOG_UNSWEPT)) &&
         ok;
    array_free(&updates.list);
    map_free(&updates.lives);
    map_free(&updates.last_lives);
    if (!ok)
        error_no_memory(error);
    return !ok ? WALK_FAILED : status == READ_END ? WALK_WHOLE : WALK_DAMAGED;
}
