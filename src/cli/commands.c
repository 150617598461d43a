/* Reads a command line. Names are taken whole, so that adding one never breaks a script. */
#include "cli/commands.h"

#include <sys/stat.h>
#include <unistd.h>

#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "base/text.h"
#include "cli/common/terminal.h"

#define MAX_COMMANDS 64
#define MAX_NAME 64

extern const struct command *const __start_commands[], *const __stop_commands[];

static int compare_commands(const void *a, const void *b)
{
    return (*(const struct command *const *)a)->order - (*(const struct command *const *)b)->order;
}

const struct command *const *commands_all(void)
{
    static const struct command *sorted[MAX_COMMANDS + 1];
    if (!sorted[0]) {
        size_t count = MIN((size_t)(__stop_commands - __start_commands), MAX_COMMANDS);
        memcpy(sorted, __start_commands, count * sizeof *sorted);
        qsort(sorted, count, sizeof *sorted, compare_commands);
    }
    return sorted;
}

const struct command_option *command_option_at(const struct command *command, size_t index)
{
    static const struct command_option help = {"help", 'h', NULL, "print this help"};
    for (size_t i = 0; i < COUNT_OF(command->options) && command->options[i]; i++)
        for (const struct command_option *option = command->options[i]; option->name; option++)
            if (index-- == 0)
                return option;
    return index == 0 ? &help : NULL;
}

const char *arguments_get(const struct arguments *arguments, const char *name)
{
    for (size_t i = arguments->option_count; i-- > 0;)
        if (strcmp(arguments->options[i].name, name) == 0)
            return arguments->options[i].value;
    return NULL;
}

int command_fail(const struct error *error)
{
    terminal_progress_clear();
    fflush(stdout);
    fputs("kerntape: ", stderr);
    text_print_safe(stderr, error->message);
    fputc('\n', stderr);
    return EXIT_BAD_INPUT;
}

int command_failf(const char *format, ...)
{
    struct error error;
    va_list values;
    va_start(values, format);
    vsnprintf(error.message, sizeof error.message, format, values);
    va_end(values);
    return command_fail(&error);
}

/* Letters added, dropped, changed or swapped, whatever their case. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t a_length = strnlen(a, MAX_NAME), b_length = strnlen(b, MAX_NAME);
    size_t steps[MAX_NAME + 1][MAX_NAME + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            size_t least = i + j;
            if (i && j)
                least = MIN(MIN(steps[i - 1][j], steps[i][j - 1]) + 1,
                            steps[i - 1][j - 1] + (tolower((unsigned char)a[i - 1]) != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                least = MIN(least, steps[i - 2][j - 2] + 1);
            steps[i][j] = least;
        }
    }
    return steps[a_length][b_length];
}

struct guess {
    const char *name;
    size_t distance;
};

/* A name is near if it is a slip or two away, or if what was typed is a good part of it. */
static void consider(struct guess *best, const char *typed, const char *name)
{
    size_t length = strlen(typed), distance = edit_distance(typed, name);
    size_t allowed = length <= 5 ? 1 : 2;
    if (length >= 3 && strstr(name, typed))
        distance = MIN(distance, allowed);
    if (distance <= allowed && (!best->name || distance < best->distance))
        *best = (struct guess){name, distance};
}

const struct command *command_find(char *const *words, int *used, struct error *error)
{
    char both[2 * MAX_NAME];
    snprintf(both, sizeof both, "%s %s", words[0], words[1] ?: "");
    struct guess guess = {0};
    struct buffer group = {0};
    commands_each (command) {
        size_t first_length = strcspn(command->name, " ");
        *used = command->name[first_length] ? 2 : 1;
        const char *typed = *used == 2 ? both : words[0];
        if (strcmp(command->name, typed) == 0) {
            buffer_free(&group);
            return command;
        }
        consider(&guess, typed, command->name);
        consider(&guess, words[0], command->name);
        if (strncmp(command->name, both, first_length + 1) == 0)
            buffer_printf(&group, "%s'%s'", group.size ? " or " : "", command->name);
    }
    if (group.size)
        error_format(error, "'%s' needs a second word: %s", words[0], (const char *)group.data);
    else if (guess.name)
        error_format(error, "unknown command '%s'; did you mean '%s'?", words[0], guess.name);
    else
        error_format(error, "unknown command '%s'; 'kerntape --help' lists them", words[0]);
    buffer_free(&group);
    return NULL;
}

/* Word processors turn two hyphens into a dash, which would pass for a file's name. */
static size_t dashes_in(const char *word)
{
    bool is_dash = strncmp(word, "\u2013", 3) == 0 || strncmp(word, "\u2014", 3) == 0;
    size_t length = is_dash ? 3 : 0;
    return length + strspn(word + length, "-");
}

static bool refuse_option(const struct command *command, const char *word, struct error *error)
{
    char typed[MAX_NAME];
    const char *name = word + dashes_in(word);
    snprintf(typed, sizeof typed, "%.*s", (int)strcspn(name, "="), name);
    struct guess guess = {0};
    command_each_option (option, command)
        consider(&guess, typed, option->name);
    if (guess.name)
        return error_set(error, "unknown option '%s'; did you mean '--%s'?", word, guess.name);
    return error_set(error, "unknown option '%s'; 'kerntape %s --help' lists them", word,
                     command->name);
}

/* Also gives the value, where the word holds one. */
static const struct command_option *find_option(const struct command *command, const char *word,
                                                const char **value)
{
    command_each_option (option, command) {
        size_t length = strlen(option->name);
        const char *rest = NULL;
        if (word[1] == '-' && strncmp(word + 2, option->name, length) == 0)
            rest = word + 2 + length;
        else if (word[1] == option->letter)
            rest = word + 2;
        bool is_joined = word[1] != '-' && option->value_name;
        if (rest && (!*rest || *rest == '=' || is_joined)) {
            *value = *rest ? rest + (*rest == '=') : NULL;
            return option;
        }
    }
    return NULL;
}

/* Takes the option at *next, and its value. */
static bool take_option(const struct command *command, char ***next, struct given_option *given,
                        struct error *error)
{
    const char *word = *(*next)++, *value;
    const struct command_option *option = find_option(command, word, &value);
    if (!option)
        return refuse_option(command, word, error);
    if (value && !option->value_name)
        return error_set(error, "'--%s' takes no value", option->name);
    if (!value && option->value_name) {
        if (!**next || strcmp(**next, "--") == 0)
            return error_set(error, "%s must follow '%s'", option->value_name, word);
        value = *(*next)++;
    }
    *given = (struct given_option){option->name, value ?: ""};
    return true;
}

static bool looks_like_tape(const char *word)
{
    struct stat status;
    return stat(word, &status) == 0 ? S_ISDIR(status.st_mode) || access(word, X_OK) != 0
                                    : strstr(word, ".tape") != NULL;
}

bool command_parse(const struct command *command, char **words, struct arguments *arguments,
                   struct error *error)
{
    size_t count = 0;
    while (words[count])
        count++;
    *arguments = (struct arguments){calloc(count + 1, sizeof *arguments->options), .words = words};
    if (!arguments->options)
        return error_no_memory(error);
    bool takes_options = true;
    for (char **next = words; *next;) {
        if (takes_options && strcmp(*next, "--") == 0) {
            takes_options = false;
            next++;
        } else if (takes_options && dashes_in(*next) && (*next)[1]) {
            if (!take_option(command, &next, &arguments->options[arguments->option_count++], error))
                return error_prefix(error, "%s", command->name);
        } else {
            arguments->names_tape |= command->takes_tape_instead && takes_options &&
                                     !arguments->word_count && looks_like_tape(*next);
            words[arguments->word_count++] = *next++;
            takes_options &= !command->runs_program || arguments->names_tape;
        }
    }
    words[arguments->word_count] = NULL;
    bool too_many = !command->runs_program && arguments->word_count > command->max_words;
    if (!arguments_get(arguments, "help") &&
        (arguments->word_count < command->min_words || too_many))
        return error_set(error, "usage: kerntape %s %s", command->name, command->usage);
    return true;
}
