/* What each kernel has been seen to do with its pointers. */
#include "analysis/diff/label.h"

bool pair_has_habit(const struct differ *differ, const struct step_pair *pair, uint32_t position,
                    enum habit habit)
{
    return pair->ops.ops[0]->type == TAPE_OP_LAUNCH &&
           map_get(&differ->course.habits, habit_key(pair->ops.ops[0], position)) & habit;
}

bool pair_learn_habit(struct differ *differ, const struct step_pair *pair, uint32_t position,
                      enum habit habit)
{
    if (pair->ops.ops[0]->type != TAPE_OP_LAUNCH)
        return true;
    uint64_t key = habit_key(pair->ops.ops[0], position);
    uint64_t known = map_get(&differ->course.habits, key);
    return known & habit || map_put(&differ->course.habits, key, known | habit);
}

/* Pointers past the last bit share it. */
static uint64_t written_pointers(const struct step_pair *pair)
{
    uint64_t bits = 0;
    for (int side = 0; side < 2; side++)
        for (uint32_t i = 0; i < pair->steps[side]->op->launch.pointer_count; i++)
            bits |= (uint64_t)pair->steps[side]->accesses[i].writes << MIN(i, 63);
    return bits;
}

bool pair_learn_writes(struct differ *differ, const struct step_pair *pair)
{
    uint32_t kernel = pair->ops.ops[0]->launch.kernel;
    uint64_t usual = map_get(&differ->course.written, kernel), now = written_pointers(pair);
    return !(now & ~usual) || map_put(&differ->course.written, kernel, usual | now);
}

static bool is_read_only(const struct tape_kernel *kernel, const struct access *access)
{
    int argument = kernel_argument_at(kernel, access->position);
    return access->role == ACCESS_ARGUMENT && argument != NO_ARGUMENT &&
           kernel->parameters[argument].read_only;
}

static bool changes_read_only_memory(const struct view *view, const struct flow_step *step)
{
    const struct tape_kernel *kernel = tape_kernel(view->reader, step->op->launch.kernel);
    uint32_t count = step->op->launch.pointer_count;
    for (const struct access *own = step->accesses; own < step->accesses + count; own++) {
        bool changed = own->writes && is_read_only(kernel, own);
        for (uint32_t i = 0; changed && i < count; i++)
            changed = step->accesses[i].allocation != own->allocation ||
                      is_read_only(kernel, &step->accesses[i]);
        if (changed)
            return true;
    }
    return false;
}

bool pair_writes_out_of_habit(const struct differ *differ, const struct step_pair *pair)
{
    const struct tape_op *op = pair->ops.ops[0];
    if (op->type != TAPE_OP_LAUNCH)
        return false;
    uint64_t usual = map_get(&differ->course.written, op->launch.kernel);
    return (usual && written_pointers(pair) & ~usual) ||
           changes_read_only_memory(pair->ops.views[0], pair->steps[0]) ||
           changes_read_only_memory(pair->ops.views[1], pair->steps[1]);
}
