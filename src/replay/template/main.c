/*
 * Runs one recorded kernel launch from its recorded inputs, and compares the result.
 *
 *     ./repro [RUNS [MODULE]]
 *
 * Exit status: 0 reproduced, 1 another result, 2 could not run, 3 another result in moved memory.
 */
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

#include "reproducer.h"

/* A data file is a series of these, each followed by the bytes that it says are STORED. */
struct stretch {
    uint64_t offset;
    uint32_t size;
    uint16_t before, after; /* a byte that fills it, or one of the first three below */
};

enum {
    STORED = 256,
    UNCHANGED = 257,
    UNCHECKED = 258,
    MAX_STRETCH = 4 << 20,
    RUNS_AFTER_MISMATCH = 5
};

static unsigned char before[MAX_STRETCH], expected[MAX_STRETCH], actual[MAX_STRETCH];
static uint64_t moved_begin, moved_end; /* around the recorded addresses of all that moved */
static int guessed;
static volatile sig_atomic_t kernel_is_running;

static void move_address(unsigned char *word, const struct buffer *buffer)
{
    uint64_t address;
    memcpy(&address, word, sizeof address);
    address += buffer->now - buffer->address;
    memcpy(word, &address, sizeof address);
}

static int has_moved(const struct buffer *buffer)
{
    return !buffer->is_object && buffer->now != buffer->address;
}

static void follow_moved_buffers(void)
{
    for (const struct buffer *buffer = buffers; buffer->name; buffer++) {
        if (!has_moved(buffer))
            continue;
        moved_begin = moved_end ? moved_begin : buffer->address;
        moved_end = buffer->address + buffer->size;
        if (!buffer->is_variable)
            printf("Address %#" PRIx64 " could not be had, so %s and its pointers moved.\n",
                   buffer->address, buffer->name);
    }
    for (const struct pointer *pointer = pointers; pointer->name; pointer++) {
        if (has_moved(pointer->buffer) && (pointer->use == CERTAIN || pointer->use == PROBABLE))
            move_address(parameters + pointer->position, pointer->buffer);
        guessed |= has_moved(pointer->buffer) && pointer->use != CERTAIN && pointer->use != IMAGE;
    }
}

static void move_stored_addresses(unsigned char *data, size_t size)
{
    uint64_t word;
    for (size_t at = 0; moved_end && at + sizeof word <= size; at += sizeof word) {
        memcpy(&word, data + at, sizeof word);
        if (word - moved_begin >= moved_end - moved_begin)
            continue;
        for (const struct buffer *buffer = buffers; buffer->name; buffer++) {
            if (word - buffer->address < buffer->size && has_moved(buffer)) {
                move_address(data + at, buffer);
                guessed = 1;
            }
        }
    }
}

static int read_contents(FILE *file, unsigned kind, size_t size, unsigned char *data)
{
    if (kind == UNCHANGED || kind == UNCHECKED)
        memcpy(data, before, size);
    else if (kind != STORED)
        memset(data, (int)kind, size);
    else if (fread(data, 1, size, file) == size)
        move_stored_addresses(data, size);
    else
        return 0;
    return 1;
}

/* Fills `before` and `expected`. At the end of the file, closes it and gives 0. */
static int next_stretch(const struct buffer *buffer, FILE **file, struct stretch *stretch)
{
    if (!buffer->file)
        return 0;
    if (!*file && !(*file = fopen(buffer->file, "rb")))
        fail("%s: %s", buffer->file, strerror(errno));
    if (fread(stretch, sizeof *stretch, 1, *file) != 1 || stretch->size > MAX_STRETCH ||
        stretch->offset + stretch->size > buffer->size ||
        !read_contents(*file, stretch->before, stretch->size, before) ||
        !read_contents(*file, stretch->after, stretch->size, expected))
        fail("%s is cut off or damaged", buffer->file);
    if (stretch->size == 0)
        fclose(*file);
    return stretch->size > 0;
}

static void write_inputs(void)
{
    for (const struct buffer *buffer = buffers; buffer->name; buffer++) {
        struct stretch stretch;
        for (FILE *file = NULL; next_stretch(buffer, &file, &stretch);)
            runtime_write(buffer, stretch.offset, before, stretch.size);
    }
}

/* Gives how many bytes differ from the recorded result, and adds them to the fingerprint. */
static uint64_t compare(const struct buffer *buffer, uint64_t *fingerprint)
{
    uint64_t count = 0, first = 0;
    struct stretch stretch;
    for (FILE *file = NULL; next_stretch(buffer, &file, &stretch);) {
        runtime_read(buffer, stretch.offset, actual, stretch.size);
        if (memcmp(actual, expected, stretch.size) == 0)
            continue;
        *fingerprint = checksum(*fingerprint, actual, stretch.size);
        for (size_t i = 0; i < stretch.size && stretch.after != UNCHECKED; i++)
            if (actual[i] != expected[i] && count++ == 0)
                first = stretch.offset + i;
    }
    struct pointer nearest = {.name = buffer->name};
    for (const struct pointer *pointer = pointers; pointer->name; pointer++)
        if (pointer->buffer == buffer && pointer->offset <= first &&
            pointer->offset >= nearest.offset)
            nearest = *pointer;
    if (count)
        printf("    %" PRIu64 " %s, from byte %" PRIu64 " of %s on\n", count,
               count == 1 ? "byte differs" : "bytes differ", first - nearest.offset, nearest.name);
    return count;
}

static _Noreturn void end_with_fault(void)
{
    const char *text = launch.faults ? "Reproduced: the kernel faults, as it did when recorded.\n"
                                     : "The kernel faulted, which it did not when recorded.\n";
    int written = write(STDOUT_FILENO, text, strlen(text)) > 0;
    _exit(launch.faults && written ? 0 : guessed ? 3 : 1);
}

/* A faulting kernel takes the process with it on a CPU device, and ROCm aborts over one. */
static void catch_fault(int signal_number)
{
    if (kernel_is_running)
        end_with_fault();
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static void run_kernel(void)
{
    fflush(stdout);
#ifdef TEXTURES
    textures_copy(0);
#endif
    kernel_is_running = 1;
    int fault = runtime_launch();
    kernel_is_running = 0;
    if (fault) {
        printf("The runtime reports error %d.\n", fault);
        fflush(stdout);
        end_with_fault();
    }
#ifdef TEXTURES
    textures_copy(1);
#endif
}

static int look_for_nan(void)
{
    uint64_t bits = 0;
    write_inputs();
    run_kernel();
    for (const struct buffer *buffer = buffers; buffer->name; buffer++)
        if (launch.nan.address - buffer->address < buffer->size)
            runtime_read(buffer, launch.nan.address - buffer->address, &bits, launch.nan.size);
    printf("%s at address %#" PRIx64 ".\n",
           bits == launch.nan.bits ? "Reproduced: the kernel writes the recorded NaN"
                                   : "Not reproduced: the recorded NaN is not",
           launch.nan.address);
    return bits != launch.nan.bits;
}

static int run(long runs, int more_after_mismatch)
{
    uint64_t *results = allocate((size_t)(runs + RUNS_AFTER_MISMATCH) * sizeof *results);
    long equal = 0, distinct = 0;
    for (long i = 0; i < runs; i++) {
        write_inputs();
        run_kernel();
        printf("Run %ld\n", i + 1);
        uint64_t differing = 0, fingerprint = CHECKSUM_START;
        for (const struct buffer *buffer = buffers; buffer->name && !launch.faults; buffer++)
            differing += compare(buffer, &fingerprint);
        if (launch.varies)
            printf("    result %016" PRIx64 "\n", fingerprint);
        else if (!differing)
            puts(launch.faults ? "    no fault" : "    equal to the recorded result");
        else if (more_after_mismatch)
            runs = RUNS_AFTER_MISMATCH;
        equal += !differing && !launch.faults;
        long known = 0;
        for (results[distinct] = fingerprint; results[known] != fingerprint;)
            known++;
        distinct += known == distinct;
    }
    free(results);
    if (launch.varies) {
        printf("%s: equal inputs gave %ld %s in %ld runs.\n",
               distinct > 1 ? "Reproduced" : "Not reproduced", distinct,
               distinct > 1 ? "different results" : "result", runs);
        return distinct == 1;
    }
    if (equal == runs)
        puts("Reproduced: the result equals the recorded one, bit for bit.");
    else if (distinct > 1)
        printf("Equal inputs gave %ld different results in %ld runs; %ld equal the recorded one.\n",
               distinct, runs, equal);
    else
        puts(launch.faults
                 ? "Not reproduced: the recorded launch faulted, and this one does not."
                 : "Not reproduced: every run gave one result, but not the recorded one.");
    return equal == runs ? 0 : guessed && distinct == 1 ? 3 : 1;
}

int main(int argc, char **argv)
{
    char *rest = "";
    int runs_given = argc > 1 && *argv[1];
    long runs = runs_given ? strtol(argv[1], &rest, 10) : launch.varies ? RUNS_AFTER_MISMATCH : 1;
    if (runs < 1 || runs > 1000000 || *rest || argc > 3)
        fail("usage: ./repro [RUNS [MODULE]]");

    /* A runtime that needs these signals takes them over. */
    static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        signal(faults[i], catch_fault);
    runtime_open(argv);
    size_t size;
    char *image = argc > 2 && *argv[2] ? read_file(argv[2], &size) : NULL;
#ifdef COMPILER
    if (!image)
        image = compile_if_edited(&size);
#endif
    if (!image)
        image = read_file(launch.module, &size);
    runtime_load(image, size);
    runtime_place_buffers();
    follow_moved_buffers();
#ifdef TEXTURES
    guessed |= textures_create();
#endif
    return launch.nan.size ? look_for_nan() : run(runs, !runs_given);
}
