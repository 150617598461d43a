#include "analysis/audit/gather.h"

#include <stdarg.h>
#include <stdio.h>

#include "analysis/audit/notes.h"
#include "flow/flow.h"

#define MOST_REASONS 8

struct gatherer {
    struct audit_result *result;
    struct audit_process *process;
    struct view *view;
    struct notes notes;
    struct flow *flow;
    struct map sites, findings; /* to indexes, from 1 */
    struct map call_sites;      /* by context */
    struct map last_reach;      /* the last operation that was given each allocation */
    ARRAY(uint32_t) site_of_op; /* by id */
    bool failed;
};

void audit_add_reason(struct audit_result *result, const char *format, ...)
{
    char *text;
    va_list values;
    va_start(values, format);
    int length = vasprintf(&text, format, values);
    va_end(values);
    result->verdict = AUDIT_INCONCLUSIVE;
    if (length < 0)
        return;
    bool is_new = result->reasons.count < MOST_REASONS;
    array_each (reason, &result->reasons)
        is_new &= strcmp(*reason, text) != 0;
    if (!is_new || !array_push(&result->reasons, text))
        free(text);
}

static uint64_t mix_text(uint64_t key, const char *text)
{
    return map_mix(key, digest_value(bytes_of_text(text)));
}

static uint64_t call_site_of(struct gatherer *gatherer, const struct tape_op *op)
{
    uint64_t key = map_get(&gatherer->call_sites, op->context);
    if (!key) {
        const struct tape_context *context = view_context(gatherer->view, op);
        key = mix_text(mix_text(context->line, context->file), context->operator_name);
        map_put(&gatherer->call_sites, op->context, key);
    }
    return key;
}

/* Transfers have no kernel to be told apart by, so their stream stands in. */
static struct audit_site *take_site(struct gatherer *gatherer, const struct tape_op *op)
{
    uint64_t key = map_mix(call_site_of(gatherer, op), view_test_around(gatherer->view, op));
    key = op->type == TAPE_OP_LAUNCH ? mix_text(key, view_symbol(gatherer->view, op))
                                     : map_mix(map_mix(key, op->type), op->stream);
    if (op->type == TAPE_OP_COPY)
        key = map_mix(key, !op->copy.to.allocation + 2 * !op->copy.from.allocation);
    uint64_t index = map_get(&gatherer->sites, key);
    if (!index) {
        struct audit_site *site = calloc(1, sizeof *site);
        if (!site || !array_push(&gatherer->process->sites, site)) {
            free(site);
            return NULL;
        }
        if (!map_put(&gatherer->sites, key, index = gatherer->process->sites.count))
            return NULL;
    }
    while (gatherer->site_of_op.count <= op->id)
        if (!array_push(&gatherer->site_of_op, 0))
            return NULL;
    gatherer->site_of_op.items[op->id] = (uint32_t)index;
    return gatherer->process->sites.items[index - 1];
}

static const struct audit_site *site_of(const struct gatherer *gatherer, uint64_t op)
{
    uint32_t index = op < gatherer->site_of_op.count ? gatherer->site_of_op.items[op] : 0;
    return index ? gatherer->process->sites.items[index - 1] : NULL;
}

/* The group of such findings, with no operation while it is new. Null when memory runs out. */
static struct audit_finding *group_of(struct gatherer *gatherer, const struct audit_finding *seen)
{
    uintptr_t own = (uintptr_t)seen->site;
    uintptr_t other = seen->kind == AUDIT_RACE ? (uintptr_t)seen->with_site : 0;
    uint64_t key = map_mix(map_mix(seen->kind, MIN(own, other)), MAX(own, other));
    uint64_t index = map_get(&gatherer->findings, key);
    if (!index && !(array_push(&gatherer->result->findings,
                               (struct audit_finding){seen->kind, .process = gatherer->process}) &&
                    map_put(&gatherer->findings, key, index = gatherer->result->findings.count))) {
        gatherer->failed = true;
        return NULL;
    }
    return &gatherer->result->findings.items[index - 1];
}

/* Of one launch's stray writes, the one that hits something is the news. */
static bool shows_more(const struct audit_finding *seen, const struct audit_finding *group,
                       const struct tape_op *op)
{
    if (!group->op || seen->strength != group->strength)
        return !group->op || seen->strength > group->strength;
    return group->op->id == op->id && seen->kind == AUDIT_WRITES_OUTSIDE &&
           seen->flaw.victim >= TAPE_VICTIM_TENSOR && group->flaw.victim < TAPE_VICTIM_TENSOR;
}

static bool have_same_roles(const struct audit_finding *a, const struct audit_finding *b)
{
    return a->site == b->site && a->flaw.pointer == b->flaw.pointer && a->writes == b->writes &&
           a->with_writes == b->with_writes;
}

static void add(struct gatherer *gatherer, const struct tape_op *op, struct audit_finding seen)
{
    if (!(gatherer->result->checks & 1u << audit_check_of(seen.kind)))
        return;
    seen.process = gatherer->process;
    seen.site = site_of(gatherer, op->id);
    seen.with_site = site_of(gatherer, seen.with_id);
    struct audit_finding *group = group_of(gatherer, &seen);
    if (!group)
        return;
    group->count += group->last_op != op->id;
    group->last_op = op->id;
    if (!shows_more(&seen, group, op))
        return;
    /* A later pair may bring the proof, but the first is the one to look at. */
    if (seen.kind == AUDIT_RACE && group->op && have_same_roles(&seen, group)) {
        group->strength = seen.strength;
        return;
    }
    seen.count = group->count;
    seen.last_op = op->id;
    seen.dismissals = group->dismissals;
    free(group->op);
    gatherer->failed |= !(seen.op = tape_op_copy(op));
    *group = seen;
}

static uint64_t last_writer(const struct gatherer *gatherer, const struct tape_flaw *flaw)
{
    const struct tape_allocation *allocation =
        tape_allocation(gatherer->view->reader, flaw->allocation);
    if (!allocation)
        return 0;
    struct stamp stamp =
        flow_last_writer(
            gatherer->flow,
            area_in(allocation, (struct span){flaw->offset, flaw->offset + flaw->size}))
            .stamp;
    return site_of(gatherer, stamp.op) ? stamp.op : 0;
}

static void add_flaw(struct gatherer *gatherer, const struct tape_op *op,
                     const struct trial_note *note, const struct tape_flaw *flaw)
{
    static const enum audit_kind kinds[] = {
        [TAPE_FLAW_VARIES] = AUDIT_VARIES,
        [TAPE_FLAW_WORKSPACE_VARIES] = AUDIT_VARIES,
        [TAPE_FLAW_READS_UNSET] = AUDIT_READS_UNSET,
        [TAPE_FLAW_READS_OUTSIDE] = AUDIT_READS_OUTSIDE,
        [TAPE_FLAW_WRITES_OUTSIDE] = AUDIT_WRITES_OUTSIDE,
        [TAPE_FLAW_FAILS_ON_UNSET] = AUDIT_FAILS_ON_UNSET,
        [TAPE_FLAW_SOURCE_CHANGED] = AUDIT_SOURCE_CHANGED,
    };
    if (flaw->kind >= COUNT_OF(kinds)) {
        audit_add_reason(gatherer->result, "a check found something that needs a newer kerntape");
        return;
    }
    enum tape_proof proof = flaw->kind == TAPE_FLAW_WORKSPACE_VARIES
                                ? notes_workspace(&gatherer->notes, op->id)
                                : TAPE_PROOF_DEPENDS;
    if (proof == TAPE_PROOF_INDEPENDENT)
        return;
    struct audit_finding seen = {kinds[flaw->kind],
                                 flaw->certain && proof == TAPE_PROOF_DEPENDS ? AUDIT_CERTAIN
                                                                              : AUDIT_LIKELY,
                                 .runs = note->runs, .flaw = *flaw};
    if (seen.kind == AUDIT_READS_UNSET ||
        (seen.kind == AUDIT_WRITES_OUTSIDE && flaw->victim >= TAPE_VICTIM_FREE_BLOCK))
        seen.with_id = last_writer(gatherer, flaw);
    add(gatherer, op, seen);
}

static void add_trial(struct gatherer *gatherer, const struct tape_op *op, struct audit_site *site,
                      const struct trial_note *note)
{
    bool checked = note->runs && !*note->obstacle;
    site->checked += checked;
    gatherer->result->checked += checked;
    if (*note->obstacle && !site->unchecked) {
        gatherer->failed |= !(site->unchecked = tape_op_copy(op));
        site->obstacle = note->obstacle;
    }
    for (uint32_t i = 0; i < note->flaw_count; i++)
        add_flaw(gatherer, op, note, &note->flaws[i]);
}

static bool is_fresh(const struct flow_step *step, struct area area)
{
    for (uint32_t i = 0; i < step->access_count; i++)
        if (step->accesses[i].fresh && area_overlaps(step->accesses[i].area, area))
            return true;
    return false;
}

static void add_race(struct gatherer *gatherer, const struct flow_step *step,
                     const struct rival *rival)
{
    enum tape_proof proof = notes_race(&gatherer->notes, rival->stamp.op, step->op->id);
    struct audit_finding seen = {AUDIT_RACE,
                                 proof == TAPE_PROOF_DEPENDS ? AUDIT_CERTAIN
                                 : rival->is_direct          ? AUDIT_LIKELY
                                                             : AUDIT_POSSIBLE,
                                 .site = site_of(gatherer, step->op->id),
                                 .with_site = site_of(gatherer, rival->stamp.op),
                                 .flaw = {.pointer = rival->access},
                                 .with_id = rival->stamp.op,
                                 .writes = rival->is_written,
                                 .with_writes = rival->writes,
                                 .reuses_block = is_fresh(step, rival->area)};
    if (!seen.with_site || (!rival->touches && proof != TAPE_PROOF_DEPENDS))
        return;
    struct audit_finding *group =
        proof == TAPE_PROOF_INDEPENDENT ? group_of(gatherer, &seen) : NULL;
    if (group)
        group->dismissals++;
    else
        add(gatherer, step->op, seen);
}

/* Any recording reads the small tensor after a launch's own. */
static void add_neighbours(struct gatherer *gatherer, const struct flow_step *step)
{
    for (uint32_t i = 0; i < step->access_count; i++) {
        const struct access *victim = &step->accesses[i];
        if (victim->role != ACCESS_NEIGHBOUR)
            continue;
        struct audit_finding seen = {AUDIT_WRITES_OUTSIDE, AUDIT_LIKELY,
                                     .flaw = {.allocation = victim->allocation,
                                              .offset = victim->offset,
                                              .size = span_size(victim->area.span),
                                              .victim = TAPE_VICTIM_TENSOR}};
        for (uint32_t j = 0; j < step->op->launch.pointer_count; j++) {
            struct area own = step->accesses[j].area;
            uint64_t distance = victim->area.span.begin - own.span.end;
            if (own.region == victim->area.region && own.span.end <= victim->area.span.begin &&
                (!seen.flaw.pointer || distance < seen.flaw.distance)) {
                seen.flaw.pointer = j + 1;
                seen.flaw.is_beside = true;
                seen.flaw.distance = distance;
            }
        }
        seen.with_id = last_writer(gatherer, &seen.flaw);
        add(gatherer, step->op, seen);
    }
}

static bool delivered_other_bytes(const struct tape_op *op)
{
    return op->type == TAPE_OP_COPY && op->copy.offered && op->value_count &&
           op->values[0].digest != op->copy.offered;
}

/* A launch that was not checked may have strayed into memory that nothing was using. */
static void note_unexplained(struct gatherer *gatherer, const struct flow_step *step)
{
    const struct tape_op *op = step->op;
    for (uint32_t i = 0; op_is_work(op) && i < op->scan_count; i++)
        map_put(&gatherer->last_reach, op->scans[i].allocation, op->id);
    if (op->type != TAPE_OP_SWEEP || op->sweep.reason != TAPE_SWEEP_ROUTINE ||
        !(gatherer->result->checks & 1u << TAPE_CHECK_OUT_OF_BOUNDS))
        return;
    for (uint32_t i = 0; i < step->change_count; i++) {
        uint32_t id = step->changes[i].scan->allocation;
        if (map_get(&gatherer->last_reach, id) <= op->sweep.since &&
            tape_allocation(gatherer->view->reader, id)->kind == TAPE_MEMORY_DEVICE)
            audit_add_reason(gatherer->result,
                             "allocation %u changed though no launch was given it; to see which "
                             "wrote it, record with --sweep-launches %llu-%llu",
                             id, (unsigned long long)op->sweep.first_launch,
                             (unsigned long long)op->sweep.last_launch);
    }
}

static void add_step(struct gatherer *gatherer, const struct flow_step *step)
{
    const struct tape_op *op = step->op;
    if (op->type == TAPE_OP_GAP && op->gap.kind != TAPE_GAP_SNAPSHOT &&
        (op->gap.kind != TAPE_GAP_PAUSED || op->is_made_up))
        audit_add_reason(gatherer->result, "%s", op->gap.reason);
    note_unexplained(gatherer, step);
    if (!op_is_work(op) && !step->rival_count)
        return;
    struct audit_site *site = take_site(gatherer, op);
    if (!site) {
        gatherer->failed = true;
        return;
    }
    site->launches++;
    gatherer->result->launches += op->type == TAPE_OP_LAUNCH;
    site->stack = site->stack ?: *op->stack ? op->stack : NULL;
    const struct trial_note *note = notes_trial(&gatherer->notes, op->id);
    if (note)
        add_trial(gatherer, op, site, note);
    else if (op->type == TAPE_OP_LAUNCH)
        add_neighbours(gatherer, step);
    /* An audit has watched the source itself. The device may have written it, too. */
    if (!tape_checks_of(gatherer->view->process) && delivered_other_bytes(op))
        add(gatherer, op, (struct audit_finding){AUDIT_SOURCE_CHANGED, .strength = AUDIT_LIKELY});
    for (uint32_t i = 0; i < step->rival_count; i++)
        add_race(gatherer, step, &step->rivals[i]);
    if (op->status == TAPE_STATUS_FAULTED && !(note && note->flaw_count))
        add(gatherer, op, (struct audit_finding){AUDIT_FAULTS, .strength = AUDIT_LIKELY});
    if (op->status == TAPE_STATUS_FAULTED || op->status == TAPE_STATUS_UNFINISHED)
        audit_add_reason(gatherer->result, "not all of the program's work on the device ended");
}

bool audit_gather(struct audit_result *result, struct audit_process *process, struct error *error)
{
    struct view *view = &process->view;
    struct gatherer gatherer = {result, process, .view = view};
    bool ok = !tape_checks_of(view->process) ||
              ((process->notes = tape_reader_open(view->tape, view->index, error)) &&
               notes_read(process->notes, &gatherer.notes, error));
    ok = ok &&
         ((gatherer.flow = flow_open(view->reader, view->process, true)) || error_no_memory(error));
    const struct flow_step *step;
    enum read_status status = READ_FAILED;
    while (ok && !gatherer.failed && (status = flow_next(gatherer.flow, &step, error)) == READ_ITEM)
        add_step(&gatherer, step);
    flow_close(gatherer.flow);
    notes_free(&gatherer.notes);
    map_free(&gatherer.sites);
    map_free(&gatherer.findings);
    map_free(&gatherer.call_sites);
    map_free(&gatherer.last_reach);
    array_free(&gatherer.site_of_op);
    return gatherer.failed ? error_no_memory(error) : status == READ_END;
}
