#include "analysis/ranks/job.h"
#include "analysis/summary.h"
#include "base/parallel.h"

struct survey {
    struct view view;
    struct rank_summary *rank;
    struct map places; /* of the tracks */
};

static void add_reading(struct track *track, const struct reading *reading)
{
    track->count++;
    track->sum += map_mix(map_mix(reading->id, reading->signature), reading->digest);
}

static struct track *find_track(struct survey *survey, struct exchange exchange,
                                const struct tape_collective *collective)
{
    struct rank_summary *rank = survey->rank;
    uint64_t key = track_key(exchange, collective->kind == TAPE_SEND);
    uint64_t place = map_get(&survey->places, key);
    if (place)
        return &rank->tracks.items[place - 1];
    struct track track = {key,
                          exchange.channel,
                          survey->view.index,
                          exchange.member,
                          *tape_communicator(survey->view.reader, collective->communicator),
                          collective_is_message(collective),
                          .peer = collective->peer};
    return array_push(&rank->tracks, track) && map_put(&survey->places, key, rank->tracks.count)
               ? &rank->tracks.items[rank->tracks.count - 1]
               : NULL;
}

static bool note_collective(void *context, struct exchange exchange, const struct reading *reading,
                            const struct tape_op *op)
{
    struct survey *survey = context;
    struct track *track = find_track(survey, exchange, &op->collective);
    if (!track)
        return false;
    add_reading(track, reading);
    survey->rank->collectives++;
    track->last = exchange.sequence;
    track->last_op = op->id;
    track->gaps_before = survey->rank->gaps;
    track->has_unmeasured |= op->status != TAPE_STATUS_OBSERVED;
    if (op->status == TAPE_STATUS_OBSERVED) {
        track->finished = exchange.sequence;
        track->finished_op = op->id;
        track->needs_all = op->collective.kind < TAPE_BROADCAST;
    }
    if (op->id == survey->rank->first_unfinished)
        survey->rank->waits_in = exchange;
    return true;
}

static bool note_parameter(void *context, const struct reading *reading, uint64_t size)
{
    struct rank_summary *rank = ((struct survey *)context)->rank;
    add_reading(&rank->parameters, reading);
    if (!rank->steps || reading->step != rank->last_step) {
        rank->steps++;
        rank->last_step = reading->step;
        rank->unmeasured_parameters = 0;
    }
    rank->unmeasured_parameters += !reading->measured;
    return rank->steps > 1 || !reading->measured ||
           array_push(&rank->first_values,
                      (struct first_value){reading->signature, reading->digest, size});
}

static void note_op(void *context, const struct tape_op *op)
{
    struct survey *survey = context;
    struct rank_summary *rank = survey->rank;
    /* At level `step`, the state is all that was asked for. */
    bool is_meant = op->type == TAPE_OP_GAP && op->gap.kind == TAPE_GAP_PAUSED &&
                    survey->view.process->flags & TAPE_BY_STEP;
    if (!*rank->unobserved && !is_meant)
        op_describe_unobserved(&survey->view, op, rank->unobserved, sizeof rank->unobserved);
    if (op->type == TAPE_OP_GAP && op->gap.kind != TAPE_GAP_SNAPSHOT) {
        rank->ends_unseen = true;
        rank->gaps++;
    }
    if (!op_is_work(op))
        return;
    rank->ends_unseen =
        op->type == TAPE_OP_COLLECTIVE ? !op->collective.sequence : rank->ends_unseen;
    rank->last_work = op->id;
    if (!rank->first_unfinished &&
        (op->status == TAPE_STATUS_UNFINISHED || op->status == TAPE_STATUS_FAULTED))
        rank->first_unfinished = op->id;
}

static bool note_ending(struct survey *survey, enum walk_ending ending, const struct error *cause)
{
    struct rank_summary *rank = survey->rank;
    enum log_ending log = log_view_ending(tape_reader_log(survey->view.reader));
    rank->was_killed = log == LOG_INTERRUPTED;
    rank->ends_unseen |= ending != WALK_WHOLE ||
                         (log != LOG_FINISHED && log != LOG_INTERRUPTED && log != LOG_UNSWEPT);
    if (ending != WALK_WHOLE)
        snprintf(rank->unobserved, sizeof rank->unobserved, "%.319s", cause->message);
    else if (!*rank->unobserved && log != LOG_UNSWEPT)
        view_describe_unobserved(&survey->view, rank->unobserved, sizeof rank->unobserved);
    const struct tape_communicator *known;
    for (uint32_t id = 1; (known = tape_communicator(survey->view.reader, id)); id++)
        if (!array_push(&rank->communicators, *known))
            return false;
    return true;
}

static bool survey_rank(size_t index, void *context, struct error *error)
{
    struct job *job = context;
    struct survey survey = {.rank = &job->ranks[index]};
    struct reading_visitor visitor = {note_collective, note_parameter, note_op, &survey};
    enum walk_ending ending = view_open(&survey.view, job->tape, index, error)
                                  ? readings_walk(&survey.view, &visitor, error)
                                  : WALK_FAILED;
    bool ok =
        ending != WALK_FAILED && (note_ending(&survey, ending, error) || error_no_memory(error));
    survey.rank->parameters.process = index;
    map_free(&survey.places);
    view_close(&survey.view);
    return ok;
}

bool job_survey(struct job *job, struct error *error)
{
    if (!parallel_each(job->count, survey_rank, job, error))
        return false;
    for (size_t i = 0; i < job->count; i++) {
        job->result->collectives += job->ranks[i].collectives;
        array_each (communicator, &job->ranks[i].communicators)
            if (!roll_add(&job->roll, communicator, i))
                return error_no_memory(error);
    }
    return true;
}
