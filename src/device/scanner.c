#include "device/scanner.h"

#include "device/address_table.h"
#include "device/mirror.h"
#include "device/scan_launch.h"
#include "device/state_pool.h"

#define SLOTS (3 * SCANNER_MAX_RANGES)
/* While few jobs are outstanding, they keep to this many, which then stay in the caches. */
#define CACHED_SLOTS 256
#define SLOT_BYTES (SLOTS * sizeof(struct scan_result))
#define SUM_BYTES (SLOT_BYTES + SCAN_BAYS * sizeof(digest_u32)) /* with the bays' takings */

/* A slot is a result on the host with its sums on the device. Jobs take runs of them. */
struct scanner {
    struct device *device;
    struct state_pool states;
    struct address_table addresses;
    struct device_host_memory results;
    struct device_memory sums;
    bool has_sums;
    struct save_room room;
    uint32_t next_slot, busy_count;
    bool busy[SLOTS];
};

struct scanner *scanner_open(struct device *device, void *queue, struct error *error)
{
    const struct device_api *api = device->api;
    struct scanner *scanner = calloc(1, sizeof *scanner);
    if (!scanner) {
        error_no_memory(error);
        return NULL;
    }
    scanner->device = device;
    if (api->prepare_scan(device, error) &&
        api->allocate_host(device, SLOT_BYTES, &scanner->results, error) &&
        api->allocate_host(device, ADDRESS_TABLE_COPIES * ADDRESS_TABLE_COPY_SIZE,
                           &scanner->addresses.memory, error) &&
        (scanner->has_sums = api->allocate(device, SUM_BYTES, &scanner->sums, error)) &&
        api->fill(device, queue, scanner->sums, 0, SUM_BYTES, error) &&
        api->wait(device, queue, error))
        return scanner;
    scanner_close(scanner, true);
    return NULL;
}

void scanner_close(struct scanner *scanner, bool device_lives)
{
    if (!scanner)
        return;
    struct device *device = device_lives ? scanner->device : NULL;
    if (device && scanner->results.host)
        device->api->release_host(device, scanner->results);
    if (device && scanner->addresses.memory.host)
        device->api->release_host(device, scanner->addresses.memory);
    if (device && scanner->has_sums)
        device->api->release(device, scanner->sums);
    save_room_close(&scanner->room, device);
    state_pool_free(&scanner->states, device);
    array_free(&scanner->addresses.entries);
    free(scanner);
}

bool scanner_open_room(struct scanner *scanner, uint64_t size, struct error *error)
{
    return save_room_open(&scanner->room, scanner->device, size,
                          device_memory_at(scanner->sums, SLOT_BYTES), error);
}

uint64_t scanner_most_saved(const struct scanner *scanner)
{
    return scanner->room.size / 2;
}

static uint64_t state_bytes(const struct scanner_region *region)
{
    return MAX(divide_up(region->size, DIGEST_CHUNK_SIZE), 1) * sizeof(struct scan_state);
}

bool scanner_add(struct scanner *scanner, struct scanner_region *region, struct error *error)
{
    return state_pool_take(&scanner->states, scanner->device, state_bytes(region), &region->states,
                           error);
}

bool scanner_reset(struct scanner *scanner, void *queue, const struct scanner_region *region,
                   struct error *error)
{
    return scanner->device->api->fill(scanner->device, queue, region->states, 0,
                                      state_bytes(region), error);
}

void scanner_remove(struct scanner *scanner, const struct scanner_region *region)
{
    state_pool_return(&scanner->states, region->states, state_bytes(region));
}

void scanner_note_addresses(struct scanner *scanner, struct span addresses)
{
    address_table_add(&scanner->addresses, addresses);
}

static struct scan_result *slot_at(const struct scanner *scanner, uint32_t slot)
{
    return (struct scan_result *)scanner->results.host + slot;
}

/* Each launch of the kernel has a slot after its ranges' that says it is done. */
static uint32_t slot_of_range(const struct scanner_job *job, uint32_t index)
{
    return job->first_slot + index + (job->stored ? 0 : index / SCAN_MANY_RANGES);
}

static bool find_free_run(const struct scanner *scanner, uint32_t from, uint32_t count,
                          uint32_t *first)
{
    for (*first = from; *first + count <= SLOTS;) {
        const bool *taken = memrchr(scanner->busy + *first, true, count);
        if (!taken)
            return true;
        *first = (uint32_t)(taken - scanner->busy) + 1;
    }
    return false;
}

uint32_t scanner_watch_slots(uint32_t piece_count)
{
    size_t size = sizeof(struct scan_watch) + piece_count * sizeof(struct scan_piece);
    return piece_count ? divide_up(size, sizeof(struct scan_result)) : 0;
}

struct scan_watch *scanner_watch(const struct scanner *scanner, const struct scanner_job *job)
{
    return (struct scan_watch *)slot_at(scanner, job->first_slot - job->watch_slots);
}

bool scanner_reserve_watched(struct scanner *scanner, struct scanner_job *job, uint32_t range_count,
                             bool stored, uint32_t piece_count)
{
    *job = (struct scanner_job){.range_count = range_count, .stored = stored};
    uint32_t results = range_count ? slot_of_range(job, range_count - 1) + 2 : 1;
    uint32_t count = scanner_watch_slots(piece_count) + results, first;
    if (scanner->next_slot >= CACHED_SLOTS && scanner->busy_count < CACHED_SLOTS / 2)
        scanner->next_slot = 0;
    if (!find_free_run(scanner, scanner->next_slot, count, &first) &&
        !find_free_run(scanner, 0, count, &first))
        return false;
    job->watch_slots = count - results;
    job->first_slot = first + job->watch_slots;
    job->slot_count = results;
    job->table = address_table_hold(&scanner->addresses);
    scanner->next_slot = first + count;
    scanner->busy_count += count;
    memset(scanner->busy + first, true, count);
    memset(slot_at(scanner, job->first_slot), 0, results * sizeof(struct scan_result));
    if (piece_count)
        *scanner_watch(scanner, job) = save_room_watch(&scanner->room);
    return true;
}

bool scanner_reserve(struct scanner *scanner, struct scanner_job *job, uint32_t range_count,
                     bool stored)
{
    return scanner_reserve_watched(scanner, job, range_count, stored, 0);
}

static uint32_t launches_of(const struct scanner_job *job)
{
    return job->slot_count - job->range_count;
}

/* Each launch of a job judges by its own ranges, and may take a bay. */
static uint32_t bay_of(const struct scanner *scanner, const struct scanner_job *job,
                       uint32_t launch)
{
    uint32_t end =
        launch + 1 < launches_of(job) ? (launch + 1) * (SCAN_MANY_RANGES + 1) : job->slot_count;
    return job->watch_slots ? slot_at(scanner, job->first_slot + end - 1)->from_first : 0;
}

const uint8_t *scanner_saved(const struct scanner *scanner, const struct scanner_job *job)
{
    for (uint32_t launch = 0; launch < launches_of(job); launch++)
        if (bay_of(scanner, job, launch))
            return save_room_bay(&scanner->room, bay_of(scanner, job, launch));
    return NULL;
}

void scanner_release(struct scanner *scanner, const struct scanner_job *job)
{
    for (uint32_t launch = 0; job->watch_slots && launch < launches_of(job); launch++)
        if (bay_of(scanner, job, launch))
            save_room_return(&scanner->room, bay_of(scanner, job, launch));
    uint32_t count = job->watch_slots + job->slot_count;
    scanner->busy_count -= count;
    memset(scanner->busy + job->first_slot - job->watch_slots, false, count);
    address_table_release(&scanner->addresses, job->table);
}

static struct device_host_memory host_memory_at(struct device_host_memory base, uint64_t offset)
{
    return (struct device_host_memory){(uint8_t *)base.host + offset,
                                       device_memory_at(base.memory, offset)};
}

/* The scan of as many ranges from `first` on as one launch takes. */
static struct device_scan describe(const struct scanner *scanner, const struct scanner_job *job,
                                   const struct scanner_read *reads, uint32_t first,
                                   struct device_scan_range *described)
{
    uint32_t count = MIN(job->range_count - first, SCAN_MANY_RANGES);
    for (uint32_t i = 0; i < count; i++) {
        const struct scanner_read *read = &reads[first + i];
        const struct scanner_range *range = &read->range;
        uint32_t chunk = range->span.begin / DIGEST_CHUNK_SIZE;
        described[i] = (struct device_scan_range){
            device_memory_at(range->region->memory, range->span.begin),
            device_memory_at(range->region->states, chunk * sizeof(struct scan_state)),
            span_size(range->span),
            chunk,
            read->value_only,
            read->value_offset,
            read->value_size,
            read->nans};
    }
    uint64_t offset = slot_of_range(job, first) * sizeof(struct scan_result);
    uint64_t watch = scanner->results.memory.address +
                     (job->first_slot - job->watch_slots) * sizeof(struct scan_result);
    return (struct device_scan){.ranges = described,
                                .range_count = count,
                                .sums = device_memory_at(scanner->sums, offset),
                                .results = host_memory_at(scanner->results, offset),
                                .addresses = host_memory_at(scanner->addresses.memory,
                                                            job->table * ADDRESS_TABLE_COPY_SIZE),
                                .address_count = scanner->addresses.copies[job->table].count,
                                .hole = scanner->addresses.copies[job->table].hole,
                                .watch = job->watch_slots ? watch : 0,
                                .follows_sketch = job->follows_sketch && first == 0};
}

bool scanner_fetch_images(const struct scanner *scanner, void *queue,
                          const struct scanner_read *reads, size_t count, struct error *error)
{
    for (size_t i = 0; i < count; i++) {
        const struct scanner_region *region = reads[i].range.region;
        struct span span = reads[i].range.span;
        if (!region->image.handle)
            continue;
        while (i + 1 < count && reads[i + 1].range.region == region)
            span = span_hull(span, reads[++i].range.span);
        if (!mirror_fetch(scanner->device, queue, &region->image, region->memory, span, error))
            return false;
    }
    return true;
}

bool scanner_enqueue(const struct scanner *scanner, void *queue, const struct scanner_job *job,
                     const struct scanner_read *reads, struct error *error)
{
    struct device_scan_range described[SCAN_MANY_RANGES];
    if (!scanner_fetch_images(scanner, queue, reads, job->range_count, error))
        return false;
    for (uint32_t first = 0; first < MAX(job->range_count, 1); first += SCAN_MANY_RANGES) {
        struct device_scan scan = describe(scanner, job, reads, first, described);
        if (!scanner->device->api->scan(scanner->device, queue, &scan, error))
            return false;
    }
    return true;
}

void scanner_store(const struct scanner *scanner, const struct scanner_job *job,
                   const struct scanner_read *reads, struct scan_stored *stored,
                   struct scan_range *more)
{
    struct device_scan_range described[SCAN_MANY_RANGES];
    bool fits = job->range_count <= COUNT_OF(stored->ranges);
    struct scan_range *packed = fits ? stored->ranges : more;
    for (uint32_t first = 0; first < MAX(job->range_count, 1); first += SCAN_MANY_RANGES) {
        struct device_scan scan = describe(scanner, job, reads, first, described);
        scan_pack_ranges(packed + first, &scan);
        if (first == 0)
            stored->header = scan_pack_header(&scan);
        for (uint32_t i = 0; first && i < scan.range_count; i++)
            packed[first + i].end_in_job += packed[first - 1].end_in_job;
    }
    stored->header.range_count = job->range_count;
    stored->ranges_offset = fits ? 0 : (uint64_t)((uint8_t *)more - (uint8_t *)stored->ranges);
}

static const struct scan_result *last_slot(const struct scanner *scanner,
                                           const struct scanner_job *job)
{
    return slot_at(scanner, job->first_slot + job->slot_count - 1);
}

bool scanner_has_started(const struct scanner *scanner, const struct scanner_job *job)
{
    return __atomic_load_n(&last_slot(scanner, job)->to_last, __ATOMIC_RELAXED);
}

/* The last launch's words may arrive in any order, so it says how many there are. */
bool scanner_is_done(const struct scanner *scanner, const struct scanner_job *job)
{
    typedef uint64_t __attribute__((may_alias)) word;
    const struct scan_result *last = last_slot(scanner, job);
    uint32_t awaited = __atomic_load_n(&last->changed, __ATOMIC_ACQUIRE);
    uint32_t ranges = job->stored || !job->range_count
                          ? job->range_count
                          : (job->range_count - 1) % SCAN_MANY_RANGES + 1;
    for (const word *next = (const word *)(last - ranges); awaited > 1 && next < (const word *)last;
         next++)
        awaited -= __atomic_load_n(next, __ATOMIC_ACQUIRE) != 0;
    return awaited == 1;
}

void scanner_result(const struct scanner *scanner, const struct scanner_job *job, uint32_t index,
                    struct span span, struct tape_scan *scan)
{
    const struct scan_result *result = slot_at(scanner, slot_of_range(job, index));
    uint64_t end = round_up(span.end, DIGEST_CHUNK_SIZE);
    scan->read = span;
    scan->changed_chunks = result->changed;
    scan->changed = (struct span){0, 0};
    if (result->changed)
        scan->changed = span_intersect(
            span, (struct span){end - (uint64_t)result->from_first * DIGEST_CHUNK_SIZE,
                                span.begin + (uint64_t)result->to_last * DIGEST_CHUNK_SIZE});
    scan->delta = result->delta;
    scan->after = result->after;
    scan->portable_delta = result->delta + result->correction_delta;
    scan->portable_after = result->after + result->correction_after;
    memcpy(scan->gained, result->gained, sizeof scan->gained);
    memcpy(scan->held, result->held, sizeof scan->held);
}

void scanner_add_to_value(const struct scanner *scanner, const struct scanner_job *job,
                          uint32_t index, struct tape_value *value)
{
    const struct scan_result *result = slot_at(scanner, slot_of_range(job, index));
    value->digest += result->value;
    value->portable += result->value + result->value_correction;
    for (int i = 0; i < DIGEST_SPECIALS; i++)
        value->specials[i] += (uint32_t)(result->value_specials[i / 2] >> i % 2 * 32);
}

bool scanner_run(struct scanner *scanner, void *queue, struct scanner_job *job,
                 const struct scanner_read *reads, uint32_t count, struct error *error)
{
    if (!scanner_reserve(scanner, job, count, false))
        return error_set(error, "too many scans are outstanding");
    bool ran = scanner_enqueue(scanner, queue, job, reads, error) &&
               scanner->device->api->wait(scanner->device, queue, error) &&
               (scanner_is_done(scanner, job) || error_set(error, "the scan did not run"));
    if (!ran)
        scanner_release(scanner, job);
    return ran;
}

bool scanner_scan(struct scanner *scanner, void *queue, const struct scanner_range *ranges,
                  uint32_t count, struct tape_scan *scans, struct error *error)
{
    for (uint32_t first = 0; first < count; first += SCAN_MANY_RANGES) {
        struct scanner_read reads[SCAN_MANY_RANGES];
        uint32_t taken = MIN(count - first, SCAN_MANY_RANGES);
        for (uint32_t i = 0; i < taken; i++)
            reads[i] = (struct scanner_read){.range = ranges[first + i]};
        struct scanner_job job;
        if (!scanner_run(scanner, queue, &job, reads, taken, error))
            return false;
        for (uint32_t i = 0; i < taken; i++)
            scanner_result(scanner, &job, i, ranges[first + i].span, &scans[first + i]);
        scanner_release(scanner, &job);
    }
    return true;
}
