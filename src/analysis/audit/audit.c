#include "analysis/audit/audit.h"

#include "analysis/audit/gather.h"
#include "analysis/diff/advice.h"
#include "base/text.h"

#define CHECKS_OF_ANY_TAPE (1u << TAPE_CHECK_RACE | 1u << TAPE_CHECK_OUT_OF_BOUNDS)

enum tape_check_kind audit_check_of(enum audit_kind kind)
{
    static const enum tape_check_kind checks[] = {
        [AUDIT_WRITES_OUTSIDE] = TAPE_CHECK_OUT_OF_BOUNDS,
        [AUDIT_FAULTS] = TAPE_CHECK_OUT_OF_BOUNDS,
        [AUDIT_RACE] = TAPE_CHECK_RACE,
        [AUDIT_SOURCE_CHANGED] = TAPE_CHECK_RACE,
        [AUDIT_READS_UNSET] = TAPE_CHECK_UNINITIALIZED,
        [AUDIT_FAILS_ON_UNSET] = TAPE_CHECK_UNINITIALIZED,
        [AUDIT_READS_OUTSIDE] = TAPE_CHECK_OUT_OF_BOUNDS,
        [AUDIT_VARIES] = TAPE_CHECK_NONDETERMINISTIC,
    };
    return checks[kind];
}

const char *audit_advice(const struct audit_finding *finding)
{
    struct view *view = &finding->process->view;
    switch (finding->kind) {
    case AUDIT_VARIES:
        return advice_on(DETAIL_RESULT, view, finding->op, false);
    case AUDIT_RACE:
        return advice_on(DETAIL_RACE, view, finding->op, finding->reuses_block)
                   ?: "make the later one's stream wait for an event that follows the earlier one";
    case AUDIT_SOURCE_CHANGED:
        return "wait for the copy before the host changes its source";
    case AUDIT_READS_UNSET:
        return "set the buffer before this launch, or do not read it";
    default:
        return NULL;
    }
}

/* Findings from `first` on are one process's. */
static bool fetch_others(struct audit_result *result, size_t first, struct error *error)
{
    struct audit_finding *end = result->findings.items + result->findings.count;
    struct map wanted = {0};
    bool ok = true;
    for (size_t i = first; ok && i < result->findings.count; i++)
        ok = !result->findings.items[i].with_id ||
             map_put(&wanted, result->findings.items[i].with_id, 1) || error_no_memory(error);
    if (!ok || !wanted.count) {
        map_free(&wanted);
        return ok;
    }
    struct audit_process *process = result->findings.items[first].process;
    process->others = tape_reader_open(result->tape, process->view.index, error);
    const struct tape_op *op;
    enum read_status status = READ_FAILED;
    while (process->others && wanted.count &&
           (status = tape_next_op(process->others, &op, error)) == READ_ITEM)
        if (map_remove(&wanted, op->id))
            for (struct audit_finding *finding = result->findings.items + first; finding < end;
                 finding++)
                if (finding->with_id == op->id)
                    finding->with = tape_op_copy(op);
    map_free(&wanted);
    return status != READ_FAILED;
}

/* By its pointer, from 1; failing that, by an address in it. */
static bool find_buffer(struct view *view, const struct tape_op *op, uint32_t pointer,
                        uint64_t address, const struct type_overrides *types,
                        struct op_buffer *found)
{
    struct op_buffers buffers = {0};
    struct error ignored;
    bool has_found = false;
    if (op && op_buffers_find(view, op, types, &buffers, &ignored)) {
        bool by_pointer =
            op->type == TAPE_OP_LAUNCH && pointer && pointer <= op->launch.pointer_count;
        array_each (buffer, &buffers.list) {
            if (has_found ||
                !(by_pointer ? buffer->pointer == &op->launch.pointers[pointer - 1]
                             : span_contains(buffer->extent, (struct span){address, address + 1})))
                continue;
            *found = *buffer;
            has_found = true;
        }
    }
    op_buffers_free(&buffers);
    return has_found;
}

static bool compare_samples(struct audit_finding *finding, uint64_t address, struct error *error)
{
    struct tape_reader *reader = finding->process->view.reader;
    struct op_buffer *buffer = &finding->buffer;
    struct buffer samples[2] = {0};
    bool read = tape_read_blob(reader, finding->flaw.samples[0], &samples[0], error) &&
                tape_read_blob(reader, finding->flaw.samples[1], &samples[1], error);
    /* A workspace's type says nothing of what a library keeps there. */
    if (read &&
        (buffer->source <= TYPE_FROM_KERNEL_NAME ||
         finding->flaw.kind == TAPE_FLAW_WORKSPACE_VARIES) &&
        buffer->source != TYPE_FROM_USER) {
        buffer->element = (struct code_element){values_guess_type(buffer_bytes(&samples[0])), 1};
        buffer->source = TYPE_FROM_VALUES;
        buffer->tensor = NULL;
    }
    uint64_t width = code_scalar_size(buffer->element.scalar);
    uint64_t size = round_down(MIN(samples[0].size, samples[1].size), width);
    if (read && address >= buffer->extent.begin && (address - buffer->extent.begin) % width == 0)
        values_compare(buffer->element.scalar, bytes_of(samples[0].data, size),
                       bytes_of(samples[1].data, size), (address - buffer->extent.begin) / width,
                       (struct tolerance){0}, &finding->differences);
    buffer_free(&samples[0]);
    buffer_free(&samples[1]);
    return read;
}

static bool describe(struct audit_finding *finding, const struct type_overrides *types,
                     struct error *error)
{
    struct view *view = &finding->process->view;
    const struct tape_flaw *flaw = &finding->flaw;
    uint64_t address = flaw->allocation
                           ? tape_allocation(view->reader, flaw->allocation)->address + flaw->offset
                           : 0;
    /* One buffer may hold many arrays, and the pointer nearest below the bytes is theirs. */
    if (finding->kind == AUDIT_VARIES)
        finding->has_buffer = find_buffer(view, finding->op, 0, address, types, &finding->buffer);
    if (!finding->has_buffer)
        finding->has_buffer =
            find_buffer(view, finding->op, flaw->pointer, address, types, &finding->buffer);
    if (finding->kind == AUDIT_WRITES_OUTSIDE)
        finding->has_victim = find_buffer(view, finding->with, 0, address, types, &finding->victim);
    return !finding->has_buffer || !flaw->samples[0].size || !flaw->samples[1].size ||
           compare_samples(finding, address, error);
}

static void free_finding(struct audit_finding *finding)
{
    free(finding->op);
    free(finding->with);
}

/* Pairs of two sites that were not tried are taken to be like those that were. */
static bool is_dismissed(const struct audit_finding *finding)
{
    return !finding->op || (finding->dismissals && finding->strength != AUDIT_CERTAIN);
}

static bool keep_findings(struct audit_result *result, size_t first,
                          const struct audit_options *options, struct error *error)
{
    size_t kept = first;
    bool ok = true;
    for (size_t i = first; i < result->findings.count; i++) {
        struct audit_finding *finding = &result->findings.items[i];
        struct view *view = &finding->process->view;
        uint32_t check = 1u << audit_check_of(finding->kind);
        bool suppressed = !is_dismissed(finding) &&
                          (suppressions_match(options->suppressions, check, view, finding->op) ||
                           (finding->kind == AUDIT_RACE &&
                            suppressions_match(options->suppressions, check, view, finding->with)));
        result->suppressed += suppressed;
        if (suppressed || is_dismissed(finding)) {
            free_finding(finding);
            continue;
        }
        ok = ok && describe(finding, options->types, error);
        result->findings.items[kept++] = *finding;
    }
    result->findings.count = kept;
    return ok;
}

static bool list_unchecked(struct audit_result *result, struct audit_process *process,
                           const struct audit_options *options)
{
    array_each (site, &process->sites) {
        if ((*site)->checked || !(*site)->unchecked)
            continue;
        if (suppressions_match(options->suppressions, SUPPRESS_UNCHECKED, &process->view,
                               (*site)->unchecked))
            result->suppressed++;
        else if (!array_push(&result->unchecked, (struct audit_unchecked){process, *site}))
            return false;
    }
    return true;
}

static void close_process(struct audit_process *process)
{
    array_each (site, &process->sites) {
        free((*site)->unchecked);
        free(*site);
    }
    array_free(&process->sites);
    tape_reader_close(process->notes);
    tape_reader_close(process->others);
    view_close(&process->view);
    free(process);
}

static void note_what_is_missing(struct audit_result *result, const struct view *view)
{
    enum log_ending ending = log_view_ending(tape_reader_log(view->reader));
    if (ending != LOG_FINISHED && ending != LOG_UNSWEPT)
        audit_add_reason(result, "the recording stopped before the program's end");
    if (!(view->process->flags & TAPE_HAS_ORDER))
        audit_add_reason(result,
                         "the tape does not have the order of its streams; record it again");
    else if (view->process->level == TAPE_LEVEL_CALLS || !(view->process->flags & TAPE_HAS_VALUES))
        audit_add_reason(result, "the tape does not tell what each launch wrote");
}

static bool audit_process(struct audit_result *result, size_t index,
                          const struct audit_options *options, struct error *error)
{
    struct audit_process *process = calloc(1, sizeof *process);
    if (!process || !array_push(&result->processes, process)) {
        free(process);
        return error_no_memory(error);
    }
    size_t first = result->findings.count, unchecked = result->unchecked.count;
    if (!view_open(&process->view, result->tape, index, error) ||
        !audit_gather(result, process, error) || !fetch_others(result, first, error) ||
        !keep_findings(result, first, options, error))
        return false;
    note_what_is_missing(result, &process->view);
    if (!list_unchecked(result, process, options))
        return error_no_memory(error);
    if (result->findings.count == first && result->unchecked.count == unchecked)
        close_process(result->processes.items[--result->processes.count]);
    return true;
}

static int by_gravity(const void *left, const void *right)
{
    const struct audit_finding *a = left, *b = right;
    if (a->strength != b->strength)
        return a->strength > b->strength ? -1 : 1;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    double errors[] = {a->differences.max_relative, b->differences.max_relative};
    if (errors[0] != errors[1])
        return errors[0] > errors[1] ? -1 : 1;
    size_t processes[] = {a->process->view.index, b->process->view.index};
    if (processes[0] != processes[1])
        return processes[0] < processes[1] ? -1 : 1;
    return (a->op->id > b->op->id) - (a->op->id < b->op->id);
}

static void choose_checks(struct audit_result *result, uint32_t wanted)
{
    uint32_t recorded =
        tape_process_count(result->tape) ? tape_checks_of(tape_process(result->tape, 0)) : 0;
    uint32_t possible = recorded ?: CHECKS_OF_ANY_TAPE;
    result->checks = (wanted ?: possible) & possible;
    result->ran_again = recorded;
    for (enum tape_check_kind kind = 0; kind < TAPE_CHECK_KINDS; kind++)
        if (wanted != TAPE_ALL_CHECKS && wanted & ~possible & 1u << kind)
            audit_add_reason(result, "the check '%s' needs the program, and not only its tape",
                             tape_check_name(kind));
}

static void give_verdict(struct audit_result *result)
{
    const struct tape_run *run = tape_run(result->tape);
    if (!result->launches)
        audit_add_reason(result, "no launch was recorded");
    if (run->ended && run->exit_status)
        audit_add_reason(result, "the program ended with status %d", run->exit_status);
    size_t kernels = 0;
    array_each (unchecked, &result->unchecked)
        kernels += unchecked->site->unchecked->type == TAPE_OP_LAUNCH;
    if (kernels)
        audit_add_reason(result, "%s not checked",
                         text_counted(kernels, "kernel was", "kernels were").text);
    array_sort(&result->findings, by_gravity);
    if (result->findings.count)
        result->verdict =
            result->findings.items->strength == AUDIT_POSSIBLE ? AUDIT_INCONCLUSIVE : AUDIT_FOUND;
}

bool audit_tape(const struct tape *tape, const struct audit_options *options,
                struct audit_result *result, struct error *error)
{
    *result = (struct audit_result){.tape = tape};
    choose_checks(result, options->checks);
    for (size_t i = 0; i < tape_process_count(tape); i++)
        if (!audit_process(result, i, options, error))
            return false;
    give_verdict(result);
    return true;
}

void audit_result_free(struct audit_result *result)
{
    array_each (finding, &result->findings)
        free_finding(finding);
    array_each (reason, &result->reasons)
        free(*reason);
    array_each (process, &result->processes)
        close_process(*process);
    array_free(&result->findings);
    array_free(&result->unchecked);
    array_free(&result->reasons);
    array_free(&result->processes);
}
