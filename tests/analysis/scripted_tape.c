/*
 * scripted_tape TAPE: writes one process from the JSON lines that script.py gives on stdin. It
 * keeps the memory and scans it as a device would, so that write sets follow from real bytes.
 */
#include <jansson.h>
#include <stdio.h>

#include "base/arena.h"
#include "base/array.h"
#include "tape/writer.h"

struct chunk_state {
    uint64_t digest, portable;
    uint32_t specials[DIGEST_SPECIALS];
    bool written; /* since it was last scanned */
};

struct memory {
    struct tape_allocation tape;
    uint8_t *bytes;
    struct chunk_state *chunks;
};

static struct tape_writer *writer;
static struct arena arena;
static ARRAY(struct memory) memories;
static uint64_t start_time;

#define FIELD(key) json_object_get(line, key)
#define NUMBER(key) json_integer_value(FIELD(key))
#define ITEM(index) json_integer_value(json_array_get(item, index))

static void *take(size_t size)
{
    void *room = arena_take(&arena, size + 1);
    if (!room)
        abort();
    return room;
}

/* Bytes and text come as hexadecimal, so that they may be anything. A NUL follows them. */
static struct bytes bytes_from(const json_t *hex)
{
    const char *digits = json_string_value(hex);
    size_t size = json_string_length(hex) / 2;
    uint8_t *bytes = take(size);
    for (size_t i = 0; i < 2 * size; i++)
        bytes[i / 2] = (uint8_t)(bytes[i / 2] << 4 | (digits[i] - (digits[i] > '9' ? 87 : '0')));
    return bytes_of(bytes, size);
}

static const char *text_from(const json_t *hex)
{
    return (const char *)bytes_from(hex).data;
}

static struct memory *memory_of(uint32_t id)
{
    if (!id || id > memories.count)
        abort();
    return &memories.items[id - 1];
}

static const struct tape_allocation *memory_at(uint64_t word)
{
    for (size_t n = 0; word >> 40 && !(word >> 47) && n < memories.count; n++)
        if (word - memories.items[n].tape.address <= memories.items[n].tape.size)
            return &memories.items[n].tape;
    return NULL;
}

static uint64_t portable_digest(struct bytes chunk, uint64_t digest)
{
    for (size_t i = 0; i < chunk.size / sizeof(uint64_t); i++) {
        uint64_t word;
        memcpy(&word, chunk.data + i * sizeof word, sizeof word);
        const struct tape_allocation *to = memory_at(word);
        if (to)
            digest += digest_word(digest_portable_word(word - to->address, to->size), i) -
                      digest_word(word, i);
    }
    return digest;
}

static void scan_chunk(struct tape_scan *scan, struct span span)
{
    const struct memory *memory = memory_of(scan->allocation);
    struct chunk_state *old = &memory->chunks[span.begin / DIGEST_CHUNK_SIZE];
    if (old->digest && !old->written)
        return;
    old->written = false;
    struct bytes chunk = bytes_of(memory->bytes + span.begin, span_size(span));
    struct chunk_state new = {.digest = digest_chunk(chunk)};
    if (new.digest == old->digest)
        return;
    new.portable = portable_digest(chunk, new.digest);
    digest_count_specials(chunk, new.specials);
    uint64_t weight = digest_chunk_weight(span.begin / DIGEST_CHUNK_SIZE);
    scan->changed_chunks++;
    scan->changed = span_hull(scan->changed, span);
    scan->after += new.digest *weight;
    scan->delta += (new.digest - old->digest) * weight;
    scan->portable_after += new.portable *weight;
    scan->portable_delta += (new.portable - old->portable) * weight;
    for (size_t i = 0; i < DIGEST_SPECIALS; i++) {
        scan->gained[i] += new.specials[i] - MIN(new.specials[i], old->specials[i]);
        scan->held[i] += new.specials[i];
    }
    *old = new;
}

static void scan_all(const json_t *list, struct tape_op *op)
{
    struct tape_scan *scans = take(json_array_size(list) * sizeof *scans);
    op->scans = scans;
    for (const json_t *item; (item = json_array_get(list, op->scan_count)); op->scan_count++) {
        struct tape_scan *scan = &scans[op->scan_count];
        *scan = (struct tape_scan){ITEM(0), ITEM(3), .read = {ITEM(1), ITEM(2)}};
        for (uint64_t at = scan->read.begin; at < scan->read.end; at += DIGEST_CHUNK_SIZE)
            scan_chunk(scan, (struct span){at, MIN(at + DIGEST_CHUNK_SIZE, scan->read.end)});
    }
}

static struct tape_value measure(const json_t *item)
{
    struct tape_value value = {ITEM(0), ITEM(1), ITEM(2), .size = ITEM(3)};
    struct bytes bytes = bytes_of(memory_of(value.allocation)->bytes + value.offset, value.size);
    value.digest = value.portable = digest_value(bytes);
    for (size_t i = 0; i < bytes.size / sizeof(uint64_t); i++) {
        uint64_t word;
        memcpy(&word, bytes.data + i * sizeof word, sizeof word);
        if (memory_at(word))
            value.portable += digest_value_word(DIGEST_ANY_ADDRESS, i) - digest_value_word(word, i);
    }
    digest_count_specials(bytes, value.specials);
    return value;
}

static void write_all(const json_t *list)
{
    const json_t *item;
    for (size_t i = 0; (item = json_array_get(list, i)); i++) {
        struct memory *memory = memory_of(ITEM(0));
        struct bytes bytes = bytes_from(json_array_get(item, 2));
        struct span span = {ITEM(1), ITEM(1) + bytes.size};
        if (span.end > memory->tape.size)
            abort();
        memcpy(memory->bytes + span.begin, bytes.data, bytes.size);
        for (uint64_t n = span.begin / DIGEST_CHUNK_SIZE; n * DIGEST_CHUNK_SIZE < span.end; n++)
            memory->chunks[n].written = true;
    }
}

static struct tape_blob store(const struct tape_snapshot *snapshot)
{
    const uint8_t *bytes = memory_of(snapshot->allocation)->bytes + snapshot->span.begin;
    return tape_write_memory(writer, bytes_of(bytes, span_size(snapshot->span)));
}

static struct tape_launch launch_from(const json_t *line)
{
    const json_t *item = FIELD("shape");
    struct tape_pointer *pointers = take(json_array_size(FIELD("pointers")) * sizeof *pointers);
    struct tape_launch launch = {
        .number = NUMBER("number"),
        .kernel = NUMBER("kernel"),
        .shape = {{ITEM(0), ITEM(1), ITEM(2)}, {ITEM(3), 1, 1}, .shared_bytes = ITEM(4)},
        .parameters = bytes_from(FIELD("parameters")),
        .pointers = pointers,
    };
    while ((item = json_array_get(FIELD("pointers"), launch.pointer_count)))
        pointers[launch.pointer_count++] =
            (struct tape_pointer){ITEM(0), ITEM(1), ITEM(2), ITEM(3), ITEM(4), .after = ITEM(5)};
    return launch;
}

static struct tape_place place_from(const json_t *item)
{
    return (struct tape_place){.allocation = ITEM(0), .offset = ITEM(1), .row_pitch = ITEM(2)};
}

static void describe(const json_t *line, struct tape_op *op)
{
    struct tape_extent extent = {NUMBER("size"), NUMBER("rows") ?: 1, 1};
    if (op->type == TAPE_OP_LAUNCH)
        op->launch = launch_from(line);
    else if (op->type == TAPE_OP_COPY)
        op->copy = (struct tape_copy){place_from(FIELD("to")), place_from(FIELD("source")),
                                      .extent = extent};
    else if (op->type == TAPE_OP_SET)
        op->set = (struct tape_set){place_from(FIELD("to")), extent, bytes_from(FIELD("pattern"))};
    else if (op->type == TAPE_OP_SWEEP)
        op->sweep = (struct tape_sweep){NUMBER("why"), NUMBER("since"), NUMBER("first"),
                                        .last_launch = NUMBER("last")};
    else if (op->type == TAPE_OP_GAP)
        op->gap = (struct tape_gap){NUMBER("why"), text_from(FIELD("reason"))};
    else
        op->allocation = NUMBER("allocation");
}

static void add_op(const json_t *line)
{
    struct tape_snapshot *snapshots = take(json_array_size(FIELD("stores")) * sizeof *snapshots);
    struct tape_op op = {.type = NUMBER("type"),
                         .id = NUMBER("id"),
                         .time = start_time + 1000 * NUMBER("id"),
                         .thread = NUMBER("thread"),
                         .device = 1,
                         .stream = NUMBER("stream"),
                         .range = NUMBER("range"),
                         .graph = NUMBER("graph"),
                         .node = NUMBER("node"),
                         .context = NUMBER("context"),
                         .step = NUMBER("step"),
                         .status = NUMBER("status"),
                         .fault = text_from(FIELD("fault")),
                         .snapshots = snapshots};
    describe(line, &op);
    if (FIELD("offered"))
        op.copy.offered = digest_value(bytes_from(FIELD("offered")));
    tape_write_op(writer, &op);
    for (const json_t *item; (item = json_array_get(FIELD("stores"), op.snapshot_count));) {
        struct tape_snapshot *snapshot = &snapshots[op.snapshot_count++];
        *snapshot = (struct tape_snapshot){.allocation = ITEM(0), .span = {ITEM(1), ITEM(2)}};
        snapshot->before = store(snapshot);
    }
    write_all(FIELD("writes"));
    scan_all(FIELD("scans"), &op);
    struct tape_value *values = take(json_array_size(FIELD("values")) * sizeof *values);
    op.values = values;
    for (const json_t *item; (item = json_array_get(FIELD("values"), op.value_count));)
        values[op.value_count++] = measure(item);
    for (uint32_t i = 0; op.scan_count && i < op.snapshot_count; i++)
        snapshots[i].after = store(&snapshots[i]);
    if (op.snapshot_count)
        tape_write_snapshots(writer, &op);
    if (op.status != TAPE_STATUS_UNFINISHED)
        tape_write_result(writer, &op);
}

static void add_kernel(const json_t *line)
{
    struct tape_parameter *list = take(json_array_size(FIELD("parameters")) * sizeof *list);
    struct tape_kernel kernel = {.id = NUMBER("id"),
                                 .module = NUMBER("module"),
                                 .symbol = text_from(FIELD("symbol")),
                                 .layout_known = true,
                                 .parameters = list};
    for (const json_t *item; (item = json_array_get(FIELD("parameters"), kernel.parameter_count));)
        list[kernel.parameter_count++] =
            (struct tape_parameter){ITEM(0),
                                    ITEM(1),
                                    ITEM(2),
                                    ITEM(3),
                                    text_from(json_array_get(item, 4)),
                                    text_from(json_array_get(item, 5))};
    tape_write_kernel(writer, &kernel);
}

static void add_allocation(const json_t *line)
{
    uint64_t size = NUMBER("size");
    struct memory memory = {{.id = NUMBER("id"),
                             .device = 1,
                             .kind = NUMBER("kind"),
                             .address = NUMBER("address"),
                             .size = size,
                             .filled = NUMBER("filled"),
                             .name = text_from(FIELD("name"))},
                            take(size),
                            take(divide_up(size, DIGEST_CHUNK_SIZE) * sizeof *memory.chunks)};
    memset(memory.bytes, (int)NUMBER("byte"), size);
    tape_write_allocation(writer, &memory.tape);
    if (!array_push(&memories, memory))
        abort();
}

static void begin(const char *folder, const json_t *line)
{
    struct error error;
    start_time = NUMBER("start");
    struct tape_process process = {.recorder = "script",
                                   .host = "node",
                                   .command = text_from(FIELD("command")),
                                   .pid = NUMBER("pid"),
                                   .rank = (int32_t)NUMBER("rank"),
                                   .level = NUMBER("level"),
                                   .fill = (int32_t)NUMBER("fill"),
                                   .flags = NUMBER("flags"),
                                   .start_time = start_time,
                                   .start_date = start_time};
    writer = tape_writer_create(folder, &process, 0, &error);
    if (!writer) {
        fprintf(stderr, "%s\n", error.message);
        exit(1);
    }
    tape_write_device(writer, &(struct tape_device){1, text_from(FIELD("runtime")), "GPU", "", 0});
}

static void follow(const char *folder, const json_t *line)
{
    const char *what = json_string_value(FIELD("do"));
    if (strcmp(what, "begin") == 0)
        begin(folder, line);
    else if (strcmp(what, "module") == 0)
        tape_write_module(writer, &(struct tape_module){
                                      .id = NUMBER("id"),
                                      .image = tape_write_blob(writer, bytes_from(FIELD("image"))),
                                  });
    else if (strcmp(what, "kernel") == 0)
        add_kernel(line);
    else if (strcmp(what, "allocation") == 0)
        add_allocation(line);
    else if (strcmp(what, "range") == 0)
        tape_write_range(writer, &(struct tape_range){.id = NUMBER("id"),
                                                      .parent = NUMBER("parent"),
                                                      .name = text_from(FIELD("name"))});
    else if (strcmp(what, "context") == 0)
        tape_write_context(writer,
                           &(struct tape_context){NUMBER("id"), NUMBER("phase"),
                                                  .operator_name = text_from(FIELD("operator"))});
    else if (strcmp(what, "wait") == 0)
        tape_write_order(writer, &(struct tape_order){
                                     NUMBER("stream"),
                                     &(struct tape_precedent){NUMBER("other"), NUMBER("op")}, 1});
    else if (strcmp(what, "release") == 0)
        tape_write_release(
            writer, &(struct tape_release){NUMBER("allocation"), NUMBER("offset"), NUMBER("size")});
    else if (strcmp(what, "write") == 0)
        write_all(FIELD("writes"));
    else if (strcmp(what, "op") == 0)
        add_op(line);
    else
        tape_writer_finish(writer);
}

int main(int argc, char **argv)
{
    for (json_t *line; argc == 2 && (line = json_loadf(stdin, JSON_DISABLE_EOF_CHECK, NULL));) {
        follow(argv[1], line);
        json_decref(line);
    }
    bool failed = !writer || tape_writer_failure(writer);
    tape_writer_close(writer);
    array_free(&memories);
    arena_free(&arena);
    return failed;
}
