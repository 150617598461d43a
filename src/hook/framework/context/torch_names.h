/*
 * The paths of a model's modules and parameters, as named_modules and named_parameters give them.
 */
#pragma once

#include "hook/framework/context/python.h"
#include "hook/framework/context/torch_library.h"

/* These three need the lock. The texts last, and null is unknown. */
const char *torch_module_name(uint64_t module);
const char *torch_parameter_name(const struct torch_tensor *tensor);
/* Whether to look at the model again, for an operator in this module. */
bool torch_names_are_due(uint64_t module);

/*
 * Walks the models that `frame` and its callers work on. It takes the GIL, so it may be called only
 * where PyTorch itself may take that: at the start of an operator that Python has called.
 */
void torch_names_learn(uint64_t frame, uint64_t module);
/* Memory has gone back to the allocator. */
void torch_names_forget(uint64_t address);
