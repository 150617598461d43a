/* Collectives that never ended: who waits in them, and who never arrived. */
#include "analysis/ranks/job.h"

static const struct track *track_of(struct channel channel, uint32_t member)
{
    size_t low = 0, high = channel.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (channel.tracks[middle]->member < member)
            low = middle + 1;
        else
            high = middle;
    }
    return low < channel.count && channel.tracks[low]->member == member ? channel.tracks[low]
                                                                        : NULL;
}

static bool waits_in(const struct job *job, const struct track *track)
{
    struct exchange exchange = job->ranks[track->process].waits_in;
    return exchange.sequence && exchange.channel == track->channel &&
           exchange.member == track->member;
}

/* `track` is null if the rank has issued nothing in the channel. */
static enum attendance attendance_of(const struct job *job, size_t process,
                                     const struct track *track, uint64_t sequence)
{
    const struct rank_summary *rank = &job->ranks[process];
    if (!track || track->last < sequence)
        return rank->ends_unseen || rank->gaps > (track ? track->gaps_before : 0)
                   ? ATTENDANCE_UNKNOWN
                   : ATTENDANCE_ABSENT;
    if (track->finished >= sequence)
        return ATTENDANCE_FINISHED;
    if (!rank->first_unfinished || rank->ends_unseen)
        return ATTENDANCE_UNKNOWN;
    return waits_in(job, track) ? ATTENDANCE_WAITS : ATTENDANCE_BEHIND;
}

static bool call_roll(const struct job *job, struct channel channel, const struct track *caller,
                      uint64_t sequence, struct ranks_finding *finding)
{
    const struct tape_communicator *communicator = &caller->communicator;
    /* Every rank that has a log has been counted, so a damaged size cannot make this long. */
    uint32_t count = caller->is_message ? 2 : MIN(communicator->size, job->roll.processes.count);
    finding->without_log = caller->is_message ? 0 : communicator->size - count;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t member = !caller->is_message ? i : i ? caller->peer : caller->member;
        size_t process = roll_find(&job->roll, communicator->key, member);
        finding->without_log += process == NO_PROCESS;
        if (process == NO_PROCESS)
            continue;
        enum attendance state = attendance_of(job, process, track_of(channel, member), sequence);
        if (!array_push(&finding->attendance[state].list, process))
            return false;
    }
    return true;
}

/* One that is not itself held up is the likelier cause. */
static void blame(const struct job *job, struct channel channel, struct ranks_finding *finding)
{
    const struct process_list *absent = &finding->attendance[ATTENDANCE_ABSENT];
    const struct process_list *late =
        absent->list.count ? absent : &finding->attendance[ATTENDANCE_BEHIND];
    if (!late->list.count)
        return;
    finding->process = late->list.items[0];
    array_each (process, &late->list)
        if (job->ranks[finding->process].waits_in.sequence &&
            !job->ranks[*process].waits_in.sequence)
            finding->process = *process;
    const struct rank_summary *rank = &job->ranks[finding->process];
    finding->certain = !rank->waits_in.sequence;
    finding->other =
        (struct ranks_op){finding->process, .id = rank->first_unfinished ?: rank->last_work};
    for (size_t i = 0; i < channel.count; i++) {
        const struct departure *slip = &channel.tracks[i]->in_step;
        if (channel.tracks[i]->process == finding->process && slip->place &&
            !channel.tracks[i]->is_message) {
            finding->slip = (struct ranks_op){finding->process, .id = slip->own.op};
            finding->usual_step = slip->reference.step;
        }
    }
}

/*
 * The track that waits in the channel's earliest collective. Failing that, the one that has ended
 * the latest: that may have been aborted, or have been a send that needed no answer.
 */
static const struct track *find_caller(const struct job *job, struct channel channel)
{
    const struct track *waiting = NULL, *furthest = channel.tracks[0];
    for (size_t i = 0; i < channel.count; i++) {
        const struct track *track = channel.tracks[i];
        furthest = track->finished > furthest->finished ? track : furthest;
        if (waits_in(job, track) && !job->ranks[track->process].ends_unseen &&
            (!waiting || job->ranks[track->process].waits_in.sequence <
                             job->ranks[waiting->process].waits_in.sequence))
            waiting = track;
    }
    return waiting ?: furthest->finished ? furthest : NULL;
}

/* A rank that was killed might yet have taken what a send or a root had handed over. */
static bool is_stuck(const struct job *job, const struct track *caller,
                     const struct ranks_finding *finding)
{
    bool stuck = finding->attendance[ATTENDANCE_WAITS].list.count;
    array_each (process, &finding->attendance[ATTENDANCE_ABSENT].list)
        stuck |= caller->needs_all || !job->ranks[*process].was_killed;
    return stuck;
}

static bool examine(struct job *job, struct channel channel, bool causes)
{
    const struct track *caller =
        channel.tracks[0]->communicator.size ? find_caller(job, channel) : NULL;
    if (!caller)
        return true;
    const struct rank_summary *rank = &job->ranks[caller->process];
    bool waits = waits_in(job, caller) && !rank->ends_unseen;
    struct ranks_finding finding = {
        RANKS_STUCK, caller->process,
        .where = {caller->process, .id = waits ? rank->first_unfinished : caller->finished_op}};
    bool ok = call_roll(job, channel, caller, waits ? rank->waits_in.sequence : caller->finished,
                        &finding);
    blame(job, channel, &finding);
    if (ok && is_stuck(job, caller, &finding) && finding.certain == causes)
        return job_add_finding(job, finding);
    ranks_finding_free(&finding);
    return ok;
}

/* Causes come first, since there may be no room for all that wait behind them. */
bool job_find_stuck(struct job *job, struct error *error)
{
    for (int causes = true; causes >= 0; causes--)
        array_each (channel, &job->channels)
            if (!examine(job, *channel, causes))
                return error_no_memory(error);
    return true;
}
