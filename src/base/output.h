/*
 * What a command writes for its user appears whole or not at all. It is written as a hidden draft,
 * which takes the output's name at the end. A failure or a signal removes the draft.
 */
#pragma once

#include <limits.h>
#include <stdio.h>

#include "base/cursor.h"
#include "base/error.h"

/* A file is replaced only if it is empty, or has the mark in its first KiB. */
struct output_kind {
    const char *name; /* "a Perfetto trace" */
    const char *mark;
};

/* Zero is one that has not begun. It must stay where it is until it ends. */
struct output {
    const char *path;     /* as the user gave it */
    FILE *file;           /* where a file's contents go */
    char draft[PATH_MAX]; /* where a folder's files go; "" for a pipe or a device */
    char target[PATH_MAX];
    bool fills_folder; /* the target is an empty folder, and the draft lies inside it */
    struct output *next;
};

/* For use before long work: refuses what output_begin_file would. */
bool output_check_file(const char *path, const struct output_kind *kind, struct error *error);
bool output_begin_file(struct output *output, const char *path, const struct output_kind *kind,
                       struct error *error);
/* The folder must be new or empty. */
bool output_begin_folder(struct output *output, const char *path, struct error *error);
/* Puts the output in place if it is `whole`, and otherwise removes it and gives false. */
bool output_end(struct output *output, bool whole, struct error *error);

/* All of the above, for a file whose contents are at hand. */
bool output_write_file(const char *path, const struct output_kind *kind, struct bytes contents,
                       struct error *error);
/* For a folder whose files are of use one by one, as they appear. It must be new or empty. */
bool output_create_folder(const char *path, struct error *error);
