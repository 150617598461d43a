/* Why two digests that differ need not mean that the runs computed different values. */
#pragma once

enum unknown {
    UNKNOWN_UNREAD = 1 << 0,     /* a recorder did not read there, now or after an earlier launch */
    UNKNOWN_OVERLAPPED = 1 << 1, /* an unordered operation could write the same chunks */
    UNKNOWN_STRAY = 1 << 2,      /* a sweep found it, and the other run's may yet find the same */
    UNKNOWN_EXTRA = 1 << 3,      /* only one run has its writer */
    UNKNOWN_FINAL = 1 << 4,      /* that writer came after the other run's last */
    UNKNOWN_HOST = 1 << 5,       /* the host wrote it, perhaps for itself alone */
    UNKNOWN_UNSET = 1 << 6,      /* nothing has written it in this buffer's life */
    UNKNOWN_LEFTOVERS = 1 << 7, /* written all over, as far as chunks tell, on top of other bytes */
    UNKNOWN_SCRATCH = 1 << 8,   /* written in part, on top of other bytes */
    UNKNOWN_PACKED = 1 << 9,    /* an array without bounds inside a buffer that lies elsewhere */
    UNKNOWN_MIXED = 1 << 10, /* an allocation that differed already, and then changed otherwise */
    UNKNOWN_PLACEMENT = 1 << 11, /* without bounds, and at another offset */
    UNKNOWN_MOVED = 1 << 12, /* equal values went to another place, and left this one as it was */
    UNKNOWN_OTHER_BUFFER = 1 << 13, /* it stands where the other run has another allocation */
    UNKNOWN_GAP = 1 << 14,          /* something was not observed */
    UNKNOWN_TOLERATED = 1 << 15,    /* its values are within the tolerance */
    UNKNOWN_NO_VALUES = 1 << 16,    /* there is a tolerance, and no values to apply it to */
    UNKNOWN_TABLE = 1 << 17,   /* stored addresses compare only by the sizes of their allocations */
    UNKNOWN_PAIRING = 1 << 18, /* one run does such work more often, so this may be another call */
    UNKNOWN_RANKS = 1 << 19,   /* what the other ranks gave to a collective */
    UNKNOWN_SOURCE = 1 << 20,  /* it sends other bytes, and nothing recorded explains them */
    UNKNOWN_WORKER = 1 << 21,  /* a pool may have given its counterpart to another stream */
    UNKNOWN_NODES = 1 << 22, /* a whole graph: its nodes' code and arguments are not on the tape */
    UNKNOWN_ARGUMENTS = 1 << 23, /* the runtime would not tell the kernel's */
    UNKNOWN_HANDLES = 1 << 24,   /* it may hold textures' handles, and each run was given others */
};

enum {
    /* A mismatch with one of these makes its operation a suspect for what is computed from it. */
    UNKNOWNS_WITH_SUSPECT = UNKNOWN_UNREAD | UNKNOWN_OVERLAPPED | UNKNOWN_STRAY | UNKNOWN_EXTRA |
                            UNKNOWN_HOST | UNKNOWN_LEFTOVERS | UNKNOWN_MIXED | UNKNOWN_PLACEMENT |
                            UNKNOWN_MOVED | UNKNOWN_OTHER_BUFFER,
    /* These come from how the recorders read, and end once both have read the place. */
    UNKNOWNS_OF_READING = UNKNOWN_UNREAD | UNKNOWN_OVERLAPPED | UNKNOWN_STRAY,
    /* Left open at the end, these keep the runs from being the same. All others do no harm. */
    UNKNOWNS_UNDECIDED = UNKNOWN_MIXED | UNKNOWN_PLACEMENT | UNKNOWN_OTHER_BUFFER,
    /* These are about the operation itself, and say nothing against what it was seen to write. */
    UNKNOWNS_OF_RELEVANCE =
        UNKNOWN_EXTRA | UNKNOWN_FINAL | UNKNOWN_HOST | UNKNOWN_MOVED | UNKNOWN_OTHER_BUFFER,
    /* Bytes in a buffer that are no part of its value. */
    UNKNOWNS_OF_STALE_BYTES = UNKNOWN_UNSET | UNKNOWN_LEFTOVERS | UNKNOWN_SCRATCH | UNKNOWN_PACKED,
};
