#include "workflow/shrink.h"

#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/values/values.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/output.h"
#include "replay/stored_launch.h"

enum {
    MAX_TRIALS = 100,
    RUNS_TO_VARY = 10,
    /* The search ends when no untried part is this fraction of the size reached. */
    SMALLEST_SHARE = 32,
    REPRO_CANNOT_RUN = 2,
};

struct shrinker {
    const struct tape *tape;
    struct extract_options options; /* of the smallest reproducer so far */
    void (*progress)(unsigned trial, uint64_t size);
    struct output scratch;
    ARRAY(struct span) untried, zeroed; /* recorded addresses */
    unsigned trials;
    uint64_t size;       /* of that reproducer */
    uint64_t time_limit; /* other input may keep a kernel running for ever */
    struct error *error;
};

/* The exit status, or -1. The output goes to the folder's "log". */
static int run_in(const char *folder, char *const *words, uint64_t time_limit)
{
    fflush(NULL);
    signal(SIGCHLD, SIG_DFL);
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        int log = chdir(folder) == 0 ? open("log", O_WRONLY | O_CREAT | O_TRUNC, 0666) : -1;
        if (log >= 0 && dup2(log, STDOUT_FILENO) >= 0 && dup2(log, STDERR_FILENO) >= 0) {
            execvp(words[0], words);
            perror(words[0]);
        }
        _exit(REPRO_CANNOT_RUN);
    }
    int status = -1;
    for (uint64_t start = clock_now(); child > 0 && waitpid(child, &status, WNOHANG) == 0;) {
        if (time_limit && clock_now() - start > time_limit)
            kill(child, SIGKILL);
        clock_sleep(5 * MILLISECOND);
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static bool quote_log(const char *folder, struct error *error)
{
    char path[PATH_MAX];
    struct bytes log;
    if (!path_format(path, error, "%s/log", folder) || !file_map(path, &log, error))
        return false;
    size_t end = log.size - (log.size && log.data[log.size - 1] == '\n'), begin = end;
    while (begin && log.data[begin - 1] != '\n')
        begin--;
    error_format(error, "the reproducer fails here, so it cannot be shrunk: %.*s",
                 (int)MIN(end - begin, 300), log.size ? (const char *)log.data + begin : "");
    file_unmap(log);
    return false;
}

enum trial {
    TRIAL_FAILED, /* the error says why */
    TRIAL_SHOWS_IT,
    TRIAL_LOSES_IT,
};

/* Only the data differs between trials of one symptom, so the first is built for all. */
static enum trial try_options(struct shrinker *shrinker, bool builds)
{
    char folder[PATH_MAX], runs[16] = "";
    struct extract_options options = shrinker->options;
    struct extraction extraction = {0};
    if (shrinker->progress)
        shrinker->progress(shrinker->trials + 1, shrinker->size);
    shrinker->trials++;
    options.folder = folder;
    options.zeroed = shrinker->zeroed.items;
    options.zeroed_count = shrinker->zeroed.count;
    if (!path_format(folder, shrinker->error, "%s/%s", shrinker->scratch.draft,
                     builds ? "built" : "trial"))
        return TRIAL_FAILED;
    folder_remove(folder, NULL);
    bool written = extract_launch(shrinker->tape, &options, &extraction, shrinker->error);
    uint64_t size = extraction.total_size;
    extraction_free(&extraction);
    if (!written || (builds && run_in(folder, (char *[]){"make", "-s", "repro", NULL}, 0) != 0 &&
                     !quote_log(folder, shrinker->error)))
        return TRIAL_FAILED;
    snprintf(runs, sizeof runs, "%d", options.symptom == SYMPTOM_VARIES ? RUNS_TO_VARY : 1);
    uint64_t start = clock_now();
    int status =
        run_in(folder, (char *[]){"../built/repro", runs, NULL}, builds ? 0 : shrinker->time_limit);
    if (builds) {
        shrinker->time_limit = 5 * (clock_now() - start) + 5 * SECOND;
        if (status != 0)
            quote_log(folder, shrinker->error);
    }
    if (status != 0)
        return builds && status == REPRO_CANNOT_RUN ? TRIAL_FAILED : TRIAL_LOSES_IT;
    shrinker->size = size;
    return TRIAL_SHOWS_IT;
}

/* The first element of the buffer that the launch turned into a NaN. */
static bool find_nan_in(struct stored_launch *stored, const struct op_buffer *buffer,
                        struct recorded_value *nan, struct error *error)
{
    enum code_scalar scalar = buffer->element.scalar;
    uint64_t step = code_scalar_size(scalar);
    struct span span = op_stored_span(&stored->view, stored->op, TAPE_AFTER,
                                      span_intersect(buffer->share, buffer->extent));
    uint8_t before[DIGEST_CHUNK_SIZE], after[DIGEST_CHUNK_SIZE];
    for (uint64_t at = span.begin; at < span.end && !nan->size; at += sizeof before) {
        struct span part = {at, MIN(at + sizeof before, span.end)};
        if (!op_read_memory(&stored->view, stored->op, TAPE_BEFORE, part, before, error) ||
            !op_read_memory(&stored->view, stored->op, TAPE_AFTER, part, after, error))
            return false;
        for (uint64_t i = 0; i + step <= span_size(part) && !nan->size; i += step) {
            uint64_t bits = value_load(scalar, after + i);
            if (isnan(value_number(scalar, bits)) &&
                !isnan(value_number(scalar, value_load(scalar, before + i))))
                *nan = (struct recorded_value){at + i, step, bits};
        }
    }
    return true;
}

static bool find_nan(struct stored_launch *stored, struct recorded_value *nan, struct error *error)
{
    array_each (buffer, &stored->buffers.list)
        if (buffer->written && buffer->source > TYPE_FROM_VALUES && !nan->size &&
            !find_nan_in(stored, buffer, nan, error))
            return false;
    return true;
}

/* Leaves the options at the first symptom that the whole reproducer shows. */
static bool choose_symptom(struct shrinker *shrinker, struct stored_launch *stored)
{
    struct extract_options *options = &shrinker->options;
    if (stored->finished) {
        options->symptom = SYMPTOM_VARIES;
        enum trial trial = try_options(shrinker, true);
        if (trial != TRIAL_LOSES_IT)
            return trial == TRIAL_SHOWS_IT;
        if (!find_nan(stored, &options->nan, shrinker->error))
            return false;
    }
    options->symptom = options->nan.size ? SYMPTOM_NAN : SYMPTOM_AS_RECORDED;
    return try_options(shrinker, true) == TRIAL_SHOWS_IT;
}

/* A zeroed address would make any kernel fault. */
static bool may_hold_addresses(const struct stored_launch *stored, uint32_t allocation)
{
    const struct tape_pointer *pointers = stored->op->launch.pointers;
    uint32_t count = stored->op->launch.pointer_count;
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t j = 0; j < count && pointers[i].allocation == allocation; j++)
            if (j != i && pointers[j].flags & TAPE_POINTER_INDIRECT &&
                pointers[j].position == pointers[i].position)
                return true;
    return tape_is_variable(tape_allocation(stored->view.reader, allocation));
}

static bool list_inputs(struct shrinker *shrinker, const struct stored_launch *stored)
{
    array_each (piece, &stored->pieces) {
        const struct tape_snapshot *snapshot = piece->snapshot;
        if ((stored->finished || !may_hold_addresses(stored, snapshot->allocation)) &&
            !array_push(&shrinker->untried,
                        view_addresses(&stored->view, snapshot->allocation, snapshot->span)))
            return error_no_memory(shrinker->error);
    }
    return true;
}

static int compare_sizes(const void *a, const void *b)
{
    uint64_t left = span_size(*(const struct span *)a), right = span_size(*(const struct span *)b);
    return (left > right) - (left < right);
}

/* Takes the largest part first, and halves one that the symptom needs. */
static bool zero_inputs(struct shrinker *shrinker)
{
    while (shrinker->untried.count && shrinker->trials < MAX_TRIALS) {
        array_sort(&shrinker->untried, compare_sizes);
        struct span part = shrinker->untried.items[--shrinker->untried.count];
        if (span_size(part) < shrinker->size / SMALLEST_SHARE)
            break;
        if (!array_push(&shrinker->zeroed, part))
            return error_no_memory(shrinker->error);
        enum trial trial = try_options(shrinker, false);
        if (trial == TRIAL_FAILED)
            return false;
        if (trial == TRIAL_SHOWS_IT)
            continue;
        shrinker->zeroed.count--;
        uint64_t middle = part.begin + round_up(span_size(part) / 2, DIGEST_CHUNK_SIZE);
        if (middle > part.begin && middle < part.end &&
            !(array_push(&shrinker->untried, (struct span){part.begin, middle}) &&
              array_push(&shrinker->untried, (struct span){middle, part.end})))
            return error_no_memory(shrinker->error);
    }
    return true;
}

bool shrink_launch(const struct tape *tape, const struct extract_options *options,
                   void (*progress)(unsigned trial, uint64_t size), struct extraction *extraction,
                   struct error *error)
{
    struct shrinker shrinker = {tape, *options, progress, .error = error};
    struct stored_launch stored;
    *extraction = (struct extraction){0};
    /* The trials lie in a draft of the output that is never put in place. */
    bool done =
        (stored_launch_open(&stored, tape, options->process, options->launch, NULL, error) ||
         error_prefix(error, "%s", tape_path(tape))) &&
        output_begin_folder(&shrinker.scratch, options->folder, error) &&
        choose_symptom(&shrinker, &stored) && list_inputs(&shrinker, &stored) &&
        zero_inputs(&shrinker);
    output_end(&shrinker.scratch, false, done ? NULL : error);
    stored_launch_close(&stored);
    shrinker.options.zeroed = shrinker.zeroed.items;
    shrinker.options.zeroed_count = shrinker.zeroed.count;
    if (shrinker.options.symptom == SYMPTOM_VARIES)
        shrinker.options.runs = 2 * RUNS_TO_VARY;
    done = done && extract_launch(tape, &shrinker.options, extraction, error);
    array_free(&shrinker.untried);
    array_free(&shrinker.zeroed);
    return done;
}
