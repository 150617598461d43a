#include "hook/framework/context/shared.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/map.h"
#include "tape/writer.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t forks;

void context_lock(void)
{
    pthread_mutex_lock(&lock);
}

void context_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

uint64_t context_forks(void)
{
    return forks;
}

static void begin_child(void)
{
    forks++;
    context_unlock();
}

/* A data loader's workers are forked, and go on running operators. */
__attribute__((constructor)) static void survive_forks(void)
{
    pthread_atfork(context_lock, context_unlock, begin_child);
}

const char *context_keep(struct bytes text)
{
    static struct map kept;
    if (!text.size)
        return "";
    uint64_t key = tape_blob_of(text).key;
    char *copy = map_get_pointer(&kept, key);
    if (copy)
        return copy;
    copy = strndup((const char *)text.data, text.size);
    if (copy && map_put_pointer(&kept, key, copy))
        return copy;
    free(copy);
    return "";
}

void *context_entry(struct map *map, uint64_t key, size_t size)
{
    void *entry = map_get_pointer(map, key);
    if (entry)
        return entry;
    entry = calloc(1, size);
    if (entry && map_put_pointer(map, key, entry))
        return entry;
    free(entry);
    return NULL;
}

bool context_is_installed(struct bytes path)
{
    static const char *const folders[] = {"/site-packages/", "/dist-packages/", "/lib/python3.",
                                          "/lib64/python3."};
    for (size_t i = 0; path.size && i < COUNT_OF(folders); i++)
        if (memmem(path.data, path.size, folders[i], strlen(folders[i])))
            return true;
    return false;
}
