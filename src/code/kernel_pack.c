#include "code/kernel_pack.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/file.h"
#include "code/amd_targets.h"
#include "code/image.h"
#include "code/lexer.h"
#include "code/message.h"

#define WRAPPER_MAGIC "HIPK"
#define PACK_MAGIC "KPAK"
#define PACK_VERSION 1
#define TARGET_IN_PATH "@GFXARCH@"
#define MAX_REFERENCE_SIZE (64 * KIB)

struct wrapper {
    uint32_t magic, version;
    const void *reference;
    uint64_t index; /* among the wrappers of its file */
};

struct search {
    const char *holder, *target;
    char key[PATH_MAX];
    struct buffer *object;
    struct error *error;
    bool ended, loaded; /* the first pack that lists the code ends it, even if that is damaged */
};

bool kernel_pack_is_wrapper(const void *wrapper)
{
    struct bytes start = code_image_readable(wrapper, sizeof(struct wrapper));
    return start.size == sizeof(struct wrapper) && token_starts_with(start, WRAPPER_MAGIC);
}

/* Compressed objects follow their count, each behind its size. */
static struct bytes frame_at(struct cursor *pack, uint64_t offset, uint64_t ordinal)
{
    cursor_seek(pack, offset);
    pack->failed |= ordinal >= cursor_u32(pack);
    struct bytes frame = {0};
    for (uint64_t i = 0; i <= ordinal && !pack->failed; i++)
        frame = cursor_take(pack, cursor_u32(pack));
    return frame;
}

static struct bytes blob_at(struct cursor *pack, msgpack_object_array blobs, uint64_t ordinal)
{
    msgpack_object blob = ordinal < blobs.size ? blobs.ptr[ordinal] : (msgpack_object){0};
    cursor_seek(pack, message_number(message_field(blob, "offset")));
    return cursor_take(pack, message_number(message_field(blob, "size")));
}

static bool unpack(struct bytes file, msgpack_object contents, msgpack_object row,
                   struct buffer *object, struct error *error)
{
    struct cursor pack = cursor_over(file);
    uint64_t ordinal = message_number(message_field(row, "ordinal"));
    struct bytes scheme = message_text(message_field(contents, "compression_scheme"));
    struct code_entry entry = {CODE_AMD_ELF,
                               .size = message_number(message_field(row, "original_size"))};
    if (token_is(scheme, "zstd-per-kernel")) {
        entry.compression = CODE_ZSTD;
        entry.packed =
            frame_at(&pack, message_number(message_field(contents, "zstd_offset")), ordinal);
    } else if (!scheme.size || token_is(scheme, "none")) {
        entry.packed = blob_at(&pack, message_list(message_field(contents, "blobs")), ordinal);
    } else {
        return error_set(error, "its compression is not a known one");
    }
    if (pack.failed)
        return error_set(error, "it is cut off");
    struct bytes code;
    if (!code_unpack(&entry, object, &code, error))
        return false;
    if (entry.compression == CODE_STORED)
        buffer_append(object, code.data, code.size);
    return !object->failed || error_no_memory(error);
}

/* As ROCm does, this passes over a file that is not a pack. */
static void search_pack(struct search *search, const char *path)
{
    struct bytes file;
    if (!file_map(path, &file, NULL))
        return;
    struct cursor pack = cursor_over(file);
    bool is_pack = token_is(cursor_take(&pack, strlen(PACK_MAGIC)), PACK_MAGIC) &&
                   cursor_u32(&pack) == PACK_VERSION;
    cursor_seek(&pack, cursor_u64(&pack));
    msgpack_unpacked contents;
    is_pack &= message_unpack(cursor_take(&pack, cursor_left(&pack)), &contents);
    msgpack_object row = message_field(
        message_field(message_field(contents.data, "toc"), search->key), search->target);
    search->ended = is_pack && row.type == MSGPACK_OBJECT_MAP;
    if (search->ended)
        search->loaded = unpack(file, contents.data, row, search->object, search->error) ||
                         error_prefix(search->error, "%s", path);
    msgpack_unpacked_destroy(&contents);
    file_unmap(file);
}

static void search_list(struct search *search, const char *list)
{
    for (size_t length; *list && !search->ended; list += length + (list[length] == ':')) {
        char path[PATH_MAX];
        length = strcspn(list, ":");
        if (path_format(path, NULL, "%.*s", (int)length, list))
            search_pack(search, path);
    }
}

/* The path counts from the holder's folder, and may leave room for any target of the device. */
static void search_pattern(struct search *search, struct bytes pattern,
                           const struct amd_targets *targets)
{
    const char *slash = strrchr(search->holder, '/');
    int folder = slash && !token_starts_with(pattern, "/") ? (int)(slash + 1 - search->holder) : 0;
    char whole[PATH_MAX], path[PATH_MAX];
    if (!pattern.size || !path_format(whole, NULL, "%.*s%.*s", folder, search->holder,
                                      (int)pattern.size, pattern.data))
        return;
    const char *room = strstr(whole, TARGET_IN_PATH);
    if (!room)
        search_pack(search, whole);
    for (size_t i = 0; room && i < targets->count && !search->ended; i++)
        if (path_format(path, NULL, "%.*s%s%s", (int)(room - whole), whole, targets->names[i],
                        room + strlen(TARGET_IN_PATH)))
            search_pack(search, path);
}

static void search_all(struct search *search, msgpack_object_array patterns, const char *device)
{
    const struct amd_targets targets = amd_targets_of(device);
    const char *only = getenv("ROCM_KPACK_PATH") ?: "";
    for (size_t i = 0; i < targets.count && !search->ended; i++) {
        search->target = targets.names[i];
        search_list(search, *only ? only : getenv("ROCM_KPACK_PATH_PREFIX") ?: "");
        for (uint32_t j = 0; !*only && j < patterns.size && !search->ended; j++)
            search_pattern(search, message_text(patterns.ptr[j]), &targets);
    }
    search->target = NULL;
    if (!search->ended)
        error_format(search->error, "no kernel pack holds %s for %s", search->key, device);
}

bool kernel_pack_load(const void *wrapper, const char *holder, const char *device,
                      struct buffer *object, struct error *error)
{
    struct wrapper fields;
    memcpy(&fields, wrapper, sizeof fields);
    struct search search = {holder, .object = object, .error = error};
    msgpack_unpacked reference;
    bool read =
        message_unpack(code_image_readable(fields.reference, MAX_REFERENCE_SIZE), &reference);
    struct bytes name = message_text(message_field(reference.data, "kernel_name"));
    if (!read || !name.size)
        error_format(error, "the reference to a kernel pack is damaged");
    else if (path_format(search.key, error, "%.*s#%" PRIu64, (int)name.size, name.data,
                         fields.index))
        search_all(&search, message_list(message_field(reference.data, "kpack_search_paths")),
                   device);
    msgpack_unpacked_destroy(&reference);
    return search.loaded;
}
