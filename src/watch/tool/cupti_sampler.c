#include "watch/tool/cupti_sampler.h"

#include <stdlib.h>

#include "watch/tool/cupti_api.h"
#include "watch/tool/cupti_choice.h"
#include "watch/tool/journal.h"

#define SCRATCH_BUFFER_SIZE (8 * MIB)

enum {
    MAX_COUNTERS = 256,
    /* What is decoded only as sampling stops is lost if it does not fit. */
    BACKLOG_INSTRUCTIONS = 32768,
    BATCH_INSTRUCTIONS = 4096,
    /* A busy device never runs out of samples; the rest then wait for the next drain. */
    MAX_BATCHES = 4096,
};

struct sample_buffer {
    struct cupti_samples samples;
    struct cupti_stall *stalls;
};

struct cupti_sampler {
    void *context;
    size_t counter_count;
    uint32_t reasons[TAPE_STALL_REASONS]; /* CUPTI's indices of the counters that are asked for */
    size_t reason_count;
    struct map places; /* from such an index to 1 plus its place in a tape_sample */
    /* CUPTI fills the backlog when it chooses, and moves it to the batch when asked. */
    struct sample_buffer backlog, batch;
};

static bool allocate(struct sample_buffer *buffer, size_t capacity, size_t stalls_each)
{
    struct cupti_instruction *instructions = calloc(capacity, sizeof *instructions);
    buffer->samples = (struct cupti_samples){
        .size = sizeof buffer->samples, .capacity = capacity, .instructions = instructions};
    buffer->stalls = calloc(capacity * stalls_each, sizeof *buffer->stalls);
    if (!instructions || !buffer->stalls)
        return false;
    for (size_t i = 0; i < capacity; i++)
        instructions[i] = (struct cupti_instruction){.size = sizeof *instructions,
                                                     .stalls = buffer->stalls + i * stalls_each};
    return true;
}

static void free_sampler(struct cupti_sampler *sampler)
{
    free(sampler->backlog.samples.instructions);
    free(sampler->backlog.stalls);
    free(sampler->batch.samples.instructions);
    free(sampler->batch.stalls);
    map_free(&sampler->places);
    free(sampler);
}

/* The other counters are totals, or count a part of the same samples again. */
static void consider_counter(struct cupti_sampler *sampler, uint32_t index, const char *name)
{
    static const char prefix[] = "issue_stalled_";
    const char *reason = strstr(name, prefix);
    if (!reason || strstr(name, "_not_issued") || sampler->reason_count == TAPE_STALL_REASONS)
        return;
    unsigned place = journal_stall_reason(reason + strlen(prefix));
    if (place < TAPE_STALL_REASONS && map_put(&sampler->places, index, place + 1))
        sampler->reasons[sampler->reason_count++] = index;
}

static enum cupti_result choose_reasons(struct cupti_sampler *sampler)
{
    enum cupti_result result = cupti.PCSamplingGetNumStallReasons(
        &(struct cupti_request){CUPTI_REQUEST_SIZE(reason_count), .context = sampler->context,
                                .reason_count = &sampler->counter_count});
    size_t count = MIN(sampler->counter_count, MAX_COUNTERS);
    if (result != CUPTI_OK || count == 0)
        return result;
    char texts[MAX_COUNTERS][CUPTI_STALL_NAME_SIZE] = {0}, *names[MAX_COUNTERS];
    uint32_t indices[MAX_COUNTERS];
    for (size_t i = 0; i < count; i++)
        names[i] = texts[i];
    result = cupti.PCSamplingGetStallReasons(
        &(struct cupti_request){CUPTI_REQUEST_SIZE(reasons), .context = sampler->context,
                                .reasons = {count, indices, names}});
    for (size_t i = 0; result == CUPTI_OK && i < count; i++)
        consider_counter(sampler, indices[i], names[i]);
    return result;
}

/*
 * This is host memory, for each context. An H100 takes over half a second to fill half of it at a
 * period of 64K, and CUPTI empties it ten times a second.
 */
static uint64_t hardware_buffer_size(uint64_t period)
{
    return MIN(MAX(64 * MIB * (64 * KIB) / period, 16 * MIB), 256 * MIB);
}

static enum cupti_result configure(struct cupti_sampler *sampler, uint64_t period)
{
    if (!allocate(&sampler->backlog, BACKLOG_INSTRUCTIONS, sampler->counter_count) ||
        !allocate(&sampler->batch, BATCH_INSTRUCTIONS, sampler->counter_count))
        return CUPTI_BUFFER_FULL;
    struct cupti_setting settings[] = {
        {CUPTI_SET_PERIOD, .value = {__builtin_ctzll(period)}},
        {CUPTI_SET_SCRATCH_SIZE, .value = {SCRATCH_BUFFER_SIZE}},
        {CUPTI_SET_HARDWARE_SIZE, .value = {hardware_buffer_size(period)}},
        {CUPTI_SET_MODE, .value = {CUPTI_CONTINUOUS}},
        {CUPTI_SET_STALL_REASONS, .value = {sampler->reason_count, (uintptr_t)sampler->reasons}},
        {CUPTI_SET_BUFFER, .value = {(uintptr_t)&sampler->backlog.samples}},
    };
    return cupti.PCSamplingSetConfigurationAttribute(
        &(struct cupti_request){CUPTI_REQUEST_SIZE(settings), .context = sampler->context,
                                .settings = {COUNT_OF(settings), settings}});
}

static void note_refusal(enum cupti_result result)
{
    if (result == CUPTI_NO_PERMISSION || result == CUPTI_NO_PERMISSION_IN_GUEST)
        journal_note("launches are timed but not sampled, for lack of permission: run as root "
                     "(in a container, with --cap-add SYS_ADMIN), or load the nvidia module with "
                     "NVreg_RestrictProfilingToAdminUsers=0");
    else
        journal_note("launches are timed but not sampled (%s): the GPU may not allow it, or "
                     "another process or profiler has its counters",
                     result ? cupti_result_name(result) : "no stall reasons are offered");
}

struct cupti_sampler *cupti_sampler_start(void *context, uint64_t period)
{
    struct cupti_sampler *sampler = calloc(1, sizeof *sampler);
    if (!sampler)
        return NULL;
    sampler->context = context;
    struct cupti_request request = {CUPTI_REQUEST_SIZE(context), .context = context};
    enum cupti_result result = cupti.PCSamplingEnable(&request);
    if (result == CUPTI_OK) {
        result = choose_reasons(sampler);
        if (result == CUPTI_OK && sampler->reason_count &&
            (result = configure(sampler, period)) == CUPTI_OK)
            return sampler;
        cupti.PCSamplingDisable(&request);
    }
    note_refusal(result);
    free_sampler(sampler);
    return NULL;
}

static void write_instruction(const struct cupti_sampler *sampler,
                              const struct cupti_instruction *instruction,
                              const struct map *modules)
{
    const char *symbol = instruction->function ?: "";
    struct tape_watch_record record = {
        TAPE_WATCH_SAMPLE, .sample = {.kernel = journal_kernel(symbol),
                                      .module = map_get(modules, instruction->cubin_checksum),
                                      .code = instruction->cubin_checksum,
                                      .offset = instruction->offset}};
    if (!cupti_choice_targets(record.sample.kernel, symbol))
        return;
    for (size_t i = 0; i < MIN(instruction->stall_count, sampler->counter_count); i++) {
        uint64_t place = map_get(&sampler->places, instruction->stalls[i].reason);
        if (place)
            record.sample.counts[place - 1] += instruction->stalls[i].samples;
    }
    journal_record(&record);
}

static void note_loss(void)
{
    journal_note("some samples were lost to a full buffer: choose a longer --sampling-period");
}

static void write_samples(const struct cupti_sampler *sampler, const struct cupti_samples *samples,
                          const struct map *modules)
{
    for (size_t i = 0; i < MIN(samples->count, samples->capacity); i++)
        write_instruction(sampler, &samples->instructions[i], modules);
    if (samples->dropped || samples->hardware_buffer_full)
        note_loss();
}

bool cupti_sampler_has_backlog(const struct cupti_sampler *sampler)
{
    return __atomic_load_n(&sampler->backlog.samples.count, __ATOMIC_RELAXED) != 0;
}

void cupti_sampler_drain(struct cupti_sampler *sampler, const struct map *modules)
{
    struct cupti_samples *batch = &sampler->batch.samples;
    for (int round = 0; round < MAX_BATCHES; round++) {
        batch->count = batch->remaining = batch->dropped = batch->hardware_buffer_full = 0;
        enum cupti_result result = cupti.PCSamplingGetData(&(struct cupti_request){
            CUPTI_REQUEST_SIZE(samples), .context = sampler->context, .samples = batch});
        if (result == CUPTI_BUFFER_FULL)
            note_loss();
        else if (result != CUPTI_OK)
            journal_note("samples could not be read (%s)", cupti_result_name(result));
        else
            write_samples(sampler, batch, modules);
        bool more = batch->remaining || batch->count == batch->capacity ||
                    sampler->backlog.samples.remaining || cupti_sampler_has_backlog(sampler);
        if (result != CUPTI_OK || batch->count == 0 || !more)
            return;
    }
}

void cupti_sampler_stop(struct cupti_sampler *sampler, const struct map *modules)
{
    cupti_sampler_drain(sampler, modules);
    struct cupti_request request = {CUPTI_REQUEST_SIZE(context), .context = sampler->context};
    enum cupti_result result = cupti.PCSamplingDisable(&request);
    if (result != CUPTI_OK) {
        /* CUPTI may still write to the backlog, so that stays. */
        journal_note("the last samples could not be read (%s)", cupti_result_name(result));
        return;
    }
    write_samples(sampler, &sampler->backlog.samples, modules);
    if (sampler->backlog.samples.remaining)
        note_loss();
    free_sampler(sampler);
}
