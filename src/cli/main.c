#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/ranges.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/common/terminal.h"

/* Reports print launch 1,500, which an option that takes one number reads as 1500. */
static void warn_of_ambiguous_lists(const struct command *command,
                                    const struct arguments *arguments)
{
    command_each_option (option, command) {
        for (size_t i = 0; i < arguments->option_count; i++) {
            const struct given_option *given = &arguments->options[i];
            if (given->name != option->name || strcmp(option->value_name ?: "", "RANGES") != 0 ||
                !ranges_are_ambiguous(given->value))
                continue;
            struct error warning;
            error_format(&warning,
                         "--%s %.100s is read as a list: for one number leave the comma out, and "
                         "for a list put a space after it",
                         given->name, given->value);
            text_warn(warning.message);
        }
    }
}

static int run_command(char **words)
{
    struct error error;
    int used;
    const struct command *command = command_find(words, &used, &error);
    if (!command)
        return command_fail(&error);
    struct arguments arguments;
    int status = EXIT_SAME;
    if (!command_parse(command, words + used, &arguments, &error)) {
        status = command_fail(&error);
    } else if (arguments_get(&arguments, "help")) {
        help_print_command(command);
    } else {
        warn_of_ambiguous_lists(command, &arguments);
        terminal_show_reading();
        status = command->run(&arguments);
        terminal_progress_clear();
    }
    free(arguments.options);
    return status;
}

static int run(char **words)
{
    if (!words[0]) {
        help_print_overview();
        return EXIT_BAD_INPUT;
    }
    if (strcmp(words[0], "--version") == 0 || strcmp(words[0], "-V") == 0 ||
        strcmp(words[0], "version") == 0) {
        puts("kerntape " KERNTAPE_VERSION);
        return EXIT_SAME;
    }
    if (strcmp(words[0], "--help") == 0 || strcmp(words[0], "-h") == 0)
        words[0] = "help";
    return run_command(words);
}

/* A reader that has left, such as `head`, has had all that it wanted. */
static bool reader_has_left(void)
{
    struct pollfd output = {.fd = STDOUT_FILENO};
    return poll(&output, 1, 0) == 1 && output.revents & (POLLERR | POLLHUP);
}

int main(int count, char **words)
{
    int status = run(words + (count > 0));
    int cause = fflush(stdout) == 0 ? 0 : errno;
    if (!ferror(stdout) || status == EXIT_BAD_INPUT || reader_has_left())
        return status;
    return command_failf("standard output: %s", cause ? strerror(cause) : "could not be written");
}
