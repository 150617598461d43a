#include "capture/store/compressors.h"

#include <sched.h>

#include "capture/process/recorder.h"

#define MAX_THREADS 24
#define IDLE_SECONDS 1

void compressors_init(struct compressors *compressors, struct tape_writer *writer)
{
    *compressors =
        (struct compressors){PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP, PTHREAD_COND_INITIALIZER,
                             PTHREAD_COND_INITIALIZER, .writer = writer};
}

/* A chunk stored under another's name would spoil every later snapshot that holds that one. */
static bool store(struct tape_writer *writer, const struct bundle_task *task)
{
    size_t count = divide_up(task->chunks.size, DIGEST_CHUNK_SIZE);
    bool same = true;
    for (size_t i = 0; same && i < count; i++) {
        size_t at = i * DIGEST_CHUNK_SIZE;
        struct bytes chunk =
            bytes_of(task->chunks.data + at, MIN(task->chunks.size - at, DIGEST_CHUNK_SIZE));
        same = digest_chunk_key(digest_chunk(chunk), chunk.size) == task->keys[i];
    }
    if (same)
        tape_write_chunks(writer, task->keys, task->chunks);
    for (size_t i = 0; !same && i < count; i++)
        tape_unclaim_chunk(writer, task->keys[i]);
    return same;
}

static void do_one(struct compressors *compressors)
{
    struct bundle_task *task = compressors->tasks;
    compressors->tasks = task->next;
    pthread_mutex_unlock(&compressors->lock);
    bool same = store(compressors->writer, task);
    pthread_mutex_lock(&compressors->lock);
    compressors->moved |= !same;
    if (--*task->unfinished == 0)
        pthread_cond_broadcast(&compressors->progress);
}

static void *work(void *argument)
{
    struct compressors *compressors = argument;
    pthread_mutex_lock(&compressors->lock);
    for (int timed_out = 0; compressors->tasks || (!timed_out && compressors->writer);) {
        if (compressors->tasks) {
            do_one(compressors);
            continue;
        }
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_sec += IDLE_SECONDS;
        timed_out = pthread_cond_timedwait(&compressors->work, &compressors->lock, &until);
    }
    compressors->threads--;
    pthread_cond_broadcast(&compressors->progress);
    pthread_mutex_unlock(&compressors->lock);
    return NULL;
}

static unsigned most_threads(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? MIN(CPU_COUNT(&cores) - 1, MAX_THREADS)
                                                           : MAX_THREADS;
}

void compressors_add(struct compressors *compressors, struct bundle_task *tasks, size_t count,
                     unsigned *unfinished)
{
    pthread_mutex_lock(&compressors->lock);
    *unfinished = count;
    struct bundle_task **end = &compressors->tasks;
    while (*end)
        end = &(*end)->next;
    for (size_t i = 0; i < count; i++) {
        tasks[i].unfinished = unfinished;
        *end = &tasks[i];
        end = &tasks[i].next;
    }
    *end = NULL;
    /* The caller does a lone bundle itself, sooner than a thread could wake. */
    if (count > 1) {
        unsigned wanted = compressors->threads < count ? MIN(count, most_threads()) : 0;
        while (compressors->threads < wanted && recorder_spawn(work, compressors))
            compressors->threads++;
        pthread_cond_broadcast(&compressors->work);
    }
    pthread_mutex_unlock(&compressors->lock);
}

void compressors_wait(struct compressors *compressors, const unsigned *unfinished)
{
    pthread_mutex_lock(&compressors->lock);
    while (*unfinished) {
        if (compressors->tasks)
            do_one(compressors);
        else
            pthread_cond_wait(&compressors->progress, &compressors->lock);
    }
    pthread_mutex_unlock(&compressors->lock);
}

void compressors_close(struct compressors *compressors)
{
    pthread_mutex_lock(&compressors->lock);
    compressors->writer = NULL;
    pthread_cond_broadcast(&compressors->work);
    while (compressors->threads)
        pthread_cond_wait(&compressors->progress, &compressors->lock);
    pthread_mutex_unlock(&compressors->lock);
}
