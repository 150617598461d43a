#include "capture/process/objects.h"

#include "capture/process/window.h"

static struct {
    ARRAY(struct capture_device *) devices;
    uint64_t ops, launches;
} objects;

static void leave_devices(void)
{
    array_each (device, &objects.devices)
        (*device)->gone = true;
}
FORGET_AT_FORK_AFTER(objects, leave_devices)

struct device_list objects_devices(void)
{
    return (struct device_list){objects.devices.items, objects.devices.count};
}

bool objects_add_device(struct capture_device *device)
{
    device->id = objects.devices.count + 1;
    return array_push(&objects.devices, device);
}

void objects_stamp(struct tape_op *op, struct capture_stream *stream)
{
    op->range = window_current_range();
    op->step = window_current_step();
    op->id = ++objects.ops;
    op->time = clock_now();
    op->thread = recorder_thread_id();
    if (stream) {
        op->device = stream->device->id;
        op->stream = stream->id;
        order_note_op(&stream->order, op->id);
    }
}

uint64_t objects_last_op(void)
{
    return objects.ops;
}

uint64_t objects_next_launch(void)
{
    return ++objects.launches;
}

uint64_t objects_last_launch(void)
{
    return objects.launches;
}

void objects_give_back_launch(uint64_t number)
{
    objects.launches -= number == objects.launches;
}
