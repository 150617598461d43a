#include "hook/framework/context/torch_tensors.h"

#include "capture/capture.h"
#include "hook/framework/context/torch_names.h"

enum {
    MOST_SEARCHED = 32,
    MOST_MADE = 4096,
    MOST_FRAMES = 8,
    MOST_VARIABLES = 128,
};

static void add(tensor_list *list, uint64_t implementation)
{
    if (implementation && array_reserve(list, list->count + 1))
        list->count += torch_read_tensor(implementation, &list->items[list->count]);
}

static void forget_places(struct tensors *tensors)
{
    if (tensors->places.count)
        map_free(&tensors->places);
}

/* The last goes in first, so that a search from the end prefers the first of two views. */
struct tensors_mark tensors_enter(struct tensors *tensors, const struct torch_event *event)
{
    struct tensors_mark mark = {tensors->inputs.count, tensors->made.count};
    for (size_t i = event->input_count; i-- > 0;) {
        size_t count;
        const struct torch_value *list = torch_tensor_list(&event->inputs[i], &count);
        while (count-- > 0)
            add(&tensors->inputs, torch_tensor_of_value(&list[count]));
        add(&tensors->inputs, torch_tensor_of_value(&event->inputs[i]));
    }
    forget_places(tensors);
    return mark;
}

void tensors_leave(struct tensors *tensors, struct tensors_mark mark)
{
    tensors->inputs.count = mark.inputs;
    forget_places(tensors);
}

void tensors_move_to(struct tensors *tensors, struct python_place place)
{
    if (!python_same_place(tensors->made_at, place) || tensors->made.count >= MOST_MADE)
        tensors->made.count = 0;
    tensors->made_at = place;
}

void tensors_add_made(struct tensors *tensors, uint64_t implementation)
{
    add(&tensors->made, implementation);
}

static struct torch_tensor *search(tensor_list *list, size_t begin, size_t end, uint64_t address)
{
    while (end-- > begin)
        if (list->items[end].address == address)
            return &list->items[end];
    return NULL;
}

void tensors_forget(struct tensors *tensors, uint64_t address)
{
    tensor_list *lists[] = {&tensors->inputs, &tensors->made};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        array_each (tensor, lists[i])
            if (tensor->address == address)
                tensor->address = 0;
}

void tensors_free(struct tensors *tensors)
{
    array_free(&tensors->inputs);
    array_free(&tensors->made);
    map_free(&tensors->places);
}

/* An optimizer's operators take every parameter at once. */
static struct torch_tensor *find_input(struct tensors *tensors, uint64_t address)
{
    tensor_list *inputs = &tensors->inputs;
    if (inputs->count <= MOST_SEARCHED)
        return search(inputs, 0, inputs->count, address);
    for (size_t i = tensors->places.count ? inputs->count : 0; i < inputs->count; i++)
        map_put(&tensors->places, inputs->items[i].address, i + 1);
    size_t place = map_get(&tensors->places, address);
    return place ? search(inputs, place - 1, place, address) : NULL;
}

static uint32_t id_of(struct tensors *tensors, const struct torch_tensor *tensor)
{
    context_lock();
    const char *name = torch_parameter_name(tensor);
    context_unlock();
    uint64_t key = map_mix(map_mix(context_forks(), (uintptr_t)tensor->type), (uintptr_t)name);
    for (uint32_t i = 0; i < tensor->rank; i++)
        key = map_mix(map_mix(key, tensor->shape[i]), tensor->strides[i]);
    __auto_type known = &tensors->ids[(key >> 32) % TENSORS_REMEMBERED];
    if (known->key != key || !known->id) {
        known->key = key;
        known->id = capture_tensor(&(struct tape_tensor){0, tensor->type, name ?: "", tensor->shape,
                                                         tensor->strides, tensor->rank});
    }
    return known->id;
}

uint32_t tensors_find(struct tensors *tensors, struct tensors_mark innermost, uint64_t address)
{
    tensor_list *made = &tensors->made;
    size_t made_before = MIN(innermost.made, made->count);
    struct torch_tensor *found = search(made, made_before, made->count, address);
    found = found ?: find_input(tensors, address);
    found = found ?: search(made, 0, made_before, address);
    return found ? id_of(tensors, found) : 0;
}

static bool is_at(uint64_t object, uint64_t address, struct torch_tensor *tensor)
{
    return torch_read_tensor(torch_tensor_of_object(object), tensor) && tensor->address == address;
}

uint32_t tensors_find_in_python(struct tensors *tensors, uint64_t frame, uint64_t address)
{
    struct torch_tensor tensor;
    for (int depth = 0; frame && depth < MOST_FRAMES; depth++, frame = python_caller(frame)) {
        for (uint32_t i = 0; i < MIN(python_variable_count(frame), MOST_VARIABLES); i++) {
            uint64_t variable = python_variable(frame, i);
            size_t count;
            const uint64_t *items = python_tuple_items(variable, &count);
            for (size_t j = 0; j < MIN(count, MOST_VARIABLES); j++)
                if (is_at(items[j], address, &tensor))
                    return id_of(tensors, &tensor);
            if (is_at(variable, address, &tensor))
                return id_of(tensors, &tensor);
        }
    }
    return 0;
}
