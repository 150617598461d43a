/* Blobs: compressed bundles, appended to a few pack files so that threads can write at once. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "tape/space.h"

struct pack_writer;

/* The folder and the space must outlive it. */
struct pack_writer *pack_writer_create(const char *folder, struct tape_space *space);
void pack_writer_close(struct pack_writer *writer);
/* Each key is claimed the first time that it is offered, and again if it was long unused. */
void pack_claim(struct pack_writer *writer, const uint64_t *keys, size_t count, bool *claimed);
void pack_unclaim(struct pack_writer *writer, uint64_t key);
/* One blob of any size, or several chunks back to back. */
bool pack_write(struct pack_writer *writer, const uint64_t *keys, uint32_t count,
                struct bytes contents);
/* One blob for all processes of the tape, unless one of them has stored it already. */
bool pack_write_shared(struct pack_writer *writer, uint64_t key, struct bytes contents);
const char *pack_writer_failure(struct pack_writer *writer);

struct pack_reader;

/* Unless the writer `finished`, a pack may end inside a bundle. */
struct pack_reader *pack_reader_open(const char *folder, bool finished, struct error *error);
void pack_reader_close(struct pack_reader *reader);
/* False, with the cause, if the blob is missing, or is a shared one that is damaged. */
bool pack_has(struct pack_reader *reader, uint64_t key, struct error *error);
/* The contents are valid until the next read. */
bool pack_read(struct pack_reader *reader, uint64_t key, struct bytes *contents,
               struct error *error);
bool pack_verify(struct pack_reader *reader, uint64_t *blobs, uint64_t *bytes, struct error *error);
