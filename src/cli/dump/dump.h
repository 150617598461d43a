/* The parts of `dump`. */
#pragma once

#include "analysis/history.h"
#include "base/file.h"
#include "cli/common/json.h"
#include "code/reading/describer.h"

/* One output folder, with its two indexes open. */
struct dump {
    const char *input;
    char folder[PATH_MAX];
    bool only_arrays; /* then it has no code, and no index.txt */
    FILE *json, *text;
    struct describer describer; /* with the source of the module being written */
    size_t listed, objects, kernels, calls, arrays;
};

bool dump_open(struct dump *dump, const char *input, const char *folder, bool only_arrays,
               struct error *error);
/* Call it after a failure too. The launch's description may be null, and is released. */
bool dump_close(struct dump *dump, json_t *launch, struct error *error);
/* Adds a module or a source to both indexes, and releases it. */
void dump_list(struct dump *dump, json_t *item);

FILE *dump_create_file(const struct dump *dump, const char *name, struct error *error);
/* Fails if any write to the file did. */
bool dump_close_file(const struct dump *dump, const char *name, FILE *file, struct error *error);
bool dump_write_file(const struct dump *dump, const char *name, struct bytes contents,
                     struct error *error);

struct file_name {
    char text[NAME_MAX + 1];
};

/* All but letters, digits and ".+-" become "_", so text from a program stays in the folder. */
struct file_name dump_file_name(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* dump_code.c */

json_t *dump_kernel_json(const struct tape_kernel *kernel, const struct code_signature *signature);
/* Writes the objects in an image as STEM..., and describes them in the module's "objects". */
bool dump_image(struct dump *dump, const char *stem, struct bytes image, bool keep_container,
                json_t *module, struct error *error);
/* Each container in an executable, library or bare file is a module. */
bool dump_binary(struct dump *dump, struct bytes file, struct error *error);

/* dump_tape.c: the call log, the modules and their sources. */
bool dump_process(struct dump *dump, struct view *view, struct error *error);

/* dump_buffers.c: fills in `launch` for the index. */
bool dump_buffers(struct dump *dump, struct launch_history *history, json_t *launch,
                  struct error *error);
