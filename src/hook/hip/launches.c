#include "hook/hip/launches.h"

#include "hook/common/launch.h"
#include "hook/hip/graphs.h"
#include "hook/hip/modules.h"

/* The old interface takes a launch in three kinds of call. A kernel has at most this many bytes. */
#define MOST_ARGUMENT_BYTES 4096

struct launch {
    const void *function;
    struct tape_shape shape;
    void *const *arguments, *const *extra;
    hipStream_t stream;
    hipEvent_t stop;
};

struct configured_launch {
    struct launch launch;
    size_t size;
    uint8_t block[MOST_ARGUMENT_BYTES];
};

static _Thread_local struct configured_launch *configured;

struct tape_shape hip_shape(dim3 grid, dim3 block, uint64_t shared_bytes)
{
    return launch_shape(grid.x, grid.y, grid.z, block.x, block.y, block.z, shared_bytes);
}

static struct tape_shape cooperative(struct tape_shape shape, bool is)
{
    shape.cooperative = is;
    return shape;
}

/* The runtimes go by the kernel and ignore the size in `extra`, so programs get it wrong. */
static struct bytes packed_block(const struct capture_kernel *kernel, void *const *extra)
{
    struct bytes block = launch_unpack_extra(extra);
    const struct tape_kernel *layout = kernel ? capture_kernel_layout(kernel) : NULL;
    if (!extra || !layout || !layout->layout_known)
        return block;
    if (extra[0] == HIP_LAUNCH_PARAM_BUFFER_POINTER)
        block.data = extra[1];
    if (block.data && layout->parameter_count) {
        const struct tape_parameter *last = &layout->parameters[layout->parameter_count - 1];
        block.size = last->offset + last->size;
    }
    return block;
}

struct capture_work hip_describe_launch(struct hip_context *context, const void *function,
                                        struct tape_shape shape, void *const *arguments,
                                        void *const *extra)
{
    struct capture_launch launch = {
        .kernel = hip_kernel_of(context, function), .shape = shape, .arguments = arguments};
    if (!arguments)
        launch.packed = packed_block(launch.kernel, extra);
    return (struct capture_work){.type = TAPE_OP_LAUNCH, .launch = launch};
}

/* The launch has recorded it ahead of the scan, which whoever waits for it could then overtake. */
static void record_again(hipEvent_t event, const struct hip_target *target)
{
    const struct hip_runtime *runtime = target->context->runtime;
    HIP_VISIT(runtime, target->context->ordinal);
    runtime->hipEventRecord(event, target->queue);
    waits_record_event(event, target->stream);
}

static void submit(struct hook_call *call, const struct launch *launch)
{
    struct hip_target target = hip_target_of(call, launch->stream);
    struct capture_work work = hip_describe_launch(target.context, launch->function, launch->shape,
                                                   launch->arguments, launch->extra);
    if (!work.launch.kernel) {
        hip_submit_gap(call, launch->stream, "a kernel whose loading was not seen");
        return;
    }
    /* That call takes its shape and arguments off a stack. */
    if (strcmp(call->name, "hipLaunchByPtr") != 0)
        work.launch.rerun = launch_rerun(call);
    if (!hip_submit(call, &target, &work))
        return;
    if (target.captured && (launch->stop || launch->shape.grid_in_threads))
        hip_graph_note_obstacle(&target, "an extended launch");
    if (target.stream && launch->stop)
        record_again(launch->stop, &target);
}

HOOK_PROBE(hipLaunchKernel)
{
    submit(call, &(struct launch){args->function_address,
                                  hip_shape(args->numBlocks, args->dimBlocks, args->sharedMemBytes),
                                  args->args, .stream = args->stream});
}

HOOK_PROBE(hipExtLaunchKernel)
{
    submit(call, &(struct launch){args->function_address,
                                  hip_shape(args->numBlocks, args->dimBlocks, args->sharedMemBytes),
                                  args->args, .stream = args->stream, .stop = args->stopEvent});
}

HOOK_PROBE(hipLaunchCooperativeKernel)
{
    struct tape_shape shape = hip_shape(args->gridDim, args->blockDimX, args->sharedMemBytes);
    submit(call, &(struct launch){args->f, cooperative(shape, true), args->kernelParams,
                                  .stream = args->stream});
}

HOOK_PROBE(hipModuleLaunchKernel)
{
    submit(call, &(struct launch){args->f, LAUNCH_SHAPE_OF(args), args->kernelParams, args->extra,
                                  .stream = args->stream});
}

HOOK_PROBE(hipModuleLaunchCooperativeKernel)
{
    submit(call, &(struct launch){args->f, cooperative(LAUNCH_SHAPE_OF(args), true),
                                  args->kernelParams, .stream = args->stream});
}

HOOK_PROBE(hipHccModuleLaunchKernel)
{
    struct tape_shape shape = launch_shape(
        args->globalWorkSizeX, args->globalWorkSizeY, args->globalWorkSizeZ, args->localWorkSizeX,
        args->localWorkSizeY, args->localWorkSizeZ, args->sharedMemBytes);
    /* A grid of whole blocks is the same launch as any other. */
    for (int i = 0; i < 3; i++)
        if (!shape.block[i] || shape.grid[i] % shape.block[i])
            shape.grid_in_threads = true;
    for (int i = 0; i < 3 && !shape.grid_in_threads; i++)
        shape.grid[i] /= shape.block[i];
    submit(call, &(struct launch){args->f, shape, args->kernelParams, args->extra, args->hStream,
                                  args->stopEvent});
}
HOOK_SAME_PROBE(hipExtModuleLaunchKernel, hipHccModuleLaunchKernel);

static bool asks_cooperation(const hipLaunchAttribute *attributes, unsigned count)
{
    for (unsigned i = 0; attributes && i < count; i++)
        if (attributes[i].id == hipLaunchAttributeCooperative && attributes[i].val.cooperative)
            return true;
    return false;
}

HOOK_PROBE(hipLaunchKernelExC)
{
    const hipLaunchConfig_t config = args->config ? *args->config : (hipLaunchConfig_t){0};
    struct tape_shape shape = hip_shape(config.gridDim, config.blockDim, config.dynamicSmemBytes);
    shape.cooperative = asks_cooperation(config.attrs, config.numAttrs);
    submit(call, &(struct launch){args->fPtr, shape, args->args, .stream = config.stream});
}

HOOK_PROBE(hipDrvLaunchKernelEx)
{
    const HIP_LAUNCH_CONFIG config = args->config ? *args->config : (HIP_LAUNCH_CONFIG){0};
    struct tape_shape shape = LAUNCH_SHAPE_OF(&config);
    shape.cooperative = asks_cooperation(config.attrs, config.numAttrs);
    submit(call,
           &(struct launch){args->f, shape, args->params, args->extra, .stream = config.hStream});
}

/* These run on several devices as one kernel, which no single launch can stand for. */
HOOK_PROBE(hipLaunchCooperativeKernelMultiDevice)
{
    hip_submit_gap(call, NULL, "a launch on several devices");
}
HOOK_SAME_PROBE(hipExtLaunchMultiKernelMultiDevice, hipLaunchCooperativeKernelMultiDevice);
HOOK_SAME_PROBE(hipModuleLaunchCooperativeKernelMultiDevice, hipLaunchCooperativeKernelMultiDevice);

HOOK_PROBE(hipConfigureCall)
{
    if (hook_forward(call) != hipSuccess)
        return;
    free(configured);
    configured = calloc(1, sizeof *configured);
    if (configured)
        configured->launch =
            (struct launch){.shape = hip_shape(args->gridDim, args->blockDim, args->sharedMem),
                            .stream = args->stream};
}

HOOK_PROBE(hipSetupArgument)
{
    if (hook_forward(call) != hipSuccess || !configured || args->size > MOST_ARGUMENT_BYTES ||
        args->offset > MOST_ARGUMENT_BYTES - args->size)
        return;
    memcpy(configured->block + args->offset, args->arg, args->size);
    configured->size = MAX(configured->size, args->offset + args->size);
}

HOOK_PROBE(hipLaunchByPtr)
{
    if (!configured) {
        hip_submit_gap(call, NULL, "a launch configured inside another");
        return;
    }
    struct launch_extra extra;
    configured->launch.function = args->func;
    configured->launch.extra = launch_pack_extra(
        &extra, bytes_of(configured->block, configured->size), HIP_LAUNCH_PARAM_END);
    submit(call, &configured->launch);
    free(configured);
    configured = NULL;
}
