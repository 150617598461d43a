#include "device/save_room.h"

#include <string.h>

#define COUNTS_SIZE (SCAN_BAYS * sizeof(digest_u32))

static digest_u32 *returns_of(const struct save_room *room)
{
    return (digest_u32 *)((uint8_t *)room->memory.host + room->size);
}

bool save_room_open(struct save_room *room, struct device *device, uint64_t size,
                    struct device_memory takings, struct error *error)
{
    /* The smallest bay must begin on a word. */
    struct save_room opened = {.size = round_down(size, sizeof(uint64_t) << SCAN_BAYS),
                               .takings = takings};
    if (!device->api->allocate_host(device, opened.size + COUNTS_SIZE, &opened.memory, error))
        return false;
    memset(returns_of(&opened), 0, COUNTS_SIZE);
    *room = opened;
    return true;
}

void save_room_close(struct save_room *room, struct device *device)
{
    if (device && room->memory.host)
        device->api->release_host(device, room->memory);
    *room = (struct save_room){0};
}

struct scan_watch save_room_watch(const struct save_room *room)
{
    uint64_t address = room->memory.memory.address;
    return (struct scan_watch){address, room->size, address + room->size,
                               .takings = room->takings.address};
}

const uint8_t *save_room_bay(const struct save_room *room, uint32_t bay)
{
    return (const uint8_t *)room->memory.host + SCAN_BAY_OFFSET(room->size, bay);
}

void save_room_return(struct save_room *room, uint32_t bay)
{
    __atomic_fetch_add(&returns_of(room)[bay - 1], 1, __ATOMIC_RELEASE);
}
