#include "capture/plan/pointees.h"

#include "capture/process/recorder.h"
#include "code/generated.h"
#include "code/mangled.h"

#define MOST_TYPE_TEXT MIB

static struct {
    struct map kernels;
    struct map scalars; /* by kernel and position; untyped ones are left out */
} known;
FORGET_AT_FORK(known)

static uint64_t key_of(const struct tape_kernel *kernel, uint32_t position)
{
    return (uint64_t)kernel->id << 32 | position;
}

static enum code_scalar scalar_named(const char *name)
{
    struct code_element element;
    return name && code_element_parse(name, &element, NULL) ? element.scalar : CODE_UNTYPED;
}

static void read_kernel(const struct tape_kernel *kernel)
{
    uint32_t count = kernel->parameter_count;
    struct pool pool = {.budget = MOST_TYPE_TEXT};
    const char **generated = calloc(count + 1, sizeof *generated);
    struct tape_parameter *mangled = calloc(count + 1, sizeof *mangled);
    bool is_generated = generated && generated_array_types(kernel, &pool, generated);
    bool is_mangled =
        !is_generated && mangled && mangled_parameters(kernel->symbol, &pool, mangled, count);
    for (uint32_t i = 0; i < count; i++) {
        const struct tape_parameter *parameter = &kernel->parameters[i];
        const char *type = *parameter->type || !is_mangled ? parameter->type : mangled[i].type;
        enum code_scalar scalar =
            is_generated ? scalar_named(generated[i]) : code_element_of_type(type ?: "").scalar;
        if (scalar && (is_generated || parameter->size <= sizeof(uint64_t)))
            map_put(&known.scalars, key_of(kernel, parameter->offset), scalar);
    }
    pool_free(&pool);
    free(generated);
    free(mangled);
}

enum code_scalar pointee_of(const struct tape_kernel *kernel, const struct tape_pointer *pointer)
{
    if (!map_get(&known.kernels, kernel->id) && map_put(&known.kernels, kernel->id, true))
        read_kernel(kernel);
    return (enum code_scalar)map_get(&known.scalars, key_of(kernel, pointer->position));
}
