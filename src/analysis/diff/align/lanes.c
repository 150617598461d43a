#include "analysis/diff/align/lanes.h"

enum {
    MAX_RIVALS = 64, /* unpaired lanes that one lane is compared with */
    MUTUAL_ROUNDS = 3,
};

const struct lane_profile *lane_table_find(const struct lane_table *table, uint64_t key)
{
    uint64_t number = map_get(&table->numbers, key);
    return number ? &table->list.items[number - 1] : NULL;
}

struct lane_profile *lane_table_add(struct lane_table *table, uint64_t key)
{
    uint64_t number = map_get(&table->numbers, key);
    if (!number && !(array_push(&table->list, (struct lane_profile){.key = key}) &&
                     map_put(&table->numbers, key, number = table->list.count)))
        return NULL;
    struct lane_profile *lane = &table->list.items[number - 1];
    return array_reserve(&lane->opening, MIN(lane->count + 1, LANE_OPENING)) ? lane : NULL;
}

void lane_profile_add(struct lane_profile *lane, struct op_keys keys)
{
    if (lane->count++ < LANE_OPENING)
        lane->opening.items[lane->opening.count++] = keys;
    lane->names = map_mix(lane->names, keys.name);
    lane->everything = map_mix(lane->everything, keys.call + keys.portable_effect);
    lane->outcomes += keys_by_outcome(&keys);
    lane->latest = keys;
}

static void take_over(struct lane_table *table, struct lane_profile *lane, uint32_t allocation)
{
    uint64_t write = map_get(&table->writers, allocation);
    struct lane_profile *writer = write ? &table->list.items[(uint32_t)write - 1] : lane;
    if (writer == lane)
        return;
    writer->handovers += map_mix(lane->count, 1);
    lane->handovers += map_mix(write >> 32, 2);
    map_remove(&table->writers, allocation);
}

/* A launch that only reads takes nothing: which lane first reads shared weights is chance. */
bool lane_table_follow_memory(struct lane_table *table, struct lane_profile *lane,
                              const struct tape_op *op)
{
    if (op->type == TAPE_OP_COPY)
        take_over(table, lane, op->copy.from.allocation);
    uint64_t write = lane->count << 32 | (uint64_t)(lane - table->list.items + 1);
    for (uint32_t i = 0; i < op->scan_count; i++) {
        if (!op->scans[i].changed_chunks)
            continue;
        take_over(table, lane, op->scans[i].allocation);
        if (!map_put(&table->writers, op->scans[i].allocation, write))
            return false;
    }
    return true;
}

void lane_table_free(struct lane_table *table)
{
    array_each (lane, &table->list)
        array_free(&lane->opening);
    array_free(&table->list);
    map_free(&table->numbers);
    map_free(&table->writers);
    map_free(&table->threads);
}

static bool pair(struct lane_table tables[2], struct lane_profile *a, struct lane_profile *b)
{
    a->partner = b;
    b->partner = a;
    return map_put(&tables[0].threads, (uint64_t)a->thread << 32 | b->thread, true) &&
           map_put(&tables[1].threads, (uint64_t)b->thread << 32 | a->thread, true);
}

static uint64_t identity(const struct lane_profile *lane, bool with_handovers)
{
    return lane->everything + (with_handovers ? lane->handovers : 0);
}

/* Pairs lanes that did the very same: those that began in the same turn, then the earliest. */
static bool pair_identical(struct lane_table tables[2], bool with_handovers)
{
    struct lane_profile *in_a = tables[0].list.items, *in_b = tables[1].list.items;
    size_t count = tables[1].list.count;
    for (size_t i = 0; i < MIN(count, tables[0].list.count); i++)
        if (!in_a[i].partner && !in_b[i].partner &&
            identity(&in_a[i], with_handovers) == identity(&in_b[i], with_handovers) &&
            !pair(tables, &in_a[i], &in_b[i]))
            return false;
    struct map first = {0};
    size_t *next = calloc(count + 1, sizeof *next);
    bool ok = next;
    for (size_t i = count; ok && i > 0; i--) {
        uint64_t key = identity(&in_b[i - 1], with_handovers);
        next[i] = map_get(&first, key);
        ok = in_b[i - 1].partner || map_put(&first, key, i);
    }
    array_each (lane, &tables[0].list) {
        uint64_t key = identity(lane, with_handovers);
        size_t found = ok && !lane->partner ? map_get(&first, key) : 0;
        if (found)
            ok = pair(tables, lane, &in_b[found - 1]) && map_put(&first, key, next[found]);
    }
    map_free(&first);
    free(next);
    return ok;
}

/* The worth of the best alignment of their openings. */
static uint32_t affinity(const struct lane_profile *a, const struct lane_profile *b)
{
    uint32_t row[LANE_OPENING + 1] = {0};
    array_each (keys, &a->opening) {
        for (uint32_t j = 0, diagonal = 0; j < b->opening.count; j++) {
            uint32_t paired = diagonal + keys_worth(keys, &b->opening.items[j]);
            diagonal = row[j + 1];
            row[j + 1] = MAX(paired, MAX(row[j], row[j + 1]));
        }
    }
    return row[b->opening.count] + WORTH_OF_CALL * (a->names == b->names);
}

static struct lane_profile *closest(struct lane_table *table, size_t *first_unpaired,
                                    const struct lane_profile *to, uint32_t *highest)
{
    struct lane_profile *lanes = table->list.items, *best = NULL;
    while (*first_unpaired < table->list.count && lanes[*first_unpaired].partner)
        ++*first_unpaired;
    for (size_t i = *first_unpaired; i < MIN(table->list.count, *first_unpaired + MAX_RIVALS);
         i++) {
        if (lanes[i].partner)
            continue;
        uint32_t worth = affinity(to, &lanes[i]);
        /* A thread's side streams go with its main one. */
        if (worth && map_get(&table->threads, (uint64_t)lanes[i].thread << 32 | to->thread))
            worth += WORTH_OF_CALL;
        if (!best || worth > *highest) {
            best = &lanes[i];
            *highest = worth;
        }
    }
    return best;
}

/* First those that are each other's closest, then the rest. */
bool lane_tables_pair(struct lane_table tables[2])
{
    /* Of workers that did the same, the partner is the one whose result goes the same way. */
    if (!pair_identical(tables, true) || !pair_identical(tables, false))
        return false;
    for (int round = 0; round <= MUTUAL_ROUNDS; round++) {
        size_t first_unpaired[2] = {0};
        array_each (lane, &tables[0].list) {
            uint32_t worth = 0, rival_worth = 0;
            struct lane_profile *best =
                lane->partner ? NULL : closest(&tables[1], &first_unpaired[1], lane, &worth);
            if (!best)
                continue;
            closest(&tables[0], &first_unpaired[0], best, &rival_worth);
            if ((round == MUTUAL_ROUNDS || (worth && worth >= rival_worth)) &&
                !pair(tables, lane, best))
                return false;
        }
    }
    return true;
}
