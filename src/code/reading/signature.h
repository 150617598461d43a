/* What is known of a kernel's arguments, from every source that a tape holds. */
#pragma once

#include "code/element.h"
#include "tape/reader.h"

enum code_evidence {
    CODE_FROM_NOTHING,
    CODE_FROM_RUNTIME,
    CODE_FROM_METADATA,
    CODE_FROM_MANGLED_NAME,
    CODE_FROM_SPIRV,
    CODE_FROM_DWARF,
    CODE_FROM_SOURCE,
    CODE_FROM_GENERATED_NAME,
};

/* "runtime", "metadata", "mangled name", "SPIR-V", "DWARF", "source", "generated name", or "". */
const char *code_evidence_name(enum code_evidence evidence);

/* An argument, or a member of one. Strings are "" where unknown. */
struct code_argument {
    const char *name; /* of a member, its path: "grid.cells", "data[1]" */
    const char *type;
    uint32_t offset, size; /* in the parameter block, for members too */
    enum tape_parameter_kind kind;
    bool read_only;
    struct code_element element;         /* of what a pointer points to, else of the value */
    enum code_evidence evidence;         /* for the element, or with none, for the type */
    const struct code_argument *members; /* a struct's pointers and numbers, flattened */
    uint32_t member_count;
};

#define CODE_MAX_HINTS 4

/* The types that a kernel's name mentions, in order, each once. Weaker than an argument's own. */
struct code_hints {
    enum code_scalar scalars[CODE_MAX_HINTS];
    uint32_t count;
};

/* From template arguments (c10::BFloat16), or a library's spelling (sgemm, bf16bf16_bf16f32). */
struct code_hints code_hints_of(const char *symbol);

struct code_signature {
    const struct code_argument *arguments; /* one for each of the kernel's parameters */
    uint32_t argument_count;
    struct code_hints hints;
};

/* The argument or member that starts at this place in the parameter block, innermost; or null. */
const struct code_argument *code_signature_at(const struct code_signature *signature,
                                              uint32_t position);

/* The signatures of one reader's kernels, each worked out once. Null when memory runs out. */
struct code_signatures *code_signatures_open(struct tape_reader *reader);
void code_signatures_close(struct code_signatures *signatures);
/*
 * Never null, and valid until the close: what cannot be read stays unknown. The device, which may
 * be 0, chooses among a module's architectures.
 */
const struct code_signature *code_signatures_get(struct code_signatures *signatures,
                                                 uint32_t kernel, uint32_t device);
