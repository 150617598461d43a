/* Each collective of NCCL and RCCL: which bytes this rank gives, and which it gets. */
#include "hook/collectives/api.h"
#include "hook/collectives/communicators.h"
#include "hook/collectives/groups.h"

#define NO_REDUCTION (-1)
#define MOST_ELEMENTS ((uint64_t)1 << 40)

static const struct {
    const char *name;
    uint32_t size;
} types[] = {{"i8", 1},  {"u8", 1},  {"i32", 4}, {"u32", 4},  {"i64", 8},    {"u64", 8},
             {"f16", 2}, {"f32", 4}, {"f64", 8}, {"bf16", 2}, {"f8e4m3", 1}, {"f8e5m2", 1}};

/* How many times `count` elements a buffer holds. */
enum share {
    NONE,
    ONE,
    EACH_RANK,
    ONE_AT_ROOT,
    EACH_RANK_AT_ROOT,
};

static const struct {
    enum share input, output;
} shares[] = {
    [TAPE_ALL_REDUCE] = {ONE, ONE},
    [TAPE_ALL_GATHER] = {ONE, EACH_RANK},
    [TAPE_REDUCE_SCATTER] = {EACH_RANK, ONE},
    [TAPE_ALL_TO_ALL] = {EACH_RANK, EACH_RANK},
    [TAPE_BROADCAST] = {ONE_AT_ROOT, ONE},
    [TAPE_REDUCE] = {ONE, ONE_AT_ROOT},
    [TAPE_GATHER] = {ONE, EACH_RANK_AT_ROOT},
    [TAPE_SCATTER] = {EACH_RANK_AT_ROOT, ONE},
    [TAPE_SEND] = {ONE, NONE},
    [TAPE_RECEIVE] = {NONE, ONE},
};

struct request {
    enum tape_collective_kind kind;
    void *comm, *stream;
    uint64_t input, output, count;
    int type, reduction, peer;
};

static struct span span_of(const struct request *request, const struct tape_communicator *place,
                           uint64_t address, enum share share)
{
    if (share == NONE || (share >= ONE_AT_ROOT && place->rank != (uint32_t)request->peer))
        return (struct span){0};
    uint64_t times = share == EACH_RANK || share == EACH_RANK_AT_ROOT ? place->size : 1;
    return (struct span){address, address + times * request->count * types[request->type].size};
}

/* Higher numbers are handles, which only ncclRedOpCreatePreMulSum gives out. */
static const char *reduction_name(int reduction)
{
    static const char *const names[] = {"sum", "product", "max", "min", "average"};
    return reduction == NO_REDUCTION               ? ""
           : (unsigned)reduction < COUNT_OF(names) ? names[reduction]
                                                   : "scaled_sum";
}

static struct capture_collective describe(const struct hook_call *call,
                                          const struct request *request)
{
    const struct communicator *communicator = communicator_find(request->comm);
    if (!communicator)
        return (struct capture_collective){0};
    if ((unsigned)request->type >= COUNT_OF(types) || request->count > MOST_ELEMENTS) {
        capture_communicator_lose_count(communicator->capture);
        return (struct capture_collective){0};
    }
    const struct tape_communicator *place = &communicator->description;
    struct span input = span_of(request, place, request->input, shares[request->kind].input);
    struct span output = span_of(request, place, request->output, shares[request->kind].output);
    bool keeps_input = request->reduction == NO_REDUCTION && request->kind != TAPE_ALL_TO_ALL;
    bool overlap = span_overlaps(input, output);
    /* A root that hands out its own buffer writes nothing. */
    if (overlap && keeps_input && span_contains(input, output))
        output = (struct span){0};
    return (struct capture_collective){
        communicator->capture,
        {request->kind, call->name, .count = request->count,
         .element_type = types[request->type].name, .reduction = reduction_name(request->reduction),
         .peer = (uint32_t)request->peer, .in_place = overlap && !keeps_input},
        input,
        output};
}

static void list(struct hook_call *call, const struct request *request)
{
    struct capture_collective collective = describe(call, request);
    group_add(call, request->comm, request->stream, &collective);
}

#define COLLECTIVE(function, kind, input, output, reduction, peer)                                 \
    HOOK_PROBE(function)                                                                           \
    {                                                                                              \
        list(call, &(struct request){kind, args->comm, args->stream, input, output, args->count,   \
                                     args->type, reduction, peer});                                \
        group_forward(call);                                                                       \
    }

COLLECTIVE(ncclAllReduce, TAPE_ALL_REDUCE, args->input, args->output, args->reduction, 0)
COLLECTIVE(ncclReduceScatter, TAPE_REDUCE_SCATTER, args->input, args->output, args->reduction, 0)
COLLECTIVE(ncclReduce, TAPE_REDUCE, args->input, args->output, args->reduction, args->root)
COLLECTIVE(ncclAllGather, TAPE_ALL_GATHER, args->input, args->output, NO_REDUCTION, 0)
COLLECTIVE(ncclAlltoAll, TAPE_ALL_TO_ALL, args->input, args->output, NO_REDUCTION, 0)
HOOK_SAME_PROBE(ncclAllToAll, ncclAlltoAll);
COLLECTIVE(ncclBroadcast, TAPE_BROADCAST, args->input, args->output, NO_REDUCTION, args->root)
COLLECTIVE(ncclBcast, TAPE_BROADCAST, args->buffer, args->buffer, NO_REDUCTION, args->root)
COLLECTIVE(ncclGather, TAPE_GATHER, args->input, args->output, NO_REDUCTION, args->root)
COLLECTIVE(ncclScatter, TAPE_SCATTER, args->input, args->output, NO_REDUCTION, args->root)
COLLECTIVE(ncclSend, TAPE_SEND, args->buffer, 0, NO_REDUCTION, args->peer)
COLLECTIVE(ncclRecv, TAPE_RECEIVE, 0, args->buffer, NO_REDUCTION, args->peer)

/* RCCL's, which is a message to and from each rank. */
HOOK_PROBE(ncclAlltoAllv)
{
    const struct communicator *communicator = communicator_find(args->comm);
    bool known = communicator && (unsigned)args->type < COUNT_OF(types) && args->send_counts &&
                 args->send_offsets && args->receive_counts && args->receive_offsets;
    if (!known)
        group_add(call, args->comm, args->stream, &(struct capture_collective){0});
    for (int peer = 0; known && peer < (int)communicator->description.size; peer++) {
        uint64_t size = types[args->type].size;
        list(call, &(struct request){TAPE_SEND, args->comm, args->stream,
                                     args->input + args->send_offsets[peer] * size, 0,
                                     args->send_counts[peer], args->type, NO_REDUCTION, peer});
        list(call, &(struct request){TAPE_RECEIVE, args->comm, args->stream, 0,
                                     args->output + args->receive_offsets[peer] * size,
                                     args->receive_counts[peer], args->type, NO_REDUCTION, peer});
    }
    group_forward(call);
}
HOOK_SAME_PROBE(ncclAllToAllv, ncclAlltoAllv);

HOOK_PROBE(ncclAllReduceWithBias)
{
    list(call, &(struct request){TAPE_ALL_REDUCE, args->comm, args->stream, args->input,
                                 args->output, args->count, args->type, args->reduction, 0});
    group_forward(call);
    capture_gap(NULL, "the bias of %s is not followed", call->name);
}
