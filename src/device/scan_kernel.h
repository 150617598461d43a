/*
 * The scan kernel's body, in the subset of C that CUDA, HIP, OpenCL and the host share. A block
 * reads one chunk at a time, and counts NaNs and addresses only in chunks that changed. From
 * the same words it takes the range's share of one value's digest.
 *
 * It follows digest_definition.h and scan_layout.h. Its language also supplies:
 *   SCAN_THREADS                    1, or a power of two from 32 to 1,024
 *   SCAN_GLOBAL, SCAN_LOCAL         address spaces of device and block memory, where there are any
 *   scan_thread(), scan_barrier()
 *   scan_load_pair(from, &a, &b)    two words, from an address aligned to 16
 *   scan_atomic_add64, scan_atomic_exchange64, scan_atomic_add32, scan_atomic_max32
 *   scan_shuffle(value, mask)       optional, with scan_any(predicate): within 32 threads
 *   scan_mark_specials(marks, halves)  optional: sets some of SCAN_SPECIAL_MARKS for an f16 special
 *   scan_upper_bytes, scan_lower_bytes, scan_tally, scan_tally_low, scan_tally_high
 *                                   optional: quicker forms of those below, all or none
 *   scan_rejoin()                   optional: around a stretch that only some threads run
 *
 * An entry calls scan_begin, then scan_chunk for each chunk of a range
 * that is its block's, then scan_flush, with arguments that are the same in all threads.
 */
#ifndef KERNTAPE_SCAN_KERNEL_H
#define KERNTAPE_SCAN_KERNEL_H

#define SCAN_WORDS (DIGEST_CHUNK_WORDS / SCAN_THREADS)
#define SCAN_TALLY_WORDS (SCAN_WORDS < 128 ? SCAN_WORDS : 128) /* a byte can count these */
#define SCAN_SEARCH_WAYS 16
#define SCAN_GROUPS ((SCAN_THREADS + 31) / 32)

#ifndef scan_mark_specials
#define SCAN_SPECIAL_MARKS 0x80008000
#define scan_mark_specials(marks, halves) ((marks) | (((halves)&0x7c007c00) + 0x04000400))
#endif
#ifndef scan_tally
/* One byte of each 16 bits in a word: those of halves 0, 2, 1 and 3. */
#define scan_upper_bytes(first, second) (((first) >> 8 & 0x00ff00ff) | ((second)&0xff00ff00))
#define scan_lower_bytes(first, second) (((first)&0x00ff00ff) | ((second) << 8 & 0xff00ff00))
/* Counts the marks, which are top bits of such bytes, for the even halves and for the odd. */
#define scan_tally(tally, marks) ((tally) + ((marks) >> 7))
#define scan_tally_low(tally) (((tally)&0xff) + ((tally) >> 8 & 0xff))
#define scan_tally_high(tally) scan_tally_low((tally) >> 16)
#endif
#ifndef scan_rejoin
#define scan_rejoin() (void)0
#endif

/* A GPU must keep a thread's words in registers; a single thread has too many. */
#if SCAN_THREADS > 1
#define SCAN_EACH_WORD _Pragma("unroll")
#define SCAN_RARELY _Pragma("unroll 1")
#else
#define SCAN_EACH_WORD
#define SCAN_RARELY
#endif

/* The allocations that stored addresses may point into. */
struct scan_table {
    SCAN_GLOBAL const struct scan_address *addresses;
    digest_u64 lowest_address, address_spread;
    struct scan_hole hole;
    digest_u32 address_count;
};

/* One for each block, in its own memory. */
struct scan_block {
    struct scan_result found; /* kept by thread 0, between flushes */
    digest_u32 is_last, bay;
    digest_u64 digests[2][SCAN_GROUPS];
    digest_u64 values[2][SCAN_GROUPS];
    digest_u64 details[3][SCAN_GROUPS];
    digest_u64 value_details[3][SCAN_GROUPS];
#ifndef scan_shuffle
    digest_u64 threads[SCAN_THREADS];
#endif
};

struct scan_view {
    SCAN_GLOBAL const unsigned char *data;
    SCAN_GLOBAL struct scan_state *states;
    digest_u64 size;
    digest_u32 first_chunk;
    digest_u32 has_states;
    /* Where `data` lies in the value: a multiple of 8, and below zero if the value starts later. */
    digest_u64 value_offset;
    digest_u64 value_size; /* 0: there is none */
    struct scan_table table;
};

/* Leaves the sum of each 32 threads in `sums`, to be read after a barrier. */
DIGEST_FUNCTION void scan_sum_groups(SCAN_LOCAL struct scan_block *block,
                                     SCAN_LOCAL digest_u64 *sums, digest_u64 value)
{
    (void)block;
#if SCAN_THREADS == 1
    sums[0] = value;
#elif defined(scan_shuffle)
    if (scan_any(value != 0))
        for (digest_u32 mask = 16; mask; mask /= 2)
            value += scan_shuffle(value, mask);
    if (scan_thread() % 32 == 0)
        sums[scan_thread() / 32] = value;
#else
    block->threads[scan_thread()] = value;
    scan_barrier();
    if (scan_thread() < SCAN_GROUPS) {
        digest_u64 sum = 0;
        for (digest_u32 i = 0; i < 32; i++)
            sum += block->threads[i * SCAN_GROUPS + scan_thread()];
        sums[scan_thread()] = sum;
    }
    scan_barrier();
#endif
}

DIGEST_FUNCTION digest_u64 scan_total(SCAN_LOCAL const digest_u64 *sums)
{
    digest_u64 total = 0;
    for (digest_u32 i = 0; i < SCAN_GROUPS; i++)
        total += sums[i];
    return total;
}

/* Neighbouring threads take neighbouring pairs of words. */
DIGEST_FUNCTION digest_u32 scan_word_index(digest_u32 word)
{
    return (word / 2 * SCAN_THREADS + scan_thread()) * 2 + word % 2;
}

DIGEST_FUNCTION digest_u64 scan_word_at(SCAN_GLOBAL const unsigned char *data, digest_u32 size,
                                        digest_u32 index)
{
    digest_u32 at = index * 8;
    if (at + 8 <= size && (digest_u64)data % 8 == 0)
        return *(SCAN_GLOBAL const digest_u64 *)(data + at);
    digest_u64 word = 0;
    SCAN_RARELY
    for (digest_u32 i = at; i < at + 8 && i < size; i++)
        word |= (digest_u64)data[i] << (i - at) * 8;
    return word;
}

DIGEST_FUNCTION void scan_load(digest_u64 *words, SCAN_GLOBAL const unsigned char *data,
                               digest_u32 size)
{
    if (size == DIGEST_CHUNK_SIZE && (digest_u64)data % 16 == 0) {
        data += scan_word_index(0) * 8;
        SCAN_EACH_WORD
        for (digest_u32 i = 0; i < SCAN_WORDS; i += 2)
            scan_load_pair(data + i * SCAN_THREADS * 8, &words[i], &words[i + 1]);
    } else {
        SCAN_EACH_WORD
        for (digest_u32 i = 0; i < SCAN_WORDS; i++)
            words[i] = scan_word_at(data, size, scan_word_index(i));
    }
}

/* Whether any 16 bits are special as an f16. Each other reading's specials are among those. */
DIGEST_FUNCTION digest_u32 scan_may_hold_specials(const digest_u64 *words)
{
    digest_u32 low = 0, high = 0;
    SCAN_EACH_WORD
    for (digest_u32 i = 0; i < SCAN_WORDS; i++) {
        low = scan_mark_specials(low, (digest_u32)words[i]);
        high = scan_mark_specials(high, (digest_u32)(words[i] >> 32));
    }
    return (low | high) & SCAN_SPECIAL_MARKS;
}

/* Packs the first three counts in the order of digest_special. */
DIGEST_FUNCTION digest_u64 scan_pack_counts(digest_u32 f16, digest_u32 bf16)
{
    return scan_tally_low(f16) + scan_tally_high(f16) + (scan_tally_low(bf16) << 16) +
           ((digest_u64)scan_tally_high(bf16) << 32);
}

/* A word's four halves are tested at once: their upper bytes side by side, and their lower. */
DIGEST_FUNCTION void scan_count_halves(const digest_u64 *words, digest_u64 *nans,
                                       digest_u64 *specials)
{
    digest_u32 f16 = 0, f16_nans = 0, bf16 = 0, bf16_nans = 0;
    SCAN_EACH_WORD
    for (digest_u32 i = 0; i < SCAN_TALLY_WORDS; i++) {
        digest_u32 first = (digest_u32)words[i], second = (digest_u32)(words[i] >> 32);
        digest_u32 upper = scan_upper_bytes(first, second) & 0x7f7f7f7f;
        digest_u32 lower = scan_lower_bytes(first, second);
        /* Each byte's top bit holds the answer. */
        digest_u32 has_low_bits = (lower & 0x7f7f7f7f) + 0x7f7f7f7f;
        digest_u32 is_f16 = (upper + 0x04040404) & 0x80808080;
        digest_u32 is_bf16 = (upper + 0x01010101) & lower & 0x80808080;
        f16 = scan_tally(f16, is_f16);
        f16_nans = scan_tally(f16_nans, is_f16 & ((upper + 0x03030303) | lower | has_low_bits));
        bf16 = scan_tally(bf16, is_bf16);
        bf16_nans = scan_tally(bf16_nans, is_bf16 & has_low_bits);
    }
    *nans += scan_pack_counts(f16_nans, bf16_nans);
    *specials += scan_pack_counts(f16, bf16);
}

/* In 16 bits for each reading, in the order of digest_special. */
DIGEST_FUNCTION void scan_count_specials(const digest_u64 *words, digest_u64 *nans,
                                         digest_u64 *infinities)
{
    digest_u64 specials = 0;
    *nans = 0;
    if (scan_may_hold_specials(words))
        for (digest_u32 i = 0; i < SCAN_WORDS; i += SCAN_TALLY_WORDS)
            scan_count_halves(words + i, nans, &specials);
    if (specials >> 32) {
        digest_u32 f64 = 0, f64_nans = 0;
        SCAN_EACH_WORD
        for (digest_u32 i = 0; i < SCAN_WORDS; i++) {
            f64 += words[i] << 1 >= 0xffe0000000000000UL;
            f64_nans += words[i] << 1 > 0xffe0000000000000UL;
        }
        specials += (digest_u64)f64 << 48;
        *nans += (digest_u64)f64_nans << 48;
    }
    *infinities = specials - *nans;
}

/* The only entry of the table that the word can point into. */
DIGEST_FUNCTION digest_u32 scan_find_address(const struct scan_table *table, digest_u64 word)
{
    digest_u32 low = 0, high = table->address_count;
    /* The table is across the bus, where many loads at once take as long as one. */
    while (high - low > 1) {
        digest_u32 step = (high - low + SCAN_SEARCH_WAYS - 1) / SCAN_SEARCH_WAYS, passed = 0;
        SCAN_EACH_WORD
        for (digest_u32 i = 1; i < SCAN_SEARCH_WAYS; i++) {
            digest_u32 at = low + i * step;
            passed += (table->addresses[at < high ? at : low].base <= word) & (at < high);
        }
        low += passed * step;
        high = low + step < high ? low + step : high;
    }
    return low;
}

DIGEST_FUNCTION digest_u64 scan_portable_word(const struct scan_table *table, digest_u64 word)
{
    digest_u32 entry = scan_find_address(table, word);
    digest_u64 offset = word - table->addresses[entry].base, size = table->addresses[entry].size;
    return offset <= size ? digest_portable_word(offset, size) : word;
}

/* It spares most words a search of the table, which is across the bus. */
DIGEST_FUNCTION digest_u32 scan_may_be_address(const struct scan_table *table, digest_u64 word)
{
    return word - table->lowest_address < table->address_spread &&
           (digest_u32)(word >> 32) - table->hole.first >= table->hole.count;
}

DIGEST_FUNCTION digest_u32 scan_may_hold_addresses(const struct scan_table *table,
                                                   const digest_u64 *words)
{
    /* The upper halves alone tell most words from addresses. */
    digest_u32 lowest = (digest_u32)(table->lowest_address >> 32), nearest = 0xffffffff;
    SCAN_EACH_WORD
    for (digest_u32 i = 0; i < SCAN_WORDS; i++) {
        digest_u32 distance = (digest_u32)(words[i] >> 32) - lowest;
        nearest = distance < nearest ? distance : nearest;
    }
    if (!table->address_count ||
        nearest > (digest_u32)((table->lowest_address + table->address_spread) >> 32) - lowest)
        return 0;
    digest_u32 any = 0;
    SCAN_EACH_WORD
    for (digest_u32 i = 0; i < SCAN_WORDS; i++)
        any |= scan_may_be_address(table, words[i]);
    return any;
}

DIGEST_FUNCTION digest_u64 scan_correction(const struct scan_table *table,
                                           SCAN_GLOBAL const unsigned char *data, digest_u32 size,
                                           digest_u32 wanted)
{
    digest_u64 correction = 0;
    /* The words are read again, since indexing them in a loop would move them out of registers. */
    SCAN_RARELY
    for (digest_u32 i = 0; wanted && i < SCAN_WORDS; i++) {
        digest_u32 index = scan_word_index(i);
        digest_u64 word = scan_word_at(data, size, index);
        if (scan_may_be_address(table, word))
            correction +=
                digest_word(scan_portable_word(table, word), index) - digest_word(word, index);
    }
    return correction;
}

DIGEST_FUNCTION void scan_note_specials(SCAN_LOCAL struct scan_result *found, digest_u32 first,
                                        digest_u64 before, digest_u64 after)
{
    SCAN_RARELY
    for (digest_u32 i = first; after; i++, before >>= 16, after >>= 16) {
        digest_u32 was = before & 0xffff, is = after & 0xffff;
        found->gained[i] += is > was ? is - was : 0;
        found->held[i] += is;
    }
}

/*
 * Scans on two streams may meet in a chunk. Exchanging its digest gives each change to exactly one
 * of them, so that deltas still add up to what the states hold.
 */
DIGEST_FUNCTION void scan_note_change(SCAN_LOCAL struct scan_block *block,
                                      const struct scan_view *view, digest_u32 chunk,
                                      digest_u64 digest)
{
    SCAN_GLOBAL struct scan_state *state = &view->states[chunk];
    SCAN_LOCAL struct scan_result *found = &block->found;
    digest_u64 nans = scan_total(block->details[0]), infinities = scan_total(block->details[1]);
    digest_u64 correction = scan_total(block->details[2]);
    digest_u64 old_nans = state->specials[0], old_infinities = state->specials[1];
    digest_u64 old_digest = scan_atomic_exchange64(&state->digest, digest);
    digest_u64 old_correction = scan_atomic_exchange64(&state->correction, correction);
    state->specials[0] = nans;
    state->specials[1] = infinities;

    digest_u64 weight = digest_chunk_weight((digest_u64)view->first_chunk + chunk);
    digest_u32 chunks = (digest_u32)((view->size + DIGEST_CHUNK_SIZE - 1) / DIGEST_CHUNK_SIZE);
    found->changed++;
    if (chunks - chunk > found->from_first)
        found->from_first = chunks - chunk;
    if (chunk + 1 > found->to_last)
        found->to_last = chunk + 1;
    found->after += digest * weight;
    found->delta += (digest - old_digest) * weight;
    if (correction | old_correction) {
        found->correction_after += correction * weight;
        found->correction_delta += (correction - old_correction) * weight;
    }
    scan_note_specials(found, DIGEST_F16_NAN, old_nans, nans);
    scan_note_specials(found, DIGEST_F16_INF, old_infinities, infinities);
}

/* The bytes of a chunk that belong to the value. */
struct scan_part {
    digest_u32 begin, end;
    digest_u64 first_index; /* in the value, of the chunk's first word */
};

DIGEST_FUNCTION digest_u32 scan_clamp(long number, digest_u32 most)
{
    return number < 0 ? 0 : number < (long)most ? (digest_u32)number : most;
}

DIGEST_FUNCTION struct scan_part scan_find_part(const struct scan_view *view, digest_u64 offset,
                                                digest_u32 size)
{
    long position = (long)(view->value_offset + offset);
    struct scan_part part;
    part.begin = scan_clamp(-position, size);
    part.end = scan_clamp((long)view->value_size - position, size);
    part.first_index = (digest_u64)(position >> 3);
    return part;
}

/* How far a thread's word lies from its first. */
DIGEST_FUNCTION digest_u32 scan_word_step(digest_u32 word)
{
    return word / 2 * 2 * SCAN_THREADS + word % 2;
}

DIGEST_FUNCTION digest_u64 scan_chunk_digest(const digest_u64 *words)
{
    digest_u64 sum = 0, first = scan_word_index(0);
    SCAN_EACH_WORD
    for (digest_u32 i = 0; i < SCAN_WORDS; i++)
        sum += digest_word(words[i], first + scan_word_step(i));
    return sum;
}

/* Moving a word on by one place is the same as adding DIGEST_POSITION_STEP to it. */
DIGEST_FUNCTION digest_u64 scan_value_word(digest_u64 word, digest_u64 first, digest_u32 i)
{
    return digest_value_word(word + scan_word_step(i) * DIGEST_POSITION_STEP, first);
}

DIGEST_FUNCTION digest_u64 scan_whole_value(const digest_u64 *words, struct scan_part part)
{
    digest_u64 sum = 0, first = part.first_index + scan_word_index(0);
    SCAN_EACH_WORD
    for (digest_u32 i = 0; i < SCAN_WORDS; i++)
        sum += scan_value_word(words[i], first, i);
    return sum;
}

/* The same for any part. It clears the bytes outside that. */
DIGEST_FUNCTION digest_u64 scan_masked_value(digest_u64 *words, struct scan_part part)
{
    digest_u64 sum = 0, first = part.first_index + scan_word_index(0);
    digest_u64 last_mask = ((digest_u64)1 << part.end % 8 * 8) - 1;
    digest_u32 at = scan_word_index(0) * 8 - part.begin, size = part.end - part.begin;
    SCAN_EACH_WORD
    for (digest_u32 i = 0; i < SCAN_WORDS; i++) {
        digest_u32 inside = at + scan_word_step(i) * 8;
        digest_u64 counted = -(digest_u64)(inside < size);
        words[i] &= inside == size / 8 * 8 ? last_mask : counted;
        sum += scan_value_word(words[i], first, i) & counted;
    }
    return sum;
}

DIGEST_FUNCTION digest_u64 scan_value_correction(const struct scan_table *table,
                                                 SCAN_GLOBAL const unsigned char *data,
                                                 struct scan_part part, digest_u32 wanted)
{
    digest_u64 correction = 0;
    SCAN_RARELY
    for (digest_u32 i = 0; wanted && i < SCAN_WORDS; i++) {
        digest_u32 index = scan_word_index(i);
        if (index * 8 < part.begin || index * 8 + 8 > part.end)
            continue;
        digest_u64 word = scan_word_at(data, part.end, index);
        if (!scan_may_be_address(table, word))
            continue;
        SCAN_GLOBAL const struct scan_address *entry =
            &table->addresses[scan_find_address(table, word)];
        if (word - entry->base <= entry->size)
            correction += digest_value_word(DIGEST_ANY_ADDRESS, part.first_index + index) -
                          digest_value_word(word, part.first_index + index);
    }
    return correction;
}

/* Two counts of 16 bits become two of 32. */
DIGEST_FUNCTION digest_u64 scan_widen_counts(digest_u64 counts)
{
    return (counts & 0xffff) | (counts & 0xffff0000) << 16;
}

DIGEST_FUNCTION void scan_note_value(SCAN_LOCAL struct scan_result *found, digest_u64 value,
                                     digest_u64 nans, digest_u64 infinities)
{
    found->value += value;
    if (!(nans | infinities))
        return;
    found->value_specials[0] += scan_widen_counts(nans);
    found->value_specials[1] += scan_widen_counts(nans >> 32);
    found->value_specials[2] += scan_widen_counts(infinities);
    found->value_specials[3] += scan_widen_counts(infinities >> 32);
}

/*
 * `turn` counts the block's chunks, so that each sum goes where the one before is not being read.
 * Inside a large value, a chunk's counts are those in its state. Other parts are counted afresh.
 */
DIGEST_FUNCTION void scan_chunk(SCAN_LOCAL struct scan_block *block, const struct scan_view *view,
                                digest_u32 chunk, digest_u32 turn)
{
    digest_u64 offset = (digest_u64)chunk * DIGEST_CHUNK_SIZE, left = view->size - offset;
    digest_u32 size = left < DIGEST_CHUNK_SIZE ? (digest_u32)left : DIGEST_CHUNK_SIZE;
    digest_u64 words[SCAN_WORDS];
    /* Loaded beside the words: later, the whole block would wait for them. */
    digest_u64 known = 0, known_nans = 0, known_infinities = 0;
    if (view->has_states && scan_thread() == 0) {
        known = view->states[chunk].digest;
        known_nans = view->states[chunk].specials[0];
        known_infinities = view->states[chunk].specials[1];
    }
    scan_load(words, view->data + offset, size);

    struct scan_part part = scan_find_part(view, offset, size);
    digest_u32 is_small = view->value_size <= DIGEST_LARGEST_PORTABLE;
    digest_u32 is_inside =
        view->has_states && !is_small && part.begin == 0 && part.end == DIGEST_CHUNK_SIZE;
    digest_u32 is_counted = !is_inside && part.begin < part.end;
    scan_sum_groups(block, block->digests[turn % 2],
                    view->has_states ? scan_chunk_digest(words) - known : 0);
    scan_sum_groups(block, block->values[turn % 2], is_inside ? scan_whole_value(words, part) : 0);
    scan_barrier();
    digest_u64 difference = scan_total(block->digests[turn % 2]);

    if (is_inside && !difference && scan_thread() == 0)
        scan_note_value(&block->found, scan_total(block->values[turn % 2]), known_nans,
                        known_infinities);
    scan_rejoin();

    digest_u64 nans, infinities;
    digest_u32 candidates =
        (difference || (is_counted && is_small)) && scan_may_hold_addresses(&view->table, words);
    if (difference) {
        scan_count_specials(words, &nans, &infinities);
        scan_sum_groups(block, block->details[0], nans);
        scan_sum_groups(block, block->details[1], infinities);
    }
    if (is_counted) {
        scan_sum_groups(block, block->values[turn % 2], scan_masked_value(words, part));
        scan_count_specials(words, &nans, &infinities);
        scan_sum_groups(block, block->value_details[0], nans);
        scan_sum_groups(block, block->value_details[1], infinities);
    }

    /* Addresses come last, when the words' registers are free. */
    digest_u64 correction =
        scan_correction(&view->table, view->data + offset, size, difference && candidates);
    /* Looking them up is slow, and the chunk's correction tells whether there are any. */
    candidates = candidates && is_counted && is_small &&
                 (!view->has_states || (difference ? correction : view->states[chunk].correction));
    digest_u64 value_correction =
        scan_value_correction(&view->table, view->data + offset, part, candidates);
    if (difference)
        scan_sum_groups(block, block->details[2], correction);
    if (is_counted)
        scan_sum_groups(block, block->value_details[2], value_correction);
    if (difference || is_counted) {
        scan_barrier();
    }
    if (scan_thread() == 0) {
        if (difference)
            scan_note_change(block, view, chunk, known + difference);
        if (is_inside && difference)
            scan_note_value(&block->found, scan_total(block->values[turn % 2]),
                            scan_total(block->details[0]), scan_total(block->details[1]));
        if (is_counted) {
            scan_note_value(&block->found, scan_total(block->values[turn % 2]),
                            scan_total(block->value_details[0]),
                            scan_total(block->value_details[1]));
            block->found.value_correction += scan_total(block->value_details[2]);
        }
    }
    scan_rejoin();
}

DIGEST_FUNCTION void scan_begin(SCAN_LOCAL struct scan_block *block)
{
    SCAN_LOCAL digest_u64 *longs = (SCAN_LOCAL digest_u64 *)&block->found;
    SCAN_LOCAL digest_u32 *shorts = (SCAN_LOCAL digest_u32 *)(longs + SCAN_LONG_SUMS);
    for (digest_u32 i = scan_thread(); i < SCAN_LONG_SUMS; i += SCAN_THREADS)
        longs[i] = 0;
    for (digest_u32 i = scan_thread(); i < SCAN_SHORT_SUMS + SCAN_MAXIMA; i += SCAN_THREADS)
        shorts[i] = 0;
}

/*
 * Adds what the block found to the range's sums, and begins again. Every block adds to the same
 * few bytes, and neighbouring threads' additions travel there as one.
 */
DIGEST_FUNCTION void scan_flush(SCAN_LOCAL struct scan_block *block,
                                SCAN_GLOBAL struct scan_result *sums)
{
    SCAN_LOCAL digest_u64 *longs = (SCAN_LOCAL digest_u64 *)&block->found;
    SCAN_LOCAL digest_u32 *shorts = (SCAN_LOCAL digest_u32 *)(longs + SCAN_LONG_SUMS);
    SCAN_GLOBAL digest_u64 *long_sums = (SCAN_GLOBAL digest_u64 *)sums;
    SCAN_GLOBAL digest_u32 *short_sums = (SCAN_GLOBAL digest_u32 *)(long_sums + SCAN_LONG_SUMS);
    scan_barrier();
    for (digest_u32 i = scan_thread(); i < SCAN_LONG_SUMS; i += SCAN_THREADS)
        if (longs[i])
            scan_atomic_add64(&long_sums[i], longs[i]);
    for (digest_u32 i = scan_thread(); i < SCAN_SHORT_SUMS + SCAN_MAXIMA; i += SCAN_THREADS)
        if (shorts[i] && i < SCAN_SHORT_SUMS)
            scan_atomic_add32(&short_sums[i], shorts[i]);
        else if (shorts[i])
            scan_atomic_max32(&short_sums[i], shorts[i]);
    scan_begin(block);
    scan_barrier();
}

#endif
