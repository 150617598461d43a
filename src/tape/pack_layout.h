/* A pack's bytes, as docs/tape-format.md describes them. */
#pragma once

#include <inttypes.h>

#include "tape/checksum.h"
#include "tape/folder.h"

#define PACK_PATH "%s/blobs-%u.pack"
#define PACK_FILES 32
/* From a process's folder: code that the ranks of a job share, with one blob in each pack. */
#define SHARED_PACK_PATH "%s/../" TAPE_CODE_FOLDER "/%016" PRIx64 ".pack"

/* Followed by the keys, then one zstd frame. */
struct bundle_header {
    uint64_t checksum; /* of the rest of the header and the keys */
    uint64_t frame_checksum;
    uint64_t frame_size;
    uint64_t size;
    uint64_t count;
};

static inline uint64_t bundle_checksum(const struct bundle_header *header, struct bytes keys)
{
    size_t rest = sizeof *header - sizeof header->checksum;
    return checksum_of(keys, checksum_of(bytes_of(&header->frame_checksum, rest), 0));
}
