#include "capture/audit/poison.h"

#include "capture/audit/repeats.h"
#include "capture/audit/strays.h"
#include "capture/memory/unset.h"

/* As an index, each of these is at or beside its buffer. The second is a NaN in every float type.
 */
#define CALM 0x00
#define LOUD 0xff
/*
 * Others in each part, which tells a byte that was left alone from a copied one. They are large
 * numbers, since a comparison may treat both 0 and NaN as small.
 */
#define FIRST_MARK 0x70
#define MARKS 8
#define MOST_SPANS_IN_A_PART 32
#define WIDEST_NUMBER 8
#define CONFIRMATIONS 3
#define MOST_PARTS_TRIED 16

struct search {
    struct poison *poison;
    struct trial *trial;
    ARRAY(size_t) mixed;       /* pieces that must be compared byte by byte */
    size_t dependent, perhaps; /* pieces, from 1; the second is one that varies anyway */
};

static bool checks(enum tape_check_kind kind)
{
    return recorder->options.checks & 1u << kind;
}

void poison_plan(struct poison *poison, const struct trial *trial)
{
    array_each (part, &trial->parts.list) {
        if (part->role == PART_VACANT && checks(TAPE_CHECK_OUT_OF_BOUNDS))
            array_push(&poison->suspects, (struct suspect){part, part->addresses});
        if (part->role != PART_OWN || !checks(TAPE_CHECK_UNINITIALIZED))
            continue;
        size_t first = poison->suspects.count;
        spans_each (unset, unset_addresses(), part->addresses)
            if (poison->suspects.count - first < MOST_SPANS_IN_A_PART)
                array_push(&poison->suspects, (struct suspect){part, unset});
    }
}

static uint8_t byte_of(const struct search *search, int pattern, const struct part *part)
{
    size_t mark = 0;
    const struct part *last = NULL;
    array_each (suspect, &search->poison->suspects) {
        mark += suspect->part < part && suspect->part != last && suspect->part->role == PART_OWN;
        last = suspect->part;
    }
    return pattern == WITH_CALM ? CALM : pattern == WITH_LOUD ? LOUD : FIRST_MARK + mark % MARKS;
}

/* With `only`, the other parts are calm. */
static void make_setting(const struct search *search, int pattern, const struct part *only,
                         struct setting *setting)
{
    array_each (suspect, &search->poison->suspects) {
        int own = !only || suspect->part == only ? pattern : WITH_CALM;
        struct patch patch = {suspect->addresses, .byte = own == WITH_MARKS
                                                              ? byte_of(search, own, suspect->part)
                                                          : own == WITH_LOUD ? LOUD
                                                                             : CALM};
        struct patch *last =
            setting->patches.count ? &setting->patches.items[setting->patches.count - 1] : NULL;
        if (last && last->addresses.end == patch.addresses.begin && last->byte == patch.byte)
            last->addresses.end = patch.addresses.end;
        else
            array_push(&setting->patches, patch);
    }
    setting->under_load = pattern != WITH_CALM;
}

/* Once for each pattern. */
static bool run(struct search *search, int pattern)
{
    struct poison *poison = search->poison;
    if (poison->outcomes[pattern].after)
        return !search->trial->failed;
    make_setting(search, pattern, NULL, &poison->settings[pattern]);
    return trial_run(search->trial, &poison->settings[pattern], &poison->outcomes[pattern]);
}

static bool is_poisoned(const struct search *search, struct span addresses)
{
    array_each (suspect, &search->poison->suspects)
        if (span_overlaps(suspect->addresses, addresses))
            return true;
    return false;
}

static void keep_unset(struct search *search, const struct piece *piece)
{
    array_each (suspect, &search->poison->suspects)
        if (suspect->part->role == PART_OWN)
            spans_add(&search->poison->still_unset,
                      span_intersect(suspect->addresses, piece->addresses));
}

static bool is_left_alone(const struct search *search, size_t piece)
{
    for (int pattern = 0; pattern < PATTERNS; pattern++)
        if (search->poison->outcomes[pattern].after &&
            trial_changed(&search->poison->outcomes[pattern], piece))
            return false;
    return true;
}

static bool differs_by_pattern(const struct search *search, size_t piece)
{
    const struct reading *calm = &search->poison->outcomes[WITH_CALM].after[piece];
    if (search->trial->pieces.items[piece].varies)
        return !calm->nans && !search->trial->own.after[piece].nans &&
               search->poison->outcomes[WITH_LOUD].after[piece].nans;
    for (int pattern = WITH_LOUD; pattern < PATTERNS; pattern++)
        if (search->poison->outcomes[pattern].after &&
            search->poison->outcomes[pattern].after[piece].digest != calm->digest)
            return true;
    return false;
}

/* Marks are wild as indexes, so they are spared where the other two patterns have told already. */
static bool needs_marks(const struct search *search)
{
    for (size_t i = 0; i < search->trial->saved_pieces; i++) {
        const struct piece *piece = &search->trial->pieces.items[i];
        if (!piece->varies && !piece->part->is_workspace && differs_by_pattern(search, i) &&
            !is_poisoned(search, piece->addresses))
            return false;
    }
    return true;
}

static void sort_pieces(struct search *search)
{
    uint64_t fetched = 0;
    for (size_t i = 0; i < search->trial->saved_pieces; i++) {
        const struct piece *piece = &search->trial->pieces.items[i];
        if (is_left_alone(search, i)) {
            keep_unset(search, piece);
            continue;
        }
        bool differs = differs_by_pattern(search, i);
        /* What a library leaves in its workspace is its own affair. */
        if ((!differs && piece->part->role != PART_VACANT) || piece->part->is_workspace ||
            piece->part->role == PART_NEIGHBOUR)
            continue;
        if (!is_poisoned(search, piece->addresses))
            *(piece->varies ? &search->perhaps : &search->dependent) = i + 1;
        else if ((fetched += span_size(piece->addresses)) <= TRIAL_MOST_FETCHED)
            array_push(&search->mixed, i);
    }
}

static bool is_nan_at(const uint8_t *bytes, uint64_t at, uint64_t size)
{
    float number = 0;
    if (at % sizeof number == 0 && at + sizeof number <= size)
        memcpy(&number, bytes + at, sizeof number);
    return __builtin_isnan(number);
}

static void note_run_of_bytes(struct search *search, const struct piece *piece, struct span run,
                              size_t *count)
{
    if (piece->part->role == PART_OWN && !span_is_empty(run) && (*count)++ < MOST_SPANS_IN_A_PART)
        spans_add(&search->poison->still_unset, run);
}

static bool has_stray_in(const struct trial *trial, const struct part *part)
{
    for (size_t i = 0; i < trial->saved_pieces; i++)
        if (trial->pieces.items[i].part == part && trial_changed(&trial->own, i))
            return true;
    return false;
}

static bool is_as_set(uint8_t *const results[PATTERNS], uint64_t at, uint8_t mark)
{
    return results[WITH_CALM][at] == CALM && results[WITH_LOUD][at] == LOUD &&
           results[WITH_MARKS][at] == mark;
}

static bool follows_pattern(uint8_t *const results[PATTERNS], uint64_t at)
{
    return results[WITH_CALM][at] != results[WITH_LOUD][at] ||
           results[WITH_CALM][at] != results[WITH_MARKS][at];
}

/* A sum that began with a pattern keeps some of its bytes, though the whole number was written. */
static bool is_computed_number(uint8_t *const results[PATTERNS], uint64_t at, uint64_t size,
                               uint8_t mark)
{
    for (uint64_t i = at; i < MIN(at + WIDEST_NUMBER, size); i++)
        if (!is_as_set(results, i, mark) && follows_pattern(results, i))
            return true;
    return false;
}

static void compare_bytes(struct search *search, size_t index, uint8_t *const results[PATTERNS])
{
    const struct piece *piece = &search->trial->pieces.items[index];
    uint8_t mark = byte_of(search, WITH_MARKS, piece->part);
    uint64_t base = piece->addresses.begin, size = span_size(piece->addresses);
    struct span left_alone = {0}, written = {0};
    size_t count = 0;
    bool is_computed = false;
    for (uint64_t at = 0; at < size; at++) {
        if (at % WIDEST_NUMBER == 0)
            is_computed = is_computed_number(results, at, size, mark);
        if (is_as_set(results, at, mark)) {
            if (is_computed)
                continue;
            if (left_alone.end != base + at) {
                note_run_of_bytes(search, piece, left_alone, &count);
                left_alone.begin = base + at;
            }
            left_alone.end = base + at + 1;
            continue;
        }
        written = (struct span){written.end ? written.begin : base + at, base + at + 1};
        if (piece->part->role == PART_VACANT)
            continue;
        if (!piece->varies && follows_pattern(results, at))
            search->dependent = index + 1;
        else if (piece->varies && is_nan_at(results[WITH_LOUD], at, size))
            search->perhaps = index + 1;
    }
    note_run_of_bytes(search, piece, left_alone, &count);
    if (piece->part->role == PART_VACANT && !has_stray_in(search->trial, piece->part))
        strays_add(search->trial, piece->part, written);
}

static void compare_mixed(struct search *search)
{
    struct trial *trial = search->trial;
    uint8_t *(*results)[PATTERNS] = calloc(search->mixed.count, sizeof *results);
    bool fetched = results;
    for (int pattern = 0; fetched && pattern < PATTERNS; pattern++) {
        repeats_confirm(trial, &search->poison->settings[pattern],
                        &search->poison->outcomes[pattern]);
        for (size_t j = 0; fetched && j < search->mixed.count; j++)
            fetched = (results[j][pattern] = trial_fetch_piece(
                           trial, MOMENT_NOW, &trial->pieces.items[search->mixed.items[j]]));
    }
    for (size_t j = 0; results && j < search->mixed.count; j++) {
        if (fetched)
            compare_bytes(search, search->mixed.items[j], results[j]);
        for (int pattern = 0; pattern < PATTERNS; pattern++)
            free(results[j][pattern]);
    }
    free(results);
}

static bool holds_again(struct search *search)
{
    for (int i = 0; i < CONFIRMATIONS * PATTERNS; i++)
        if (search->poison->outcomes[i % PATTERNS].after)
            repeats_confirm(search->trial, &search->poison->settings[i % PATTERNS],
                            &search->poison->outcomes[i % PATTERNS]);
    return !search->trial->failed && !search->trial->pieces.items[search->dependent - 1].varies;
}

/* Whether the bytes of this one part alone change what the launch writes in the piece. */
static bool depends_on(struct search *search, const struct part *part, size_t index)
{
    const struct piece *piece = &search->trial->pieces.items[index];
    const struct reading *calm = &search->poison->outcomes[WITH_CALM].after[index];
    bool depends = false;
    for (int pattern = WITH_LOUD;
         !depends && pattern < PATTERNS && search->poison->outcomes[pattern].after; pattern++) {
        struct setting setting = {0};
        struct outcome outcome;
        make_setting(search, pattern, part, &setting);
        depends = trial_run(search->trial, &setting, &outcome) &&
                  (piece->varies ? outcome.after[index].nans > calm->nans
                                 : outcome.after[index].digest != calm->digest);
        array_free(&setting.patches);
    }
    return depends;
}

/* A piece's own poison changes its digest anyway, so its part is what remains. */
static const struct part *find_cause(struct search *search, size_t index)
{
    const struct part *own = search->trial->pieces.items[index].part, *last = NULL, *remains = NULL;
    size_t tried = 0;
    for (enum part_role role = PART_OWN; role <= PART_VACANT; role++) {
        array_each (suspect, &search->poison->suspects) {
            if (suspect->part == last || suspect->part->role != role)
                continue;
            last = suspect->part;
            if (last == own && is_poisoned(search, search->trial->pieces.items[index].addresses))
                remains = own;
            else if (tried++ < MOST_PARTS_TRIED && depends_on(search, last, index))
                return last;
        }
    }
    return remains;
}

static void report(struct search *search, enum tape_flaw_kind kind, const struct part *cause,
                   bool certain)
{
    struct span addresses = {0};
    array_each (suspect, &search->poison->suspects)
        if (suspect->part == cause)
            addresses = span_hull(addresses, suspect->addresses);
    struct tape_flaw *flaw = trial_add_flaw(search->trial, kind, cause, addresses);
    if (flaw)
        flaw->certain = certain;
}

static const struct part *first_suspect(const struct poison *poison)
{
    array_each (suspect, &poison->suspects)
        if (suspect->part->role == PART_OWN)
            return suspect->part;
    return poison->suspects.items->part;
}

static void judge(struct search *search)
{
    if (needs_marks(search) && !run(search, WITH_MARKS))
        return;
    sort_pieces(search);
    if (search->mixed.count && search->poison->outcomes[WITH_MARKS].after)
        compare_mixed(search);
    if (search->dependent && !holds_again(search))
        search->dependent = 0;
    size_t piece = search->dependent ?: search->perhaps;
    if (!piece)
        return;
    const struct part *cause = find_cause(search, piece - 1);
    bool certain = cause && search->dependent;
    cause = cause ?: first_suspect(search->poison);
    report(search, cause->role == PART_OWN ? TAPE_FLAW_READS_UNSET : TAPE_FLAW_READS_OUTSIDE, cause,
           certain);
}

static bool gives_own_result(const struct trial *trial, const struct outcome *outcome)
{
    for (size_t i = 0; i < trial->saved_pieces; i++)
        if (outcome->after[i].digest != trial->own.after[i].digest &&
            (trial_changed(outcome, i) || trial_changed(&trial->own, i)))
            return false;
    return true;
}

static void note_failure(struct search *search, uint32_t runs_before)
{
    if (search->trial->failed && search->trial->runs > runs_before)
        report(search, TAPE_FLAW_FAILS_ON_UNSET, first_suspect(search->poison), false);
    if (search->trial->failed)
        search->poison->still_unset.sorted.count = 0;
}

uint32_t poison_try_as_repeats(struct poison *poison, struct trial *trial)
{
    struct search search = {poison, .trial = trial};
    if (!poison->suspects.count || trial->failed)
        return 0;
    uint32_t runs = trial->runs;
    int pattern = 0;
    while (pattern < PATTERNS && run(&search, pattern) &&
           gives_own_result(trial, &poison->outcomes[pattern]))
        pattern++;
    note_failure(&search, runs);
    if (pattern < PATTERNS)
        return 0;
    array_each (suspect, &poison->suspects)
        for (size_t i = 0; suspect->part->role == PART_OWN && i < trial->saved_pieces; i++)
            trial->pieces.items[i].is_overwritten |=
                span_contains(suspect->addresses, trial->pieces.items[i].addresses) &&
                !is_left_alone(&search, i);
    return PATTERNS;
}

void poison_try(struct poison *poison, struct trial *trial)
{
    struct search search = {poison, .trial = trial};
    if (!poison->suspects.count || trial->failed)
        return;
    uint32_t runs = trial->runs;
    if (run(&search, WITH_CALM) && run(&search, WITH_LOUD))
        judge(&search);
    note_failure(&search, runs);
    array_free(&search.mixed);
}

void poison_free(struct poison *poison)
{
    array_free(&poison->suspects);
    spans_free(&poison->still_unset);
    for (int pattern = 0; pattern < PATTERNS; pattern++)
        array_free(&poison->settings[pattern].patches);
}
