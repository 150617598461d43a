#include "analysis/timeline.h"

#include "base/array.h"
#include "base/text.h"

/* Viewers round times, and drop a slice that then overlaps its neighbour or leaves its parent. */
#define CLEARANCE 2

struct open_range {
    uint32_t id, track;
    bool is_outermost;
};

enum scope_level {
    LEVEL_STEP,
    LEVEL_PHASE,
    LEVEL_MODULE,
    LEVEL_OPERATOR,
    LEVELS
};

struct open_scope {
    struct timeline_scope scope; /* with no kind where the level is not known */
    uint64_t begin;
};

struct walk {
    struct timeline *timeline;
    struct view *view;
    const struct timeline_visitor *visitor;
    struct error *error;
    uint64_t shift; /* from the process's clock to the timeline's */
    uint64_t latest;
    struct map tracks;     /* ids, by kind and owner */
    struct map busy_until; /* by track: where its last operation ends, or that a range is open */
    ARRAY(struct open_range) ranges;
    struct open_scope scopes[LEVELS];
    uint64_t scopes_busy_until;
};

static bool first_moment(const struct tape *tape, size_t index, uint64_t *date, struct error *error)
{
    const struct tape_process *process = tape_process(tape, index);
    struct tape_reader *reader = tape_reader_open(tape, index, error);
    struct call_reader *calls = reader ? call_reader_open(tape_reader_log(reader), error) : NULL;
    struct tape_call call;
    enum read_status status = calls ? call_next(calls, &call, error) : READ_FAILED;
    *date = process->start_date;
    if (status == READ_ITEM && call.time < process->start_time)
        *date -= process->start_time - call.time;
    call_reader_close(calls);
    tape_reader_close(reader);
    return status != READ_FAILED;
}

bool timeline_start(struct timeline *timeline, const struct tape *tape, struct error *error)
{
    *timeline = (struct timeline){UINT64_MAX, {0, UINT64_MAX}, (uint32_t)tape_process_count(tape)};
    for (size_t i = 0; i < tape_process_count(tape); i++) {
        uint64_t date;
        if (!first_moment(tape, i, &date, error))
            return false;
        timeline->origin = MIN(timeline->origin, date);
    }
    return true;
}

/* What began before the origin, as a range may, is shown from there. */
static uint64_t place(struct walk *walk, uint64_t time)
{
    uint64_t placed = (uint64_t)MAX((int64_t)(time + walk->shift), 0);
    walk->latest = MAX(walk->latest, placed);
    return placed;
}

static uint64_t shift_of(const struct timeline *timeline, const struct tape_process *process)
{
    return process->start_date - process->start_time - timeline->origin;
}

bool timeline_narrow(struct timeline *timeline, const struct tape *tape, size_t process,
                     struct range launches, struct error *error)
{
    struct walk walk = {.shift = shift_of(timeline, tape_process(tape, process))};
    struct tape_reader *reader = tape_reader_open(tape, process, error);
    enum read_status status = READ_FAILED;
    uint64_t begin = UINT64_MAX;
    for (const struct tape_op *op;
         reader && (status = tape_next_op(reader, &op, error)) == READ_ITEM;) {
        if (op->type != TAPE_OP_LAUNCH || op->launch.number < launches.first ||
            op->launch.number > launches.last)
            continue;
        uint64_t issued = place(&walk, op->time);
        begin = MIN(begin, issued);
        if (op->device_end)
            place(&walk, op->device_end);
    }
    tape_reader_close(reader);
    timeline->window = (struct span){begin, walk.latest};
    return status == READ_END &&
           (begin != UINT64_MAX || error_set(error, "%s: there is no launch %s", tape_path(tape),
                                             text_count(launches.first).text));
}

static bool is_wanted(const struct walk *walk, struct span time)
{
    return time.end >= walk->timeline->window.begin && time.begin <= walk->timeline->window.end;
}

static uint64_t track_key(struct timeline_track track, uint32_t ordinal)
{
    return map_mix(map_mix(map_mix(map_mix(0, track.kind), track.owner), track.device), ordinal);
}

/* Gives 0 on failure. */
static uint32_t find_track(struct walk *walk, struct timeline_track track, uint32_t ordinal)
{
    uint64_t key = track_key(track, ordinal);
    if ((track.id = (uint32_t)map_get(&walk->tracks, key)))
        return track.id;
    track.id = ++walk->timeline->last_track;
    bool added = (map_put(&walk->tracks, key, track.id) || error_no_memory(walk->error)) &&
                 walk->visitor->track(walk->visitor->context, walk->view, &track);
    return added ? track.id : 0;
}

static uint32_t thread_track(struct walk *walk, uint32_t thread)
{
    return find_track(walk, (struct timeline_track){.kind = TIMELINE_THREAD, .owner = thread}, 0);
}

static bool visit(struct walk *walk, struct timeline_slice slice)
{
    return slice.track && walk->visitor->slice(walk->visitor->context, walk->view, &slice);
}

static bool walk_calls(struct walk *walk)
{
    struct call_reader *calls = call_reader_open(tape_reader_log(walk->view->reader), walk->error);
    struct tape_call call;
    enum read_status status = READ_FAILED;
    while (calls && (status = call_next(calls, &call, walk->error)) == READ_ITEM) {
        struct span time = {place(walk, call.time), place(walk, call.time + call.duration)};
        if (is_wanted(walk, time) &&
            !visit(walk,
                   (struct timeline_slice){thread_track(walk, call.thread), time, .call = &call}))
            break;
    }
    call_reader_close(calls);
    return status == READ_END;
}

/* Kernels of one stream may overlap a little, and a graph's nodes are issued all at once. */
static bool visit_op(struct walk *walk, const struct tape_op *op)
{
    bool is_timed = op->device_end > op->device_begin;
    uint64_t issued = place(walk, op->time), ended = is_timed ? place(walk, op->device_end) : 0;
    if (!is_wanted(walk, (struct span){issued, MAX(issued, ended)}))
        return true;
    struct timeline_track track = {.kind = TIMELINE_OTHER};
    if (op->stream || is_timed)
        track = (struct timeline_track){
            0, is_timed ? TIMELINE_STREAM_TIMED : TIMELINE_STREAM_ISSUED, op->stream, op->device};
    struct timeline_slice slice = {
        .track = find_track(walk, track, 0), .op = op, .issue_time = issued};
    slice.time.begin = is_timed ? place(walk, op->device_begin) : issued;
    slice.time.begin = MAX(slice.time.begin, map_get(&walk->busy_until, slice.track));
    slice.time.end = MAX(slice.time.begin + 1, ended);
    struct timeline_track thread = {.kind = TIMELINE_THREAD, .owner = op->thread};
    if (op_is_work(op) && issued >= walk->timeline->window.begin)
        slice.issuing_track = (uint32_t)map_get(&walk->tracks, track_key(thread, 0));
    return visit(walk, slice) &&
           (map_put(&walk->busy_until, slice.track, slice.time.end + CLEARANCE) ||
            error_no_memory(walk->error));
}

static uint64_t place_scope_edge(struct walk *walk, uint64_t time)
{
    time = MAX(time, walk->scopes_busy_until);
    walk->scopes_busy_until = time + CLEARANCE;
    return time;
}

/* Those of this level and inside it. */
static bool end_scopes(struct walk *walk, size_t outermost, uint64_t time)
{
    for (size_t level = LEVELS; level-- > outermost;) {
        struct open_scope open = walk->scopes[level];
        walk->scopes[level] = (struct open_scope){0};
        if (!open.scope.kind)
            continue;
        struct span span = {open.begin, place_scope_edge(walk, time)};
        struct timeline_track track = {.kind = TIMELINE_CONTEXT};
        if (is_wanted(walk, span) &&
            !visit(walk,
                   (struct timeline_slice){find_track(walk, track, 0), span, .scope = &open.scope}))
            return false;
    }
    return true;
}

static struct timeline_scope scope_at(const struct view *view, const struct tape_op *op,
                                      enum scope_level level)
{
    static const char *const kinds[] = {"step", "phase", "module", "operator"};
    const struct tape_context *context = view_context(view, op);
    const char *names[] = {"", phase_name(context->phase), context->module,
                           *context->operator_name ? context->operator_name
                                                   : context->library_call};
    bool is_known = level == LEVEL_STEP ? op->step != 0 : *names[level] != 0;
    return (struct timeline_scope){is_known ? kinds[level] : NULL, op->step, names[level], context};
}

static bool is_same_scope(const struct timeline_scope *a, const struct timeline_scope *b,
                          enum scope_level level)
{
    if (!a->kind || !b->kind)
        return a->kind == b->kind;
    return a->step == b->step && strcmp(a->name, b->name) == 0 &&
           (level != LEVEL_OPERATOR || a->context == b->context);
}

/* The tape has no times for scopes, so each lasts until work from another is issued. */
static bool follow_scopes(struct walk *walk, const struct tape_op *op)
{
    uint64_t time = place(walk, op->time);
    for (enum scope_level level = 0; op_is_work(op) && level < LEVELS; level++) {
        struct timeline_scope scope = scope_at(walk->view, op, level);
        if (is_same_scope(&walk->scopes[level].scope, &scope, level))
            continue;
        if (!end_scopes(walk, level, time))
            return false;
        if (scope.kind)
            walk->scopes[level] = (struct open_scope){scope, place_scope_edge(walk, time)};
    }
    return true;
}

/* The latest is nearly always the one. */
static struct open_range *find_open_range(struct walk *walk, uint32_t id)
{
    for (size_t i = walk->ranges.count; id && i-- > 0;)
        if (walk->ranges.items[i].id == id)
            return &walk->ranges.items[i];
    return NULL;
}

/* A range lies under its parent, or else on the first of its thread's tracks that is free. */
static bool begin_range(struct walk *walk, const struct tape_range *range)
{
    const struct open_range *parent = find_open_range(walk, range->parent);
    struct open_range open = {range->id, parent ? parent->track : 0, !parent};
    struct timeline_track track = {.kind = TIMELINE_RANGES, .owner = range->thread};
    for (uint32_t ordinal = 0; !parent && (!open.track || map_get(&walk->busy_until, open.track));
         ordinal++)
        if (!(open.track = find_track(walk, track, ordinal)))
            return false;
    return (map_put(&walk->busy_until, open.track, true) && array_push(&walk->ranges, open)) ||
           error_no_memory(walk->error);
}

static bool end_range(struct walk *walk, uint32_t id)
{
    struct open_range *found = find_open_range(walk, id);
    if (!found)
        return true;
    struct open_range open = *found;
    array_remove(&walk->ranges, (size_t)(found - walk->ranges.items));
    if (open.is_outermost)
        map_remove(&walk->busy_until, open.track);
    const struct tape_range *range = tape_range(walk->view->reader, id);
    uint64_t begin = place(walk, range->begin_time);
    uint64_t end = range->end_time ? place(walk, range->end_time) : (walk->latest += CLEARANCE);
    struct span time = {begin, MAX(begin, end)};
    return !is_wanted(walk, time) ||
           visit(walk, (struct timeline_slice){open.track, time, .range = range});
}

static bool walk_events(struct walk *walk)
{
    struct tape_event event;
    enum read_status status;
    while ((status = tape_next(walk->view->reader, &event, walk->error)) == READ_ITEM) {
        if ((event.type == TAPE_EVENT_OP &&
             !(follow_scopes(walk, event.op) && visit_op(walk, event.op))) ||
            (event.type == TAPE_EVENT_RANGE && !begin_range(walk, event.range)) ||
            (event.type == TAPE_EVENT_RANGE_END && !end_range(walk, event.range->id)))
            return false;
    }
    while (status == READ_END && walk->ranges.count)
        if (!end_range(walk, walk->ranges.items[walk->ranges.count - 1].id))
            return false;
    return status == READ_END && end_scopes(walk, LEVEL_STEP, walk->latest);
}

bool timeline_walk(struct timeline *timeline, struct view *view,
                   const struct timeline_visitor *visitor, struct error *error)
{
    struct walk walk = {timeline, view, visitor, error, .shift = shift_of(timeline, view->process)};
    bool walked = walk_calls(&walk) && walk_events(&walk);
    map_free(&walk.tracks);
    map_free(&walk.busy_until);
    array_free(&walk.ranges);
    return walked;
}
