#include "hook/modules.h"

#include <dlfcn.h>
#include <string.h>

BEFORE_SANITIZERS static const ElfW(Dyn) * find_entry(const ElfW(Dyn) * entry, ElfW(Sxword) tag)
{
    for (; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry;
    return NULL;
}

/* The loader relocates some of these addresses in place, and leaves others. */
BEFORE_SANITIZERS static const void *find_section(const struct module *module, ElfW(Sxword) tag)
{
    const ElfW(Dyn) *entry = find_entry(module->dynamic, tag);
    if (!entry)
        return NULL;
    uintptr_t address = entry->d_un.d_ptr;
    return (const void *)(address < module->base ? address + module->base : address);
}

/* The symbols that may have this name: its GNU hash chain, or else all of them. */
BEFORE_SANITIZERS static void find_candidates(const struct module *module, const char *name,
                                              uint32_t *first, uint32_t *end)
{
    const uint32_t *table = find_section(module, DT_GNU_HASH);
    *first = *end = 0;
    if (!table) {
        table = find_section(module, DT_HASH);
        *end = table ? table[1] : 0;
        return;
    }
    uint32_t hash = 5381;
    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (unsigned char)*letter;
    const uint32_t *buckets = (const uint32_t *)((const ElfW(Addr) *)(table + 4) + table[2]);
    const uint32_t *chains = buckets + table[0];
    *first = *end = table[0] ? buckets[hash % table[0]] : 0;
    while (*first && !(chains[(*end)++ - table[1]] & 1))
        ;
}

BEFORE_SANITIZERS void *module_function(const struct module *module, const char *name)
{
    const ElfW(Sym) *symbols = find_section(module, DT_SYMTAB);
    const char *strings = find_section(module, DT_STRTAB);
    uint32_t first, end;
    find_candidates(module, name, &first, &end);
    for (uint32_t i = first; symbols && strings && i < end; i++)
        if (symbols[i].st_shndx != SHN_UNDEF &&
            compare_names(strings + symbols[i].st_name, name) == 0)
            return (void *)(module->base + symbols[i].st_value);
    return NULL;
}

bool module_is_ours(const struct module *module)
{
    return module->dynamic == _DYNAMIC;
}

/* libc comes before any library that can be unloaded, so the walk stays on firm ground. */
BEFORE_SANITIZERS void *module_next_function(const char *name)
{
    bool passed_ours = false;
    for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next) {
        struct module module;
        module.base = map->l_addr;
        module.dynamic = map->l_ld;
        void *found = passed_ours ? module_function(&module, name) : NULL;
        if (found)
            return found;
        passed_ours |= map->l_ld == _DYNAMIC;
    }
    return NULL;
}

void *module_dlsym(void *handle, const char *name)
{
    __typeof__(dlsym) *next = module_next_function("dlsym");
    return next(handle, name);
}

void *module_dlvsym(void *handle, const char *name, const char *version)
{
    __typeof__(dlvsym) *next = module_next_function("dlvsym");
    return next(handle, name, version);
}

void *module_dlopen(const char *path, int flags)
{
    __typeof__(dlopen) *next = module_next_function("dlopen");
    return next(path, flags);
}

static struct module module_of(const struct dl_phdr_info *info)
{
    struct module module = {
        info->dlpi_addr, NULL, info->dlpi_name, {UINT64_MAX, 0}, info->dlpi_phdr, info->dlpi_phnum};
    for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
         segment++) {
        uintptr_t start = module.base + segment->p_vaddr;
        if (segment->p_type == PT_DYNAMIC)
            module.dynamic = (const ElfW(Dyn) *)start;
        if (segment->p_type == PT_LOAD) {
            module.addresses.begin = MIN(module.addresses.begin, start);
            module.addresses.end = MAX(module.addresses.end, start + segment->p_memsz);
        }
    }
    return module;
}

struct address_search {
    uintptr_t address;
    struct module found;
};

static int visit_for_address(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct address_search *search = context;
    struct module module = module_of(info);
    if (search->address < module.addresses.begin || search->address >= module.addresses.end)
        return 0;
    search->found = module;
    return 1;
}

struct module module_at(const void *address)
{
    struct address_search search = {.address = (uintptr_t)address};
    dl_iterate_phdr(visit_for_address, &search);
    return search.found;
}

static int visit_for_count(struct dl_phdr_info *info, size_t size, void *count)
{
    (void)size;
    *(uint64_t *)count = info->dlpi_adds;
    return 1;
}

uint64_t module_load_count(void)
{
    uint64_t count = 0;
    dl_iterate_phdr(visit_for_count, &count);
    return count;
}

struct test_search {
    bool (*test)(const struct module *module);
    struct module found;
};

static int visit_for_test(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct test_search *search = context;
    struct module module = module_of(info);
    if (!search->test(&module))
        return 0;
    search->found = module;
    return 1;
}

struct module module_find(bool (*test)(const struct module *module))
{
    struct test_search search = {.test = test};
    dl_iterate_phdr(visit_for_test, &search);
    return search.found;
}

static const char *soname_of(const struct module *module)
{
    const ElfW(Dyn) *entry = find_entry(module->dynamic, DT_SONAME);
    const char *strings = find_section(module, DT_STRTAB);
    return entry ? strings + entry->d_un.d_val : basename(module->path);
}

static bool needs(const struct module *module, const struct module *library)
{
    const char *strings = find_section(module, DT_STRTAB), *soname = soname_of(library);
    for (const ElfW(Dyn) *entry = module->dynamic; (entry = find_entry(entry, DT_NEEDED)); entry++)
        if (strcmp(basename(strings + entry->d_un.d_val), soname) == 0)
            return true;
    return false;
}

struct name_search {
    const struct module *caller;
    const char *name;
    bool passed_ours;
    unsigned count;
    struct module first, nearest; /* the caller itself, or a library that it names */
};

/* Whatever comes before ours has had its turn, and may be the one that is calling. */
static int visit_for_name(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct name_search *search = context;
    struct module module = module_of(info);
    if (search->passed_ours && module_function(&module, search->name)) {
        if (search->count++ == 0)
            search->first = module;
        if (module.dynamic == search->caller->dynamic ||
            (!search->nearest.dynamic && needs(search->caller, &module)))
            search->nearest = module;
    }
    search->passed_ours |= module_is_ours(&module);
    return 0;
}

/* The global definition, if it has a version that the caller wants of `library`, or any will do. */
static void *find_global(const struct module *caller, const struct module *library,
                         const char *name)
{
    const char *strings = find_section(caller, DT_STRTAB);
    const ElfW(Verneed) *need = library->dynamic ? find_section(caller, DT_VERNEED) : NULL;
    while (need && strcmp(strings + need->vn_file, soname_of(library)) != 0)
        need = need->vn_next ? (const void *)((const char *)need + need->vn_next) : NULL;
    if (!need)
        return module_dlsym(RTLD_NEXT, name);
    void *found = NULL;
    const ElfW(Vernaux) *version = (const void *)((const char *)need + need->vn_aux);
    for (unsigned i = 0; i < need->vn_cnt && !found; i++) {
        found = module_dlvsym(RTLD_NEXT, name, strings + version->vna_name);
        version = (const void *)((const char *)version + version->vna_next);
    }
    return found;
}

struct module module_providing(const struct module *caller, const char *name)
{
    struct name_search search = {.caller = caller, .name = name};
    dl_iterate_phdr(visit_for_name, &search);
    if (search.count <= 1)
        return search.first;
    void *global = find_global(caller, &search.nearest, name);
    dlerror();
    return global ? module_at(global) : search.nearest.dynamic ? search.nearest : search.first;
}
