#include "analysis/why.h"

#include "analysis/roll.h"
#include "analysis/summary.h"
#include "flow/exchange.h"
#include "flow/producers.h"

/* Each takes another reading of that rank's log. */
#define MOST_SHARES 64

struct search {
    const struct tape *tape;
    struct why *why;
    uint32_t depth;
    struct map listed;    /* by process and operation */
    struct map exchanges; /* of the collectives listed: the depth */
    struct roll roll;
};

static uint64_t key_of(const struct view *view, const struct tape_op *op)
{
    return map_mix(map_mix(view->index, 0), op->id);
}

static uint64_t exchange_key(const struct view *view, const struct tape_op *op)
{
    struct exchange exchange = exchange_of(view->reader, op);
    return map_mix(exchange.channel, exchange.sequence);
}

static bool note_unobserved(struct why *why, const struct view *view, const struct tape_op *last,
                            struct error *error)
{
    const struct tape_op *op;
    struct view pass;
    bool ok = view_open(&pass, view->tape, view->index, error);
    while (ok && !*why->unobserved && (ok = tape_next_op(pass.reader, &op, error) == READ_ITEM) &&
           op->id < last->id)
        op_describe_unobserved(&pass, op, why->unobserved, sizeof why->unobserved);
    view_close(&pass);
    return ok;
}

static bool find_positions(struct why *why, const char *argument, struct span *positions,
                           struct error *error)
{
    const struct code_signature *signature = view_signature(why->view, why->op);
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
static bool is_unwritten(const struct view *view, const struct tape_op *op)
{
    return op->type == TAPE_OP_ALLOC && (tape_allocation(view->reader, op->allocation)->filled ||
                                         view->process->fill == TAPE_NO_FILL);
}

/* Room for a reader that lasts as long as the answer. Null when memory runs out. */
static struct tape_reader **keep_pass(struct why *why)
{
    return array_push(&why->passes, NULL) ? &why->passes.items[why->passes.count - 1] : NULL;
}

/* Takes over the operation. False when memory runs out. */
static bool add_feeder(struct search *search, struct feeder feeder, uint32_t position)
{
    const struct tape_op *op = feeder.op, *fed = feeder.fed;
    uint64_t key = key_of(feeder.view, op);
    if (fed->type == TAPE_OP_LAUNCH)
        feeder.argument =
            kernel_argument_at(tape_kernel(feeder.view->reader, fed->launch.kernel), position);
    bool is_new = !is_unwritten(feeder.view, op) && !map_get(&search->listed, key);
    if (!is_new || !array_push(&search->why->feeders, feeder)) {
        free(feeder.op);
        return !is_new;
    }
    bool leads_on = op->type == TAPE_OP_COLLECTIVE && op->collective.output.size &&
                    op->collective.sequence && feeder.depth < search->depth;
    return map_put_pointer(&search->listed, key, feeder.op) &&
           (!leads_on || map_get(&search->exchanges, exchange_key(feeder.view, op)) ||
            map_put(&search->exchanges, exchange_key(feeder.view, op), feeder.depth));
}

/* Within one process, from an operation at this depth. */
static bool list_feeders(struct search *search, struct view *view, const struct tape_op *start,
                         uint32_t depth, struct span positions, struct error *error)
{
    struct producers producers = {0};
    bool ok = note_unobserved(search->why, view, start, error) &&
              producers_find(search->tape, view->index,
                             (struct producers_query){start->id, positions, search->depth - depth},
                             &producers, error);
    size_t count = producers.list.count;
    struct wanted_op *wanted = calloc(count + 1, sizeof *wanted);
    struct tape_op **ops = calloc(count + 1, sizeof *ops);
    struct tape_reader **pass = keep_pass(search->why);
    ok = ok && ((wanted && ops && pass) || error_no_memory(error));
    for (size_t i = 0; ok && i < count; i++)
        wanted[i] = (struct wanted_op){producers.list.items[i].op, &ops[i]};
    ok = ok && view_fetch_ops(view, wanted, count, pass, error);
    for (size_t i = 0; ops && i < count; i++) {
        const struct producer *producer = &producers.list.items[i];
        const struct tape_op *fed = map_get_pointer(
            &search->listed, key_of(view, &(struct tape_op){.id = producer->consumer}));
        struct feeder feeder = {view,         ops[i],      depth + producer->depth,
                                fed ?: start, NO_ARGUMENT, producer->overlapped};
        if (ok)
            ok = add_feeder(search, feeder, producer->position) || error_no_memory(error);
        else
            free(ops[i]);
    }
    free(ops);
    free(wanted);
    array_free(&producers.list);
    return ok;
}

/* The depth of the listed collective that this one gave to, unless it has been followed; or 0. */
static uint32_t depth_of_share(const struct search *search, const struct view *view,
                               const struct tape_op *op)
{
    if (op->type != TAPE_OP_COLLECTIVE || !op->collective.input.size ||
        map_get(&search->listed, key_of(view, op)))
        return 0;
    return (uint32_t)map_get(&search->exchanges, exchange_key(view, op));
}

/* Adds the process's parts in the listed collectives to `shares`. Damage ends only this process. */
static bool find_shares(struct search *search, size_t process, struct error *error)
{
    struct why *why = search->why;
    struct view *view = &why->views[process];
    struct tape_reader **pass = keep_pass(why);
    if (!(pass || error_no_memory(error)) ||
        !(view->reader || view_open(view, search->tape, process, error)) ||
        !(*pass = tape_reader_open(search->tape, process, error)))
        return false;
    const struct tape_op *op;
    struct error damage;
    enum read_status status;
    /* The view must know all that these operations name. */
    while (tape_next_op(view->reader, &op, NULL) == READ_ITEM)
        ;
    size_t before = why->shares.count;
    while ((status = tape_next_op(*pass, &op, &damage)) == READ_ITEM &&
           why->shares.count <= MOST_SHARES) {
        struct tape_op *copy = NULL;
        if (depth_of_share(search, view, op) &&
            !((copy = tape_op_copy(op)) && array_push(&why->shares, copy))) {
            free(copy);
            return error_no_memory(error);
        }
    }
    if (status == READ_FAILED && !*why->unobserved)
        snprintf(why->unobserved, sizeof why->unobserved, "%.319s", damage.message);
    tape_reader_rest(view->reader);
    if (why->shares.count == before)
        tape_reader_close(why->passes.items[--why->passes.count]);
    return roll_add_all(&search->roll, view->reader, process) || error_no_memory(error);
}

/* One round over all processes. What it lists may be collectives again. */
static bool cross_to_other_ranks(struct search *search, struct error *error)
{
    struct why *why = search->why;
    bool ok = true;
    for (size_t process = 0; ok && process < why->view_count && why->shares.count <= MOST_SHARES;
         process++) {
        struct view *view = &why->views[process];
        size_t first = why->shares.count;
        ok = find_shares(search, process, error);
        for (size_t i = first; ok && i < MIN(why->shares.count, MOST_SHARES); i++) {
            struct tape_op *share = why->shares.items[i];
            uint32_t depth = (uint32_t)map_get(&search->exchanges, exchange_key(view, share));
            ok = (map_put_pointer(&search->listed, key_of(view, share), share) ||
                  error_no_memory(error)) &&
                 list_feeders(search, view, share, depth, (struct span){0}, error);
        }
    }
    return ok;
}

static bool follow_collectives(struct search *search, struct error *error)
{
    struct why *why = search->why;
    for (size_t followed = 0; followed < search->exchanges.count;) {
        followed = search->exchanges.count;
        if (!cross_to_other_ranks(search, error))
            return false;
    }
    if (*why->unobserved || !search->exchanges.count)
        return true;
    if (why->shares.count > MOST_SHARES)
        snprintf(why->unobserved, sizeof why->unobserved,
                 "it goes through no more than %d other ranks' parts in collectives", MOST_SHARES);
    else
        roll_describe_absent(&search->roll, search->tape, why->unobserved, sizeof why->unobserved);
    return true;
}

static int nearest_first(const void *left, const void *right)
{
    const struct feeder *a = left, *b = right;
    if (a->depth != b->depth)
        return a->depth < b->depth ? -1 : 1;
    if (a->view != b->view)
        return a->view < b->view ? -1 : 1;
    return a->op->id > b->op->id ? -1 : 1;
}

bool why_find(const struct tape *tape, const struct why_query *query, struct why *why,
              struct error *error)
{
    size_t count = tape_process_count(tape);
    *why = (struct why){.views = calloc(MAX(count, query->process + 1), sizeof *why->views)};
    if (!why->views)
        return error_no_memory(error);
    why->view_count = count;
    why->view = &why->views[query->process];
    struct search search = {tape, why, .depth = query->depth};
    struct span positions = {0};
    const struct tape_op *op;
    bool ok = view_open(why->view, tape, query->process, error) &&
              view_seek_launch(why->view, query->launch, &op, error) &&
              ((why->op = tape_op_copy(op)) || error_no_memory(error)) &&
              (!query->argument || find_positions(why, query->argument, &positions, error)) &&
              list_feeders(&search, why->view, why->op, 0, positions, error) &&
              follow_collectives(&search, error);
    array_sort(&why->feeders, nearest_first);
    map_free(&search.listed);
    map_free(&search.exchanges);
    roll_free(&search.roll);
    return ok;
}

void why_free(struct why *why)
{
    array_each (feeder, &why->feeders)
        free(feeder->op);
    array_free(&why->feeders);
    array_each (share, &why->shares)
        free(*share);
    array_free(&why->shares);
    array_each (pass, &why->passes)
        tape_reader_close(*pass);
    array_free(&why->passes);
    free(why->op);
    for (size_t i = 0; i < why->view_count; i++)
        view_close(&why->views[i]);
    free(why->views);
}
