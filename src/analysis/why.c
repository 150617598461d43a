#include "analysis/why.h"

#include "analysis/summary.h"
#include "flow/producers.h"

static bool find_launch(struct why *why, uint64_t launch, struct error *error)
{
    const struct tape_op *op;
    struct view pass;
    bool ok = view_seek_launch(&why->view, launch, &op, error) &&
              ((why->op = tape_op_copy(op)) || error_no_memory(error));
    if (!ok)
        return false;
    ok = view_open(&pass, why->view.tape, why->view.index, error);
    while (ok && (ok = tape_next_op(pass.reader, &op, error) == READ_ITEM) && op->id < why->op->id)
        if (op_describe_unobserved(&pass, op, why->unobserved, sizeof why->unobserved))
            break;
    view_close(&pass);
    return ok;
}

static bool find_positions(struct why *why, const char *argument, struct span *positions,
                           struct error *error)
{
    const struct code_signature *signature = view_signature(&why->view, why->op);
    uint64_t index;
    if (!text_parse_count(argument, &index, NULL))
        for (index = 0; index < signature->argument_count; index++)
            if (*argument && strcmp(signature->arguments[index].name, argument) == 0)
                break;
    if (index >= signature->argument_count)
        return error_set(
            error, "--argument: launch %s has no argument '%s': it has %u, counted from 0",
            text_count(why->op->launch.number).text, argument, signature->argument_count);
    const struct code_argument *found = &signature->arguments[index];
    *positions = (struct span){found->offset, found->offset + MAX(found->size, 1)};
    return true;
}

/* Memory that still has its fill was written by nothing. */
static bool is_unwritten(const struct why *why, const struct tape_op *op)
{
    return op->type == TAPE_OP_ALLOC &&
           (tape_allocation(why->view.reader, op->allocation)->filled ||
            why->view.process->fill == TAPE_NO_FILL);
}

static bool list_feeders(struct why *why, const struct producers *producers, struct error *error)
{
    size_t count = producers->list.count;
    struct wanted_op *wanted = calloc(count + 1, sizeof *wanted);
    struct map by_id = {0};
    bool ok = (wanted && array_reserve(&why->feeders, count)) || error_no_memory(error);
    for (size_t i = 0; ok && i < count; i++) {
        why->feeders.items[why->feeders.count++] = (struct feeder){0};
        wanted[i] = (struct wanted_op){producers->list.items[i].op, &why->feeders.items[i].op};
    }
    ok = ok && view_fetch_ops(&why->view, wanted, count, &why->second_pass, error);
    size_t kept = 0;
    for (size_t i = 0; ok && i < count; i++) {
        const struct producer *producer = &producers->list.items[i];
        struct tape_op *op = why->feeders.items[i].op;
        const struct tape_op *fed = map_get_pointer(&by_id, producer->consumer) ?: why->op;
        why->feeders.items[i].op = NULL;
        if (is_unwritten(why, op)) {
            free(op);
            continue;
        }
        int argument = fed->type == TAPE_OP_LAUNCH
                           ? kernel_argument_at(tape_kernel(why->view.reader, fed->launch.kernel),
                                                producer->position)
                           : NO_ARGUMENT;
        why->feeders.items[kept++] =
            (struct feeder){op, producer->depth, fed, argument, producer->overlapped};
        ok = map_put_pointer(&by_id, op->id, op) || error_no_memory(error);
    }
    why->feeders.count = ok ? kept : why->feeders.count;
    map_free(&by_id);
    free(wanted);
    return ok;
}

bool why_find(const struct tape *tape, const struct why_query *query, struct why *why,
              struct error *error)
{
    *why = (struct why){0};
    struct producers producers = {0};
    struct span positions = {0};
    bool ok = view_open(&why->view, tape, query->process, error) &&
              find_launch(why, query->launch, error) &&
              (!query->argument || find_positions(why, query->argument, &positions, error)) &&
              producers_find(tape, query->process,
                             (struct producers_query){why->op->id, positions, query->depth},
                             &producers, error) &&
              list_feeders(why, &producers, error);
    array_free(&producers.list);
    return ok;
}

void why_free(struct why *why)
{
    array_each (feeder, &why->feeders)
        free(feeder->op);
    array_free(&why->feeders);
    free(why->op);
    tape_reader_close(why->second_pass);
    view_close(&why->view);
}
