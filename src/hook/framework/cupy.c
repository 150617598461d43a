/*
 * The bounds of CuPy's arrays. Its memory pool tells "memory hooks" of each request and release.
 * Those belong to one thread and are the program's to see, so ours is added where the pool asks for
 * them: its module calls two functions of cupy.cuda.memory_hook through pointers in its own data.
 */
#include <errno.h>

#include "capture/capture.h"
#include "hook/framework/allocators.h"
#include "hook/framework/patch.h"

typedef struct python_object object;

struct python_method {
    const char *name;
    object *(*function)(object *self, object *arguments, object *keywords);
    int flags;
    const char *documentation;
};

#define TAKES_KEYWORDS 3

/* Null unless the process has an interpreter. */
#define PYTHON extern __attribute__((weak, visibility("default")))
PYTHON int Py_IsInitialized(void);
PYTHON int Py_AddPendingCall(int (*function)(void *), void *argument);
PYTHON int PyGILState_Check(void);
PYTHON void Py_IncRef(object *);
PYTHON void Py_DecRef(object *);
PYTHON object *Py_BuildValue(const char *format, ...);
PYTHON object *PyImport_GetModuleDict(void);
PYTHON object *PyModule_GetDict(object *module);
PYTHON object *PyModule_New(const char *name);
PYTHON int PyModule_AddFunctions(object *module, struct python_method *methods);
PYTHON object *PyDict_GetItemString(object *dictionary, const char *key);
PYTHON object *PyDict_Copy(object *dictionary);
PYTHON int PyDict_Update(object *dictionary, object *other);
PYTHON int PyCapsule_IsValid(object *capsule, const char *name);
PYTHON void *PyCapsule_GetPointer(object *capsule, const char *name);
PYTHON unsigned long long PyLong_AsUnsignedLongLongMask(object *number);
PYTHON object *PyErr_Occurred(void);
PYTHON void PyErr_Clear(void);

static struct module pool_module;
static int (*program_has_hooks)(int skip_dispatch);
static object *(*program_hooks)(int skip_dispatch);

static uint64_t number_in(object *keywords, const char *key)
{
    object *value = keywords ? PyDict_GetItemString(keywords, key) : NULL;
    uint64_t number = value ? PyLong_AsUnsignedLongLongMask(value) : 0;
    if (!PyErr_Occurred())
        return number;
    PyErr_Clear();
    return 0;
}

static void note(object *keywords, uint64_t size)
{
    int saved_errno = errno;
    uint64_t address = number_in(keywords, "mem_ptr");
    if (address)
        capture_note_buffer(address, size, CAPTURE_BUFFER_TENSOR);
    errno = saved_errno;
}

static object *ignore(object *self, object *arguments, object *keywords)
{
    (void)self, (void)arguments, (void)keywords;
    return Py_BuildValue("");
}

static object *after_request(object *self, object *arguments, object *keywords)
{
    uint64_t size = number_in(keywords, "size");
    if (size)
        note(keywords, size);
    return ignore(self, arguments, keywords);
}

static object *before_release(object *self, object *arguments, object *keywords)
{
    note(keywords, 0);
    return ignore(self, arguments, keywords);
}

/* A dictionary with our hook alone. Any object with these functions will do, so it is a module. */
static object *make_hooks(void)
{
    static struct python_method methods[] = {
        {"alloc_preprocess", ignore, TAKES_KEYWORDS, NULL},
        {"alloc_postprocess", ignore, TAKES_KEYWORDS, NULL},
        {"malloc_preprocess", ignore, TAKES_KEYWORDS, NULL},
        {"malloc_postprocess", after_request, TAKES_KEYWORDS, NULL},
        {"free_preprocess", before_release, TAKES_KEYWORDS, NULL},
        {"free_postprocess", ignore, TAKES_KEYWORDS, NULL},
        {0},
    };
    object *hook = PyModule_New("kerntape");
    object *hooks = hook && PyModule_AddFunctions(hook, methods) == 0
                        ? Py_BuildValue("{OO}", hook, hook)
                        : NULL;
    Py_DecRef(hook);
    return hooks;
}

static int has_hooks(int skip_dispatch)
{
    (void)skip_dispatch;
    return true;
}

/* Ours, and then the program's. Null with an exception, as any Python function. */
static object *all_hooks(int skip_dispatch)
{
    static object *_Atomic ours;
    if (!ours)
        ours = make_hooks();
    int has_its_own = ours ? program_has_hooks(skip_dispatch) : -1;
    if (has_its_own < 0)
        return NULL;
    if (!has_its_own) {
        Py_IncRef(ours);
        return ours;
    }
    object *its_own = program_hooks(skip_dispatch);
    object *all = its_own ? PyDict_Copy(ours) : NULL;
    if (all && PyDict_Update(all, its_own) != 0) {
        Py_DecRef(all);
        all = NULL;
    }
    Py_DecRef(its_own);
    return all;
}

/* Cython names each function's capsule by its C type, so an unknown version is not mistaken. */
static void **find_import(const char *name, const char *type)
{
    object *module = PyDict_GetItemString(PyImport_GetModuleDict(), "cupy.cuda.memory_hook");
    object *members = module ? PyModule_GetDict(module) : NULL;
    object *exports = members ? PyDict_GetItemString(members, "__pyx_capi__") : NULL;
    object *capsule = exports ? PyDict_GetItemString(exports, name) : NULL;
    if (!PyCapsule_IsValid(capsule, type))
        return NULL;
    return patch_find_pointer(&pool_module, PyCapsule_GetPointer(capsule, type));
}

/* With the interpreter's lock. It runs no Python code, since the runtime is in mid-call. */
static int add_hook(void *unused)
{
    (void)unused;
    void **has = find_import("_has_memory_hooks", "int (int __pyx_skip_dispatch)");
    void **get = find_import("get_memory_hooks", "PyObject *(int __pyx_skip_dispatch)");
    PyErr_Clear();
    if (!has || !get) {
        capture_note("This CuPy's memory pool is not known, so its arrays lack bounds. "
                     "cupy.cuda.set_allocator(None) gives them.");
        return 0;
    }
    program_has_hooks = *has;
    program_hooks = *get;
    if (patch_write(&pool_module, get, all_hooks))
        patch_write(&pool_module, has, has_hooks);
    return 0;
}

static bool is_pool_module(const struct module *module)
{
    return strstr(module->path, "/cupy/cuda/memory.") != NULL;
}

/* Waiting for the interpreter's lock could deadlock, so without it the main thread is asked. */
void cupy_attach(void)
{
    if (pool_module.dynamic || !Py_IsInitialized || !Py_IsInitialized())
        return;
    pool_module = module_find(is_pool_module);
    if (pool_module.dynamic && PyGILState_Check() && !PyErr_Occurred())
        add_hook(NULL);
    else if (pool_module.dynamic && Py_AddPendingCall(add_hook, NULL) != 0)
        pool_module.dynamic = NULL;
}
