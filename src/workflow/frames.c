#include "workflow/frames.h"

#include "capture/stack.h"

static bool holds(struct bytes line, const char *text)
{
    return memmem(line.data, line.size, text, strlen(text)) != NULL;
}

bool frame_is_python(struct bytes line)
{
    return holds(line, STACK_PYTHON_MARK) || holds(line, STACK_MAIN_THREAD_MARK);
}

struct bytes frames_users_line(const char *stack)
{
    for (const char *next = stack; next && *next; next += *next == '\n') {
        struct bytes line = bytes_of(next, strcspn(next, "\n"));
        bool is_installed =
            holds(line, "-packages/") || holds(line, "/lib/python3") || holds(line, "<frozen ");
        if (frame_is_python(line) && !is_installed)
            return line;
        next += line.size;
    }
    return bytes_of(NULL, 0);
}

const char *frames_past_runtime(const char *stack)
{
    static const char *const prefixes[] = {"libcudart_static_", "cudaLaunch",    "__cudaLaunch",
                                           "cudaMem",           "__device_stub", "hipLaunch"};
    const char *past = stack;
    for (const char *next = stack; next && *next; next += *next == '\n') {
        bool is_runtimes = false;
        for (size_t i = 0; i < COUNT_OF(prefixes); i++)
            is_runtimes |= strncmp(next, prefixes[i], strlen(prefixes[i])) == 0;
        next += strcspn(next, "\n");
        past = is_runtimes && *next && next[1] ? next + 1 : past;
    }
    return past;
}

/* Ids do not carry over to another run, whose recorder may add operations of its own. */
static uint64_t place_among_its_type(const struct view *view, const struct tape_op *wanted)
{
    struct tape_reader *reader = tape_reader_open(view->tape, view->index, NULL);
    uint64_t place = 0;
    for (const struct tape_op *op;
         reader && tape_next_op(reader, &op, NULL) == READ_ITEM && op->id <= wanted->id;)
        place += op->type == wanted->type;
    if (reader)
        tape_reader_close(reader);
    return place;
}

static bool does_the_same(const struct view *views[2], const struct tape_op *a,
                          const struct tape_op *b)
{
    if (a->type == TAPE_OP_LAUNCH)
        return strcmp(view_symbol(views[0], a), view_symbol(views[1], b)) == 0;
    const struct tape_extent extents[] = {op_extent(a), op_extent(b)};
    return memcmp(&extents[0], &extents[1], sizeof *extents) == 0;
}

char *frames_find(const struct view *view, const struct tape_op *op, const struct tape *later)
{
    if (op->stack && *op->stack)
        return strdup(op->stack);
    if (!op_is_work(op) || !later || view->index >= tape_process_count(later))
        return NULL;
    struct view other = {0};
    const struct tape_op *twin = NULL;
    uint64_t left =
        view_open(&other, later, view->index, NULL) ? place_among_its_type(view, op) : 0;
    while (left && tape_next_op(other.reader, &twin, NULL) == READ_ITEM)
        left -= twin->type == op->type;
    bool found = twin && !left && twin->stack && *twin->stack &&
                 does_the_same((const struct view *[]){view, &other}, op, twin);
    char *stack = found ? strdup(twin->stack) : NULL;
    view_close(&other);
    return stack;
}
