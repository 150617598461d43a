/* The scan kernel's language for clang's CUDA mode, with no toolkit. See scripts/generate-ptx. */
typedef unsigned long long digest_u64;
typedef unsigned digest_u32;

#ifndef SCAN_THREADS
#define SCAN_THREADS 128
#endif
#ifndef SCAN_RESIDENT_BLOCKS
#define SCAN_RESIDENT_BLOCKS 8
#endif

#define DIGEST_FUNCTION static inline __attribute__((device, always_inline))
#define SCAN_ENTRY                                                                                 \
    extern "C" __attribute__((global, launch_bounds(SCAN_THREADS, SCAN_RESIDENT_BLOCKS)))
#define SCAN_SHARED __attribute__((shared))
#define SCAN_GLOBAL
#define SCAN_LOCAL

#define scan_block_index() ((digest_u32)__nvvm_read_ptx_sreg_ctaid_x())
#define scan_block_count() ((digest_u32)__nvvm_read_ptx_sreg_nctaid_x())
#define scan_barrier() __syncthreads()
/* Enough to order sums before a count, and cheaper than membar. */
#define scan_fence() asm volatile("fence.acq_rel.gpu;" ::: "memory")
#define scan_fence_system() asm volatile("fence.acq_rel.sys;" ::: "memory")
/* That would take a tenth of a small scan. The host counts the words that have arrived instead. */
#define scan_fence_host()
/* The comment marks come off where the device has the instructions. */
#define scan_await() asm volatile("/*griddepcontrol.wait;*/" ::: "memory")
#define scan_release() asm volatile("/*griddepcontrol.launch_dependents;*/" ::: "memory")
#define scan_any(predicate) __nvvm_vote_any_sync(~0u, predicate)
#define scan_shuffle(value, mask)                                                                  \
    ((digest_u64)(digest_u32)__nvvm_shfl_sync_bfly_i32(~0u, (value) >> 32, mask, 31) << 32 |       \
     (digest_u32)__nvvm_shfl_sync_bfly_i32(~0u, value, mask, 31))

/* Naming the address space spares a test of each address for shared memory. */
#define SCAN_ATOMIC(name, type, operation, constraint)                                             \
    DIGEST_FUNCTION type scan_atomic_##name(type *place, type value)                               \
    {                                                                                              \
        asm volatile("atom.global." operation " %0, [%1], %0;"                                     \
                     : "+" constraint(value)                                                       \
                     : "l"(place));                                                                \
        return value;                                                                              \
    }
SCAN_ATOMIC(add64, digest_u64, "add.u64", "l")
SCAN_ATOMIC(exchange64, digest_u64, "exch.b64", "l")
SCAN_ATOMIC(add32, digest_u32, "add.u32", "r")
SCAN_ATOMIC(max32, digest_u32, "max.u32", "r")

DIGEST_FUNCTION void scan_load_pair(const unsigned char *from, digest_u64 *a, digest_u64 *b)
{
    asm volatile("ld.global.cg.v2.u64 {%0, %1}, [%2];" : "=l"(*a), "=l"(*b) : "l"(from));
}

/* Zero times a number is zero, and times an infinity or a NaN it is a NaN. */
#define SCAN_SPECIAL_MARKS 0x7fff7fff
#define scan_mark_specials scan_add_times_zero
DIGEST_FUNCTION digest_u32 scan_add_times_zero(digest_u32 marks, digest_u32 halves)
{
    asm("fma.rn.f16x2 %0, %1, %2, %0;" : "+r"(marks) : "r"(halves), "r"(0));
    return marks;
}

/* A dot product counts in the multiplier, which is idle while the marks are worked out. */
#define scan_upper_bytes(first, second) ((digest_u32)__nvvm_prmt(first, second, 0x7351))
#define scan_lower_bytes(first, second) ((digest_u32)__nvvm_prmt(first, second, 0x6240))
#define scan_tally scan_weigh_marks
#define scan_tally_low(tally) ((tally) >> 7 & 63)
#define scan_tally_high(tally) ((tally) >> 13)
static_assert(SCAN_THREADS >= 128, "six bits must hold a count of a thread's even halves");
DIGEST_FUNCTION digest_u32 scan_weigh_marks(digest_u32 tally, digest_u32 marks)
{
    asm("dp4a.u32.u32 %0, %1, %2, %0;" : "+r"(tally) : "r"(marks), "r"(0x40400101));
    return tally;
}

/* Three instructions, where the driver's own product takes four. */
#define DIGEST_PRODUCT scan_product
DIGEST_FUNCTION digest_u64 scan_product(digest_u64 a, digest_u64 b)
{
    asm("{.reg .u32 al, ah, bl, bh, low, high;\n"
        "mov.b64 {al, ah}, %0;\n mov.b64 {bl, bh}, %1;\n"
        "mul.wide.u32 %0, al, bl;\n mov.b64 {low, high}, %0;\n"
        "mad.lo.u32 high, ah, bl, high;\n mad.lo.u32 high, al, bh, high;\n"
        "mov.b64 %0, {low, high};}"
        : "+l"(a)
        : "l"(b));
    return a;
}

/* Volatile, or every word's position would be worked out before the loop and spill the registers.
 */
DIGEST_FUNCTION digest_u32 scan_thread(void)
{
    digest_u32 thread;
    asm volatile("mov.u32 %0, %%tid.x;" : "=r"(thread));
    return thread;
}
