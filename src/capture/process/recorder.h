/*
 * What all parts of the recorder share: the log, the user's options, and the lock.
 *
 * That one lock guards the state of every part, and their inner functions expect it held. No call
 * that can wait for the device is made under it; a function that lets go of it meanwhile says that
 * it "may wait". A stream's own lock is taken first, and keeps other threads off that stream for
 * one operation.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/array.h"
#include "base/buffer.h"
#include "base/clock.h"
#include "base/map.h"
#include "base/ranges.h"
#include "capture/capture.h"
#include "capture/options.h"

struct recorder {
    struct tape_writer *_Atomic writer;
    atomic_bool stopped;
    bool finished; /* the program is leaving, and the last sweep is done */
    struct capture_options options;
    struct selector *selector; /* null if none was given */
    struct ranges sweep_launches;
};

extern const struct recorder *const recorder;

void recorder_lock(void);
/* For a signal handler. */
bool recorder_try_lock(void);
void recorder_unlock(void);
/* Takes the lock if the process is recording. */
bool recorder_enter(void);

/* Reads the options, once. False if they are wrong, which has then been said. */
bool recorder_configure(void);
void recorder_open_log(void);
void recorder_finish_log(void);
/* One line on stderr. */
void recorder_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Steps aside if the log can take no more. */
void recorder_check_log(void);
/* Ends the log for want of memory. Always false. */
bool recorder_run_out_of_memory(void);
/* capture_note, with the lock held. */
void recorder_note(const char *text);
uint32_t recorder_thread_id(void);
/* A detached thread that takes none of the program's signals. */
bool recorder_spawn(void *(*run)(void *), void *argument);

struct forgotten_state {
    void *state;
    size_t size;
    void (*prepare)(void);
    struct forgotten_state *next;
};

void recorder_forget_at_fork(struct forgotten_state *state);

/* A forked child begins with this variable zeroed, after `prepare` if that is not null. */
#define FORGET_AT_FORK_AFTER(variable, prepare)                                                    \
    __attribute__((constructor)) static void forget_##variable##_at_fork(void)                     \
    {                                                                                              \
        static struct forgotten_state state = {&(variable), sizeof(variable), prepare, NULL};      \
        recorder_forget_at_fork(&state);                                                           \
    }
#define FORGET_AT_FORK(variable) FORGET_AT_FORK_AFTER(variable, NULL)
