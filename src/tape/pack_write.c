#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "base/file.h"
#include "base/map.h"
#include "base/numbers.h"
#include "tape/pack.h"
#include "tape/pack_layout.h"

/* Two generations of this many keys bound the memory; forgetting only stores a chunk twice. */
#define KEYS_A_GENERATION (2 * 1000 * 1000)

/* Memory is mostly floating point, where all but long runs take long to find and gain little. */
#define LEVEL_FOR_CHUNKS (-128)
#define LEVEL_FOR_BLOBS 1

struct pack {
    pthread_mutex_t lock;
    uint64_t size;
    ZSTD_CCtx *compressor;
    struct buffer bundle;
};

struct pack_writer {
    const char *folder;
    struct tape_space *space;
    _Atomic int failure; /* an errno */
    pthread_mutex_t keys_lock;
    struct map keys, older_keys;
    struct pack packs[PACK_FILES];
};

struct pack_writer *pack_writer_create(const char *folder, struct tape_space *space)
{
    struct pack_writer *writer = calloc(1, sizeof *writer);
    if (!writer)
        return NULL;
    writer->folder = folder;
    writer->space = space;
    pthread_mutex_init(&writer->keys_lock, NULL);
    for (unsigned i = 0; i < PACK_FILES; i++)
        pthread_mutex_init(&writer->packs[i].lock, NULL);
    return writer;
}

void pack_writer_close(struct pack_writer *writer)
{
    if (!writer)
        return;
    for (unsigned i = 0; i < PACK_FILES; i++) {
        ZSTD_freeCCtx(writer->packs[i].compressor);
        buffer_free(&writer->packs[i].bundle);
    }
    map_free(&writer->keys);
    map_free(&writer->older_keys);
    free(writer);
}

static bool claim(struct pack_writer *writer, uint64_t key)
{
    bool known = map_get(&writer->keys, key);
    if (!known) {
        known = map_get(&writer->older_keys, key);
        if (writer->keys.count >= KEYS_A_GENERATION) {
            map_free(&writer->older_keys);
            writer->older_keys = writer->keys;
            writer->keys = (struct map){0};
        }
        map_put(&writer->keys, key, 1);
    }
    return !known;
}

void pack_claim(struct pack_writer *writer, const uint64_t *keys, size_t count, bool *claimed)
{
    pthread_mutex_lock(&writer->keys_lock);
    for (size_t i = 0; i < count; i++) {
        map_prefetch(&writer->keys, keys[i]);
        map_prefetch(&writer->older_keys, keys[i]);
    }
    for (size_t i = 0; i < count; i++)
        claimed[i] = claim(writer, keys[i]);
    pthread_mutex_unlock(&writer->keys_lock);
}

void pack_unclaim(struct pack_writer *writer, uint64_t key)
{
    pthread_mutex_lock(&writer->keys_lock);
    map_remove(&writer->keys, key);
    map_remove(&writer->older_keys, key);
    pthread_mutex_unlock(&writer->keys_lock);
}

static bool build_bundle(struct pack *pack, struct bytes keys, struct bytes contents)
{
    struct bundle_header header = {.size = contents.size, .count = keys.size / sizeof(uint64_t)};
    size_t start = sizeof header + keys.size, bound = ZSTD_compressBound(contents.size);
    buffer_clear(&pack->bundle);
    errno = ENOMEM;
    if (!buffer_reserve(&pack->bundle, start + bound) ||
        !(pack->compressor = pack->compressor ?: ZSTD_createCCtx()))
        return false;
    uint8_t *frame = pack->bundle.data + start;
    header.frame_size =
        ZSTD_compressCCtx(pack->compressor, frame, bound, contents.data, contents.size,
                          header.count > 1 ? LEVEL_FOR_CHUNKS : LEVEL_FOR_BLOBS);
    if (ZSTD_isError(header.frame_size))
        return false;
    header.frame_checksum = checksum_of(bytes_of(frame, header.frame_size), 0);
    header.checksum = bundle_checksum(&header, keys);
    buffer_append(&pack->bundle, &header, sizeof header);
    buffer_append(&pack->bundle, keys.data, keys.size);
    pack->bundle.size += header.frame_size;
    return true;
}

static bool append_bundle(struct pack_writer *writer, struct pack *pack)
{
    char path[PATH_MAX];
    errno = ENAMETOOLONG;
    if (!path_format(path, NULL, PACK_PATH, writer->folder, (unsigned)(pack - writer->packs)) ||
        !tape_space_take(writer->space, SPACE_FOR_BLOBS, pack->size, pack->bundle.size))
        return false;
    int descriptor = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return false;
    bool written = file_write_all(descriptor, buffer_bytes(&pack->bundle));
    int cause = errno;
    if (written)
        pack->size += pack->bundle.size;
    else if (ftruncate(descriptor, (off_t)pack->size) != 0)
        cause = errno;
    close(descriptor);
    errno = cause;
    return written;
}

static struct pack *lock_free_pack(struct pack_writer *writer)
{
    for (unsigned i = 0; i < PACK_FILES; i++)
        if (pthread_mutex_trylock(&writer->packs[i].lock) == 0)
            return &writer->packs[i];
    pthread_mutex_lock(&writer->packs[0].lock);
    return &writer->packs[0];
}

static bool release_pack(struct pack_writer *writer, struct pack *pack, bool written)
{
    if (!written)
        writer->failure = errno ?: EIO;
    if (pack->bundle.capacity > 4 * MIB)
        buffer_free(&pack->bundle);
    pthread_mutex_unlock(&pack->lock);
    return written;
}

bool pack_write(struct pack_writer *writer, const uint64_t *keys, uint32_t count,
                struct bytes contents)
{
    if (writer->failure)
        return false;
    struct pack *pack = lock_free_pack(writer);
    return release_pack(writer, pack,
                        build_bundle(pack, bytes_of(keys, count * sizeof *keys), contents) &&
                            append_bundle(writer, pack));
}

/* The pack gets its name when it is whole, so ranks that store it at once need no lock. */
static bool publish_bundle(struct pack_writer *writer, const struct pack *pack, const char *path)
{
    char draft[PATH_MAX], folder[PATH_MAX];
    errno = ENAMETOOLONG;
    if (!path_format(draft, NULL, "%s/.shared-%u", writer->folder,
                     (unsigned)(pack - writer->packs)) ||
        !path_format(folder, NULL, "%s/../" TAPE_CODE_FOLDER, writer->folder) ||
        !tape_space_take(writer->space, SPACE_FOR_BLOBS, 0, pack->bundle.size) ||
        (mkdir(folder, 0777) != 0 && errno != EEXIST))
        return false;
    bool published = file_write(draft, buffer_bytes(&pack->bundle), NULL) && !rename(draft, path);
    int cause = errno;
    unlink(draft);
    errno = cause;
    return published;
}

bool pack_write_shared(struct pack_writer *writer, uint64_t key, struct bytes contents)
{
    char path[PATH_MAX];
    if (!path_format(path, NULL, SHARED_PACK_PATH, writer->folder, key))
        return pack_write(writer, &key, 1, contents);
    if (writer->failure || access(path, F_OK) == 0)
        return !writer->failure;
    struct pack *pack = lock_free_pack(writer);
    return release_pack(writer, pack,
                        build_bundle(pack, bytes_of(&key, sizeof key), contents) &&
                            (access(path, F_OK) == 0 || publish_bundle(writer, pack, path)));
}

const char *pack_writer_failure(struct pack_writer *writer)
{
    return writer->failure ? tape_space_explain(writer->failure) : NULL;
}
