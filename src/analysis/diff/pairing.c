/* Which allocations of two aligned operations go together, and where their effects differ. */
#include "analysis/diff/differ.h"

static struct account *account_of(const struct differ *differ, int side, uint32_t id)
{
    return ledger_account(&differ->ledger, side, id);
}

static const struct tape_allocation *allocation_of(const struct differ *differ, int side,
                                                   uint32_t id)
{
    return tape_allocation(differ->process->views[side].reader, id);
}

/* With a fill, memory that was not filled has what the host gave it. */
static bool note_birth(struct differ *differ, const uint32_t ids[2])
{
    struct tape_op ops[2];
    for (int side = 0; side < 2; side++) {
        const struct tape_allocation *memory = allocation_of(differ, side, ids[side]);
        const struct tape_process *process = differ->process->views[side].process;
        if (memory->filled || memory->kind != TAPE_MEMORY_DEVICE || process->fill == TAPE_NO_FILL ||
            differ->has_gap[side] || !account_of(differ, side, ids[side])->birth_op)
            return true;
        ops[side] = (struct tape_op){.type = TAPE_OP_ALLOC,
                                     .id = account_of(differ, side, ids[side])->birth_op,
                                     .time = process->start_time,
                                     .device = memory->device,
                                     .allocation = ids[side],
                                     .status = TAPE_STATUS_OBSERVED};
    }
    if (differ->born_different || differ->options->tolerance.given ||
        digests_cancel(digests_less(account_of(differ, 0, ids[0])->birth,
                                    account_of(differ, 1, ids[1])->birth)))
        return true;
    struct finding *finding =
        differ_finding(differ, DETAIL_HOST_BYTES, (const struct tape_op *[]){&ops[0], &ops[1]});
    for (int side = 0; finding && side < 2; side++) {
        finding->allocations[side] = ids[side];
        finding->changed[side].end = allocation_of(differ, side, ids[side])->size;
        finding->certain = true;
    }
    return (differ->born_different = finding);
}

/* The first use in an operation decides. */
static bool bind(struct differ *differ, uint32_t in_a, uint32_t in_b)
{
    struct account *a = account_of(differ, 0, in_a), *b = account_of(differ, 1, in_b);
    if (!in_a || !in_b || a->used_at == differ->step || b->used_at == differ->step)
        return true;
    a->used_at = b->used_at = differ->step;
    if (a->partner == in_b)
        return true;
    bool was_paired = a->partner || b->partner;
    if (!ledger_pair(&differ->ledger, in_a, in_b))
        return error_no_memory(differ->error);
    if (ledger_is_balanced(&differ->ledger, in_a))
        return true;
    differ->rebound |= was_paired && !view_is_host_memory(&differ->process->views[0], in_a);
    return was_paired || note_birth(differ, (uint32_t[]){in_a, in_b});
}

/* Layouts may differ between runtimes; then whole arguments pair in their order. */
static const struct tape_pointer *counterpart(const struct op_pair *pair, uint32_t index)
{
    const struct tape_launch *a = &pair->ops[0]->launch, *b = &pair->ops[1]->launch;
    const struct tape_pointer *pointer = &a->pointers[index];
    if (a->parameters.size != b->parameters.size || pointer->flags & TAPE_POINTER_INDIRECT)
        return a->pointer_count == b->pointer_count ? &b->pointers[index] : NULL;
    for (uint32_t n = 0; n < b->pointer_count; n++) {
        const struct tape_pointer *other = &b->pointers[(index + n) % b->pointer_count];
        /* NOLINTNEXTLINE(*NullDereference): there is an array wherever its count is not zero */
        if (other->position == pointer->position && !(other->flags & TAPE_POINTER_INDIRECT))
            return other;
    }
    return NULL;
}

static bool are_fresh_and_alike(const struct differ *differ, uint32_t in_a, uint32_t in_b)
{
    return !account_of(differ, 0, in_a)->partner && !account_of(differ, 1, in_b)->partner &&
           allocation_of(differ, 0, in_a)->size == allocation_of(differ, 1, in_b)->size &&
           allocation_of(differ, 0, in_a)->kind == allocation_of(differ, 1, in_b)->kind;
}

/* An address inside a struct may be stale, so it undoes a pairing only if both runs wrote there. */
static bool bind_pointers(struct differ *differ, const struct op_pair *pair, bool arguments)
{
    for (uint32_t i = 0; i < pair->ops[0]->launch.pointer_count; i++) {
        const struct tape_pointer *a = &pair->ops[0]->launch.pointers[i], *b;
        if (!(a->flags & TAPE_POINTER_ARGUMENT) == arguments || !(b = counterpart(pair, i)))
            continue;
        bool trusted =
            arguments || account_of(differ, 0, a->allocation)->partner == b->allocation ||
            (a->offset == b->offset && are_fresh_and_alike(differ, a->allocation, b->allocation)) ||
            (op_effect(pair->ops[0], a->allocation).chunks &&
             op_effect(pair->ops[1], b->allocation).chunks &&
             !op_effect(pair->ops[1], account_of(differ, 0, a->allocation)->partner).chunks);
        if (trusted && !bind(differ, a->allocation, b->allocation))
            return false;
    }
    return true;
}

/* Variables, and mappings that a buffer runs on into, have no pointer to go by. */
static bool bind_by_scans(struct differ *differ, const struct op_pair *pair)
{
    const struct tape_op *a = pair->ops[0], *b = pair->ops[1];
    for (uint32_t i = 0; i < a->scan_count; i++) {
        const struct tape_scan *own = &a->scans[i];
        uint32_t partner = account_of(differ, 0, own->allocation)->partner;
        if (partner && (!own->changed_chunks || op_effect(b, partner).chunks))
            continue;
        for (uint32_t n = 0; n < b->scan_count; n++) {
            const struct tape_scan *other = &b->scans[(i + n) % b->scan_count];
            bool same_effect = own->changed_chunks && own->portable_delta == other->portable_delta;
            bool alike = are_fresh_and_alike(differ, own->allocation, other->allocation) &&
                         strcmp(allocation_of(differ, 0, own->allocation)->name,
                                allocation_of(differ, 1, other->allocation)->name) == 0 &&
                         (*allocation_of(differ, 0, own->allocation)->name ||
                          (own->changed_chunks && other->changed_chunks));
            if ((same_effect || alike) && !bind(differ, own->allocation, other->allocation))
                return false;
        }
    }
    return true;
}

static bool bind_memory(struct differ *differ, const struct op_pair *pair)
{
    const struct tape_op *a = pair->ops[0], *b = pair->ops[1];
    bool ok;
    if (a->type == TAPE_OP_COPY)
        ok = bind(differ, a->copy.to.allocation, b->copy.to.allocation) &&
             bind(differ, a->copy.from.allocation, b->copy.from.allocation);
    else if (a->type == TAPE_OP_SET)
        ok = bind(differ, a->set.to.allocation, b->set.to.allocation);
    else
        ok = bind_pointers(differ, pair, true) && bind_pointers(differ, pair, false);
    return ok && bind_by_scans(differ, pair);
}

static bool changed_unread(const struct tape_op *op, uint32_t allocation,
                           const struct tape_op *other, uint32_t partner)
{
    for (uint32_t i = 0; i < op->scan_count; i++)
        if (op->scans[i].allocation == allocation &&
            !op_has_read(other, partner, op->scans[i].changed, false))
            return true;
    return false;
}

static bool compare_effects(struct differ *differ, const struct op_pair *pair,
                            const uint32_t ids[2])
{
    struct mismatch mismatch = {
        .effects = {op_effect(pair->ops[0], ids[0]), op_effect(pair->ops[1], ids[1])}};
    const struct effect *a = &mismatch.effects[0], *b = &mismatch.effects[1];
    if (digests_cancel(digests_less(a->delta, b->delta)))
        return true;
    mismatch.overwritten = a->chunks == b->chunks && a->changed.begin == b->changed.begin &&
                           a->changed.end == b->changed.end &&
                           digests_cancel(digests_less(a->after, b->after));
    mismatch.unread = changed_unread(pair->ops[0], ids[0], pair->ops[1], ids[1]) ||
                      changed_unread(pair->ops[1], ids[1], pair->ops[0], ids[0]);
    mismatch.overlapped = (a->flags | b->flags) & TAPE_SCAN_SHARED ||
                          (!differ->in_step && !differ->process->first &&
                           aligner_passed_writer(differ->aligner, pair->ops[1]->id, ids[1],
                                                 span_hull(a->changed, b->changed)));
    uint64_t in_b = account_of(differ, 1, ids[1])->unread_since;
    mismatch.unread_since = account_of(differ, 0, ids[0])->unread_since;
    if (!mismatch.unread_since && in_b + differ->latest_launch[0] > differ->latest_launch[1] &&
        in_b)
        mismatch.unread_since = in_b + differ->latest_launch[0] - differ->latest_launch[1];
    return array_push(&differ->mismatches, mismatch) || error_no_memory(differ->error);
}

static bool is_first_change(const struct tape_op *op, uint32_t index)
{
    for (uint32_t i = index; i-- > 0;)
        if (op->scans[i].allocation == op->scans[index].allocation && op->scans[i].changed_chunks)
            return false;
    return op->scans[index].changed_chunks;
}

static bool has_changed(const struct tape_op *op, uint32_t allocation)
{
    for (uint32_t i = 0; i < op->scan_count; i++)
        if (op->scans[i].allocation == allocation && op->scans[i].changed_chunks)
            return true;
    return false;
}

bool differ_match_memory(struct differ *differ, const struct op_pair *pair)
{
    differ->mismatches.count = 0;
    differ->rebound = false;
    if (!bind_memory(differ, pair))
        return false;
    for (int side = 0; side < 2; side++) {
        const struct tape_op *op = pair->ops[side];
        for (uint32_t i = 0; i < op->scan_count; i++) {
            if (!is_first_change(op, i))
                continue;
            uint32_t ids[2];
            ids[side] = op->scans[i].allocation;
            ids[!side] = account_of(differ, side, ids[side])->partner;
            if ((!side || !has_changed(pair->ops[0], ids[0])) &&
                !compare_effects(differ, pair, ids))
                return false;
        }
    }
    return true;
}

static bool leads_to(const struct tape_pointer *pointer, const struct effect *effect)
{
    return pointer->allocation == effect->allocation &&
           span_overlaps(effect->changed,
                         (struct span){pointer->offset, pointer->offset + pointer->after});
}

static bool places_differ(const struct view *view, const struct tape_place *a,
                          const struct tape_place *b, struct parameter_difference *difference)
{
    difference->values[0] = a->offset;
    difference->values[1] = b->offset;
    return view_is_device_place(view, a) && a->offset != b->offset;
}

bool pair_differs_in_placement(const struct op_pair *pair, const struct mismatch *mismatch,
                               struct parameter_difference *difference)
{
    const struct tape_op *a = pair->ops[0], *b = pair->ops[1];
    if (a->type == TAPE_OP_COPY)
        return places_differ(pair->views[0], &a->copy.to, &b->copy.to, difference) ||
               places_differ(pair->views[0], &a->copy.from, &b->copy.from, difference);
    if (a->type == TAPE_OP_SET)
        return places_differ(pair->views[0], &a->set.to, &b->set.to, difference);
    const struct tape_pointer *moved[2] = {0};
    bool explained = false, by_argument = false;
    for (uint32_t i = 0; i < a->launch.pointer_count && !by_argument; i++) {
        const struct tape_pointer *own = &a->launch.pointers[i], *other = counterpart(pair, i);
        bool written = other && mismatch && leads_to(own, &mismatch->effects[0]) &&
                       leads_to(other, &mismatch->effects[1]);
        if (!other || own->offset == other->offset ||
            view_is_host_memory(pair->views[0], own->allocation)) {
            explained |= written;
        } else if (written || own->flags & TAPE_POINTER_ARGUMENT) {
            by_argument = own->flags & TAPE_POINTER_ARGUMENT;
            moved[0] = own;
            moved[1] = other;
        }
    }
    if (!moved[0] || (explained && !by_argument))
        return false;
    difference->argument = kernel_argument_at(tape_kernel(pair->views[0]->reader, a->launch.kernel),
                                              moved[0]->position);
    difference->position = moved[0]->position;
    difference->values[0] = moved[0]->offset;
    difference->values[1] = moved[1]->offset;
    return true;
}

/* The next pointer from `*index` on that a table at this position holds, or null. */
static const struct tape_pointer *next_in_table(const struct tape_launch *launch, uint32_t position,
                                                uint32_t *index)
{
    while (*index < launch->pointer_count) {
        const struct tape_pointer *pointer = &launch->pointers[(*index)++];
        if (pointer->flags & TAPE_POINTER_INDIRECT && pointer->position == position)
            return pointer;
    }
    return NULL;
}

/* A table that only one recorder knew of in time proves nothing. */
static bool table_differs(const struct differ *differ, const struct op_pair *pair,
                          uint32_t position)
{
    uint32_t next[2] = {0};
    for (bool first = true;; first = false) {
        const struct tape_pointer *a = next_in_table(&pair->ops[0]->launch, position, &next[0]);
        const struct tape_pointer *b = next_in_table(&pair->ops[1]->launch, position, &next[1]);
        if (!a || !b)
            return !first && (a || b);
        uint32_t partner = account_of(differ, 0, a->allocation)->partner;
        if (partner && partner != b->allocation)
            return true;
    }
}

bool differ_tables_differ(const struct differ *differ, const struct op_pair *pair)
{
    const struct tape_launch *launch = &pair->ops[0]->launch;
    for (uint32_t i = 0; i < launch->pointer_count; i++)
        if (!(launch->pointers[i].flags & TAPE_POINTER_INDIRECT) &&
            table_differs(differ, pair, launch->pointers[i].position))
            return true;
    return false;
}
