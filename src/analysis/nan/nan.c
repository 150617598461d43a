#include "analysis/nan/nan.h"

#include "analysis/nan/specials.h"
#include "analysis/summary.h"
#include "base/map.h"

enum {
    MAX_MARKS = 64 /* beyond it, the oldest are forgotten */
};

/* Bytes that may be NaNs, until they are overwritten or a reader shows their type. */
struct mark {
    struct nan_finding finding;
    struct tape_scan scan;
    struct span addresses;
};

struct search {
    struct nan_process *process;
    struct view *view;
    const struct type_overrides *types;
    struct op_buffers buffers;
    ARRAY(struct mark) marks; /* oldest first */
    struct map wide_writers;  /* kernels seen to write f32, as a 16-bit GEMM does to its scratch */
};

const char *nan_confidence_name(enum nan_confidence confidence)
{
    static const char *const names[] = {"possible", "likely", "certain"};
    return names[confidence];
}

static bool make_finding(const struct tape_op *op, const struct tape_scan *scan,
                         const struct special_verdict *verdict, struct nan_finding *finding)
{
    struct tape_op *copy = tape_op_copy(op);
    *finding = (struct nan_finding){.op = copy,
                                    .confidence = verdict->confidence,
                                    .buffer = verdict->buffer,
                                    .count = verdict->count,
                                    .has_element = verdict->has_element,
                                    .element = verdict->element};
    if (copy && verdict->buffer.pointer)
        finding->buffer.pointer =
            copy->launch.pointers + (verdict->buffer.pointer - op->launch.pointers);
    if (op->type == TAPE_OP_LAUNCH)
        finding->window = (struct launch_window){op->launch.number, op->launch.number};
    else if (op->type == TAPE_OP_SWEEP)
        finding->window = (struct launch_window){op->sweep.first_launch, op->sweep.last_launch};
    if (scan->flags & TAPE_SCAN_SHARED)
        finding->confidence = MIN(finding->confidence, NAN_LIKELY);
    return copy;
}

static void drop_mark(struct search *search, size_t index)
{
    free(search->marks.items[index].finding.op);
    array_remove(&search->marks, index);
}

/* A mark ends when its place is written over with no such bytes, or freed. */
static void expire_marks(struct search *search, const struct tape_op *op)
{
    for (size_t i = search->marks.count; i-- > 0;) {
        const struct mark *mark = &search->marks.items[i];
        bool gone = op->type == TAPE_OP_FREE && op->allocation == mark->scan.allocation;
        for (uint32_t j = 0; j < op->scan_count; j++) {
            const struct tape_scan *scan = &op->scans[j];
            gone |= scan->allocation == mark->scan.allocation && scan->changed_chunks &&
                    span_contains(scan->changed, mark->scan.changed);
        }
        if (gone)
            drop_mark(search, i);
    }
}

/* The type that a reader takes a marked place for, if the mark holds NaNs of it. */
static enum code_scalar type_that_confirms(struct search *search, const struct tape_op *op,
                                           const struct op_buffer *buffer, const struct mark *mark)
{
    if (buffer->source >= TYPE_DECLARED)
        return specials_gained(&mark->scan, SPECIAL_NAN, buffer->element.scalar) ||
                       buffer->element.scalar == mark->finding.buffer.element.scalar
                   ? buffer->element.scalar
                   : CODE_UNTYPED;
    const struct code_hints *hints = &view_signature(search->view, op)->hints;
    for (uint32_t i = 0; i < hints->count; i++)
        if (!code_scalar_is_float(hints->scalars[i]) && hints->scalars[i] != CODE_BOOL &&
            mark->finding.buffer.source == TYPE_UNKNOWN && mark->scan.gained[DIGEST_BF16_LOW_NAN] &&
            mark->scan.gained[DIGEST_F64_NAN])
            return CODE_UNTYPED; /* what negative indexes give */
    return mark->finding.buffer.element.scalar;
}

/* The oldest mark that the operation can read as floats, and that type. */
static struct mark *find_source(struct search *search, const struct tape_op *op,
                                enum code_scalar *scalar)
{
    struct span source = {0};
    if (op->type == TAPE_OP_COPY)
        source = view_place_addresses(search->view, &op->copy.from, op->copy.extent);
    array_each (mark, &search->marks) {
        *scalar = mark->finding.buffer.element.scalar;
        if (span_overlaps(source, mark->addresses))
            return mark;
        array_each (buffer, &search->buffers.list)
            if (op->type == TAPE_OP_LAUNCH && span_overlaps(buffer->share, mark->addresses) &&
                (*scalar = type_that_confirms(search, op, buffer, mark)) != CODE_UNTYPED)
                return mark;
    }
    return NULL;
}

/* A NaN that is sure proves the doubtful one that it was computed from. */
static bool trace_back(struct search *search, const struct tape_op *op, struct nan_finding *finding)
{
    enum code_scalar scalar;
    struct mark *source = find_source(search, op, &scalar);
    if (!source)
        return true;
    struct tape_op *copy = tape_op_copy(source->finding.op);
    if (!copy)
        return false;
    bool proven = finding->confidence >= NAN_LIKELY;
    free(finding->op);
    *finding = source->finding;
    finding->op = copy;
    if (finding->buffer.pointer)
        finding->buffer.pointer =
            copy->launch.pointers + (finding->buffer.pointer - source->finding.op->launch.pointers);
    if (proven) {
        finding->confidence = NAN_LIKELY;
        finding->buffer.element.scalar = scalar;
        finding->reached_launch = op->type == TAPE_OP_LAUNCH ? op->launch.number : 0;
    }
    return true;
}

static bool note_nan(struct search *search, const struct tape_op *op, const struct tape_scan *scan,
                     const struct special_verdict *verdict)
{
    struct nan_process *process = search->process;
    struct span changed = view_addresses(search->view, scan->allocation, scan->changed);
    struct mark mark = {.scan = *scan, .addresses = span_intersect(changed, verdict->buffer.share)};
    if (!make_finding(op, scan, verdict, &mark.finding))
        return false;
    if (trace_back(search, op, &mark.finding) && verdict->confidence >= NAN_LIKELY) {
        process->nan = mark.finding;
        return true;
    }
    if (search->marks.count == MAX_MARKS)
        drop_mark(search, 0);
    if (!array_push(&search->marks, mark)) {
        free(mark.finding.op);
        return false;
    }
    return process->possible_count++ || make_finding(op, scan, verdict, &process->possible);
}

static bool is_worth_judging(const struct search *search, const struct tape_op *op,
                             const struct tape_scan *scan, enum special_kind kind)
{
    if (!scan->changed_chunks || (kind == SPECIAL_INFINITY && search->process->infinity.op))
        return false;
    if (op->type == TAPE_OP_ALLOC &&
        (tape_allocation(search->view->reader, op->allocation)->filled ||
         search->view->process->fill == TAPE_NO_FILL))
        return false;
    /* The device counts no fp8, which only stored values can show. */
    return op->snapshot_count || specials_are_possible(scan, kind);
}

/* The most certain verdict among the operation's scans. */
static bool judge_op(struct search *search, const struct tape_op *op, enum special_kind kind,
                     struct special_verdict *best, const struct tape_scan **best_scan,
                     struct error *error)
{
    bool has_buffers = false;
    bool wide = op->type == TAPE_OP_LAUNCH && map_get(&search->wide_writers, op->launch.kernel);
    *best = (struct special_verdict){0};
    for (uint32_t i = 0; i < op->scan_count; i++) {
        if (!is_worth_judging(search, op, &op->scans[i], kind))
            continue;
        struct special_verdict verdict;
        if ((!has_buffers &&
             !op_buffers_find(search->view, op, search->types, &search->buffers, error)) ||
            !specials_judge(search->view, op, &op->scans[i], &search->buffers, kind, wide, &verdict,
                            error))
            return false;
        has_buffers = true;
        if (verdict.count && (!best->count || verdict.confidence > best->confidence)) {
            *best = verdict;
            *best_scan = &op->scans[i];
        }
    }
    return true;
}

static bool examine(struct search *search, const struct tape_op *op, struct error *error)
{
    struct special_verdict verdict;
    const struct tape_scan *scan = NULL;
    for (uint32_t i = 0; op->type == TAPE_OP_LAUNCH && i < op->scan_count; i++)
        if (specials_suggest_wide_floats(&op->scans[i]) &&
            !map_put(&search->wide_writers, op->launch.kernel, 1))
            return error_no_memory(error);
    if (!judge_op(search, op, SPECIAL_INFINITY, &verdict, &scan, error))
        return false;
    if (verdict.count && verdict.confidence >= NAN_LIKELY &&
        !make_finding(op, scan, &verdict, &search->process->infinity))
        return error_no_memory(error);
    if (!judge_op(search, op, SPECIAL_NAN, &verdict, &scan, error))
        return false;
    if (verdict.count)
        return note_nan(search, op, scan, &verdict) || error_no_memory(error);
    expire_marks(search, op);
    return true;
}

static bool search_process(struct search *search, struct error *error)
{
    struct nan_process *process = search->process;
    const struct tape_op *op;
    enum read_status status;
    while ((status = tape_next_op(search->view->reader, &op, error)) == READ_ITEM) {
        if (op->type == TAPE_OP_LAUNCH)
            process->launches = MAX(process->launches, op->launch.number);
        if (process->nan.op)
            continue;
        if (!*process->unobserved)
            op_describe_unobserved(search->view, op, process->unobserved,
                                   sizeof process->unobserved);
        if (!examine(search, op, error))
            return false;
    }
    if (!process->nan.op && !*process->unobserved)
        view_describe_unobserved(search->view, process->unobserved, sizeof process->unobserved);
    if (process->nan.op && process->possible.op &&
        process->possible.op->id >= process->nan.op->id) {
        free(process->possible.op);
        process->possible = (struct nan_finding){0};
        process->possible_count = 0;
    }
    return status == READ_END;
}

static bool comes_first(const struct nan_process *a, const struct nan_process *b)
{
    if (!a->nan.op || !b->nan.op)
        return a->nan.op || (!b->nan.op && *a->unobserved && !*b->unobserved);
    if (a->nan.window.last && b->nan.window.last && a->nan.window.last != b->nan.window.last)
        return a->nan.window.last < b->nan.window.last;
    return view_date(&a->view, a->nan.op) < view_date(&b->view, b->nan.op);
}

bool nan_search(const struct tape *tape, size_t process, const struct type_overrides *types,
                struct nan_result *result, struct error *error)
{
    size_t count = process == EVERY_PROCESS ? tape_process_count(tape) : 1;
    *result = (struct nan_result){.processes = calloc(count + 1, sizeof *result->processes)};
    bool ok = result->processes || error_no_memory(error);
    for (size_t i = 0; ok && i < count; i++) {
        struct nan_process *own = &result->processes[result->process_count++];
        struct search search = {.process = own, .view = &own->view, .types = types};
        ok = view_open(&own->view, tape, process == EVERY_PROCESS ? i : process, error) &&
             search_process(&search, error);
        if (!result->decisive || comes_first(own, result->decisive))
            result->decisive = own;
        while (search.marks.count)
            drop_mark(&search, search.marks.count - 1);
        array_free(&search.marks);
        map_free(&search.wide_writers);
        op_buffers_free(&search.buffers);
    }
    return ok;
}

void nan_result_free(struct nan_result *result)
{
    for (size_t i = 0; i < result->process_count; i++) {
        struct nan_process *process = &result->processes[i];
        free(process->nan.op);
        free(process->infinity.op);
        free(process->possible.op);
        view_close(&process->view);
    }
    free(result->processes);
    *result = (struct nan_result){0};
}
