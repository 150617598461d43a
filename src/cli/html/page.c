#include "cli/html/page.h"

#include "base/output.h"
#include "cli/html/evidence.h"
#include "cli/html/quote.h"

extern const char html_template[], html_style[], html_script[];

const struct command_option html_options[] = {
    {"html", 0, "FILE", "also write the result as a web page that opens offline"},
    {0},
};

static const struct output_kind page_kind = {"a page that kerntape wrote",
                                             "<title>kerntape</title>"};

bool html_check_path(const struct arguments *arguments, struct error *error)
{
    const char *path = arguments_get(arguments, "html");
    return !path || output_check_file(path, &page_kind, error) || error_prefix(error, "--html");
}

/* As markup, so that it can be read with no script. */
static bool append_report(struct buffer *page, const struct html_subject *subject,
                          struct error *error)
{
    struct buffer text = {0};
    bool printed = html_quote(subject->print, subject->context, &text, error);
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == '<' || text.data[i] == '&')
            buffer_printf(page, text.data[i] == '<' ? "&lt;" : "&amp;");
        else
            buffer_append(page, &text.data[i], 1);
    }
    buffer_free(&text);
    return printed;
}

/* Inside a script element only "<" can end the data early, and JSON has it in strings alone. */
static int append_escaped(const char *text, size_t size, void *page)
{
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '<')
            buffer_printf(page, "\\u003c");
        else
            buffer_append(page, &text[i], 1);
    }
    return 0;
}

/* Copies the template up to a slot, and gives what follows the slot. */
static const char *append_until(struct buffer *page, const char *template, const char *slot)
{
    const char *found = strstr(template, slot);
    buffer_append(page, template, found - template);
    return found + strlen(slot);
}

static bool compose(struct buffer *page, const struct html_subject *subject, const json_t *data,
                    struct error *error)
{
    const char *rest = append_until(page, html_template, "/* style */");
    buffer_printf(page, "%s", html_style);
    rest = append_until(page, rest, "<!-- report -->");
    if (!append_report(page, subject, error))
        return false;
    rest = append_until(page, rest, "\"data\"");
    bool whole =
        json_dump_callback(data, append_escaped, page, JSON_COMPACT | JSON_REAL_PRECISION(6)) == 0;
    rest = append_until(page, rest, "/* script */");
    buffer_printf(page, "%s%s", html_script, rest);
    return (whole && !page->failed) || error_no_memory(error);
}

bool html_write(const struct arguments *arguments, const struct html_subject *subject,
                struct error *error)
{
    const char *path = arguments_get(arguments, "html");
    if (!path)
        return true;
    fflush(stdout);
    json_t *data = json_pack("{ss si}", "version", KERNTAPE_VERSION, "status", subject->status);
    struct buffer page = {0};
    bool written = html_put_evidence(data, subject, error) &&
                   compose(&page, subject, data, error) &&
                   output_write_file(path, &page_kind, buffer_bytes(&page), error);
    buffer_free(&page);
    json_decref(data);
    return written || error_prefix(error, "--html");
}
