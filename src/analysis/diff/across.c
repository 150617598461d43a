#include "analysis/diff/across.h"

bool across_note_inputs(struct differ *differ, const struct step_pair *pair,
                        const struct labels *labels, const struct lineage *made)
{
    const struct tape_op *a = pair->ops.ops[0], *b = pair->ops.ops[1];
    if (a->type != TAPE_OP_COLLECTIVE || !a->collective.input.size)
        return true;
    const struct tape_value *given[2] = {collective_value(a, &a->collective.input),
                                         collective_value(b, &b->collective.input)};
    /* In place, the value is that of the result. */
    bool measured = given[0] && given[1] && !a->collective.in_place && !b->collective.in_place;
    const struct lineage *inputs = &labels->inputs;
    bool differs = !collectives_agree(&a->collective, &b->collective) ||
                   (measured ? labels->delivers_mismatch : lineage_differs(inputs));
    bool may_differ = !measured && (inputs->unknowns || inputs->suspect_count ||
                                    labels->misdirection.found || differ->course.blind_since);
    if (!differs && !may_differ)
        return true;
    struct candidate *own = map_get_pointer(&differ->blame.index, candidate_key(0, a->id));
    if (own && labels->delivers_mismatch)
        own->inputs.unknowns |= UNKNOWN_SOURCE;
    if (differs)
        origin_set_join(&differ->blame.sent, &made->origins);
    struct diff_process *process = differ->process;
    return contributions_add(differs ? &process->gave_other : &process->gave_unknown,
                             exchange_of(process->views[0].reader, a), 0);
}

/* Whether it is a collective with another result, for which its own rank shows no cause. */
static bool may_be_received(const struct finding *finding)
{
    return finding->ops[0] && finding->ops[1] && finding->ops[0]->type == TAPE_OP_COLLECTIVE &&
           finding->ops[0]->collective.output.size && !(finding->unknowns & UNKNOWN_SOURCE) &&
           (finding->detail == DETAIL_RESULT || finding->detail == DETAIL_UNINITIALIZED ||
            finding->detail == DETAIL_RECEIVED);
}

static struct exchange exchange_at(const struct diff_process *process,
                                   const struct finding *finding)
{
    return exchange_of(process->views[0].reader, finding->ops[0]);
}

static void join_fates(struct finding *kept, const struct finding *other)
{
    if (other->reaches_host && !kept->reaches_host)
        kept->arrival = other->arrival;
    kept->reaches_host |= other->reaches_host;
    kept->sent |= other->sent;
}

void across_keep_first(struct diff_process *process)
{
    struct map firsts = {0};
    size_t kept = 0;
    array_each (entry, &process->origins) {
        struct finding *origin = *entry, *first = NULL;
        if (may_be_received(origin)) {
            uint64_t channel = exchange_at(process, origin).channel;
            if (!(first = map_get_pointer(&firsts, channel)))
                map_put_pointer(&firsts, channel, origin);
        }
        if (first) {
            join_fates(first, origin);
            finding_free(origin);
        } else {
            process->origins.items[kept++] = origin;
        }
    }
    process->origins.count = kept;
    map_free(&firsts);
}

static bool has_own_origin(const struct diff_process *process)
{
    return process->first && !may_be_received(process->first);
}

/* Of several, one in which a difference began comes before one that only hands it on. */
static struct diff_process *find_sender(struct diff_result *result, struct exchange exchange)
{
    struct diff_process *sender = NULL;
    for (size_t i = 0; i < result->process_count; i++) {
        struct diff_process *other = &result->processes[i];
        if ((!sender || has_own_origin(other) > has_own_origin(sender)) &&
            contributions_find(&other->gave_other, exchange))
            sender = other;
    }
    return sender;
}

static uint32_t count_members(const struct view *view, uint64_t key)
{
    uint32_t count = 0;
    const struct tape_communicator *known;
    for (uint32_t id = 1; view->reader && (known = tape_communicator(view->reader, id)); id++)
        count += known->key == key;
    return count;
}

/* Whether every rank is known to have given this collective the same in both runs. */
static bool all_inputs_are_equal(const struct diff_result *result,
                                 const struct diff_process *process, const struct finding *finding)
{
    struct exchange exchange = exchange_at(process, finding);
    const struct tape_communicator *communicator =
        tape_communicator(process->views[0].reader, finding->ops[0]->collective.communicator);
    uint32_t members = 0;
    for (size_t i = 0; i < result->process_count; i++) {
        const struct diff_process *other = &result->processes[i];
        uint32_t here = count_members(&other->views[0], communicator->key);
        members += here;
        if (here && (*other->reason || !other->views[1].reader ||
                     (other->first && finding_cause(other->first) == CAUSE_SEQUENCE) ||
                     other->extras[0].collectives || other->extras[1].collectives ||
                     contributions_find(&other->gave_unknown, exchange)))
            return false;
    }
    return exchange.sequence && members == communicator->size;
}

static void explain_origin(struct diff_result *result, struct diff_process *process,
                           struct finding *origin)
{
    if (!may_be_received(origin))
        return;
    if ((origin->sender = find_sender(result, exchange_at(process, origin)))) {
        origin->detail = DETAIL_RECEIVED;
        origin->certain = false;
    } else if (!all_inputs_are_equal(result, process, origin)) {
        origin->certain = false;
        origin->unknowns |= UNKNOWN_RANKS;
    }
}

/* What a rank sent reaches the host if it does so on a rank that got it. True if that is news. */
static bool pass_arrival_back(const struct finding *received)
{
    bool news = false;
    array_each (entry, &received->sender->origins) {
        struct finding *origin = *entry;
        if (!origin->sent || origin->reaches_host)
            continue;
        news = origin->reaches_host = true;
        origin->arrival = (struct arrival){.step = received->arrival.step};
    }
    return news;
}

/* A process's first difference stays, to say where that rank begins to differ. */
static void drop_received(struct diff_process *process)
{
    for (size_t i = process->origins.count; i-- > 1;) {
        if (process->origins.items[i]->sender) {
            finding_free(process->origins.items[i]);
            array_remove(&process->origins, i);
        }
    }
}

void across_explain(struct diff_result *result)
{
    struct diff_process *processes = result->processes, *end = processes + result->process_count;
    for (struct diff_process *process = processes; process < end; process++)
        array_each (origin, &process->origins)
            explain_origin(result, process, *origin);
    for (bool news = true; news;) {
        news = false;
        for (struct diff_process *process = end; process-- > processes;)
            array_each (origin, &process->origins)
                news |= (*origin)->sender && (*origin)->reaches_host && pass_arrival_back(*origin);
    }
    for (struct diff_process *process = processes; process < end; process++)
        drop_received(process);
}
