#include "capture/memory/buffers.h"

#include "capture/memory/unset.h"
#include "capture/process/window.h"

#define MOST_SCRATCH_USES 65536
#define GUESS_BITS 11

static struct {
    uint64_t count;
    uint64_t unseen;         /* the count when work last went unrecorded */
    struct map scratch_uses; /* kernels and positions that have been given a scratch block */
    uint16_t guesses[1 << GUESS_BITS]; /* where the last search for an address ended */
} buffers;
FORGET_AT_FORK(buffers)

static size_t search(const struct allocation *allocation, uint64_t address)
{
    size_t low = 0, high = allocation->buffers.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (allocation->buffers.items[middle].addresses.end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

size_t buffers_index_from(const struct allocation *allocation, uint64_t address)
{
    uint16_t *guess = &buffers.guesses[map_mix(0, address) >> (64 - GUESS_BITS)];
    if (*guess < allocation->buffers.count &&
        allocation->buffers.items[*guess].addresses.begin == address)
        return *guess;
    size_t index = search(allocation, address);
    *guess = (uint16_t)index;
    return index;
}

static struct live_buffer *find_listed(const struct allocation *allocation, uint64_t address)
{
    size_t index = allocation ? buffers_index_from(allocation, address) : 0;
    struct live_buffer *found =
        allocation && index < allocation->buffers.count ? &allocation->buffers.items[index] : NULL;
    return found && found->addresses.begin <= address ? found : NULL;
}

/* A buffer that lies across mappings is listed in each. The first entry is the one kept current. */
static struct live_buffer *find_in(const struct allocation *allocation, uint64_t address)
{
    struct live_buffer *found = find_listed(allocation, address);
    if (!found || found->addresses.begin >= allocation->tape.address)
        return found;
    return find_listed(memory_find(found->addresses.begin), found->addresses.begin);
}

struct live_buffer *buffers_find(uint64_t address)
{
    return find_in(memory_find(address), address);
}

struct live_buffer *buffers_find_pointer(const struct allocation *allocation, uint64_t address)
{
    return find_in(allocation, address)
               ?: buffers_can_only_end_at(address) ? find_in(allocation, address - 1)
                                                   : NULL;
}

bool buffers_is_fresh(const struct live_buffer *buffer)
{
    return !buffer->used && buffer->number > buffers.unseen;
}

void buffers_note_unseen_work(void)
{
    buffers.unseen = buffers.count;
    unset_clear();
}

static void note_scratch_use(uint64_t use)
{
    if (buffers.scratch_uses.count < MOST_SCRATCH_USES)
        map_put(&buffers.scratch_uses, use, 1);
}

/*
 * A scratch block is handed out afresh for each step, and its first user may point to its start.
 * That use is remembered, so that the next block is known for what it is before it is read whole.
 */
void buffers_note_pointer(struct live_buffer *buffer, uint64_t address, uint32_t kernel,
                          uint32_t position)
{
    if (buffer->kind != CAPTURE_BUFFER_PACKED || buffer->is_scratch)
        return;
    uint64_t use = map_mix(map_mix(kernel, position), span_size(buffer->addresses));
    buffer->first_use = buffer->first_use ?: use;
    buffer->is_scratch = address != buffer->addresses.begin || map_get(&buffers.scratch_uses, use);
    if (buffer->is_scratch)
        note_scratch_use(buffer->first_use);
}

static void write_release(const struct allocation *allocation, struct span addresses)
{
    if (addresses.begin >= allocation->tape.address && window_is_open())
        tape_write_release(recorder->writer,
                           &(struct tape_release){allocation->tape.id,
                                                  addresses.begin - allocation->tape.address,
                                                  span_size(addresses)});
}

/* With null, takes back all that overlaps the addresses. */
static void replace(struct span addresses, const struct live_buffer *added)
{
    for (size_t i = memory_index_from(addresses.begin);
         i < memory_count() && memory_at(i)->tape.address < addresses.end; i++) {
        struct allocation *allocation = memory_at(i);
        size_t index = buffers_index_from(allocation, addresses.begin);
        while (index < allocation->buffers.count &&
               allocation->buffers.items[index].addresses.begin < addresses.end) {
            const struct live_buffer *old = &allocation->buffers.items[index];
            bool corrected = added && !old->used && old->addresses.begin == added->addresses.begin;
            if (!corrected)
                write_release(allocation, old->addresses);
            array_remove(&allocation->buffers, index);
        }
        if (!added || !span_overlaps(added->addresses, allocation_addresses(allocation)))
            continue;
        array_insert(&allocation->buffers, index, *added);
        allocation->holds_tensors = added->kind == CAPTURE_BUFFER_TENSOR;
        if (!allocation->used_by_graph || !allocation->holds_tensors)
            unset_add(span_intersect(added->addresses, allocation_addresses(allocation)));
    }
}

void capture_note_buffer(uint64_t address, uint64_t size, enum capture_buffer_kind kind)
{
    if (!recorder->writer || recorder->options.level == TAPE_LEVEL_CALLS || !recorder_enter())
        return;
    const struct allocation *allocation = memory_find(address);
    const struct live_buffer *old = find_listed(allocation, address);
    struct span replaced = old ? old->addresses : (struct span){0, 0};
    if (allocation && size) {
        struct live_buffer added = {
            .addresses = {address, address + MIN(size, UINT64_MAX - address)},
            .number = ++buffers.count,
            .boundaries = window_step_boundaries(),
            .kind = kind};
        replace(span_hull(replaced, added.addresses), &added);
    } else if (old) {
        replace(replaced, NULL);
    }
    recorder_unlock();
}
