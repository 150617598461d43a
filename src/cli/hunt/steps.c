#include "cli/hunt/steps.h"

#include "cli/common/state.h"
#include "cli/html/page.h"

struct outcome {
    const struct step_search *search;
    const struct hunt_options *options;
};

static bool print_outcome(void *context, __attribute__((unused)) struct error *error)
{
    const struct outcome *outcome = context;
    const struct step_search *search = outcome->search;
    bool nan = outcome->options->nan;
    report_state(&search->finding, !nan, false);
    if (search->finding.faults.count)
        puts(
            "\nRuns that recorded that step in depth tied it to no operation. It may move from run "
            "to run:\nhunt without --level step.");
    else if (!search->finding.step && search->finding.sound_steps)
        printf("\nFound no %s in %s. To try for longer, give more --runs.\n",
               nan ? "NaN" : "difference", text_counted(search->recordings, "run", "runs").text);
    return true;
}

static json_t *outcome_json(const struct outcome *outcome)
{
    const struct step_search *search = outcome->search;
    bool nan = outcome->options->nan;
    json_t *object = json_object(), *tapes = json_array();
    json_put_text(object, "found",
                  !state_finding_is_certain(&search->finding) ? "nothing"
                  : nan                                       ? "nan"
                                                              : "difference");
    json_put(object, "runs", json_count(outcome->options->runner->runs));
    for (int side = 0; side < 2 && search->tapes[side]; side++)
        json_array_append_new(tapes, json_text(tape_path(search->tapes[side])));
    json_put(object, "tapes", tapes);
    json_put(object, nan ? "nan" : "diff", report_state_json(&search->finding, !nan));
    return object;
}

static void print_sighting(const struct state_finding *finding, bool nan)
{
    printf("%s in step %s: ", nan ? "A NaN appears" : "The runs differ",
           text_count(finding->step).text);
    state_print_part(finding->faults.items);
    puts(". Recording that step in depth.");
    fflush(stdout);
}

bool hunt_from_steps(const struct arguments *arguments, const struct hunt_options *options,
                     struct hunt *hunt, int *status, struct error *error)
{
    struct step_search search;
    struct outcome outcome = {&search, options};
    bool json = arguments_get(arguments, "json"), done = step_search_run(options, &search, error);
    if (done && !json && search.finding.faults.count)
        print_sighting(&search.finding, options->nan);
    done = done && step_search_close_in(&search, options, hunt, error);
    if (done && !step_search_yields_to(hunt)) {
        *status = (int)report_state_status(&search.finding);
        if (json)
            json_print_line(outcome_json(&outcome));
        else
            print_outcome(&outcome, error);
        done = html_write(
            arguments, &(struct html_subject){*status, .print = print_outcome, .context = &outcome},
            error);
    }
    step_search_free(&search);
    return done;
}
