/* Manners on a terminal. Colour and progress never reach a pipe or a file. */
#pragma once

#include <stdio.h>

#include "base/buffer.h"

struct tape;

enum style {
    STYLE_PLAIN, /* ends any other */
    STYLE_STRONG,
    STYLE_FAINT,
    STYLE_GOOD,
    STYLE_BAD,
    STYLE_UNSURE,
};

/* The escape sequence for stdout; "" if that is no terminal, or NO_COLOR is set. */
const char *terminal_style(enum style style);
/* printf to stdout in one style. */
void terminal_printf(enum style style, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Rewrites one line on stderr, if that is a terminal. Clear it before printing anything else. */
void terminal_progress(const char *format, ...) __attribute__((format(printf, 1, 2)));
void terminal_progress_clear(void);
/* From now on, a long read of a tape shows such a line by itself, and what is printed clears it. */
void terminal_show_reading(void);

/* Appends a demangled name without its parameters, and with long template arguments as <...>. */
void terminal_shorten_name(const char *name, struct buffer *out);
/* Prints it safely on stdout: shortened, unless whole names were asked for. */
void terminal_print_name(const char *name);
void terminal_use_full_names(bool full);

/* Appends the word as a shell would need it. */
void terminal_quote(const char *word, struct buffer *out);
/*
 * Prints "PURPOSE:  kerntape WORDS..." on stdout. The words end with a null, and are quoted; empty
 * ones are left out.
 */
void terminal_suggest(const char *purpose, ...) __attribute__((sentinel));
/* The same, followed by the window that the tape was recorded in, "-- " and its command line. */
void terminal_suggest_rerun(const char *purpose, const struct tape *tape, ...)
    __attribute__((sentinel));
