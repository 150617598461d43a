#include "analysis/nan/marks.h"

enum {
    MOST_LISTED = 100, /* of each fate */
    SETTLE_BATCH = 1024,
};

static void free_mark(void *item)
{
    struct mark *mark = item;
    for (uint32_t i = 0; i < mark->lineage.count; i++) {
        mark->lineage.strands[i].origin->marks--;
        mark->lineage.strands[i].origin->sure_marks -=
            mark->sure && !mark->lineage.strands[i].is_guess;
    }
    free(mark);
}

void nan_marks_init(struct marks *marks)
{
    marks->map.free_item = free_mark;
}

struct origin *nan_marks_add_origin(struct marks *marks, const struct origin *origin)
{
    struct origin *added = malloc(sizeof *added);
    if (added && array_push(&marks->open, added))
        return memcpy(added, origin, sizeof *added);
    free(added);
    return NULL;
}

bool nan_marks_put(struct marks *marks, struct area area, const struct mark *mark)
{
    if (span_is_empty(area.span))
        return true;
    struct mark *added = malloc(sizeof *added);
    if (!added)
        return false;
    *added = *mark;
    added->references = 0;
    for (uint32_t i = 0; i < mark->lineage.count; i++) {
        const struct strand *strand = &mark->lineage.strands[i];
        strand->origin->marks++;
        strand->origin->sure_marks += mark->sure && !strand->is_guess;
        /* Once NaNs have left the device, their path is the one that took them out. */
        bool has_left = strand->origin->reached_host || strand->origin->told.sent;
        if (!has_left && strand->path.length > strand->origin->told.path.length)
            strand->origin->told.path = strand->path;
    }
    if (area_map_put(&marks->map, area, added))
        return true; // NOLINT(clang-analyzer-unix.Malloc): the map holds it
    free_mark(added);
    return false;
}

bool nan_marks_weaken(struct marks *marks, struct area area)
{
    for (struct area_entries left; (left = area_map_find(&marks->map, area)).count;) {
        struct mark mark = *(const struct mark *)left.items[0].item;
        struct area part = part_of(area, left.items);
        bool stays = mark_is_found(&mark) && !mark.unset;
        mark.sure = false;
        if (!(stays ? nan_marks_put(marks, part, &mark) : area_map_clear(&marks->map, part)))
            return false;
        area.span.begin = part.span.end;
    }
    return true;
}

bool nan_marks_keep_held(struct marks *marks, struct area area, const struct specials *held)
{
    for (struct area_entries left; (left = area_map_find(&marks->map, area)).count;) {
        const struct mark *mark = left.items[0].item;
        struct area part = part_of(area, left.items);
        if (specials_count(&mark->specials, SPECIAL_NAN, mark->scalar) &&
            !specials_count(held, SPECIAL_NAN, mark->scalar) && !area_map_clear(&marks->map, part))
            return false;
        area.span.begin = part.span.end;
    }
    return true;
}

bool nan_marks_release(struct marks *marks, struct area area, uint64_t last_work)
{
    for (struct area_entries left; (left = area_map_find(&marks->map, area)).count;) {
        const struct mark *mark = left.items[0].item;
        struct area part = part_of(area, left.items);
        for (uint32_t i = 0; !mark->step && i < mark->lineage.count; i++) {
            struct origin *origin = mark->lineage.strands[i].origin;
            origin->held_at = last_work;
            origin->told.fate_is_sure |=
                mark->sure && !mark->lineage.strands[i].is_guess && !origin->reached_host;
        }
        if (!area_map_clear(&marks->map, part))
            return false;
        area.span.begin = part.span.end;
    }
    return true;
}

void nan_marks_begin_gap(struct marks *marks)
{
    struct lineage about = {0};
    array_each (entry, &marks->open) {
        struct origin *origin = *entry;
        origin->met_gap |= origin->marks != 0;
        if (origin->marks && origin->proof == PROOF_FOUND && !origin->told.purpose)
            nan_lineage_add(&about, &(struct strand){origin, origin->told.path, .is_guess = true});
    }
    nan_marks_end_gap(marks);
    marks->in_gap = about;
    for (uint32_t i = 0; i < about.count; i++)
        about.strands[i].origin->marks++;
}

void nan_marks_end_gap(struct marks *marks)
{
    while (marks->in_gap.count)
        marks->in_gap.strands[--marks->in_gap.count].origin->marks--;
}

static void keep_earlier(struct nan_finding *kept, const struct nan_finding *other)
{
    if (!kept->op_id || other->op_id < kept->op_id)
        *kept = *other;
}

static bool list_origin(struct marks *marks, const struct origin *origin)
{
    struct nan_origins *all = &marks->process->origins;
    const struct nan_origin *told = &origin->told;
    uint64_t key = map_mix(map_mix(map_mix(told->purpose, told->fate), told->sent),
                           told->fate == NAN_INTENDED ? 0 : origin->site);
    uint64_t place = map_get(&marks->listed, key);
    if (place) {
        struct nan_origin *listed = &all->list.items[place - 1];
        uint64_t repeats = listed->repeats + 1, last = MAX(listed->last_step, told->last_step);
        if (told->finding.op_id < listed->finding.op_id)
            *listed = *told;
        listed->repeats = repeats;
        listed->last_step = last;
        return true;
    }
    /* Origins end out of order, so there is always room for the earliest of a fate. */
    size_t alike = 0;
    bool is_first = true;
    array_each (listed, &all->list) {
        alike += listed->fate == told->fate;
        is_first &= listed->fate != told->fate || told->finding.op_id < listed->finding.op_id;
    }
    if (alike >= MOST_LISTED && !is_first) {
        all->left_out++;
        return true;
    }
    return array_push(&all->list, *told) && map_put(&marks->listed, key, all->list.count);
}

static bool settle(struct marks *marks, struct origin *origin, uint64_t last_work)
{
    struct nan_origin *told = &origin->told;
    bool is_live = origin->marks || (last_work && origin->held_at == last_work);
    if (origin->proof == PROOF_LEFTOVER && origin->in_host_memory && is_live)
        origin->proof = told->finding.confidence == NAN_POSSIBLE ? PROOF_OPEN : PROOF_FOUND;
    if (origin->proof == PROOF_OPEN)
        keep_earlier(&marks->first_open, &told->finding);
    if (origin->proof == PROOF_OPEN ||
        (origin->proof == PROOF_UNLIKELY && !origin->is_library_data)) {
        keep_earlier(&marks->process->possible, &told->finding);
        marks->process->possible_count++;
    }
    if (origin->proof != PROOF_FOUND)
        return true;
    if (origin->reached_host) {
        told->fate = NAN_REACHED_HOST;
    } else if (told->purpose) {
        told->fate = NAN_INTENDED;
        told->fate_is_sure = true;
    } else if (is_live) {
        told->fate = NAN_LIVE;
        told->fate_is_sure = origin->sure_marks || (told->fate_is_sure && !origin->met_gap);
    } else {
        told->fate = NAN_DISCARDED;
        told->fate_is_sure = !origin->met_gap;
    }
    return list_origin(marks, origin);
}

bool nan_marks_settle(struct marks *marks, bool now, uint64_t last_work)
{
    if (!now && marks->open.count < marks->open_limit)
        return true;
    size_t kept = 0;
    bool ok = true;
    array_each (entry, &marks->open) {
        struct origin *origin = *entry;
        if (!origin->marks || last_work)
            ok = ok && settle(marks, origin, last_work);
        if (origin->marks)
            marks->open.items[kept++] = origin;
        else
            free(origin);
    }
    marks->open.count = kept;
    marks->open_limit = 2 * kept + SETTLE_BATCH;
    return ok;
}

void nan_marks_free(struct marks *marks)
{
    area_map_free(&marks->map);
    array_each (origin, &marks->open)
        free(*origin);
    array_free(&marks->open);
    map_free(&marks->listed);
}

/* A full lineage forgets its last. */
static bool ranks_before(const struct origin *a, const struct origin *b)
{
    if (!a->told.purpose != !b->told.purpose)
        return !a->told.purpose;
    return a->told.finding.op_id < b->told.finding.op_id;
}

void nan_lineage_add(struct lineage *lineage, const struct strand *strand)
{
    for (uint32_t i = 0; i < lineage->count; i++) {
        struct strand *known = &lineage->strands[i];
        if (known->origin != strand->origin)
            continue;
        if (strand->is_guess != known->is_guess ? known->is_guess
                                                : strand->path.length < known->path.length)
            *known = *strand;
        return;
    }
    uint32_t place = lineage->count;
    for (; place && ranks_before(strand->origin, lineage->strands[place - 1].origin); place--)
        if (place < LINEAGE_MOST)
            lineage->strands[place] = lineage->strands[place - 1];
    if (place < LINEAGE_MOST)
        lineage->strands[place] = *strand;
    lineage->count = MIN(lineage->count + 1, LINEAGE_MOST);
}

void nan_lineage_extend(struct lineage *lineage, uint64_t op_id)
{
    enum {
        HALF = NAN_PATH_KEPT / 2
    };
    for (uint32_t i = 0; i < lineage->count; i++) {
        struct nan_path *path = &lineage->strands[i].path;
        if (path->length >= NAN_PATH_KEPT)
            memmove(path->op_ids + HALF, path->op_ids + HALF + 1, (HALF - 1) * sizeof op_id);
        path->op_ids[MIN(path->length, NAN_PATH_KEPT - 1)] = op_id;
        path->length++;
        if (lineage->strands[i].is_guess && !path->doubted_id)
            path->doubted_id = op_id;
    }
}
