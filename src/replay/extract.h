/*
 * Writes one launch as a folder that builds and runs with a C compiler and the GPU runtime alone.
 */
#pragma once

#include "base/array.h"
#include "tape/reader.h"

/* Something of the user's that the reproducer holds. */
struct extracted_file {
    char path[96];   /* in the folder */
    char holds[200]; /* one line, safe to print */
    uint64_t size;
};

struct extraction {
    ARRAY(struct extracted_file) files;
    uint64_t total_size;
    char editable[96]; /* the source that `make run` compiles again, or "" */
    bool faults;
    uint64_t left_out;      /* stored bytes that lie beside the launch's buffers */
    const char *shrunk_for; /* what was kept while inputs were zeroed, as a clause; or null */
};

/* What a reproducer must show to succeed. */
enum symptom {
    SYMPTOM_AS_RECORDED, /* the recorded result bit for bit, or the recorded fault */
    SYMPTOM_VARIES,      /* equal inputs give different results */
    SYMPTOM_NAN,
};

struct recorded_value {
    uint64_t address, size, bits;
};

struct extract_options {
    size_t process;
    uint64_t launch;
    const char *folder;    /* new or empty */
    unsigned runs;         /* that `make run` makes; 0 for one, or a few if that differs */
    bool keeps_neighbours; /* the stored bytes beside buffers whose bounds are known */

    enum symptom symptom;
    struct recorded_value nan; /* with SYMPTOM_NAN */
    const struct span *zeroed; /* recorded addresses whose input is replaced by zeros */
    size_t zeroed_count;
};

/* Free the extraction after a failure too. */
bool extract_launch(const struct tape *tape, const struct extract_options *options,
                    struct extraction *extraction, struct error *error);
void extraction_free(struct extraction *extraction);
