#include "capture/process/recorder.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <unistd.h>

#include "base/linux.h"
#include "base/selector.h"
#include "base/text.h"
#include "capture/identity.h"
#include "capture/process/window.h"

#define MOST_NOTES 256

static struct recorder shared;
const struct recorder *const recorder = &shared;

static pthread_mutex_t lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static bool configured;
static ARRAY(char *) notes;
static struct forgotten_state *forgotten_states;
static __thread uint32_t thread_id;

void recorder_lock(void)
{
    pthread_mutex_lock(&lock);
}

bool recorder_try_lock(void)
{
    return pthread_mutex_trylock(&lock) == 0;
}

void recorder_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

bool recorder_enter(void)
{
    if (!shared.writer || shared.stopped)
        return false;
    recorder_lock();
    return true;
}

void recorder_warn(const char *format, ...)
{
    char message[sizeof(struct error) + 100];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    text_warn(message);
}

void recorder_forget_at_fork(struct forgotten_state *state)
{
    state->next = forgotten_states;
    forgotten_states = state;
}

/* The parent's objects are left where they are: back ends may still point to them. */
static void begin_again_in_child(void)
{
    for (const struct forgotten_state *each = forgotten_states; each; each = each->next) {
        if (each->prepare)
            each->prepare();
        memset(each->state, 0, each->size);
    }
    lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    shared = (struct recorder){0};
    memset(&notes, 0, sizeof notes);
    configured = false;
    thread_id = 0;
}

static void watch_for_forks(void)
{
    pthread_atfork(recorder_lock, recorder_unlock, begin_again_in_child);
}

static bool read_options(struct error *error)
{
    struct capture_options *options = &shared.options;
    if (!capture_options_from_environment(options, error) ||
        !(shared.selector = selector_from_environment(SELECTOR_EVERY_ITERATION, error)))
        return false;
    if (!selector_is_given(shared.selector)) {
        selector_free(shared.selector);
        shared.selector = NULL;
    }
    return (!options->sweep_launches ||
            ranges_parse(options->sweep_launches, &shared.sweep_launches, error)) &&
           window_configure(error);
}

bool recorder_configure(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct error error;
    if (!configured) {
        pthread_once(&once, watch_for_forks);
        configured = true;
        shared.stopped = !read_options(&error);
        if (shared.stopped)
            recorder_warn("not recording: %s", error.message);
    }
    return !shared.stopped;
}

static struct tape_writer *open_log(struct error *error)
{
    const struct capture_options *options = &shared.options;
    char folder[PATH_MAX];
    if (!options->tape && !identity_default_tape(folder, error))
        return NULL;
    struct tape_process process = {
        .level = options->level,
        .fill = options->fill,
        .flags = options->checks << TAPE_FIRST_CHECK_FLAG | TAPE_HAS_ORDER |
                 (options->level > TAPE_LEVEL_CALLS ? TAPE_HAS_VALUES : 0) |
                 (options->exact ? TAPE_EXACT : 0) | (options->serialize ? TAPE_SERIALIZED : 0)};
    process.flags |= (options->by_step ? TAPE_BY_STEP : 0) |
                     (options->on_demand ? TAPE_SWITCHED : 0) |
                     (options->sketch ? TAPE_HAS_SKETCHES : 0);
    struct buffer text = {0};
    struct buffer window = {0};
    capture_options_describe_window(&window);
    process.window = (const char *)window.data;
    identity_describe(&process, &text);
    struct tape_writer *writer =
        tape_writer_create(options->tape ?: folder, &process, options->max_size, error);
    if (writer && options->keep_last)
        tape_writer_make_ring(writer, options->keep_last);
    buffer_free(&text);
    buffer_free(&window);
    return writer;
}

void recorder_open_log(void)
{
    struct error error;
    if (shared.writer || !recorder_configure())
        return;
    shared.writer = open_log(&error);
    shared.stopped = !shared.writer;
    if (shared.stopped)
        recorder_warn("not recording: %s", error.message);
    for (size_t i = 0; shared.writer && i < notes.count; i++)
        tape_write_note(shared.writer, &(struct tape_note){notes.items[i]});
}

struct log_file *capture_hold_call_log(void)
{
    recorder_lock();
    struct log_file *log = tape_writer_hold_call_log(shared.writer);
    recorder_unlock();
    return log;
}

void recorder_finish_log(void)
{
    shared.finished = true;
    recorder_check_log();
    tape_writer_finish(shared.writer);
}

void recorder_check_log(void)
{
    const char *failure = tape_writer_failure(shared.writer);
    if (failure && !atomic_exchange(&shared.stopped, true))
        recorder_warn("recording stops here, and the program runs on: %s", failure);
}

bool recorder_run_out_of_memory(void)
{
    log_file_stop(tape_writer_log(shared.writer), ENOMEM);
    recorder_check_log();
    return false;
}

/* A note alone starts no tape, so it may have to wait for the first GPU call. */
void recorder_note(const char *text)
{
    array_each (note, &notes)
        if (strcmp(*note, text) == 0)
            return;
    char *kept = notes.count < MOST_NOTES ? strdup(text) : NULL;
    if (!kept || !array_push(&notes, kept))
        free(kept);
    else if (shared.writer)
        tape_write_note(shared.writer, &(struct tape_note){text});
}

void capture_note(const char *text)
{
    recorder_lock();
    if (recorder_configure())
        recorder_note(text);
    recorder_unlock();
}

uint32_t recorder_thread_id(void)
{
    return thread_id ?: (thread_id = linux_thread_id());
}

bool recorder_spawn(void *(*run)(void *), void *argument)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    bool spawned = pthread_create(&thread, NULL, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (spawned) {
        pthread_setname_np(thread, "kerntape");
        pthread_detach(thread);
    }
    return spawned;
}
