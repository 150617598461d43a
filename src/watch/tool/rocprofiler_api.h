/*
 * The part of AMD's rocprofiler-sdk that `watch` uses, as of version 1.4. Each struct here is the
 * beginning of the SDK's, whose `size` says whether it reaches that far.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/*
 * Versions are 10000 * major + 100 * minor + patch. Up to 1.3.2, the callback for trace data has
 * other parameters, and ROCPROFILER_BUFFER_COUNT's number means something else.
 */
#define ROCPROFILER_OLDEST_VERSION 10303
#define ROCPROFILER_FIRST_UNKNOWN_VERSION 20000

enum {
    ROCPROFILER_OK = 0,
    ROCPROFILER_CONTEXT_NOT_FOUND = 2,
    ROCPROFILER_AGENT_LAYOUT = 1,
    ROCPROFILER_GPU = 2,
    ROCPROFILER_CODE_OBJECT_CALLBACKS = 10,
    ROCPROFILER_CODE_OBJECT = 1, /* operations */
    ROCPROFILER_KERNEL_SYMBOL = 2,
    ROCPROFILER_LOAD = 1, /* phases */
    ROCPROFILER_UNLOAD = 2,
    ROCPROFILER_IN_MEMORY = 2,
};

struct rocprofiler_client {
    size_t size;
    const char *name;
};

struct rocprofiler_tool {
    size_t size;
    int (*initialize)(void *finalize_early, void *data);
    void (*finalize)(void *data);
    void *data;
};

struct rocprofiler_agent {
    uint64_t size;
    uint64_t id;
    uint32_t type;
    uint8_t unused_properties[228];
    const char *name; /* "gfx950" */
    const char *vendor_name, *product_name, *model_name;
    uint32_t node;
    int32_t logical_node, ordinal;
};

struct rocprofiler_record {
    uint64_t context, thread;
    uint64_t correlation[3];
    uint32_t kind, operation, phase;
    const void *payload;
};

struct rocprofiler_code_object {
    uint64_t size;
    uint64_t id;
    uint64_t agent, hsa_agent;
    const char *uri;
    uint64_t load_base, load_size;
    int64_t load_delta;
    uint32_t storage;
    const void *memory;
    uint64_t memory_size;
};

struct rocprofiler_kernel_symbol {
    uint64_t size;
    uint64_t id;
    uint64_t code_object;
    const char *name;
    uint64_t descriptor;
    uint32_t unused_resources[7];
    int64_t entry_offset;
    uint64_t address;
};

enum rocprofiler_parameter_type {
    ROCPROFILER_TARGET_CU = 0,
    ROCPROFILER_SHADER_ENGINE_MASK = 1,
    ROCPROFILER_BUFFER_SIZE = 2,
    ROCPROFILER_SIMD_SELECT = 3,
    ROCPROFILER_BUFFER_COUNT = 9,
};

struct rocprofiler_parameter {
    enum rocprofiler_parameter_type type;
    uint64_t value, unused_counter_mask;
};

enum rocprofiler_chunk_flag {
    ROCPROFILER_END = 1,
    ROCPROFILER_GPU_BUFFER_FULL = 2,
    ROCPROFILER_CPU_BUFFER_FULL = 4,
};

struct rocprofiler_chunk {
    uint64_t size;
    const uint8_t *data;
    uint64_t data_size;
    int64_t shader_engine;
    uint64_t index;
    uint64_t read_offset;
    uint64_t agent;
    uint32_t flags;
};

typedef int rocprofiler_agents_callback(uint32_t layout, const struct rocprofiler_agent **agents,
                                        size_t count, void *user);
typedef void rocprofiler_record_callback(struct rocprofiler_record record, void *scratch,
                                         void *user);
typedef void rocprofiler_chunk_callback(struct rocprofiler_chunk chunk, void *user);

#define ROCPROFILER_FUNCTIONS(X)                                                                   \
    X(const char *, get_status_string, int status)                                                 \
    X(int, query_available_agents, uint32_t layout, rocprofiler_agents_callback *callback,         \
      size_t agent_size, void *user)                                                               \
    X(int, create_context, uint64_t *context)                                                      \
    X(int, start_context, uint64_t context)                                                        \
    X(int, stop_context, uint64_t context)                                                         \
    X(int, configure_callback_tracing_service, uint64_t context, uint32_t kind,                    \
      const int32_t *operations, size_t count, rocprofiler_record_callback *callback, void *user)  \
    X(int, configure_device_thread_trace_service, uint64_t context, uint64_t agent,                \
      struct rocprofiler_parameter *parameters, size_t count,                                      \
      rocprofiler_chunk_callback *callback, void *user)

extern struct rocprofiler {
#define ROCPROFILER_POINTER(result, name, ...) result (*(name))(__VA_ARGS__);
    ROCPROFILER_FUNCTIONS(ROCPROFILER_POINTER)
} rocprofiler;

/* Binds to the SDK that is in this process, if its version is a known one. */
bool rocprofiler_open(uint32_t version, struct error *error);
/* False for any status but success, with what was being tried and the SDK's own words. */
bool rocprofiler_check(int status, const char *attempt, struct error *error);
/* False, after a note, for a struct that ends too early. */
bool rocprofiler_size_is_known(uint64_t size, size_t needed, const char *what);
