#include "code/reading/signature.h"

#include "base/map.h"
#include "code/reading/debug_info.h"
#include "code/reading/describer.h"

struct code_signatures {
    struct tape_reader *reader;
    struct map describers; /* by module and device */
    struct map known;      /* by kernel */
    struct pool pool;
};

const char *code_evidence_name(enum code_evidence evidence)
{
    static const char *const names[] = {
        [CODE_FROM_NOTHING] = "",          [CODE_FROM_RUNTIME] = "runtime",
        [CODE_FROM_METADATA] = "metadata", [CODE_FROM_MANGLED_NAME] = "mangled name",
        [CODE_FROM_SPIRV] = "SPIR-V",      [CODE_FROM_DWARF] = "DWARF",
        [CODE_FROM_SOURCE] = "source",     [CODE_FROM_GENERATED_NAME] = "generated name",
    };
    return names[evidence];
}

const struct code_argument *code_signature_at(const struct code_signature *signature,
                                              uint32_t position)
{
    for (uint32_t i = 0; i < signature->argument_count; i++) {
        const struct code_argument *argument = &signature->arguments[i];
        for (uint32_t j = 0; j < argument->member_count; j++)
            if (argument->members[j].offset == position)
                return &argument->members[j];
        if (argument->offset == position && argument->size)
            return argument;
    }
    return NULL;
}

struct code_signatures *code_signatures_open(struct tape_reader *reader)
{
    struct code_signatures *signatures = malloc(sizeof *signatures);
    if (signatures)
        *signatures = (struct code_signatures){reader, .pool.budget = GIB};
    return signatures;
}

void code_signatures_close(struct code_signatures *signatures)
{
    if (!signatures)
        return;
    for (struct map_entry *entry = NULL; (entry = map_next(&signatures->describers, entry));)
        describer_free(entry->pointer);
    map_free(&signatures->describers);
    map_free(&signatures->known);
    pool_free(&signatures->pool);
    free(signatures);
}

static void read_module(struct describer *describer, struct tape_reader *reader,
                        const struct tape_module *module, const struct tape_device *device)
{
    const char *architecture = device ? device->architecture : NULL;
    struct buffer image = {0}, storage = {0};
    struct bytes object = {0};
    if (!module->image.key || !tape_read_blob(reader, module->image, &image, NULL) ||
        !code_unpack_for(buffer_bytes(&image), architecture, &storage, &object, NULL))
        object = (struct bytes){0};
    enum code_format format = code_format_of(object);
    describer->debug_info = debug_info_open(object);
    if (object.size && format != CODE_CUBIN) /* which tells no more than the tape's layout */
        describer->index =
            code_index_read(buffer_bytes(&image), architecture, CODE_KERNELS | CODE_MEMBERS, NULL);
    describer_read_source(describer, reader, module,
                          format == CODE_SOURCE ? object : (struct bytes){0});
    buffer_free(&image);
    buffer_free(&storage);
}

static struct describer *describer_for(struct code_signatures *signatures, uint32_t module_id,
                                       uint32_t device)
{
    uint64_t key = (uint64_t)module_id << 32 | device;
    struct describer *describer = map_get_pointer(&signatures->describers, key);
    if (describer)
        return describer;
    describer = pool_take(&signatures->pool, sizeof *describer);
    if (!describer || !map_put_pointer(&signatures->describers, key, describer))
        return NULL;
    const struct tape_module *module = tape_module(signatures->reader, module_id);
    if (module)
        read_module(describer, signatures->reader, module, tape_device(signatures->reader, device));
    return describer;
}

const struct code_signature *code_signatures_get(struct code_signatures *signatures,
                                                 uint32_t kernel, uint32_t device)
{
    static const struct code_signature nothing;
    const struct code_signature *signature = map_get_pointer(&signatures->known, kernel);
    if (signature)
        return signature;
    const struct tape_kernel *layout = tape_kernel(signatures->reader, kernel);
    struct describer *describer = layout ? describer_for(signatures, layout->module, device) : NULL;
    signature = describer ? describer_describe(describer, layout, &signatures->pool) : NULL;
    if (signature)
        map_put_pointer(&signatures->known, kernel, (void *)signature);
    return signature ?: &nothing;
}
