#include "workflow/drift_hunt.h"

#include <inttypes.h>

#include "analysis/nan/nan.h"
#include "base/file.h"

/* Rows, values, and values again: a compiler's cache that has filled moves the launch's number. */
#define MOST_CLOSER_LOOKS 4

/* How one program is recorded. */
struct recipe {
    char *const *program;
    struct short_text rows;
    struct buffer launches;
    char tape[PATH_MAX]; /* "" until it has been recorded so */
};

static bool record(struct runner *runner, struct recipe *recipe, struct error *error)
{
    struct buffer options = {0};
    run_options_add(&options, "sketch", NULL);
    if (*recipe->rows.text)
        run_options_add(&options, "sketch-rows", recipe->rows.text);
    if (recipe->launches.size)
        run_options_add(&options, "launch", (const char *)recipe->launches.data);
    struct run run = {recipe->program, buffer_bytes(&options),
                      .purpose = recipe->launches.size ? ", storing the jump" : ", with sketches"};
    bool ok = (!options.failed || error_no_memory(error)) && runner_record(runner, &run, error) &&
              path_format(recipe->tape, error, "%s", run.tape);
    buffer_free(&options);
    return ok;
}

static void release(struct drift_hunt *hunt)
{
    if (hunt->drift)
        drift_free(hunt->drift);
    free(hunt->drift);
    tape_close(hunt->tapes[0]);
    tape_close(hunt->tapes[1]);
}

static bool look(struct runner *runner, struct recipe recipes[2], struct drift_hunt *seen,
                 struct error *error)
{
    for (int side = 0; side < 2; side++)
        if (!(*recipes[side].tape || record(runner, &recipes[side], error)) ||
            !(seen->tapes[side] = tape_open(recipes[side].tape, error)))
            return false;
    struct drift_options options = {.processes = {EVERY_PROCESS, EVERY_PROCESS}};
    return ((seen->drift = calloc(1, sizeof *seen->drift)) || error_no_memory(error)) &&
           drift_tapes(seen->tapes[0], seen->tapes[1], &options, seen->drift, error);
}

/* False if no recording could tell more. */
static bool refine(struct recipe recipes[2], const struct drift *drift)
{
    struct recipe *larger = &recipes[drift->larger_side];
    if (drift->batch_ratio && !*larger->rows.text) {
        snprintf(larger->rows.text, sizeof larger->rows.text, "0/%" PRIu64, drift->batch_ratio);
        *larger->tape = '\0';
    }
    for (int side = 0; drift->first.pair && side < 2; side++) {
        const struct tape_op *op = drift->first.ops[side];
        struct buffer *launches = &recipes[side].launches;
        if (op->type == TAPE_OP_LAUNCH ? op->snapshot_count : launches->size)
            continue;
        /* An output that its maker left with no sketch got one from the next launch to have it. */
        uint64_t sketched = pair_reading(&drift->pairs, drift->first.pair, side)->launch;
        buffer_printf(launches, "%s%" PRIu64, launches->size ? "," : "", sketched);
        if (op->type == TAPE_OP_LAUNCH && op->launch.number != sketched)
            buffer_printf(launches, ",%" PRIu64, op->launch.number);
        *recipes[side].tape = '\0';
    }
    return !*recipes[0].tape || !*recipes[1].tape;
}

static bool write_reproducer(struct drift_hunt *hunt, int side, const char *folder)
{
    struct drift_reproducer *reproducer = &hunt->reproducers[side];
    const struct tape_op *op = hunt->drift->first.ops[side];
    if (op->type != TAPE_OP_LAUNCH || !op->snapshot_count)
        return error_set(&reproducer->why_not, op->type == TAPE_OP_LAUNCH
                                                   ? "no run stored that launch"
                                                   : "no launch made that output");
    reproducer->options =
        (struct extract_options){.process = hunt->drift->pairs.runs[side].view.index,
                                 .launch = op->launch.number,
                                 .folder = reproducer->folder};
    return path_format(reproducer->folder, &reproducer->why_not, "%s/repro-%c", folder,
                       'a' + side) &&
           extract_launch(hunt->tapes[side], &reproducer->options, &reproducer->extraction,
                          &reproducer->why_not);
}

bool drift_hunt_run(struct runner *runner, char *const *const programs[2], struct drift_hunt *hunt,
                    struct error *error)
{
    struct recipe recipes[2] = {{.program = programs[0]}, {.program = programs[1] ?: programs[0]}};
    bool ok = look(runner, recipes, hunt, error);
    for (int looks = 0;
         ok && !hunt->vanished && looks < MOST_CLOSER_LOOKS && refine(recipes, hunt->drift);
         looks++) {
        struct drift_hunt closer = {0};
        ok = look(runner, recipes, &closer, error);
        hunt->vanished = ok && hunt->drift->first.pair && !closer.drift->first.pair;
        release(ok && !hunt->vanished ? hunt : &closer);
        if (ok && !hunt->vanished)
            *hunt = closer;
    }
    for (int side = 0; side < 2; side++) {
        if (ok && hunt->drift->first.pair && !write_reproducer(hunt, side, runner->folder))
            *hunt->reproducers[side].folder = '\0';
        buffer_free(&recipes[side].launches);
    }
    return ok;
}

void drift_hunt_free(struct drift_hunt *hunt)
{
    extraction_free(&hunt->reproducers[0].extraction);
    extraction_free(&hunt->reproducers[1].extraction);
    release(hunt);
}
