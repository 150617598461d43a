#include "analysis/diff/advice.h"
#include "cli/common/op.h"
#include "cli/common/report.h"
#include "cli/common/terminal.h"
#include "cli/diff/finding.h"
#include "cli/drift/report.h"

enum {
    MAX_SHOWN_EXTRAS = 5,
    MAX_SHOWN_ORIGINS = 8,
    MAX_SHOWN_POINTS = 12,
    MAX_SHOWN_PROCESSES = 16,
};

static void print_launches(uint64_t count, const char *adjective)
{
    printf("%s %s%s", text_count(count).text, adjective, count == 1 ? "launch" : "launches");
}

static const struct view *view_of(const struct diff_process *process)
{
    return &process->views[process->views[0].reader ? 0 : 1];
}

static void print_same(const struct diff_result *result)
{
    uint64_t equal = 0, tolerated = 0;
    for (size_t i = 0; i < result->process_count; i++) {
        equal += result->processes[i].equal_launches;
        tolerated += result->processes[i].tolerated_launches;
    }
    terminal_printf(STYLE_GOOD, tolerated ? "Same within the tolerance" : "Same");
    fputs(": ", stdout);
    print_launches(equal, tolerated ? "" : "equal ");
    if (tolerated)
        printf(", of which %s by rounding", text_counted(tolerated, "differs", "differ").text);
    if (result->process_count > 1)
        printf(" in %zu processes", result->process_count);
    puts(result->within_windows ? ", within the recorded windows" : "");
    if (result->decisive->ignored)
        puts("Kernels that --ignore names do differ, but nothing was computed from that.");
    for (int side = 0; side < 2; side++)
        if (tape_run(result->tapes[side])->exit_status)
            printf("The program of %c ended with status %d.\n", side ? 'B' : 'A',
                   tape_run(result->tapes[side])->exit_status);
}

static void print_whereabouts(struct diff_process *process, const struct finding *finding)
{
    int side = finding_side(finding);
    const struct tape_op *op = finding->ops[side];
    const struct tape_context *context = tape_context(process->views[side].reader, op->context);
    if (op->step || (context && (context->phase || *context->module))) {
        op_print_whereabouts(&process->views[side], op);
        putchar(' ');
    }
}

static void print_heading(struct diff_result *result, const struct finding *finding)
{
    struct diff_process *process = result->decisive;
    if (result->verdict == DIFF_INCONCLUSIVE) {
        terminal_printf(STYLE_UNSURE, "Inconclusive");
        fputs(": ", stdout);
        text_print_safe(stdout, process->reason);
        fputs(finding ? "\nFirst mismatch " : "\nNo difference in ", stdout);
    } else {
        terminal_printf(STYLE_BAD, "First difference");
        putchar(' ');
    }
    if (finding) {
        print_whereabouts(process, finding);
        fputs("at ", stdout);
        finding_print_place(process, finding);
        fputs(", after ", stdout);
    }
    print_launches(process->equal_launches, finding ? "equal " : "observed ");
    if (result->process_count > 1) {
        fputs(", in ", stdout);
        process_print(view_of(process));
    }
    puts(finding ? "\n" : "");
}

static void print_finding(struct diff_result *result, const char *heading,
                          const struct finding *finding)
{
    printf("\n%s ", heading);
    print_whereabouts(result->decisive, finding);
    fputs("at ", stdout);
    finding_print_place(result->decisive, finding);
    puts("\n");
    finding_print(result->decisive, finding, result->tolerance.given);
}

static void print_origins(struct diff_process *process)
{
    if (process->origins.count < 2)
        return;
    printf("\n%s%s that no earlier one explains:\n", process->more_origins ? "The first " : "",
           text_counted(process->origins.count, "difference", "differences").text);
    for (size_t i = 0; i < MIN(process->origins.count, MAX_SHOWN_ORIGINS); i++) {
        const struct finding *origin = process->origins.items[i];
        int side = finding_side(origin);
        fputs("  ", stdout);
        finding_print_place(process, origin);
        if (origin->ops[side]->type == TAPE_OP_LAUNCH) {
            fputs(", ", stdout);
            terminal_print_name(view_kernel_name(&process->views[side], origin->ops[side]));
        }
        printf(": %s%s%s\n", diff_cause_name(finding_cause(origin)),
               origin->certain ? "" : ", not certain",
               origin->reaches_host ? ", reaches the host" : "");
    }
    if (process->origins.count > MAX_SHOWN_ORIGINS)
        puts("  ... --json lists them all");
}

static void print_arrival(const struct diff_process *process, struct arrival arrival)
{
    struct tape_op op = {.context = arrival.context};
    fputs("  The difference reaches the host", stdout);
    if (arrival.step)
        printf(" in step %s", text_count(arrival.step).text);
    if (*view_context(&process->views[0], &op)->file) {
        fputs(", at ", stdout);
        op_print_line(&process->views[0], &op);
    }
    puts(".");
}

static void print_verdict(struct diff_result *result)
{
    struct diff_process *process = result->decisive;
    if (result->verdict == DIFF_SAME) {
        print_same(result);
        return;
    }
    const struct finding *first = process->first ?: process->suspect;
    const struct finding *felt = diff_first_to_reach_host(process);
    print_heading(result, first);
    if (first)
        finding_print(process, first, result->tolerance.given);
    if (felt && felt != first) {
        puts("  It does not reach the host.");
        print_finding(result, "The first difference that reaches the host is", felt);
    }
    if (felt)
        print_arrival(process, felt->arrival);
    else if (process->first && finding_cause(first) != CAUSE_SEQUENCE &&
             first->detail != DETAIL_FAULT)
        puts("  No difference was seen to reach the host.");
    if (process->first && process->suspect)
        print_finding(result, "A mismatch that may have come first is", process->suspect);
    print_origins(process);
}

static void print_extras(struct diff_process *process, int side)
{
    const struct diff_extras *extras = &process->extras[side];
    if (!extras->launches && !extras->transfers && !extras->allocations)
        return;
    printf("\nOnly in %c: ", side ? 'B' : 'A');
    print_launches(extras->launches, "");
    printf(", %s, %s\n", text_counted(extras->transfers, "copy or set", "copies or sets").text,
           text_counted(extras->allocations, "allocation", "allocations").text);
    for (size_t i = 0; i < MIN(extras->listed.count, MAX_SHOWN_EXTRAS); i++) {
        const struct tape_op *op = extras->listed.items[i];
        printf("%9s  ", op->type == TAPE_OP_LAUNCH ? text_count(op->launch.number).text : "");
        op_print(&process->views[side], op);
        putchar('\n');
    }
    if (extras->listed.count > MAX_SHOWN_EXTRAS)
        printf("%9s  ...\n", "");
}

/* Evenly spaced points, and the first that is beyond the tolerance. */
static void print_growth(const struct diff_process *process)
{
    size_t count = process->growth.count, stride = divide_up(count, MAX_SHOWN_POINTS);
    if (!count || (count == 1 && process->first))
        return;
    puts("\nLargest error in what each launch wrote:");
    terminal_printf(STYLE_FAINT, "%9s  %12s  %9s  %9s  %13s  kernel\n", "launch", "differing",
                    "absolute", "relative", "ULP");
    bool exceeded = false;
    for (size_t i = 0; i < count; i++) {
        const struct error_point *point = &process->growth.items[i];
        bool crossing = point->beyond && !exceeded;
        exceeded |= crossing;
        if (i % stride && i + 1 < count && !crossing)
            continue;
        printf("%9s  %12s  %9.2e  %9.2e  %13s  ", text_count(point->launch).text,
               text_count(point->differing).text, point->max_absolute, point->max_relative,
               text_count(point->max_ulps).text);
        terminal_print_name(point->kernel);
        puts(crossing && i ? "  <- first beyond the tolerance" : "");
    }
}

static void print_processes(const struct diff_result *result)
{
    if (result->process_count < 2 || result->verdict == DIFF_SAME)
        return;
    putchar('\n');
    for (size_t i = 0; i < MIN(result->process_count, MAX_SHOWN_PROCESSES); i++) {
        const struct diff_process *process = &result->processes[i];
        fputs("  ", stdout);
        process_print(view_of(process));
        printf(": %s", diff_verdict_name(process->verdict));
        if (process->verdict == DIFF_INCONCLUSIVE && process != result->decisive) {
            fputs(": ", stdout);
            text_print_safe(stdout, process->reason);
        }
        if (process->verdict == DIFF_DIFFERENT) {
            fputs(" from ", stdout);
            finding_print_place(process, process->first);
            const struct diff_process *sender = process->first->sender;
            if (sender)
                printf(", by way of %s",
                       process_title(result->tapes[0], sender->views[0].index).text);
            else
                printf(", cause %s", diff_cause_name(finding_cause(process->first)));
        }
        putchar('\n');
    }
    if (result->process_count > MAX_SHOWN_PROCESSES)
        printf("  ... %zu processes in all; --json lists them\n", result->process_count);
}

static void suggest_for_finding(struct diff_process *process, const struct finding *finding)
{
    int side = finding_side(finding);
    const struct view *view = &process->views[side];
    const struct tape_op *op = finding->ops[side];
    const struct tape *tape = view->tape;
    const char *path = tape_path(tape);
    struct op_title launches = window_flag(finding->windows[side]);
    bool has_values = stored_first_beyond(&finding->values);
    bool by_kernel = finding->detail == DETAIL_RESULT || finding->detail == DETAIL_CODE;
    const char *advice = diff_advice(process, finding);
    if (advice)
        printf("To avoid it:  %s\n", advice);
    if (advice && finding->detail == DETAIL_RESULT && op->type == TAPE_OP_LAUNCH)
        terminal_suggest_rerun("To find the others", tape, "audit", NULL);
    if (finding->detail == DETAIL_RACE && finding->with->type == TAPE_OP_HOST_WRITE)
        puts("To avoid it:  wait for the copy before the host changes its source");
    else if (finding->detail == DETAIL_RACE && finding->certain)
        terminal_suggest_rerun("To find the other races", tape, "audit", NULL);
    else if (finding->detail == DETAIL_UNINITIALIZED)
        terminal_suggest_rerun("To tell, record both runs with one fill, as in", tape, "record",
                               "--fill", "0", NULL);
    else if (finding->overlapped)
        terminal_suggest_rerun("For the exact launch, record both runs with", tape, "record",
                               "--serialize", NULL);
    else if (finding->unknowns & UNKNOWNS_OF_READING && finding->windows[side].first)
        terminal_suggest_rerun("For the exact launch, record both runs with", tape, "record",
                               "--sweep-launches", launches.text, NULL);
    else if (op->type == TAPE_OP_LAUNCH && by_kernel && has_values &&
             !(view->process->flags & TAPE_IMPORTED))
        terminal_suggest("To run it alone", "extract", path, process_flag(view).text, "--launch",
                         launches.text, "-o", "repro", NULL);
    else if (op->type == TAPE_OP_LAUNCH && by_kernel && !has_values)
        terminal_suggest_rerun("To see the values", tape, "record", "--launch", launches.text,
                               NULL);
    else if (finding->detail == DETAIL_FAULT)
        terminal_suggest("To see the fault", "show",
                         tape_path(process->views[op->status != TAPE_STATUS_FAULTED].tape),
                         "--summary", NULL);
    else if (op->type == TAPE_OP_LAUNCH)
        terminal_suggest("To see its arguments", "show", path, process_flag(view).text, "--launch",
                         launches.text, NULL);
    else if (finding->detail == DETAIL_HOST_BYTES && !has_values && op_is_work(op))
        terminal_suggest_rerun("To see the bytes", tape, "record", "--level", "replay", NULL);
    else
        terminal_suggest("To see the operations around it", "show", path, process_flag(view).text,
                         NULL);
}

static void suggest_drift(const struct diff_result *result)
{
    const struct diff_process *process = result->decisive;
    const struct tape_process *a = process->views[0].process, *b = process->views[1].process;
    if (diff_launches_other_kernels(process))
        drift_suggest(result->tapes[0], result->tapes[1],
                      (a->flags & TAPE_HAS_SKETCHES || a->level == TAPE_LEVEL_FULL) &&
                          (b->flags & TAPE_HAS_SKETCHES || b->level == TAPE_LEVEL_FULL));
}

static void suggest_next(struct diff_result *result)
{
    struct diff_process *process = result->decisive;
    putchar('\n');
    const struct tape *tape = result->tapes[0];
    const struct tape_process *unobserved = process->views[process->unobserved_side].process;
    if (process->remedy == REMEDY_FILL) {
        terminal_suggest_rerun("To decide, record both runs with", tape, "record", "--fill", "0",
                               NULL);
    } else if (process->remedy == REMEDY_VALUES || process->remedy == REMEDY_BOUNDS) {
        terminal_suggest_rerun("To compare values, record both runs with", tape, "record",
                               "--level", "full", NULL);
        if (process->remedy == REMEDY_BOUNDS)
            puts("Or make each buffer an allocation of its own. For JAX, record both runs with "
                 "XLA_PYTHON_CLIENT_ALLOCATOR=platform.");
    } else if (result->verdict == DIFF_DIFFERENT && process->first) {
        suggest_for_finding(process, diff_first_to_reach_host(process) ?: process->first);
        suggest_drift(result);
    } else if (unobserved && unobserved->level == TAPE_LEVEL_CALLS) {
        terminal_suggest_rerun("To compare, record it again",
                               result->tapes[process->unobserved_side], "record", NULL);
    } else {
        const char *path = tape_path(result->tapes[process->unobserved_side]);
        terminal_suggest("To see what the tape covers", "show", path, "--summary", NULL);
    }
}

void report_diff(struct diff_result *result, bool suggest)
{
    struct diff_process *process = result->decisive;
    if (!process) {
        terminal_printf(STYLE_UNSURE, "Inconclusive");
        puts(": neither run made a GPU call");
        return;
    }
    print_verdict(result);
    bool has_late_writes = false;
    for (size_t i = 0; i < result->process_count; i++)
        has_late_writes |= result->processes[i].has_late_writes;
    if (has_late_writes && result->verdict == DIFF_SAME)
        puts("Not compared: some writes that a recorder saw late, in a pool whose buffers lie "
             "otherwise. --exact reads them at once.");
    if (process->differs_since_gap)
        printf("\nAllocation %s already holds other bytes where a gap ends. That difference arose "
               "in what was not compared.\n",
               text_count(process->differs_since_gap).text);
    if (!process->first || finding_cause(process->first) != CAUSE_SEQUENCE) {
        print_extras(process, 0);
        print_extras(process, 1);
    }
    print_growth(process);
    print_processes(result);
    for (int side = 0; side < 2; side++) {
        if (!*result->absent[side] || strcmp(result->absent[side], process->reason) == 0)
            continue;
        fputs("\nNot compared: ", stdout);
        text_print_safe(stdout, result->absent[side]);
        putchar('\n');
    }
    if (diff_is_serialized(process))
        puts("\nRecorded with --serialize: blame is exact, but races between streams cannot show.");
    if (suggest && result->verdict != DIFF_SAME)
        suggest_next(result);
}
