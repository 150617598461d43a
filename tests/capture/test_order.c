/* The order on the tape is the one that the program asked for. */
#include "capture/rig.h"

static const char events[2];

static struct capture_stream *independent(void)
{
    return rig_stream(CAPTURE_STREAM_INDEPENDENT);
}

static void launch(struct capture_stream *stream)
{
    rig_run(stream, rig_launch(0, 0, 0), (struct span){0, 0});
}

static void follow(struct capture_stream *stream, struct capture_stream *earlier)
{
    capture_event_record(events, earlier);
    capture_event_wait(events, stream);
}

/* An operation is its stream's id; a wait is "(stream<other:operation)", with 0 for the host. */
static void expect(void (*program)(void), char *const *variables, const char *expected)
{
    struct tape_reader *reader = rig_record(program, variables);
    assert_true(rig_process()->flags & TAPE_HAS_ORDER);
    struct buffer text = {0};
    struct error error;
    for (struct tape_event event; tape_next(reader, &event, &error) == READ_ITEM;) {
        if (event.type == TAPE_EVENT_OP && event.op->type != TAPE_OP_GAP && event.op->stream)
            buffer_printf(&text, "%u", event.op->stream);
        for (uint32_t i = 0; event.type == TAPE_EVENT_ORDER && i < event.order->precedent_count;
             i++)
            buffer_printf(&text, "(%u<%u:%u)", event.order->stream,
                          event.order->precedents[i].stream,
                          (unsigned)event.order->precedents[i].op);
    }
    assert_string_equal((const char *)text.data, expected);
    buffer_free(&text);
}

static void one_stream(void)
{
    struct capture_stream *stream = rig_stream(CAPTURE_STREAM_LEGACY);
    for (int i = 0; i < 3; i++) {
        launch(stream);
        follow(stream, stream);
        capture_device_finished(rig_device);
    }
}

TEST(one_stream_needs_no_record)
{
    expect(one_stream, NULL, "111");
}

static void chain_of_events(void)
{
    struct capture_stream *a = independent(), *b = independent(), *c = independent();
    launch(a);
    launch(b);
    capture_synchronized(rig_device);
    follow(b, a);
    launch(a);
    follow(c, b);
    launch(c);
    follow(c, b);
    launch(c);
    launch(b);
}

TEST(events_order_streams_and_the_recorders_waits_do_not)
{
    expect(chain_of_events, NULL, "121(3<1:1)(3<2:2)33(2<1:1)2");
    expect(chain_of_events, (char *[]){"KERNTAPE_SERIALIZE=1", NULL},
           "121(3<1:1)(3<2:2)33(2<1:1)2");
}

static void host_waits(void)
{
    struct capture_stream *a = independent(), *b = independent(), *c = independent();
    launch(a);
    capture_event_record(events + 1, a);
    launch(a);
    capture_event_finished(events + 1);
    launch(b);
    follow(c, a);
    capture_stream_finished(c);
    launch(b);
    struct capture_work read = rig_copy(0, 0, 0);
    read.blocking = true;
    rig_run(b, read, (struct span){0, 0});
    launch(c);
    capture_device_finished(rig_device);
    launch(a);
}

TEST(what_the_host_waited_for_comes_before_all_that_follows)
{
    expect(host_waits, NULL, "11(0<1:1)2(0<1:2)22(0<2:5)3(0<3:6)1");
}

static void legacy_stream(void)
{
    struct capture_stream *legacy = rig_stream(CAPTURE_STREAM_LEGACY),
                          *a = rig_stream(CAPTURE_STREAM_BLOCKING),
                          *b = rig_stream(CAPTURE_STREAM_BLOCKING), *apart = independent();
    launch(a);
    launch(apart);
    launch(legacy);
    launch(b);
    launch(apart);
    capture_stream_finished(legacy);
    launch(apart);
}

TEST(the_legacy_stream_is_ordered_with_blocking_ones)
{
    expect(legacy_stream, NULL, "24(1<2:1)1(3<1:3)(3<2:1)34(0<1:3)(0<2:1)(0<3:4)4");
    expect(legacy_stream, (char *[]){"KERNTAPE_ONLY_LAUNCHES=1,4", NULL}, "2(3<2:1)3");
}

static void whole_device(void)
{
    struct capture_stream *a = independent(), *b = independent();
    launch(a);
    capture_event_record_device(events, rig_device);
    capture_event_wait_device(events, rig_device);
    launch(b);
    launch(independent());
}

TEST(a_whole_device_can_wait_for_an_event)
{
    expect(whole_device, NULL, "1(2<1:1)2(3<1:1)3");
}

#define SHORT_LIVES 3000

static void short_lived_streams(void)
{
    struct capture_stream *main_stream = independent();
    for (int i = 0; i < SHORT_LIVES; i++) {
        struct capture_stream *side = independent();
        follow(side, main_stream);
        launch(side);
        follow(main_stream, side);
        capture_stream_remove(side);
    }
}

TEST(short_lived_streams_cost_the_same_each_and_the_tape_says_what_is_lost)
{
    struct tape_reader *reader = rig_record(short_lived_streams, NULL);
    struct error error;
    uint64_t precedents = 0, notes = 0;
    for (struct tape_event event; tape_next(reader, &event, &error) == READ_ITEM;) {
        precedents += event.type == TAPE_EVENT_ORDER ? event.order->precedent_count : 0;
        notes += event.type == TAPE_EVENT_NOTE;
    }
    assert_in_range(precedents, SHORT_LIVES, 70 * SHORT_LIVES);
    assert_int_equal(notes, 1);
}

static void named_steps(void)
{
    const char *names[] = {"load", "step 1", "step 2", "save"};
    struct capture_stream *stream = independent();
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        capture_step_begin();
        capture_range_push(names[i]);
        launch(stream);
        capture_range_pop();
    }
}

TEST(a_named_range_begins_steps_in_place_of_the_framework)
{
    struct tape_reader *reader =
        rig_record(named_steps, (char *[]){"KERNTAPE_STEP_RANGE=step", NULL});
    for (uint64_t i = 0; i < 4; i++) {
        const struct tape_op *op = rig_next_work(reader);
        assert_non_null(op);
        assert_int_equal(op->step, MIN(i, 2));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_stream_needs_no_record),
        cmocka_unit_test(events_order_streams_and_the_recorders_waits_do_not),
        cmocka_unit_test(what_the_host_waited_for_comes_before_all_that_follows),
        cmocka_unit_test(the_legacy_stream_is_ordered_with_blocking_ones),
        cmocka_unit_test(a_whole_device_can_wait_for_an_event),
        cmocka_unit_test(short_lived_streams_cost_the_same_each_and_the_tape_says_what_is_lost),
        cmocka_unit_test(a_named_range_begins_steps_in_place_of_the_framework)};
    return cmocka_run_group_tests(tests, NULL, rig_clean_up);
}
