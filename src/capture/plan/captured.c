#include "capture/plan/captured.h"

#include "capture/collectives.h"
#include "capture/memory/buffers.h"
#include "capture/memory/memory.h"
#include "capture/plan/parameters.h"

/* Two generations of this size are kept. */
#define GENERATION_BYTES (16 * MIB)

struct entry {
    struct entry *older; /* of equal work */
    struct captured_work *work;
};

static struct {
    struct map entries, old_entries;
    uint64_t bytes;
    bool dropped;
    struct buffer parameters;
    ARRAY(struct captured_buffer) buffers;
} captured;
FORGET_AT_FORK(captured)

bool captured_has_all(void)
{
    return !captured.dropped;
}

static uint64_t volume_of(struct tape_extent extent)
{
    return extent.width * extent.height * extent.depth;
}

/* A graph may know a kernel by another handle, so its name counts. Leaves the parameters packed. */
static uint64_t key_of(const struct capture_work *work)
{
    if (work->type == TAPE_OP_COPY)
        return map_mix(map_mix(map_mix(work->type, work->copy.to.address), work->copy.from.address),
                       volume_of(work->copy.extent));
    if (work->type == TAPE_OP_SET)
        return map_mix(map_mix(work->type, work->set.to.address), volume_of(work->set.extent));
    parameters_pack(&captured.parameters, &work->launch);
    return map_mix(work->launch.kernel->name_key,
                   tape_blob_of(buffer_bytes(&captured.parameters)).key);
}

static size_t size_of(const struct captured_work *work)
{
    return sizeof *work + work->buffer_count * sizeof *work->buffers +
           work->context.tensor_count * sizeof *work->context.tensors;
}

static struct captured_work *copy_of(const struct captured_work *work)
{
    struct captured_work *copy = malloc(size_of(work));
    if (!copy)
        return NULL;
    struct captured_buffer *buffers = (struct captured_buffer *)(copy + 1);
    struct context_tensor *tensors = (struct context_tensor *)(buffers + work->buffer_count);
    *copy = *work;
    copy->buffers = buffers;
    copy->context.tensors = tensors;
    for (uint32_t i = 0; i < work->buffer_count; i++)
        buffers[i] = work->buffers[i];
    for (uint32_t i = 0; i < work->context.tensor_count; i++)
        tensors[i] = work->context.tensors[i];
    return copy;
}

static void begin_generation(void)
{
    for (struct map_entry *first = NULL; (first = map_next(&captured.old_entries, first));) {
        for (struct entry *entry = first->pointer, *older; entry; entry = older) {
            older = entry->older;
            free(entry->work);
            free(entry);
        }
        captured.dropped = true;
    }
    map_free(&captured.old_entries);
    captured.old_entries = captured.entries;
    captured.entries = (struct map){0};
    captured.bytes = 0;
}

static void keep(uint64_t key, const struct captured_work *work)
{
    if (captured.bytes > GENERATION_BYTES)
        begin_generation();
    struct entry *entry = malloc(sizeof *entry);
    struct captured_work *copy = copy_of(work);
    if (entry)
        *entry = (struct entry){map_get_pointer(&captured.entries, key), copy};
    if (!entry || !copy || !map_put_pointer(&captured.entries, key, entry)) {
        free(entry);
        free(copy);
        captured.dropped = true;
    }
    captured.bytes += sizeof *entry + size_of(work);
}

/* Packed buffers are handed out anew for each execution, so those of that time will count. */
static void add_buffer(uint64_t address)
{
    const struct allocation *allocation = memory_find_pointer(address);
    struct live_buffer *buffer = allocation ? buffers_find_pointer(allocation, address) : NULL;
    if (!buffer || buffer->kind == CAPTURE_BUFFER_PACKED)
        return;
    array_each (known, &captured.buffers)
        if (known->number == buffer->number)
            return;
    array_push(&captured.buffers, (struct captured_buffer){buffer->addresses, buffer->number,
                                                           !buffer->used && !buffer->captured});
    buffer->captured = true;
}

static void add_buffers(const struct capture_work *work)
{
    captured.buffers.count = 0;
    if (work->type == TAPE_OP_COPY) {
        add_buffer(work->copy.to.address);
        add_buffer(work->copy.from.address);
    } else if (work->type == TAPE_OP_SET) {
        add_buffer(work->set.to.address);
    } else if (work->type == TAPE_OP_COLLECTIVE) {
        add_buffer(work->collective.output.begin);
        add_buffer(work->collective.input.begin);
    } else {
        struct cursor words = cursor_over(buffer_bytes(&captured.parameters));
        while (cursor_left(&words) >= sizeof(uint64_t))
            add_buffer(cursor_u64(&words));
    }
}

static bool is_followed(const struct capture_work *work)
{
    return work->type == TAPE_OP_LAUNCH ? work->launch.kernel != NULL : work->type != TAPE_OP_GAP;
}

static __thread __attribute__((tls_model("initial-exec"))) struct {
    const struct capture_collective *collective;
    uint32_t launches;
} standing_in;

uint32_t capture_launches_stand_for(const struct capture_collective *collective)
{
    uint32_t launches = standing_in.launches;
    standing_in.collective = collective;
    standing_in.launches = 0;
    return launches;
}

void capture_note_captured(struct capture_device *device, const struct capture_work *work)
{
    if (!device || device->gone || !is_followed(work))
        return;
    struct context_tensor tensors[CONTEXT_MOST_TENSORS];
    struct capture_work meant = {.type = TAPE_OP_COLLECTIVE};
    bool stands_in = standing_in.collective && work->type == TAPE_OP_LAUNCH;
    if (stands_in)
        meant.collective = *standing_in.collective;
    standing_in.launches += stands_in;
    struct work_context context = context_ask(stands_in ? &meant : work, tensors, false);
    if (!recorder_enter())
        return;
    device->state.is_capturing = true;
    uint64_t key = key_of(work);
    add_buffers(stands_in ? &meant : work);
    keep(key, &(struct captured_work){context, captured.buffers.count, captured.buffers.items,
                                      meant.collective});
    recorder_unlock();
}

struct captured_work *captured_find(const struct capture_work *work, struct map *taken)
{
    if (!is_followed(work) || !(captured.entries.count || captured.old_entries.count))
        return NULL;
    uint64_t key = key_of(work);
    struct entry *entry = map_get_pointer(taken, key);
    if (entry)
        entry = entry->older ?: entry;
    else
        entry =
            map_get_pointer(&captured.entries, key) ?: map_get_pointer(&captured.old_entries, key);
    if (!entry)
        return NULL;
    map_put_pointer(taken, key, entry);
    struct captured_work *copy = copy_of(entry->work);
    captured.dropped |= !copy;
    return copy;
}

const struct captured_buffer *captured_find_buffer(const struct captured_work *work,
                                                   uint64_t address)
{
    const struct captured_buffer *ending = NULL;
    for (const struct captured_buffer *buffer = work->buffers;
         buffer < work->buffers + work->buffer_count; buffer++) {
        if (address - buffer->addresses.begin < span_size(buffer->addresses))
            return buffer;
        if (address == buffer->addresses.end && buffers_can_only_end_at(address))
            ending = buffer;
    }
    return ending;
}
