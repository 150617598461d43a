#include "base/page.h"

#include <errno.h>
#include <linux/futex.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

/*
 * The kernel compares a word and then wakes nobody. Sandboxes and emulators that refuse
 * process_vm_readv all have futexes.
 */
bool page_is_readable(const void *address)
{
    uintptr_t word = (uintptr_t)address & ~(uintptr_t)3;
    uint32_t other = 0;
    return syscall(SYS_futex, word, FUTEX_CMP_REQUEUE_PRIVATE, 0L, 0L, &other, 0L) == 0 ||
           errno == EAGAIN;
}
