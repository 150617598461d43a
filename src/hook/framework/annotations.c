/* What a program says of itself through the Python package, which looks these names up. */
#include "capture/capture.h"
#include "code/element.h"
#include "hook/opencl/memory.h"

#define EXPORTED __attribute__((visibility("default")))

EXPORTED void kerntape_range_push(const char *name)
{
    capture_range_push(name);
}

EXPORTED void kerntape_range_pop(void)
{
    capture_range_pop();
}

EXPORTED void kerntape_step_begin(void)
{
    capture_own_step_begin();
}

EXPORTED void kerntape_window_set(bool open)
{
    capture_profiler_set(open);
}

/* 0 for a buffer that is not followed. */
EXPORTED uint64_t kerntape_opencl_address(cl_mem buffer)
{
    const struct opencl_memory *memory = opencl_memory_find(buffer);
    return memory && memory->followed ? memory->address : 0;
}

/* False where the address is not in a device's memory. Strides count elements. */
EXPORTED bool kerntape_mark_begin(uint64_t address, const char *name, const char *type,
                                  uint32_t rank, const uint64_t *shape, const uint64_t *strides)
{
    struct code_element element;
    struct short_text known = {""};
    if (code_element_parse(type, &element, NULL))
        known = code_element_name(element);
    return capture_mark(address, &(struct tape_tensor){0, *known.text ? known.text : type, name,
                                                       shape, strides, rank});
}

EXPORTED void kerntape_mark_end(uint64_t address)
{
    capture_mark(address, NULL);
}
