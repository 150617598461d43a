/* The recorder's life in one process: its start, its end, forks, and stepping aside. */
#include "capture/recorder.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <unistd.h>

#include "base/selector.h"
#include "base/text.h"
#include "capture/buffers.h"
#include "capture/captured.h"
#include "capture/context.h"
#include "capture/identity.h"
#include "capture/pending.h"
#include "capture/window.h"

#define MOST_NOTES 256

#define FRESH_RECORDER                                                                             \
    {                                                                                              \
        .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP                                              \
    }

struct recorder recorder = FRESH_RECORDER;

static __thread uint32_t thread_id;

void recorder_warn(const char *format, ...)
{
    char message[sizeof(struct error) + 100];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    text_warn(message);
}

/* The parent's objects are left where they are: back ends may still point to them. */
static void begin_again_in_child(void)
{
    array_each (device, &recorder.devices)
        (*device)->gone = true;
    for (struct map_entry *entry = NULL; (entry = map_next(&recorder.module_handles, entry));)
        ((struct capture_module *)entry->pointer)->removed = true;
    recorder = (struct recorder)FRESH_RECORDER;
    thread_id = 0;
    window_forget_parent();
    order_forget_parent();
    context_forget_parent();
    buffers_forget_parent();
    captured_forget_parent();
}

static void watch_for_forks_and_exit(void)
{
    pthread_atfork(recorder_lock, recorder_unlock, begin_again_in_child);
    atexit(capture_finish);
}

static bool read_options(struct error *error)
{
    struct capture_options *options = &recorder.options;
    if (!capture_options_from_environment(options, error) ||
        !(recorder.selector = selector_from_environment(SELECTOR_EVERY_ITERATION, error)))
        return false;
    if (!selector_is_given(recorder.selector)) {
        selector_free(recorder.selector);
        recorder.selector = NULL;
    }
    return (!options->sweep_launches ||
            ranges_parse(options->sweep_launches, &recorder.sweep_launches, error)) &&
           window_configure(error);
}

bool recorder_configure(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct error error;
    if (!recorder.configured) {
        pthread_once(&once, watch_for_forks_and_exit);
        recorder.configured = true;
        recorder.stopped = !read_options(&error);
        if (recorder.stopped)
            recorder_warn("not recording: %s", error.message);
    }
    return !recorder.stopped;
}

static struct tape_writer *open_log(struct error *error)
{
    const struct capture_options *options = &recorder.options;
    char folder[PATH_MAX];
    if (!options->tape && !identity_default_tape(folder, error))
        return NULL;
    struct tape_process process = {
        .level = options->level,
        .fill = options->fill,
        .flags = TAPE_HAS_ORDER | (options->level > TAPE_LEVEL_CALLS ? TAPE_HAS_VALUES : 0) |
                 (options->exact ? TAPE_EXACT : 0) | (options->serialize ? TAPE_SERIALIZED : 0)};
    struct buffer text = {0};
    struct buffer window = {0};
    capture_options_describe_window(&window);
    process.window = (const char *)window.data;
    identity_describe(&process, &text);
    struct tape_writer *writer =
        tape_writer_create(options->tape ?: folder, &process, options->max_size, error);
    buffer_free(&text);
    buffer_free(&window);
    return writer;
}

struct tape_writer *capture_start(void)
{
    if (!recorder.writer && !recorder.stopped) {
        recorder_lock();
        struct error error;
        if (!recorder.writer && recorder_configure()) {
            recorder.pid = getpid();
            recorder.writer = open_log(&error);
            recorder.stopped = !recorder.writer;
            if (recorder.stopped)
                recorder_warn("not recording: %s", error.message);
            for (size_t i = 0; recorder.writer && i < recorder.notes.count; i++)
                tape_write_note(recorder.writer, &(struct tape_note){recorder.notes.items[i]});
        }
        recorder_unlock();
    }
    return recorder.writer;
}

bool capture_is_recording(void)
{
    return recorder.writer && !recorder.stopped && window_is_open();
}

void recorder_check_log(void)
{
    const char *failure = tape_writer_failure(recorder.writer);
    if (failure && !atomic_exchange(&recorder.stopped, true))
        recorder_warn("recording stops here, and the program runs on: %s", failure);
}

bool recorder_run_out_of_memory(void)
{
    log_file_stop(tape_writer_log(recorder.writer), ENOMEM);
    recorder_check_log();
    return false;
}

/* A note alone starts no tape, so it may have to wait for the first GPU call. */
void recorder_note(const char *text)
{
    array_each (note, &recorder.notes)
        if (strcmp(*note, text) == 0)
            return;
    char *kept = recorder.notes.count < MOST_NOTES ? strdup(text) : NULL;
    if (!kept || !array_push(&recorder.notes, kept))
        free(kept);
    else if (recorder.writer)
        tape_write_note(recorder.writer, &(struct tape_note){text});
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
    return thread_id ?: (thread_id = (uint32_t)gettid());
}

void recorder_stamp(struct tape_op *op, struct capture_stream *stream)
{
    op->range = window_current_range();
    op->step = window_current_step();
    op->id = ++recorder.count.ops;
    op->time = clock_now();
    op->thread = recorder_thread_id();
    if (stream) {
        op->device = stream->device->id;
        op->stream = stream->id;
        order_note_op(&stream->asked, op->id);
    }
}

void recorder_write_gap(struct capture_stream *stream, enum tape_gap_kind kind, const char *reason)
{
    struct tape_op op = {.type = TAPE_OP_GAP, .gap = {kind, reason}};
    if (kind == TAPE_GAP_UNFOLLOWED)
        buffers_note_unseen_work();
    recorder_stamp(&op, stream);
    tape_write_op(recorder.writer, &op);
}

void capture_gap(struct capture_stream *stream, const char *format, ...)
{
    if (!capture_is_recording() || (stream && stream->device->gone))
        return;
    char reason[256];
    va_list values;
    va_start(values, format);
    vsnprintf(reason, sizeof reason, format, values);
    va_end(values);
    recorder_lock();
    recorder_write_gap(stream, TAPE_GAP_UNFOLLOWED, reason);
    array_each (device, &recorder.devices)
        (*device)->sweep.after_gap |= !stream || *device == stream->device;
    recorder_unlock();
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

void capture_finish(void)
{
    if (!recorder.writer || recorder.pid != getpid())
        return;
    recorder_lock();
    for (size_t i = 0; !recorder.finished && i < recorder.devices.count; i++) {
        struct capture_device *device = recorder.devices.items[i];
        recorder_unlock();
        capture_device_flush(device);
        recorder_lock();
    }
    recorder.finished = true;
    recorder_check_log();
    tape_writer_finish(recorder.writer);
    recorder_unlock();
}

void capture_abandon(void)
{
    /* This may be a signal handler, or the child of a vfork. */
    if (!recorder.writer || recorder.pid != getpid() || pthread_mutex_trylock(&recorder.lock) != 0)
        return;
    pending_collect_all();
    bool unswept = false;
    array_each (device, &recorder.devices)
        unswept |= device_is_read(*device) && (*device)->sweep.ops;
    log_file_set_ending(tape_writer_log(recorder.writer),
                        unswept && !recorder.finished ? LOG_UNSWEPT : LOG_FINISHED);
    recorder.abandoned = true;
    recorder_unlock();
}

void capture_resume(void)
{
    if (atomic_exchange(&recorder.abandoned, false) && !recorder.finished)
        log_file_set_ending(tape_writer_log(recorder.writer), LOG_INTERRUPTED);
}
