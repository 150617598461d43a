#include "cli/html/evidence.h"

#include "base/text.h"
#include "capture/options.h"
#include "cli/common/terminal.h"
#include "cli/html/heat_map.h"
#include "cli/html/source.h"
#include "cli/html/timeline.h"

static json_t *run_json(const struct tape *tape, const struct view *view)
{
    json_t *run = json_object();
    json_put(run, "tape", json_safe_text(tape_path(tape)));
    json_put(run, "command", json_safe_text(tape_run(tape)->command));
    if (!view || !view->reader)
        return run;
    json_put(run, "level", json_string(capture_level_name(view->process->level)));
    const struct tape_device *device = tape_device(view->reader, 1);
    if (device)
        json_put(run, "device", json_safe_text(*device->name ? device->name : device->runtime));
    return run;
}

static json_t *growth_json(const struct diff_process *process, struct html_names *names)
{
    json_t *points = json_array();
    for (size_t i = 0; i < process->growth.count; i++) {
        const struct error_point *point = &process->growth.items[i];
        json_array_append_new(
            points, json_pack("{so so so so so so}", "launch", json_count(point->launch), "kernel",
                              json_count(html_name(names, point->kernel)), "differing",
                              json_count(point->differing), "beyond", json_count(point->beyond),
                              "absolute", json_number(point->max_absolute), "relative",
                              json_number(point->max_relative)));
    }
    return points;
}

/* The one that the report's first line names. */
static const struct finding *shown_finding(const struct diff_process *process)
{
    return process->first ?: process->suspect;
}

static bool put_comparison(json_t *data, struct diff_result *result, size_t index,
                           struct html_timeline *timeline, struct error *error)
{
    struct diff_process *process = index < result->process_count ? &result->processes[index] : NULL;
    json_put(data, "runs",
             json_pack("[oo]", run_json(result->tapes[0], process ? &process->views[0] : NULL),
                       run_json(result->tapes[1], process ? &process->views[1] : NULL)));
    if (result->tolerance.given)
        json_put(data, "tolerance",
                 json_pack("{so so}", "rtol", json_number(result->tolerance.relative), "atol",
                           json_number(result->tolerance.absolute)));
    if (!process)
        return true;
    json_put(data, "growth", growth_json(process, &timeline->names));
    const struct finding *shown = shown_finding(process);
    if (!shown)
        return true;
    json_put(data, "sources",
             json_pack("[oo]", html_source(&process->views[0], shown->ops[0]),
                       html_source(&process->views[1], shown->ops[1])));
    return html_map_differences(json_object_get(data, "buffers"), process, shown, result->tolerance,
                                error);
}

static void show_progress(uint64_t operations, void *context __attribute__((unused)))
{
    terminal_progress("Drawing: %s operations", text_count(operations).text);
}

static bool put_two_runs(json_t *data, const struct html_subject *subject,
                         struct html_timeline *timeline, struct error *error)
{
    const struct diff_result *known = subject->diff;
    const struct finding *first = known->decisive ? shown_finding(known->decisive) : NULL;
    timeline->process = known->decisive ? (size_t)(known->decisive - known->processes) : 0;
    if (first)
        html_timeline_mark(timeline, finding_side(first), first->ops[finding_side(first)],
                           first->step);
    struct diff_options options = {.tolerance = known->tolerance,
                                   .types = subject->types,
                                   .ignore = known->ignore,
                                   .within_windows = known->within_windows,
                                   .visit = html_timeline_add,
                                   .progress = show_progress,
                                   .context = timeline};
    struct diff_result whole;
    bool put = diff_tapes(known->tapes[0], known->tapes[1], &options, &whole, error) &&
               put_comparison(data, &whole, timeline->process, timeline, error);
    terminal_progress_clear();
    diff_result_free(&whole);
    return put;
}

static bool put_one_run(json_t *data, const struct html_subject *subject,
                        struct html_timeline *timeline, struct error *error)
{
    if (!subject->view)
        return true;
    if (subject->op) {
        const struct tape_op *op = subject->op;
        html_timeline_mark(timeline, 0, op,
                           op->type == TAPE_OP_LAUNCH ? op->launch.number : op->id);
        json_put(data, "sources", json_pack("[o]", html_source(subject->view, op)));
        if (subject->buffer && op_is_work(op) &&
            !html_map_changes(json_object_get(data, "buffers"), subject->view, op, subject->buffer,
                              error))
            return false;
    }
    struct view view = {0};
    enum read_status status = READ_FAILED;
    if (view_open(&view, subject->view->tape, subject->view->index, error)) {
        struct diff_step step = {.pair.views = {&view}, .outcome = STEP_EQUAL};
        while ((status = tape_next_op(view.reader, &step.pair.ops[0], error)) == READ_ITEM)
            if (op_is_work(step.pair.ops[0]))
                html_timeline_add(&step, timeline);
        json_put(data, "runs", json_pack("[o]", run_json(view.tape, &view)));
    }
    view_close(&view);
    return status == READ_END;
}

bool html_put_evidence(json_t *data, const struct html_subject *subject, struct error *error)
{
    struct html_timeline timeline = {0};
    json_put(data, "buffers", json_array());
    bool put = (subject->diff ? put_two_runs : put_one_run)(data, subject, &timeline, error) &&
               html_timeline_put(data, &timeline, error);
    html_timeline_free(&timeline);
    return put;
}
