/* The first operation that wrote a NaN, and apart from it the first that wrote an infinity. */
#pragma once

#include "analysis/values/buffers.h"

enum nan_confidence {
    NAN_POSSIBLE, /* the bytes may as well be integers, or floats of another width */
    NAN_LIKELY,
    NAN_CERTAIN,
};

const char *nan_confidence_name(enum nan_confidence confidence);

struct nan_finding {
    struct tape_op *op; /* null: none was found */
    enum nan_confidence confidence;
    struct op_buffer buffer; /* with the type that it was read as, and that type's source */
    uint64_t count;
    bool has_element; /* the values were stored */
    int64_t element;
    struct launch_window window; /* the launches that may have written it; empty for a copy */
    uint64_t reached_launch;     /* if its type is known only from a later reader: that launch */
};

struct nan_process {
    struct view view;
    struct nan_finding nan, infinity;
    struct nan_finding possible; /* the first of those passed over before `nan` */
    uint64_t possible_count;
    uint64_t launches;
    char unobserved[320]; /* the first thing that the tape does not cover before `nan`, or "" */
};

struct nan_result {
    struct nan_process *processes;
    size_t process_count;
    /* The first with a NaN, else one that was not all observed, else the first. Null with none. */
    struct nan_process *decisive;
};

#define EVERY_PROCESS SIZE_MAX

/* `types` may be null. The tape must outlive the result. Free it after a failure too. */
bool nan_search(const struct tape *tape, size_t process, const struct type_overrides *types,
                struct nan_result *result, struct error *error);
void nan_result_free(struct nan_result *result);
