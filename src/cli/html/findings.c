#include "cli/html/findings.h"

#include "cli/common/op.h"
#include "cli/diff/finding.h"
#include "cli/html/names.h"
#include "cli/html/quote.h"

#define MOST_FINDINGS 256

struct cause {
    struct diff_process *process;
    const struct finding *finding;
};

static bool print_cause(void *context, struct error *error __attribute__((unused)))
{
    const struct cause *cause = context;
    finding_print_cause(cause->process, cause->finding);
    return true;
}

static bool put_summary(json_t *object, struct cause cause, struct error *error)
{
    struct buffer text = {0};
    bool quoted = html_quote(print_cause, &cause, &text, error);
    for (size_t i = 0; i < text.size; i++)
        text.data[i] = text.data[i] == '\n' ? ' ' : text.data[i];
    if (quoted)
        json_put_text(object, "summary", (const char *)text.data);
    buffer_free(&text);
    return quoted;
}

static bool list_differences(json_t *findings, const json_t *result, struct diff_process *process,
                             struct error *error)
{
    if (!process)
        return true;
    json_array_extend(findings, json_object_get(result, "origins"));
    for (size_t i = 0; i < process->origins.count; i++)
        if (!put_summary(json_array_get(findings, i),
                         (struct cause){process, process->origins.items[i]}, error))
            return false;
    json_t *suspect = json_object_get(result, "suspect");
    json_array_append(findings, suspect);
    return !suspect || put_summary(suspect, (struct cause){process, process->suspect}, error);
}

/* The lead, and then the others of a list that may hold it too. */
static void list_with_lead(json_t *findings, json_t *lead, const json_t *list)
{
    if (json_is_object(lead))
        json_array_append(findings, lead);
    const json_t *op = json_object_get(lead, "operation");
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!json_equal(op, json_object_get(json_array_get(list, i), "operation")))
            json_array_append(findings, json_array_get(list, i));
}

static json_t *fault_json(struct view *view, const struct tape_op *op)
{
    json_t *fault = op_json_identity(view, op);
    json_put_text(fault, "fault", op->fault);
    return json_pack("{so}", "first", fault);
}

bool html_put_findings(json_t *data, const struct html_subject *subject, struct error *error)
{
    const char *kind = subject->diff ? "diff" : subject->nan ? "nan" : subject->command ?: "fault";
    json_t *result = subject->diff     ? report_diff_json(subject->diff)
                     : subject->nan    ? report_nan_json(subject->nan)
                     : subject->result ? json_deep_copy(subject->result)
                     : subject->op     ? fault_json(subject->view, subject->op)
                                       : json_object();
    json_t *findings = json_array();
    bool listed =
        !subject->diff || list_differences(findings, result, subject->diff->decisive, error);
    if (subject->nan && json_is_object(json_object_get(result, "nan")))
        list_with_lead(findings, json_object_get(result, "nan"),
                       json_object_get(result, "origins"));
    else if (!subject->diff)
        list_with_lead(findings, json_object_get(result, "first"),
                       json_object_get(result, "findings"));
    json_put(data, "finding_count", json_count(json_array_size(findings)));
    while (json_array_size(findings) > MOST_FINDINGS)
        json_array_remove(findings, json_array_size(findings) - 1);
    json_put(data, "kind", json_string(kind));
    json_put(data, "findings", json_safe_copy(findings));
    static const char *const kept[] = {"reason", "curve"};
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        json_put(data, kept[i], json_safe_copy(json_object_get(result, kept[i])));
    json_decref(findings);
    json_decref(result);
    return listed;
}
