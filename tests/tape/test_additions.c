/* What format 2 added comes back, and what a later release may add is passed over. */
#include "support/unit.h"
#include "tape/codec.h"
#include "tape/folder.h"
#include "tape/reader.h"
#include "tape/writer.h"

static struct error error;
static char folder[PATH_MAX];
static struct tape *tape;
static struct tape_reader *reader;

static struct tape_writer *begin_tape(void)
{
    scratch_folder(folder);
    struct tape_writer *writer =
        tape_writer_create(folder, &(struct tape_process){.window = "--only-steps=2"}, 0, &error);
    assert_ok(writer, &error);
    return writer;
}

static void open_tape(struct tape_writer *writer)
{
    tape_writer_finish(writer);
    tape_writer_close(writer);
    assert_ok(tape = tape_open(folder, &error), &error);
    assert_ok(reader = tape_reader_open(tape, 0, &error), &error);
}

static int close_tape(void **state)
{
    (void)state;
    tape_reader_close(reader);
    tape_close(tape);
    folder_remove(folder, NULL);
    return 0;
}

static struct tape_event next(enum tape_event_type type)
{
    struct tape_event event;
    assert_ok(tape_next(reader, &event, &error) == READ_ITEM, &error);
    assert_int_equal(event.type, type);
    return event;
}

TEST(values_order_and_context_come_back)
{
    const uint64_t shape[] = {8, 12}, strides[] = {1, 8}, block = 0;
    const struct tape_precedent precedents[] = {{2, 1}, {70000, 1ULL << 40}};
    const struct tape_value value = {
        1, TAPE_VALUE_FRESH, 3, 97, UINT64_MAX, 5, .specials = {[DIGEST_F64_INF] = UINT32_MAX}};
    const struct tape_pointer pointer = {.allocation = 1, .flags = TAPE_POINTER_FRESH, .tensor = 1};
    struct tape_op launch = {.type = TAPE_OP_LAUNCH,
                             .id = 1,
                             .context = 1,
                             .step = 7,
                             .launch = {.kernel = 1,
                                        .parameters = bytes_of(&block, sizeof block),
                                        .pointers = &pointer,
                                        .pointer_count = 1},
                             .status = TAPE_STATUS_OBSERVED,
                             .values = &value,
                             .value_count = 1};
    struct tape_writer *writer = begin_tape();
    tape_write_kernel(writer, &(struct tape_kernel){.id = 1});
    tape_write_allocation(writer, &(struct tape_allocation){.id = 1, .size = 100});
    tape_write_context(writer, &(struct tape_context){1, TAPE_PHASE_BACKWARD, "h.0", "mm", "gemm",
                                                      "m=8", "model.py", 88, "linear"});
    tape_write_tensor(writer, &(struct tape_tensor){1, "bf16", "weight", shape, strides, 2});
    tape_write_op(writer, &launch);
    tape_write_order(writer, &(struct tape_order){3, precedents, 2});
    tape_write_release(writer, &(struct tape_release){1, 3, 97});
    tape_write_note(writer, &(struct tape_note){"a note"});
    tape_write_op(writer, &(struct tape_op){.type = TAPE_OP_COPY,
                                            .id = 2,
                                            .copy = {.offered = UINT64_MAX, .tensor = 1}});
    tape_write_result(writer, &launch);
    open_tape(writer);

    assert_string_equal(tape_process(tape, 0)->window, "--only-steps=2");
    const struct tape_op *op = next(TAPE_EVENT_OP).op;
    assert_int_equal(op->step, 7);
    assert_int_equal(op->value_count, 1);
    assert_memory_equal(op->values, &value, sizeof value);
    const struct tape_context *context = tape_context(reader, op->context);
    assert_int_equal(context->phase, TAPE_PHASE_BACKWARD);
    assert_string_equal(context->library_details, "m=8");
    assert_int_equal(context->line, 88);
    assert_string_equal(context->outer_operator, "linear");
    const struct tape_tensor *tensor = tape_tensor(reader, op->launch.pointers->tensor);
    assert_string_equal(tensor->name, "weight");
    assert_memory_equal(tensor->shape, shape, sizeof shape);
    assert_memory_equal(tensor->strides, strides, sizeof strides);

    const struct tape_order *order = next(TAPE_EVENT_ORDER).order;
    assert_int_equal(order->stream, 3);
    assert_int_equal(order->precedents[1].stream, precedents[1].stream);
    assert_int_equal(order->precedents[1].op, precedents[1].op);
    assert_int_equal(next(TAPE_EVENT_RELEASE).release->size, 97);
    assert_string_equal(next(TAPE_EVENT_NOTE).note->text, "a note");
    op = next(TAPE_EVENT_OP).op;
    assert_int_equal(op->copy.offered, UINT64_MAX);
    assert_int_equal(op->copy.tensor, 1);
}

TEST(an_operation_with_an_undefined_context_is_malformed)
{
    struct tape_writer *writer = begin_tape();
    tape_write_op(writer, &(struct tape_op){.type = TAPE_OP_COPY, .id = 1, .context = 1});
    open_tape(writer);
    assert_int_equal(tape_next(reader, &(struct tape_event){0}, &error), READ_FAILED);
    assert_contains(error.message, "malformed");
}

static void append_with_more(struct log_lane *lane, uint8_t type, struct buffer *record)
{
    buffer_string(record, "a later field");
    assert_true(log_append(lane, type, buffer_bytes(record)));
    buffer_clear(record);
}

TEST(unknown_records_fields_lanes_and_operations_are_passed_over)
{
    /* The writer makes the tape, and this takes the place of its log. */
    struct tape_writer *writer = begin_tape();
    char path[PATH_MAX];
    assert_true(path_format(path, NULL, TAPE_EVENTS_PATH, tape_writer_folder(writer)));
    assert_int_equal(remove(path), 0);
    struct log_file *log = log_file_create(path, NULL, &error);
    assert_ok(log, &error);
    struct log_lane events = log_lane_open(log, LOG_LANE_EVENTS);
    struct log_lane later = {.file = log, .kind = LOG_LANE_KINDS + 5};
    struct buffer record = {0};
    struct codec codec = {.out = &record};

    codec_process(&codec, &(struct tape_process){.command = "train"});
    append_with_more(&events, RECORD_PROCESS, &record);
    append_with_more(&events, 127, &record);
    append_with_more(&later, RECORD_OP, &record);
    codec_allocation(&codec, &(struct tape_allocation){.id = 1, .size = 100});
    append_with_more(&events, RECORD_ALLOCATION, &record);
    /* id, type, time, thread, device, stream, range, graph, node */
    buffer_append(&record, (uint8_t[]){1, 99, 0, 0, 0, 4, 0, 0, 0}, 9);
    append_with_more(&events, RECORD_OP, &record);
    struct tape_op set = {.type = TAPE_OP_SET, .id = 2, .step = 3, .status = TAPE_STATUS_OBSERVED};
    codec_op(&codec, &set);
    append_with_more(&events, RECORD_OP, &record);
    for (set.id = 1; set.id <= 2; set.id++) {
        codec_result(&codec, &set);
        append_with_more(&events, RECORD_RESULT, &record);
    }
    buffer_free(&record);
    log_lane_close(&events);
    log_lane_close(&later);
    log_file_finish(log);
    log_file_close(log);
    open_tape(writer);

    assert_string_equal(tape_process(tape, 0)->command, "train");
    const struct tape_op *op = next(TAPE_EVENT_OP).op;
    assert_int_equal(op->type, TAPE_OP_GAP);
    assert_int_equal(op->stream, 4);
    assert_contains(op->gap.reason, "newer kerntape");
    op = next(TAPE_EVENT_OP).op;
    assert_int_equal(op->step, 3);
    assert_int_equal(op->status, TAPE_STATUS_OBSERVED);
    assert_int_equal(tape_allocation(reader, 1)->size, 100);
    assert_int_equal(tape_next_op(reader, &op, &error), READ_END);
    assert_ok(tape_verify(tape, 0, &(struct tape_totals){0}, &error), &error);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(values_order_and_context_come_back, close_tape),
        cmocka_unit_test_teardown(an_operation_with_an_undefined_context_is_malformed, close_tape),
        cmocka_unit_test_teardown(unknown_records_fields_lanes_and_operations_are_passed_over,
                                  close_tape),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
