#include "hook/collectives/private.h"

#include <errno.h>
#include <execinfo.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "base/linux.h"
#include "capture/capture.h"
#include "hook/journal.h"

enum {
    MAX_LIBRARIES = 8,
    MAX_FRAMES = 128,
};

enum thread_owner {
    OWNER_UNDECIDED,
    OWNER_PROGRAM,
    OWNER_LIBRARY,
};

_Atomic uint32_t private_library_count;
static struct {
    const struct hook_runtime *runtime;
    struct span addresses;
} libraries[MAX_LIBRARIES];

static HOOK_THREAD_LOCAL enum thread_owner owner;
static HOOK_THREAD_LOCAL bool inside_call, inside_capture;

static bool knows(const struct hook_runtime *runtime)
{
    for (uint32_t i = 0; i < private_library_count; i++)
        if (libraries[i].runtime == runtime)
            return true;
    return false;
}

static void add_library(struct hook_call *call)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    struct module module = module_at(hook_find(call->runtime, call->name));
    const char *name = module.dynamic ? basename(module.path) : "";
    bool stands_alone = strstr(name, "nccl") || strstr(name, "rccl");
    if (!stands_alone)
        capture_gap(NULL, "NCCL is part of another library, so its own memory is not told apart");
    pthread_mutex_lock(&lock);
    if (!knows(call->runtime) && private_library_count < MAX_LIBRARIES) {
        libraries[private_library_count].runtime = call->runtime;
        libraries[private_library_count].addresses =
            stands_alone ? module.addresses : (struct span){0};
        private_library_count++;
    }
    pthread_mutex_unlock(&lock);
}

static bool lies_in_library(uintptr_t address)
{
    for (uint32_t i = 0; i < private_library_count; i++)
        if (address - libraries[i].addresses.begin < span_size(libraries[i].addresses))
            return true;
    return false;
}

#define BEGINS_WITH_ANY(text, ...) begins_with_any(text, (const char *const[]){__VA_ARGS__, NULL})

static bool begins_with_any(const char *text, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (strncmp(text, *prefixes, strlen(*prefixes)) == 0)
            return true;
    return false;
}

static bool starts_threads(const void *frame)
{
    struct module module = module_at(frame);
    return module.dynamic && BEGINS_WITH_ANY(basename(module.path), "libc.so", "libpthread",
                                             "libstdc++", "libc++", "libasan", "libtsan");
}

/* A thread belongs to the code that it began in. */
__attribute__((cold, noinline)) static enum thread_owner find_owner(void)
{
    int saved_errno = errno;
    void *frames[MAX_FRAMES];
    int count = linux_thread_id() == (uint32_t)getpid() ? 0 : backtrace(frames, MAX_FRAMES);
    while (count > 0 && (!frames[count - 1] || starts_threads(frames[count - 1])))
        count--;
    errno = saved_errno;
    return count > 0 && lies_in_library((uintptr_t)frames[count - 1]) ? OWNER_LIBRARY
                                                                      : OWNER_PROGRAM;
}

/* A copy of the CUDA runtime that the program shares may set itself up inside a call of NCCL's. */
static bool serves_program_too(const char *name)
{
    return BEGINS_WITH_ANY(name, "cuInit", "cuDevicePrimaryCtx", "cuLibrary", "cuModule",
                           "cuKernel", "cuFunc");
}

bool private_hides_now(const struct hook_binding *binding, uintptr_t caller)
{
    if (!inside_call && (owner = owner ?: find_owner()) == OWNER_PROGRAM)
        return false;
    const char *name = binding->function->base_name;
    if (inside_capture &&
        BEGINS_WITH_ANY(name, "cuLaunchKernel", "hipLaunchKernel", "hipExtLaunchKernel",
                        "hipModuleLaunchKernel", "hipExtModuleLaunchKernel"))
        return false;
    if (BEGINS_WITH_ANY(name, "cuGetProcAddress", "__hip"))
        return false;
    return lies_in_library(caller) || !serves_program_too(name);
}

int private_forward(struct hook_call *call, bool captured)
{
    if (!knows(call->runtime))
        add_library(call);
    struct hook_call *suspended = hook_suspend();
    inside_call = true;
    inside_capture = captured;
    hook_forward(call);
    inside_call = inside_capture = false;
    hook_resume(suspended);
    return call->status;
}

void private_note_kernel(const char *symbol)
{
    static atomic_flag said = ATOMIC_FLAG_INIT;
    if (!private_library_count &&
        (strstr(symbol, "ncclDevKernel") || strstr(symbol, "ncclKernel_")) &&
        !atomic_flag_test_and_set(&said))
        capture_gap(NULL, "NCCL is linked statically, so its collectives are not followed");
}
