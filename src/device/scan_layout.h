/*
 * What the scan kernel and the host share, in the subset of C that all their languages read. The
 * includer defines `digest_u64` and `digest_u32`.
 */
#ifndef KERNTAPE_SCAN_LAYOUT_H
#define KERNTAPE_SCAN_LAYOUT_H

/* What a chunk held when it was last read. All zeros for a chunk that never was. */
struct scan_state {
    digest_u64 digest;
    digest_u64 correction;  /* the portable digest less the plain one */
    digest_u64 specials[2]; /* 16 bits for each digest_special */
};

/*
 * What changed in one range, and its share of a value. tape_scan and tape_value explain the fields.
 * Threads take them by their place: first the 64-bit sums, then the 32-bit sums, then the maxima.
 */
struct scan_result {
    digest_u64 delta, after;
    digest_u64 value, value_correction;
    digest_u64 correction_delta, correction_after;
    digest_u64 value_specials[DIGEST_SPECIALS / 2]; /* 32 bits for each */
    digest_u32 changed;
    digest_u32 gained[DIGEST_SPECIALS];
    digest_u32 held[DIGEST_SPECIALS];
    digest_u32 unused;
    digest_u32 from_first; /* the range's chunks from the first changed one to its end */
    digest_u32 to_last;    /* the range's chunks up to and with the last changed one */
};

#define SCAN_LONG_SUMS (6 + DIGEST_SPECIALS / 2)
#define SCAN_SHORT_SUMS (2 + 2 * DIGEST_SPECIALS)
#define SCAN_MAXIMA 2

/* An allocation that stored addresses may point into. Tables of these are sorted. */
struct scan_address {
    digest_u64 base, size;
};

/*
 * The widest stretch between a table's entries, by the upper halves of its addresses. A driver puts
 * mappings far below its other memory, and any word that ends in a 16-bit zero lies between them.
 */
struct scan_hole {
    digest_u32 first, count;
};

/* The rest is for runtimes whose kernels take addresses, and so read many ranges in one launch. */

/* Which of a range's counts are NaNs, for a watch. Each has a bit for each digest_special. */
struct scan_nan_kinds {
    unsigned char in_output;         /* in its value, which is of a new buffer */
    unsigned char in_input;          /* in its value, which is of an older one */
    unsigned char gained_by_input;   /* in its chunks, which hold such a value */
    unsigned char gained_unmeasured; /* in its chunks, which hold a buffer with no value */
};

struct scan_piece {
    digest_u64 address, size;
};

/* Bays count from 1. Each has half of the room that those before it have left. */
#define SCAN_BAYS 16
#define SCAN_BAY_OFFSET(room_size, bay) ((room_size) - ((room_size) >> ((bay)-1)))

/* What to save if the operation made NaNs. It is in host memory, and its pieces follow it. */
struct scan_watch {
    digest_u64 room, room_size;
    digest_u64 returns, takings; /* a 32-bit count for each bay: on the host, and on the device */
    digest_u64 size;             /* of the pieces, each rounded up to whole chunks */
    digest_u64 piece_count;
};

struct scan_range {
    digest_u64 data, states; /* of its first chunk; with no states it is read for its value alone */
    digest_u64 size;
    digest_u64 value_offset, value_size; /* as in scan_view */
    digest_u32 first_chunk;              /* in its allocation */
    digest_u32 end_in_job;               /* chunks in this range and those before it */
    struct scan_nan_kinds nans;
    digest_u32 unused;
};

struct scan_header {
    digest_u64 sums; /* device memory: a zero result for each range and one more; left zero */
    /*
     * Host memory: the same. In the last, `changed` becomes one more than the count of non-zero
     * words before it, a stored scan sets `to_last` as it starts, and `from_first` is its bay.
     */
    digest_u64 results;
    digest_u64 watch; /* or 0 */
    digest_u64 addresses;
    digest_u64 lowest_address, address_spread;
    struct scan_hole hole;
    digest_u32 address_count;
    digest_u32 range_count;
};

#define SCAN_FEW_RANGES 12
#define SCAN_MANY_RANGES 72

/* The one parameter of kerntape_scan_few. Small parameters launch faster. */
struct scan_few {
    struct scan_header header;
    struct scan_range ranges[SCAN_FEW_RANGES];
};

/* The one parameter of kerntape_scan_many. */
struct scan_many {
    struct scan_header header;
    struct scan_range ranges[SCAN_MANY_RANGES];
};

/* In device memory; its address is the one parameter of kerntape_scan_stored, which graphs use. */
struct scan_stored {
    struct scan_header header;
    digest_u64 ranges_offset; /* from `ranges` to where they all are, if they do not fit there */
    struct scan_range ranges[8];
};

#define SCAN_GATHERED_PIECES 64 /* a power of two */

/* The one parameter of kerntape_gather. */
struct scan_gather {
    digest_u64 to;
    digest_u32 piece_count;
    digest_u32 chunks; /* that the pieces take there */
    struct {
        digest_u64 address;
        digest_u32 size;
        digest_u32 first_chunk; /* from `to`; the one after those of the piece before */
    } pieces[SCAN_GATHERED_PIECES];
};

#endif
