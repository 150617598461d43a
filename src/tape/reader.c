#include "tape/ring/reader.h"
#include "tape/checkpoint.h"
#include "tape/reader_state.h"

#define OPERATIONS_BETWEEN_REPORTS 4096

static __thread void (*progress)(uint64_t operations);

void tape_report_progress(void (*report)(uint64_t operations))
{
    progress = report;
}

struct tape_reader *tape_reader_open(const struct tape *tape, size_t process, struct error *error)
{
    if (process >= tape_process_count(tape)) {
        error_format(error, "%s: %s", tape_path(tape),
                     process ? "no such process" : "the program made no GPU call");
        return NULL;
    }
    struct tape_reader *reader = calloc(1, sizeof *reader);
    uint64_t first_launch;
    if (!(reader || error_no_memory(error)) ||
        !(reader->log = reader_open_log(tape, process, &first_launch, error)) ||
        ((first_launch || log_view_segment_count(reader->log)) &&
         !((reader->ring = ring_reader_open(first_launch)) || error_no_memory(error)))) {
        tape_reader_close(reader);
        return NULL;
    }
    reader->folder = tape_process_folder(tape, process);
    reader->cursor = reader->ahead = log_view_lane(reader->log, LOG_LANE_EVENTS, 0);
    reader->first_late = 1;
    return reader;
}

void reader_restart(struct tape_reader *reader, uint64_t next_op)
{
    reader->ahead = reader->cursor;
    reader->late.count = 0;
    reader->first_late = next_op;
    reader->op.id = next_op - 1;
    checkpoint_forget_parameters(&reader->history);
}

void tape_reader_close(struct tape_reader *reader)
{
    if (!reader)
        return;
    ring_reader_close(reader->ring);
    array_free(&reader->late);
    array_free(&reader->marks);
    array_free(&reader->recent_marks);
    arena_free(&reader->lasting);
    arena_free(&reader->passing);
    parameter_history_free(&reader->history);
    buffer_free(&reader->list);
    pack_reader_close(reader->packs);
    log_view_close(reader->log);
    free(reader);
}

uint64_t tape_reader_last_op(const struct tape_reader *reader)
{
    return reader->op.id;
}

void tape_reader_rest(struct tape_reader *reader)
{
    log_view_rest(reader->log);
    pack_reader_close(reader->packs);
    reader->packs = NULL;
}

struct log_view *tape_reader_log(const struct tape_reader *reader)
{
    return reader->log;
}

static void *find(const struct definitions *definitions, uint32_t id)
{
    return id && id <= definitions->count ? definitions->by_id[id - 1] : NULL;
}

#define FINDER(name)                                                                               \
    const struct tape_##name *tape_##name(const struct tape_reader *reader, uint32_t id)           \
    {                                                                                              \
        return find(&reader->name##s, id);                                                         \
    }
FINDER(device)
FINDER(source)
FINDER(module)
FINDER(kernel)
FINDER(allocation)
FINDER(range)
FINDER(context)
FINDER(tensor)
FINDER(image)
FINDER(communicator)

static bool define(struct tape_reader *reader, struct definitions *definitions, uint32_t id,
                   void *definition)
{
    uint32_t count = definitions->count;
    if (id != count + 1)
        return false;
    if (count == definitions->capacity) {
        definitions->capacity = MAX(2 * count, 16);
        void **grown = arena_take(&reader->lasting, definitions->capacity * sizeof *grown);
        if (!grown)
            return false;
        definitions->by_id =
            count ? memcpy(grown, definitions->by_id, count * sizeof *grown) : grown;
    }
    definitions->by_id[count] = definition;
    definitions->count = id;
    return true;
}

static bool names_known(const struct definitions *definitions, uint32_t id)
{
    return id <= definitions->count;
}

static bool image_is_valid(const struct tape_image *image)
{
    struct tape_extent extent = tape_image_extent(image);
    uint64_t size;
    return extent.width &&
           (image->flags & TAPE_IMAGE_LINEAR ? image->row_pitch >= extent.width
                                             : image->row_pitch == extent.width) &&
           !__builtin_mul_overflow(image->row_pitch, extent.height, &size) &&
           !__builtin_mul_overflow(size, extent.depth, &size);
}

/* Decodes a definition into the codec's arena, which unless changed lasts as long as the reader. */
#define DECODE(name)                                                                               \
    struct tape_##name *name = arena_take(codec->arena, sizeof *(name));                           \
    if (!(name))                                                                                   \
        return false;                                                                              \
    codec_##name(codec, name)

/* What is decoded next lasts until the next event. */
static void begin_passing(struct tape_reader *reader, struct codec *codec)
{
    arena_clear(&reader->passing);
    codec->arena = &reader->passing;
}

/* Leaves the event's type as TAPE_EVENT_OP where the record is no event. */
static bool read_definition(struct tape_reader *reader, uint8_t type, struct codec *codec,
                            struct tape_event *event)
{
    switch (type) {
    case RECORD_DEVICE: {
        DECODE(device);
        *event = (struct tape_event){TAPE_EVENT_DEVICE, .device = device};
        return define(reader, &reader->devices, device->id, device);
    }
    case RECORD_SOURCE: {
        DECODE(source);
        *event = (struct tape_event){TAPE_EVENT_SOURCE, .source = source};
        return define(reader, &reader->sources, source->id, source);
    }
    case RECORD_MODULE: {
        DECODE(module);
        *event = (struct tape_event){TAPE_EVENT_MODULE, .module = module};
        return names_known(&reader->sources, module->source) &&
               (module->role != TAPE_MODULE_LOADED ||
                define(reader, &reader->modules, module->id, module));
    }
    case RECORD_KERNEL: {
        DECODE(kernel);
        return names_known(&reader->modules, kernel->module) &&
               define(reader, &reader->kernels, kernel->id, kernel);
    }
    case RECORD_ALLOCATION: {
        DECODE(allocation);
        return names_known(&reader->devices, allocation->device) &&
               names_known(&reader->modules, allocation->module) &&
               allocation->address <= UINT64_MAX - allocation->size &&
               ring_number_allocation(reader->ring, allocation) &&
               define(reader, &reader->allocations, allocation->id, allocation);
    }
    case RECORD_RANGE: {
        DECODE(range);
        *event = (struct tape_event){TAPE_EVENT_RANGE, .range = range};
        return ring_number_range(reader->ring, range) &&
               names_known(&reader->ranges, range->parent) &&
               define(reader, &reader->ranges, range->id, range);
    }
    case RECORD_RANGE_END: {
        struct tape_range ended = {0};
        codec_range_end(codec, &ended);
        struct tape_range *range = find(&reader->ranges, ring_range_id(reader->ring, ended.id));
        if (range)
            range->end_time = ended.end_time;
        *event = (struct tape_event){TAPE_EVENT_RANGE_END, .range = range};
        return range != NULL;
    }
    case RECORD_ORDER: {
        begin_passing(reader, codec);
        DECODE(order);
        *event = (struct tape_event){TAPE_EVENT_ORDER, .order = order};
        return true;
    }
    case RECORD_RELEASE: {
        begin_passing(reader, codec);
        DECODE(release);
        release->allocation = ring_allocation_id(reader->ring, release->allocation);
        *event = (struct tape_event){TAPE_EVENT_RELEASE, .release = release};
        const struct tape_allocation *around = find(&reader->allocations, release->allocation);
        reader_end_marks(reader, release->allocation,
                         (struct span){release->offset, release->offset + release->size});
        return around && release->offset <= around->size;
    }
    case RECORD_MARK: {
        struct tape_mark mark = {0};
        codec_mark(codec, &mark);
        mark.allocation = ring_allocation_id(reader->ring, mark.allocation);
        return reader_add_mark(reader, &mark);
    }
    case RECORD_CONTEXT: {
        DECODE(context);
        return define(reader, &reader->contexts, context->id, context);
    }
    case RECORD_TENSOR: {
        DECODE(tensor);
        return define(reader, &reader->tensors, tensor->id, tensor);
    }
    case RECORD_IMAGE: {
        DECODE(image);
        return image_is_valid(image) && define(reader, &reader->images, image->id, image);
    }
    case RECORD_COMMUNICATOR: {
        DECODE(communicator);
        return communicator->rank < communicator->size &&
               define(reader, &reader->communicators, communicator->id, communicator);
    }
    case RECORD_NOTE: {
        DECODE(note);
        *event = (struct tape_event){TAPE_EVENT_NOTE, .note = note};
        return true;
    }
    case RECORD_CHECK: {
        begin_passing(reader, codec);
        DECODE(check);
        *event = (struct tape_event){TAPE_EVENT_CHECK, .check = check};
        for (uint32_t i = 0; i < check->flaw_count; i++)
            if (!names_known(&reader->allocations, check->flaws[i].allocation))
                return false;
        return true;
    }
    case RECORD_CHECKPOINT:
        checkpoint_forget_parameters(&reader->history);
        return true;
    default:
        return true; /* read elsewhere, or a later release's */
    }
}

static struct late_records *late_records_of(struct tape_reader *reader, uint64_t op)
{
    uint64_t index = op - reader->first_late;
    return index < reader->late.count ? &reader->late.items[index] : NULL;
}

static enum read_status look_ahead(struct tape_reader *reader, struct error *error)
{
    struct log_record record;
    enum read_status status = log_next(&reader->ahead, &record, error);
    if (status != READ_ITEM)
        return status;
    if (record.type == RECORD_OP && !array_push(&reader->late, (struct late_records){0})) {
        error_no_memory(error);
        return READ_FAILED;
    }
    if (record.type == RECORD_SNAPSHOTS || record.type == RECORD_SKETCHES ||
        record.type == RECORD_RESULT) {
        struct cursor id = cursor_over(record.payload);
        struct late_records *late = late_records_of(reader, cursor_varint(&id));
        if (late)
            *(record.type == RECORD_RESULT     ? &late->result
              : record.type == RECORD_SKETCHES ? &late->sketches
                                               : &late->snapshots) = record.payload;
    }
    return READ_ITEM;
}

static bool take_late_records(struct tape_reader *reader, const struct tape_op *op,
                              struct late_records *taken, struct error *error)
{
    struct late_records *late;
    while (!(late = late_records_of(reader, op->id)) ||
           (op_has_result(op->type) && !late->result.data)) {
        enum read_status status = look_ahead(reader, error);
        if (status == READ_FAILED)
            return false;
        if (status == READ_END)
            break;
    }
    *taken = late ? *late : (struct late_records){0};
    size_t done = late ? (size_t)(late - reader->late.items) + 1 : 0;
    if (done >= 1024 && done >= reader->late.count / 2) {
        reader->late.count -= done;
        memmove(reader->late.items, late + 1, reader->late.count * sizeof *late);
        reader->first_late += done;
    }
    return true;
}

static bool inconsistent(const struct tape_reader *reader, struct error *error)
{
    return error_set(error, "%s: a record near operation %llu is malformed",
                     log_view_path(reader->log), (unsigned long long)reader->op.id);
}

static bool read_op(struct tape_reader *reader, struct codec *codec, struct error *error)
{
    struct tape_op *op = &reader->op;
    uint64_t expected = op->id + 1;
    memset(op, 0, sizeof *op);
    op->stack = op->fault = "";
    begin_passing(reader, codec);
    codec_op(codec, op);
    if (codec->in.failed || op->id != expected)
        return inconsistent(reader, error);
    struct late_records late;
    if (!take_late_records(reader, op, &late, error))
        return false;
    if (!op_has_result(op->type)) {
        op->status = TAPE_STATUS_UNOBSERVED;
        ring_number_op(reader->ring, op);
        return reader_op_is_valid(reader, op) || inconsistent(reader, error);
    }
    if (late.snapshots.data) {
        codec->in = cursor_over(late.snapshots);
        codec_snapshots(codec, op);
    }
    if (late.sketches.data && !codec->in.failed) {
        codec->in = cursor_over(late.sketches);
        codec_sketches(codec, op);
    }
    if (late.result.data && !codec->in.failed) {
        codec->in = cursor_over(late.result);
        codec_result(codec, op);
    }
    if (!codec->in.failed)
        ring_number_op(reader->ring, op);
    return (!codec->in.failed &&
            (op->status == TAPE_STATUS_REFUSED || reader_op_is_valid(reader, op))) ||
           inconsistent(reader, error);
}

static struct codec decoder_of(struct tape_reader *reader, struct log_record record)
{
    return (struct codec){
        .in = cursor_over(record.payload), .arena = &reader->lasting, .history = &reader->history};
}

bool reader_define(struct tape_reader *reader, struct log_record record, struct tape_event *event,
                   struct error *error)
{
    struct codec codec = decoder_of(reader, record);
    return (read_definition(reader, record.type, &codec, event) && !codec.in.failed) ||
           inconsistent(reader, error);
}

enum read_status reader_next_recorded(struct tape_reader *reader, struct tape_event *event,
                                      struct error *error)
{
    struct log_record record;
    enum read_status status;
    if (reader->after_op)
        reader->recent_marks.count = 0;
    reader->after_op = false;
    while ((status = log_next(&reader->cursor, &record, error)) == READ_ITEM) {
        *event = (struct tape_event){TAPE_EVENT_OP, .op = &reader->op};
        if (record.type == RECORD_OP) {
            struct codec codec = decoder_of(reader, record);
            if (!read_op(reader, &codec, error))
                return READ_FAILED;
            if (op_is_state(&reader->op))
                event->type = TAPE_EVENT_STATE;
            if (reader->op.status == TAPE_STATUS_REFUSED)
                continue;
            reader_apply_marks(reader, &reader->op);
            reader->after_op = event->type == TAPE_EVENT_OP;
            if (progress && reader->op.id % OPERATIONS_BETWEEN_REPORTS == 0)
                progress(reader->op.id);
            return READ_ITEM;
        }
        if (!reader_define(reader, record, event, error))
            return READ_FAILED;
        if (event->type != TAPE_EVENT_OP)
            return READ_ITEM;
    }
    return status;
}

enum read_status tape_next(struct tape_reader *reader, struct tape_event *event,
                           struct error *error)
{
    return (reader->ring ? ring_next : reader_next_recorded)(reader, event, error);
}

enum read_status tape_next_op(struct tape_reader *reader, const struct tape_op **op,
                              struct error *error)
{
    struct tape_event event;
    enum read_status status;
    while ((status = tape_next(reader, &event, error)) == READ_ITEM && event.type != TAPE_EVENT_OP)
        ;
    *op = status == READ_ITEM ? event.op : NULL;
    return status;
}
