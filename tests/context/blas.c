/*
 * A BLAS whose dgemm also launches a kernel on its three matrices. With it PyTorch for the CPU
 * launches from inside its operators, as it does on a GPU.
 */
#include <string.h>

#include "device.h"

static double element(const double *matrix, char transposed, int row, int column, int pitch)
{
    return transposed == 'n' || transposed == 'N' ? matrix[row + column * pitch]
                                                  : matrix[column + row * pitch];
}

/* The kernel stores the last two pointers where the first leads, which is undone. */
static void launch_on(double *c, const double *a, const double *b)
{
    double kept[2];
    memcpy(kept, c, sizeof kept);
    const void *matrices[] = {c, a, b};
    for (int i = 0; i < 3; i++)
        device_share((void *)matrices[i], sizeof kept);
    device_launch("_Z10make_tablePPfS_S_", 1, (void *[]){&c, &a, &b});
    for (int i = 0; i < 3; i++)
        device_unshare((void *)matrices[i]);
    memcpy(c, kept, sizeof kept);
}

EXPORTED void dgemm_(const char *a_form, const char *b_form, const int *m, const int *n,
                     const int *k, const double *alpha, const double *a, const int *a_pitch,
                     const double *b, const int *b_pitch, const double *beta, double *c,
                     const int *c_pitch)
{
    launch_on(c, a, b);
    for (int row = 0; row < *m; row++) {
        for (int column = 0; column < *n; column++) {
            double sum = 0, *out = &c[row + column * *c_pitch];
            for (int i = 0; i < *k; i++)
                sum += element(a, *a_form, row, i, *a_pitch) *
                       element(b, *b_form, i, column, *b_pitch);
            *out = *alpha * sum + (*beta == 0 ? 0 : *beta * *out);
        }
    }
}
