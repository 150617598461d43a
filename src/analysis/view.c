#include "analysis/view.h"

#include <stdlib.h>

#include "code/demangle.h"

enum {
    MAX_RANGE_DEPTH = 16
};

bool view_open(struct view *view, const struct tape *tape, size_t index, struct error *error)
{
    *view = (struct view){.tape = tape, .index = index, .process = tape_process(tape, index)};
    view->reader = tape_reader_open(tape, index, error);
    if (!view->reader)
        return false;
    view->signatures = code_signatures_open(view->reader);
    return view->signatures || error_no_memory(error);
}

void view_close(struct view *view)
{
    for (struct map_entry *entry = NULL; (entry = map_next(&view->names, entry));)
        free(entry->pointer);
    map_free(&view->names);
    arena_free(&view->arena);
    if (view->signatures)
        code_signatures_close(view->signatures);
    if (view->reader)
        tape_reader_close(view->reader);
    *view = (struct view){0};
}

const char *view_symbol(const struct view *view, const struct tape_op *op)
{
    const struct tape_kernel *kernel = tape_kernel(view->reader, op->launch.kernel);
    return kernel && *kernel->symbol ? kernel->symbol : "(unknown kernel)";
}

const char *view_kernel_name(struct view *view, const struct tape_op *op)
{
    char *name = map_get_pointer(&view->names, op->launch.kernel);
    if (name)
        return name;
    name = code_demangle(view_symbol(view, op));
    if (name && map_put_pointer(&view->names, op->launch.kernel, name))
        return name;
    free(name);
    return view_symbol(view, op);
}

const struct code_signature *view_signature(struct view *view, const struct tape_op *op)
{
    return code_signatures_get(view->signatures, op->launch.kernel, op->device);
}

const struct tape_context *view_context(const struct view *view, const struct tape_op *op)
{
    static const struct tape_context unknown = {.module = "",
                                                .operator_name = "",
                                                .library_call = "",
                                                .library_details = "",
                                                .file = "",
                                                .outer_operator = ""};
    return tape_context(view->reader, op->context) ?: &unknown;
}

const char *phase_name(enum tape_phase phase)
{
    static const char *const names[] = {"", "forward", "backward", "optimizer"};
    return names[phase < COUNT_OF(names) ? phase : TAPE_PHASE_UNKNOWN];
}

uint32_t view_test_around(const struct view *view, const struct tape_op *op)
{
    const struct tape_range *range = tape_range(view->reader, op->range);
    while (range && range->parent)
        range = tape_range(view->reader, range->parent);
    return range && tape_range_is_test(range->name) ? range->id : 0;
}

void view_range_path(const struct view *view, const struct tape_op *op, struct buffer *path)
{
    const char *names[MAX_RANGE_DEPTH];
    size_t depth = 0;
    for (const struct tape_range *range = tape_range(view->reader, op->range);
         range && depth < MAX_RANGE_DEPTH; range = tape_range(view->reader, range->parent))
        names[depth++] = range->name;
    while (depth-- > 0)
        buffer_printf(path, "%s%s", names[depth], depth ? " > " : "");
}

struct span view_addresses(const struct view *view, uint32_t allocation, struct span part)
{
    uint64_t base = tape_allocation(view->reader, allocation)->address;
    return (struct span){base + part.begin, base + part.end};
}

struct span view_place_addresses(const struct view *view, const struct tape_place *place,
                                 struct tape_extent extent)
{
    struct span part = {place->offset, place->offset + tape_place_size(place, extent)};
    return place->allocation ? view_addresses(view, place->allocation, part) : (struct span){0};
}

bool view_is_host_memory(const struct view *view, uint32_t allocation)
{
    enum tape_memory_kind kind = tape_allocation(view->reader, allocation)->kind;
    return kind == TAPE_MEMORY_MANAGED || kind == TAPE_MEMORY_PINNED;
}

bool view_is_device_place(const struct view *view, const struct tape_place *place)
{
    return place->allocation &&
           tape_allocation(view->reader, place->allocation)->kind != TAPE_MEMORY_PINNED;
}

const char *op_type_name(enum tape_op_type type)
{
    static const char *const names[] = {
        [TAPE_OP_ALLOC] = "alloc", [TAPE_OP_FREE] = "free", [TAPE_OP_LAUNCH] = "launch",
        [TAPE_OP_COPY] = "copy",   [TAPE_OP_SET] = "set",   [TAPE_OP_HOST_WRITE] = "host_write",
        [TAPE_OP_SWEEP] = "sweep", [TAPE_OP_GAP] = "gap",   [TAPE_OP_COLLECTIVE] = "collective",
    };
    return names[type];
}
