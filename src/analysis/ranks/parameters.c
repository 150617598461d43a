/*
 * Nothing on a tape says which parameters are replicated and which are shards. Ranks count as
 * replicas if their optimizers left the same bytes in every parameter after the first step.
 */
#include "analysis/ranks/job.h"
#include "base/text.h"

static uint64_t key_of(const struct first_value *value)
{
    return map_mix(value->key, value->digest);
}

/* The earlier process that holds more than half of this one's bytes too, or NO_PROCESS. */
static size_t find_leader(const struct rank_summary *rank, const struct map *holders)
{
    size_t leader = NO_PROCESS;
    uint64_t lead = 0, all = 0, shared = 0;
    /* Only a majority can outlast being set against all others. */
    array_each (value, &rank->first_values) {
        size_t holder = (size_t)map_get(holders, key_of(value)) - 1;
        if (holder == leader) {
            lead += value->size;
        } else if (value->size > lead) {
            leader = holder;
            lead = value->size - lead;
        } else {
            lead -= value->size;
        }
    }
    array_each (value, &rank->first_values) {
        all += value->size;
        shared += (size_t)map_get(holders, key_of(value)) - 1 == leader ? value->size : 0;
    }
    return shared > all / 2 ? leader : NO_PROCESS;
}

/* False when memory runs out. */
static bool count_unequal(const struct rank_summary *a, const struct rank_summary *b,
                          uint64_t *count)
{
    struct map values = {0};
    bool ok = true;
    array_each (value, &a->first_values)
        ok = ok && map_put_pointer(&values, value->key, value);
    array_each (value, &b->first_values) {
        const struct first_value *other = map_get_pointer(&values, value->key);
        *count += other && other->digest != value->digest;
    }
    map_free(&values);
    return ok;
}

static bool join_class(struct job *job, size_t index, struct map *holders, bool *has_doubt)
{
    struct rank_summary *rank = &job->ranks[index];
    size_t leader = find_leader(rank, holders);
    uint64_t unequal = 0;
    if (leader != NO_PROCESS && !count_unequal(&job->ranks[leader], rank, &unequal))
        return false;
    rank->parameters.member = (uint32_t)index;
    rank->parameters.channel = leader != NO_PROCESS && !unequal
                                   ? job->ranks[leader].parameters.channel
                                   : map_mix(UINT64_MAX, index);
    array_each (value, &rank->first_values)
        if (!map_get(holders, key_of(value)) && !map_put(holders, key_of(value), index + 1))
            return false;
    if (!unequal || *has_doubt)
        return true;
    struct error reason;
    error_format(&reason,
                 "%s and %s hold mostly the same parameters, but not %s of them, from the first "
                 "step on. That is a fault unless those are meant to be each rank's own",
                 process_title(job->tape, leader).text, process_title(job->tape, index).text,
                 text_count(unequal).text);
    *has_doubt = true;
    return job_note_unchecked(job, reason.message);
}

bool job_find_replicas(struct job *job, struct error *error)
{
    struct map holders = {0};
    bool ok = true, has_doubt = false;
    for (size_t i = 0; ok && i < job->count; i++)
        ok = join_class(job, i, &holders, &has_doubt);
    map_free(&holders);
    return ok || error_no_memory(error);
}

struct sighting {
    uint64_t digest, op, launch;
    uint64_t previous_launch; /* after which it was last seen to hold something else */
};

/* What one parameter held in turn, from the optimizer's last step before. */
struct history {
    ARRAY(struct sighting) sightings;
    struct tape_part place;
    uint32_t tensor;
    uint64_t launch, seen_at;
};

static void find_place(struct history *history, const struct view *view, const struct tape_op *op,
                       uint64_t key)
{
    for (uint32_t i = 0; op->type == TAPE_OP_LAUNCH && i < op->launch.pointer_count; i++) {
        const struct tape_pointer *pointer = &op->launch.pointers[i];
        if (parameter_key(view, pointer) != key)
            continue;
        history->tensor = pointer->tensor;
        history->place = buffer_around(pointer);
    }
    for (uint32_t i = 0; op_is_state(op) && i < op->value_count; i++)
        if (state_part_key(view, &op->values[i]) == key)
            history->tensor = op->values[i].tensor;
}

static bool note_sighting(struct history *history, const struct tape_op *op, uint64_t step)
{
    const struct tape_value *value = collective_value(op, &history->place);
    if (!value)
        return true;
    size_t count = history->sightings.count;
    bool is_new = !count || history->sightings.items[count - 1].digest != value->digest;
    struct sighting sighting = {value->digest, op->id, history->launch, history->seen_at};
    history->seen_at = history->launch;
    /* Of the steps before the one before, only the last value matters. */
    if (is_new && op->step + 1 < step)
        history->sightings.count = 0;
    return !is_new || array_push(&history->sightings, sighting);
}

static bool read_history(const struct tape *tape, const struct ranks_op *last,
                         const struct ranks_finding *finding, struct history *history,
                         struct error *error)
{
    struct view view;
    const struct tape_op *op;
    bool ok = view_open(&view, tape, last->process, error);
    while (ok && readings_next_op(&view, &op, NULL) == READ_ITEM && op->id <= last->id) {
        history->launch = op->type == TAPE_OP_LAUNCH ? op->launch.number : history->launch;
        find_place(history, &view, op, finding->parameter_key);
        ok = note_sighting(history, op, finding->step) || error_no_memory(error);
    }
    view_close(&view);
    return ok;
}

/* The one after the last that the other rank has had too. */
static const struct sighting *first_of_its_own(const struct history *own,
                                               const struct history *other)
{
    const struct sighting *first = NULL;
    for (size_t i = own->sightings.count; i-- > 0; first = &own->sightings.items[i])
        array_each (theirs, &other->sightings)
            if (theirs->digest == own->sightings.items[i].digest && first)
                return first;
    return first;
}

bool job_locate_parameter(const struct job *job, struct ranks_finding *finding, struct error *error)
{
    struct history own = {0}, other = {0};
    bool ok = read_history(job->tape, &finding->where, finding, &own, error) &&
              read_history(job->tape, &finding->other, finding, &other, error);
    const struct sighting *first = first_of_its_own(&own, &other);
    if (ok && first && !(tape_process(job->tape, finding->process)->flags & TAPE_BY_STEP)) {
        finding->where.id = first->op;
        finding->window =
            (struct launch_window){MIN(first->previous_launch + 1, first->launch), first->launch};
    }
    finding->tensor = own.tensor;
    array_free(&own.sightings);
    array_free(&other.sightings);
    return ok;
}
