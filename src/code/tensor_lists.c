#include "code/tensor_lists.h"

#include <string.h>

#define KERNEL_NAME "25multi_tensor_apply_kernel"
#define MOST_LISTS 5
#define MOST_BLOCKS 320
#define BLOCK_ELEMENTS 65536
/* Each block has a byte for its row, and 32 bits for its place in that row's tensors. */
#define JOBS_SIZE (MOST_BLOCKS * (1 + sizeof(uint32_t)))

/* The mangled names of the argument's types, up to the digit that counts their lists. */
static const struct {
    const char *type;
    uint32_t last_cell, ending;
} forms[] = {
    {"18TensorListMetadataILi", 0, 8},
    {"28TensorListScalarListMetadataIfLi", 4, 0},
    {"28TensorListScalarListMetadataIdLi", 8, 0},
    {"32FusedOptimizerTensorListMetadataILi", 8, 8},
};

struct tensor_lists tensor_lists_of(const struct tape_kernel *kernel)
{
    const char *name = strstr(kernel->symbol, KERNEL_NAME);
    if (!name || !kernel->layout_known || !kernel->parameter_count || kernel->parameters->offset)
        return (struct tensor_lists){0};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        const char *type = strstr(name, forms[i].type);
        uint32_t lists = type ? (uint32_t)(type[strlen(forms[i].type)] - '0') : 0;
        uint32_t size = kernel->parameters->size, fixed = JOBS_SIZE + forms[i].ending;
        uint32_t row = (lists + 1) * sizeof(uint64_t) + forms[i].last_cell;
        if (lists && lists <= MOST_LISTS && size > fixed && (size - fixed) % row == 0)
            return (struct tensor_lists){size, (size - fixed) / row, lists, forms[i].last_cell,
                                         forms[i].ending};
    }
    return (struct tensor_lists){0};
}

struct job {
    uint32_t row, place;
};

static struct job job_of(const uint8_t *jobs, uint32_t block)
{
    struct job job = {.row = jobs[block]};
    memcpy(&job.place, jobs + MOST_BLOCKS + block * sizeof job.place, sizeof job.place);
    return job;
}

/* 0 if a block does not go on where the one before it ended. The first may begin inside its row. */
static uint32_t count_used_rows(const struct tensor_lists *table, const uint8_t *argument,
                                const uint8_t *jobs, uint32_t blocks)
{
    const uint8_t *counts = argument + (size_t)table->lists * table->rows * sizeof(uint64_t);
    struct job next = {0, job_of(jobs, 0).place}, job = next;
    for (uint32_t block = 0; block < blocks; block++) {
        uint64_t elements;
        job = job_of(jobs, block);
        if (job.row != next.row || job.place != next.place || job.row >= table->rows)
            return 0;
        memcpy(&elements, counts + job.row * sizeof elements, sizeof elements);
        uint64_t begin = (uint64_t)job.place * BLOCK_ELEMENTS;
        if (begin >= elements)
            return 0;
        next = elements - begin > BLOCK_ELEMENTS ? (struct job){job.row, job.place + 1}
                                                 : (struct job){job.row + 1, 0};
    }
    return job.row + 1;
}

/* Gives the start of the next column. */
static uint8_t *clear_column(uint8_t *column, size_t cell, size_t used, size_t cells)
{
    memset(column + used * cell, 0, (cells - used) * cell);
    return column + cells * cell;
}

void tensor_lists_clear_unused(const struct tensor_lists *table, uint64_t blocks, uint8_t *argument)
{
    if (!table->size || !blocks || blocks > MOST_BLOCKS)
        return;
    const uint8_t *jobs = argument + table->size - table->ending - JOBS_SIZE;
    uint32_t used = count_used_rows(table, argument, jobs, (uint32_t)blocks);
    if (!used)
        return;
    uint8_t *next = argument;
    for (uint32_t column = 0; column <= table->lists; column++)
        next = clear_column(next, sizeof(uint64_t), used, table->rows);
    next = clear_column(next, table->last_cell, used, table->rows);
    next = clear_column(next, 1, blocks, MOST_BLOCKS);
    next = clear_column(next, sizeof(uint32_t), blocks, MOST_BLOCKS);
    clear_column(next, table->ending / 2, 1, 2);
}
