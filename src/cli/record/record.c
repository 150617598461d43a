#include <libgen.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/file.h"
#include "capture/options.h"
#include "cli/common/program.h"
#include "cli/common/selector.h"
#include "cli/record/choices.h"

static const struct command_option call_options[] = {
    {"log", 0, NULL, "print each call on stderr as it is made"},
    {"driver", 0, "PATH", "send the program's calls to this driver library"},
    {"override-compute-capability", 0, "X.Y", "report this compute capability to the program"},
    {0},
};

static struct command_option recording_options[CAPTURE_OPTIONS + 1];

__attribute__((constructor)) static void list_recording_options(void)
{
    for (size_t i = 0; i < CAPTURE_OPTIONS; i++) {
        const struct capture_option *option = &capture_option_table[i];
        recording_options[i] =
            (struct command_option){option->flag, 0, option->value_name, option->help};
    }
}

static bool export_recording_options(const struct arguments *arguments, struct error *error)
{
    for (const struct capture_option *option = capture_option_table; option->flag; option++) {
        const char *value = arguments_get(arguments, option->flag);
        if (value && option->value_name && !*value)
            return error_set(error, "--%s: the value is empty", option->flag);
        if (value)
            setenv(option->variable, option->value_name ? value : "1", 1);
    }
    struct capture_options options;
    return capture_options_from_environment(&options, error);
}

static bool export_driver(const char *driver, struct error *error)
{
    char path[PATH_MAX];
    struct stat status;
    if (!realpath(driver, path) || stat(path, &status) != 0)
        return error_set_errno(error, "--driver: %s", driver);
    if (!S_ISREG(status.st_mode))
        return error_set(error, "--driver: %s: name the library's file", driver);
    setenv("KERNTAPE_DRIVER", path, 1);
    return program_append_variable("LD_LIBRARY_PATH", dirname(path), error);
}

static bool export_capability(const char *text, struct error *error)
{
    size_t major = strspn(text, "0123456789");
    size_t minor = text[major] == '.' ? strspn(text + major + 1, "0123456789") : 0;
    if (!major || !minor || major > 3 || minor > 3 || text[major + 1 + minor])
        return error_set(error, "--override-compute-capability: '%s' is not of the form 8.6", text);
    setenv("KERNTAPE_COMPUTE_CAPABILITY", text, 1);
    return true;
}

static bool export_call_options(const struct arguments *arguments, struct error *error)
{
    const char *driver = arguments_get(arguments, "driver");
    const char *capability = arguments_get(arguments, "override-compute-capability");
    if (arguments_get(arguments, "log"))
        setenv("KERNTAPE_LOG", "1", 1);
    return (!driver || export_driver(driver, error)) &&
           (!capability || export_capability(capability, error));
}

/* The loader splits LD_PRELOAD at spaces, and its search path at colons alone. */
static bool export_library(struct error *error)
{
    static const char name[] = "libkerntape.so";
    char path[PATH_MAX];
    if (!program_find_library(name, path, error))
        return false;
    if (strchr(path, ':'))
        return error_set(error, "%s: a library cannot be preloaded from a path with a colon", path);
    setenv("NVTX_INJECTION64_PATH", path, 0);
    if (!strchr(path, ' '))
        return program_append_variable("LD_PRELOAD", path, error);
    return program_append_variable("LD_LIBRARY_PATH", dirname(path), error) &&
           program_append_variable("LD_PRELOAD", name, error);
}

static int run(const struct arguments *arguments)
{
    struct error error;
    if (!export_recording_options(arguments, &error) || !export_call_options(arguments, &error) ||
        !selector_export(arguments, &error) || !export_library(&error))
        return command_fail(&error);
    return program_run_command(arguments, "the program made no GPU call",
                               record_report_unmet_choices);
}

COMMAND(record) = {
    .name = "record",
    .order = 10,
    .usage = "[OPTIONS] -- PROGRAM...",
    .summary = "run a program, and record what it does on the GPU",
    .description =
        "Runs an unmodified CUDA, HIP or OpenCL program, and exits with its status. The tape gets "
        "its calls, its modules and what each operation wrote. Launches that a selector chooses "
        "also get their memory before and after.",
    .example = "kerntape record -o a.tape -- python train.py",
    .options = {program_output_options, recording_options, selector_options, call_options},
    .min_words = 1,
    .runs_program = true,
    .run = run,
};
