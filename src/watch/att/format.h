/*
 * AMD's thread trace (SQTT) as far as kerntape reads it. Tokens are packed by nibble, low nibble
 * first, so positions and lengths count nibbles. Each generation is one att_format.
 */
#pragma once

#include "base/buffer.h"

#define ATT_HEADER_SIZE 8
#define ATT_PIPES 8 /* four on each of two micro engines */
#define ATT_WAVE_SLOTS 4096
#define ATT_MARKER_REGISTER 0xC342
/* Bytes that a scan may read beyond the token that it is at. */
#define ATT_LOOKAHEAD 256

enum att_token_kind {
    ATT_REGISTER, /* a compute register's `index` and `value` */
    ATT_MARKER,   /* `value` was written to the marker register */
    ATT_DISPATCH, /* `value` is the hardware's own clock, where the format needs it restored */
    ATT_EVENT,    /* `value` is its id */
    ATT_WAVE_START,
    ATT_WAVE_END, /* it names no pipe, only the slot, in `index` */
    ATT_LOSS,     /* the hardware dropped tokens */
};

struct att_token {
    uint64_t time; /* in shader clock cycles from the start of the stream */
    uint64_t value;
    uint16_t position;
    uint16_t index;
    uint8_t kind, length, pipe;
};

struct att_clock {
    uint64_t time;
    uint64_t base; /* the hardware's clock at time 0, or 0 until a token has told it */
};

/* One pass over bytes in memory. ATT_LOOKAHEAD bytes of zeros or data follow `end`. */
struct att_pass {
    const uint8_t *bytes;
    uint32_t position; /* of the next token */
    uint32_t stop;     /* tokens that start from here on are left for the next pass */
    uint32_t end;      /* one that runs past here is skipped, which leaves `position` beyond it */
    struct att_clock clock;
    struct att_token *next_token; /* with room for one in every four nibbles, and one more */
};

struct att_format {
    const char *name;
    /* Skips all tokens but the kinds above, and keeps the time. */
    void (*scan)(struct att_pass *pass);
    /* These append tokens that come before a cut's dispatch. */
    void (*write_register)(struct buffer *out, unsigned pipe, unsigned index, uint32_t value);
    void (*write_marker)(struct buffer *out, uint32_t value);
    void (*write_clock)(struct buffer *out, uint64_t hardware_time); /* null if never needed */
};

extern const struct att_format att_gfx9, att_gfx11, att_gfx12;

/* `count` bits of a token, from bit `first`. */
static inline uint64_t att_bits(uint64_t token, unsigned first, unsigned count)
{
    return (token >> first) & (((uint64_t)1 << count) - 1);
}

static inline uint64_t att_load(const uint8_t *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}
