#include "cli/common/terminal.h"

#include <stdarg.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/map.h"
#include "base/numbers.h"
#include "base/ranges.h"
#include "base/text.h"
#include "tape/checksum.h"
#include "tape/reader.h"

enum {
    SHORT_NAME = 72, /* longer names lose template arguments, innermost first */
    MAX_TEMPLATE_DEPTH = 4,
};

#define ERASE_LINE "\r\033[K"

static bool full_names, progress_shown;
static uint64_t quiet_until; /* for the progress of reading */

static bool is_capable_terminal(FILE *stream)
{
    const char *kind = getenv("TERM");
    return isatty(fileno(stream)) && !(kind && strcmp(kind, "dumb") == 0);
}

const char *terminal_style(enum style style)
{
    static const char *const sequences[] = {
        [STYLE_PLAIN] = "\033[0m",   [STYLE_STRONG] = "\033[1m", [STYLE_FAINT] = "\033[2m",
        [STYLE_GOOD] = "\033[1;32m", [STYLE_BAD] = "\033[1;31m", [STYLE_UNSURE] = "\033[1;33m",
    };
    static int coloured = -1;
    if (coloured < 0)
        coloured = is_capable_terminal(stdout) && !*(getenv("NO_COLOR") ?: "");
    return coloured ? sequences[style] : "";
}

void terminal_printf(enum style style, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    fputs(terminal_style(style), stdout);
    vprintf(format, values);
    fputs(terminal_style(STYLE_PLAIN), stdout);
    va_end(values);
}

void terminal_progress(const char *format, ...)
{
    if (!is_capable_terminal(stderr))
        return;
    char line[256];
    struct winsize size = {0};
    ioctl(fileno(stderr), TIOCGWINSZ, &size);
    va_list values;
    va_start(values, format);
    /* A line that wrapped could not be rewritten. */
    vsnprintf(line, MIN(sizeof line, size.ws_col ?: 80U), format, values);
    va_end(values);
    fputs(ERASE_LINE, stderr);
    text_print_safe(stderr, line);
    progress_shown = true;
    quiet_until = clock_now() + SECOND;
}

/*
 * A report may print at any moment. So the line is erased from stdout's buffer, which a terminal
 * gets only with the next whole line.
 */
static void show_reading(uint64_t operations)
{
    static size_t waiting; /* the bytes of that erasure */
    size_t pending = isatty(STDOUT_FILENO) ? __fpending(stdout) : 0;
    if (clock_now() < quiet_until || (pending && pending != waiting))
        return;
    terminal_progress("Reading: %s operations", text_count(operations).text);
    quiet_until = clock_now() + SECOND / 10;
    if (!pending && isatty(fileno(stdout)))
        waiting = printf(ERASE_LINE);
}

void terminal_show_reading(void)
{
    quiet_until = clock_now() + SECOND / 4;
    /* Whatever reads a pipe may be printing on the same terminal. */
    struct stat output;
    if (is_capable_terminal(stderr) && fstat(STDOUT_FILENO, &output) == 0 &&
        !S_ISFIFO(output.st_mode))
        tape_report_progress(show_reading);
}

void terminal_progress_clear(void)
{
    if (progress_shown)
        fputs(ERASE_LINE, stderr);
    progress_shown = false;
}

/* The name's length without the parameter list at its end. */
static size_t length_before_parameters(const char *name)
{
    size_t length = strlen(name);
    if (!length || name[length - 1] != ')')
        return length;
    for (size_t at = length, depth = 0; at-- > 1;) {
        depth += name[at] == ')';
        if (name[at] == '(' && --depth == 0)
            return at;
    }
    return length;
}

static size_t noise_length(const char *text)
{
    static const char *const noise[] = {"(anonymous namespace)::", "::operator()() const"};
    for (size_t i = 0; i < COUNT_OF(noise); i++)
        if (strncmp(text, noise[i], strlen(noise[i])) == 0)
            return strlen(noise[i]);
    return 0;
}

/* Keeps `depth` levels of brackets. Inside them, names lose their namespaces. */
static void append_to_depth(const char *name, size_t length, int depth, struct buffer *out)
{
    size_t word_start = out->size;
    for (size_t at = 0, level = 0; at < length; at++) {
        char letter = name[at];
        size_t noise = noise_length(name + at);
        if (noise) {
            at += noise - 1;
            continue;
        }
        level -= level && strchr(">)}", letter);
        bool opens = strchr("<({", letter);
        if (level && level <= (size_t)depth && strncmp(name + at, "::", 2) == 0 &&
            word_start < out->size) {
            out->size = word_start;
            at++;
        } else if (level <= (size_t)depth) {
            buffer_append(out, &letter, 1);
            if (opens && level == (size_t)depth && !strchr(">)}", name[at + 1]))
                buffer_append(out, "...", 3);
            if (strchr("<>(){}, ", letter))
                word_start = out->size;
        }
        level += opens;
    }
}

static void shorten(const char *name, struct buffer *out)
{
    name += strncmp(name, "void ", 5) == 0 ? 5 : 0;
    size_t length = length_before_parameters(name), start = out->size;
    buffer_append(out, name, length);
    for (int depth = MAX_TEMPLATE_DEPTH; depth >= 0; depth--) {
        /* In a framework, the outer template's arguments are what tells kernels apart. */
        if (out->size - start <= (depth ? SHORT_NAME : 2 * SHORT_NAME))
            break;
        out->size = start;
        append_to_depth(name, length, depth, out);
    }
    buffer_printf(out, "%s", "");
}

/* A listing has the same few names on every line, and shortening one takes many passes. */
void terminal_shorten_name(const char *name, struct buffer *out)
{
    static struct map known;
    uint64_t key = checksum_of(bytes_of_text(name), 0);
    const char *shortened = map_get_pointer(&known, key);
    size_t start = out->size;
    if (shortened) {
        buffer_string(out, shortened);
        out->size -= !out->failed;
        return;
    }
    shorten(name, out);
    char *kept = out->failed ? NULL : strdup((const char *)out->data + start);
    if (kept && !map_put_pointer(&known, key, kept))
        free(kept);
}

void terminal_print_name(const char *name)
{
    static struct buffer shortened;
    buffer_clear(&shortened);
    if (!full_names)
        terminal_shorten_name(name, &shortened);
    text_print_safe(stdout, full_names || shortened.failed ? name : (const char *)shortened.data);
}

void terminal_use_full_names(bool full)
{
    full_names = full;
}

void terminal_quote(const char *word, struct buffer *out)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                "0123456789%+,-./:=@_";
    if (*word && !word[strspn(word, plain)]) {
        buffer_printf(out, "%s", word);
        return;
    }
    struct buffer safe = {0};
    text_append_safe(&safe, bytes_of_text(word), false);
    /* Inside $'...', a shell reads \xNN back as the byte. */
    bool escaped = safe.size != strlen(word);
    buffer_clear(&safe);
    for (const char *at = word; *at; at++) {
        if (*at == '\'' || (escaped && *at == '\\'))
            buffer_printf(&safe, escaped ? "\\%c" : "'\\%c'", *at);
        else
            buffer_append(&safe, at, 1);
    }
    buffer_printf(out, "%s'", escaped ? "$" : "");
    text_append_safe(out, buffer_bytes(&safe), false);
    buffer_printf(out, "'");
    buffer_free(&safe);
}

/* A list such as 7,120 would read as one number, so its commas get a space. */
static void append_word(const char *word, const char *flag, struct buffer *line)
{
    bool is_list = strncmp(flag, "--", 2) == 0 && (strstr(flag, "launch") || strstr(flag, "steps"));
    bool spaces = is_list && ranges_are_ambiguous(word);
    struct buffer spelled = {0};
    for (const char *at = word; *at; at++)
        buffer_printf(&spelled, "%c%s", *at, spaces && *at == ',' ? " " : "");
    buffer_printf(line, " ");
    terminal_quote(spelled.failed ? word : (const char *)spelled.data, line);
    buffer_free(&spelled);
}

static bool has_flag_of(const struct buffer *line, const char *option)
{
    char flag[64];
    snprintf(flag, sizeof flag, " %.*s ", (int)strcspn(option, "="), option);
    return line->data && strstr((const char *)line->data, flag);
}

static void append_window(const char *window, struct buffer *line)
{
    for (const char *next = window; *next; next += *next == '\n') {
        char *option = strndup(next, strcspn(next, "\n"));
        if (option && !has_flag_of(line, option))
            append_word(option, option, line);
        free(option);
        next += strcspn(next, "\n");
    }
}

/* What the program reads of unset memory depends on it. */
static void append_fill(const struct tape_process *process, struct buffer *line)
{
    bool was_chosen = process->fill != 0 && process->level != TAPE_LEVEL_CALLS &&
                      process->level != TAPE_LEVEL_WATCH && !(process->flags & TAPE_IMPORTED);
    if (!was_chosen || has_flag_of(line, "--fill"))
        return;
    if (process->fill == TAPE_NO_FILL)
        buffer_printf(line, " --fill none");
    else
        buffer_printf(line, " --fill 0x%02x", process->fill);
}

/* `like` is a process whose options a new run should have, or null. */
static void suggest(const char *purpose, const struct tape_process *like, const char *command,
                    va_list words)
{
    struct buffer line = {0};
    buffer_printf(&line, "kerntape");
    for (const char *word, *before = ""; (word = va_arg(words, const char *)); before = word)
        if (*word)
            append_word(word, before, &line);
    if (like) {
        append_window(like->window, &line);
        append_fill(like, &line);
    }
    if (command) {
        buffer_printf(&line, " -- ");
        text_append_safe(&line, bytes_of_text(*command ? command : "PROGRAM"), false);
    }
    printf("%s:  ", purpose);
    terminal_printf(STYLE_STRONG, "%s", line.failed ? "" : (const char *)line.data);
    putchar('\n');
    buffer_free(&line);
}

void terminal_suggest(const char *purpose, ...)
{
    va_list words;
    va_start(words, purpose);
    suggest(purpose, NULL, NULL, words);
    va_end(words);
}

void terminal_suggest_rerun(const char *purpose, const struct tape *tape, ...)
{
    va_list words;
    va_start(words, tape);
    suggest(purpose, tape_process_count(tape) ? tape_process(tape, 0) : NULL,
            tape_run(tape)->command ?: "", words);
    va_end(words);
}
