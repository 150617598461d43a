/* Completion scripts, from the same descriptions as --help. */
#include <stdio.h>
#include <string.h>

#include "cli/commands.h"

#define LEVELS "calls digest replay full"
#define SHELLS "bash zsh"

/* All but the two functions that list the commands and their options. */
extern const char completion_bash[];

static void print_bash(void)
{
    printf("%s_kerntape_commands() {\n    names=(", completion_bash);
    commands_each (command)
        printf("'%s' ", command->name);
    printf(")\n    levels='" LEVELS "' shells='" SHELLS
           "'\n}\n\n_kerntape_options() {\n    case $1 in\n");
    commands_each (command) {
        printf("    '%s') runs_program=%s options='", command->name,
               command->runs_program ? "yes" : "''");
        command_each_option (option, command)
            printf(" --%s", option->name);
        printf("' ;;\n");
    }
    printf("    *) return 1 ;;\n    esac\n}\n");
}

/* Inside single quotes, in one of _arguments' specifications. */
static void print_zsh_text(const char *text)
{
    for (; *text; text++) {
        if (*text == '\'')
            fputs("'\\''", stdout);
        else
            printf("%s%c", strchr("[]:\\", *text) ? "\\" : "", *text);
    }
}

static const char *zsh_action(const char *value_name)
{
    static const char *const paths[] = {"DIR", "FILE", "PATH", "TAPE", "ELF@BASE"};
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++)
        if (strcmp(value_name, paths[i]) == 0)
            return "_files";
    return strcmp(value_name, "LEVEL") == 0 ? "(" LEVELS ")" : " ";
}

static void print_zsh_option(const struct command_option *option, bool by_letter)
{
    if (by_letter)
        printf("            '*-%c%s[", option->letter, option->value_name ? "+" : "");
    else
        printf("            '*--%s%s[", option->name, option->value_name ? "=" : "");
    print_zsh_text(option->help);
    putchar(']');
    if (option->value_name) {
        putchar(':');
        print_zsh_text(option->value_name);
        printf(":%s", zsh_action(option->value_name));
    }
    puts("' \\");
}

static void print_zsh_command(const struct command *command)
{
    int words = strchr(command->name, ' ') ? 2 : 1;
    printf("    '%s '*)\n        shift %d words\n        ((CURRENT -= %d))\n"
           "        _arguments -S \\\n",
           command->name, words, words);
    command_each_option (option, command) {
        print_zsh_option(option, false);
        if (option->letter)
            print_zsh_option(option, true);
    }
    printf("            '%s'\n        ;;\n", command->runs_program ? "(-)*::program:_normal"
                                             : strcmp(command->name, "completion") == 0
                                                 ? ":shell:(" SHELLS ")"
                                                 : "*:file:_files");
}

static void print_zsh(void)
{
    puts("#compdef kerntape\n# Made by `kerntape completion zsh`.\n\nlocal -a names=(");
    commands_each (command) {
        printf("    '%s:", command->name);
        print_zsh_text(command->summary);
        puts("'");
    }
    puts(")\n\ncase \"${words[2,CURRENT-1]} \" in\n"
         "    ' ' | 'help ')\n        names=(${(u)names/(#b)([a-z]##) [a-z]##:*/$match[1]})\n"
         "        _describe command names\n        ;;");
    commands_each (command)
        print_zsh_command(command);
    puts("    *)\n        names=(${${(M)names:#${words[CURRENT-1]} *}#* })\n"
         "        _describe command names\n        ;;\nesac");
}

static int run(const struct arguments *arguments)
{
    const char *shell = arguments->words[0];
    if (strcmp(shell, "bash") == 0)
        print_bash();
    else if (strcmp(shell, "zsh") == 0)
        print_zsh();
    else
        return command_failf("completion: '%s' is neither bash nor zsh", shell);
    return EXIT_SAME;
}

COMMAND(completion) = {
    .name = "completion",
    .order = 200,
    .usage = "bash|zsh",
    .summary = "print a completion script for your shell",
    .description = "The packages install both scripts. Elsewhere, source the one for bash, or save "
                   "the one for zsh as _kerntape in a folder of your fpath.",
    .example = "kerntape completion bash",
    .min_words = 1,
    .max_words = 1,
    .run = run,
};
