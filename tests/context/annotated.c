/* Launches inside the NVTX ranges and marks that XLA, or a program of its own, would make. */
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <string.h>

#include "device.h"

#define SCALE "_Z5scalePfPKff"
#define THREE_POINTERS "_Z10make_tablePPfS_S_"

static nvtxDomainHandle_t domain;
static float memory[3][256];

static void launch(const char *symbol)
{
    float *pointers[] = {memory[0], memory[1], memory[2]};
    device_launch(symbol, 1, (void *[]){&pointers[0], &pointers[1], &pointers[2]});
}

static nvtxStringHandle_t handle_of(const char *text)
{
    return text ? nvtxDomainRegisterStringA(domain, text) : NULL;
}

/* The payload is a C++ object that also holds the title, and words that are no handles. */
static void push(const char *title, const char *first, const char *second, const char *third)
{
    nvtxStringHandle_t name = handle_of(title);
    const void *object[] = {title,           name, handle_of(first), &domain, handle_of(second),
                            handle_of(third)};
    uint64_t payload[] = {0, sizeof object, (uintptr_t)object};
    nvtxDomainRangePushEx(domain,
                          &(nvtxEventAttributes_t){.version = NVTX_VERSION,
                                                   .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                                   .payloadType = (int32_t)0xdfbd0009,
                                                   .reserved0 = 1,
                                                   .payload.ullValue = (uintptr_t)payload,
                                                   .messageType = NVTX_MESSAGE_TYPE_REGISTERED,
                                                   .message.registered = name});
}

static void run_instruction(const char *symbol, const char *text, const char *frames,
                            const char *called)
{
    push("Thunk:#hlo_op=some#", text, frames, called);
    launch(symbol);
    nvtxDomainRangePop(domain);
}

static void run_module(void)
{
    const char *fusion = "input_fusion.2 = (bf16[4,8]{0,1}, /*index=1*/pred[]) fusion(x.1), "
                         "kind=kInput, calls=fused, "
                         "metadata={op_name=\"jit(step)/transpose(jvp(Model))/jit(inner)/Dense_0/"
                         "div\" stack_frame_id=3}";
    const char *frames = "\n- /src/model.py:20:4[apply]\n"
                         "-- /venv/site-packages/flax/linear.py:9:1[__call__] div\n"
                         "- /src/model.py:21:4[apply] sin\n";
    const char *called = "\nfused {\n  p = s32[2,3,5]{2,1,0:S(1)} parameter(0)\n"
                         "  ROOT t = (bf16[4,8]{0,1}, pred[]) tuple(a, b)\n} // fused";
    domain = nvtxDomainCreateA("TSL");
    push("XlaModule:#hlo_module=jit_step,program_id=1#", "jit_step",
         "\n/src/train.py:7:0[&lt;module&gt;]\n", NULL);
    run_instruction(THREE_POINTERS, fusion, frames, called);
    run_instruction(
        THREE_POINTERS,
        "custom-call.1 = (f32[8]{0}, s8[64]{0}) custom-call(a), custom_call_target=\"gemm\"",
        "\n- /venv/site-packages/optax/update.py:5:1[apply]\n", "\n");
    run_instruction(THREE_POINTERS, "copy_fusion = f32[8]{0} fusion(a), kind=kLoop", "\n",
                    "\nfused {\n  p = f32[8]{0} parameter(0)\n}");
    for (int length = 0; fusion[length]; length++) {
        char cut[3][256];
        snprintf(cut[0], sizeof cut[0], "%.*s", length, fusion);
        snprintf(cut[1], sizeof cut[1], "%.*s", length, frames);
        snprintf(cut[2], sizeof cut[2], "%.*s", length, called);
        push("Thunk:#", cut[0], cut[1], cut[2]);
        push("Thunk:#", fusion, cut[1], cut[2]);
        nvtxDomainRangePop(domain);
        nvtxDomainRangePop(domain);
    }
    nvtxDomainRangePop(domain);
    launch(THREE_POINTERS);
}

static void run_steps(void)
{
    launch(SCALE);
    for (int step = 0; step < 3; step++) {
        nvtxMarkA("batch");
        for (int i = 0; i < 200; i++)
            launch(SCALE);
        device_copy(memory[0], memory[1], 16);
    }
}

int main(int count, char **words)
{
    device_share(memory, sizeof memory);
    if (count > 1 && strcmp(words[1], "xla") == 0)
        run_module();
    else
        run_steps();
    return 0;
}
