/*
 * A test double of CUPTI. A program drives it with the double_ functions, in place of the driver.
 * It aborts on a call that CUPTI's documentation does not allow.
 */
#include <pthread.h>
#include <stdio.h>

#include "base/arena.h"
#include "base/array.h"
#include "base/map.h"
#include "base/numbers.h"
#include "watch/tool/cupti_api.h"

#pragma GCC visibility push(default)

#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0 : (fprintf(stderr, "CUPTI double: %s\n", #condition), abort()))

enum {
    RECORD_SIZE = 216,
    NO_MORE_RECORDS = 12,
    FIRST_COUNTER = 100,
};

static const char *const counters[] = {
    "smsp__pcsamp_sample_count",
    "smsp__pcsamp_warps_issue_stalled_wait",
    "smsp__pcsamp_warps_issue_stalled_wait_not_issued",
    "smsp__pcsamp_warps_issue_stalled_long_scoreboard",
};

struct pending_sample {
    const char *function;
    uint64_t checksum, offset;
    uint32_t counts[COUNT_OF(counters)];
};

/* What the program may set before it starts CUDA. */
uint32_t double_version = 130001;
enum cupti_result double_sampling_result, double_activity_result;
size_t double_dropped_records;
/* What it may read. */
uint64_t double_period, double_hardware_bytes;

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static cupti_callback *callback;
static bool events[32], kinds[32];
static cupti_buffer_wanted *buffer_wanted;
static cupti_buffer_filled *buffer_filled;
static uint8_t *buffer;
static size_t buffer_size, buffer_used, unfinished;
static bool sampling, wanted_counters[COUNT_OF(counters)];
static struct cupti_samples *backlog;
static ARRAY(struct pending_sample) decoded, in_hardware;

enum cupti_result cuptiGetVersion(uint32_t *version)
{
    *version = double_version;
    return CUPTI_OK;
}

enum cupti_result cuptiGetResultString(enum cupti_result result, const char **text)
{
    *text = result ? "CUPTI_ERROR_OF_THE_DOUBLE" : "CUPTI_SUCCESS";
    return CUPTI_OK;
}

enum cupti_result cuptiGetTimestamp(uint64_t *time)
{
    *time = 1;
    return CUPTI_OK;
}

enum cupti_result cuptiSubscribe(void **subscriber, cupti_callback *function, void *user)
{
    REQUIRE(!callback && !user);
    *subscriber = &callback;
    callback = function;
    return CUPTI_OK;
}

enum cupti_result cuptiEnableCallback(uint32_t enable, void *subscriber, uint32_t domain,
                                      uint32_t event)
{
    /* Any other domain would put the tool on the path of a launch. */
    REQUIRE(subscriber == &callback && domain == CUPTI_RESOURCES);
    events[event] = enable;
    return CUPTI_OK;
}

enum cupti_result cuptiActivitySetAttribute(uint32_t attribute, size_t *size, void *value)
{
    REQUIRE(attribute == CUPTI_BUFFER_PER_THREAD && *size == 1 && value && !buffer_wanted);
    return CUPTI_OK;
}

enum cupti_result cuptiActivityRegisterCallbacks(cupti_buffer_wanted *wanted,
                                                 cupti_buffer_filled *filled)
{
    buffer_wanted = wanted;
    buffer_filled = filled;
    return CUPTI_OK;
}

enum cupti_result cuptiActivityEnable(enum cupti_activity_kind kind)
{
    REQUIRE(buffer_wanted);
    kinds[kind] = double_activity_result == CUPTI_OK;
    return double_activity_result;
}

enum cupti_result cuptiActivityGetNextRecord(uint8_t *records, size_t used, void **record)
{
    *record = *record ? (uint8_t *)*record + RECORD_SIZE : records;
    return (uint8_t *)*record < records + used ? CUPTI_OK : NO_MORE_RECORDS;
}

enum cupti_result cuptiActivityGetNumDroppedRecords(void *context, uint32_t stream, size_t *dropped)
{
    REQUIRE(!context && !stream);
    *dropped = double_dropped_records;
    double_dropped_records = 0;
    return CUPTI_OK;
}

enum cupti_result cuptiActivityFlushAll(uint32_t flags)
{
    pthread_mutex_lock(&lock);
    if (buffer && (!unfinished || flags == CUPTI_FLUSH_UNFINISHED)) {
        buffer_filled(NULL, 0, buffer, buffer_size, buffer_used);
        buffer = NULL;
        buffer_used = unfinished = 0;
    }
    pthread_mutex_unlock(&lock);
    return CUPTI_OK;
}

static void add_record(enum cupti_activity_kind kind, const void *record, size_t size)
{
    if (!kinds[kind])
        return;
    pthread_mutex_lock(&lock);
    if (buffer_used + RECORD_SIZE > buffer_size)
        cuptiActivityFlushAll(CUPTI_FLUSH_UNFINISHED);
    size_t max_records;
    if (!buffer)
        buffer_wanted(&buffer, &buffer_size, &max_records);
    memcpy(buffer + buffer_used, record, size);
    buffer_used += RECORD_SIZE;
    unfinished += kind == CUPTI_KERNEL && !((const struct cupti_kernel *)record)->end;
    pthread_mutex_unlock(&lock);
}

static uint64_t checksum_of(const uint8_t *cubin, size_t size)
{
    uint64_t checksum = 0;
    for (size_t i = 0; i < size; i++)
        checksum = map_mix(checksum, cubin[i]);
    return checksum;
}

enum cupti_result cuptiGetCubinCrc(struct cupti_checksum *request)
{
    request->checksum = checksum_of(request->cubin, request->cubin_size);
    return CUPTI_OK;
}

enum cupti_result cuptiPCSamplingEnable(struct cupti_request *request)
{
    REQUIRE(!sampling && request->context && double_version >= CUPTI_OLDEST_SAMPLING_VERSION);
    sampling = double_sampling_result == CUPTI_OK;
    return double_sampling_result;
}

enum cupti_result cuptiPCSamplingGetNumStallReasons(struct cupti_request *request)
{
    REQUIRE(sampling);
    *request->reason_count = COUNT_OF(counters);
    return CUPTI_OK;
}

enum cupti_result cuptiPCSamplingGetStallReasons(struct cupti_request *request)
{
    REQUIRE(sampling && request->reasons.count == COUNT_OF(counters));
    for (uint32_t i = 0; i < COUNT_OF(counters); i++) {
        request->reasons.indices[i] = FIRST_COUNTER + i;
        strncpy(request->reasons.names[i], counters[i], CUPTI_STALL_NAME_SIZE);
    }
    return CUPTI_OK;
}

enum cupti_result cuptiPCSamplingSetConfigurationAttribute(struct cupti_request *request)
{
    REQUIRE(sampling);
    for (size_t i = 0; i < request->settings.count; i++) {
        const uint64_t *value = request->settings.items[i].value;
        enum cupti_setting_type type = request->settings.items[i].type;
        REQUIRE(type != CUPTI_SET_MODE || value[0] == CUPTI_CONTINUOUS);
        if (type == CUPTI_SET_PERIOD)
            double_period = (uint64_t)1 << value[0];
        if (type == CUPTI_SET_HARDWARE_SIZE)
            double_hardware_bytes = value[0];
        if (type == CUPTI_SET_BUFFER)
            backlog = (struct cupti_samples *)value[0];
        for (size_t k = 0; type == CUPTI_SET_STALL_REASONS && k < value[0]; k++)
            wanted_counters[((const uint32_t *)value[1])[k] - FIRST_COUNTER] = true;
    }
    return CUPTI_OK;
}

static void hand_over(struct cupti_samples *samples)
{
    for (samples->count = 0; decoded.count && samples->count < samples->capacity;) {
        const struct pending_sample *sample = &decoded.items[--decoded.count];
        struct cupti_instruction *instruction = &samples->instructions[samples->count++];
        instruction->function = sample->function;
        instruction->cubin_checksum = sample->checksum;
        instruction->offset = sample->offset;
        instruction->stall_count = 0;
        for (uint32_t i = 0; i < COUNT_OF(counters); i++)
            if (wanted_counters[i] && sample->counts[i])
                instruction->stalls[instruction->stall_count++] =
                    (struct cupti_stall){FIRST_COUNTER + i, sample->counts[i]};
    }
    samples->remaining = decoded.count;
}

enum cupti_result cuptiPCSamplingGetData(struct cupti_request *request)
{
    pthread_mutex_lock(&lock);
    REQUIRE(sampling && request->samples != backlog);
    hand_over(request->samples);
    pthread_mutex_unlock(&lock);
    return CUPTI_OK;
}

enum cupti_result cuptiPCSamplingDisable(struct cupti_request *request)
{
    pthread_mutex_lock(&lock);
    REQUIRE(sampling && request->context);
    array_each (sample, &in_hardware)
        REQUIRE(array_push(&decoded, *sample));
    hand_over(backlog);
    decoded.count = in_hardware.count = 0;
    sampling = false;
    pthread_mutex_unlock(&lock);
    return CUPTI_OK;
}

/* Like the real ones, names in records last as long as the process. */
static const char *lasting(const char *name)
{
    static struct arena names;
    pthread_mutex_lock(&lock);
    const char *copy = strcpy(arena_take(&names, strlen(name) + 1), name);
    pthread_mutex_unlock(&lock);
    return copy;
}

void double_add_device(uint32_t id, const char *name)
{
    struct cupti_device record = {CUPTI_DEVICE, .major = 9, .id = id, .name = lasting(name),
                                  .visible = true};
    add_record(CUPTI_DEVICE, &record, sizeof record);
}

/* A module's event has a cubin, and unloading loses its samples. Gives the cubin's checksum. */
uint64_t double_resource(enum cupti_resource_event event, const void *cubin, size_t size)
{
    struct cupti_module module = {1, size, cubin};
    if (events[event])
        callback(NULL, CUPTI_RESOURCES, event, &(struct cupti_resource){&lock, NULL, &module});
    REQUIRE(event != CUPTI_CONTEXT_ENDING || !sampling);
    pthread_mutex_lock(&lock);
    if (event == CUPTI_MODULE_UNLOADING)
        decoded.count = 0;
    pthread_mutex_unlock(&lock);
    return checksum_of(cubin, size);
}

/* A launch with no duration has not finished. */
void double_launch(const char *name, uint32_t device, uint32_t correlation, uint64_t duration)
{
    uint64_t start = duration ? 1000000 * (uint64_t)correlation : 0;
    struct cupti_kernel record = {CUPTI_KERNEL,
                                  .start = start,
                                  .end = start + duration,
                                  .device = device,
                                  .stream = 7,
                                  .grid = {4, 2, 1},
                                  .block = {128, 1, 1},
                                  .correlation = correlation,
                                  .name = lasting(name)};
    add_record(CUPTI_KERNEL, &record, sizeof record);
}

/* A late sample is decoded only as sampling stops. */
void double_sample(const char *function, uint64_t checksum, uint64_t offset, uint32_t waits,
                   uint32_t loads, bool late)
{
    struct pending_sample sample = {
        strdup(function), checksum, offset, {waits + loads, waits, waits / 2, loads}};
    pthread_mutex_lock(&lock);
    REQUIRE(late ? array_push(&in_hardware, sample) : array_push(&decoded, sample));
    pthread_mutex_unlock(&lock);
}
