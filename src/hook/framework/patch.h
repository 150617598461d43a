/* Finding and replacing pointers to functions in a library's data, such as C++ virtual tables. */
#pragma once

#include "hook/modules.h"

/* The mangled name of a polymorphic object's class, or "" if it has no type information. */
const char *patch_class_of(const void *object);

/*
 * The virtual tables in the module of the class with this mangled name, and of the classes that
 * derive from it alone. Each begins with `slots` functions of that module. Gives their count.
 */
size_t patch_find_tables(const struct module *module, const char *class_name, size_t slots,
                         void **tables[], size_t most);

/* The one word of the module's writable data that holds this pointer; null if none or several. */
void **patch_find_pointer(const struct module *module, const void *pointer);

/* Writes a word of the module's data, even if the loader has made it read-only. */
bool patch_write(const struct module *module, void **word, void *value);
