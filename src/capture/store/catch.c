#include "capture/store/catch.h"

#include "base/text.h"
#include "capture/flight/pending.h"
#include "capture/plan/nans.h"
#include "capture/plan/values.h"
#include "capture/stack.h"
#include "capture/store/aside.h"
#include "capture/store/caught.h"
#include "capture/store/snapshot.h"

#define MOST_CATCHES 16 /* of each sign */
#define MOST_VAIN_SAVES 8

/* The launches of one kernel in one context. */
struct catch_site {
    bool has_result, has_written;
    bool updates_in_place; /* it has changed more than its new outputs */
    bool lacks_bounds;     /* it has changed memory that no framework describes */
    bool is_caught;        /* once is enough, so that a repeated NaN cannot use up the catches */
    unsigned vain_saves;   /* of NaNs that it only handed on */
};

static struct {
    struct map sites;
    unsigned counts[NAN_SIGN_MADE + 1];
} catches;
FORGET_AT_FORK(catches)

void catch_open(const struct device *device, struct scanner *scanner)
{
    const struct capture_options *options = &recorder->options;
    struct error error;
    if (options->catches_nan && options->catch_room && device->api->can_watch &&
        !scanner_open_room(scanner, options->catch_room, &error))
        recorder_warn("the host will wait for each launch, for want of --catch-room %s: %s",
                      text_size(options->catch_room).text, error.message);
}

/* Null when memory runs out. */
static struct catch_site *find_site(const struct capture_op *op)
{
    uint64_t key = map_mix(op->kernel->layout.id, op->tape.context);
    struct catch_site *site = map_get_pointer(&catches.sites, key);
    if (site || !(site = calloc(1, sizeof *site)) || map_put_pointer(&catches.sites, key, site))
        return site;
    free(site);
    return NULL;
}

/* One launch that changed nothing shows little. */
static bool may_update_in_place(const struct catch_site *site)
{
    return site->updates_in_place || !site->has_written;
}

static bool has_value_in(const struct capture_op *op, struct span addresses)
{
    array_each (value, &op->value_addresses)
        if (span_overlaps(*value, addresses))
            return true;
    return false;
}

static void learn(const struct capture_op *op, const struct tape_scan *scans)
{
    struct catch_site *site = op->catch_site;
    site->has_result = true;
    for (uint32_t i = 0; i < op->scanned; i++) {
        const struct scanner_range *range = &op->ranges.items[i];
        site->has_written |= scans[i].changed_chunks != 0;
        if (!scans[i].changed_chunks || !aside_is_needed(op, range, scans[i].changed))
            continue;
        site->updates_in_place = true;
        site->lacks_bounds |= !has_value_in(op, range_addresses(range, scans[i].changed));
    }
}

/* The count that a catch would add to, or null if the launch is not wanted. */
static unsigned *find_quota(const struct capture_op *op, enum nan_sign sign)
{
    if (sign == NAN_SIGN_NONE || sign == NAN_SIGN_HANDED_ON || op->catch_site->is_caught)
        return NULL;
    /* Such bits from a kernel's first launch are most often integers. */
    bool is_early = sign == NAN_SIGN_POSSIBLE && !op->catch_site->has_written;
    unsigned *count = &catches.counts[is_early ? NAN_SIGN_NONE : sign];
    if (*count < MOST_CATCHES)
        return count;
    recorder_note("So many launches made NaNs, or may have, that --catch nan passed over some.");
    return NULL;
}

static void note_failure(const struct capture_op *op, const char *reason)
{
    struct error note;
    error_format(&note, "--catch nan could not store launch %s: %s.",
                 text_count(op->tape.launch.number).text, reason);
    recorder_note(note.message);
}

static bool has_inputs(const struct capture_op *op, const struct tape_scan *scans,
                       struct error *error)
{
    if (!aside_is_missing(op, scans))
        return true;
    if (op->job.stored)
        return error_set(error, "it updated an input in place, in a graph; --catch-room 0 copies "
                                "those first");
    return error_set(
        error,
        "it wrote memory that it may also have read, and there was no copy of that: over %s, "
        "over %d streams at once, or a kernel that had not done so before",
        text_size(ASIDE_ROOM).text, ASIDE_ROOMS);
}

/* `saved` is null where the host has waited, and only then is the lock let go. */
static void store(struct capture_op *op, const struct tape_scan *scans, const uint8_t *saved)
{
    struct error error;
    tape_writer_keep(recorder->writer, op->tape.id, TAPE_KEEP_CAUGHT);
    if (!has_inputs(op, scans, &error) || !caught_store(op, saved, &error)) {
        note_failure(op, error.message);
        return;
    }
    if (!saved) {
        recorder_unlock();
        capture_stack(&op->stack);
        recorder_lock();
    }
    snapshot_write(op);
}

static void judge(struct capture_op *op, const struct tape_scan *scans)
{
    struct catch_site *site = op->catch_site;
    const uint8_t *saved = scanner_saved(op->stream->device->scanner, &op->job);
    enum nan_sign sign = nans_judge(op, scans);
    unsigned *quota = find_quota(op, sign);
    learn(op, scans);
    if (!quota) {
        site->vain_saves += saved != NULL;
    } else if (saved || catch_waits(op)) {
        ++*quota;
        site->is_caught = sign == NAN_SIGN_MADE;
        store(op, scans, saved);
    } else {
        site->vain_saves = 0;
        note_failure(op, "the device had not saved it, since other launches had NaNs too; "
                         "--catch-room 0 waits for each launch instead");
    }
}

void catch_plan(struct capture_op *op)
{
    struct capture_device *device = op->stream->device;
    enum nan_sign sign =
        device_is_read(device) && !op->incomplete ? nans_foresee(op) : NAN_SIGN_NONE;
    struct catch_site *site = sign ? find_site(op) : NULL;
    if (!site || site->is_caught)
        return;
    op->catch_site = site;
    if (site->vain_saves >= MOST_VAIN_SAVES) {
        op->before_result = judge;
        return;
    }
    op->copies_aside = may_update_in_place(site);
    uint64_t size = caught_plan(op) + (op->copies_aside ? aside_size(op) : 0);
    /* Until a result has shown which NaN bits an untyped kernel always writes, all would be saved.
     */
    if (size > scanner_most_saved(device->scanner) || !op->caught_ranges.count ||
        (sign == NAN_SIGN_POSSIBLE && !site->has_result))
        return;
    pending_hold_ranges(op);
    nans_plan_watch(op);
    op->watched_pieces = (uint32_t)op->caught_ranges.count + (op->copies_aside ? op->scanned : 0);
    op->before_result = judge;
}

bool catch_needs_host(const struct capture_op *op)
{
    return catch_waits(op) ||
           (op->watched_pieces && (!op->catch_site->has_result || op->catch_site->lacks_bounds));
}

void catch_before(struct capture_op *op, bool may_copy)
{
    if (may_copy && op->copies_aside && op->has_job)
        aside_copy(op);
    if (op->watched_pieces && op->has_job && device_is_read(op->stream->device))
        caught_fill_watch(op, scanner_watch(op->stream->device->scanner, &op->job));
}

void catch_after(struct capture_op *op, bool ran)
{
    struct capture_device *device = op->stream->device;
    if (!ran || !op->has_job)
        return;
    if (!pending_wait(op->stream, op->tape.id, recorder->options.patience) || op->written) {
        if (device_is_read(device))
            recorder_note("--catch nan did not look at launches that outlasted --patience.");
        return;
    }
    struct tape_scan *scans = calloc(op->scanned + 1, sizeof *scans);
    if (!scans)
        return;
    for (uint32_t i = 0; i < op->scanned; i++)
        scanner_result(device->scanner, &op->job, i, op->ranges.items[i].span, &scans[i]);
    values_collect(op);
    judge(op, scans);
    free(scans);
}
