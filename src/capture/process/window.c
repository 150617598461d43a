#include "capture/process/window.h"

#include <fnmatch.h>
#include <unistd.h>

#include "tape/checks.h"
#include "tape/switch.h"

#define BETWEEN_LOOKS (20 * MILLISECOND)

struct named_range {
    struct named_range *outer;
    uint32_t id; /* 0 until it is on the tape, which a range alone does not start */
    uint32_t thread;
    uint64_t begin_time;
    bool chosen, is_step;
    char name[];
};

static struct {
    atomic_bool open;
    struct ranges launches, steps;
    uint64_t step, step_boundaries;
    bool in_launches, profiling, switched_on, has_own_steps;
    uint64_t next_look; /* at the switch */
    bool switch_was_on, lacks_operators;
    uint32_t chosen_ranges;
    struct map unnested;
    uint32_t unnested_count;
    struct named_range *shared; /* the main thread's innermost range, or the latest unnested one */
    uint32_t range_count;
} window;

static __thread struct named_range *innermost;
static __thread bool names_its_own_ranges;

static void forget_ranges(void)
{
    innermost = NULL;
}
FORGET_AT_FORK_AFTER(window, forget_ranges)

static bool has_choice(void)
{
    const struct capture_options *options = &recorder->options;
    return options->only_launches || options->only_range || options->only_steps ||
           options->only_profiled;
}

static void decide(void)
{
    const struct capture_options *options = &recorder->options;
    bool is_chosen =
        (!options->only_launches || window.in_launches) &&
        (!options->only_range || window.chosen_ranges) &&
        (!options->only_steps || (window.step && ranges_contain(&window.steps, window.step))) &&
        (!options->only_profiled || window.profiling);
    window.open = (is_chosen && (has_choice() || !options->on_demand)) || window.switched_on;
}

static bool switch_is_on(void)
{
    if (recorder->writer && clock_now() >= window.next_look) {
        window.next_look = clock_now() + BETWEEN_LOOKS;
        window.switch_was_on = tape_switch_is_on(tape_writer_folder(recorder->writer));
    }
    return window.switch_was_on;
}

static void look_at_switch(void)
{
    /* A step is recorded with its operators, or not at all. */
    if (recorder->options.on_demand) {
        window.switched_on = !window.lacks_operators && switch_is_on();
        decide();
    }
}

bool capture_wants_operators(void)
{
    recorder_lock();
    bool wanted = !recorder->options.by_step || has_choice() || switch_is_on();
    window.lacks_operators = !wanted && window.step;
    recorder_unlock();
    return wanted;
}

static void begin_step(void)
{
    window.step++;
    window.step_boundaries++;
    look_at_switch();
}

bool window_configure(struct error *error)
{
    const char *launches = recorder->options.only_launches, *steps = recorder->options.only_steps;
    if ((launches && !ranges_parse(launches, &window.launches, error)) ||
        (steps && !ranges_parse(steps, &window.steps, error)))
        return false;
    window.in_launches = ranges_contain(&window.launches, 1);
    decide();
    return true;
}

bool window_is_open(void)
{
    return atomic_load_explicit(&window.open, memory_order_relaxed);
}

bool window_wants_context(void)
{
    static __thread uint64_t unrecorded;
    const struct capture_options *options = &recorder->options;
    /* A window of launches may open with this one. */
    if (window_is_open() || options->only_launches)
        return true;
    /* Being asked is how a framework with no allocator of its own is found, and so its steps. */
    unrecorded++;
    return (options->on_demand || options->only_steps) && !(unrecorded & (unrecorded - 1));
}

bool capture_is_recording(void)
{
    return recorder->writer && !recorder->stopped && window_is_open();
}

void window_reach_launches(uint64_t first, uint64_t count)
{
    /* A program with steps is switched between them. */
    if (!window.step)
        look_at_switch();
    if (!recorder->options.only_launches || !count)
        return;
    window.in_launches = false;
    for (uint64_t launch = first; launch < first + count; launch++)
        window.in_launches |= ranges_contain(&window.launches, launch);
    decide();
}

static uint32_t define(struct named_range *range)
{
    if (range && !range->id && recorder->writer) {
        struct tape_range defined = {.parent = define(range->outer),
                                     .thread = range->thread,
                                     .name = range->name,
                                     .begin_time = range->begin_time};
        defined.id = range->id = ++window.range_count;
        tape_write_range(recorder->writer, &defined);
    }
    return range ? range->id : 0;
}

/* Frameworks launch from worker threads on the main thread's behalf. */
static struct named_range *current_range(void)
{
    return innermost || names_its_own_ranges ? innermost : window.shared;
}

uint32_t window_current_range(void)
{
    return define(current_range());
}

uint32_t window_current_test(void)
{
    struct named_range *range = current_range();
    while (range && range->outer)
        range = range->outer;
    return range && tape_range_is_test(range->name) ? define(range) : 0;
}

static struct named_range *begin_range(const char *name, struct named_range *outer)
{
    name = name ?: "";
    struct named_range *range = NULL;
    if (!recorder_configure() || !(range = malloc(sizeof *range + strlen(name) + 1)))
        return NULL;
    const char *wanted = recorder->options.only_range;
    *range = (struct named_range){
        .outer = outer,
        .thread = recorder_thread_id(),
        .begin_time = clock_now(),
        .chosen = wanted && (strcmp(wanted, name) == 0 || fnmatch(wanted, name, 0) == 0)};
    strcpy(range->name, name);
    window.chosen_ranges += range->chosen;
    const char *steps = recorder->options.step_range;
    range->is_step = steps && strncmp(name, steps, strlen(steps)) == 0;
    if (range->is_step)
        begin_step();
    decide();
    if (window_is_open())
        define(range);
    return range;
}

static void end_range(struct named_range *range)
{
    if (!range)
        return;
    if (range->id)
        tape_write_range_end(recorder->writer, range->id, clock_now());
    if (window.shared == range)
        window.shared = range->outer;
    window.chosen_ranges -= range->chosen;
    window.step_boundaries += range->is_step;
    decide();
    free(range);
}

void capture_range_push(const char *name)
{
    recorder_lock();
    innermost = begin_range(name, innermost) ?: innermost;
    if (recorder_thread_id() == (uint32_t)getpid())
        window.shared = innermost;
    else
        names_its_own_ranges = true;
    recorder_unlock();
}

void capture_range_pop(void)
{
    recorder_lock();
    struct named_range *range = innermost;
    innermost = range ? range->outer : NULL;
    end_range(range);
    recorder_unlock();
}

uint32_t capture_range_begin(const char *name)
{
    recorder_lock();
    struct named_range *range = begin_range(name, NULL);
    uint32_t handle = ++window.unnested_count;
    if (range && map_put_pointer(&window.unnested, handle, range))
        window.shared = range;
    else
        end_range(range);
    recorder_unlock();
    return handle;
}

void capture_range_end(uint32_t range)
{
    recorder_lock();
    end_range(map_remove_pointer(&window.unnested, range));
    recorder_unlock();
}

static void announce_step(bool is_own)
{
    recorder_lock();
    window.has_own_steps |= is_own;
    if (recorder_configure() && !recorder->options.step_range && is_own == window.has_own_steps) {
        begin_step();
        decide();
    }
    recorder_unlock();
}

void capture_step_begin(void)
{
    announce_step(false);
}

void capture_own_step_begin(void)
{
    announce_step(true);
}

uint64_t window_current_step(void)
{
    return window.step;
}

uint64_t window_step_boundaries(void)
{
    return window.step_boundaries;
}

void capture_profiler_set(bool started)
{
    recorder_lock();
    window.profiling = started;
    if (recorder_configure())
        decide();
    recorder_unlock();
}
