// Made-up allocators with the names and the layouts of PyTorch's, XLA's and CuPy's. With UNKNOWN,
// they are versions that kerntape has never heard of. Each hands out an arena from its start.
#include <cstddef>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>

#ifdef UNKNOWN
#define NativeCachingAllocator FutureAllocator
#define BFCAllocator FutureAllocator
#endif

static char *next_free;
static const size_t BLOCK = 4096, CAPACITY = 1 << 20;

static void *carve(size_t size)
{
    void *block = next_free;
    next_free += (size + BLOCK - 1) / BLOCK * BLOCK;
    return block;
}

extern "C" void set_arena(char *start)
{
    next_free = start;
}

#if defined(PYTORCH)
namespace c10
{
struct Device {
    int8_t type, index;
};
static const Device GPU = {1, 0};

void reportMemoryUsageToProfiler(void *, int64_t, size_t, size_t, Device)
{
}
void reportOutOfMemoryToProfiler(int64_t, size_t, size_t, Device)
{
}

struct DataPtr {
    void *data;
    std::unique_ptr<void, void (*)(void *)> context;
    Device device;
};

struct Allocator {
    virtual ~Allocator() = default;
    virtual DataPtr allocate(size_t size) = 0;
};

namespace cuda::CUDACachingAllocator
{
static void *raw_alloc(size_t size)
{
    char *block = static_cast<char *>(carve(size));
    reportMemoryUsageToProfiler(block, next_free - block, 0, 0, GPU);
    return block;
}

struct NativeCachingAllocator : Allocator {
    DataPtr allocate(size_t size) override
    {
        if (size > CAPACITY || size == 1) {
            reportOutOfMemoryToProfiler(size, 0, 0, GPU);
            throw std::length_error("out of memory");
        }
        return {raw_alloc(size), {nullptr, nullptr}, GPU};
    }
};

Allocator *allocator = new NativeCachingAllocator;
} // namespace cuda::CUDACachingAllocator
} // namespace c10

// A request for one byte fails, and is followed by one that goes round `allocate`.
extern "C" void *take(size_t size)
{
    try {
        return c10::cuda::CUDACachingAllocator::allocator->allocate(size).data;
    } catch (const std::length_error &) {
        return c10::cuda::CUDACachingAllocator::raw_alloc(size);
    }
}

extern "C" void give_back(void *block)
{
    c10::reportMemoryUsageToProfiler(block, -int64_t(BLOCK), 0, 0, c10::GPU);
}

#elif defined(XLA)
#pragma GCC visibility push(hidden)
namespace tsl
{
struct Allocator {
    virtual ~Allocator() = default;
    virtual std::string Name() = 0;
    virtual void *AllocateRaw(size_t alignment, size_t size) = 0;
    virtual void *AllocateRaw(size_t alignment, size_t size, const bool &attributes) = 0;
    virtual void DeallocateRaw(void *block) = 0;
};

struct BFCAllocator : Allocator {
    std::string Name() override
    {
        return "arena";
    }
    void *AllocateRaw(size_t alignment, size_t size) override
    {
        return AllocateRaw(alignment, size, true);
    }
    void *AllocateRaw(size_t, size_t size, const bool &) override
    {
        return size > CAPACITY ? nullptr : carve(size);
    }
    void DeallocateRaw(void *) override
    {
    }
};

struct DeviceAllocator : BFCAllocator {
    std::string Name() override
    {
        return "device";
    }
};

Allocator *allocator = new DeviceAllocator;
} // namespace tsl
#pragma GCC visibility pop

extern "C" void GetPjrtApi()
{
}

extern "C" void *take(size_t size)
{
    return tsl::allocator->AllocateRaw(64, size);
}

extern "C" void give_back(void *block)
{
    tsl::allocator->DeallocateRaw(block);
}

#else
// Where Cython keeps what the pool imports from the module of hooks. program.py is the pool.
void *has_memory_hooks, *get_memory_hooks;

extern "C" void *take(size_t size)
{
    return size > CAPACITY ? nullptr : carve(size);
}
#endif
