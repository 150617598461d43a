/* What the recorder asks, for each launch and copy: where does this come from? */
#include "capture/capture.h"
#include "hook/framework/context/libraries.h"
#include "hook/framework/context/library_sizes.h"
#include "hook/framework/context/torch.h"
#include "hook/framework/context/xla.h"

/* PyTorch's allocator announces it at once. This is for one that is set up to report nothing. */
#define OPERATIONS_BETWEEN_SEARCHES 4096

static uint32_t find_context(void)
{
    static HOOK_THREAD_LOCAL uint64_t count;
    if ((count & (count - 1)) == 0 || count % OPERATIONS_BETWEEN_SEARCHES == 0)
        torch_notice();
    count++;
    struct tape_context context = {.library_call = library_call_here()};
    context.library_details = library_sizes_of(context.library_call);
    torch_describe(python_here(), &context);
    xla_describe(&context);
    bool is_known = context.operator_name || context.outer_operator || context.library_call ||
                    context.file || context.phase;
    return is_known ? capture_context(&context) : 0;
}

__attribute__((constructor)) static void offer_context(void)
{
    static const struct capture_context_source source = {.context = find_context,
                                                         .tensor_at = torch_tensor_at,
                                                         .tensor_of_argument =
                                                             xla_tensor_of_argument};
    capture_set_context_source(&source);
}
