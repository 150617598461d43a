#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <sys/resource.h>
#include <unistd.h>

#include "reproducer.h"

void fail(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    fflush(stdout);
    fputs("repro: ", stderr);
    vfprintf(stderr, format, values);
    fputc('\n', stderr);
    va_end(values);
    exit(2);
}

void *allocate(size_t size)
{
    void *memory = calloc(size + 1, 1);
    if (!memory)
        fail("out of memory");
    return memory;
}

char *read_file(const char *path, size_t *size)
{
    FILE *file = fopen(path, "rb");
    if (!file || fseek(file, 0, SEEK_END) != 0)
        fail("%s: %s", path, strerror(errno));
    *size = (size_t)ftell(file);
    rewind(file);
    char *contents = allocate(*size);
    if (fread(contents, 1, *size, file) != *size)
        fail("%s: cannot be read", path);
    fclose(file);
    return contents;
}

/* FNV-1a. */
uint64_t checksum(uint64_t sum, const void *data, size_t size)
{
    for (size_t i = 0; i < size; i++)
        sum = (sum ^ ((const unsigned char *)data)[i]) * 0x100000001b3;
    return sum;
}

void *open_library(const char *const *names)
{
    char cause[512] = "";
    for (const char *const *name = names; *name; name++) {
        void *library = dlopen(*name, RTLD_NOW);
        if (library)
            return library;
        if (name == names)
            snprintf(cause, sizeof cause, "%s", dlerror());
    }
    fail("%s; put its folder in LD_LIBRARY_PATH", cause);
}

void *find_function(void *library, const char *name)
{
    void *function = dlsym(library, name);
    if (!function)
        fail("the runtime lacks %s", name);
    return function;
}

void check(const char *function, int status)
{
    if (status != 0)
        fail("%s failed with error %d", function, status);
}

void **argument_addresses(void)
{
    static void **addresses;
    if (!addresses)
        addresses = allocate((launch.parameter_size + 1) * sizeof *addresses);
    for (int i = 0; arguments[i].name; i++)
        addresses[i] = parameters + arguments[i].offset;
    return addresses;
}

static int needs_address(const struct buffer *buffer)
{
    return !buffer->is_variable && !buffer->is_object;
}

#define MOVE_VARIABLE "REPRO_MOVE_BUFFERS"

static char **program_arguments;

void restart_without_addresses(void)
{
    if (program_arguments && setenv(MOVE_VARIABLE, "1", 1) == 0)
        execv(program_arguments[0], program_arguments);
}

/* Linux puts a program's mappings far lower if its stack is unlimited. */
void keep_clear_of_buffers(char **argv)
{
    uint64_t highest = 0;
    program_arguments = argv;
    for (const struct buffer *buffer = buffers; buffer->name; buffer++)
        highest = needs_address(buffer) ? buffer->address : highest;
    struct rlimit stack;
    getrlimit(RLIMIT_STACK, &stack);
    int is_unlimited = stack.rlim_cur == RLIM_INFINITY;
    stack.rlim_cur = is_unlimited ? 8 << 20 : RLIM_INFINITY;
    if (is_unlimited != (highest >> 46 != 0) && setrlimit(RLIMIT_STACK, &stack) == 0)
        execv(argv[0], argv);
}

/* Gives the end of the buffers from `first` on that touch once rounded out, and their addresses. */
static struct buffer *stretch_from(struct buffer *first, uint64_t step, uint64_t *begin,
                                   uint64_t *end)
{
    *begin = *end = first->address / step * step;
    struct buffer *next = first;
    for (; next->name && next->address / step * step <= *end; next++)
        if (needs_address(next))
            *end = (next->address + next->size + step - 1) / step * step;
    return next;
}

/* Buffers are listed in order of address. Moved ones stay next to their neighbours. */
void place_buffers(uint64_t step, int (*back)(uint64_t begin, uint64_t end),
                   uint64_t (*allocate_on_device)(size_t size))
{
    for (int moving = !back || getenv(MOVE_VARIABLE); moving <= 1; moving++) {
        for (struct buffer *first = buffers, *next; first->name; first = next) {
            next = first + 1;
            if (!needs_address(first) || first->now)
                continue;
            uint64_t begin, end;
            next = stretch_from(first, moving ? 1 : step, &begin, &end);
            uint64_t now = moving ? allocate_on_device(end - begin) : back(begin, end) ? begin : 0;
            for (struct buffer *buffer = first; buffer < next && now; buffer++)
                if (needs_address(buffer))
                    buffer->now = now + (buffer->address - begin);
        }
    }
}
