#include "analysis/diff/advice.h"

enum framework {
    ANY_FRAMEWORK,
    PYTORCH,
    JAX,
};

enum condition {
    ALWAYS,
    IF_INPUTS_EQUAL,
    IF_RIVAL_IS_FRESH, /* the other operation was given a block that the allocator had taken back */
    IF_TUNED,          /* a run has launches that the other lacks */
};

/* The first row that fits is taken. */
static const struct {
    enum diff_detail detail;
    enum framework framework;
    enum condition condition;
    const char *advice;
} table[] = {
    {DETAIL_SEED, PYTORCH, ALWAYS, "torch.manual_seed(0), before the first random number"},
    {DETAIL_SEED, ANY_FRAMEWORK, ALWAYS, "give the generator a fixed seed"},
    {DETAIL_HOST_BYTES, PYTORCH, ALWAYS,
     "if these are random numbers, seed torch, numpy and random before they are drawn"},
    {DETAIL_RESULT, PYTORCH, IF_INPUTS_EQUAL, "torch.use_deterministic_algorithms(True)"},
    {DETAIL_RESULT, JAX, IF_INPUTS_EQUAL, "XLA_FLAGS=--xla_gpu_deterministic_ops=true"},
    {DETAIL_RACE, PYTORCH, IF_RIVAL_IS_FRESH,
     "tensor.record_stream(stream), so that its block is not handed out while in use"},
    {DETAIL_RACE, PYTORCH, ALWAYS, "stream.wait_stream(other), before the later operation"},
    {DETAIL_OTHER_OPERATION, PYTORCH, IF_TUNED,
     "if the kernels were chosen by timing, turn off benchmark and max-autotune modes"},
    {DETAIL_OTHER_OPERATION, JAX, IF_TUNED, "XLA_FLAGS=--xla_gpu_autotune_level=0"},
    {DETAIL_SHAPE, PYTORCH, IF_TUNED,
     "if the shape was chosen by timing, let both runs share one warm compile cache"},
    {DETAIL_SHAPE, JAX, ALWAYS, "if it was chosen by timing, XLA_FLAGS=--xla_gpu_autotune_level=0"},
    {DETAIL_CODE, JAX, IF_TUNED, "XLA_FLAGS=--xla_gpu_autotune_level=0"},
};

static enum framework framework_of(struct view *view, const struct tape_op *op)
{
    const struct tape_context *context = tape_context(view->reader, op->context);
    const char *kernel = op->type == TAPE_OP_LAUNCH ? view_kernel_name(view, op) : "";
    if (strstr(kernel, "at::native") || (context && strstr(context->operator_name, "aten::")))
        return PYTORCH;
    if (strstr(kernel, "_fusion") || (context && strstr(context->outer_operator, "jit")))
        return JAX;
    return context && context->phase ? PYTORCH : ANY_FRAMEWORK;
}

static bool holds(enum condition condition, const struct diff_process *process,
                  const struct finding *finding)
{
    const struct tape_op *rival = finding->with;
    bool fresh = false;
    for (uint32_t i = 0; rival && i < rival->value_count; i++)
        fresh |= rival->values[i].flags & TAPE_VALUE_FRESH &&
                 rival->id > finding->ops[finding->with_side]->id;
    return condition == ALWAYS ||
           (condition == IF_INPUTS_EQUAL && !finding->unknowns && !finding->overlapped) ||
           (condition == IF_RIVAL_IS_FRESH && fresh) ||
           (condition == IF_TUNED &&
            (process->extras[0].launches > 1 || process->extras[1].launches > 1));
}

const char *diff_advice(struct diff_process *process, const struct finding *finding)
{
    int side = finding_side(finding);
    if (finding->detail == DETAIL_RESULT && finding->ops[side]->type == TAPE_OP_COLLECTIVE)
        return finding->certain ? "set NCCL_ALGO and NCCL_PROTO, and use the same hosts" : NULL;
    enum framework framework = framework_of(&process->views[side], finding->ops[side]);
    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (table[i].detail == finding->detail &&
            (table[i].framework == ANY_FRAMEWORK || table[i].framework == framework) &&
            holds(table[i].condition, process, finding))
            return table[i].advice;
    return NULL;
}

const char *advice_on(enum diff_detail detail, struct view *view, const struct tape_op *op,
                      bool reuses_block)
{
    enum framework framework = framework_of(view, op);
    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (table[i].detail == detail && table[i].framework == framework &&
            (table[i].condition != IF_RIVAL_IS_FRESH || reuses_block))
            return table[i].advice;
    return NULL;
}

bool diff_launches_other_kernels(const struct diff_process *process)
{
    const struct finding *first = process->first;
    return first && process->views[0].process && process->views[1].process &&
           first->ops[finding_side(first)]->type == TAPE_OP_LAUNCH &&
           (first->detail == DETAIL_OTHER_OPERATION || first->detail == DETAIL_EXTRA_OPERATION ||
            first->detail == DETAIL_SHAPE);
}
