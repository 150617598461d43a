/*
 * The scan kernel's entries where kernels take addresses. Its language supplies, beyond what
 * scan_kernel.h asks: SCAN_ENTRY and SCAN_SHARED to declare a kernel and its block's memory,
 * scan_block_index(), scan_block_count(), scan_fence(), scan_fence_system() and scan_fence_host(),
 * which may be nothing. It may supply scan_await(), which waits for the kernel before it if
 * this one has started early, and scan_release(), which lets the next one start once a thread of
 * every block has called it.
 */
#ifndef KERNTAPE_SCAN_ENTRIES_H
#define KERNTAPE_SCAN_ENTRIES_H

#ifndef scan_release
#define scan_await() (void)0
#define scan_release() (void)0
#endif

DIGEST_FUNCTION digest_u32 scan_find_range(const struct scan_range *ranges, digest_u32 last,
                                           digest_u32 chunk)
{
    digest_u32 first = 0;
    while (first < last) {
        digest_u32 middle = (first + last) / 2;
        if (ranges[middle].end_in_job > chunk)
            last = middle;
        else
            first = middle + 1;
    }
    return first;
}

/*
 * Blocks go from the last chunk to the first. The end of a buffer is what the kernel before left in
 * the cache, and its start is what the next kernel will want there.
 */
DIGEST_FUNCTION void scan_ranges(struct scan_block *block, const struct scan_header *header,
                                 const struct scan_range *ranges, digest_u32 chunks, int stored)
{
    digest_u32 index = header->range_count, turn = 0;
    for (digest_u32 done = scan_block_index(); done < chunks;) {
        index = scan_find_range(ranges, index - 1, chunks - 1 - done);
        digest_u32 end = chunks - (index ? ranges[index - 1].end_in_job : 0);
        for (; done < end; done += scan_block_count()) {
            /* Read again for each chunk: a stored range has no room in the registers. */
            const struct scan_range *range = &ranges[index];
            struct scan_view view = {(const unsigned char *)range->data,
                                     (struct scan_state *)range->states,
                                     range->size,
                                     range->first_chunk,
                                     range->states != 0,
                                     range->value_offset,
                                     range->value_size,
                                     {(const struct scan_address *)header->addresses,
                                      header->lowest_address, header->address_spread, header->hole,
                                      header->address_count}};
            scan_chunk(block, &view, end - 1 - done, turn++);
        }
        /*
         * Thread 0 is the one that updates the states, which the next scan reads. Under a watch the
         * memory must stay as it is until the scan's end.
         */
        if (stored && done >= chunks && scan_thread() == 0 && !header->watch)
            scan_release();
        scan_flush(block, (struct scan_result *)header->sums + index);
    }
}

/* The last block to finish hands the sums to the host, and clears them for their next use. */
DIGEST_FUNCTION void scan_publish(struct scan_block *block, const struct scan_header *header,
                                  const struct scan_range *ranges, digest_u32 blocks)
{
    struct scan_result *finished = (struct scan_result *)header->sums + header->range_count;
    if (scan_thread() == 0) {
        scan_fence();
        block->is_last = blocks == 1 || scan_atomic_add32(&finished->changed, 1) == blocks - 1;
        if (blocks > 1 && block->is_last)
            scan_fence();
    }
    scan_barrier();
    if (!block->is_last)
        return;
    /* The host takes these results to mean that a sketch beside the scan has ended too. */
    scan_await();
    if (header->watch)
        scan_save(block, header, ranges);
    volatile digest_u64 *sums = (volatile digest_u64 *)header->sums;
    digest_u32 words = header->range_count * (digest_u32)(sizeof *finished / 8);
    digest_u32 sent = 0;
    for (digest_u32 i = scan_thread(); i < words; i += SCAN_THREADS) {
        digest_u64 word = sums[i];
        if (word) {
            ((volatile digest_u64 *)header->results)[i] = word;
            sums[i] = 0;
            sent++;
        }
    }
    scan_sum_groups(block, block->details[0], sent);
    scan_barrier();
    if (scan_thread() == 0) {
        finished->changed = 0;
        scan_fence_host();
        ((volatile struct scan_result *)header->results)[header->range_count].changed =
            1 + (digest_u32)scan_total(block->details[0]);
    }
}

DIGEST_FUNCTION void scan_job(struct scan_block *block, const struct scan_header *header,
                              const struct scan_range *ranges, int stored)
{
    digest_u32 chunks = header->range_count ? ranges[header->range_count - 1].end_in_job : 0;
    digest_u32 blocks = chunks > scan_block_count() ? scan_block_count() : chunks ? chunks : 1;
    if (scan_block_index() >= blocks)
        return;
    scan_begin(block);
    if (stored)
        scan_await();
    /* The next kernel may fault before the results are out, and must not have this one blamed. */
    if (stored && scan_block_index() == 0 && scan_thread() == 0)
        ((volatile struct scan_result *)header->results)[header->range_count].to_last = 1;
    scan_ranges(block, header, ranges, chunks, stored);
    scan_publish(block, header, ranges, blocks);
}

SCAN_ENTRY void kerntape_scan_few(const struct scan_few job)
{
    SCAN_SHARED struct scan_block block;
    scan_job(&block, &job.header, job.ranges, 0);
}

SCAN_ENTRY void kerntape_scan_many(const struct scan_many job)
{
    SCAN_SHARED struct scan_block block;
    scan_job(&block, &job.header, job.ranges, 0);
}

SCAN_ENTRY void kerntape_scan_stored(const struct scan_stored *job)
{
    SCAN_SHARED struct scan_block block;
    const struct scan_header header = job->header;
    /* Counted from the job, so that the compiler knows all threads to read the same. */
    scan_job(&block, &header,
             (const struct scan_range *)((const char *)job->ranges + job->ranges_offset), 1);
}

SCAN_ENTRY void kerntape_gather(const struct scan_gather job)
{
    for (digest_u32 chunk = scan_block_index(); chunk < job.chunks; chunk += scan_block_count()) {
        digest_u32 piece = 0;
        for (digest_u32 step = SCAN_GATHERED_PIECES / 2; step; step /= 2)
            if (piece + step < job.piece_count && job.pieces[piece + step].first_chunk <= chunk)
                piece += step;
        digest_u32 offset = (chunk - job.pieces[piece].first_chunk) * DIGEST_CHUNK_SIZE;
        scan_copy_chunk((digest_u64 *)job.to + (digest_u64)chunk * DIGEST_CHUNK_WORDS,
                        (const unsigned char *)job.pieces[piece].address + offset,
                        job.pieces[piece].size - offset);
    }
}

#endif
