#include "analysis/diff/align/matching.h"

enum {
    NARROWEST = 64, /* operations of each lane that are aligned at once */
    WIDEST = 4096,
    WIDENING = 8,
    MAX_WINDOW = 65536, /* other lanes' operations come with them */
    FREE_COMPARISONS = 1 << 26,
    COMPARISONS_PER_OPERATION = 128,
    WORTH_OF_SUBSTITUTION = 1,
    ENOUGH_ANCHORS = 4,
    LITTLE_IN_COMMON = 16, /* fewer than one operation in this many */
};

struct item {
    struct op_keys keys;
    bool replaceable; /* a launch of a kernel that the other run has fewer of */
    struct entry *entry;
};

/* The next operations of one lane. */
struct stretch {
    ARRAY(struct item) list;
    uint64_t left; /* in the whole run, these included */
};

struct match {
    size_t at[2];
};

/* The best alignment of two stretches. */
struct path {
    ARRAY(struct match) matches;
    size_t alike[ALIKE_IN_EFFECT + 1]; /* matches with at least this likeness */
    size_t anchors;                    /* matches that changed memory, and changed it alike */
    size_t first_unlike;               /* the first match that is alike in name at most */
};

enum move {
    MOVE_PAIR,
    MOVE_PAST_B,
    MOVE_PAST_A,
};

static bool read_stretch(struct matcher *matcher, int side, const struct lane *lane, size_t length,
                         struct stretch *stretch, struct error *error)
{
    struct window *window = &matcher->windows[side];
    if (!window_fill_lane(window, lane, length, MAX_WINDOW, error))
        return false;
    stretch->list.count = 0;
    stretch->left = lane->held + lane_unread(lane);
    for (struct entry *entry = lane->first; entry && length--; entry = entry->next_in_lane) {
        bool replaceable = entry->op->type == TAPE_OP_LAUNCH &&
                           survey_has_surplus(matcher->survey, side, entry->keys.name);
        if (!array_push(&stretch->list, (struct item){entry->keys, replaceable, entry}))
            return error_no_memory(error);
    }
    return true;
}

/* Row by row from the ends, so that of equal alignments the one that pairs soonest wins. */
static void choose_moves(const struct stretch stretches[2], uint32_t *row, uint8_t *moves)
{
    size_t columns = stretches[1].list.count;
    for (size_t i = stretches[0].list.count; i-- > 0;) {
        const struct item *a = &stretches[0].list.items[i];
        uint32_t diagonal = 0;
        for (size_t j = columns; j-- > 0;) {
            const struct item *b = &stretches[1].list.items[j];
            uint32_t worth = keys_worth(&a->keys, &b->keys)
                                 ?: WORTH_OF_SUBSTITUTION * (a->replaceable && b->replaceable);
            uint32_t paired = diagonal + worth, skipped = MAX(row[j], row[j + 1]);
            moves[i * columns + j] = worth && paired >= skipped ? MOVE_PAIR
                                     : row[j + 1] >= row[j]     ? MOVE_PAST_B
                                                                : MOVE_PAST_A;
            diagonal = row[j];
            row[j] = MAX(paired, skipped);
        }
    }
}

static bool find_path(const struct stretch stretches[2], struct path *path)
{
    size_t rows = stretches[0].list.count, columns = stretches[1].list.count;
    uint32_t *row = calloc(columns + 1, sizeof *row);
    uint8_t *moves = calloc(rows * columns + 1, 1);
    bool ok = row && moves;
    if (ok)
        choose_moves(stretches, row, moves);
    *path =
        (struct path){{path->matches.items, 0, path->matches.capacity}, .first_unlike = SIZE_MAX};
    for (size_t i = 0, j = 0; ok && i < rows && j < columns;) {
        enum move move = moves[i * columns + j];
        if (move == MOVE_PAIR) {
            enum likeness likeness =
                keys_likeness(&stretches[0].list.items[i].keys, &stretches[1].list.items[j].keys);
            for (enum likeness each = 0; each <= likeness; each++)
                path->alike[each]++;
            path->anchors += likeness == ALIKE_IN_EFFECT && stretches[0].list.items[i].keys.effect;
            if (likeness < ALIKE_IN_CALL)
                path->first_unlike = MIN(path->first_unlike, path->matches.count);
            ok = array_push(&path->matches, (struct match){{i, j}});
        }
        i += move != MOVE_PAST_B;
        j += move != MOVE_PAST_A;
    }
    free(row);
    free(moves);
    return ok;
}

static bool mostly(const struct path *path, const struct stretch stretches[2],
                   enum likeness likeness)
{
    return 2 * path->alike[likeness] > MIN(stretches[0].list.count, stretches[1].list.count);
}

/* A pair that is alike in name only may be there because the stretches end where they do. */
static bool is_convincing(const struct matcher *matcher, const struct path *path,
                          const struct stretch stretches[2])
{
    if (matcher->diverged)
        return mostly(path, stretches, ALIKE_IN_NAME);
    /* One lane may have an extra or several for each pair, so that most of it matches nothing. */
    if (path->anchors >= ENOUGH_ANCHORS && path->first_unlike >= path->alike[ALIKE_IN_CALL])
        return true;
    return mostly(path, stretches, ALIKE_IN_EFFECT) && path->first_unlike == SIZE_MAX;
}

static bool is_whole(const struct stretch *stretch)
{
    return stretch->list.count == stretch->left;
}

/* What lies beyond a stretch could change how its second half aligns. */
static size_t settled_length(const struct stretch *stretch)
{
    return is_whole(stretch) ? stretch->list.count : divide_up(stretch->list.count, 2);
}

static void mark_extra(const struct stretch *stretch, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (stretch->list.items[i].entry->fate == FATE_OPEN)
            stretch->list.items[i].entry->fate = FATE_EXTRA;
}

static void follow(const struct path *path, const struct stretch stretches[2])
{
    size_t ends[2] = {settled_length(&stretches[0]), settled_length(&stretches[1])}, done[2] = {0};
    array_each (match, &path->matches) {
        if (done[0] && (match->at[0] >= ends[0] || match->at[1] >= ends[1]))
            break;
        for (int side = 0; side < 2; side++) {
            stretches[side].list.items[match->at[side]].entry->fate = FATE_PAIRED;
            done[side] = match->at[side] + 1;
        }
    }
    for (int side = 0; side < 2; side++)
        mark_extra(&stretches[side], done[side] ?: ends[side]);
}

static void decide(const struct path *path, const struct stretch stretches[2])
{
    /* With little in common, the lane that has far more left is in the middle of its extras. */
    int longer = stretches[1].left > stretches[0].left;
    size_t half = settled_length(&stretches[longer]);
    size_t shorter = MIN(stretches[0].list.count, stretches[1].list.count);
    if (path->anchors < ENOUGH_ANCHORS &&
        LITTLE_IN_COMMON * path->alike[ALIKE_IN_CALL] <= shorter && !is_whole(&stretches[longer]) &&
        stretches[longer].left - stretches[!longer].left >= half &&
        !(stretches[0].list.items->replaceable && stretches[1].list.items->replaceable))
        mark_extra(&stretches[longer], half);
    else
        follow(path, stretches);
}

bool matcher_plan(struct matcher *matcher, struct lane *const lanes[2], struct error *error)
{
    struct stretch stretches[2] = {0};
    struct path path = {0};
    uint64_t allowed =
        FREE_COMPARISONS + COMPARISONS_PER_OPERATION * matcher->windows[0].operations;
    bool ok = true;
    for (size_t length = NARROWEST; ok; length *= WIDENING) {
        ok = read_stretch(matcher, 0, lanes[0], length, &stretches[0], error) &&
             read_stretch(matcher, 1, lanes[1], length, &stretches[1], error) &&
             (find_path(stretches, &path) || error_no_memory(error));
        matcher->spent += stretches[0].list.count * stretches[1].list.count;
        if (length == WIDEST || matcher->spent > allowed ||
            (is_whole(&stretches[0]) && is_whole(&stretches[1])) ||
            is_convincing(matcher, &path, stretches))
            break;
    }
    if (ok)
        decide(&path, stretches);
    array_free(&stretches[0].list);
    array_free(&stretches[1].list);
    array_free(&path.matches);
    return ok;
}
