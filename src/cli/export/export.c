/* export --perfetto: the timeline in the JSON trace event format. */
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>

#include "analysis/timeline.h"
#include "base/clock.h"
#include "base/output.h"
#include "base/text.h"
#include "cli/common/op.h"
#include "cli/common/report.h"
#include "cli/common/terminal.h"

#define TRACE_START "{\"traceEvents\":[\n"

static const struct output_kind trace_kind = {"a trace that kerntape wrote", TRACE_START "{\"ph\""};

struct trace {
    FILE *file;
    const char *path;
    struct error *error;
    struct buffer text, line;
    struct map names; /* of the process's kernels, as JSON */
    uint64_t events, arrows;
    bool full_names, is_piped;
};

static void put(struct trace *trace, const char *text)
{
    buffer_append(&trace->line, text, strlen(text));
}

static int append(const char *text, size_t size, void *line)
{
    buffer_append(line, text, size);
    return 0;
}

/* Takes over the value. */
static void put_value(struct trace *trace, const char *before, json_t *value)
{
    put(trace, before);
    if (json_dump_callback(value, append, &trace->line, JSON_COMPACT | JSON_ENCODE_ANY) != 0)
        trace->line.failed = true;
    json_decref(value);
}

/* Moves what has been printed to the trace's text. */
static void put_text(struct trace *trace, const char *before)
{
    put_value(trace, before, json_text(trace->text.size ? (const char *)trace->text.data : ""));
    trace->line.failed |= trace->text.failed;
    buffer_clear(&trace->text);
}

static void put_time(struct trace *trace, const char *key, uint64_t time)
{
    buffer_printf(&trace->line, ",\"%s\":%" PRIu64 ".%03u", key, time / MICROSECOND,
                  (unsigned)(time % MICROSECOND));
}

/* Processes go by their place on the tape, since hosts share pids. */
static void begin_event(struct trace *trace, const struct view *view, char phase, uint32_t track)
{
    buffer_printf(&trace->line, "%s{\"ph\":\"%c\",\"pid\":%zu,\"tid\":%" PRIu32,
                  trace->events++ ? ",\n" : "", phase, view->index + 1, track);
}

static bool flush_events(struct trace *trace)
{
    if (trace->line.failed)
        return error_no_memory(trace->error);
    bool written = fwrite(trace->line.data, trace->line.size, 1, trace->file) == 1;
    buffer_clear(&trace->line);
    return written || error_set_errno(trace->error, "%s", trace->path);
}

static bool write_name(struct trace *trace, const struct view *view, const char *of, uint32_t track)
{
    begin_event(trace, view, 'M', track);
    buffer_printf(&trace->line, ",\"name\":\"%s\"", of);
    put_text(trace, ",\"args\":{\"name\":");
    put(trace, "}}");
    return flush_events(trace);
}

static bool write_track(void *context, struct view *view, const struct timeline_track *track)
{
    struct trace *trace = context;
    if (track->kind == TIMELINE_THREAD || track->kind == TIMELINE_RANGES)
        buffer_printf(&trace->text, "%s of thread %u",
                      track->kind == TIMELINE_THREAD ? "calls" : "ranges", track->owner);
    else if (track->kind == TIMELINE_CONTEXT)
        buffer_printf(&trace->text, "steps, modules and operators");
    else if (track->kind == TIMELINE_OTHER)
        buffer_printf(&trace->text, "operations in no stream");
    else
        buffer_printf(&trace->text, "device %u stream %u (%s)", track->device, track->owner,
                      track->kind == TIMELINE_STREAM_TIMED ? "as run" : "as issued");
    return write_name(trace, view, "thread_name", track->id);
}

static void put_call(struct trace *trace, const struct tape_call *call)
{
    put(trace, call->untraced ? ",\"cat\":\"untraced\""
               : call->failed ? ",\"cat\":\"failed call\""
                              : ",\"cat\":\"call\"");
    put_value(trace, ",\"name\":", json_text(call->function));
    call_print(&trace->text, call);
    put_text(trace, ",\"args\":{\"call\":");
    put(trace, "}");
}

static void put_kernel_name(struct trace *trace, struct view *view, const struct tape_op *op)
{
    const char *known = map_get_pointer(&trace->names, op->launch.kernel);
    if (known) {
        put(trace, known);
        return;
    }
    if (trace->full_names)
        buffer_printf(&trace->text, "%s", view_kernel_name(view, op));
    else
        terminal_shorten_name(view_kernel_name(view, op), &trace->text);
    size_t begin = trace->line.size;
    put_text(trace, "");
    char *name = trace->line.failed
                     ? NULL
                     : strndup((const char *)trace->line.data + begin, trace->line.size - begin);
    if (name && !map_put_pointer(&trace->names, op->launch.kernel, name))
        free(name);
}

static void forget_kernel_names(struct trace *trace)
{
    for (struct map_entry *entry = NULL; (entry = map_next(&trace->names, entry));)
        free(entry->pointer);
    map_free(&trace->names);
}

static void put_op(struct trace *trace, struct view *view, const struct tape_op *op)
{
    put(trace, ",\"cat\":\"");
    put(trace, op_type_name(op->type));
    put(trace, "\",\"name\":");
    if (op->type == TAPE_OP_LAUNCH)
        put_kernel_name(trace, view, op);
    else
        put_value(trace, "", json_string(op_type_name(op->type)));
    put_value(trace, ",\"args\":", op_json_for_timeline(view, op));
}

static void put_scope(struct trace *trace, const struct timeline_scope *scope)
{
    buffer_printf(&trace->line, ",\"cat\":\"%s\"", scope->kind);
    if (*scope->name)
        buffer_printf(&trace->text, "%s", scope->name);
    else
        buffer_printf(&trace->text, "step %" PRIu64, scope->step);
    put_text(trace, ",\"name\":");
}

/* Perfetto binds each end to the slice that began last on its track. */
static void put_arrow_end(struct trace *trace, const struct view *view, char phase, uint32_t track,
                          uint64_t time)
{
    begin_event(trace, view, phase, track);
    put_time(trace, "ts", time);
    buffer_printf(&trace->line, ",\"cat\":\"arrow\",\"name\":\"issued\",\"id\":%" PRIu64 "%s}",
                  trace->arrows, phase == 'f' ? ",\"bp\":\"e\"" : "");
}

static bool write_slice(void *context, struct view *view, const struct timeline_slice *slice)
{
    struct trace *trace = context;
    if (slice->issuing_track) {
        trace->arrows++;
        put_arrow_end(trace, view, 's', slice->issuing_track, slice->issue_time);
    }
    begin_event(trace, view, 'X', slice->track);
    put_time(trace, "ts", slice->time.begin);
    put_time(trace, "dur", span_size(slice->time));
    if (slice->call)
        put_call(trace, slice->call);
    else if (slice->op)
        put_op(trace, view, slice->op);
    else if (slice->scope)
        put_scope(trace, slice->scope);
    else
        put_value(trace, ",\"cat\":\"range\",\"name\":", json_text(slice->range->name));
    put(trace, "}");
    if (slice->issuing_track)
        put_arrow_end(trace, view, 'f', slice->track, slice->time.begin);
    return flush_events(trace);
}

static bool write_process(struct trace *trace, struct timeline *timeline, const struct tape *tape,
                          size_t index)
{
    const struct tape_process *process = tape_process(tape, index);
    if (process->rank != TAPE_NO_RANK)
        buffer_printf(&trace->text, "rank %d: ", process->rank);
    buffer_printf(&trace->text, "%s (pid %u on %s)", process->command, process->pid, process->host);
    struct view view = {0};
    bool written =
        view_open(&view, tape, index, trace->error) &&
        write_name(trace, &view, "process_name", (uint32_t)index + 1) &&
        timeline_walk(timeline, &view, &(struct timeline_visitor){write_track, write_slice, trace},
                      trace->error);
    view_close(&view);
    forget_kernel_names(trace);
    return written;
}

/* No displayTimeUnit: some releases of Perfetto take it for the unit of the times. */
static bool write_events(struct trace *trace, struct timeline *timeline, const struct tape *tape,
                         size_t chosen)
{
    fputs(TRACE_START, trace->file);
    for (size_t i = 0; i < tape_process_count(tape); i++)
        if ((chosen == EVERY_PROCESS || chosen == i) && !write_process(trace, timeline, tape, i))
            return false;
    fputs("\n]}\n", trace->file);
    return true;
}

static bool choose_launches(struct timeline *timeline, const struct tape *tape, size_t chosen,
                            const char *text, struct error *error)
{
    if (!text)
        return true;
    struct ranges ranges = {0};
    bool parsed = ranges_parse(text, &ranges, error) &&
                  (ranges.sorted.count == 1 || error_set(error, "'%s' is not one stretch", text));
    bool found = parsed && timeline_narrow(timeline, tape, chosen == EVERY_PROCESS ? 0 : chosen,
                                           ranges.sorted.items[0], error);
    ranges_free(&ranges);
    return found || (!parsed && error_prefix(error, "--launch"));
}

/* Writing there would destroy what is being read, or pass for a part of it. */
static bool lies_in_tape(const char *path, const struct tape *tape)
{
    char folder[PATH_MAX], real[PATH_MAX], root[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", path);
    if (!realpath(tape_path(tape), root) ||
        !(realpath(path, real) || realpath(dirname(folder), real)))
        return false;
    size_t length = strlen(root);
    return strncmp(real, root, length) == 0 && (!real[length] || real[length] == '/');
}

static bool write_trace(struct trace *trace, const struct tape *tape,
                        const struct arguments *arguments)
{
    size_t chosen;
    struct timeline timeline;
    if (tape_process_count(tape) == 0)
        return error_set(trace->error, "%s: the program made no GPU call", tape_path(tape));
    if (!trace->is_piped && lies_in_tape(trace->path, tape))
        return error_set(trace->error, "%s: choose a place outside the tape", trace->path);
    if (!process_from_arguments(arguments, tape, &chosen, trace->error) ||
        !timeline_start(&timeline, tape, trace->error) ||
        !choose_launches(&timeline, tape, chosen, arguments_get(arguments, "launch"), trace->error))
        return false;
    trace->file = stdout;
    if (trace->is_piped) /* main knows whether a failure there is worth a word */
        return write_events(trace, &timeline, tape, chosen) || ferror(stdout);
    struct output output;
    bool begun = output_begin_file(&output, trace->path, &trace_kind, trace->error);
    trace->file = output.file;
    return output_end(&output, begun && write_events(trace, &timeline, tape, chosen), trace->error);
}

static int run(const struct arguments *arguments)
{
    struct error error;
    struct trace trace = {.path = arguments_get(arguments, "perfetto"),
                          .error = &error,
                          .full_names = arguments_get(arguments, "full-names")};
    if (!trace.path)
        return command_failf("export: name the file to write with --perfetto FILE");
    trace.is_piped = strcmp(trace.path, "-") == 0;
    struct tape *tape = tape_open(arguments->words[0], &error);
    bool written = tape && write_trace(&trace, tape, arguments);
    tape_close(tape);
    buffer_free(&trace.text);
    buffer_free(&trace.line);
    if (!written)
        return command_fail(&error);
    if (!trace.is_piped) {
        fputs("Wrote ", stdout);
        text_print_safe(stdout, trace.path);
        puts(". Open it at https://ui.perfetto.dev");
    }
    return EXIT_SAME;
}

static const struct command_option export_options[] = {
    {"perfetto", 0, "FILE", "write a trace for Perfetto, as JSON; - is standard output"},
    {"launch", 0, "RANGE", "only the time from one launch to another, such as 1000-2000"},
    {"full-names", 0, NULL, "do not shorten kernel names"},
    {0},
};

COMMAND(export) = {
    .name = "export",
    .order = 110,
    .usage = "TAPE --perfetto FILE",
    .summary = "write a tape as a timeline",
    .description =
        "Writes the calls of each thread, the ranges, the operations of each stream, and "
        "an arrow from each call to what it issued. A tape from `record` has only the "
        "moment at which an operation was issued; one from `watch` has when it ran.",
    .example = "kerntape export run.tape --perfetto run.json",
    .options = {export_options, process_options},
    .min_words = 1,
    .max_words = 1,
    .run = run,
};
