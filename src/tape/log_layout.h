/* The log's bytes, as docs/tape-format.md describes them. */
#pragma once

#include "tape/checksum.h"
#include "tape/log.h"

#define LOG_MAGIC "kerntape"
#define LOG_UNIT 4096

struct log_header {
    char magic[8];
    uint32_t version;
    uint32_t size;
    uint64_t checksum;
    /* Each is rewritten in one store. */
    uint64_t state;
    uint64_t newest_segment;
};

struct log_block_header {
    uint32_t size;
    uint16_t kind;
    uint16_t zero;
    uint32_t lane;
    uint32_t checksum;
};

#define LOG_RECORD_HEADER_SIZE 8

static inline uint64_t log_header_checksum(const struct log_header *header)
{
    return checksum_of(bytes_of(header, offsetof(struct log_header, checksum)), 0);
}

static inline uint32_t log_block_checksum(const struct log_block_header *header, uint64_t offset)
{
    return checksum_of(bytes_of(header, offsetof(struct log_block_header, checksum)), offset);
}

/* 40 bits, and their checksum. */
static inline uint64_t log_checked_word(uint64_t value)
{
    return value << 24 | (checksum_of(bytes_of(&value, sizeof value), 0) & 0xffffff);
}

static inline uint64_t log_checked_value(uint64_t word)
{
    return word >> 24;
}

static inline uint64_t log_state(uint64_t length, enum log_ending ending)
{
    return log_checked_word(length / LOG_UNIT << 4 | ending);
}

static inline uint64_t log_state_length(uint64_t state)
{
    return (log_checked_value(state) >> 4) * LOG_UNIT;
}

static inline enum log_ending log_state_ending(uint64_t state)
{
    return (enum log_ending)(log_checked_value(state) & 15);
}

static inline uint64_t log_record_header(uint8_t type, struct bytes payload)
{
    uint32_t head = (uint32_t)payload.size << 8 | type;
    return checksum_of(payload, head) << 32 | head;
}

/* With this bit in its type, a record is a run of small ones: each a size byte, then its payload.
 */
#define LOG_RUN 0x80
#define LOG_MAX_PIECE 255

/* Stands in a run's header while a piece is added. Nothing after the run is then to be read. */
#define LOG_RUN_GROWING 0xffffffff00000000

/* `sum` starts at 0, and each piece's checksum is seeded with the one before. */
static inline uint64_t log_run_header(uint8_t type, size_t size, uint64_t sum)
{
    uint32_t head = (uint32_t)size << 8 | type | LOG_RUN;
    return (sum ^ head) << 32 | head;
}

/* Stands while the payload is copied, so that a record cut short by a kill is not damage. */
static inline uint64_t log_torn_header(size_t size)
{
    uint32_t head = (uint32_t)size << 8;
    return (uint64_t)~head << 32 | head;
}
