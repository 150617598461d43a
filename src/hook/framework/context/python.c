#include "hook/framework/context/python.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/map.h"
#include "capture/capture.h"
#include "hook/framework/context/inductor.h"

PYTHON const char PyTuple_Type[];

enum {
    MAX_FRAMES = 512,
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

/* A code object may be freed and its address used again, so its parts count too. */
static uint64_t code_key(uint64_t code)
{
    uint64_t first_line = *(const uint32_t *)(code + layout->code_first_line);
    return map_mix(map_mix(code + (first_line << 47), python_word(code + layout->code_file)),
                   python_word(code + layout->code_name) * 3 +
                       python_word(code + layout->code_lines));
}

static const struct code *describe(uint64_t code)
{
    static const struct code unknown = {.file = ""};
    static struct map known;
    if (!code)
        return &unknown;
    struct code *described = map_get_pointer(&known, code_key(code));
    if (described)
        return described;
    described = malloc(sizeof *described);
    if (!described || !map_put_pointer(&known, code_key(code), described)) {
        free(described);
        return &unknown;
    }
    const char *file = keep_string(python_word(code + layout->code_file));
    const char *function = keep_string(python_word(code + layout->code_name));
    *described = (struct code){file, author_of(file, function),
                               strcmp(function, "_wrapped_call_impl") == 0 &&
                                   strstr(file, "/nn/modules/module.py")};
    return described;
}

static uint32_t line_of(uint64_t frame)
{
    static struct map known;
    uint64_t code = python_code(frame), key = map_mix(code_key(code), python_position(frame));
    uint32_t line = (uint32_t)map_get(&known, key);
    if (!line && (line = (uint32_t)MAX(stack_python_line(layout, frame, code), 0)))
        map_put(&known, key, line);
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
    for (int depth = 0; frame && frame != outside && depth < MAX_FRAMES; depth++) {
        const struct code *code = describe(python_code(frame));
        if (code->author > best) {
            best = code->author;
            chosen = frame;
            origin.site.file = code->file;
            origin.is_users_own_call = best == AUTHOR_USER && depth == 0;
        }
        if (code->author == AUTHOR_INDUCTOR && !origin.fused)
            origin.fused = inductor_operators_at(code->file, line_of(frame));
        if (code->calls_module && !origin.module)
            origin.module = users_module(python_variable(frame, 0));
        if (origin.module && best == AUTHOR_USER)
            break;
        frame = python_caller(frame);
    }
    origin.site.line = chosen ? line_of(chosen) : 0;
    origin.is_users_line = best == AUTHOR_USER;
    return origin;
}
