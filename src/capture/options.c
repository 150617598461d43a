#include "capture/options.h"

#include <stdlib.h>
#include <strings.h>

#include "base/clock.h"
#include "base/ranges.h"
#include "base/text.h"
#include "tape/checks.h"

enum {
    LEVEL,
    FILL,
    MAX_SIZE,
    EXACT,
    SERIALIZE,
    SWEEP_LAUNCHES,
    ONLY_LAUNCHES,
    ONLY_RANGE,
    ONLY_STEPS,
    ONLY_PROFILED,
    STEP_RANGE,
    NO_CONTEXT,
    SKETCH,
    SKETCH_PART,
    SKETCH_TYPE,
    PATIENCE,
    ON_DEMAND,
    AUDIT,
    REPEAT,
    KEEP_LAST,
    CATCH,
    CATCH_ROOM,
};

#define MOST_REPEATS 1000
#define SMALLEST_CAP (64 * KIB)
#define SMALLEST_RING 1000000 /* 1 MB, whichever is meant */

const struct capture_option capture_option_table[CAPTURE_OPTIONS + 1] = {
    [LEVEL] = {"level", "KERNTAPE_LEVEL", "LEVEL",
               "step, calls, digest (the default), replay or full"},
    [FILL] = {"fill", "KERNTAPE_FILL", "BYTE", "fill new allocations with this byte (0), or none"},
    [MAX_SIZE] = {"max-size", "KERNTAPE_MAX_SIZE", "SIZE", "cap the tape; the program runs on"},
    [EXACT] = {"exact", "KERNTAPE_EXACT", NULL, "read every reachable allocation whole"},
    [SERIALIZE] = {"serialize", "KERNTAPE_SERIALIZE", NULL,
                   "wait after each operation, so that streams never overlap"},
    [SWEEP_LAUNCHES] = {"sweep-launches", "KERNTAPE_SWEEP_LAUNCHES", "RANGES",
                        "read all memory after each of these launches"},
    [ONLY_LAUNCHES] = {"only-launches", "KERNTAPE_ONLY_LAUNCHES", "RANGES",
                       "record during these launches only"},
    [ONLY_RANGE] = {"only-range", "KERNTAPE_ONLY_RANGE", "NAME",
                    "record inside ranges of this name only; * and ? match anything"},
    [ONLY_STEPS] = {"only-steps", "KERNTAPE_ONLY_STEPS", "RANGES",
                    "record during these steps of the program only"},
    [ONLY_PROFILED] = {"only-profiled", "KERNTAPE_ONLY_PROFILED", NULL,
                       "record between the profiler's start and stop calls only"},
    [STEP_RANGE] = {"step-range", "KERNTAPE_STEP_RANGE", "NAME",
                    "begin a step at each range whose name begins with NAME"},
    [NO_CONTEXT] = {"no-context", "KERNTAPE_NO_CONTEXT", NULL,
                    "leave out modules, operators, source lines and tensors' shapes"},
    [SKETCH] = {"sketch", "KERNTAPE_SKETCH", NULL, "also store a sketch of each output, for drift"},
    [SKETCH_PART] = {"sketch-rows", "KERNTAPE_SKETCH_ROWS", "ROWS/BATCH",
                     "also sketch these rows of a batch, from 0, as in 0/8 or 4-7/8"},
    [SKETCH_TYPE] = {"sketch-type", "KERNTAPE_SKETCH_TYPE", "TYPE",
                     "sketch the buffers whose type is not known as this one"},
    [PATIENCE] = {"patience", "KERNTAPE_PATIENCE", "SECONDS",
                  "the longest that a snapshot or --serialize waits for a kernel (10)"},
    [ON_DEMAND] = {"on-demand", "KERNTAPE_ON_DEMAND", NULL,
                   "record only after `kerntape deep TAPE on`, as level step does"},
    [AUDIT] = {"audit", "KERNTAPE_AUDIT", "CHECKS", "make these checks of an audit, or all"},
    [REPEAT] = {"repeat", "KERNTAPE_REPEAT", "N",
                "how often an audit runs a launch again from the same bytes (4)"},
    [KEEP_LAST] = {"keep-last", "KERNTAPE_KEEP_LAST", "SIZE",
                   "keep only the end of each process's log, and the first NaN, in this much"},
    [CATCH] = {"catch", "KERNTAPE_CATCH", "WHAT",
               "nan: store the launch that makes one, in this run"},
    [CATCH_ROOM] = {"catch-room", "KERNTAPE_CATCH_ROOM", "SIZE",
                    "pinned memory for --catch (2G); the host waits for launches over half of it"},
    {0},
};

static const char *const level_names[] = {"calls", "digest", "replay", "full", "watch"};

const char *capture_level_name(enum tape_level level)
{
    return level_names[level];
}

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static const char *given(int option)
{
    return variable(capture_option_table[option].variable);
}

static bool is_on(int option)
{
    return given(option) && strcmp(given(option), "0") != 0;
}

static bool is_by_step(void)
{
    return given(LEVEL) && strcasecmp(given(LEVEL), "step") == 0;
}

static bool read_level(const char *text, struct capture_options *options, struct error *error)
{
    options->by_step = is_by_step();
    options->on_demand |= options->by_step;
    text = options->by_step ? level_names[TAPE_LEVEL_DIGEST] : text;
    for (options->level = 0; options->level <= TAPE_LEVEL_FULL; options->level++)
        if (strcasecmp(text, level_names[options->level]) == 0)
            return true;
    return error_set(error, "'%s' is none of step, calls, digest, replay and full", text);
}

static bool read_fill(const char *text, struct capture_options *options, struct error *error)
{
    uint64_t byte;
    options->fill = TAPE_NO_FILL;
    if (text_parse_count(text, &byte, NULL) && byte <= UINT8_MAX)
        options->fill = (int)byte;
    return options->fill != TAPE_NO_FILL || strcasecmp(text, "none") == 0 ||
           error_set(error, "'%s' is neither a byte, such as 0 or 0xff, nor none", text);
}

static bool read_patience(const char *text, struct capture_options *options, struct error *error)
{
    uint64_t seconds;
    if (!text_parse_count(text, &seconds, error))
        return false;
    options->patience = MIN(seconds, UINT32_MAX) * SECOND;
    return true;
}

static bool read_repeats(const char *text, struct capture_options *options, struct error *error)
{
    uint64_t count;
    if (!text_parse_count(text, &count, error))
        return false;
    options->repeats = (uint32_t)count;
    return (count && count <= MOST_REPEATS) ||
           error_set(error, "'%s' is not from 1 to %d", text, MOST_REPEATS);
}

static bool are_ranges(const char *text, struct error *error)
{
    struct ranges ranges = {0};
    bool parsed = ranges_parse(text, &ranges, error);
    ranges_free(&ranges);
    return parsed;
}

static bool read_option(int option, struct capture_options *options, struct error *error)
{
    const char *text = given(option);
    switch (text ? option : -1) {
    case LEVEL:
        return read_level(text, options, error);
    case FILL:
        return read_fill(text, options, error);
    case MAX_SIZE:
        return text_parse_size(text, &options->max_size, error) &&
               (options->max_size >= SMALLEST_CAP ||
                error_set(error, "a tape needs %s at least", text_size(SMALLEST_CAP).text));
    case KEEP_LAST:
        return text_parse_size(text, &options->keep_last, error) &&
               (options->keep_last >= SMALLEST_RING ||
                error_set(error, "a ring needs 1 MB at least"));
    case CATCH:
        options->catches_nan = strcasecmp(text, "nan") == 0;
        return options->catches_nan ||
               error_set(error, "only nan can be caught, and not '%s'", text);
    case CATCH_ROOM:
        return text_parse_size(text, &options->catch_room, error) &&
               (options->catches_nan || error_set(error, "it goes with --catch nan"));
    case SWEEP_LAUNCHES:
    case ONLY_LAUNCHES:
    case ONLY_STEPS:
        return are_ranges(text, error);
    case SKETCH_PART:
        return sketch_rows_parse(text, &options->sketch_rows, error);
    case SKETCH_TYPE:
        return sketch_type_parse(text, &options->sketch_type, error);
    case PATIENCE:
        return read_patience(text, options, error);
    case AUDIT:
        return tape_checks_parse(text, &options->checks, error);
    case REPEAT:
        return read_repeats(text, options, error);
    default:
        return true;
    }
}

void capture_options_describe_window(struct buffer *text)
{
    for (int option = ONLY_LAUNCHES; option <= STEP_RANGE; option++) {
        const struct capture_option *entry = &capture_option_table[option];
        if (entry->value_name ? !given(option) : !is_on(option))
            continue;
        if (option == STEP_RANGE && !given(ONLY_STEPS) && !is_by_step())
            continue;
        buffer_printf(text, "%s--%s", text->size ? "\n" : "", entry->flag);
        if (entry->value_name)
            buffer_printf(text, "=%s", given(option));
    }
}

bool capture_options_from_environment(struct capture_options *options, struct error *error)
{
    const char *tape = variable(CAPTURE_TAPE_VARIABLE);
    *options = (struct capture_options){
        .tape = tape,
        .level = tape || given(KEEP_LAST) ? TAPE_LEVEL_DIGEST : TAPE_LEVEL_FULL,
        .on_demand = is_on(ON_DEMAND),
        .exact = is_on(EXACT),
        .serialize = is_on(SERIALIZE),
        .sweep_launches = given(SWEEP_LAUNCHES),
        .only_launches = given(ONLY_LAUNCHES),
        .only_range = given(ONLY_RANGE),
        .only_steps = given(ONLY_STEPS),
        .only_profiled = is_on(ONLY_PROFILED),
        .step_range = given(STEP_RANGE),
        .no_context = is_on(NO_CONTEXT),
        .catch_room = 2 * GIB,
        .repeats = 4,
        .sketch = is_on(SKETCH) || given(SKETCH_PART) || given(SKETCH_TYPE),
        .patience = 10 * SECOND};
    for (int option = 0; capture_option_table[option].flag; option++)
        if (!read_option(option, options, error))
            return error_prefix(error, "--%s", capture_option_table[option].flag);
    if (options->only_steps && options->no_context && !options->step_range)
        return error_set(error, "--only-steps needs the steps that --no-context leaves out");
    if (options->keep_last && options->max_size)
        return error_set(error,
                         "--max-size keeps the start and --keep-last the end: give only one");
    if (options->keep_last && options->level >= TAPE_LEVEL_REPLAY)
        return error_set(error, "--keep-last cannot drop the memory that level %s stores",
                         level_names[options->level]);
    if (options->checks && (options->keep_last || options->catches_nan))
        return error_set(error, "--audit goes with neither --keep-last nor --catch");
    if (options->catches_nan && options->level == TAPE_LEVEL_CALLS)
        return error_set(error, "--catch needs the counts of NaNs that level calls leaves out");
    if (options->by_step && options->no_context && !options->step_range)
        return error_set(error, "--level step needs the steps that --no-context leaves out");
    if (options->checks && (options->level == TAPE_LEVEL_CALLS || options->by_step))
        return error_set(error,
                         "--audit needs the memory of each launch, which this level leaves unread");
    if (options->sketch && options->level == TAPE_LEVEL_CALLS)
        return error_set(error, "--sketch reads memory, which level calls does not");
    if (options->level == TAPE_LEVEL_CALLS)
        options->fill = TAPE_NO_FILL;
    return true;
}
