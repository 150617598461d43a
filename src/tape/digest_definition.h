/*
 * The digest, in the subset of C that CUDA, HIP and OpenCL share. It is part of the tape format.
 * The includer defines `digest_u64`, and DIGEST_FUNCTION as its language's `static inline`.
 */
#ifndef KERNTAPE_DIGEST_DEFINITION_H
#define KERNTAPE_DIGEST_DEFINITION_H

#define DIGEST_CHUNK_SIZE 16384
#define DIGEST_CHUNK_WORDS (DIGEST_CHUNK_SIZE / 8)
#define DIGEST_POSITION_STEP 0x9e3779b97f4a7c15UL

/* A language may have a quicker way to the same 64 bits. */
#ifndef DIGEST_PRODUCT
#define DIGEST_PRODUCT(a, b) ((a) * (b))
#endif

/* A bijection, so a chunk in which one word changed always has another digest. */
DIGEST_FUNCTION digest_u64 digest_mix(digest_u64 x)
{
    x = DIGEST_PRODUCT(x ^ (x >> 32), 0xd6e8feb86659fd93UL);
    x = DIGEST_PRODUCT(x ^ (x >> 32), 0xbf58476d1ce4e5b9UL);
    x = DIGEST_PRODUCT(x ^ (x >> 32), 0x94d049bb133111ebUL);
    return x ^ (x >> 32);
}

/* A chunk's digest is the sum of these over its 2,048 words, with zeros after the last byte. */
DIGEST_FUNCTION digest_u64 digest_word(digest_u64 word, digest_u64 index)
{
    return digest_mix(word + (index + 1) * DIGEST_POSITION_STEP);
}

/*
 * An allocation's digest is the sum of its chunks' digests, each times this odd weight. Being a
 * sum, it changes by an amount that depends on the written words alone, not on their neighbours.
 */
DIGEST_FUNCTION digest_u64 digest_chunk_weight(digest_u64 chunk)
{
    return digest_mix(chunk + DIGEST_POSITION_STEP) | 1;
}

/* What the portable digest reads in place of an address inside an allocation of this size. */
DIGEST_FUNCTION digest_u64 digest_portable_word(digest_u64 offset, digest_u64 size)
{
    return digest_mix(size) + offset;
}

/*
 * A value's digest is the sum of these over its words, counted from its own first byte, with zeros
 * after the last. It is taken beside the chunk's, so it is cheap: two 32-bit products.
 */
DIGEST_FUNCTION digest_u64 digest_value_word(digest_u64 word, digest_u64 index)
{
    digest_u64 x = word + (index + 1) * DIGEST_POSITION_STEP;
    x += (x & 0xffffffff) * (x >> 32);
    return x + (x & 0xffffffff) * (x >> 32);
}

/* In a value of at most this size, the portable digest reads every known address as this word. */
#define DIGEST_LARGEST_PORTABLE 1048576
#define DIGEST_ANY_ADDRESS 0x6b65726e74617065UL

/*
 * Memory has no types, so NaNs and infinities are counted under each reading. F32 goes by the upper
 * half of each 32-bit word, so it also counts the odd elements of bf16; BF16_LOW counts the even.
 */
enum digest_special {
    DIGEST_F16_NAN,
    DIGEST_BF16_LOW_NAN,
    DIGEST_F32_NAN,
    DIGEST_F64_NAN,
    DIGEST_F16_INF,
    DIGEST_BF16_LOW_INF,
    DIGEST_F32_INF,
    DIGEST_F64_INF,
    DIGEST_SPECIALS
};

#endif
