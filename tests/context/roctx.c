#include <stdio.h>

#include "device.h"

EXPORTED void roctxMarkA(const char *message)
{
    puts(message);
}
