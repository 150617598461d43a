#include "analysis/diff/align/survey.h"

/* How many more times A than B has one operation right after another in a lane. */
struct successions {
    int32_t of_calls[SURVEY_COUNTERS], of_effects[SURVEY_COUNTERS];
    uint64_t of_outcomes; /* 0 if each lane has one with the same results, in any order */
};

static bool count_op(struct survey *survey, int side, const struct tape_op *op, struct op_keys keys,
                     struct successions *by_grain)
{
    survey_count(survey, side, keys.name, 1);
    uint64_t outcome = keys_by_outcome(&keys), change = side ? -outcome : outcome;
    survey->balances[(outcome >> 32) % SURVEY_COUNTERS] += change;
    survey->balance += change;
    for (enum lane_grain grain = 0; grain < LANE_GRAINS; grain++) {
        struct lane_profile *lane =
            lane_table_add(&survey->lanes[grain][side], lane_key(op, grain));
        if (!lane || !lane_table_follow_memory(&survey->lanes[grain][side], lane, op))
            return false;
        uint64_t calls = map_mix(map_mix(lane->latest.call, 0), keys.call);
        uint64_t effects =
            map_mix(map_mix(calls, lane->latest.portable_effect), keys.portable_effect);
        by_grain[grain].of_calls[(calls >> 32) % SURVEY_COUNTERS] += side ? -1 : 1;
        by_grain[grain].of_effects[(effects >> 32) % SURVEY_COUNTERS] += side ? -1 : 1;
        lane_profile_add(lane, keys);
        lane->thread = op->thread;
    }
    return true;
}

/* Like calls follow each other alike however a pool shares them out: whole lanes do not. */
static void count_whole_lanes(const struct survey *survey, int side, struct successions *by_grain)
{
    for (enum lane_grain grain = 0; grain < LANE_GRAINS; grain++) {
        array_each (lane, &survey->lanes[grain][side].list) {
            uint64_t outcomes = map_mix(lane->outcomes, 0);
            by_grain[grain].of_calls[(lane->names >> 32) % SURVEY_COUNTERS] += side ? -1 : 1;
            by_grain[grain].of_outcomes += side ? -outcomes : outcomes;
        }
    }
}

static bool count_side(struct survey *survey, int side, const struct key_maker *model,
                       struct successions *by_grain, struct error *error)
{
    struct view view;
    struct key_maker maker = {&view, model->by_value, .across_runtimes = model->across_runtimes};
    enum read_status status =
        view_open(&view, model->view->tape, model->view->index, error) ? READ_ITEM : READ_FAILED;
    const struct tape_op *op;
    while (status == READ_ITEM && (status = tape_next_op(view.reader, &op, error)) == READ_ITEM)
        if (op_is_work(op) && !count_op(survey, side, op, keys_of(&maker, op), by_grain) &&
            !error_no_memory(error))
            status = READ_FAILED;
    count_whole_lanes(survey, side, by_grain);
    key_maker_free(&maker);
    view_close(&view);
    return status == READ_END;
}

static uint64_t disagreement(const int32_t *counters)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < SURVEY_COUNTERS; i++)
        sum += (uint64_t)abs(counters[i]);
    return sum;
}

/* Effects that differ for other reasons crowd the counters, so they must speak clearly. */
static enum lane_grain choose_grain(const struct successions *by_grain)
{
    const struct successions *thread = &by_grain[LANE_OF_THREAD];
    const struct successions *stream = &by_grain[LANE_OF_STREAM];
    uint64_t of_threads = disagreement(thread->of_calls),
             of_streams = disagreement(stream->of_calls);
    if (of_threads == of_streams && thread->of_outcomes && !stream->of_outcomes)
        return LANE_OF_STREAM;
    if (of_threads == of_streams) {
        of_threads = 3 * disagreement(thread->of_effects);
        of_streams = 4 * disagreement(stream->of_effects);
    }
    return of_streams < of_threads ? LANE_OF_STREAM : LANE_OF_THREAD;
}

struct survey *survey_take(const struct key_maker makers[2], struct error *error)
{
    struct survey *survey = calloc(1, sizeof *survey);
    struct successions *by_grain = calloc(LANE_GRAINS, sizeof *by_grain);
    bool ok = ((survey && by_grain) || error_no_memory(error)) &&
              count_side(survey, 0, &makers[0], by_grain, error) &&
              count_side(survey, 1, &makers[1], by_grain, error);
    if (ok) {
        survey->grain = choose_grain(by_grain);
        ok = lane_tables_pair(survey->lanes[survey->grain]) || error_no_memory(error);
        survey->regular = true;
        for (int side = 0; side < 2; side++)
            array_each (lane, &survey->lanes[survey->grain][side].list)
                survey->regular &= lane_is_regular(lane);
    }
    free(by_grain);
    if (ok)
        return survey;
    survey_free(survey);
    return NULL;
}

void survey_free(struct survey *survey)
{
    for (enum lane_grain grain = 0; survey && grain < LANE_GRAINS; grain++)
        for (int side = 0; side < 2; side++)
            lane_table_free(&survey->lanes[grain][side]);
    free(survey);
}
