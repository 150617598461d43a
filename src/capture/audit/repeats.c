#include "capture/audit/repeats.h"

#include "capture/audit/workspace.h"

#define LARGEST_SAMPLE MIB
#define SAMPLE_ALIGNMENT 16

static bool differs(const struct trial *trial, const struct outcome *outcome, size_t piece)
{
    return outcome->after[piece].digest != trial->own.after[piece].digest;
}

/* Both results from the first difference on. The analysis knows their type, and finds the error. */
static void take_samples(struct trial *trial, const struct piece *piece, struct tape_flaw *flaw)
{
    uint8_t *own = trial_fetch_piece(trial, MOMENT_AFTER, piece);
    uint8_t *other = trial_fetch_piece(trial, MOMENT_NOW, piece);
    uint64_t first = 0, size = span_size(piece->addresses);
    while (own && other && first < size && own[first] == other[first])
        first++;
    if (own && other && first < size) {
        first = round_down(first, SAMPLE_ALIGNMENT);
        flaw->offset += first;
        flaw->size = MIN(size - first, LARGEST_SAMPLE);
        flaw->samples[0] = tape_write_blob(recorder->writer, bytes_of(own + first, flaw->size));
        flaw->samples[1] = tape_write_blob(recorder->writer, bytes_of(other + first, flaw->size));
    }
    free(own);
    free(other);
}

static struct tape_flaw *find_flaw(struct trial *trial, enum tape_flaw_kind kind)
{
    array_each (flaw, &trial->flaws)
        if (flaw->kind == kind)
            return flaw;
    return NULL;
}

/* The device must still hold the result that differs. */
static void note_variation(struct trial *trial, struct piece *piece, bool wants_sample)
{
    enum tape_flaw_kind kind =
        piece->part->is_workspace ? TAPE_FLAW_WORKSPACE_VARIES : TAPE_FLAW_VARIES;
    piece->varies = true;
    if (find_flaw(trial, kind) || !part_is_given(piece->part))
        return;
    struct tape_flaw *flaw = trial_add_flaw(trial, kind, piece->part, piece->addresses);
    if (flaw)
        flaw->results = 2;
    if (flaw && wants_sample)
        take_samples(trial, piece, flaw);
}

static uint64_t key_of_result(const struct trial *trial, const struct reading *readings)
{
    uint64_t key = 0;
    for (size_t i = 0; i < trial->saved_pieces; i++)
        key = map_mix(key, readings[i].digest);
    return key;
}

void repeats_try(struct repeats *repeats, struct trial *trial, uint32_t count)
{
    map_put(&repeats->results, key_of_result(trial, trial->own.after), 1);
    struct outcome outcome;
    for (; repeats->count < count &&
           trial_run(trial, &(struct setting){.under_load = repeats->count % 2}, &outcome);
         repeats->count++) {
        map_put(&repeats->results, key_of_result(trial, outcome.after), 1);
        bool had_varied = find_flaw(trial, TAPE_FLAW_WORKSPACE_VARIES);
        for (size_t i = 0; i < trial->saved_pieces; i++)
            if (differs(trial, &outcome, i))
                note_variation(trial, &trial->pieces.items[i], repeats->wants_sample);
        if (!had_varied && find_flaw(trial, TAPE_FLAW_WORKSPACE_VARIES))
            workspace_keep(trial, &outcome);
    }
}

void repeats_end(struct repeats *repeats, struct trial *trial)
{
    array_each (flaw, &trial->flaws)
        if (flaw->results)
            flaw->results = MAX((uint32_t)repeats->results.count, 2);
    map_free(&repeats->results);
}

bool repeats_confirm(struct trial *trial, const struct setting *setting,
                     const struct outcome *earlier)
{
    struct outcome again;
    bool same = trial_run(trial, setting, &again);
    for (size_t i = 0; !trial->failed && i < trial->saved_pieces; i++) {
        struct piece *piece = &trial->pieces.items[i];
        if (piece->varies || again.after[i].digest == earlier->after[i].digest)
            continue;
        same = false;
        if (piece->part->is_workspace)
            piece->varies = true;
        else
            note_variation(trial, piece, false);
    }
    return same;
}
