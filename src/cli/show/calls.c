#include "cli/show/calls.h"

#include <inttypes.h>

#include "base/text.h"
#include "cli/common/json.h"
#include "cli/common/terminal.h"
#include "tape/calls_summary.h"

const struct command_option show_calls_options[] = {
    {"calls", 0, NULL, "print every API call; with --summary, a count and time per function"},
    {"function", 0, "NAMES", "only these calls, such as 'cuLaunchKernel,cuMem*'"},
    {"failed", 0, NULL, "only calls that failed"},
    {0},
};

struct listing {
    struct call_filter filter;
    struct call_summary summary;
    struct buffer text;
    uint64_t start_time, shown;
    bool as_json, summarises;
};

static json_t *json_printed(struct buffer *text)
{
    json_t *string = json_text(text->size ? (const char *)text->data : "");
    buffer_clear(text);
    return string;
}

static json_t *json_of_value(const struct call_value *value, struct buffer *text)
{
    enum call_kind kind = value->type->kind;
    if (value->form == CALL_FORM_STRUCT) {
        json_t *object = json_object();
        call_value_each (part, value)
            json_put(object, part->name, json_of_value(part, text));
        return object;
    }
    if (value->form == CALL_FORM_ARRAY) {
        json_t *array = json_array();
        call_value_each (part, value)
            json_array_append_new(array, json_of_value(part, text));
        if (value->number)
            json_array_append_new(array, json_string("..."));
        return array;
    }
    bool is_number = value->form == CALL_FORM_NUMBER;
    if (value->form == CALL_FORM_NULL || (is_number && kind == CALL_ADDRESS && !value->number))
        return json_null();
    if (is_number && kind == CALL_SIGNED)
        return json_integer(call_sign_extend(value->number, value->type->size));
    if (is_number && kind == CALL_UNSIGNED)
        return json_count(value->number);
    if (is_number && kind == CALL_FLOAT)
        return json_number(call_value_float(value));
    if (value->form == CALL_FORM_BYTES && (kind == CALL_TEXT || kind == CALL_CHAR))
        buffer_printf(text, "%.*s%s", (int)value->bytes.size, (const char *)value->bytes.data,
                      value->number ? "..." : "");
    else
        call_print_value(text, value);
    return json_printed(text);
}

static bool print_json(struct listing *listing, const struct tape_call *call)
{
    json_t *object = json_object();
    json_put(object, "type", json_string(call->untraced ? "untraced" : "call"));
    json_put(object, "function", json_text(call->function));
    json_put(object, "thread", json_count(call->thread));
    json_put(object, "time_ns", json_integer((int64_t)(call->time - listing->start_time)));
    if (call->untraced) {
        json_put(object, "version", json_count(call->version));
        return json_print_line(object);
    }
    if (call->is_timed)
        json_put(object, "duration_ns", json_count(call->duration));
    json_put(object, "api", json_text(call->api));
    json_put(object, "arguments", json_of_value(call->arguments, &listing->text));
    if (call->status)
        call_print_value(&listing->text, call->status);
    else
        call_print_result(&listing->text, call);
    json_put(object, "result", json_printed(&listing->text));
    if (call->returned)
        json_put(object, "returned", json_of_value(call->returned, &listing->text));
    json_put(object, "failed", json_boolean(call->failed));
    return json_print_line(object);
}

static bool print_line(struct listing *listing, const struct tape_call *call)
{
    struct buffer *text = &listing->text;
    buffer_clear(text);
    call_print_line(text, call, listing->start_time);
    if (call->failed || call->untraced)
        terminal_printf(call->failed ? STYLE_BAD : STYLE_UNSURE, "%.*s", (int)text->size,
                        (const char *)text->data);
    else
        fwrite(text->data, 1, text->size, stdout);
    return !ferror(stdout);
}

static void print_total_json(const struct call_total *total)
{
    json_t *object = json_object();
    json_put(object, "type", json_string(total->untraced ? "untraced" : "function"));
    json_put(object, "function", json_text(total->function));
    if (!total->untraced) {
        json_put(object, "calls", json_count(total->calls));
        json_put(object, "timed", json_count(total->timed));
        json_put(object, "failures", json_count(total->failures));
        json_put(object, "duration_ns", json_count(total->duration));
    }
    json_print_line(object);
}

static void print_total(const struct call_total *total, uint64_t whole_duration)
{
    if (total->untraced) {
        printf("%6s %10s %10s %12s %9s  ", "", "", "", "untraced", "");
    } else {
        printf("%6.2f %10s %10s %12s %9s  ",
               whole_duration ? 100.0 * (double)total->duration / (double)whole_duration : 0,
               text_duration(total->duration).text,
               text_duration(total->timed ? total->duration / total->timed : 0).text,
               text_count(total->calls).text,
               total->failures ? text_count(total->failures).text : "");
    }
    text_print_safe(stdout, total->function);
    putchar('\n');
}

static void print_summary(struct listing *listing)
{
    struct call_summary *summary = &listing->summary;
    struct call_total whole = call_summary_finish(summary);
    if (listing->as_json) {
        array_each (total, &summary->totals)
            print_total_json(total);
        return;
    }
    terminal_printf(STYLE_STRONG, "%6s %10s %10s %12s %9s  %s\n", "% time", "time", "per call",
                    "calls", "failures", "function");
    array_each (total, &summary->totals)
        print_total(total, whole.duration);
    print_total(&whole, whole.duration);
    if (whole.timed < whole.calls)
        printf("The times leave out %s of trivial queries, which are only counted.\n",
               text_counted(whole.calls - whole.timed, "call", "calls").text);
}

static bool list_calls(struct listing *listing, struct call_reader *calls, struct error *error)
{
    struct tape_call call;
    enum read_status status;
    while ((status = call_next(calls, &call, error)) == READ_ITEM) {
        if (!call_filter_accepts(&listing->filter, &call))
            continue;
        listing->shown++;
        if (listing->summarises && !call_summary_add(&listing->summary, &call))
            return error_no_memory(error);
        if (!listing->summarises && !(listing->as_json ? print_json : print_line)(listing, &call))
            return true;
    }
    if (status == READ_END && listing->summarises && listing->shown)
        print_summary(listing);
    return status == READ_END;
}

static void explain_silence(const struct listing *listing)
{
    if (listing->filter.patterns.count)
        puts("No call matches.");
    else
        puts(listing->filter.only_failed ? "No call failed." : "This tape holds no call log.");
}

static bool read_filter(struct call_filter *filter, const struct arguments *arguments,
                        struct error *error)
{
    filter->only_failed = arguments_get(arguments, "failed");
    for (size_t i = 0; i < arguments->option_count; i++) {
        const struct given_option *option = &arguments->options[i];
        if (strcmp(option->name, "function") == 0 && !call_filter_add(filter, option->value, error))
            return error_prefix(error, "--function");
    }
    return true;
}

int show_calls(const struct tape *tape, size_t process, const struct arguments *arguments)
{
    struct error error;
    struct listing listing = {.start_time = tape_process(tape, process)->start_time,
                              .as_json = arguments_get(arguments, "json"),
                              .summarises = arguments_get(arguments, "summary")};
    struct tape_reader *reader = NULL;
    struct call_reader *calls = NULL;
    bool listed = read_filter(&listing.filter, arguments, &error) &&
                  (reader = tape_reader_open(tape, process, &error)) &&
                  (calls = call_reader_open(tape_reader_log(reader), &error)) &&
                  list_calls(&listing, calls, &error);
    if (listed && !listing.shown && !listing.as_json)
        explain_silence(&listing);
    call_reader_close(calls);
    tape_reader_close(reader);
    call_filter_free(&listing.filter);
    call_summary_free(&listing.summary);
    buffer_free(&listing.text);
    return listed ? EXIT_SAME : command_fail(&error);
}
