#include "cli/record/choices.h"

#include "base/selector.h"
#include "base/text.h"
#include "capture/options.h"
#include "cli/common/terminal.h"
#include "tape/folder.h"
#include "tape/reader.h"

struct matches {
    size_t processes;
    uint64_t launches;
    bool chosen;
    bool doubtful; /* something else kept launches or values off the tape, and said so */
};

static bool is_settled(const struct matches *matches, bool selecting)
{
    return matches->doubtful || (selecting ? matches->chosen : matches->launches > 0);
}

static void count_op(struct matches *matches, const struct tape_op *op, enum tape_level level)
{
    if (op->type == TAPE_OP_GAP)
        matches->doubtful |= op->gap.kind == TAPE_GAP_STOPPED || op->gap.kind == TAPE_GAP_SNAPSHOT;
    if (op->type != TAPE_OP_LAUNCH)
        return;
    matches->launches++;
    matches->chosen |=
        (op->snapshot_count && level != TAPE_LEVEL_FULL) || (op->stack && *op->stack);
}

static void count_process(const struct tape *tape, size_t process, bool selecting,
                          struct matches *matches)
{
    struct error error;
    struct tape_reader *reader = tape_reader_open(tape, process, &error);
    if (!reader) {
        matches->doubtful = true;
        return;
    }
    enum log_ending ending = log_view_ending(tape_reader_log(reader));
    matches->processes++;
    matches->doubtful |=
        ending == LOG_DISK_FULL || ending == LOG_SIZE_LIMIT || ending == LOG_WRITE_FAILED;
    const struct tape_op *op;
    enum read_status status = READ_END;
    while (!is_settled(matches, selecting) &&
           (status = tape_next_op(reader, &op, &error)) == READ_ITEM)
        count_op(matches, op, tape_process(tape, process)->level);
    matches->doubtful |= status == READ_FAILED;
    tape_reader_close(reader);
}

/* Each task of a large job may run this, so the other hosts' logs are left alone. */
static struct matches count_on_this_host(const struct tape *tape, bool selecting)
{
    char host[64];
    tape_host_name(host);
    struct matches matches = {0};
    for (size_t i = 0; i < tape_process_count(tape) && !is_settled(&matches, selecting); i++)
        if (strcmp(tape_process(tape, i)->host, host) == 0)
            count_process(tape, i, selecting, &matches);
    return matches;
}

static bool is_selecting(void)
{
    struct error error;
    struct selector *selector = selector_from_environment(SELECTOR_EVERY_ITERATION, &error);
    bool given = selector && selector_is_given(selector);
    selector_free(selector);
    return given;
}

static void report_empty_window(const struct capture_options *options, const char *command)
{
    fprintf(stderr, "kerntape: no launch fell inside the window of%s%s%s%s\n",
            options->only_launches ? " --only-launches" : "",
            options->only_range ? " --only-range" : "", options->only_steps ? " --only-steps" : "",
            options->only_profiled ? " --only-profiled" : "");
    fputs("To see the launches and their ranges, show a tape from:  "
          "kerntape record --level calls -- ",
          stderr);
    text_print_safe(stderr, command);
    fputc('\n', stderr);
}

static void report_empty_selection(uint64_t launches, const char *path)
{
    struct buffer quoted = {0};
    terminal_quote(path, &quoted);
    fprintf(stderr, "kerntape: the selector matched nothing among %s\n",
            text_counted(launches, "launch", "launches").text);
    fprintf(stderr, "To see their numbers and names:  kerntape show %s\n",
            quoted.data ? (const char *)quoted.data : "TAPE");
    buffer_free(&quoted);
}

void record_report_unmet_choices(const char *path)
{
    struct error error;
    struct capture_options options;
    if (!capture_options_from_environment(&options, &error))
        return;
    bool selecting = is_selecting();
    bool windowed =
        options.only_launches || options.only_range || options.only_steps || options.only_profiled;
    struct tape *tape = selecting || windowed ? tape_open(path, &error) : NULL;
    if (!tape)
        return;
    struct matches matches = count_on_this_host(tape, selecting);
    if (matches.processes && !is_settled(&matches, selecting)) {
        if (windowed && !matches.launches)
            report_empty_window(&options, tape_run(tape)->command);
        else if (options.level != TAPE_LEVEL_CALLS)
            report_empty_selection(matches.launches, path);
    }
    if (selecting && options.level == TAPE_LEVEL_CALLS)
        fputs("kerntape: --level calls stores no values, whatever a selector chooses\n", stderr);
    tape_close(tape);
}
