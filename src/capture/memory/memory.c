#include "capture/memory/memory.h"

#include "capture/memory/unset.h"

/* No real address is this high, and an integer is unlikely to be. */
#define FIRST_MADE_UP_ADDRESS 0x6b74000000000000
/* What an allocation adds to a sweep apart from its bytes. */
#define COST_OF_A_RANGE (256 * KIB)
#define GUESSES 512
#define ADDRESSES_PER_GUESS (2 * MIB)

static struct {
    ARRAY(struct allocation *) allocations; /* sorted by address */
    ARRAY(uint64_t) allocation_ends;        /* theirs, close together for a quick search */
    _Atomic uint64_t lowest_address, highest_address;
    bool has_unseen;
    uint64_t made_up_addresses;
    uint32_t last_id;
    uint32_t guesses[GUESSES]; /* where the last search for an address nearby ended */
} memory;
FORGET_AT_FORK(memory)

size_t memory_count(void)
{
    return memory.allocations.count;
}

struct allocation *memory_at(size_t index)
{
    return memory.allocations.items[index];
}

static size_t search(uint64_t address)
{
    const uint64_t *ends = memory.allocation_ends.items;
    size_t low = 0, left = memory.allocations.count;
    /* Without branches, which would be mispredicted half of the time. */
    for (; left > 1; left -= left / 2)
        low += ends[low + left / 2 - 1] <= address ? left / 2 : 0;
    return low + (left && ends[low] <= address);
}

size_t memory_index_from(uint64_t address)
{
    const uint64_t *ends = memory.allocation_ends.items;
    uint32_t *guess = &memory.guesses[address / ADDRESSES_PER_GUESS % GUESSES];
    if (*guess >= memory.allocations.count || ends[*guess] <= address ||
        (*guess && ends[*guess - 1] > address))
        *guess = (uint32_t)search(address);
    return *guess;
}

struct span memory_bounds(void)
{
    return (struct span){atomic_load_explicit(&memory.lowest_address, memory_order_relaxed),
                         atomic_load_explicit(&memory.highest_address, memory_order_relaxed)};
}

static void update_bounds(void)
{
    size_t count = memory.allocations.count;
    memory.lowest_address = count ? memory.allocations.items[0]->tape.address : 0;
    memory.highest_address = count ? memory.allocation_ends.items[count - 1] + 1 : 0;
}

struct allocation *memory_find(uint64_t address)
{
    size_t index = memory_index_from(address);
    struct allocation *found =
        index < memory.allocations.count ? memory.allocations.items[index] : NULL;
    return found && found->tape.address <= address ? found : NULL;
}

struct allocation *memory_find_pointer(uint64_t address)
{
    struct allocation **all = memory.allocations.items;
    size_t count = memory.allocations.count;
    struct span bounds = memory_bounds();
    if (address - bounds.begin >= span_size(bounds))
        return NULL;
    size_t index = memory_index_from(address);
    if (index < count && all[index]->tape.address <= address)
        return all[index];
    return index && memory.allocation_ends.items[index - 1] == address ? all[index - 1] : NULL;
}

struct span memory_extent(const struct allocation *allocation)
{
    if (!allocation->reservation)
        return allocation_addresses(allocation);
    struct allocation **all = memory.allocations.items;
    size_t first = memory_index_from(allocation->reservation);
    size_t last = memory_index_from(allocation->tape.address), high = memory.allocations.count;
    while (high - last > 1) {
        size_t middle = (last + high) / 2;
        if (all[middle]->reservation == allocation->reservation)
            last = middle;
        else
            high = middle;
    }
    return (struct span){all[first]->tape.address, allocation_addresses(all[last]).end};
}

void memory_note_write(struct allocation *allocation, uint64_t end)
{
    allocation->highest_write = MAX(allocation->highest_write, end);
    if (allocation->module && !allocation->written_variable && !allocation->freed)
        allocation->written_variable =
            array_push(&allocation->module->written_variables, allocation);
}

bool capture_find_memory(uint64_t address, struct tape_allocation *allocation)
{
    if (!recorder_enter())
        return false;
    const struct allocation *found = memory_find(address);
    if (found && allocation)
        *allocation = found->tape;
    recorder_unlock();
    return found != NULL;
}

void capture_memory_set_lent(uint64_t address, bool lent)
{
    if (!recorder_enter())
        return;
    struct allocation *allocation = memory_find(address);
    if (allocation)
        allocation->lent = lent;
    recorder_unlock();
}

void capture_memory_set_shared(uint64_t address)
{
    if (!recorder_enter())
        return;
    struct allocation *allocation = memory_find(address);
    if (allocation)
        allocation->shared = true;
    recorder_unlock();
}

void capture_note_unseen_memory(void)
{
    recorder_lock();
    memory.has_unseen = true;
    recorder_unlock();
}

bool memory_has_unseen(void)
{
    return memory.has_unseen;
}

static uint64_t sweep_cost(const struct allocation *allocation)
{
    return allocation_is_host_visible(allocation) ? 0 : allocation->tape.size + COST_OF_A_RANGE;
}

static void note_addresses(struct capture_device *device, const struct allocation *allocation)
{
    if (device->scanner && !allocation->tape.by_handle)
        scanner_note_addresses(device->scanner, allocation_addresses(allocation));
}

void memory_introduce_to(struct capture_device *device)
{
    array_each (allocation, &memory.allocations)
        note_addresses(device, *allocation);
}

bool memory_add(struct allocation *allocation)
{
    struct tape_allocation *tape = &allocation->tape;
    if (tape->by_handle) {
        tape->address = FIRST_MADE_UP_ADDRESS + memory.made_up_addresses;
        memory.made_up_addresses += round_up(tape->size + 1, MIB);
    }
    /* The runtime may hand addresses out again before the thread that freed them has said so. */
    size_t index = memory_index_from(tape->address);
    while (index < memory.allocations.count &&
           memory.allocations.items[index]->tape.address < tape->address + tape->size)
        memory_remove(memory.allocations.items[index]);
    if (!array_reserve(&memory.allocation_ends, memory.allocations.count + 1) ||
        !array_insert(&memory.allocations, index, allocation))
        return false;
    array_insert(&memory.allocation_ends, index, allocation_addresses(allocation).end);
    update_bounds();
    if (allocation->module && !array_push(&allocation->module->variables, allocation))
        allocation->module = NULL;
    allocation->device->memory_cost += sweep_cost(allocation);
    tape->id = ++memory.last_id;
    tape_write_allocation(recorder->writer, tape);
    struct device_list devices = objects_devices();
    array_each (device, &devices)
        note_addresses(*device, allocation);
    return true;
}

void memory_drop_hold(struct allocation *allocation)
{
    if (--allocation->holds || !allocation->freed)
        return;
    if (allocation->followed && !allocation->device->gone)
        scanner_remove(allocation->device->scanner, &allocation->region);
    array_each (link, &allocation->links)
        array_free(&link->targets);
    array_free(&allocation->links);
    array_free(&allocation->buffers);
    free(allocation);
}

void memory_remove(struct allocation *allocation)
{
    size_t index = memory_index_from(allocation->tape.address);
    array_remove(&memory.allocations, index);
    array_remove(&memory.allocation_ends, index);
    update_bounds();
    struct capture_module *module = allocation->module;
    for (size_t i = module ? module->variables.count : 0; i-- > 0;)
        if (module->variables.items[i] == allocation)
            array_remove(&module->variables, i);
    for (size_t i = module ? module->written_variables.count : 0; i-- > 0;)
        if (module->written_variables.items[i] == allocation)
            array_remove(&module->written_variables, i);
    allocation->device->memory_cost -= sweep_cost(allocation);
    unset_remove(allocation_addresses(allocation));

    struct tape_op op = {.type = TAPE_OP_FREE, .allocation = allocation->tape.id};
    objects_stamp(&op, allocation->freed_on ?: allocation->device->own_stream);
    tape_write_op(recorder->writer, &op);
    allocation->freed = true;
    allocation->holds++;
    memory_drop_hold(allocation);
}

static int by_id(const void *left, const void *right)
{
    uint32_t a = (*(struct allocation *const *)left)->tape.id;
    uint32_t b = (*(struct allocation *const *)right)->tape.id;
    return (a > b) - (a < b);
}

/* In the order of their ids, which unlike that of their addresses is the same in each run. */
void memory_forget_device(struct capture_device *device)
{
    ARRAY(struct allocation *) owned = {0};
    for (size_t i = memory.allocations.count; i-- > 0;) {
        struct allocation *allocation = memory.allocations.items[i];
        if (allocation->device == device && !array_push(&owned, allocation))
            memory_remove(allocation);
    }
    array_sort(&owned, by_id);
    array_each (allocation, &owned)
        memory_remove(*allocation);
    array_free(&owned);
}
