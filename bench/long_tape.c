/*
 * bench_long_tape TAPE LAUNCHES SEED [FIRST_WRONG]: a made-up tape in the manner of a PyTorch
 * training run, for timing the commands that read one. The seed chooses addresses, thread ids and
 * padding. From launch FIRST_WRONG on, results depend on it too. With SKETCHES set in the
 * environment, outputs have sketches, whose last digits depend on the seed.
 */
#include <stdio.h>
#include <stdlib.h>

#include "base/map.h"
#include "tape/writer.h"

enum {
    KERNELS = 150,
    ALLOCATIONS = 300,
    STEP_LAUNCHES = 1200,
    TENSORS = 4, /* in an allocation */
    SWEEP_LAUNCHES = 3000,
    MAX_POINTERS = 5,
    MAX_WORDS = 80,
    IN_FLIGHT = 64, /* results follow their operations by this many */
};

#define ALLOCATION_SIZE (64 * MIB)
#define TENSOR_SIZE (12 * MIB)

struct issued {
    struct tape_op op;
    struct tape_scan scans[ALLOCATIONS];
    struct tape_value values[MAX_POINTERS];
    struct tape_sketch sketches[MAX_POINTERS];
};

static struct tape_writer *writer;
static struct issued in_flight[IN_FLIGHT];
static uint64_t seed, operations;
static bool has_sketches;
static uint64_t digests[ALLOCATIONS + 1][TENSORS]; /* of what each tensor holds */

static uint64_t address_of(uint32_t allocation)
{
    return 0x7f0000000000 + (seed << 32) + 2 * ALLOCATION_SIZE * allocation;
}

static uint32_t words_of(uint32_t kernel)
{
    return 8 + (uint32_t)(map_mix(kernel, 1) % (MAX_WORDS - 8));
}

static void write_oldest_result(void)
{
    struct issued *oldest = &in_flight[++operations % IN_FLIGHT];
    if (oldest->op.sketch_count)
        tape_write_sketches(writer, &oldest->op);
    if (oldest->op.id)
        tape_write_result(writer, &oldest->op);
}

static struct issued *issue(enum tape_op_type type, bool backward)
{
    write_oldest_result();
    struct issued *next = &in_flight[operations % IN_FLIGHT];
    next->op = (struct tape_op){.type = type,
                                .id = operations,
                                .time = 1000000000000 + 60000 * operations,
                                .thread = (uint32_t)(1000 * seed + backward),
                                .device = 1,
                                .stream = 1,
                                .status = TAPE_STATUS_OBSERVED,
                                .scans = next->scans,
                                .values = next->values,
                                .sketches = next->sketches};
    return next;
}

static void add_scan(struct issued *issued, uint32_t allocation, struct span read, uint64_t delta)
{
    struct tape_scan *scan = &issued->scans[issued->op.scan_count++];
    *scan = (struct tape_scan){allocation, span_size(read) < ALLOCATION_SIZE, .read = read};
    if (!delta)
        return;
    scan->changed = read;
    scan->changed_chunks = (uint32_t)(span_size(read) / DIGEST_CHUNK_SIZE);
    scan->delta = scan->portable_delta = delta;
    scan->after = scan->portable_after = map_mix(delta, 0);
    /* The lower halves of ordinary f32 values. */
    scan->held[DIGEST_F16_NAN] = 128 * scan->changed_chunks;
    scan->held[DIGEST_BF16_LOW_NAN] = 16 * scan->changed_chunks;
    scan->gained[DIGEST_F16_NAN] = 6 * scan->changed_chunks;
    scan->gained[DIGEST_BF16_LOW_NAN] = 2 * scan->changed_chunks;
}

static void add_sketch(struct issued *issued, uint32_t pointer, uint64_t digest)
{
    struct tape_sketch *added = &issued->sketches[issued->op.sketch_count++];
    *added = (struct tape_sketch){pointer, SKETCH_F32, .count = TENSOR_SIZE / sizeof(float)};
    added->sketch.totals = (struct sketch_totals){digest + seed, 0x3f800000, .squares = 21};
    for (uint64_t i = 0; i < SKETCH_SUMS; i++)
        added->sketch.sums[i] = (float)(int32_t)(map_mix(digest, i) >> 32) * 0x1p-31f +
                                (float)(map_mix(digest + seed, i) >> 62) * 1e-7f;
}

static void define_kernels_and_memory(void)
{
    tape_write_device(writer, &(struct tape_device){1, "cuda", "made-up GPU", "sm_90", 0});
    for (uint32_t id = 1; id <= KERNELS; id++) {
        char symbol[256];
        snprintf(symbol, sizeof symbol,
                 "_ZN2at6native29vectorized_elementwise_kernelILi%uENS0_13AUnaryFunctorIfffNS0_15b"
                 "inary_internal10MulFunctorIfEEEESt5arrayIPcLm2EEEEviT0_T1_",
                 id);
        struct tape_parameter parameters[] = {{.size = 4}, {8, 8 * words_of(id) - 8, .name = ""}};
        tape_write_kernel(writer, &(struct tape_kernel){id, 0, symbol, true, parameters, 2});
    }
    for (uint32_t id = 1; id <= ALLOCATIONS; id++) {
        tape_write_allocation(writer, &(struct tape_allocation){.id = id,
                                                                .device = 1,
                                                                .address = address_of(id),
                                                                .size = ALLOCATION_SIZE,
                                                                .filled = true});
        struct issued *issued = issue(TAPE_OP_ALLOC, false);
        issued->op.allocation = id;
        add_scan(issued, id, (struct span){0, ALLOCATION_SIZE}, 1);
        tape_write_op(writer, &issued->op);
    }
}

/* Three to five tensors, of which one to three are written, amid sizes and stale padding. */
static void launch(uint64_t number, bool wrong)
{
    uint64_t place = number % STEP_LAUNCHES, choice = map_mix(place, 2);
    uint32_t kernel = 1 + (uint32_t)(choice % KERNELS), count = 3 + kernel % 3;
    struct issued *issued = issue(TAPE_OP_LAUNCH, place > 400 && place < 1100);
    uint64_t words[MAX_WORDS] = {place};
    struct tape_pointer pointers[MAX_POINTERS];
    for (uint32_t i = 0; i < count; i++) {
        uint32_t allocation = 1 + (uint32_t)(((choice >> 8) + 37 * (uint64_t)i) % ALLOCATIONS);
        uint64_t offset = map_mix(choice, i) % TENSORS * TENSOR_SIZE;
        pointers[i] = (struct tape_pointer){8 + 8 * i, TAPE_POINTER_BOUNDED, allocation, offset,
                                            .after = TENSOR_SIZE};
        words[1 + i] = address_of(allocation) + offset;
        uint64_t delta = map_mix(map_mix(number, i), wrong ? seed : 0);
        bool written = i <= (choice >> 32) % 3;
        add_scan(issued, allocation, (struct span){offset, offset + TENSOR_SIZE},
                 written ? delta : 0);
        uint64_t *digest = &digests[allocation][offset / TENSOR_SIZE];
        *digest = written ? delta : *digest;
        if (written && has_sketches)
            add_sketch(issued, i, delta);
        issued->values[issued->op.value_count++] = (struct tape_value){
            allocation, TAPE_VALUE_IN_BUFFER, offset, TENSOR_SIZE, *digest, .portable = *digest};
    }
    for (uint32_t i = 1 + count; i < words_of(kernel); i++)
        words[i] = i % 8 ? 768 * (uint64_t)i : 0x7ffc00000000 + (map_mix(seed, number + i) >> 36);
    issued->op.launch = (struct tape_launch){
        .number = number,
        .kernel = kernel,
        .shape = {.grid = {6144, 1 + place % 8, 1}, .block = {128, 1, 1}, .dimensions = 3},
        .parameters = bytes_of(words, 8 * (size_t)words_of(kernel)),
        .pointers = pointers,
        .pointer_count = count};
    tape_write_op(writer, &issued->op);
}

static void sweep(uint64_t launches)
{
    struct issued *issued = issue(TAPE_OP_SWEEP, false);
    issued->op.sweep =
        (struct tape_sweep){.first_launch = launches + 1 - SWEEP_LAUNCHES, .last_launch = launches};
    for (uint32_t id = 1; id <= ALLOCATIONS; id++)
        add_scan(issued, id, (struct span){0, ALLOCATION_SIZE}, 0);
    tape_write_op(writer, &issued->op);
}

int main(int argc, char **argv)
{
    if (argc < 4) {
        fputs("usage: bench_long_tape TAPE LAUNCHES SEED [FIRST_WRONG]\n", stderr);
        return 2;
    }
    uint64_t launches = strtoull(argv[2], NULL, 10);
    uint64_t first_wrong = argc > 4 ? strtoull(argv[4], NULL, 10) : UINT64_MAX;
    seed = strtoull(argv[3], NULL, 10);
    has_sketches = getenv("SKETCHES");
    struct error error;
    struct tape_process process = {.command = "python train.py",
                                   .pid = 1,
                                   .rank = TAPE_NO_RANK,
                                   .level = TAPE_LEVEL_DIGEST,
                                   .flags = TAPE_HAS_VALUES | TAPE_HAS_ORDER |
                                            (has_sketches ? TAPE_HAS_SKETCHES : 0)};
    writer = tape_writer_create(argv[1], &process, 0, &error);
    if (!writer) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    define_kernels_and_memory();
    for (uint64_t number = 1; number <= launches; number++) {
        launch(number, number >= first_wrong);
        if (number % SWEEP_LAUNCHES == 0)
            sweep(number);
    }
    for (int i = 0; i < IN_FLIGHT; i++)
        write_oldest_result();
    tape_writer_finish(writer);
    bool failed = tape_writer_failure(writer);
    tape_writer_close(writer);
    return failed;
}
