/* The start and the end of a process's recording. */
#include <unistd.h>

#include "capture/flight/pending.h"

static struct {
    pid_t pid;
    atomic_bool abandoned; /* the log was ended for an exec, which may yet fail */
} life;
FORGET_AT_FORK(life)

static void watch_for_exit(void)
{
    atexit(capture_finish);
}

struct tape_writer *capture_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!recorder->writer && !recorder->stopped) {
        recorder_lock();
        pthread_once(&once, watch_for_exit);
        life.pid = getpid();
        recorder_open_log();
        recorder_unlock();
    }
    return recorder->writer;
}

void capture_finish(void)
{
    if (!recorder->writer || life.pid != getpid())
        return;
    recorder_lock();
    for (size_t i = 0; !recorder->finished && i < objects_devices().count; i++) {
        struct capture_device *device = objects_devices().items[i];
        recorder_unlock();
        capture_device_flush(device);
        recorder_lock();
    }
    recorder_finish_log();
    recorder_unlock();
}

void capture_abandon(void)
{
    /* This may be a signal handler, or the child of a vfork. */
    if (!recorder->writer || life.pid != getpid() || !recorder_try_lock())
        return;
    pending_collect_all();
    bool unswept = false;
    struct device_list devices = objects_devices();
    array_each (device, &devices)
        unswept |= device_is_read(*device) && (*device)->sweep.ops;
    log_file_set_ending(tape_writer_log(recorder->writer),
                        unswept && !recorder->finished ? LOG_UNSWEPT : LOG_FINISHED);
    life.abandoned = true;
    recorder_unlock();
}

void capture_resume(void)
{
    if (atomic_exchange(&life.abandoned, false) && !recorder->finished)
        log_file_set_ending(tape_writer_log(recorder->writer), LOG_INTERRUPTED);
}
