/* Sources, modules and kernels. */
#include "base/selector.h"
#include "capture/memory/memory.h"
#include "code/demangle.h"

static struct {
    uint32_t sources, modules, kernels;
    struct map module_handles, source_outputs;
} code;

static void leave_modules(void)
{
    for (struct map_entry *entry = NULL; (entry = map_next(&code.module_handles, entry));)
        ((struct capture_module *)entry->pointer)->removed = true;
}
FORGET_AT_FORK_AFTER(code, leave_modules)

struct tape_blob capture_blob(struct bytes contents)
{
    struct tape_writer *writer = recorder->writer;
    return writer && !recorder->stopped ? tape_write_code(writer, contents) : (struct tape_blob){0};
}

uint32_t capture_source(const struct tape_source *source)
{
    if (!recorder_enter())
        return 0;
    struct tape_source numbered = *source;
    numbered.id = ++code.sources;
    tape_write_source(recorder->writer, &numbered);
    if (source->output.key)
        map_put(&code.source_outputs, source->output.key, numbered.id);
    recorder_unlock();
    return numbered.id;
}

struct capture_module *capture_module_add(const void *handle, const struct tape_module *module)
{
    if (!recorder_enter())
        return NULL;
    struct tape_module numbered = *module;
    struct capture_module *added = NULL;
    numbered.id = 0;
    numbered.source = module->source ?: map_get(&code.source_outputs, module->image.key);
    if (module->role == TAPE_MODULE_LOADED) {
        numbered.id = ++code.modules;
        if ((added = malloc(sizeof *added))) {
            *added = (struct capture_module){.id = numbered.id, .handle = handle};
            map_put_pointer(&code.module_handles, (uintptr_t)handle, added);
        }
    }
    tape_write_module(recorder->writer, &numbered);
    recorder_unlock();
    return added;
}

struct capture_module *capture_module_find(const void *handle)
{
    if (!recorder_enter())
        return NULL;
    struct capture_module *module = map_get_pointer(&code.module_handles, (uintptr_t)handle);
    recorder_unlock();
    return module;
}

void capture_module_remove(struct capture_module *module)
{
    if (!module || !recorder->writer)
        return;
    recorder_lock();
    if (!module->removed) {
        module->removed = true;
        if (map_get_pointer(&code.module_handles, (uintptr_t)module->handle) == module)
            map_remove(&code.module_handles, (uintptr_t)module->handle);
        for (size_t left = module->variables.count; left && module->variables.count; left--) {
            uint64_t address = module->variables.items[0]->tape.address;
            recorder_unlock();
            capture_free_begin(address, 0, NULL);
            capture_free_end(address, 0, true);
            recorder_lock();
        }
        array_free(&module->used_on);
    }
    recorder_unlock();
}

bool capture_module_first_use(struct capture_module *module, struct capture_device *device)
{
    if (!module || !device || !recorder_enter())
        return false;
    bool first = !module->removed;
    array_each (used, &module->used_on)
        first &= *used != device;
    first = first && array_push(&module->used_on, device);
    recorder_unlock();
    return first;
}

struct capture_kernel *capture_kernel_find(struct capture_device *device, const void *handle)
{
    if (!device || device->gone || !recorder_enter())
        return NULL;
    struct capture_kernel *kernel = map_get_pointer(&device->kernels, (uintptr_t)handle);
    if (kernel && kernel->module && kernel->module->removed)
        kernel = NULL;
    recorder_unlock();
    return kernel;
}

static const char *append_text(char **next, const char *text)
{
    const char *copy = *next;
    *next = stpcpy(*next, text ?: "") + 1;
    return copy;
}

/* One block, with the parameters and strings behind the kernel. */
static struct capture_kernel *copy_kernel(const struct tape_kernel *from)
{
    size_t size = sizeof(struct capture_kernel) + strlen(from->symbol ?: "") + 1;
    for (uint32_t i = 0; i < from->parameter_count; i++)
        size += sizeof(struct tape_parameter) + strlen(from->parameters[i].name ?: "") +
                strlen(from->parameters[i].type ?: "") + 2;
    struct capture_kernel *kernel = calloc(1, size);
    if (!kernel)
        return NULL;
    struct tape_parameter *parameters = (struct tape_parameter *)(kernel + 1);
    char *text = (char *)(parameters + from->parameter_count);
    kernel->layout = *from;
    kernel->layout.symbol = append_text(&text, from->symbol);
    kernel->layout.parameters = parameters;
    for (uint32_t i = 0; i < from->parameter_count; i++) {
        parameters[i] = from->parameters[i];
        parameters[i].name = append_text(&text, parameters[i].name);
        parameters[i].type = append_text(&text, parameters[i].type);
        kernel->block_size = MAX(kernel->block_size, parameters[i].offset + parameters[i].size);
    }
    kernel->tensor_lists = tensor_lists_of(&kernel->layout);
    kernel->name_key = tape_blob_of(bytes_of_text(kernel->layout.symbol)).key;
    return kernel;
}

static bool is_targeted(const char *symbol)
{
    if (!recorder->selector || !selector_needs_names(recorder->selector))
        return true;
    char *name = code_demangle(symbol);
    bool targeted = selector_targets(recorder->selector, name ?: symbol);
    free(name);
    return targeted;
}

struct capture_kernel *capture_kernel_add(struct capture_device *device, const void *handle,
                                          struct capture_module *module,
                                          const struct tape_kernel *description)
{
    if (!device || device->gone || !recorder_enter())
        return NULL;
    struct capture_kernel *kernel = copy_kernel(description);
    if (kernel) {
        kernel->module = module && !module->removed ? module : NULL;
        kernel->targeted = is_targeted(kernel->layout.symbol);
        kernel->layout.id = ++code.kernels;
        kernel->layout.module = kernel->module ? module->id : 0;
        tape_write_kernel(recorder->writer, &kernel->layout);
        map_put_pointer(&device->kernels, (uintptr_t)handle, kernel);
    }
    recorder_unlock();
    return kernel;
}

const struct tape_kernel *capture_kernel_layout(const struct capture_kernel *kernel)
{
    return kernel ? &kernel->layout : NULL;
}
