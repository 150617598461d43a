#include "cli/hunt/drift.h"

#include "cli/common/terminal.h"
#include "cli/drift/report.h"
#include "cli/replay/report.h"
#include "workflow/drift_hunt.h"

const struct command_option hunt_drift_options[] = {
    {"drift", 0, NULL, "look for a jump in the error between programs that launch other kernels"},
    {"sketch-rows", 0, "ROWS/BATCH", "with --drift: compare these rows of the larger batch"},
    {"sketch-type", 0, "TYPE", "with --drift: the type of buffers whose own is not known"},
    {0},
};

bool hunt_pass_drift_options(const struct arguments *arguments, struct buffer *passed,
                             struct error *error)
{
    for (const struct command_option *option = hunt_drift_options + 1; option->name; option++) {
        const char *value = arguments_get(arguments, option->name);
        if (value && !arguments_get(arguments, "drift"))
            return error_set(error, "--%s goes with --drift", option->name);
        if (value)
            run_options_add(passed, option->name, value);
    }
    return !passed->failed || error_no_memory(error);
}

static bool print_hunt(void *context, struct error *error __attribute__((unused)))
{
    struct drift_hunt *hunt = context;
    report_drift(hunt->drift, false);
    if (hunt->vanished)
        terminal_printf(STYLE_UNSURE, "\nThe jump did not return when its launches were stored.\n");
    fputs("\nThe evidence is in ", stdout);
    text_print_safe(stdout, tape_path(hunt->tapes[0]));
    fputs(" and ", stdout);
    text_print_safe(stdout, tape_path(hunt->tapes[1]));
    putchar('\n');
    for (int side = 0; hunt->drift->first.pair && side < 2; side++) {
        const struct drift_reproducer *reproducer = &hunt->reproducers[side];
        printf("\n%c: ", "AB"[side]);
        if (*reproducer->folder) {
            report_extraction(&reproducer->extraction, hunt->tapes[side], &reproducer->options);
        } else {
            fputs("There is no reproducer: ", stdout);
            text_print_safe(stdout, reproducer->why_not.message);
            putchar('\n');
        }
    }
    return true;
}

static json_t *hunt_json(struct drift_hunt *hunt, const struct runner *runner)
{
    json_t *object = json_object(), *tapes = json_array(), *reproducers = json_array();
    json_put_text(object, "found", hunt->drift->first.pair ? "drift" : "nothing");
    json_put(object, "runs", json_count(runner->runs));
    for (int side = 0; side < 2; side++) {
        const char *folder = hunt->reproducers[side].folder;
        json_array_append_new(tapes, json_text(tape_path(hunt->tapes[side])));
        json_array_append_new(reproducers, *folder ? json_text(folder) : json_null());
    }
    json_put(object, "tapes", tapes);
    json_put(object, "reproducers", reproducers);
    if (hunt->drift->first.pair)
        json_put(object, "returned", json_boolean(!hunt->vanished));
    json_put_text(object, "no_reproducer",
                  hunt->reproducers[!*hunt->reproducers[0].why_not.message].why_not.message);
    json_put(object, "drift", report_drift_json(hunt->drift));
    return object;
}

int hunt_for_drift(const struct arguments *arguments, struct runner *runner,
                   char *const *const programs[2])
{
    struct error error;
    struct drift_hunt hunt = {0};
    bool ok = drift_hunt_run(runner, programs, &hunt, &error);
    if (ok && arguments_get(arguments, "json"))
        json_print_line(hunt_json(&hunt, runner));
    else if (ok)
        print_hunt(&hunt, &error);
    ok = ok && drift_write_page(arguments, hunt.drift, print_hunt, &hunt, &error);
    int status = ok ? (int)report_drift_status(hunt.drift) : command_fail(&error);
    drift_hunt_free(&hunt);
    return status;
}
