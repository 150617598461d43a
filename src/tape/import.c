/*
 * A trace keeps the contents of a launch's buffers, but not their addresses. So a buffer is
 * followed by its contents: it is the one that an earlier operation left with the same bytes. Bytes
 * that no operation explains become a new allocation, written by the host.
 */
#include "tape/import.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/file.h"
#include "tape/checksum.h"
#include "tape/import_trace.h"
#include "tape/writer.h"

#define FIRST_ADDRESS ((uint64_t)1 << 40)

struct followed {
    uint64_t address;
    struct bytes contents; /* in the file; null data for zeros */
    uint64_t key;          /* of those */
    uint64_t used_by;      /* the last of the trace's operations that reached it */
    struct tape_blob stored;
};

struct import {
    struct trace trace;
    struct tape_writer *writer;
    struct arena arena;
    ARRAY(struct tape_kernel) kernels; /* as in the trace; the id is 0 until the first launch */
    ARRAY(struct followed) buffers;    /* allocation 1 first */
    struct map by_contents;            /* from (key, n) to the nth buffer with those contents */
    struct map by_address, streams, modules;
    uint64_t step, op_count, launch_count, next_address;
    uint32_t kernel_count;
    bool failed; /* for want of memory */

    /* Of the operation being written. */
    ARRAY(struct tape_scan) scans;
    ARRAY(struct tape_snapshot) snapshots;
    ARRAY(struct tape_pointer) pointers;
};

static struct bytes chunk_at(struct bytes memory, uint64_t offset)
{
    static const uint8_t zeros[DIGEST_CHUNK_SIZE];
    return bytes_of(memory.data ? memory.data + offset : zeros,
                    MIN(memory.size - offset, DIGEST_CHUNK_SIZE));
}

/* Without a `before`, this is the first scan of `after`. */
static struct tape_scan scan_of(uint32_t allocation, const struct bytes *before, struct bytes after)
{
    struct tape_scan scan = {.allocation = allocation, .read = {0, after.size}};
    for (uint64_t at = 0; at < after.size; at += DIGEST_CHUNK_SIZE) {
        struct bytes new = chunk_at(after, at),
                     old = before ? chunk_at(*before, at) : (struct bytes){0};
        if (before && memcmp(old.data, new.data, new.size) == 0)
            continue;
        uint64_t digest = digest_memory(new, at / DIGEST_CHUNK_SIZE);
        scan.changed_chunks++;
        scan.changed = span_hull(scan.changed, (struct span){at, at + new.size});
        scan.after += digest;
        scan.delta += digest - digest_memory(old, at / DIGEST_CHUNK_SIZE);
        uint32_t had[DIGEST_SPECIALS] = {0}, has[DIGEST_SPECIALS] = {0};
        digest_count_specials(old, had);
        digest_count_specials(new, has);
        for (int i = 0; i < DIGEST_SPECIALS; i++) {
            scan.gained[i] += has[i] - MIN(had[i], has[i]);
            scan.held[i] += has[i];
        }
    }
    scan.portable_delta = scan.delta;
    scan.portable_after = scan.after;
    return scan;
}

static void write_op(struct import *import, struct tape_op op)
{
    op.id = ++import->op_count;
    op.device = 1;
    op.scans = import->scans.items;
    op.scan_count = (uint32_t)import->scans.count;
    op.snapshots = import->snapshots.items;
    op.snapshot_count = (uint32_t)import->snapshots.count;
    import->scans.count = import->snapshots.count = 0;
    if (import->failed)
        return;
    tape_write_op(import->writer, &op);
    if (op.snapshot_count)
        tape_write_snapshots(import->writer, &op);
    if (op.status != TAPE_STATUS_UNFINISHED)
        tape_write_result(import->writer, &op);
}

/* Buffers with equal contents form a stack: (key, 0) holds its height. */
static void push_by_contents(struct import *import, uint64_t key, uint32_t allocation)
{
    uint64_t height = map_get(&import->by_contents, map_mix(key, 0)) + 1;
    import->failed |= !map_put(&import->by_contents, map_mix(key, height), allocation) ||
                      !map_put(&import->by_contents, map_mix(key, 0), height);
}

static uint32_t pop_by_contents(struct import *import, uint64_t key)
{
    uint64_t height = map_remove(&import->by_contents, map_mix(key, 0));
    if (height > 1)
        import->failed |= !map_put(&import->by_contents, map_mix(key, 0), height - 1);
    return height ? (uint32_t)map_remove(&import->by_contents, map_mix(key, height)) : 0;
}

/* Adds to the operation being written what it did to the buffer. `after` is absent if unknown. */
static void note_change(struct import *import, uint32_t allocation, struct trace_state after)
{
    if (import->failed)
        return;
    struct followed *buffer = &import->buffers.items[allocation - 1];
    struct tape_snapshot snapshot = {
        allocation, {0, buffer->contents.size}, .before = buffer->stored};
    if (after.present && after.bytes.size == buffer->contents.size) {
        struct tape_scan scan = scan_of(allocation, &buffer->contents, after.bytes);
        import->failed |= !array_push(&import->scans, scan);
        if (scan.changed_chunks || !buffer->stored.key) {
            buffer->stored = tape_write_memory(import->writer, after.bytes);
            buffer->key = checksum_of(after.bytes, 0);
        }
        buffer->contents = after.bytes;
        snapshot.after = buffer->stored;
    }
    push_by_contents(import, buffer->key, allocation);
    import->failed |= !array_push(&import->snapshots, snapshot);
}

static uint32_t allocate(struct import *import, uint64_t size)
{
    struct followed buffer = {import->next_address, bytes_of(NULL, size), .used_by = import->step};
    import->next_address += round_up(size, MIB) + MIB;
    import->failed |= !array_push(&import->buffers, buffer);
    uint32_t id = (uint32_t)import->buffers.count;
    tape_write_allocation(import->writer, &(struct tape_allocation){.id = id,
                                                                    .device = 1,
                                                                    .address = buffer.address,
                                                                    .size = size,
                                                                    .by_handle = true,
                                                                    .filled = true});
    import->failed |= !array_push(&import->scans, scan_of(id, NULL, buffer.contents));
    write_op(import,
             (struct tape_op){TAPE_OP_ALLOC, .allocation = id, .status = TAPE_STATUS_OBSERVED});
    return id;
}

/* The buffer that holds these bytes now, and that this operation has not reached already. */
static uint32_t find_holder(struct import *import, struct bytes contents)
{
    uint64_t key = checksum_of(contents, 0);
    for (uint32_t id; (id = pop_by_contents(import, key));) {
        struct followed *buffer = &import->buffers.items[id - 1];
        if (buffer->key == key && buffer->contents.size == contents.size &&
            buffer->used_by != import->step) {
            buffer->used_by = import->step;
            return id;
        }
    }
    uint32_t id = allocate(import, contents.size);
    note_change(import, id, (struct trace_state){true, contents});
    write_op(import, (struct tape_op){TAPE_OP_HOST_WRITE, .status = TAPE_STATUS_OBSERVED});
    return id;
}

static uint32_t stream_id(struct import *import, uint64_t handle)
{
    if (!map_get(&import->streams, handle))
        import->failed |= !map_put(&import->streams, handle, import->streams.count + 1);
    return (uint32_t)map_get(&import->streams, handle);
}

static const char *keep_text(struct import *import, struct bytes text)
{
    char *copy = arena_take(&import->arena, text.size + 1);
    import->failed |= !copy;
    return copy && text.size ? memcpy(copy, text.data, text.size) : "";
}

static uint32_t module_id(struct import *import, struct bytes source)
{
    struct tape_blob image = tape_write_blob(import->writer, source);
    if (image.key && !map_get(&import->modules, image.key)) {
        import->failed |= !map_put(&import->modules, image.key, import->modules.count + 1);
        tape_write_module(import->writer,
                          &(struct tape_module){(uint32_t)import->modules.count, .image = image,
                                                .origin = "HipInterceptLayer"});
    }
    return (uint32_t)map_get(&import->modules, image.key);
}

static void define_kernel(struct import *import, const struct trace_kernel *listed,
                          struct tape_kernel *kernel)
{
    struct tape_parameter *parameters =
        arena_take(&import->arena, (listed->argument_count + 1) * sizeof *parameters);
    import->failed |= !parameters;
    for (uint32_t i = 0, offset = 0; parameters && i < listed->argument_count; i++) {
        const struct trace_argument *argument =
            &import->trace.arguments.items[listed->first_argument + i];
        uint32_t size = argument->is_pointer ? sizeof(uint64_t) : (uint32_t)argument->element_size;
        parameters[i] = (struct tape_parameter){
            .offset = (uint32_t)round_up(offset, size ? MIN(size & -size, 16) : 1),
            .size = size,
            .kind = argument->is_pointer ? TAPE_PARAMETER_POINTER : TAPE_PARAMETER_SCALAR,
            .name = keep_text(import, argument->name),
            .type = keep_text(import, argument->type),
        };
        offset = parameters[i].offset + size;
    }
    *kernel = (struct tape_kernel){++import->kernel_count,
                                   module_id(import, listed->source),
                                   keep_text(import, listed->name),
                                   true,
                                   parameters,
                                   parameters ? (uint32_t)listed->argument_count : 0};
    tape_write_kernel(import->writer, kernel);
}

static void add_argument(struct import *import, const struct tape_parameter *parameter,
                         struct bytes value, struct buffer *block)
{
    size_t end = parameter->offset + parameter->size;
    if (!buffer_reserve(block, end - block->size + 1))
        return;
    memset(block->data + block->size, 0, end - block->size);
    block->size = end;
    if (value.size && parameter->kind == TAPE_PARAMETER_POINTER) {
        uint32_t id = find_holder(import, value);
        import->failed |= !array_push(
            &import->pointers, (struct tape_pointer){parameter->offset, TAPE_POINTER_ARGUMENT, id,
                                                     .after = value.size});
        if (import->failed)
            return;
        value = bytes_of(&import->buffers.items[id - 1].address, sizeof(uint64_t));
    }
    if (value.size)
        memcpy(block->data + parameter->offset, value.data, MIN(value.size, parameter->size));
}

static void import_launch(struct import *import, const struct trace_op *traced)
{
    struct tape_kernel *kernel = &import->kernels.items[traced->kernel];
    if (!kernel->id)
        define_kernel(import, &import->trace.kernels.items[traced->kernel], kernel);
    struct buffer block = {0};
    import->pointers.count = 0;
    for (uint32_t i = 0; i < kernel->parameter_count; i++)
        add_argument(import, &kernel->parameters[i], traced->arguments[i].before.bytes, &block);
    import->failed |= block.failed;
    for (uint32_t i = 0, next = 0; i < kernel->parameter_count && !import->failed; i++)
        if (kernel->parameters[i].kind == TAPE_PARAMETER_POINTER &&
            traced->arguments[i].before.bytes.size)
            note_change(import, import->pointers.items[next++].allocation,
                        traced->arguments[i].after);

    struct tape_op op = {
        TAPE_OP_LAUNCH,
        .stream = stream_id(import, traced->stream),
        .launch = {.number = ++import->launch_count,
                   .kernel = kernel->id,
                   .shape = {.dimensions = 3, .shared_bytes = traced->shared_bytes},
                   .parameters = buffer_bytes(&block),
                   .pointers = import->pointers.items,
                   .pointer_count = (uint32_t)import->pointers.count},
        .status = traced->finished ? TAPE_STATUS_OBSERVED : TAPE_STATUS_UNFINISHED,
    };
    for (int i = 0; i < 3; i++) {
        op.launch.shape.grid[i] = traced->grid[i];
        op.launch.shape.block[i] = traced->block[i];
    }
    write_op(import, op);
    buffer_free(&block);
}

/* The buffer that a copy or set reached. Its address helps only where the contents agree. */
static uint32_t find_at(struct import *import, uint64_t address, struct trace_state before,
                        uint64_t size)
{
    uint64_t place = map_mix(address, size);
    uint32_t id = (uint32_t)map_get(&import->by_address, place);
    const struct followed *known = id ? &import->buffers.items[id - 1] : NULL;
    if (!known || known->contents.size != size ||
        (before.present && known->key != checksum_of(before.bytes, 0)))
        id = before.present ? find_holder(import, before.bytes) : allocate(import, size);
    import->failed = import->failed || !map_put(&import->by_address, place, id);
    return id;
}

static void import_memory_op(struct import *import, const struct trace_op *traced)
{
    bool is_set = traced->type == TRACE_SET;
    bool to_host = !is_set && traced->direction == TRACE_TO_HOST;
    struct trace_state seen = to_host ? traced->memory.before : traced->memory.after;
    struct tape_place device = {0}, host = {0};
    struct tape_op op = {is_set ? TAPE_OP_SET : TAPE_OP_COPY,
                         .stream = stream_id(import, traced->stream),
                         .status = TAPE_STATUS_UNOBSERVED};
    if (traced->size && seen.bytes.size == traced->size) {
        /* What a set overwrites is most often stale, and no input. */
        device.allocation = find_at(import, to_host ? traced->from : traced->to,
                                    to_host ? seen : (struct trace_state){0}, traced->size);
        note_change(import, device.allocation, seen);
        op.status = TAPE_STATUS_OBSERVED;
    }
    struct tape_extent extent = {traced->size, 1, 1};
    if (is_set)
        op.set = (struct tape_set){device, extent, bytes_of(&traced->value, 1)};
    else
        op.copy =
            (struct tape_copy){to_host ? host : device, to_host ? device : host, .extent = extent};
    write_op(import, op);
}

static bool import_ops(struct import *import, struct error *error)
{
    struct trace *trace = &import->trace;
    if (!array_reserve(&import->kernels, trace->kernels.count))
        return error_no_memory(error);
    memset(import->kernels.items, 0, trace->kernels.count * sizeof *import->kernels.items);
    tape_write_device(import->writer, &(struct tape_device){1, "hip", .name = "unknown"});
    for (import->step = 1; import->step <= trace->op_count && !import->failed; import->step++) {
        struct trace_op op;
        if (!trace_read_op(trace, &op, error))
            return error_prefix(error, "operation %lu of %lu", import->step, trace->op_count);
        if (op.type == TRACE_LAUNCH)
            import_launch(import, &op);
        else if (op.type != TRACE_ALLOC && op.size) /* buffers appear as they are first used */
            import_memory_op(import, &op);
    }
    if (import->failed)
        return error_no_memory(error);
    if (cursor_left(&trace->file))
        return error_set(error, "the trace is damaged: bytes follow its last operation");
    tape_writer_finish(import->writer);
    const char *failure =
        tape_writer_failure(import->writer) ?: tape_writer_blob_failure(import->writer);
    return !failure || error_set(error, "cannot convert the trace: %s", failure);
}

bool tape_import(const char *path, const char *folder, struct error *error)
{
    struct bytes file;
    if (!file_map(path, &file, error))
        return false;
    struct tape_process process = {.recorder = KERNTAPE_VERSION,
                                   .host = "imported",
                                   .rank = TAPE_NO_RANK,
                                   .level = TAPE_LEVEL_FULL,
                                   .flags = TAPE_IMPORTED | TAPE_EXACT | TAPE_SERIALIZED};
    struct import import = {.next_address = FIRST_ADDRESS};
    bool imported = trace_open(&import.trace, file, error) &&
                    (import.writer = tape_writer_create(folder, &process, 0, error)) &&
                    import_ops(&import, error);
    if (import.writer)
        tape_writer_close(import.writer);
    trace_free(&import.trace);
    arena_free(&import.arena);
    array_free(&import.kernels);
    array_free(&import.buffers);
    array_free(&import.scans);
    array_free(&import.snapshots);
    array_free(&import.pointers);
    map_free(&import.by_contents);
    map_free(&import.by_address);
    map_free(&import.streams);
    map_free(&import.modules);
    file_unmap(file);
    return imported || error_prefix(error, "%s", path);
}
