/* A machine's modules, kernels and launches. */
#include "code/index.h"
#include "replay/launch_images.h"
#include "replay/stored_launch.h"

/* Each recorded device gets a copy of a module, since each had variables of its own. */
static uint64_t key_of(uint32_t id, uint32_t device)
{
    return (uint64_t)device << 32 | id;
}

static bool read_image(struct machine *machine, const struct tape_module *module,
                       struct buffer *image, struct error *error)
{
    if (module->id)
        return tape_read_blob(machine->view->reader, module->image, image, error);
    buffer_append(image, machine->replacement.data, machine->replacement.size);
    buffer_printf(image, "%s", "");
    return !image->failed || error_no_memory(error);
}

/* A module with no id is the replacement. */
static void *load(struct machine *machine, const struct tape_module *module, uint32_t device,
                  struct error *error)
{
    void *loaded = map_get_pointer(&machine->modules, key_of(module->id, device));
    if (loaded)
        return loaded;
    if (!array_push(&machine->images, (struct buffer){0})) {
        error_format(error, "out of memory");
        return NULL;
    }
    struct buffer *image = &machine->images.items[machine->images.count - 1];
    if (!read_image(machine, module, image, error))
        return NULL;
    if (!machine->device->api->load(machine->device, buffer_bytes(image), module->options, &loaded,
                                    error)) {
        if (module->id)
            error_format_prefix(error, "module %u does not load", module->id);
        else
            error_format_prefix(error, "the code given with --module does not load");
        return NULL;
    }
    /* If this fails, the module is merely loaded again. */
    map_put_pointer(&machine->modules, key_of(module->id, device), loaded);
    return loaded;
}

static bool load_replacement(struct machine *machine, const struct tape_module *recorded,
                             uint32_t device, void **loaded, struct error *error)
{
    struct tape_module replacement = {.options = recorded ? recorded->options : ""};
    *loaded = machine->replacement.size ? load(machine, &replacement, device, error) : NULL;
    return *loaded || !machine->replacement.size;
}

static void *load_recorded(struct machine *machine, const struct tape_module *module,
                           uint32_t device, const char *symbol, struct error *error)
{
    if (module && module->image.key)
        return load(machine, module, device, error);
    error_format(error, "the tape lacks the code that holds %s", symbol);
    return NULL;
}

bool machine_find_variable(struct machine *machine, const struct tape_allocation *variable,
                           struct device_memory *memory, struct error *error)
{
    struct device *device = machine->device;
    const struct tape_module *module = tape_module(machine->view->reader, variable->module);
    uint64_t size;
    void *loaded;
    if (!load_replacement(machine, module, variable->device, &loaded, error))
        return false;
    if (!loaded ||
        !device->api->find_variable(device, loaded, variable->name, memory, &size, NULL)) {
        loaded = load_recorded(machine, module, variable->device, variable->name, error);
        if (!loaded ||
            !device->api->find_variable(device, loaded, variable->name, memory, &size, error))
            return false;
    }
    return size >= variable->size ||
           error_set(error, "the variable %s has %s, and had %s", variable->name,
                     text_size(size).text, text_size(variable->size).text);
}

static bool replacement_fits(struct machine *machine, const struct tape_kernel *kernel,
                             struct error *error)
{
    struct code_index *index = code_index_read(machine->replacement, NULL, CODE_KERNELS, NULL);
    const struct code_kernel *other = code_index_kernel(index, kernel->symbol);
    bool fits = true;
    if (other && other->layout_known && kernel->layout_known) {
        fits = other->parameter_count == kernel->parameter_count;
        for (uint32_t i = 0; fits && i < kernel->parameter_count; i++)
            fits = other->parameters[i].size == kernel->parameters[i].size;
    }
    if (index)
        code_index_free(index);
    return fits || error_set(error, "the code given with --module takes other arguments for %s",
                             kernel->symbol);
}

bool machine_prepare(struct machine *machine, const struct tape_op *op, struct error *error)
{
    uint64_t key = key_of(op->launch.kernel, op->device);
    if (map_get(&machine->kernels, key))
        return true;
    struct device *device = machine->device;
    const struct tape_kernel *kernel = tape_kernel(machine->view->reader, op->launch.kernel);
    if (!launch_can_run_again(kernel, op, error))
        return false;
    const struct tape_module *module = tape_module(machine->view->reader, kernel->module);
    void *loaded, *found;
    if (!load_replacement(machine, module, op->device, &loaded, error))
        return false;
    if (loaded && device->api->find_kernel(device, loaded, kernel->symbol, &found, NULL)) {
        machine->replaced_kernels++;
        if (!replacement_fits(machine, kernel, error))
            return false;
    } else {
        loaded = load_recorded(machine, module, op->device, kernel->symbol, error);
        if (!loaded || !device->api->find_kernel(device, loaded, kernel->symbol, &found, error))
            return false;
    }
    return map_put_pointer(&machine->kernels, key, found) || error_no_memory(error);
}

/* Points one word of the parameter block at the memory that stands in for the recorded. */
static bool move_pointer(struct machine *machine, const struct tape_op *op,
                         const struct tape_pointer *pointer, struct buffer *parameters,
                         struct device_binding *binding)
{
    const struct machine_memory *memory = machine_memory(machine, pointer->allocation, NULL);
    if (!memory || (!memory->moved && !memory->start.handle) || pointer->image ||
        pointer->flags & TAPE_POINTER_INDIRECT ||
        pointer->position + sizeof(uint64_t) > parameters->size)
        return false;
    enum pointer_use use = pointer_use_of(view_signature(machine->view, op), pointer);
    *binding = (struct device_binding){pointer->position,
                                       device_memory_at(memory->start, pointer->offset)};
    if (memory->moved) {
        machine->guessed |= use != POINTER_CERTAIN;
        if (use != POINTER_INTEGER)
            memcpy(parameters->data + pointer->position, &binding->memory.address,
                   sizeof(uint64_t));
    }
    return memory->start.handle && use == POINTER_CERTAIN;
}

enum launch_ending machine_launch(struct machine *machine, const struct tape_op *op,
                                  uint64_t *nanoseconds, struct error *error)
{
    struct device *device = machine->device;
    struct tape_launch moved = op->launch;
    struct buffer parameters = {0};
    buffer_append(&parameters, moved.parameters.data, moved.parameters.size);
    moved.parameters = buffer_bytes(&parameters);
    struct device_binding *bindings = calloc(moved.pointer_count + 1, sizeof *bindings);
    struct device_launch launch = {
        .kernel = map_get_pointer(&machine->kernels, key_of(moved.kernel, op->device)),
        .layout = tape_kernel(machine->view->reader, moved.kernel),
        .launch = &moved,
        .bindings = bindings,
    };
    bool ready = (bindings && !parameters.failed) || error_no_memory(error);
    for (uint32_t i = 0; ready && i < moved.pointer_count; i++)
        launch.binding_count += move_pointer(machine, op, &moved.pointers[i], &parameters,
                                             &bindings[launch.binding_count]);
    struct launch_images images = {0};
    ready = ready && launch_images_open(&images, machine, &moved, &parameters, bindings,
                                        &launch.binding_count, error);
    bool taken = ready && device->api->launch(device, machine->queue, &launch, nanoseconds, error);
    bool lives = device->api->wait(device, machine->queue, error);
    taken = taken && lives && launch_images_copy_back(&images, error);
    launch_images_close(&images);
    free(bindings);
    buffer_free(&parameters);
    return !lives ? LAUNCH_FAULTED : taken ? LAUNCH_FINISHED : LAUNCH_REFUSED;
}
