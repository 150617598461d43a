#include "hook/framework/context/torch_names.h"

#include <stdlib.h>
#include <sys/types.h>

#include "base/array.h"
#include "base/map.h"

/* Of CPython's stable interface. None of them runs the program's code. */
PYTHON const char PyCell_Type[];
PYTHON int PyGILState_Ensure(void);
PYTHON void PyGILState_Release(int state);
PYTHON void PyErr_Fetch(void **type, void **value, void **traceback);
PYTHON void PyErr_Restore(void *type, void *value, void *traceback);
PYTHON void PyErr_Clear(void);
PYTHON void Py_IncRef(void *object);
PYTHON void Py_DecRef(void *object);
PYTHON void *PyImport_GetModuleDict(void);
PYTHON void *PyObject_GenericGetDict(void *object, void *context);
PYTHON void *PyDict_GetItemString(void *dictionary, const char *key);
PYTHON int PyDict_Next(void *dictionary, ssize_t *position, void **key, void **value);
PYTHON const char *PyUnicode_AsUTF8(void *string);
PYTHON int PyType_IsSubtype(void *type, void *base);
PYTHON void *PyWeakref_NewRef(void *object, void *callback);

enum {
    MAX_DEPTH = 64,
    REFERENT = 16, /* in a weak reference, and in a cell */
    SHORTEST_WAIT = 16,
};

struct module_name {
    const char *path;
    void *weak; /* tells it from a later module at the same address */
    uint64_t walk;
};

struct parameter_name {
    const char *path;
    uint64_t storage, element_count, walk;
};

static struct {
    struct map modules, parameters; /* by address */
    uint64_t walks;
    bool lost_parameter;
    /*
     * A model that makes modules as it runs, or frees its parameters after each layer, would be
     * walked at every operator. So each walk that finds no new part doubles the wait for the next.
     */
    uint64_t wait, operators_since_walk;
} names;

static const struct module_name *find_module(uint64_t module)
{
    const struct module_name *name = map_get_pointer(&names.modules, module);
    return name && name->weak && python_word((uintptr_t)name->weak + REFERENT) == module ? name
                                                                                         : NULL;
}

const char *torch_module_name(uint64_t module)
{
    const struct module_name *name = module ? find_module(module) : NULL;
    return name ? name->path : NULL;
}

const char *torch_parameter_name(const struct torch_tensor *tensor)
{
    const struct parameter_name *name = map_get_pointer(&names.parameters, tensor->address);
    return name && name->storage == tensor->storage && name->element_count == tensor->element_count
               ? name->path
               : NULL;
}

bool torch_names_are_due(uint64_t module)
{
    return module && ((++names.operators_since_walk > names.wait && names.lost_parameter) ||
                      !find_module(module));
}

void torch_names_forget(uint64_t address)
{
    context_lock();
    struct parameter_name *name = map_remove_pointer(&names.parameters, address);
    names.lost_parameter |= name != NULL;
    context_unlock();
    free(name);
}

struct walk {
    void *module_class;
    uint64_t number;
    struct buffer path;
    size_t new_modules;
};

static void *attribute(void *object, const char *name)
{
    void *dictionary = object ? PyObject_GenericGetDict(object, NULL) : NULL;
    void *value = dictionary ? PyDict_GetItemString(dictionary, name) : NULL;
    Py_DecRef(dictionary);
    PyErr_Clear();
    return value;
}

static bool is_module(const struct walk *walk, uint64_t object)
{
    return object &&
           PyType_IsSubtype((void *)python_word(object + PYTHON_OBJECT_TYPE), walk->module_class);
}

/* False if this walk has been there, as with a layer that two others share. */
static bool name_module(struct walk *walk, void *module)
{
    uint64_t address = (uintptr_t)module;
    void *weak = PyWeakref_NewRef(module, NULL);
    PyErr_Clear();
    context_lock();
    bool is_known = find_module(address);
    struct module_name *name = context_entry(&names.modules, address, sizeof *name);
    bool is_first = name && !(is_known && name->walk == walk->number);
    if (is_first) {
        struct module_name named = {context_keep(walk->path.size
                                                     ? buffer_bytes(&walk->path)
                                                     : bytes_of_text(python_class_name(address))),
                                    weak, walk->number};
        weak = name->weak;
        *name = named;
    }
    walk->new_modules += !is_known;
    context_unlock();
    Py_DecRef(weak);
    return is_first;
}

static void name_parameter(struct walk *walk, void *object, __attribute__((unused)) int depth)
{
    struct torch_tensor tensor;
    if (!torch_read_tensor(torch_tensor_of_object((uintptr_t)object), &tensor))
        return;
    context_lock();
    struct parameter_name *name = context_entry(&names.parameters, tensor.address, sizeof *name);
    if (name && name->walk != walk->number)
        *name = (struct parameter_name){context_keep(buffer_bytes(&walk->path)), tensor.storage,
                                        tensor.element_count, walk->number};
    context_unlock();
}

static void visit_members(struct walk *walk, void *module, const char *table, int depth,
                          void (*visit)(struct walk *walk, void *member, int depth))
{
    void *members = attribute(module, table), *key, *member;
    size_t length = walk->path.size;
    Py_IncRef(members);
    for (ssize_t position = 0; members && PyDict_Next(members, &position, &key, &member);) {
        const char *name = PyUnicode_AsUTF8(key);
        PyErr_Clear();
        /* torch.compile puts the model under this name, which should not change its paths. */
        if (name && strcmp(name, "_orig_mod") != 0)
            buffer_printf(&walk->path, "%s%s", length ? "." : "", name);
        Py_IncRef(member);
        if (name && !walk->path.failed)
            visit(walk, member, depth + 1);
        Py_DecRef(member);
        walk->path.size = length;
    }
    Py_DecRef(members);
}

static void visit_module(struct walk *walk, void *module, int depth)
{
    if (depth > MAX_DEPTH || !is_module(walk, (uintptr_t)module) || !name_module(walk, module))
        return;
    visit_members(walk, module, "_parameters", depth, name_parameter);
    visit_members(walk, module, "_buffers", depth, name_parameter);
    visit_members(walk, module, "_modules", depth, visit_module);
}

/* Outermost first. A method such as `generate` has the whole model, though it is no call of it. */
static void visit_callers(struct walk *walk, uint64_t frame)
{
    ARRAY(uint64_t) models = {0};
    for (; frame; frame = python_caller(frame)) {
        uint64_t first = python_variable(frame, 0);
        if (first && python_word(first + PYTHON_OBJECT_TYPE) == (uintptr_t)PyCell_Type)
            first = python_word(first + REFERENT);
        if (is_module(walk, first) && array_push(&models, first))
            Py_IncRef((void *)first);
    }
    for (size_t i = models.count; i-- > 0;) {
        visit_module(walk, (void *)models.items[i], 0);
        Py_DecRef((void *)models.items[i]);
    }
    array_free(&models);
}

static void walk_models(uint64_t frame, uint64_t module)
{
    void *source = PyDict_GetItemString(PyImport_GetModuleDict(), "torch.nn.modules.module");
    context_lock();
    struct walk walk = {.number = ++names.walks};
    bool has_waited = names.operators_since_walk > names.wait;
    context_unlock();
    if (!(walk.module_class = attribute(source, "Module")))
        return;
    /* A module with no parts or parameters that turns up early was made for this one call. */
    void *parameters = attribute((void *)module, "_parameters"), *key, *value;
    bool is_whole =
        has_waited || (parameters && PyDict_Next(parameters, &(ssize_t){0}, &key, &value));
    if (is_whole)
        visit_callers(&walk, frame);
    else
        visit_module(&walk, (void *)module, 0);
    buffer_free(&walk.path);
    context_lock();
    if (is_whole) {
        names.wait = walk.new_modules > 1 ? 0 : MAX(2 * names.wait, SHORTEST_WAIT);
        names.operators_since_walk = 0;
        names.lost_parameter = false;
    }
    context_unlock();
}

void torch_names_learn(uint64_t frame, uint64_t module)
{
    /* The garbage collector may run operators in the middle of a walk. */
    static HOOK_THREAD_LOCAL bool is_walking;
    if (is_walking)
        return;
    is_walking = true;
    int state = PyGILState_Ensure();
    void *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    walk_models(frame, module);
    PyErr_Restore(type, value, traceback);
    PyGILState_Release(state);
    is_walking = false;
}
