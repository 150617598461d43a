/*
 * The end of a scan with a watch: if the sums show that the operation made NaNs, one block copies
 * its memory to the host before the queue goes on. That is rare, so it need not be quick.
 * Its language supplies what scan_entries.h asks.
 */
#ifndef KERNTAPE_SCAN_SAVE_H
#define KERNTAPE_SCAN_SAVE_H

/* Leaves three sums in the block's `value_details`, to be read after a barrier. */
DIGEST_FUNCTION void scan_weigh_nans(struct scan_block *block, const struct scan_header *header,
                                     const struct scan_range *ranges)
{
    digest_u64 written = 0, in_inputs = 0, gained_by_inputs = 0;
    SCAN_RARELY
    for (digest_u32 i = scan_thread(); i < header->range_count; i += SCAN_THREADS) {
        const volatile struct scan_result *sums = (volatile struct scan_result *)header->sums + i;
        const struct scan_nan_kinds kinds = ranges[i].nans;
        SCAN_EACH_WORD
        for (digest_u32 kind = 0; kind < DIGEST_F16_INF; kind++) {
            digest_u64 gained = sums->gained[kind];
            digest_u64 in_value = (digest_u32)(sums->value_specials[kind / 2] >> kind % 2 * 32);
            written += (kinds.in_output >> kind & 1) * in_value;
            written += (kinds.gained_unmeasured >> kind & 1) * gained;
            in_inputs += (kinds.in_input >> kind & 1) * in_value;
            gained_by_inputs += (kinds.gained_by_input >> kind & 1) * gained;
        }
    }
    scan_sum_groups(block, block->value_details[0], written);
    scan_sum_groups(block, block->value_details[1], in_inputs);
    scan_sum_groups(block, block->value_details[2], gained_by_inputs);
}

/* NaNs in an input were there before, unless the operation has just put them all there. */
DIGEST_FUNCTION int scan_sees_new_nans(const struct scan_block *block)
{
    digest_u64 in_inputs = scan_total(block->value_details[1]);
    if (scan_total(block->value_details[0]))
        return !in_inputs;
    return in_inputs && in_inputs <= scan_total(block->value_details[2]);
}

/*
 * The smallest free bay that is large enough, from 1, or 0. A bay is free while the host has
 * returned it as often as it was taken; of scans that try at once, only one raises that count.
 */
DIGEST_FUNCTION digest_u32 scan_take_bay(const struct scan_watch *watch)
{
    SCAN_RARELY
    for (digest_u32 bay = SCAN_BAYS; bay; bay--) {
        if (watch->size > watch->room_size >> bay)
            continue;
        digest_u32 returns = ((const volatile digest_u32 *)watch->returns)[bay - 1];
        if (scan_atomic_max32((digest_u32 *)watch->takings + bay - 1, returns + 1) == returns)
            return bay;
    }
    return 0;
}

/* Writes a whole chunk, with zeros after the bytes that are left. */
DIGEST_FUNCTION void scan_copy_chunk(digest_u64 *to, const unsigned char *from, long left)
{
    digest_u64 words[SCAN_WORDS];
    scan_load(words, from, scan_clamp(left, DIGEST_CHUNK_SIZE));
    SCAN_EACH_WORD
    for (digest_u32 word = 0; word < SCAN_WORDS; word++)
        to[scan_word_index(word)] = words[word];
}

DIGEST_FUNCTION void scan_copy_pieces(const struct scan_watch *watch, digest_u64 *to)
{
    const struct scan_piece *pieces = (const struct scan_piece *)(watch + 1);
    SCAN_RARELY
    for (digest_u64 i = 0, count = watch->piece_count; i < count; i++) {
        const unsigned char *from = (const unsigned char *)pieces[i].address;
        SCAN_RARELY
        for (long left = (long)pieces[i].size; left > 0; left -= DIGEST_CHUNK_SIZE) {
            scan_copy_chunk(to, from, left);
            from += DIGEST_CHUNK_SIZE;
            to += DIGEST_CHUNK_WORDS;
        }
    }
}

/* In the last block, while the sums are whole. The barrier that follows it ends the copying. */
DIGEST_FUNCTION void scan_save(struct scan_block *block, const struct scan_header *header,
                               const struct scan_range *ranges)
{
    const struct scan_watch *watch = (const struct scan_watch *)header->watch;
    scan_weigh_nans(block, header, ranges);
    scan_barrier();
    if (scan_thread() == 0)
        block->bay = scan_sees_new_nans(block) ? scan_take_bay(watch) : 0;
    scan_barrier();
    if (!block->bay)
        return;
    scan_copy_pieces(watch,
                     (digest_u64 *)(watch->room + SCAN_BAY_OFFSET(watch->room_size, block->bay)));
    if (scan_thread() == 0)
        ((volatile struct scan_result *)header->results)[header->range_count].from_first =
            block->bay;
    scan_fence_system();
}

#endif
