#include "tape/codec.h"

#define MAX_PARAMETER_BLOCK (4 * MIB)
#define MAX_ALLOCATION ((uint64_t)1 << 48)

static void fail(struct codec *codec)
{
    if (codec->out)
        codec->out->failed = true;
    codec->in.failed = true;
}

/* Writes the value and gives it back, or gives the value read. */
static inline uint64_t varint(struct codec *codec, uint64_t value)
{
    if (!codec->out)
        return cursor_varint(&codec->in);
    if (codec->has_room)
        codec->next = store_varint(codec->next, value);
    else
        buffer_varint(codec->out, value);
    return value;
}

static inline void put(struct codec *codec, const void *data, size_t size)
{
    if (!codec->has_room)
        buffer_append(codec->out, data, size);
    else if (size)
        codec->next = mempcpy(codec->next, data, size);
}

#define FIELD(field, value)                                                                        \
    do {                                                                                           \
        __typeof__(field) value_ = (value);                                                        \
        if (!codec->out)                                                                           \
            (field) = value_;                                                                      \
    } while (0)

static inline uint64_t at_most(struct codec *codec, uint64_t value, uint64_t last)
{
    value = varint(codec, value);
    if (value > last)
        fail(codec);
    return value > last ? 0 : value;
}

static inline uint64_t fixed(struct codec *codec, uint64_t value)
{
    if (!codec->out)
        return cursor_u64(&codec->in);
    put(codec, &value, sizeof value);
    return value;
}

static const char *string(struct codec *codec, const char *text)
{
    if (!codec->out)
        return cursor_string(&codec->in);
    put(codec, text ?: "", text ? strlen(text) + 1 : 1);
    return text;
}

static struct bytes sized(struct codec *codec, struct bytes bytes)
{
    uint64_t size = varint(codec, bytes.size);
    if (!codec->out)
        return cursor_take(&codec->in, size);
    put(codec, bytes.data, size);
    return bytes;
}

/* Every item takes a byte at least, which bounds what a damaged count can allocate. */
static void *list(struct codec *codec, const void *items, uint32_t *count, size_t item_size)
{
    if (codec->out) {
        varint(codec, *count);
        return (void *)items;
    }
    *count = (uint32_t)at_most(codec, 0, cursor_left(&codec->in));
    void *room = *count ? arena_take(codec->arena, *count * item_size) : NULL;
    if (*count && !room) {
        fail(codec);
        *count = 0;
    }
    return room;
}

#define NUMBER(field) FIELD(field, varint(codec, (field)))
#define CHOICE(field, last) FIELD(field, at_most(codec, (field), (last)))
#define SIGNED(field) FIELD(field, (int64_t)at_most(codec, (field) + 1, INT32_MAX) - 1)
#define DIGEST(field) FIELD(field, fixed(codec, (field)))
#define STRING(field) FIELD(field, string(codec, (field)))
#define LIST(items, count, each)                                                                   \
    do {                                                                                           \
        FIELD(items, list(codec, (items), &(count), sizeof *(items)));                             \
        for (uint32_t i_ = 0; i_ < (count); i_++)                                                  \
            each(codec, (void *)&(items)[i_]);                                                     \
    } while (0)

/* Whether the record ends here, as that of an earlier release does. */
static inline bool has_ended(const struct codec *codec)
{
    return !codec->out && !cursor_left(&codec->in);
}

static void blob(struct codec *codec, struct tape_blob *blob)
{
    NUMBER(blob->size);
    if (blob->size)
        DIGEST(blob->key);
}

/* Spans begin on a chunk, and all but an allocation's last end on one. */
static void span(struct codec *codec, struct span *span)
{
    FIELD(span->begin, varint(codec, span->begin / DIGEST_CHUNK_SIZE) * DIGEST_CHUNK_SIZE);
    FIELD(span->end, span->begin + varint(codec, span->end - span->begin));
}

void codec_process(struct codec *codec, struct tape_process *process)
{
    STRING(process->recorder);
    STRING(process->host);
    STRING(process->command);
    NUMBER(process->pid);
    SIGNED(process->rank);
    CHOICE(process->level, TAPE_LEVEL_WATCH);
    SIGNED(process->fill);
    NUMBER(process->flags);
    NUMBER(process->start_time);
    NUMBER(process->start_date);
    if (has_ended(codec))
        process->window = "";
    else
        STRING(process->window);
}

void codec_device(struct codec *codec, struct tape_device *device)
{
    NUMBER(device->id);
    STRING(device->runtime);
    STRING(device->name);
    STRING(device->architecture);
    NUMBER(device->ordinal);
}

static void source_file(struct codec *codec, struct tape_named_blob *file)
{
    STRING(file->name);
    blob(codec, &file->blob);
}

static void source_option(struct codec *codec, const char **option)
{
    STRING(*option);
}

static void lowered_name(struct codec *codec, struct tape_lowered_name *name)
{
    STRING(name->expression);
    STRING(name->symbol);
}

void codec_source(struct codec *codec, struct tape_source *source)
{
    NUMBER(source->id);
    STRING(source->compiler);
    blob(codec, &source->output);
    STRING(source->log);
    LIST(source->files, source->file_count, source_file);
    LIST(source->options, source->option_count, source_option);
    LIST(source->names, source->name_count, lowered_name);
}

void codec_module(struct codec *codec, struct tape_module *module)
{
    NUMBER(module->id);
    CHOICE(module->role, TAPE_MODULE_LINK_OUTPUT);
    blob(codec, &module->image);
    NUMBER(module->source);
    STRING(module->origin);
    STRING(module->options);
    STRING(module->log);
}

static void parameter(struct codec *codec, struct tape_parameter *parameter)
{
    CHOICE(parameter->offset, MAX_PARAMETER_BLOCK);
    CHOICE(parameter->size, MAX_PARAMETER_BLOCK);
    CHOICE(parameter->kind, TAPE_PARAMETER_OPAQUE);
    NUMBER(parameter->read_only);
    STRING(parameter->name);
    STRING(parameter->type);
}

void codec_kernel(struct codec *codec, struct tape_kernel *kernel)
{
    NUMBER(kernel->id);
    NUMBER(kernel->module);
    STRING(kernel->symbol);
    NUMBER(kernel->layout_known);
    LIST(kernel->parameters, kernel->parameter_count, parameter);
    if (!array_push(&codec->history->kernels, (struct buffer){0}))
        fail(codec);
}

void codec_allocation(struct codec *codec, struct tape_allocation *allocation)
{
    NUMBER(allocation->id);
    NUMBER(allocation->device);
    CHOICE(allocation->kind, TAPE_MEMORY_VARIABLE);
    NUMBER(allocation->address);
    CHOICE(allocation->size, MAX_ALLOCATION);
    NUMBER(allocation->by_handle);
    NUMBER(allocation->filled);
    NUMBER(allocation->module);
    STRING(allocation->name);
}

void codec_range(struct codec *codec, struct tape_range *range)
{
    NUMBER(range->id);
    NUMBER(range->parent);
    NUMBER(range->thread);
    STRING(range->name);
    NUMBER(range->begin_time);
}

void codec_range_end(struct codec *codec, struct tape_range *range)
{
    NUMBER(range->id);
    NUMBER(range->end_time);
}

static void precedent(struct codec *codec, struct tape_precedent *precedent)
{
    NUMBER(precedent->stream);
    NUMBER(precedent->op);
}

void codec_order(struct codec *codec, struct tape_order *order)
{
    NUMBER(order->stream);
    LIST(order->precedents, order->precedent_count, precedent);
}

void codec_release(struct codec *codec, struct tape_release *release)
{
    NUMBER(release->allocation);
    NUMBER(release->offset);
    CHOICE(release->size, MAX_ALLOCATION);
}

void codec_mark(struct codec *codec, struct tape_mark *mark)
{
    NUMBER(mark->allocation);
    NUMBER(mark->offset);
    NUMBER(mark->tensor);
    NUMBER(mark->step);
}

void codec_context(struct codec *codec, struct tape_context *context)
{
    NUMBER(context->id);
    CHOICE(context->phase, TAPE_PHASE_OPTIMIZER);
    STRING(context->module);
    STRING(context->operator_name);
    STRING(context->library_call);
    STRING(context->library_details);
    STRING(context->file);
    NUMBER(context->line);
    STRING(context->outer_operator);
}

static void dimension(struct codec *codec, uint64_t *dimension)
{
    NUMBER(*dimension);
}

void codec_tensor(struct codec *codec, struct tape_tensor *tensor)
{
    NUMBER(tensor->id);
    STRING(tensor->type);
    STRING(tensor->name);
    LIST(tensor->shape, tensor->rank, dimension);
    uint32_t stride_count = tensor->rank;
    LIST(tensor->strides, stride_count, dimension);
    if (stride_count != tensor->rank)
        fail(codec);
}

void codec_image(struct codec *codec, struct tape_image *image)
{
    NUMBER(image->id);
    NUMBER(image->flags);
    NUMBER(image->handle);
    for (int i = 0; i < 3; i++)
        CHOICE(image->size[i], MAX_ALLOCATION);
    CHOICE(image->row_pitch, MAX_ALLOCATION);
    CHOICE(image->element_size, UINT8_MAX);
    NUMBER(image->form);
    NUMBER(image->format);
    NUMBER(image->channels);
    for (int i = 0; i < TAPE_SAMPLING_WORDS; i++)
        NUMBER(image->sampling[i]);
}

void codec_note(struct codec *codec, struct tape_note *note)
{
    STRING(note->text);
}

void codec_communicator(struct codec *codec, struct tape_communicator *communicator)
{
    NUMBER(communicator->id);
    DIGEST(communicator->key);
    CHOICE(communicator->rank, INT32_MAX);
    CHOICE(communicator->size, INT32_MAX);
}

/* The kernel's last block, in whole groups of eight words; zeros if that had another size. */
static uint8_t *last_parameters(struct codec *codec, uint32_t kernel, size_t size)
{
    if (!kernel || kernel > codec->history->kernels.count)
        return NULL;
    struct buffer *last = &codec->history->kernels.items[kernel - 1];
    if (last->size != size || !last->data) {
        buffer_clear(last);
        if (!buffer_reserve(last, round_up(size, 64)))
            return NULL;
        memset(last->data, 0, round_up(size, 64));
        last->size = size;
    }
    return last->data;
}

/* A mask of the words that differ from the last ones, and those words. Gives their end. */
static inline uint8_t *encode_group(uint8_t *out, uint8_t *last, const uint8_t *group)
{
    uint64_t words[8], old[8], any = 0;
    memcpy(words, group, sizeof words);
    memcpy(old, last, sizeof old);
    for (size_t i = 0; i < 8; i++)
        any |= words[i] ^ old[i];
    uint8_t *mask = out++;
    unsigned changed = 0;
    if (any) {
        memcpy(last, group, sizeof words);
/* No branch on each word: no predictor could learn them all. */
#pragma GCC unroll 8
        for (size_t i = 0; i < 8; i++) {
            memcpy(out, &words[i], sizeof *words);
            changed |= (unsigned)(words[i] != old[i]) << i;
            out += sizeof *words * (words[i] != old[i]);
        }
    }
    *mask = (uint8_t)changed;
    return out;
}

static uint8_t *encode_words(uint8_t *next, uint8_t *last, struct bytes block)
{
    size_t whole = round_down(block.size, 64);
    for (size_t at = 0; at < whole; at += 64)
        next = encode_group(next, last + at, block.data + at);
    if (whole == block.size)
        return next;
    uint8_t padded[64] = {0};
    memcpy(padded, block.data + whole, block.size - whole);
    return encode_group(next, last + whole, padded);
}

static void parameter_block(struct codec *codec, struct tape_launch *launch)
{
    size_t size = at_most(codec, launch->parameters.size, MAX_PARAMETER_BLOCK);
    bool plausible = codec->out || size / 64 <= cursor_left(&codec->in);
    uint8_t *last = plausible ? last_parameters(codec, launch->kernel, size) : NULL;
    if (!last) {
        fail(codec);
        return;
    }
    if (codec->out)
        codec->next = encode_words(codec->next, last, launch->parameters);
    for (size_t at = 0; !codec->out && at < size; at += 64)
        for (unsigned rest = cursor_u8(&codec->in); rest; rest &= rest - 1)
            cursor_read(&codec->in, last + at + (size_t)8 * __builtin_ctz(rest), 8);
    FIELD(launch->parameters, bytes_of(last, size));
}

static void pointer(struct codec *codec, struct tape_pointer *pointer)
{
    NUMBER(pointer->position);
    NUMBER(pointer->flags);
    NUMBER(pointer->allocation);
    NUMBER(pointer->offset);
    NUMBER(pointer->before);
    NUMBER(pointer->after);
}

static void attribute(struct codec *codec, struct tape_attribute *attribute)
{
    CHOICE(attribute->scope, TAPE_ATTRIBUTE_OF_LAUNCH);
    NUMBER(attribute->id);
    NUMBER(attribute->value[0]);
    NUMBER(attribute->value[1]);
}

static void launch(struct codec *codec, struct tape_launch *launch)
{
    NUMBER(launch->number);
    NUMBER(launch->kernel);
    struct tape_shape *shape = &launch->shape;
    for (int i = 0; i < 3; i++) {
        NUMBER(shape->grid[i]);
        NUMBER(shape->block[i]);
        NUMBER(shape->origin[i]);
    }
    CHOICE(shape->dimensions, 3);
    NUMBER(shape->shared_bytes);
    NUMBER(shape->grid_in_threads);
    NUMBER(shape->cooperative);
    parameter_block(codec, launch);
    LIST(launch->pointers, launch->pointer_count, pointer);
    LIST(launch->attributes, launch->attribute_count, attribute);
}

static void place(struct codec *codec, struct tape_place *place)
{
    NUMBER(place->allocation);
    NUMBER(place->offset);
    NUMBER(place->row_pitch);
    NUMBER(place->slice_pitch);
}

static void extent(struct codec *codec, struct tape_extent *extent)
{
    NUMBER(extent->width);
    NUMBER(extent->height);
    NUMBER(extent->depth);
}

static void part(struct codec *codec, struct tape_part *part)
{
    NUMBER(part->allocation);
    NUMBER(part->offset);
    CHOICE(part->size, MAX_ALLOCATION);
    NUMBER(part->tensor);
}

static void collective(struct codec *codec, struct tape_collective *collective)
{
    CHOICE(collective->kind, TAPE_RECEIVE);
    STRING(collective->function);
    NUMBER(collective->communicator);
    NUMBER(collective->sequence);
    NUMBER(collective->count);
    STRING(collective->element_type);
    STRING(collective->reduction);
    NUMBER(collective->peer);
    NUMBER(collective->in_place);
    part(codec, &collective->input);
    part(codec, &collective->output);
}

static void pointer_details(struct codec *codec, const struct tape_launch *launch)
{
    struct tape_pointer *pointers = (struct tape_pointer *)launch->pointers;
    uint32_t has_images = 0;
    for (uint32_t i = 0; i < launch->pointer_count; i++) {
        NUMBER(pointers[i].tensor);
        has_images |= pointers[i].image;
    }
    if (has_ended(codec) || !varint(codec, has_images != 0))
        return;
    for (uint32_t i = 0; i < launch->pointer_count; i++)
        NUMBER(pointers[i].image);
}

static void operation(struct codec *codec, struct tape_op *op)
{
    NUMBER(op->id);
    NUMBER(op->type);
    NUMBER(op->time);
    NUMBER(op->thread);
    NUMBER(op->device);
    NUMBER(op->stream);
    NUMBER(op->range);
    NUMBER(op->graph);
    NUMBER(op->node);
    switch (op->type) {
    case TAPE_OP_ALLOC:
    case TAPE_OP_FREE:
        NUMBER(op->allocation);
        break;
    case TAPE_OP_LAUNCH:
        launch(codec, &op->launch);
        break;
    case TAPE_OP_COPY:
        place(codec, &op->copy.to);
        place(codec, &op->copy.from);
        extent(codec, &op->copy.extent);
        break;
    case TAPE_OP_SET:
        place(codec, &op->set.to);
        extent(codec, &op->set.extent);
        FIELD(op->set.pattern, sized(codec, op->set.pattern));
        break;
    case TAPE_OP_HOST_WRITE:
        break;
    case TAPE_OP_SWEEP:
        CHOICE(op->sweep.reason, TAPE_SWEEP_STATE);
        NUMBER(op->sweep.since);
        NUMBER(op->sweep.first_launch);
        NUMBER(op->sweep.last_launch);
        break;
    case TAPE_OP_GAP:
        CHOICE(op->gap.kind, TAPE_GAP_SNAPSHOT);
        STRING(op->gap.reason);
        break;
    case TAPE_OP_COLLECTIVE:
        collective(codec, &op->collective);
        break;
    default:
        op->type = TAPE_OP_GAP;
        op->gap =
            (struct tape_gap){TAPE_GAP_UNFOLLOWED, "an operation that needs a newer kerntape"};
        return;
    }
    if (has_ended(codec))
        return;
    NUMBER(op->context);
    NUMBER(op->step);
    if (op->type == TAPE_OP_COPY) {
        NUMBER(op->copy.offered);
        NUMBER(op->copy.tensor);
    }
    if (op_is_state(op)) {
        NUMBER(op->sweep.step);
        NUMBER(op->sweep.overlapped);
    }
    if (op->type == TAPE_OP_LAUNCH)
        pointer_details(codec, &op->launch);
}

static void flaw(struct codec *codec, struct tape_flaw *flaw)
{
    NUMBER(flaw->kind);
    NUMBER(flaw->certain);
    NUMBER(flaw->pointer);
    NUMBER(flaw->allocation);
    CHOICE(flaw->offset, MAX_ALLOCATION);
    CHOICE(flaw->size, MAX_ALLOCATION);
    NUMBER(flaw->results);
    blob(codec, &flaw->samples[0]);
    blob(codec, &flaw->samples[1]);
    NUMBER(flaw->victim);
    NUMBER(flaw->is_beside);
    NUMBER(flaw->distance);
    NUMBER(flaw->below);
}

static void ruling(struct codec *codec, struct tape_ruling *ruling)
{
    NUMBER(ruling->kind);
    NUMBER(ruling->with);
    CHOICE(ruling->proof, TAPE_PROOF_INDEPENDENT);
}

void codec_check(struct codec *codec, struct tape_check *check)
{
    NUMBER(check->op);
    NUMBER(check->runs);
    STRING(check->obstacle);
    LIST(check->flaws, check->flaw_count, flaw);
    LIST(check->rulings, check->ruling_count, ruling);
}

static void snapshot(struct codec *codec, struct tape_snapshot *snapshot)
{
    NUMBER(snapshot->allocation);
    span(codec, &snapshot->span);
    blob(codec, &snapshot->before);
    blob(codec, &snapshot->after);
}

void codec_snapshots(struct codec *codec, struct tape_op *op)
{
    NUMBER(op->id);
    LIST(op->snapshots, op->snapshot_count, snapshot);
    STRING(op->stack);
}

static void sketch(struct codec *codec, struct tape_sketch *sketch)
{
    NUMBER(sketch->pointer);
    CHOICE(sketch->type, SKETCH_TYPES - 1);
    NUMBER(sketch->is_part);
    NUMBER(sketch->first);
    NUMBER(sketch->count);
    if (codec->out)
        put(codec, &sketch->sketch, sizeof sketch->sketch);
    else
        cursor_read(&codec->in, &sketch->sketch, sizeof sketch->sketch);
}

void codec_sketches(struct codec *codec, struct tape_op *op)
{
    NUMBER(op->id);
    LIST(op->sketches, op->sketch_count, sketch);
}

/* Most are zero, so a mask tells which follow. */
static void special_counts(struct codec *codec, uint32_t counts[DIGEST_SPECIALS])
{
    unsigned present = 0;
    for (unsigned i = 0; codec->out && i < DIGEST_SPECIALS; i++)
        present |= (counts[i] != 0) << i;
    present = at_most(codec, present, (1 << DIGEST_SPECIALS) - 1);
    for (; present; present &= present - 1)
        NUMBER(counts[__builtin_ctz(present)]);
}

static void scan(struct codec *codec, struct tape_scan *scan)
{
    NUMBER(scan->allocation);
    NUMBER(scan->flags);
    span(codec, &scan->read);
    NUMBER(scan->shared_with);
    NUMBER(scan->changed_chunks);
    if (!scan->changed_chunks)
        return;
    span(codec, &scan->changed);
    DIGEST(scan->delta);
    DIGEST(scan->after);
    FIELD(scan->portable_delta, scan->delta + varint(codec, scan->portable_delta - scan->delta));
    FIELD(scan->portable_after, scan->after + varint(codec, scan->portable_after - scan->after));
    special_counts(codec, scan->gained);
    special_counts(codec, scan->held);
}

static void value(struct codec *codec, struct tape_value *value)
{
    NUMBER(value->allocation);
    NUMBER(value->flags);
    NUMBER(value->offset);
    CHOICE(value->size, MAX_ALLOCATION);
    DIGEST(value->digest);
    FIELD(value->portable, value->digest + varint(codec, value->portable - value->digest));
    special_counts(codec, value->specials);
}

static void result(struct codec *codec, struct tape_op *op)
{
    NUMBER(op->id);
    CHOICE(op->status, TAPE_STATUS_FAULTED);
    LIST(op->scans, op->scan_count, scan);
    STRING(op->fault);
    NUMBER(op->device_begin);
    FIELD(op->device_end, op->device_begin + varint(codec, op->device_end - op->device_begin));
    if (!has_ended(codec))
        LIST(op->values, op->value_count, value);
    for (uint32_t i = 0; op_is_state(op) && i < op->value_count; i++)
        NUMBER(((struct tape_value *)op->values)[i].tensor);
}

/* No field takes more than this many times its size in memory. */
#define MOST_GROWTH 2

static size_t room_for_operation(const struct tape_op *op)
{
    const struct tape_launch *launch = &op->launch;
    size_t size = sizeof *op;
    if (op->type == TAPE_OP_LAUNCH)
        size += round_up(launch->parameters.size, 64) +
                launch->pointer_count * sizeof *launch->pointers +
                launch->attribute_count * sizeof *launch->attributes;
    else if (op->type == TAPE_OP_SET)
        size += op->set.pattern.size;
    else if (op->type == TAPE_OP_GAP)
        size += strlen(op->gap.reason ?: "");
    else if (op->type == TAPE_OP_COLLECTIVE)
        size += strlen(op->collective.function) + strlen(op->collective.element_type) +
                strlen(op->collective.reduction);
    return MOST_GROWTH * size;
}

static size_t room_for_result(const struct tape_op *op)
{
    return MOST_GROWTH * (sizeof *op + op->scan_count * sizeof *op->scans +
                          op->value_count * sizeof *op->values) +
           strlen(op->fault ?: "");
}

/* Most of a tape. Each direction gets a copy of the code to itself, with its place in registers. */
#define FREQUENT_RECORD(name, describe)                                                            \
    __attribute__((flatten)) void name(struct codec *codec, struct tape_op *op)                    \
    {                                                                                              \
        struct buffer *out = codec->out;                                                           \
        if (!out) {                                                                                \
            struct codec decoder = {.in = codec->in, codec->arena, codec->history};                \
            describe(&decoder, op);                                                                \
            codec->in = decoder.in;                                                                \
        } else if (buffer_reserve(out, room_for_##describe(op))) {                                 \
            struct codec encoder = {out, .history = codec->history, true, out->data + out->size};  \
            describe(&encoder, op);                                                                \
            out->size = (size_t)(encoder.next - out->data);                                        \
        }                                                                                          \
    }
FREQUENT_RECORD(codec_op, operation)
FREQUENT_RECORD(codec_result, result)

void parameter_history_free(struct parameter_history *history)
{
    array_each (last, &history->kernels)
        buffer_free(last);
    array_free(&history->kernels);
}
