/* Calls by which memory can change in ways that the recorder does not follow. */
#include "hook/cuda/streams.h"

#define GAP_PROBE(function, stream, what)                                                          \
    HOOK_PROBE(function)                                                                           \
    {                                                                                              \
        cuda_perform_unseen(call, stream, what);                                                   \
    }

/* For calls that are not work on a stream, and so count during a capture too. */
#define LASTING_GAP_PROBE(function, what)                                                          \
    HOOK_PROBE(function)                                                                           \
    {                                                                                              \
        if (hook_forward(call))                                                                    \
            return;                                                                                \
        capture_gap(NULL, "%s is not followed (%s)", what, call->name);                            \
        capture_note_unseen_memory();                                                              \
    }

GAP_PROBE(cuMemBatchDecompressAsync, args->stream, "decompression")
GAP_PROBE(cuMemDiscardBatchAsync, args->hStream, "discarding memory")
GAP_PROBE(cuMemDiscardAndPrefetchBatchAsync, args->hStream, "discarding memory")
GAP_PROBE(cuGraphicsMapResources, args->hStream, "a graphics resource")

LASTING_GAP_PROBE(cuSurfRefSetArray, "a surface reference")
LASTING_GAP_PROBE(cuTexRefSetArray, "a texture reference")
LASTING_GAP_PROBE(cuTexRefSetMipmappedArray, "a texture reference")
LASTING_GAP_PROBE(cuTexRefSetAddress_v2, "a texture reference")
LASTING_GAP_PROBE(cuTexRefSetAddress2D_v2, "a texture reference")
LASTING_GAP_PROBE(cuTexRefSetAddress2D_v3, "a texture reference")
LASTING_GAP_PROBE(cuExternalMemoryGetMappedBuffer, "another API's memory")
LASTING_GAP_PROBE(cuExternalMemoryGetMappedMipmappedArray, "another API's memory")
LASTING_GAP_PROBE(cuLaunchCooperativeKernelMultiDevice, "one launch on several devices")
LASTING_GAP_PROBE(cuMemAlloc, "memory with 32-bit addresses")
LASTING_GAP_PROBE(cuMemAllocPitch, "memory with 32-bit addresses")
