/*
 * The second pass. In each channel whose tracks disagree, the longest is the reference, and is kept
 * in memory. Every other notes where it first departs from that, which is enough for a vote.
 */
#include "analysis/ranks/job.h"
#include "base/parallel.h"

/* Of references, in memory at one time, unless a single one has more. */
#define MOST_READINGS (2 * 1000 * 1000)

struct dispute {
    struct channel channel;
    struct track *reference;
    ARRAY(struct reading) readings;
    struct map places;
};

struct batch {
    struct job *job;
    ARRAY(struct dispute) disputes;
    struct map by_channel; /* places in that list, from 1 */
    bool keeps;            /* it is the references' turn */
};

struct visit {
    struct batch *batch;
    struct rank_summary *rank;
    struct map tracks;         /* those that this turn is about */
    struct map own_parameters; /* that have differed for as long as they have been there */
};

static void depart(struct departure *departure, uint64_t place, const struct reading *own,
                   const struct reading *reference)
{
    if (!departure->place || place < departure->place)
        *departure = (struct departure){place, *own, *reference};
}

static struct dispute *dispute_of(const struct batch *batch, const struct track *track)
{
    uint64_t place = map_get(&batch->by_channel, track->channel);
    return place ? &batch->disputes.items[place - 1] : NULL;
}

static bool take(struct visit *visit, struct track *track, const struct reading *own)
{
    if (!track)
        return true;
    struct dispute *dispute = dispute_of(visit->batch, track);
    if (visit->batch->keeps)
        return array_push(&dispute->readings, *own) &&
               map_put(&dispute->places, own->id, track->reached = dispute->readings.count);
    uint64_t place = map_get(&dispute->places, own->id);
    if (!place)
        return true;
    const struct reading *reference = &dispute->readings.items[place - 1];
    track->reached = MAX(track->reached, place);
    if (own->step != reference->step)
        depart(&track->in_step, place, own, reference);
    bool differs = own->measured && reference->measured && own->digest != reference->digest;
    /* A later model may have the names of the first, and need not be replicated as that was. */
    if (own->is_new || reference->is_new) {
        track->has_own_parameters |= differs;
        map_remove(&visit->own_parameters, own->signature);
        return !differs || map_put(&visit->own_parameters, own->signature, true);
    }
    if (own->signature != reference->signature)
        depart(&track->in_signature, place, own, reference);
    else if (differs && !map_get(&visit->own_parameters, own->signature))
        depart(&track->in_digest, place, own, reference);
    return true;
}

static bool take_collective(void *context, struct exchange exchange, const struct reading *reading,
                            const struct tape_op *op)
{
    struct visit *visit = context;
    uint64_t key = track_key(exchange, op->collective.kind == TAPE_SEND);
    return take(visit, map_get_pointer(&visit->tracks, key), reading);
}

static bool is_in_turn(const struct batch *batch, const struct track *track)
{
    const struct dispute *dispute = dispute_of(batch, track);
    return dispute && track->count && (dispute->reference == track) == batch->keeps;
}

static bool take_parameter(void *context, const struct reading *reading,
                           __attribute__((unused)) uint64_t size)
{
    struct visit *visit = context;
    struct track *track = &visit->rank->parameters;
    return !is_in_turn(visit->batch, track) || take(visit, track, reading);
}

static bool read_rank(size_t index, void *context, struct error *error)
{
    struct batch *batch = context;
    struct visit visit = {batch, .rank = &batch->job->ranks[index]};
    struct view view = {0};
    bool ok = true;
    array_each (track, &visit.rank->tracks)
        ok = ok && (!is_in_turn(batch, track) ||
                    map_put_pointer(&visit.tracks, track->key, track) || error_no_memory(error));
    if (ok && (visit.tracks.count || is_in_turn(batch, &visit.rank->parameters)))
        ok = view_open(&view, batch->job->tape, index, error) &&
             readings_walk(&view,
                           &(struct reading_visitor){take_collective, take_parameter, NULL, &visit},
                           error) != WALK_FAILED;
    view_close(&view);
    map_free(&visit.tracks);
    map_free(&visit.own_parameters);
    return ok;
}

static const struct departure *departure_of(const struct track *track, enum ranks_check check)
{
    return check == RANKS_ORDER ? &track->in_signature : &track->in_digest;
}

/* What the track has at the place. False if that is not known. */
static bool ballot_of(const struct dispute *dispute, const struct track *track,
                      enum ranks_check check, uint64_t place, uint64_t *ballot)
{
    const struct departure *departure = departure_of(track, check);
    const struct reading *reading =
        departure->place == place ? &departure->own : &dispute->readings.items[place - 1];
    *ballot = check == RANKS_ORDER ? reading->signature : reading->digest;
    if (departure->place == place || track == dispute->reference)
        return true;
    return (!departure->place || departure->place > place) && track->reached >= place &&
           !(check == RANKS_REPLICA && track->has_unmeasured && track->finished < reading->id);
}

/* Only the reference and those that depart at the place know which operation of theirs it is. */
static struct ranks_op op_at(const struct dispute *dispute, const struct track *track,
                             enum ranks_check check, uint64_t place)
{
    const struct departure *departure = departure_of(track, check);
    return (struct ranks_op){track->process, .id = track == dispute->reference
                                                       ? dispute->readings.items[place - 1].op
                                                   : departure->place == place ? departure->own.op
                                                                               : 0};
}

struct tally {
    struct map votes;
    uint64_t winner;
    uint32_t most, all;
    bool is_tied;
};

static bool count_votes(const struct dispute *dispute, enum ranks_check check, uint64_t place,
                        struct tally *tally)
{
    for (size_t i = 0; i < dispute->channel.count; i++) {
        uint64_t ballot;
        if (!ballot_of(dispute, dispute->channel.tracks[i], check, place, &ballot))
            continue;
        uint32_t votes = (uint32_t)map_get(&tally->votes, ballot) + 1;
        if (!map_put(&tally->votes, ballot, votes))
            return false;
        tally->all++;
        tally->is_tied = votes == tally->most || (tally->is_tied && votes < tally->most);
        tally->winner = votes > tally->most ? ballot : tally->winner;
        tally->most = MAX(tally->most, votes);
    }
    return true;
}

/* One that knows its operation and has another ballot: of the majority, if there is one. */
static const struct track *find_opponent(const struct dispute *dispute, enum ranks_check check,
                                         uint64_t place, uint64_t own, const struct tally *tally)
{
    for (size_t i = 0; i < dispute->channel.count; i++) {
        const struct track *track = dispute->channel.tracks[i];
        uint64_t ballot;
        if (ballot_of(dispute, track, check, place, &ballot) && ballot != own &&
            (tally->is_tied || ballot == tally->winner) && op_at(dispute, track, check, place).id)
            return track;
    }
    return dispute->reference;
}

static bool name_the_odd(struct job *job, const struct dispute *dispute, enum ranks_check check,
                         uint64_t place)
{
    struct tally tally = {0};
    bool ok = count_votes(dispute, check, place, &tally);
    const struct reading *reading = &dispute->readings.items[place - 1];
    for (size_t i = 0; ok && !job->result->more_findings && i < dispute->channel.count; i++) {
        const struct track *track = dispute->channel.tracks[i];
        struct ranks_op where = op_at(dispute, track, check, place);
        uint64_t ballot, other;
        if (!where.id || !ballot_of(dispute, track, check, place, &ballot) ||
            (ballot == tally.winner && !tally.is_tied))
            continue;
        const struct track *opponent = find_opponent(dispute, check, place, ballot, &tally);
        ballot_of(dispute, opponent, check, place, &other);
        ok = job_add_finding(
            job, (struct ranks_finding){
                     check, track->process, !tally.is_tied, where,
                     op_at(dispute, opponent, check, place), (uint32_t)map_get(&tally.votes, other),
                     tally.all, reading->step,
                     .parameter_key = track->communicator.size ? 0 : reading->signature});
    }
    map_free(&tally.votes);
    return ok;
}

static uint64_t next_place(const struct dispute *dispute, enum ranks_check check, uint64_t after)
{
    uint64_t next = UINT64_MAX;
    for (size_t i = 0; i < dispute->channel.count; i++) {
        uint64_t place = departure_of(dispute->channel.tracks[i], check)->place;
        next = place > after ? MIN(next, place) : next;
    }
    return next;
}

/* Once ranks have asked for different things, their results say nothing more. */
static bool judge(struct job *job, const struct dispute *dispute)
{
    uint64_t disorder = next_place(dispute, RANKS_ORDER, 0);
    bool ok = disorder == UINT64_MAX || name_the_odd(job, dispute, RANKS_ORDER, disorder);
    for (uint64_t place = 0; ok && !job->result->more_findings &&
                             (place = next_place(dispute, RANKS_REPLICA, place)) < disorder;)
        ok = name_the_odd(job, dispute, RANKS_REPLICA, place);
    return ok;
}

static bool settle(struct batch *batch, struct error *error)
{
    batch->keeps = true;
    bool ok = parallel_each(batch->job->count, read_rank, batch, error);
    batch->keeps = false;
    ok = ok && parallel_each(batch->job->count, read_rank, batch, error);
    array_each (dispute, &batch->disputes)
        ok = ok && (judge(batch->job, dispute) || error_no_memory(error));
    return ok;
}

static void clear(struct batch *batch)
{
    array_each (dispute, &batch->disputes) {
        array_free(&dispute->readings);
        map_free(&dispute->places);
    }
    array_free(&batch->disputes);
    map_free(&batch->by_channel);
}

/* Null if all its tracks agree. */
static struct track *choose_reference(struct channel channel)
{
    struct track *longest = channel.tracks[0];
    bool agree = true;
    for (size_t i = 1; i < channel.count; i++) {
        struct track *track = channel.tracks[i];
        agree &= track->count == channel.tracks[0]->count && track->sum == channel.tracks[0]->sum;
        longest = track->count > longest->count ? track : longest;
    }
    return agree ? NULL : longest;
}

bool job_compare(struct job *job, struct error *error)
{
    struct batch batch = {.job = job};
    uint64_t readings = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < job->channels.count; i++) {
        struct channel channel = job->channels.items[i];
        struct track *reference = choose_reference(channel);
        if (reference) {
            readings += reference->count;
            ok = (array_push(&batch.disputes, (struct dispute){channel, .reference = reference}) &&
                  map_put(&batch.by_channel, reference->channel, batch.disputes.count)) ||
                 error_no_memory(error);
        }
        if (ok && (readings >= MOST_READINGS || i + 1 == job->channels.count)) {
            ok = settle(&batch, error);
            clear(&batch);
            readings = 0;
        }
    }
    clear(&batch);
    return ok;
}
