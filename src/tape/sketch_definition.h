/*
 * The sketch, in the subset of C that CUDA, HIP, OpenCL and the host share. It is part of the tape
 * format. Each element is read as an f32 and added to one of 64 sums, with a sign; its index
 * chooses both. The order of the additions is fixed here, so every device gives the same sums.
 *
 * It follows digest_definition.h and sketch_layout.h. Its language supplies SCAN_THREADS,
 * SCAN_GLOBAL, SCAN_LOCAL, scan_thread, scan_barrier and scan_load_pair, as for the scan kernel.
 * A thread does the work of as many lanes as it must.
 */
#ifndef KERNTAPE_SKETCH_DEFINITION_H
#define KERNTAPE_SKETCH_DEFINITION_H

/* A lane keeps eight of the sums, so eight lanes make a row, which takes 64 elements at a time. */
#define SKETCH_ROWS (SKETCH_LANES / 8)
#define SKETCH_TEAM 16 /* lanes whose totals one thread merges */

#define SKETCH_SIGN 0x80000000u
#define SKETCH_INFINITY 0x7f800000u
#define SKETCH_HUGE 0x6f800000u
#define SKETCH_LARGEST 0x7f7fffffu

#ifndef SKETCH_UNROLLED
#define SKETCH_UNROLLED _Pragma("unroll")
#endif
#define SKETCH_EACH(i) SKETCH_UNROLLED for (digest_u32 i = 0; (i) < 8; (i)++)
#define SKETCH_SHARE(i, count)                                                                     \
    for (digest_u32 i = scan_thread(); (i) < (count); (i) += SCAN_THREADS)

/* One for each block, in its own memory. */
struct sketch_block {
    float sums[SKETCH_ROWS][SKETCH_SUMS];
    struct sketch_totals totals[SKETCH_LANES], teams[SKETCH_LANES / SKETCH_TEAM];
    digest_u32 is_last;
};

union sketch_number {
    float value;
    digest_u32 bits;
};

DIGEST_FUNCTION float sketch_float(digest_u32 bits)
{
    union sketch_number number;
    number.bits = bits;
    return number.value;
}

DIGEST_FUNCTION digest_u32 sketch_bits(float value)
{
    union sketch_number number;
    number.value = value;
    return number.bits;
}

DIGEST_FUNCTION digest_u32 sketch_hash(digest_u32 x)
{
    x = (x + 1) * 0x9e3779b1u;
    x = (x ^ x >> 15) * 0x85ebca77u;
    return (x ^ x >> 13) * 0xc2b2ae3du;
}

DIGEST_FUNCTION digest_u32 sketch_block_count(digest_u32 elements)
{
    digest_u32 blocks = (elements + SKETCH_BLOCK_ELEMENTS - 1) / SKETCH_BLOCK_ELEMENTS;
    return blocks < SKETCH_MOST_BLOCKS ? blocks : SKETCH_MOST_BLOCKS;
}

/* The f32 of a finite magnitude in a narrower format. */
DIGEST_FUNCTION digest_u32 sketch_widen(digest_u32 magnitude, digest_u32 fraction_bits,
                                        digest_u32 bias)
{
    if (magnitude >> fraction_bits)
        return (magnitude << (23 - fraction_bits)) + ((127 - bias) << 23);
    return sketch_bits((float)magnitude * sketch_float((128 - bias - fraction_bits) << 23));
}

/* A mask's -65504 has scores added to it, so the values near it count as the lowest f32s. */
DIGEST_FUNCTION digest_u32 sketch_from_f16(digest_u32 raw)
{
    digest_u32 sign = raw >> 15 << 31, magnitude = raw & 0x7fff;
    if (magnitude >= 0x7c00)
        return sign | SKETCH_INFINITY | (magnitude & 0x3ff) << 13;
    if (raw >= 0xfb80)
        return 0xff7fff00u | (raw & 0xff);
    return sign | sketch_widen(magnitude, 10, 15);
}

DIGEST_FUNCTION digest_u32 sketch_from_e4m3(digest_u32 raw)
{
    return raw >> 7 << 31 | ((raw & 0x7f) == 0x7f ? 0x7fc00000u : sketch_widen(raw & 0x7f, 3, 7));
}

/* Not every device has doubles. `lost` becomes the bits that the f32 lacks. */
DIGEST_FUNCTION digest_u32 sketch_from_f64(digest_u64 raw, digest_u64 *lost)
{
    digest_u32 sign = (digest_u32)(raw >> 63) << 31, exponent = (digest_u32)(raw >> 52) & 0x7ff;
    digest_u64 magnitude = raw << 1 >> 1;
    *lost = magnitude;
    if (exponent <= 896)
        return sign;
    if (exponent >= 1151 && exponent != 0x7ff)
        return sign | SKETCH_LARGEST;
    *lost = raw & 0x1fffffff;
    if (exponent == 0x7ff)
        return sign | SKETCH_INFINITY | (digest_u32)(raw >> 29 & 0x7fffff) | (*lost != 0);
    digest_u32 rounded = (digest_u32)((magnitude - ((digest_u64)896 << 52) + 0x10000000) >> 29);
    return sign | (rounded < SKETCH_LARGEST ? rounded : SKETCH_LARGEST);
}

DIGEST_FUNCTION digest_u32 sketch_from_integer(long value, digest_u64 *lost)
{
    *lost = (digest_u64)value + 0x1000000 > 0x2000000 ? (digest_u64)value : 0;
    return sketch_bits((float)value);
}

DIGEST_FUNCTION digest_u32 sketch_element(SCAN_GLOBAL const unsigned char *data, digest_u32 type,
                                          digest_u64 offset, digest_u64 *lost)
{
    switch (type) {
    case SKETCH_F64:
        return sketch_from_f64(((SCAN_GLOBAL const digest_u64 *)data)[offset], lost);
    case SKETCH_F32:
        return ((SCAN_GLOBAL const digest_u32 *)data)[offset];
    case SKETCH_BF16:
        return (digest_u32)((SCAN_GLOBAL const unsigned short *)data)[offset] << 16;
    case SKETCH_F16:
        return sketch_from_f16(((SCAN_GLOBAL const unsigned short *)data)[offset]);
    case SKETCH_F8_E4M3:
        return sketch_from_e4m3(data[offset]);
    case SKETCH_F8_E5M2:
        return sketch_from_f16((digest_u32)data[offset] << 8);
    case SKETCH_I64:
        return sketch_from_integer(((SCAN_GLOBAL const long *)data)[offset], lost);
    case SKETCH_I32:
        return sketch_from_integer(((SCAN_GLOBAL const int *)data)[offset], lost);
    case SKETCH_I8:
        return sketch_bits((float)(signed char)data[offset]);
    default:
        return sketch_bits((float)data[offset]);
    }
}

/* Where an element lies, and how many from it on are in its stretch of the fastest dimension. */
DIGEST_FUNCTION digest_u64 sketch_locate(const struct sketch_shape *shape, digest_u32 index,
                                         digest_u32 *in_stretch)
{
    digest_u64 offset = 0;
    index += shape->first;
    *in_stretch = shape->sizes[0] - index;
    if (shape->rank == 1)
        return (digest_u64)index * shape->strides[0];
    SKETCH_UNROLLED
    for (digest_u32 i = 0; i < SKETCH_MOST_DIMENSIONS; i++) {
        digest_u32 size = shape->sizes[i], slower = i + 1 < shape->rank ? index / size : 0;
        digest_u32 place = index - slower * size;
        if (i == 0)
            *in_stretch = size - place;
        offset += (digest_u64)place * shape->strides[i];
        index = slower;
    }
    return offset;
}

/* Eight neighbours as they lie in memory. Those of a 16-bit type fill the first two words. */
struct sketch_neighbours {
    digest_u64 words[4];
};

/* Of the commonest types, with the first of them aligned. */
DIGEST_FUNCTION int sketch_can_fetch(SCAN_GLOBAL const unsigned char *data, digest_u32 type,
                                     digest_u64 offset)
{
    return type >= SKETCH_F32 && type <= SKETCH_F16 &&
           ((digest_u64)data + offset * (type == SKETCH_F32 ? 4 : 2)) % 16 == 0;
}

DIGEST_FUNCTION struct sketch_neighbours sketch_fetch(SCAN_GLOBAL const unsigned char *data,
                                                      digest_u32 type, digest_u64 offset)
{
    struct sketch_neighbours fetched = {{0, 0, 0, 0}};
    data += offset * (type == SKETCH_F32 ? 4 : 2);
    scan_load_pair(data, &fetched.words[0], &fetched.words[1]);
    if (type == SKETCH_F32)
        scan_load_pair(data + 16, &fetched.words[2], &fetched.words[3]);
    return fetched;
}

DIGEST_FUNCTION void sketch_unpack(struct sketch_neighbours fetched, digest_u32 type,
                                   digest_u32 *bits)
{
    if (type == SKETCH_F32) {
        SKETCH_EACH (i)
            bits[i] = (digest_u32)(fetched.words[i / 2] >> i % 2 * 32);
    } else if (type == SKETCH_BF16) {
        SKETCH_EACH (i)
            bits[i] = (digest_u32)(fetched.words[i / 4] >> i % 4 * 16) << 16;
    } else {
        SKETCH_EACH (i)
            bits[i] = sketch_from_f16((digest_u32)(fetched.words[i / 4] >> i % 4 * 16) & 0xffff);
    }
}

DIGEST_FUNCTION digest_u64 sketch_digest(const digest_u32 *bits, digest_u32 index)
{
    digest_u64 digest = 0;
    SKETCH_UNROLLED
    for (digest_u32 i = 0; i < 4; i++)
        digest += digest_value_word(((digest_u64)bits[2 * i + 1] << 32 | bits[2 * i]) +
                                        i * DIGEST_POSITION_STEP,
                                    index / 2);
    return digest;
}

/* Eight elements from `index` on, with zeros after the last. Gives their share of the digest. */
DIGEST_FUNCTION digest_u64 sketch_load(SCAN_GLOBAL const unsigned char *data,
                                       const struct sketch_shape *shape, digest_u32 index,
                                       digest_u32 *bits)
{
    digest_u32 in_stretch, left = shape->count - index, type = shape->type;
    digest_u64 offset = sketch_locate(shape, index, &in_stretch), digest = 0;
    int whole = left >= 8 && in_stretch >= 8;
    if (whole && shape->strides[0] == 1 && sketch_can_fetch(data, type, offset)) {
        sketch_unpack(sketch_fetch(data, type, offset), type, bits);
    } else if (whole && type == SKETCH_F32) {
        SKETCH_EACH (i)
            bits[i] =
                sketch_element(data, SKETCH_F32, offset + (digest_u64)i * shape->strides[0], 0);
    } else if (whole && type == SKETCH_BF16) {
        SKETCH_EACH (i)
            bits[i] =
                sketch_element(data, SKETCH_BF16, offset + (digest_u64)i * shape->strides[0], 0);
    } else {
        /* Shifting them in keeps them in registers, with no copy of the loop's body for each. */
        SKETCH_EACH (i)
            bits[i] = 0;
        for (digest_u32 i = left < 8 ? left : 8; i-- > 0;) {
            digest_u64 lost = 0;
            SKETCH_UNROLLED
            for (digest_u32 later = 7; later > 0; later--)
                bits[later] = bits[later - 1];
            offset = sketch_locate(shape, index + i, &in_stretch);
            bits[0] = sketch_element(data, type, offset, &lost);
            digest += lost ? digest_word(lost, index + i) : 0;
        }
    }
    return digest + sketch_digest(bits, index);
}

DIGEST_FUNCTION digest_u32 sketch_largest(const digest_u32 *bits)
{
    digest_u32 largest = 0;
    SKETCH_EACH (i)
        largest = (bits[i] & ~SKETCH_SIGN) > largest ? bits[i] & ~SKETCH_SIGN : largest;
    return largest;
}

DIGEST_FUNCTION void sketch_leave_out(struct sketch_totals *totals, digest_u32 *bits)
{
    SKETCH_EACH (i) {
        digest_u32 magnitude = bits[i] & ~SKETCH_SIGN;
        totals->nans += magnitude > SKETCH_INFINITY;
        totals->infinities += magnitude == SKETCH_INFINITY;
        totals->huge += magnitude >= SKETCH_HUGE && magnitude < SKETCH_INFINITY;
        bits[i] = magnitude < SKETCH_HUGE ? bits[i] : 0;
    }
}

/* The squares have a unit of their own, since those of small gradients are below any float. */
DIGEST_FUNCTION void sketch_raise_largest(struct sketch_totals *totals, digest_u32 largest)
{
    if (largest <= totals->largest)
        return;
    digest_u32 rise = (largest >> 23) - (totals->largest >> 23);
    totals->squares *= sketch_float(rise < 48 ? (127 - 2 * rise) << 23 : 0);
    totals->largest = largest;
}

DIGEST_FUNCTION void sketch_merge(struct sketch_totals *totals, struct sketch_totals more)
{
    sketch_raise_largest(totals, more.largest);
    sketch_raise_largest(&more, totals->largest);
    totals->squares += more.squares;
    totals->digest += more.digest;
    totals->nans += more.nans;
    totals->infinities += more.infinities;
    totals->huge += more.huge;
}

/* Element i changes places with element i ^ mask. */
DIGEST_FUNCTION void sketch_shuffle(digest_u32 *bits, digest_u32 mask)
{
    SKETCH_UNROLLED
    for (digest_u32 level = 0; level < 3; level++) {
        digest_u32 moved[8];
        SKETCH_EACH (i) {
            digest_u32 own = bits[i], other = bits[i ^ 1u << level];
            moved[i] = mask >> level & 1 ? other : own;
        }
        SKETCH_EACH (i)
            bits[i] = moved[i];
    }
}

DIGEST_FUNCTION void sketch_add(float *sums, struct sketch_totals *totals, digest_u32 *bits,
                                digest_u32 signs)
{
    digest_u32 largest = sketch_largest(bits);
    if (largest >= SKETCH_HUGE) {
        sketch_leave_out(totals, bits);
        largest = sketch_largest(bits);
    }
    sketch_raise_largest(totals, largest);
    float unit = sketch_float((254 - (totals->largest >> 23)) << 23), squares = 0;
    SKETCH_EACH (i) {
        float scaled = sketch_float(bits[i]) * unit;
        squares += scaled * scaled;
        sums[i] += sketch_float(bits[i] ^ (signs << i & SKETCH_SIGN));
    }
    totals->squares += squares;
}

DIGEST_FUNCTION void sketch_keep_lane(SCAN_LOCAL struct sketch_block *block, digest_u32 lane,
                                      const float *sums, struct sketch_totals totals)
{
    SKETCH_EACH (i)
        block->sums[lane / 8][lane % 8 * 8 + i] = sums[i];
    block->totals[lane] = totals;
}

DIGEST_FUNCTION void sketch_merge_lanes(SCAN_LOCAL struct sketch_block *block,
                                        SCAN_GLOBAL struct sketch *out)
{
    scan_barrier();
    SKETCH_SHARE (job, SKETCH_SUMS + SKETCH_TEAM) {
        if (job < SKETCH_SUMS) {
            float sum = 0;
            for (digest_u32 row = 0; row < SKETCH_ROWS; row++)
                sum += block->sums[row][job];
            out->sums[job] = sum;
        } else {
            struct sketch_totals totals = {0, 0, 0, 0, 0, 0, 0};
            for (digest_u32 lane = job - SKETCH_SUMS; lane < SKETCH_LANES; lane += SKETCH_TEAM)
                sketch_merge(&totals, block->totals[lane]);
            block->teams[job - SKETCH_SUMS] = totals;
        }
    }
    scan_barrier();
    if (scan_thread() == 0) {
        struct sketch_totals totals = {0, 0, 0, 0, 0, 0, 0};
        for (digest_u32 team = 0; team < SKETCH_TEAM; team++)
            sketch_merge(&totals, block->teams[team]);
        out->totals = totals;
    }
    scan_barrier();
}

/* Each run of 64 is dealt to the sums in an order of its own, or a column would land in one sum. */
DIGEST_FUNCTION digest_u32 sketch_order(digest_u32 run)
{
    return sketch_hash(~run) >> 26;
}

/* A lane keeps to its sums, and so picks its eight elements by that order. */
DIGEST_FUNCTION digest_u32 sketch_pick(digest_u32 run, digest_u32 lane, digest_u32 order)
{
    return run * SKETCH_SUMS + ((lane % 8) ^ (order / 8)) * 8;
}

/* One lane's work on an array: every `step`th of its runs. */
struct sketch_lane {
    digest_u32 number, run, step;
    float sums[8];
    struct sketch_totals totals;
};

DIGEST_FUNCTION void sketch_read_any(SCAN_GLOBAL const unsigned char *data,
                                     const struct sketch_shape *shape, struct sketch_lane *lane)
{
    digest_u32 runs = (shape->count + SKETCH_SUMS - 1) / SKETCH_SUMS;
    for (digest_u32 run = lane->run; run < runs; run += lane->step) {
        digest_u32 order = sketch_order(run), index = sketch_pick(run, lane->number, order),
                   bits[8];
        if (index >= shape->count)
            continue;
        lane->totals.digest += sketch_load(data, shape, index, bits);
        sketch_shuffle(bits, order);
        sketch_add(lane->sums, &lane->totals, bits, sketch_hash(index / 8));
    }
}

/* The same for whole runs that lie in one piece. Each is fetched while the last is being added. */
DIGEST_FUNCTION void sketch_read_dense(SCAN_GLOBAL const unsigned char *data, digest_u32 type,
                                       digest_u32 runs, struct sketch_lane *lane)
{
    if (lane->run >= runs)
        return;
    digest_u32 next_order = sketch_order(lane->run);
    struct sketch_neighbours next =
        sketch_fetch(data, type, sketch_pick(lane->run, lane->number, next_order));
    for (digest_u32 run = lane->run; run < runs; run += lane->step) {
        digest_u32 order = next_order, index = sketch_pick(run, lane->number, order), bits[8];
        sketch_unpack(next, type, bits);
        next_order = sketch_order(run + lane->step);
        if (run + lane->step < runs)
            next =
                sketch_fetch(data, type, sketch_pick(run + lane->step, lane->number, next_order));
        lane->totals.digest += sketch_digest(bits, index);
        sketch_shuffle(bits, order);
        sketch_add(lane->sums, &lane->totals, bits, sketch_hash(index / 8));
    }
}

/* One block's share of the elements. */
DIGEST_FUNCTION void sketch_read(SCAN_LOCAL struct sketch_block *block,
                                 SCAN_GLOBAL const unsigned char *data,
                                 const struct sketch_shape *shape, digest_u32 number,
                                 SCAN_GLOBAL struct sketch *out)
{
    int is_dense = shape->rank == 1 && shape->strides[0] == 1 && shape->first == 0 &&
                   shape->count % SKETCH_SUMS == 0 && sketch_can_fetch(data, shape->type, 0);
    SKETCH_SHARE (i, SKETCH_LANES) {
        struct sketch_lane lane = {i,
                                   number * SKETCH_ROWS + i / 8,
                                   sketch_block_count(shape->count) * SKETCH_ROWS,
                                   {0, 0, 0, 0, 0, 0, 0, 0},
                                   {0, 0, 0, 0, 0, 0, 0}};
        if (is_dense && shape->type == SKETCH_BF16)
            sketch_read_dense(data, SKETCH_BF16, shape->count / SKETCH_SUMS, &lane);
        else if (is_dense && shape->type == SKETCH_F32)
            sketch_read_dense(data, SKETCH_F32, shape->count / SKETCH_SUMS, &lane);
        else
            sketch_read_any(data, shape, &lane);
        sketch_keep_lane(block, i, lane.sums, lane.totals);
    }
    sketch_merge_lanes(block, out);
}

/* The sketch, from what all its blocks have read. */
DIGEST_FUNCTION void sketch_join(SCAN_LOCAL struct sketch_block *block,
                                 SCAN_GLOBAL const struct sketch *shares, digest_u32 count,
                                 SCAN_GLOBAL struct sketch *out)
{
    SKETCH_SHARE (lane, SKETCH_LANES) {
        float sums[8] = {0, 0, 0, 0, 0, 0, 0, 0};
        struct sketch_totals totals = {0, 0, 0, 0, 0, 0, 0};
        for (digest_u32 share = lane / 8; share < count; share += SKETCH_ROWS)
            SKETCH_EACH (i)
                sums[i] += shares[share].sums[lane % 8 * 8 + i];
        for (digest_u32 share = lane; share < count; share += SKETCH_LANES)
            sketch_merge(&totals, shares[share].totals);
        sketch_keep_lane(block, lane, sums, totals);
    }
    sketch_merge_lanes(block, out);
}

#endif
