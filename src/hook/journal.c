#include "hook/journal.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/linux.h"
#include "capture/capture.h"
#include "hook/ticker.h"
#include "tape/calls_decoder.h"
#include "tape/calls_writer.h"

#define MAX_EARLY_BYTES (64 * MIB)
/* Reading the clock takes longer than a trivial query, so only the first of each are timed. */
#define TIMED_QUERIES 1000

/* What one thread at a time writes with. It passes to another when that thread ends. */
struct pen {
    struct log_lane lane;
    struct buffer early; /* records, where there is no lane yet */
    struct call_writer writer;
    struct pen *next_spare;
    /* For --log, which reads each record back. */
    struct call_decoder decoder;
    struct call_history read_history;
    struct buffer line;
};

/* All that a forked child must forget. */
static struct process {
    pthread_mutex_t lock;
    struct log_file *_Atomic log;
    _Atomic pid_t pid;
    uint64_t start_time;
    bool is_live, is_ring;
    struct pen *spare, *early;
    struct log_lane table_lane;
    const struct call_table *tables[CALL_MAX_TABLES]; /* in their order on the tape */
    uint32_t table_count;
    _Atomic uint32_t numbers[CALL_MAX_TABLES]; /* for a table's slot, its place and one more */
} process = {.lock = PTHREAD_MUTEX_INITIALIZER};

static pthread_key_t thread_end;
static HOOK_THREAD_LOCAL struct pen *own_pen;
static HOOK_THREAD_LOCAL struct ticker ticker;
static HOOK_THREAD_LOCAL uint16_t queries_timed[HOOK_MAX_QUERIES];

static void forget_parent(void)
{
    process = (struct process){.lock = PTHREAD_MUTEX_INITIALIZER};
    own_pen = NULL;
    pthread_setspecific(thread_end, NULL);
}

static void give_back(void *pen)
{
    pthread_mutex_lock(&process.lock);
    ((struct pen *)pen)->next_spare = process.spare;
    process.spare = pen;
    pthread_mutex_unlock(&process.lock);
    own_pen = NULL;
}

static void prepare(void)
{
    pthread_key_create(&thread_end, give_back);
    pthread_atfork(NULL, NULL, forget_parent);
}

static void lock(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare);
    pthread_mutex_lock(&process.lock);
}

static void unlock(void)
{
    pthread_mutex_unlock(&process.lock);
}

__attribute__((cold, noinline)) static void print_live(struct pen *pen, struct log_record record)
{
    struct tape_call call;
    struct cursor in = cursor_over(record.payload);
    if (record.type == CALL_RECORD_THREAD) {
        pen->read_history.thread = (uint32_t)cursor_varint(&in);
        return;
    }
    for (size_t i = 0; i < CALL_MAX_TABLES; i++)
        if (process.numbers[i])
            pen->decoder.tables[process.numbers[i] - 1] = process.tables[process.numbers[i] - 1];
    if (!call_decode(&pen->decoder, &pen->read_history, record, &call, NULL))
        return;
    buffer_clear(&pen->line);
    call_print_line(&pen->line, &call, process.start_time);
    file_write_all(STDERR_FILENO, buffer_bytes(&pen->line));
}

static inline void write_record(struct pen *pen, uint8_t type, struct bytes payload)
{
    log_append_small(&pen->lane, type, payload);
    if (process.is_live)
        print_live(pen, (struct log_record){type, payload});
}

__attribute__((cold, noinline)) static void keep_early(struct pen *pen, uint8_t type,
                                                       struct bytes payload)
{
    buffer_varint(&pen->early, type);
    buffer_varint(&pen->early, payload.size);
    buffer_append(&pen->early, payload.data, payload.size);
    pen->early.failed |= pen->early.size > MAX_EARLY_BYTES;
}

/* Writes what was just encoded. Later records build on it, so a failure ends the lane. */
static inline void commit(struct pen *pen, uint8_t type)
{
    if (pen->writer.record.failed || pen->early.failed)
        pen->early.failed = true;
    else if (pen->lane.file)
        write_record(pen, type, buffer_bytes(&pen->writer.record));
    else
        keep_early(pen, type, buffer_bytes(&pen->writer.record));
}

static void write_table(const struct call_table *table)
{
    struct call_writer writer = {0};
    call_encode_table(&writer, table);
    log_append(&process.table_lane, CALL_RECORD_TABLE, buffer_bytes(&writer.record));
    buffer_free(&writer.record);
}

/* `log` is held for the pen. */
static void write_early_records(struct log_file *log, struct pen *pen)
{
    pen->lane = log_lane_open(log, LOG_LANE_CALLS);
    for (struct cursor in = cursor_over(buffer_bytes(&pen->early)); cursor_left(&in);) {
        uint8_t type = (uint8_t)cursor_varint(&in);
        struct bytes payload = cursor_take(&in, cursor_varint(&in));
        if (!in.failed)
            write_record(pen, type, payload);
    }
    if (!pen->early.failed) {
        buffer_free(&pen->early);
        process.spare = pen;
    }
}

static void open_log(struct tape_writer *tape, struct log_file *calls)
{
    struct log_file *log = tape_writer_log(tape);
    const char *live = getenv("KERNTAPE_LOG");
    process.is_live = live && *live && strcmp(live, "0") != 0;
    process.is_ring = calls != log;
    process.pid = getpid();
    process.start_time = clock_now();
    process.table_lane = log_lane_open(log, LOG_LANE_CALLS);
    for (uint32_t i = 0; i < process.table_count; i++)
        write_table(process.tables[i]);
    if (process.early)
        write_early_records(log_file_hold(calls), process.early);
    process.log = log;
}

__attribute__((cold, noinline)) static bool start(void)
{
    struct tape_writer *tape = capture_start();
    if (!tape)
        return false;
    struct log_file *calls = capture_hold_call_log();
    lock();
    if (!process.log)
        open_log(tape, calls);
    unlock();
    log_file_close(calls);
    return true;
}

bool journal_start(void)
{
    return atomic_load_explicit(&process.log, memory_order_acquire) || start();
}

void journal_abandon(void)
{
    if (process.pid == getpid())
        capture_abandon();
}

void journal_resume(void)
{
    if (process.pid == getpid())
        capture_resume();
}

__attribute__((cold, noinline)) static uint32_t add_table(const struct hook_runtime *runtime)
{
    lock();
    if (!process.numbers[runtime->table_slot]) {
        process.tables[process.table_count++] = runtime->table;
        if (process.log)
            write_table(runtime->table);
        process.numbers[runtime->table_slot] = process.table_count;
    }
    unlock();
    return process.numbers[runtime->table_slot];
}

/* This thread's own pen; or before the recording starts a shared one, with the lock held. */
__attribute__((cold, noinline)) static struct pen *take_pen(void)
{
    lock();
    struct pen *pen = process.log ? process.spare : process.early;
    if (!pen && !(pen = calloc(1, sizeof *pen))) {
        unlock();
        return NULL;
    }
    if (process.log) {
        process.spare = pen->next_spare;
        unlock();
        if (!pen->lane.file)
            pen->lane = log_lane_open(capture_hold_call_log(), LOG_LANE_CALLS);
        own_pen = pen;
        pthread_setspecific(thread_end, pen);
    } else {
        process.early = pen;
    }
    if (pen->writer.history.thread != linux_thread_id()) {
        call_encode_thread(&pen->writer, linux_thread_id());
        commit(pen, CALL_RECORD_THREAD);
    }
    return pen;
}

/* A lane in a ring's next segment owes nothing to the one before. */
__attribute__((cold, noinline)) static void move_on(struct pen *pen)
{
    struct log_file *full = pen->lane.file, *next = capture_hold_call_log();
    if (next != full) {
        log_lane_close(&pen->lane);
        pen->lane = log_lane_open(next, LOG_LANE_CALLS);
        pen->read_history = pen->writer.history = (struct call_history){0};
        call_encode_thread(&pen->writer, linux_thread_id());
        commit(pen, CALL_RECORD_THREAD);
    }
    log_file_close(full);
}

uint64_t journal_begin(void)
{
    if (own_pen)
        return capture_is_recording() ? ticker_now(&ticker) : 0;
    /* A pen that was taken only after the call might hold later calls already. */
    if (process.log && (!capture_is_recording() || !take_pen()))
        return 0;
    return ticker_now(&ticker);
}

static inline void finish(struct pen *pen, uint8_t type)
{
    commit(pen, type);
    if (pen != own_pen)
        unlock();
}

static bool is_timed(uint32_t query)
{
    return !query || (queries_timed[query] < TIMED_QUERIES && ++queries_timed[query]);
}

void journal_call(const struct hook_binding *binding, uint64_t begin, int status,
                  const void *arguments, const void *result)
{
    uint64_t end = is_timed(binding->query) ? ticker_now(&ticker) : 0;
    const struct hook_runtime *runtime = binding->runtime;
    uint32_t number = process.numbers[runtime->table_slot] ?: add_table(runtime);
    struct pen *pen = own_pen ?: take_pen();
    if (!pen)
        return;
    if (process.is_ring && pen == own_pen && log_file_is_full(pen->lane.file))
        move_on(pen);
    call_encode(&pen->writer, &(struct call_made){number - 1, binding->function, begin, end, status,
                                                  arguments, result});
    finish(pen, CALL_RECORD_CALL);
}

void journal_untraced(const char *name, uint32_t version)
{
    struct pen *pen = own_pen ?: take_pen();
    if (!pen)
        return;
    call_encode_untraced(&pen->writer, ticker_now(&ticker), name, version);
    finish(pen, CALL_RECORD_UNTRACED);
}
