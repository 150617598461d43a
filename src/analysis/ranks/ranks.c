#include "analysis/ranks/job.h"
#include "base/parallel.h"
#include "base/text.h"

#define MOST_UNCHECKED 16

const char *ranks_check_name(enum ranks_check check)
{
    static const char *const names[] = {"order", "replica", "stuck"};
    return names[check];
}

const struct tape_device *ranks_finding_device(const struct ranks_finding *finding)
{
    const struct ranks_op *own =
        finding->where.process == finding->process ? &finding->where : &finding->other;
    return own->op ? tape_device(own->view.reader, own->op->device) : NULL;
}

void ranks_finding_free(struct ranks_finding *finding)
{
    struct ranks_op *ops[] = {&finding->where, &finding->other, &finding->slip};
    for (size_t i = 0; i < COUNT_OF(ops); i++) {
        free(ops[i]->op);
        view_close(&ops[i]->view);
    }
    for (size_t i = 0; i < ATTENDANCES; i++)
        array_free(&finding->attendance[i].list);
}

bool job_add_finding(struct job *job, struct ranks_finding finding)
{
    struct ranks_result *result = job->result;
    result->more_findings |= result->findings.count == RANKS_MAX_FINDINGS;
    if (!result->more_findings && array_push(&result->findings, finding))
        return true;
    ranks_finding_free(&finding);
    return result->more_findings;
}

bool job_note_unchecked(struct job *job, const char *reason)
{
    if (job->result->unchecked.count == MOST_UNCHECKED)
        return true;
    char *copy = strdup(reason);
    if (copy && array_push(&job->result->unchecked, copy))
        return true;
    free(copy);
    return false;
}

static int by_channel(const void *left, const void *right)
{
    const struct track *a = *(struct track *const *)left, *b = *(struct track *const *)right;
    if (a->channel != b->channel)
        return a->channel < b->channel ? -1 : 1;
    return (a->member > b->member) - (a->member < b->member);
}

/* By their first ranks, since the channels' own numbers are others in each run. */
static int by_first_track(const void *left, const void *right)
{
    const struct track *a = ((const struct channel *)left)->tracks[0];
    const struct track *b = ((const struct channel *)right)->tracks[0];
    if (a->process != b->process)
        return a->process < b->process ? -1 : 1;
    return (a->last_op > b->last_op) - (a->last_op < b->last_op);
}

static bool list_channels(struct job *job, struct error *error)
{
    bool ok = true;
    for (struct rank_summary *rank = job->ranks; rank < job->ranks + job->count; rank++) {
        array_each (track, &rank->tracks)
            ok = ok && array_push(&job->tracks, track);
        ok = ok && (!rank->parameters.count || array_push(&job->tracks, &rank->parameters));
    }
    array_sort(&job->tracks, by_channel);
    for (size_t first = 0, end; ok && first < job->tracks.count; first = end) {
        struct track **tracks = job->tracks.items;
        for (end = first;
             end < job->tracks.count && tracks[end]->channel == tracks[first]->channel;)
            end++;
        ok = array_push(&job->channels, (struct channel){tracks + first, end - first});
    }
    array_sort(&job->channels, by_first_track);
    return ok || error_no_memory(error);
}

static bool note_for_rank(struct job *job, size_t process, const char *what)
{
    struct error reason;
    error_format(&reason, "%s: %s", process_title(job->tape, process).text, what);
    return job_note_unchecked(job, reason.message);
}

static bool count_replicas(struct job *job, struct channel channel)
{
    struct ranks_result *result = job->result;
    const struct rank_summary *rank = &job->ranks[channel.tracks[0]->process];
    result->parameters = MAX(result->parameters, rank->first_values.count);
    result->steps = MAX(result->steps, rank->steps);
    for (size_t i = 0; i < channel.count; i++)
        if (channel.tracks[i]->has_own_parameters)
            return note_for_rank(job, channel.tracks[i]->process,
                                 "parameters that were made after the first step differ from other "
                                 "ranks'. That is a fault unless they are meant to be its own");
    struct error reason;
    error_format(
        &reason, "%s read only in part; --exact reads all",
        text_counted(rank->unmeasured_parameters, "parameter was", "parameters were").text);
    return !rank->unmeasured_parameters ||
           note_for_rank(job, channel.tracks[0]->process, reason.message);
}

static bool note_coverage(struct job *job, struct error *error)
{
    char absent[320];
    bool ok = !roll_describe_absent(&job->roll, job->tape, absent, sizeof absent) ||
              job_note_unchecked(job, absent);
    /* That a stuck job has unfinished work, and was killed, is the finding itself. */
    bool is_stuck = false;
    array_each (finding, &job->result->findings)
        is_stuck |= finding->check == RANKS_STUCK;
    for (size_t i = 0; i < job->count; i++)
        if (*job->ranks[i].unobserved && (!is_stuck || job->ranks[i].ends_unseen))
            ok = ok && note_for_rank(job, i, job->ranks[i].unobserved);
    bool has_compared = false;
    array_each (channel, &job->channels) {
        has_compared |= channel->count > 1;
        if (channel->count > 1 && !channel->tracks[0]->communicator.size)
            ok = ok && count_replicas(job, *channel);
    }
    if (!has_compared && !job->result->findings.count)
        ok = ok && job_note_unchecked(job, "no two ranks share a collective or a parameter");
    return ok || error_no_memory(error);
}

static bool fetch(const struct tape *tape, struct ranks_op *wanted, struct error *error)
{
    if (!wanted->id)
        return true;
    if (!view_open(&wanted->view, tape, wanted->process, error))
        return false;
    const struct tape_op *op;
    while (readings_next_op(&wanted->view, &op, NULL) == READ_ITEM)
        if (op->id == wanted->id) {
            struct tape_op found = *op;
            found.step = op_is_state(op) ? op->sweep.step : op->step;
            return (wanted->op = tape_op_copy(&found)) || error_no_memory(error);
        }
    return error_set(error, "%s changed while it was read", tape_path(tape));
}

static bool complete(size_t index, void *context, struct error *error)
{
    const struct job *job = context;
    struct ranks_finding *finding = &job->result->findings.items[index];
    return (!finding->parameter_key || job_locate_parameter(job, finding, error)) &&
           fetch(job->tape, &finding->where, error) && fetch(job->tape, &finding->other, error) &&
           fetch(job->tape, &finding->slip, error);
}

/* A hang is the end of a job, and what went wrong before it may be its cause. */
static int earliest_first(const void *left, const void *right)
{
    const struct ranks_finding *a = left, *b = right;
    if ((a->check == RANKS_STUCK) != (b->check == RANKS_STUCK))
        return a->check == RANKS_STUCK ? 1 : -1;
    if (a->check == RANKS_STUCK && a->certain != b->certain)
        return b->certain - a->certain;
    if (a->where.op->step != b->where.op->step)
        return a->where.op->step < b->where.op->step ? -1 : 1;
    if (a->where.id != b->where.id)
        return a->where.id < b->where.id ? -1 : 1;
    return (a->process > b->process) - (a->process < b->process);
}

static void job_free(struct job *job)
{
    for (size_t i = 0; job->ranks && i < job->count; i++) {
        array_free(&job->ranks[i].tracks);
        array_free(&job->ranks[i].communicators);
        array_free(&job->ranks[i].first_values);
    }
    free(job->ranks);
    roll_free(&job->roll);
    array_free(&job->tracks);
    array_free(&job->channels);
}

bool ranks_check(const struct tape *tape, struct ranks_result *result, struct error *error)
{
    *result = (struct ranks_result){.tape = tape};
    size_t count = tape_process_count(tape);
    struct job job = {tape, result, count, .ranks = calloc(count + 1, sizeof *job.ranks)};
    bool ok = (job.ranks || error_no_memory(error)) && job_survey(&job, error) &&
              job_find_replicas(&job, error) && list_channels(&job, error) &&
              job_compare(&job, error) && job_find_stuck(&job, error) &&
              note_coverage(&job, error) &&
              parallel_each(result->findings.count, complete, &job, error);
    if (ok)
        array_sort(&result->findings, earliest_first);
    job_free(&job);
    return ok;
}

void ranks_result_free(struct ranks_result *result)
{
    array_each (finding, &result->findings)
        ranks_finding_free(finding);
    array_free(&result->findings);
    array_each (reason, &result->unchecked)
        free(*reason);
    array_free(&result->unchecked);
}
