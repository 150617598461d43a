#include "cli/replay/report.h"

#include <limits.h>

#include <inttypes.h>

#include "cli/common/terminal.h"

bool count_from_arguments(const struct arguments *arguments, const char *name, uint64_t most,
                          uint64_t *count, struct error *error)
{
    const char *text = arguments_get(arguments, name);
    if (!text)
        return true;
    if (!text_parse_count(text, count, error))
        return error_prefix(error, "--%s", name);
    if (*count == 0)
        return error_set(error, "--%s counts from 1", name);
    return *count <= most || error_set(error, "--%s is at most %s", name, text_count(most).text);
}

bool one_process_from_arguments(const struct arguments *arguments, const struct tape *tape,
                                size_t *process, struct error *error)
{
    size_t count = tape_process_count(tape);
    if (count == 0)
        return error_set(error, "%s: the run made no GPU call", tape_path(tape));
    if (!process_from_arguments(arguments, tape, process, error))
        return false;
    if (*process == EVERY_PROCESS && count > 1)
        return error_set(error, "%s: it holds %zu processes; choose one with --process or --rank",
                         tape_path(tape), count);
    if (*process == EVERY_PROCESS)
        *process = 0;
    return true;
}

enum exit_status report_replay_status(const struct replay_report *report)
{
    if (report->doubt.message[0])
        return EXIT_INCONCLUSIVE;
    bool reproduced = report->outcome == REPLAY_EQUAL || report->outcome == REPLAY_SAME_FAULT;
    return reproduced ? EXIT_SAME : EXIT_DIFFERENT;
}

static void print_line(const char *label, const char *text)
{
    if (!*text)
        return;
    printf("  %s", label);
    text_print_safe(stdout, text);
    putchar('\n');
}

static void print_place(const struct replay_place *place, enum style style)
{
    if (place->type == TAPE_OP_LAUNCH)
        terminal_printf(style, "launch %" PRIu64, place->launch);
    else if (place->type == TAPE_OP_SWEEP && place->window.first)
        terminal_printf(style, "a sweep over launches %" PRIu64 " to %" PRIu64, place->window.first,
                        place->window.last);
    else
        terminal_printf(style, "operation %" PRIu64 " (%s, after launch %" PRIu64 ")", place->id,
                        op_type_name(place->type), place->launch);
}

static void print_headline(const struct replay_report *report, const struct replay_options *options)
{
    static const char *const words[][2] = {
        [REPLAY_EQUAL] = {"Reproduced ", ""},
        [REPLAY_OTHER_RESULT] = {"Another result at ", ""},
        [REPLAY_SAME_FAULT] = {"Reproduced the fault in ", ""},
        [REPLAY_NEW_FAULT] = {"A fault in ", ", which had none when it was recorded"},
        [REPLAY_NO_FAULT] = {"No fault in ", ", which did not finish when it was recorded"},
    };
    enum exit_status status = report_replay_status(report);
    enum style style = status == EXIT_SAME        ? STYLE_GOOD
                       : status == EXIT_DIFFERENT ? STYLE_BAD
                                                  : STYLE_UNSURE;
    if (status == EXIT_INCONCLUSIVE) {
        terminal_printf(style, "Inconclusive: ");
        text_print_safe(stdout, report->doubt.message);
        putchar('\n');
    }
    if (!options->launch && report->outcome == REPLAY_EQUAL) {
        terminal_printf(style, "Replayed %s among %s%s: every write set is equal\n",
                        text_counted(report->launches, "launch", "launches").text,
                        text_counted(report->operations, "operation", "operations").text,
                        status == EXIT_SAME ? "" : ", as far as the tape tells");
        return;
    }
    terminal_printf(style, "%s", words[report->outcome][0]);
    print_place(&report->place, style);
    terminal_printf(style, "%s", words[report->outcome][1]);
    if (report->outcome == REPLAY_EQUAL)
        terminal_printf(style, report->buffer_count ? " within the tolerance" : " bit for bit");
    if (!options->launch)
        printf(", after %s", text_counted(report->launches, "equal launch", "equal launches").text);
    printf("\n\n");
    char *name = report->place.type == TAPE_OP_LAUNCH ? code_demangle(report->place.symbol) : NULL;
    if (name) {
        printf("  ");
        terminal_print_name(name);
        putchar('\n');
    }
    free(name);
}

static void print_scan(const char *label, const struct tape_scan *scan)
{
    if (scan->changed_chunks)
        printf("  %s %s changed in allocation %u, from 0x%" PRIx64 " to 0x%" PRIx64 "\n", label,
               text_size(MIN((uint64_t)scan->changed_chunks * DIGEST_CHUNK_SIZE,
                             span_size(scan->changed)))
                   .text,
               scan->allocation, scan->changed.begin, scan->changed.end);
    else
        printf("  %s nothing changed in allocation %u\n", label, scan->allocation);
}

static void print_buffer(const struct replay_buffer *buffer, bool several_results)
{
    const struct value_differences *differences = &buffer->differences;
    enum code_scalar scalar = buffer->element.scalar;
    printf("  ");
    if (buffer->argument != NO_ARGUMENT)
        printf("argument %d%s", buffer->argument, *buffer->name ? " " : "");
    text_print_safe(stdout, buffer->name);
    printf(" (%s): %s%s from the recording, of %s compared\n",
           code_element_name(buffer->element).text, several_results ? "up to " : "",
           text_counted(differences->differing, "value differs", "values differ").text,
           text_count(differences->compared).text);
    if (code_scalar_is_float(scalar) && differences->differing > differences->special)
        printf("    largest error: %.3g absolute, %.3g relative, %s ULP\n",
               differences->max_absolute, differences->max_relative,
               text_count(differences->max_ulps).text);
    if (differences->special)
        printf("    %s with a NaN or an infinity\n", text_count(differences->special).text);
    const struct value_pair *first = &differences->samples[0];
    if (differences->beyond)
        printf("    element %" PRIu64 ": %s for %s\n", first->index / MAX(buffer->element.lanes, 1),
               value_text(scalar, first->b).text, value_text(scalar, first->a).text);
}

static void print_launch_results(const struct replay_report *report)
{
    if (report->runs > 1 && report->distinct_results)
        printf("  %s runs from equal inputs gave %s; %s matched the recording\n",
               text_count(report->runs).text,
               text_counted(report->distinct_results, "distinct result", "distinct results").text,
               text_count(report->equal_runs).text);
    for (uint32_t i = 0; i < report->buffer_count; i++)
        print_buffer(&report->buffers[i], report->distinct_results > 1);
    if (report->other_bytes)
        printf("  %s outside the arguments' buffers\n",
               text_counted(report->other_bytes, "byte differs", "bytes differ").text);
    if (report->slowest && report->runs > 1)
        printf("  Kernel time: %s (median; from %s to %s)\n", text_duration(report->median).text,
               text_duration(report->fastest).text, text_duration(report->slowest).text);
    else if (report->slowest)
        printf("  Kernel time: %s\n", text_duration(report->median).text);
}

void report_replay(const struct replay_report *report, const struct replay_options *options)
{
    print_headline(report, options);
    print_line("", report->fault.message);
    if (options->launch) {
        print_launch_results(report);
    } else if (report->outcome == REPLAY_OTHER_RESULT) {
        if (report->overlapped) {
            printf("  Allocation %u differs. Streams overlapped in it, so an earlier operation may "
                   "be to blame.\n",
                   report->recorded.allocation);
        } else {
            print_scan("Recorded:", &report->recorded);
            print_scan("Replayed:", &report->replayed);
        }
        if (report->in_host_memory)
            printf("  The host can write that memory too, and may have done so meanwhile.\n");
    }
    if (!options->launch && report->runs > 1)
        printf("  %s of %s runs stayed equal to the end\n", text_count(report->equal_runs).text,
               text_count(report->runs).text);
    print_line("Memory and the pointers to it were moved from their recorded addresses: ",
               report->why_moved.message);
    if (*report->why_moved.message && *report->doubt.message)
        printf("  If the addresses were merely taken, they may be free in another replay.\n");
}

static json_t *buffer_json(const struct replay_buffer *buffer)
{
    json_t *object = json_object();
    if (buffer->argument != NO_ARGUMENT)
        json_put(object, "argument", json_count((uint64_t)buffer->argument));
    json_put_text(object, "name", buffer->name);
    json_put_text(object, "element_type", code_element_name(buffer->element).text);
    if (buffer->differences.beyond)
        json_put(object, "element",
                 json_count(buffer->differences.samples[0].index / MAX(buffer->element.lanes, 1)));
    json_put(object, "differing", json_count(buffer->differences.differing));
    json_put(object, "max_absolute", json_number(buffer->differences.max_absolute));
    json_put(object, "max_relative", json_number(buffer->differences.max_relative));
    json_put(object, "max_ulps", json_count(buffer->differences.max_ulps));
    return object;
}

json_t *report_replay_json(const struct replay_report *report)
{
    static const char *const outcomes[] = {
        [REPLAY_EQUAL] = "equal",           [REPLAY_OTHER_RESULT] = "other_result",
        [REPLAY_SAME_FAULT] = "same_fault", [REPLAY_NEW_FAULT] = "new_fault",
        [REPLAY_NO_FAULT] = "no_fault",
    };
    static const char *const verdicts[] = {
        [EXIT_SAME] = "same", [EXIT_DIFFERENT] = "different", [EXIT_INCONCLUSIVE] = "inconclusive"};
    json_t *object = json_object();
    json_put_text(object, "verdict", verdicts[report_replay_status(report)]);
    json_put_text(object, "outcome", outcomes[report->outcome]);
    json_put_text(object, "reason", report->doubt.message);
    json_put_text(object, "fault", report->fault.message);
    json_put_text(object, "moved", report->why_moved.message);
    json_put(object, "runs", json_count(report->runs));
    json_put(object, "equal_runs", json_count(report->equal_runs));
    if (report->distinct_results || report->outcome != REPLAY_EQUAL) {
        json_put_text(object, "type", op_type_name(report->place.type));
        if (report->place.type == TAPE_OP_LAUNCH) {
            json_put(object, "launch", json_count(report->place.launch));
            json_put_text(object, "symbol", report->place.symbol);
        }
    }
    if (!report->distinct_results) {
        json_put(object, "equal_launches", json_count(report->launches));
        return object;
    }
    json_t *buffers = json_array();
    for (uint32_t i = 0; i < report->buffer_count; i++)
        json_array_append_new(buffers, buffer_json(&report->buffers[i]));
    json_put(object, "distinct_results", json_count(report->distinct_results));
    json_put(object, "kernel_ns", json_count(report->median));
    json_put(object, "buffers", buffers);
    return object;
}

static void suggest_shrinking(const struct tape *tape, const struct extract_options *options)
{
    char launch[32], process[48] = "", folder[PATH_MAX];
    snprintf(launch, sizeof launch, "%" PRIu64, options->launch);
    snprintf(folder, sizeof folder, "%s-small", options->folder);
    if (tape_process_count(tape) > 1)
        snprintf(process, sizeof process, "--process=%zu", options->process + 1);
    terminal_suggest("To make a smaller one", "extract", tape_path(tape), process, "--launch",
                     launch, "--shrink", options->keeps_neighbours ? "--neighbours" : "", "-o",
                     folder, NULL);
}

void report_extraction(const struct extraction *extraction, const struct tape *tape,
                       const struct extract_options *options)
{
    const uint64_t large = 10 * MIB;
    const char *folder = options->folder;
    struct buffer quoted = {0};
    text_append_quoted(&quoted, folder);
    printf("The reproducer holds %s of your code and data, and the host's stack:\n",
           text_size(extraction->total_size).text);
    array_each (file, &extraction->files)
        printf("  %-16s %10s  %s\n", file->path, text_size(file->size).text, file->holds);
    if (extraction->shrunk_for)
        printf("Inputs were zeroed for as long as %s.\n", extraction->shrunk_for);
    if (extraction->left_out)
        printf("It leaves out %s beside the buffers; for a read out of bounds, add --neighbours.\n",
               text_size(extraction->left_out).text);
    if (*extraction->editable)
        printf("Edit %s there to try a change.\n", extraction->editable);
    printf("\nTo run it:  make -C ");
    text_print_safe(stdout, quoted.data ? (const char *)quoted.data : folder);
    printf(" run\n");
    if (extraction->total_size > large && !extraction->shrunk_for)
        suggest_shrinking(tape, options);
    buffer_free(&quoted);
}
