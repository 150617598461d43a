#include "analysis/diff/ledger.h"

enum {
    MAX_DOUBTS = 32 /* in one pair; with more, they become one */
};

bool ledger_catch_up(struct ledger *ledger)
{
    for (int side = 0; side < 2; side++)
        while (!ledger->accounts[side].count ||
               tape_allocation(ledger->views[side].reader, (uint32_t)ledger->accounts[side].count))
            if (!array_push(&ledger->accounts[side], (struct account){0}))
                return false;
    return true;
}

static void clear_doubts(struct ledger *ledger, struct account *account)
{
    array_each (doubt, &account->doubts)
        finding_free(doubt->suspect);
    ledger->doubt_count -= account->doubts.count;
    array_free(&account->doubts);
}

void ledger_free(struct ledger *ledger)
{
    for (int side = 0; side < 2; side++) {
        array_each (account, &ledger->accounts[side])
            clear_doubts(ledger, account);
        array_free(&ledger->accounts[side]);
    }
}

struct account *ledger_holder(const struct ledger *ledger, int side, uint32_t id)
{
    struct account *account = ledger_account(ledger, side, id);
    return side && account->partner ? ledger_account(ledger, 0, account->partner) : account;
}

static void add_digests(struct digests *sum, uint64_t plain, uint64_t portable)
{
    sum->plain += plain;
    sum->portable += portable;
}

void ledger_apply(struct ledger *ledger, int side, const struct tape_op *op)
{
    for (uint32_t i = 0; i < op->scan_count; i++) {
        const struct tape_scan *scan = &op->scans[i];
        struct account *account = ledger_account(ledger, side, scan->allocation);
        add_digests(&account->sum, scan->delta, scan->portable_delta);
        if (op->type == TAPE_OP_ALLOC) {
            account->birth = account->sum;
            account->birth_op = op->id;
        }
        if (op->type == TAPE_OP_SWEEP ||
            (op->type == TAPE_OP_LAUNCH && !(scan->flags & TAPE_SCAN_PARTIAL)))
            account->unread_since = 0;
        else if (op->type == TAPE_OP_LAUNCH && !account->unread_since)
            account->unread_since = op->launch.number;
    }
}

static const struct tape_allocation *allocation_of(const struct ledger *ledger, int side,
                                                   uint32_t id)
{
    return tape_allocation(ledger->views[side].reader, id);
}

static struct digests imbalance(const struct ledger *ledger, uint32_t in_a)
{
    const struct account *a = ledger_account(ledger, 0, in_a);
    const struct account *b = ledger_account(ledger, 1, a->partner);
    struct digests difference = digests_less(a->sum, b->sum);
    /* Arenas may differ in size, and so in their first digests, yet hold the same. */
    if (allocation_of(ledger, 0, in_a)->filled && allocation_of(ledger, 1, a->partner)->filled &&
        ledger->views[0].process->fill == ledger->views[1].process->fill)
        return digests_less(difference, digests_less(a->birth, b->birth));
    return difference;
}

bool ledger_is_balanced(const struct ledger *ledger, uint32_t in_a)
{
    return ledger_account(ledger, 0, in_a)->partner && digests_cancel(imbalance(ledger, in_a));
}

void ledger_settle(struct ledger *ledger, int side, uint32_t id)
{
    struct account *holder = ledger_holder(ledger, side, id);
    if (holder->doubts.count && holder->partner &&
        ledger_is_balanced(ledger, (uint32_t)(holder - ledger->accounts[0].items)))
        clear_doubts(ledger, holder);
}

static void absorb(struct doubt *into, const struct doubt *other)
{
    for (int side = 0; side < 2; side++) {
        /* What a run has read still holds if neither the place nor that run's part changed. */
        bool holds = span_contains(other->span, into->span) && !into->changed_in[side];
        into->first_read[side] = holds ? other->first_read[side] : 0;
        into->last_read[side] = holds ? other->last_read[side] : 0;
        into->changed_in[side] |= other->changed_in[side];
    }
    into->span = span_hull(into->span, other->span);
    add_digests(&into->debt, other->debt.plain, other->debt.portable);
    into->excuses |= other->excuses;
    into->matters |= other->matters;
    into->disturbed |= other->disturbed;
    bool earlier =
        other->suspect && (!into->suspect || other->suspect->step <= into->suspect->step);
    finding_free(earlier ? into->suspect : other->suspect);
    into->suspect = earlier ? other->suspect : into->suspect;
}

bool ledger_add(struct ledger *ledger, int side, uint32_t id, struct doubt added,
                struct doubt **joined)
{
    struct account *holder = ledger_holder(ledger, side, id);
    bool crowded = holder->doubts.count >= MAX_DOUBTS;
    for (size_t i = holder->doubts.count; i-- > 0;) {
        if (!crowded && !span_overlaps(holder->doubts.items[i].span, added.span))
            continue;
        absorb(&added, &holder->doubts.items[i]);
        array_remove(&holder->doubts, i);
        ledger->doubt_count--;
    }
    *joined = NULL;
    bool paid = digests_cancel(added.debt);
    if (paid || !array_push(&holder->doubts, added)) {
        finding_free(added.suspect);
        return paid;
    }
    ledger->doubt_count++;
    ledger_settle(ledger, side, id);
    if (holder->doubts.count)
        *joined = &holder->doubts.items[holder->doubts.count - 1];
    return true;
}

struct doubt *ledger_find(const struct ledger *ledger, int side, uint32_t id, struct span span)
{
    array_each (doubt, &ledger_holder(ledger, side, id)->doubts)
        if (span_overlaps(doubt->span, span))
            return doubt;
    return NULL;
}

static unsigned excuse_for_contents(const struct ledger *ledger, uint32_t in_a, bool moved)
{
    if (view_is_host_memory(&ledger->views[0], in_a) ||
        allocation_of(ledger, 0, in_a)->kind == TAPE_MEMORY_VARIABLE)
        return EXCUSE_HOST;
    return moved ? EXCUSE_MOVED : EXCUSE_BIRTH;
}

static bool join(struct ledger *ledger, uint32_t in_a, uint32_t in_b, bool moved)
{
    struct account *a = ledger_account(ledger, 0, in_a), *b = ledger_account(ledger, 1, in_b);
    if (!array_reserve(&a->doubts, a->doubts.count + b->doubts.count))
        return false;
    array_each (doubt, &b->doubts)
        a->doubts.items[a->doubts.count++] = *doubt;
    array_free(&b->doubts);
    a->partner = in_b;
    b->partner = in_a;
    if (ledger_is_balanced(ledger, in_a)) {
        clear_doubts(ledger, a);
        return true;
    }
    struct doubt rest = {.span = {0, UINT64_MAX}, .debt = imbalance(ledger, in_a)}, *joined;
    array_each (doubt, &a->doubts)
        rest.debt = digests_less(rest.debt, doubt->debt);
    rest.span.end = MIN(allocation_of(ledger, 0, in_a)->size, allocation_of(ledger, 1, in_b)->size);
    if (!digests_cancel(rest.debt)) {
        rest.excuses = excuse_for_contents(ledger, in_a, moved);
    } else {
        /* What each run's account owed alone must meet, to cancel or to be one doubt. */
        rest = (struct doubt){0};
        array_each (doubt, &a->doubts)
            rest.span = span_hull(rest.span, doubt->span);
    }
    return ledger_add(ledger, 0, in_a, rest, &joined);
}

bool ledger_pair(struct ledger *ledger, uint32_t in_a, uint32_t in_b)
{
    uint32_t left_in_b = ledger_account(ledger, 0, in_a)->partner;
    uint32_t left_in_a = ledger_account(ledger, 1, in_b)->partner;
    if (left_in_b == in_b)
        return true;
    ledger_account(ledger, 1, left_in_b)->partner = 0;
    ledger_account(ledger, 0, left_in_a)->partner = 0;
    return join(ledger, in_a, in_b, left_in_a || left_in_b) &&
           (!left_in_a || !left_in_b || join(ledger, left_in_a, left_in_b, true));
}

struct leftover {
    uint64_t key;
    uint32_t id;
};

static int compare_leftovers(const void *left, const void *right)
{
    const struct leftover *a = left, *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return a->id < b->id ? -1 : 1;
}

static bool pair_alike(struct ledger *ledger, bool by_contents)
{
    ARRAY(struct leftover) lists[2] = {0};
    bool ok = true;
    for (int side = 0; side < 2; side++) {
        for (uint32_t id = 1; ok && id < ledger->accounts[side].count; id++) {
            const struct account *account = ledger_account(ledger, side, id);
            const struct tape_allocation *memory = allocation_of(ledger, side, id);
            uint64_t key = map_mix(map_mix(memory->size, memory->kind),
                                   by_contents ? account->sum.portable : 0);
            ok = account->partner || array_push(&lists[side], (struct leftover){key, id});
        }
        array_sort(&lists[side], compare_leftovers);
    }
    for (size_t i = 0, j = 0; ok && i < lists[0].count && j < lists[1].count;) {
        struct leftover a = lists[0].items[i], b = lists[1].items[j];
        ok = a.key != b.key || ledger_pair(ledger, a.id, b.id);
        i += a.key <= b.key;
        j += b.key <= a.key;
    }
    array_free(&lists[0]);
    array_free(&lists[1]);
    return ok;
}

bool ledger_pair_leftovers(struct ledger *ledger)
{
    return pair_alike(ledger, true) && pair_alike(ledger, false);
}

bool doubt_note_read(struct doubt *doubt, int side, uint64_t step)
{
    doubt->first_read[side] = doubt->first_read[side] ?: step;
    doubt->last_read[side] = step;
    return doubt->first_read[!side] && doubt->first_read[side] <= doubt->last_read[!side];
}

bool op_has_read(const struct tape_op *op, uint32_t allocation, struct span span, bool alone)
{
    for (bool advanced = true; advanced && !span_is_empty(span);) {
        advanced = false;
        for (uint32_t i = 0; i < op->scan_count; i++) {
            const struct tape_scan *scan = &op->scans[i];
            if (scan->allocation != allocation || (alone && scan->flags & TAPE_SCAN_SHARED) ||
                scan->read.begin > span.begin || scan->read.end <= span.begin)
                continue;
            span.begin = scan->read.end;
            advanced = true;
        }
    }
    return span_is_empty(span);
}

struct effect op_effect(const struct tape_op *op, uint32_t allocation)
{
    struct effect effect = {.allocation = allocation};
    for (uint32_t i = 0; i < op->scan_count; i++) {
        const struct tape_scan *scan = &op->scans[i];
        if (scan->allocation != allocation)
            continue;
        effect.flags |= scan->flags;
        effect.chunks += scan->changed_chunks;
        effect.changed = span_hull(effect.changed, scan->changed);
        add_digests(&effect.delta, scan->delta, scan->portable_delta);
        add_digests(&effect.after, scan->after, scan->portable_after);
    }
    return effect;
}
