#include "cli/diff/states.h"

#include "cli/common/state.h"
#include "cli/common/terminal.h"
#include "cli/html/page.h"

static bool print_report(void *finding, struct error *error __attribute__((unused)))
{
    report_state(finding, true, true);
    return true;
}

bool diff_states(struct tape *a, struct tape *b, const struct diff_options *options,
                 const struct arguments *arguments, int *status)
{
    if (!tape_is_by_step(a) || !tape_is_by_step(b))
        return false;
    struct error error;
    struct state_finding finding;
    bool ok = state_diff(a, b, options, &finding, &error);
    state_note_losses(a, &finding);
    state_note_losses(b, &finding);
    terminal_progress_clear();
    bool answers = !ok || !finding.window_tells_more;
    if (ok && answers && (options->tolerance.given || options->ignore))
        ok = error_set(&error, "level step has digests of the state alone, so a tolerance or "
                               "--ignore cannot apply");
    if (ok && answers) {
        struct html_subject subject = {report_state_status(&finding), .print = print_report,
                                       .context = &finding};
        if (arguments_get(arguments, "json"))
            json_print_line(report_state_json(&finding, true));
        else
            print_report(&finding, &error);
        ok = html_write(arguments, &subject, &error);
    }
    *status = ok ? (int)report_state_status(&finding) : command_fail(&error);
    state_finding_free(&finding);
    return answers;
}
