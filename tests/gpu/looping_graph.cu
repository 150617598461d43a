// A solver whose graph loops on the device until it converges. The argument is its damping.
#include <cstdio>
#include <cstdlib>

#define CHECK(call)                                                                                \
    if (cudaError_t error = (call))                                                                \
    exit((fprintf(stderr, "%s: %s\n", #call, cudaGetErrorName(error)), 1))

const int count = 256;

__device__ int rounds;

__global__ void start(float *values)
{
    values[threadIdx.x] = threadIdx.x;
}

__global__ void relax(float *values, float damping)
{
    values[threadIdx.x] *= damping;
}

__global__ void decide(const float *values, cudaGraphConditionalHandle goes_on)
{
    rounds++;
    cudaGraphSetConditional(goes_on, values[count - 1] > 1);
}

int main(int, char **argv)
{
    float *values, last;
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphNode_t node;
    cudaGraphExec_t executable;
    cudaGraphNodeParams loop = {cudaGraphNodeTypeConditional};
    CHECK(cudaMalloc(&values, count * sizeof *values));
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaGraphCreate(&graph, 0));
    CHECK(cudaGraphConditionalHandleCreate(&loop.conditional.handle, graph, 1,
                                           cudaGraphCondAssignDefault));
    loop.conditional.type = cudaGraphCondTypeWhile;
    loop.conditional.size = 1;
    CHECK(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &loop));
    CHECK(cudaStreamBeginCaptureToGraph(stream, loop.conditional.phGraph_out[0], nullptr, nullptr,
                                        0, cudaStreamCaptureModeGlobal));
    relax<<<1, count, 0, stream>>>(values, atof(argv[1]));
    decide<<<1, 1, 0, stream>>>(values, loop.conditional.handle);
    CHECK(cudaStreamEndCapture(stream, nullptr));
    CHECK(cudaGraphInstantiate(&executable, graph));
    for (int solve = 0; solve < 2; solve++) {
        start<<<1, count, 0, stream>>>(values);
        CHECK(cudaGraphLaunch(executable, stream));
    }
    CHECK(cudaMemcpy(&last, values + count - 1, sizeof last, cudaMemcpyDeviceToHost));
    printf("%g\n", last);
}
