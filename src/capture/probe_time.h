#pragma once
#include <stdint.h>
extern uint64_t cuTicks[32] __attribute__((visibility("default")));
extern int cuMode __attribute__((visibility("default")));
#define TIMED(n, ...)                                                                              \
    do {                                                                                           \
        uint64_t t_ = cuMode == 4 ? __builtin_ia32_rdtsc() : 0;                                    \
        __VA_ARGS__;                                                                               \
        if (cuMode == 4) {                                                                         \
            cuTicks[n] += __builtin_ia32_rdtsc() - t_;                                             \
            cuTicks[16 + n]++;                                                                     \
        }                                                                                          \
    } while (0)
