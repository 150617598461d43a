#include "analysis/audit/suppressions.h"

#include <fcntl.h>
#include <strings.h>
#include <unistd.h>

#define LARGEST_FILE MIB
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

static char *trim(char *text)
{
    text += strspn(text, " \t");
    size_t length = strlen(text);
    while (length && strchr(" \t", text[length - 1]))
        text[--length] = '\0';
    return text;
}

/* A kernel's name may hold a "#", as in {lambda()#1}, so a comment begins after a space. */
static char *tidy(char *line)
{
    for (char *space = line; (space = strstr(space, NO_BREAK_SPACE));)
        memset(space, ' ', strlen(NO_BREAK_SPACE));
    for (char *mark = line; (mark = strchr(mark, '#')); mark++) {
        if (mark == line || strchr(" \t", mark[-1])) {
            *mark = '\0';
            break;
        }
    }
    return trim(line);
}

static char *unquote(char *text)
{
    size_t length = strlen(text);
    if (length < 2 || !strchr("\"'", text[0]) || text[length - 1] != text[0])
        return text;
    text[length - 1] = '\0';
    return text + 1;
}

static bool read_line(char *line, struct suppressions *suppressions, struct error *error)
{
    line = unquote(tidy(line));
    if (!*line)
        return true;
    char *colon = strchr(line, ':');
    if (!colon || colon[1] == ':')
        return error_set(error, "'%.60s' is not of the form CHECK:PATTERN, as in race:my_kernel",
                         line);
    *colon = '\0';
    const char *name = trim(line), *pattern = unquote(trim(colon + 1));
    uint32_t checks = strcasecmp(name, "unchecked") == 0 ? SUPPRESS_UNCHECKED
                      : strcmp(name, "*") == 0           ? TAPE_ALL_CHECKS
                                                         : 0;
    if (!checks && !tape_checks_parse(name, &checks, error))
        return false;
    if (!*pattern)
        return error_set(error, "no pattern follows '%s:'; * matches everything", name);
    char *kept = strdup(pattern);
    if (kept && array_push(&suppressions->list, (struct suppression){checks, kept}))
        return true;
    free(kept);
    return error_no_memory(error);
}

/* It may be a pipe. The buffer is left NUL-ended. */
static bool read_text(const char *path, struct buffer *text, struct error *error)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    char block[4096];
    ssize_t size = -1;
    while (file >= 0 && text->size <= LARGEST_FILE && (size = read(file, block, sizeof block)) > 0)
        buffer_append(text, block, (size_t)size);
    bool was_read = size >= 0 || error_set_errno(error, "%s", path);
    if (file >= 0)
        close(file);
    if (was_read && text->size > LARGEST_FILE)
        return error_set(error, "%s: a suppression file may have 1 MiB at most", path);
    if (was_read && text->size && memchr(text->data, '\0', text->size))
        return error_set(error, "%s: line 1: it is not UTF-8 text; save it as that", path);
    buffer_string(text, "");
    return was_read && (!text->failed || error_no_memory(error));
}

bool suppressions_read(const char *path, struct suppressions *suppressions, struct error *error)
{
    struct buffer text = {0};
    bool ok = read_text(path, &text, error);
    char *line = (char *)text.data;
    if (ok && strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        line += strlen(BYTE_ORDER_MARK);
    for (unsigned number = 1; ok && *line; number++) {
        char *end = line + strcspn(line, "\r\n");
        char *next = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != '\0');
        *end = '\0';
        ok = read_line(line, suppressions, error) ||
             error_prefix(error, "%s: line %u", path, number);
        line = next;
    }
    buffer_free(&text);
    return ok;
}

/* As in sanitizers' files: anywhere in the text, with * for anything, and ^ and $ for its ends. */
static bool matches(const char *pattern, const char *text)
{
    bool anchored = *pattern == '^';
    for (pattern += anchored; *pattern; anchored = false) {
        size_t length = strcspn(pattern, "*"), left = strlen(text);
        if (length && !pattern[length] && pattern[length - 1] == '$') {
            length--;
            return (anchored ? left == length : left >= length) &&
                   memcmp(text + left - length, pattern, length) == 0;
        }
        const char *found = memmem(text, anchored ? MIN(left, length) : left, pattern, length);
        if (!found)
            return false;
        text = found + length;
        pattern += length + (pattern[length] == '*');
    }
    return true;
}

bool suppressions_match(const struct suppressions *suppressions, uint32_t checks, struct view *view,
                        const struct tape_op *op)
{
    if (!suppressions || !suppressions->list.count || !op)
        return false;
    const struct tape_context *context = view_context(view, op);
    bool is_launch = op->type == TAPE_OP_LAUNCH;
    struct buffer line = {0};
    if (*context->file)
        buffer_printf(&line, "%s:%u", context->file, context->line);
    const char *texts[] = {is_launch ? view_kernel_name(view, op) : op_type_name(op->type),
                           is_launch ? view_symbol(view, op) : "",
                           context->operator_name,
                           context->outer_operator,
                           context->library_call,
                           context->module,
                           line.data ? (const char *)line.data : ""};
    bool found = false;
    array_each (suppression, &suppressions->list)
        for (size_t i = 0; !found && suppression->checks & checks && i < COUNT_OF(texts); i++)
            found = *texts[i] && matches(suppression->pattern, texts[i]);
    buffer_free(&line);
    return found;
}

void suppressions_free(struct suppressions *suppressions)
{
    array_each (suppression, &suppressions->list)
        free(suppression->pattern);
    array_free(&suppressions->list);
}
