/*
 * Calls the recorder as a back end does, over a device that is the host itself. Everything finishes
 * at once there, which makes each run a lucky one.
 */
#pragma once

#include "capture/graph.h"
#include "support/unit.h"
#include "tape/reader.h"

#define RIG_MEMORY_SIZE (16 * MIB)

/* Records a child process. `variables` are NAME=VALUE and end with null, or are null. */
struct tape_reader *rig_record(void (*program)(void), char *const *variables);
/* The tape that was recorded last. */
const struct tape_process *rig_process(void);
/* The next launch, copy or set, after checking its values against the memory of that moment. */
const struct tape_op *rig_next_work(struct tape_reader *reader);
int rig_clean_up(void **state);

/* The address of this offset in the device's memory, the same in both processes. */
uint64_t rig_address(uint64_t offset);

/* The rest is for the program. Its memory is all zeros, and none of it is allocated yet. */
extern struct capture_device *rig_device;

/* While this is set, scans stay queued. Those that were then run before the next. */
extern bool rig_is_stalled;

struct capture_stream *rig_stream(enum capture_stream_kind kind);
void rig_allocate(uint64_t offset, uint64_t size);
/* A launch with three pointers, of which some may be 0. It outlasts the next few. */
struct capture_work rig_launch(uint64_t first, uint64_t second, uint64_t third);
struct capture_work rig_copy(uint64_t to, uint64_t from, uint64_t size);
/* Issues the work, which fills these addresses with random bytes. */
void rig_run(struct capture_stream *stream, struct capture_work work, struct span written);
/* Runs a graph of one chain of nodes, each of which fills its span. */
void rig_run_graph(struct capture_stream *stream, const struct capture_work *works,
                   const struct span *written, uint32_t count, int executions);
