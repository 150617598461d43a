/* Work-groups cannot wait for one another, so reading and joining are a launch each. */
__kernel __attribute__((reqd_work_group_size(SCAN_THREADS, 1, 1))) void
kerntape_sketch_read(__global uchar *rooms, ulong room_offset, __global const uchar *data,
                     ulong data_offset, struct sketch_shape shape)
{
    __local struct sketch_block block;
    __global struct sketch_room *room = (__global struct sketch_room *)(rooms + room_offset);
    uint number = (uint)get_group_id(0);
    sketch_read(&block, data + data_offset, &shape, number, &room->shares[number]);
}

__kernel __attribute__((reqd_work_group_size(SCAN_THREADS, 1, 1))) void
kerntape_sketch_join(__global uchar *rooms, ulong room_offset, uint blocks, uint index)
{
    __local struct sketch_block block;
    __global struct sketch_room *room = (__global struct sketch_room *)(rooms + room_offset);
    sketch_join(&block, room->shares, blocks, &room->results[index]);
}
