#include "capture/reach.h"

#include "capture/lessons.h"
#include "capture/links.h"
#include "capture/memory.h"

/* Most of an arena is never used. Beyond this much past its highest write, only sweeps read it. */
#define BEYOND_FRONTIER GIB
#define MAX_LINK_DEPTH 3
#define MAX_POINTERS 4096
#define LARGEST_NEIGHBOUR (64 * MIB)

#define PUSH(op, array, ...) ((op)->incomplete |= !array_push(&(op)->array, __VA_ARGS__))

struct planner {
    struct capture_op *op;
    enum reach_mode mode;
    bool in_graph;
    struct lesson_keys keys;
    uint32_t position; /* of the pointer whose links are being followed */
};

static bool can_be_read(const struct allocation *allocation)
{
    return allocation->followed && !allocation->arriving && !allocation->freeing &&
           !allocation->freed;
}

static struct span widen_to_chunks(struct span offsets)
{
    return (struct span){round_down(offsets.begin, DIGEST_CHUNK_SIZE),
                         round_up(offsets.end, DIGEST_CHUNK_SIZE)};
}

void reach_add_range(struct capture_op *op, struct allocation *allocation, struct span offsets)
{
    offsets = span_intersect(widen_to_chunks(offsets), (struct span){0, allocation->tape.size});
    if (span_is_empty(offsets) || !can_be_read(allocation))
        return;
    /* Another device's memory is not read here. It is listed last, so that a sweep follows. */
    bool own = allocation->device == op->stream->device;
    struct scanner_range range = {&allocation->region, offsets};
    if ((own && op->scanned == SCANNER_MAX_RANGES) ||
        !array_insert(&op->ranges, own ? op->scanned : op->ranges.count, range))
        op->incomplete = true;
    else
        op->scanned += own;
}

/* Chunks count from an allocation's start. Mappings are aligned alike, so any of them will do. */
static void add_claim(struct capture_op *op, const struct allocation *allocation,
                      struct claim claim)
{
    struct span extent = memory_extent(allocation);
    claim.span = span_intersect(claim.span, extent);
    if (span_is_empty(claim.span))
        return;
    struct span chunks = widen_to_chunks(
        (struct span){claim.span.begin - extent.begin, claim.span.end - extent.begin});
    claim.span =
        (struct span){extent.begin + chunks.begin, MIN(extent.begin + chunks.end, extent.end)};
    claim.cut = claim.span.begin;
    if (claim.lesson && !claim.bounded)
        claim.cut = extent.begin + round_down(claim.pointer - extent.begin, DIGEST_CHUNK_SIZE);
    PUSH(op, claims, claim);
}

static void add_ranges(struct capture_op *op, struct span addresses)
{
    for (size_t i = span_is_empty(addresses) ? SIZE_MAX : memory_index_from(addresses.begin);
         i < recorder.allocations.count &&
         recorder.allocations.items[i]->tape.address < addresses.end;
         i++) {
        struct allocation *allocation = recorder.allocations.items[i];
        struct span part = span_intersect(addresses, allocation_addresses(allocation));
        uint64_t base = allocation->tape.address;
        reach_add_range(op, allocation, (struct span){part.begin - base, part.end - base});
    }
}

static void sort_claims(struct claim *claims, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        struct claim moved = claims[i];
        size_t place = i;
        for (; place && claims[place - 1].cut > moved.cut; place--)
            claims[place] = claims[place - 1];
        claims[place] = moved;
    }
}

/*
 * Turns claims into ranges that do not overlap. Where memory has no known bounds, a range ends at
 * the next pointer, so that each change tells of the pointer before it.
 */
static void settle_claims(struct capture_op *op)
{
    struct claim *claims = op->claims.items;
    size_t count = op->claims.count;
    sort_claims(claims, count);
    uint64_t lowest = UINT64_MAX;
    for (size_t i = count; i-- > 0;)
        claims[i].lowest = lowest = MIN(lowest, claims[i].span.begin);

    uint64_t done = 0, wanted = 0;
    for (size_t i = 0, next; i < count; i = next) {
        uint32_t first_range = op->scanned;
        for (next = i; next < count && claims[next].cut == claims[i].cut; next++)
            wanted = MAX(wanted, claims[next].span.end);
        add_ranges(op, (struct span){MAX(done, claims[i].lowest), claims[i].cut});
        done = wanted;
        if (next < count)
            done = claims[next].lowest < wanted ? claims[next].cut : wanted;
        add_ranges(op, (struct span){claims[i].cut, done});
        for (size_t same = i; same < next; same++) {
            claims[same].first_range = first_range;
            claims[same].end_range = op->scanned;
        }
    }
}

static bool is_reached(const struct capture_op *op, struct span addresses)
{
    array_each (claim, &op->claims)
        if (span_contains(claim->span, addresses))
            return true;
    return false;
}

/* A stale word can point anywhere in an arena, so one far out must not bring in all before it. */
static struct span unbounded_buffer(const struct allocation *allocation, uint64_t address)
{
    struct span buffer = memory_extent(allocation);
    if (allocation->tape.size <= BEYOND_FRONTIER || allocation->lent || recorder.options.exact)
        return buffer;
    uint64_t frontier = allocation->tape.address + allocation->frontier;
    if (address > frontier + BEYOND_FRONTIER)
        buffer.begin = address;
    buffer.end = MIN(buffer.end, MAX(frontier, address) + BEYOND_FRONTIER);
    return buffer;
}

/* A pointer that is not `certain` is only read behind, and stays off the tape. */
static void add_pointer(struct planner *planner, uint64_t address, uint32_t position,
                        uint32_t flags, bool certain)
{
    struct capture_op *op = planner->op;
    struct allocation *allocation = memory_find_pointer(address);
    if (!allocation || op->claims.count >= MAX_POINTERS)
        return;
    struct buffer_bounds *bounds =
        planner->in_graph ? NULL : memory_find_buffer(allocation, address);
    struct span buffer = bounds ? bounds->addresses : unbounded_buffer(allocation, address);
    bool indirect = flags & TAPE_POINTER_INDIRECT;
    if (indirect && is_reached(op, buffer))
        return;
    if (certain) {
        PUSH(op, addresses, address);
        PUSH(op, pointers,
             (struct tape_pointer){position, flags | (bounds ? TAPE_POINTER_BOUNDED : 0),
                                   allocation->tape.id, address - allocation->tape.address,
                                   address - buffer.begin, .after = buffer.end - address});
    }
    if (!device_is_read(op->stream->device))
        return;
    struct claim claim = {.span = buffer, .pointer = address, .bounded = bounds != NULL};
    /* The host may have written any of its own memory, and a table's targets move about. */
    bool whole = indirect || allocation->lent || allocation_is_host_visible(allocation);
    if (recorder.options.exact && planner->mode == REACH_LEARNED)
        claim.span = memory_extent(allocation);
    else if (planner->mode == REACH_LEARNED && !whole)
        lessons_apply(&claim, planner->keys, position, bounds && !bounds->used);
    add_claim(op, allocation, claim);
}

static void add_target(void *planner, uint64_t target, bool certain)
{
    struct planner *of = planner;
    add_pointer(of, target, of->position, TAPE_POINTER_INDIRECT,
                certain && of->op->parameters.size >= sizeof target);
}

/* Where a table can be that a pointer leads to. */
static struct span table_span(const struct tape_pointer *pointer, uint64_t address)
{
    if (pointer->flags & TAPE_POINTER_BOUNDED ||
        pointer->before + pointer->after <= LINKS_LARGEST_TABLE)
        return (struct span){address - pointer->before, address + pointer->after};
    return (struct span){address, address + MIN(pointer->after, DIGEST_CHUNK_SIZE / 4)};
}

static void follow_links(struct planner *planner)
{
    struct capture_op *op = planner->op;
    for (size_t depth = 0, i = 0; depth < MAX_LINK_DEPTH && !op->incomplete; depth++) {
        for (size_t end = op->pointers.count; i < end && !op->incomplete; i++) {
            uint64_t address = op->addresses.items[i];
            planner->position = op->pointers.items[i].position;
            links_visit(memory_find_pointer(address), table_span(&op->pointers.items[i], address),
                        add_target, planner);
        }
    }
}

/* Where two allocations touch, a struct's pointer to the second may mark the end of the first. */
static void add_buffer_before(struct planner *planner, uint64_t address)
{
    const struct allocation *after = memory_find(address), *before = memory_find(address - 1);
    if (after && before && before != after && before->tape.size <= LARGEST_NEIGHBOUR &&
        !after->buffers.count && !after->module)
        add_pointer(planner, address - 1, 0, TAPE_POINTER_INDIRECT, false);
}

static void find_pointers(struct planner *planner)
{
    const struct tape_kernel *layout = &planner->op->kernel->layout;
    struct bytes block = buffer_bytes(&planner->op->parameters);
    const struct tape_parameter *parameter = layout->parameters;
    const struct tape_parameter *end = parameter + layout->parameter_count;
    struct span bounds = memory_bounds();
    for (uint32_t position = 0; position + sizeof(uint64_t) <= block.size;
         position += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, block.data + position, sizeof word);
        if (word - bounds.begin >= span_size(bounds))
            continue;
        while (parameter < end && parameter->offset < position)
            parameter++;
        bool whole =
            parameter < end && parameter->offset == position && parameter->size == sizeof word;
        if (!whole ||
            (parameter->kind != TAPE_PARAMETER_LOCAL && parameter->kind != TAPE_PARAMETER_OPAQUE))
            add_pointer(planner, word, position, whole ? TAPE_POINTER_ARGUMENT : 0, true);
        if (!whole && (planner->mode != REACH_LEARNED || recorder.options.exact))
            add_buffer_before(planner, word);
    }
}

static void add_variables(struct planner *planner)
{
    struct capture_op *op = planner->op;
    const struct capture_module *module = op->kernel->module;
    if (!module)
        return;
    planner->position = 0;
    bool all = planner->mode != REACH_LEARNED || recorder.options.exact ||
               !lessons_skip_variables(op->kernel);
    struct allocation **variables = all ? module->variables.items : module->written_variables.items;
    size_t count = all ? module->variables.count : module->written_variables.count;
    for (size_t i = 0; i < count; i++) {
        struct allocation *variable = variables[i];
        if (variable->device != op->stream->device)
            continue;
        add_claim(op, variable, (struct claim){.span = allocation_addresses(variable)});
        if (variable->links.count || variable->holds)
            links_visit(variable, allocation_addresses(variable), add_target, planner);
    }
}

static void mark_buffers_used(const struct capture_op *op)
{
    for (size_t i = 0; !op->incomplete && i < op->pointers.count; i++) {
        uint64_t address = op->addresses.items[i];
        if (op->pointers.items[i].flags & TAPE_POINTER_BOUNDED)
            memory_find_buffer(memory_find_pointer(address), address)->used = true;
    }
}

void reach_pack_parameters(struct buffer *block, const struct capture_launch *launch)
{
    const struct tape_kernel *layout = &launch->kernel->layout;
    buffer_clear(block);
    if (!layout->layout_known) {
        buffer_append(block, launch->packed.data, launch->arguments ? 0 : launch->packed.size);
        return;
    }
    if (!buffer_reserve(block, launch->kernel->block_size))
        return;
    block->size = launch->kernel->block_size;
    memset(block->data, 0, block->size);
    for (uint32_t i = 0; i < layout->parameter_count; i++) {
        const struct tape_parameter *parameter = &layout->parameters[i];
        struct bytes value = {0};
        if (launch->arguments && launch->arguments[i])
            value = bytes_of(launch->arguments[i], parameter->size);
        else if (!launch->arguments && parameter->offset < launch->packed.size)
            value = bytes_of(launch->packed.data + parameter->offset,
                             MIN(parameter->size, launch->packed.size - parameter->offset));
        if (value.data)
            memcpy(block->data + parameter->offset, value.data, value.size);
    }
}

static void plan_launch(struct planner *planner, const struct capture_launch *launch)
{
    struct capture_op *op = planner->op;
    struct tape_launch *tape = &op->tape.launch;
    op->kernel = launch->kernel;
    reach_pack_parameters(&op->parameters, launch);
    op->incomplete |= op->parameters.failed;
    tape->kernel = op->kernel->layout.id;
    tape->shape = launch->shape;
    tape->parameters = buffer_bytes(&op->parameters);
    tape->attributes = launch->attributes;
    tape->attribute_count = launch->attribute_count;

    if (device_is_read(op->stream->device))
        planner->keys = lessons_keys(op, planner->in_graph);
    find_pointers(planner);
    if (device_is_read(op->stream->device)) {
        for (uint32_t i = 0; i < launch->indirect_count; i++)
            add_target(planner, launch->indirect[i], true);
        add_variables(planner);
        follow_links(planner);
        mark_buffers_used(op);
    }
    tape->pointers = op->pointers.items;
    tape->pointer_count = op->pointers.count;
    /* With no layout, there is no telling where its pointers are. */
    if (!op->kernel->layout.layout_known && !op->parameters.size)
        op->reads_everything = true;
}

static struct tape_place describe_place(const struct capture_place *place,
                                        struct allocation **memory)
{
    *memory = memory_find(place->address);
    return (struct tape_place){*memory ? (*memory)->tape.id : 0,
                               *memory ? place->address - (*memory)->tape.address : 0,
                               place->row_pitch, place->slice_pitch};
}

/* Pinned memory that only takes copies is never read: it is slow, and holds nothing new. */
static void claim_place(struct capture_op *op, struct allocation *memory, uint64_t address,
                        uint64_t size)
{
    if (!memory || memory->tape.kind == TAPE_MEMORY_PINNED || !device_is_read(op->stream->device))
        return;
    uint64_t end = address + MIN(size, memory_extent(memory).end - address);
    memory_note_write(memory, end - memory->tape.address);
    add_claim(op, memory, (struct claim){.span = {address, end}});
}

static void plan_copy(struct capture_op *op, const struct capture_copy *copy)
{
    struct tape_copy *tape = &op->tape.copy;
    struct allocation *to, *from;
    *tape = (struct tape_copy){describe_place(&copy->to, &to), describe_place(&copy->from, &from),
                               .extent = copy->extent};
    uint64_t size = tape_place_size(&tape->from, tape->extent);
    claim_place(op, to, copy->to.address, tape_place_size(&tape->to, tape->extent));
    if (op->stores_before && !op->claims.count) {
        claim_place(op, from, copy->from.address, size);
        op->stores_after = false;
    }
    if (!to || !device_is_read(op->stream->device))
        return;
    /* An unmap's bytes may be in place already, and would be taken for a write before it. */
    op->stores_before &= !to->lent || allocation_is_host_visible(to);
    op->stores_after |= recorder.options.level >= TAPE_LEVEL_REPLAY && op->claims.count &&
                        (!from || allocation_is_host_visible(from) || from->lent);
    op->destination = copy->to.address;
    bool readable = copy->from.on_host ||
                    (from && from->tape.kind == TAPE_MEMORY_PINNED && !from->tape.by_handle);
    if (!readable)
        links_note_copy(copy->to.address, copy->from.address, size);
    else if (size == tape->extent.width && size <= LINKS_LARGEST_TABLE && !to->tape.by_handle)
        op->upload = bytes_of((const void *)(uintptr_t)copy->from.address, size);
}

static void plan_set(struct capture_op *op, const struct capture_set *set)
{
    struct allocation *to;
    op->tape.set = (struct tape_set){describe_place(&set->to, &to), set->extent, set->pattern};
    claim_place(op, to, set->to.address, tape_place_size(&op->tape.set.to, set->extent));
}

void reach_plan(struct capture_op *op, const struct capture_work *work, enum reach_mode mode,
                bool in_graph)
{
    struct planner planner = {.op = op, .mode = mode, .in_graph = in_graph};
    if (work->type == TAPE_OP_LAUNCH)
        plan_launch(&planner, &work->launch);
    else if (work->type == TAPE_OP_COPY)
        plan_copy(op, &work->copy);
    else
        plan_set(op, &work->set);
    if (!device_is_read(op->stream->device))
        return;
    if (!op->reads_everything) {
        settle_claims(op);
        return;
    }
    array_each (allocation, &recorder.allocations) {
        struct span addresses = allocation_addresses(*allocation);
        if ((*allocation)->device == op->stream->device &&
            (!(allocation_is_host_visible(*allocation) || (*allocation)->lent) ||
             is_reached(op, addresses)))
            reach_add_range(op, *allocation, (struct span){0, span_size(addresses)});
    }
    sort_claims(op->claims.items, op->claims.count);
    array_each (claim, &op->claims)
        claim->lesson = NULL;
}
