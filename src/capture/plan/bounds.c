#include "capture/plan/bounds.h"

#include "capture/memory/buffers.h"
#include "capture/memory/memory.h"
#include "capture/plan/values.h"

#define LARGEST_NEIGHBOUR (64 * KIB)
#define FURTHEST_NEIGHBOUR (4 * KIB)
#define LAUNCHES_WITH_NEIGHBOURS 3

static struct op_buffer describe_live(struct live_buffer *live)
{
    return (struct op_buffer){.addresses = live->addresses,
                              .live = live,
                              .fresh = buffers_is_fresh(live),
                              .is_output = !live->launched};
}

/*
 * A buffer that has outlived the capture may have been written since, as a graph's inputs are. The
 * others begin anew in each execution.
 */
static struct op_buffer describe_captured(const struct captured_buffer *captured,
                                          struct live_buffer *live)
{
    live = live && live->number == captured->number ? live : NULL;
    return (struct op_buffer){.addresses = captured->addresses,
                              .live = live,
                              .fresh = live ? buffers_is_fresh(live) : captured->fresh,
                              .is_output = captured->fresh};
}

struct op_buffer bounds_find(struct bounds_source source, const struct allocation *allocation,
                             uint64_t address)
{
    struct live_buffer *live = buffers_find_pointer(allocation, address);
    const struct captured_buffer *captured =
        source.captured ? captured_find_buffer(source.captured, address) : NULL;
    if (captured)
        return describe_captured(captured, live);
    /* A tensor that was handed out after a capture has nothing to do with the captured work. */
    bool may_be_captured = source.in_graph && (source.captured || !captured_has_all());
    if (!live || (may_be_captured && live->kind != CAPTURE_BUFFER_PACKED))
        return (struct op_buffer){0};
    return describe_live(live);
}

/*
 * A sub-buffer at the start of its parent has the parent's address, and the launch may have both.
 */
struct op_buffer bounds_find_sub_buffer(const struct capture_launch *launch,
                                        struct bytes parameters, uint64_t address)
{
    struct op_buffer found = {.is_sub_buffer = true};
    int64_t unbounded = 0;
    for (uint32_t i = 0; i < launch->bounds_count; i++) {
        if (launch->bounds[i].begin == address) {
            found.addresses = span_hull(found.addresses, launch->bounds[i]);
            unbounded--;
        }
    }
    for (struct cursor words = cursor_over(parameters); cursor_left(&words) >= sizeof address;)
        unbounded += cursor_u64(&words) == address;
    return unbounded > 0 ? (struct op_buffer){0} : found;
}

struct op_buffer *bounds_listed(const struct capture_op *op, struct span addresses)
{
    array_each (buffer, &op->buffers)
        if (buffer->addresses.begin == addresses.begin && buffer->addresses.end == addresses.end)
            return buffer;
    return NULL;
}

void bounds_list(struct capture_op *op, struct op_buffer buffer)
{
    struct op_buffer *listed = bounds_listed(op, buffer.addresses);
    if (listed)
        listed->read_whole |= buffer.read_whole;
    else
        OP_PUSH(op, buffers, buffer);
}

void bounds_settle_launch(struct capture_op *op)
{
    array_each (buffer, &op->buffers) {
        if (buffer->read_whole && !bounds_hold_scratch(buffer))
            values_add(op, buffer->addresses,
                       TAPE_VALUE_IN_BUFFER | (buffer->fresh ? TAPE_VALUE_FRESH : 0));
        if (buffer->live)
            buffer->live->used = buffer->live->launched = true;
    }
}

static bool has_value(const struct capture_op *op, uint64_t begin)
{
    array_each (addresses, &op->value_addresses)
        if (addresses->begin == begin)
            return true;
    return false;
}

struct neighbour_search {
    struct capture_op *op;
    neighbour_visitor *visit;
    void *context;
};

/* The first `most` buffers that overlap these addresses in the allocation around `inside`. */
static void add_neighbours(const struct neighbour_search *search, const struct op_buffer *of,
                           uint64_t inside, struct span addresses, size_t most)
{
    const struct allocation *allocation = memory_find(inside);
    size_t first = allocation ? buffers_index_from(allocation, addresses.begin) : 0;
    for (size_t i = first; allocation && i < allocation->buffers.count && i - first < most; i++) {
        const struct live_buffer *neighbour = &allocation->buffers.items[i];
        if (neighbour->addresses.begin >= addresses.end)
            break;
        if (span_size(neighbour->addresses) > LARGEST_NEIGHBOUR ||
            has_value(search->op, neighbour->addresses.begin))
            continue;
        values_add(search->op, neighbour->addresses,
                   TAPE_VALUE_NEIGHBOUR | TAPE_VALUE_IN_BUFFER |
                       (buffers_is_fresh(neighbour) ? TAPE_VALUE_FRESH : 0));
        search->visit(search->context, of, neighbour->addresses);
    }
}

static struct span chunk_around(uint64_t address)
{
    const struct allocation *allocation = memory_find(address);
    uint64_t begin =
        address - (allocation ? address - allocation->tape.address : 0) % DIGEST_CHUNK_SIZE;
    return (struct span){begin, begin + DIGEST_CHUNK_SIZE};
}

void bounds_add_neighbours(struct capture_op *op, neighbour_visitor *visit, void *context)
{
    struct neighbour_search search = {op, visit, context};
    bool all = op->kernel->launches < LAUNCHES_WITH_NEIGHBOURS || recorder->options.exact;
    op->kernel->launches += op->kernel->launches < LAUNCHES_WITH_NEIGHBOURS;
    array_each (buffer, &op->buffers) {
        if (!buffer->live || !(all || buffer->fresh) || bounds_hold_scratch(buffer))
            continue;
        uint64_t first = buffer->addresses.begin, end = buffer->addresses.end;
        add_neighbours(&search, buffer, end - 1, (struct span){end, end + FURTHEST_NEIGHBOUR}, 1);
        if (recorder->options.exact) {
            add_neighbours(&search, buffer, first, chunk_around(first), SIZE_MAX);
            add_neighbours(&search, buffer, end - 1, chunk_around(end - 1), SIZE_MAX);
        }
    }
}
