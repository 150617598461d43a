#include "cli/audit/report.h"
#include "cli/common/op.h"
#include "cli/common/terminal.h"
#include "workflow/frames.h"

#define MOST_FRAMES 4
#define MOST_UNCHECKED 20

enum exit_status report_audit_status(const struct audit_result *result)
{
    static const enum exit_status statuses[] = {EXIT_SAME, EXIT_DIFFERENT, EXIT_INCONCLUSIVE};
    return statuses[result->verdict];
}

static void print_stack(const struct audit_site *site)
{
    const char *line = site ? frames_past_runtime(site->stack) : NULL;
    for (int i = 0; line && *line && i < MOST_FRAMES; i++) {
        size_t length = strcspn(line, "\n");
        struct buffer safe = {0};
        text_append_safe(&safe, bytes_of(line, length), false);
        terminal_printf(STYLE_FAINT, "      %s\n", safe.data ? (const char *)safe.data : "");
        buffer_free(&safe);
        line = strncmp(line, "main (", strlen("main (")) ? line + length + (line[length] == '\n')
                                                         : NULL;
    }
}

static void print_op(struct view *view, const struct tape_op *op, const struct audit_site *site)
{
    const struct tape_context *context = view_context(view, op);
    if (*context->operator_name || *context->library_call || *context->file) {
        op_print_source(view, op);
        fputs("\n   ", stdout);
    }
    op_print(view, op);
    putchar('\n');
    if (!*context->file)
        print_stack(site);
}

static void print_buffer(const char *lead, const struct op_buffer *buffer)
{
    printf("   %s", lead);
    op_print_buffer(buffer);
    fputs(", as ", stdout);
    op_print_type(buffer);
    putchar('\n');
}

static void print_differences(const struct audit_finding *finding)
{
    const struct value_differences *found = &finding->differences;
    if (!found->differing)
        return;
    printf("   Between two results, %s of the %s compared",
           text_counted(found->differing, "value differs", "values differ").text,
           text_count(found->compared).text);
    if (found->max_absolute > 0)
        printf("; largest error %.3g absolute, %.3g relative", found->max_absolute,
               found->max_relative);
    puts(".");
}

static void print_counts(const struct audit_finding *finding)
{
    const struct audit_site *site = finding->site;
    if (site->launches < 2)
        return;
    if (finding->runs)
        printf("   Seen in %s of the %s checked, of %s.\n", text_count(finding->count).text,
               text_count(MAX(site->checked, finding->count)).text,
               text_counted(site->launches, "launch", "launches").text);
    else
        printf("   Seen %s.\n",
               finding->count == 1 ? "once" : text_counted(finding->count, "time", "times").text);
}

static void print_heading(const struct audit_finding *finding, size_t number)
{
    struct view *view = &finding->process->view;
    const struct tape_op *op = finding->op;
    bool certain = finding->strength == AUDIT_CERTAIN;
    terminal_printf(certain ? STYLE_BAD : STYLE_UNSURE, "\n%zu. %s%s", number,
                    tape_check_name(audit_check_of(finding->kind)), certain ? "" : ", not certain");
    printf(": %s", op_title(op).text);
    if (op->step || view_context(view, op)->phase || *view_context(view, op)->module) {
        fputs(", ", stdout);
        op_print_whereabouts(view, op);
    }
    if (tape_process_count(view->tape) > 1) {
        fputs(", of ", stdout);
        process_print(view);
    }
    fputs("\n   ", stdout);
}

static void print_reproducer(const struct audit_reproducer *reproducer)
{
    struct buffer quoted = {0};
    terminal_quote(reproducer->text, &quoted);
    fputs(reproducer->exists ? "   To run it alone:  make -C " : "   It has no reproducer: ",
          stdout);
    text_print_safe(stdout, reproducer->exists && quoted.data ? (const char *)quoted.data
                                                              : reproducer->text);
    puts(reproducer->exists ? " run" : ".");
    buffer_free(&quoted);
}

static void print_finding(const struct audit_finding *finding, size_t number)
{
    struct view *view = &finding->process->view;
    print_heading(finding, number);
    print_op(view, finding->op, finding->site);
    struct buffer summary = {0};
    audit_summarize(finding, &summary);
    printf("   %s\n", summary.data ? (const char *)summary.data : "");
    buffer_free(&summary);
    if (finding->kind == AUDIT_FAULTS) {
        fputs("   ", stdout);
        text_print_safe(stdout, finding->op->fault);
        putchar('\n');
    }
    if (finding->has_buffer)
        print_buffer("Buffer: ", &finding->buffer);
    print_differences(finding);
    if (finding->with) {
        printf("   With %s: ", op_title(finding->with).text);
        print_op(view, finding->with, finding->kind == AUDIT_RACE ? finding->with_site : NULL);
    }
    if (finding->has_victim)
        print_buffer("Victim: its ", &finding->victim);
    print_counts(finding);
    const char *advice = audit_advice(finding);
    if (advice)
        printf("   To avoid it:  %s\n", advice);
}

static void print_unchecked(const struct audit_result *result)
{
    if (result->unchecked.count)
        terminal_printf(STYLE_UNSURE, "\nNot checked\n");
    for (size_t i = 0; i < MIN(result->unchecked.count, MOST_UNCHECKED); i++) {
        const struct audit_unchecked *unchecked = &result->unchecked.items[i];
        const struct tape_op *op = unchecked->site->unchecked;
        printf("   %s, ", op_title(op).text);
        terminal_print_name(op->type == TAPE_OP_LAUNCH
                                ? view_kernel_name(&unchecked->process->view, op)
                                : op_type_name(op->type));
        fputs(": ", stdout);
        text_print_safe(stdout, unchecked->site->obstacle);
        putchar('\n');
    }
    if (result->unchecked.count > MOST_UNCHECKED)
        printf("   and %s more, which --json lists\n",
               text_count(result->unchecked.count - MOST_UNCHECKED).text);
}

static void print_headline(const struct audit_result *result)
{
    struct phrase launches = text_counted(result->launches, "launch", "launches");
    if (result->findings.count)
        terminal_printf(result->verdict == AUDIT_FOUND ? STYLE_BAD : STYLE_UNSURE, "%s in %s",
                        result->verdict == AUDIT_FOUND
                            ? text_counted(result->findings.count, "finding", "findings").text
                            : text_counted(result->findings.count, "doubt", "doubts").text,
                        launches.text);
    else
        terminal_printf(
            result->verdict == AUDIT_CLEAN ? STYLE_GOOD : STYLE_UNSURE, "%s found in %s",
            result->verdict == AUDIT_CLEAN ? "Nothing" : "Inconclusive: nothing", launches.text);
    if (result->ran_again)
        printf(", of which %s checked", text_counted(result->checked, "was", "were").text);
    if (result->suppressed)
        printf("; %s suppressed", text_count(result->suppressed).text);
    putchar('\n');
}

void report_audit(struct audit_run *audit)
{
    const struct audit_result *result = &audit->result;
    print_headline(result);
    bool has_launch = false;
    for (size_t i = 0; i < result->findings.count; i++) {
        print_finding(&result->findings.items[i], i + 1);
        has_launch |= audit_check_of(result->findings.items[i].kind) != TAPE_CHECK_RACE;
        if (audit->reproducers)
            print_reproducer(&audit->reproducers[i]);
    }
    print_unchecked(result);
    array_each (reason, &result->reasons) {
        fputs(reason == result->reasons.items ? "\nNote: " : "Note: ", stdout);
        text_print_safe(stdout, *reason);
        puts(".");
    }
    if (*audit->run.log) {
        fputs("\nThe program's output is in ", stdout);
        text_print_safe(stdout, audit->run.log);
        putchar('\n');
    }
    if (!result->ran_again) {
        puts("\nA tape alone shows races, and some stray writes.");
        terminal_suggest_rerun("For all checks, and proofs", result->tape, "audit", NULL);
    } else if (has_launch && !audit->reproducers) {
        terminal_suggest_rerun("For a reproducer of each", result->tape, "audit", "--reproduce",
                               NULL);
    }
}
