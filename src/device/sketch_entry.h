/*
 * The sketch kernel's entry where kernels take addresses. Its language supplies what
 * scan_entries.h asks.
 */
#ifndef KERNTAPE_SKETCH_ENTRY_H
#define KERNTAPE_SKETCH_ENTRY_H

#ifdef __NVPTX__
#define sketch_fence_host() asm volatile("fence.acq_rel.sys;" ::: "memory")
#else
#define sketch_fence_host() scan_fence_host()
#endif

/* Each block reads its share of one array, and the last of them to finish joins the shares. */
DIGEST_FUNCTION void sketch_run_block(struct sketch_block *block, const struct sketch_batch *batch,
                                      digest_u32 number)
{
    digest_u32 index = 0;
    while (batch->arrays[index].end_block <= number)
        index++;
    const struct sketch_array array = batch->arrays[index];
    digest_u32 blocks = sketch_block_count(array.shape.count), first = array.end_block - blocks;
    struct sketch_room *room = (struct sketch_room *)batch->room;
    struct sketch *result = (struct sketch *)batch->results + index;
    sketch_read(block, (const unsigned char *)array.data, &array.shape, number - first,
                blocks == 1 ? result : &room->shares[number]);
    if (blocks > 1) {
        if (scan_thread() == 0) {
            scan_fence();
            block->is_last = scan_atomic_add32(&room->finished[index], 1) == blocks - 1;
            scan_fence();
        }
        scan_barrier();
        if (!block->is_last)
            return;
        sketch_join(block, &room->shares[first], blocks, result);
        if (scan_thread() == 0)
            room->finished[index] = 0;
    }
    /* The host goes by the next scan's results, which must not overtake these. */
    sketch_fence_host();
}

#ifdef SCAN_ENTRY
SCAN_ENTRY void kerntape_sketch(const struct sketch_batch batch)
{
    SCAN_SHARED struct sketch_block block;
#ifdef scan_release
    scan_release();
#endif
    sketch_run_block(&block, &batch, scan_block_index());
}
#endif

#endif
