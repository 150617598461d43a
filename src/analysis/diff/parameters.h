/* Comparing what two aligned operations were given. Bytes of unknown meaning prove nothing. */
#pragma once

#include "analysis/diff/finding.h"

/* Whether the shapes, extents or known scalars differ; if so, how. */
bool parameters_differ(const struct op_pair *pair, struct tolerance tolerance,
                       enum diff_detail *detail, struct parameter_difference *difference);

/* For each kernel of A, the parameter bytes that have differed without changing its result. */
struct parameter_noise {
    struct map by_kernel;
};

/* After two launches with equal results. False when memory runs out. */
bool parameter_noise_learn(struct parameter_noise *noise, const struct op_pair *pair);
void parameter_noise_free(struct parameter_noise *noise);

struct parameter_findings {
    struct parameter_difference difference;
    bool is_seed;
    bool guessed;           /* bytes that look like no number, and may yet be padding */
    uint32_t unknown_bytes; /* with no explanation: those that differ, and are not proven padding */
};

/*
 * For launches whose results differ: whether a number inside a struct, or a parameter of unknown
 * type, explains it. False for other operations.
 */
bool parameters_explain(const struct op_pair *pair, const struct parameter_noise *noise,
                        struct parameter_findings *findings);

/* Whether the two launches came from different code, or from one source built differently. */
bool launches_differ_in_code(const struct op_pair *pair);
/* The first run's pointer to an image that has another size, format or sampling; or null. */
const struct tape_pointer *launches_find_other_image(const struct op_pair *pair);
/* Whether it reaches a texture through memory, to which the driver gave another handle in B. */
bool launches_differ_in_stored_handles(const struct op_pair *pair);
/* For launches on one runtime: another image, or settings such as the size of a cluster. */
bool launches_differ_in_attributes(const struct op_pair *pair);
