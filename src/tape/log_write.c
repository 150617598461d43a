#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/linux.h"
#include "base/numbers.h"
#include "tape/log_layout.h"
#include "tape/space.h"

#define LARGE_BLOCK (256 * KIB)
#define LARGEST_BLOCK (2 * MIB)
#define ALL_LARGE_BLOCKS (4 * MIB) /* mapped at once, so that many busy threads take no more */
#define CACHE_LINE 64
#define PREFETCHED ((size_t)512)

struct log_file {
    char *path;
    struct tape_space *space;
    size_t page_size;
    struct log_header *header;
    pthread_mutex_t growing;
    _Atomic uint64_t length, quota;
    _Atomic unsigned holds; /* beyond the first */
    enum log_ending ending;
    _Atomic int failure; /* an errno */
    _Atomic uint32_t lanes[LOG_LANE_KINDS];
    _Atomic int large_lanes;
};

/* The disk space is taken before the mapping is touched, so a full disk cannot raise SIGBUS. */
static void *map_more(struct log_file *file, size_t size, int open_flags)
{
    if (!tape_space_take(file->space, SPACE_FOR_LOG, file->length, size))
        return NULL;
    int descriptor = open(file->path, O_RDWR | O_CLOEXEC | open_flags, 0666);
    if (descriptor < 0)
        return NULL;
    /* The header's mapping keeps the lock, which tells others that the log is in use. */
    if (open_flags & O_CREAT)
        flock(descriptor, LOCK_EX | LOCK_NB);
    int cause;
    while ((cause = posix_fallocate(descriptor, (off_t)file->length, (off_t)size)) == EINTR)
        ;
    void *block = MAP_FAILED;
    if (!cause) {
        block = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, file->length);
        cause = errno;
    }
    close(descriptor);
    errno = cause;
    return block == MAP_FAILED ? NULL : block;
}

static void publish_state(struct log_file *file)
{
    __atomic_store_n(&file->header->state, log_state(file->length, file->ending), __ATOMIC_RELEASE);
}

struct log_file *log_file_create(const char *path, struct tape_space *space, struct error *error)
{
    struct log_file *file = calloc(1, sizeof *file);
    if (file && (file->path = strdup(path))) {
        file->space = space;
        file->page_size = (size_t)sysconf(_SC_PAGESIZE);
        file->header = map_more(file, file->page_size, O_CREAT | O_EXCL);
    }
    if (!file || !file->header) {
        int cause = errno;
        error_format(error, "%s: %s", path, tape_space_explain(cause));
        free(file ? file->path : NULL);
        free(file);
        errno = cause;
        return NULL;
    }
    pthread_mutex_init(&file->growing, NULL);
    file->length = file->page_size;
    file->ending = LOG_INTERRUPTED;
    struct log_header header = {.version = LOG_FORMAT_VERSION, .size = file->page_size};
    memcpy(header.magic, LOG_MAGIC, sizeof header.magic);
    header.checksum = log_header_checksum(&header);
    *file->header = header;
    publish_state(file);
    return file;
}

const char *log_file_failure(struct log_file *file)
{
    return file->failure ? tape_space_explain(file->failure) : NULL;
}

static void stop(struct log_file *file, int cause)
{
    file->failure = cause;
    file->ending = cause == ENOSPC                     ? LOG_DISK_FULL
                   : cause == EDQUOT || cause == EFBIG ? LOG_SIZE_LIMIT
                                                       : LOG_WRITE_FAILED;
}

void log_file_stop(struct log_file *file, int cause)
{
    pthread_mutex_lock(&file->growing);
    if (!file->failure)
        stop(file, cause);
    publish_state(file);
    pthread_mutex_unlock(&file->growing);
}

bool log_file_rename(struct log_file *file, const char *path, struct error *error)
{
    char *copy = strdup(path);
    if (!copy || rename(file->path, path) != 0) {
        free(copy);
        return error_set_errno(error, "%s", path);
    }
    free(file->path);
    file->path = copy;
    return true;
}

void log_file_set_ending(struct log_file *file, enum log_ending ending)
{
    pthread_mutex_lock(&file->growing);
    if (!file->failure)
        file->ending = ending;
    publish_state(file);
    pthread_mutex_unlock(&file->growing);
}

void log_file_set_newest_segment(struct log_file *file, uint64_t number)
{
    __atomic_store_n(&file->header->newest_segment, log_checked_word(number), __ATOMIC_RELEASE);
}

void log_file_finish(struct log_file *file)
{
    log_file_set_ending(file, LOG_FINISHED);
}

int log_file_cause(struct log_file *file)
{
    return atomic_load_explicit(&file->failure, memory_order_relaxed);
}

uint64_t log_file_length(struct log_file *file)
{
    return file->length;
}

void log_file_set_quota(struct log_file *file, uint64_t quota)
{
    file->quota = quota;
}

bool log_file_is_full(struct log_file *file)
{
    return file->quota && file->length >= file->quota;
}

struct log_file *log_file_hold(struct log_file *file)
{
    file->holds++;
    return file;
}

void log_file_close(struct log_file *file)
{
    if (!file || file->holds--)
        return;
    if (file->header)
        munmap(file->header, file->page_size);
    free(file->path);
    free(file);
}

struct log_lane log_lane_open(struct log_file *file, enum log_lane_kind kind)
{
    return (struct log_lane){.file = file, .kind = kind, .number = file->lanes[kind]++};
}

/*
 * The system takes longer over a page than a lane takes to fill it. So for a large block, a
 * short-lived thread faults the pages in ahead of the writer, and unmaps the block before.
 */
struct log_pager {
    struct bytes fresh, full;
    sem_t done;
};

static void turn_pages(const struct log_pager *pager)
{
    if (pager->fresh.data)
        madvise((void *)pager->fresh.data, pager->fresh.size, MADV_POPULATE_WRITE);
    if (pager->full.data)
        munmap((void *)pager->full.data, pager->full.size);
}

static void *run_pager(void *pager)
{
    turn_pages(pager);
    sem_post(&((struct log_pager *)pager)->done);
    return NULL;
}

static struct log_pager *start_pager(struct log_pager work)
{
    struct log_pager *pager = malloc(sizeof *pager);
    if (!pager)
        return NULL;
    *pager = work;
    sem_init(&pager->done, 0, 0);
    pthread_t thread;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(&thread, NULL, run_pager, pager) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started)
        pthread_detach(thread);
    else
        free(pager);
    return started ? pager : NULL;
}

/* `fresh` may be none. */
static void change_block(struct log_lane *lane, uint8_t *fresh, size_t size)
{
    while (lane->pager && sem_wait(&lane->pager->done) != 0)
        ;
    free(lane->pager);
    struct log_pager work = {.fresh = {fresh, size}, .full = {lane->block, lane->block_size}};
    lane->pager = size >= LARGE_BLOCK ? start_pager(work) : NULL;
    if (!lane->pager)
        turn_pages(&work);
    if ((size >= LARGE_BLOCK) != (lane->block_size >= LARGE_BLOCK))
        lane->file->large_lanes += size >= LARGE_BLOCK ? 1 : -1;
    lane->block = fresh;
    lane->block_size = size;
    lane->used = fresh ? sizeof(struct log_block_header) : 0;
    lane->run = NULL;
}

void log_lane_close(struct log_lane *lane)
{
    change_block(lane, NULL, 0);
}

/* Blocks start small and double, so that a quiet thread costs one page. */
static bool next_block(struct log_lane *lane, size_t payload_size)
{
    struct log_file *file = lane->file;
    int saved_errno = errno, cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);

    pthread_mutex_lock(&file->growing);
    size_t share = ALL_LARGE_BLOCKS / (size_t)MAX(atomic_load(&file->large_lanes), 1);
    size_t largest = MIN(MAX(MIN(file->length / 16, share), LARGE_BLOCK), LARGEST_BLOCK);
    if (file->space && file->space->limit)
        largest = MIN(largest, file->space->limit / 64);
    if (file->quota)
        largest = MIN(largest, file->quota / 16);
    size_t needed = sizeof(struct log_block_header) + LOG_RECORD_HEADER_SIZE + payload_size;
    size_t size = round_up(MAX(needed, MIN(lane->block_size * 2, largest)), file->page_size);
    uint8_t *block = NULL;
    errno = EMSGSIZE;
    if (!file->failure && payload_size <= LOG_MAX_RECORD)
        block = map_more(file, size, 0);
    if (block) {
        struct log_block_header header = {.size = size, .kind = lane->kind, .lane = lane->number};
        header.checksum = log_block_checksum(&header, file->length);
        memcpy(block, &header, sizeof header);
        lane->block_offset = file->length;
        file->length += size;
    } else if (!file->failure) {
        stop(file, errno);
    }
    publish_state(file);
    pthread_mutex_unlock(&file->growing);

    change_block(lane, block, block ? size : 0);
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
    return lane->block != NULL;
}

typedef uint64_t __attribute__((aligned(1), may_alias)) unaligned;

/* One instruction, in program order: a kill lands before it or after it. */
static void store_header(uint8_t *place, uint64_t header)
{
    atomic_signal_fence(memory_order_seq_cst);
    *(volatile unaligned *)place = header;
    atomic_signal_fence(memory_order_seq_cst);
}

bool log_append(struct log_lane *lane, uint8_t type, struct bytes payload)
{
    size_t size = LOG_RECORD_HEADER_SIZE + payload.size;
    if (atomic_load_explicit(&lane->file->failure, memory_order_relaxed) ||
        (size > lane->block_size - lane->used && !next_block(lane, payload.size)))
        return false;
    uint8_t *place = lane->block + lane->used;
    store_header(place, log_torn_header(payload.size));
    if (payload.size)
        memcpy(place + LOG_RECORD_HEADER_SIZE, payload.data, payload.size);
    store_header(place, log_record_header(type, payload));
    lane->used += size;
    lane->run = NULL;
    /* Fresh pages are in no cache, and the caller's next unlock would wait for them. */
    for (size_t ahead = 0; ahead < MIN(size + CACHE_LINE, PREFETCHED); ahead += CACHE_LINE)
        __builtin_prefetch(place + size + PREFETCHED - ahead, 1);
    return true;
}

__attribute__((noinline)) static bool begin_run(struct log_lane *lane, uint8_t type, size_t size)
{
    if (LOG_RECORD_HEADER_SIZE + size > lane->block_size - lane->used && !next_block(lane, size))
        return false;
    lane->run = lane->block + lane->used;
    lane->run_sum = 0;
    lane->used += LOG_RECORD_HEADER_SIZE;
    store_header(lane->run, log_run_header(type, 0, 0));
    return true;
}

__attribute__((flatten)) bool log_append_small(struct log_lane *lane, uint8_t type,
                                               struct bytes payload)
{
    if (payload.size == 0 || payload.size > LOG_MAX_PIECE)
        return log_append(lane, type, payload);
    size_t size = 1 + payload.size;
    bool continues =
        lane->run && *lane->run == (type | LOG_RUN) && size <= lane->block_size - lane->used;
    if (atomic_load_explicit(&lane->file->failure, memory_order_relaxed) ||
        (!continues && !begin_run(lane, type, size)))
        return false;
    uint8_t *run = lane->run, *place = lane->block + lane->used;
    uint64_t sum = lane->run_sum = checksum_of(payload, lane->run_sum);
    lane->used += size;
    __builtin_prefetch(place + PREFETCHED, 1);
    store_header(run, *(unaligned *)run ^ LOG_RUN_GROWING);
    *place = (uint8_t)payload.size;
    memcpy(place + 1, payload.data, payload.size);
    store_header(run,
                 log_run_header(type, (size_t)(place + size - run) - LOG_RECORD_HEADER_SIZE, sum));
    return true;
}
