/* What Linux offers, and glibc 2.28 has no name for. */
#pragma once

#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

static inline uint32_t linux_thread_id(void)
{
    return (uint32_t)syscall(SYS_gettid);
}
