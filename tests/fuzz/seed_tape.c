/* Writes seeds for the tape's fuzzer: a converted trace, and a process with the rarer records. */
#include <stdio.h>

#include "tape/import.h"
#include "tape/writer.h"

enum {
    SIZE = 2 * DIGEST_CHUNK_SIZE
};

static void write_definitions(struct tape_writer *writer)
{
    const uint64_t shape[] = {8, 32}, strides[] = {32, 1};
    tape_write_device(writer, &(struct tape_device){1, "cuda", "device", "sm_90", 0});
    tape_write_module(writer, &(struct tape_module){.id = 1});
    tape_write_kernel(writer, &(struct tape_kernel){.id = 1, .module = 1, .symbol = "scale"});
    tape_write_allocation(
        writer, &(struct tape_allocation){.id = 1, .device = 1, .address = 1 << 30, .size = SIZE});
    tape_write_context(writer, &(struct tape_context){.id = 1,
                                                      .phase = TAPE_PHASE_BACKWARD,
                                                      .module = "layers.0",
                                                      .operator_name = "aten::mm",
                                                      .file = "train.py",
                                                      .line = 7});
    tape_write_tensor(writer, &(struct tape_tensor){1, "f32", "weight", shape, strides, 2});
    tape_write_note(writer, &(struct tape_note){"a note"});
}

static void write_op(struct tape_writer *writer, struct tape_op op)
{
    op.device = op.context = op.step = 1;
    op.status = TAPE_STATUS_OBSERVED;
    op.scans = &(struct tape_scan){.allocation = 1, .read = {0, SIZE}};
    op.values = &(struct tape_value){1, TAPE_VALUE_IN_BUFFER, 512, 1024, 77, 78, .specials = {1}};
    op.scan_count = op.value_count = 1;
    op.sketches = &(struct tape_sketch){.type = SKETCH_F32, .count = 256};
    op.sketch_count = 1;
    tape_write_op(writer, &op);
    if (op.type == TAPE_OP_LAUNCH)
        tape_write_sketches(writer, &op);
    tape_write_result(writer, &op);
}

static bool write_rare_records(const char *folder, struct error *error)
{
    struct tape_process process = {.level = TAPE_LEVEL_DIGEST,
                                   .rank = TAPE_NO_RANK,
                                   .pid = 1,
                                   .flags = TAPE_HAS_VALUES | TAPE_HAS_ORDER};
    struct tape_writer *writer = tape_writer_create(folder, &process, 0, error);
    if (!writer)
        return false;
    write_definitions(writer);
    write_op(writer, (struct tape_op){.type = TAPE_OP_COPY,
                                      .id = 1,
                                      .stream = 1,
                                      .copy = {.to = {1, 512, 1024, 1024},
                                               .extent = {1024, 1, 1},
                                               .offered = 77,
                                               .tensor = 1}});
    tape_write_order(writer, &(struct tape_order){2, &(struct tape_precedent){1, 1}, 1});
    const uint64_t address = (1 << 30) + 512;
    const struct tape_pointer pointer = {
        .flags = TAPE_POINTER_BOUNDED, .allocation = 1, .offset = 512, .after = 1024, .tensor = 1};
    write_op(writer, (struct tape_op){.type = TAPE_OP_LAUNCH,
                                      .id = 2,
                                      .stream = 2,
                                      .launch = {.number = 1,
                                                 .kernel = 1,
                                                 .parameters = bytes_of(&address, sizeof address),
                                                 .pointers = &pointer,
                                                 .pointer_count = 1}});
    tape_write_release(writer, &(struct tape_release){1, 512, 1024});
    tape_writer_finish(writer);
    tape_writer_close(writer);
    return true;
}

int main(int argc, char **argv)
{
    struct error error = {"usage: fuzz_seed_tape TRACE FOLDER"};
    bool written =
        argc == 3 && tape_import(argv[1], argv[2], &error) && write_rare_records(argv[2], &error);
    return written ? 0 : puts(error.message) >= 0;
}
