/* A reproducer that is being written: what extract.c and the writers of its files share. */
#pragma once

#include "base/output.h"
#include "replay/extract.h"
#include "replay/launch_images.h"
#include "replay/stored_launch.h"

struct reproducer_source {
    const char *name;
    char path[96];
    uint64_t checksum;
};

struct reproducer {
    const struct extract_options *options;
    struct extraction *extraction;
    struct output output;
    struct stored_launch stored; /* its blocks are in order of address */
    struct launch_images images;
    const struct tape_module *module;
    char module_path[32];
    const struct tape_source *source; /* null unless the reproducer can compile it */
    ARRAY(struct reproducer_source) sources;
};

/* "argument 3 (x)", for the pointer at this place in the parameter block. Not yet safe to print. */
void reproducer_name_pointer(struct reproducer *reproducer, uint32_t position, struct buffer *name);
/* Whether any of the block's memory is stored, and so whether it has a data file. */
bool reproducer_has_data(const struct reproducer *reproducer,
                         const struct stored_launch_block *block);

/* The contents of data/N.bin, launch.c and README.md. */
bool reproducer_write_data(struct reproducer *reproducer, const struct stored_launch_block *block,
                           FILE *file, struct error *error);
void reproducer_describe_launch(struct reproducer *reproducer, struct buffer *text);
void reproducer_explain(struct reproducer *reproducer, struct buffer *text);
