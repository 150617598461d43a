#include "hook/cuda/launches.h"

#include "hook/cuda/streams.h"

#define MOST_STAGED_BYTES 4096

/* What the oldest launch calls set piece by piece. */
struct staged_launch {
    uint32_t block[3];
    uint32_t shared_bytes;
    size_t size;
    uint8_t parameters[MOST_STAGED_BYTES];
};

/* Of the attributes that a replay restores; the rest of each value is padding. Else 0. */
static size_t size_of_value(CUlaunchAttributeID id)
{
    switch (id) {
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION:
    case CU_LAUNCH_ATTRIBUTE_PREFERRED_CLUSTER_DIMENSION:
        return 3 * sizeof(unsigned);
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE:
    case CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN:
    case CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
        return sizeof(unsigned);
    default:
        return 0;
    }
}

/*
 * A graph's node reports these for a launch that named none, so neither kind of launch keeps them.
 */
static bool is_default(const struct tape_attribute *attribute, bool fixed_cluster)
{
    static const struct tape_attribute unset;
    int value = (int)attribute->value[0];
    if (memcmp(attribute->value, unset.value, sizeof unset.value) == 0)
        return true;
    switch (attribute->id) {
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION:
        return fixed_cluster;
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE:
        return value == CU_CLUSTER_SCHEDULING_POLICY_SPREAD;
    case CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
        return value == CU_SHAREDMEM_CARVEOUT_DEFAULT;
    default:
        return false;
    }
}

/* They are kept in the order of their ids, whatever order they were given in. */
static void add_attributes(const struct cuda_launch *launch, bool fixed_cluster,
                           struct tape_attribute *storage, struct capture_launch *described)
{
    uint32_t first = described->attribute_count;
    for (unsigned i = 0; launch->attributes && i < launch->attribute_count; i++) {
        const CUlaunchAttribute *attribute = &launch->attributes[i];
        if (attribute->id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
            described->shape.cooperative = attribute->value.cooperative;
        struct tape_attribute kept = {.scope = TAPE_ATTRIBUTE_OF_LAUNCH, .id = attribute->id};
        memcpy(kept.value, &attribute->value, size_of_value(attribute->id));
        if (is_default(&kept, fixed_cluster) ||
            described->attribute_count == LAUNCH_MOST_ATTRIBUTES)
            continue;
        uint32_t place = described->attribute_count++;
        for (; place > first && storage[place - 1].id > kept.id; place--)
            storage[place] = storage[place - 1];
        storage[place] = kept;
    }
}

bool cuda_describe_launch(const struct hook_call *call, const struct cuda_context *context,
                          const struct cuda_launch *launch,
                          struct tape_attribute storage[LAUNCH_MOST_ATTRIBUTES],
                          struct capture_work *work)
{
    struct cuda_function *function = cuda_function_of(call, launch->handle);
    struct capture_kernel *kernel =
        function ? cuda_function_in(function, launch->handle, context) : NULL;
    if (!kernel)
        return false;
    *work = (struct capture_work){
        TAPE_OP_LAUNCH,
        .launch = {kernel, launch->shape, launch->arguments,
                   launch_unpack_extra(launch->arguments ? NULL : launch->extra), storage,
                   kernel_attributes_list(&function->attributes, storage)}};
    add_attributes(launch, function->has_fixed_cluster, storage, &work->launch);
    return launch->arguments || work->launch.packed.data ||
           !capture_kernel_layout(kernel)->parameter_count;
}

static void perform_launch(struct hook_call *call, const struct cuda_launch *launch,
                           CUstream handle)
{
    struct cuda_target target = cuda_target_of(call, handle);
    struct tape_attribute storage[LAUNCH_MOST_ATTRIBUTES];
    struct capture_work work;
    if (!target.context) {
        hook_forward(call);
    } else if (cuda_describe_launch(call, target.context, launch, storage, &work)) {
        work.launch.rerun = launch_rerun(call);
        cuda_perform(call, target, &work);
    } else {
        cuda_perform_unseen(call, handle, "a launch of an unknown kernel");
    }
}

HOOK_PROBE(cuLaunchKernel)
{
    struct cuda_launch launch = {args->f, LAUNCH_SHAPE_OF(args), args->kernelParams,
                                 .extra = args->extra};
    perform_launch(call, &launch, args->hStream);
}

HOOK_PROBE(cuLaunchCooperativeKernel)
{
    struct cuda_launch launch = {args->f, LAUNCH_SHAPE_OF(args), .arguments = args->kernelParams};
    launch.shape.cooperative = true;
    perform_launch(call, &launch, args->hStream);
}

HOOK_PROBE(cuLaunchKernelEx)
{
    const CUlaunchConfig *config = args->config;
    if (!config) {
        hook_forward(call);
        return;
    }
    struct cuda_launch launch = {args->f,     LAUNCH_SHAPE_OF(config), args->kernelParams,
                                 args->extra, config->attrs,           config->numAttrs};
    /* These events may fire before the kernel ends, so they follow only what it follows. */
    for (unsigned i = 0; config->attrs && i < config->numAttrs; i++)
        if (config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT ||
            config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT)
            cuda_record_event(call, config->attrs[i].value.programmaticEvent.event,
                              config->hStream);
    perform_launch(call, &launch, config->hStream);
}

/* Makes the real call. If that fails, the answer is a scrap that no launch reads. */
static struct staged_launch *stage(struct hook_call *call, CUfunction handle)
{
    static struct staged_launch scrap;
    struct cuda_function *function = hook_forward(call) ? NULL : cuda_function_of(call, handle);
    if (function && !function->staged)
        function->staged = calloc(1, sizeof *function->staged);
    return function && function->staged ? function->staged : &scrap;
}

static void stage_bytes(struct hook_call *call, CUfunction handle, int offset, const void *bytes,
                        size_t size)
{
    struct staged_launch *staged = stage(call, handle);
    if (!call->status && offset >= 0 && size && (size_t)offset + size <= MOST_STAGED_BYTES)
        memcpy(staged->parameters + offset, bytes, size);
}

HOOK_PROBE(cuFuncSetBlockShape)
{
    uint32_t block[] = {(uint32_t)args->x, (uint32_t)args->y, (uint32_t)args->z};
    memcpy(stage(call, args->hfunc)->block, block, sizeof block);
}

HOOK_PROBE(cuFuncSetSharedSize)
{
    stage(call, args->hfunc)->shared_bytes = args->bytes;
}

HOOK_PROBE(cuParamSetSize)
{
    stage(call, args->hfunc)->size = MIN(args->numbytes, MOST_STAGED_BYTES);
}

HOOK_PROBE(cuParamSeti)
{
    stage_bytes(call, args->hfunc, args->offset, &args->value, sizeof args->value);
}

HOOK_PROBE(cuParamSetf)
{
    stage_bytes(call, args->hfunc, args->offset, &args->value, sizeof args->value);
}

HOOK_PROBE(cuParamSetv)
{
    stage_bytes(call, args->hfunc, args->offset, args->ptr, args->numbytes);
}

static void launch_staged(struct hook_call *call, CUfunction handle, int width, int height,
                          CUstream stream)
{
    static const struct staged_launch nothing = {.block = {1, 1, 1}};
    const struct cuda_function *function = cuda_function_of(call, handle);
    const struct staged_launch *staged = function && function->staged ? function->staged : &nothing;
    struct launch_extra extra;
    struct cuda_launch launch = {
        handle,
        launch_shape((uint32_t)width, (uint32_t)height, 1, staged->block[0], staged->block[1],
                     staged->block[2], staged->shared_bytes),
        .extra = launch_pack_extra(&extra, bytes_of(staged->parameters, staged->size),
                                   CU_LAUNCH_PARAM_END)};
    perform_launch(call, &launch, stream);
}

HOOK_PROBE(cuLaunch)
{
    launch_staged(call, args->f, 1, 1, NULL);
}

HOOK_PROBE(cuLaunchGrid)
{
    launch_staged(call, args->f, args->grid_width, args->grid_height, NULL);
}

HOOK_PROBE(cuLaunchGridAsync)
{
    launch_staged(call, args->f, args->grid_width, args->grid_height, args->hStream);
}
