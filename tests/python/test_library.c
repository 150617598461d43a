/* The installed library, through its public header, on a tape with marks. */
#include "library/kerntape.h"
#include "support/unit.h"
#include "tape/writer.h"

enum {
    SIZE = 16384,
    ADDRESS = 1 << 20,
};

static void write_op(struct tape_writer *writer, struct tape_op op)
{
    struct tape_scan scan = {1, .read = {0, SIZE}, .changed_chunks = 1, .changed = {0, SIZE},
                             .delta = op.id};
    op.time = op.id;
    op.device = op.stream = 1;
    op.status = TAPE_STATUS_OBSERVED;
    op.scans = &scan;
    op.scan_count = 1;
    tape_write_op(writer, &op);
    if (op.type != TAPE_OP_GAP)
        tape_write_result(writer, &op);
}

static void write_launch(struct tape_writer *writer, uint64_t id, uint64_t number)
{
    const uint64_t address = ADDRESS;
    const struct tape_pointer pointer = {0, TAPE_POINTER_ARGUMENT, 1, .after = SIZE};
    struct tape_launch launch = {number, 1, .parameters = bytes_of(&address, sizeof address),
                                 .pointers = &pointer, .pointer_count = 1};
    write_op(writer, (struct tape_op){TAPE_OP_LAUNCH, .id = id, .step = number, .launch = launch});
}

/* Launch 1, a mark, launch 2, a release, launch 3, a gap, a mark. */
static struct kerntape_tape *open_example(char folder[PATH_MAX])
{
    struct error error;
    scratch_folder(folder);
    struct tape_process process = {"", "", "", 1, TAPE_NO_RANK, .level = TAPE_LEVEL_DIGEST};
    struct tape_writer *writer = tape_writer_create(folder, &process, 0, &error);
    assert_ok(writer, &error);
    const uint64_t shape[] = {2, 3}, strides[] = {3, 1};
    struct tape_mark mark = {1, .tensor = 1};
    tape_write_device(writer, &(struct tape_device){1, "none", "", "", 0});
    tape_write_kernel(writer, &(struct tape_kernel){1, .symbol = "fill"});
    tape_write_tensor(writer, &(struct tape_tensor){1, "f32", "logits", shape, strides, 2});
    tape_write_allocation(writer,
                          &(struct tape_allocation){1, 1, .address = ADDRESS, .size = SIZE});
    write_op(writer, (struct tape_op){TAPE_OP_ALLOC, .id = 1, .allocation = 1});
    write_launch(writer, 2, 1);
    tape_write_mark(writer, &mark);
    write_launch(writer, 3, 2);
    tape_write_release(writer, &(struct tape_release){1, 0, SIZE});
    write_launch(writer, 4, 3);
    write_op(writer, (struct tape_op){TAPE_OP_GAP, .id = 5, .gap = {TAPE_GAP_PAUSED, ""}});
    tape_write_mark(writer, &mark);
    tape_writer_finish(writer);
    tape_writer_close(writer);
    struct kerntape_error failure;
    struct kerntape_tape *tape = kerntape_open(folder, &failure);
    assert_ok(tape, &failure);
    return tape;
}

static bool next_has(struct kerntape_reader *reader, const char *text)
{
    assert_int_equal(kerntape_next(reader, NULL), 1);
    return strstr(kerntape_json(reader, NULL), text);
}

TEST(a_mark_names_the_launches_until_its_buffer_is_released)
{
    char folder[PATH_MAX];
    struct kerntape_tape *tape = open_example(folder);
    struct kerntape_reader *launches = kerntape_reader_open(tape, 1, KERNTAPE_LAUNCHES, NULL, NULL);
    assert_false(next_has(launches, "logits"));
    assert_true(next_has(launches, "logits"));
    assert_contains(kerntape_details_json(launches, NULL), "\"shape\":[2,3]");
    assert_false(next_has(launches, "logits"));
    struct kerntape_reader *marks = kerntape_reader_open(tape, 1, KERNTAPE_MARKS, NULL, NULL);
    assert_true(next_has(marks, "\"written_by\":2"));
    assert_false(next_has(marks, "written_by"));
    assert_int_equal(kerntape_next(marks, NULL), 0);
    kerntape_reader_close(marks);
    kerntape_reader_close(launches);
    kerntape_close(tape);
    folder_remove(folder, NULL);
}

TEST(misuse_is_refused_with_its_cause)
{
    char folder[PATH_MAX], byte;
    struct kerntape_error error;
    struct kerntape_tape *tape = open_example(folder);
    assert_null(kerntape_reader_open(tape, 0, KERNTAPE_STEPS, NULL, &error));
    assert_contains(error.message, "no such process");
    assert_null(kerntape_reader_open(tape, 1, KERNTAPE_STEPS, "x=f17", &error));
    assert_contains(error.message, "f17");
    struct kerntape_reader *reader = kerntape_reader_open(tape, 1, KERNTAPE_LAUNCHES, NULL, NULL);
    assert_null(kerntape_json(reader, &error));
    assert_contains(error.message, "no item");
    assert_int_equal(kerntape_seek(reader, 3, NULL), 1);
    assert_int_equal(kerntape_read(reader, KERNTAPE_AFTER, 1, 0, &byte, 1, &error), -1);
    assert_contains(error.message, "not stored");
    assert_int_equal(kerntape_read(reader, KERNTAPE_AFTER, 9, 0, &byte, 1, &error), -1);
    assert_contains(error.message, "no such memory");
    assert_int_equal(kerntape_seek(reader, 4, NULL), 0);
    assert_int_equal(kerntape_next(reader, NULL), 0);
    assert_null(kerntape_details_json(reader, NULL));
    kerntape_reader_close(reader);
    kerntape_close(tape);
    folder_remove(folder, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mark_names_the_launches_until_its_buffer_is_released),
        cmocka_unit_test(misuse_is_refused_with_its_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
