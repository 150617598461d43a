/*
 * Takes sketches of device memory without waiting. A job's sketches have arrived once a scan that
 * was queued after them is done. Like the scanner it takes no locks: one call at a time, except for
 * sketcher_enqueue.
 */
#pragma once

#include "device/device.h"

struct sketcher;

#define SKETCHER_MOST_ARRAYS 1024 /* in one job */
#define SKETCHER_ROOMS 16         /* how many queues can have jobs in flight */

struct sketcher_job {
    uint32_t first_slot, count;
    uint32_t room;
};

/* Loads the kernel, and may wait on `queue`. */
struct sketcher *sketcher_open(struct device *device, void *queue, struct error *error);
/* With `device_lives` false, the context is gone and has taken its memory along. */
void sketcher_close(struct sketcher *sketcher, bool device_lives);

/* Jobs of one `owner` must run in order. False while too many are outstanding. */
bool sketcher_reserve(struct sketcher *sketcher, struct sketcher_job *job, uint32_t count,
                      const void *owner);
bool sketcher_enqueue(const struct sketcher *sketcher, void *queue, const struct sketcher_job *job,
                      const struct device_array *arrays, struct error *error);
const struct sketch *sketcher_results(const struct sketcher *sketcher,
                                      const struct sketcher_job *job);
void sketcher_release(struct sketcher *sketcher, const struct sketcher_job *job);

/* For the runtimes whose kernels take addresses. */

#define SKETCH_ENTRY_NAME "kerntape_sketch"

/* The kernel as PTX, for SKETCH_LANES threads; and as source for hiprtc. */
extern const char sketch_ptx[], sketch_address_source[];

/* Gives the number of blocks. */
uint32_t sketch_pack(struct sketch_batch *batch, const struct device_sketch *job);
