#include "cli/show/watch.h"

#include <inttypes.h>

#include "base/text.h"
#include "cli/common/terminal.h"
#include "cli/show/watch_json.h"

/* How much is printed without --all. */
enum {
    TOP_KERNELS = 15,
    TOP_SAMPLED_KERNELS = 5,
    TOP_SPOTS = 5,
    TOP_STALLS = 3,
    FIRST_LAUNCHES = 20,
    FIRST_CUTS = 20,
};

/* With fewer, the shares of a program's hot spots are mostly chance. */
#define ENOUGH_SAMPLES 1000

struct showing {
    bool json, all, totals_only;
    uint64_t only_launch;
    uint64_t launches_printed;
};

static size_t shown(const struct showing *showing, size_t count, size_t limit)
{
    return showing->all ? count : MIN(count, limit);
}

static double percent(uint64_t part, uint64_t whole)
{
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

static void print_launch(const struct tape_op *op, const struct profile_kernel *kernel)
{
    const struct tape_shape *shape = &op->launch.shape;
    const struct tape_attribute *waves = tape_watch_attribute(&op->launch, TAPE_WATCH_WAVES);
    printf("  launch %-9s ", text_count(op->launch.number).text);
    if (waves)
        printf("%7s waves %11s cycles  ", text_count(waves->value[0]).text,
               text_count(waves->value[1]).text);
    else
        printf("%10s  ", op->device_end ? text_duration(op->device_end - op->device_begin).text
                                        : "unfinished");
    terminal_print_name(kernel->name);
    if (shape->dimensions)
        printf("  <<<(%" PRIu64 ",%" PRIu64 ",%" PRIu64 "), (%u,%u,%u)>>>  stream %u",
               shape->grid[0], shape->grid[1], shape->grid[2], shape->block[0], shape->block[1],
               shape->block[2], op->stream);
    putchar('\n');
}

static void visit(const struct profile *profile, const struct tape_op *op,
                  const struct profile_kernel *kernel, void *context)
{
    struct showing *showing = context;
    if (showing->only_launch ? !kernel || op->launch.number != showing->only_launch
                             : showing->totals_only)
        return;
    if (showing->json) {
        show_watch_json_op(profile, op, kernel);
    } else if (kernel && (showing->all || showing->only_launch ||
                          (tape_watch_attribute(&op->launch, TAPE_WATCH_SELECTED) &&
                           showing->launches_printed < FIRST_LAUNCHES))) {
        if (showing->launches_printed++ == 0 && !showing->only_launch)
            terminal_printf(STYLE_STRONG, showing->all ? "Launches\n" : "Selected launches\n");
        print_launch(op, kernel);
    }
}

static void print_rest(size_t printed, size_t count)
{
    if (printed < count)
        terminal_printf(STYLE_FAINT, "  and %s more\n", text_count(count - printed).text);
}

static void print_heading(const struct profile *profile)
{
    const struct profile_kernel *total = &profile->total;
    terminal_printf(STYLE_STRONG, "%s watched",
                    text_counted(total->launches, "launch", "launches").text);
    if (total->timed)
        printf(", %s in all", text_duration(total->time).text);
    array_each (device, &profile->devices) {
        printf("%s GPU %u (", device == profile->devices.items ? ", on" : " and",
               (*device)->ordinal);
        text_print_safe(stdout, *(*device)->name ? (*device)->name : (*device)->runtime);
        putchar(')');
    }
    putchar('\n');
}

static void print_kernels(const struct showing *showing, const struct profile *profile)
{
    bool timed = profile->total.timed;
    terminal_printf(STYLE_FAINT, "\n  %13s %6s %10s %11s  kernel\n", timed ? "time" : "cycles",
                    "share", "launches", timed ? "mean" : "waves");
    size_t count = shown(showing, profile->kernels.count, TOP_KERNELS);
    for (const struct profile_kernel *kernel = profile->kernels.items;
         kernel < profile->kernels.items + count; kernel++) {
        printf("  %13s %5.1f%% %10s %11s  ",
               (timed ? text_duration(kernel->time) : text_count(kernel->cycles)).text,
               timed ? percent(kernel->time, profile->total.time)
                     : percent(kernel->cycles, profile->total.cycles),
               text_count(kernel->launches).text,
               (timed ? text_duration(kernel->time / MAX(kernel->timed, 1))
                      : text_count(kernel->waves))
                   .text);
        terminal_print_name(kernel->name);
        putchar('\n');
    }
    print_rest(count, profile->kernels.count);
}

static void print_stalls(const struct profile *profile, struct profile_spot spot)
{
    size_t reasons = MIN(profile->stall_reasons.count, TAPE_STALL_REASONS);
    for (int rank = 0; rank < TOP_STALLS && reasons; rank++) {
        size_t top = 0;
        for (size_t i = 1; i < reasons; i++)
            top = spot.stalls[i] > spot.stalls[top] ? i : top;
        double share = percent(spot.stalls[top], spot.samples);
        if (share < 5)
            break;
        fputs(rank ? ", " : "  ", stdout);
        text_print_safe(stdout, profile->stall_reasons.items[top]);
        printf(" %.0f%%", share);
        spot.stalls[top] = 0;
    }
}

static void print_spots(const struct showing *showing, const struct profile *profile,
                        const struct profile_kernel *kernel)
{
    fputs("\n  ", stdout);
    terminal_print_name(kernel->name);
    terminal_printf(STYLE_FAINT, "  %s\n", text_counted(kernel->samples, "sample", "samples").text);
    const struct profile_spots *spots =
        kernel->lines.hottest_first.count ? &kernel->lines : &kernel->instructions;
    for (size_t i = 0; i < shown(showing, spots->hottest_first.count, TOP_SPOTS); i++) {
        const struct profile_spot *spot = &spots->hottest_first.items[i];
        printf("    %5.1f%%  +0x%04" PRIx64, percent(spot->samples, kernel->samples), spot->offset);
        if (spot->file) {
            fputs("  ", stdout);
            text_print_safe(stdout, spot->file);
            printf(":%u", spot->line);
        }
        print_stalls(profile, *spot);
        putchar('\n');
    }
}

static void print_hot_spots(const struct showing *showing, const struct profile *profile)
{
    terminal_printf(STYLE_STRONG, "\nHot spots");
    printf(", by sampling all launches of each kernel\n");
    size_t printed = 0;
    bool has_lines = false;
    array_each (kernel, &profile->kernels) {
        has_lines |= kernel->lines.hottest_first.count != 0;
        if (kernel->samples && (showing->all || printed++ < TOP_SAMPLED_KERNELS))
            print_spots(showing, profile, kernel);
    }
    if (!has_lines)
        terminal_printf(STYLE_FAINT, "\n  Kernels compiled with -lineinfo show source lines.\n");
}

static void print_cuts(const struct showing *showing, const struct profile *profile,
                       const char *folder)
{
    terminal_printf(STYLE_STRONG, "\nThread traces");
    fputs(", in ", stdout);
    text_print_safe(stdout, folder);
    putchar('\n');
    size_t count = shown(showing, profile->cuts.count, FIRST_CUTS);
    for (const struct tape_cut *cut = profile->cuts.items; cut < profile->cuts.items + count;
         cut++) {
        fputs("  ", stdout);
        text_print_safe(stdout, cut->file);
        printf("  %s chosen, %s, %s%s\n", text_count(cut->dispatches).text,
               text_counted(cut->waves, "wave", "waves").text, text_size(cut->size).text,
               cut->whole ? "" : ", incomplete");
    }
    print_rest(count, profile->cuts.count);
}

static void print_caveats(const struct profile *profile)
{
    if (profile->notes.count || profile->interrupted)
        putchar('\n');
    array_each (note, &profile->notes) {
        terminal_printf(STYLE_UNSURE, "Note: ");
        text_print_safe(stdout, *note);
        putchar('\n');
    }
    if (profile->interrupted) {
        terminal_printf(STYLE_UNSURE, "Note: ");
        puts("the tape stops before the process's exit, so its last launches may be missing");
    }
}

static void print_profile(const struct showing *showing, const struct profile *profile,
                          const struct tape *tape, size_t process)
{
    if (showing->launches_printed) {
        print_rest(showing->launches_printed, showing->all ? 0 : profile->total.selected);
        putchar('\n');
    }
    print_heading(profile);
    if (profile->kernels.count)
        print_kernels(showing, profile);
    if (profile->total.samples)
        print_hot_spots(showing, profile);
    bool was_sampled = profile->stall_reasons.count && profile->total.launches;
    if (was_sampled && profile->total.samples < ENOUGH_SAMPLES)
        terminal_printf(STYLE_FAINT, "\n  %s in all. A shorter --sampling-period takes more.\n",
                        text_counted(profile->total.samples, "sample", "samples").text);
    if (profile->cuts.count)
        print_cuts(showing, profile, tape_process_folder(tape, process));
    print_caveats(profile);
    if (profile->total.launches && !showing->all) {
        putchar('\n');
        terminal_suggest("To list everything", "show", tape_path(tape), "--all", NULL);
    }
}

int show_watch(const struct tape *tape, size_t process, const struct arguments *arguments)
{
    struct showing showing = {.json = arguments_get(arguments, "json"),
                              .all = arguments_get(arguments, "all"),
                              .totals_only = arguments_get(arguments, "summary")};
    struct error error;
    const char *launch = arguments_get(arguments, "launch");
    if (launch && (!text_parse_count(launch, &showing.only_launch, NULL) || !showing.only_launch))
        return command_failf("--launch: '%s' is not a launch number; they count from 1", launch);

    struct profile profile;
    int status = EXIT_SAME;
    if (!profile_read(&profile, tape, process, visit, &showing, &error))
        status = command_fail(&error);
    else if (showing.only_launch > profile.total.launches)
        status = command_failf("%s: there is no launch %s; the process made %s", tape_path(tape),
                               launch, text_count(profile.total.launches).text);
    else if (!launch && showing.json)
        show_watch_json_totals(&profile, tape_process_folder(tape, process));
    else if (!launch)
        print_profile(&showing, &profile, tape, process);
    profile_free(&profile);
    return status;
}
