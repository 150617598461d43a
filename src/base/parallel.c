#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "base/numbers.h"

#define MAX_THREADS 256

struct crew {
    parallel_work *work;
    void *context;
    size_t count;
    _Atomic size_t next;
    pthread_mutex_t lock;
    size_t first_failure;
    struct error error;
};

static void *take_work(void *argument)
{
    struct crew *crew = argument;
    for (size_t index; (index = crew->next++) < crew->count;) {
        struct error error;
        if (crew->work(index, crew->context, &error))
            continue;
        crew->next = crew->count;
        pthread_mutex_lock(&crew->lock);
        if (index < crew->first_failure) {
            crew->first_failure = index;
            crew->error = error;
        }
        pthread_mutex_unlock(&crew->lock);
    }
    return NULL;
}

bool parallel_each(size_t count, parallel_work *work, void *context, struct error *error)
{
    struct crew crew = {work, context, count, .lock = PTHREAD_MUTEX_INITIALIZER,
                        .first_failure = SIZE_MAX};
    cpu_set_t cores;
    size_t wanted = sched_getaffinity(0, sizeof cores, &cores) ? MAX_THREADS : CPU_COUNT(&cores);
    pthread_t threads[MAX_THREADS];
    size_t started = 0;
    while (started + 1 < MIN(MIN(wanted, count), MAX_THREADS) &&
           pthread_create(&threads[started], NULL, take_work, &crew) == 0)
        started++;
    take_work(&crew);
    while (started)
        pthread_join(threads[--started], NULL);
    if (crew.first_failure != SIZE_MAX && error)
        *error = crew.error;
    return crew.first_failure == SIZE_MAX;
}
