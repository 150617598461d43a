/* Which values an operation gets. The rig checks each against the host's digest. */
#include "capture/rig.h"

#define CHUNK ((uint64_t)DIGEST_CHUNK_SIZE)
#define NOTHING ((struct span){0, 0})
#define OLD TAPE_VALUE_IN_BUFFER
#define FRESH (TAPE_VALUE_IN_BUFFER | TAPE_VALUE_FRESH)
#define NEIGHBOUR (TAPE_VALUE_IN_BUFFER | TAPE_VALUE_NEIGHBOUR)

struct expected {
    uint64_t offset, size;
    uint32_t flags;
};

static const struct tape_op *expect(struct tape_reader *reader, const struct expected *values,
                                    size_t count)
{
    const struct tape_op *op = rig_next_work(reader);
    assert_non_null(op);
    assert_int_equal(op->value_count, count);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(op->values[i].offset, values[i].offset);
        assert_int_equal(op->values[i].size, values[i].size);
        assert_int_equal(op->values[i].flags, values[i].flags);
    }
    return op;
}

#define EXPECT(reader, ...)                                                                        \
    expect(reader, (struct expected[]){__VA_ARGS__}, COUNT_OF(((struct expected[]){__VA_ARGS__})))

static struct span hand_out(uint64_t offset, uint64_t size, enum capture_buffer_kind kind)
{
    capture_note_buffer(rig_address(offset), size, kind);
    return (struct span){rig_address(offset), rig_address(offset + size)};
}

static struct span tensor(uint64_t offset, uint64_t size)
{
    return hand_out(offset, size, CAPTURE_BUFFER_TENSOR);
}

static struct capture_stream *begin(void)
{
    rig_allocate(0, RIG_MEMORY_SIZE);
    return rig_stream(CAPTURE_STREAM_INDEPENDENT);
}

#define RANDOM_ROUNDS 40

/* Three tensors side by side in three mappings, at any alignment and of very different sizes. */
static void random_tensors(void)
{
    const uint64_t largest[] = {16, 600, 3 * CHUNK, 3 * MIB / 2},
                   alignments[] = {512, 512, 512, 8, 4, 1};
    for (uint64_t offset = 0; offset < 6 * MIB; offset += 2 * MIB)
        capture_allocate(rig_device, &(struct capture_allocation){.kind = TAPE_MEMORY_MAPPED,
                                                                  .address = rig_address(offset),
                                                                  .size = 2 * MIB,
                                                                  .reservation = rig_address(0)});
    struct capture_stream *stream = rig_stream(CAPTURE_STREAM_INDEPENDENT);
    uint64_t seed = 1;
    for (int round = 0; round < RANDOM_ROUNDS; round++) {
        struct span tensors[3];
        uint64_t offset = round % 2 ? random_next(&seed) % MIB : MIB * 3 / 2 - 4 * CHUNK;
        for (int i = 0; i < 3; i++) {
            offset = round_up(offset, alignments[random_next(&seed) % COUNT_OF(alignments)]);
            uint64_t most = largest[random_next(&seed) % 4];
            tensors[i] = tensor(offset, most - random_next(&seed) % (most / 2));
            offset += span_size(tensors[i]);
        }
        rig_run(stream, rig_launch(tensors[2].begin, tensors[0].end - 1, tensors[1].begin),
                tensors[round % 3]);
        struct span part = {tensors[0].begin + random_next(&seed) % 8, tensors[1].end};
        rig_run(stream, rig_copy(part.begin, 0, span_size(part)), part);
        rig_run(stream, rig_copy(0, part.begin + 1, span_size(part)), NOTHING);
        for (int i = 0; i < 3; i++)
            capture_note_buffer(tensors[i].begin, 0, CAPTURE_BUFFER_TENSOR);
    }
}

TEST(values_are_those_of_their_bytes_wherever_they_lie)
{
    char *options[][2] = {
        {NULL}, {"KERNTAPE_EXACT=1"}, {"KERNTAPE_SWEEP_LAUNCHES=1-"}, {"KERNTAPE_LEVEL=full"}};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        struct tape_reader *reader = rig_record(random_tensors, options[i]);
        assert_true(rig_process()->flags & TAPE_HAS_VALUES);
        for (int work = 0; work < 3 * RANDOM_ROUNDS; work++) {
            const struct tape_op *op = rig_next_work(reader);
            assert_non_null(op);
            assert_int_equal(op->value_count, work % 3 ? 1 : 3);
        }
    }
}

static void lives(void)
{
    struct capture_stream *stream = begin();
    tensor(0, 512);
    struct span input = tensor(0, 100), output = tensor(MIB, 5 * CHUNK);
    rig_run(stream, rig_copy(input.begin, 0, 100), input);
    rig_run(stream, rig_launch(input.begin, output.begin, output.begin + 8), output);
    rig_run(stream, rig_copy(0, output.begin + 3, 7), NOTHING);
    tensor(MIB, 0);
    rig_run(stream, rig_launch(input.end, output.begin, 0), NOTHING);
    rig_run(stream, rig_copy(output.begin, input.begin, 50), NOTHING);
}

TEST(a_buffer_is_fresh_once_and_ends_when_it_is_taken_back)
{
    struct tape_reader *reader = rig_record(lives, NULL);
    EXPECT(reader, {0, 100, FRESH});
    const struct tape_op *op = EXPECT(reader, {0, 100, OLD}, {MIB, 5 * CHUNK, FRESH});
    for (int i = 0; i < 3; i++)
        assert_int_equal(op->launch.pointers[i].flags, TAPE_POINTER_ARGUMENT |
                                                           TAPE_POINTER_BOUNDED |
                                                           (i ? TAPE_POINTER_FRESH : 0));
    assert_int_equal(EXPECT(reader, {MIB + 3, 7, OLD})->scan_count, 0);

    struct error error;
    struct tape_event event;
    assert_ok(tape_next(reader, &event, &error) == READ_ITEM, &error);
    assert_int_equal(event.type, TAPE_EVENT_RELEASE);
    assert_int_equal(event.release->offset, MIB);
    assert_int_equal(event.release->size, 5 * CHUNK);
    assert_int_equal(EXPECT(reader, {0, 100, OLD})->launch.pointers[1].flags,
                     TAPE_POINTER_ARGUMENT);
    EXPECT(reader, {MIB, 50, 0});
}

static void two_steps(void)
{
    struct capture_stream *stream = begin();
    struct span weights = tensor(0, 100);
    for (int step = 1; step <= 2; step++) {
        capture_step_begin();
        rig_run(stream, rig_launch(weights.begin, 0, 0), NOTHING);
        rig_run(stream, rig_launch(tensor(MIB, 8).begin, 0, 0), NOTHING);
    }
}

TEST(what_was_used_outside_the_window_is_not_fresh)
{
    struct tape_reader *reader = rig_record(two_steps, (char *[]){"KERNTAPE_ONLY_STEPS=2", NULL});
    assert_string_equal(rig_process()->window, "--only-steps=2");
    assert_int_equal(EXPECT(reader, {0, 100, OLD})->step, 2);
    EXPECT(reader, {MIB, 8, FRESH});
    assert_null(rig_next_work(reader));
}

static void overrun(void)
{
    struct capture_stream *stream = begin();
    struct span output = tensor(CHUNK - 512, 500), victim = tensor(CHUNK, 2 * CHUNK);
    tensor(0, 64);
    rig_run(stream, rig_copy(victim.begin, 0, 2 * CHUNK), victim);
    for (int i = 0; i < 4; i++)
        rig_run(stream, rig_launch(output.begin, 0, 0),
                (struct span){output.begin, victim.begin + 64});
}

TEST(an_overrun_shows_in_the_next_tensor)
{
    struct tape_reader *reader = rig_record(overrun, NULL);
    rig_next_work(reader);
    const struct tape_op *op =
        EXPECT(reader, {CHUNK - 512, 500, FRESH}, {CHUNK, 2 * CHUNK, NEIGHBOUR});
    assert_int_equal(op->scans[op->scan_count - 1].changed.end, 2 * CHUNK);
    for (int i = 0; i < 2; i++)
        EXPECT(reader, {CHUNK - 512, 500, OLD}, {CHUNK, 2 * CHUNK, NEIGHBOUR});
    EXPECT(reader, {CHUNK - 512, 500, OLD});

    reader = rig_record(overrun, (char *[]){"KERNTAPE_EXACT=1", NULL});
    for (int i = 0; i < 4; i++)
        rig_next_work(reader);
    EXPECT(reader, {CHUNK - 512, 500, OLD}, {CHUNK, 2 * CHUNK, NEIGHBOUR},
           {0, 64, NEIGHBOUR | FRESH});
}

static void sub_buffers(void)
{
    struct capture_stream *stream = begin();
    struct span bounds[] = {{rig_address(0), rig_address(40)},
                            {rig_address(CHUNK), rig_address(CHUNK + 9)}};
    for (int with_parent = 0; with_parent < 2; with_parent++) {
        struct capture_work work =
            rig_launch(bounds[0].begin, bounds[1].begin, with_parent ? rig_address(0) : 0);
        work.launch.bounds = bounds;
        work.launch.bounds_count = 2;
        rig_run(stream, work, bounds[1]);
    }
}

TEST(a_sub_buffer_has_a_value_unless_it_may_be_its_parent)
{
    struct tape_reader *reader = rig_record(sub_buffers, NULL);
    const struct tape_op *op = EXPECT(reader, {0, 40, OLD}, {CHUNK, 9, OLD});
    assert_int_equal(op->launch.pointers[1].after, 9);
    assert_int_equal(op->scans[op->scan_count - 1].read.end, RIG_MEMORY_SIZE);
    EXPECT(reader, {CHUNK, 9, OLD});
}

#define SCRATCH_STEPS 6

static void scratch_block(void)
{
    struct capture_stream *stream = begin();
    for (int step = 0; step < SCRATCH_STEPS; step++) {
        uint64_t block = hand_out(MIB, 8 * MIB, CAPTURE_BUFFER_PACKED).begin;
        rig_run(stream, rig_launch(block, 0, 0), (struct span){block, block + 100});
        rig_run(stream, rig_launch(0, block + MIB, 0),
                (struct span){block + MIB, block + MIB + 100});
        tensor(MIB, 0);
    }
}

TEST(a_scratch_block_is_read_as_far_as_it_is_written)
{
    struct tape_reader *reader = rig_record(scratch_block, NULL);
    EXPECT(reader, {MIB, 8 * MIB, FRESH});
    for (int work = 1; work < 2 * SCRATCH_STEPS; work++) {
        const struct tape_op *op = expect(reader, NULL, 0);
        const struct tape_pointer *pointer = op->launch.pointers;
        assert_int_equal(pointer->before + pointer->after, 8 * MIB);
        assert_int_equal(!(pointer->flags & TAPE_POINTER_FRESH), work % 2);
        uint64_t read = 0;
        for (uint32_t i = 0; i < op->scan_count; i++)
            read += span_size(op->scans[i].read);
        assert_in_range(read, CHUNK, work < 2 * SCRATCH_STEPS - 2 ? 8 * MIB : 4 * CHUNK);
    }
}

static void stored_addresses(void)
{
    struct capture_stream *stream = begin();
    for (uint64_t i = 0; i < 2; i++) {
        struct span table = tensor(i * MIB + 512, 2 * CHUNK);
        memcpy((void *)(uintptr_t)(table.begin + CHUNK), (uint64_t[]){7, rig_address(i * 64), 9},
               24);
        rig_run(stream, rig_launch(table.begin, 0, 0), NOTHING);
        rig_run(stream, rig_launch(table.begin, 0, 0), NOTHING);
        rig_run(stream, rig_copy(0, table.begin, 2 * CHUNK), NOTHING);
    }
}

TEST(the_portable_digest_reads_all_addresses_alike)
{
    uint64_t words[2 * CHUNK / 8] = {[CHUNK / 8] = 7, DIGEST_ANY_ADDRESS, 9};
    struct tape_reader *reader = rig_record(stored_addresses, NULL);
    struct error error;
    int values = 0;
    for (const struct tape_op *op; tape_next_op(reader, &op, &error) == READ_ITEM;) {
        for (uint32_t i = 0; i < op->value_count; i++, values++) {
            assert_int_equal(op->values[i].portable, digest_value(bytes_of(words, sizeof words)));
            assert_int_not_equal(op->values[i].portable, op->values[i].digest);
        }
    }
    assert_int_equal(values, 6);
}

static const char greeting[] = "as it was at the call";

static void queued_upload(void)
{
    struct capture_work work = rig_copy(rig_address(0), (uintptr_t)greeting, sizeof greeting);
    work.reads_host_later = true;
    rig_run(begin(), work, NOTHING);
}

TEST(a_queued_upload_tells_what_it_was_offered)
{
    const struct tape_op *op = EXPECT(rig_record(queued_upload, NULL), {0, sizeof greeting, 0});
    assert_int_equal(op->copy.offered, digest_value(bytes_of(greeting, sizeof greeting)));
    op = rig_next_work(rig_record(queued_upload, (char *[]){"KERNTAPE_LEVEL=replay", NULL}));
    assert_non_null(op);
    assert_contains(op->stack, "cmocka");
}

static uint32_t line;

static uint32_t context_now(void)
{
    return capture_context(&(struct tape_context){.file = "model.py", .line = line});
}

static uint32_t tensor_at(uint64_t address)
{
    const uint64_t shape = line, stride = 1;
    return address != rig_address(MIB)
               ? 0
               : capture_tensor(&(struct tape_tensor){
                     .type = "u8", .shape = &shape, .strides = &stride, .rank = 1});
}

/* Two equal nodes, between which the framework hands the same address out again. */
static void captured_graph(void)
{
    static const struct capture_context_source source = {.context = context_now,
                                                         .tensor_at = tensor_at};
    capture_set_context_source(&source);
    struct capture_stream *stream = begin();
    struct span input = tensor(0, 100), written[3] = {0};
    struct capture_work works[3];
    for (line = 1; line <= 2; line++) {
        written[line - 1] = tensor(MIB, line);
        works[line - 1] = rig_launch(input.begin, rig_address(MIB), 0);
        capture_note_captured(rig_device, &works[line - 1]);
        tensor(MIB, 0);
    }
    works[2] = rig_launch(hand_out(2 * MIB, 30, CAPTURE_BUFFER_PACKED).begin, 0, 0);
    tensor(MIB, 999);
    rig_run(stream, rig_copy(input.begin, 0, 100), input);
    capture_step_begin();
    rig_run_graph(stream, works, written, 3, 2);
}

TEST(a_node_has_the_bounds_and_context_of_its_capture)
{
    char *options[][2] = {{NULL}, {"KERNTAPE_SERIALIZE=1"}};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        struct tape_reader *reader = rig_record(captured_graph, options[i]);
        rig_next_work(reader);
        for (int execution = 0; execution < 2; execution++) {
            for (uint32_t node = 1; node <= 2; node++) {
                const struct tape_op *op = EXPECT(reader, {0, 100, OLD}, {MIB, node, FRESH});
                assert_int_equal(op->step, 1);
                assert_int_equal(tape_context(reader, op->context)->line, node);
                assert_int_equal(tape_tensor(reader, op->launch.pointers[1].tensor)->shape[0],
                                 node);
            }
            const struct tape_op *op = EXPECT(reader, {2 * MIB, 30, execution ? OLD : FRESH});
            assert_int_equal(op->context, 3);
        }
    }
    struct tape_reader *reader =
        rig_record(captured_graph, (char *[]){"KERNTAPE_NO_CONTEXT=1", NULL});
    for (const struct tape_op *op; (op = rig_next_work(reader));)
        assert_int_equal(op->context, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_are_those_of_their_bytes_wherever_they_lie),
        cmocka_unit_test(a_buffer_is_fresh_once_and_ends_when_it_is_taken_back),
        cmocka_unit_test(what_was_used_outside_the_window_is_not_fresh),
        cmocka_unit_test(an_overrun_shows_in_the_next_tensor),
        cmocka_unit_test(a_sub_buffer_has_a_value_unless_it_may_be_its_parent),
        cmocka_unit_test(a_scratch_block_is_read_as_far_as_it_is_written),
        cmocka_unit_test(the_portable_digest_reads_all_addresses_alike),
        cmocka_unit_test(a_queued_upload_tells_what_it_was_offered),
        cmocka_unit_test(a_node_has_the_bounds_and_context_of_its_capture)};
    return cmocka_run_group_tests(tests, NULL, rig_clean_up);
}
