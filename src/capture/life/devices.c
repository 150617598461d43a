/* Devices, from their first use to their end. */
#include "capture/audit/trial.h"
#include "capture/flight/pending.h"
#include "capture/flight/streams.h"
#include "capture/graphs/graph_tables.h"
#include "capture/memory/memory.h"
#include "capture/store/aside.h"
#include "capture/store/catch.h"
#include "capture/store/queued.h"
#include "capture/store/transfer.h"
#include "capture/work/state.h"
#include "capture/work/sweep.h"

static struct map by_handle;
FORGET_AT_FORK(by_handle)

struct capture_device *capture_device_find(const void *handle)
{
    if (!recorder_enter())
        return NULL;
    struct capture_device *device = map_get_pointer(&by_handle, (uintptr_t)handle);
    recorder_unlock();
    return device;
}

static void close_runtime(struct device *device, struct scanner *scanner, struct sketcher *sketcher,
                          void *queue, bool lives)
{
    sketcher_close(sketcher, lives);
    scanner_close(scanner, lives);
    if (lives && queue)
        device->api->destroy_queue(device, queue);
    device->api->close(device);
}

static bool publish(struct capture_device *device, const void *handle, void *queue,
                    struct tape_device description)
{
    if (!(device->own_stream = stream_create(device, queue)) ||
        !map_put_pointer(&by_handle, (uintptr_t)handle, device))
        return false;
    if (!objects_add_device(device)) {
        map_remove(&by_handle, (uintptr_t)handle);
        return false;
    }
    description.id = device->id;
    device->sweep =
        (struct sweep_window){.since_op = objects_last_op(), .since_launch = objects_last_launch()};
    tape_write_device(recorder->writer, &description);
    memory_introduce_to(device);
    return true;
}

struct capture_device *capture_device_add(const void *handle, struct device *device,
                                          const struct tape_device *description)
{
    struct capture_device *added = capture_device_find(handle);
    struct capture_device *fresh =
        added || !recorder->writer || recorder->stopped ? NULL : calloc(1, sizeof *fresh);
    struct error error;
    void *queue = NULL;
    struct scanner *scanner = NULL;
    bool reads = fresh && recorder->options.level > TAPE_LEVEL_CALLS;
    if (reads && device->api->create_queue(device, &queue, &error))
        scanner = scanner_open(device, queue, &error);
    if (scanner)
        catch_open(device, scanner);
    struct queued_room *queued_room = scanner ? queued_open(device) : NULL;
    struct sketcher *sketcher = NULL;
    if (scanner && recorder->options.sketch && !(sketcher = sketcher_open(device, queue, &error)))
        recorder_warn("no sketches are taken on a device: %s", error.message);

    if (fresh && recorder_enter()) {
        *fresh = (struct capture_device){
            .device = device, .scanner = scanner, .sketcher = sketcher, .queued_room = queued_room};
        added = map_get_pointer(&by_handle, (uintptr_t)handle);
        if (!added && publish(fresh, handle, queue, *description))
            added = fresh;
        if (added == fresh && reads && !scanner)
            pending_stop_reading(fresh, &error);
        recorder_unlock();
    }
    if (added && added == fresh) {
        /* Handlers run last first, so this one finds the runtime still alive. */
        atexit(capture_finish);
    } else {
        queued_close(queued_room, device);
        close_runtime(device, scanner, sketcher, queue, true);
        free(fresh);
    }
    return added;
}

struct device *capture_device_of(struct capture_device *device)
{
    return device && !device->gone ? device->device : NULL;
}

void capture_device_flush(struct capture_device *device)
{
    if (!device || device->gone)
        return;
    struct capture_stream *stream = device->own_stream;
    stream_enter(stream);
    state_before_leaving(device);
    if (pending_wait_for_device(device, recorder->options.patience) && !recorder->stopped)
        sweep_at_rest(device, true);
    else
        pending_give_up(device, NULL);
    stream_leave(stream);
}

static void remove_device(struct capture_device *device, bool lives)
{
    if (!device || device->gone)
        return;
    stream_enter(device->own_stream);
    bool first = !atomic_exchange(&device->gone, true);
    if (first) {
        pending_give_up(device, NULL);
        memory_forget_device(device);
        stream_forget_device(device);
        map_free(&device->kernels);
        for (struct map_entry *entry = NULL; (entry = map_next(&by_handle, entry));)
            if (entry->pointer == device)
                map_remove(&by_handle, entry->key);
    }
    struct scanner *scanner = device->scanner;
    struct sketcher *sketcher = device->sketcher;
    device->scanner = NULL;
    device->sketcher = NULL;
    stream_leave(device->own_stream);
    if (first) {
        transfer_close(device, lives);
        aside_close(device, lives);
        queued_close(device->queued_room, lives ? device->device : NULL);
        graph_tables_close(device, lives);
        trial_close(device, lives);
        close_runtime(device->device, scanner, sketcher, device->own_stream->queue, lives);
    }
}

void capture_device_remove(struct capture_device *device)
{
    remove_device(device, false);
}

void capture_device_release(struct capture_device *device)
{
    capture_device_flush(device);
    remove_device(device, true);
}

void capture_device_fault(struct capture_device *device, const char *error_name)
{
    if (device && !device->gone && recorder_enter()) {
        pending_give_up(device, error_name);
        recorder_unlock();
    }
}

void capture_synchronized(struct capture_device *device)
{
    if (!device || device->gone || !recorder_enter())
        return;
    pending_collect_all();
    bool sweeps = sweep_is_due_at_rest(device);
    recorder_unlock();
    if (sweeps) {
        stream_enter(device->own_stream);
        sweep_at_rest(device, false);
        stream_leave(device->own_stream);
    }
}
