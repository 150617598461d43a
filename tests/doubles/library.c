/* The library of kernels that were compiled for the host. */
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <unistd.h>

#include "doubles/arrays.h"
#include "doubles/internal.h"

#include "base/file.h"

/* The loader would hand out one copy of a file again, so each module gets a file of its own. */
struct double_library *double_library_open(void)
{
    const char *original = getenv("KERNTAPE_DOUBLE_KERNELS");
    static _Atomic unsigned copies;
    char path[PATH_MAX];
    struct bytes code;
    if (!original || !file_map(original, &code, NULL))
        return NULL;
    snprintf(path, sizeof path, P_tmpdir "/kerntape-double-%u-XXXXXX", copies++);
    int file = mkstemp(path);
    MUST(file >= 0 && write(file, code.data, code.size) == (ssize_t)code.size);
    close(file);
    file_unmap(code);
    void *library = dlopen(path, RTLD_NOW);
    unlink(path);
    struct double_texture **textures = library ? dlsym(library, "double_textures") : NULL;
    if (textures)
        *textures = double_texture_table();
    return library;
}

void double_library_close(struct double_library *library)
{
    if (library)
        dlclose(library);
}

const struct double_kernel *double_library_kernel(struct double_library *library,
                                                  const char *symbol)
{
    if (!library || kernel_of_kerntape(symbol))
        return kernel_of_kerntape(symbol);
    const void *function = dlsym(library, symbol);
    const struct double_kernel *const *first = dlsym(library, "double_kernels");
    const struct double_kernel *kernel = first ? *first : NULL;
    while (kernel && kernel->function != function)
        kernel = kernel->next;
    return kernel;
}

bool double_library_variable(struct double_library *library, const char *symbol, uint64_t *address,
                             uint64_t *size)
{
    void *variable = library ? dlsym(library, symbol) : NULL;
    const ElfW(Sym) *entry = NULL;
    Dl_info found;
    if (!variable || !dladdr1(variable, &found, (void **)&entry, RTLD_DL_SYMENT) || !entry ||
        ELF64_ST_TYPE(entry->st_info) != STT_OBJECT)
        return false;
    if (address)
        *address = (uintptr_t)variable;
    if (size)
        *size = entry->st_size;
    return true;
}
