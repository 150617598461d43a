/* Built under cuBLAS's name. Its functions launch at one depth of the stack, through one helper. */
#include <stdio.h>

#include "device.h"

static float memory[4];

/* Printing afterwards keeps each caller's frame on the stack. */
__attribute__((noinline)) static void launch(void)
{
    float *to = memory, value = 0;
    device_share(memory, sizeof memory);
    device_launch("stamp", 1, (void *[]){&to, &value});
    device_unshare(memory);
}

EXPORTED void cublasSscal_v2(void)
{
    launch();
    puts("scaled");
}

EXPORTED void cublasSaxpy_v2(void)
{
    launch();
    puts("added");
}

/* Of its nineteen parameters, the last thirteen are on the stack. */
EXPORTED void cublasGemmEx(void)
{
    launch();
    puts("multiplied");
}
