#include <string.h>

#include "cli/commands.h"
#include "cli/common/terminal.h"

#define WIDTH 80
#define OPTION_COLUMN 28

/* Goes on from `column`, and indents later lines. */
static void print_wrapped(const char *text, int column, int indent)
{
    for (bool first = true; *text; first = false) {
        int length = (int)strcspn(text, " ");
        if (!first && column + 1 + length > WIDTH)
            column = printf("\n%*s", indent, "") - 1;
        else if (!first)
            column += printf(" ");
        column += printf("%.*s", length, text);
        text += length + strspn(text + length, " ");
    }
    putchar('\n');
}

void help_print_overview(void)
{
    puts("kerntape is " COMMAND_SUMMARY ".\n");
    terminal_printf(STYLE_STRONG, "Usage:");
    puts(" kerntape COMMAND [OPTIONS]\n");
    commands_each (command) {
        terminal_printf(STYLE_STRONG, "  %-12s", command->name);
        print_wrapped(command->summary, 14, 14);
        printf("%14s", "");
        terminal_printf(STYLE_FAINT, "%s", command->example);
        putchar('\n');
    }
    puts("\nExit status: 0 same or nothing found, 1 different or found, 2 bad usage or input,\n"
         "3 inconclusive. 'kerntape COMMAND --help' lists a command's options.");
}

static void print_option(const struct command_option *option)
{
    int column = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
    column +=
        printf("--%s%s%s", option->name, option->value_name ? " " : "", option->value_name ?: "");
    if (column + 2 > OPTION_COLUMN)
        column = printf("\n") - 1;
    printf("%*s", OPTION_COLUMN - column, "");
    print_wrapped(option->help, OPTION_COLUMN, OPTION_COLUMN);
}

void help_print_command(const struct command *command)
{
    terminal_printf(STYLE_STRONG, "Usage:");
    printf(" kerntape %s %s\n\n", command->name, command->usage);
    print_wrapped(command->description, 0, 0);
    terminal_printf(STYLE_STRONG, "\nOptions:\n");
    command_each_option (option, command)
        print_option(option);
    terminal_printf(STYLE_STRONG, "\nExample:\n");
    printf("  %s\n", command->example);
}

static int run(const struct arguments *arguments)
{
    struct error error;
    const char *folder = arguments_get(arguments, "man");
    if (folder)
        return manual_write(folder, &error) ? EXIT_SAME : command_fail(&error);
    if (arguments->word_count == 0) {
        help_print_overview();
        return EXIT_SAME;
    }
    int used;
    const struct command *command = command_find(arguments->words, &used, &error);
    if (!command)
        return command_fail(&error);
    help_print_command(command);
    return EXIT_SAME;
}

static const struct command_option help_options[] = {
    {"man", 0, "DIR", "write the manual pages to this folder"},
    {0},
};

COMMAND(help) = {
    .name = "help",
    .order = 210,
    .usage = "[COMMAND]",
    .summary = "list the commands, or describe one",
    .description = "Lists the commands, each with an example, or gives one command's options.",
    .example = "kerntape help record",
    .options = {help_options},
    .max_words = 2,
    .run = run,
};
