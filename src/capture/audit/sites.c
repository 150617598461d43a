#include "capture/audit/sites.h"

#include "capture/audit/parts.h"
#include "capture/memory/unset.h"
#include "capture/plan/context.h"
#include "capture/process/window.h"

#define MOST_SITES ((size_t)1 << 20)
#define MOST_VARIANTS 16
#define MOST_ASKED 8
#define MOST_OBSTACLES 3

static struct {
    struct map sites, variants;
    struct site rest; /* stands for all beyond the most */
} known;
FORGET_AT_FORK(known)

bool sites_count_is_due(uint64_t count)
{
    return count == 2 || (!(count & (count - 1)) && __builtin_ctzll(count) % 4 == 0);
}

/* A word in a struct may be stale padding, unless the framework names its tensor. */
static bool is_meant(const struct tape_pointer *pointer)
{
    return pointer->flags & TAPE_POINTER_ARGUMENT || pointer->tensor;
}

static uint64_t key_of(const struct capture_op *op)
{
    const struct tape_shape *shape = &op->tape.launch.shape;
    uint64_t key = map_mix(op->kernel->layout.id, context_call_site(op->tape.context));
    key = map_mix(map_mix(key, window_current_test()), shape->shared_bytes);
    for (int i = 0; i < 3; i++)
        key = map_mix(map_mix(key, shape->grid[i]), shape->block[i]);
    array_each (pointer, &op->pointers)
        if (is_meant(pointer))
            key = map_mix(key, pointer->before + pointer->after);
    return key;
}

/* Where no operator tells one use of a kernel from another, its arguments must. */
static uint64_t variant_of(const struct capture_op *op, uint64_t key)
{
    for (size_t i = 0; i < op->pointers.count; i++)
        if (is_meant(&op->pointers.items[i]))
            key =
                map_mix(key, span_is_empty(spans_first(unset_addresses(), parts_buffer_of(op, i))));
    return context_has_operator(op->tape.context)
               ? key
               : map_mix(key, digest_value(buffer_bytes(&op->parameters)));
}

static struct site *find(uint64_t key)
{
    struct site *site = map_get_pointer(&known.sites, key);
    if (site || known.sites.count >= MOST_SITES)
        return site ?: &known.rest;
    site = calloc(1, sizeof *site);
    if (site && map_put_pointer(&known.sites, key, site))
        return site;
    free(site);
    return NULL;
}

struct site *sites_take(const struct capture_op *op, bool *is_due)
{
    uint64_t key = key_of(op);
    struct site *site = find(key);
    if (!site)
        return NULL;
    uint64_t variant = site->variants < MOST_VARIANTS ? variant_of(op, key) : 0;
    bool is_new =
        variant && !map_get(&known.variants, variant) && map_put(&known.variants, variant, 1);
    site->variants += is_new;
    *is_due = sites_count_is_due(++site->launches) ||
              (site->obstacles < MOST_OBSTACLES && (is_new || site->is_wanted || !site->checks));
    site->is_wanted = false;
    return site;
}

void site_want(struct site *site)
{
    if (site && !site->is_wanted && site->asked < MOST_ASKED) {
        site->asked++;
        site->is_wanted = true;
    }
}
