/*
 * PyTorch's foreach and fused-optimiser kernels take a table of tensors as their first argument.
 * Only the rows in use are filled in. The others hold what the host's stack held, which is mostly
 * addresses of other live tensors.
 */
#pragma once

#include "tape/events.h"

/* Its columns are `lists` of addresses, the counts of elements, and perhaps one more. */
struct tensor_lists {
    uint32_t size; /* of the argument; 0 for any other kernel */
    uint32_t rows, lists;
    uint32_t last_cell; /* bytes in a row of that last column, or 0 */
    uint32_t ending;    /* bytes after the blocks' jobs: a number and its padding, or none */
};

struct tensor_lists tensor_lists_of(const struct tape_kernel *kernel);

/*
 * Zeroes what none of the launch's blocks reads. The argument is left alone unless its blocks go
 * through its rows just as PyTorch deals them out, so another version's layout does no harm.
 */
void tensor_lists_clear_unused(const struct tensor_lists *table, uint64_t blocks,
                               uint8_t *argument);
