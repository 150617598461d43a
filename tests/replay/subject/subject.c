/* A program to record and replay. It does what its arguments say, in order: see `steps`. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu.h"

#define COUNT 16384
#define BYTES (COUNT * sizeof(float))
#define LARGE_BYTES (24 << 20)
#define TALLY_BYTES (4 << 20)
#define VALUE(variable)                                                                            \
    {                                                                                              \
        &(variable), sizeof(variable)                                                              \
    }
#define LAUNCH(kernel, threads, ...)                                                               \
    gpu_launch(kernel, threads, (const struct gpu_argument[]){__VA_ARGS__, {NULL, 0}})

static gpu_memory now, next;
static float host[COUNT];

static void upload(double first)
{
    for (int i = 0; i < COUNT; i++)
        host[i] = (float)(i ? i % 97 : first);
    gpu_upload(now, 0, host, BYTES);
}

static void advance(double given)
{
    float gain = (float)given ?: 0.5f;
    LAUNCH("advance", COUNT, VALUE(next), VALUE(now), VALUE(gain));
    gpu_memory written = next;
    next = now;
    now = written;
}

static void disturb(double given)
{
    int place = (int)given;
    LAUNCH("disturb", 64, VALUE(now), VALUE(place));
}

static void quotient(double given)
{
    float by = (float)given;
    LAUNCH("quotient", 64, VALUE(now), VALUE(by));
}

static void overrun(double given)
{
    long place = (long)given;
    LAUNCH("overrun", 64, VALUE(now), VALUE(place));
}

/*
 * 600 launches, of which the given one writes far from where the others do; if it is given as
 * negative, in a buffer that it has no pointer to. The early waits let the recorder learn.
 */
static void tally(double stray_launch)
{
    gpu_memory counts = gpu_allocate(TALLY_BYTES), bystander = gpu_allocate(TALLY_BYTES);
    long distance = ((long)bystander - (long)counts) / (long)sizeof(int);
    int start[] = {0, stray_launch < 0 ? (int)distance : 1000000, abs((int)stray_launch)};
    gpu_upload(counts, 0, start, sizeof start);
    for (int i = 0; i < 600; i++) {
        LAUNCH("tally", 64, VALUE(counts));
        if (i < 20)
            gpu_download(host, now, 1);
    }
    gpu_free(counts);
    gpu_free(bystander);
}

/* One launch writes into a buffer that it has no pointer to, and the next reads that. */
static void spill(double unused)
{
    (void)unused;
    gpu_memory counts = gpu_allocate(TALLY_BYTES), bystander = gpu_allocate(TALLY_BYTES);
    int start[] = {0, (int)(((long)bystander - (long)counts) / (long)sizeof(int)), 1};
    float gain = 1;
    gpu_upload(counts, 0, start, sizeof start);
    LAUNCH("tally", 64, VALUE(counts));
    LAUNCH("quotient", 64, VALUE(counts), VALUE(gain));
    LAUNCH("advance", COUNT, VALUE(now), VALUE(bystander), VALUE(gain));
}

static void transfers(double unused)
{
    (void)unused;
    for (uint32_t round = 0; round < 3; round++) {
        gpu_memory scratch = gpu_allocate(BYTES + 24);
        gpu_fill(scratch, 0x3f800000 + round, COUNT / 2);
        gpu_upload(scratch, 20001, host + round, 333);
        gpu_copy_rows(now, 1024, scratch, 520, 40);
        gpu_free(scratch);
        advance(0);
    }
}

/* One launch on a large buffer that holds little but one value. */
static void sparse(double unused)
{
    (void)unused;
    gpu_memory large = gpu_allocate(LARGE_BYTES);
    float gain = 2;
    gpu_fill(large, 0x01010101, LARGE_BYTES / 8);
    LAUNCH("advance", COUNT, VALUE(large), VALUE(now), VALUE(gain));
    gpu_free(large);
}

static void host_writes(double unused)
{
    (void)unused;
    float *shared = gpu_allocate_shared(BYTES), gain = 3;
    for (int round = 0; round < 3; round++) {
        shared[round * 5000] = (float)round + 7;
        LAUNCH("advance", COUNT, VALUE(now), VALUE(shared), VALUE(gain));
        gpu_download(host, now, BYTES);
    }
}

/* Launches keep, then gather. */
static void hidden_pointers(double unused)
{
    (void)unused;
    gpu_memory kept = gpu_allocate(BYTES), table = gpu_allocate(2 * sizeof now);
    gpu_memory entries[] = {now, next};
    float more = 5;
    gpu_fill(kept, 0x40400000, COUNT);
    gpu_upload(table, 0, entries, sizeof entries);
    LAUNCH("keep", 64, VALUE(kept), VALUE(more));
    struct {
        int count;
        gpu_memory table;
        unsigned long number;
    } bundle = {COUNT, table, 3};
    LAUNCH("gather", COUNT, VALUE(bundle));
}

static void address_as_number(double unused)
{
    (void)unused;
    unsigned long number = (unsigned long)next;
    LAUNCH("store_number", 64, VALUE(now), VALUE(number));
}

static void compile(double unused)
{
    (void)unused;
    gpu_compile_and_run(now);
}

/* Two streams write one buffer at once, in different chunks. The second may be erratic. */
static void overlap(double erratic)
{
    gpu_wait();
    quotient(2);
    gpu_use_stream(1);
    (erratic != 0 ? disturb : overrun)(COUNT - 1);
    gpu_use_stream(0);
    overrun(5000);
    gpu_wait();
}

static void graph(double begins)
{
    (begins != 0 ? gpu_begin_graph : gpu_end_graph)();
}

static const struct step {
    const char *name;
    void (*run)(double);
} steps[] = {
    {"upload", upload},       {"advance", advance},
    {"disturb", disturb},     {"quotient", quotient},
    {"overrun", overrun},     {"tally", tally},
    {"transfers", transfers}, {"sparse", sparse},
    {"host", host_writes},    {"hidden", hidden_pointers},
    {"graph", graph},         {"overlap", overlap},
    {"compile", compile},     {"number", address_as_number},
    {"spill", spill},
};

int main(int argc, char **argv)
{
    gpu_open();
    now = gpu_allocate(BYTES);
    next = gpu_allocate(BYTES);
    upload(0);
    for (int i = 1; i < argc; i++) {
        size_t length = strcspn(argv[i], "="), found = 0;
        while (strncmp(steps[found].name, argv[i], length) != 0)
            if (++found == sizeof steps / sizeof *steps)
                return 64;
        steps[found].run(argv[i][length] ? strtod(argv[i] + length + 1, NULL) : 0);
    }
    gpu_download(host, now, BYTES);
    printf("%g %g\n", host[0], host[COUNT - 1]);
    return 0;
}
