/* gfx9 (MI200 to MI350): tokens of one to four 16-bit words, with the type in the low nibble. */
#include <pthread.h>

#include "base/numbers.h"
#include "watch/att/format.h"

enum token_type {
    MISC = 0,
    TIMESTAMP = 1,
    REGISTER = 2,
    WAVE_START = 3,
    COMPUTE_REGISTER = 5,
    WAVE_END = 6,
    PRIVILEGED_COMPUTE_REGISTER = 15,
};

enum misc_type {
    MISC_CLOCK_RESET = 1,
    MISC_PACKET_LOST = 2,
};

enum {
    DISPATCH_REGISTER = 0,
    EVENT_REGISTER = 0x7f,
    CYCLES_PER_TICK = 4,
    BATCH_SIZE = 2000, /* bytes whose ticks cannot overflow the four 16-bit sums */
    /* Ticks are rounded, so a timestamp may lie a little behind them. Further back is a restart. */
    MAX_CLOCK_DRIFT = 4096,
};

static const uint8_t words_of_type[16] = {1, 4, 4, 2, 1, 3, 1, 1, 1, 1, 1, 4, 3, 2, 4, 3};

static size_t size_of(uint64_t token)
{
    return 2 * words_of_type[token & 15];
}

/* The bits of a token's first word that matter, where its type's mask lets them through. */
enum {
    TICK_BITS = 0x0ff0,   /* since the token before */
    WANTED_BITS = 0x600f, /* any of them set: the token is decoded */
};

static uint16_t mask_of_type(unsigned type)
{
    switch (type) {
    case MISC:
        return TICK_BITS | 0x6000;
    case TIMESTAMP:
        return 0;
    case REGISTER:
    case WAVE_START:
    case COMPUTE_REGISTER:
    case WAVE_END:
    case PRIVILEGED_COMPUTE_REGISTER:
        return 0x1f;
    default:
        return 0x10;
    }
}

/*
 * Hopping from token to token makes each load wait for the one before. So the scan takes four words
 * at a time, reads each as if it started a token, and looks up which of them really do.
 */
#define EACH_WORD ((uint64_t)0x0001000100010001)

static struct {
    /* By the types of the first two words, and of the last two. Lengths are less 1, in 2 bits. */
    uint64_t masks[2][256];
    uint32_t lengths[2][256];
    /* By 256 times the words that are left of an earlier token, plus the lengths of four. */
    uint32_t left_after[1024];
    uint64_t starts[1024];
} tables;

static void fill_tables(void)
{
    for (unsigned pair = 0; pair < 256; pair++) {
        tables.masks[0][pair] = mask_of_type(pair & 15) | (uint64_t)mask_of_type(pair >> 4) << 16;
        tables.masks[1][pair] = tables.masks[0][pair] << 32;
        tables.lengths[0][pair] = (words_of_type[pair & 15] - 1) | (words_of_type[pair >> 4] - 1)
                                                                       << 2;
        tables.lengths[1][pair] = tables.lengths[0][pair] << 4;
    }
    for (unsigned step = 0; step < 1024; step++) {
        unsigned word = step / 256;
        for (; word < 4; word += 1 + att_bits(step, 2 * word, 2))
            tables.starts[step] |= (uint64_t)UINT16_MAX << 16 * word;
        tables.left_after[step] = 256 * (word - 4);
    }
}

static bool is_clock_reset(uint64_t token)
{
    return (token & 15) == MISC && att_bits(token, 13, 3) == MISC_CLOCK_RESET;
}

/* The time of a reset is in the next timestamp, which other tokens may precede. */
static inline void reset_clock(struct att_pass *pass, const uint8_t *reset)
{
    const uint8_t *last = reset + ATT_LOOKAHEAD - 8, *end = pass->bytes + pass->end / 2;
    for (const uint8_t *next = reset + 2; next <= last && next + 8 <= end; next += size_of(*next)) {
        uint64_t token = att_load(next);
        if (is_clock_reset(token))
            return;
        if ((token & 15) != TIMESTAMP)
            continue;
        struct att_clock *clock = &pass->clock;
        uint64_t hardware_time = token >> 16;
        if (!clock->base || hardware_time + MAX_CLOCK_DRIFT < clock->base + clock->time)
            clock->base = hardware_time - clock->time;
        clock->time = round_down(hardware_time - clock->base, CYCLES_PER_TICK);
        return;
    }
}

/* Register writes count micro engines from 1, and waves from 0. */
static unsigned pipe_of_write(uint64_t token)
{
    return att_bits(token, 5, 3) ^ 4;
}

static bool decode_compute_register(uint64_t token, struct att_clock clock, struct att_token *out)
{
    out->kind = ATT_REGISTER;
    out->pipe = pipe_of_write(token);
    out->index = att_bits(token, 9, 7);
    out->value = att_bits(token, 16, 32);
    if (out->index == EVENT_REGISTER) {
        out->kind = ATT_EVENT;
        out->value &= 0x3f;
    } else if (out->index == DISPATCH_REGISTER) {
        if (!(out->value & 1))
            return false;
        out->kind = ATT_DISPATCH;
        out->value = clock.base ? clock.base + clock.time : 0;
    }
    return true;
}

static inline bool decode(struct att_pass *pass, const uint8_t *at, struct att_token *out)
{
    uint64_t token = att_load(at);
    switch (token & 15) {
    case WAVE_START:
        out->kind = ATT_WAVE_START;
        out->pipe = att_bits(token, 16, 3);
        out->index = att_bits(token, 5, 11);
        return true;
    case WAVE_END:
        out->kind = ATT_WAVE_END;
        out->index = att_bits(token, 5, 11);
        return true;
    case REGISTER:
        out->kind = ATT_MARKER;
        out->value = token >> 32;
        return att_bits(token, 15, 1) && att_bits(token, 16, 16) == ATT_MARKER_REGISTER;
    case MISC:
        out->kind = ATT_LOSS;
        if (is_clock_reset(token))
            reset_clock(pass, at);
        return att_bits(token, 13, 3) == MISC_PACKET_LOST;
    default:
        return decode_compute_register(token, pass->clock, out);
    }
}

static inline void take(struct att_pass *pass, const uint8_t *at)
{
    struct att_token *token = pass->next_token;
    token->time = pass->clock.time;
    token->position = 2 * (at - pass->bytes);
    token->length = 2 * size_of(*at);
    if (token->position + token->length <= pass->end)
        pass->next_token += decode(pass, at, token);
}

/* Up to four words, of which at least one starts a wanted token. */
struct group {
    const uint8_t *at;
    uint64_t words;        /* masked */
    uint64_t ticks_before; /* since the batch began, as four sums */
};

/* Groups are listed without a branch in one loop, and decoded in another. */
struct batch {
    struct group *end;
    uint64_t ticks;
};

static inline uint64_t ticks_of(uint64_t words)
{
    return words >> 4 & (TICK_BITS >> 4) * EACH_WORD;
}

static inline uint64_t total(uint64_t sums)
{
    uint64_t pairs = (sums & 0x0000ffff0000ffff) + (sums >> 16 & 0x0000ffff0000ffff);
    return (uint32_t)(pairs + (pairs >> 32));
}

static inline void add_group(struct batch *batch, const uint8_t *at, uint64_t words)
{
    *batch->end = (struct group){at, words, batch->ticks};
    batch->end += (words & WANTED_BITS * EACH_WORD) != 0;
    batch->ticks += ticks_of(words);
}

static void decode_batch(struct att_pass *pass, const struct group *groups, struct batch batch)
{
    uint64_t ticks_counted = 0;
    for (const struct group *group = groups; group < batch.end; group++) {
        /* Each word of the product is the sum of the ticks up to and including its own. */
        uint64_t before = total(group->ticks_before), within = ticks_of(group->words) * EACH_WORD;
        uint64_t wanted = group->words & WANTED_BITS * EACH_WORD;
        do {
            unsigned shift = __builtin_ctzll(wanted) & 48;
            uint64_t ticks = before + att_bits(within, shift, 16);
            pass->clock.time += CYCLES_PER_TICK * (ticks - ticks_counted);
            ticks_counted = ticks;
            take(pass, group->at + shift / 8);
            wanted &= ~((uint64_t)UINT16_MAX << shift);
        } while (wanted);
    }
    pass->clock.time += CYCLES_PER_TICK * (total(batch.ticks) - ticks_counted);
}

static void scan_batch(struct att_pass *pass, size_t size)
{
    struct group groups[BATCH_SIZE / 8 + 4];
    struct batch batch = {groups, 0};
    const uint8_t *at = pass->bytes + pass->position / 2, *stop = at + size;
    uint32_t left = 0;
    for (const uint8_t *last = stop - size % 8; at < last; at += 8) {
        uint64_t words = att_load(at), types = words & 15 * EACH_WORD;
        types |= types >> 12;
        uint8_t first = types, second = types >> 32;
        uint32_t step = left + (tables.lengths[0][first] | tables.lengths[1][second]);
        left = tables.left_after[step];
        add_group(&batch, at,
                  words & (tables.masks[0][first] | tables.masks[1][second]) & tables.starts[step]);
    }
    for (at += 2 * (left / 256); at < stop; at += size_of(*at))
        add_group(&batch, at, att_load(at) & mask_of_type(*at & 15));
    pass->position = 2 * (at - pass->bytes);
    decode_batch(pass, groups, batch);
}

static void scan(struct att_pass *pass)
{
    static pthread_once_t tables_filled = PTHREAD_ONCE_INIT;
    pthread_once(&tables_filled, fill_tables);
    while (pass->position < pass->stop)
        scan_batch(pass, MIN(BATCH_SIZE, (pass->stop - pass->position) / 2));
}

static void write_register(struct buffer *out, unsigned pipe, unsigned index, uint32_t value)
{
    uint64_t token = COMPUTE_REGISTER | (pipe ^ 4) << 5 | index << 9 | (uint64_t)value << 16;
    buffer_append(out, &token, size_of(token));
}

static void write_marker(struct buffer *out, uint32_t value)
{
    const uint64_t engine_0 = 1 << 7, user_data = 3 << 10, enabled = 1 << 15;
    buffer_u64(out, REGISTER | engine_0 | user_data | enabled |
                        (uint64_t)ATT_MARKER_REGISTER << 16 | (uint64_t)value << 32);
}

/*
 * AMD's decoder sets its clock back by a tick at the first reset. Where that would not leave it
 * above 0, it does so at the next reset, in the middle of the kernel. So two ticks come first.
 */
static void write_clock(struct buffer *out, uint64_t hardware_time)
{
    uint16_t reset = MISC | 2 << 4 | MISC_CLOCK_RESET << 13;
    buffer_append(out, &reset, sizeof reset);
    buffer_u64(out, TIMESTAMP | hardware_time << 16);
}

const struct att_format att_gfx9 = {"gfx9", scan, write_register, write_marker, write_clock};
