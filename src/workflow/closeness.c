#include "workflow/closeness.h"

#include <inttypes.h>

#include "capture/options.h"

#define OWN_ALLOCATIONS "XLA_PYTHON_CLIENT_ALLOCATOR=platform"
/* Storing this many launches, and reading all memory after each, costs less than another run. */
#define SHORT_WINDOW 16

static const char *text_of(const struct buffer *buffer)
{
    return buffer->size ? (const char *)buffer->data : "";
}

/* Whether the text grew. */
static bool add_range(struct buffer *ranges, struct launch_window window)
{
    char range[48];
    size_t size = snprintf(range, sizeof range, "%" PRIu64, window.first);
    if (window.last > window.first)
        size += snprintf(range + size, sizeof range - size, "-%" PRIu64, window.last);
    for (const char *at = text_of(ranges); *at; at += strcspn(at, " "), at += *at == ' ')
        if (strcspn(at, " ") == size && memcmp(at, range, size) == 0)
            return false;
    if (window.first)
        buffer_printf(ranges, "%s%s", ranges->size ? " " : "", range);
    return window.first != 0;
}

/* A fault is seen in one tape, of either program, so both record it. */
static bool add_for_side(const struct closeness *closeness, const struct sighting *sighting,
                         int side, struct buffer ranges[2], struct launch_window window)
{
    if (sighting->kind == SIGHTED_FAULT)
        add_range(&ranges[1], window);
    return add_range(&ranges[closeness->two_programs ? side : 0], window);
}

static bool turn_on(bool *setting)
{
    bool was_on = *setting;
    *setting = true;
    return !was_on;
}

static bool raise_level(struct closeness *closeness, enum tape_level level)
{
    bool rises = closeness->level < level;
    closeness->level = MAX(closeness->level, level);
    return rises;
}

/* A stored operation also has the host's stack. */
static bool store(struct closeness *closeness, const struct sighting *sighting, int side,
                  const struct tape_op *op)
{
    if (!op || op->type == TAPE_OP_SWEEP)
        return false;
    bool lacks_it = !op->snapshot_count && !(op->stack && *op->stack);
    if (op->type != TAPE_OP_LAUNCH)
        return raise_level(closeness, TAPE_LEVEL_REPLAY);
    struct launch_window launch = {op->launch.number, op->launch.number};
    return add_for_side(closeness, sighting, side, closeness->launches, launch) && lacks_it;
}

static bool store_suspects(struct closeness *closeness, const struct sighting *sighting)
{
    bool more = store(closeness, sighting, sighting->side, sighting->with);
    for (int side = 0; side < 2; side++)
        more |= store(closeness, sighting, side, sighting->ops[side]);
    return more;
}

static bool take_way_out(struct closeness *closeness, const struct sighting *sighting)
{
    bool lacks_bounds = sighting->remedy == REMEDY_BOUNDS ||
                        (sighting->kind == SIGHTED_DIFFERENCE && !sighting->certain);
    if (lacks_bounds && sighting->runs_xla && turn_on(&closeness->own_allocations))
        return true;
    if (sighting->remedy == REMEDY_FILL)
        return turn_on(&closeness->fill);
    return sighting->remedy != REMEDY_NONE && raise_level(closeness, TAPE_LEVEL_FULL);
}

bool closeness_has_way_out(const struct closeness *closeness, const struct sighting *sighting)
{
    struct closeness trial = *closeness;
    return take_way_out(&trial, sighting);
}

static bool is_short(struct launch_window window)
{
    return window.last - window.first < SHORT_WINDOW;
}

static bool read_more(struct closeness *closeness, const struct sighting *sighting)
{
    if (sighting->overlapped && turn_on(&closeness->serialize))
        return true;
    bool more = turn_on(&closeness->exact);
    for (int side = 0; side < 2; side++) {
        struct launch_window window = sighting->windows[side];
        more |= add_for_side(closeness, sighting, side, closeness->sweeps, window);
        if (is_short(window))
            add_for_side(closeness, sighting, side, closeness->launches, window);
    }
    return more;
}

/*
 * Values alone often settle it, so they come first where reading more is costly or changes order.
 */
static bool tries_values_first(const struct sighting *sighting)
{
    return sighting->kind != SIGHTED_FAULT && !sighting->with &&
           (sighting->overlapped || !is_short(sighting->windows[0]) ||
            !is_short(sighting->windows[1]));
}

bool closeness_increase(struct closeness *closeness, const struct sighting *sighting)
{
    bool stores_more = store_suspects(closeness, sighting);
    if (sighting->certain)
        return stores_more;
    bool widened = take_way_out(closeness, sighting) ||
                   (sighting->kind && !(stores_more && tries_values_first(sighting)) &&
                    read_more(closeness, sighting));
    closeness->widenings += widened;
    return widened || stores_more;
}

void closeness_name_ways_out(const struct closeness *closeness, struct buffer *text)
{
    const char *ways[] = {closeness->own_allocations ? OWN_ALLOCATIONS : NULL,
                          closeness->fill ? "--fill 0" : NULL,
                          closeness->level == TAPE_LEVEL_FULL ? "--level full" : NULL};
    for (size_t i = 0; i < COUNT_OF(ways); i++)
        if (ways[i])
            buffer_printf(text, "%s%s", text->size ? " and " : "", ways[i]);
}

bool closeness_record(const struct closeness *closeness, int program, struct runner *runner,
                      struct run *run, struct error *error)
{
    const char *launches = text_of(&closeness->launches[program]);
    const char *sweeps = text_of(&closeness->sweeps[program]);
    struct buffer options = {0};
    run_options_add(&options, "level", capture_level_name(closeness->level));
    if (*launches)
        run_options_add(&options, "launch", launches);
    if (*sweeps)
        run_options_add(&options, "sweep-launches", sweeps);
    if (closeness->exact)
        run_options_add(&options, "exact", NULL);
    if (closeness->serialize)
        run_options_add(&options, "serialize", NULL);
    if (closeness->fill)
        run_options_add(&options, "fill", "0");
    char purpose[160];
    snprintf(purpose, sizeof purpose, "%s%.100s%s%s", *launches ? ", storing launch " : "",
             launches, closeness->exact ? ", exactly" : "",
             closeness->serialize ? ", serialized" : "");
    run->options = buffer_bytes(&options);
    run->variable = closeness->own_allocations ? OWN_ALLOCATIONS : NULL;
    run->purpose = purpose;
    bool recorded = options.failed ? error_no_memory(error) : runner_record(runner, run, error);
    run->options = bytes_of(NULL, 0);
    run->purpose = NULL;
    buffer_free(&options);
    return recorded;
}

void closeness_free(struct closeness *closeness)
{
    for (int program = 0; program < 2; program++) {
        buffer_free(&closeness->launches[program]);
        buffer_free(&closeness->sweeps[program]);
    }
}
