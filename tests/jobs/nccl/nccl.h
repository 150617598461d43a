/* As much of NCCL's interface as its double has. */
#pragma once

#include <cuda.h>

typedef struct communicator *ncclComm_t;

typedef struct {
    char internal[128]; /* in the double, the folder through which ranks talk */
} ncclUniqueId;

typedef struct {
    int blocking;
} ncclConfig_t;

enum {
    ncclSuccess = 0,
    ncclInvalidArgument = 4,
    ncclInProgress = 7,
    ncclFloat = 7,
    ncclSum = 0,
};

#define COMM_AND_STREAM ncclComm_t comm, CUstream stream
#define BUFFERS CUdeviceptr input, CUdeviceptr output, size_t count, int type

int ncclCommInitRank(ncclComm_t *comm, int size, ncclUniqueId id, int rank);
int ncclCommInitRankConfig(ncclComm_t *comm, int size, ncclUniqueId id, int rank,
                           ncclConfig_t *config);
int ncclCommSplit(ncclComm_t parent, int color, int key, ncclComm_t *comm, ncclConfig_t *config);
int ncclCommDestroy(ncclComm_t comm);
int ncclCommCount(ncclComm_t comm, int *count);
int ncclCommUserRank(ncclComm_t comm, int *rank);
int ncclCommGetAsyncError(ncclComm_t comm, int *status);
int ncclCommRegister(ncclComm_t comm, CUdeviceptr buffer, size_t size, void **handle);
int ncclGroupStart(void);
int ncclGroupEnd(void);

int ncclAllReduce(BUFFERS, int reduction, COMM_AND_STREAM);
int ncclReduceScatter(BUFFERS, int reduction, COMM_AND_STREAM);
int ncclReduce(BUFFERS, int reduction, int root, COMM_AND_STREAM);
int ncclAllGather(BUFFERS, COMM_AND_STREAM);
int ncclAlltoAll(BUFFERS, COMM_AND_STREAM);
int ncclBroadcast(BUFFERS, int root, COMM_AND_STREAM);
int ncclGather(BUFFERS, int root, COMM_AND_STREAM);
int ncclScatter(BUFFERS, int root, COMM_AND_STREAM);
int ncclBcast(CUdeviceptr buffer, size_t count, int type, int root, COMM_AND_STREAM);
int ncclSend(CUdeviceptr buffer, size_t count, int type, int peer, COMM_AND_STREAM);
int ncclRecv(CUdeviceptr buffer, size_t count, int type, int peer, COMM_AND_STREAM);
