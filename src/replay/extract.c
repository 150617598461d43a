#include <ctype.h>

#include "base/file.h"
#include "code/container.h"
#include "replay/reproducer.h"

extern const char template_compile_c[], template_cuda_c[], template_hip_c[], template_main_c[],
    template_opencl_c[], template_reproducer_h[], template_rules_mk[], template_support_c[],
    template_textures_c[];

static const struct runtime_template {
    const char *runtime;
    const char *text;
    const char *compiler; /* that its reproducers can call, or null if the runtime takes source */
    const char *textures; /* the flags for textures.c, or null if its images need none of that */
} runtime_templates[] = {
    {"cuda", template_cuda_c, "nvrtc", "-DTEXTURES"},
    {"hip", template_hip_c, "hiprtc", "-DTEXTURES -DHIP"},
    {"opencl", template_opencl_c, NULL, NULL},
};

static bool write_file(const struct reproducer *reproducer, const char *name, struct bytes contents,
                       struct error *error)
{
    char path[PATH_MAX];
    return path_format(path, error, "%s/%s", reproducer->output.draft, name) &&
           file_write(path, contents, error);
}

static bool make_folder(const struct reproducer *reproducer, const char *name, struct error *error)
{
    char path[PATH_MAX];
    return path_format(path, error, "%s/%s", reproducer->output.draft, name) &&
           folder_create(path, error);
}

static bool list_file(struct reproducer *reproducer, const char *path, const char *holds,
                      uint64_t size, struct error *error)
{
    struct extracted_file file = {.size = size};
    struct buffer safe = {0};
    text_append_safe(&safe, bytes_of_text(holds), false);
    int room = (int)MIN(safe.size, sizeof file.holds - sizeof "...");
    while (room > 0 && (safe.data[room] & 0xc0) == 0x80)
        room--;
    snprintf(file.holds, sizeof file.holds, "%.*s%s", room, safe.data ? (char *)safe.data : "",
             (size_t)room < safe.size ? "..." : "");
    buffer_free(&safe);
    snprintf(file.path, sizeof file.path, "%s", path);
    reproducer->extraction->total_size += size;
    return array_push(&reproducer->extraction->files, file) || error_no_memory(error);
}

static bool write_module(struct reproducer *reproducer, const struct runtime_template *runtime,
                         struct buffer *image, struct error *error)
{
    if (!tape_read_blob(reproducer->stored.view.reader, reproducer->module->image, image, error))
        return false;
    enum code_format format = code_format_of(buffer_bytes(image));
    bool is_source = format == CODE_SOURCE && !runtime->compiler;
    snprintf(reproducer->module_path, sizeof reproducer->module_path, "kernel.%s",
             is_source ? "cl" : code_format_extension(format));
    if (is_source || format == CODE_PTX)
        strcpy(reproducer->extraction->editable, reproducer->module_path);
    return write_file(reproducer, reproducer->module_path, buffer_bytes(image), error) &&
           list_file(reproducer, reproducer->module_path,
                     is_source ? "the source of the kernel's program"
                               : "the code of the kernel, and of the others in its module",
                     image->size, error);
}

/* The checksum of template/support.c. */
static uint64_t source_checksum(struct bytes text)
{
    uint64_t sum = 0xcbf29ce484222325;
    for (size_t i = 0; i < text.size; i++)
        sum = (sum ^ text.data[i]) * 0x100000001b3;
    return sum;
}

static bool write_source(struct reproducer *reproducer, uint32_t index, struct buffer *text,
                         struct error *error)
{
    const struct tape_named_blob *file = &reproducer->source->files[index];
    struct reproducer_source source = {.name = file->name};
    int prefix = snprintf(source.path, sizeof source.path, "source/%u-", index);
    snprintf(source.path + prefix, sizeof source.path - prefix, "%s",
             *basename(file->name) ? basename(file->name) : "program");
    for (char *letter = source.path + prefix; *letter; letter++)
        if (!isalnum((unsigned char)*letter) && *letter != '.' && *letter != '-')
            *letter = '_';
    if (index == 0)
        strcpy(reproducer->extraction->editable, source.path);
    if (!tape_read_blob(reproducer->stored.view.reader, file->blob, text, error))
        return false;
    source.checksum = source_checksum(buffer_bytes(text));
    return (array_push(&reproducer->sources, source) || error_no_memory(error)) &&
           write_file(reproducer, source.path, buffer_bytes(text), error) &&
           list_file(reproducer, source.path, index ? "a header of that source" : "its source",
                     text->size, error);
}

static bool write_sources(struct reproducer *reproducer, const struct runtime_template *runtime,
                          struct buffer *text, struct error *error)
{
    const struct tape_source *source =
        tape_source(reproducer->stored.view.reader, reproducer->module->source);
    if (!source || !source->file_count || !runtime->compiler ||
        strncasecmp(source->compiler, runtime->compiler, strlen(runtime->compiler)) != 0)
        return true;
    reproducer->source = source;
    bool written = make_folder(reproducer, "source", error) &&
                   write_file(reproducer, "compile.c", bytes_of_text(template_compile_c), error);
    for (uint32_t i = 0; written && i < source->file_count; i++)
        written = write_source(reproducer, i, text, error);
    return written;
}

static void describe_block(struct reproducer *reproducer, const struct stored_launch_block *block,
                           struct buffer *text)
{
    const struct tape_launch *launch = &reproducer->stored.op->launch;
    uint64_t size = 0;
    array_each (piece, &reproducer->stored.pieces)
        if (piece->snapshot->allocation == block->allocation->id)
            size += span_size(piece->snapshot->span);
    buffer_clear(text);
    buffer_printf(text, "%s of memory", text_size(size).text);
    if (tape_is_variable(block->allocation))
        buffer_printf(text, ", the variable %s", block->allocation->name);
    for (uint32_t i = 0; i < launch->pointer_count; i++) {
        if (launch->pointers[i].allocation == block->allocation->id) {
            buffer_printf(text,
                          launch->pointers[i].flags & TAPE_POINTER_INDIRECT ? ", through " : ", ");
            reproducer_name_pointer(reproducer, launch->pointers[i].position, text);
        }
    }
}

static bool write_block(struct reproducer *reproducer, const struct stored_launch_block *block,
                        struct buffer *text, struct error *error)
{
    char name[32], path[PATH_MAX];
    snprintf(name, sizeof name, "data/%td.bin", block - reproducer->stored.blocks.items);
    if (!make_folder(reproducer, "data", error) ||
        !path_format(path, error, "%s/%s", reproducer->output.draft, name))
        return false;
    FILE *file = fopen(path, "wbe");
    if (!file)
        return error_set_errno(error, "%s", path);
    bool read = reproducer_write_data(reproducer, block, file, error);
    uint64_t size = (uint64_t)ftello(file);
    bool failed = ferror(file);
    if (fclose(file) != 0 || failed)
        return error_set_errno(error, "%s", path);
    describe_block(reproducer, block, text);
    return read && list_file(reproducer, name, (const char *)text->data, size, error);
}

static void compose_makefile(struct reproducer *reproducer, const char *compiler,
                             const char *textures, struct buffer *text)
{
    if (reproducer->options->runs)
        buffer_printf(text, "RUNS = %u\n", reproducer->options->runs);
    if (reproducer->source)
        buffer_printf(text, "DEFINES = -DCOMPILER='\"%s\"'\n", compiler);
    if (textures)
        buffer_printf(text, "DEFINES += %s\n", textures);
    buffer_printf(text, "%s", template_rules_mk);
}

/* Writes generated text, and clears it. */
static bool write_text(const struct reproducer *reproducer, const char *name, struct buffer *text,
                       struct error *error)
{
    bool written = text->failed ? error_no_memory(error)
                                : write_file(reproducer, name, buffer_bytes(text), error);
    buffer_clear(text);
    return written;
}

static bool write_program(struct reproducer *reproducer, const struct runtime_template *runtime,
                          struct buffer *text, struct error *error)
{
    const char *const fixed[][2] = {{"main.c", template_main_c},
                                    {"reproducer.h", template_reproducer_h},
                                    {"runtime.c", runtime->text},
                                    {"support.c", template_support_c}};
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        if (!write_file(reproducer, fixed[i][0], bytes_of_text(fixed[i][1]), error))
            return false;
    buffer_clear(text);
    reproducer_describe_launch(reproducer, text);
    if (!write_text(reproducer, "launch.c", text, error))
        return false;
    reproducer_explain(reproducer, text);
    if (!write_text(reproducer, "README.md", text, error))
        return false;
    const char *textures = reproducer->images.list.count ? runtime->textures : NULL;
    if (textures &&
        !write_file(reproducer, "textures.c", bytes_of_text(template_textures_c), error))
        return false;
    compose_makefile(reproducer, runtime->compiler, textures, text);
    return write_text(reproducer, "Makefile", text, error);
}

static const char *const symptoms[] = {
    [SYMPTOM_AS_RECORDED] = "the kernel gives the recorded result",
    [SYMPTOM_VARIES] = "equal inputs give different results",
    [SYMPTOM_NAN] = "the kernel writes its first NaN",
};

static int compare_blocks(const void *a, const void *b)
{
    uint64_t left = ((const struct stored_launch_block *)a)->allocation->address;
    uint64_t right = ((const struct stored_launch_block *)b)->allocation->address;
    return (left > right) - (left < right);
}

static const struct runtime_template *open_launch(struct reproducer *reproducer,
                                                  const struct tape *tape, struct error *error)
{
    struct stored_launch *stored = &reproducer->stored;
    if (!stored_launch_open(stored, tape, reproducer->options->process, reproducer->options->launch,
                            NULL, error) ||
        !launch_images_list(&reproducer->images, stored->view.reader, &stored->op->launch, error))
        return NULL;
    array_sort(&stored->blocks, compare_blocks);
    reproducer->extraction->faults = !stored->finished;
    if (reproducer->options->zeroed_count || reproducer->options->symptom)
        reproducer->extraction->shrunk_for =
            stored->finished ? symptoms[reproducer->options->symptom] : "the kernel faults";
    reproducer->module = tape_module(stored->view.reader, stored->kernel->module);
    if (!reproducer->module || !reproducer->module->image.key) {
        error_format(error, "the tape lacks the code of %s", stored->kernel->symbol);
        return NULL;
    }
    for (size_t i = 0; i < COUNT_OF(runtime_templates); i++)
        if (strcmp(runtime_templates[i].runtime, stored->device->runtime) == 0)
            return &runtime_templates[i];
    error_format(error, "there is no reproducer for the runtime \"%s\"", stored->device->runtime);
    return NULL;
}

bool extract_launch(const struct tape *tape, const struct extract_options *options,
                    struct extraction *extraction, struct error *error)
{
    *extraction = (struct extraction){0};
    struct reproducer reproducer = {.options = options, .extraction = extraction};
    struct buffer scratch = {0};
    const struct runtime_template *runtime = open_launch(&reproducer, tape, error);
    bool written = (runtime || error_prefix(error, "%s", tape_path(tape))) &&
                   output_begin_folder(&reproducer.output, options->folder, error) &&
                   write_module(&reproducer, runtime, &scratch, error) &&
                   write_sources(&reproducer, runtime, &scratch, error);
    array_each (block, &reproducer.stored.blocks)
        if (written && reproducer_has_data(&reproducer, block))
            written = write_block(&reproducer, block, &scratch, error);
    written = written && write_program(&reproducer, runtime, &scratch, error);
    written = output_end(&reproducer.output, written, error);
    buffer_free(&scratch);
    array_free(&reproducer.sources);
    launch_images_close(&reproducer.images);
    stored_launch_close(&reproducer.stored);
    return written;
}

void extraction_free(struct extraction *extraction)
{
    array_free(&extraction->files);
}
