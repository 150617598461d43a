#include <inttypes.h>

#include "cli/common/op.h"
#include "cli/common/terminal.h"
#include "cli/ranks/report.h"

enum {
    MAX_SHOWN_FINDINGS = 8,
    MAX_SHOWN_RANKS = 8,
};

static void print_op(const char *lead, struct ranks_op *located)
{
    printf("  %s", lead);
    if (op_print_source(&located->view, located->op))
        printf("\n  %*s", (int)strlen(lead), "");
    op_print(&located->view, located->op);
    putchar('\n');
}

/* "in step 3, in the optimizer, at launch 12". */
static void print_place(const struct ranks_op *located)
{
    bool has_whereabouts = op_print_whereabouts(&located->view, located->op);
    if (!has_whereabouts || !op_is_state(located->op))
        printf("%sat %s", has_whereabouts ? ", " : "", op_title(located->op).text);
}

static void print_blamed(const struct tape *tape, const struct ranks_finding *finding)
{
    const struct tape_process *process = tape_process(tape, finding->process);
    const struct tape_device *device = ranks_finding_device(finding);
    printf("  It is pid %" PRIu32 " on ", process->pid);
    text_print_safe(stdout, process->host);
    if (device) {
        printf(", with device %" PRIu32 " (", device->ordinal);
        text_print_safe(stdout, device->name);
        putchar(')');
    }
    puts(".");
}

static void print_vote(const struct tape *tape, const struct ranks_finding *finding)
{
    if (finding->certain)
        printf("  Of %s, %s agree with each other, so %s is the odd one.\n",
               text_counted(finding->compared, "rank", "ranks").text,
               text_count(finding->agreeing).text, process_title(tape, finding->process).text);
    else
        printf("  It disagrees with %s, and no majority says which is right.\n",
               process_title(tape, finding->other.process).text);
    print_blamed(tape, finding);
}

static void print_order(const struct tape *tape, struct ranks_finding *finding)
{
    terminal_printf(STYLE_BAD, "Another collective");
    printf(" in %s, ", process_title(tape, finding->process).text);
    print_place(&finding->where);
    puts("\n");
    for (struct ranks_op *located = &finding->where; located;
         located = located == &finding->where ? &finding->other : NULL) {
        char lead[40];
        snprintf(lead, sizeof lead, "%s: ", process_title(tape, located->process).text);
        print_op(lead, located);
    }
    print_vote(tape, finding);
}

static void print_replica(const struct tape *tape, struct ranks_finding *finding)
{
    const struct tape_tensor *tensor = tape_tensor(finding->where.view.reader, finding->tensor);
    terminal_printf(STYLE_BAD, tensor ? "Another parameter" : "Another result");
    printf(" in %s, ", process_title(tape, finding->process).text);
    print_place(&finding->where);
    puts("\n");
    if (!op_is_state(finding->where.op))
        print_op("", &finding->where);
    fputs("  ", stdout);
    if (tensor) {
        text_print_safe(stdout, tensor->name);
        puts(" was the same as on other ranks before this, and is not afterwards.");
    } else {
        puts("It must leave the same bytes on each of its ranks, and did not.");
    }
    if (finding->window.first < finding->window.last)
        printf("  A stray write by any of %s would show here too, and so would failing memory.\n",
               window_title(finding->window).text);
    print_vote(tape, finding);
}

static void print_attendance(const struct tape *tape, const struct ranks_finding *finding)
{
    static const char *const labels[ATTENDANCES] = {"Waiting in it", "Ended or aborted it",
                                                    "Issued it, behind unfinished work",
                                                    "Never arrived", "Not recorded that far"};
    for (size_t i = 0; i < ATTENDANCES; i++) {
        const struct process_list *processes = &finding->attendance[i];
        if (!processes->list.count)
            continue;
        printf("  %s:", labels[i]);
        for (size_t n = 0; n < MIN(processes->list.count, MAX_SHOWN_RANKS); n++)
            printf("%s %s", n ? "," : "", process_title(tape, processes->list.items[n]).text);
        if (processes->list.count > MAX_SHOWN_RANKS)
            printf(" and %s more", text_count(processes->list.count - MAX_SHOWN_RANKS).text);
        putchar('\n');
    }
    if (finding->without_log)
        printf("  %s no log.\n", text_counted(finding->without_log, "rank has", "ranks have").text);
}

static void print_stuck(const struct tape *tape, struct ranks_finding *finding)
{
    struct short_text blamed = process_title(tape, finding->process);
    terminal_printf(STYLE_BAD, "Stuck");
    putchar(' ');
    print_place(&finding->where);
    printf(" of %s\n\n", process_title(tape, finding->where.process).text);
    print_op("", &finding->where);
    print_attendance(tape, finding);
    if (!finding->other.op)
        return;
    printf("\n  %s of %s is ",
           finding->other.op->status == TAPE_STATUS_OBSERVED ? "The last work"
                                                             : "The first unfinished work",
           blamed.text);
    print_place(&finding->other);
    puts(":");
    print_op("  ", &finding->other);
    if (finding->slip.op)
        printf("  It fell out of step at number %s, which it issued in step %s and others in step "
               "%s.\n",
               text_count(finding->slip.op->collective.sequence).text,
               text_count(finding->slip.op->step).text, text_count(finding->usual_step).text);
    print_blamed(tape, finding);
}

static void print_coverage(const struct ranks_result *result)
{
    printf("%s in %s", text_counted(result->collectives, "collective", "collectives").text,
           text_counted(tape_process_count(result->tape), "process", "processes").text);
    if (result->parameters)
        printf(", and %s after each of %s",
               text_counted(result->parameters, "parameter", "parameters").text,
               text_counted(result->steps, "step", "steps").text);
    puts(result->parameters ? "" : "; no parameter is known to be replicated");
}

static void suggest_next(const struct ranks_finding *finding)
{
    const struct ranks_op *blamed =
        finding->check == RANKS_STUCK && finding->other.op ? &finding->other : &finding->where;
    const char *path = tape_path(blamed->view.tape);
    struct op_title steps =
        window_flag((struct launch_window){MAX(finding->step, 2) - 1, finding->step + 1});
    putchar('\n');
    if (finding->check == RANKS_REPLICA && blamed->op->type == TAPE_OP_LAUNCH)
        terminal_suggest(
            "To see what fed that launch", "why", path, process_flag(&blamed->view).text,
            "--launch", window_flag((struct launch_window){.last = blamed->op->launch.number}).text,
            NULL);
    else if (op_is_state(blamed->op))
        terminal_suggest_rerun("To find the launch, if it happens again", blamed->view.tape,
                               "record", "--only-steps", steps.text, NULL);
    else
        terminal_suggest("To see what that rank did", "show", path,
                         process_flag(&blamed->view).text, NULL);
}

void report_ranks(struct ranks_result *result)
{
    static void (*const printers[])(const struct tape *, struct ranks_finding *) = {
        [RANKS_ORDER] = print_order, [RANKS_REPLICA] = print_replica, [RANKS_STUCK] = print_stuck};
    size_t count = result->findings.count;
    for (size_t i = 0; i < MIN(count, MAX_SHOWN_FINDINGS); i++) {
        fputs(i ? "\n" : "", stdout);
        printers[result->findings.items[i].check](result->tape, &result->findings.items[i]);
    }
    if (count > MAX_SHOWN_FINDINGS)
        printf("\n... %s%s findings in all; --json lists them\n",
               result->more_findings ? "more than " : "", text_count(count).text);
    if (!count) {
        bool whole = !result->unchecked.count;
        terminal_printf(whole ? STYLE_GOOD : STYLE_UNSURE,
                        whole ? "The ranks agree" : "Inconclusive");
        fputs(whole ? ": " : ": nothing found in ", stdout);
        print_coverage(result);
    } else if (result->unchecked.count) {
        puts("\nNot all could be checked:");
    }
    array_each (reason, &result->unchecked) {
        fputs("  ", stdout);
        text_print_safe(stdout, *reason);
        putchar('\n');
    }
    if (count)
        suggest_next(result->findings.items);
}
