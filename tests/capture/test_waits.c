/* The recorder, while the device has work in flight. */
#include "capture/rig.h"

#define NOTHING ((struct span){0, 0})

static void allocate_behind_a_kernel(void)
{
    struct capture_stream *stream = rig_stream(CAPTURE_STREAM_INDEPENDENT);
    rig_allocate(0, MIB);
    rig_is_stalled = true;
    rig_run(stream, rig_launch(0, 0, 0), NOTHING);
    rig_allocate(MIB, MIB);
    capture_free_begin(rig_address(0), 0, NULL);
    capture_free_end(rig_address(0), 0, true);
    rig_is_stalled = false;
    rig_run(stream, rig_launch(0, 0, 0), NOTHING);
    rig_allocate(2 * MIB, MIB);
}

TEST(an_allocation_does_not_wait_for_ever_behind_a_kernel)
{
    struct tape_reader *reader =
        rig_record(allocate_behind_a_kernel, (char *[]){"KERNTAPE_PATIENCE=1", NULL});
    struct error error;
    int gaps = 0;
    for (const struct tape_op *op; tape_next_op(reader, &op, &error) == READ_ITEM;) {
        gaps += op->type == TAPE_OP_GAP && strstr(op->gap.reason, "stayed busy");
        if (op->type == TAPE_OP_ALLOC)
            assert_int_equal(op->status,
                             op->allocation == 2 ? TAPE_STATUS_UNOBSERVED : TAPE_STATUS_OBSERVED);
    }
    assert_int_equal(gaps, 1);
    assert_false(tape_allocation(reader, 2)->filled);
    assert_true(tape_allocation(reader, 3)->filled);
}

static void share_an_input(void)
{
    for (uint64_t i = 0; i < 3; i++)
        rig_allocate(i * MIB, 4096);
    rig_is_stalled = true;
    for (uint64_t i = 1; i < 3; i++)
        rig_run(rig_stream(CAPTURE_STREAM_INDEPENDENT),
                rig_launch(rig_address(i * MIB), rig_address(0), 0), NOTHING);
    rig_is_stalled = false;
    rig_run(rig_stream(CAPTURE_STREAM_INDEPENDENT), rig_launch(0, 0, 0), NOTHING);
}

TEST(a_launch_does_not_read_the_output_of_one_beside_it)
{
    struct tape_reader *reader = rig_record(share_an_input, NULL);
    for (int i = 0; i < 2; i++) {
        const struct tape_op *op = rig_next_work(reader);
        assert_non_null(op);
        assert_int_equal(op->scan_count, 2);
        assert_false(op->scans[1].flags & TAPE_SCAN_SHARED);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_allocation_does_not_wait_for_ever_behind_a_kernel),
        cmocka_unit_test(a_launch_does_not_read_the_output_of_one_beside_it)};
    return cmocka_run_group_tests(tests, NULL, rig_clean_up);
}
