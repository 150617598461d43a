#include <stdlib.h>
#include <string.h>

#include "cli/common/program.h"
#include "cli/common/selector.h"
#include "watch/environment.h"
#include "watch/options.h"

static const struct command_option watch_options[] = {
    {"sampling-period", 0, "CYCLES", "NVIDIA: cycles between samples (1M)"},
    {"launches-only", 0, NULL, "NVIDIA: time the launches, and take no samples"},
    {"cupti", 0, "PATH", "NVIDIA: the CUPTI library, if not the program's own"},
    {"att-buffer-size", 0, "SIZE", "AMD: the size of the GPU's trace buffer (128M)"},
    {"att-shader-engine-mask", 0, "MASK", "AMD: the shader engines to trace (0x1)"},
    {"att-target-cu", 0, "N", "AMD: the compute unit whose instructions are traced (1)"},
    {"att-simd-select", 0, "N", "AMD: its SIMDs, as a mask on gfx9 and a number later (0xF)"},
    {"rocprofiler-sdk", 0, "PATH", "AMD: the SDK's library, if not ROCm's own"},
    {0},
};

static bool export_option(const struct command_option *option, const char *value,
                          struct error *error)
{
    if (!option->value_name)
        return watch_option_export(option->name, "1", error);
    if (!*value)
        return error_set(error, "--%s is empty", option->name);
    if (strcmp(option->value_name, "PATH") != 0)
        return watch_option_export(option->name, value, error);
    char absolute[PATH_MAX];
    return realpath(value, absolute) ? watch_option_export(option->name, absolute, error)
                                     : error_set_errno(error, "--%s: %s", option->name, value);
}

static int run(const struct arguments *arguments)
{
    struct error error;
    for (const struct command_option *option = watch_options; option->name; option++) {
        const char *value = arguments_get(arguments, option->name);
        if (value && !export_option(option, value, &error))
            return command_fail(&error);
    }
    char library[PATH_MAX];
    struct watch_options options;
    if (!selector_export(arguments, &error) || !watch_options_from_environment(&options, &error) ||
        !program_find_library("libkerntape-watch.so", library, &error) ||
        !watch_environment_prepare(library, options.rocprofiler_sdk, &error))
        return command_fail(&error);
    return program_run_command(
        arguments, "the program made no CUDA or ROCm call, and OpenCL needs record", NULL);
}

COMMAND(watch) = {
    .name = "watch",
    .order = 80,
    .usage = "[-o TAPE] [SELECTOR] -- PROGRAM...",
    .summary = "time and trace kernels without intercepting or serialising a launch",
    .description =
        "Runs an unmodified program, and exits with its status. On NVIDIA the tape gets each "
        "launch's time, and samples of the chosen kernels by instruction and stall reason. On AMD "
        "it gets each dispatch, and a thread trace of the chosen ones. It sees CUDA and HIP; for "
        "OpenCL, use record.",
    .example = "kerntape watch -o run.tape -k attention -- python train.py",
    .options = {program_output_options, selector_options, watch_options},
    .min_words = 1,
    .runs_program = true,
    .run = run,
};
