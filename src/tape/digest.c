#include "tape/digest.h"

#include "base/numbers.h"

static uint64_t word_at(struct bytes memory, size_t index)
{
    uint64_t word = 0;
    size_t offset = index * sizeof word;
    if (offset + sizeof word <= memory.size)
        memcpy(&word, memory.data + offset, sizeof word);
    else if (offset < memory.size)
        memcpy(&word, memory.data + offset, memory.size - offset);
    return word;
}

#ifdef __x86_64__
/* Snapshots check every byte that they store, and only these vectors multiply 64-bit words. */
__attribute__((target("avx512dq"))) static uint64_t digest_whole_chunk(const uint8_t *chunk)
{
    uint64_t sum = 0, word;
    for (size_t i = 0; i < DIGEST_CHUNK_WORDS; i++) {
        memcpy(&word, chunk + i * sizeof word, sizeof word);
        sum += digest_word(word, i);
    }
    return sum;
}
#endif

uint64_t digest_chunk(struct bytes chunk)
{
#ifdef __x86_64__
    if (chunk.size == DIGEST_CHUNK_SIZE && __builtin_cpu_supports("avx512dq"))
        return digest_whole_chunk(chunk.data);
#endif
    uint64_t sum = 0;
    size_t i = 0;
    for (uint64_t word; i < chunk.size / sizeof word; i++) {
        memcpy(&word, chunk.data + i * sizeof word, sizeof word);
        sum += digest_word(word, i);
    }
    for (; i < DIGEST_CHUNK_WORDS; i++)
        sum += digest_word(word_at(chunk, i), i);
    return sum;
}

uint64_t digest_memory(struct bytes memory, uint64_t first_chunk)
{
    uint64_t sum = 0;
    for (size_t at = 0; at < memory.size; at += DIGEST_CHUNK_SIZE) {
        struct bytes chunk = bytes_of(memory.data + at, MIN(memory.size - at, DIGEST_CHUNK_SIZE));
        sum += digest_chunk(chunk) * digest_chunk_weight(first_chunk + at / DIGEST_CHUNK_SIZE);
    }
    return sum;
}

uint64_t digest_value(struct bytes memory)
{
    uint64_t sum = 0;
    size_t i = 0;
    for (uint64_t word; i < memory.size / sizeof word; i++) {
        memcpy(&word, memory.data + i * sizeof word, sizeof word);
        sum += digest_value_word(word, i);
    }
    return memory.size % sizeof sum ? sum + digest_value_word(word_at(memory, i), i) : sum;
}

static void count(uint32_t *counts, enum digest_special nan, uint64_t magnitude, uint64_t infinity)
{
    counts[nan] += magnitude > infinity;
    counts[nan + DIGEST_F16_INF] += magnitude == infinity;
}

void digest_count_specials(struct bytes memory, uint32_t counts[DIGEST_SPECIALS])
{
    for (size_t i = 0; i < divide_up(memory.size, 8); i++) {
        uint64_t word = word_at(memory, i);
        count(counts, DIGEST_F64_NAN, word & INT64_MAX, 0x7ff0000000000000);
        for (unsigned half = 0; half < 4; half++) {
            uint64_t magnitude = word >> 16 * half & 0x7fff;
            count(counts, DIGEST_F16_NAN, magnitude, 0x7c00);
            count(counts, half % 2 ? DIGEST_F32_NAN : DIGEST_BF16_LOW_NAN, magnitude, 0x7f80);
        }
    }
}

uint64_t digest_chunk_key(uint64_t digest, size_t size)
{
    return (digest + digest_mix(DIGEST_CHUNK_SIZE - size)) ?: 1;
}
