#include "device/sketcher.h"

#include <stdlib.h>

#define SLOTS (16 * SKETCHER_MOST_ARRAYS)
#define ROOM_BYTES (SKETCHER_ROOMS * sizeof(struct sketch_room))

struct sketcher {
    struct device *device;
    struct device_host_memory results;
    struct device_memory rooms;
    bool has_rooms;
    struct {
        const void *owner;
        uint32_t jobs;
    } tenants[SKETCHER_ROOMS];
    uint32_t next_slot;
    bool busy[SLOTS];
};

struct sketcher *sketcher_open(struct device *device, void *queue, struct error *error)
{
    const struct device_api *api = device->api;
    struct sketcher *sketcher = calloc(1, sizeof *sketcher);
    if (!sketcher) {
        error_no_memory(error);
        return NULL;
    }
    sketcher->device = device;
    if (api->prepare_sketch(device, error) &&
        api->allocate_host(device, SLOTS * sizeof(struct sketch), &sketcher->results, error) &&
        (sketcher->has_rooms = api->allocate(device, ROOM_BYTES, &sketcher->rooms, error)) &&
        api->fill(device, queue, sketcher->rooms, 0, ROOM_BYTES, error) &&
        api->wait(device, queue, error))
        return sketcher;
    sketcher_close(sketcher, true);
    return NULL;
}

void sketcher_close(struct sketcher *sketcher, bool device_lives)
{
    struct device *device = sketcher && device_lives ? sketcher->device : NULL;
    if (device && sketcher->results.host)
        device->api->release_host(device, sketcher->results);
    if (device && sketcher->has_rooms)
        device->api->release(device, sketcher->rooms);
    free(sketcher);
}

static uint32_t find_room(const struct sketcher *sketcher, const void *owner)
{
    uint32_t vacant = SKETCHER_ROOMS;
    for (uint32_t room = SKETCHER_ROOMS; room-- > 0;) {
        if (!sketcher->tenants[room].jobs)
            vacant = room;
        else if (sketcher->tenants[room].owner == owner)
            return room;
    }
    return vacant;
}

static uint32_t find_slots(const struct sketcher *sketcher, uint32_t first, uint32_t count)
{
    for (const bool *taken; first + count <= SLOTS; first = (uint32_t)(taken - sketcher->busy) + 1)
        if (!(taken = memrchr(sketcher->busy + first, true, count)))
            return first;
    return SLOTS;
}

bool sketcher_reserve(struct sketcher *sketcher, struct sketcher_job *job, uint32_t count,
                      const void *owner)
{
    uint32_t room = find_room(sketcher, owner);
    uint32_t first = find_slots(sketcher, sketcher->next_slot, count);
    first = first < SLOTS ? first : find_slots(sketcher, 0, count);
    if (room == SKETCHER_ROOMS || first == SLOTS)
        return false;
    *job = (struct sketcher_job){first, count, room};
    sketcher->tenants[room].owner = owner;
    sketcher->tenants[room].jobs++;
    sketcher->next_slot = first + count;
    memset(sketcher->busy + first, true, count);
    return true;
}

void sketcher_release(struct sketcher *sketcher, const struct sketcher_job *job)
{
    sketcher->tenants[job->room].jobs--;
    memset(sketcher->busy + job->first_slot, false, job->count);
}

static uint32_t count_in_batch(const struct device_array *arrays, uint32_t left)
{
    uint32_t count = 0;
    for (uint32_t blocks = 0; count < MIN(left, SKETCH_BATCH_ARRAYS); count++)
        if ((blocks += sketch_shape_blocks(&arrays[count].shape)) > SKETCH_BATCH_BLOCKS)
            break;
    return count;
}

bool sketcher_enqueue(const struct sketcher *sketcher, void *queue, const struct sketcher_job *job,
                      const struct device_array *arrays, struct error *error)
{
    for (uint32_t done = 0; done < job->count;) {
        uint64_t offset = (job->first_slot + done) * sizeof(struct sketch);
        struct device_sketch batch = {
            .arrays = arrays + done,
            .count = count_in_batch(arrays + done, job->count - done),
            .room = device_memory_at(sketcher->rooms, job->room * sizeof(struct sketch_room)),
            .results = {(uint8_t *)sketcher->results.host + offset,
                        device_memory_at(sketcher->results.memory, offset)}};
        if (!sketcher->device->api->sketch(sketcher->device, queue, &batch, error))
            return false;
        done += batch.count;
    }
    return true;
}

const struct sketch *sketcher_results(const struct sketcher *sketcher,
                                      const struct sketcher_job *job)
{
    return (const struct sketch *)sketcher->results.host + job->first_slot;
}

uint32_t sketch_pack(struct sketch_batch *batch, const struct device_sketch *job)
{
    *batch =
        (struct sketch_batch){.room = job->room.address, .results = job->results.memory.address};
    uint32_t blocks = 0;
    for (uint32_t i = 0; i < job->count; i++) {
        blocks += sketch_shape_blocks(&job->arrays[i].shape);
        batch->arrays[i] =
            (struct sketch_array){job->arrays[i].data.address, job->arrays[i].shape, blocks, 0};
    }
    return blocks;
}
