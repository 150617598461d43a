#include "cli/att/att.h"

static int run(const struct arguments *arguments)
{
    struct error error;
    return att_run(arguments, NULL, NULL, &error) ? EXIT_SAME : command_fail(&error);
}

COMMAND(att_scan) = {
    .name = "att scan",
    .order = 90,
    .usage = "FILE [--code-object ELF@BASE] [--symbol NAME=ADDRESS[+SIZE]] [--json]",
    .summary = "list the dispatches and waves in an AMD thread trace",
    .description =
        "Reads a gfx9, gfx11 or gfx12 thread trace (.att) of one shader engine. For each "
        "dispatch it prints the entry address, the waves, and the shader cycles from "
        "the first wave's start to the last one's end.",
    .example = "kerntape att scan trace.att --code-object kernels.hsaco@0x7f3a00000000",
    .options = {att_options},
    .min_words = 1,
    .max_words = 1,
    .run = run,
};
