/* The files of a dump, and its index for programs and for people. */
#include <ctype.h>
#include <stdarg.h>

#include "cli/dump/dump.h"

struct file_name dump_file_name(const char *format, ...)
{
    struct file_name name;
    va_list values;
    va_start(values, format);
    vsnprintf(name.text, sizeof name.text, format, values);
    va_end(values);
    for (char *c = name.text; *c; c++)
        if ((uint8_t)*c >= 0x80 || (!isalnum(*c) && !strchr(".+-", *c)))
            *c = '_';
    return name;
}

FILE *dump_create_file(const struct dump *dump, const char *name, struct error *error)
{
    char path[PATH_MAX];
    if (!path_format(path, error, "%s/%s", dump->folder, name))
        return NULL;
    FILE *file = fopen(path, "we");
    if (!file)
        error_format_errno(error, "%s", path);
    return file;
}

bool dump_close_file(const struct dump *dump, const char *name, FILE *file, struct error *error)
{
    if (!file)
        return false;
    bool failed = ferror(file);
    return (fclose(file) == 0 && !failed) || error_set_errno(error, "%s/%s", dump->folder, name);
}

bool dump_write_file(const struct dump *dump, const char *name, struct bytes contents,
                     struct error *error)
{
    char path[PATH_MAX];
    return path_format(path, error, "%s/%s", dump->folder, name) &&
           file_write(path, contents, error);
}

bool dump_open(struct dump *dump, const char *input, const char *folder, bool only_arrays,
               struct error *error)
{
    *dump = (struct dump){.input = input, .only_arrays = only_arrays};
    return path_format(dump->folder, error, "%s", folder) && folder_create(folder, error) &&
           (dump->json = dump_create_file(dump, "index.json", error)) &&
           fputs("{\"code\": [", dump->json) >= 0 &&
           (only_arrays || (dump->text = dump_create_file(dump, "index.txt", error)));
}

static void print_field(FILE *file, const char *before, json_t *object, const char *key)
{
    json_t *value = json_object_get(object, key);
    if (!value || json_is_false(value))
        return;
    fputs(before, file);
    if (json_is_string(value))
        text_print_safe(file, json_string_value(value));
    else if (json_is_integer(value))
        fprintf(file, "%lld", json_integer_value(value));
}

#define each_in(item, object, key)                                                                 \
    for (size_t i_ = 0; ((item) = json_array_get(json_object_get(object, key), i_)); i_++)

static void print_argument(FILE *file, const char *indent, json_t *argument)
{
    fputs(indent, file);
    print_field(file, "offset ", argument, "offset");
    print_field(file, ", size ", argument, "size");
    fputc(':', file);
    print_field(file, " ", argument, json_object_get(argument, "type") ? "type" : "kind");
    print_field(file, " ", argument, "name");
    fputc('\n', file);
}

static void print_kernels(FILE *file, json_t *owner)
{
    json_t *kernel, *argument, *member;
    each_in (kernel, owner, "kernels") {
        print_field(file, "    kernel ", kernel, "kernel");
        fputs(json_object_get(kernel, "arguments") ? "\n" : " (layout unknown)\n", file);
        each_in (argument, kernel, "arguments") {
            print_argument(file, "      ", argument);
            each_in (member, argument, "members")
                print_argument(file, "        ", member);
        }
    }
}

static void print_item(FILE *file, json_t *item)
{
    print_field(file, "", item, "name");
    print_field(file, ", ", item, "format");
    print_field(file, ", from ", item, "origin");
    print_field(file, ", compiled from ", item, "source");
    print_field(file, ", options ", item, "options");
    print_field(file, ", the same as ", item, "same_as");
    print_field(file, ", log in ", item, "log");
    print_field(file, ", kept in ", item, "file");
    fputc('\n', file);
    json_t *object, *variable;
    each_in (object, item, "objects") {
        print_field(file, "  ", object, "file");
        print_field(file, ": ", object, "format");
        print_field(file, " for ", object, "architecture");
        print_field(file, ", named ", object, "name");
        fputc('\n', file);
        print_kernels(file, object);
        each_in (variable, object, "variables") {
            print_field(file, "    variable ", variable, "variable");
            print_field(file, ", size ", variable, "size");
            print_field(file, ", constant", variable, "constant");
            fputc('\n', file);
        }
    }
    print_kernels(file, item);
}

void dump_list(struct dump *dump, json_t *item)
{
    print_item(dump->text, item);
    fputs(dump->listed++ ? ",\n" : "\n", dump->json);
    json_dumpf(item, dump->json, JSON_COMPACT);
    json_decref(item);
}

bool dump_close(struct dump *dump, json_t *launch, struct error *error)
{
    if (dump->json) {
        fputs(launch ? "\n],\n\"launch\": " : "\n]", dump->json);
        if (launch)
            json_dumpf(launch, dump->json, JSON_INDENT(1));
        fputs("}\n", dump->json);
    }
    json_decref(launch);
    bool closed = dump_close_file(dump, "index.json", dump->json, error);
    return (dump->only_arrays || dump_close_file(dump, "index.txt", dump->text, error)) && closed;
}
