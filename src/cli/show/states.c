#include "cli/show/states.h"

#include <inttypes.h>

#include "cli/common/op.h"
#include "cli/common/state.h"
#include "cli/common/terminal.h"
#include "cli/html/page.h"

#define COLUMNS "%9s %12s %9s %9s %9s  %s\n"

struct totals {
    uint64_t size, nans, digest;
};

static struct totals add_up(const struct state *state)
{
    struct totals totals = {0};
    array_each (part, &state->parts) {
        struct state_fault fault;
        totals.nans += state_count_nans(part, NULL, &fault) ? fault.nans : 0;
        totals.size += part->value.size;
        totals.digest = map_mix(totals.digest, part->value.portable);
    }
    return totals;
}

static void print_line(const struct state *state)
{
    struct totals totals = add_up(state);
    char digest[17];
    snprintf(digest, sizeof digest, "%016" PRIx64, totals.digest);
    printf(COLUMNS, text_count(state->step).text, text_count(state->last_launch).text,
           text_count(state->parts.count).text, text_size(totals.size).text,
           text_count(totals.nans).text, digest);
}

static void print_parts(const struct state *state)
{
    array_each (part, &state->parts) {
        struct state_fault fault;
        state_count_nans(part, NULL, &fault);
        printf("  %016" PRIx64 "  ", part->value.digest);
        state_print_part(&fault);
        putchar('\n');
    }
}

static json_t *state_json(const struct view *view, const struct state *state, bool with_parts)
{
    struct totals totals = add_up(state);
    json_t *object = json_pack("{ssso}", "type", "state", "step", json_count(state->step));
    json_put(object, "last_launch", json_count(state->last_launch));
    json_put(object, "size", json_count(totals.size));
    json_put(object, "nans", json_count(totals.nans));
    json_put(object, "digest", json_address(totals.digest));
    if (with_parts)
        json_put(object, "tensors", json_array());
    for (size_t i = 0; with_parts && i < state->parts.count; i++) {
        struct state_fault fault;
        state_count_nans(&state->parts.items[i], NULL, &fault);
        json_array_append_new(json_object_get(object, "tensors"), state_part_json(&fault));
    }
    process_put_json(object, view);
    return object;
}

bool show_states(const struct tape *tape, size_t process, uint64_t step, bool json, bool *found,
                 struct error *error)
{
    struct view view;
    struct states states = {.view = &view};
    enum read_status status = view_open(&view, tape, process, error) ? READ_ITEM : READ_FAILED;
    *found = false;
    while (status == READ_ITEM && !ferror(stdout) &&
           (status = states_next(&states, error)) == READ_ITEM) {
        if (step && states.current.step != step)
            continue;
        if (!json && !*found && step)
            terminal_printf(STYLE_FAINT, "\n  %-16s  state\n", "digest");
        else if (!json && !*found)
            terminal_printf(STYLE_FAINT, "\n" COLUMNS, "step", "last launch", "tensors", "size",
                            "NaNs", "digest");
        *found = true;
        if (json)
            json_print_line(state_json(&view, &states.current, step));
        else
            (step ? print_parts : print_line)(&states.current);
    }
    states_free(&states);
    view_close(&view);
    return status != READ_FAILED;
}

static bool print_nan(void *finding, struct error *error __attribute__((unused)))
{
    report_state(finding, false, true);
    return true;
}

bool show_nan_in_states(const struct tape *tape, size_t process, const struct type_overrides *types,
                        const struct arguments *arguments, int *status)
{
    if (!tape_is_by_step(tape))
        return false;
    struct error error;
    struct state_finding finding = {0};
    bool ok = html_check_path(arguments, &error) &&
              state_find_nan(tape, process, types, &finding, &error);
    state_note_losses(tape, &finding);
    bool answers = !ok || !finding.window_tells_more;
    if (ok && answers && arguments_get(arguments, "json"))
        json_print_line(report_state_json(&finding, false));
    else if (ok && answers)
        print_nan(&finding, &error);
    struct html_subject subject = {report_state_status(&finding), .print = print_nan,
                                   .context = &finding};
    ok = ok && (!answers || html_write(arguments, &subject, &error));
    *status = ok ? (int)report_state_status(&finding) : command_fail(&error);
    state_finding_free(&finding);
    return answers;
}
