#include "capture/graphs/graph_tables.h"

#include "capture/flight/streams.h"

#define SMALLEST_STAGING (64 * KIB)

struct staging {
    struct device_host_memory memory;
    uint64_t size;
    struct precedent last_use;
};

struct retired_table {
    struct scanner_region region;
    struct precedent last_use;
};

/* Pinned memory is kept for reuse, since freeing it waits for running kernels. */
struct graph_tables {
    ARRAY(struct staging) stagings;
    ARRAY(struct retired_table) retired;
};

static uint64_t table_size(const struct graph_table *table)
{
    return table->node_count * sizeof(struct scan_stored) +
           table->more_ranges * sizeof(struct scan_range);
}

bool graph_table_create(struct capture_device *device, struct graph_table *table,
                        struct error *error)
{
    struct graph_tables *tables = device->graph_tables;
    if (!tables && !(tables = device->graph_tables = calloc(1, sizeof *tables)))
        return error_no_memory(error);
    for (size_t i = tables->retired.count; i-- > 0;) {
        if (!stream_has_in_flight(tables->retired.items[i].last_use)) {
            scanner_remove(device->scanner, &tables->retired.items[i].region);
            array_remove(&tables->retired, i);
        }
    }
    table->region.size =
        divide_up(table_size(table), sizeof(struct scan_state)) * DIGEST_CHUNK_SIZE;
    if (scanner_add(device->scanner, &table->region, error))
        return true;
    table->region.size = 0;
    return false;
}

void graph_table_retire(struct capture_device *device, struct graph_table *table,
                        struct precedent last_use)
{
    if (table->region.size && !device->gone)
        array_push(&device->graph_tables->retired, (struct retired_table){table->region, last_use});
    table->region.size = 0;
}

uint64_t graph_table_job(const struct graph_table *table, uint32_t node)
{
    return table->region.states.address + (node - table->first_node) * sizeof(struct scan_stored);
}

uint32_t graph_table_more_ranges(const struct capture_op *op)
{
    return op->reads.count > COUNT_OF(((struct scan_stored *)NULL)->ranges) ? op->reads.count : 0;
}

static void *take_staging(struct capture_device *device, uint64_t size, struct precedent use,
                          struct error *error)
{
    struct graph_tables *tables = device->graph_tables;
    array_each (staging, &tables->stagings) {
        if (staging->size >= size && !stream_has_in_flight(staging->last_use)) {
            staging->last_use = use;
            return staging->memory.host;
        }
    }
    struct staging added = {.size = SMALLEST_STAGING, .last_use = use};
    while (added.size < size)
        added.size *= 2;
    if (!(array_reserve(&tables->stagings, tables->stagings.count + 1) || error_no_memory(error)) ||
        !device->device->api->allocate_host(device->device, added.size, &added.memory, error))
        return NULL;
    array_push(&tables->stagings, added);
    return added.memory.host;
}

bool graph_table_write(const struct graph_table *table, struct capture_op *const *ops, size_t count,
                       struct error *error)
{
    struct capture_stream *stream = ops[0]->stream;
    struct capture_device *device = stream->device;
    struct scan_stored *jobs =
        take_staging(device, table_size(table), (struct precedent){stream, ops[0]->tape.id}, error);
    if (!jobs)
        return false;
    struct scan_range *more = (struct scan_range *)(jobs + table->node_count);
    for (size_t i = 0; i < count; i++) {
        scanner_store(device->scanner, &ops[i]->job, ops[i]->reads.items,
                      &jobs[ops[i]->tape.node - 1 - table->first_node], more);
        more += graph_table_more_ranges(ops[i]);
    }
    recorder_unlock();
    bool queued =
        device->device->api->write(device->device, stream->queue, table->region.states, jobs,
                                   (uint64_t)((uint8_t *)more - (uint8_t *)jobs), error);
    recorder_lock();
    return queued;
}

void graph_tables_close(struct capture_device *device, bool device_lives)
{
    struct graph_tables *tables = device->graph_tables;
    if (!tables)
        return;
    array_each (staging, &tables->stagings)
        if (device_lives)
            device->device->api->release_host(device->device, staging->memory);
    array_free(&tables->stagings);
    array_free(&tables->retired);
    free(tables);
    device->graph_tables = NULL;
}
