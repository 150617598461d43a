/* An audit follows a workspace that varies, to learn whether the operator's result depends on it.
 */
#include "capture/rig.h"

#define SIZE 1024
#define WORKSPACE ((uint8_t *)(uintptr_t)rig_address(0))
#define RESULT ((uint8_t *)(uintptr_t)rig_address(MIB))

static bool scribble(void *unused)
{
    static uint8_t runs;
    (void)unused;
    return memset(WORKSPACE, ++runs, SIZE);
}

static bool add_up(void *unused)
{
    static float sum = 1;
    (void)unused;
    sum += 1e-6f;
    return memcpy(WORKSPACE, &sum, sizeof sum);
}

static bool convert(void *unused)
{
    (void)unused;
    return memcpy(RESULT, WORKSPACE, SIZE);
}

static bool ignore(void *unused)
{
    (void)unused;
    return memset(RESULT, 1, SIZE);
}

static uint32_t operator_at_hand(void)
{
    return capture_context(&(struct tape_context){.operator_name = "aten::sum"});
}

static uint32_t tensor_at(uint64_t address)
{
    return address == (uintptr_t)RESULT ? capture_tensor(&(struct tape_tensor){.type = "f32"}) : 0;
}

static void launch(struct capture_stream *stream, bool (*kernel)(void *), uint8_t *result)
{
    struct capture_work work = rig_launch((uintptr_t)WORKSPACE, (uintptr_t)result, 0);
    work.launch.rerun.run = kernel;
    struct capture_op *op = capture_begin(stream, &work);
    kernel(NULL);
    capture_end(op, CAPTURE_ACCEPTED);
}

static struct capture_stream *fill_workspace(bool (*kernel)(void *))
{
    static const struct capture_context_source source = {operator_at_hand, .tensor_at = tensor_at};
    capture_set_context_source(&source);
    rig_allocate(0, RIG_MEMORY_SIZE);
    capture_note_buffer((uintptr_t)WORKSPACE, SIZE, CAPTURE_BUFFER_TENSOR);
    capture_note_buffer((uintptr_t)RESULT, SIZE, CAPTURE_BUFFER_TENSOR);
    struct capture_stream *stream = rig_stream(CAPTURE_STREAM_INDEPENDENT);
    launch(stream, kernel, NULL);
    return stream;
}

static void converted(void)
{
    launch(fill_workspace(scribble), convert, RESULT);
}

static void handed_out_again(void)
{
    struct capture_stream *stream = fill_workspace(scribble);
    launch(stream, ignore, RESULT);
    capture_note_buffer((uintptr_t)WORKSPACE, SIZE, CAPTURE_BUFFER_TENSOR);
    launch(stream, ignore, RESULT);
}

static void rounded(void)
{
    struct capture_stream *stream = fill_workspace(add_up);
    launch(stream, ignore, RESULT);
    capture_note_buffer((uintptr_t)WORKSPACE, SIZE, CAPTURE_BUFFER_TENSOR);
    launch(stream, ignore, RESULT);
}

static void left_behind(void)
{
    fill_workspace(scribble);
}

static void expect(void (*program)(void), enum tape_proof expected)
{
    struct tape_reader *reader = rig_record(program, (char *[]){"KERNTAPE_AUDIT=all", NULL});
    struct tape_event event;
    struct error error;
    uint64_t origin = 0;
    enum tape_proof proof = TAPE_PROOF_LACKING;
    while (tape_next(reader, &event, &error) == READ_ITEM) {
        for (uint32_t i = 0; event.type == TAPE_EVENT_CHECK && i < event.check->flaw_count; i++) {
            assert_int_equal(event.check->flaws[i].kind, TAPE_FLAW_WORKSPACE_VARIES);
            origin = event.check->op;
        }
        for (uint32_t i = 0; event.type == TAPE_EVENT_CHECK && i < event.check->ruling_count; i++) {
            assert_int_equal(event.check->rulings[i].with, origin);
            proof = event.check->rulings[i].proof;
        }
    }
    assert_int_not_equal(origin, 0);
    assert_int_equal(proof, expected);
}

static void a_result_depends_on_it(void **state)
{
    (void)state;
    expect(converted, TAPE_PROOF_DEPENDS);
}

static void nothing_depends_on_it(void **state)
{
    (void)state;
    expect(handed_out_again, TAPE_PROOF_INDEPENDENT);
}

static void sums_may_only_have_been_rounded_alike(void **state)
{
    (void)state;
    expect(rounded, TAPE_PROOF_LACKING);
}

static void its_fate_is_not_seen(void **state)
{
    (void)state;
    expect(left_behind, TAPE_PROOF_LACKING);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_result_depends_on_it, rig_clean_up),
        cmocka_unit_test_teardown(nothing_depends_on_it, rig_clean_up),
        cmocka_unit_test_teardown(sums_may_only_have_been_rounded_alike, rig_clean_up),
        cmocka_unit_test_teardown(its_fate_is_not_seen, rig_clean_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
