/* Pages of this process, for following pointers that the traced program gave. */
#pragma once

#include <stdbool.h>

#define SMALLEST_PAGE 4096

/* Whether the byte at this address, which may be any number, can be read. It changes errno. */
bool page_is_readable(const void *address);
