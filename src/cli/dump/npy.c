#include "cli/dump/npy.h"

#include <inttypes.h>

#include "analysis/values/tensor.h"
#include "analysis/values/values.h"

enum {
    PREAMBLE_SIZE = 10,
    ALIGNMENT = 128,
    BLOCK_VALUES = 1024,
};

/* NumPy has no bf16 or fp8. Float32 holds each of their values exactly. */
static bool is_widened(enum code_scalar scalar)
{
    return scalar == CODE_BF16 || scalar == CODE_F8_E4M3 || scalar == CODE_F8_E5M2;
}

void npy_write_header(FILE *file, struct code_element element, const uint64_t *shape, uint32_t rank)
{
    enum code_scalar scalar = is_widened(element.scalar) ? CODE_F32 : element.scalar;
    char kind = scalar == CODE_BOOL             ? 'b'
                : code_scalar_is_float(scalar)  ? 'f'
                : code_scalar_is_signed(scalar) ? 'i'
                                                : 'u';
    char fields[128 + 24 * TENSOR_MAX_RANK];
    int length = sprintf(fields, "{'descr': '<%c%u', 'fortran_order': False, 'shape': (", kind,
                         code_scalar_size(scalar));
    for (uint32_t axis = 0; axis < MIN(rank, TENSOR_MAX_RANK); axis++)
        length += sprintf(fields + length, "%" PRIu64 ",", shape[axis]);
    if (element.lanes > 1)
        length += sprintf(fields + length, " %u", element.lanes);
    length += sprintf(fields + length, ")}");
    int size = (int)round_up(PREAMBLE_SIZE + length + 1, ALIGNMENT) - PREAMBLE_SIZE;
    fprintf(file, "\x93NUMPY%c%c%c%c%-*s\n", 1, 0, size % 256, size / 256, size - 1, fields);
}

void npy_write_values(FILE *file, enum code_scalar scalar, struct bytes values)
{
    if (!is_widened(scalar)) {
        fwrite(values.data, 1, values.size, file);
        return;
    }
    float widened[BLOCK_VALUES];
    for (size_t at = 0, count; at < values.size;) {
        for (count = 0; count < BLOCK_VALUES && at < values.size; at += code_scalar_size(scalar))
            widened[count++] = (float)value_number(scalar, value_load(scalar, values.data + at));
        fwrite(widened, sizeof *widened, count, file);
    }
}
