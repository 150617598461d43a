#include "watch/tool/rocprofiler_api.h"

#include "watch/tool/journal.h"
#include "watch/tool/library.h"

struct rocprofiler rocprofiler;

static void *if_sdk(const char *path)
{
    return library_if_named(path, "librocprofiler-sdk.so");
}

bool rocprofiler_open(uint32_t version, struct error *error)
{
    if (version < ROCPROFILER_OLDEST_VERSION || version >= ROCPROFILER_FIRST_UNKNOWN_VERSION)
        return error_set(error,
                         "rocprofiler-sdk is version %u.%u.%u, and only 1.3.3 and later 1.x "
                         "can deliver a continuous trace in order",
                         version / 10000, version / 100 % 100, version % 100);
    void *library = library_search_loaded(if_sdk);
    if (!library)
        return error_set(error, "librocprofiler-sdk.so is not among the program's libraries");
#define ROCPROFILER_BINDING(result, name, ...) {"rocprofiler_" #name, &rocprofiler.name},
    const struct library_function functions[] = {ROCPROFILER_FUNCTIONS(ROCPROFILER_BINDING)};
    return library_bind(library, functions, COUNT_OF(functions), error) ||
           error_prefix(error, "this rocprofiler-sdk is not a known one");
}

bool rocprofiler_check(int status, const char *attempt, struct error *error)
{
    return status == ROCPROFILER_OK ||
           error_set(error, "rocprofiler-sdk could not %s: %s", attempt,
                     rocprofiler.get_status_string(status) ?: "an unknown error");
}

bool rocprofiler_size_is_known(uint64_t size, size_t needed, const char *what)
{
    if (size < needed)
        journal_gap("this rocprofiler-sdk is not a known one: its record of %s is too short", what);
    return size >= needed;
}
