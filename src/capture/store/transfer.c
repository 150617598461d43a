#include "capture/store/transfer.h"

#include "capture/store/compressors.h"

/* While one batch crosses the bus, the ones before it are compressed. */
#define BATCHES 8
#define BATCH_CHUNKS 256
#define BATCH_SIZE ((uint64_t)BATCH_CHUNKS * DIGEST_CHUNK_SIZE)
#define CLAIMS_AT_ONCE 64
#define STATES_AT_ONCE (BATCH_SIZE / sizeof(struct scan_state))

struct batch {
    struct bundle_task bundles[BATCH_CHUNKS];
    size_t bundle_count, chunk_count;
    unsigned unfinished;
};

struct transfer {
    struct device *device;
    void *queue;
    struct device_host_memory staging; /* the batches, then room for states */
    struct compressors compressors;
    struct batch batches[BATCHES];
    size_t current;

    /* Neighbouring chunks are read in one call. */
    struct device_memory run_from;
    uint8_t *run_to;
    uint64_t run_size;
    bool failed;
    struct error *error;
};

static pthread_mutex_t transfer_lock = PTHREAD_MUTEX_INITIALIZER;
FORGET_AT_FORK(transfer_lock)

static struct transfer *open_transfer(struct capture_device *device, struct error *error)
{
    struct transfer *transfer = calloc(1, sizeof *transfer);
    if (!(transfer || error_no_memory(error)) ||
        !device->device->api->allocate_host(device->device, (BATCHES + 1) * BATCH_SIZE,
                                            &transfer->staging, error)) {
        free(transfer);
        return NULL;
    }
    transfer->device = device->device;
    transfer->queue = device->own_stream->queue;
    compressors_init(&transfer->compressors, recorder->writer);
    return transfer;
}

void transfer_close(struct capture_device *device, bool device_lives)
{
    struct transfer *transfer = device->transfer;
    if (!transfer)
        return;
    compressors_close(&transfer->compressors);
    if (device_lives)
        transfer->device->api->release_host(transfer->device, transfer->staging);
    free(transfer);
    device->transfer = NULL;
}

static void read_run(struct transfer *transfer)
{
    if (transfer->run_size && !transfer->failed)
        transfer->failed =
            !transfer->device->api->read(transfer->device, transfer->queue, transfer->run_from,
                                         transfer->run_to, transfer->run_size, transfer->error);
    transfer->run_size = 0;
}

static void queue_read(struct transfer *transfer, struct device_memory from, uint8_t *to,
                       uint64_t size)
{
    if (transfer->run_size && (from.handle != transfer->run_from.handle ||
                               from.address != transfer->run_from.address + transfer->run_size ||
                               to != transfer->run_to + transfer->run_size))
        read_run(transfer);
    if (!transfer->run_size) {
        transfer->run_from = from;
        transfer->run_to = to;
    }
    transfer->run_size += size;
}

static void finish_reads(struct transfer *transfer)
{
    read_run(transfer);
    if (!transfer->failed)
        transfer->failed =
            !transfer->device->api->wait(transfer->device, transfer->queue, transfer->error);
}

/* Bundles are handed over even if their reads failed: the check then takes their claims back. */
static void send_batch(struct transfer *transfer)
{
    struct batch *batch = &transfer->batches[transfer->current];
    if (!batch->chunk_count)
        return;
    finish_reads(transfer);
    compressors_add(&transfer->compressors, batch->bundles, batch->bundle_count,
                    &batch->unfinished);
    batch->bundle_count = batch->chunk_count = 0;
    transfer->current = (transfer->current + 1) % BATCHES;
    compressors_wait(&transfer->compressors, &transfer->batches[transfer->current].unfinished);
}

static void fetch_chunk(struct transfer *transfer, struct device_memory from, size_t size,
                        uint64_t key)
{
    struct batch *batch = &transfer->batches[transfer->current];
    uint8_t *to = (uint8_t *)transfer->staging.host + transfer->current * BATCH_SIZE +
                  batch->chunk_count++ * DIGEST_CHUNK_SIZE;
    struct bundle_task *bundle =
        batch->bundle_count ? &batch->bundles[batch->bundle_count - 1] : NULL;
    if (!bundle || bundle->chunks.size % DIGEST_CHUNK_SIZE ||
        bundle->chunks.size == (size_t)BUNDLE_CHUNKS * DIGEST_CHUNK_SIZE) {
        bundle = &batch->bundles[batch->bundle_count++];
        bundle->chunks = bytes_of(to, 0);
    }
    bundle->keys[bundle->chunks.size / DIGEST_CHUNK_SIZE] = key;
    bundle->chunks.size += size;
    queue_read(transfer, from, to, size);
    if (batch->chunk_count == BATCH_CHUNKS)
        send_batch(transfer);
}

/* A chunk in a list of ranges. */
struct place {
    size_t range;
    uint64_t offset; /* from the range's beginning */
};

static uint64_t chunks_left(const struct scanner_range *ranges, struct place place)
{
    return divide_up(span_size(ranges[place.range].span) - place.offset, DIGEST_CHUNK_SIZE);
}

static struct place advance(const struct scanner_range *ranges, struct place place, uint64_t chunks)
{
    if (chunks == chunks_left(ranges, place))
        return (struct place){place.range + 1, 0};
    return (struct place){place.range, place.offset + chunks * DIGEST_CHUNK_SIZE};
}

/* Reads the states of as many chunks as there is room for, with one wait. Gives their count. */
static uint64_t read_states(struct transfer *transfer, const struct scanner_range *ranges,
                            size_t count, struct place from, struct scan_state *states)
{
    uint64_t done = 0;
    while (from.range < count && done < STATES_AT_ONCE) {
        const struct scanner_range *range = &ranges[from.range];
        uint64_t first = (range->span.begin + from.offset) / DIGEST_CHUNK_SIZE;
        uint64_t chunks = MIN(chunks_left(ranges, from), STATES_AT_ONCE - done);
        read_run(transfer);
        queue_read(transfer, device_memory_at(range->region->states, first * sizeof *states),
                   (uint8_t *)(states + done), chunks * sizeof *states);
        done += chunks;
        from = advance(ranges, from, chunks);
    }
    finish_reads(transfer);
    return done;
}

static bool can_go_on(const struct transfer *transfer)
{
    return !transfer->failed && !tape_writer_blob_failure(recorder->writer);
}

/* Fetches those of a few chunks that the tape lacks, and lists all their keys. */
static void fetch_chunks(struct transfer *transfer, const struct scanner_range *range,
                         uint64_t offset, const struct scan_state *states, size_t count,
                         struct buffer *list)
{
    uint64_t keys[CLAIMS_AT_ONCE] = {0};
    size_t sizes[CLAIMS_AT_ONCE];
    bool claimed[CLAIMS_AT_ONCE];
    uint64_t first = range->span.begin + offset;
    for (size_t i = 0; i < count; i++) {
        sizes[i] = MIN(range->span.end - first - i * DIGEST_CHUNK_SIZE, DIGEST_CHUNK_SIZE);
        keys[i] = digest_chunk_key(states[i].digest, sizes[i]);
    }
    buffer_append(list, keys, count * sizeof *keys);
    tape_claim_chunks(recorder->writer, keys, count, claimed);
    for (size_t i = 0; i < count; i++)
        if (claimed[i])
            fetch_chunk(transfer,
                        device_memory_at(range->region->memory, first + i * DIGEST_CHUNK_SIZE),
                        sizes[i], keys[i]);
}

static void fetch_ranges(struct transfer *transfer, const struct scanner_range *ranges,
                         size_t count, struct tape_blob *lists)
{
    struct scan_state *states = (void *)((uint8_t *)transfer->staging.host + BATCHES * BATCH_SIZE);
    struct buffer list = {0};
    for (struct place place = {0}; place.range < count && can_go_on(transfer);) {
        uint64_t known = read_states(transfer, ranges, count, place, states);
        for (uint64_t done = 0; done < known && can_go_on(transfer);) {
            size_t chunks = MIN(MIN(chunks_left(ranges, place), known - done), CLAIMS_AT_ONCE);
            fetch_chunks(transfer, &ranges[place.range], place.offset, states + done, chunks,
                         &list);
            done += chunks;
            place = advance(ranges, place, chunks);
            if (place.offset)
                continue;
            /* One read never crosses from one allocation into the next. */
            read_run(transfer);
            if (list.failed)
                transfer->failed = !error_no_memory(transfer->error);
            lists[place.range - 1] = tape_write_blob(recorder->writer, buffer_bytes(&list));
            buffer_clear(&list);
        }
    }
    buffer_free(&list);
}

static bool store_ranges(struct transfer *transfer, const struct scanner_range *ranges,
                         size_t count, struct tape_blob *lists, struct error *error)
{
    transfer->error = error;
    transfer->failed = transfer->compressors.moved = false;
    fetch_ranges(transfer, ranges, count, lists);
    send_batch(transfer);
    for (size_t i = 0; i < BATCHES; i++)
        compressors_wait(&transfer->compressors, &transfer->batches[i].unfinished);
    const char *failure = tape_writer_blob_failure(recorder->writer);
    return !transfer->failed && (!failure || error_set(error, "%s", failure)) &&
           (!transfer->compressors.moved ||
            error_set(error, "something else was writing it; --serialize may help"));
}

bool transfer_store(struct capture_device *device, const struct scanner_range *ranges, size_t count,
                    struct tape_blob *lists, struct error *error)
{
    /* One at a time in the process: another's claims are not on the tape until it has ended. */
    pthread_mutex_lock(&transfer_lock);
    bool stored = (device->transfer = device->transfer ?: open_transfer(device, error)) &&
                  store_ranges(device->transfer, ranges, count, lists, error);
    pthread_mutex_unlock(&transfer_lock);
    return stored;
}
