/* Sends a process's records to the segments of a ring, and drops the oldest of those. */
#pragma once

#include "tape/checkpoint.h"
#include "tape/writer.h"

struct ring_writer;

/* `lasting` is the events lane of events.log, whose file a failure stops. Null if one has. */
struct ring_writer *ring_writer_create(const char *folder, struct log_lane *lasting, uint64_t size);
void ring_writer_finish(struct ring_writer *ring);
void ring_writer_close(struct ring_writer *ring);

/* The newest segment. */
struct log_file *ring_writer_log(const struct ring_writer *ring);
/* Begins another if that is full, and is true then. */
bool ring_writer_turn(struct ring_writer *ring, struct checkpoint checkpoint);
/* `op` is null unless the record is an operation's, or a later part of one. */
void ring_writer_append(struct ring_writer *ring, struct log_record record,
                        const struct tape_op *op);
void ring_writer_keep(struct ring_writer *ring, uint64_t op, enum tape_keeping reason);
