/* Threads that check, compress and write bundles of chunks. They end when there is no work. */
#pragma once

#include <pthread.h>

#include "tape/writer.h"

#define BUNDLE_CHUNKS 16

struct bundle_task {
    struct bundle_task *next;
    uint64_t keys[BUNDLE_CHUNKS];
    struct bytes chunks;
    unsigned *unfinished; /* counts down when this is done */
};

struct compressors {
    pthread_mutex_t lock;
    pthread_cond_t work, progress;
    struct tape_writer *writer;
    struct bundle_task *tasks;
    unsigned threads;
    bool moved; /* some memory no longer had the digest that named it */
};

void compressors_init(struct compressors *compressors, struct tape_writer *writer);
void compressors_add(struct compressors *compressors, struct bundle_task *tasks, size_t count,
                     unsigned *unfinished);
/* Lends a hand until the count is zero. */
void compressors_wait(struct compressors *compressors, const unsigned *unfinished);
/* Until the threads have ended. */
void compressors_close(struct compressors *compressors);
