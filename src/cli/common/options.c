/* The options that the reporting commands share. */
#include <math.h>

#include "cli/common/report.h"
#include "cli/common/terminal.h"

const struct command_option tolerance_options[] = {
    {"rtol", 0, "X", "pass over floats that differ by at most X times A's value, plus --atol"},
    {"atol", 0, "X", "pass over floats that differ by at most X, plus what --rtol allows"},
    {0},
};

const struct command_option reading_options[] = {
    {"type", 0, "[ARGUMENT=]TYPE", "read every buffer, or one by name or index, as f32, bf16, ..."},
    {"full-names", 0, NULL, "do not shorten kernel names"},
    {0},
};

const struct command_option process_options[] = {
    {"process", 0, "N", "the Nth process of the tape, from 1"},
    {"rank", 0, "R", "the process with this rank in its job"},
    {0},
};

static bool parse_tolerance(const struct arguments *arguments, const char *name, double *value,
                            bool *given, struct error *error)
{
    const char *text = arguments_get(arguments, name);
    if (!text)
        return true;
    char *end;
    *value = strtod(text, &end);
    *given = true;
    bool parsed = end > text;
    end += strspn(end, " \t");
    if (*end == '%') {
        *value /= 100;
        end++;
    }
    return (parsed && !end[strspn(end, " \t\r\n")] && isfinite(*value) && *value >= 0) ||
           error_set(error, "--%s: '%s' is not a tolerance such as 1e-5", name, text);
}

bool tolerance_from_arguments(const struct arguments *arguments, struct tolerance *tolerance,
                              struct error *error)
{
    *tolerance = (struct tolerance){0};
    return parse_tolerance(arguments, "rtol", &tolerance->relative, &tolerance->given, error) &&
           parse_tolerance(arguments, "atol", &tolerance->absolute, &tolerance->given, error);
}

bool reading_from_arguments(const struct arguments *arguments, struct type_overrides *types,
                            struct error *error)
{
    terminal_use_full_names(arguments_get(arguments, "full-names"));
    for (size_t i = 0; i < arguments->option_count; i++)
        if (strcmp(arguments->options[i].name, "type") == 0 &&
            !type_overrides_parse(arguments->options[i].value, types, error))
            return false;
    return true;
}

bool process_from_arguments(const struct arguments *arguments, const struct tape *tape,
                            size_t *process, struct error *error)
{
    const char *index = arguments_get(arguments, "process");
    const char *rank = arguments_get(arguments, "rank");
    *process = EVERY_PROCESS;
    if (!index && !rank)
        return true;
    if (index && rank)
        return error_set(error, "give --process or --rank, not both");
    uint64_t number;
    if (!text_parse_count(index ?: rank, &number, error))
        return error_prefix(error, "--%s", index ? "process" : "rank");
    for (*process = 0; *process < tape_process_count(tape); ++*process) {
        int32_t own_rank = tape_process(tape, *process)->rank;
        if (index ? number == *process + 1 : own_rank >= 0 && number == (uint64_t)own_rank)
            return true;
    }
    return error_set(error, "%s: there is no %s %s among its %s", tape_path(tape),
                     index ? "process" : "rank", text_count(number).text,
                     text_counted(tape_process_count(tape), "process", "processes").text);
}
