#include <ctype.h>
#include <math.h>

#include "cli/common/op.h"
#include "cli/common/terminal.h"
#include "cli/drift/report.h"

enum {
    MOST_ROWS = 44,
    MOST_PATH_PARTS = 8,
    LABEL_WIDTH = 40,
    DECADES = 8, /* below 1 */
    COLUMNS_PER_DECADE = 3,
    BAR_WIDTH = DECADES * COLUMNS_PER_DECADE + 1,
};

/* Points of the curve. */
struct row {
    const struct drift_point *first, *last;
    double error;
    bool has_jump;
};

/* Of the first `parts` names in a module's path. A layer's number stays with its name. */
static int path_length(const char *module, int parts)
{
    int length = 0;
    while (module[length] &&
           (module[length] != '.' || isdigit((unsigned char)module[length + 1]) || --parts))
        length++;
    return length;
}

/* With no context, every point is a place of its own. */
static bool share_a_row(const struct drift *drift, const struct drift_point *a,
                        const struct drift_point *b, int parts)
{
    const struct view *view = &drift->pairs.runs[0].view;
    struct tape_op ops[2] = {drift_outline(drift, 0, a->pair->nodes[0]),
                             drift_outline(drift, 0, b->pair->nodes[0])};
    const struct tape_context *in_a = view_context(view, &ops[0]);
    const struct tape_context *in_b = view_context(view, &ops[1]);
    int length = path_length(in_a->module, parts);
    return (length || ops[0].context) && ops[0].step == ops[1].step && in_a->phase == in_b->phase &&
           length == path_length(in_b->module, parts) &&
           memcmp(in_a->module, in_b->module, length) == 0;
}

static size_t count_places(const struct drift *drift, int parts)
{
    size_t count = 1;
    for (size_t i = 1; i < drift->curve.count; i++)
        count += !share_a_row(drift, &drift->curve.items[i - 1], &drift->curve.items[i], parts);
    return count;
}

/* The deepest modules that fit. Where those would be too few, rows take several. */
static int choose_parts(const struct drift *drift)
{
    int parts = MOST_PATH_PARTS;
    while (parts > 1 && count_places(drift, parts) > MOST_ROWS &&
           count_places(drift, parts - 1) > MOST_ROWS / 4)
        parts--;
    return parts;
}

static void print_label(struct drift *drift, const struct row *row, int parts)
{
    struct view *view = &drift->pairs.runs[0].view;
    struct tape_op op = drift_outline(drift, 0, row->first->pair->nodes[0]);
    const struct tape_context *context = view_context(view, &op);
    struct buffer label = {0}, safe = {0};
    if (op.step > 1)
        buffer_printf(&label, "step %s ", text_count(op.step).text);
    if (context->phase > TAPE_PHASE_FORWARD)
        buffer_printf(&label, "%s ", phase_name(context->phase));
    buffer_printf(&label, "%.*s", path_length(context->module, parts), context->module);
    if (!*context->module && !context->phase && op.type == TAPE_OP_LAUNCH)
        terminal_shorten_name(
            *context->operator_name ? context->operator_name : view_kernel_name(view, &op), &label);
    if (row->first != row->last && !share_a_row(drift, row->first, row->last, parts))
        buffer_printf(&label, " ...");
    size_t skipped = label.size > LABEL_WIDTH ? label.size - LABEL_WIDTH + 3 : 0;
    text_append_safe(&safe, bytes_of(label.data + skipped, label.size - skipped), false);
    printf("%s%-*s", skipped ? "..." : "", LABEL_WIDTH - (skipped ? 3 : 0),
           safe.data ? (const char *)safe.data : "");
    buffer_free(&label);
    buffer_free(&safe);
}

static void print_row(struct drift *drift, const struct row *row, int parts)
{
    static const char bar[BAR_WIDTH + 1] = "#########################";
    double columns = row->error > 0 ? (log10(row->error) + DECADES) * COLUMNS_PER_DECADE + 1.5 : 0;
    int width = row->error > 0 ? (int)fmin(fmax(columns, 1), BAR_WIDTH) : 0;
    printf("%9s  ", text_count(pair_reading(&drift->pairs, row->first->pair, 0)->launch).text);
    print_label(drift, row, parts);
    printf(row->error > 0 ? "  %7.1e" : "  %7.0f", row->error);
    if (width)
        terminal_printf(row->has_jump ? STYLE_BAD : STYLE_PLAIN, "  %.*s%s", width, bar,
                        row->has_jump ? "  <- the jump" : "");
    putchar('\n');
}

void drift_print_chart(struct drift *drift)
{
    int parts = choose_parts(drift);
    size_t each = divide_up(count_places(drift, parts), MOST_ROWS), places = 0;
    terminal_printf(STYLE_FAINT, "%9s  %-*s  %7s  %s\n", "launch", LABEL_WIDTH, "in A", "error",
                    "1e-8        1e-4        1");
    struct row row = {0};
    array_each (point, &drift->curve) {
        bool is_jump = point->pair == drift->first.pair;
        bool moves_on = row.last && !share_a_row(drift, row.last, point, parts);
        if (row.last && (is_jump || row.has_jump || (moves_on && ++places >= each))) {
            print_row(drift, &row, parts);
            row = (struct row){0};
            places = 0;
        }
        row = (struct row){row.first ?: point, point, MAX(row.error, point->pair->error),
                           row.has_jump || is_jump};
    }
    if (row.last)
        print_row(drift, &row, parts);
}
