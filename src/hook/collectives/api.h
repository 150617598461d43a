/* The declarations that go with framework/nccl.api. */
#pragma once

#include "device/vendor/function.h"

enum nccl_status {
    NCCL_SUCCESS = 0,
    NCCL_IN_PROGRESS = 7, /* a thread of the library carries the call out */
};

struct nccl_id {
    char bytes[128];
};

API_FUNCTION(int, ncclCommCount, void *comm, int *count)
API_FUNCTION(int, ncclCommUserRank, void *comm, int *rank)
API_FUNCTION(int, ncclCommGetAsyncError, void *comm, int *status)

API_FUNCTION(int, ncclCommInitRank, void **comm, int size, struct nccl_id id, int rank)
API_FUNCTION(int, ncclCommInitRankConfig, void **comm, int size, struct nccl_id id, int rank,
             void *config)
API_FUNCTION(int, ncclCommInitRankScalable, void **comm, int size, int rank, int id_count,
             const struct nccl_id *ids, void *config)
API_FUNCTION(int, ncclCommInitAll, void **comms, int count, const int *devices)
API_FUNCTION(int, ncclCommSplit, void *parent, int color, int key, void **comm, void *config)
API_FUNCTION(int, ncclCommShrink, void *parent, const int *excluded, int excluded_count,
             void **comm, void *config, int flags)
API_FUNCTION(int, ncclCommDestroy, void *comm)
API_FUNCTION(int, ncclCommAbort, void *comm)

API_FUNCTION_VOID(int, ncclGroupStart)
API_FUNCTION_VOID(int, ncclGroupEnd)
API_FUNCTION(int, ncclGroupSimulateEnd, void *estimate)

#define NCCL_FUNCTION(name, ...) API_FUNCTION(int, name, __VA_ARGS__, void *comm, void *stream)
#define NCCL_BOTH_BUFFERS uint64_t input, uint64_t output, uint64_t count, int type
#define NCCL_MANY_MESSAGES                                                                         \
    uint64_t input, const size_t *send_counts, const size_t *send_offsets, uint64_t output,        \
        const size_t *receive_counts, const size_t *receive_offsets, int type

NCCL_FUNCTION(ncclAllReduce, NCCL_BOTH_BUFFERS, int reduction)
NCCL_FUNCTION(ncclReduceScatter, NCCL_BOTH_BUFFERS, int reduction)
NCCL_FUNCTION(ncclReduce, NCCL_BOTH_BUFFERS, int reduction, int root)
NCCL_FUNCTION(ncclAllGather, NCCL_BOTH_BUFFERS)
NCCL_FUNCTION(ncclAlltoAll, NCCL_BOTH_BUFFERS)
NCCL_FUNCTION(ncclAllToAll, NCCL_BOTH_BUFFERS)
NCCL_FUNCTION(ncclAlltoAllv, NCCL_MANY_MESSAGES)
NCCL_FUNCTION(ncclAllToAllv, NCCL_MANY_MESSAGES)
NCCL_FUNCTION(ncclBroadcast, NCCL_BOTH_BUFFERS, int root)
NCCL_FUNCTION(ncclGather, NCCL_BOTH_BUFFERS, int root)
NCCL_FUNCTION(ncclScatter, NCCL_BOTH_BUFFERS, int root)
NCCL_FUNCTION(ncclBcast, uint64_t buffer, uint64_t count, int type, int root)
NCCL_FUNCTION(ncclSend, uint64_t buffer, uint64_t count, int type, int peer)
NCCL_FUNCTION(ncclRecv, uint64_t buffer, uint64_t count, int type, int peer)
API_FUNCTION(int, ncclAllReduceWithBias, NCCL_BOTH_BUFFERS, int reduction, void *comm, void *stream,
             uint64_t bias)
