#include "tape/calls_writer.h"

#include <zstd.h>

#include "base/numbers.h"
#include "base/page.h"

#define MAX_NUMBER_BYTES 11 /* with a pointer's tag */

struct encoder {
    struct buffer *out;
    struct call_history *history;
    bool succeeded;
};

/* A call that succeeded has used the start of what it was given, but maybe not all of it. */
static bool is_readable(const struct encoder *encoder, const uint8_t *start, uint64_t size)
{
    uintptr_t first = (uintptr_t)start / SMALLEST_PAGE,
              last = ((uintptr_t)start + size - 1) / SMALLEST_PAGE;
    if (size == 0)
        return true;
    if (first == 0 || last < first)
        return false;
    for (uintptr_t page = first + encoder->succeeded; page <= last; page++)
        if (!page_is_readable((const uint8_t *)(page * SMALLEST_PAGE)))
            return false;
    return true;
}

static inline uint64_t load(const void *place, uint32_t size)
{
    uint64_t wide;
    uint32_t word;
    uint16_t half;
    if (size == 8)
        return memcpy(&wide, place, 8), wide;
    if (size == 4)
        return memcpy(&word, place, 4), word;
    if (size == 2)
        return memcpy(&half, place, 2), half;
    return *(const uint8_t *)place;
}

static const uint8_t *load_pointer(const void *place)
{
    return (const uint8_t *)(uintptr_t)load(place, sizeof(void *));
}

static inline uint64_t relative(struct call_history *history, const struct call_field *field,
                                uint64_t number)
{
    uint64_t *last = call_last_number(history, field), difference = number - *last;
    *last = number;
    return call_zigzag((int64_t)difference);
}

static void put_unread(const struct encoder *encoder, const uint8_t *pointer)
{
    buffer_varint(encoder->out, pointer ? CALL_POINTER_UNREAD : CALL_POINTER_NULL);
    if (pointer)
        buffer_varint(encoder->out, (uintptr_t)pointer);
}

static void put_bytes(const struct encoder *encoder, const uint8_t *data, uint64_t kept,
                      uint64_t whole)
{
    buffer_varint(encoder->out, kept);
    buffer_varint(encoder->out, whole - kept);
    buffer_append(encoder->out, data, kept);
}

/* The text's length, as far as CALL_MAX_TEXT and one more. False if memory ends first. */
static bool measure_text(const struct encoder *encoder, const uint8_t *text, uint64_t *length)
{
    if (!is_readable(encoder, text, 1))
        return false;
    for (*length = 0; *length <= CALL_MAX_TEXT && text[*length];)
        if ((uintptr_t)&text[++*length] % SMALLEST_PAGE == 0 && !page_is_readable(&text[*length]))
            return false;
    return true;
}

static void put_text(const struct encoder *encoder, const uint8_t *text)
{
    uint64_t length;
    if (!measure_text(encoder, text, &length)) {
        put_unread(encoder, text);
        return;
    }
    buffer_varint(encoder->out, CALL_POINTER_READ);
    put_bytes(encoder, text, MIN(length, CALL_MAX_TEXT), length);
}

static void put_struct(const struct encoder *encoder, const struct call_type *type,
                       const uint8_t *base);

static void put_item(const struct encoder *encoder, const struct call_field *field,
                     const uint8_t *place)
{
    enum call_kind kind = field->type->kind;
    if (call_kind_is_number(kind))
        buffer_varint(encoder->out,
                      relative(encoder->history, field, load(place, field->type->size)));
    else if (kind == CALL_STRUCT)
        put_struct(encoder, field->type, place);
    else if (kind == CALL_TEXT)
        put_text(encoder, load_pointer(place));
    else if (kind != CALL_VOID)
        put_bytes(encoder, place, field->type->size, field->type->size);
}

static uint64_t kept_items(const struct call_type *type, uint64_t count)
{
    return MIN(count, type->kind == CALL_CHAR  ? CALL_MAX_TEXT
                      : type->kind > CALL_CHAR ? CALL_MAX_BYTES
                                               : CALL_MAX_ITEMS);
}

static void put_array(const struct encoder *encoder, const struct call_field *field,
                      const uint8_t *start, uint64_t count)
{
    const struct call_type *type = field->type;
    uint64_t kept = kept_items(type, count);
    if (type->kind == CALL_CHAR)
        kept = count = strnlen((const char *)start, kept);
    if (type->kind >= CALL_CHAR) {
        put_bytes(encoder, start, kept, count);
        return;
    }
    buffer_varint(encoder->out, kept);
    buffer_varint(encoder->out, count - kept);
    for (uint64_t i = 0; i < kept; i++)
        put_item(encoder, field, start + i * type->size);
}

static uint64_t counted_length(const struct encoder *encoder, const struct call_type *owner,
                               const struct call_field *field, const uint8_t *base)
{
    uint64_t least = UINT64_MAX;
    for (int i = 0; i < 2 && field->counters[i] != CALL_NO_FIELD; i++) {
        const struct call_field *counter = &owner->fields[field->counters[i]];
        const uint8_t *place = base + counter->offset;
        uint32_t size = counter->type->size;
        if (counter->access != CALL_BY_VALUE)
            place = is_readable(encoder, load_pointer(place), size) ? load_pointer(place) : NULL;
        if (!place)
            continue;
        uint64_t count = load(place, size);
        bool negative = counter->type->kind == CALL_SIGNED && call_sign_extend(count, size) < 0;
        least = MIN(least, negative ? 0 : count);
    }
    return least == UINT64_MAX || least < field->amount ? 0 : least - field->amount;
}

/* Lists of properties are pairs, and only a name can end one. */
static bool measure_pairs(const struct encoder *encoder, const uint8_t *start, uint32_t size,
                          uint64_t *count)
{
    for (*count = 0; *count < CALL_MAX_ITEMS; *count += 2) {
        if (!is_readable(encoder, start, (*count + 1) * size))
            return false;
        if (!load(start + *count * size, size))
            break;
    }
    return true;
}

static void put_target(const struct encoder *encoder, const struct call_type *owner,
                       const struct call_field *field, const uint8_t *base)
{
    const uint8_t *start = load_pointer(base + field->offset);
    uint32_t size = field->type->size;
    uint64_t count = field->length == CALL_FIXED ? field->amount : 1;
    bool wanted = start && (encoder->succeeded || field->access == CALL_INPUT);
    if (wanted && field->length == CALL_COUNTED)
        count = counted_length(encoder, owner, field, base);
    if (wanted && field->length == CALL_ZERO_ENDED)
        wanted = measure_pairs(encoder, start, size, &count);
    if (!wanted || !is_readable(encoder, start, kept_items(field->type, count) * size)) {
        put_unread(encoder, start);
        return;
    }
    buffer_varint(encoder->out, CALL_POINTER_READ);
    if (field->length == CALL_SINGLE)
        put_item(encoder, field, start);
    else
        put_array(encoder, field, start, count);
}

static void put_field(const struct encoder *encoder, const struct call_type *owner,
                      const struct call_field *field, const uint8_t *base)
{
    if (field->selector != CALL_NO_FIELD) {
        const struct call_field *selector = &owner->fields[field->selector];
        if (load(base + selector->offset, selector->type->size) != field->selected)
            return;
    }
    if (field->access != CALL_BY_VALUE)
        put_target(encoder, owner, field, base);
    else if (field->length == CALL_SINGLE)
        put_item(encoder, field, base + field->offset);
    else
        put_array(encoder, field, base + field->offset, field->amount);
}

/* Stores fields for as long as they are plain numbers, and gives the first that is not. */
static inline const struct call_field *store_numbers(const struct encoder *encoder,
                                                     const struct call_field *field,
                                                     const struct call_field *end,
                                                     const uint8_t *base, uint8_t *next)
{
    for (; field < end && field->number_size; field++) {
        const uint8_t *place = base + field->offset;
        if (field->access != CALL_BY_VALUE) {
            place = load_pointer(place);
            if (!encoder->succeeded || (uintptr_t)place < SMALLEST_PAGE)
                break;
            *next++ = CALL_POINTER_READ;
        }
        next =
            store_varint(next, relative(encoder->history, field, load(place, field->number_size)));
    }
    encoder->out->size = (size_t)(next - encoder->out->data);
    return field;
}

static void put_fields_from(const struct encoder *encoder, const struct call_type *type,
                            const struct call_field *field, const uint8_t *base)
{
    struct buffer *out = encoder->out;
    const struct call_field *end = type->fields + type->count;
    while (field < end && buffer_reserve(out, type->count * MAX_NUMBER_BYTES)) {
        field = store_numbers(encoder, field, end, base, out->data + out->size);
        if (field < end)
            put_field(encoder, type, field++, base);
    }
}

static void put_struct(const struct encoder *encoder, const struct call_type *type,
                       const uint8_t *base)
{
    put_fields_from(encoder, type, type->fields, base);
}

static inline uint64_t time_step(struct call_history *history, uint64_t time)
{
    uint64_t step = call_zigzag((int64_t)(time - history->time));
    history->time = time;
    return step;
}

void call_encode(struct call_writer *writer, const struct call_made *call)
{
    const struct call_function *function = call->function;
    const struct call_type *parameters = &function->parameters;
    const struct encoder encoder = {&writer->record, &writer->history, call->status == 0};
    buffer_clear(encoder.out);
    if (!buffer_reserve(encoder.out, (4 + parameters->count) * MAX_NUMBER_BYTES))
        return;
    uint8_t *next = store_varint(encoder.out->data, time_step(encoder.history, call->begin));
    next = store_varint(next, call->end ? call->end - call->begin + 1 : 0);
    next = store_varint(next, function->index * CALL_MAX_TABLES + call->table);
    next = store_varint(next, call_zigzag(call->status));
    const struct call_field *end = parameters->fields + parameters->count;
    const struct call_field *rest =
        store_numbers(&encoder, parameters->fields, end, call->arguments, next);
    if (rest < end)
        put_fields_from(&encoder, parameters, rest, call->arguments);
    if (!function->returns_status)
        put_item(&encoder, &function->result, call->result);
}

void call_encode_untraced(struct call_writer *writer, uint64_t time, const char *name,
                          uint32_t version)
{
    buffer_clear(&writer->record);
    buffer_varint(&writer->record, time_step(&writer->history, time));
    buffer_varint(&writer->record, version);
    buffer_string(&writer->record, name);
}

void call_encode_thread(struct call_writer *writer, uint32_t thread)
{
    buffer_clear(&writer->record);
    buffer_varint(&writer->record, thread);
    writer->history.thread = thread;
}

void call_encode_table(struct call_writer *writer, const struct call_table *table)
{
    struct buffer *record = &writer->record;
    buffer_clear(record);
    if (!buffer_reserve(record, ZSTD_compressBound(table->source.size)))
        return;
    size_t size = ZSTD_compress(record->data, record->capacity, table->source.data,
                                table->source.size, ZSTD_CLEVEL_DEFAULT);
    record->failed = ZSTD_isError(size);
    record->size = record->failed ? 0 : size;
}
