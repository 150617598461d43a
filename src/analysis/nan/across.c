#include "analysis/nan/across.h"

static struct nan_origin *origin_at(const struct nan_process *process, uint64_t op)
{
    array_each (origin, &process->origins.list)
        if (origin->finding.op_id == op && origin->sent)
            return origin;
    return NULL;
}

/* Of several senders, one that made the NaNs comes before one that only hands them on. */
static void find_source(struct nan_result *result, const struct nan_process *process,
                        struct nan_origin *origin)
{
    struct exchange exchange = exchange_of(process->view.reader, origin->finding.op);
    for (size_t i = 0; i < result->process_count; i++) {
        struct nan_process *other = &result->processes[i];
        const struct contribution *given = contributions_find(&other->gave, exchange);
        struct nan_origin *source = given ? origin_at(other, given->tag) : NULL;
        if (given && (!origin->source ||
                      (source && origin->source->finding.op->type == TAPE_OP_COLLECTIVE))) {
            origin->sender = other;
            origin->source = source;
        }
    }
}

/* A step that one rank's loss scaler skips is skipped by all. True if a fate has changed. */
static bool share_fate(const struct nan_process *process, struct nan_origin *origin)
{
    struct nan_origin *source = origin->source;
    if (source->purpose == NAN_SKIPPED_STEP && origin->fate != NAN_REACHED_HOST &&
        source->fate == NAN_INTENDED) {
        bool is_news = origin->fate != NAN_INTENDED;
        origin->purpose = NAN_SKIPPED_STEP;
        origin->fate = NAN_INTENDED;
        return is_news;
    }
    if (origin->fate >= source->fate)
        return false;
    source->fate = origin->fate;
    source->fate_is_sure = origin->fate_is_sure;
    source->fate_in = origin->fate_in ?: process;
    return true;
}

void nan_across_link(struct nan_result *result)
{
    struct nan_process *processes = result->processes, *end = processes + result->process_count;
    for (struct nan_process *process = processes; process < end; process++)
        array_each (origin, &process->origins.list)
            if (origin->finding.op->type == TAPE_OP_COLLECTIVE)
                find_source(result, process, origin);
    /* Each round carries a fate at least one rank further. */
    bool news = true;
    for (size_t round = 0; news && round < result->process_count; round++) {
        news = false;
        for (struct nan_process *process = end; process-- > processes;)
            array_each (origin, &process->origins.list)
                news |= origin->source && share_fate(process, origin);
    }
}
