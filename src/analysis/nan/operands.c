#include "analysis/nan/operands.h"

#include <math.h>

#include "analysis/values/values.h"
#include "tape/sketch.h"

bool operand_is_8_bit_float(const struct operand *operand)
{
    const struct op_buffer *buffer = &operand->buffer;
    if (buffer->source == TYPE_UNKNOWN)
        return buffer->tensor && strncmp(buffer->tensor->type, "f8", 2) == 0;
    return buffer->source >= TYPE_DECLARED && code_scalar_size(buffer->element.scalar) == 1 &&
           code_scalar_is_float(buffer->element.scalar);
}

static void find_value(const struct view *view, const struct tape_op *op,
                       const struct access *access, struct operand *operand)
{
    for (uint32_t i = 0; access->measured && i < op->value_count; i++) {
        const struct tape_value *value = &op->values[i];
        struct span offsets = {value->offset, value->offset + value->size};
        if (value->digest == access->after.plain &&
            area_equals(area_in(tape_allocation(view->reader, value->allocation), offsets),
                        access->area)) {
            memcpy(operand->value.counts, value->specials, sizeof value->specials);
            operand->measured = true;
            operand->whole = area_equals(operand->own, access->area);
        }
    }
}

static void add_scans(const struct view *view, const struct flow_step *step,
                      struct operand *operand)
{
    uint64_t chunks = 0;
    for (uint32_t i = 0; i < step->change_count; i++) {
        const struct tape_scan *scan = step->changes[i].scan;
        if (operand->own.region && operand->own.region != scan->allocation)
            continue;
        struct area changed =
            area_in(tape_allocation(view->reader, scan->allocation), scan->changed);
        if (!area_overlaps(changed, operand->own))
            continue;
        operand->written.span =
            span_hull(operand->written.span, span_intersect(changed.span, operand->own.span));
        operand->shared |= scan->flags & TAPE_SCAN_SHARED;
        if (!operand->tight)
            operand->unread_since = step->changes[i].unread_since;
        chunks += scan->changed_chunks;
        for (size_t n = 0; n < DIGEST_SPECIALS; n++) {
            operand->gained.counts[n] += scan->gained[n];
            operand->held.counts[n] += scan->held[n];
        }
    }
    operand->changed = chunks;
    bool is_dense = chunks && chunks * DIGEST_CHUNK_SIZE >= span_size(operand->written.span);
    operand->rewritten = is_dense && span_contains(operand->written.span, operand->own.span);
    operand->all_held = is_dense && view->process->flags & TAPE_HAS_VALUES && !step->op->is_made_up;
}

/* `access` is null for memory that no pointer leads to. */
static bool add(struct operands *operands, const struct flow_step *step,
                const struct op_buffer *buffer, const struct access *access)
{
    const struct view *view = operands->view;
    const struct tape_allocation *memory = tape_allocation(view->reader, buffer->allocation);
    struct area own = area_in(memory, (struct span){buffer->share.begin - memory->address,
                                                    buffer->share.end - memory->address});
    uint64_t start = access ? access->start : own.span.begin;
    if (access && access->tight && op_buffer_shaped(buffer))
        own.span = span_intersect(
            access->area.span,
            (struct span){start, start + tensor_size(buffer->tensor, buffer->element)});
    if (span_is_empty(buffer->share) || span_is_empty(own.span))
        return true;
    if (!array_push(&operands->list,
                    (struct operand){*buffer, own, {.region = own.region}, .start = start}))
        return false;
    struct operand *operand = &operands->list.items[operands->list.count - 1];
    operand->tight = access && access->tight;
    if (!access || access->writes)
        add_scans(view, step, operand);
    operand->is_input = true;
    if (!access)
        return true;
    find_value(view, step->op, access, operand);
    bool is_destination = access->role == ACCESS_DESTINATION;
    operand->fresh = access->fresh && access->role != ACCESS_SOURCE;
    operand->is_input = !operand->fresh && !is_destination;
    operand->unread_since = access->tight ? access->unread_since : operand->unread_since;
    operand->changed |= access->writes && operand->whole;
    operand->rewritten |= is_destination;
    operand->uncounted = operand->fresh && !operand->measured && !operand->changed;
    if (operand->fresh || is_destination || (operand->changed && operand->whole))
        operand->written = own;
    return true;
}

/* Buffers share chunks, so a change there may be all another's. */
static bool is_bystander(const struct operands *operands, const struct operand *operand)
{
    array_each (other, &operands->list) {
        if (other == operand || !other->changed || other->own.region != operand->own.region)
            continue;
        struct span chunks = {round_down(other->own.span.begin, DIGEST_CHUNK_SIZE),
                              round_up(other->own.span.end, DIGEST_CHUNK_SIZE)};
        if (operand->buffer.read_only ? !other->buffer.read_only
                                      : other->whole && operand->tight && !operand->measured &&
                                            span_contains(chunks, operand->written.span))
            return true;
    }
    return false;
}

static bool add_all(struct operands *operands, const struct flow_step *step)
{
    const struct tape_op *op = step->op;
    uint32_t named = op->type == TAPE_OP_LAUNCH ? op->launch.pointer_count : step->access_count;
    bool ok = true, in_framework = *view_context(operands->view, op)->operator_name;
    for (uint32_t i = 0; ok && i < operands->buffers.list.count; i++)
        ok = add(operands, step, &operands->buffers.list.items[i],
                 i < named ? &step->accesses[i] : NULL);
    if (ok && op->type == TAPE_OP_COPY && step->access_count == 2) {
        struct op_buffer source = operands->buffers.list.items[0];
        source.allocation = op->copy.from.allocation;
        source.offset = op->copy.from.offset;
        source.extent = source.share =
            view_place_addresses(operands->view, &op->copy.from, op->copy.extent);
        ok = add(operands, step, &source, &step->accesses[1]);
    }
    array_each (operand, &operands->list)
        in_framework |= operand->buffer.tensor && !op_buffer_is_image(&operand->buffer);
    array_each (operand, &operands->list) {
        operand->scratch = op->type == TAPE_OP_LAUNCH && in_framework && !operand->buffer.tensor &&
                           operand->buffer.source < TYPE_DECLARED;
        if (operand->changed && operand->is_input && !operand->whole &&
            is_bystander(operands, operand)) {
            operand->changed = operand->rewritten = false;
            operand->written.span = (struct span){0};
        }
    }
    return ok;
}

static uint64_t type_number(enum code_scalar scalar, enum type_source source)
{
    return (uint64_t)source * CODE_SCALARS + scalar;
}

/* A copy has no types of its own: it has its source's, if all that was written as one. */
static void inherit_type(struct operands *operands)
{
    const struct operand *source = &operands->list.items[operands->list.count - 1];
    struct area_entries types = area_map_find(&operands->written_as, source->own);
    if (!source->is_input || source->buffer.source != TYPE_UNKNOWN || !types.count)
        return;
    array_each (type, &types)
        if (type->number != types.items[0].number)
            return;
    array_each (operand, &operands->list) {
        operand->buffer.element.scalar = types.items[0].number % CODE_SCALARS;
        operand->buffer.source = types.items[0].number / CODE_SCALARS;
    }
}

static bool note_type(struct operands *operands, const struct tape_op *op,
                      const struct operand *operand, const struct code_hints *hints)
{
    const struct op_buffer *buffer = &operand->buffer;
    bool is_known = buffer->source >= TYPE_DECLARED ||
                    (buffer->source == TYPE_FROM_KERNEL_NAME &&
                     (hints->count == 1 || !code_scalar_is_float(buffer->element.scalar)));
    /* Bytes that are no NaNs under any type leave the type of what is around them as it is. */
    if (!is_known && operand->whole && !operand->value.counts[DIGEST_F16_NAN])
        return true;
    struct area area = operand->written;
    if (span_is_empty(area.span) && op->type == TAPE_OP_LAUNCH && buffer->source >= TYPE_DECLARED) {
        struct area_entries old = area_map_find(&operands->written_as, operand->own);
        if (old.count && (operand->tight || old.items[0].span.begin == operand->start))
            area.span = span_intersect(old.items[0].span, operand->own.span);
    }
    uint64_t number = is_known ? type_number(buffer->element.scalar, buffer->source) : 0;
    return area_map_replace(&operands->written_as, area, &(struct area_entry){.number = number});
}

struct tally {
    uint64_t nans, new_nans, infinities;
    uint64_t first; /* the address of the first new NaN, or failing that, of the first */
};

static bool tally_stored(struct view *view, const struct tape_op *op, enum code_scalar scalar,
                         struct span addresses, struct tally *tally, struct error *error)
{
    uint8_t before[DIGEST_CHUNK_SIZE], after[DIGEST_CHUNK_SIZE];
    size_t step = code_scalar_size(scalar);
    for (uint64_t begin = addresses.begin; begin < addresses.end; begin += sizeof after) {
        struct span block = {begin, MIN(begin + sizeof after, addresses.end)};
        if (!op_read_memory(view, op, TAPE_BEFORE, block, before, error) ||
            !op_read_memory(view, op, TAPE_AFTER, block, after, error))
            return false;
        for (size_t at = 0; at + step <= span_size(block); at += step) {
            double number = value_number(scalar, value_load(scalar, after + at));
            if (isfinite(number))
                continue;
            bool is_new = memcmp(before + at, after + at, step) != 0;
            tally->infinities += isinf(number) && is_new;
            if (isnan(number) && (!tally->nans++ || (is_new && !tally->new_nans)))
                tally->first = begin + at;
            tally->new_nans += isnan(number) && is_new;
        }
    }
    return true;
}

/* Stored values overrule the counts. */
static bool read_stored(struct view *view, const struct tape_op *op, struct operand *operand,
                        struct error *error)
{
    struct op_buffer typed = operand->buffer;
    if (op->type == TAPE_OP_LAUNCH && !op_buffer_guess_type(view, op, &typed, error))
        return false;
    enum code_scalar scalar = typed.element.scalar;
    uint64_t pointer = typed.extent.begin, shift = pointer - operand->start;
    struct span addresses = {operand->written.span.begin + shift,
                             operand->written.span.end + shift};
    addresses.begin += (pointer - addresses.begin) % code_scalar_size(scalar);
    if (!code_scalar_is_float(scalar) ||
        !span_contains(op_stored_span(view, op, TAPE_BEFORE, addresses), addresses) ||
        !span_contains(op_stored_span(view, op, TAPE_AFTER, addresses), addresses))
        return true;
    struct tally tally = {0};
    if (!tally_stored(view, op, scalar, addresses, &tally, error))
        return false;
    enum belief belief = typed.source >= TYPE_DECLARED ? BELIEF_CERTAIN
                         : operand->scratch            ? operand->nans.belief
                                                       : BELIEF_LIKELY;
    operand->buffer = typed;
    operand->nans = (struct reading){tally.new_nans ?: tally.nans, scalar, belief};
    operand->infinities = (struct reading){tally.infinities, scalar, belief};
    operand->is_new = tally.new_nans;
    operand->stored = true;
    operand->uncounted = false;
    operand->element = (int64_t)(tally.first - pointer) / code_element_size(typed.element);
    return true;
}

/* The scan does not count 8-bit floats, and a sketch does. */
static void read_sketch(const struct tape_op *op, struct operand *operand)
{
    enum code_scalar scalar = operand->buffer.element.scalar;
    for (uint32_t i = 0; i < op->sketch_count; i++) {
        const struct tape_sketch *sketch = &op->sketches[i];
        if (sketch->is_part || &op->launch.pointers[sketch->pointer] != operand->buffer.pointer ||
            sketch->type != sketch_type_named(code_scalar_name(scalar)))
            continue;
        operand->nans = (struct reading){sketch->sketch.totals.nans, scalar, BELIEF_CERTAIN};
        operand->infinities =
            (struct reading){sketch->sketch.totals.infinities, scalar, BELIEF_CERTAIN};
        operand->is_new = operand->nans.count;
        operand->uncounted = false;
    }
}

/* One scan has one set of counts, which the ordinary values of another buffer may explain. */
static bool is_disputed(const struct operands *operands, const struct operand *operand)
{
    array_each (other, &operands->list) {
        enum code_scalar scalar = other->buffer.element.scalar;
        if (other->changed && other->buffer.source >= TYPE_DECLARED &&
            scalar != operand->nans.scalar && other->own.region == operand->own.region &&
            memcmp(&other->gained, &operand->gained, sizeof other->gained) == 0 &&
            (code_scalar_is_signed(scalar) ||
             code_scalar_size(scalar) > code_scalar_size(operand->nans.scalar)))
            return true;
    }
    return false;
}

/* Most buffers are ordinary f32 or have no such bits, which takes little to tell. */
static bool may_have(const struct operand *operand, const struct evidence *evidence,
                     enum special_kind kind)
{
    bool is_wide = evidence->source >= TYPE_DECLARED
                       ? code_scalar_size(evidence->scalar) != 2
                       : evidence->source && !hints_mention(evidence->hints, CODE_F16) &&
                             !hints_mention(evidence->hints, CODE_BF16);
    /* The NaNs and infinities of each type are among the NaNs of a narrower one. */
    size_t nans = is_wide ? DIGEST_F32_NAN : DIGEST_F16_NAN, own = nans + kind;
    return operand->gained.counts[nans] || operand->held.counts[nans] ||
           operand->value.counts[nans] || operand->gained.counts[own] ||
           operand->held.counts[own] || operand->value.counts[own];
}

static struct reading read_counts(const struct operand *operand, struct evidence evidence,
                                  enum special_kind kind, bool *is_new)
{
    *is_new = false;
    if (!may_have(operand, &evidence, kind))
        return (struct reading){.scalar = evidence.scalar};
    struct area area = operand->changed ? operand->written : operand->own;
    evidence.size = span_size(area.span);
    evidence.background = operand->held.counts[DIGEST_F16_NAN] ? operand->held : operand->gained;
    evidence.found = operand->gained;
    struct reading gained = specials_read(&evidence, kind);
    evidence.found = operand->held;
    /* Scratch is seldom written whole, and holds whatever was there before. */
    if (operand->whole && !(operand->scratch && operand->changed && !operand->rewritten)) {
        evidence.found = evidence.background = operand->value;
        evidence.exact = true;
    }
    struct reading all = specials_read(&evidence, kind);
    *is_new = gained.count;
    struct reading reading = gained.count && !evidence.exact ? gained : all;
    if (operand->measured)
        reading.count = MIN(reading.count, specials_count(&operand->value, kind, reading.scalar));
    return reading;
}

/* Of an operand in which none were counted. */
static bool may_hide_nans(const struct operand *operand)
{
    /* Where a new buffer's NaNs are the very bits that its last owner left, nothing changes. */
    if ((operand->changed || operand->fresh) && !operand->whole &&
        specials_count(&operand->value, SPECIAL_NAN, operand->nans.scalar))
        return true;
    /* A kernel that only moves values may call them integers. */
    return operand->changed && operand->buffer.source == TYPE_FROM_KERNEL_NAME &&
           !code_scalar_is_float(operand->buffer.element.scalar) &&
           (operand->gained.counts[DIGEST_F16_NAN] || operand->value.counts[DIGEST_F16_NAN]);
}

static void read_operand(const struct operands *operands, const struct code_hints *hints,
                         struct operand *operand)
{
    const struct op_buffer *buffer = &operand->buffer;
    struct evidence evidence = {
        .scalar = buffer->element.scalar, .source = buffer->source, .hints = hints};
    bool is_new;
    operand->infinities = read_counts(operand, evidence, SPECIAL_INFINITY, &is_new);
    struct reading *nans = &operand->nans;
    *nans = read_counts(operand, evidence, SPECIAL_NAN, &operand->is_new);
    if (!nans->count)
        operand->uncounted |= may_hide_nans(operand);
    if (!nans->count || buffer->source == TYPE_FROM_USER)
        return;
    if (operand->scratch && (nans->belief < BELIEF_LIKELY || code_scalar_size(nans->scalar) < 4 ||
                             hints_have_integers(hints)))
        nans->belief = BELIEF_UNLIKELY;
    if (!operand->whole && operand->changed && is_disputed(operands, operand))
        nans->belief = MIN(nans->belief,
                           specials_fit_integers(&operand->gained) ? BELIEF_OPEN : BELIEF_LIKELY);
}

/* The types that a kernel's name mentions, and f32 if it has been seen to write that. */
static bool find_hints(struct operands *operands, const struct tape_op *op,
                       struct code_hints *hints)
{
    if (op->type != TAPE_OP_LAUNCH) {
        *hints = (struct code_hints){{operands->list.items[0].buffer.element.scalar}, 1};
        return true;
    }
    *hints = view_signature(operands->view, op)->hints;
    if (hints->count != 1 || !hints_mention(hints, CODE_BF16))
        return true;
    array_each (operand, &operands->list)
        if (specials_suggest_wide_floats(&operand->gained) &&
            !map_put(&operands->wide_writers, op->launch.kernel, true))
            return false;
    if (map_get(&operands->wide_writers, op->launch.kernel))
        hints->scalars[hints->count++] = CODE_F32;
    return true;
}

bool operands_list(struct operands *operands, const struct flow_step *step, struct error *error)
{
    const struct tape_op *op = step->op;
    struct view *view = operands->view;
    operands->list.count = 0;
    if (op->type == TAPE_OP_FREE)
        return area_map_clear(&operands->written_as,
                              area_of_allocation(tape_allocation(view->reader, op->allocation))) ||
               error_no_memory(error);
    if (!op_buffers_find(view, op, operands->types, &operands->buffers, error))
        return false;
    if (!add_all(operands, step))
        return error_no_memory(error);
    if (op->type == TAPE_OP_COPY && operands->list.count)
        inherit_type(operands);
    struct code_hints hints;
    if (operands->list.count && !find_hints(operands, op, &hints))
        return error_no_memory(error);
    array_each (operand, &operands->list) {
        if (operand->changed || operand->measured)
            read_operand(operands, &hints, operand);
        bool is_written = !span_is_empty(operand->written.span);
        if (is_written && op->type != TAPE_OP_ALLOC && operand_is_8_bit_float(operand)) {
            operand->uncounted = true;
            read_sketch(op, operand);
        }
        if (is_written && op->snapshot_count && !read_stored(view, op, operand, error))
            return false;
        if (op->type != TAPE_OP_ALLOC && !note_type(operands, op, operand, &hints))
            return error_no_memory(error);
    }
    return true;
}

void operands_free(struct operands *operands)
{
    array_free(&operands->list);
    op_buffers_free(&operands->buffers);
    area_map_free(&operands->written_as);
    map_free(&operands->wide_writers);
}
