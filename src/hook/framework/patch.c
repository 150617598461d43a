/*
 * In the Itanium C++ ABI, the two words before a class's virtual table are 0 and the address of its
 * type information. That holds a table of its own, the class's name, and the information of its
 * base if it has just one.
 */
#include "hook/framework/patch.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define MOST_BASES 4

struct type_information {
    const void *table;
    const char *name;
    const struct type_information *base;
};

static struct span span_of(const struct module *module, const ElfW(Phdr) * segment)
{
    uint64_t begin = module->base + segment->p_vaddr;
    return (struct span){begin, begin + segment->p_memsz};
}

static bool lies_in(const struct module *module, ElfW(Word) permission, const void *start,
                    size_t size)
{
    uint64_t address = (uintptr_t)start;
    for (size_t i = 0; i < module->segment_count; i++) {
        const ElfW(Phdr) *segment = &module->segments[i];
        struct span span = span_of(module, segment);
        if (segment->p_type == PT_LOAD && (segment->p_flags & permission) &&
            address >= span.begin && address < span.end && size <= span.end - address)
            return true;
    }
    return false;
}

struct words {
    void **begin, **end;
};

/* Empty unless the segment was loaded writable. */
static struct words data_of(const struct module *module, const ElfW(Phdr) * segment)
{
    struct span span = span_of(module, segment);
    if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W))
        return (struct words){0};
    return (struct words){(void **)round_up(span.begin, sizeof(void *)),
                          (void **)round_down(span.end, sizeof(void *))};
}

const char *patch_class_of(const void *object)
{
    const struct type_information *type = (*(void *const *const *)object)[-1];
    return type ? type->name : "";
}

/* `type` is a guess, so nothing is read before it is known to be there. */
BEFORE_SANITIZERS static bool is_kind_of(const struct module *module,
                                         const struct type_information *type, const char *name)
{
    for (int depth = 0; depth <= MOST_BASES; depth++, type = type->base) {
        if ((uintptr_t)type % sizeof(void *) || !lies_in(module, PF_W, type, sizeof *type) ||
            !lies_in(module, PF_R, type->name, strlen(name) + 1))
            return false;
        if (compare_names(type->name, name) == 0)
            return true;
    }
    return false;
}

BEFORE_SANITIZERS static bool holds_functions(const struct module *module, void *const *table,
                                              size_t slots)
{
    for (size_t i = 0; i < slots; i++)
        if (!lies_in(module, PF_X, table[i], 1))
            return false;
    return true;
}

BEFORE_SANITIZERS size_t patch_find_tables(const struct module *module, const char *class_name,
                                           size_t slots, void **tables[], size_t most)
{
    size_t count = 0;
    for (size_t i = 0; i < module->segment_count; i++) {
        struct words data = data_of(module, &module->segments[i]);
        for (void **word = data.begin; word && (size_t)(data.end - word) >= 2 + slots; word++)
            if (count < most && !word[0] && word[1] && holds_functions(module, word + 2, slots) &&
                is_kind_of(module, word[1], class_name))
                tables[count++] = word + 2;
    }
    return count;
}

BEFORE_SANITIZERS void **patch_find_pointer(const struct module *module, const void *pointer)
{
    void **found = NULL;
    for (size_t i = 0; i < module->segment_count; i++) {
        struct words data = data_of(module, &module->segments[i]);
        for (void **word = data.begin; word != data.end; word++) {
            if (*word != pointer)
                continue;
            if (found)
                return NULL;
            found = word;
        }
    }
    return found;
}

/* The loader protects only the pages that the segment fills to their end. */
static bool is_protected(const struct module *module, uint64_t page, uint64_t page_size)
{
    for (size_t i = 0; i < module->segment_count; i++) {
        struct span span = span_of(module, &module->segments[i]);
        if (module->segments[i].p_type == PT_GNU_RELRO)
            return page >= round_down(span.begin, page_size) && page + page_size <= span.end;
    }
    return false;
}

bool patch_write(const struct module *module, void **word, void *value)
{
    uint64_t page_size = (uint64_t)getpagesize(), page = round_down((uintptr_t)word, page_size);
    bool protected = is_protected(module, page, page_size);
    if (!lies_in(module, PF_W, word, sizeof *word) ||
        (protected && mprotect((void *)page, page_size, PROT_READ | PROT_WRITE) != 0))
        return false;
    __atomic_store_n(word, value, __ATOMIC_RELEASE);
    if (protected)
        mprotect((void *)page, page_size, PROT_READ);
    return true;
}
