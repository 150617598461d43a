#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>

#include "base/page.h"
#include "capture/capture.h"
#include "hook/framework/context/python.h"
#include "hook/framework/context/torch_layout.h"
#include "hook/modules.h"

#define PYTHON_OBJECT_SIZE 16
#define FIRST_TAG_OF_OBJECTS 8 /* those before are numbers, tensors and storages */

static struct torch_layout layout;
static const struct torch_observer *observer;
static atomic_bool is_observed;
static _Atomic uint64_t operators_callback; /* 0 unless they have one of their own */
static atomic_bool ignores_operators;

static uint64_t word_at(uint64_t object, size_t offset)
{
    return *(const uint64_t *)(object + offset);
}

static void report_start(const struct torch_record *record)
{
    int saved_errno = errno;
    uint64_t object = (uintptr_t)record;
    enum torch_scope scope = (uint8_t)word_at(object, layout.record_thread + 8);
    observer->start(record, &(struct torch_event){
                                .name = layout.name(record) ?: "",
                                .scope = scope,
                                .sequence = (int64_t)word_at(object, layout.record_sequence),
                                .thread = word_at(object, scope == TORCH_SCOPE_BACKWARD
                                                              ? layout.record_forward_thread
                                                              : layout.record_thread),
                                .inputs = (const void *)word_at(object, layout.record_sequence + 8),
                                .input_count = word_at(object, layout.record_sequence + 16),
                            });
    errno = saved_errno;
}

/* The result is a null std::unique_ptr, which goes to memory that the caller points to. */
#if defined(__x86_64__)
static void **torch_on_start(void **result, const struct torch_record *record)
{
    *result = NULL;
    report_start(record);
    return result;
}
#else
__attribute__((used)) void torch_report_start(const struct torch_record *record)
{
    report_start(record);
}
void torch_on_start(void) __attribute__((visibility("hidden")));
__asm__(".pushsection .text\n .balign 4\n .global torch_on_start\n .hidden torch_on_start\n"
        "torch_on_start:\n hint 34\n str xzr, [x8]\n b torch_report_start\n .popsection\n");
#endif

static void on_end(const struct torch_record *record, __attribute__((unused)) void *context)
{
    int saved_errno = errno;
    observer->end(record);
    errno = saved_errno;
}

static void attach(const char *path)
{
    /* This also waits for a thread that is still loading it. */
    void *library = module_dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    const char *unknown = library ? torch_probe(library, &layout) : "functions";
    dlerror();
    if (unknown) {
        char note[160];
        snprintf(note, sizeof note,
                 "kerntape does not know the %s of this version of PyTorch, so operations have no "
                 "step, module, operator or tensors.",
                 unknown);
        capture_note(note);
        return;
    }
    is_observed = true;
    struct torch_callback callback = {
        .start = (void (*)(void))torch_on_start, .end = on_end, .sampling = 1};
    struct torch_callback operators = callback;
    callback.scopes[TORCH_SCOPE_BACKWARD] = callback.scopes[TORCH_SCOPE_USER] = true;
    operators.scopes[TORCH_SCOPE_OPERATOR] = operators.needs_inputs = true;
    if (capture_wants_operators())
        callback.scopes[TORCH_SCOPE_OPERATOR] = callback.needs_inputs = true;
    else
        operators_callback = layout.add_callback(operators);
    layout.add_callback(callback);
}

void torch_ignore_operators(bool ignores)
{
    if (operators_callback && atomic_exchange(&ignores_operators, ignores) != ignores)
        (ignores ? layout.disable_callback : layout.enable_callback)(operators_callback);
}

bool torch_ignores_operators(void)
{
    return ignores_operators;
}

void torch_observe(const struct torch_observer *given)
{
    static atomic_bool is_settled;
    if (is_settled)
        return;
    struct module library = module_providing(&(struct module){0}, "_ZN2at20enableRecordFunctionEb");
    if (!library.dynamic || atomic_exchange(&is_settled, true) || !capture_wants_context())
        return;
    observer = given;
    attach(library.path);
}

bool torch_is_observed(void)
{
    return is_observed;
}

int64_t torch_next_sequence(void)
{
    return (int64_t)layout.next_sequence();
}

bool torch_records_gradients(void)
{
    return layout.records_gradients();
}

/* The library's accessors will not do: they may copy the storage, warn, or call into Python. */
bool torch_read_tensor(uint64_t implementation, struct torch_tensor *tensor)
{
    if (!implementation || word_at(implementation, 0) != layout.tensor_class)
        return false;
    uint64_t storage = word_at(implementation, layout.first_member);
    uint64_t data = storage ? word_at(storage, layout.storage_data) : 0;
    uint64_t rank = word_at(implementation, layout.tensor_rank);
    uint16_t type = (uint16_t)word_at(implementation, layout.tensor_type);
    if (!data || rank > TORCH_MAX_RANK || type >= TORCH_MAX_TYPES || !layout.types[type].name)
        return false;
    const uint64_t *sizes = (const uint64_t *)(implementation + layout.tensor_rank) + 1;
    if (rank > TORCH_INLINE_RANK)
        sizes = (const uint64_t *)*sizes;
    uint64_t count = 1;
    for (size_t i = 0; i < rank; i++) {
        count *= tensor->shape[i] = sizes[i];
        tensor->strides[i] = sizes[MAX(rank, TORCH_INLINE_RANK) + i];
    }
    tensor->address =
        data + word_at(implementation, layout.tensor_offset) * layout.types[type].size;
    tensor->storage = storage;
    tensor->element_count = count;
    tensor->type = layout.types[type].name;
    tensor->rank = (uint32_t)rank;
    tensor->element_size = layout.types[type].size;
    return count && count == word_at(implementation, layout.tensor_count);
}

uint64_t torch_tensor_of_value(const struct torch_value *value)
{
    return value->tag == TORCH_TAG_TENSOR ? value->payload : 0;
}

/* The word may be no address. */
static bool leads_to_tensor(uint64_t word)
{
    return word % sizeof word == 0 && page_is_readable((const void *)word) &&
           word_at(word, 0) == layout.tensor_class;
}

uint64_t torch_tensor_of_object(uint64_t object)
{
    /* The pointer comes first in the object, or after a flag that says who owns it. */
    static atomic_size_t offset;
    if (!python_base_named(object, "torch._C.TensorBase"))
        return 0;
    for (size_t at = PYTHON_OBJECT_SIZE; !offset && at <= PYTHON_OBJECT_SIZE + 8; at += 8)
        if (leads_to_tensor(word_at(object, at)))
            offset = at;
    return offset ? word_at(object, offset) : 0;
}

const struct torch_value *torch_tensor_list(const struct torch_value *value, size_t *count)
{
    *count = 0;
    if (value->tag < FIRST_TAG_OF_OBJECTS || !layout.is_tensor_list(value))
        return NULL;
    const uint64_t *vector = (const uint64_t *)(value->payload + layout.first_member);
    if (vector[0] <= vector[1] && vector[1] <= vector[2])
        *count = (vector[1] - vector[0]) / sizeof *value;
    return (const struct torch_value *)vector[0];
}
