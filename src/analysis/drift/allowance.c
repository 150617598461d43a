#include "analysis/drift/allowance.h"

#include <math.h>

/* How many times the error of its inputs and types any operation may have. */
#define GAIN 6.0
#define FEW_ELEMENTS_GAIN 30.0
/* An output with a norm this much below all its inputs' is what a cancellation left. */
#define CANCELLED 64.0
#define LONGEST_SUM 256.0 /* longer ones are taken as trees */

/* Parts of operators' names. */

/* An error e tips a share e of their choices, each by a whole element: an error of the root of e.
 */
static const char *const choosers[] = {
    "threshold_backward",
    "relu_backward",
    "hardtanh_backward",
    "max_pool",
    "::sign",
    "::sgn",
    "::round",
    "::floor",
    "::ceil",
    "::trunc",
    NULL,
};
/* Adam divides each gradient by its own size, so one that is all rounding becomes a full step. */
static const char *const normalizers[] = {"addcdiv", "_fused_adam", NULL};
/* These turn their input's absolute error into a relative one. */
static const char *const exponentials[] = {"softmax", "::exp", NULL};
/* So do these, with scores that no sketch has seen. */
static const char *const attentions[] = {"attention", NULL};

double reading_rounding(const struct reading *reading)
{
    static const double errors[SKETCH_TYPES] = {[SKETCH_BF16] = 1.7e-3,
                                                [SKETCH_F16] = 2.1e-4,
                                                [SKETCH_F8_E4M3] = 2.7e-2,
                                                [SKETCH_F8_E5M2] = 5.3e-2};
    return reading ? errors[reading->of.type] : 0;
}

static bool is_named(const struct pairs *pairs, const struct output_pair *pair,
                     const char *const *words)
{
    for (int side = 0; side < 2; side++) {
        const struct tape_context *context =
            tape_context(pairs->runs[side].view.reader, pair_node(pairs, pair, side)->context);
        for (const char *const *word = words; context && *word; word++)
            if (strstr(context->operator_name, *word))
                return true;
    }
    return false;
}

/* What the sketches of an output's inputs allow it, in one run. */
static double allowed_by_inputs(const struct pairs *pairs, const struct output_pair *pair, int side,
                                double inherited)
{
    const struct drift_run *run = &pairs->runs[side];
    const struct node *node = pair_node(pairs, pair, side);
    const struct reading *output = node_reading(run, node);
    double least_norm = INFINITY, largest = 0, terms = 1, explained = inherited + SUMMING_ERROR;
    each_input (input, run, node) {
        const struct reading *reading = node_reading(run, &run->nodes.items[*input]);
        if (!reading || reading->norm == 0)
            continue;
        least_norm = MIN(least_norm, reading->norm);
        largest = MAX(largest, sketch_largest_magnitude(&reading->of.sketch.totals));
        terms = MAX(terms, (double)reading->of.count / output->of.count);
    }
    double allowed = GAIN * (inherited + SUMMING_ERROR * sqrt(MIN(terms, LONGEST_SUM)));
    double norm =
        MAX(output->norm, node_reading(&pairs->runs[!side], pair_node(pairs, pair, !side))->norm);
    /* What cancels wholly, as the gradient of a bias before a normalization, is all rounding. */
    bool is_noise = pair->error > ERROR_OF_STRANGERS;
    if (isfinite(least_norm) && least_norm > CANCELLED * norm)
        allowed = fmax(allowed, (is_noise ? allowed : explained) * least_norm / norm);
    return is_named(pairs, pair, exponentials) ? MAX(allowed, explained * largest) : allowed;
}

void allowance_set(const struct pairs *pairs, struct output_pair *pair, double inherited)
{
    const struct tape_sketch *a = &pair_reading(pairs, pair, 0)->of;
    const struct tape_sketch *b = &pair_reading(pairs, pair, 1)->of;
    double explained = inherited + SUMMING_ERROR;
    double allowed = explained * (a->count < FEW_ELEMENTS ? FEW_ELEMENTS_GAIN : GAIN);
    pair->is_sensitive = pair->error > allowed;
    for (int side = 0; pair->is_sensitive && side < 2; side++)
        allowed = fmax(allowed, allowed_by_inputs(pairs, pair, side, inherited));
    if (pair->is_sensitive && inherited > 0) {
        if (is_named(pairs, pair, attentions))
            allowed = MAX(allowed, 2 * GAIN * explained);
        if (MAX(a->type, b->type) >= SKETCH_I64 || is_named(pairs, pair, choosers))
            allowed = MAX(allowed, GAIN * sqrt(explained));
        if (is_named(pairs, pair, normalizers))
            allowed = LARGEST_ERROR;
    }
    pair->allowed = MIN(allowed, LARGEST_ERROR);
}
