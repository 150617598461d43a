/* The streams that have operations in flight, for the files of this folder alone. */
#pragma once

#include "capture/process/objects.h"

extern struct stream_list {
    struct capture_stream **items;
    size_t count, capacity;
} busy_streams;
