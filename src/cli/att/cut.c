#include "base/output.h"
#include "cli/att/att.h"
#include "cli/common/selector.h"

static const struct command_option output_options[] = {
    {"output", 'o', "DIR", "the folder for the cuts, which must be new or empty"},
    {0},
};

/* A trace that has rocprofv3's name passes on its agent and engine. Others get zeros. */
static bool name_cuts(char prefix[PATH_MAX], const char *folder, const char *trace,
                      struct error *error)
{
    static const char engine_label[] = "_shader_engine_";
    const char *name = basename(trace), *engine = strstr(name, engine_label);
    if (engine) {
        engine += strlen(engine_label);
        int length = (int)(engine - name + strspn(engine, "0123456789"));
        return path_format(prefix, error, "%s/%.*s", folder, length, name);
    }
    int length = (int)((strrchr(name, '.') ?: name + strlen(name)) - name);
    return path_format(prefix, error, "%s/%.*s_0%s0", folder, length, name, engine_label);
}

static int run(const struct arguments *arguments)
{
    const char *folder = arguments_get(arguments, "output");
    if (!folder)
        return command_failf("att cut: name a folder for the cuts with -o DIR");
    struct error error;
    char prefix[PATH_MAX];
    struct output output = {0};
    struct selector *selector =
        selector_from_arguments(arguments, SELECTOR_FIRST_ITERATION, &error);
    bool written = selector && output_begin_folder(&output, folder, &error) &&
                   name_cuts(prefix, output.draft, arguments->words[0], &error) &&
                   att_run(arguments, selector, prefix, &error);
    selector_free(selector);
    return output_end(&output, written, &error) ? EXIT_SAME : command_fail(&error);
}

COMMAND(att_cut) = {
    .name = "att cut",
    .order = 91,
    .usage = "FILE -o DIR [--code-object ELF@BASE] [--symbol NAME=ADDRESS[+SIZE]] [SELECTOR]",
    .summary = "cut chosen dispatches out of an AMD thread trace",
    .description =
        "Writes one standalone .att file for each chosen stretch, with all of its waves. "
        "Without an iteration range it takes the first launch of each kernel, as "
        "rocprofv3 does. With no code object or symbol, a kernel's name is its entry "
        "address.",
    .example = "kerntape att cut trace.att -o cuts --symbol gemm=0x7f3a00001600 -k gemm "
               "--kernel-iteration-range 5-8",
    .options = {output_options, att_options, selector_options},
    .min_words = 1,
    .max_words = 1,
    .run = run,
};
