#include "capture/plan/reach.h"

#include "capture/memory/buffers.h"
#include "capture/memory/memory.h"
#include "capture/plan/images.h"
#include "capture/plan/lessons.h"
#include "capture/plan/links.h"
#include "capture/plan/parameters.h"
#include "capture/plan/values.h"
#include "capture/process/communicators.h"

/* Most of an arena is never used. Beyond this much past its highest write, only sweeps read it. */
#define BEYOND_HIGHEST_WRITE GIB
#define MAX_LINK_DEPTH 3
#define MAX_POINTERS 4096
#define LARGEST_NEIGHBOUR (64 * MIB)
#define LARGEST_OFFERED MIB

struct planner {
    struct capture_op *op;
    enum reach_mode mode;
    struct bounds_source source;
    const struct capture_launch *launch;
    struct lesson_keys keys;
    uint32_t position; /* of the pointer whose links are being followed */
    uint32_t image;    /* of the pointer that is being added */
};

static struct span widen_to_chunks(struct span offsets)
{
    return (struct span){round_down(offsets.begin, DIGEST_CHUNK_SIZE),
                         round_up(offsets.end, DIGEST_CHUNK_SIZE)};
}

void reach_add_range(struct capture_op *op, struct allocation *allocation, struct span offsets)
{
    offsets = span_intersect(widen_to_chunks(offsets), (struct span){0, allocation->tape.size});
    if (span_is_empty(offsets) || !allocation_can_be_read(allocation))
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
    OP_PUSH(op, claims, claim);
}

static void add_ranges(struct capture_op *op, struct span addresses)
{
    for (size_t i = span_is_empty(addresses) ? SIZE_MAX : memory_index_from(addresses.begin);
         i < memory_count() && memory_at(i)->tape.address < addresses.end; i++) {
        struct allocation *allocation = memory_at(i);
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
    if (allocation->tape.size <= BEYOND_HIGHEST_WRITE || allocation->lent ||
        recorder->options.exact)
        return buffer;
    uint64_t highest_write = allocation->tape.address + allocation->highest_write;
    if (address > highest_write + BEYOND_HIGHEST_WRITE)
        buffer.begin = address;
    buffer.end = MIN(buffer.end, MAX(highest_write, address) + BEYOND_HIGHEST_WRITE);
    return buffer;
}

static struct op_buffer find_bounds(const struct planner *planner,
                                    const struct allocation *allocation, uint64_t address,
                                    uint32_t position, uint32_t flags)
{
    const struct capture_op *op = planner->op;
    struct op_buffer buffer = bounds_find(planner->source, allocation, address);
    if (buffer.live && !(flags & TAPE_POINTER_INDIRECT))
        buffers_note_pointer(buffer.live, address, op->kernel->layout.id, position);
    if (!bounds_are_known(&buffer) && planner->launch->bounds_count &&
        flags & TAPE_POINTER_ARGUMENT)
        buffer = bounds_find_sub_buffer(planner->launch, buffer_bytes(&op->parameters), address);
    return buffer;
}

/* All that a launch can write through the pointer, before any lesson. */
static struct claim claim_behind(const struct allocation *allocation, uint64_t address,
                                 const struct op_buffer *buffer)
{
    struct claim claim = {.span = buffer->addresses, .pointer = address};
    if (!bounds_are_known(buffer) || buffer->is_sub_buffer)
        claim.span = unbounded_buffer(allocation, address);
    else if (bounds_hold_scratch(buffer))
        claim.span = span_intersect(claim.span, unbounded_buffer(allocation, address));
    else
        claim.bounded = true;
    return claim;
}

/* A pointer that is not `certain` is only read behind, and stays off the tape. */
static void add_pointer(struct planner *planner, uint64_t address, uint32_t position,
                        uint32_t flags, bool certain)
{
    struct capture_op *op = planner->op;
    struct allocation *allocation = memory_find_pointer(address);
    if (!allocation || MAX(op->claims.count, op->pointers.count) >= MAX_POINTERS)
        return;
    allocation->used_by_graph |= planner->source.in_graph;
    struct op_buffer buffer = find_bounds(planner, allocation, address, position, flags);
    struct claim claim = claim_behind(allocation, address, &buffer);
    bool bounded = bounds_are_known(&buffer), indirect = flags & TAPE_POINTER_INDIRECT;
    bool reached = indirect && is_reached(op, claim.span);
    /* Whether a tensor is listed must not depend on what else shares its chunks. */
    if (reached && !planner->image && (!claim.bounded || bounds_listed(op, buffer.addresses)))
        return;
    if (certain) {
        struct span around = bounded ? buffer.addresses : claim.span;
        flags |= (bounded ? TAPE_POINTER_BOUNDED : 0) | (buffer.fresh ? TAPE_POINTER_FRESH : 0);
        OP_PUSH(op, addresses, address);
        OP_PUSH(op, pointers,
                (struct tape_pointer){position, flags, allocation->tape.id,
                                      address - allocation->tape.address, address - around.begin,
                                      around.end - address, images_tensor(planner->image),
                                      planner->image});
    }
    if (!device_is_read(op->stream->device))
        return;
    /* The host may have written any of its own memory, and a table's targets move about. */
    bool whole = indirect || allocation->lent || allocation_is_host_visible(allocation);
    if (recorder->options.exact && planner->mode == REACH_LEARNED)
        claim.span = memory_extent(allocation);
    else if (planner->mode == REACH_LEARNED && !whole)
        lessons_apply(&claim, planner->keys, position, claim.bounded && buffer.is_output);
    if (!reached)
        add_claim(op, allocation, claim);
    buffer.read_whole = !claim.shortened || buffer.is_sub_buffer;
    if (bounded && certain)
        bounds_list(op, buffer);
}

static void add_image(struct planner *planner, uint32_t image, uint64_t address, uint32_t position,
                      uint32_t flags)
{
    array_each (pointer, &planner->op->pointers)
        if (flags & TAPE_POINTER_INDIRECT && pointer->image == image)
            return;
    planner->image = image;
    add_pointer(planner, address, position, flags, planner->op->parameters.size >= sizeof address);
    planner->image = 0;
}

static void add_stored_texture(void *planner, const struct texture *texture)
{
    struct planner *of = planner;
    add_image(of, texture->image, texture->address, of->position, TAPE_POINTER_INDIRECT);
}

static void add_target(void *planner, uint64_t target, bool certain)
{
    struct planner *of = planner;
    const struct texture *texture = images_find_texture(of->op->stream->device, target);
    if (texture)
        add_stored_texture(of, texture);
    else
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
                        op->stream, add_target, planner);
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

static uint32_t image_argument_at(const struct capture_launch *launch, uint32_t position)
{
    for (uint32_t i = 0; i < launch->image_count; i++)
        if (launch->images[i].position == position)
            return launch->images[i].image;
    return 0;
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
        uint32_t image = image_argument_at(planner->launch, position);
        if (image)
            add_image(planner, image, word, position, TAPE_POINTER_ARGUMENT);
        else if (!whole || (parameter->kind != TAPE_PARAMETER_LOCAL &&
                            parameter->kind != TAPE_PARAMETER_OPAQUE))
            add_pointer(planner, word, position, whole ? TAPE_POINTER_ARGUMENT : 0, true);
        if (!whole && (planner->mode != REACH_LEARNED || recorder->options.exact))
            add_buffer_before(planner, word);
    }
}

static void find_textures(struct planner *planner)
{
    static const uint32_t flags[] = {
        [HANDLE_UNLIKELY] = TAPE_POINTER_INDIRECT, [HANDLE_ARGUMENT] = TAPE_POINTER_ARGUMENT};
    struct capture_op *op = planner->op;
    struct cursor words = cursor_over(buffer_bytes(&op->parameters));
    for (uint32_t position = 0; cursor_left(&words) >= sizeof(uint64_t);
         position += sizeof(uint64_t)) {
        uint64_t word = cursor_u64(&words);
        const struct texture *texture = images_find_texture(op->stream->device, word);
        enum handle_likelihood likelihood =
            texture ? images_judge_word(&op->kernel->layout, position, word) : HANDLE_IMPOSSIBLE;
        if (likelihood != HANDLE_IMPOSSIBLE)
            add_image(planner, texture->image, texture->address, position, flags[likelihood]);
    }
}

/* The host stores there with no call, so any handle may be in it. */
static void add_textures_in_host_memory(struct planner *planner)
{
    struct capture_op *op = planner->op;
    for (size_t i = 0; i < op->pointers.count && !op->incomplete; i++) {
        if (op->pointers.items[i].image ||
            !allocation_is_host_visible(memory_find_pointer(op->addresses.items[i])))
            continue;
        planner->position = op->pointers.items[i].position;
        images_visit_textures(op->stream->device, add_stored_texture, planner);
        return;
    }
}

static void add_variables(struct planner *planner)
{
    struct capture_op *op = planner->op;
    const struct capture_module *module = op->kernel->module;
    if (!module)
        return;
    planner->position = 0;
    bool all = planner->mode != REACH_LEARNED || recorder->options.exact ||
               !lessons_skip_variables(op->kernel);
    struct allocation **variables = all ? module->variables.items : module->written_variables.items;
    size_t count = all ? module->variables.count : module->written_variables.count;
    for (size_t i = 0; i < count; i++) {
        struct allocation *variable = variables[i];
        if (variable->device != op->stream->device)
            continue;
        add_claim(op, variable, (struct claim){.span = allocation_addresses(variable)});
        if (variable->links.count || variable->holds)
            links_visit(variable, allocation_addresses(variable), op->stream, add_target, planner);
    }
}

/* The chunk that it shares with the launch's own buffer is read already. */
static void claim_neighbour(void *op, const struct op_buffer *of, struct span neighbour)
{
    const struct allocation *allocation = memory_find(of->addresses.end - 1);
    uint64_t base = allocation->tape.address;
    neighbour.begin =
        MAX(neighbour.begin, base + round_up(of->addresses.end - base, DIGEST_CHUNK_SIZE));
    if (!span_is_empty(neighbour) && !is_reached(op, neighbour))
        add_claim(op, allocation, (struct claim){.span = neighbour});
}

static void plan_launch(struct planner *planner, const struct capture_launch *launch)
{
    struct capture_op *op = planner->op;
    struct tape_launch *tape = &op->tape.launch;
    planner->launch = launch;
    op->kernel = launch->kernel;
    parameters_pack(&op->parameters, launch);
    op->incomplete |= op->parameters.failed;
    tape->kernel = op->kernel->layout.id;
    tape->shape = launch->shape;
    tape->parameters = buffer_bytes(&op->parameters);
    tape->attributes = launch->attributes;
    tape->attribute_count = launch->attribute_count;

    if (device_is_read(op->stream->device))
        planner->keys = lessons_keys(op, planner->source.in_graph);
    find_pointers(planner);
    if (images_have_textures())
        find_textures(planner);
    if (device_is_read(op->stream->device)) {
        for (uint32_t i = 0; i < launch->indirect_count; i++)
            add_target(planner, launch->indirect[i], true);
        add_variables(planner);
        follow_links(planner);
        if (images_have_textures())
            add_textures_in_host_memory(planner);
        bounds_settle_launch(op);
        if (!planner->source.in_graph)
            bounds_add_neighbours(op, claim_neighbour, op);
    }
    tape->pointers = op->pointers.items;
    tape->pointer_count = op->pointers.count;
    /* There is no telling where its pointers are, or which variables it has. */
    if (tape_launch_lacks_arguments(tape, &op->kernel->layout) || launch->graph)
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

static void add_place_value(const struct planner *planner, const struct capture_work *work,
                            const struct allocation *memory, uint64_t address, uint64_t size)
{
    struct capture_op *op = planner->op;
    if (!memory || memory->tape.kind == TAPE_MEMORY_PINNED || !device_is_read(op->stream->device))
        return;
    struct span place = {address, address + MIN(size, UINT64_MAX - address)};
    struct op_buffer buffer = bounds_find(planner->source, memory, address);
    bool in_buffer = bounds_are_known(&buffer) && span_contains(buffer.addresses, place);
    values_add(op, place,
               (in_buffer || work->in_sub_buffer ? TAPE_VALUE_IN_BUFFER : 0) |
                   (in_buffer && buffer.fresh ? TAPE_VALUE_FRESH : 0));
    if (buffer.live)
        buffer.live->used = true;
}

/* The runtime has yet to check the call, so nothing is read for a copy that cannot fit. */
static uint64_t digest_offered(const struct capture_copy *copy, const struct allocation *to,
                               const struct allocation *from, uint64_t size)
{
    struct span source = {copy->from.address, copy->from.address + size};
    if (!source.begin || size > LARGEST_OFFERED ||
        size != copy->extent.width * copy->extent.height * copy->extent.depth ||
        size > memory_extent(to).end - copy->to.address ||
        (from && (!allocation_is_host_visible(from) || from->tape.by_handle ||
                  !span_contains(allocation_addresses(from), source))))
        return 0;
    return digest_value(bytes_of((const void *)(uintptr_t)source.begin, size));
}

static void plan_copy(const struct planner *planner, const struct capture_work *work)
{
    struct capture_op *op = planner->op;
    const struct capture_copy *copy = &work->copy;
    struct tape_copy *tape = &op->tape.copy;
    struct allocation *to, *from;
    *tape = (struct tape_copy){describe_place(&copy->to, &to), describe_place(&copy->from, &from),
                               .extent = copy->extent};
    const struct allocation *typed = to ?: from;
    if (typed && !(to ? tape->to : tape->from).offset)
        tape->tensor = images_tensor(typed->image);
    uint64_t size = tape_place_size(&tape->from, tape->extent);
    claim_place(op, to, copy->to.address, tape_place_size(&tape->to, tape->extent));
    if (op->stores_before && !op->claims.count) {
        claim_place(op, from, copy->from.address, size);
        op->stores_after = false;
    }
    if (to && to->tape.kind != TAPE_MEMORY_PINNED)
        add_place_value(planner, work, to, copy->to.address,
                        tape_place_size(&tape->to, tape->extent));
    else
        add_place_value(planner, work, from, copy->from.address, size);
    if (!to || !device_is_read(op->stream->device))
        return;
    if (work->reads_host_later)
        tape->offered = digest_offered(copy, to, from, size);
    /* An unmap's bytes may be in place already, and would be taken for a write before it. */
    op->stores_before &= !to->lent || allocation_is_host_visible(to);
    op->stores_after |= recorder->options.level >= TAPE_LEVEL_REPLAY && op->claims.count &&
                        (!from || allocation_is_host_visible(from) || from->lent);
    op->destination = copy->to.address;
    bool readable = copy->from.on_host ||
                    (from && from->tape.kind == TAPE_MEMORY_PINNED && !from->tape.by_handle);
    if (!readable)
        links_note_copy(copy->to.address, copy->from.address, size);
    else if (size == tape->extent.width && size <= LINKS_LARGEST_TABLE && !to->tape.by_handle)
        op->upload = bytes_of((const void *)(uintptr_t)copy->from.address, size);
}

static void plan_set(const struct planner *planner, const struct capture_work *work)
{
    struct capture_op *op = planner->op;
    const struct capture_set *set = &work->set;
    struct allocation *to;
    op->tape.set = (struct tape_set){describe_place(&set->to, &to), set->extent, set->pattern};
    uint64_t size = tape_place_size(&op->tape.set.to, set->extent);
    claim_place(op, to, set->to.address, size);
    add_place_value(planner, work, to, set->to.address, size);
    op->stores_after |=
        !set->pattern.size && recorder->options.level >= TAPE_LEVEL_REPLAY && op->claims.count;
}

static struct tape_part describe_part(struct span addresses, struct allocation **memory)
{
    *memory = span_is_empty(addresses) ? NULL : memory_find(addresses.begin);
    if (!*memory)
        return (struct tape_part){0};
    return (struct tape_part){(*memory)->tape.id, addresses.begin - (*memory)->tape.address,
                              .size =
                                  MIN(addresses.end, memory_extent(*memory).end) - addresses.begin};
}

/* A replay cannot ask the other ranks, so what they sent is stored as an upload is. */
static void plan_collective(const struct planner *planner, const struct capture_work *work)
{
    struct capture_op *op = planner->op;
    const struct capture_collective *given = &work->collective;
    struct tape_collective *tape = &op->tape.collective;
    struct allocation *from, *to;
    *tape = given->call;
    tape->communicator = communicator_id(given->communicator);
    tape->input = describe_part(given->input, &from);
    tape->output = describe_part(given->output, &to);
    claim_place(op, to, given->output.begin, tape->output.size);
    if (!tape->in_place)
        add_place_value(planner, work, to, given->output.begin, tape->output.size);
    add_place_value(planner, work, from, given->input.begin, tape->input.size);
    op->stores_after |= recorder->options.level >= TAPE_LEVEL_REPLAY;
}

void reach_plan(struct capture_op *op, const struct capture_work *work, enum reach_mode mode,
                struct bounds_source source)
{
    struct planner planner = {.op = op, .mode = mode, .source = source};
    if (work->type == TAPE_OP_LAUNCH)
        plan_launch(&planner, &work->launch);
    else if (work->type == TAPE_OP_COPY)
        plan_copy(&planner, work);
    else if (work->type == TAPE_OP_COLLECTIVE)
        plan_collective(&planner, work);
    else
        plan_set(&planner, work);
    if (!device_is_read(op->stream->device))
        return;
    if (!op->reads_everything) {
        settle_claims(op);
        return;
    }
    for (size_t i = 0; i < memory_count(); i++) {
        struct allocation *allocation = memory_at(i);
        struct span addresses = allocation_addresses(allocation);
        if (allocation->device == op->stream->device &&
            (!(allocation_is_host_visible(allocation) || allocation->lent) ||
             is_reached(op, addresses)))
            reach_add_range(op, allocation, (struct span){0, span_size(addresses)});
    }
    sort_claims(op->claims.items, op->claims.count);
    array_each (claim, &op->claims)
        claim->lesson = NULL;
}
