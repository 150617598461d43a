/* Opening tapes, and moving through them. */
#include "library/handles.h"

void library_fail(struct kerntape_error *out, const struct error *error)
{
    if (out)
        snprintf(out->message, sizeof out->message, "%s", error->message);
}

const char *kerntape_version(void)
{
    return KERNTAPE_VERSION;
}

struct kerntape_tape *kerntape_open(const char *path, struct kerntape_error *out)
{
    struct error error;
    struct kerntape_tape *tape = malloc(sizeof *tape);
    if ((tape || error_no_memory(&error)) && (tape->tape = tape_open(path, &error)))
        return tape;
    free(tape);
    library_fail(out, &error);
    return NULL;
}

void kerntape_close(struct kerntape_tape *tape)
{
    if (tape)
        tape_close(tape->tape);
    free(tape);
}

size_t kerntape_process_count(const struct kerntape_tape *tape)
{
    return tape_process_count(tape->tape);
}

int kerntape_process_rank(const struct kerntape_tape *tape, size_t process)
{
    return process - 1 < kerntape_process_count(tape) ? tape_process(tape->tape, process - 1)->rank
                                                      : TAPE_NO_RANK;
}

struct kerntape_reader *kerntape_reader_open(const struct kerntape_tape *tape, size_t process,
                                             enum kerntape_items items, const char *types,
                                             struct kerntape_error *out)
{
    struct error error;
    struct kerntape_reader *reader = calloc(1, sizeof *reader);
    bool opened =
        (reader || error_no_memory(&error)) &&
        (items <= KERNTAPE_MARKS || error_set(&error, "%d is no kind of item", (int)items)) &&
        (!types || type_overrides_parse(types, &reader->types, &error)) &&
        view_open(&reader->view, tape->tape, process - 1, &error) &&
        ((reader->flow = flow_open(reader->view.reader, reader->view.process, true)) ||
         error_no_memory(&error));
    if (!opened) {
        kerntape_reader_close(reader);
        library_fail(out, &error);
        return NULL;
    }
    reader->items = items;
    reader->status = READ_ITEM;
    return reader;
}

void kerntape_reader_close(struct kerntape_reader *reader)
{
    if (!reader)
        return;
    flow_close(reader->flow);
    view_close(&reader->view);
    type_overrides_free(&reader->types);
    buffer_free(&reader->text);
    free(reader);
}

static const struct tape_op *next_op(struct kerntape_reader *reader)
{
    if (reader->status != READ_ITEM)
        return NULL;
    reader->marks_taken = 0;
    reader->status = flow_next(reader->flow, &reader->latest, &reader->failure);
    if (reader->status != READ_ITEM) {
        reader->latest = NULL;
        return NULL;
    }
    const struct tape_op *op = reader->latest->op;
    if (op->type == TAPE_OP_GAP && op->gap.kind != TAPE_GAP_SNAPSHOT)
        reader->last_gap = op->id;
    return op;
}

static bool next_step(struct kerntape_reader *reader)
{
    bool ended = false;
    for (const struct tape_op *op; !ended && (op = next_op(reader));)
        ended =
            step_add(&reader->next_step, &reader->view, op, &reader->step) && reader->step.number;
    if (!ended) {
        reader->step = reader->next_step;
        reader->next_step = (struct step){0};
    }
    reader->number = reader->step.number;
    return reader->number && reader->status != READ_FAILED;
}

static bool next_mark(struct kerntape_reader *reader)
{
    while (!(reader->mark = tape_recent_mark(reader->view.reader, reader->marks_taken)) &&
           reader->status == READ_ITEM)
        next_op(reader);
    reader->marks_taken++;
    reader->number++;
    return reader->mark && reader->status != READ_FAILED;
}

static bool next_item(struct kerntape_reader *reader)
{
    if (reader->items == KERNTAPE_STEPS)
        return next_step(reader);
    if (reader->items == KERNTAPE_MARKS)
        return next_mark(reader);
    const struct tape_op *op;
    bool launches = reader->items == KERNTAPE_LAUNCHES;
    while ((op = next_op(reader)) && launches && op->type != TAPE_OP_LAUNCH)
        ;
    if (op)
        reader->number = launches ? op->launch.number : op->id;
    return op;
}

int kerntape_next(struct kerntape_reader *reader, struct kerntape_error *out)
{
    reader->has_item = next_item(reader);
    if (reader->status != READ_FAILED)
        return reader->has_item;
    library_fail(out, &reader->failure);
    return -1;
}

int kerntape_seek(struct kerntape_reader *reader, uint64_t number, struct kerntape_error *out)
{
    int status = reader->has_item ? 1 : kerntape_next(reader, out);
    while (status == 1 && reader->number < number)
        status = kerntape_next(reader, out);
    return status;
}

uint64_t kerntape_number(const struct kerntape_reader *reader)
{
    return reader->has_item ? reader->number : 0;
}
