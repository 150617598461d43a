#include "code/reading/signature.h"
#include "fuzz.h"
#include "tape/calls.h"

static char folder[PATH_MAX];

static void remove_folder(void)
{
    folder_remove(folder, NULL);
}

const char *fuzz_write_file(const char *name, struct bytes contents)
{
    if (!*folder) {
        snprintf(folder, sizeof folder, "%s/kerntape-fuzz-XXXXXX", getenv("TMPDIR") ?: "/tmp");
        REQUIRE(mkdtemp(folder) && atexit(remove_folder) == 0);
    }
    char path[PATH_MAX];
    REQUIRE(path_format(path, NULL, "%s/%s", folder, name) && file_write(path, contents, NULL));
    return folder;
}

static void read_op(struct tape_reader *reader, struct code_signatures *signatures,
                    const struct tape_op *op)
{
    free(tape_op_copy(op));
    if (op->type == TAPE_OP_LAUNCH) {
        REQUIRE(tape_kernel(reader, op->launch.kernel));
        code_signatures_get(signatures, op->launch.kernel, op->device);
    }
    REQUIRE(!op->context || tape_context(reader, op->context));
    for (uint32_t i = 0; op->type == TAPE_OP_LAUNCH && i < op->launch.pointer_count; i++)
        REQUIRE(!op->launch.pointers[i].tensor ||
                tape_tensor(reader, op->launch.pointers[i].tensor));
    for (uint32_t i = 0; i < op->sketch_count; i++)
        REQUIRE(op->sketches[i].pointer < op->launch.pointer_count);
    for (uint32_t i = 0; i < op->value_count; i++)
        REQUIRE(tape_allocation(reader, op->values[i].allocation));
    for (uint32_t i = 0; i < op->scan_count; i++)
        REQUIRE(op->scans[i].read.end <= tape_allocation(reader, op->scans[i].allocation)->size);
    for (uint32_t i = 0; i < op->snapshot_count; i++) {
        static uint8_t memory[2 * DIGEST_CHUNK_SIZE];
        struct span part = op->snapshots[i].span;
        part.end = part.begin + MIN(span_size(part), sizeof memory);
        tape_read_memory(reader, &op->snapshots[i], TAPE_BEFORE, part, memory, NULL);
        tape_read_memory(reader, &op->snapshots[i], TAPE_AFTER, part, memory, NULL);
    }
}

static void read_calls(struct log_view *log)
{
    struct error error;
    struct call_reader *calls = call_reader_open(log, &error);
    struct buffer line = {0};
    for (struct tape_call call; calls && call_next(calls, &call, &error) == READ_ITEM;) {
        buffer_clear(&line);
        call_print_line(&line, &call, 0);
    }
    buffer_free(&line);
    if (calls)
        call_reader_close(calls);
}

bool fuzz_read_tape(const char *path)
{
    struct error error = {""};
    struct tape *tape = tape_open(path, &error);
    struct tape_reader *reader =
        tape && tape_process_count(tape) ? tape_reader_open(tape, 0, &error) : NULL;
    bool whole = reader != NULL;
    if (reader) {
        struct code_signatures *signatures = code_signatures_open(reader);
        for (const struct tape_op *op; tape_next_op(reader, &op, &error) == READ_ITEM;)
            read_op(reader, signatures, op);
        code_signatures_close(signatures);
        read_calls(tape_reader_log(reader));
        tape_reader_close(reader);
        whole = tape_verify(tape, 0, &(struct tape_totals){0}, &error);
    }
    REQUIRE(whole || *error.message);
    tape_close(tape);
    return whole;
}
