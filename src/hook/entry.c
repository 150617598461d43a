#include "hook/entry.h"

#include "hook/dispatch.h"
#include "hook/framework/context/library_sizes.h"
#include "hook/journal.h"
#include "hook/substitute.h"

#define STUB_SIZE 16
#define QUOTE_(text) #text
#define QUOTE(text) QUOTE_(text)

/* The three look-ups come first; each of the rest ends the process. */
#define LIBC_FUNCTIONS(each)                                                                       \
    each(dlsym) each(dlvsym) each(dlopen) each(_exit) each(_Exit) each(quick_exit)

#define LIBC_INDEX(name) LIBC_##name,
enum {
    LIBC_FUNCTIONS(LIBC_INDEX) LIBC_COUNT
};

/* clang-format off */
#if defined(__x86_64__)
#define ARGUMENT_REGISTERS 6
#define FIRST_STACK_WORD 24 /* from the saved registers */
#define STUB_BODY "endbr64\n mov $hook_stub_number, %r11d\n jmp hook_trampoline\n"
#define TRAMPOLINE_BODY                                                                            \
    "sub $184, %rsp\n .cfi_adjust_cfa_offset 184\n"                                                \
    "mov %rdi, 0(%rsp)\n mov %rsi, 8(%rsp)\n mov %rdx, 16(%rsp)\n mov %rcx, 24(%rsp)\n"            \
    "mov %r8, 32(%rsp)\n mov %r9, 40(%rsp)\n mov %rax, 176(%rsp)\n"                                \
    ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n movups %xmm\\n, 48 + 16 * \\n(%rsp)\n .endr\n"               \
    "mov %r11d, %edi\n mov %rsp, %rsi\n mov 184(%rsp), %rdx\n"                                     \
    "call hook_enter\n mov %rax, %r11\n"                                                           \
    "mov 0(%rsp), %rdi\n mov 8(%rsp), %rsi\n mov 16(%rsp), %rdx\n mov 24(%rsp), %rcx\n"            \
    "mov 32(%rsp), %r8\n mov 40(%rsp), %r9\n mov 176(%rsp), %rax\n"                                \
    ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n movups 48 + 16 * \\n(%rsp), %xmm\\n\n .endr\n"               \
    "add $184, %rsp\n .cfi_adjust_cfa_offset -184\n jmp *%r11\n"
#elif defined(__aarch64__)
#define ARGUMENT_REGISTERS 8
#define FIRST_STACK_WORD 26
#define STUB_BODY "hint 34\n mov w17, #hook_stub_number\n b hook_trampoline\n"
#define TRAMPOLINE_BODY                                                                            \
    "stp x29, x30, [sp, #-224]!\n .cfi_adjust_cfa_offset 224\n"                                    \
    ".cfi_rel_offset x29, 0\n .cfi_rel_offset x30, 8\n mov x29, sp\n"                              \
    "stp x0, x1, [sp, #16]\n stp x2, x3, [sp, #32]\n stp x4, x5, [sp, #48]\n"                      \
    "stp x6, x7, [sp, #64]\n str x8, [sp, #80]\n"                                                  \
    "stp q0, q1, [sp, #96]\n stp q2, q3, [sp, #128]\n stp q4, q5, [sp, #160]\n"                    \
    "stp q6, q7, [sp, #192]\n"                                                                     \
    "mov w0, w17\n add x1, sp, #16\n mov x2, x30\n bl hook_enter\n mov x17, x0\n"                  \
    "ldp x0, x1, [sp, #16]\n ldp x2, x3, [sp, #32]\n ldp x4, x5, [sp, #48]\n"                      \
    "ldp x6, x7, [sp, #64]\n ldr x8, [sp, #80]\n"                                                  \
    "ldp q0, q1, [sp, #96]\n ldp q2, q3, [sp, #128]\n ldp q4, q5, [sp, #160]\n"                    \
    "ldp q6, q7, [sp, #192]\n"                                                                     \
    "ldp x29, x30, [sp], #224\n .cfi_adjust_cfa_offset -224\n"                                     \
    ".cfi_restore x29\n .cfi_restore x30\n br x17\n"
#else
#error "kerntape runs on x86-64 and AArch64"
#endif

/* Stubs lie in one row: libc's functions, the APIs' exports, then one for each binding. */
#define NAMED_STUB(name) "hook_named_stub " #name "\n"
#define EXPORT(name, api) NAMED_STUB(name)
__asm__(".macro hook_stub\n" STUB_BODY ".balign " QUOTE(STUB_SIZE) "\n"
        ".set hook_stub_number, hook_stub_number + 1\n .endm\n"
        ".macro hook_named_stub name\n .global \\name\n .type \\name, %function\n"
        "\\name:\n hook_stub\n .size \\name, . - \\name\n .endm\n"
        ".pushsection .text.hook_stubs, \"ax\", %progbits\n .balign " QUOTE(STUB_SIZE) "\n"
        ".set hook_stub_number, 0\n .global hook_stubs\n .hidden hook_stubs\n"
        "hook_stubs:\n .cfi_startproc\n"
        LIBC_FUNCTIONS(NAMED_STUB)
#include "exports.def"
        ".rept " QUOTE(HOOK_MAX_BINDINGS) "\n hook_stub\n .endr\n"
        "hook_trampoline:\n" TRAMPOLINE_BODY ".cfi_endproc\n .popsection\n");
#undef EXPORT
/* clang-format on */

extern char hook_stubs[] __attribute__((visibility("hidden")));

/* Sorted by name. */
static const struct entry_export entry_exports[] = {
#define EXPORT(name, api) {#name, HOOK_##api},
#include "exports.def"
};

#define FIRST_BINDING (LIBC_COUNT + COUNT_OF(entry_exports))

BEFORE_SANITIZERS const struct entry_export *entry_export_named(const char *name)
{
    size_t low = 0, high = COUNT_OF(entry_exports);
    while (low < high) {
        size_t middle = (low + high) / 2;
        int order = compare_names(name, entry_exports[middle].name);
        if (order == 0)
            return &entry_exports[middle];
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return NULL;
}

static size_t stub_number(const void *address)
{
    return ((uintptr_t)address - (uintptr_t)hook_stubs) / STUB_SIZE;
}

const struct entry_export *entry_export_at(const void *address)
{
    size_t index = stub_number(address) - LIBC_COUNT;
    return index < COUNT_OF(entry_exports) ? &entry_exports[index] : NULL;
}

bool entry_is_stub(const void *address)
{
    return stub_number(address) < FIRST_BINDING + HOOK_MAX_BINDINGS;
}

void *entry_of_binding(uint32_t index)
{
    return hook_stubs + (FIRST_BINDING + index) * STUB_SIZE;
}

BEFORE_SANITIZERS uintptr_t entry_word(struct entry_call call, uint32_t index)
{
    return call
        .registers[index < ARGUMENT_REGISTERS ? index
                                              : FIRST_STACK_WORD + index - ARGUMENT_REGISTERS];
}

void *entry_follow(const struct hook_binding *binding, struct entry_call call)
{
    if (binding->shape || binding->runtime->api != HOOK_LIBRARIES)
        return dispatch_enter(binding, (uintptr_t)call.caller);
    library_sizes_note(binding, call);
    return binding->real;
}

static uintptr_t first_argument(uintptr_t value)
{
    return value;
}

void *entry_return(struct entry_call call, uintptr_t value)
{
    call.registers[0] = value;
    return first_argument;
}

__attribute__((noinline)) BEFORE_SANITIZERS static void *
enter_libc(uint32_t number, uintptr_t *registers, const void *caller)
{
#define LIBC_NAME(name) #name,
    static const char *const names[] = {LIBC_FUNCTIONS(LIBC_NAME)};
    void *target = NULL;
    if (number == LIBC_dlsym || number == LIBC_dlvsym) {
        const char *version = number == LIBC_dlvsym ? (const char *)registers[2] : NULL;
        if (lookup_may_be_ours((const char *)registers[1]))
            target = lookup_enter((struct entry_call){registers, caller}, version);
    } else if (number == LIBC_dlopen) {
        registers[0] = (uintptr_t)substitute_path((const char *)registers[0], caller);
    } else {
        journal_abandon();
    }
    return target ?: module_next_function(names[number]);
}

static void *enter_export(uint32_t index, uintptr_t *registers, const void *caller)
{
    static export_routes routes[COUNT_OF(entry_exports)];
    return export_enter(&entry_exports[index], &routes[index],
                        (struct entry_call){registers, caller});
}

__attribute__((used)) BEFORE_SANITIZERS void *hook_enter(uint32_t number, uintptr_t *registers,
                                                         const void *caller)
{
    if (number >= FIRST_BINDING)
        return entry_follow(&hook_bindings[number - FIRST_BINDING],
                            (struct entry_call){registers, caller});
    if (number >= LIBC_COUNT)
        return enter_export(number - LIBC_COUNT, registers, caller);
    return enter_libc(number, registers, caller);
}
