/* The digest on the host: the reference that every device's kernel must equal. */
#pragma once

#include "base/cursor.h"

typedef uint64_t digest_u64;
#define DIGEST_FUNCTION static inline
#include "tape/digest_definition.h"

/* At most DIGEST_CHUNK_SIZE bytes. */
uint64_t digest_chunk(struct bytes chunk);
/* The weighted sum over memory that starts at chunk `first_chunk` of its allocation. */
uint64_t digest_memory(struct bytes memory, uint64_t first_chunk);
/* The digest of a tape_value that holds these bytes. */
uint64_t digest_value(struct bytes memory);
/* Adds to `counts`. */
void digest_count_specials(struct bytes memory, uint32_t counts[DIGEST_SPECIALS]);
/* The name under which a chunk with this digest is stored. */
uint64_t digest_chunk_key(uint64_t digest, size_t size);
