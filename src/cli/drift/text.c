#include <inttypes.h>

#include "cli/common/op.h"
#include "cli/common/terminal.h"
#include "cli/drift/report.h"

static void print_array(const struct view *view, const struct reading *reading)
{
    const struct tape_tensor *tensor = tape_tensor(view->reader, reading->tensor);
    if (reading->of.is_part)
        fputs("rows of ", stdout);
    if (tensor && *tensor->name) {
        text_print_safe(stdout, tensor->name);
        putchar(' ');
    }
    printf("%s[", sketch_type_name(reading->of.type));
    for (uint32_t i = 0; tensor && i < tensor->rank; i++)
        printf("%s%" PRIu64, i ? ", " : "", tensor->shape[i]);
    if (!tensor)
        printf("%" PRIu32, reading->of.count);
    printf("], norm %.6g", reading->norm);
    if (reading->of.sketch.totals.nans)
        printf(", with %s", text_counted(reading->of.sketch.totals.nans, "NaN", "NaNs").text);
}

static void print_side(struct drift *drift, const struct drift_finding *finding, int side)
{
    struct view *view = &drift->pairs.runs[side].view;
    const struct tape_op *op = finding->ops[side];
    printf("  %c  %s: ", "AB"[side], op_title(op).text);
    op_print(view, op);
    fputs("\n     ", stdout);
    if (op_print_source(view, op))
        fputs("\n     ", stdout);
    fputs(pair_node(&drift->pairs, finding->pair, side)->is_given ? "was given " : "wrote ",
          stdout);
    print_array(view, pair_reading(&drift->pairs, finding->pair, side));
    putchar('\n');
}

/* By the run that knows its modules better: a compiled model is all one. */
static void print_place(struct drift *drift, const struct drift_finding *finding)
{
    const struct view *views[2] = {&drift->pairs.runs[0].view, &drift->pairs.runs[1].view};
    const char *modules[2] = {view_context(views[0], finding->ops[0])->module,
                              view_context(views[1], finding->ops[1])->module};
    int side =
        !strchr(modules[0], '.') && (strchr(modules[1], '.') || (!*modules[0] && *modules[1]));
    if (op_print_whereabouts(views[side], finding->ops[side]))
        fputs(", ", stdout);
    printf("at %s of A", op_title(finding->ops[0]).text);
    printf(" and %s of B", op_title(finding->ops[1]).text);
}

static void print_truth(const struct drift *drift, const struct drift_finding *finding)
{
    const struct true_error *truth = &finding->truth;
    printf("  By the stored values it is %.2g, and %s of %s elements differ. The furthest apart:\n",
           truth->error, text_count(truth->differing).text, text_count(truth->compared).text);
    for (uint32_t i = 0; i < truth->worst_count; i++) {
        uint64_t index[TENSOR_MAX_RANK];
        uint32_t rank = drift_element_index(drift, finding, &truth->worst[i], index);
        for (uint32_t dimension = 0; dimension < rank; dimension++)
            printf("%s%" PRIu64, dimension ? ", " : "    [", index[dimension]);
        printf("]  %.8g in A,  %.8g in B\n", truth->worst[i].values[0], truth->worst[i].values[1]);
    }
}

static void print_window(const struct drift *drift, int side)
{
    const struct view *view = &drift->pairs.runs[side].view;
    struct launch_window window = drift->first.windows[side];
    struct tape_op since = drift_outline(drift, side, drift->first.since[side]);
    const char *module = view_context(view, &since)->module;
    if (!window.first)
        return;
    printf("    in %s of %c", window_title(window).text, "AB"[side]);
    if (window.first < window.last && *module) {
        fputs(", which begin in ", stdout);
        text_print_safe(stdout, module);
    }
    putchar('\n');
}

static void print_jump(struct drift *drift)
{
    const struct drift_finding *first = &drift->first;
    const struct output_pair *pair = first->pair;
    printf("%sThe error jumps ", terminal_style(STYLE_BAD));
    print_place(drift, first);
    printf("%s\n\n", terminal_style(STYLE_PLAIN));
    print_side(drift, first, 0);
    print_side(drift, first, 1);
    if (pair_node(&drift->pairs, pair, 0)->is_given && pair_node(&drift->pairs, pair, 1)->is_given)
        printf(
            "\n  No launch made this data. Its error is %.2g, and rounding explains up to %.2g.\n",
            pair->error, pair->allowed);
    else
        printf("\n  The error is %.2g. That of the inputs is %.2g, which with rounding explains up "
               "to %.2g.\n",
               pair->error, pair->input_error, pair->allowed);
    if (first->truth.is_known)
        print_truth(drift, first);
    if (first->windows[0].first < first->windows[0].last ||
        first->windows[1].first < first->windows[1].last) {
        puts("  It arose after the last outputs that agree:");
        print_window(drift, 0);
        print_window(drift, 1);
    }
    if (first->has_unmatched_data)
        puts("  Some of the data that it follows from was not matched, and may be what differs.");
    if (first->is_slight)
        puts("  That is a small jump, which a sensitive operation can make from rounding alone. To "
             "tell, run\n  both in a wider type: a slip keeps its size.");
    if (pair->basis == PAIR_BY_ORDER)
        puts("  These two are paired by their size and place alone.");
}

static void print_headline(struct drift *drift)
{
    const char *rows = drift->by_rows ? " in the chosen rows" : "";
    if (drift->verdict == DRIFT_DRIFTS) {
        print_jump(drift);
    } else if (drift->verdict == DRIFT_IDENTICAL) {
        terminal_printf(STYLE_GOOD, "Identical%s: every sketched output is bit-equal\n", rows);
    } else if (drift->verdict == DRIFT_CLOSE && !drift->first_unequal.pair) {
        terminal_printf(STYLE_GOOD, "Close%s: every matched output is bit-equal\n", rows);
    } else if (drift->verdict == DRIFT_CLOSE) {
        terminal_printf(STYLE_GOOD,
                        "Close%s: the error never jumps. Its median is %.2g, and its "
                        "largest %.2g\n",
                        rows, drift->typical_error, drift->largest_error);
    } else {
        terminal_printf(STYLE_UNSURE, "Inconclusive: ");
        text_print_safe(stdout, drift->reason);
        putchar('\n');
    }
}

static void print_passing(const struct drift *drift)
{
    const struct output_pair *pair = &drift->passing.first;
    printf("Left out: %s, but not in what follows. The first is %.2g apart, at launch %s of A",
           text_counted(drift->passing.count, "pair that differs", "pairs that differ").text,
           pair->error, text_count(pair_reading(&drift->pairs, pair, 0)->launch).text);
    printf(" and launch %s of B.\n", text_count(pair_reading(&drift->pairs, pair, 1)->launch).text);
}

static void print_coverage(const struct drift *drift)
{
    const struct drift_tally *tallies = drift->tallies;
    printf("Matched %s, of %s in A and %s in B.\n",
           text_counted(drift->matched, "output", "outputs").text,
           text_count(tallies[0].sketched).text, text_count(tallies[1].sketched).text);
    for (int side = 0; side < 2; side++) {
        if (tallies[side].unchecked && drift->verdict != DRIFT_DRIFTS)
            printf("In %c, %s nothing that was matched.\n", "AB"[side],
                   text_counted(tallies[side].unchecked, "unmatched output feeds",
                                "unmatched outputs feed")
                       .text);
        if (tallies[side].unsketched)
            printf("In %c, %s no sketch.\n", "AB"[side],
                   text_counted(tallies[side].unsketched, "other written buffer has",
                                "other written buffers have")
                       .text);
    }
    if (drift->mixed)
        printf("Left out: %s from all the rows of the batch, as a loss is.\n",
               text_counted(drift->mixed, "output that is computed", "outputs that are computed")
                   .text);
    if (drift->passing.count)
        print_passing(drift);
    if (drift->pairs.runs[0].has_window || drift->pairs.runs[1].has_window)
        puts("This holds for the recorded windows alone.");
}

/* A command line on a tape is quoted already. */
static void suggest_hunt(const struct drift *drift)
{
    const char *commands[2] = {tape_run(drift->pairs.runs[0].view.tape)->command,
                               tape_run(drift->pairs.runs[1].view.tape)->command};
    if (!commands[0] || !*commands[0] || !commands[1] || !*commands[1] || drift->by_rows ||
        strcmp(commands[0], commands[1]) == 0)
        return;
    fputs("\nTo get the values and reproducers:  kerntape hunt --drift -- ", stdout);
    text_print_safe(stdout, commands[0]);
    fputs(" ::: ", stdout);
    text_print_safe(stdout, commands[1]);
    putchar('\n');
}

static void suggest_rows(const struct drift *drift)
{
    struct short_text rows;
    snprintf(rows.text, sizeof rows.text, "0/%" PRIu64, drift->batch_ratio);
    putchar('\n');
    terminal_suggest_rerun("To compare its first rows",
                           drift->pairs.runs[drift->larger_side].view.tape, "record",
                           "--sketch-rows", rows.text, NULL);
}

void drift_suggest(const struct tape *a, const struct tape *b, bool has_sketches)
{
    terminal_suggest(has_sketches
                         ? "To compare runs with other kernels"
                         : "To compare runs with other kernels, record both with --sketch, then",
                     "drift", tape_path(a), tape_path(b), NULL);
}

void report_drift(struct drift *drift, bool suggest)
{
    print_headline(drift);
    if (drift->curve.count && drift->largest_error > 0 && !drift->batch_ratio) {
        putchar('\n');
        drift_print_chart(drift);
    }
    putchar('\n');
    if (drift->first_unequal.pair) {
        fputs("The first that is not bit-equal is ", stdout);
        print_place(drift, &drift->first_unequal);
        puts(".");
    }
    print_coverage(drift);
    if (suggest && drift->batch_ratio)
        suggest_rows(drift);
    else if (suggest && drift->first.pair && !drift->first.truth.is_known)
        suggest_hunt(drift);
}
