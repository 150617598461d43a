/* long_tape TAPE LAUNCHES BAD: writes a run in which results are wrong from launch BAD on. */
#include <stdio.h>
#include <stdlib.h>

#include "tape/writer.h"

enum {
    KERNELS = 37,
    SIZE = 16384,
};

static void write_op(struct tape_writer *writer, struct tape_op op, uint64_t before, uint64_t after)
{
    struct tape_scan scan = {.allocation = 1,
                             .read = {0, SIZE},
                             .changed_chunks = 1,
                             .changed = {0, SIZE},
                             .delta = after - before,
                             .after = after,
                             .portable_delta = after - before,
                             .portable_after = after};
    op.time = op.id;
    op.device = op.stream = 1;
    op.status = TAPE_STATUS_OBSERVED;
    op.scans = &scan;
    op.scan_count = 1;
    tape_write_op(writer, &op);
    tape_write_result(writer, &op);
}

int main(int argc, char **argv)
{
    struct error error = {"usage: long_tape TAPE LAUNCHES BAD"};
    struct tape_process process = {.recorder = "",
                                   .host = "",
                                   .command = "long_tape",
                                   .pid = 1,
                                   .rank = -1,
                                   .level = TAPE_LEVEL_DIGEST};
    struct tape_writer *writer =
        argc == 4 ? tape_writer_create(argv[1], &process, 0, &error) : NULL;
    if (!writer)
        return puts(error.message), 2;
    uint64_t launches = strtoull(argv[2], NULL, 10), bad = strtoull(argv[3], NULL, 10), digest = 1;

    tape_write_device(writer, &(struct tape_device){1, "none", "no device", "", 0});
    for (uint32_t id = 1; id <= KERNELS; id++) {
        char symbol[32];
        snprintf(symbol, sizeof symbol, "layer_%u", id);
        tape_write_kernel(writer,
                          &(struct tape_kernel){id, .symbol = symbol, .layout_known = true});
    }
    tape_write_allocation(writer, &(struct tape_allocation){1, 1, .address = 1 << 20, .size = SIZE,
                                                            .filled = true, .name = ""});
    write_op(writer, (struct tape_op){TAPE_OP_ALLOC, .id = 1, .allocation = 1}, 0, digest);
    const uint64_t address = 1 << 20;
    const struct tape_pointer pointer = {
        .flags = TAPE_POINTER_ARGUMENT, .allocation = 1, .after = SIZE};
    for (uint64_t number = 1; number <= launches; number++) {
        uint64_t before = digest;
        digest = digest * 6364136223846793005 + (number == bad ? 3 : 1);
        struct tape_launch launch = {number,
                                     1 + (number - 1) % KERNELS,
                                     .shape = {{1, 1, 1}, {64, 1, 1}, .dimensions = 1},
                                     .parameters = bytes_of(&address, sizeof address),
                                     .pointers = &pointer,
                                     .pointer_count = 1};
        write_op(writer, (struct tape_op){TAPE_OP_LAUNCH, .id = number + 1, .launch = launch},
                 before, digest);
    }
    tape_writer_finish(writer);
    tape_writer_close(writer);
    return 0;
}
