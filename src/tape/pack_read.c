#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include "base/array.h"
#include "base/file.h"
#include "base/map.h"
#include "tape/pack.h"
#include "tape/pack_layout.h"
#include "tape/writer.h"

#define MAX_BLOB (16 * GIB)
/* zstd's densest block turns 4 bytes into 128 KiB. */
#define MAX_EXPANSION 32768
#define CACHED_BUNDLES 16

struct bundle {
    uint32_t pack;
    uint64_t offset;
    struct bundle_header header;
    struct bytes frame;
};

struct unpacked {
    const struct bundle *bundle;
    struct buffer contents;
};

struct pack_reader {
    const char *folder;
    struct bytes packs[PACK_FILES];
    ARRAY(struct bundle) bundles;
    struct map places; /* key to 1 + bundle * TAPE_MAX_BUNDLE_CHUNKS + index */
    struct unpacked cache[CACHED_BUNDLES];
    uint64_t touched;           /* bytes of the packs that may be resident */
    struct pack_reader *shared; /* for the one shared pack that was read last */
    char *shared_path;          /* in that reader */
};

static bool pack_fault(const struct pack_reader *reader, const struct bundle *bundle,
                       const char *what, struct error *error)
{
    if (reader->shared_path)
        return error_set(error, "%s: %s", reader->shared_path, what);
    return error_set(error, PACK_PATH ": %s at byte %" PRIu64, reader->folder, bundle->pack, what,
                     bundle->offset);
}

/* Pages that have been read are let go, so that memory use does not follow the packs' size. */
static void note_touched(struct pack_reader *reader, uint64_t size)
{
    reader->touched += size + 64 * KIB;
    if (reader->touched < 32 * MIB)
        return;
    reader->touched = 0;
    for (unsigned i = 0; i < PACK_FILES; i++)
        if (reader->packs[i].size)
            madvise((void *)reader->packs[i].data, reader->packs[i].size, MADV_DONTNEED);
}

static bool sizes_are_possible(const struct bundle_header *header)
{
    if (header->size > MAX_BLOB || header->size / MAX_EXPANSION > header->frame_size)
        return false;
    return header->count == 1 || header->count == divide_up(header->size, DIGEST_CHUNK_SIZE);
}

static bool index_pack(struct pack_reader *reader, uint32_t pack, bool finished,
                       struct error *error)
{
    for (struct cursor cursor = cursor_over(reader->packs[pack]); cursor_left(&cursor);) {
        struct bundle bundle = {.pack = pack, .offset = cursor.position};
        const struct bundle_header *header = &bundle.header;
        cursor_read(&cursor, &bundle.header, sizeof bundle.header);
        if (header->count > TAPE_MAX_BUNDLE_CHUNKS)
            return pack_fault(reader, &bundle, "damaged", error);
        struct bytes keys = cursor_take(&cursor, header->count * sizeof(uint64_t));
        if (!cursor.failed && (!checksum_matches(header->checksum, bundle_checksum(header, keys)) ||
                               !sizes_are_possible(header)))
            return pack_fault(reader, &bundle, "damaged", error);
        bundle.frame = cursor_take(&cursor, header->frame_size);
        if (cursor.failed)
            return !finished || pack_fault(reader, &bundle, "cut off in the bundle", error);
        uint64_t place = 1 + reader->bundles.count * TAPE_MAX_BUNDLE_CHUNKS;
        for (struct cursor key = cursor_over(keys); cursor_left(&key);)
            if (!map_put(&reader->places, cursor_u64(&key), place++))
                return error_no_memory(error);
        if (!array_push(&reader->bundles, bundle))
            return error_no_memory(error);
        note_touched(reader, 0);
    }
    return true;
}

struct pack_reader *pack_reader_open(const char *folder, bool finished, struct error *error)
{
    struct pack_reader *reader = calloc(1, sizeof *reader);
    if (!reader) {
        error_no_memory(error);
        return NULL;
    }
    reader->folder = folder;
    for (uint32_t pack = 0; pack < PACK_FILES; pack++) {
        char path[PATH_MAX];
        if (!path_format(path, error, PACK_PATH, folder, pack) ||
            (access(path, F_OK) == 0 && !(file_map(path, &reader->packs[pack], error) &&
                                          index_pack(reader, pack, finished, error)))) {
            pack_reader_close(reader);
            return NULL;
        }
    }
    return reader;
}

void pack_reader_close(struct pack_reader *reader)
{
    if (!reader)
        return;
    for (unsigned i = 0; i < PACK_FILES; i++)
        file_unmap(reader->packs[i]);
    for (unsigned i = 0; i < CACHED_BUNDLES; i++)
        buffer_free(&reader->cache[i].contents);
    pack_reader_close(reader->shared);
    free(reader->shared_path);
    array_free(&reader->bundles);
    map_free(&reader->places);
    free(reader);
}

/* The reader that has the blob: this one, or one of a shared pack. Null if there is none. */
static struct pack_reader *find_holder(struct pack_reader *reader, uint64_t key,
                                       struct error *error)
{
    if (map_get(&reader->places, key))
        return reader;
    if (reader->shared && map_get(&reader->shared->places, key))
        return reader->shared;
    char path[PATH_MAX];
    if (path_format(path, NULL, SHARED_PACK_PATH, reader->folder, key) && access(path, F_OK) == 0) {
        pack_reader_close(reader->shared);
        struct pack_reader *shared = reader->shared = calloc(1, sizeof *shared);
        if (!((shared && (shared->shared_path = strdup(path))) || error_no_memory(error)) ||
            !file_map(path, &shared->packs[0], error) || !index_pack(shared, 0, true, error))
            return NULL;
        if (map_get(&shared->places, key))
            return shared;
    }
    error_format(error, "%s: blob %016" PRIx64 " is missing; a pack file is cut off or gone",
                 reader->folder, key);
    return NULL;
}

static bool decompress(struct pack_reader *reader, const struct bundle *bundle,
                       struct buffer *contents, struct error *error)
{
    if (contents->capacity > 4 * MIB)
        buffer_free(contents);
    buffer_clear(contents);
    if (!buffer_reserve(contents, bundle->header.size))
        return error_no_memory(error);
    note_touched(reader, bundle->frame.size);
    contents->size = bundle->header.size;
    return (checksum_matches(bundle->header.frame_checksum, checksum_of(bundle->frame, 0)) &&
            ZSTD_decompress(contents->data, contents->size, bundle->frame.data,
                            bundle->frame.size) == contents->size) ||
           pack_fault(reader, bundle, "damaged", error);
}

/* The cache is in order of last use. */
static const struct buffer *unpack(struct pack_reader *reader, const struct bundle *bundle,
                                   struct error *error)
{
    size_t found = 0;
    while (found < CACHED_BUNDLES - 1 && reader->cache[found].bundle != bundle)
        found++;
    struct unpacked entry = reader->cache[found];
    memmove(reader->cache + 1, reader->cache, found * sizeof entry);
    if (entry.bundle != bundle)
        entry.bundle = decompress(reader, bundle, &entry.contents, error) ? bundle : NULL;
    reader->cache[0] = entry;
    return entry.bundle ? &reader->cache[0].contents : NULL;
}

bool pack_read(struct pack_reader *reader, uint64_t key, struct bytes *contents,
               struct error *error)
{
    if (!(reader = find_holder(reader, key, error)))
        return false;
    uint64_t place = map_get(&reader->places, key) - 1;
    const struct bundle *bundle = &reader->bundles.items[place / TAPE_MAX_BUNDLE_CHUNKS];
    const struct buffer *all = unpack(reader, bundle, error);
    if (!all)
        return false;
    size_t at = place % TAPE_MAX_BUNDLE_CHUNKS * DIGEST_CHUNK_SIZE;
    *contents = bundle->header.count == 1
                    ? buffer_bytes(all)
                    : bytes_of(all->data + at, MIN(all->size - at, DIGEST_CHUNK_SIZE));
    return true;
}

bool pack_has(struct pack_reader *reader, uint64_t key, struct error *error)
{
    struct bytes contents;
    return map_get(&reader->places, key) || pack_read(reader, key, &contents, error);
}

bool pack_verify(struct pack_reader *reader, uint64_t *blobs, uint64_t *bytes, struct error *error)
{
    array_each (bundle, &reader->bundles) {
        if (!unpack(reader, bundle, error))
            return false;
        *blobs += bundle->header.count;
        *bytes += bundle->header.size;
    }
    return true;
}
