/* Tables, wrappers and call records, with no runtime. */
#include "support/unit.h"

#include "base/clock.h"
#include "hook/dispatch.h"
#include "hook/ticker.h"
#include "tape/calls_decoder.h"
#include "tape/calls_writer.h"

#define SMALL_TABLE                                                                                \
    "api test status\n"                                                                            \
    "enum status 4 GOOD=0 BAD=-1\n"                                                                \
    "flags mode 4 NONE=0 READ=1 WRITE=2 BOTH=3 FAST=8\n"                                           \
    "struct node 16\n"                                                                             \
    "struct node 16 kind@0:mode count@4:i4 weight@8:f4?kind=1 next@8:<node?kind=2\n"               \
    "function list status items:<u4[count] count:i4 how:mode\n"                                    \
    "function walk x8 first:<node name:text code:<status\n"                                        \
    "function query status size:u8 value:>data[size,used] used:>u8\n"

struct coders {
    struct call_writer writer;
    struct call_decoder decoder;
    struct call_history history;
    struct buffer text;
};

void dispatch_call(__attribute__((unused)) void *arguments, uint64_t *result)
{
    *result = 0;
}

static struct call_table *parse(struct bytes text)
{
    struct error error;
    struct call_table *table = call_table_parse(text, &error);
    assert_ok(table, &error);
    return table;
}

static struct call_table *load(const char *name, const char *amendments)
{
    struct buffer text = {0};
    const char *names[] = {name, amendments};
    for (int i = 0; i < 2 && names[i]; i++) {
        char path[PATH_MAX];
        struct error error;
        struct bytes file;
        assert_ok(path_format(path, &error, TABLES "/%s", names[i]), &error);
        assert_ok(file_map(path, &file, &error), &error);
        buffer_append(&text, file.data, file.size);
        file_unmap(file);
    }
    struct call_table *table = parse(buffer_bytes(&text));
    buffer_free(&text);
    return table;
}

static void release(struct coders *coders)
{
    call_table_free((struct call_table *)coders->decoder.tables[0]);
    array_free(&coders->decoder.values);
    buffer_free(&coders->writer.record);
    buffer_free(&coders->text);
}

static bool decode(struct coders *coders, struct bytes record, struct tape_call *call)
{
    buffer_clear(&coders->text);
    if (!call_decode(&coders->decoder, &coders->history,
                     (struct log_record){CALL_RECORD_CALL, record}, call, NULL))
        return false;
    call_print(&coders->text, call);
    return true;
}

static const char *round_trip(struct coders *coders, const char *name, int status,
                              const uint64_t *arguments, struct tape_call *call)
{
    static const uint64_t result[SHAPE_MAX_RESULT_WORDS] = {0};
    const struct call_function *function = call_table_find(coders->decoder.tables[0], name);
    call_encode(&coders->writer, &(struct call_made){0, function, 5, 7, status, arguments, result});
    assert_true(decode(coders, buffer_bytes(&coders->writer.record), call));
    return (const char *)coders->text.data;
}

#define PRINTED(name, status, ...)                                                                 \
    round_trip(&coders, name, status, (uint64_t[]){__VA_ARGS__}, &(struct tape_call){0})

/* Failed calls with random words for arguments: nearly all pointers are wild. */
TEST(every_row_has_a_wrapper_and_survives_wild_arguments)
{
    const char *files[][2] = {{"cuda.api"},   {"nvrtc.api"},  {"hip.api"},
                              {"hiprtc.api"}, {"opencl.api"}, {"hip.api", "hip5.layouts"}};
    uint64_t seed = 1, arguments[SHAPE_MAX_ARGUMENT_WORDS];
    for (size_t file = 0; file < COUNT_OF(files); file++) {
        const struct call_table *table = load(files[file][0], files[file][1]);
        struct coders coders = {.decoder.tables = {table}};
        for (uint32_t i = 0; i < table->function_count; i++) {
            const struct call_function *function = &table->functions[i];
            struct tape_call call;
            assert_non_null(shape_of(function));
            random_fill(&seed, arguments, sizeof arguments);
            round_trip(&coders, function->name, 1, arguments, &call);
            assert_string_equal(call.function, function->name);
            const struct call_field *field = function->parameters.fields;
            call_value_each (value, call.arguments) {
                if (field->number_size && field->access == CALL_BY_VALUE)
                    assert_int_equal(value->number, call_truncate(arguments[field->offset / 8],
                                                                  field->type->size));
                field++;
            }
            assert_int_equal(field - function->parameters.fields, function->parameters.count);
        }
        release(&coders);
    }
}

TEST(arrays_flags_and_unions)
{
    struct coders coders = {.decoder.tables = {parse(bytes_of_text(SMALL_TABLE))}};
    uint32_t items[100] = {7, 8};
    assert_string_equal(PRINTED("list", 0, (uintptr_t)items, 2, 0),
                        "list(items: [7, 8], count: 2, how: NONE) -> GOOD");
    assert_string_equal(PRINTED("list", -1, (uintptr_t)items, -3, 0x19),
                        "list(items: [], count: -3, how: READ|FAST|0x10) -> BAD");
    assert_contains(PRINTED("list", 0, (uintptr_t)items, 100, 3),
                    ", 0, and 36 more], count: 100, how: BOTH)");

    uint64_t last[] = {1, 0x3fc00000}, first[] = {2, (uintptr_t)last};
    assert_string_equal(PRINTED("walk", 0, (uintptr_t)first, (uintptr_t) "a\\\n", 0),
                        "walk(first: {kind: WRITE, count: 0, next: {kind: READ, count: 0, "
                        "weight: 1.5}}, name: \"a\\\\\\x0a\", code: NULL) -> NULL");
    release(&coders);
}

TEST(untyped_data_is_text_only_when_it_all_reads_so)
{
    struct coders coders = {.decoder.tables = {parse(bytes_of_text(SMALL_TABLE))}};
    char data[16] = "A";
    uint64_t used = 4;
    assert_contains(PRINTED("query", 0, 16, (uintptr_t)data, (uintptr_t)&used), "value: 0x41,");
    assert_contains(PRINTED("query", 0, 2, (uintptr_t)data, (uintptr_t)&used), "value: \"A\",");
    assert_contains(PRINTED("query", 0, 3, (uintptr_t)data, 0), "value: <410000>,");
    release(&coders);
}

TEST(long_text_is_cut)
{
    struct coders coders = {.decoder.tables = {parse(bytes_of_text(SMALL_TABLE))}};
    static char name[3 * CALL_MAX_TEXT];
    memset(name, 'x', sizeof name - 1);
    assert_contains(PRINTED("walk", 0, 0, (uintptr_t)name, 0), "x\"..., code");
    assert_in_range(coders.text.size, CALL_MAX_TEXT, CALL_MAX_TEXT + 100);
    release(&coders);
}

TEST(cut_records_are_refused)
{
    struct coders coders = {.decoder.tables = {parse(bytes_of_text(SMALL_TABLE))}};
    uint64_t node[] = {1, 0};
    PRINTED("walk", 0, (uintptr_t)node, (uintptr_t) "name", 0);
    for (size_t size = 0; size < coders.writer.record.size; size++) {
        coders.history = (struct call_history){0};
        assert_false(
            decode(&coders, bytes_of(coders.writer.record.data, size), &(struct tape_call){0}));
    }
    release(&coders);
}

TEST(bad_tables_are_refused_with_their_cause)
{
    const char *cases[][2] = {
        {"function f void", "names no API"},
        {"api a s\nfunction f s x:what", "unknown type"},
        {"api a s\nfunction f s x:<u4[n]", "unknown field"},
        {"api a s\nenum s 3", "bad size"},
        {"api a s\nstruct s 4", "changes its kind"},
        {"api a s\nstruct t 8 a@0:u4?b=1 b@4:u4", "before its selector"},
        {"api a s\nalias f g", "unknown function"},
        {"api \033[2J s", "not plain text"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error error;
        assert_null(call_table_parse(bytes_of_text(cases[i][0]), &error));
        assert_contains(error.message, cases[i][1]);
    }
}

TEST(a_type_that_holds_itself_is_refused_when_read)
{
    const char *text = "api a s\nstruct t 4\nstruct t 4 a@0:t b@0:t\nfunction f s x:t";
    struct coders coders = {.decoder.tables = {parse(bytes_of_text(text))}};
    assert_false(decode(&coders, bytes_of("\0\0\0\0\0\0", 6), &(struct tape_call){0}));
    release(&coders);
}

TEST(damaged_tables_and_records_do_no_harm)
{
    uint64_t seed = 2, decoded = 0;
    for (int round = 0; round < 3000; round++) {
        char text[] = SMALL_TABLE;
        for (int i = 0; i < 2; i++)
            text[random_next(&seed) % (sizeof text - 1)] = text[random_next(&seed) % sizeof text];
        struct coders coders = {.decoder.tables = {call_table_parse(bytes_of_text(text), NULL)}};
        for (int i = 0; i < 20; i++) {
            uint8_t record[32];
            for (size_t j = 0; j < sizeof record; j++)
                record[j] = random_next(&seed) % 3;
            record[2] *= CALL_MAX_TABLES;
            decoded += decode(&coders, bytes_of(record, sizeof record), &(struct tape_call){0});
        }
        release(&coders);
    }
    assert_true(decoded > 1000);
}

TEST(the_ticker_keeps_to_the_clock)
{
    struct ticker ticker = {0};
    for (uint64_t start = clock_now(), before = start; before < start + 20 * MILLISECOND;) {
        uint64_t now = ticker_now(&ticker), after = clock_now();
        assert_in_range(now, before - 2 * MICROSECOND, after + 2 * MICROSECOND);
        before = after;
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_row_has_a_wrapper_and_survives_wild_arguments),
        cmocka_unit_test(arrays_flags_and_unions),
        cmocka_unit_test(untyped_data_is_text_only_when_it_all_reads_so),
        cmocka_unit_test(long_text_is_cut),
        cmocka_unit_test(cut_records_are_refused),
        cmocka_unit_test(bad_tables_are_refused_with_their_cause),
        cmocka_unit_test(a_type_that_holds_itself_is_refused_when_read),
        cmocka_unit_test(damaged_tables_and_records_do_no_harm),
        cmocka_unit_test(the_ticker_keeps_to_the_clock),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
