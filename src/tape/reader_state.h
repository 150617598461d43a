/* What the files that make up the reader share. */
#pragma once

#include "tape/codec.h"
#include "tape/pack.h"
#include "tape/reader.h"

/* Records that were written after their operation's. */
struct late_records {
    struct bytes snapshots, sketches, result;
};

/* One thread may look things up while another reads on, so an outgrown list is never freed. */
struct definitions {
    void **_Atomic by_id;
    _Atomic uint32_t count;
    uint32_t capacity;
};

struct tape_reader {
    const char *folder;
    struct log_view *log;
    struct ring_reader *ring; /* null unless something may be dropped */

    /* A second cursor runs ahead to find each operation's result. */
    struct log_cursor cursor, ahead;
    ARRAY(struct late_records) late;
    uint64_t first_late; /* the operation that late.items[0] belongs to */

    struct definitions devices, sources, modules, kernels, allocations, ranges, contexts, tensors;
    struct definitions communicators, images;
    struct arena lasting, passing;
    struct parameter_history history;
    struct tape_op op;
    ARRAY(struct tape_mark) marks;        /* that hold, by place */
    ARRAY(struct tape_mark) recent_marks; /* since the operation before the latest */
    bool after_op;                        /* the latest event was an operation */

    struct pack_reader *packs; /* opened at the first read */
    struct tape_blob listed;   /* whose chunk keys are in `list` */
    struct buffer list;
};

/* Its log, to close, and the first launch that is wanted of it, or 0. */
struct log_view *reader_open_log(const struct tape *tape, size_t process, uint64_t *first_launch,
                                 struct error *error);
/* tape_next for the cursor's own lane, with nothing made up. */
enum read_status reader_next_recorded(struct tape_reader *reader, struct tape_event *event,
                                      struct error *error);
/* Reads a record that is no operation, and sets the event if it is one. */
bool reader_define(struct tape_reader *reader, struct log_record record, struct tape_event *event,
                   struct error *error);
/* The cursor has been put at a checkpoint. */
void reader_restart(struct tape_reader *reader, uint64_t next_op);
/* Whether the operation names only what is defined, and stays inside it. */
bool reader_op_is_valid(const struct tape_reader *reader, const struct tape_op *op);
/* False if it is malformed, or memory runs out. */
bool reader_add_mark(struct tape_reader *reader, const struct tape_mark *mark);
void reader_end_marks(struct tape_reader *reader, uint32_t allocation, struct span offsets);
void reader_apply_marks(struct tape_reader *reader, struct tape_op *op);
bool reader_open_packs(struct tape_reader *reader, struct error *error);
/* Brings a snapshot's chunk keys into reader->list. */
bool reader_load_list(struct tape_reader *reader, struct tape_blob list, struct error *error);
