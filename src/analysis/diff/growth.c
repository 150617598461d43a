#include "analysis/diff/growth.h"

#include <math.h>

static bool is_worse(const struct error_point *a, const struct error_point *b)
{
    return !a->beyond != !b->beyond ? a->beyond : a->max_absolute > b->max_absolute;
}

bool growth_note(struct growth *growth, struct diff_process *process, const struct op_pair *pair,
                 const struct stored_comparison *values, struct error *error)
{
    if (pair->ops[0]->type != TAPE_OP_LAUNCH || !values->list.count)
        return true;
    struct error_point point = {.launch = pair->ops[0]->launch.number,
                                .kernel = view_kernel_name(pair->views[0], pair->ops[0])};
    array_each (buffer, &values->list) {
        point.compared += buffer->differences.compared;
        point.differing += buffer->differences.differing;
        point.beyond += buffer->differences.beyond;
        point.max_absolute = fmax(point.max_absolute, buffer->differences.max_absolute);
        point.max_relative = fmax(point.max_relative, buffer->differences.max_relative);
        point.max_ulps = MAX(point.max_ulps, buffer->differences.max_ulps);
    }
    if (!point.differing)
        return true;
    struct error_point *points = process->growth.items;
    size_t *count = &process->growth.count;
    if (*count && growth->seen++ % ((uint64_t)1 << growth->halvings)) {
        if (*count > 1 && is_worse(&point, &points[*count - 1]))
            points[*count - 1] = point;
        return true;
    }
    if (*count == DIFF_MAX_ERROR_POINTS) {
        /* The first stays: it is where the error began. */
        for (size_t i = 1; i < *count / 2; i++)
            points[i] = points[2 * i + is_worse(&points[2 * i + 1], &points[2 * i])];
        *count /= 2;
        growth->halvings++;
    }
    return array_push(&process->growth, point) || error_no_memory(error);
}
