#include "cli/common/state.h"

#include <inttypes.h>

#include "cli/common/op.h"
#include "cli/common/terminal.h"

#define MOST_SHOWN 6
#define NO_STEPS "there are no steps; they come from PyTorch's training loops, or from --step-range"

static struct op_buffer buffer_of(const struct state_fault *fault)
{
    const struct state_part *part = &fault->part;
    return (struct op_buffer){.argument = NO_ARGUMENT,
                              .name = "",
                              .allocation = part->value.allocation,
                              .offset = part->value.offset,
                              .element = part->tensor ? tensor_element(part->tensor)
                                                      : (struct code_element){fault->scalar, 1},
                              .source = part->tensor  ? TYPE_FROM_FRAMEWORK
                                        : fault->nans ? TYPE_FROM_VALUES
                                                      : TYPE_UNKNOWN,
                              .tensor = part->tensor};
}

void state_print_part(const struct state_fault *fault)
{
    const struct tape_tensor *tensor = fault->part.tensor;
    if (tensor) {
        text_print_safe(stdout, tensor->name);
        fputs("  ", stdout);
        text_print_safe(stdout, tensor->type);
        putchar('[');
        for (uint32_t i = 0; i < tensor->rank; i++)
            printf("%s%" PRIu64, i ? ", " : "", tensor->shape[i]);
        putchar(']');
    } else {
        struct op_buffer buffer = buffer_of(fault);
        op_print_buffer(&buffer);
        printf("  %s", text_size(fault->part.value.size).text);
    }
    if (fault->nans)
        printf(": %s", text_counted(fault->nans, "NaN", "NaNs").text);
    if (fault->nans && !tensor)
        printf(", read as %s", code_scalar_name(fault->scalar));
}

json_t *state_part_json(const struct state_fault *fault)
{
    struct op_buffer buffer = buffer_of(fault);
    json_t *object = json_object();
    buffer_put_json(object, &buffer);
    json_put(object, "size", json_count(fault->part.value.size));
    json_put(object, "digest", json_address(fault->part.value.digest));
    if (fault->nans)
        json_put(object, "count", json_count(fault->nans));
    return object;
}

/* Why there is no verdict; null if there is one. */
static const char *reason_of(const struct state_finding *finding, bool is_diff)
{
    if (finding->step && !finding->certain)
        return is_diff ? "memory differs that the program may not have set, or was still writing"
                       : "memory holds bytes that are NaNs if they are floats; --type says so";
    if (finding->step)
        return NULL;
    return *finding->unobserved ? finding->unobserved : finding->sound_steps ? NULL : NO_STEPS;
}

enum exit_status report_state_status(const struct state_finding *finding)
{
    return reason_of(finding, true) ? EXIT_INCONCLUSIVE
           : finding->step          ? EXIT_DIFFERENT
                                    : EXIT_SAME;
}

static void print_steps(const struct state_finding *finding)
{
    fputs(text_counted(finding->sound_steps, "step", "steps").text, stdout);
    if (finding->first_step > 1)
        printf(", from step %s on", text_count(finding->first_step).text);
}

static void print_faults(const struct state_finding *finding, bool is_diff)
{
    size_t count = finding->faults.count;
    for (size_t i = 0; i < count; i++) {
        if (i == MOST_SHOWN - 1 && count > MOST_SHOWN) {
            puts("  ...");
            i = count - 1;
        }
        fputs("  ", stdout);
        state_print_part(&finding->faults.items[i]);
        putchar('\n');
    }
    if (!count) {
        printf("  Only %c has that step.\n", finding->last_launches[0] ? 'A' : 'B');
        return;
    }
    printf("  That is %s of the %s in the state.\n", text_count(count).text,
           finding->faults.items[0].part.tensor
               ? text_counted(finding->part_count, "tensor", "tensors").text
               : text_counted(finding->part_count, "buffer", "buffers").text);
    if (finding->loss_is_sound)
        printf("  The loss %s, so look at the backward pass and the optimizer.\n",
               is_diff ? "is equal" : "has none");
    if (finding->may_be_older)
        puts("  It may have begun in a step that the ring has dropped.");
}

static void print_finding(const struct state_finding *finding, bool is_diff)
{
    terminal_printf(finding->certain ? STYLE_BAD : STYLE_PLAIN, "First %s in step %s",
                    !is_diff           ? (finding->certain ? "NaN" : "such bytes")
                    : finding->certain ? "difference"
                                       : "mismatch",
                    text_count(finding->step).text);
    if (is_diff)
        printf(", after %s", text_counted(finding->sound_steps, "equal step", "equal steps").text);
    if (tape_process_count(finding->views[0].tape) > 1) {
        fputs(", in ", stdout);
        process_print(&finding->views[0]);
    }
    puts("\n");
    print_faults(finding, is_diff);
}

void report_state(const struct state_finding *finding, bool is_diff, bool suggest)
{
    const char *reason = reason_of(finding, is_diff);
    if (reason) {
        terminal_printf(STYLE_UNSURE, "Inconclusive");
        fputs(": ", stdout);
        text_print_safe(stdout, reason);
        putchar('\n');
    }
    if (finding->step) {
        print_finding(finding, is_diff);
    } else if (finding->sound_steps) {
        terminal_printf(reason ? STYLE_PLAIN : STYLE_GOOD, "%s",
                        !is_diff ? "No NaN"
                        : reason ? "No difference"
                                 : "Same");
        fputs(is_diff && !reason ? ": the state is equal in " : " in the state, in ", stdout);
        print_steps(finding);
        puts(". Level step sees nothing else.");
    }
    if (!suggest || !finding->faults.count)
        return;
    putchar('\n');
    char step[32];
    snprintf(step, sizeof step, "%" PRIu64, finding->step);
    if (is_diff)
        terminal_suggest_rerun("To find the launch, record both runs with", finding->views[0].tape,
                               "record", "--level", "step", "--only-steps", step, NULL);
    else
        terminal_suggest_rerun("To find the launch", finding->views[0].tape, "hunt", "--nan",
                               "--only-steps", step, NULL);
}

static json_t *finding_json(const struct state_finding *finding, bool is_diff)
{
    json_t *object = finding->faults.count ? state_part_json(finding->faults.items) : json_object();
    json_t *all = json_array();
    json_put(object, "type", json_string("state"));
    json_put(object, "context", json_pack("{so}", "step", json_count(finding->step)));
    process_put_json(object, &finding->views[0]);
    if (!is_diff)
        json_put(
            object, "confidence",
            json_string(nan_confidence_name(!finding->certain                      ? NAN_POSSIBLE
                                            : finding->faults.items[0].part.tensor ? NAN_CERTAIN
                                                                                   : NAN_LIKELY)));
    if (!finding->faults.count)
        json_put(object, "only_in", json_string(finding->last_launches[0] ? "a" : "b"));
    json_put(object, "after_gap", json_boolean(finding->may_be_older));
    array_each (fault, &finding->faults)
        json_array_append_new(all, state_part_json(fault));
    json_put(object, "tensors", all);
    return object;
}

json_t *report_state_json(const struct state_finding *finding, bool is_diff)
{
    static const char *const verdicts[][2] = {
        [EXIT_SAME] = {"none", "same"},
        [EXIT_DIFFERENT] = {"found", "different"},
        [EXIT_INCONCLUSIVE] = {"inconclusive", "inconclusive"}};
    json_t *object =
        is_diff ? json_object() : json_pack("{ssso}", "type", "nan", "nan", json_null());
    json_put(object, "verdict", json_string(verdicts[report_state_status(finding)][is_diff]));
    json_put(object, "level", json_string("step"));
    json_put(object, "steps", json_count(finding->sound_steps));
    json_put_text(object, "reason", reason_of(finding, is_diff) ?: "");
    if (finding->step)
        json_put(object,
                 !finding->certain ? "suspect"
                 : is_diff         ? "first"
                                   : "nan",
                 finding_json(finding, is_diff));
    return object;
}
