#include "cli/dump/dump.h"

#include <sys/stat.h>

#include "base/output.h"
#include "cli/common/report.h"
#include "cli/common/terminal.h"
#include "tape/import.h"

struct request {
    const char *input, *folder;
    struct output output;
    struct buffer summary; /* printed once the output is in place */
    uint64_t launch;       /* 0: none */
    bool only_arrays;
    struct type_overrides types;
};

static void summarize(struct request *request, const struct dump *dump, bool of_tape)
{
    struct buffer *text = &request->summary;
    text_append_safe(text, bytes_of_text(request->folder), false);
    text_append_safe(text, bytes_of_text(dump->folder + strlen(request->output.draft)), false);
    buffer_printf(text, ": ");
    if (dump->only_arrays) {
        buffer_printf(text, "%s, listed in index.json\n",
                      text_counted(dump->arrays, ".npy file", ".npy files").text);
        return;
    }
    if (of_tape)
        buffer_printf(text, "%s in log.txt, ", text_counted(dump->calls, "call", "calls").text);
    if (dump->arrays)
        buffer_printf(text, "%s, ", text_counted(dump->arrays, ".npy file", ".npy files").text);
    buffer_printf(text, "%s with %s, listed in index.txt\n",
                  text_counted(dump->objects, "code object", "code objects").text,
                  text_counted(dump->kernels, "kernel", "kernels").text);
}

static bool read_launch(const struct request *request, const struct tape *tape, size_t process,
                        struct launch_history *history, struct error *error)
{
    if (!launch_history_read(tape, process, request->launch, &request->types, history, error))
        return false;
    return history->op->snapshot_count || !history->buffers.list.count ||
           error_set(error,
                     "%s: the values of launch %lu were not stored: record again with --launch %lu",
                     request->input, request->launch, request->launch);
}

static bool write_process(struct request *request, const struct tape *tape, size_t process,
                          const char *folder, struct error *error)
{
    struct launch_history history = {0};
    struct view view = {0};
    bool written = (!request->launch || read_launch(request, tape, process, &history, error)) &&
                   view_open(&view, tape, process, error);
    if (written) {
        struct dump dump;
        json_t *launch = request->launch ? json_object() : NULL;
        written = dump_open(&dump, request->input, folder, request->only_arrays, error) &&
                  (!launch || dump_buffers(&dump, &history, launch, error)) &&
                  (request->only_arrays || dump_process(&dump, &view, error));
        written = dump_close(&dump, launch, written ? error : NULL) && written;
        if (written)
            summarize(request, &dump, true);
    }
    view_close(&view);
    launch_history_free(&history);
    return written;
}

static bool write_processes(struct request *request, const struct tape *tape, size_t chosen,
                            struct error *error)
{
    size_t count = tape_process_count(tape);
    if (count == 0)
        return error_set(error, "%s: the run made no GPU call", request->input);
    if (count == 1 || chosen != EVERY_PROCESS)
        return write_process(request, tape, count == 1 ? 0 : chosen, request->output.draft, error);
    if (request->launch)
        return error_set(error, "%s: it has %zu processes: choose one with --process or --rank",
                         request->input, count);
    bool written = true;
    for (size_t i = 0; written && i < count; i++) {
        char folder[PATH_MAX];
        written = path_format(folder, error, "%s/%s", request->output.draft,
                              basename(tape_process_folder(tape, i))) &&
                  write_process(request, tape, i, folder, error);
    }
    return written;
}

static bool write_tape(struct request *request, const struct arguments *arguments,
                       struct error *error)
{
    struct tape *tape = tape_open(request->input, error);
    size_t process;
    bool written = tape && process_from_arguments(arguments, tape, &process, error) &&
                   write_processes(request, tape, process, error);
    tape_close(tape);
    return written;
}

static bool count_container(struct bytes container, void *count, struct error *error)
{
    (void)error;
    *(size_t *)count += container.size > 0;
    return true;
}

static bool write_binary(struct request *request, struct bytes file, struct error *error)
{
    size_t containers = 0;
    if (request->launch)
        return error_set(error, "%s: --launch needs a tape, and this is not one", request->input);
    if (!code_split(file, count_container, &containers, error))
        return error_prefix(error, "%s", request->input);
    if (!containers)
        return error_set(error, "%s: it holds no GPU code", request->input);
    struct dump dump;
    bool written = dump_open(&dump, request->input, request->output.draft, false, error) &&
                   dump_binary(&dump, file, error);
    written = dump_close(&dump, NULL, written ? error : NULL) && written;
    if (written)
        summarize(request, &dump, false);
    return written;
}

static bool write_input(struct request *request, const struct arguments *arguments,
                        struct error *error)
{
    struct stat status;
    if (stat(request->input, &status) == 0 && S_ISDIR(status.st_mode))
        return write_tape(request, arguments, error);
    struct bytes file;
    if (!file_map(request->input, &file, error))
        return false;
    bool written = tape_import_recognizes(file) ? write_tape(request, arguments, error)
                                                : write_binary(request, file, error);
    file_unmap(file);
    return written;
}

static int run_dump(const struct arguments *arguments)
{
    struct request request = {arguments->words[0], .folder = arguments_get(arguments, "output")};
    const char *launch = arguments_get(arguments, "launch");
    struct error error;
    if (!request.folder)
        return command_failf("dump: name the folder to write with -o DIR");
    if (launch && (!text_parse_count(launch, &request.launch, NULL) || !request.launch))
        return command_failf("--launch: '%s' is not a launch's number; they count from 1", launch);
    request.only_arrays = arguments_get(arguments, "arrays");
    if (request.only_arrays && !launch)
        return command_failf("--arrays: say which launch, with --launch N");
    bool written = reading_from_arguments(arguments, &request.types, &error) &&
                   output_begin_folder(&request.output, request.folder, &error) &&
                   write_input(&request, arguments, &error);
    written = output_end(&request.output, written, &error);
    type_overrides_free(&request.types);
    terminal_progress_clear();
    if (written && !request.summary.failed)
        fwrite(request.summary.data, 1, request.summary.size, stdout);
    buffer_free(&request.summary);
    return written ? EXIT_SAME : command_fail(&error);
}

static const struct command_option options[] = {
    {"output", 'o', "DIR", "the folder to write, which must be new or empty"},
    {"launch", 0, "N", "also write this launch's buffers, before and after, as .npy files"},
    {"arrays", 0, NULL, "write those buffers alone, each tensor in its own shape"},
    {0},
};

COMMAND(dump) = {
    .name = "dump",
    .order = 70,
    .usage = "TAPE_OR_BINARY -o DIR [--launch N [--arrays]]",
    .summary = "write out the call log, every module unpacked, and a launch's buffers",
    .description = "Writes the call log as log.txt, and each module as PTX, cubin, AMD ELF, SPIR-V "
                   "or source, with an index of kernels, architectures and arguments. In place of "
                   "a tape it takes an executable, a library, a fat binary or a bundle.",
    .example = "kerntape dump run.tape -o run.dump --launch 798",
    .options = {options, reading_options, process_options},
    .min_words = 1,
    .max_words = 1,
    .run = run_dump,
};
