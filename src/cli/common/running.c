#include "cli/common/running.h"

#include <stdlib.h>

#include "capture/options.h"
#include "cli/common/terminal.h"

struct command_option running_passed_options[CAPTURE_OPTIONS + 1];

static bool is_window(const struct capture_option *option)
{
    return strncmp(option->flag, "only-", strlen("only-")) == 0;
}

__attribute__((constructor)) static void list_passed_options(void)
{
    static const char *const others[] = {"exact",    "serialize",  "fill",      "max-size",
                                         "patience", "no-context", "step-range"};
    struct command_option *next = running_passed_options;
    for (const struct capture_option *option = capture_option_table; option->flag; option++) {
        bool is_passed = is_window(option);
        for (size_t i = 0; i < COUNT_OF(others); i++)
            is_passed |= strcmp(option->flag, others[i]) == 0;
        if (is_passed)
            *next++ = (struct command_option){option->flag, 0, option->value_name, option->help};
    }
}

bool running_pass_options(const struct arguments *arguments, struct buffer *passed,
                          struct error *error)
{
    for (const struct command_option *option = running_passed_options; option->name; option++) {
        const char *value = arguments_get(arguments, option->name);
        if (value)
            run_options_add(passed, option->name, option->value_name ? value : NULL);
    }
    return !passed->failed || error_no_memory(error);
}

bool running_has_window(const struct arguments *arguments)
{
    for (const struct capture_option *option = capture_option_table; option->flag; option++)
        if (is_window(option) &&
            (arguments_get(arguments, option->flag) || getenv(option->variable)))
            return true;
    return false;
}

void running_show_progress(const struct run *run, unsigned seconds)
{
    if (run)
        terminal_progress("Run %u%s: %u s", run->number, run->purpose ?: "", seconds);
    else
        terminal_progress_clear();
}
