#include "workflow/step_search.h"

#include <inttypes.h>

static bool record(const struct hunt_options *options, int program, int side,
                   struct step_search *search, struct error *error)
{
    static const char level[] = "--level=step";
    struct run run = {options->programs[program], bytes_of(level, sizeof level),
                      .purpose = ", step by step"};
    search->recordings++;
    state_finding_free(&search->finding);
    tape_close(search->tapes[side]);
    search->tapes[side] = NULL;
    if (!runner_record(options->runner, &run, error) ||
        !(search->tapes[side] = tape_open(run.tape, error)))
        return false;
    return tape_process_count(search->tapes[side]) ||
           error_set(error, "the program made no GPU call, and ended with status %d; see %s",
                     tape_run(search->tapes[side])->exit_status, run.log);
}

bool step_search_run(const struct hunt_options *options, struct step_search *search,
                     struct error *error)
{
    *search = (struct step_search){0};
    bool two_programs = options->programs[1];
    struct state_finding *finding = &search->finding;
    for (unsigned run = 0; run < options->runs && !finding->step; run++) {
        if ((run == 0 || options->nan || two_programs) && !record(options, 0, 0, search, error))
            return false;
        if (run == 0 && !options->nan && !two_programs)
            continue;
        if (options->nan ? !state_find_nan(search->tapes[0], EVERY_PROCESS, options->diff.types,
                                           finding, error)
                         : !record(options, two_programs, 1, search, error) ||
                               !state_diff(search->tapes[0], search->tapes[1], &options->diff,
                                           finding, error))
            return false;
        /* More runs will have no steps either. */
        if (!finding->sound_steps)
            break;
    }
    return true;
}

/* What comes before the first step belongs to it, since no state lies between. */
static void add_window(const struct state_finding *finding, uint64_t first, struct buffer *options)
{
    char range[48];
    uint64_t last_launch = MAX(finding->last_launches[0], finding->last_launches[1]);
    snprintf(range, sizeof range, "%" PRIu64 "-%" PRIu64, first,
             first > 1 ? finding->step : MAX(last_launch, 1));
    run_options_add(options, first > 1 ? "only-steps" : "only-launches", range);
}

bool step_search_close_in(const struct step_search *search, const struct hunt_options *options,
                          struct hunt *hunt, struct error *error)
{
    const struct state_finding *finding = &search->finding;
    struct hunt_options closer = *options;
    struct bytes passed = options->runner->options;
    bool done = true, settled = !finding->faults.count;
    closer.diff.within_windows = true;
    *hunt = (struct hunt){0};
    /* A batch is often made ready, and weights changed, after the step before was read. */
    for (uint64_t first = finding->step; done && !settled && first && first + 1 >= finding->step;
         first--) {
        struct buffer all = {0};
        buffer_append(&all, passed.data, passed.size);
        add_window(finding, first, &all);
        options->runner->options = buffer_bytes(&all);
        hunt_free(hunt);
        *hunt = (struct hunt){0};
        done = all.failed ? error_no_memory(error) : hunt_run(&closer, hunt, error);
        settled = done && step_search_yields_to(hunt) && hunt->sighting->certain;
        hunt->recordings = options->runner->runs;
        buffer_free(&all);
    }
    options->runner->options = passed;
    return done;
}

void step_search_free(struct step_search *search)
{
    state_finding_free(&search->finding);
    for (int side = 0; side < 2; side++)
        tape_close(search->tapes[side]);
}
