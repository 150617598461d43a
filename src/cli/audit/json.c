#include "cli/audit/report.h"
#include "cli/common/op.h"

static json_t *side_json(struct view *view, const struct tape_op *op, const struct audit_site *site)
{
    json_t *object = op_json_identity(view, op);
    process_put_json(object, view);
    json_t *frames = json_array();
    for (const char *line = site ? site->stack : NULL; line && *line;) {
        char *frame = strndup(line, strcspn(line, "\n"));
        json_array_append_new(frames, json_text(frame));
        free(frame);
        line = strchr(line, '\n');
        line += line != NULL;
    }
    if (json_array_size(frames))
        json_object_set(object, "stack", frames);
    json_decref(frames);
    return object;
}

static json_t *buffer_json(const struct op_buffer *buffer)
{
    json_t *object = json_object();
    buffer_put_json(object, buffer);
    return object;
}

static void put_variation(json_t *object, const struct audit_finding *finding)
{
    const struct value_differences *found = &finding->differences;
    json_put(object, "results", json_count(finding->flaw.results));
    json_put(object, "runs", json_count(finding->runs));
    if (!found->compared)
        return;
    json_put(object, "compared", json_count(found->compared));
    json_put(object, "differing", json_count(found->differing));
    json_put(object, "max_absolute", json_number(found->max_absolute));
    json_put(object, "max_relative", json_number(found->max_relative));
}

static void put_stray(json_t *object, const struct audit_finding *finding)
{
    const struct tape_flaw *flaw = &finding->flaw;
    json_t *victim = finding->has_victim ? buffer_json(&finding->victim) : json_object();
    json_object_del(victim, "argument");
    json_put(victim, "kind", json_string(audit_victim_name(flaw->victim)));
    json_put(victim, "allocation", json_count(flaw->allocation));
    json_put(victim, "offset", json_count(flaw->offset));
    json_put(victim, "bytes", json_count(flaw->size));
    json_put(object, "victim", victim);
    if (flaw->is_beside) {
        json_put(object, "distance", json_count(flaw->distance));
        json_put(object, "side", json_string(flaw->below ? "before" : "after"));
    }
}

static json_t *finding_json(const struct audit_finding *finding,
                            const struct audit_reproducer *reproducer)
{
    static const char *const details[] = {
        [AUDIT_WRITES_OUTSIDE] = "write", [AUDIT_FAULTS] = "fault",
        [AUDIT_RACE] = "unordered",       [AUDIT_SOURCE_CHANGED] = "source_changed",
        [AUDIT_READS_UNSET] = "read",     [AUDIT_FAILS_ON_UNSET] = "fault",
        [AUDIT_READS_OUTSIDE] = "read",   [AUDIT_VARIES] = "result",
    };
    struct view *view = &finding->process->view;
    json_t *object = json_pack("{ssss}", "check", tape_check_name(audit_check_of(finding->kind)),
                               "detail", details[finding->kind]);
    json_object_update_new(object, side_json(view, finding->op, finding->site));
    json_put(object, "certain", json_boolean(finding->strength == AUDIT_CERTAIN));
    json_put(object, "count", json_count(finding->count));
    json_put(object, "checked", json_count(finding->site->checked));
    json_put(object, "launches", json_count(finding->site->launches));
    struct buffer summary = {0};
    audit_summarize(finding, &summary);
    json_put_text(object, "summary", (const char *)summary.data);
    buffer_free(&summary);
    json_put_text(object, "advice", audit_advice(finding));
    if (finding->has_buffer)
        json_put(object, "buffer", buffer_json(&finding->buffer));
    if (finding->with)
        json_put(object, "with", side_json(view, finding->with, finding->with_site));
    else if (finding->kind == AUDIT_SOURCE_CHANGED)
        json_put(object, "with", json_pack("{ss}", "type", op_type_name(TAPE_OP_HOST_WRITE)));
    if (finding->kind == AUDIT_VARIES)
        put_variation(object, finding);
    if (finding->kind == AUDIT_WRITES_OUTSIDE)
        put_stray(object, finding);
    if (reproducer)
        json_put(object, reproducer->exists ? "reproducer" : "no_reproducer",
                 json_text(reproducer->text));
    return object;
}

static json_t *unchecked_json(const struct audit_unchecked *unchecked)
{
    json_t *object = side_json(&unchecked->process->view, unchecked->site->unchecked, NULL);
    json_put(object, "count", json_count(unchecked->site->launches));
    json_put(object, "reason", json_text(unchecked->site->obstacle));
    return object;
}

json_t *report_audit_json(struct audit_run *audit)
{
    static const char *const verdicts[] = {"clean", "found", "inconclusive"};
    const struct audit_result *result = &audit->result;
    json_t *checks = json_array(), *findings = json_array(), *unchecked = json_array(),
           *reasons = json_array();
    for (enum tape_check_kind kind = 0; kind < TAPE_CHECK_KINDS; kind++)
        if (result->checks & 1u << kind)
            json_array_append_new(checks, json_string(tape_check_name(kind)));
    for (size_t i = 0; i < result->findings.count; i++)
        json_array_append_new(findings,
                              finding_json(&result->findings.items[i],
                                           audit->reproducers ? &audit->reproducers[i] : NULL));
    array_each (item, &result->unchecked)
        json_array_append_new(unchecked, unchecked_json(item));
    array_each (reason, &result->reasons)
        json_array_append_new(reasons, json_text(*reason));
    json_t *object =
        json_pack("{sssososososososo}", "verdict", verdicts[result->verdict], "checks", checks,
                  "launches", json_count(result->launches), "checked", json_count(result->checked),
                  "suppressed", json_count(result->suppressed), "findings", findings, "unchecked",
                  unchecked, "reasons", reasons);
    json_put_text(object, "tape", tape_path(result->tape));
    json_put_text(object, "log", audit->run.log);
    return object;
}
