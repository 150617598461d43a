/* Choosing one object of a container, and decompressing it. */
#include <lz4.h>
#include <stdlib.h>
#include <zlib.h>
#include <zstd.h>

#include "base/text.h"
#include "code/amd_targets.h"
#include "code/formats.h"
#include "code/lexer.h"

static const struct {
    const char *name;
    uint64_t best_ratio; /* that the method can reach, so a larger claim is false */
} methods[] = {
    [CODE_LZ4] = {"LZ4", 256},
    [CODE_ZSTD] = {"zstd", 32768},
    [CODE_ZLIB] = {"zlib", 1032},
};

static bool decompress(const struct code_entry *entry, uint8_t *out)
{
    struct bytes in = entry->packed;
    uLongf size = entry->size;
    if (entry->compression == CODE_ZSTD)
        return ZSTD_decompress(out, size, in.data, in.size) == size;
    if (entry->compression == CODE_ZLIB)
        return uncompress(out, &size, in.data, in.size) == Z_OK && size == entry->size;
    return in.size <= INT32_MAX && size <= INT32_MAX &&
           LZ4_decompress_safe((const char *)in.data, (char *)out, (int)in.size, (int)size) ==
               (int)size;
}

bool code_unpack(const struct code_entry *entry, struct buffer *storage, struct bytes *object,
                 struct error *error)
{
    *object = entry->packed;
    if (entry->size > CODE_MAX_OBJECT_SIZE)
        return error_set(error, "an object of %s is over the limit of %s",
                         text_size(entry->size).text, text_size(CODE_MAX_OBJECT_SIZE).text);
    if (entry->compression != CODE_STORED) {
        bool plausible = entry->size / methods[entry->compression].best_ratio <= entry->packed.size;
        buffer_clear(storage);
        if (plausible && !buffer_reserve(storage, entry->size + 1))
            return error_no_memory(error);
        if (!plausible || !decompress(entry, storage->data))
            return error_set(error, "its %s data is damaged", methods[entry->compression].name);
        storage->size = entry->size;
        *object = buffer_bytes(storage);
    }
    if ((entry->format == CODE_PTX || entry->format == CODE_SOURCE) && object->size)
        object->size = strnlen((const char *)object->data, object->size);
    return true;
}

enum fit {
    FIT_NO_CODE,
    FIT_OTHER_DEVICE,
    FIT_AFTER_COMPILING,
    FIT_RUNS_IN_FAMILY,
    FIT_RUNS,
};

static enum fit nvidia_fit(const struct code_entry *entry, const char *device)
{
    char *suffix;
    unsigned long built = strtoul(entry->architecture + 3, &suffix, 10);
    unsigned long wanted = strncmp(device, "sm_", 3) == 0 ? strtoul(device + 3, NULL, 10) : 0;
    bool same_family = built / 10 == wanted / 10;
    if (built > wanted || (*suffix == 'a' && built != wanted) || (*suffix == 'f' && !same_family))
        return FIT_OTHER_DEVICE;
    if (entry->format == CODE_PTX)
        return FIT_AFTER_COMPILING;
    return same_family ? FIT_RUNS : FIT_OTHER_DEVICE;
}

/* It must be for the processor or its family, with no feature (":xnack+") set the other way. */
static enum fit amd_fit(const char *built, const char *device)
{
    size_t length = strcspn(built, ":");
    bool exact = length == strcspn(device, ":") && strncmp(built, device, length) == 0;
    const char *family = amd_generic_target(device);
    if (!exact && !(family && token_is(bytes_of(built, length), family)))
        return FIT_OTHER_DEVICE;
    for (const char *feature = built + length; *feature; feature += length) {
        length = 1 + strcspn(feature + 1, ":");
        const char *stated = memmem(device, strlen(device), feature, length - 1);
        if (stated && stated[length - 1] != feature[length - 1])
            return FIT_OTHER_DEVICE;
    }
    return exact ? FIT_RUNS : FIT_RUNS_IN_FAMILY;
}

static enum fit fit_of(const struct code_entry *entry, const char *device)
{
    if (!format_get(entry->format)->index)
        return FIT_NO_CODE;
    if (entry->format == CODE_SPIRV)
        return FIT_AFTER_COMPILING;
    return strncmp(entry->architecture, "sm_", 3) == 0 ? nvidia_fit(entry, device)
                                                       : amd_fit(entry->architecture, device);
}

struct choice {
    struct bytes image;
    const char *device;
    struct buffer *storage;
    struct code_entry best;
    enum fit fit;
    bool found;
};

static bool consider(const struct code_entry *entry, void *context, struct error *error)
{
    struct choice *choice = context;
    enum fit fit = fit_of(entry, choice->device);
    if (choice->found &&
        (fit != choice->fit ? fit < choice->fit
                            : strverscmp(entry->architecture, choice->best.architecture) <= 0))
        return true;
    choice->best = *entry;
    choice->fit = fit;
    choice->found = true;
    if ((uintptr_t)entry->packed.data - (uintptr_t)choice->image.data <= choice->image.size)
        return true;
    /* It lies in a decompressed bundle, which is gone after the walk. */
    buffer_clear(choice->storage);
    buffer_append(choice->storage, entry->packed.data, entry->packed.size);
    choice->best.packed = buffer_bytes(choice->storage);
    return !choice->storage->failed || error_no_memory(error);
}

bool code_unpack_for(struct bytes image, const char *architecture, struct buffer *storage,
                     struct bytes *object, struct error *error)
{
    struct choice choice = {.image = image, .device = architecture ?: "", .storage = storage};
    if (!code_walk(image, consider, &choice, error))
        return false;
    if (!choice.found)
        return error_set(error, "it holds no device code");
    return code_unpack(&choice.best, storage, object, error);
}
