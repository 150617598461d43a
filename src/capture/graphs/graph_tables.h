/*
 * The scans in a graph have fixed parameters, so each reads its job from a table on the device. The
 * table is written again before each execution, from pinned memory that is free once that has run.
 */
#pragma once

#include "capture/plan/op.h"

struct graph_table {
    struct scanner_region region; /* borrowed from the scanner: its states are the table */
    uint32_t first_node, node_count;
    uint32_t more_ranges; /* room for the ranges of jobs that have many */
};

bool graph_table_create(struct capture_device *device, struct graph_table *table,
                        struct error *error);
/* Frees it once the stream has passed this operation. */
void graph_table_retire(struct capture_device *device, struct graph_table *table,
                        struct precedent last_use);
uint64_t graph_table_job(const struct graph_table *table, uint32_t node);
/* How much of `more_ranges` an operation takes. */
uint32_t graph_table_more_ranges(const struct capture_op *op);
/* Queues the jobs of issued operations, which name their nodes. May wait. */
bool graph_table_write(const struct graph_table *table, struct capture_op *const *ops, size_t count,
                       struct error *error);
/* Takes no lock. */
void graph_tables_close(struct capture_device *device, bool device_lives);
