#include "workflow/hunt.h"

#include <inttypes.h>

#include "base/file.h"
#include "capture/stack.h"

enum {
    /* Snapshots, then a closer look, then snapshots there, with room for the fault to move. */
    MAX_CLOSER_LOOKS = 5,
    RUNS_TO_SHOW_A_RACE = 10
};

/* How closely the next search records. It only ever gets closer. */
struct closeness {
    enum tape_level level;
    bool exact, serialize;
    struct buffer launches[2], sweeps[2]; /* for each program, as ranges */
};

struct hunter {
    const struct hunt_options *options;
    struct hunt *hunt;
    struct closeness closeness;
    char last_tape[PATH_MAX];
};

static const char *text_of(const struct buffer *buffer)
{
    return buffer->size ? (const char *)buffer->data : "";
}

/* Makes one recording, and looks in it for a fault, which outranks any other quarry. */
static bool record(struct hunter *hunter, int program, char tape[PATH_MAX],
                   struct sighting *sighting, struct error *error)
{
    const struct hunt_options *options = hunter->options;
    const struct closeness *closeness = &hunter->closeness;
    unsigned number = ++hunter->hunt->recordings;
    char log[PATH_MAX];
    struct hunt_recording recording = {
        .number = number,
        .program = program,
        .tape = tape,
        .log = log,
        .level = closeness->level,
        .exact = closeness->exact,
        .serialize = closeness->serialize,
        .launches = text_of(&closeness->launches[program]),
        .sweep_launches = text_of(&closeness->sweeps[program]),
    };
    sighting_free(sighting);
    if (!path_format(tape, error, "%s/run-%u.tape", options->folder, number) ||
        !path_format(log, error, "%s/run-%u.log", options->folder, number) ||
        !options->record(&recording, options->context, error) ||
        !sighting_of_fault(sighting, tape, error))
        return false;
    snprintf(hunter->last_tape, sizeof hunter->last_tape, "%s", tape);
    if (!tape_process_count(sighting->tapes[0]))
        return error_set(error, "the program made no GPU call, and ended with status %d; see %s",
                         tape_run(sighting->tapes[0])->exit_status, log);
    if (!sighting->quarry)
        sighting_free(sighting);
    return true;
}

static bool search(struct hunter *hunter, struct sighting *sighting, struct error *error)
{
    const struct hunt_options *options = hunter->options;
    char a[PATH_MAX], b[PATH_MAX];
    for (unsigned run = 0; run < options->runs && !sighting->quarry; run++) {
        bool is_baseline = run == 0 || options->nan || options->two_programs;
        if (is_baseline && !record(hunter, 0, a, sighting, error))
            return false;
        if (options->nan && !sighting->quarry &&
            !sighting_of_nan(sighting, a, options->diff.types, error))
            return false;
        if (options->nan || sighting->quarry || (run == 0 && !options->two_programs))
            continue;
        if (!record(hunter, options->two_programs, b, sighting, error) ||
            (!sighting->quarry && !sighting_of_difference(sighting, a, b, &options->diff, error)))
            return false;
    }
    return true;
}

/* Whether the text grew. */
static bool add_range(struct buffer *ranges, struct launch_window window)
{
    char range[48];
    size_t size = snprintf(range, sizeof range, "%" PRIu64, window.first);
    if (window.last > window.first)
        size += snprintf(range + size, sizeof range - size, "-%" PRIu64, window.last);
    for (const char *at = text_of(ranges); *at; at += strcspn(at, ","), at += *at == ',')
        if (strcspn(at, ",") == size && memcmp(at, range, size) == 0)
            return false;
    if (window.first)
        buffer_printf(ranges, "%s%s", ranges->size ? "," : "", range);
    return window.first != 0;
}

/* A fault is seen in one tape, of either program, so both record it. */
static bool add_for_side(struct hunter *hunter, const struct sighting *sighting, int side,
                         struct buffer ranges[2], struct launch_window window)
{
    if (sighting->quarry == QUARRY_FAULT)
        add_range(&ranges[1], window);
    return add_range(&ranges[hunter->options->two_programs ? side : 0], window);
}

static bool turn_on(bool *setting)
{
    bool was_on = *setting;
    *setting = true;
    return !was_on;
}

static bool ask_for_values(struct hunter *hunter, const struct sighting *sighting)
{
    struct closeness *closeness = &hunter->closeness;
    bool asked = false;
    for (int side = 0; side < 2 && closeness->level != TAPE_LEVEL_FULL; side++) {
        const struct tape_op *op = sighting->ops[side];
        uint64_t launch = sighting_launch(sighting, side);
        if (launch) {
            asked |= add_for_side(hunter, sighting, side, closeness->launches,
                                  (struct launch_window){launch, launch});
        } else if (op && op->type != TAPE_OP_SWEEP && closeness->level == TAPE_LEVEL_DIGEST) {
            closeness->level = TAPE_LEVEL_REPLAY;
            asked = true;
        }
    }
    return asked;
}

/* False if no recording could tell more. Values come first: they are cheap, and often enough. */
static bool look_closer(struct hunter *hunter, const struct sighting *sighting)
{
    struct closeness *closeness = &hunter->closeness;
    bool closer = ask_for_values(hunter, sighting);
    if (sighting->certain || (closer && sighting->quarry != QUARRY_FAULT))
        return closer;
    if (sighting->overlapped && turn_on(&closeness->serialize))
        return true;
    closer |= turn_on(&closeness->exact);
    for (int side = 0; side < 2; side++)
        closer |= add_for_side(hunter, sighting, side, closeness->sweeps, sighting->windows[side]);
    return closer;
}

static bool is_racy(const struct sighting *sighting, const struct hunt_options *options)
{
    return sighting->quarry == QUARRY_DIFFERENCE && !options->two_programs &&
           finding_cause(sighting->diff.decisive->first) == CAUSE_RESULT;
}

/* A launch that did not go wrong again is still worth having, from the run that stored it. */
static void write_reproducer(struct hunter *hunter)
{
    struct hunt *hunt = hunter->hunt;
    const struct sighting *sighting = hunt->sighting;
    const struct tape_op *op = sighting->ops[sighting->side];
    struct extract_options options = {
        .process = sighting->views[sighting->side]->index,
        .launch = sighting_launch(sighting, sighting->side),
        .folder = hunt->reproducer,
        .runs = is_racy(sighting, hunter->options) ? RUNS_TO_SHOW_A_RACE : 0,
    };
    struct error *error = &hunt->no_reproducer;
    bool stored = op->snapshot_count || (op->stack && *op->stack);
    struct tape *later = NULL;
    bool written = (options.launch || error_set(error, "no single launch is to blame")) &&
                   (stored || (later = tape_open(hunter->last_tape, error))) &&
                   (stored || options.process < tape_process_count(later) ||
                    error_set(error, "the last run lacks that process")) &&
                   path_format(hunt->reproducer, error, "%s/repro", hunter->options->folder) &&
                   extract_launch(later ?: sighting->tapes[sighting->side], &options,
                                  &hunt->extraction, error);
    if (!written)
        hunt->reproducer[0] = '\0';
    if (later)
        tape_close(later);
}

static void release(struct sighting *sighting)
{
    if (sighting)
        sighting_free(sighting);
    free(sighting);
}

static bool close_in(struct hunter *hunter, struct error *error)
{
    struct hunt *hunt = hunter->hunt;
    uint64_t first_certain = 0;
    for (int look = 0; look < MAX_CLOSER_LOOKS && !hunt->vanished; look++) {
        struct sighting *seen = hunt->sighting;
        bool was_serialized = hunter->closeness.serialize;
        if (!look_closer(hunter, seen))
            break;
        if (seen->certain && !first_certain)
            first_certain = sighting_launch(seen, 0);
        hunter->options->sighted(seen, hunter->options->context);
        struct sighting *next = calloc(1, sizeof *next);
        bool searched = next ? search(hunter, next, error) : error_no_memory(error);
        hunt->vanished = !searched || !next->quarry;
        hunt->vanished_when_serialized =
            hunt->vanished && hunter->closeness.serialize && !was_serialized;
        hunt->sighting = hunt->vanished ? seen : next;
        release(hunt->vanished ? next : seen);
        if (!searched)
            return false;
    }
    if (first_certain != sighting_launch(hunt->sighting, 0))
        hunt->moved_from = first_certain;
    return true;
}

bool hunt_run(const struct hunt_options *options, struct hunt *hunt, struct error *error)
{
    *hunt = (struct hunt){.sighting = calloc(1, sizeof *hunt->sighting)};
    struct hunter hunter = {.options = options, .hunt = hunt};
    /* A tolerance applies to values, so every launch needs them. */
    hunter.closeness.level = options->diff.tolerance.given ? TAPE_LEVEL_FULL : TAPE_LEVEL_DIGEST;
    bool done = hunt->sighting ? search(&hunter, hunt->sighting, error) : error_no_memory(error);
    if (done && hunt->sighting->quarry && (done = close_in(&hunter, error)))
        write_reproducer(&hunter);
    for (int program = 0; program < 2; program++) {
        buffer_free(&hunter.closeness.launches[program]);
        buffer_free(&hunter.closeness.sweeps[program]);
    }
    return done;
}

void hunt_free(struct hunt *hunt)
{
    release(hunt->sighting);
    extraction_free(&hunt->extraction);
}

static bool holds(struct bytes line, const char *text)
{
    return memmem(line.data, line.size, text, strlen(text)) != NULL;
}

bool hunt_is_python_frame(struct bytes line)
{
    return holds(line, STACK_PYTHON_MARK) || holds(line, STACK_MAIN_THREAD_MARK);
}

struct bytes hunt_users_frame(const char *stack)
{
    for (const char *next = stack; next && *next; next += *next == '\n') {
        struct bytes line = bytes_of(next, strcspn(next, "\n"));
        bool is_installed =
            holds(line, "-packages/") || holds(line, "/lib/python3") || holds(line, "<frozen ");
        if (hunt_is_python_frame(line) && !is_installed)
            return line;
        next += line.size;
    }
    return bytes_of(NULL, 0);
}
