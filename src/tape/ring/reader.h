/*
 * Reads a ring as one log. For what it has dropped, the reader makes up what a closed window would
 * have left: a gap, the allocations and frees, and a sweep that brings the digests up to date.
 * Allocations and ranges are numbered afresh, so that their ids stay small and have no holes.
 */
#pragma once

#include "tape/reader.h"

struct ring_reader;

/* A process's log, with the segments that it has at this moment. */
struct log_view *ring_open_log(const char *folder, struct error *error);
/* The first launch after which nothing is dropped; 0 if nothing is at all. */
uint64_t ring_first_launch(struct log_view *log);

/* It also drops what comes before `first_launch`, in a ring or any other log. */
struct ring_reader *ring_reader_open(uint64_t first_launch);
void ring_reader_close(struct ring_reader *ring);
enum read_status ring_next(struct tape_reader *reader, struct tape_event *event,
                           struct error *error);

/* Gives what was just decoded the reader's own ids. Each accepts a null ring. */
bool ring_number_allocation(struct ring_reader *ring, struct tape_allocation *allocation);
bool ring_number_range(struct ring_reader *ring, struct tape_range *range);
uint32_t ring_allocation_id(const struct ring_reader *ring, uint32_t recorded);
uint32_t ring_range_id(const struct ring_reader *ring, uint32_t recorded);
void ring_number_op(const struct ring_reader *ring, struct tape_op *op);
