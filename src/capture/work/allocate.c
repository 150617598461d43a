/* Allocations and frees as operations: the fill, the first digest, and the last. */
#include "capture/flight/pending.h"
#include "capture/flight/streams.h"
#include "capture/memory/gap.h"
#include "capture/memory/memory.h"
#include "capture/memory/unset.h"
#include "capture/plan/images.h"
#include "capture/plan/reach.h"
#include "capture/process/window.h"
#include "capture/store/snapshot.h"
#include "capture/work/state.h"
#include "capture/work/sweep.h"
#include "device/mirror.h"

/* May wait. */
static bool add_mirror(struct allocation *allocation, struct error *error)
{
    struct device *device = allocation->device->device;
    struct scanner_region *region = &allocation->region;
    struct device_image image =
        mirror_describe(images_find(allocation->image), region->memory.handle);
    recorder_unlock();
    bool added = device->api->allocate(device, region->size, &region->memory, error);
    recorder_lock();
    if (added)
        region->image = image;
    return added;
}

/* May wait. */
static void follow(struct allocation *allocation, struct capture_stream *stream)
{
    struct error error;
    allocation->followed = (!allocation->image || add_mirror(allocation, &error)) &&
                           scanner_add(allocation->device->scanner, &allocation->region, &error);
    allocation->tape.filled &= allocation->followed || !allocation->image;
    if (!allocation->followed) {
        error_prefix(&error, "no room on the device to follow an allocation");
        gap_write(stream, TAPE_GAP_UNFOLLOWED, error.message);
    }
}

/* May wait. */
static bool queue_fill(const struct allocation *allocation, struct capture_stream *stream,
                       struct error *error)
{
    struct device *device = allocation->device->device;
    const struct scanner_region *region = &allocation->region;
    bool fills = allocation->tape.filled, followed = allocation->followed;
    recorder_unlock();
    bool queued =
        (!fills || (device->api->fill(device, stream->queue, region->memory,
                                      (uint8_t)recorder->options.fill, region->size, error) &&
                    mirror_store(device, stream->queue, &region->image, region->memory,
                                 (struct span){0, region->size}, error))) &&
        (!followed || scanner_reset(allocation->device->scanner, stream->queue, region, error));
    recorder_lock();
    return queued;
}

/* May wait. */
static void record_allocation(struct allocation *allocation, struct capture_stream *stream,
                              bool can_wait)
{
    struct capture_device *device = allocation->device;
    struct capture_op *op = pending_create(stream, TAPE_OP_ALLOC);
    if (!op)
        return;
    op->tape.allocation = allocation->tape.id;
    struct error error;
    if (!can_wait) {
        gap_write(stream, TAPE_GAP_UNFOLLOWED,
                  "an allocation is not followed, since the device stayed busy; see --patience");
        allocation->arriving = false;
        pending_issue(op, false);
        pending_cancel(op, TAPE_STATUS_UNOBSERVED);
        pending_let_go(op);
        return;
    }
    if (device_is_read(device)) {
        follow(allocation, stream);
        if (!queue_fill(allocation, stream, &error))
            pending_stop_reading(device, &error);
    }
    allocation->arriving = false;
    /* Pinned memory is slow to read, and mostly only stages copies: its first use digests it. */
    if (allocation->tape.kind != TAPE_MEMORY_PINNED) {
        reach_add_range(op, allocation, (struct span){0, allocation->tape.size});
        op->stores_after = !allocation->tape.filled && recorder->options.level >= TAPE_LEVEL_REPLAY;
    }
    pending_issue(op, false);
    pending_queue_scan(op);
    /* The fill must not land after the program's first write. */
    if (stream == device->own_stream)
        pending_wait(stream, op->tape.id, PENDING_FOREVER);
    snapshot_after(op);
    pending_let_go(op);
    pending_collect(stream);
}

uint64_t capture_allocate(struct capture_device *device, const struct capture_allocation *memory)
{
    struct allocation *allocation = NULL;
    if (!device || device->gone || recorder->stopped || !memory->size ||
        !(allocation = calloc(1, sizeof *allocation)))
        return memory->address;
    struct capture_stream *stream = memory->stream ?: device->own_stream;
    stream_enter(stream);
    bool can_wait = memory->stream || pending_own_stream_moves(device);
    struct capture_module *module =
        memory->module && !memory->module->removed ? memory->module : NULL;
    bool is_variable = memory->kind == TAPE_MEMORY_VARIABLE || module;
    *allocation = (struct allocation){
        .region = {.memory = {memory->handle, memory->address}, .size = memory->size},
        .tape = {.device = device->id,
                 .kind = memory->kind,
                 .address = memory->address,
                 .size = memory->size,
                 .by_handle = !memory->address,
                 .filled = can_wait && device_is_read(device) &&
                           recorder->options.fill != TAPE_NO_FILL && !memory->has_contents &&
                           !is_variable,
                 .module = module ? module->id : 0,
                 .name = memory->name},
        .device = device,
        .module = module,
        .reservation = memory->reservation,
        .image = memory->image,
        .boundaries = window_step_boundaries(),
        .arriving = true,
        .holds = 1};
    uint64_t address = memory->address;
    if (memory_add(allocation)) {
        address = allocation->tape.address;
        allocation->tape.name = "";
        allocation->shared = memory->has_contents && !is_variable && !allocation->tape.by_handle;
        if (!memory->has_contents && !is_variable)
            unset_add(allocation_addresses(allocation));
        record_allocation(allocation, stream, can_wait);
        memory_drop_hold(allocation);
    } else {
        free(allocation);
    }
    stream_leave(stream);
    return address;
}

/* The first allocation from `address` on that a free of this span takes. */
static struct allocation *next_freed(uint64_t address, uint64_t end)
{
    size_t index = memory_index_from(address);
    if (index < memory_count() && memory_at(index)->tape.address < address)
        index++;
    struct allocation *found = index < memory_count() ? memory_at(index) : NULL;
    return found && found->tape.address < end ? found : NULL;
}

/* Queued work keeps an OpenCL object alive. An array goes by handle too, but not its mirror. */
static bool outlives_its_free(const struct allocation *allocation)
{
    return allocation->tape.by_handle && allocation->region.memory.handle;
}

/* May wait. A scan that ran after the free would fault, so none may be left behind. */
static void prepare_free(struct allocation *allocation, struct capture_stream *stream)
{
    bool in_order = stream != allocation->device->own_stream;
    uint64_t limit = in_order ? recorder->options.patience : PENDING_FOREVER;
    if (outlives_its_free(allocation))
        limit = allocation->partly_read ? recorder->options.patience : 0;
    state_before_free(allocation, stream);
    allocation->freeing = true;
    bool quiet = pending_wait_for_holders(allocation, stream, limit);
    quiet = quiet && (in_order || pending_own_stream_moves(allocation->device));
    allocation->freeing = false;
    uint64_t sweep = quiet ? sweep_before_free(allocation, stream) : 0;
    allocation->freeing = true;
    if (!quiet && allocation->partly_read && device_is_read(allocation->device))
        gap_write(stream, TAPE_GAP_UNFOLLOWED,
                  "an allocation was freed while in use, and could not be swept");
    if (sweep && !in_order)
        pending_wait(stream, sweep, PENDING_FOREVER);
    pending_wait_for_turn(stream);
}

static struct capture_stream *stream_for_free(const struct allocation *allocation,
                                              struct capture_stream *given)
{
    if (given && given->device == allocation->device)
        return given;
    struct capture_stream *user = allocation->holds ? allocation->sole_holder : NULL;
    return outlives_its_free(allocation) && user && !user->removed &&
                   user->device == allocation->device
               ? user
               : allocation->device->own_stream;
}

void capture_free_begin(uint64_t address, uint64_t size, struct capture_stream *stream)
{
    if (!recorder->writer)
        return;
    uint64_t end = address + MAX(size, 1);
    recorder_lock();
    for (struct allocation *allocation; (allocation = next_freed(address, end));) {
        address = allocation->tape.address + 1;
        struct capture_stream *on = stream_for_free(allocation, stream);
        allocation->holds++;
        recorder_unlock();
        stream_enter(on);
        if (on->removed) {
            stream_leave(on);
            stream_enter(on = allocation->device->own_stream);
        }
        if (!allocation->freed)
            prepare_free(allocation, on);
        allocation->freed_on = stream && on == stream ? on : NULL;
        memory_drop_hold(allocation);
        pthread_mutex_unlock(&on->lock);
    }
    recorder_unlock();
}

/* May wait. */
static void remove_with_mirror(struct allocation *allocation)
{
    struct scanner_region region = allocation->region;
    struct device *device = allocation->device->gone ? NULL : allocation->device->device;
    memory_remove(allocation);
    if (!region.image.handle || !device)
        return;
    recorder_unlock();
    device->api->release(device, region.memory);
    recorder_lock();
}

void capture_free_end(uint64_t address, uint64_t size, bool succeeded)
{
    if (!recorder->writer)
        return;
    uint64_t end = address + MAX(size, 1);
    recorder_lock();
    for (struct allocation *allocation; (allocation = next_freed(address, end));) {
        address = allocation->tape.address + 1;
        if (allocation->freeing && succeeded) {
            remove_with_mirror(allocation);
        } else {
            allocation->freeing = false;
            allocation->freed_on = NULL;
        }
    }
    recorder_unlock();
}
