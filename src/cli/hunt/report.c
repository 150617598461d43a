#include "cli/hunt/report.h"

#include <inttypes.h>

#include "cli/common/terminal.h"
#include "cli/replay/report.h"
#include "workflow/frames.h"

enum {
    SHOWN_FRAMES = 12 /* of Python's, and of the native ones */
};

static const char *const kind_names[] = {
    [SIGHTED_NOTHING] = "nothing",
    [SIGHTED_DIFFERENCE] = "difference",
    [SIGHTED_NAN] = "nan",
    [SIGHTED_FAULT] = "fault",
};

enum exit_status report_hunt_status(const struct hunt *hunt)
{
    const struct sighting *sighting = hunt->sighting;
    if (sighting->kind == SIGHTED_FAULT)
        return hunt_fault_is_unconfirmed(hunt) ? EXIT_INCONCLUSIVE : EXIT_DIFFERENT;
    return sighting->tapes[1] ? report_diff_status(&sighting->diff)
                              : report_nan_status(&sighting->nan);
}

static void print_suspect(struct sighting *sighting)
{
    const struct tape_op *op = sighting->ops[sighting->side];
    struct launch_window window = sighting->windows[sighting->side];
    if (op->type == TAPE_OP_LAUNCH) {
        printf("%s launch %" PRIu64 ", ", sighting->certain ? "at" : "near", op->launch.number);
        terminal_print_name(view_kernel_name(sighting->views[sighting->side], op));
    } else if (op->type == TAPE_OP_SWEEP && window.first) {
        printf("between launches %" PRIu64 " and %" PRIu64, window.first, window.last);
    } else {
        printf("at operation %" PRIu64 " (%s)", op->id, op_type_name(op->type));
    }
}

void report_sighting(struct sighting *sighting)
{
    static const char *const seen[] = {
        [SIGHTED_NOTHING] = "The runs cannot be judged as they were recorded",
        [SIGHTED_DIFFERENCE] = "The runs differ ",
        [SIGHTED_NAN] = "A NaN appears ",
        [SIGHTED_FAULT] = "The program faults ",
    };
    bool may_differ = sighting->kind == SIGHTED_DIFFERENCE && !sighting->is_proven;
    printf("%s", may_differ ? "The runs may differ " : seen[sighting->kind]);
    if (sighting->kind)
        print_suspect(sighting);
    printf(". Looking closer.\n");
    fflush(stdout);
}

static void print_safe_line(const char *before, struct bytes line)
{
    struct buffer safe = {0};
    text_append_safe(&safe, line, false);
    printf("%s%s\n", before, safe.data ? (const char *)safe.data : "");
    buffer_free(&safe);
}

/* A native frame is "name (library+offset)", and its name may be a screenful of templates. */
static void print_frame(struct bytes line)
{
    char *frame = strndup((const char *)line.data, line.size);
    char *place = frame && !frame_is_python(line) ? strrchr(frame, '(') : NULL;
    if (place && place > frame && place[-1] == ' ') {
        place[-1] = '\0';
        fputs("    ", stdout);
        terminal_print_name(frame);
        print_safe_line(" ", bytes_of_text(place));
    } else {
        print_safe_line("    ", line);
    }
    free(frame);
}

static void print_stack(const char *heading, const char *stack)
{
    if (!stack)
        return;
    struct bytes users = frames_users_line(stack);
    printf("\n%s", heading);
    print_safe_line(users.size ? " " : "", users);
    unsigned seen[2] = {0};
    for (const char *next = stack; *next; next += *next == '\n') {
        struct bytes line = bytes_of(next, strcspn(next, "\n"));
        unsigned count = ++seen[frame_is_python(line)];
        if (count <= SHOWN_FRAMES)
            print_frame(line);
        else if (count == SHOWN_FRAMES + 1)
            printf("    ...\n");
        next += line.size;
    }
}

static void print_stacks(const struct hunt *hunt)
{
    const struct sighting *sighting = hunt->sighting;
    const struct tape_op *ops[] = {sighting->ops[sighting->side], sighting->with};
    const char *stacks[] = {hunt->stack, hunt->with_stack};
    for (size_t i = 0; i < COUNT_OF(ops) && ops[i]; i++) {
        char heading[96];
        if (ops[i]->type != TAPE_OP_LAUNCH)
            snprintf(heading, sizeof heading, "The %s%s was issued from",
                     i && ops[0]->type == ops[1]->type ? "other " : "", op_type_name(ops[i]->type));
        else if (sighting->with || !sighting_is_first(sighting))
            snprintf(heading, sizeof heading, "Launch %" PRIu64 " was launched from",
                     ops[i]->launch.number);
        else
            snprintf(heading, sizeof heading, "Launched from");
        print_stack(heading, stacks[i]);
    }
}

static bool print_launch(struct sighting *sighting, const struct hunt_options *options,
                         struct error *error)
{
    uint64_t launch = sighting_launch(sighting, 0);
    if (!launch)
        return true;
    struct launch_history history = {0};
    putchar('\n');
    bool printed = launch_history_read(sighting->tapes[0], sighting->views[0]->index, launch,
                                       options->diff.types, &history, error);
    if (printed) {
        history.op->stack = ""; /* it follows in short */
        printed = report_launch(&history, false, error);
    }
    launch_history_free(&history);
    return printed;
}

static void print_ways_out(const struct hunt *hunt)
{
    if (hunt->ways_out.size)
        printf("\nTo be able to judge them, the hunt recorded these runs with %s.\n",
               (const char *)hunt->ways_out.data);
}

static void print_caveats(const struct hunt *hunt)
{
    static const char *const endings[] = {
        [HUNT_UNCERTAIN] = "No closer recording tied it to one operation.",
        [HUNT_VANISHED] = "It did not return when recorded more closely, so the above is from an "
                          "earlier run. Storing memory makes\nthe host wait, which can hide a "
                          "race. If it is only rare, give more --runs.",
        [HUNT_VANISHED_WHEN_SERIALIZED] = "It did not return when each operation waited for the "
                                          "one before: look for a missing wait between streams.",
        [HUNT_BLURRED] =
            "Closer recordings were less certain, so the above is from an earlier run.",
    };
    print_ways_out(hunt);
    if (hunt->moved_from)
        terminal_printf(STYLE_UNSURE,
                        "\nIt moves from run to run: an earlier one showed it at launch %" PRIu64
                        ".\n",
                        hunt->moved_from);
    if (hunt->ending != HUNT_SETTLED)
        terminal_printf(STYLE_UNSURE, "\n%s\n", endings[hunt->ending]);
}

static void print_nothing_found(struct hunt *hunt, const struct hunt_options *options)
{
    struct sighting *sighting = hunt->sighting;
    if (sighting->tapes[1])
        report_diff(&sighting->diff, false);
    else
        report_nan(&sighting->nan, false);
    print_ways_out(hunt);
    printf("\nFound no %s in %s. To try for longer, give more --runs.\n",
           sighting->tapes[1] ? "difference" : "NaN",
           text_counted(hunt->recordings, "run", "runs").text);
    int status = tape_run(sighting->tapes[sighting->tapes[1] != NULL])->exit_status;
    if (status) {
        terminal_printf(STYLE_UNSURE, "The program ended with status %d; see ", status);
        text_print_safe(stdout, options->runner->folder);
        printf("/run-%u.log\n", hunt->recordings);
    }
}

bool report_hunt(struct hunt *hunt, const struct hunt_options *options, struct error *error)
{
    struct sighting *sighting = hunt->sighting;
    if (sighting->kind == SIGHTED_NOTHING) {
        print_nothing_found(hunt, options);
        return true;
    }
    putchar('\n');
    if (sighting->kind == SIGHTED_DIFFERENCE) {
        report_diff(&sighting->diff, false);
    } else {
        if (sighting->kind == SIGHTED_NAN) {
            report_nan(&sighting->nan, false);
        } else {
            terminal_printf(STYLE_BAD, "The program faults ");
            print_suspect(sighting);
            putchar('\n');
        }
        if (!print_launch(sighting, options, error))
            return false;
    }
    print_stacks(hunt);
    print_caveats(hunt);
    printf("\nThe evidence is in ");
    text_print_safe(stdout, tape_path(sighting->tapes[0]));
    print_safe_line(sighting->tapes[1] ? " and " : "",
                    bytes_of_text(sighting->tapes[1] ? tape_path(sighting->tapes[1]) : ""));
    if (*hunt->reproducer) {
        report_extraction(&hunt->extraction, hunt->extracted_from, &hunt->extracted);
    } else {
        print_safe_line("There is no reproducer: ", bytes_of_text(hunt->no_reproducer.message));
        putchar('\n');
        terminal_suggest("To see the operations around it", "show",
                         tape_path(sighting->tapes[sighting->side]), NULL);
    }
    return true;
}

static void put_suspect(json_t *object, const struct hunt *hunt)
{
    struct sighting *sighting = hunt->sighting;
    const struct tape_op *op = sighting->ops[sighting->side];
    struct view *view = sighting->views[sighting->side];
    json_put_text(object, "type", op_type_name(op->type));
    json_put(object, "process", json_count(view->index + 1));
    json_put(object, "certain", json_boolean(sighting->certain));
    if (op->type == TAPE_OP_LAUNCH) {
        json_put(object, "launch", json_count(op->launch.number));
        json_put_text(object, "kernel", view_kernel_name(view, op));
    }
    json_put_text(object, "stack", hunt->stack ?: "");
    json_put_text(object, "with_stack", hunt->with_stack ?: "");
    struct bytes users = frames_users_line(hunt->stack);
    char *frame = users.size ? strndup((const char *)users.data, users.size) : NULL;
    json_put_text(object, "python", frame ?: "");
    free(frame);
}

json_t *report_hunt_json(struct hunt *hunt)
{
    struct sighting *sighting = hunt->sighting;
    json_t *object = json_object(), *tapes = json_array();
    json_put_text(object, "found", kind_names[sighting->kind]);
    json_put(object, "runs", json_count(hunt->recordings));
    for (int side = 0; side < 2 && sighting->tapes[side]; side++)
        json_array_append_new(tapes, json_text(tape_path(sighting->tapes[side])));
    json_put(object, "tapes", tapes);
    if (sighting->kind != SIGHTED_NOTHING) {
        put_suspect(object, hunt);
        json_put(object, "returned", json_boolean(hunt_returned(hunt)));
    }
    if (hunt->moved_from)
        json_put(object, "moved_from", json_count(hunt->moved_from));
    if (hunt->ways_out.size)
        json_put_text(object, "recorded_with", (const char *)hunt->ways_out.data);
    json_put_text(object, "reproducer", hunt->reproducer);
    json_put_text(object, "no_reproducer", hunt->no_reproducer.message);
    if (sighting->tapes[1])
        json_put(object, "diff", report_diff_json(&sighting->diff));
    else if (sighting->kind != SIGHTED_FAULT)
        json_put(object, "nan", report_nan_json(&sighting->nan));
    return object;
}
