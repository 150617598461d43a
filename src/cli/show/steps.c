#include "cli/show/steps.h"

#include "cli/common/op.h"
#include "cli/common/terminal.h"

#define COLUMNS "%9s  %-21s %9s %9s %9s %9s %9s %9s\n"

void step_print_heading(void)
{
    terminal_printf(STYLE_FAINT, "\n" COLUMNS, "step", "launches", "forward", "backward",
                    "optimizer", "other", "copies", "time");
}

void step_print(const struct step *step)
{
    printf(COLUMNS, step->number ? text_count(step->number).text : "before",
           step->window.first ? window_flag(step->window).text : "none",
           text_count(step->launches[TAPE_PHASE_FORWARD]).text,
           text_count(step->launches[TAPE_PHASE_BACKWARD]).text,
           text_count(step->launches[TAPE_PHASE_OPTIMIZER]).text,
           text_count(step->launches[TAPE_PHASE_UNKNOWN]).text,
           text_count(step->operations[TAPE_OP_COPY]).text,
           text_duration(span_size(step->time)).text);
}

json_t *step_json(const struct view *view, const struct step *step)
{
    json_t *object = json_pack("{ssso}", "type", "step", "step", json_count(step->number));
    if (step->window.first)
        json_object_update_new(object, window_json(step->window));
    json_put(object, "launches", json_count(step->operations[TAPE_OP_LAUNCH]));
    for (enum tape_phase phase = TAPE_PHASE_FORWARD; phase <= TAPE_PHASE_OPTIMIZER; phase++)
        json_put(object, phase_name(phase), json_count(step->launches[phase]));
    json_put(object, "copies", json_count(step->operations[TAPE_OP_COPY]));
    json_put(object, "sets", json_count(step->operations[TAPE_OP_SET]));
    json_put(object, "time_ns",
             json_count(step->time.begin - MIN(step->time.begin, view->process->start_time)));
    json_put(object, "duration_ns", json_count(span_size(step->time)));
    return object;
}
