/* Addresses stored in device memory, so that a launch that is given a table reaches its targets. */
#pragma once

#include "capture/plan/op.h"

/* Only uploads and buffers up to this size are taken for tables. */
#define LINKS_LARGEST_TABLE MIB

/* After an accepted upload. */
void links_note_upload(const struct capture_op *op);
/* A copy within device memory carries addresses along. */
void links_note_copy(uint64_t to, uint64_t from, uint64_t size);
/* As a launch is issued: until its result is in, it may have stored any of its pointers. */
void links_note_launch(struct capture_op *op);
/* As an operation leaves. `scans` is null if it has no result. */
void links_note_result(struct capture_op *op, const struct tape_scan *scans);

typedef void link_visitor(void *context, uint64_t target, bool certain);
/* With a `stream`, also what launches in flight before its next one may have stored there. */
void links_visit(const struct allocation *allocation, struct span addresses,
                 struct capture_stream *stream, link_visitor *visit, void *context);
