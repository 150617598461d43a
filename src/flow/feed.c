#include "flow/feed.h"

#include <errno.h>
#include <pthread.h>

#include "flow/flow.h"

enum {
    BATCH_STEPS = 256,
    BATCH_SCANS = 16384, /* a sweep may list thousands */
    BATCHES = 4,
    USUAL_STEP_SIZE = 3072, /* blocks of this size are used again */
    CACHE_LINE = 64,
};

struct step_list {
    ARRAY(struct flow_step *) steps;
};

struct batch {
    struct step_list ready;
    struct step_list spent;  /* for the reading thread to use again */
    enum read_status ending; /* READ_ITEM unless it is the last */
};

struct feed {
    struct flow *flow;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct batch batches[BATCHES];
    uint64_t filled, emptied; /* batches so far */
    bool closing;
    struct error error;

    /* The caller's own. */
    struct batch *current;
    size_t taken;
};

static void free_steps(struct step_list *list, size_t first)
{
    for (size_t i = first; i < list->steps.count; i++)
        free(list->steps.items[i]);
    list->steps.count = 0;
}

static struct flow_step *copy_step(const struct flow_step *step, struct step_list *spent)
{
    size_t size = MAX(flow_step_size(step), USUAL_STEP_SIZE);
    void *room = size == USUAL_STEP_SIZE && spent->steps.count
                     ? spent->steps.items[--spent->steps.count]
                     : malloc(size);
    /* Another core has read the next block. */
    for (size_t at = 0; spent->steps.count && at < USUAL_STEP_SIZE / 2; at += CACHE_LINE)
        __builtin_prefetch((char *)spent->steps.items[spent->steps.count - 1] + at, 1);
    return room ? flow_step_copy_to(step, room) : NULL;
}

static void fill(struct feed *feed, struct batch *batch)
{
    batch->ready.steps.count = 0;
    for (size_t scans = 0; batch->ready.steps.count < BATCH_STEPS && scans < BATCH_SCANS;) {
        const struct flow_step *step;
        if ((batch->ending = flow_next(feed->flow, &step, &feed->error)) != READ_ITEM)
            return;
        struct flow_step *copy = copy_step(step, &batch->spent);
        if (!copy || !array_push(&batch->ready.steps, copy)) {
            free(copy);
            error_no_memory(&feed->error);
            batch->ending = READ_FAILED;
            return;
        }
        scans += step->op->scan_count;
    }
    free_steps(&batch->spent, 0);
}

static void *run_ahead(void *argument)
{
    struct feed *feed = argument;
    pthread_mutex_lock(&feed->lock);
    for (bool more = true; more && !feed->closing;) {
        if (feed->filled - feed->emptied == BATCHES) {
            pthread_cond_wait(&feed->changed, &feed->lock);
            continue;
        }
        struct batch *batch = &feed->batches[feed->filled % BATCHES];
        pthread_mutex_unlock(&feed->lock);
        fill(feed, batch);
        more = batch->ending == READ_ITEM;
        pthread_mutex_lock(&feed->lock);
        feed->filled++;
        pthread_cond_broadcast(&feed->changed);
    }
    pthread_mutex_unlock(&feed->lock);
    return NULL;
}

struct feed *feed_open(struct tape_reader *reader, const struct tape_process *process,
                       bool by_value, struct error *error)
{
    struct feed *feed = malloc(sizeof *feed);
    struct flow *flow = flow_open(reader, process, by_value);
    if (feed && flow) {
        *feed = (struct feed){flow, .lock = PTHREAD_MUTEX_INITIALIZER,
                              .changed = PTHREAD_COND_INITIALIZER};
        if (!(errno = pthread_create(&feed->thread, NULL, run_ahead, feed)))
            return feed;
    }
    error_format_errno(error, "cannot read ahead");
    flow_close(flow);
    free(feed);
    return NULL;
}

void feed_close(struct feed *feed)
{
    if (!feed)
        return;
    pthread_mutex_lock(&feed->lock);
    feed->closing = true;
    pthread_cond_broadcast(&feed->changed);
    pthread_mutex_unlock(&feed->lock);
    pthread_join(feed->thread, NULL);
    for (uint64_t i = feed->emptied; i < feed->filled; i++)
        free_steps(&feed->batches[i % BATCHES].ready, i == feed->emptied ? feed->taken : 0);
    for (size_t i = 0; i < BATCHES; i++) {
        free_steps(&feed->batches[i].spent, 0);
        array_free(&feed->batches[i].spent.steps);
        array_free(&feed->batches[i].ready.steps);
    }
    flow_close(feed->flow);
    free(feed);
}

enum read_status feed_next(struct feed *feed, struct flow_step **step, struct error *error)
{
    while (!feed->current || feed->taken == feed->current->ready.steps.count) {
        if (feed->current && feed->current->ending != READ_ITEM) {
            if (feed->current->ending == READ_FAILED && error)
                *error = feed->error;
            return feed->current->ending;
        }
        pthread_mutex_lock(&feed->lock);
        feed->emptied += feed->current != NULL;
        pthread_cond_broadcast(&feed->changed);
        while (feed->filled == feed->emptied)
            pthread_cond_wait(&feed->changed, &feed->lock);
        pthread_mutex_unlock(&feed->lock);
        feed->current = &feed->batches[feed->emptied % BATCHES];
        feed->taken = 0;
    }
    *step = feed->current->ready.steps.items[feed->taken++];
    /* Another core has written the next one. */
    for (size_t at = 0; feed->taken < feed->current->ready.steps.count && at < USUAL_STEP_SIZE / 2;
         at += CACHE_LINE)
        __builtin_prefetch((const char *)feed->current->ready.steps.items[feed->taken] + at);
    return READ_ITEM;
}

void feed_give_back(struct feed *feed, struct flow_step *step)
{
    if (!feed->current || flow_step_size(step) > USUAL_STEP_SIZE ||
        !array_push(&feed->current->spent.steps, step))
        free(step);
}
