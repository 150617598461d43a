#include "capture/audit/workspace.h"

#include <math.h>

#include "capture/memory/buffers.h"
#include "capture/plan/context.h"

#define MOST_KEPT (256 * MIB)
#define MOST_ROUNDING 1e-3 /* by which sums in another order differ */

struct other_result {
    struct capture_device *device;
    struct device_memory memory;
    bool has_memory;
    struct setting setting; /* copies from `memory` */
};

static struct {
    struct other_result followed; /* with the lock */
    ARRAY(uint64_t) origins;
    uint64_t call_site, buffer_number;
    bool holds_sums, has_handed_on_sums;

    /* The trial at hand alone uses these. */
    struct other_result made;
    bool is_origin, made_sums, was_tried;
    enum tape_proof proof;
    struct other_result spent; /* its memory is freed where the device may be waited for */
} workspace;
FORGET_AT_FORK(workspace)

static void free_result(struct other_result *result)
{
    if (result->has_memory && !result->device->gone)
        result->device->device->api->release(result->device->device, result->memory);
    array_free(&result->setting.patches);
    *result = (struct other_result){0};
}

static bool overlaps(const struct other_result *result, struct span addresses)
{
    array_each (patch, &result->setting.patches)
        if (span_overlaps(patch->addresses, addresses))
            return true;
    return false;
}

static bool is_kept(const struct trial *trial, const struct outcome *outcome, size_t index)
{
    const struct piece *piece = &trial->pieces.items[index];
    return outcome->after[index].digest != trial->own.after[index].digest &&
           (piece->part->is_workspace ||
            (workspace.was_tried && overlaps(&workspace.followed, piece->addresses)));
}

static bool keep(struct trial *trial, const struct outcome *outcome)
{
    struct other_result *made = &workspace.made;
    struct device *device = trial->op->stream->device->device;
    free_result(&workspace.spent);
    free_result(made);
    uint64_t size = 0;
    for (size_t i = 0; i < trial->saved_pieces; i++)
        size += is_kept(trial, outcome, i) ? span_size(trial->pieces.items[i].addresses) : 0;
    struct error ignored;
    made->device = trial->op->stream->device;
    bool kept = made->has_memory =
        size && size <= MOST_KEPT && device->api->allocate(device, size, &made->memory, &ignored);
    for (uint64_t i = 0, at = 0; kept && i < trial->saved_pieces; i++) {
        const struct piece *piece = &trial->pieces.items[i];
        if (!is_kept(trial, outcome, i))
            continue;
        struct patch patch = {piece->addresses, .is_copy = true,
                              .from = device_memory_at(made->memory, at)};
        kept = array_push(&made->setting.patches, patch) &&
               device->api->copy(device, trial->op->stream->queue, patch.from,
                                 part_memory(piece->part, piece->addresses.begin),
                                 span_size(piece->addresses), &ignored);
        at += span_size(piece->addresses);
    }
    if (!kept)
        made->setting.patches.count = 0;
    return kept || !size;
}

/* 0 for bits that are more likely an integer or an address. */
static double number_at(const uint8_t *bytes, size_t width)
{
    float narrow;
    double wide;
    memcpy(width == sizeof narrow ? (void *)&narrow : &wide, bytes, width);
    return width == sizeof narrow ? (isnormal(narrow) ? narrow : 0) : (isnormal(wide) ? wide : 0);
}

static bool differ_by_rounding(const uint8_t *a, const uint8_t *b, uint64_t size, size_t width)
{
    uint64_t differing = 0, near = 0;
    for (uint64_t at = 0; at + width <= size; at += width) {
        if (memcmp(a + at, b + at, width) == 0)
            continue;
        double x = number_at(a + at, width), y = number_at(b + at, width);
        differing++;
        near += fabs(x - y) < fabs(x) * MOST_ROUNDING;
    }
    return 4 * near > 3 * differing;
}

static bool varies_as_sums_do(struct trial *trial, const struct outcome *outcome)
{
    for (size_t i = 0; i < trial->saved_pieces; i++) {
        const struct piece *piece = &trial->pieces.items[i];
        if (!is_kept(trial, outcome, i))
            continue;
        uint8_t *own = trial_fetch_piece(trial, MOMENT_AFTER, piece);
        uint8_t *other = trial_fetch_piece(trial, MOMENT_NOW, piece);
        uint64_t size = span_size(piece->addresses);
        bool are_sums = own && other &&
                        (differ_by_rounding(own, other, size, sizeof(float)) ||
                         differ_by_rounding(own, other, size, sizeof(double)));
        free(own);
        free(other);
        return are_sums;
    }
    return false;
}

void workspace_keep(struct trial *trial, const struct outcome *outcome)
{
    workspace.made_sums = varies_as_sums_do(trial, outcome);
    workspace.is_origin = keep(trial, outcome);
}

static void rule(uint64_t op, enum tape_proof proof)
{
    /* Rounding to a narrower type hides most such differences, but not those of every run. */
    if (proof == TAPE_PROOF_INDEPENDENT && workspace.has_handed_on_sums)
        proof = TAPE_PROOF_LACKING;
    workspace.holds_sums = workspace.has_handed_on_sums = false;
    array_each (origin, &workspace.origins) {
        struct tape_ruling ruling = {TAPE_RULING_WORKSPACE, *origin, proof};
        tape_write_check(recorder->writer,
                         &(struct tape_check){op, .rulings = &ruling, .ruling_count = 1});
    }
    workspace.origins.count = 0;
}

static bool is_followed(const struct capture_op *op)
{
    return workspace.origins.count && workspace.followed.device == op->stream->device;
}

static bool is_taken_back(const struct capture_op *op)
{
    array_each (buffer, &op->buffers)
        if (buffer->fresh && overlaps(&workspace.followed, buffer->addresses))
            return true;
    const struct live_buffer *live =
        buffers_find(workspace.followed.setting.patches.items->addresses.begin);
    return (!live || live->number != workspace.buffer_number) &&
           context_call_site(op->tape.context) != workspace.call_site;
}

bool workspace_is_given(const struct capture_op *op)
{
    if (is_followed(op) && is_taken_back(op))
        rule(objects_last_op(), TAPE_PROOF_INDEPENDENT);
    for (size_t i = 0; is_followed(op) && i < op->pointers.count; i++)
        if (overlaps(&workspace.followed, parts_buffer_of(op, i)))
            return true;
    return false;
}

static void overwrite(struct span addresses)
{
    struct setting *setting = &workspace.followed.setting;
    for (size_t i = setting->patches.count; i-- > 0;) {
        struct patch above = setting->patches.items[i];
        if (!span_overlaps(above.addresses, addresses))
            continue;
        setting->patches.items[i].addresses.end = addresses.begin;
        if (span_is_empty(setting->patches.items[i].addresses))
            array_remove(&setting->patches, i);
        above.from = device_memory_at(above.from, addresses.end - above.addresses.begin);
        above.addresses.begin = addresses.end;
        if (!span_is_empty(above.addresses))
            array_push(&setting->patches, above);
    }
}

void workspace_pass(const struct capture_op *op, const struct capture_work *work)
{
    if (workspace_is_given(op) || (is_followed(op) && work->type != TAPE_OP_LAUNCH &&
                                   overlaps(&workspace.followed, work_source(work))))
        rule(op->tape.id, TAPE_PROOF_LACKING);
    if (is_followed(op) && work->type != TAPE_OP_LAUNCH)
        overwrite(work_destination(work));
    if (is_followed(op) && !workspace.followed.setting.patches.count)
        rule(op->tape.id, TAPE_PROOF_INDEPENDENT);
}

void workspace_try(struct trial *trial)
{
    struct outcome outcome;
    if (!trial_run(trial, &workspace.followed.setting, &outcome))
        return;
    workspace.was_tried = true;
    workspace.proof = TAPE_PROOF_INDEPENDENT;
    for (size_t i = 0; i < trial->saved_pieces && workspace.proof != TAPE_PROOF_DEPENDS; i++)
        if (outcome.after[i].digest != trial->own.after[i].digest && !is_kept(trial, &outcome, i))
            workspace.proof =
                trial->pieces.items[i].varies ? TAPE_PROOF_LACKING : TAPE_PROOF_DEPENDS;
    if (workspace.proof == TAPE_PROOF_INDEPENDENT && !keep(trial, &outcome))
        workspace.proof = TAPE_PROOF_LACKING;
}

void workspace_conclude(struct trial *trial)
{
    const struct capture_op *op = trial->op;
    uint64_t call_site = context_call_site(op->tape.context);
    bool lives_on = workspace.made.setting.patches.count && call_site == workspace.call_site;
    workspace.has_handed_on_sums |= workspace.was_tried && workspace.holds_sums;
    if (workspace.was_tried && (workspace.proof != TAPE_PROOF_INDEPENDENT || !lives_on))
        rule(op->tape.id, workspace.proof);
    else if (!workspace.was_tried && (workspace.is_origin || workspace_is_given(op)))
        rule(op->tape.id, TAPE_PROOF_LACKING);
    if (workspace.made.setting.patches.count && (workspace.is_origin || workspace.was_tried)) {
        workspace.spent = workspace.followed;
        workspace.followed = workspace.made;
        workspace.made = (struct other_result){0};
        const struct live_buffer *live =
            buffers_find(workspace.followed.setting.patches.items->addresses.begin);
        workspace.buffer_number = live ? live->number : 0;
        workspace.call_site = call_site;
        workspace.holds_sums |= workspace.is_origin && workspace.made_sums;
        if (workspace.is_origin)
            array_push(&workspace.origins, op->tape.id);
    }
    workspace.is_origin = workspace.was_tried = false;
}
