/* Work that has changed places: it is in another lane, or on the other side of a write. */
#pragma once

#include "analysis/diff/align/window.h"

#define SWAPS_KEPT 128

/* A write that was paired while B still had earlier work, which it comes before in A. */
struct early_write {
    struct stamp stamp; /* in B */
    struct area areas[2];
};

/* Zero is empty. */
struct swaps {
    struct early_write latest[SWAPS_KEPT];
    uint64_t count;
};

/* For every pair, before its entries leave their windows. */
void swaps_note(struct swaps *swaps, const struct entry *a, const struct entry *b);
/* B's operation that writes the pair's input before it in only one of the runs, or zero. */
struct rival swaps_find(const struct swaps *swaps, const struct entry *a, const struct entry *b);
/* The other run's counterpart of an entry that its own lane's partner lacks, or null. */
struct entry *swaps_find_moved(const struct window *other, const struct entry *entry);
