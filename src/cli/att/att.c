#include "cli/att/att.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/common/json.h"
#include "cli/common/terminal.h"
#include "code/demangle.h"

const struct command_option att_options[] = {
    {"code-object", 0, "ELF@BASE", "name kernels from a code object that was loaded at BASE"},
    {"symbol", 0, "NAME=ADDRESS[+SIZE]", "name the kernel at an address"},
    {"json", 0, NULL, "print one JSON object a line"},
    {"full-names", 0, NULL, "do not shorten kernel names"},
    {0},
};

struct listing {
    bool json, only_chosen;
    const char *folder; /* where the cuts will be, once all are written */
    uint64_t printed;
    uint64_t incomplete; /* dispatches that lack the end of a wave */
};

static void print_dispatch_json(const struct att_dispatch *dispatch, const char *name)
{
    json_t *object = json_pack("{ss}", "type", "dispatch");
    json_put(object, "entry", json_address(dispatch->entry.address));
    json_put(object, "dispatch", json_count(dispatch->number));
    if (dispatch->entry.code_object) {
        json_put(object, "code_object", json_count(dispatch->entry.code_object));
        json_put(object, "offset", json_address(dispatch->entry.offset));
    }
    if (name) {
        json_put(object, "kernel", json_text(name));
        json_put(object, "symbol", json_text(dispatch->kernel.symbol));
    }
    json_put(object, "pipe", json_count(dispatch->pipe));
    json_put(object, "wave_starts", json_count(dispatch->wave_starts));
    json_put(object, "wave_ends", json_count(dispatch->wave_ends));
    json_put(object, "cycles", json_count(att_dispatch_cycles(dispatch)));
    if (dispatch->cut)
        json_put(object, "cut", json_count(dispatch->cut));
    json_print_line(object);
}

static void print_dispatch_text(const struct att_dispatch *dispatch, const char *name)
{
    printf("%9s  0x%012" PRIx64 " %9s %13s", text_count(dispatch->number).text,
           dispatch->entry.address, text_count(dispatch->wave_starts).text,
           dispatch->wave_ends ? text_count(att_dispatch_cycles(dispatch)).text : "-");
    if (name) {
        fputs("  ", stdout);
        terminal_print_name(name);
    } else if (dispatch->entry.code_object) {
        printf("  code object %" PRIu64 " + 0x%" PRIx64, dispatch->entry.code_object,
               dispatch->entry.offset);
    }
    if (dispatch->wave_ends < dispatch->wave_starts)
        terminal_printf(STYLE_UNSURE, "  (%s did not end)",
                        text_count(dispatch->wave_starts - dispatch->wave_ends).text);
    putchar('\n');
}

static void print_dispatch(const struct att_dispatch *dispatch, void *context)
{
    struct listing *listing = context;
    listing->incomplete += dispatch->wave_ends < dispatch->wave_starts;
    if (listing->only_chosen && !dispatch->cut)
        return;
    if (listing->printed++ == 0 && !listing->json)
        terminal_printf(STYLE_FAINT, "%9s  %-14s %9s %13s  kernel\n", "dispatch", "entry", "waves",
                        "cycles");
    char *name = dispatch->kernel.id ? code_demangle(dispatch->kernel.symbol) : NULL;
    (listing->json ? print_dispatch_json : print_dispatch_text)(dispatch, name);
    free(name);
}

static void print_cut(const struct att_cut *cut, void *context)
{
    const struct listing *listing = context;
    char path[PATH_MAX];
    path_format(path, NULL, "%s/%s", listing->folder, basename(cut->path));
    if (listing->json) {
        json_print_line(json_pack("{ss so so so so so sb}", "type", "cut", "cut",
                                  json_count(cut->number), "file", json_text(path), "dispatches",
                                  json_count(cut->dispatches), "waves", json_count(cut->waves),
                                  "bytes", json_count(cut->size), "whole", cut->whole));
        return;
    }
    printf("%9s  ", "->");
    text_print_safe(stdout, path);
    printf(" (%s%s)\n", text_size(cut->size).text, cut->whole ? "" : ", incomplete");
}

static void print_summary_json(const struct att_totals *totals, bool cutting)
{
    json_t *object = json_pack("{ss}", "type", "summary");
    json_put(object, "dispatches", json_count(totals->dispatches));
    json_put(object, "wave_starts", json_count(totals->wave_starts));
    json_put(object, "wave_ends", json_count(totals->wave_ends));
    json_put_text(object, "generation", totals->generation);
    json_put(object, "overflows", json_count(totals->overflows));
    json_put(object, "cut_off", json_boolean(totals->cut_off));
    if (cutting)
        json_put(object, "cuts", json_count(totals->cuts));
    json_print_line(object);
}

static void print_summary_text(const struct att_totals *totals, const struct listing *listing)
{
    printf("%s%s trace of %s: %s; %s started and %s ended\n", listing->printed ? "\n" : "",
           totals->generation, text_size(totals->bytes).text,
           text_counted(totals->dispatches, "dispatch", "dispatches").text,
           text_counted(totals->wave_starts, "wave", "waves").text,
           text_count(totals->wave_ends).text);
    if (totals->overflows)
        terminal_printf(STYLE_UNSURE, "It overflowed: the hardware dropped tokens %s.\n",
                        totals->overflows == 1 ? "once" : "more than once");
    if (totals->cut_off)
        terminal_printf(STYLE_UNSURE, "It is cut off inside a token%s.\n",
                        listing->incomplete ? "" : ", after the end of every wave that it holds");
    if (totals->unknown_dispatches)
        terminal_printf(STYLE_UNSURE, "Dispatches that start in none of the given kernels: %s.\n",
                        text_count(totals->unknown_dispatches).text);
    if (listing->only_chosen && !totals->cuts)
        puts("No dispatch was chosen, so nothing was cut.");
}

/* Reading, unlike mapping, also takes a pipe, and keeps memory small for a file of any size. */
static bool feed_file(struct att_stream *stream, int descriptor, struct error *error)
{
    uint8_t chunk[4 * ATT_WINDOW_SIZE];
    for (ssize_t size; (size = read(descriptor, chunk, sizeof chunk)) != 0;) {
        if (size < 0 && errno != EINTR)
            return error_set(error, "%s", strerror(errno));
        if (size > 0 && !att_stream_feed(stream, bytes_of(chunk, size), error))
            return false;
    }
    return att_stream_break(stream, false, error) &&
           (att_stream_totals(stream).generation ||
            error_set(error, "too short to be an AMD thread trace"));
}

static bool read_trace(const char *path, const struct att_stream_options *options,
                       struct att_totals *totals, struct error *error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return error_set_errno(error, "%s", path);
    struct att_stream *stream = att_stream_create(options);
    bool read = stream ? feed_file(stream, descriptor, error) : error_no_memory(error);
    if (read)
        *totals = att_stream_totals(stream);
    att_stream_free(stream);
    close(descriptor);
    return read || error_prefix(error, "%s", path);
}

bool att_run(const struct arguments *arguments, struct selector *selector, const char *cut_prefix,
             struct error *error)
{
    struct listing listing = {.json = arguments_get(arguments, "json"),
                              .only_chosen = selector,
                              .folder = arguments_get(arguments, "output")};
    struct att_stream_options options = {.selector = selector,
                                         .cut_prefix = cut_prefix,
                                         .on_dispatch = print_dispatch,
                                         .on_cut = print_cut,
                                         .context = &listing};
    terminal_use_full_names(arguments_get(arguments, "full-names"));
    struct att_totals totals = {0};
    bool read = att_kernels_from_arguments(arguments, &options.kernels, error) &&
                read_trace(arguments->words[0], &options, &totals, error);
    kernel_map_free(options.kernels);
    if (!read)
        return false;
    if (listing.json)
        print_summary_json(&totals, selector);
    else
        print_summary_text(&totals, &listing);
    return true;
}
