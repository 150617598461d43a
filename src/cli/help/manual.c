/* The man pages, from the same descriptions as --help. */
#include <stdio.h>

#include "base/buffer.h"
#include "base/file.h"
#include "base/output.h"
#include "cli/commands.h"

#define EXIT_STATUS_SECTION                                                                        \
    ".SH EXIT STATUS\n"                                                                            \
    ".TP\n0\nSame, reproduced, or nothing found.\n"                                                \
    ".TP\n1\nDifferent, or found.\n"                                                               \
    ".TP\n2\nWrong usage or unreadable input, with one line on standard error.\n"                  \
    ".TP\n3\nInconclusive.\n"                                                                      \
    ".PP\nrecord and watch exit with their program's status, or with 128 plus the signal that\n"   \
    "ended it.\n"

static const struct output_kind page_kind = {"a manual page that kerntape wrote",
                                             " 1 \"\" \"kerntape "};

/* Appends `before` as it is, and the text so that roff prints it as it is. */
static void add(struct buffer *page, const char *before, const char *text)
{
    buffer_printf(page, "%s\\&", before);
    for (; *text; text++) {
        const char *escape = *text == '-'    ? "\\-"
                             : *text == '\\' ? "\\e"
                             : *text == '\'' ? "\\(aq"
                             : *text == '`'  ? "\\(ga"
                                             : NULL;
        buffer_append(page, escape ?: text, escape ? strlen(escape) : 1);
    }
}

struct page_name {
    char text[64];
};

static struct page_name page_name(const struct command *command)
{
    struct page_name name;
    snprintf(name.text, sizeof name.text, "kerntape-%s", command->name);
    for (char *space; (space = strchr(name.text, ' '));)
        *space = '-';
    return name;
}

static void begin_page(struct buffer *page, const char *name, const char *summary)
{
    buffer_printf(page, ".TH %s 1 \"\" \"kerntape " KERNTAPE_VERSION "\"\n.nh\n.ad l\n", name);
    buffer_printf(page, ".SH NAME\n%s", name);
    add(page, " \\- ", summary);
}

static bool finish_page(struct buffer *page, const char *folder, const char *name,
                        struct error *error)
{
    char path[PATH_MAX];
    bool written = (!page->failed || error_no_memory(error)) &&
                   path_format(path, error, "%s/%s.1", folder, name) &&
                   output_write_file(path, &page_kind, buffer_bytes(page), error);
    buffer_free(page);
    return written;
}

static bool write_command_page(const char *folder, const struct command *command,
                               struct error *error)
{
    struct buffer page = {0};
    begin_page(&page, page_name(command).text, command->summary);
    add(&page, "\n.SH SYNOPSIS\n\\fBkerntape ", command->name);
    add(&page, "\\fR ", command->usage);
    add(&page, "\n.SH DESCRIPTION\n", command->description);
    add(&page, "\n.SH OPTIONS", "");
    command_each_option (option, command) {
        buffer_printf(&page, "\n.TP\n");
        if (option->letter)
            buffer_printf(&page, "\\fB\\-%c\\fR, ", option->letter);
        add(&page, "\\fB\\-\\-", option->name);
        add(&page, "\\fR \\fI", option->value_name ?: "");
        add(&page, "\\fR\n", option->help);
    }
    add(&page, "\n.SH EXAMPLE\n", command->example);
    buffer_printf(&page, "\n.SH SEE ALSO\n.BR kerntape (1)\n");
    return finish_page(&page, folder, page_name(command).text, error);
}

static bool write_overview(const char *folder, struct error *error)
{
    struct buffer page = {0};
    begin_page(&page, "kerntape", COMMAND_SUMMARY);
    buffer_printf(&page, "\n.SH SYNOPSIS\n\\fBkerntape\\fR COMMAND [OPTIONS]\n.br\n"
                         "\\fBkerntape \\-\\-version\\fR\n.SH DESCRIPTION\n"
                         "kerntape records what an unmodified program does to GPU memory, kernel "
                         "by kernel. From the tapes it finds where two runs first differ, where "
                         "the first NaN came from and which kernel crashed, and it runs that "
                         "kernel alone.\n.SH COMMANDS");
    commands_each (command) {
        add(&page, "\n.TP\n\\fB", page_name(command).text);
        add(&page, "\\fR(1)\n", command->summary);
        add(&page, "\n.br\n", command->example);
    }
    buffer_printf(&page, "\n" EXIT_STATUS_SECTION ".SH ENVIRONMENT\n.TP\nNO_COLOR\n"
                         "If it is not empty, nothing is coloured.\n");
    return finish_page(&page, folder, "kerntape", error);
}

bool manual_write(const char *folder, struct error *error)
{
    bool written = folder_create(folder, error) && write_overview(folder, error);
    commands_each (command)
        written = written && write_command_page(folder, command, error);
    return written;
}
