#include "hook/framework/context/xla.h"

#include <stdlib.h>

#include "base/map.h"
#include "capture/capture.h"
#include "hook/framework/context/hlo.h"

#define MODULE_TITLE "XlaModule:#"
#define INSTRUCTION_TITLE "Thunk:#"

enum {
    MAX_DEPTH = 16,
    MAX_TEXTS = 3,
};

/* What the ranges that are open on a thread say, up to one of them. */
struct annotation {
    const char *function, *common_frames;
    const struct hlo_instruction *instruction;
};

static struct map handles;
static HOOK_THREAD_LOCAL size_t depth;
static __thread struct annotation open[MAX_DEPTH];

const char *xla_register(const char *text)
{
    context_lock();
    const char *handle = hlo_keep(text);
    map_put(&handles, (uintptr_t)handle, true);
    context_unlock();
    return handle;
}

/* The layouts vary by version, but the texts come in one order. Those that are missing are "". */
static void find_texts(const char *title, struct bytes payload, const char *texts[MAX_TEXTS])
{
    size_t count = 0;
    for (struct cursor words = cursor_over(payload);
         cursor_left(&words) >= sizeof(uint64_t) && count < MAX_TEXTS;) {
        uint64_t word = cursor_u64(&words);
        if (word != (uintptr_t)title && map_get(&handles, word))
            texts[count++] = (const char *)word;
    }
    while (count < MAX_TEXTS)
        texts[count++] = "";
}

static const struct hlo_instruction *find_instruction(const char *common_frames,
                                                      const char *texts[MAX_TEXTS])
{
    static struct map known;
    uint64_t key = (uintptr_t)common_frames;
    for (size_t i = 0; i < MAX_TEXTS; i++)
        key = map_mix(key, (uintptr_t)texts[i]);
    struct hlo_instruction *instruction = map_get_pointer(&known, key);
    if (instruction || !strstr(texts[0], " = "))
        return instruction;
    instruction = hlo_read(&(struct hlo_texts){.instruction = texts[0],
                                               .frames = texts[1],
                                               .called = texts[2],
                                               .common_frames = common_frames ?: ""});
    if (instruction && map_put_pointer(&known, key, instruction))
        return instruction;
    free(instruction);
    return NULL;
}

static struct annotation innermost(void)
{
    return depth && depth <= MAX_DEPTH ? open[depth - 1] : (struct annotation){0};
}

void xla_push(const char *title, struct bytes payload)
{
    struct annotation annotation = innermost();
    const char *texts[MAX_TEXTS];
    context_lock();
    find_texts(title, payload, texts);
    if (strncmp(title, MODULE_TITLE, strlen(MODULE_TITLE)) == 0)
        annotation = (struct annotation){.function = texts[0], .common_frames = texts[1]};
    else if (strncmp(title, INSTRUCTION_TITLE, strlen(INSTRUCTION_TITLE)) == 0)
        annotation.instruction = find_instruction(annotation.common_frames, texts);
    context_unlock();
    if (depth++ < MAX_DEPTH)
        open[depth - 1] = annotation;
}

void xla_pop(void)
{
    depth -= depth > 0;
}

void xla_describe(struct tape_context *context)
{
    struct annotation annotation = innermost();
    const struct hlo_instruction *instruction = annotation.instruction;
    if (annotation.function)
        context->outer_operator = annotation.function;
    if (!instruction)
        return;
    context->operator_name = instruction->name;
    context->module = instruction->scope;
    context->phase = instruction->phase;
    if (instruction->site.file) {
        context->file = instruction->site.file;
        context->line = instruction->site.line;
    }
}

uint32_t xla_tensor_of_argument(uint32_t index, uint32_t count)
{
    const struct hlo_instruction *instruction = innermost().instruction;
    if (!instruction || instruction->argument_count != count || index >= count)
        return 0;
    const struct hlo_array *array = &instruction->arguments[index];
    return array->type ? capture_tensor(&(struct tape_tensor){0, array->type, "", array->shape,
                                                              array->strides, array->rank})
                       : 0;
}
