#include "capture/audit/questions.h"

#include "capture/audit/repeats.h"

/* Zeros come first: as an index or a count they do least harm. */
static const uint8_t other_bytes[] = {0x00, 0x3c};
#define WORD 4
#define LARGEST_SEARCHED (16 * KIB)

/* The longest run of words that all changed, among the first bytes of these. */
static struct span longest_run(struct trial *trial, const struct piece *piece, struct span changed)
{
    changed.begin -= (changed.begin - piece->addresses.begin) % WORD;
    changed.end = MIN(piece->addresses.end, MIN(changed.begin + round_up(span_size(changed), WORD),
                                                changed.begin + LARGEST_SEARCHED));
    uint64_t size = span_size(changed);
    uint8_t *before = malloc(2 * size + 1), *after = before ? before + size : NULL;
    struct span longest = {0}, run = {0};
    bool fetched = before && trial_fetch(trial, MOMENT_BEFORE, piece, changed, before) &&
                   trial_fetch(trial, MOMENT_AFTER, piece, changed, after);
    for (uint64_t at = 0; fetched && at + WORD <= size; at += WORD) {
        if (memcmp(before + at, after + at, WORD) == 0)
            continue;
        run = (struct span){run.end == changed.begin + at ? run.begin : changed.begin + at,
                            changed.begin + at + WORD};
        longest = span_size(run) > span_size(longest) ? run : longest;
    }
    free(before);
    return longest;
}

struct footprint questions_measure(struct trial *trial, struct span buffer)
{
    size_t first = SIZE_MAX, last = 0;
    for (size_t i = 0; i < trial->saved_pieces; i++) {
        if (span_overlaps(trial->pieces.items[i].addresses, buffer) &&
            trial_changed(&trial->own, i)) {
            first = MIN(first, i);
            last = i;
        }
    }
    if (first == SIZE_MAX)
        return (struct footprint){0};
    const struct piece *lowest = &trial->pieces.items[first];
    struct span all = {trial_edge_of_change(trial, first, false),
                       trial_edge_of_change(trial, last, true)};
    struct span surely =
        lowest->is_overwritten ? lowest->addresses : longest_run(trial, lowest, all);
    return (struct footprint){span_intersect(surely, buffer),
                              span_intersect(span_hull(all, surely), buffer)};
}

/* In a piece that was patched: whether the launch wrote a patched byte, or wrote others otherwise.
 */
static bool shows_use(struct trial *trial, const struct piece *piece, const struct patch *patch)
{
    uint8_t *own = trial_fetch_piece(trial, MOMENT_AFTER, piece);
    uint8_t *now = trial_fetch_piece(trial, MOMENT_NOW, piece);
    bool shows = false;
    for (uint64_t i = 0; own && now && !shows && i < span_size(piece->addresses); i++)
        shows = piece->addresses.begin + i - patch->addresses.begin < span_size(patch->addresses)
                    ? now[i] != patch->byte
                    : now[i] != own[i] && !piece->varies;
    free(own);
    free(now);
    return shows;
}

static enum tape_proof try_byte(struct trial *trial, struct patch patch)
{
    struct setting setting = {.patches = {&patch, 1, 1}};
    struct outcome outcome;
    enum tape_proof proof = TAPE_PROOF_INDEPENDENT;
    trial_run(trial, &setting, &outcome);
    for (size_t i = 0; !trial->failed && i < trial->saved_pieces && proof != TAPE_PROOF_DEPENDS;
         i++) {
        const struct piece *piece = &trial->pieces.items[i];
        if (!trial_changed(&outcome, i) && !trial_changed(&trial->own, i))
            continue;
        if (span_overlaps(piece->addresses, patch.addresses)
                ? shows_use(trial, piece, &patch)
                : !piece->varies && outcome.after[i].digest != trial->own.after[i].digest)
            proof = TAPE_PROOF_DEPENDS;
        else if (piece->varies)
            proof = TAPE_PROOF_LACKING;
    }
    return trial->failed ||
                   (proof == TAPE_PROOF_DEPENDS && !repeats_confirm(trial, &setting, &outcome))
               ? TAPE_PROOF_LACKING
               : proof;
}

static enum tape_proof try_bytes(struct trial *trial, struct span addresses)
{
    const struct part *part = parts_find(&trial->parts, addresses.begin);
    if (span_is_empty(addresses) || !part || part->role != PART_OWN)
        return TAPE_PROOF_LACKING;
    enum tape_proof proof = TAPE_PROOF_INDEPENDENT;
    for (size_t i = 0; i < COUNT_OF(other_bytes) && proof == TAPE_PROOF_INDEPENDENT; i++)
        proof = try_byte(trial, (struct patch){addresses, .byte = other_bytes[i]});
    return proof;
}

enum tape_proof questions_answer(struct trial *trial, struct footprint bytes)
{
    enum tape_proof surely = try_bytes(trial, bytes.surely);
    if (surely == TAPE_PROOF_DEPENDS || span_contains(bytes.surely, bytes.perhaps))
        return surely;
    return try_bytes(trial, bytes.perhaps) == TAPE_PROOF_INDEPENDENT ? TAPE_PROOF_INDEPENDENT
                                                                     : TAPE_PROOF_LACKING;
}
