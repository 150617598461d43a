#include "analysis/diff/align/align.h"

#include "analysis/diff/align/matching.h"
#include "analysis/diff/align/swaps.h"

enum {
    NEARBY = 64, /* entries among which another lane's match is looked for */
};

struct ready {
    struct entry *entries[2];
    struct rival swapped;
    bool substituted, past_partner, is_shared_out, in_step;
};

struct aligner {
    struct window windows[2];
    struct survey *survey; /* null in a quick one */
    struct matcher matcher;
    struct swaps swaps;
    ARRAY(struct ready) ready;
    size_t handed_out;
    uint64_t latest_paired; /* the highest operation of B */

    /* Lanes that begin alike may have been taken for one another, if any results differ. */
    struct map lane_openers;
    bool has_twins, has_unlike_pair, gave_up;
    bool shares_otherwise; /* work was met that the other run does in another lane */
};

static bool read_runtime(const struct view *view, char runtime[32], struct error *error)
{
    struct tape_reader *reader = tape_reader_open(view->tape, view->index, error);
    if (!reader)
        return false;
    struct tape_event event;
    enum read_status status;
    while ((status = tape_next(reader, &event, error)) == READ_ITEM &&
           event.type != TAPE_EVENT_DEVICE)
        ;
    snprintf(runtime, 32, "%.20s %u", status == READ_ITEM ? event.device->runtime : "",
             view->process->flags & TAPE_IMPORTED);
    tape_reader_close(reader);
    return status != READ_FAILED;
}

struct aligner *aligner_open(struct view views[2], bool by_value, bool quick, struct error *error)
{
    char runtimes[2][32];
    if (!read_runtime(&views[0], runtimes[0], error) ||
        !read_runtime(&views[1], runtimes[1], error))
        return NULL;
    bool across = strcmp(runtimes[0], runtimes[1]) != 0;
    struct key_maker makers[2] = {{&views[0], by_value, .across_runtimes = across},
                                  {&views[1], by_value, .across_runtimes = across}};
    struct aligner *aligner = calloc(1, sizeof *aligner);
    if (!(aligner || error_no_memory(error)) ||
        (!quick && !(aligner->survey = survey_take(makers, error)))) {
        free(aligner);
        return NULL;
    }
    for (int side = 0; side < 2; side++)
        aligner->windows[side] = (struct window){
            makers[side], aligner->survey, .side = side,
            .feed = feed_open(views[side].reader, views[side].process, by_value, error)};
    aligner->matcher = (struct matcher){aligner->windows, .survey = aligner->survey};
    if (!aligner->windows[0].feed || !aligner->windows[1].feed) {
        aligner_close(aligner);
        return NULL;
    }
    return aligner;
}

static void clear_ready(struct aligner *aligner)
{
    array_each (ready, &aligner->ready) {
        for (int side = 0; side < 2; side++)
            window_release(&aligner->windows[side], ready->entries[side]);
    }
    aligner->ready.count = aligner->handed_out = 0;
}

void aligner_close(struct aligner *aligner)
{
    if (!aligner)
        return;
    clear_ready(aligner);
    array_free(&aligner->ready);
    window_free(&aligner->windows[0]);
    window_free(&aligner->windows[1]);
    survey_free(aligner->survey);
    map_free(&aligner->lane_openers);
    free(aligner);
}

static bool is_in_step(const struct aligner *aligner)
{
    const struct entry *oldest = aligner->windows[1].work.first;
    return !oldest || oldest->op->id > aligner->latest_paired;
}

static bool hand_out_note(struct aligner *aligner, int side, struct entry *note)
{
    /* It may lie beyond work of B that is still to come. */
    const struct entry *oldest = aligner->windows[1].work.first;
    struct ready ready = {.in_step = is_in_step(aligner) &&
                                     (!side || !oldest || oldest->op->id > note->op->id)};
    ready.entries[side] = note;
    if (array_push(&aligner->ready, ready))
        return true;
    window_release(&aligner->windows[side], note);
    return false;
}

static bool hand_out_notes(struct aligner *aligner, int side, struct entry_list *notes,
                           uint64_t before)
{
    bool ok = true;
    for (struct entry *note; ok && (note = notes->first) && note->op->id < before;) {
        entry_list_remove(notes, note);
        ok = hand_out_note(aligner, side, note);
    }
    return ok;
}

/* Whether the other run has this very work, though perhaps not in this lane's partner. */
static bool may_lie_elsewhere(const struct aligner *aligner, const struct entry *entry)
{
    const struct survey *survey = aligner->survey;
    const struct lane_profile *lane = entry->lane->profile;
    return lane && entry->keys.outcome && survey_is_in_both(survey, &entry->keys) &&
           survey->lanes[survey->grain][0].list.count + survey->lanes[survey->grain][1].list.count >
               2 &&
           (!lane->partner || lane->partner->outcomes != lane->outcomes);
}

/* Whether a difference here may come from no more than a pool's choice of workers. */
static bool note_sharing(struct aligner *aligner, const struct entry *a, const struct entry *b)
{
    if (!aligner->survey)
        return false;
    bool in_both = (a && survey_is_in_both(aligner->survey, &a->keys)) ||
                   (b && survey_is_in_both(aligner->survey, &b->keys));
    bool is_plain = a && b && a->lane->partner == b->lane &&
                    keys_likeness(&a->keys, &b->keys) == ALIKE_IN_EFFECT;
    aligner->shares_otherwise |=
        !is_plain && ((a && may_lie_elsewhere(aligner, a)) || (b && may_lie_elsewhere(aligner, b)));
    return in_both && aligner->shares_otherwise;
}

/* A's lane, or the partner of B's. */
static uint64_t lane_in_a(const struct entry *entry, int side)
{
    const struct lane_profile *profile = entry->lane->profile;
    if (!profile)
        return 0;
    return !side ? profile->key : profile->partner ? profile->partner->key : ~profile->key;
}

/* One of the entries may be null. */
static bool hand_out(struct aligner *aligner, struct entry *a, struct entry *b, struct error *error)
{
    struct ready ready = {{a, b}, .substituted = a && b && a->keys.name != b->keys.name};
    const struct lane *partner = (a ?: b)->lane->partner;
    ready.past_partner = !(a && b) && partner && lane_has_ended(partner);
    ready.is_shared_out = note_sharing(aligner, a, b);
    if (a && b && aligner->survey) {
        if (keys_likeness(&a->keys, &b->keys) == ALIKE_IN_CALL)
            ready.swapped = swaps_find(&aligner->swaps, a, b);
        swaps_note(&aligner->swaps, a, b);
    }
    for (int side = 0; side < 2; side++) {
        struct entry *entry = ready.entries[side];
        if (entry && !hand_out_notes(aligner, side, &aligner->windows[side].notes, entry->op->id))
            return error_no_memory(error);
    }
    for (int side = 0; side < 2; side++) {
        struct entry *entry = ready.entries[side];
        for (struct entry *write; entry && (write = entry->host_writes);) {
            entry->host_writes = write->next;
            if (!hand_out_note(aligner, side, write))
                return error_no_memory(error);
        }
    }
    if (!array_reserve(&aligner->ready, aligner->ready.count + 1))
        return error_no_memory(error);
    for (int side = 0; side < 2; side++) {
        if (!ready.entries[side])
            continue;
        window_take(&aligner->windows[side], ready.entries[side]);
        if (aligner->survey)
            survey_count(aligner->survey, side, ready.entries[side]->keys.name, -1);
    }
    if (b)
        aligner->latest_paired = MAX(aligner->latest_paired, b->op->id);
    ready.in_step = is_in_step(aligner);
    aligner->ready.items[aligner->ready.count++] = ready;
    return true;
}

static bool hand_out_rest(struct aligner *aligner, struct error *error)
{
    for (int side = 0; side < 2; side++)
        if (!hand_out_notes(aligner, side, &aligner->windows[side].notes, UINT64_MAX) ||
            !hand_out_notes(aligner, side, &aligner->windows[side].host_writes, UINT64_MAX))
            return error_no_memory(error);
    return true;
}

static bool touches(const struct entry *entry, const struct entry *copy)
{
    for (uint32_t i = 0; i < entry->step->access_count; i++)
        for (uint32_t n = 0; n < copy->step->access_count; n++)
            if (copy->step->accesses[n].measured &&
                area_overlaps(entry->step->accesses[i].area, copy->step->accesses[n].area))
                return true;
    return false;
}

/* A later copy with the bytes of `wanted`, that comes before anything depends on `first`. */
static struct entry *find_overtaken(const struct entry *first, const struct entry *wanted)
{
    struct entry *entry = first->next;
    for (int seen = 0; entry && seen < NEARBY && !touches(entry, first);
         entry = entry->next, seen++)
        if (entry->keys.call == wanted->keys.call &&
            entry->keys.portable_effect == wanted->keys.portable_effect &&
            entry->fate == first->fate && (entry->fate == FATE_OPEN || entry->lane == first->lane))
            return entry;
    return NULL;
}

/* A pool of threads issues independent copies in any order, so those pair by their bytes. */
static bool hand_out_pair(struct aligner *aligner, struct entry *a, struct entry *b,
                          struct error *error)
{
    if (a && b && a->op->type == TAPE_OP_COPY && a->op->value_count && b->op->value_count &&
        a->keys.name == b->keys.name && a->keys.portable_effect != b->keys.portable_effect &&
        aligner->windows[0].keys.by_value) {
        for (int side = 0; side < 2; side++)
            if (!window_fill(&aligner->windows[side], NEARBY, error))
                return false;
        struct entry *in_b = find_overtaken(b, a), *in_a = in_b ? NULL : find_overtaken(a, b);
        return hand_out(aligner, in_a ?: a, in_b ?: b, error);
    }
    return hand_out(aligner, a, b, error);
}

static void make_partners(struct lane *a, struct lane *b)
{
    a->partner = b;
    b->partner = a;
}

static bool step_quickly(struct aligner *aligner, struct entry *a, struct entry *b,
                         struct error *error)
{
    if (a && b && !a->lane->partner && !b->lane->partner) {
        make_partners(a->lane, b->lane);
        aligner->has_twins |= map_get(&aligner->lane_openers, a->keys.name);
        if (!map_put(&aligner->lane_openers, a->keys.name, true))
            return error_no_memory(error);
    }
    enum likeness likeness = a && b && a->lane->partner == b->lane
                                 ? keys_likeness(&a->keys, &b->keys)
                                 : ALIKE_IN_NOTHING;
    aligner->has_unlike_pair |= likeness != ALIKE_IN_EFFECT;
    aligner->gave_up = !likeness || (aligner->has_twins && aligner->has_unlike_pair);
    return aligner->gave_up || hand_out_pair(aligner, a, b, error);
}

/* Finds the partner that the survey gave it, and reads on to that lane's next operation. */
static bool meet_partner(struct aligner *aligner, struct lane *lane, struct error *error)
{
    struct window *other = &aligner->windows[1];
    if (!lane->partner && lane->profile && lane->profile->partner) {
        struct lane *partner = window_lane(other, lane->profile->partner->key);
        if (!partner)
            return error_no_memory(error);
        make_partners(lane, partner);
    }
    return !lane->partner || window_fill_lane(other, lane->partner, 1, SIZE_MAX, error);
}

static bool is_open_match(const struct entry *a, const struct entry *b, enum likeness least)
{
    return b && b->fate == FATE_OPEN && keys_likeness(&a->keys, &b->keys) >= least;
}

/* A pool may give a task to any of its workers, each with a stream of its own. */
static struct entry *match_in_other_lane(const struct aligner *aligner, const struct entry *a)
{
    struct entry *entry = aligner->windows[1].work.first;
    bool telling = (!aligner->survey->regular && (a->keys.effect || !a->lane->partner)) ||
                   may_lie_elsewhere(aligner, a);
    for (int seen = 0; telling && entry && seen < NEARBY; entry = entry->next, seen++)
        if (entry == entry->lane->first && is_open_match(a, entry, ALIKE_IN_EFFECT))
            return entry;
    entry = a->lane->borrowed ? a->lane->borrowed->first : NULL;
    return is_open_match(a, entry, ALIKE_IN_CALL) ? entry : NULL;
}

/* Whether B's oldest entry is in a lane that A has nothing more for. */
static bool is_orphan(const struct aligner *aligner, const struct entry *b)
{
    const struct lane *lane = b->lane;
    return b->fate == FATE_OPEN && lane->profile &&
           survey_has_surplus(aligner->survey, 1, b->keys.name) &&
           (!lane->profile->partner || (lane->partner && lane_has_ended(lane->partner)));
}

/* What has no place in its lane's partner may have moved to another stream, with any result. */
static bool hand_out_unmatched(struct aligner *aligner, int side, struct entry *entry,
                               struct error *error)
{
    struct entry *entries[2] = {0};
    entries[side] = entry;
    if (!survey_has_surplus(aligner->survey, side, entry->keys.name)) {
        if (!window_fill(&aligner->windows[0], NEARBY, error) ||
            !window_fill(&aligner->windows[1], NEARBY, error))
            return false;
        entries[!side] = swaps_find_moved(&aligner->windows[!side], entry);
    }
    return hand_out(aligner, entries[0], entries[1], error);
}

static bool step_with_survey(struct aligner *aligner, struct entry *a, struct entry *b,
                             struct error *error)
{
    if (b && (!a || b->fate == FATE_EXTRA || (!is_in_step(aligner) && is_orphan(aligner, b))))
        return hand_out_unmatched(aligner, 1, b, error);
    if (!meet_partner(aligner, a->lane, error))
        return false;
    struct lane *lane = a->lane;
    b = lane->partner ? lane->partner->first : NULL;
    if (a->fate == FATE_EXTRA)
        return hand_out_unmatched(aligner, 0, a, error);
    if (b && b->fate == FATE_EXTRA)
        return hand_out_unmatched(aligner, 1, b, error);
    enum likeness enough = aligner->matcher.diverged ? ALIKE_IN_CALL : ALIKE_IN_EFFECT;
    if (a->fate == FATE_PAIRED || (is_open_match(a, b, enough) &&
                                   (a->keys.place == b->keys.place ||
                                    (a->keys.effect && is_open_match(a, b, ALIKE_IN_EFFECT))))) {
        lane->borrowed = NULL;
        return hand_out_pair(aligner, a, b, error);
    }
    if (!window_fill(&aligner->windows[1], NEARBY, error))
        return false;
    struct entry *elsewhere = match_in_other_lane(aligner, a);
    if (!elsewhere && lane_is_regular(lane->profile) && is_open_match(a, b, ALIKE_IN_NAME))
        return hand_out_pair(aligner, a, b, error);
    if (!elsewhere && b)
        return matcher_plan(&aligner->matcher, (struct lane *[]){lane, lane->partner}, error);
    lane->borrowed = elsewhere ? elsewhere->lane : NULL;
    return elsewhere ? hand_out_pair(aligner, a, elsewhere, error)
                     : hand_out_unmatched(aligner, 0, a, error);
}

enum read_status aligner_next(struct aligner *aligner, struct aligned *aligned, struct error *error)
{
    while (aligner->handed_out == aligner->ready.count) {
        clear_ready(aligner);
        if (!window_fill(&aligner->windows[0], 1, error) ||
            !window_fill(&aligner->windows[1], 1, error))
            return READ_FAILED;
        struct entry *a = aligner->windows[0].work.first, *b = aligner->windows[1].work.first;
        if (!(!a && !b          ? hand_out_rest(aligner, error)
              : aligner->survey ? step_with_survey(aligner, a, b, error)
                                : step_quickly(aligner, a, b, error)))
            return READ_FAILED;
        if (aligner->gave_up || (!a && !b && !aligner->ready.count))
            return READ_END;
    }
    const struct ready *ready = &aligner->ready.items[aligner->handed_out++];
    *aligned = (struct aligned){.swapped = ready->swapped,
                                .substituted = ready->substituted,
                                .is_shared_out = ready->is_shared_out,
                                .past_partner = ready->past_partner,
                                .in_step = ready->in_step};
    for (int side = 0; side < 2; side++) {
        if (ready->entries[side]) {
            aligned->steps[side] = ready->entries[side]->step;
            aligned->keys[side] = ready->entries[side]->keys;
            aligned->lane =
                op_is_work(aligned->steps[side]->op) ? lane_in_a(ready->entries[side], side) : 0;
        }
    }
    return READ_ITEM;
}

bool aligner_gave_up(const struct aligner *aligner)
{
    return aligner->gave_up;
}

bool aligner_differs_only_in_sharing(const struct aligner *aligner)
{
    return aligner->shares_otherwise && !aligner->survey->balance;
}

bool aligner_spans_runtimes(const struct aligner *aligner)
{
    return aligner->windows[0].keys.across_runtimes;
}

void aligner_note_divergence(struct aligner *aligner)
{
    aligner->matcher.diverged = true;
}

uint64_t aligner_operations(const struct aligner *aligner, int side)
{
    return aligner->windows[side].operations;
}

uint64_t aligner_launches(const struct aligner *aligner, int side)
{
    return aligner->windows[side].launches;
}
