#include "replay/machine.h"

/* Runtimes reserve addresses in steps of up to this size. */
#define RESERVATION_STEP (32 * MIB)

/* Past the last span that shares a step with the first, directly or through others. */
static size_t group_end(const struct address_set *set, size_t first)
{
    const struct span *spans = set->spans.items;
    size_t end = first + 1;
    while (end < set->spans.count && round_down(spans[end].begin, RESERVATION_STEP) <=
                                         round_up(spans[end - 1].end, RESERVATION_STEP))
        end++;
    return end;
}

/* Only what is refused moves, and only once all else is in place. */
static bool back_addresses(struct machine *machine, struct error *error)
{
    struct device *device = machine->device;
    const struct span *spans = machine->addresses->spans.items;
    size_t count = machine->addresses->spans.count;
    if (!(machine->stand_ins = calloc(count + 1, sizeof *machine->stand_ins)))
        return error_no_memory(error);
    for (size_t first = 0, end; first < count; first = end) {
        end = group_end(machine->addresses, first);
        struct error refusal;
        if (device->api->reserve(device, spans + first, end - first, &refusal))
            continue;
        if (!machine->why_moved.message[0])
            machine->why_moved = refusal;
        for (size_t i = first; i < end; i++)
            machine->stand_ins[i].wanted = true;
    }
    for (size_t i = 0; i < count; i++) {
        struct stand_in *stand_in = &machine->stand_ins[i];
        if (!stand_in->wanted)
            continue;
        stand_in->exists = (device->api->allocate_addressed ?: device->api->allocate)(
            device, span_size(spans[i]), &stand_in->memory, error);
        if (!stand_in->exists)
            return false;
    }
    return true;
}

bool machine_open(struct machine *machine, struct view *view, const struct tape_device *recorded,
                  const struct address_set *addresses, struct error *error)
{
    const struct device_api *api = device_api_find(recorded->runtime);
    if (!api)
        return error_set(error, "its runtime, \"%s\", cannot be replayed", recorded->runtime);
    machine->view = view;
    machine->addresses = addresses;
    struct device *device = machine->device = api->open(recorded, error);
    return device && back_addresses(machine, error) &&
           api->create_queue(device, &machine->queue, error) &&
           api->allocate_host(device, MACHINE_STAGING_SIZE, &machine->staging, error) &&
           (machine->scanner = scanner_open(device, machine->queue, error));
}

static void release_memory(struct machine *machine, struct machine_memory *memory)
{
    if (memory->allocation->by_handle)
        machine->device->api->release(machine->device, memory->start);
    free(memory);
}

void machine_close(struct machine *machine)
{
    struct device *device = machine->device;
    for (struct map_entry *entry = NULL; (entry = map_next(&machine->memories, entry));)
        release_memory(machine, entry->pointer);
    for (size_t i = 0; machine->stand_ins && i < machine->addresses->spans.count; i++)
        if (machine->stand_ins[i].exists)
            device->api->release(device, machine->stand_ins[i].memory);
    if (machine->scanner)
        scanner_close(machine->scanner, true);
    if (machine->staging.host)
        device->api->release_host(device, machine->staging);
    if (machine->queue)
        device->api->destroy_queue(device, machine->queue);
    if (device)
        device->api->close(device);
    array_each (image, &machine->images)
        buffer_free(image);
    array_free(&machine->images);
    free(machine->stand_ins);
    array_free(&machine->displaced);
    map_free(&machine->memories);
    map_free(&machine->modules);
    map_free(&machine->kernels);
}

/* How many displaced allocations begin at or below the address. */
static size_t displaced_below(const struct machine *machine, uint64_t address)
{
    size_t low = 0, high = machine->displaced.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (machine->displaced.items[middle]->allocation->address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool find_start(struct machine *machine, const struct tape_allocation *allocation,
                       uint64_t offset, struct device_memory *start, struct error *error)
{
    if (tape_is_variable(allocation))
        return machine_find_variable(machine, allocation, start, error);
    if (allocation->by_handle)
        return machine->device->api->allocate(machine->device, allocation->size, start, error);
    *start = (struct device_memory){NULL, allocation->address};
    size_t index = address_set_find(machine->addresses, allocation->address + offset);
    if (machine->stand_ins[index].exists)
        *start =
            device_memory_at(machine->stand_ins[index].memory,
                             allocation->address - machine->addresses->spans.items[index].begin);
    return true;
}

struct machine_memory *machine_place(struct machine *machine,
                                     const struct tape_allocation *allocation, uint64_t offset,
                                     struct error *error)
{
    machine_remove(machine, allocation->id);
    struct machine_memory *memory = calloc(1, sizeof *memory);
    if (!memory || !array_reserve(&machine->displaced, machine->displaced.count + 1)) {
        error_format(error, "out of memory");
    } else if (find_start(machine, allocation, offset, &memory->start, error)) {
        memory->allocation = allocation;
        memory->moved = !allocation->by_handle && memory->start.address != allocation->address;
        if (map_put_pointer(&machine->memories, allocation->id, memory)) {
            if (memory->moved)
                array_insert(&machine->displaced, displaced_below(machine, allocation->address),
                             memory);
            return memory;
        }
        error_format(error, "out of memory");
    }
    free(memory);
    return NULL;
}

void machine_remove(struct machine *machine, uint32_t allocation)
{
    struct machine_memory *memory = map_remove_pointer(&machine->memories, allocation);
    if (!memory)
        return;
    for (size_t i = memory->moved ? displaced_below(machine, memory->allocation->address) : 0;
         i-- > 0;) {
        if (machine->displaced.items[i] == memory) {
            array_remove(&machine->displaced, i);
            break;
        }
    }
    release_memory(machine, memory);
}

struct machine_memory *machine_memory(struct machine *machine, uint32_t allocation,
                                      struct error *error)
{
    struct machine_memory *memory = map_get_pointer(&machine->memories, allocation);
    if (!memory)
        error_format(error, "allocation %u is used outside its life", allocation);
    return memory;
}

static void move_stored_addresses(struct machine *machine, uint8_t *data, struct span part)
{
    if (!machine->displaced.count)
        return;
    const struct tape_allocation *last =
        machine->displaced.items[machine->displaced.count - 1]->allocation;
    uint64_t lowest = machine->displaced.items[0]->allocation->address;
    uint64_t word, spread = last->address + last->size - lowest;
    for (uint64_t at = round_up(part.begin, sizeof word); at + sizeof word <= part.end;
         at += sizeof word) {
        memcpy(&word, data + (at - part.begin), sizeof word);
        if (word - lowest > spread)
            continue;
        const struct machine_memory *target =
            machine->displaced.items[displaced_below(machine, word) - 1];
        if (word - target->allocation->address > target->allocation->size)
            continue;
        word += target->start.address - target->allocation->address;
        memcpy(data + (at - part.begin), &word, sizeof word);
        machine->guessed = true;
    }
}

bool machine_recall(struct machine *machine, const struct tape_snapshot *snapshot,
                    enum tape_moment moment, struct span part, uint8_t *out, struct error *error)
{
    if (!tape_read_memory(machine->view->reader, snapshot, moment, part, out, error))
        return false;
    move_stored_addresses(machine, out, part);
    return true;
}

bool machine_restore(struct machine *machine, const struct tape_snapshot *snapshot,
                     enum tape_moment moment, struct span part, struct error *error)
{
    struct device *device = machine->device;
    const struct machine_memory *memory = machine_memory(machine, snapshot->allocation, error);
    if (!memory)
        return false;
    for (struct span slab = {0, part.begin}; slab.end < part.end;) {
        slab = (struct span){slab.end, MIN(part.end, round_up(slab.end + 1, MACHINE_STAGING_SIZE))};
        if (!machine_recall(machine, snapshot, moment, slab, machine->staging.host, error) ||
            !device->api->write(device, machine->queue, device_memory_at(memory->start, slab.begin),
                                machine->staging.host, span_size(slab), error) ||
            !device->api->wait(device, machine->queue, error))
            return false;
    }
    return true;
}
