/*
 * made_up_job TAPE RANKS LAUNCHES SEED [WORD...] writes the tape of a training job that never ran.
 * A step has 100 launches: forward ones, a gradient and an all-reduce for each of 8 parameters, and
 * their updates. The seed chooses addresses and the communicator's key.
 *
 *   sharded         each rank has parameters of its own
 *   states          it is recorded at level `step`
 *   flip=R,S        in rank R, an extra launch changes parameter 3 before step S
 *   stray=R,S       it changes there with no operation
 *   anew=R,S        rank R frees it, and makes another of the same name in its place
 *   input=R,S       the batch of rank R is another in step S
 *   skip=R,S        rank R leaves out the all-reduces of step S, and the job is killed in the end
 */
#include <stdio.h>
#include <stdlib.h>

#include "base/map.h"
#include "base/parallel.h"
#include "tape/writer.h"

enum {
    PARAMETERS = 8,
    STEP_LAUNCHES = 100,
    TENSOR_SIZE = 4 * DIGEST_CHUNK_SIZE,
    /* Tensors, after the parameters. */
    GRADIENTS = PARAMETERS,
    BATCH = 2 * PARAMETERS,
    ACTIVATION,
    TENSORS,
};

enum kernel {
    FORWARD = 1,
    BACKWARD,
    UPDATE,
    FLIP,
};

static struct {
    const char *folder;
    uint64_t ranks, steps, seed;
    char **words;
} job;

struct rank {
    struct tape_writer *writer;
    uint64_t rank, step, ops, launches, collectives;
    uint64_t digests[TENSORS];
    bool hangs;
};

/* Whether the word names this rank and step; UINT64_MAX stands for any. */
static bool is_planted(const char *kind, uint64_t rank, uint64_t step)
{
    for (char **word = job.words; *word; word++) {
        char *rest = *word + strlen(kind);
        if (strncmp(*word, kind, strlen(kind)) == 0 &&
            (!*rest || ((strtoull(rest + 1, &rest, 10) == rank || rank == UINT64_MAX) &&
                        (strtoull(rest + 1, NULL, 10) == step || step == UINT64_MAX))))
            return true;
    }
    return false;
}

static uint64_t address_of(uint32_t tensor)
{
    return 0x7f0000000000 + (job.seed << 32) + (uint64_t)tensor * TENSOR_SIZE;
}

static struct tape_value value_of(const struct rank *rank, uint32_t tensor)
{
    return (struct tape_value){
        1,           TAPE_VALUE_IN_BUFFER,  (uint64_t)tensor * TENSOR_SIZE,
        TENSOR_SIZE, rank->digests[tensor], .portable = rank->digests[tensor]};
}

/* It writes one tensor, and may have read another. */
static void issue(struct rank *rank, struct tape_op op, uint32_t written, uint64_t digest,
                  const uint32_t *read)
{
    struct span span = {(uint64_t)written * TENSOR_SIZE, (written + 1ull) * TENSOR_SIZE};
    uint64_t delta = digest - rank->digests[written];
    struct tape_scan scan = {1,     TAPE_SCAN_PARTIAL,       span, 0, 4, span, delta, digest,
                             delta, .portable_after = digest};
    rank->digests[written] = digest;
    struct tape_value values[] = {value_of(rank, written), value_of(rank, read ? *read : written)};
    if (is_planted("states", 0, 0))
        return;
    op.id = ++rank->ops;
    op.time = 1000 * op.id;
    op.step = rank->step;
    op.device = op.stream = op.thread = op.scan_count = 1;
    op.status = TAPE_STATUS_OBSERVED;
    op.scans = &scan;
    op.values = values;
    op.value_count = read ? 2 : 1;
    tape_write_op(rank->writer, &op);
    if (!rank->hangs)
        tape_write_result(rank->writer, &op);
}

static void launch(struct rank *rank, enum kernel kernel, uint32_t written, uint32_t read)
{
    uint64_t words[] = {address_of(written), address_of(read)};
    struct tape_pointer pointers[2];
    for (uint32_t i = 0; i < 2; i++) {
        uint32_t tensor = i ? read : written;
        pointers[i] =
            (struct tape_pointer){8 * i,
                                  TAPE_POINTER_BOUNDED | TAPE_POINTER_ARGUMENT,
                                  1,
                                  (uint64_t)tensor * TENSOR_SIZE,
                                  0,
                                  TENSOR_SIZE,
                                  .tensor = tensor < PARAMETERS && kernel != FLIP ? tensor + 1 : 0};
    }
    struct tape_op op = {TAPE_OP_LAUNCH, .context = kernel == FLIP ? 0 : kernel,
                         .launch = {++rank->launches, kernel,
                                    .shape = {{64, 1, 1}, {256, 1, 1}, .dimensions = 3},
                                    bytes_of(words, sizeof words), pointers, 2}};
    issue(rank, op, written,
          map_mix(kernel == BACKWARD ? written : rank->digests[written], rank->digests[read]),
          &read);
}

static void upload(struct rank *rank, uint32_t tensor, uint64_t digest)
{
    struct tape_copy copy = {{1, .offset = (uint64_t)tensor * TENSOR_SIZE},
                             .extent = {TENSOR_SIZE, 1, 1}};
    issue(rank, (struct tape_op){TAPE_OP_COPY, .copy = copy}, tensor, digest, NULL);
}

static void all_reduce(struct rank *rank, uint32_t tensor)
{
    struct tape_part part = {1, (uint64_t)tensor * TENSOR_SIZE, .size = TENSOR_SIZE};
    uint64_t sum = ++rank->collectives;
    for (uint64_t step = 1; job.words[0] && step <= rank->step; step++)
        sum += is_planted("input", UINT64_MAX, step) ? job.seed << 32 : 0;
    rank->hangs |= is_planted("skip", UINT64_MAX, UINT64_MAX) &&
                   rank->collectives > (job.steps - 1) * PARAMETERS;
    struct tape_op op = {TAPE_OP_COLLECTIVE, .context = BACKWARD,
                         .collective = {TAPE_ALL_REDUCE, "ncclAllReduce", 1, rank->collectives,
                                        TENSOR_SIZE / 4, "f32", "sum", 0, true, part, part}};
    issue(rank, op, tensor, map_mix(sum, 0), NULL);
}

static void read_state(struct rank *rank)
{
    struct tape_value values[PARAMETERS];
    for (uint32_t i = 0; i < PARAMETERS; i++) {
        values[i] = value_of(rank, i);
        values[i].tensor = i + 1;
    }
    struct tape_op op = {.type = TAPE_OP_SWEEP,
                         .id = ++rank->ops,
                         .device = 1,
                         .step = rank->step + 1,
                         .sweep = {TAPE_SWEEP_STATE, .step = rank->step},
                         .status = TAPE_STATUS_OBSERVED,
                         .values = values,
                         .value_count = PARAMETERS};
    tape_write_op(rank->writer, &op);
    tape_write_result(rank->writer, &op);
}

static void train(struct rank *rank)
{
    if (is_planted("flip", rank->rank, rank->step))
        launch(rank, FLIP, 3, 3);
    if (is_planted("anew", rank->rank, rank->step)) {
        tape_write_release(rank->writer,
                           &(struct tape_release){1, 3ull * TENSOR_SIZE, TENSOR_SIZE});
        upload(rank, 3, 1);
    }
    rank->digests[3] ^= is_planted("stray", rank->rank, rank->step);
    upload(rank, BATCH,
           map_mix(map_mix(rank->rank, is_planted("input", rank->rank, rank->step)), rank->step));
    launch(rank, FORWARD, ACTIVATION, BATCH);
    for (uint32_t i = 1; i < STEP_LAUNCHES - 2 * PARAMETERS; i++)
        launch(rank, FORWARD, ACTIVATION, i % PARAMETERS);
    for (uint32_t i = 0; i < PARAMETERS; i++) {
        launch(rank, BACKWARD, GRADIENTS + i, ACTIVATION);
        if (!is_planted("skip", rank->rank, rank->step))
            all_reduce(rank, GRADIENTS + i);
    }
    for (uint32_t i = 0; i < PARAMETERS; i++)
        launch(rank, UPDATE, i, GRADIENTS + i);
    if (is_planted("states", 0, 0))
        read_state(rank);
}

static void define(struct rank *rank)
{
    static const char *const names[] = {"forward", "backward", "update", "flip"};
    static const struct tape_parameter pointers[] = {{.size = 8, TAPE_PARAMETER_POINTER},
                                                     {.offset = 8, 8, TAPE_PARAMETER_POINTER}};
    struct tape_writer *writer = rank->writer;
    tape_write_device(writer, &(struct tape_device){1, "", "made-up GPU", "", rank->rank % 8});
    for (uint32_t id = FORWARD; id <= FLIP; id++)
        tape_write_kernel(writer, &(struct tape_kernel){id, 0, names[id - 1], true, pointers, 2});
    for (uint32_t id = FORWARD; id <= UPDATE; id++)
        tape_write_context(writer, &(struct tape_context){id, (enum tape_phase)id,
                                                          .file = "train.py", .line = 10 * id});
    for (uint32_t i = 0; i < PARAMETERS; i++) {
        char name[32];
        snprintf(name, sizeof name, "layers.%u.weight", i);
        tape_write_tensor(writer,
                          &(struct tape_tensor){i + 1, "f32", name, &(uint64_t){TENSOR_SIZE / 4},
                                                &(uint64_t){1}, 1});
    }
    tape_write_communicator(writer,
                            &(struct tape_communicator){1, map_mix(job.seed, 99),
                                                        (uint32_t)rank->rank, (uint32_t)job.ranks});
    tape_write_allocation(writer, &(struct tape_allocation){1, 1, .address = address_of(0),
                                                            (uint64_t)TENSORS * TENSOR_SIZE,
                                                            .filled = true});
    struct tape_op op = {TAPE_OP_ALLOC, .id = ++rank->ops, .device = 1, .allocation = 1,
                         .status = TAPE_STATUS_OBSERVED};
    tape_write_op(writer, &op);
    tape_write_result(writer, &op);
}

static bool write_rank(size_t index, __attribute__((unused)) void *context, struct error *error)
{
    char host[32];
    snprintf(host, sizeof host, "node%zu", index / 8);
    struct tape_process process = {.host = host,
                                   .command = "python train.py",
                                   .pid = 1000 + (uint32_t)index,
                                   .rank = (int32_t)index,
                                   .level = TAPE_LEVEL_DIGEST,
                                   .flags = TAPE_HAS_VALUES | TAPE_HAS_ORDER |
                                            (is_planted("states", 0, 0) ? TAPE_BY_STEP : 0)};
    struct rank rank = {tape_writer_create(job.folder, &process, 0, error), .rank = index};
    if (!rank.writer)
        return false;
    define(&rank);
    for (uint32_t i = 0; i < PARAMETERS; i++)
        upload(&rank, i, map_mix(is_planted("sharded", 0, 0) ? index << 8 : 0, i));
    for (rank.step = 1; rank.step <= job.steps; rank.step++)
        train(&rank);
    if (!is_planted("skip", UINT64_MAX, UINT64_MAX))
        tape_writer_finish(rank.writer);
    const char *failure = tape_writer_failure(rank.writer);
    bool ok = !failure || error_set(error, "%s: %s", job.folder, failure);
    tape_writer_close(rank.writer);
    return ok;
}

int main(int count, char **words)
{
    struct error error = {"usage: made_up_job TAPE RANKS LAUNCHES SEED [WORD...]"};
    if (count >= 5) {
        job.folder = words[1];
        job.ranks = strtoull(words[2], NULL, 10);
        job.steps = strtoull(words[3], NULL, 10) / STEP_LAUNCHES;
        job.seed = strtoull(words[4], NULL, 10);
        job.words = words + 5;
        if (parallel_each(job.ranks, write_rank, NULL, &error))
            return 0;
    }
    fprintf(stderr, "%s\n", error.message);
    return 2;
}
