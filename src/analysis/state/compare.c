#include "analysis/state/judge.h"
#include "analysis/summary.h"

#define NO_PROCESS SIZE_MAX

struct comparison {
    struct states sides[2];
    struct state_finding *finding;
    struct map occurrences, places; /* by key; places in B count from 1 */
};

/* A pool's buffers have no name, nor an order that both runs keep, so they go by their bytes. */
static bool is_known_by_contents(const struct state_part *part)
{
    return !part->tensor && part->value.flags & TAPE_VALUE_IN_BUFFER;
}

/* The same for the nth part with one name and size. 0 when memory runs out. */
static uint64_t key_of(struct comparison *comparison, int side, const struct state_part *part)
{
    uint64_t key = map_mix(part->value.size, is_known_by_contents(part) ? part->value.portable : 0);
    for (const char *letter = part->tensor ? part->tensor->name : ""; *letter; letter++)
        key = map_mix(key, (uint8_t)*letter);
    uint64_t count = map_get(&comparison->occurrences, key + side) + 1;
    return map_put(&comparison->occurrences, key + side, count) ? map_mix(key, count) | 1 : 0;
}

/* Otherwise bytes that the program never set, or was still writing, could be what differs. */
static bool is_conclusive(const struct comparison *comparison, const struct state_part *a,
                          const struct state_part *b)
{
    int fill = comparison->sides[0].view->process->fill;
    return b && !a->overlapped && !b->overlapped &&
           (a->tensor ||
            (fill != TAPE_NO_FILL && fill == comparison->sides[1].view->process->fill));
}

/* Compares the two current states, and leaves what differs in `found`. */
static bool compare_parts(struct comparison *comparison, struct state_finding *found)
{
    const struct state *a = &comparison->sides[0].current, *b = &comparison->sides[1].current;
    size_t lone_parts = 0;
    bool ok = true, has_loss = false, loss_differs = false;
    for (size_t i = 0; ok && i < b->parts.count; i++) {
        uint64_t key = key_of(comparison, 1, &b->parts.items[i]);
        ok = key && map_put(&comparison->places, key, i + 1);
    }
    array_each (part, &a->parts) {
        uint64_t key = key_of(comparison, 0, part), place = map_remove(&comparison->places, key);
        const struct state_part *other = place ? &b->parts.items[place - 1] : NULL;
        ok = ok && key;
        if (!other && !is_known_by_contents(part)) {
            lone_parts++;
            continue;
        }
        has_loss |= state_part_is_loss(part);
        if (other && (part->value.digest == other->value.digest ||
                      part->value.portable == other->value.portable))
            continue;
        loss_differs |= state_part_is_loss(part);
        bool conclusive = is_conclusive(comparison, part, other);
        if (conclusive && !found->certain)
            found->faults.count = 0;
        found->certain |= conclusive;
        if (conclusive == found->certain)
            ok = ok && array_push(&found->faults, (struct state_fault){.part = *part});
    }
    if (lone_parts || comparison->places.count)
        snprintf(found->unobserved, sizeof found->unobserved,
                 "in step %s, %s has tensors or buffers that the other tape lacks",
                 text_count(a->step).text, tape_path(comparison->sides[!lone_parts].view->tape));
    found->loss_is_sound = has_loss && !loss_differs;
    map_free(&comparison->occurrences);
    map_free(&comparison->places);
    return ok;
}

static void note_step(struct comparison *comparison, uint64_t step)
{
    struct state_finding *finding = comparison->finding;
    finding->step = step;
    finding->part_count = comparison->sides[0].current.parts.count;
    for (int side = 0; side < 2; side++) {
        finding->last_launches[side] = comparison->sides[side].current.last_launch;
        finding->may_be_older |= comparison->sides[side].has_dropped;
    }
}

/* A mismatch that proves nothing is kept only until one comes that does. */
static bool compare_step(struct comparison *comparison)
{
    struct state_finding *finding = comparison->finding, found = {0};
    uint64_t step = comparison->sides[0].current.step;
    bool ok = compare_parts(comparison, &found);
    if (!*finding->unobserved)
        memcpy(finding->unobserved, found.unobserved, sizeof found.unobserved);
    if (found.faults.count && (found.certain || !finding->step)) {
        array_free(&finding->faults);
        finding->faults = found.faults;
        finding->certain = found.certain;
        finding->loss_is_sound = found.loss_is_sound;
        note_step(comparison, step);
        return ok;
    }
    if (!finding->step) {
        finding->first_step = finding->first_step ?: step;
        finding->sound_steps++;
    }
    array_free(&found.faults);
    return ok;
}

/* The step is one that only this side has a state for. */
static void note_lone_step(struct comparison *comparison, int side, bool other_has_ended)
{
    struct state_finding *finding = comparison->finding;
    const struct states *other = &comparison->sides[!side];
    uint64_t step = comparison->sides[side].current.step;
    if (!other_has_ended && other->current.may_lack_its_start)
        return;
    if (other_has_ended && !summary_interruption(other->view) && !*other->unobserved &&
        finding->sound_steps && !finding->step) {
        note_step(comparison, step);
        finding->certain = true;
        finding->last_launches[!side] = 0;
    } else if (!*finding->unobserved && !(other_has_ended && summary_interruption(other->view))) {
        snprintf(finding->unobserved, sizeof finding->unobserved, "%s has no state for step %s",
                 tape_path(other->view->tape), text_count(step).text);
    }
}

static bool compare_steps(struct comparison *comparison, struct error *error)
{
    struct states *sides = comparison->sides;
    enum read_status statuses[2] = {READ_ITEM, READ_ITEM};
    for (bool moves[2] = {true, true}; !state_finding_is_certain(comparison->finding);) {
        for (int side = 0; side < 2; side++)
            if (moves[side] && (statuses[side] = states_next(&sides[side], error)) == READ_FAILED)
                return false;
        uint64_t a = sides[0].current.step ?: UINT64_MAX, b = sides[1].current.step ?: UINT64_MAX;
        if (statuses[0] == READ_END && statuses[1] == READ_END)
            break;
        moves[0] = a <= b;
        moves[1] = b <= a;
        if (a != b)
            note_lone_step(comparison, b < a, statuses[a < b] == READ_END);
        else if (!sides[0].current.may_lack_its_start && !sides[1].current.may_lack_its_start &&
                 !compare_step(comparison))
            return error_no_memory(error);
    }
    return true;
}

static bool compare_processes(struct tape *const tapes[2], const size_t indexes[2],
                              bool within_windows, struct state_finding *finding,
                              struct error *error)
{
    struct comparison comparison = {{{.view = &finding->views[0]}, {.view = &finding->views[1]}},
                                    .finding = finding};
    bool ok = view_open(&finding->views[0], tapes[0], indexes[0], error) &&
              view_open(&finding->views[1], tapes[1], indexes[1], error) &&
              compare_steps(&comparison, error);
    finding->has_launches = comparison.sides[0].has_launches && comparison.sides[1].has_launches;
    for (int side = 0; side < 2; side++) {
        if (ok)
            states_explain(&comparison.sides[side], within_windows, finding);
        states_free(&comparison.sides[side]);
    }
    return ok;
}

/* The process of B that has the same rank, and the same place among those of that rank. */
static size_t find_partner(const struct tape *a, size_t index, const struct tape *b)
{
    if (tape_process_count(a) == 1 && tape_process_count(b) == 1)
        return 0;
    int32_t rank = tape_process(a, index)->rank;
    size_t earlier = 0;
    for (size_t i = 0; i < index; i++)
        earlier += tape_process(a, i)->rank == rank;
    for (size_t i = 0; i < tape_process_count(b); i++)
        if (tape_process(b, i)->rank == rank && !earlier--)
            return i;
    return NO_PROCESS;
}

static bool consult_windows(struct tape *a, struct tape *b, const struct diff_options *options,
                            struct state_finding *finding, struct error *error)
{
    struct diff_result result;
    bool ok = diff_tapes(a, b, options, &result, error);
    const struct finding *first = ok && result.decisive ? result.decisive->first : NULL;
    finding->window_tells_more = first && state_yields_to(finding, first->ops[finding_side(first)]);
    diff_result_free(&result);
    return ok;
}

bool state_diff(struct tape *a, struct tape *b, const struct diff_options *options,
                struct state_finding *finding, struct error *error)
{
    *finding = (struct state_finding){0};
    size_t pairs = 0;
    for (size_t i = 0; i < tape_process_count(a); i++) {
        const size_t indexes[2] = {i, find_partner(a, i, b)};
        struct state_finding found = {0};
        if (indexes[1] == NO_PROCESS)
            continue;
        pairs++;
        if (!compare_processes((struct tape *[]){a, b}, indexes, options->within_windows, &found,
                               error)) {
            state_finding_free(&found);
            return false;
        }
        state_finding_keep_graver(finding, &found);
    }
    if (!*finding->unobserved && pairs < MAX(tape_process_count(a), tape_process_count(b)))
        snprintf(finding->unobserved, sizeof finding->unobserved,
                 "the runs do not have the same processes and ranks");
    return !finding->has_launches || consult_windows(a, b, options, finding, error);
}
