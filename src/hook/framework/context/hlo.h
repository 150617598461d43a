/* The text of XLA's instructions, as its annotations quote it. */
#pragma once

#include "hook/framework/context/shared.h"
#include "tape/events.h"

#define HLO_MAX_RANK 8

struct hlo_array {
    const char *type; /* null for one that kerntape cannot read, such as a token */
    uint32_t rank;
    uint64_t shape[HLO_MAX_RANK], strides[HLO_MAX_RANK];
};

struct hlo_instruction {
    const char *name, *scope; /* "loop_divide_fusion"; "Block_0.Dense_1", from its op_name */
    enum tape_phase phase;
    struct site site;
    /* Of a fusion that XLA compiles itself: its kernel takes the operands, then the results. */
    uint32_t argument_count;
    struct hlo_array arguments[];
};

struct hlo_texts {
    const char *instruction; /* name = f32[8]{0} fusion(a, b), kind=kLoop, metadata={...} */
    const char *called;      /* the computations that it calls */
    /* Python's frames, outermost first: those of the whole module, and the rest, as a tree. */
    const char *common_frames, *frames;
};

/* With the lock. One block to free(), or null. */
struct hlo_instruction *hlo_read(const struct hlo_texts *texts);
/* With the lock. Leaves out the bodies of computations, which are most of the text. */
const char *hlo_keep(const char *text);
