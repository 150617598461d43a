#include "capture/audit/parts.h"

#include "capture/memory/buffers.h"
#include "capture/memory/unset.h"
#include "capture/plan/bounds.h"
#include "capture/plan/context.h"

#define GUARD (64 * KIB)
/* Most pointers to free memory are stale padding, so not all of it is worth saving. */
#define LARGEST_FREED MIB
#define BLOCK_ALIGNMENT 512
#define MOST_SAVED_VARIABLES 64
#define MOST_PARTS 4096

static size_t index_from(const struct parts *parts, uint64_t address)
{
    size_t low = 0, high = parts->list.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (parts->list.items[middle].addresses.end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct part *parts_find(const struct parts *parts, uint64_t address)
{
    size_t index = index_from(parts, address);
    return index < parts->list.count && parts->list.items[index].addresses.begin <= address
               ? &parts->list.items[index]
               : NULL;
}

/* Adds whatever of it no earlier part has. */
static void insert(struct parts *parts, struct part part)
{
    struct span left = part.addresses;
    for (size_t i = index_from(parts, left.begin); !span_is_empty(left) && !parts->failed; i++) {
        struct span next = i < parts->list.count ? parts->list.items[i].addresses
                                                 : (struct span){left.end, left.end};
        part.addresses = (struct span){left.begin, MIN(left.end, next.begin)};
        left.begin = next.end;
        if (span_is_empty(part.addresses))
            continue;
        part.is_unused =
            span_size(spans_first(unset_addresses(), part.addresses)) == span_size(part.addresses);
        parts->failed = !array_insert(&parts->list, i++, part);
        part.allocation->holds += !parts->failed;
    }
}

static bool is_shared(const struct allocation *allocation)
{
    return allocation_is_host_visible(allocation) || allocation->lent || allocation->shared;
}

/* Whether all that lies outside its live buffers is of no use to anything. */
static bool has_known_vacancies(const struct allocation *allocation)
{
    return allocation->holds_tensors && !allocation->used_by_graph;
}

static void add(struct parts *parts, const struct capture_op *op, struct part part)
{
    for (size_t i = memory_index_from(part.addresses.begin);
         i < memory_count() && memory_at(i)->tape.address < part.addresses.end; i++) {
        struct part inside = part;
        inside.allocation = memory_at(i);
        inside.addresses = span_intersect(part.addresses, allocation_addresses(inside.allocation));
        if (is_shared(inside.allocation))
            inside.role = PART_SHARED;
        if (allocation_can_be_read(inside.allocation) &&
            inside.allocation->device == op->stream->device &&
            (part_is_given(&part) || inside.role != PART_SHARED))
            insert(parts, inside);
    }
}

static bool is_workspace(const struct capture_op *op, struct span buffer)
{
    for (size_t i = 0; i < op->pointers.count; i++)
        if (span_contains(buffer,
                          (struct span){op->addresses.items[i], op->addresses.items[i] + 1}) &&
            context_tensor_has_type(op->pointers.items[i].tensor))
            return false;
    return context_has_operator(op->tape.context);
}

static struct span vacancy_around(const struct allocation *allocation, uint64_t address)
{
    struct span vacancy = allocation_addresses(allocation);
    struct span near = {address - MIN(address, GUARD), address + LARGEST_FREED};
    size_t next = buffers_index_from(allocation, address);
    if (next)
        vacancy.begin = allocation->buffers.items[next - 1].addresses.end;
    if (next < allocation->buffers.count)
        vacancy.end = allocation->buffers.items[next].addresses.begin;
    return span_intersect(vacancy, near);
}

static void add_pointer(struct parts *parts, const struct capture_op *op, uint32_t index)
{
    uint64_t address = op->addresses.items[index];
    const struct allocation *allocation = memory_find(address);
    bool bounded = op->pointers.items[index].flags & TAPE_POINTER_BOUNDED;
    struct part part = {.pointer = index + 1, .buffer = parts_buffer_of(op, index)};
    if (!bounded && allocation && has_known_vacancies(allocation)) {
        part.role = PART_FREED;
        part.victim = TAPE_VICTIM_FREE_BLOCK;
        part.buffer = vacancy_around(allocation, address);
    }
    part.addresses = part.buffer;
    part.is_workspace = bounded && is_workspace(op, part.buffer);
    add(parts, op, part);
}

static void add_variables(struct parts *parts, const struct capture_op *op)
{
    const struct capture_module *module = op->kernel->module;
    for (size_t i = 0; module && i < MIN(module->variables.count, MOST_PARTS); i++) {
        const struct allocation *variable = module->variables.items[i];
        bool saved = variable->written_variable || module->variables.count <= MOST_SAVED_VARIABLES;
        add(parts, op,
            (struct part){allocation_addresses(variable),
                          .role = saved ? PART_OWN : PART_VARIABLE});
    }
}

/* Targets of tables that are not certain are read behind, though they are no pointers. */
static void add_claims(struct parts *parts, const struct capture_op *op)
{
    array_each (claim, &op->claims) {
        const struct live_buffer *live = claim->bounded ? buffers_find(claim->pointer) : NULL;
        if (claim->pointer && !parts_find(parts, claim->pointer) &&
            !parts_find(parts, claim->pointer - 1))
            add(parts, op, (struct part){.addresses = live ? live->addresses : claim->span});
    }
}

static void add_tensors(struct parts *parts, const struct capture_op *op,
                        const struct allocation *allocation, struct part part)
{
    struct span within = part.addresses;
    part.victim = TAPE_VICTIM_TENSOR;
    for (size_t i = buffers_index_from(allocation, within.begin);
         i < allocation->buffers.count && parts->list.count < MOST_PARTS; i++) {
        part.addresses = span_intersect(within, allocation->buffers.items[i].addresses);
        if (span_is_empty(part.addresses))
            break;
        add(parts, op, part);
    }
}

static void add_guard(struct parts *parts, const struct capture_op *op, struct part guard,
                      bool of_sub_buffer)
{
    struct span wanted = guard.addresses;
    for (size_t i = memory_index_from(wanted.begin);
         i < memory_count() && memory_at(i)->tape.address < wanted.end; i++) {
        const struct allocation *allocation = memory_at(i);
        bool is_around = span_overlaps(guard.buffer, allocation_addresses(allocation));
        if (allocation->module || (allocation->tape.by_handle && !is_around))
            continue;
        struct part part = guard;
        part.addresses = span_intersect(wanted, allocation_addresses(allocation));
        part.role = PART_NEIGHBOUR;
        add_tensors(parts, op, allocation, part);
        bool known = has_known_vacancies(allocation) && parts->list.count < MOST_PARTS;
        part.role = known || (of_sub_buffer && is_around) ? PART_VACANT : PART_NEIGHBOUR;
        part.victim = known ? TAPE_VICTIM_FREE_BLOCK : TAPE_VICTIM_ALLOCATION;
        struct part padding = part;
        padding.victim = TAPE_VICTIM_PADDING;
        padding.addresses = span_intersect(
            part.addresses,
            (struct span){guard.buffer.end, round_up(guard.buffer.end, BLOCK_ALIGNMENT)});
        if (known)
            add(parts, op, padding);
        add(parts, op, part);
    }
}

static void add_slack(struct parts *parts, const struct capture_op *op, struct part slack)
{
    uint64_t end = slack.buffer.end, granule = op->stream->device->device->allocation_granule;
    slack.allocation = memory_find(end - 1);
    if (!granule || !slack.allocation || allocation_addresses(slack.allocation).end != end ||
        slack.allocation->module || is_shared(slack.allocation) ||
        !allocation_can_be_read(slack.allocation))
        return;
    size_t next = memory_index_from(end);
    slack.addresses = (struct span){end, round_up(end, granule)};
    if (next < memory_count())
        slack.addresses.end = MIN(slack.addresses.end, memory_at(next)->tape.address);
    slack.role = PART_SLACK;
    slack.victim = TAPE_VICTIM_PADDING;
    insert(parts, slack);
}

/* Overruns are far more common than underruns, so what lies between two buffers is the first's. */
static void add_guards(struct parts *parts, const struct capture_op *op, bool below)
{
    for (size_t left = op->pointers.count, last = SIZE_MAX; left > 0; left--) {
        /* From the highest buffer down, so that each guard goes to the nearest. */
        size_t i = SIZE_MAX;
        for (size_t j = 0; j < op->pointers.count; j++)
            if ((last == SIZE_MAX || op->addresses.items[j] < op->addresses.items[last]) &&
                (i == SIZE_MAX || op->addresses.items[j] > op->addresses.items[i]))
                i = j;
        if (i == SIZE_MAX)
            break;
        last = i;
        struct part guard = {.pointer = (uint32_t)i + 1, .buffer = parts_buffer_of(op, i)};
        const struct part *own = parts_find(parts, guard.buffer.begin);
        if (!own || own->role != PART_OWN || !span_contains(own->buffer, guard.buffer))
            continue;
        const struct op_buffer *listed = bounds_listed(op, guard.buffer);
        guard.addresses = below ? (struct span){guard.buffer.begin - MIN(guard.buffer.begin, GUARD),
                                                guard.buffer.begin}
                                : (struct span){guard.buffer.end, guard.buffer.end + GUARD};
        add_guard(parts, op, guard, listed && listed->is_sub_buffer);
        if (!below)
            add_slack(parts, op, guard);
    }
}

static void add_far(struct parts *parts, const struct capture_op *op)
{
    for (size_t i = 0; i < MIN(memory_count(), MOST_PARTS); i++) {
        const struct allocation *allocation = memory_at(i);
        struct part part = {allocation_addresses(allocation), .role = PART_FAR};
        if (allocation->module)
            continue;
        add_tensors(parts, op, allocation, part);
        /* Most of an arena is never used. */
        if (allocation->tape.size > GIB)
            part.addresses.end =
                part.addresses.begin + MIN(allocation->tape.size, allocation->highest_write + MIB);
        part.victim = TAPE_VICTIM_ALLOCATION;
        if (!has_known_vacancies(allocation) || parts->list.count >= MOST_PARTS)
            add(parts, op, part);
    }
}

bool parts_list(struct parts *parts, const struct capture_op *op, bool far)
{
    /* A stale word in a struct must not name a buffer that a whole argument leads to as well. */
    for (int whole = 1; whole >= 0; whole--)
        for (uint32_t i = 0; i < op->pointers.count; i++)
            if (!(op->pointers.items[i].flags & TAPE_POINTER_ARGUMENT) == !whole)
                add_pointer(parts, op, i);
    add_variables(parts, op);
    add_claims(parts, op);
    add_guards(parts, op, false);
    add_guards(parts, op, true);
    if (far)
        add_far(parts, op);
    return !parts->failed;
}

void parts_free(struct parts *parts)
{
    array_each (part, &parts->list)
        memory_drop_hold(part->allocation);
    array_free(&parts->list);
}
