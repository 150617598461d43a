/* Why two digests that differ need not mean that the runs computed different values. */
#pragma once

enum doubt {
    DOUBT_UNREAD = 1 << 0,     /* a recorder did not read there, now or after an earlier launch */
    DOUBT_OVERLAPPED = 1 << 1, /* an unordered operation could write the same chunks */
    DOUBT_STRAY = 1 << 2,      /* a sweep found it, and the other run's may yet find the same */
    DOUBT_EXTRA = 1 << 3,      /* only one run has its writer */
    DOUBT_FINAL = 1 << 4,      /* that writer came after the other run's last */
    DOUBT_HOST = 1 << 5,       /* the host wrote it, perhaps for itself alone */
    DOUBT_UNSET = 1 << 6,      /* nothing has written it in this buffer's life */
    DOUBT_LEFTOVERS = 1 << 7,  /* written all over, as far as chunks tell, on top of other bytes */
    DOUBT_SCRATCH = 1 << 8,    /* written in part, on top of other bytes */
    DOUBT_PACKED = 1 << 9,     /* an array without bounds inside a buffer that lies elsewhere */
    DOUBT_MIXED = 1 << 10,     /* an allocation that differed already, and then changed otherwise */
    DOUBT_PLACEMENT = 1 << 11, /* without bounds, and at another offset */
    DOUBT_MOVED = 1 << 12,     /* equal values went to another place, and left this one as it was */
    DOUBT_OTHER_BUFFER = 1 << 13, /* it stands where the other run has another allocation */
    DOUBT_GAP = 1 << 14,          /* something was not observed */
    DOUBT_TOLERATED = 1 << 15,    /* its values are within the tolerance */
    DOUBT_NO_VALUES = 1 << 16,    /* there is a tolerance, and no values to apply it to */
    DOUBT_TABLE = 1 << 17, /* stored addresses compare only by the sizes of their allocations */
};

enum {
    /* A mismatch with one of these makes its operation a suspect for what is computed from it. */
    DOUBTS_WITH_SUSPECT = DOUBT_UNREAD | DOUBT_OVERLAPPED | DOUBT_STRAY | DOUBT_EXTRA | DOUBT_HOST |
                          DOUBT_LEFTOVERS | DOUBT_MIXED | DOUBT_PLACEMENT | DOUBT_MOVED |
                          DOUBT_OTHER_BUFFER,
    /* These come from how the recorders read, and end once both have read the place. */
    DOUBTS_OF_READING = DOUBT_UNREAD | DOUBT_OVERLAPPED | DOUBT_STRAY,
    /* Left open at the end, these keep the runs from being the same. All others do no harm. */
    DOUBTS_UNDECIDED = DOUBT_MIXED | DOUBT_PLACEMENT | DOUBT_OTHER_BUFFER,
    /* These are about the operation itself, and say nothing against what it was seen to write. */
    DOUBTS_OF_RELEVANCE = DOUBT_EXTRA | DOUBT_FINAL | DOUBT_HOST | DOUBT_MOVED | DOUBT_OTHER_BUFFER,
    /* Bytes in a buffer that are no part of its value. */
    DOUBTS_OF_STALE_BYTES = DOUBT_UNSET | DOUBT_LEFTOVERS | DOUBT_SCRATCH | DOUBT_PACKED,
};
