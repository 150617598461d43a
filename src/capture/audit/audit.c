#include "capture/audit/audit.h"

#include <stdio.h>
#include <stdio_ext.h>
#include <unistd.h>

#include "capture/audit/poison.h"
#include "capture/audit/repeats.h"
#include "capture/audit/rivals.h"
#include "capture/audit/strays.h"
#include "capture/audit/workspace.h"
#include "capture/flight/pending.h"
#include "capture/flight/streams.h"
#include "capture/flight/uploads.h"
#include "capture/memory/buffers.h"
#include "capture/memory/unset.h"
#include "capture/plan/context.h"
#include "capture/stack.h"

/* Up to this much memory, all of it is watched in every trial, and not only in a kernel's first. */
#define CHEAP_TO_WATCH (256 * MIB)
#define MOST_PLAIN_STACKS 1024
#define MOST_CARRIES 16

struct audited_op {
    struct capture_work work; /* what it points to may be gone */
    struct site *site;
    bool is_due, is_saved, watches_all, has_workspace;
    const char *obstacle;
    struct trial trial;
    struct poison poison;
    struct rivalry rivalry;
    uint64_t output_position;
};

enum kernel_habit {
    KERNEL_STAYS_NEAR = 1, /* it has been seen to write only in and beside its buffers */
    KERNEL_WRITES_UNSEEN,
};

static struct {
    struct map habits; /* by kernel */
    uint32_t plain_stacks;
    struct carry {
        struct precedent copy;
        struct span to;
    } carries[MOST_CARRIES]; /* the latest copies of unset bytes */
    unsigned carry_count;
} audit;
FORGET_AT_FORK(audit)

static bool checks(enum tape_check_kind kind)
{
    return recorder->options.checks & 1u << kind;
}

bool audit_wants_execution(uint64_t execution)
{
    return recorder->options.checks && sites_count_is_due(execution);
}

/* Where another stream or the host could release it, a launch that takes long may be waiting. */
static uint64_t patience_for(const struct capture_op *op)
{
    bool may_wait = op->stream->device->streams.count > 1;
    array_each (address, &op->addresses) {
        const struct allocation *allocation = memory_find(*address);
        may_wait |= allocation && allocation_is_host_visible(allocation);
    }
    return MIN(op->patience,
               recorder->options.patience / (may_wait ? PATIENCE_SHARE_OF_A_WAITER : 1));
}

static const char *find_obstacle(const struct capture_op *op, struct capture_rerun rerun)
{
    if (rerun.obstacle || !rerun.run)
        return rerun.obstacle ?: "this kind of launch cannot be repeated";
    if (memory_has_unseen())
        return "it may write memory that is not followed";
    if (op->incomplete || op->ranges.count > op->scanned)
        return "it can reach memory of another device";
    return NULL;
}

void audit_plan(struct capture_op *op, struct capture_rerun rerun)
{
    if (!recorder->options.checks || !device_is_read(op->stream->device))
        return;
    struct audited_op *audited = op->audited = calloc(1, sizeof *audited);
    if (!audited)
        recorder_run_out_of_memory();
    if (!audited || !op->kernel)
        return;
    array_each (buffer, &op->buffers)
        if (op->tape.graph && buffer->fresh)
            unset_add(buffer->addresses);
    if (!(audited->site = sites_take(op, &audited->is_due)))
        return;
    audited->has_workspace = workspace_is_given(op);
    if (checks(TAPE_CHECK_RACE) && rivals_plan(&audited->rivalry, op, audited->site) &&
        !audited->is_due) {
        site_want(audited->site);
        audited->is_due = audited->site->is_wanted;
        audited->site->is_wanted = false;
    }
    audited->is_due |= audited->has_workspace;
    audited->trial = (struct trial){op, .rerun = rerun};
    if (!audited->is_due || (audited->obstacle = find_obstacle(op, rerun)))
        return;
    pending_hold_ranges(op);
    if (!pending_wait_for_all(recorder->options.patience))
        audited->obstacle = "the device was waiting for something else; see --patience";
}

static void take_stack(struct capture_op *op)
{
    if (op->stack.size)
        return;
    recorder_unlock();
    capture_stack(&op->stack);
    recorder_lock();
    op->tape.stack = op->stack.size ? (const char *)op->stack.data : NULL;
    if (!op->written)
        tape_write_snapshots(recorder->writer, &op->tape);
}

/* Of the program's standard output, where that is a file. */
static uint64_t output_position(void)
{
    return (uint64_t)lseek(STDOUT_FILENO, 0, SEEK_CUR) + __fpending(stdout);
}

static void save(struct audited_op *audited)
{
    struct trial *trial = &audited->trial;
    struct capture_op *op = trial->op;
    if (!op->has_job || !pending_take_device(op->stream)) {
        audited->obstacle = "other threads kept the device busy";
        return;
    }
    audited->watches_all = map_get(&audit.habits, op->kernel->layout.id) != KERNEL_STAYS_NEAR ||
                           op->stream->device->memory_cost <= CHEAP_TO_WATCH;
    if (trial_plan(trial, audited->watches_all))
        poison_plan(&audited->poison, trial);
    recorder_unlock();
    audited->is_saved = trial_save(trial);
    audited->output_position = output_position();
    recorder_lock();
    if (!audited->is_saved) {
        audited->obstacle = trial->error.message;
        pending_leave_device();
    }
}

void audit_begin(struct capture_op *op, const struct capture_work *work)
{
    struct audited_op *audited = op->audited;
    if (!audited)
        return;
    audited->work = *work;
    /* It may turn out to be one side of a race, and has no source line to be known by. */
    if ((audited->is_due || !op->kernel) && !op->tape.context && checks(TAPE_CHECK_RACE) &&
        audit.plain_stacks++ < MOST_PLAIN_STACKS)
        take_stack(op);
    if (audited->is_due && !audited->obstacle)
        save(audited);
}

static bool has_strayed(const struct trial *trial)
{
    return trial->flaws.count;
}

/* Without the lock. False if the launch must not run again. */
static bool look_at_result(struct audited_op *audited, uint64_t patience)
{
    struct trial *trial = &audited->trial;
    struct capture_stream *stream = trial->op->stream;
    struct device *device = stream->device->device;
    /* A runtime prints what a kernel has printed when the host waits. */
    if (!trial_take_result(trial, patience) ||
        !device->api->wait(device, stream->queue, &trial->error) || !strays_find(trial))
        return false;
    if (has_strayed(trial) && !audited->watches_all)
        return error_set(&trial->error, "it writes out of bounds");
    return output_position() == audited->output_position || error_set(&trial->error, "it prints");
}

/* A plain repeat comes first, so that a launch which cannot run twice is not blamed on poison. */
static void repeat(struct audited_op *audited, bool wants_sample)
{
    struct trial *trial = &audited->trial;
    struct repeats repeats = {.wants_sample = wants_sample};
    uint32_t wanted = checks(TAPE_CHECK_NONDETERMINISTIC) ? recorder->options.repeats : 1;
    repeats_try(&repeats, trial, 1);
    if (!trial->flaws.count && !audited->has_workspace && !audited->rivalry.questions.count)
        wanted -= MIN(poison_try_as_repeats(&audited->poison, trial), wanted);
    repeats_try(&repeats, trial, wanted);
    repeats_end(&repeats, trial);
}

static void run_again(struct audited_op *audited, uint64_t patience, bool wants_sample)
{
    struct trial *trial = &audited->trial;
    if (!look_at_result(audited, patience)) {
        audited->obstacle = trial->error.message;
    } else {
        repeat(audited, wants_sample);
        if (audited->has_workspace)
            workspace_try(trial);
        rivals_try(&audited->rivalry, trial);
        poison_try(&audited->poison, trial);
        audited->obstacle = trial->failed ? trial->error.message : NULL;
    }
    if (!trial_restore(trial) && trial->disturbed)
        recorder_warn("the result of launch %llu could not be put back: %s",
                      (unsigned long long)trial->op->tape.launch.number, trial->error.message);
}

static void learn(struct audited_op *audited)
{
    const struct trial *trial = &audited->trial;
    const struct capture_op *op = trial->op;
    bool writes_unseen = false;
    for (size_t i = 0; !trial->failed && i < trial->pieces.count; i++) {
        const struct piece *piece = &trial->pieces.items[i];
        if (!trial_changed(&trial->own, i))
            continue;
        unset_remove(piece->addresses);
        writes_unseen |= piece->part->role == PART_FAR ||
                         (piece->part->role == PART_NEIGHBOUR && piece->part->is_unused);
        for (size_t j = 0; j < op->pointers.count; j++)
            if (span_overlaps(parts_buffer_of(op, j), piece->addresses))
                audited->site->written_positions |=
                    site_position_bit(op->pointers.items[j].position);
    }
    uint64_t kernel = op->kernel->layout.id;
    if (writes_unseen || (has_strayed(trial) && !audited->watches_all))
        map_put(&audit.habits, kernel, KERNEL_WRITES_UNSEEN);
    else if (!trial->failed && !map_get(&audit.habits, kernel))
        map_put(&audit.habits, kernel, KERNEL_STAYS_NEAR);
    array_each (flaw, &trial->flaws)
        audited->site->has_sample |= flaw->samples[0].size > 0;
}

/* The host may have written its own memory unseen. */
static bool carries_unset(const struct capture_work *work)
{
    const struct allocation *source =
        work->type == TAPE_OP_COPY ? memory_find(work->copy.from.address) : NULL;
    return source && !allocation_is_host_visible(source) && memory_find(work->copy.to.address) &&
           work->copy.extent.height * work->copy.extent.depth == 1;
}

/* Work that may overtake a copy may yet set its source. */
static void forget_overtaken_carries(const struct capture_op *op)
{
    for (unsigned i = 0; i < MIN(audit.carry_count, MOST_CARRIES); i++) {
        struct carry *carry = &audit.carries[i];
        if (stream_may_overtake(op->stream, carry->copy)) {
            unset_remove(carry->to);
            carry->copy.stream = NULL;
        }
    }
}

static void forget_unset(const struct capture_op *op, const struct capture_work *work,
                         bool was_watched)
{
    forget_overtaken_carries(op);
    if (work->type != TAPE_OP_LAUNCH) {
        struct span to = work_destination(work);
        if (!carries_unset(work))
            unset_remove(to);
        else if (unset_copy(to, work->copy.from.address))
            audit.carries[audit.carry_count++ % MOST_CARRIES] =
                (struct carry){{op->stream, op->tape.id}, to};
        return;
    }
    if (!was_watched && map_get(&audit.habits, op->kernel->layout.id) == KERNEL_WRITES_UNSEEN)
        unset_clear();
    for (size_t i = 0; i < op->pointers.count; i++)
        unset_remove(parts_buffer_of(op, i));
    array_each (claim, &op->claims) {
        const struct live_buffer *live = claim->bounded ? buffers_find(claim->pointer) : NULL;
        if (claim->pointer && (live || !claim->bounded))
            unset_remove(live ? live->addresses : claim->span);
    }
}

static void write_check(struct audited_op *audited)
{
    const struct trial *trial = &audited->trial;
    audited->site->checks += !audited->obstacle;
    audited->site->obstacles += audited->obstacle != NULL;
    tape_write_check(recorder->writer,
                     &(struct tape_check){trial->op->tape.id, MAX(trial->runs, 1),
                                          audited->obstacle, trial->flaws.items,
                                          .flaw_count = (uint32_t)trial->flaws.count});
}

static void conclude(struct capture_op *op, struct audited_op *audited)
{
    if (audited->is_saved) {
        learn(audited);
        workspace_conclude(&audited->trial);
    } else {
        workspace_pass(op, &audited->work);
    }
    forget_unset(op, &audited->work, audited->is_saved && !audited->trial.failed);
    array_each (span, &audited->poison.still_unset.sorted)
        unset_add(*span);
    if (audited->is_due)
        write_check(audited);
    if (op->tape.type == TAPE_OP_COLLECTIVE)
        tape_write_check(
            recorder->writer,
            &(struct tape_check){op->tape.id, 1, .obstacle = "a collective cannot run twice"});
    uploads_note(op, &audited->work);
    bool has_rival = checks(TAPE_CHECK_RACE) &&
                     rivals_note(op, &audited->work, audited->site, &audited->rivalry);
    if (audited->trial.flaws.count || (has_rival && audited->is_due))
        take_stack(op);
}

void audit_end(struct capture_op *op, bool accepted)
{
    struct audited_op *audited = op->audited;
    if (!audited)
        return;
    if (accepted && audited->is_saved) {
        uint64_t patience = patience_for(op);
        bool wants_sample = !audited->site->has_sample;
        recorder_unlock();
        run_again(audited, patience, wants_sample);
        recorder_lock();
        if (audited->trial.failed && !pending_has_arrived(op))
            op->stream->stalled_at = op->tape.id;
    }
    if (accepted)
        conclude(op, audited);
    if (audited->is_saved)
        pending_leave_device();
    trial_free(&audited->trial);
    poison_free(&audited->poison);
    rivals_free(&audited->rivalry);
    free(audited);
    op->audited = NULL;
}

void audit_pass(struct capture_op *op, const struct capture_work *work)
{
    if (!recorder->options.checks)
        return;
    workspace_pass(op, work);
    forget_unset(op, work, false);
}
