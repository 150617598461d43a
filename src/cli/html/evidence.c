#include "cli/html/evidence.h"

#include "analysis/route.h"
#include "capture/options.h"
#include "cli/common/op.h"
#include "cli/common/terminal.h"
#include "cli/html/findings.h"
#include "cli/html/grid.h"
#include "cli/html/heat_map.h"
#include "cli/html/source.h"
#include "cli/html/timeline.h"

struct drawing {
    json_t *data;
    size_t process; /* steps of others are left out */
    struct html_timeline timeline;
    struct html_grid grid;
    ARRAY(uint8_t) differs; /* by operation of A */
};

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

static void add_step(const struct diff_step *step, void *context)
{
    struct drawing *drawing = context;
    if (step->process != drawing->process)
        return;
    html_timeline_add(step, &drawing->timeline);
    int side = !step->pair.ops[0];
    const struct tape_op *op = step->pair.ops[side];
    html_grid_add(&drawing->grid, step->pair.views[side], op, step->outcome);
    if (side || step->outcome == STEP_EQUAL || step->outcome == STEP_TOLERATED)
        return;
    while (drawing->differs.count <= op->id)
        if (!array_push(&drawing->differs, false))
            return;
    drawing->differs.items[op->id] = true;
}

static bool differs(uint64_t op, const void *context)
{
    const struct drawing *drawing = context;
    return op < drawing->differs.count && drawing->differs.items[op];
}

static bool put_route(json_t *data, const struct tape *tape, struct route_query query,
                      struct error *error)
{
    struct route route;
    terminal_progress("Drawing: the way to the host");
    bool found = route_find(tape, query, &route, error);
    if (found && route.length) {
        json_t *path = json_array();
        for (size_t i = 0; i < MIN(route.length, ROUTE_KEPT); i++)
            json_array_append_new(path, op_json_identity(&route.view, route.ops[i]));
        json_put(data, "route",
                 json_pack("{so so so}", "origin", json_count(query.origin), "path",
                           json_safe_copy(path), "path_length", json_count(route.length)));
        json_decref(path);
    }
    route_free(&route);
    return found;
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

static bool put_two_runs(struct drawing *drawing, const struct html_subject *subject,
                         struct error *error)
{
    const struct diff_result *known = subject->diff;
    struct html_timeline *timeline = &drawing->timeline;
    const struct finding *first = known->decisive ? shown_finding(known->decisive) : NULL;
    drawing->process = known->decisive ? (size_t)(known->decisive - known->processes) : 0;
    if (first) {
        const struct tape_op *op = first->ops[finding_side(first)];
        html_timeline_mark(timeline, finding_side(first), op, first->step);
        html_grid_centre(&drawing->grid, op->step);
    }
    struct diff_options options = {.tolerance = known->tolerance,
                                   .types = subject->types,
                                   .ignore = known->ignore,
                                   .within_windows = known->within_windows,
                                   .visit = add_step,
                                   .progress = show_progress,
                                   .context = drawing};
    struct diff_result whole;
    bool put = diff_tapes(known->tapes[0], known->tapes[1], &options, &whole, error) &&
               put_comparison(drawing->data, &whole, drawing->process, timeline, error);
    diff_result_free(&whole);
    const struct finding *felt = first ? diff_first_to_reach_host(known->decisive) : NULL;
    if (!put || !felt || !felt->ops[0])
        return put;
    struct route_query query = {known->decisive->views[0].index, felt->ops[0]->id, differs,
                                drawing};
    return put_route(drawing->data, known->tapes[0], query, error);
}

/* Marks the operation `marked`, unless that is 0. */
static bool put_one_run(struct drawing *drawing, const struct tape *tape, size_t process,
                        uint64_t marked, struct error *error)
{
    struct view view = {0};
    enum read_status status = READ_FAILED;
    html_timeline_mark(&drawing->timeline, 0, &(struct tape_op){.id = marked}, marked);
    if (view_open(&view, tape, process, error)) {
        struct diff_step step = {.pair.views = {&view}, .outcome = STEP_EQUAL};
        while ((status = tape_next_op(view.reader, &step.pair.ops[0], error)) == READ_ITEM) {
            if (op_is_work(step.pair.ops[0]))
                add_step(&step, drawing);
            if (step.pair.ops[0]->id == marked)
                json_put(drawing->data, "sources",
                         json_pack("[o]", html_source(&view, step.pair.ops[0])));
        }
        json_put(drawing->data, "runs", json_pack("[o]", run_json(tape, &view)));
    }
    view_close(&view);
    return status == READ_END;
}

static uint64_t count_at(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

/* The findings of the page's data say where to look. */
static bool put_around_finding(struct drawing *drawing, const struct html_subject *subject,
                               struct error *error)
{
    struct nan_process *searched = subject->nan ? subject->nan->decisive : NULL;
    const struct view *known = searched ? &searched->view : subject->view;
    const struct tape *tape = known ? known->tape : subject->tapes[0];
    if (!tape || !tape_process_count(tape))
        return true;
    const json_t *lead = json_array_get(json_object_get(drawing->data, "findings"), 0);
    size_t process = known ? known->index : MAX(count_at(lead, "process"), 1) - 1;
    uint64_t op = count_at(lead, "operation");
    html_grid_centre(&drawing->grid, count_at(json_object_get(lead, "context"), "step"));
    if (!put_one_run(drawing, tape, process, op, error))
        return false;
    if (subject->tapes[1])
        json_array_append_new(json_object_get(drawing->data, "runs"),
                              run_json(subject->tapes[1], NULL));
    if (searched && searched->nan.op && op_is_work(searched->nan.op))
        return html_map_changes(json_object_get(drawing->data, "buffers"), &searched->view,
                                searched->nan.op, &searched->nan.buffer, error);
    return !subject->result || !op ||
           put_route(drawing->data, tape, (struct route_query){process, .origin = op}, error);
}

bool html_put_evidence(json_t *data, const struct html_subject *subject, struct error *error)
{
    struct drawing drawing = {.data = data};
    json_put(data, "buffers", json_array());
    bool put = html_put_findings(data, subject, error) &&
               (subject->diff ? put_two_runs : put_around_finding)(&drawing, subject, error) &&
               html_timeline_put(data, &drawing.timeline, error) &&
               html_grid_put(data, &drawing.grid, error);
    terminal_progress_clear();
    html_timeline_free(&drawing.timeline);
    html_grid_free(&drawing.grid);
    array_free(&drawing.differs);
    return put;
}
