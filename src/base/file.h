/* Whole files and folders. Errors name the path. */
#pragma once

#include <limits.h>

#include "base/cursor.h"
#include "base/error.h"

/* Maps a regular file read-only. */
bool file_map(const char *path, struct bytes *contents, struct error *error);
void file_unmap(struct bytes contents);

/* Creates or replaces the file, in place. One that the user names goes through base/output.h. */
bool file_write(const char *path, struct bytes contents, struct error *error);
/* Sets errno on failure. */
bool file_write_all(int descriptor, struct bytes contents);

/* Formats a path; fails if it is too long. */
bool path_format(char path[PATH_MAX], struct error *error, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Creates the folder and its parents. It may exist already. */
bool folder_create(const char *path, struct error *error);
/* Removes the folder and all below it, following no links. With no `error`, it is safe in a signal
   handler. */
bool folder_remove(const char *path, struct error *error);
bool folder_move_entry(const char *from, const char *to, const char *name, struct error *error);
/* Moves all that `from` holds, and removes it. */
bool folder_move_contents(const char *from, const char *to, struct error *error);
