#include <sys/mman.h>
#include <unistd.h>

#include "doubles/internal.h"

/* Where the real driver's addresses lie, and where the sanitizers let a program map memory. */
#define ZONE_BEGIN ((uint64_t)0x7e8000000000)
#define ZONE_SIZE (384 * GIB)
#define ALIGNMENT (32 * MIB)
#define PAGE (4 * KIB)
#define OPENING (512 * KIB)
#define MOST_RUBBISH (4 * MIB)
#define MOST_BYTES (80 * GIB)

struct block {
    struct double_memory memory;
    bool granted;
    struct span open;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ARRAY(struct block) blocks;
static ARRAY(struct span) freed; /* handed out again to an allocation of the same size */
static struct span arena;

static void *map_nothing(uint64_t address, uint64_t size, int placement)
{
    return mmap((void *)address, size, PROT_NONE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | placement, -1, 0);
}

int double_reserve(uint64_t size, uint64_t wanted, uint64_t *address)
{
    for (int tries = 0; tries < 100; tries++, wanted = 0) {
        if (!wanted || wanted % ALIGNMENT)
            wanted = ZONE_BEGIN + round_down(double_random() % ZONE_SIZE, ALIGNMENT);
        void *mapped = map_nothing(wanted, size, 0);
        if (mapped == (void *)wanted) {
            *address = wanted;
            return DOUBLE_OK;
        }
        if (mapped != MAP_FAILED)
            munmap(mapped, size);
    }
    return DOUBLE_OUT_OF_MEMORY;
}

void double_unreserve(uint64_t address, uint64_t size)
{
    munmap((void *)address, size);
}

/* An unmapped page follows each allocation, but those of one large page touch, as real ones do. */
static int find_room(uint64_t size, uint64_t *address)
{
    for (size_t i = freed.count; i-- > 0;) {
        if (span_size(freed.items[i]) == size) {
            *address = freed.items[i].begin;
            array_remove(&freed, i);
            return DOUBLE_OK;
        }
    }
    if (span_size(arena) < size + PAGE) {
        uint64_t wanted = MAX(size + PAGE, ALIGNMENT);
        if (double_reserve(wanted, 0, &arena.begin))
            return DOUBLE_OUT_OF_MEMORY;
        arena.end = arena.begin + wanted;
    }
    *address = arena.begin;
    arena.begin += size + (size == 2 * MIB ? 0 : PAGE);
    return DOUBLE_OK;
}

/* Every test passes through here, so it is kept quick. */
__attribute__((no_sanitize("address", "thread", "undefined"))) static void
fill_with_rubbish(uint64_t *words, uint64_t size)
{
    uint64_t state = double_random(), count = MIN(size, MOST_RUBBISH) / sizeof *words;
    for (uint64_t i = 0; i < count; i++) {
        state = state * 6364136223846793005 + 1442695040888963407;
        words[i] = state ^ state >> 32;
    }
}

static struct block *block_at(uint64_t address)
{
    array_each (block, &blocks)
        if (address - block->memory.address < block->memory.size)
            return block;
    return NULL;
}

static int add_block(struct double_memory memory)
{
    if (!memory.size || block_at(memory.address))
        return DOUBLE_INVALID_VALUE;
    MUST(array_push(&blocks, (struct block){memory, memory.kind == DOUBLE_MEMORY_DEVICE, {0}}));
    return DOUBLE_OK;
}

int double_allocate(struct double_context *context, enum double_memory_kind kind, uint64_t size,
                    uint64_t *address)
{
    if (!address || !size)
        return DOUBLE_INVALID_VALUE;
    HOLD(&lock);
    if (size > MOST_BYTES || find_room(round_up(size, PAGE), address))
        return DOUBLE_OUT_OF_MEMORY;
    MUST(!mprotect((void *)*address, size, PROT_READ | PROT_WRITE));
    fill_with_rubbish((uint64_t *)*address, round_up(size, PAGE));
    if (kind == DOUBLE_MEMORY_DEVICE)
        mprotect((void *)*address, size, PROT_NONE);
    return add_block((struct double_memory){kind, context, *address, size});
}

int double_register(struct double_context *context, enum double_memory_kind kind, uint64_t address,
                    uint64_t size)
{
    HOLD(&lock);
    return add_block((struct double_memory){kind, context, address, size});
}

static void remove_block(struct block *block)
{
    struct double_memory memory = block->memory;
    if (memory.kind < DOUBLE_MEMORY_REGISTERED)
        map_nothing(memory.address, memory.size, MAP_FIXED);
    if (memory.kind < DOUBLE_MEMORY_MAPPED)
        MUST(array_push(
            &freed, (struct span){memory.address, memory.address + round_up(memory.size, PAGE)}));
    *block = blocks.items[--blocks.count];
}

int double_free(uint64_t address)
{
    HOLD(&lock);
    struct block *block = block_at(address);
    if (!block || block->memory.address != address)
        return DOUBLE_INVALID_VALUE;
    remove_block(block);
    return DOUBLE_OK;
}

void memory_free_context(struct double_context *context)
{
    HOLD(&lock);
    for (size_t i = blocks.count; i-- > 0;)
        if (blocks.items[i].memory.context == context)
            remove_block(&blocks.items[i]);
}

bool double_find_memory(uint64_t address, struct double_memory *memory)
{
    HOLD(&lock);
    struct block *block = block_at(address);
    if (block && memory)
        *memory = block->memory;
    return block;
}

uint64_t double_memory_in_use(const struct double_context *context)
{
    uint64_t total = 0;
    HOLD(&lock);
    array_each (block, &blocks)
        if (block->memory.context == context && block->memory.kind == DOUBLE_MEMORY_DEVICE)
            total += block->memory.size;
    return total;
}

int double_physical_create(uint64_t size)
{
    int physical = memfd_create("device", MFD_CLOEXEC);
    MUST(physical >= 0 && !ftruncate(physical, (off_t)size));
    void *mapped = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, physical, 0);
    MUST(mapped != MAP_FAILED);
    fill_with_rubbish(mapped, size);
    munmap(mapped, size);
    return physical;
}

int double_map(uint64_t address, uint64_t size, int physical, uint64_t offset)
{
    HOLD(&lock);
    if (!address || block_at(address) ||
        mmap((void *)address, size, PROT_NONE, MAP_SHARED | MAP_FIXED, physical, (off_t)offset) ==
            MAP_FAILED)
        return DOUBLE_INVALID_VALUE;
    return add_block((struct double_memory){DOUBLE_MEMORY_MAPPED, NULL, address, size});
}

static void close_block(struct block *block)
{
    if (!span_is_empty(block->open))
        mprotect((void *)block->open.begin, span_size(block->open), PROT_NONE);
    block->open = (struct span){0};
}

int double_set_access(uint64_t address, uint64_t size, bool granted)
{
    HOLD(&lock);
    for (uint64_t end = address + size; address < end;) {
        struct block *block = block_at(address);
        if (!block || block->memory.kind != DOUBLE_MEMORY_MAPPED)
            return DOUBLE_INVALID_VALUE;
        block->granted = granted;
        close_block(block);
        address = block->memory.address + block->memory.size;
    }
    return DOUBLE_OK;
}

bool memory_open_at(uint64_t address)
{
    HOLD(&lock);
    struct block *block = block_at(round_down(address, PAGE));
    if (!block || !block->granted)
        return false;
    struct span near = span_intersect(
        (struct span){round_down(address, OPENING), round_down(address, OPENING) + OPENING},
        (struct span){block->memory.address, block->memory.address + block->memory.size});
    block->open = span_hull(block->open, near);
    return !mprotect((void *)near.begin, span_size(near), PROT_READ | PROT_WRITE);
}

void memory_close_all(void)
{
    HOLD(&lock);
    array_each (block, &blocks)
        close_block(block);
}
