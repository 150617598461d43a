#include "replay/stored_launch.h"
#include "replay/variables.h"

#include <inttypes.h>

/* Kernels read a little past their buffers, which does no harm inside a large allocation. */
#define MARGIN (2 * MIB)
#define SLAB (256 * (uint64_t)DIGEST_CHUNK_SIZE)

bool process_can_run_again(const struct tape_process *process, struct error *error)
{
    return !(process->flags & TAPE_IMPORTED) ||
           error_set(error, "a HipInterceptLayer trace holds no compiled code; record the program "
                            "with kerntape");
}

bool launch_can_run_again(const struct tape_kernel *kernel, const struct tape_op *op,
                          struct error *error)
{
    const struct tape_launch *launch = &op->launch;
    if (op_is_whole_graph(op))
        return error_set(error, "the kernels of a graph with allocation or conditional nodes are "
                                "not on the tape; launch them outside a graph");
    if (!kernel)
        return error_set(error, "the tape does not say which kernel it ran");
    if (tape_launch_lacks_arguments(launch, kernel))
        return error_set(error, "the arguments of %s are unknown", kernel->symbol);
    for (uint32_t i = 0; i < kernel->parameter_count; i++) {
        const struct tape_parameter *parameter = &kernel->parameters[i];
        if (parameter->kind == TAPE_PARAMETER_OPAQUE)
            return error_set(error,
                             "argument %u of %s is a pipe or another object that is not recorded",
                             i, kernel->symbol);
        if ((uint64_t)parameter->offset + parameter->size > launch->parameters.size)
            return error_set(error, "the tape lacks argument %u of %s", i, kernel->symbol);
    }
    return true;
}

/* Reads up to the launch, noting the digest that each variable had when its module was loaded. */
static bool find_launch(struct stored_launch *stored, uint64_t number, struct map *first_digests,
                        struct error *error)
{
    const struct tape_op *op;
    enum read_status status;
    uint64_t last = 0;
    bool after_gap = false;
    while ((status = tape_next_op(stored->view.reader, &op, error)) == READ_ITEM) {
        after_gap |= op->type == TAPE_OP_GAP && op->gap.kind != TAPE_GAP_SNAPSHOT;
        const struct tape_allocation *made =
            op->type == TAPE_OP_ALLOC ? tape_allocation(stored->view.reader, op->allocation) : NULL;
        if (made && made->kind == TAPE_MEMORY_VARIABLE && !after_gap &&
            !variable_note_arrival(first_digests, made, op))
            return error_no_memory(error);
        if (op->type != TAPE_OP_LAUNCH)
            continue;
        if (op->launch.number == number)
            return (stored->op = tape_op_copy(op)) || error_no_memory(error);
        last = MAX(last, op->launch.number);
    }
    return status == READ_END &&
           error_set(error, "no launch %" PRIu64 " is on the tape, whose last is %" PRIu64, number,
                     last);
}

static bool check_snapshots(const struct stored_launch *stored, struct error *error)
{
    const struct tape_op *op = stored->op;
    uint64_t number = op->launch.number;
    if (!op->snapshot_count && (op->launch.pointer_count || !op->stack || !*op->stack))
        return error_set(error,
                         "launch %" PRIu64 " has no snapshot; record again with --launch %" PRIu64,
                         number, number);
    for (uint32_t i = 0; i < op->snapshot_count; i++)
        if (!op->snapshots[i].before.key || (stored->finished && !op->snapshots[i].after.key))
            return error_set(error,
                             "the snapshot of launch %" PRIu64
                             " lacks part of allocation %u; record "
                             "again with more room",
                             number, op->snapshots[i].allocation);
    return true;
}

struct stored_launch_block *stored_launch_block(const struct stored_launch *stored,
                                                uint32_t allocation)
{
    array_each (block, &stored->blocks)
        if (block->allocation->id == allocation)
            return block;
    return NULL;
}

static bool need(struct stored_launch *stored, uint32_t id, struct span part, bool is_pointed_to,
                 struct error *error)
{
    const struct tape_allocation *allocation = tape_allocation(stored->view.reader, id);
    if (!stored_launch_block(stored, id) &&
        !array_push(&stored->blocks, (struct stored_launch_block){.allocation = allocation}))
        return error_no_memory(error);
    struct stored_launch_block *block = stored_launch_block(stored, id);
    struct span whole = {0, allocation->size};
    part = (struct span){round_down(part.begin - MIN(part.begin, MARGIN), DIGEST_CHUNK_SIZE),
                         part.end + MARGIN};
    bool is_whole = allocation->by_handle || tape_is_variable(allocation);
    block->needed = is_whole ? whole : span_hull(block->needed, span_intersect(part, whole));
    block->is_pointed_to |= is_pointed_to;
    block->is_own_variable =
        tape_is_variable(allocation) && allocation->module == stored->kernel->module;
    return true;
}

static void note_stored_pointers(struct stored_launch *stored, struct span variables,
                                 struct bytes memory)
{
    uint64_t word;
    for (size_t at = 0; !span_is_empty(variables) && at + sizeof word <= memory.size;
         at += sizeof word) {
        memcpy(&word, memory.data + at, sizeof word);
        if (word < variables.begin || word >= variables.end)
            continue;
        array_each (block, &stored->blocks)
            block->is_pointed_to |= word - block->allocation->address < block->allocation->size;
    }
}

/* Reads a piece once, to find what the launch wrote in it and which variables it points to. */
static bool survey(struct stored_launch *stored, struct stored_launch_piece *piece,
                   struct span variables, const struct map *first_digests, uint8_t *before,
                   struct error *error)
{
    const struct tape_snapshot *snapshot = piece->snapshot;
    struct stored_launch_block *block = stored_launch_block(stored, snapshot->allocation);
    bool is_variable = tape_is_variable(block->allocation);
    bool changed = stored->finished && snapshot->before.key != snapshot->after.key;
    uint8_t *after = before + SLAB;
    uint64_t digest = 0;
    for (uint64_t at = snapshot->span.begin;
         at < snapshot->span.end && (changed || !span_is_empty(variables)); at += SLAB) {
        struct span slab = {at, MIN(at + SLAB, snapshot->span.end)};
        if (!tape_read_memory(stored->view.reader, snapshot, TAPE_BEFORE, slab, before, error) ||
            (changed &&
             !tape_read_memory(stored->view.reader, snapshot, TAPE_AFTER, slab, after, error)))
            return false;
        note_stored_pointers(stored, variables, bytes_of(before, span_size(slab)));
        if (is_variable)
            digest += digest_memory(bytes_of(before, span_size(slab)), at / DIGEST_CHUNK_SIZE);
        for (uint64_t i = 0; changed && i < span_size(slab); i += DIGEST_CHUNK_SIZE) {
            uint64_t size = MIN(DIGEST_CHUNK_SIZE, span_size(slab) - i);
            if (memcmp(before + i, after + i, size) == 0)
                continue;
            note_stored_pointers(stored, variables, bytes_of(after + i, size));
            piece->written = span_hull(piece->written, (struct span){at + i, at + i + size});
        }
    }
    block->as_loaded =
        is_variable && !changed && variable_is_as_loaded(first_digests, block->allocation, digest);
    return true;
}

/*
 * A variable that is as the loader left it may hold the addresses of functions, which a new load
 * gets right and the tape would not. A library's module also has many that no launch uses.
 * Another module's variable keeps its bytes, since a reproducer loads one module only.
 */
static void drop_untouched_variables(struct stored_launch *stored)
{
    for (size_t i = stored->pieces.count; i-- > 0;) {
        const struct stored_launch_block *block =
            stored_launch_block(stored, stored->pieces.items[i].snapshot->allocation);
        if (block->as_loaded && (block->is_own_variable || !block->is_pointed_to))
            array_remove(&stored->pieces, i);
    }
    for (size_t i = stored->blocks.count; i-- > 0;)
        if (stored->blocks.items[i].as_loaded && !stored->blocks.items[i].is_pointed_to)
            array_remove(&stored->blocks, i);
}

/* What the launch wrote outside its snapshots cannot be checked, but it must not fault. */
static bool need_stray_writes(struct stored_launch *stored, struct error *error)
{
    const struct tape_op *op = stored->op;
    for (uint32_t i = 0; i < op->scan_count; i++) {
        const struct tape_scan *scan = &op->scans[i];
        uint64_t stored_chunks = 0;
        for (uint32_t j = 0; j < op->snapshot_count; j++)
            if (op->snapshots[j].allocation == scan->allocation)
                stored_chunks +=
                    divide_up(span_size(span_intersect(op->snapshots[j].span, scan->changed)),
                              DIGEST_CHUNK_SIZE);
        if (stored_chunks >= scan->changed_chunks)
            continue;
        stored->partly_stored = true;
        if (!need(stored, scan->allocation, scan->changed, true, error))
            return false;
    }
    return true;
}

static bool gather_memory(struct stored_launch *stored, const struct map *first_digests,
                          struct error *error)
{
    const struct tape_op *op = stored->op;
    for (uint32_t i = 0; i < op->launch.pointer_count; i++) {
        const struct tape_pointer *pointer = &op->launch.pointers[i];
        if (!need(stored, pointer->allocation, (struct span){pointer->offset, pointer->offset},
                  true, error))
            return false;
    }
    for (uint32_t i = 0; i < op->snapshot_count; i++) {
        const struct tape_snapshot *snapshot = &op->snapshots[i];
        if (!need(stored, snapshot->allocation, snapshot->span, false, error))
            return false;
        if (!array_push(&stored->pieces, (struct stored_launch_piece){.snapshot = snapshot}))
            return error_no_memory(error);
    }
    if (!need_stray_writes(stored, error))
        return false;
    struct span variables = {0};
    array_each (block, &stored->blocks) {
        uint64_t address = block->allocation->address;
        if (tape_is_variable(block->allocation))
            variables =
                span_hull(variables, (struct span){address, address + block->allocation->size});
    }
    uint8_t *slabs = malloc(2 * SLAB);
    bool surveyed = slabs || error_no_memory(error);
    array_each (piece, &stored->pieces)
        surveyed = surveyed && survey(stored, piece, variables, first_digests, slabs, error);
    free(slabs);
    drop_untouched_variables(stored);
    return surveyed;
}

static bool describe(struct stored_launch *stored, struct error *error)
{
    const struct tape_op *op = stored->op;
    stored->device = tape_device(stored->view.reader, op->device);
    stored->kernel = tape_kernel(stored->view.reader, op->launch.kernel);
    stored->finished = op->status != TAPE_STATUS_FAULTED && op->status != TAPE_STATUS_UNFINISHED;
    for (uint32_t i = 0; i < op->scan_count; i++)
        stored->overlapped |= (op->scans[i].flags & TAPE_SCAN_SHARED) != 0;
    return launch_can_run_again(stored->kernel, op, error) && check_snapshots(stored, error) &&
           (stored->device || error_set(error, "the launch names no device"));
}

static bool find_buffers(struct stored_launch *stored, const struct type_overrides *types,
                         struct error *error)
{
    if (!op_buffers_find(&stored->view, stored->op, types, &stored->buffers, error))
        return false;
    array_each (buffer, &stored->buffers.list)
        if (!op_buffer_guess_type(&stored->view, stored->op, buffer, error))
            return false;
    return true;
}

bool stored_launch_open(struct stored_launch *stored, const struct tape *tape, size_t process,
                        uint64_t launch, const struct type_overrides *types, struct error *error)
{
    *stored = (struct stored_launch){0};
    if (!view_open(&stored->view, tape, process, error) ||
        !process_can_run_again(stored->view.process, error))
        return false;
    struct map first_digests = {0};
    bool opened = find_launch(stored, launch, &first_digests, error) && describe(stored, error) &&
                  gather_memory(stored, &first_digests, error) &&
                  find_buffers(stored, types, error);
    map_free(&first_digests);
    return opened;
}

void stored_launch_close(struct stored_launch *stored)
{
    array_free(&stored->blocks);
    array_free(&stored->pieces);
    op_buffers_free(&stored->buffers);
    free(stored->op);
    view_close(&stored->view);
}
