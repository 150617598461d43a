#include "workflow/hunt.h"

#include "base/file.h"
#include "workflow/closeness.h"
#include "workflow/frames.h"

enum {
    /* A way out, snapshots, a closer look, and snapshots there, with room for the fault to move. */
    MAX_CLOSER_LOOKS = 6,
    RUNS_TO_SHOW_OTHER_RESULTS = 10
};

struct hunter {
    const struct hunt_options *options;
    struct hunt *hunt;
    struct closeness closeness;
    struct sighting *latest;      /* that found anything; it may be the hunt's best */
    unsigned widenings_of_best;   /* as in the closeness, when the best was sighted */
    char last_tapes[2][PATH_MAX]; /* of each program */
};

static int program_of(const struct hunter *hunter, int side)
{
    return hunter->closeness.two_programs ? side : 0;
}

static bool record(struct hunter *hunter, int program, struct run *run, struct error *error)
{
    *run = (struct run){.program = hunter->options->programs[program]};
    hunter->hunt->recordings++;
    return closeness_record(&hunter->closeness, program, hunter->options->runner, run, error) &&
           path_format(hunter->last_tapes[program], error, "%s", run->tape);
}

/* A fault outranks whatever else the hunt looks for. */
static bool record_and_find_fault(struct hunter *hunter, int program, struct run *run,
                                  struct sighting *sighting, struct error *error)
{
    sighting_free(sighting);
    if (!record(hunter, program, run, error) || !sighting_of_fault(sighting, run->tape, error))
        return false;
    if (!tape_process_count(sighting->tapes[0]))
        return error_set(error, "the program made no GPU call, and ended with status %d; see %s",
                         tape_run(sighting->tapes[0])->exit_status, run->log);
    if (!sighting->kind)
        sighting_free(sighting);
    return true;
}

static bool search(struct hunter *hunter, struct sighting *sighting, struct error *error)
{
    const struct hunt_options *options = hunter->options;
    bool two_programs = hunter->closeness.two_programs;
    struct run a, b;
    for (unsigned run = 0; run < options->runs && !sighting->kind &&
                           !closeness_has_way_out(&hunter->closeness, sighting);
         run++) {
        bool is_baseline = run == 0 || options->nan || two_programs;
        if (is_baseline && !record_and_find_fault(hunter, 0, &a, sighting, error))
            return false;
        if (options->nan && !sighting->kind &&
            !sighting_of_nan(sighting, a.tape, options->diff.types, error))
            return false;
        if (options->nan || sighting->kind || (run == 0 && !two_programs))
            continue;
        if (!record_and_find_fault(hunter, two_programs, &b, sighting, error) ||
            (!sighting->kind &&
             !sighting_of_difference(sighting, a.tape, b.tape, &options->diff, error)))
            return false;
    }
    return true;
}

static void release(struct sighting *sighting)
{
    if (sighting)
        sighting_free(sighting);
    free(sighting);
}

static void set_latest(struct hunter *hunter, struct sighting *sighting)
{
    if (hunter->latest != hunter->hunt->sighting)
        release(hunter->latest);
    hunter->latest = sighting;
}

/* Runs that see more may find an earlier writer, which was there all along. */
static void note_move(struct hunter *hunter, const struct sighting *next)
{
    struct hunt *hunt = hunter->hunt;
    uint64_t from = hunt->sighting->certain ? sighting_launch(hunt->sighting, 0) : 0;
    uint64_t to = sighting_launch(next, 0);
    bool sees_more = hunter->closeness.widenings != hunter->widenings_of_best;
    if (!hunt->moved_from && next->certain && !(sees_more && to < from))
        hunt->moved_from = from;
    if (hunt->moved_from == to)
        hunt->moved_from = 0;
}

static void set_best(struct hunter *hunter, struct sighting *next)
{
    struct hunt *hunt = hunter->hunt;
    if (hunt->sighting)
        note_move(hunter, next);
    set_latest(hunter, next);
    release(hunt->sighting);
    hunt->sighting = next;
    hunt->ending = next->kind && !next->certain ? HUNT_UNCERTAIN : HUNT_SETTLED;
    hunter->widenings_of_best = hunter->closeness.widenings;
    buffer_clear(&hunt->ways_out);
    if (!hunter->options->diff.tolerance.given)
        closeness_name_ways_out(&hunter->closeness, &hunt->ways_out);
}

static int rank_of(const struct sighting *sighting)
{
    int certainty = sighting->certain ? 4 : sighting->with ? 3 : sighting->is_proven ? 2 : 1;
    return sighting->kind == SIGHTED_FAULT ? 4 + certainty : sighting->kind ? certainty : 0;
}

/* Searches again, and keeps the better of the two sightings. Clears `goes_on` if it finds none. */
static bool search_closer(struct hunter *hunter, const struct closeness *before, bool took_way_out,
                          bool *goes_on, struct error *error)
{
    struct hunt *hunt = hunter->hunt;
    struct sighting *next = calloc(1, sizeof *next);
    if (!(next ? search(hunter, next, error) : error_no_memory(error))) {
        release(next);
        return false;
    }
    /* A mismatch that could not be judged is answered by runs that can be. */
    bool answers = took_way_out && !hunt->sighting->is_proven;
    if (answers || rank_of(next) >= rank_of(hunt->sighting)) {
        set_best(hunter, next);
        return true;
    }
    *goes_on = next->kind;
    hunt->ending = next->kind ? HUNT_BLURRED
                   : hunter->closeness.serialize && !before->serialize
                       ? HUNT_VANISHED_WHEN_SERIALIZED
                       : HUNT_VANISHED;
    set_latest(hunter, next);
    return true;
}

static bool close_in(struct hunter *hunter, struct error *error)
{
    bool goes_on = true;
    for (int look = 0; goes_on && look < MAX_CLOSER_LOOKS; look++) {
        struct sighting *seen = hunter->latest;
        const struct closeness before = hunter->closeness;
        bool has_way_out = closeness_has_way_out(&before, seen);
        if (!closeness_increase(&hunter->closeness, seen))
            break;
        if (hunter->options->sighted)
            hunter->options->sighted(seen);
        /* A race is known from the order of operations, so one more run is only for the stacks. */
        struct run run;
        if (seen->with && seen->certain)
            return record(hunter, program_of(hunter, seen->side), &run, error);
        if (!search_closer(hunter, &before, has_way_out, &goes_on, error))
            return false;
    }
    return true;
}

static bool is_nondeterministic(const struct hunter *hunter, const struct sighting *sighting)
{
    return sighting->finding && !hunter->closeness.two_programs &&
           finding_cause(sighting->finding) == CAUSE_RESULT;
}

/* A launch that did not go wrong again is still worth having, from the run that stored it. */
static bool write_reproducer(struct hunter *hunter, const struct tape *later, struct error *error)
{
    struct hunt *hunt = hunter->hunt;
    const struct sighting *sighting = hunt->sighting;
    const struct tape_op *op = sighting->ops[sighting->side];
    struct extract_options options = {
        .process = sighting->views[sighting->side]->index,
        .launch = sighting_launch(sighting, sighting->side),
        .folder = hunt->reproducer,
        .runs = is_nondeterministic(hunter, sighting) ? RUNS_TO_SHOW_OTHER_RESULTS : 0,
        .keeps_neighbours = true, /* the cause may be a read out of bounds */
    };
    if (sighting->with)
        return error_set(error, "a race needs both operations, and a reproducer runs one");
    if (!options.launch)
        return error_set(error, "no single launch is to blame");
    bool stored = op->snapshot_count || (op->stack && *op->stack);
    if (!stored && !hunt->stack)
        return error_set(error, "the last run did not make that launch");
    hunt->extracted = options;
    hunt->extracted_from = stored ? sighting->tapes[sighting->side] : later;
    return path_format(hunt->reproducer, error, "%s/repro", hunter->options->runner->folder) &&
           extract_launch(hunt->extracted_from, &options, &hunt->extraction, error);
}

static bool gather_evidence(struct hunter *hunter, struct error *error)
{
    struct hunt *hunt = hunter->hunt;
    const struct sighting *sighting = hunt->sighting;
    const struct view *view = sighting->views[sighting->side];
    struct tape *later = hunt->last_tape =
        tape_open(hunter->last_tapes[program_of(hunter, sighting->side)], error);
    if (!later)
        return false;
    hunt->stack = frames_find(view, sighting->ops[sighting->side], later);
    hunt->with_stack = sighting->with ? frames_find(view, sighting->with, later) : NULL;
    if (!write_reproducer(hunter, later, &hunt->no_reproducer))
        hunt->reproducer[0] = '\0';
    return true;
}

bool hunt_run(const struct hunt_options *options, struct hunt *hunt, struct error *error)
{
    *hunt = (struct hunt){0};
    struct hunter hunter = {.options = options, .hunt = hunt};
    hunter.closeness.two_programs = options->programs[1];
    /* A tolerance applies to values, so every launch needs them. */
    hunter.closeness.level = options->diff.tolerance.given ? TAPE_LEVEL_FULL : TAPE_LEVEL_DIGEST;
    struct sighting *first = calloc(1, sizeof *first);
    if (!first)
        return error_no_memory(error);
    bool done = search(&hunter, first, error);
    set_best(&hunter, first);
    done = done && close_in(&hunter, error) &&
           (!hunt->sighting->kind || gather_evidence(&hunter, error));
    set_latest(&hunter, NULL);
    closeness_free(&hunter.closeness);
    return done;
}

void hunt_free(struct hunt *hunt)
{
    release(hunt->sighting);
    buffer_free(&hunt->ways_out);
    tape_close(hunt->last_tape);
    free(hunt->stack);
    free(hunt->with_stack);
    extraction_free(&hunt->extraction);
}

bool hunt_returned(const struct hunt *hunt)
{
    return hunt->ending == HUNT_SETTLED || hunt->ending == HUNT_UNCERTAIN;
}

bool hunt_fault_is_unconfirmed(const struct hunt *hunt)
{
    return !hunt_returned(hunt) && hunt->sighting->fault->status != TAPE_STATUS_FAULTED;
}
