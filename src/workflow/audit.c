#include "workflow/audit.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/file.h"
#include "replay/extract.h"

#define RUNS_TO_SHOW_OTHER_RESULTS 10

bool audit_program(struct runner *runner, char *const *program, struct bytes recording,
                   const struct audit_options *options, struct audit_run *audit,
                   struct error *error)
{
    struct buffer names = {0}, flags = {0};
    for (enum tape_check_kind kind = 0; kind < TAPE_CHECK_KINDS; kind++)
        if ((options->checks ?: TAPE_ALL_CHECKS) & 1u << kind)
            buffer_printf(&names, "%s%s", names.size ? "," : "", tape_check_name(kind));
    buffer_append(&flags, recording.data, recording.size);
    run_options_add(&flags, "audit", (const char *)names.data);
    *audit = (struct audit_run){.run = {program, .options = buffer_bytes(&flags)}};
    bool done = (!(names.failed || flags.failed) || error_no_memory(error)) &&
                runner_record(runner, &audit->run, error) &&
                (audit->tape = tape_open(audit->run.tape, error));
    buffer_free(&names);
    buffer_free(&flags);
    if (done && !tape_process_count(audit->tape))
        return error_set(error, "the program made no GPU call, and ended with status %d; see %s",
                         tape_run(audit->tape)->exit_status, audit->run.log);
    return done && audit_tape(audit->tape, options, &audit->result, error);
}

static bool is_one_launch(const struct audit_finding *finding)
{
    return finding->op->type == TAPE_OP_LAUNCH && finding->kind != AUDIT_RACE;
}

static bool has_same_kernel(const struct tape *tape, const struct audit_finding *finding,
                            struct error *error)
{
    struct view view = {0};
    const struct tape_op *op = NULL;
    if (view_open(&view, tape, finding->process->view.index, error))
        while (tape_next_op(view.reader, &op, error) == READ_ITEM &&
               !(op->type == TAPE_OP_LAUNCH && op->launch.number == finding->op->launch.number))
            continue;
    bool same = op && strcmp(view_symbol(&view, op),
                             view_symbol(&finding->process->view, finding->op)) == 0;
    view_close(&view);
    return same || error_set(error, "the second run did not make that launch");
}

static void reproduce(const struct tape *tape, const struct audit_finding *finding,
                      struct audit_reproducer *reproducer)
{
    struct error error;
    struct extraction extraction = {0};
    bool varies = finding->kind == AUDIT_VARIES;
    struct extract_options options = {.process = finding->process->view.index,
                                      .launch = finding->op->launch.number,
                                      .folder = reproducer->text,
                                      .runs = varies ? RUNS_TO_SHOW_OTHER_RESULTS : 0,
                                      .keeps_neighbours = !varies};
    reproducer->exists =
        (is_one_launch(finding) ||
         error_set(&error, "a race needs both of its sides, and a reproducer runs one launch")) &&
        has_same_kernel(tape, finding, &error) &&
        extract_launch(tape, &options, &extraction, &error);
    if (!reproducer->exists)
        snprintf(reproducer->text, sizeof reproducer->text, "%s", error.message);
    extraction_free(&extraction);
}

bool audit_reproduce(struct runner *runner, struct audit_run *audit, struct error *error)
{
    size_t count = audit->result.findings.count;
    struct buffer launches = {0}, flags = {0};
    array_each (finding, &audit->result.findings)
        if (is_one_launch(finding))
            buffer_printf(&launches, "%" PRIu64 " ", finding->op->launch.number);
    run_options_add(&flags, "launch", (const char *)launches.data);
    struct run run = {audit->run.program, buffer_bytes(&flags),
                      .purpose = ", storing the findings' launches"};
    struct tape *tape = NULL;
    bool done = ((audit->reproducers = calloc(count + 1, sizeof *audit->reproducers)) ||
                 error_no_memory(error)) &&
                (!launches.size ||
                 (runner_record(runner, &run, error) && (tape = tape_open(run.tape, error))));
    for (size_t i = 0; done && i < count; i++)
        if ((done = path_format(audit->reproducers[i].text, error, "%s/repro-%zu", runner->folder,
                                i + 1)))
            reproduce(tape, &audit->result.findings.items[i], &audit->reproducers[i]);
    tape_close(tape);
    buffer_free(&launches);
    buffer_free(&flags);
    return done;
}

void audit_run_free(struct audit_run *audit)
{
    audit_result_free(&audit->result);
    tape_close(audit->tape);
    free(audit->reproducers);
}
