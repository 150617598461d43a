#include "hook/framework/context/library_sizes.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/numbers.h"
#include "hook/journal.h"

#define BY_LAYOUTS "cublasLtMatmul"
#define A_LAYOUT 4
#define B_LAYOUT 6
#define D_LAYOUT 11

enum layout_attribute {
    LAYOUT_TYPE = 0,
    LAYOUT_ROWS = 2,
    LAYOUT_COLUMNS = 3,
    LAYOUT_BATCH = 5,
};

typedef int cublasLtMatrixLayoutGetAttribute_fn(uintptr_t layout, int attribute, void *value,
                                                size_t size, size_t *written);

struct stated {
    const char *call;
    size_t length;
    char text[96];
};

/* The plain functions call the one with layouts, so that has a place of its own. */
static HOOK_THREAD_LOCAL struct stated latest[2];

static void add_text(struct stated *stated, const char *name, const char *value)
{
    char *next = stated->text + stated->length;
    if (stated->length + strlen(name) + strlen(value) + sizeof " =" > sizeof stated->text)
        return;
    next = stpcpy(stpcpy(stpcpy(stpcpy(next, stated->length ? " " : ""), name), "="), value);
    stated->length = (size_t)(next - stated->text);
}

static void add_number(struct stated *stated, const char *name, int64_t number)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, number);
    add_text(stated, name, text);
}

static void add_type(struct stated *stated, const char *name, const struct call_type *type,
                     uint32_t value)
{
    for (uint32_t i = 0; type && i < type->count; i++)
        if (type->constants[i].value == value)
            add_text(stated, name, type->constants[i].name);
}

/* -1 if the library will not tell. */
static int64_t ask(cublasLtMatrixLayoutGetAttribute_fn *get, uintptr_t layout,
                   enum layout_attribute attribute)
{
    uint64_t value = 0;
    size_t written, size = attribute == LAYOUT_ROWS || attribute == LAYOUT_COLUMNS ? 8 : 4;
    return layout && get(layout, attribute, &value, size, &written) == 0 ? (int64_t)value : -1;
}

static void add_layouts(struct stated *stated, struct hook_runtime *runtime, struct entry_call call)
{
    void *_Atomic *found = hook_runtime_state(runtime);
    void *function = *found;
    if (!function)
        *found = function = hook_find(runtime, "cublasLtMatrixLayoutGetAttribute");
    cublasLtMatrixLayoutGetAttribute_fn *get = function;
    uintptr_t a = entry_word(call, A_LAYOUT), d = entry_word(call, D_LAYOUT);
    int64_t m = get ? ask(get, d, LAYOUT_ROWS) : -1, rows = m < 0 ? -1 : ask(get, a, LAYOUT_ROWS);
    if (rows < 0)
        return;
    add_number(stated, "m", m);
    add_number(stated, "n", ask(get, d, LAYOUT_COLUMNS));
    add_number(stated, "k", rows == m ? ask(get, a, LAYOUT_COLUMNS) : rows);
    const struct call_function *typed = call_table_find(runtime->table, "cublasGemmEx");
    const struct call_type *type = typed->parameters.fields[typed->parameters.count - 1].type;
    add_type(stated, "A", type, (uint32_t)ask(get, a, LAYOUT_TYPE));
    add_type(stated, "B", type, (uint32_t)ask(get, entry_word(call, B_LAYOUT), LAYOUT_TYPE));
    add_type(stated, "D", type, (uint32_t)ask(get, d, LAYOUT_TYPE));
    int64_t batch = ask(get, d, LAYOUT_BATCH);
    if (batch > 1)
        add_number(stated, "batch", batch);
}

void library_sizes_note(const struct hook_binding *binding, struct entry_call call)
{
    int saved_errno = errno;
    const struct call_function *function = binding->function;
    bool by_layouts = strcmp(function->name, BY_LAYOUTS) == 0;
    struct stated *stated = &latest[by_layouts];
    *stated = (struct stated){.call = function->name};
    if (by_layouts)
        add_layouts(stated, binding->runtime, call);
    for (uint32_t i = 0; i < function->parameters.count; i++) {
        const struct call_field *field = &function->parameters.fields[i];
        if (field->type->kind == CALL_SIGNED)
            add_number(stated, field->name, (int32_t)entry_word(call, i));
        else if (field->type->kind == CALL_ENUM)
            add_type(stated, field->name, field->type, (uint32_t)entry_word(call, i));
    }
    errno = saved_errno;
}

const char *library_sizes_of(const char *call)
{
    for (size_t i = 0; call && i < COUNT_OF(latest); i++)
        if (latest[i].call && strcmp(latest[i].call, call) == 0)
            return latest[i].text;
    return NULL;
}
