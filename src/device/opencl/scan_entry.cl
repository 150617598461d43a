/* Reads one range. Buffers have no addresses, so each comes as an argument with an offset. */
__kernel __attribute__((reqd_work_group_size(SCAN_THREADS, 1, 1))) void
kerntape_scan(__global const uchar *data, ulong data_offset, __global uchar *states,
              ulong states_offset, __global uchar *sums, ulong sums_offset,
              __global const struct scan_address *addresses, uint address_count, ulong size,
              uint first_chunk, uint has_states, ulong value_offset, ulong value_size)
{
    __local struct scan_block block;
    struct scan_view view;
    view.data = data + data_offset;
    view.states = (__global struct scan_state *)(states + states_offset);
    view.size = size;
    view.first_chunk = first_chunk;
    view.has_states = has_states;
    view.value_offset = value_offset;
    view.value_size = value_size;
    view.table.addresses = addresses;
    view.table.address_count = address_count;
    view.table.lowest_address = view.table.address_spread = 0;
    view.table.hole.first = view.table.hole.count = 0;
    if (address_count) {
        __global const struct scan_address *last = &addresses[address_count - 1];
        view.table.lowest_address = addresses[0].base;
        view.table.address_spread = last->base + last->size + 1 - addresses[0].base;
    }

    uint chunks = (uint)((size + DIGEST_CHUNK_SIZE - 1) / DIGEST_CHUNK_SIZE), turn = 0;
    scan_begin(&block);
    for (uint chunk = get_group_id(0); chunk < chunks; chunk += get_num_groups(0))
        scan_chunk(&block, &view, chunk, turn++);
    scan_flush(&block, (__global struct scan_result *)(sums + sums_offset));
}
