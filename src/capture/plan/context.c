#include "capture/plan/context.h"

#include "capture/memory/memory.h"
#include "capture/plan/nans.h"
#include "capture/plan/parameters.h"
#include "capture/plan/sketches.h"

static const struct capture_context_source *_Atomic source;

/* Ids by a hash of the contents. */
static struct {
    struct map contexts, tensors;
    struct map call_sites, typed_tensors; /* by id, for an audit */
} known;
FORGET_AT_FORK(known)

void capture_set_context_source(const struct capture_context_source *given)
{
    source = given;
}

bool capture_wants_context(void)
{
    if (!recorder->writer) {
        recorder_lock();
        recorder_configure();
        recorder_unlock();
    }
    return !recorder->stopped && !recorder->options.no_context;
}

static uint64_t mix_text(uint64_t key, const char *text)
{
    return map_mix(key, text && *text ? tape_blob_of(bytes_of_text(text)).key : 0);
}

/* The next id if the key is new, and 0 if there is no room for it. */
static uint32_t intern(struct map *ids, uint64_t key, bool *added)
{
    uint32_t id = map_get(ids, key);
    *added = !id && map_put(ids, key, ids->count + 1);
    return *added ? ids->count : id;
}

/* Its lowest bit tells whether there is an operator. */
static uint64_t call_site_of(const struct tape_context *context)
{
    uint64_t key = mix_text(mix_text(context->line, context->file), context->operator_name);
    return key << 2 | 2 | (context->operator_name && *context->operator_name);
}

uint64_t context_call_site(uint32_t context)
{
    return map_get(&known.call_sites, context);
}

bool context_has_operator(uint32_t context)
{
    return context_call_site(context) & 1;
}

bool context_tensor_has_type(uint32_t tensor)
{
    return map_get(&known.typed_tensors, tensor);
}

uint32_t capture_context(const struct tape_context *context)
{
    const char *texts[] = {context->module,       context->operator_name,   context->outer_operator,
                           context->library_call, context->library_details, context->file};
    uint64_t key = map_mix(context->phase, context->line);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        key = mix_text(key, texts[i]);
    if (!recorder_enter())
        return 0;
    struct tape_context numbered = *context;
    bool added;
    numbered.id = intern(&known.contexts, key, &added);
    if (added) {
        tape_write_context(recorder->writer, &numbered);
        nans_note_context(&numbered);
    }
    if (added && recorder->options.checks)
        map_put(&known.call_sites, numbered.id, call_site_of(context));
    recorder_unlock();
    return numbered.id;
}

uint32_t capture_tensor(const struct tape_tensor *tensor)
{
    uint64_t key = mix_text(mix_text(tensor->rank, tensor->type), tensor->name);
    for (uint32_t i = 0; i < tensor->rank; i++)
        key = map_mix(map_mix(key, tensor->shape[i]), tensor->strides[i]);
    if (!recorder_enter())
        return 0;
    struct tape_tensor numbered = *tensor;
    bool added;
    numbered.id = intern(&known.tensors, key, &added);
    if (added && recorder->options.sketch)
        sketches_note_tensor(&numbered);
    if (added && recorder->options.checks && strcmp(tensor->type, "u8") != 0)
        map_put(&known.typed_tensors, numbered.id, 1);
    if (added) {
        tape_write_tensor(recorder->writer, &numbered);
        nans_note_tensor(&numbered);
    }
    recorder_unlock();
    return numbered.id;
}

struct question {
    struct capture_context_source source;
    struct span addresses;
    struct context_tensor *tensors;
    uint32_t count;
};

/* `arguments` is 0 unless the address is a whole argument. */
static void ask_about(struct question *question, uint64_t address, uint32_t index,
                      uint32_t arguments)
{
    if (address - question->addresses.begin >= span_size(question->addresses) ||
        question->count == CONTEXT_MOST_TENSORS)
        return;
    uint32_t id = question->source.tensor_at ? question->source.tensor_at(address) : 0;
    /* An address that is passed twice keeps the tensor of its first argument. */
    if (!id && arguments && question->source.tensor_of_argument &&
        !context_tensor_at(&(struct work_context){0, question->count, question->tensors}, address))
        id = question->source.tensor_of_argument(index, arguments);
    if (id)
        question->tensors[question->count++] = (struct context_tensor){address, id};
}

/* Pointers are aligned in the parameter block, where these bytes lie at `position`. */
static void ask_about_words(struct question *question, struct bytes bytes, uint32_t position,
                            uint32_t index, uint32_t arguments)
{
    uint64_t word;
    for (size_t at = -position % sizeof word; at + sizeof word <= bytes.size; at += sizeof word) {
        memcpy(&word, bytes.data + at, sizeof word);
        ask_about(question, word, index, bytes.size == sizeof word ? arguments : 0);
    }
}

static void ask_about_arguments(struct question *question, const struct capture_launch *launch)
{
    const struct tape_kernel *layout = &launch->kernel->layout;
    if (!layout->layout_known && !launch->arguments)
        ask_about_words(question, launch->packed, 0, 0, 0);
    for (uint32_t i = 0; layout->layout_known && i < layout->parameter_count; i++)
        ask_about_words(question, parameters_value(launch, i), layout->parameters[i].offset, i,
                        layout->parameter_count);
}

struct work_context context_ask(const struct capture_work *work,
                                struct context_tensor room[CONTEXT_MOST_TENSORS], bool is_node)
{
    const struct capture_context_source *asked = source;
    if (!asked || recorder->options.no_context)
        return (struct work_context){0};
    uint32_t id = asked->context ? asked->context() : 0;
    struct question question = {*asked, memory_bounds(), room, 0};
    if (is_node)
        question.source.tensor_of_argument = NULL;
    if (work->type == TAPE_OP_LAUNCH) {
        ask_about_arguments(&question, &work->launch);
    } else if (work->type == TAPE_OP_COPY) {
        ask_about(&question, work->copy.to.address, 0, 0);
        ask_about(&question, work->copy.from.address, 0, 0);
    } else if (work->type == TAPE_OP_COLLECTIVE) {
        ask_about(&question, work->collective.output.begin, 0, 0);
        ask_about(&question, work->collective.input.begin, 0, 0);
    }
    return (struct work_context){id, question.count, room};
}

/* Looks from `*next` on and then before it, and leaves `*next` after what it finds. */
static uint32_t find_tensor(const struct work_context *context, uint64_t address, uint32_t *next)
{
    for (uint32_t left = context->tensor_count, i = *next; left > 0; left--, i++) {
        i = i < context->tensor_count ? i : 0;
        if (context->tensors[i].address == address) {
            *next = i + 1;
            return context->tensors[i].id;
        }
    }
    return 0;
}

uint32_t context_tensor_at(const struct work_context *context, uint64_t address)
{
    return find_tensor(context, address, &(uint32_t){0});
}

/* Both lists follow the parameters, so each search starts where the last one ended. */
void context_name_pointers(const struct work_context *context, struct tape_pointer *pointers,
                           const uint64_t *addresses, size_t count)
{
    uint32_t next = 0;
    for (size_t i = 0; context->tensor_count && i < count; i++)
        pointers[i].tensor = find_tensor(context, addresses[i], &next) ?: pointers[i].tensor;
}
