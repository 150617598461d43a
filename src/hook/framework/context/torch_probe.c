/*
 * Nothing here goes through PyTorch's dispatcher, so the program's modes and hooks see none of it.
 */
#include <stdio.h>
#include <string.h>

#include "hook/framework/context/torch_layout.h"
#include "hook/modules.h"

enum {
    RECORD_WORDS = 256, /* several times what an at::RecordFunction takes */
    TENSOR_WORDS = 22,  /* no more than a c10::TensorImpl takes */
    STORAGE_WORDS = 5,
    NOT_FOUND = 0, /* where each object has its virtual table */
    DEVICE_CPU = 0,
    WORD = sizeof(uint64_t),
};

struct probe {
    void *library;
    struct torch_layout *layout;
    bool lacks_function;
};

static void *need(struct probe *probe, const char *symbol)
{
    void *function = module_dlsym(probe->library, symbol);
    probe->lacks_function |= !function;
    return function;
}

static size_t find_words(const uint64_t *words, size_t from, size_t count, const uint64_t *wanted,
                         size_t length)
{
    for (size_t at = from; at + length <= count; at++)
        if (memcmp(words + at, wanted, length * WORD) == 0)
            return at;
    return NOT_FOUND;
}

static size_t find_word(const uint64_t *words, size_t from, size_t count, uint64_t wanted)
{
    return find_words(words, from, count, &wanted, 1);
}

static int32_t type_code(struct probe *probe, const char *name)
{
    char symbol[64];
    snprintf(symbol, sizeof symbol, "aoti_torch_dtype_%s", name);
    int32_t (*code)(void) = module_dlsym(probe->library, symbol);
    return code ? code() : -1;
}

static void probe_types(struct probe *probe)
{
    static const struct {
        const char *pytorch_name, *name;
        uint32_t size;
    } types[] = {
        {"bool", "bool", 1},
        {"int8", "i8", 1},
        {"uint8", "u8", 1},
        {"int16", "i16", 2},
        {"uint16", "u16", 2},
        {"int32", "i32", 4},
        {"uint32", "u32", 4},
        {"int64", "i64", 8},
        {"uint64", "u64", 8},
        {"float8_e4m3fn", "f8e4m3", 1},
        {"float8_e5m2", "f8e5m2", 1},
        {"float8_e4m3fnuz", "f8e4m3fnuz", 1},
        {"float8_e5m2fnuz", "f8e5m2fnuz", 1},
        {"float8_e8m0fnu", "f8e8m0fnu", 1},
        {"float16", "f16", 2},
        {"bfloat16", "bf16", 2},
        {"float32", "f32", 4},
        {"float64", "f64", 8},
        {"complex32", "f16x2", 4},
        {"complex64", "f32x2", 8},
        {"complex128", "f64x2", 16},
    };
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        uint32_t code = (uint32_t)type_code(probe, types[i].pytorch_name);
        if (code < TORCH_MAX_TYPES) {
            probe->layout->types[code].name = types[i].name;
            probe->layout->types[code].size = types[i].size;
        }
    }
}

/* `tensor` is a view of 3 by 5 doubles, with strides 11 and 2, that starts 7 after `data`. */
static bool locate_in_tensor(struct probe *probe, const uint64_t *tensor, uint64_t data)
{
    struct torch_layout *layout = probe->layout;
    size_t rank = find_words(tensor, 1, TENSOR_WORDS, (uint64_t[]){2, 3, 5}, 3);
    size_t strides = rank + 1 + TORCH_INLINE_RANK, offset = strides + TORCH_INLINE_RANK;
    if (!rank || offset + 3 > TENSOR_WORDS || tensor[strides] != 11 || tensor[strides + 1] != 2 ||
        tensor[offset] != 7 || tensor[offset + 1] != 15 ||
        (uint16_t)tensor[offset + 2] != type_code(probe, "float64"))
        return false;
    /* The counts of references take one word or two, and are never as large as an address. */
    size_t storage = 1;
    while (storage < rank && (tensor[storage] % WORD || tensor[storage] < 64 * KIB))
        storage++;
    if (storage > 3)
        return false;
    layout->tensor_class = tensor[0];
    layout->first_member = storage * WORD;
    layout->storage_data =
        find_word((const uint64_t *)tensor[storage], 1, STORAGE_WORDS, data) * WORD;
    layout->tensor_rank = rank * WORD;
    layout->tensor_offset = offset * WORD;
    layout->tensor_count = (offset + 1) * WORD;
    layout->tensor_type = (offset + 2) * WORD;
    return layout->storage_data;
}

/* A handle is the address of an at::Tensor, which holds that of its c10::TensorImpl. */
static bool probe_tensors(struct probe *probe)
{
    typedef const uint64_t **handle;
    int32_t (*make)(int64_t, const int64_t *, const int64_t *, int32_t, int32_t, int32_t,
                    handle *) = need(probe, "aoti_torch_empty_strided");
    int32_t (*view)(handle, int64_t, const int64_t *, const int64_t *, int64_t, handle *) =
        need(probe, "aoti_torch__reinterpret_tensor");
    int32_t (*get_data)(handle, uint64_t *) = need(probe, "aoti_torch_get_data_ptr");
    int32_t (*release)(handle) = need(probe, "aoti_torch_delete_tensor_object");
    int32_t doubles = type_code(probe, "float64");
    handle whole = NULL, part = NULL;
    uint64_t data;
    if (probe->lacks_function || doubles < 0 ||
        make(1, (int64_t[]){64}, (int64_t[]){1}, doubles, DEVICE_CPU, 0, &whole) != 0)
        return false;
    bool found = get_data(whole, &data) == 0 &&
                 view(whole, 2, (int64_t[]){3, 5}, (int64_t[]){11, 2}, 7, &part) == 0 &&
                 locate_in_tensor(probe, *part, data);
    if (part)
        release(part);
    release(whole);
    return found;
}

/* Only an undefined tensor is the same object as None. */
static bool probe_values(struct probe *probe)
{
    bool (*is)(const struct torch_value *, const struct torch_value *) =
        need(probe, "_ZNK3c106IValue2isERKS0_");
    void *undefined = need(probe, "_ZN3c1019UndefinedTensorImpl10_singletonE");
    return !probe->lacks_function &&
           is(&(struct torch_value){(uintptr_t)undefined, TORCH_TAG_TENSOR},
              &(struct torch_value){0});
}

struct record_functions {
    void (*construct)(uint64_t *record, uint8_t scope);
    void (*destroy)(uint64_t *record);
    void (*set_async)(uint64_t *record);
    size_t (*count_inputs)(const uint64_t *record), (*count_outputs)(const uint64_t *record);
    uint64_t (*thread)(void);
};

/*
 * The sequence number and the debug handle both start as -1. The inputs follow the first. Before
 * the second come the outputs, the forward thread, a handle and the flag of an asynchronous call.
 */
static bool locate_in_record(struct probe *probe, const struct record_functions *functions,
                             uint64_t *record)
{
    size_t sequence = find_word(record, 1, RECORD_WORDS, UINT64_MAX);
    size_t debug_handle = find_word(record, sequence + 1, RECORD_WORDS, UINT64_MAX);
    size_t thread = find_word(record, 1, sequence, functions->thread());
    if (!sequence || !thread || debug_handle < sequence + 9)
        return false;
    uint64_t *inputs = record + sequence + 1, *outputs = record + debug_handle - 6;
    const uint8_t *flags = (const uint8_t *)(record + thread + 1);
    if (inputs[1] || outputs[1] || record[debug_handle - 1])
        return false;
    inputs[1] = 5;
    outputs[1] = 3 * sizeof(struct torch_value);
    functions->set_async(record);
    bool agrees = functions->count_inputs(record) == 5 && functions->count_outputs(record) == 3 &&
                  record[debug_handle - 1] == 1;
    inputs[1] = outputs[1] = 0;
    probe->layout->record_thread = thread * WORD;
    probe->layout->record_sequence = sequence * WORD;
    probe->layout->record_forward_thread = (debug_handle - 3) * WORD;
    /* After the scope is whether a callback wants inputs, as the one of this probe does. */
    return agrees && flags[0] == TORCH_SCOPE_USER && flags[1] == true;
}

static void never_called(__attribute__((unused)) const struct torch_record *record,
                         __attribute__((unused)) void *context)
{
}

static bool probe_records(struct probe *probe)
{
    const struct record_functions functions = {
        need(probe, "_ZN2at14RecordFunctionC1ENS_11RecordScopeE"),
        need(probe, "_ZN2at14RecordFunctionD1Ev"),
        need(probe, "_ZN2at14RecordFunction9_setAsyncEv"),
        need(probe, "_ZNK2at14RecordFunction10num_inputsEv"),
        need(probe, "_ZNK2at14RecordFunction11num_outputsEv"),
        need(probe, "_ZN2at14RecordFunction15currentThreadIdEv"),
    };
    uint64_t (*add)(struct torch_callback) =
        need(probe, "_ZN2at22addThreadLocalCallbackENS_22RecordFunctionCallbackE");
    void (*remove_callback)(uint64_t) = need(probe, "_ZN2at14removeCallbackEm");
    bool (*is_enabled)(void) = need(probe, "_ZN2at23isRecordFunctionEnabledEv");
    void (*enable)(bool) = need(probe, "_ZN2at20enableRecordFunctionEb");
    if (probe->lacks_function)
        return false;
    bool was_enabled = is_enabled();
    enable(true);
    uint64_t handle = add((struct torch_callback){.end = never_called,
                                                  .sampling = 1,
                                                  .scopes[TORCH_SCOPE_USER] = true,
                                                  .needs_inputs = true});
    uint64_t record[RECORD_WORDS] = {0};
    functions.construct(record, TORCH_SCOPE_USER);
    bool found = find_words(record, 1, RECORD_WORDS, (uint64_t[]){0, (uintptr_t)never_called}, 2) &&
                 locate_in_record(probe, &functions, record);
    functions.destroy(record);
    remove_callback(handle);
    enable(was_enabled);
    return found;
}

const char *torch_probe(void *library, struct torch_layout *layout)
{
    struct probe probe = {library, layout, false};
    layout->add_callback = need(&probe, "_ZN2at17addGlobalCallbackENS_22RecordFunctionCallbackE");
    layout->disable_callback = need(&probe, "_ZN2at15disableCallbackEm");
    layout->enable_callback = need(&probe, "_ZN2at16reenableCallbackEm");
    layout->name = need(&probe, "_ZNK2at14RecordFunction4nameEv");
    layout->next_sequence = need(&probe, "_ZN2at15sequence_number4peekEv");
    layout->records_gradients = need(&probe, "_ZN3c108GradMode10is_enabledEv");
    layout->is_tensor_list = need(&probe, "_ZNK3c106IValue12isTensorListEv");
    probe_types(&probe);
    const char *failed = !probe_tensors(&probe)   ? "tensors"
                         : !probe_values(&probe)  ? "values"
                         : !probe_records(&probe) ? "operators"
                                                  : NULL;
    return probe.lacks_function ? "functions" : failed;
}
