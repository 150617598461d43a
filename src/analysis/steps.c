#include "analysis/steps.h"

enum {
    MANY_OPERATIONS = 500,
    MOST_READ = 200000,
};

bool step_add(struct step *step, const struct view *view, const struct tape_op *op,
              struct step *ended)
{
    if (!op_is_work(op))
        return false;
    bool begins = step_has_work(step) && op->step != step->number;
    if (begins) {
        *ended = *step;
        *step = (struct step){0};
    }
    step->number = op->step;
    step->time.begin = step_has_work(step) ? MIN(step->time.begin, op->time) : op->time;
    step->time.end = MAX(step->time.end, MAX(op->time, 1));
    step->operations[op->type]++;
    if (op->type == TAPE_OP_LAUNCH) {
        enum tape_phase phase = view_context(view, op)->phase;
        step->launches[phase < COUNT_OF(step->launches) ? phase : TAPE_PHASE_UNKNOWN]++;
        step->window.first = step->window.first ?: op->launch.number;
        step->window.last = op->launch.number;
    }
    return begins;
}

bool steps_are_many(const struct tape *tape, size_t process, bool *many, struct error *error)
{
    struct tape_reader *reader = tape_reader_open(tape, process, error);
    const struct tape_op *op;
    *many = false;
    /* Damage is left for the listing to meet, after it has shown what comes before. */
    for (size_t count = 1;
         reader && !*many && count < MOST_READ && tape_next_op(reader, &op, NULL) == READ_ITEM;
         count++)
        *many = op->step && count > MANY_OPERATIONS;
    tape_reader_close(reader);
    return reader;
}
