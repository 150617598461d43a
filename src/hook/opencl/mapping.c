/*
 * Mapping for reading is a copy to the host, and unmapping after writing is a copy from it. In
 * between, the host may be writing the device's own memory, so sweeps leave the allocation alone.
 */
#include "hook/opencl/command.h"
#include "hook/opencl/image.h"

struct mapping {
    cl_mem buffer; /* null for shared virtual memory */
    const void *pointer;
    struct capture_place place;
    struct tape_extent extent;
    uint64_t size;       /* from its first byte to its last */
    uint64_t allocation; /* its address; 0 where it is lent for life */
    bool writable;
};

static ARRAY(struct mapping) mappings;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void remember(struct mapping mapping)
{
    pthread_mutex_lock(&lock);
    array_push(&mappings, mapping);
    pthread_mutex_unlock(&lock);
}

/* The latest, where several have one pointer. Its size is 0 if there is none. */
static struct mapping take(cl_mem buffer, const void *pointer)
{
    struct mapping taken = {0};
    pthread_mutex_lock(&lock);
    for (size_t i = mappings.count; i-- > 0 && !taken.size;) {
        if (mappings.items[i].buffer != buffer || mappings.items[i].pointer != pointer)
            continue;
        taken = mappings.items[i];
        array_remove(&mappings, i);
    }
    pthread_mutex_unlock(&lock);
    return taken;
}

static void update_loan(uint64_t allocation)
{
    if (!allocation)
        return;
    bool mapped = false;
    pthread_mutex_lock(&lock);
    array_each (mapping, &mappings)
        mapped |= mapping->writable && mapping->allocation == allocation;
    capture_memory_set_lent(allocation, mapped);
    pthread_mutex_unlock(&lock);
}

void opencl_mappings_note_write(const void *pointer)
{
    uint64_t allocation = 0;
    pthread_mutex_lock(&lock);
    array_each (mapping, &mappings) {
        if (!mapping->writable &&
            (uintptr_t)pointer - (uintptr_t)mapping->pointer < mapping->size) {
            mapping->writable = true;
            allocation = mapping->allocation;
        }
    }
    pthread_mutex_unlock(&lock);
    update_loan(allocation);
}

void opencl_mappings_forget(uint64_t allocation_address)
{
    pthread_mutex_lock(&lock);
    for (size_t i = mappings.count; allocation_address && i-- > 0;)
        if (mappings.items[i].allocation == allocation_address)
            array_remove(&mappings, i);
    pthread_mutex_unlock(&lock);
}

static struct mapping linear_mapping(cl_mem buffer, const void *pointer, uint64_t address,
                                     uint64_t size)
{
    return (struct mapping){
        buffer, pointer, {.address = address, size, size}, {size, 1, 1}, .size = size};
}

static struct capture_work copy_of(const struct mapping *mapping, bool to_host)
{
    struct capture_place host = mapping->place;
    host.address = 0;
    return (struct capture_work){.type = TAPE_OP_COPY,
                                 .in_sub_buffer =
                                     mapping->buffer &&
                                     opencl_memory_is_part(opencl_memory_find(mapping->buffer)),
                                 .copy = {to_host ? host : mapping->place,
                                          to_host ? mapping->place : host, mapping->extent}};
}

static void map(struct hook_call *call, struct opencl_command *command, struct mapping mapping,
                cl_map_flags flags, bool lent_for_life)
{
    struct tape_allocation allocation;
    if (!capture_find_memory(mapping.place.address, &allocation) ||
        mapping.size > allocation.address + allocation.size - mapping.place.address) {
        opencl_command_run(call, command, NULL);
        return;
    }
    struct capture_work work = copy_of(&mapping, true);
    opencl_command_begin(command);
    bool accepted = opencl_command_forward(call, command,
                                           flags & CL_MAP_WRITE_INVALIDATE_REGION ? NULL : &work);
    if (accepted) {
        mapping.writable = flags != CL_MAP_READ;
        mapping.pointer = mapping.pointer ?: call->result;
        mapping.allocation = lent_for_life ? 0 : allocation.address;
        remember(mapping);
        update_loan(mapping.allocation);
    }
    opencl_command_end(call, command);
}

static void unmap(struct hook_call *call, struct opencl_command *command, cl_mem buffer,
                  const void *pointer)
{
    struct mapping mapping = take(buffer, pointer);
    struct capture_work work = copy_of(&mapping, false);
    if (opencl_command_run(call, command, mapping.writable ? &work : NULL))
        update_loan(mapping.allocation);
    else if (mapping.size)
        remember(mapping);
}

HOOK_PROBE(clEnqueueMapBuffer)
{
    struct opencl_command *command = OPENCL_COMMAND(.blocking = &args->blocking_map);
    const struct opencl_memory *memory = opencl_memory_find(args->buffer);
    if (!memory || !memory->followed || args->offset > memory->size) {
        opencl_command_run_unfollowed(call, command);
        return;
    }
    struct mapping mapping =
        linear_mapping(args->buffer, NULL, memory->address + args->offset, args->size);
    map(call, command, mapping, args->map_flags, memory->in_host_memory);
}

HOOK_PROBE(clEnqueueMapImage)
{
    struct opencl_command *command = OPENCL_COMMAND(.blocking = &args->blocking_map);
    const struct opencl_memory *image = opencl_image_find(args->image);
    struct mapping mapping = {.buffer = args->image};
    if (!opencl_image_locate(image, args->origin, args->region, &mapping.place, &mapping.extent)) {
        opencl_command_run_unfollowed(call, command);
        return;
    }
    struct tape_place pitches = tape_image_place(&image->image.tape);
    mapping.size = tape_place_size(&pitches, mapping.extent);
    map(call, command, mapping, args->map_flags, image->in_host_memory);
}

HOOK_PROBE(clEnqueueUnmapMemObject)
{
    const struct opencl_memory *memory = opencl_memory_find(args->memobj);
    if (memory && memory->followed)
        unmap(call, OPENCL_COMMAND(), args->memobj, args->mapped_ptr);
    else
        opencl_command_run_unfollowed(call, OPENCL_COMMAND());
}

HOOK_PROBE(clEnqueueSVMMap)
{
    struct mapping mapping =
        linear_mapping(NULL, args->svm_ptr, (uintptr_t)args->svm_ptr, args->size);
    map(call, OPENCL_COMMAND(.blocking = &args->blocking_map), mapping, args->flags, false);
}

HOOK_PROBE(clEnqueueSVMUnmap)
{
    unmap(call, OPENCL_COMMAND(), NULL, args->svm_ptr);
}
