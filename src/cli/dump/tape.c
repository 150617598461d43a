/* One process's call log, modules and run-time sources. */
#include "cli/dump/dump.h"
#include "tape/calls.h"

struct process_dump {
    struct dump *dump;
    struct view *view;
    ARRAY(struct tape_event) code; /* modules and sources, in order */
    struct map first_kernel;       /* of each module */
    struct map next_kernel;        /* of each kernel, in its module */
    json_t *written;               /* by each image's key, what was made of it */
    size_t role_counts[TAPE_MODULE_LINK_OUTPUT + 1];
    struct buffer contents;
};

static bool write_log(struct dump *dump, const struct view *view, struct error *error)
{
    struct call_reader *calls = call_reader_open(tape_reader_log(view->reader), error);
    FILE *file = calls ? dump_create_file(dump, "log.txt", error) : NULL;
    enum read_status status = READ_FAILED;
    struct buffer line = {0};
    for (struct tape_call call; file && (status = call_next(calls, &call, error)) == READ_ITEM;) {
        buffer_clear(&line);
        call_print_line(&line, &call, view->process->start_time);
        fwrite(line.data, 1, line.size, file);
        dump->calls += !call.untraced;
    }
    buffer_free(&line);
    if (calls)
        call_reader_close(calls);
    return dump_close_file(dump, "log.txt", file, error) && status == READ_END;
}

static bool write_compiler_log(struct dump *dump, const char *stem, const char *log, json_t *item,
                               struct error *error)
{
    if (!*log)
        return true;
    struct file_name name = dump_file_name("%s.log", stem);
    json_put_text(item, "log", name.text);
    return dump_write_file(dump, name.text, bytes_of_text(log), error);
}

/* A tape that reached its size limit goes on without its blobs. */
static bool read_blob(struct process_dump *process, struct tape_blob blob, struct error *error)
{
    buffer_clear(&process->contents);
    return !blob.key || tape_read_blob(process->view->reader, blob, &process->contents, error);
}

static bool write_source(struct process_dump *process, const struct tape_source *source,
                         json_t *item, struct error *error)
{
    struct file_name stem = dump_file_name("source_%04u", source->id);
    json_put_text(item, "name", stem.text);
    json_put_text(item, "role", "source");
    json_put_text(item, "origin", source->compiler);
    struct buffer options = {0};
    for (uint32_t i = 0; i < source->option_count; i++)
        buffer_printf(&options, "%s%s", i ? " " : "", source->options[i]);
    json_put_text(item, "options", options.size ? (const char *)options.data : "");
    buffer_free(&options);
    json_t *files = json_array();
    json_put(item, "objects", files);
    for (uint32_t i = 0; i < source->file_count; i++) {
        const char *given = source->files[i].name;
        struct file_name name = dump_file_name("%s_%02u_%.100s", stem.text, i + 1,
                                               *basename(given) ? basename(given) : "program");
        json_t *file = json_pack("{ssss}", "file", name.text, "format", "source");
        json_put_text(file, "name", given);
        json_array_append_new(files, file);
        if (!read_blob(process, source->files[i].blob, error) ||
            !dump_write_file(process->dump, name.text, buffer_bytes(&process->contents), error))
            return false;
    }
    return write_compiler_log(process->dump, stem.text, source->log, item, error);
}

/* Where the image lists no kernels, as source does not, those that the runtime described. */
static void list_known_kernels(struct process_dump *process, uint32_t module, json_t *item)
{
    json_t *kernels = json_array();
    for (uint32_t id = (uint32_t)map_get(&process->first_kernel, module); id;
         id = (uint32_t)map_get(&process->next_kernel, id))
        json_array_append_new(
            kernels, dump_kernel_json(tape_kernel(process->view->reader, id),
                                      code_signatures_get(process->view->signatures, id, 0)));
    process->dump->kernels += json_array_size(kernels);
    json_put(item, "kernels", kernels);
}

static bool write_image(struct process_dump *process, const struct tape_module *module,
                        const char *stem, json_t *item, struct error *error)
{
    struct dump *dump = process->dump;
    struct file_name key = dump_file_name("%lx", module->image.key);
    json_t *first = json_object_get(process->written, key.text);
    if (first) {
        json_put(item, "same_as", json_incref(json_object_get(first, "name")));
    } else if (module->image.key) {
        if (!read_blob(process, module->image, error))
            return false;
        size_t kernels = dump->kernels;
        describer_read_source(&dump->describer, process->view->reader, module, (struct bytes){0});
        bool written = dump_image(dump, stem, buffer_bytes(&process->contents), true, item, error);
        describer_free(&dump->describer);
        if (!written)
            return false;
        first = json_pack("{sssb}", "name", stem, "lists_kernels", dump->kernels > kernels);
        json_put(process->written, key.text, first);
    }
    if (!json_is_true(json_object_get(first, "lists_kernels")) && module->id)
        list_known_kernels(process, module->id, item);
    return true;
}

static bool write_module(struct process_dump *process, const struct tape_module *module,
                         json_t *item, struct error *error)
{
    static const char *const roles[] = {
        [TAPE_MODULE_LOADED] = "module",
        [TAPE_MODULE_FAILED] = "failed",
        [TAPE_MODULE_LINK_INPUT] = "link_input",
        [TAPE_MODULE_LINK_OUTPUT] = "link_output",
    };
    size_t role = module->role < COUNT_OF(roles) ? module->role : TAPE_MODULE_FAILED;
    struct file_name stem = dump_file_name("%s_%04zu", roles[role], ++process->role_counts[role]);
    json_put_text(item, "name", stem.text);
    json_put_text(item, "role", roles[role]);
    json_put_text(item, "origin", module->origin);
    json_put_text(item, "options", module->options);
    if (module->source)
        json_put_text(item, "source", dump_file_name("source_%04u", module->source).text);
    return write_compiler_log(process->dump, stem.text, module->log, item, error) &&
           write_image(process, module, stem.text, item, error);
}

static bool read_code(struct process_dump *process, struct error *error)
{
    struct tape_event event;
    enum read_status status;
    while ((status = tape_next(process->view->reader, &event, error)) == READ_ITEM)
        if ((event.type == TAPE_EVENT_MODULE || event.type == TAPE_EVENT_SOURCE) &&
            !array_push(&process->code, event))
            return error_no_memory(error);
    uint32_t count = 0;
    while (tape_kernel(process->view->reader, count + 1))
        count++;
    for (uint32_t id = count; id > 0; id--) {
        uint32_t module = tape_kernel(process->view->reader, id)->module;
        uint64_t next = map_get(&process->first_kernel, module);
        if ((next && !map_put(&process->next_kernel, id, next)) ||
            !map_put(&process->first_kernel, module, id))
            return error_no_memory(error);
    }
    return status == READ_END;
}

bool dump_process(struct dump *dump, struct view *view, struct error *error)
{
    struct process_dump process = {dump, view, .written = json_object()};
    /* What precedes damage to the log is still worth having. */
    struct error damage;
    bool whole = read_code(&process, &damage), written = true;
    for (size_t i = 0; written && i < process.code.count; i++) {
        const struct tape_event *event = &process.code.items[i];
        json_t *item = json_object();
        written = event->type == TAPE_EVENT_SOURCE
                      ? write_source(&process, event->source, item, error)
                      : write_module(&process, event->module, item, error);
        dump_list(dump, item);
    }
    array_free(&process.code);
    map_free(&process.first_kernel);
    map_free(&process.next_kernel);
    json_decref(process.written);
    buffer_free(&process.contents);
    return written && write_log(dump, view, error) &&
           (whole || error_set(error, "%s", damage.message));
}
