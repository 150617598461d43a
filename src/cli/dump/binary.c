/* A program's or library's containers, unpacked side by side and listed in their order. */
#include <pthread.h>
#include <sched.h>

#include "cli/dump/dump.h"

#define MOST_THREADS 8 /* each holds an unpacked object */

struct binary {
    struct dump *dump;
    ARRAY(struct bytes) containers;

    pthread_mutex_t lock;
    size_t taken, done; /* containers */
    struct entry {
        bool is_ready;
        char *json, *text; /* its part of each index */
        size_t json_size, text_size;
    } * entries;
    bool failed;
    struct error error;
};

static bool add_container(struct bytes container, void *context, struct error *error)
{
    struct binary *binary = context;
    return array_push(&binary->containers, container) || error_no_memory(error);
}

static bool unpack(struct dump *own, struct bytes container, struct entry *entry,
                   struct error *error)
{
    own->json = open_memstream(&entry->json, &entry->json_size);
    own->text = open_memstream(&entry->text, &entry->text_size);
    bool unpacked = (own->json && own->text) || error_no_memory(error);
    if (unpacked) {
        struct file_name stem = dump_file_name("module_%04zu", own->listed + 1);
        json_t *module = json_pack("{ssss}", "name", stem.text, "role", "module");
        unpacked = dump_image(own, stem.text, container, false, module, error);
        dump_list(own, module);
    }
    unpacked = dump_close_file(own, "index.json", own->json, unpacked ? error : NULL) && unpacked;
    return dump_close_file(own, "index.txt", own->text, unpacked ? error : NULL) && unpacked;
}

static void list_ready_entries(struct binary *binary)
{
    for (struct entry *entry; binary->done < binary->containers.count &&
                              (entry = &binary->entries[binary->done])->is_ready;
         binary->done++) {
        if (entry->json && entry->text) {
            fwrite(entry->json, 1, entry->json_size, binary->dump->json);
            fwrite(entry->text, 1, entry->text_size, binary->dump->text);
        }
        free(entry->json);
        free(entry->text);
    }
}

static void *work(void *context)
{
    struct binary *binary = context;
    pthread_mutex_lock(&binary->lock);
    while (!binary->failed && binary->taken < binary->containers.count) {
        size_t index = binary->taken++;
        struct dump own = {binary->dump->input, .listed = index};
        struct error error;
        memcpy(own.folder, binary->dump->folder, sizeof own.folder);
        pthread_mutex_unlock(&binary->lock);
        bool unpacked =
            unpack(&own, binary->containers.items[index], &binary->entries[index], &error);
        describer_free(&own.describer);
        pthread_mutex_lock(&binary->lock);
        if (!unpacked && !binary->failed)
            binary->error = error;
        binary->failed |= !unpacked;
        binary->dump->listed++;
        binary->dump->objects += own.objects;
        binary->dump->kernels += own.kernels;
        binary->entries[index].is_ready = true;
        list_ready_entries(binary);
    }
    pthread_mutex_unlock(&binary->lock);
    return NULL;
}

static size_t count_processors(void)
{
    cpu_set_t processors;
    return sched_getaffinity(0, sizeof processors, &processors) ? 1
                                                                : (size_t)CPU_COUNT(&processors);
}

bool dump_binary(struct dump *dump, struct bytes file, struct error *error)
{
    struct binary binary = {dump, .lock = PTHREAD_MUTEX_INITIALIZER};
    bool ok = code_split(file, add_container, &binary, error) &&
              ((binary.entries = calloc(binary.containers.count + 1, sizeof *binary.entries)) ||
               error_no_memory(error));
    if (ok) {
        pthread_t threads[MOST_THREADS];
        size_t started = 0,
               wanted = MIN(MIN(count_processors(), MOST_THREADS), binary.containers.count);
        json_object_seed(0);
        while (started + 1 < wanted && pthread_create(&threads[started], NULL, work, &binary) == 0)
            started++;
        work(&binary);
        while (started)
            pthread_join(threads[--started], NULL);
        ok = !binary.failed || error_set(error, "%s", binary.error.message);
    }
    free(binary.entries);
    array_free(&binary.containers);
    return ok;
}
