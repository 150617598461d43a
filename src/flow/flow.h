/*
 * A tape as versions and accesses: the one place that knows who wrote what, and what is ordered
 * with what. It reads as a stream, in memory that follows the buffers and not the run's length.
 */
#pragma once

#include "flow/step.h"

struct flow;

/*
 * Reads through the reader, which must be at its start. Without `by_value` it leaves the tape's
 * values aside, as when the other tape of a pair has none. Null when memory runs out.
 */
struct flow *flow_open(struct tape_reader *reader, const struct tape_process *process,
                       bool by_value);
void flow_close(struct flow *flow);
/* The next operation. The step lasts until the next call. */
enum read_status flow_next(struct flow *flow, const struct flow_step **step, struct error *error);

struct flow_releases {
    ARRAY(struct area) areas;
};

/* The buffers that a framework took back just before the latest step, or before the tape's end. */
const struct flow_releases *flow_releases(const struct flow *flow);

struct flow_writer {
    struct stamp stamp; /* an ALLOC if the bytes are as they began */
    bool overlapped;    /* an unordered operation may have been the writer instead */
};

typedef bool flow_writer_visitor(struct flow_writer writer, void *context);

/* These two tell of the memory as the latest step found it, before its own writes. */

/* The last operation that wrote any of the area. */
struct flow_writer flow_last_writer(const struct flow *flow, struct area area);
/* All whose bytes are still there; one may come more than once. Stops if a visit is false. */
bool flow_each_writer(const struct flow *flow, struct area area, flow_writer_visitor *visit,
                      void *context);

/* The part of an access's area that is its own: without bounds, up to the step's next pointer. */
struct area flow_own_area(const struct flow_step *step, const struct access *access);
