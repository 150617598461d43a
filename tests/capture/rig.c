#include "capture/rig.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture/options.h"
#include "device/scan_launch.h"
#include "doubles/internal.h"

#define MOST_WORK 65536
#define MOST_NODES 8

struct capture_device *rig_device;
bool rig_is_stalled;

static _Alignas(4096) uint8_t memory[RIG_MEMORY_SIZE];
static struct capture_kernel *kernel;

/* What each piece of work wrote, for the parent to do again. */
static struct journal {
    uint64_t count;
    struct span written[MOST_WORK];
} * journal;

static struct {
    char folder[PATH_MAX];
    struct tape *tape;
    struct tape_reader *reader;
    uint64_t works;
} recorded;

uint64_t rig_address(uint64_t offset)
{
    return (uintptr_t)memory + offset;
}

static void *pointer_to(uint64_t address)
{
    return (void *)(uintptr_t)address;
}

/* Random bytes hold NaNs of most kinds, but hardly an infinity. */
static void fill(struct span addresses, uint64_t seed)
{
    const uint64_t infinities[] = {0x7ff0000000000000, 0x7c00fc007f807f80};
    for (uint64_t at = addresses.begin; at < addresses.end; at += 8) {
        uint64_t word = random_next(&seed);
        word = word % 64 < 2 ? infinities[word % 2] : word;
        memcpy(pointer_to(at), &word, MIN(8, addresses.end - at));
    }
}

static void write_as_work(struct span addresses)
{
    fill(addresses, journal->count);
    journal->written[journal->count++] = addresses;
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

static bool allocate(struct device *device, uint64_t size, struct device_memory *out,
                     struct error *error)
{
    void *block = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *out = (struct device_memory){NULL, (uintptr_t)block};
    return block != MAP_FAILED;
}

static bool allocate_host(struct device *device, uint64_t size, struct device_host_memory *out,
                          struct error *error)
{
    bool allocated = allocate(device, size, &out->memory, error);
    out->host = pointer_to(out->memory.address);
    return allocated;
}

static bool create_queue(struct device *device, void **queue, struct error *error)
{
    *queue = device;
    return true;
}

static bool wait_for(struct device *device, void *queue, struct error *error)
{
    return true;
}

static bool set_bytes(struct device *device, void *queue, struct device_memory to, uint8_t byte,
                      uint64_t size, struct error *error)
{
    return memset(pointer_to(to.address), byte, size);
}

static bool read_bytes(struct device *device, void *queue, struct device_memory from, void *to,
                       uint64_t size, struct error *error)
{
    return memcpy(to, pointer_to(from.address), size);
}

static bool write_bytes(struct device *device, void *queue, struct device_memory to,
                        const void *from, uint64_t size, struct error *error)
{
    return memcpy(pointer_to(to.address), from, size);
}

static bool copy_bytes(struct device *device, void *queue, struct device_memory to,
                       struct device_memory from, uint64_t size, struct error *error)
{
    return memcpy(pointer_to(to.address), pointer_to(from.address), size);
}

static void release(struct device *device, struct device_memory block)
{
}

static bool prepare_scan(struct device *device, struct error *error)
{
    return true;
}

static void run_entry(enum scan_entry entry, void *parameter)
{
    const struct double_kernel *scan = kernel_of_kerntape(scan_entry_names[entry]);
    scan->run(scan, NULL, &parameter, 0);
}

static bool scan(struct device *device, void *queue, const struct device_scan *job,
                 struct error *error)
{
    static struct scan_launch queued[MOST_NODES];
    static size_t count;
    scan_launch_prepare(&queued[count++], device, job);
    for (size_t i = 0; !rig_is_stalled && i < count; i++)
        run_entry(queued[i].entry, &queued[i].parameter);
    count = rig_is_stalled ? count : 0;
    return true;
}

static enum device_queue_state poll_queue(struct device *device, void *queue, struct error *error)
{
    return rig_is_stalled ? DEVICE_QUEUE_BUSY : DEVICE_QUEUE_IDLE;
}

/* One is in use at a time. */
static struct twin {
    uint32_t first, count;
    uint64_t jobs[MOST_NODES];
} twin;

static void *build_twin(void *owner, uint32_t first, uint32_t count,
                        const struct capture_node_scan *scans, struct error *error)
{
    twin = (struct twin){.first = first, .count = count};
    for (uint32_t i = 0; scans && i < count; i++)
        twin.jobs[i] = scans[i].job;
    return &twin;
}

static bool launch_twin(void *written, void *executable, void *queue, struct error *error)
{
    for (uint32_t i = 0; i < twin.count; i++) {
        write_as_work(((const struct span *)written)[twin.first + i]);
        void *job = pointer_to(twin.jobs[i]);
        if (job)
            run_entry(SCAN_ENTRY_STORED, &job);
    }
    return true;
}

static void destroy_twin(void *owner, void *executable)
{
}

/* NOLINTEND(misc-unused-parameters) */
#pragma GCC diagnostic pop

static void start_recording(void)
{
    static const struct device_api api = {.runtime = "host",
                                          .allocate = allocate,
                                          .release = release,
                                          .copy = copy_bytes,
                                          .allocate_host = allocate_host,
                                          .create_queue = create_queue,
                                          .wait = wait_for,
                                          .poll = poll_queue,
                                          .fill = set_bytes,
                                          .read = read_bytes,
                                          .write = write_bytes,
                                          .prepare_scan = prepare_scan,
                                          .scan = scan};
    static struct device device = {.api = &api, .scan_blocks = 1};
    static const struct tape_parameter parameters[] = {
        {.offset = 0, .size = 8}, {.offset = 8, .size = 8}, {.offset = 16, .size = 8}};
    capture_start();
    rig_device =
        capture_device_add(&device, &device, &(struct tape_device){.runtime = api.runtime});
    kernel = capture_kernel_add(
        rig_device, parameters, NULL,
        &(struct tape_kernel){
            .symbol = "k", .layout_known = true, .parameters = parameters, .parameter_count = 3});
}

struct capture_stream *rig_stream(enum capture_stream_kind kind)
{
    static uint64_t handles;
    return capture_stream_add(rig_device, ++handles, NULL, kind);
}

void rig_allocate(uint64_t offset, uint64_t size)
{
    capture_allocate(rig_device,
                     &(struct capture_allocation){.address = rig_address(offset), .size = size});
}

struct capture_work rig_launch(uint64_t first, uint64_t second, uint64_t third)
{
    static uint64_t blocks[MOST_NODES][3], calls;
    uint64_t *block =
        memcpy(blocks[calls++ % MOST_NODES], (uint64_t[]){first, second, third}, sizeof *blocks);
    return (struct capture_work){
        .type = TAPE_OP_LAUNCH,
        .launch = {.kernel = kernel, .packed = bytes_of(block, sizeof *blocks)}};
}

struct capture_work rig_copy(uint64_t to, uint64_t from, uint64_t size)
{
    return (struct capture_work){.type = TAPE_OP_COPY,
                                 .copy = {{.address = to}, {.address = from}, {size, 1, 1}}};
}

void rig_run(struct capture_stream *stream, struct capture_work work, struct span written)
{
    struct capture_op *op = capture_begin(stream, &work);
    if (op)
        write_as_work(written);
    capture_end(op, CAPTURE_ACCEPTED);
}

void rig_run_graph(struct capture_stream *stream, const struct capture_work *works,
                   const struct span *written, uint32_t count, int executions)
{
    static const struct capture_graph_api api = {
        .build = build_twin, .launch = launch_twin, .destroy = destroy_twin};
    struct capture_node nodes[MOST_NODES];
    uint32_t before[MOST_NODES];
    for (uint32_t i = 0; i < count; i++) {
        before[i] = i - 1;
        nodes[i] = (struct capture_node){works[i], &before[i], i > 0};
    }
    struct capture_graph *graph =
        capture_graph_add(rig_device, &api, (void *)written, nodes, count);
    while (executions--)
        if (!capture_graph_launch(graph, stream))
            abort();
    capture_graph_remove(graph);
}

int rig_clean_up(void **state)
{
    (void)state;
    if (recorded.tape) {
        tape_reader_close(recorded.reader);
        tape_close(recorded.tape);
        folder_remove(recorded.folder, NULL);
    }
    memset(&recorded, 0, sizeof recorded);
    return 0;
}

struct tape_reader *rig_record(void (*program)(void), char *const *variables)
{
    rig_clean_up(NULL);
    scratch_folder(recorded.folder);
    journal = journal
                  ?: mmap(NULL, sizeof *journal, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
                          -1, 0);
    journal->count = 0;
    memset(memory, 0, sizeof memory);
    pid_t child = fork();
    if (!child) {
        signal(SIGSEGV, SIG_DFL);
        setenv(CAPTURE_TAPE_VARIABLE, recorded.folder, true);
        for (; variables && *variables; variables++)
            putenv(*variables);
        start_recording();
        program();
        capture_finish();
        _exit(0);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    struct error error;
    assert_ok(recorded.tape = tape_open(recorded.folder, &error), &error);
    assert_ok(recorded.reader = tape_reader_open(recorded.tape, 0, &error), &error);
    return recorded.reader;
}

const struct tape_process *rig_process(void)
{
    return tape_process(recorded.tape, 0);
}

const struct tape_op *rig_next_work(struct tape_reader *reader)
{
    struct error error;
    const struct tape_op *op;
    do
        assert_ok(tape_next_op(reader, &op, &error) != READ_FAILED, &error);
    while (op && op->type != TAPE_OP_LAUNCH && op->type != TAPE_OP_COPY && op->type != TAPE_OP_SET);
    if (!op)
        return NULL;
    fill(journal->written[recorded.works], recorded.works);
    recorded.works++;
    assert_int_equal(op->status, TAPE_STATUS_OBSERVED);
    for (uint32_t i = 0; i < op->value_count; i++) {
        const struct tape_value *value = &op->values[i];
        uint64_t address = tape_allocation(reader, value->allocation)->address + value->offset;
        struct bytes held = bytes_of(pointer_to(address), value->size);
        uint32_t specials[DIGEST_SPECIALS] = {0};
        digest_count_specials(held, specials);
        assert_int_equal(value->digest, digest_value(held));
        assert_memory_equal(value->specials, specials, sizeof specials);
    }
    return op;
}
