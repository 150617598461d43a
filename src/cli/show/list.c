#include "cli/show/list.h"

#include <inttypes.h>

#include "analysis/summary.h"
#include "capture/options.h"
#include "cli/common/op.h"
#include "cli/common/terminal.h"
#include "cli/show/launch.h"
#include "cli/show/states.h"
#include "cli/show/steps.h"

#define MOST_VARIABLES 16

static const char *level_name(const struct tape_process *process)
{
    return process->flags & TAPE_BY_STEP ? "step" : capture_level_name(process->level);
}

struct listing {
    struct list_request request;
    void (*print_event)(struct listing *listing, const struct tape_event *event);
    void (*print_step)(const struct view *view, const struct step *step);
    void (*print_heading)(struct listing *listing); /* before the first line; null for JSON */
    bool has_heading;
    struct view view;
    struct summary summary;
    struct step step;
    uint64_t first_step, first_launch; /* that are listed, or 0 */
    bool has_states;                   /* that were listed */
    uint64_t variables;                /* operations that make or free one */
    struct {
        uint64_t step;
        const struct tape_context *context;
    } heading; /* the last that was printed */
};

static void list_step(struct listing *listing, const struct step *step)
{
    if (!listing->has_heading && listing->print_heading)
        listing->print_heading(listing);
    listing->first_step = listing->first_step ?: step->number;
    listing->print_step(&listing->view, step);
}

static void list_event(struct listing *listing, const struct tape_event *event)
{
    const struct tape_op *op = event->type == TAPE_EVENT_OP ? event->op : NULL;
    struct step ended;
    switch (listing->request.contents) {
    case LIST_STEPS:
        if (op && step_add(&listing->step, &listing->view, op, &ended))
            list_step(listing, &ended);
        return;
    case LIST_ONE_STEP:
        if (!op || op->step != listing->request.step)
            return;
        listing->first_step = op->step;
        if (op->type == TAPE_OP_LAUNCH && !listing->first_launch)
            listing->first_launch = op->launch.number;
        break;
    case LIST_SUMMARY:
        return;
    default:
        break;
    }
    if (op && !listing->has_heading && listing->print_heading)
        listing->print_heading(listing);
    listing->print_event(listing, event);
}

/* Ends early, with no error, once stdout takes no more. */
static bool list_events(struct listing *listing, struct error *error)
{
    struct view *view = &listing->view;
    struct tape_event event;
    enum read_status status;
    if (view->process->flags & TAPE_BY_STEP && listing->request.contents != LIST_SUMMARY &&
        !show_states(view->tape, view->index, listing->request.step, !listing->print_heading,
                     &listing->has_states, error))
        return false;
    while ((status = tape_next(view->reader, &event, error)) == READ_ITEM && !ferror(stdout)) {
        if (!summary_add(&listing->summary, view, &event))
            return error_no_memory(error);
        list_event(listing, &event);
    }
    if (step_has_work(&listing->step))
        list_step(listing, &listing->step);
    if (status == READ_END && listing->request.contents == LIST_ONE_STEP && !listing->first_step &&
        !listing->has_states)
        return error_set(error, "%s: there is no step %s", tape_path(view->tape),
                         text_count(listing->request.step).text);
    return status != READ_FAILED;
}

static void close_listing(struct listing *listing)
{
    summary_free(&listing->summary);
    view_close(&listing->view);
}

static bool is_variable(const struct view *view, const struct tape_op *op)
{
    return (op->type == TAPE_OP_ALLOC || op->type == TAPE_OP_FREE) &&
           tape_is_variable(tape_allocation(view->reader, op->allocation));
}

/* A line of its own, wherever the step, the phase or the module changes. */
static void print_whereabouts(struct listing *listing, const struct tape_op *op)
{
    const struct tape_context *now = view_context(&listing->view, op);
    const struct tape_context *last = listing->heading.context;
    bool is_known = op->step || now->phase || *now->module;
    if (last ? op->step == listing->heading.step && now->phase == last->phase &&
                   strcmp(now->module, last->module) == 0
             : !is_known)
        return;
    listing->heading.step = op->step;
    listing->heading.context = now;
    fputs(terminal_style(STYLE_FAINT), stdout);
    if (!op_print_whereabouts(&listing->view, op))
        fputs("outside any module", stdout);
    printf(":%s\n", terminal_style(STYLE_PLAIN));
}

static void print_event(struct listing *listing, const struct tape_event *event)
{
    if (event->type != TAPE_EVENT_OP || op_is_silent(event->op))
        return;
    struct view *view = &listing->view;
    const struct tape_op *op = event->op;
    if (listing->request.contents != LIST_ALL && is_variable(view, op) &&
        ++listing->variables > MOST_VARIABLES)
        return;
    if (op_is_work(op))
        print_whereabouts(listing, op);
    printf("%9s  ", op->type == TAPE_OP_LAUNCH ? text_count(op->launch.number).text : "");
    if (op_print_operator(view, op))
        fputs(":  ", stdout);
    op_print(view, op);
    if (op->status == TAPE_STATUS_FAULTED)
        terminal_printf(STYLE_BAD, "  faulted");
    else if (op->status == TAPE_STATUS_UNFINISHED)
        terminal_printf(STYLE_UNSURE, "  unfinished");
    else if (op->type == TAPE_OP_LAUNCH && op->status == TAPE_STATUS_OBSERVED)
        terminal_printf(STYLE_FAINT, "  wrote %s",
                        op_bytes_written(op) ? text_size(op_bytes_written(op)).text
                                             : "nothing new");
    bool overlapped = false;
    for (uint32_t i = 0; i < op->scan_count; i++)
        overlapped |= op->scans[i].changed_chunks && op->scans[i].flags & TAPE_SCAN_SHARED;
    fputs(overlapped ? "  overlapped" : "", stdout);
    fputs(op->type == TAPE_OP_LAUNCH && op->snapshot_count ? "  values stored" : "", stdout);
    if (*view_context(view, op)->file) {
        fputs("  from ", stdout);
        op_print_line(view, op);
    }
    putchar('\n');
}

static void print_heading(const struct view *view)
{
    const struct tape_process *process = view->process;
    fputs(terminal_style(STYLE_STRONG), stdout);
    text_print_safe(stdout, process->command);
    printf("%s\n  ", terminal_style(STYLE_PLAIN));
    process_print(view);
    printf(", level %s", level_name(process));
    if (process->fill == TAPE_NO_FILL)
        fputs(", no fill", stdout);
    else
        printf(", fill 0x%02x", (unsigned)process->fill);
    printf("%s%s%s\n", process->flags & TAPE_EXACT ? ", exact" : "",
           process->flags & TAPE_SERIALIZED ? ", serialized" : "",
           process->flags & TAPE_IMPORTED ? ", imported" : "");
}

static void print_count(uint64_t count, const char *one, const char *many, const char *after)
{
    printf("%s%s", text_counted(count, one, many).text, after);
}

static void print_totals(const struct view *view, const struct summary *summary)
{
    const struct tape_device *device;
    for (uint32_t id = 1; (device = tape_device(view->reader, id)); id++) {
        printf("Device %" PRIu32 ": ", id);
        text_print_safe(stdout, device->name);
        fputs(", through ", stdout);
        text_print_safe(stdout, device->runtime);
        putchar('\n');
    }
    print_count(summary->operations[TAPE_OP_LAUNCH], "launch", "launches", ", ");
    print_count(summary->operations[TAPE_OP_COPY], "copy", "copies", ", ");
    print_count(summary->operations[TAPE_OP_SET], "set", "sets", ", ");
    if (summary->operations[TAPE_OP_COLLECTIVE])
        print_count(summary->operations[TAPE_OP_COLLECTIVE], "collective", "collectives", ", ");
    print_count(summary->modules, "module", "modules", ", ");
    print_count(summary->operations[TAPE_OP_ALLOC], "allocation", "allocations", "");
    printf(" (%s at most)\n", text_size(summary->peak_bytes).text);
    if (summary->snapshots)
        print_count(summary->snapshots, "launch has its", "launches have their",
                    " values stored.\n");
    if (summary->operations[TAPE_OP_GAP])
        print_count(summary->operations[TAPE_OP_GAP], "gap", "gaps",
                    summary->operations[TAPE_OP_GAP] > summary->snapshot_gaps
                        ? ": not everything was observed.\n"
                        : ": not all values were stored.\n");
    if (summary->first_gap) {
        fputs(summary->operations[TAPE_OP_GAP] > 1 ? "  The first: " : "  ", stdout);
        text_print_safe(stdout, summary->first_gap);
        putchar('\n');
    }
    if (summary->overlapped)
        print_count(summary->overlapped, "operation", "operations",
                    " overlapped others that could write the same memory; record --serialize "
                    "tells them apart.\n");
    if (summary->unexplained) {
        print_count(summary->unexplained, "sweep", "sweeps", " found writes that no operation ");
        printf("explains, the first during %s.\n", window_title(summary->first_unexplained).text);
    }
    array_each (note, &summary->notes) {
        text_print_safe(stdout, *note);
        putchar('\n');
    }
    const char *interruption = summary_interruption(view);
    if (interruption)
        terminal_printf(STYLE_UNSURE, "The log stops early: %s.\n", interruption);
}

static bool print_culprit(struct view *view, const struct tape_op *op, struct error *error)
{
    printf("\n  ");
    if (op_print_whereabouts(view, op))
        printf("\n  ");
    if (op_print_source(view, op))
        printf("\n  ");
    op_print(view, op);
    putchar('\n');
    if (op->type != TAPE_OP_LAUNCH)
        return true;
    struct launch_history history;
    bool ok =
        launch_history_read(view->tape, view->index, op->launch.number, NULL, &history, error) &&
        show_launch_arguments(&history, error);
    launch_history_free(&history);
    return ok;
}

static bool print_ending(struct listing *listing, struct error *error)
{
    struct view *view = &listing->view;
    const struct summary *summary = &listing->summary;
    const char *path = tape_path(view->tape);
    const struct tape_op *culprit = summary->faulted ?: summary->unfinished;
    putchar('\n');
    if (summary->faulted) {
        terminal_printf(STYLE_BAD, "The device failed in %s: ", op_title(culprit).text);
        text_print_safe(stdout, culprit->fault);
        putchar('\n');
        if (summary->faulted_count > 1)
            printf("%s operations were running; record --serialize tells which one failed.\n",
                   text_count(summary->faulted_count).text);
    } else if (culprit) {
        terminal_printf(STYLE_UNSURE, "The first unfinished operation is %s\n",
                        op_title(culprit).text);
    }
    if (culprit) {
        if (!print_culprit(view, culprit, error))
            return false;
        putchar('\n');
    }
    if (summary->faulted)
        terminal_suggest_rerun("To extract it with its inputs", view->tape, "hunt", NULL);
    else if (summary->unexplained)
        terminal_suggest_rerun("To find the writer", view->tape, "record", "--sweep-launches",
                               window_flag(summary->first_unexplained).text, NULL);
    else if (listing->request.contents == LIST_STEPS && listing->first_step)
        terminal_suggest("To see one step", "show", path, process_flag(view).text, "--step",
                         window_flag((struct launch_window){.last = listing->first_step}).text,
                         NULL);
    else if (listing->has_states && !summary->operations[TAPE_OP_LAUNCH])
        terminal_suggest("To look for a NaN", "show", path, "--nan", NULL);
    else if (view->process->level != TAPE_LEVEL_CALLS && summary->operations[TAPE_OP_LAUNCH])
        terminal_suggest(
            "To see one launch", "show", path, process_flag(view).text, "--launch",
            window_flag((struct launch_window){.last = culprit && culprit->type == TAPE_OP_LAUNCH
                                                           ? culprit->launch.number
                                                           : listing->first_launch ?: summary->first_launch})
                .text,
            NULL);
    else
        terminal_suggest("To see the calls", "show", path, process_flag(view).text, "--calls",
                         NULL);
    return true;
}

static void print_step(__attribute__((unused)) const struct view *view, const struct step *step)
{
    step_print(step);
}

static void print_columns(struct listing *listing)
{
    listing->has_heading = true;
    if (listing->request.contents == LIST_STEPS)
        step_print_heading();
    else
        terminal_printf(STYLE_FAINT, "\n   launch  operation\n");
}

static void print_omissions(const struct listing *listing)
{
    if (listing->variables > MOST_VARIABLES)
        printf("%s lines about modules' variables are left out; --all has them.\n",
               text_count(listing->variables - MOST_VARIABLES).text);
    if (listing->request.contents == LIST_STEPS && !listing->first_step && !listing->has_states)
        puts("There are no steps. They come from PyTorch's training loops, or from record "
             "--step-range.");
}

bool show_list_text(const struct tape *tape, size_t process, struct list_request request,
                    struct error *error)
{
    bool many =
        request.contents == LIST_DEFAULT && tape_process(tape, process)->flags & TAPE_BY_STEP;
    if (request.contents == LIST_DEFAULT && !many && !steps_are_many(tape, process, &many, error))
        return false;
    request.contents = many ? LIST_STEPS : request.contents;
    struct listing listing = {.request = request,
                              .print_event = print_event,
                              .print_step = print_step,
                              .print_heading = print_columns};
    bool ok = view_open(&listing.view, tape, process, error);
    if (ok) {
        print_heading(&listing.view);
        ok = list_events(&listing, error);
    }
    if (ok) {
        putchar('\n');
        print_totals(&listing.view, &listing.summary);
        print_omissions(&listing);
        ok = print_ending(&listing, error);
    }
    close_listing(&listing);
    return ok;
}

static json_t *typed_object(const char *type)
{
    return json_pack("{ss}", "type", type);
}

static json_t *module_json(const struct tape_module *module)
{
    static const char *const types[] = {"module", "failed_module", "link_input", "link_output"};
    json_t *object = typed_object(types[MIN(module->role, TAPE_MODULE_LINK_OUTPUT)]);
    if (module->id)
        json_put(object, "module", json_count(module->id));
    json_put(object, "size", json_count(module->image.size));
    json_put(object, "digest", json_address(module->image.key));
    if (module->source)
        json_put(object, "source", json_count(module->source));
    json_put_text(object, "origin", module->origin);
    json_put_text(object, "options", module->options);
    json_put_text(object, "log", module->log);
    return object;
}

static json_t *source_json(const struct tape_source *source)
{
    json_t *object = typed_object("source"), *files = json_array(), *options = json_array();
    json_t *names = json_object();
    for (uint32_t i = 0; i < source->file_count; i++)
        json_array_append_new(files, json_text(source->files[i].name));
    for (uint32_t i = 0; i < source->option_count; i++)
        json_array_append_new(options, json_text(source->options[i]));
    for (uint32_t i = 0; i < source->name_count; i++)
        json_object_set_new(names, source->names[i].expression, json_text(source->names[i].symbol));
    json_put(object, "source", json_count(source->id));
    json_put(object, "compiler", json_text(source->compiler));
    json_put(object, "files", files);
    json_put(object, "options", options);
    json_put(object, "lowered_names", names);
    json_put_text(object, "log", source->log);
    return object;
}

static json_t *event_json(struct view *view, const struct tape_event *event)
{
    json_t *object;
    switch (event->type) {
    case TAPE_EVENT_OP:
        return op_json(view, event->op);
    case TAPE_EVENT_MODULE:
        return module_json(event->module);
    case TAPE_EVENT_SOURCE:
        return source_json(event->source);
    case TAPE_EVENT_DEVICE:
        object = typed_object("device");
        json_put(object, "device", json_count(event->device->id));
        json_put(object, "runtime", json_text(event->device->runtime));
        json_put(object, "name", json_text(event->device->name));
        json_put(object, "architecture", json_text(event->device->architecture));
        json_put(object, "ordinal", json_count(event->device->ordinal));
        return object;
    case TAPE_EVENT_RANGE:
    case TAPE_EVENT_RANGE_END:
        object = typed_object(event->type == TAPE_EVENT_RANGE ? "range" : "range_end");
        json_put(object, "name", json_text(event->range->name));
        json_put(object, "thread", json_count(event->range->thread));
        return object;
    case TAPE_EVENT_NOTE:
        object = typed_object("note");
        json_put(object, "text", json_text(event->note->text));
        return object;
    default:
        return NULL;
    }
}

static void print_json(const struct view *view, json_t *object)
{
    process_put_json(object, view);
    json_print_line(object);
}

static void print_event_json(struct listing *listing, const struct tape_event *event)
{
    json_t *object = event_json(&listing->view, event);
    if (object)
        print_json(&listing->view, object);
}

static void print_step_json(const struct view *view, const struct step *step)
{
    if (step->number)
        print_json(view, step_json(view, step));
}

static json_t *process_json(const struct tape_process *process)
{
    json_t *object = typed_object("process");
    json_put(object, "command", json_text(process->command));
    json_put(object, "host", json_text(process->host));
    json_put(object, "pid", json_count(process->pid));
    json_put(object, "level", json_string(level_name(process)));
    json_put(object, "fill",
             process->fill == TAPE_NO_FILL ? json_null() : json_integer(process->fill));
    json_put(object, "exact", json_boolean(process->flags & TAPE_EXACT));
    json_put(object, "serialized", json_boolean(process->flags & TAPE_SERIALIZED));
    json_put(object, "recorder", json_text(process->recorder));
    return object;
}

static json_t *summary_json(struct view *view, const struct summary *summary)
{
    const struct {
        const char *key;
        uint64_t count;
    } counts[] = {
        {"launches", summary->operations[TAPE_OP_LAUNCH]},
        {"copies", summary->operations[TAPE_OP_COPY]},
        {"sets", summary->operations[TAPE_OP_SET]},
        {"collectives", summary->operations[TAPE_OP_COLLECTIVE]},
        {"allocations", summary->operations[TAPE_OP_ALLOC]},
        {"gaps", summary->operations[TAPE_OP_GAP]},
        {"modules", summary->modules},
        {"snapshots", summary->snapshots},
        {"overlapped", summary->overlapped},
        {"unobserved", summary->unobserved},
        {"unexplained_writes", summary->unexplained},
        {"peak_bytes", summary->peak_bytes},
    };
    json_t *object = typed_object("summary");
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        json_put(object, counts[i].key, json_count(counts[i].count));
    json_put(object, "finished", json_boolean(!summary_interruption(view)));
    json_put_text(object, "interruption", summary_interruption(view));
    if (summary->faulted)
        json_put(object, "faulted", op_json(view, summary->faulted));
    if (summary->unfinished)
        json_put(object, "unfinished", op_json(view, summary->unfinished));
    if (tape_run(view->tape)->ended)
        json_put(object, "exit_status", json_integer(tape_run(view->tape)->exit_status));
    return object;
}

bool show_list_json(const struct tape *tape, size_t process, struct list_request request,
                    struct error *error)
{
    struct listing listing = {
        .request = request, .print_event = print_event_json, .print_step = print_step_json};
    struct view *view = &listing.view;
    bool is_whole = request.contents != LIST_STEPS && request.contents != LIST_ONE_STEP;
    bool ok = view_open(view, tape, process, error);
    if (ok && is_whole)
        print_json(view, process_json(view->process));
    ok = ok && list_events(&listing, error);
    if (ok && is_whole)
        print_json(view, summary_json(view, &listing.summary));
    close_listing(&listing);
    return ok;
}
