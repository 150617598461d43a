#include "replay/variables.h"

static uint64_t key_of(const struct tape_allocation *variable)
{
    return map_mix(variable->module, variable->address);
}

bool variable_note_arrival(struct map *first_digests, const struct tape_allocation *variable,
                           const struct tape_op *op)
{
    return !op->scan_count || map_get(first_digests, key_of(variable)) ||
           map_put(first_digests, key_of(variable), op->scans[0].after ?: 1);
}

bool variable_is_as_loaded(const struct map *first_digests, const struct tape_allocation *variable,
                           uint64_t digest)
{
    return map_get(first_digests, key_of(variable)) == (digest ?: 1);
}
