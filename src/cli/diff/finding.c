#include "cli/diff/finding.h"

#include <inttypes.h>

#include "analysis/diff/parameters.h"
#include "cli/common/op.h"
#include "cli/common/terminal.h"

enum {
    MAX_SHOWN_BUFFERS = 6
};

static const char letters[2] = {'A', 'B'};

void finding_print_place(const struct diff_process *process, const struct finding *finding)
{
    int side = finding_side(finding);
    const struct tape_op *op = finding->ops[side];
    if (op->type == TAPE_OP_SWEEP && finding->windows[0].first) {
        printf("%s of %s", window_title(finding->windows[0]).text,
               text_count(process->launches[0]).text);
        return;
    }
    fputs(op_title(op).text, stdout);
    if (op->type == TAPE_OP_LAUNCH)
        printf(" of %s", text_count(process->launches[side]).text);
    if (side && op_is_work(op))
        fputs(" in B", stdout);
}

static void print_operations(struct diff_process *process, const struct finding *finding)
{
    bool both = finding->ops[0] && finding->ops[1];
    bool unlike = finding->detail == DETAIL_SHAPE || finding->detail == DETAIL_OTHER_OPERATION;
    struct view *known = &process->views[finding_side(finding)];
    if (tape_context(known->reader, finding->ops[finding_side(finding)]->context)) {
        fputs("  ", stdout);
        op_print_source(known, finding->ops[finding_side(finding)]);
        putchar('\n');
    }
    for (int side = 0; side < 2; side++) {
        if (!finding->ops[side] || (side && both && !unlike))
            continue;
        printf(both && !unlike ? "  " : "  %c: ", letters[side]);
        op_print(&process->views[side], finding->ops[side]);
        putchar('\n');
    }
    if (both && finding->ops[0]->type == TAPE_OP_LAUNCH &&
        finding->ops[1]->type == TAPE_OP_LAUNCH &&
        finding->ops[0]->launch.number != finding->ops[1]->launch.number)
        printf("  In B it is %s.\n", op_title(finding->ops[1]).text);
}

static void print_argument(const struct parameter_difference *parameter)
{
    printf("argument %d", parameter->argument);
    if (*parameter->name) {
        fputs(" (", stdout);
        text_print_safe(stdout, parameter->name);
        putchar(')');
    }
}

static void print_scalar(const struct parameter_difference *parameter)
{
    fputs("Another scalar: ", stdout);
    if (!parameter->declared)
        printf("what looks like an %s in ", code_scalar_name(parameter->scalar));
    print_argument(parameter);
    printf(" is %s in A and %s in B.", value_text(parameter->scalar, parameter->values[0]).text,
           value_text(parameter->scalar, parameter->values[1]).text);
}

static void print_seed(const struct finding *finding)
{
    const struct parameter_difference *parameter = &finding->parameter;
    fputs(finding->guessed ? "Perhaps another seed, unless it is padding: " : "Another seed: ",
          stdout);
    print_argument(parameter);
    printf(" holds %s in A and %s in B.", value_text(parameter->scalar, parameter->values[0]).text,
           value_text(parameter->scalar, parameter->values[1]).text);
}

static void print_pointer(const struct finding *finding)
{
    const struct parameter_difference *parameter = &finding->parameter;
    bool is_buffer = finding->detail == DETAIL_OTHER_BUFFER;
    fputs(is_buffer ? "It is given another buffer: " : "Another place in memory: ", stdout);
    if (parameter->argument != NO_ARGUMENT)
        print_argument(parameter);
    else
        fputs(is_buffer ? "its place" : "it", stdout);
    if (is_buffer)
        fputs(" leads to one in A that is not the one in B.", stdout);
    else
        printf(" is at offset 0x%" PRIx64 " in A and 0x%" PRIx64 " in B.", parameter->values[0],
               parameter->values[1]);
    if (finding->guessed)
        fputs(" That pointer lies in a struct, and may be unused.", stdout);
}

static void print_other_operation(struct diff_process *process, const struct finding *finding)
{
    struct view *view = &process->views[finding->with_side];
    op_print(view, finding->with);
    if (tape_context(view->reader, finding->with->context)) {
        fputs("\n    ", stdout);
        op_print_source(view, finding->with);
    }
}

static void print_order(struct diff_process *process, const struct finding *finding)
{
    bool is_first_in_b = finding->with->id < finding->ops[1]->id;
    printf("%s: %s of B writes what it was given, and comes before it only in %c:\n    ",
           finding->certain ? "Another order" : "Perhaps another order",
           op_title(finding->with).text, letters[is_first_in_b]);
    print_other_operation(process, finding);
}

static void print_race(struct diff_process *process, const struct finding *finding)
{
    if (finding->with->type == TAPE_OP_HOST_WRITE) {
        fputs("A race: the host changed the source while this copy was still queued.", stdout);
        return;
    }
    printf("%s: nothing orders it with %s%s, which writes what it was given:\n    ",
           finding->certain ? "A race" : "Perhaps a race", op_title(finding->with).text,
           finding->with_side ? " in B" : "");
    print_other_operation(process, finding);
}

/* The first that applies is the one to tell. */
static const struct {
    unsigned unknowns;
    const char *text;
} hedges[] = {
    {UNKNOWN_NODES, "a graph with allocation or conditional nodes runs as a whole, so its kernels' "
                    "code, arguments and results were not compared; launch them outside a graph "
                    "to tell which it is"},
    {UNKNOWN_ARGUMENTS, "its arguments are not on the tape"},
    {UNKNOWN_HANDLES, "the driver gave the textures other handles, and these bytes may be only "
                      "those; record both runs again"},
    {UNKNOWN_SOURCE, "no recorded operation explains why what this rank gave it differs"},
    {UNKNOWN_RANKS, "what the other ranks gave it is not all known to be equal"},
    {UNKNOWN_WORKER, "both runs have this very work, perhaps on other streams, so the wrong jobs "
                     "may have been paired; one worker would tell"},
    {UNKNOWN_PAIRING,
     "one run does this more often, as in tuning, so these may not be the same call"},
    {UNKNOWN_NO_VALUES, "no values were stored to apply the tolerance to"},
    {UNKNOWN_PLACEMENT | UNKNOWN_PACKED | UNKNOWN_MOVED | UNKNOWN_OTHER_BUFFER,
     "the runs place their buffers differently, so not all could be compared"},
    {UNKNOWN_GAP, "its inputs were not all observed, since there is a gap before it"},
    {UNKNOWN_OVERLAPPED, "operations overlapped, and any of them may have written it"},
    {UNKNOWN_UNREAD | UNKNOWN_STRAY,
     "the recorders had not read all of it, so this is the likeliest writer"},
    {UNKNOWN_TABLE,
     "it follows addresses in memory, which may lead to other buffers of the same size"},
    {UNKNOWN_EXTRA, "only one run had written some of what it can reach"},
    {UNKNOWN_HOST, "memory that the host can write differs too"},
    {UNKNOWNS_OF_STALE_BYTES | UNKNOWN_MIXED, "its buffers also hold older bytes that differ"},
};

static const char *hedge_of(const struct finding *finding)
{
    for (size_t i = 0; i < COUNT_OF(hedges); i++)
        if (finding->unknowns & hedges[i].unknowns)
            return hedges[i].text;
    return finding->overlapped ? "another stream writes within its reach, in no fixed order"
           : finding->after_host && finding_cause(finding) != CAUSE_RESULT
               ? "the host had got a difference by then, and may have computed this from it"
           : finding->ops[finding_side(finding)]->type == TAPE_OP_COPY &&
                   finding->detail == DETAIL_RESULT
               ? "no recorded operation explains why its source differs"
               : NULL;
}

static const char *describe_result(const struct diff_process *process,
                                   const struct finding *finding)
{
    if (finding == process->suspect)
        return "The write sets differ.";
    if (finding->unknowns & UNKNOWN_NODES)
        return "The graph leaves another result.";
    if (finding->overlapped)
        return "Memory differs after operations that overlapped.";
    if (finding->certain && finding->ops[0]->type == TAPE_OP_COLLECTIVE)
        return "Every rank gave it the same, and it delivers other bytes: it took another order "
               "or route, or the data was damaged on the way.";
    if (!finding->certain && !finding->unknowns && finding->unknown_bytes)
        return "Same code and buffers, different result: most likely the kernel is not "
               "deterministic.";
    if (!finding->certain)
        return finding->ops[0]->type == TAPE_OP_LAUNCH ? "Same code, different result."
                                                       : "It delivers other bytes.";
    return process->tolerated_launches
               ? "Same code, and inputs within the tolerance, but a result beyond it."
               : "Same code and inputs, different result: the kernel is not deterministic.";
}

static void print_attribute(struct diff_process *process, const struct finding *finding)
{
    struct op_pair pair = diff_pair(process, finding);
    const struct tape_pointer *image = launches_find_other_image(&pair);
    if (!image || !pair.ops[0]) {
        fputs("The launch has other attributes, such as its cluster's size, and another result.",
              stdout);
        return;
    }
    int argument = kernel_argument_at(
        tape_kernel(pair.views[0]->reader, pair.ops[0]->launch.kernel), image->position);
    fputs("An image or texture", stdout);
    if (argument != NO_ARGUMENT && !tape_image_is_indirect(image))
        printf(", in argument %d,", argument);
    fputs(" has another size, format, filter or address mode.", stdout);
}

void finding_print_cause(struct diff_process *process, const struct finding *finding)
{
    int side = finding_side(finding);
    fputs("  ", stdout);
    switch (finding->detail) {
    case DETAIL_HOST_BYTES:
        fputs("The host handed the device other bytes", stdout);
        if (!op_is_work(finding->ops[side]) && finding->certain && finding->windows[0].first)
            printf(", which %s reads", window_title(finding->windows[0]).text);
        putchar('.');
        break;
    case DETAIL_SHAPE:
        fputs("The launch has another shape.", stdout);
        break;
    case DETAIL_ATTRIBUTE:
        print_attribute(process, finding);
        break;
    case DETAIL_SCALAR:
        print_scalar(&finding->parameter);
        break;
    case DETAIL_PLACEMENT:
    case DETAIL_OTHER_BUFFER:
        print_pointer(finding);
        break;
    case DETAIL_SEED:
        print_seed(finding);
        break;
    case DETAIL_RACE:
        print_race(process, finding);
        break;
    case DETAIL_ORDER:
        print_order(process, finding);
        break;
    case DETAIL_UNINITIALIZED:
        fputs("Same code, different result. It can read memory that nothing has set, and that "
              "differs.",
              stdout);
        break;
    case DETAIL_CODE:
        fputs("Same kernel name, other code, different result.", stdout);
        break;
    case DETAIL_OTHER_OPERATION:
        fputs("The runs went on to different operations.", stdout);
        break;
    case DETAIL_EXTRA_OPERATION:
        printf("Only %c does this, and memory differs afterwards.", letters[side]);
        break;
    case DETAIL_ENDS_EARLY:
        printf("%c ends here, and %c goes on.", letters[!side], letters[side]);
        break;
    case DETAIL_EXTRA_PROCESS:
        printf("Only %c has this process.", letters[side]);
        break;
    case DETAIL_RESULT:
        fputs(describe_result(process, finding), stdout);
        break;
    case DETAIL_UNEXPLAINED_WRITE:
        fputs(finding->overlapped ? describe_result(process, finding)
                                  : "Memory differs through a write that no operation explains.",
              stdout);
        break;
    case DETAIL_RECEIVED:
        fputs("It delivers other bytes, since it was given others in ", stdout);
        process_print(&finding->sender->views[0]);
        putchar('.');
        break;
    case DETAIL_FAULT:
        side = finding->ops[1]->status == TAPE_STATUS_FAULTED;
        printf("The device failed in %c only: ", letters[side]);
        text_print_safe(stdout, finding->ops[side]->fault);
        break;
    }
    putchar('\n');
    const char *hedge =
        finding->certain || finding->sender || finding->detail == DETAIL_UNINITIALIZED
            ? NULL
            : hedge_of(finding);
    if (hedge)
        printf("  This is not certain: %s.\n", hedge);
    if (finding->unknown_bytes && !finding->certain && finding->detail == DETAIL_RESULT)
        printf("  Its parameters also differ in %s, which look like padding but are not proven to "
               "be.\n",
               text_counted(finding->unknown_bytes, "byte", "bytes").text);
}

/* Without values, the buffers that lie where the write sets differ. */
static void print_memory(struct diff_process *process, const struct finding *finding)
{
    int side = span_is_empty(finding->changed[0]);
    if (!finding->allocations[side] || !finding->ops[side])
        return;
    if (finding->ops[side]->type == TAPE_OP_SWEEP) {
        fputs("  ", stdout);
        op_print_buffer(&(struct op_buffer){NO_ARGUMENT, "",
                                            .allocation = finding->allocations[side],
                                            .offset = finding->changed[side].begin});
        printf(": %s written\n", text_size(span_size(finding->changed[side])).text);
    }
    struct view *view = &process->views[side];
    struct span changed = view_addresses(view, finding->allocations[side], finding->changed[side]);
    struct op_buffers buffers = {0};
    if (op_is_work(finding->ops[side]) &&
        op_buffers_find(view, finding->ops[side], NULL, &buffers, NULL)) {
        int shown = 0;
        array_each (buffer, &buffers.list) {
            struct span written =
                op_changed_span(view, finding->ops[side], span_intersect(buffer->share, changed));
            if (span_is_empty(written) ||
                (buffer->argument == NO_ARGUMENT && !buffer->tensor &&
                 finding->ops[side]->type != TAPE_OP_LAUNCH) ||
                shown++ >= MAX_SHOWN_BUFFERS)
                continue;
            if (shown == 1)
                op_buffer_find_name(view, finding->ops[side], buffer);
            fputs("  ", stdout);
            op_print_buffer(buffer);
            if (buffer->source > TYPE_DECLARED) {
                fputs(", ", stdout);
                op_print_type(buffer);
            }
            printf(": %s written%s\n", text_size(span_size(written)).text,
                   span_is_empty(finding->changed[!side]) ? side ? " in B only" : " in A only"
                                                          : "");
        }
    }
    op_buffers_free(&buffers);
}

static void print_values(const struct buffer_comparison *buffer, bool tolerance)
{
    const struct value_differences *differences = &buffer->differences;
    struct op_buffer typed = buffer_comparison_subject(buffer);
    fputs("  ", stdout);
    op_print_buffer(&typed);
    fputs(", as ", stdout);
    op_print_type(&typed);
    printf(":\n    %s, of %s compared",
           text_counted(differences->differing, "value differs", "values differ").text,
           text_count(differences->compared).text);
    if (tolerance)
        printf(", %s beyond the tolerance", text_count(differences->beyond).text);
    if (differences->special)
        printf(", %s by a NaN or an infinity", text_count(differences->special).text);
    if (differences->max_ulps && code_scalar_is_float(buffer->element.scalar))
        printf("; largest error %.3g absolute, %.3g relative, %s ULP", differences->max_absolute,
               differences->max_relative, text_count(differences->max_ulps).text);
    else if (differences->max_ulps && buffer->element.scalar != CODE_UNTYPED)
        printf("; by at most %s", text_count(differences->max_ulps).text);
    putchar('\n');
    for (size_t i = 0; i < MIN(differences->beyond, VALUE_SAMPLES); i++) {
        const struct value_pair *pair = &differences->samples[i];
        printf(op_buffer_shaped(&typed) ? "    element [%s]:" : "    element %s:",
               element_text(buffer, pair->index).text);
        printf("  %s in A,  %s in B\n", value_text(buffer->element.scalar, pair->a).text,
               value_text(buffer->element.scalar, pair->b).text);
    }
    if (differences->beyond > VALUE_SAMPLES)
        puts("    ...");
}

void finding_print(struct diff_process *process, const struct finding *finding, bool tolerance)
{
    print_operations(process, finding);
    finding_print_cause(process, finding);
    if (stored_first_beyond(&finding->values)) {
        int shown = 0;
        array_each (buffer, &finding->values.list)
            if (buffer->differences.beyond && shown++ < MAX_SHOWN_BUFFERS)
                print_values(buffer, tolerance);
    } else {
        print_memory(process, finding);
    }
    struct launch_window window = finding->windows[0];
    if (window.first < window.last && op_is_work(finding->ops[finding_side(finding)]))
        printf("  The writer is one of %s.\n", window_title(window).text);
}
