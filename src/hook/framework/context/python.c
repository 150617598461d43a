#include "hook/framework/context/python.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/map.h"
#include "capture/capture.h"
#include "hook/framework/context/inductor.h"

PYTHON const char PyTuple_Type[];

enum {
    MAX_FRAMES = 512,
    MOST_HASHED = 240,
    TYPE_NAME = 24,
    TYPE_BASE = 256,
};

/* Whose code a frame runs. A line is taken from the best kind on the stack. */
enum author {
    AUTHOR_MACHINE, /* generated, or part of the interpreter */
    AUTHOR_INDUCTOR,
    AUTHOR_PYTORCH,
    AUTHOR_PACKAGE,
    AUTHOR_USER,
};

struct code {
    const char *file;
    enum author author;
    bool calls_module; /* its first argument */
    uint64_t contents; /* a hash */
    struct map lines;  /* by position */
};

static const struct python_layout *_Atomic layout;

static bool find_layout(void)
{
    static atomic_bool is_unknown;
    if (is_unknown)
        return false;
    layout = stack_python_layout();
    if (!layout && !atomic_exchange(&is_unknown, true))
        capture_note("This version of Python is unknown to kerntape, so operations have no module "
                     "or source line.");
    return layout;
}

struct python_place python_here(void)
{
    if (!Py_IsInitialized || !Py_IsInitialized() || (!layout && !find_layout()))
        return (struct python_place){0};
    uint64_t thread = (uintptr_t)PyGILState_GetThisThreadState();
    uint64_t frame = thread ? python_word(thread + layout->thread_frame) : 0;
    if (frame && layout->c_frame_frame >= 0)
        frame = python_word(frame + layout->c_frame_frame);
    return (struct python_place){frame, frame ? python_position(frame) : 0};
}

uint64_t python_caller(uint64_t frame)
{
    return python_word(frame + layout->frame_previous);
}

/* An entry from C has a frame with no code. */
uint64_t python_code(uint64_t frame)
{
    uint64_t code = python_untagged(python_word(frame + layout->frame_code));
    return code && python_word(code + PYTHON_OBJECT_TYPE) == (uintptr_t)PyCode_Type ? code : 0;
}

uint64_t python_position(uint64_t frame)
{
    uint64_t position = python_word(frame + layout->frame_position);
    return layout->code_instructions ? position : (uint32_t)position;
}

uint32_t python_variable_count(uint64_t frame)
{
    uint64_t code = python_code(frame);
    return code ? *(const uint32_t *)(code + layout->code_local_count) : 0;
}

uint64_t python_variable(uint64_t frame, uint32_t index)
{
    if (index >= python_variable_count(frame))
        return 0;
    uint64_t reference = python_word(frame + layout->frame_locals + index * sizeof reference);
    bool is_integer = (reference & 3) == 3;
    return is_integer ? 0 : python_untagged(reference);
}

const uint64_t *python_tuple_items(uint64_t object, size_t *count)
{
    bool is_tuple = object && python_word(object + PYTHON_OBJECT_TYPE) == (uintptr_t)PyTuple_Type;
    *count = is_tuple ? python_word(object + PYTHON_OBJECT_LENGTH) : 0;
    return (const uint64_t *)(object + layout->tuple_items);
}

uint64_t python_base_named(uint64_t object, const char *name)
{
    uint64_t type = object ? python_word(object + PYTHON_OBJECT_TYPE) : 0;
    while (type && strcmp((const char *)python_word(type + TYPE_NAME), name) != 0)
        type = python_word(type + TYPE_BASE);
    return type;
}

const char *python_class_name(uint64_t object)
{
    return (const char *)python_word(python_word(object + PYTHON_OBJECT_TYPE) + TYPE_NAME);
}

static const char *keep_string(uint64_t string)
{
    struct buffer text = {0};
    stack_python_append_string(layout, string, &text);
    const char *kept = context_keep(buffer_bytes(&text));
    buffer_free(&text);
    return kept;
}

static enum author author_of(const char *file, const char *function)
{
    if (inductor_wrote(file))
        return AUTHOR_INDUCTOR;
    if (context_is_installed(bytes_of_text(file)))
        return strstr(file, "-packages/torch/") ? AUTHOR_PYTORCH : AUTHOR_PACKAGE;
    /* `python -c` has this name, but so have the functions that libraries make with exec. */
    if (strcmp(file, "<string>") == 0)
        return strcmp(function, "<module>") == 0 ? AUTHOR_USER : AUTHOR_MACHINE;
    bool is_typed = strncmp(file, "<stdin", 6) == 0 || strstr(file, "python-input-");
    return *file && (*file != '<' || is_typed) ? AUTHOR_USER : AUTHOR_MACHINE;
}

static uint64_t hash_of_start(uint64_t object, int data)
{
    uint64_t length = python_word(object + PYTHON_OBJECT_LENGTH);
    return length +
           tape_blob_of(bytes_of((const void *)(object + data), MIN(length, MOST_HASHED))).key;
}

/* What exec compiles is soon freed, and the next code is likely to get the same addresses. */
static bool is_same_code(const struct code *described, uint64_t code, uint64_t *contents)
{
    if (described->author == AUTHOR_PYTORCH || described->author == AUTHOR_PACKAGE)
        return true;
    *contents = map_mix(hash_of_start(python_word(code + layout->code_file), layout->string_data),
                        hash_of_start(python_word(code + layout->code_lines), PYTHON_BYTES_DATA));
    return described->file && described->contents == *contents;
}

static struct code *describe(uint64_t code)
{
    static struct code unknown = {.file = ""};
    static struct map known;
    if (!code)
        return &unknown;
    uint64_t first_line = *(const uint32_t *)(code + layout->code_first_line), contents = 0;
    uint64_t file = python_word(code + layout->code_file);
    uint64_t key =
        map_mix(map_mix(code + (first_line << 47), file), python_word(code + layout->code_lines));
    struct code *described = context_entry(&known, key, sizeof *described);
    if (!described || is_same_code(described, code, &contents))
        return described ?: &unknown;
    const char *function = keep_string(python_word(code + layout->code_name));
    map_free(&described->lines);
    described->contents = contents;
    described->file = keep_string(file);
    described->author = author_of(described->file, function);
    described->calls_module = strcmp(function, "_wrapped_call_impl") == 0 &&
                              strstr(described->file, "/nn/modules/module.py");
    return described;
}

static uint32_t line_of(struct code *code, uint64_t frame)
{
    uint32_t line = (uint32_t)map_get(&code->lines, python_position(frame));
    if (!line && (line = (uint32_t)MAX(stack_python_line(layout, frame, python_code(frame)), 0)))
        map_put(&code->lines, python_position(frame), line);
    return line;
}

/* torch.compile runs what it has traced as a module of its own making. */
static uint64_t users_module(uint64_t module)
{
    return module && !strstr(python_class_name(module), "GraphModule") ? module : 0;
}

struct python_origin python_origin(uint64_t frame, uint64_t outside)
{
    struct python_origin origin = {0};
    enum author best = AUTHOR_INDUCTOR;
    uint64_t chosen = 0;
    struct code *chosen_code = NULL;
    for (int depth = 0; frame && frame != outside && depth < MAX_FRAMES; depth++) {
        struct code *code = describe(python_code(frame));
        if (code->author > best) {
            best = code->author;
            chosen = frame;
            chosen_code = code;
            origin.site.file = code->file;
            origin.is_users_own_call = best == AUTHOR_USER && depth == 0;
        }
        if (code->author == AUTHOR_INDUCTOR && !origin.fused)
            origin.fused = inductor_operators_at(code->file, line_of(code, frame));
        if (code->calls_module && !origin.module)
            origin.module = users_module(python_variable(frame, 0));
        if (origin.module && best == AUTHOR_USER)
            break;
        frame = python_caller(frame);
    }
    origin.site.line = chosen ? line_of(chosen_code, chosen) : 0;
    origin.is_users_line = best == AUTHOR_USER;
    return origin;
}
