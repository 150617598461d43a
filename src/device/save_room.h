/*
 * Host memory into which scans save the operations that made NaNs. It is cut into bays, each half
 * as large as the one before, so that a small operation does not take the place of a large one.
 */
#pragma once

#include "device/device.h"

/* All zeros where there is none. */
struct save_room {
    struct device_host_memory memory; /* the bays, then the counts of their returns */
    uint64_t size;                    /* of the bays */
    struct device_memory takings;
};

/* `takings` is zeroed device memory, with a 32-bit count for each bay. */
bool save_room_open(struct save_room *room, struct device *device, uint64_t size,
                    struct device_memory takings, struct error *error);
/* `device` is null if it is gone. */
void save_room_close(struct save_room *room, struct device *device);
/* A watch with no pieces yet. */
struct scan_watch save_room_watch(const struct save_room *room);
const uint8_t *save_room_bay(const struct save_room *room, uint32_t bay);
void save_room_return(struct save_room *room, uint32_t bay);

static inline uint64_t save_room_size_of_piece(uint64_t size)
{
    return round_up(size, DIGEST_CHUNK_SIZE);
}

/* There must be space for the piece behind the watch. Its bytes follow those before in the bay. */
static inline void scan_watch_add(struct scan_watch *watch, uint64_t address, uint64_t size)
{
    ((struct scan_piece *)(watch + 1))[watch->piece_count++] = (struct scan_piece){address, size};
    watch->size += save_room_size_of_piece(size);
}
