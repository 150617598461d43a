#include "hook/framework/context/torch_state.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/types.h>

#include "base/array.h"
#include "capture/capture.h"
#include "hook/framework/context/torch_names.h"
#include "hook/framework/context/torch_steps.h"

/* Of CPython's stable interface. None of them runs the program's code. */
PYTHON int PyGILState_Ensure(void);
PYTHON void PyGILState_Release(int state);
PYTHON void PyErr_Fetch(void **type, void **value, void **traceback);
PYTHON void PyErr_Restore(void *type, void *value, void *traceback);
PYTHON void Py_DecRef(void *object);
PYTHON void *PyObject_GenericGetDict(void *object, void *context);
PYTHON void *PyObject_GenericGetAttr(void *object, void *name);
PYTHON void *PyDict_GetItemString(void *dictionary, const char *key);
PYTHON int PyDict_Next(void *dictionary, ssize_t *position, void **key, void **value);
PYTHON ssize_t PyList_Size(void *list);
PYTHON void *PyList_GetItem(void *list, ssize_t index);
PYTHON const char *PyUnicode_AsUTF8(void *string);
PYTHON void *PyUnicode_FromString(const char *text);

enum {
    MOST_FRAMES = 6, /* between Optimizer.step's wrapper and the end of its scope */
    MAX_NAME = 256,
    OBSERVED_UPDATES = 3,
};

/*
 * Observing each operator is most of what this level costs. After a few steps that show a loop to
 * be regular, backward nodes and the optimizer's scope are enough to follow it.
 */
static struct {
    _Atomic uint64_t loss_code, loss_address; /* of _make_grads, and of the latest loss */
    atomic_bool finds_loss;                   /* among that function's variables too */
    atomic_bool is_irregular;                 /* a step can end with no optimizer */
    _Atomic uint64_t updates;
} loop;

struct state {
    ARRAY(struct capture_state_tensor) tensors;
    ARRAY(const char *) names; /* of the parameters; null for those that no module has */
    struct map numbers;        /* of the parameters, from 1, by their objects */
};

/* A view with holes would take in its neighbours' bytes. */
static bool is_dense(const struct torch_tensor *tensor)
{
    uint64_t last = 0;
    for (uint32_t i = 0; i < tensor->rank; i++)
        last += (tensor->shape[i] - 1) * tensor->strides[i];
    return last + 1 == tensor->element_count;
}

static void add(struct state *state, const struct torch_tensor *tensor, const char *name)
{
    struct span addresses = {tensor->address,
                             tensor->address + tensor->element_count * tensor->element_size};
    if (!is_dense(tensor) || !capture_find_memory(tensor->address, NULL))
        return;
    uint32_t id = capture_tensor(
        &(struct tape_tensor){0, tensor->type, name, tensor->shape, tensor->strides, tensor->rank});
    array_push(&state->tensors, (struct capture_state_tensor){addresses, id});
}

static void hand_over(struct state *state)
{
    capture_state(state->tensors.items, state->tensors.count);
    array_free(&state->tensors);
    array_free(&state->names);
    map_free(&state->numbers);
}

static const char *name_of(const struct torch_tensor *parameter)
{
    context_lock();
    const char *name = torch_parameter_name(parameter);
    context_unlock();
    return name;
}

/* Of a sharded tensor, this rank's part. */
static bool read_object(void *object, struct torch_tensor *tensor)
{
    uint64_t implementation = torch_tensor_of_object((uintptr_t)object);
    if (!implementation || !python_base_named((uintptr_t)object, "DTensor"))
        return torch_read_tensor(implementation, tensor);
    void *name = PyUnicode_FromString("_local_tensor");
    void *local = name ? PyObject_GenericGetAttr(object, name) : NULL;
    bool is_read = torch_read_tensor(torch_tensor_of_object((uintptr_t)local), tensor);
    Py_DecRef(local);
    Py_DecRef(name);
    return is_read;
}

static void spell(const struct state *state, uint64_t number, const char *part, char *text)
{
    const char *name = state->names.items[number - 1];
    int length = part ? snprintf(text, MAX_NAME, "%.64s of ", part) : 0;
    if (name)
        snprintf(text + length, MAX_NAME - length, "%s", name);
    else
        snprintf(text + length, MAX_NAME - length, "parameter %" PRIu64, number - 1);
}

static void add_parameters(struct state *state, void *parameters)
{
    for (ssize_t i = 0; parameters && i < PyList_Size(parameters); i++) {
        void *parameter = PyList_GetItem(parameters, i);
        struct torch_tensor tensor;
        char name[MAX_NAME];
        if (!read_object(parameter, &tensor) || !array_push(&state->names, name_of(&tensor)))
            continue;
        map_put(&state->numbers, (uintptr_t)parameter, state->names.count);
        spell(state, state->names.count, NULL, name);
        add(state, &tensor, name);
    }
}

/* What the optimizer keeps for one parameter, such as its exp_avg. */
static void add_parts(struct state *state, uint64_t number, void *parts)
{
    void *key, *part;
    if (!number || number > state->names.count)
        return;
    for (ssize_t position = 0; PyDict_Next(parts, &position, &key, &part);) {
        struct torch_tensor tensor;
        char name[MAX_NAME];
        if (!read_object(part, &tensor))
            continue;
        spell(state, number, PyUnicode_AsUTF8(key) ?: "state", name);
        add(state, &tensor, name);
    }
}

static void add_optimizer(struct state *state, void *optimizer)
{
    void *attributes = PyObject_GenericGetDict(optimizer, NULL), *parameter, *parts;
    if (!attributes)
        return;
    void *groups = PyDict_GetItemString(attributes, "param_groups");
    for (ssize_t i = 0; groups && i < PyList_Size(groups); i++)
        add_parameters(state, PyDict_GetItemString(PyList_GetItem(groups, i), "params"));
    void *kept = PyDict_GetItemString(attributes, "state");
    for (ssize_t position = 0; kept && PyDict_Next(kept, &position, &parameter, &parts);)
        add_parts(state, map_get(&state->numbers, (uintptr_t)parameter), parts);
    Py_DecRef(attributes);
}

static void *find_optimizer(uint64_t frame)
{
    for (int depth = 0; frame && depth < MOST_FRAMES; depth++, frame = python_caller(frame))
        for (uint32_t i = 0; i < python_variable_count(frame); i++)
            if (python_base_named(python_variable(frame, i), "Optimizer"))
                return (void *)python_variable(frame, i);
    return NULL;
}

void torch_state_note_optimizer(uint64_t frame)
{
    void *optimizer = capture_wants_state() ? find_optimizer(frame) : NULL;
    if (!optimizer)
        return;
    struct state state = {0};
    int lock = PyGILState_Ensure();
    void *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    add_optimizer(&state, optimizer);
    PyErr_Restore(type, value, traceback);
    PyGILState_Release(lock);
    hand_over(&state);
    if (++loop.updates >= OBSERVED_UPDATES && loop.finds_loss && !loop.is_irregular)
        torch_ignore_operators(!capture_wants_operators());
}

void torch_state_note_weights(const struct torch_tensor *weights, size_t count)
{
    struct state state = {0};
    for (size_t i = count; i-- > 0 && capture_wants_state();) {
        const char *name = name_of(&weights[i]);
        if (name)
            add(&state, &weights[i], name);
    }
    hand_over(&state);
}

static bool runs_function(uint64_t frame, const char *name)
{
    const struct python_layout *layout = stack_python_layout();
    uint64_t code = frame ? python_code(frame) : 0;
    struct buffer text = {0};
    if (code)
        stack_python_append_string(layout, python_word(code + layout->code_name), &text);
    bool is_named = text.size == strlen(name) && memcmp(text.data, name, text.size) == 0;
    buffer_free(&text);
    return is_named;
}

static void read_loss(const struct torch_tensor *loss)
{
    struct state state = {0};
    add(&state, loss, TAPE_LOSS_NAME);
    hand_over(&state);
}

/* A backward pass begins by making a gradient of ones in the shape of the loss. */
void torch_state_note_operator(uint64_t frame, const struct torch_event *event)
{
    struct torch_tensor loss;
    if (!capture_wants_state() || strcmp(event->name, "aten::ones_like") != 0 ||
        !event->input_count || !runs_function(frame, "_make_grads") ||
        !torch_read_tensor(torch_tensor_of_value(event->inputs), &loss))
        return;
    loop.loss_code = python_code(frame);
    loop.loss_address = loss.address;
    read_loss(&loss);
}

void torch_state_note_new_tensor(uint64_t frame)
{
    struct torch_tensor loss = {0};
    if (!loop.loss_code || !frame || python_code(frame) != loop.loss_code)
        return;
    for (uint32_t i = 0;
         !torch_read_tensor(torch_tensor_of_object(python_variable(frame, i)), &loss); i++)
        if (i >= python_variable_count(frame))
            return;
    loop.finds_loss |= loss.address == loop.loss_address;
    if (torch_ignores_operators()) {
        steps_note_forward();
        read_loss(&loss);
    }
}

void torch_state_note_other_update(void)
{
    loop.is_irregular = true;
}
