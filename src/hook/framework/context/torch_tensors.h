/* The tensors that one thread's next launch may have been given. Zero is empty. */
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "hook/framework/context/python.h"
#include "hook/framework/context/torch_library.h"

/* They are copies, since an operator's inputs can be read only as it starts. */
typedef ARRAY(struct torch_tensor) tensor_list;

#define TENSORS_REMEMBERED 2048

struct tensors {
    tensor_list inputs; /* of the running operators, outermost first */
    tensor_list made;   /* by the native code that one Python instruction has called */
    struct python_place made_at;
    struct map places; /* in `inputs`, from 1, where there are too many to search */
    /* Ids on the tape, by a hash of the description: a step has the tensors of the last one. */
    struct {
        uint64_t key;
        uint32_t id;
    } ids[TENSORS_REMEMBERED];
};

/* How long the lists were when an operator started. */
struct tensors_mark {
    size_t inputs, made;
};

struct tensors_mark tensors_enter(struct tensors *tensors, const struct torch_event *event);
void tensors_leave(struct tensors *tensors, struct tensors_mark mark);
/* Forgets what was made at any other place. */
void tensors_move_to(struct tensors *tensors, struct python_place place);
void tensors_add_made(struct tensors *tensors, uint64_t implementation);
void tensors_forget(struct tensors *tensors, uint64_t address);
void tensors_free(struct tensors *tensors);

/* Each gives the id on the tape of the tensor that begins at the address, or 0. */
uint32_t tensors_find(struct tensors *tensors, struct tensors_mark innermost, uint64_t address);
/* For a kernel that Python launches itself, as Triton's are: among its functions' variables. */
uint32_t tensors_find_in_python(struct tensors *tensors, uint64_t frame, uint64_t address);
