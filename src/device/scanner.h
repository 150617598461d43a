/*
 * Finds what changed in device memory. It keeps each chunk's last digest on the device, queues the
 * scan kernel, and collects results without waiting. It takes no locks: one call at a time, except
 * for scanner_enqueue and scanner_is_done, which touch only their job.
 */
#pragma once

#include "device/save_room.h"

struct scanner;

/* In one job. */
#define SCANNER_MAX_RANGES 16384

/* Memory that the scanner follows. */
struct scanner_region {
    struct device_memory memory;
    uint64_t size;
    struct device_memory states;
    struct device_image image; /* if that has a handle, `memory` is its mirror */
};

struct scanner_range {
    const struct scanner_region *region;
    struct span span; /* begins on a chunk; ends on one or at the region's end */
};

/* A range as a job reads it, with the value that it adds to. */
struct scanner_read {
    struct scanner_range range;
    bool value_only; /* no changes are looked for, so it may be any mapped bytes from the region on
                      */
    /* Where the range begins in the value: a multiple of 8, below zero if the value starts later.
     */
    uint64_t value_offset;
    uint64_t value_size; /* 0: there is none */
    struct scan_nan_kinds nans;
};

/* Scans in flight for one operation. */
struct scanner_job {
    uint32_t range_count;
    uint32_t first_slot, slot_count;
    uint32_t watch_slots; /* those before the first */
    uint32_t table;
    bool stored;
    bool follows_sketch; /* its owner may set this */
};

/* Loads the kernel, and may wait on `queue`. */
struct scanner *scanner_open(struct device *device, void *queue, struct error *error);
/* With `device_lives` false, the context is gone and has taken its memory along. */
void scanner_close(struct scanner *scanner, bool device_lives);

/* Lets jobs have watches, with this much host memory to save into. The device must be able to. */
bool scanner_open_room(struct scanner *scanner, uint64_t size, struct error *error);
/* The largest `size` of a watch; 0 with no room. */
uint64_t scanner_most_saved(const struct scanner *scanner);

/* Finds room for the region's states. */
bool scanner_add(struct scanner *scanner, struct scanner_region *region, struct error *error);
/* Queues the clearing of its states. The next scan then reports all of it as changed. */
bool scanner_reset(struct scanner *scanner, void *queue, const struct scanner_region *region,
                   struct error *error);
/* No scan of it may be in flight. */
void scanner_remove(struct scanner *scanner, const struct scanner_region *region);
/* From now on, the portable digest reads addresses inside this span as offsets. */
void scanner_note_addresses(struct scanner *scanner, struct span addresses);

/* False while too many results are outstanding. A stored job runs as one kerntape_scan_stored. */
bool scanner_reserve(struct scanner *scanner, struct scanner_job *job, uint32_t range_count,
                     bool stored);
/* The same with a watch of up to so many pieces, or with none for 0. */
bool scanner_reserve_watched(struct scanner *scanner, struct scanner_job *job, uint32_t range_count,
                             bool stored, uint32_t piece_count);
/* How many of SCANNER_MAX_RANGES such a watch takes the place of. */
uint32_t scanner_watch_slots(uint32_t piece_count);
/* For its pieces to be added, before the job is queued. */
struct scan_watch *scanner_watch(const struct scanner *scanner, const struct scanner_job *job);
/* Brings up to date the mirrors that these read. scanner_enqueue does so by itself. */
bool scanner_fetch_images(const struct scanner *scanner, void *queue,
                          const struct scanner_read *reads, size_t count, struct error *error);
/* A job of no ranges still tells when the queue has reached it. */
bool scanner_enqueue(const struct scanner *scanner, void *queue, const struct scanner_job *job,
                     const struct scanner_read *reads, struct error *error);
/* Describes a stored job, which must read no image. If its ranges do not fit, they go to `more`, in
 * the same table. */
void scanner_store(const struct scanner *scanner, const struct scanner_job *job,
                   const struct scanner_read *reads, struct scan_stored *stored,
                   struct scan_range *more);
/* Of a stored job: the work before it has finished, though the results may never come. */
bool scanner_has_started(const struct scanner *scanner, const struct scanner_job *job);
bool scanner_is_done(const struct scanner *scanner, const struct scanner_job *job);
/* Sets `read` and everything from `changed_chunks` on. */
void scanner_result(const struct scanner *scanner, const struct scanner_job *job, uint32_t index,
                    struct span span, struct tape_scan *scan);
/* Adds one read's share to the digests and counts. */
void scanner_add_to_value(const struct scanner *scanner, const struct scanner_job *job,
                          uint32_t index, struct tape_value *value);
/* The pieces of its watch until it is released, or null if they were not saved. */
const uint8_t *scanner_saved(const struct scanner *scanner, const struct scanner_job *job);
void scanner_release(struct scanner *scanner, const struct scanner_job *job);

/* Reserves, queues and waits. If true, the caller takes the results and releases the job. */
bool scanner_run(struct scanner *scanner, void *queue, struct scanner_job *job,
                 const struct scanner_read *reads, uint32_t count, struct error *error);
/* The same for ranges with no values, with their results. */
bool scanner_scan(struct scanner *scanner, void *queue, const struct scanner_range *ranges,
                  uint32_t count, struct tape_scan *scans, struct error *error);
