/* The operations of one run that have been read and not yet aligned. */
#pragma once

#include "analysis/diff/align/survey.h"
#include "flow/feed.h"

struct lane;

enum fate {
    FATE_OPEN,
    FATE_EXTRA,
    FATE_PAIRED, /* with the partner lane's next paired entry */
};

struct entry {
    struct flow_step *step;
    const struct tape_op *op;      /* the step's */
    struct entry *next, *previous; /* in the order of issue */
    /* The rest is for launches, copies and sets. */
    struct entry *next_in_lane;
    struct lane *lane;
    struct entry *host_writes; /* that were read for it */
    struct op_keys keys;
    enum fate fate;
};

struct entry_list {
    struct entry *first, *last;
};

struct lane {
    uint64_t key;
    struct entry *first, *last;
    uint64_t read, held;                /* operations so far, and those still here */
    const struct lane_profile *profile; /* null without a survey */
    struct lane *partner;
    struct lane *borrowed; /* the other lane in which its latest match was found */
};

static inline uint64_t lane_unread(const struct lane *lane)
{
    return lane->profile ? lane->profile->count - MIN(lane->read, lane->profile->count) : 0;
}

static inline bool lane_has_ended(const struct lane *lane)
{
    return !lane->first && !lane_unread(lane);
}

struct window {
    struct key_maker keys;
    const struct survey *survey; /* may be null */
    int side;
    struct feed *feed;
    struct entry *spare;                        /* entries to use again */
    struct entry_list work, notes, host_writes; /* notes: all the other operations */
    size_t work_count;
    struct map lanes;
    struct lane *latest_lane;
    uint64_t operations; /* read so far */
    uint64_t launches;   /* the highest number so far */
    bool ended;
};

/* Reads until it holds this many launches, copies and sets, or the run ends. */
bool window_fill(struct window *window, size_t count, struct error *error);
/* The same for one lane, but it stops when it holds `limit` in all. */
bool window_fill_lane(struct window *window, const struct lane *lane, size_t count, size_t limit,
                      struct error *error);
/* Creates it if need be. Null when memory runs out. */
struct lane *window_lane(struct window *window, uint64_t key);
/* Takes it out of the window and its lane. */
void window_take(struct window *window, struct entry *entry);
void window_free(struct window *window);

void entry_list_remove(struct entry_list *list, struct entry *entry);
/* Of an entry that is in no list. It may be null. */
void window_release(struct window *window, struct entry *entry);
