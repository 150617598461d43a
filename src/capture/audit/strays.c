#include "capture/audit/strays.h"

/* Further off, the launch may have had a pointer that cannot be seen. */
#define NEAR (4 * KIB)
#define MOST_STRAYS 8

static bool writes_own_buffer(const struct trial *trial, const struct part *beside)
{
    for (size_t i = 0; i < trial->saved_pieces; i++)
        if (trial->pieces.items[i].part->role == PART_OWN && trial_changed(&trial->own, i) &&
            span_overlaps(trial->pieces.items[i].addresses, beside->buffer))
            return true;
    return false;
}

void strays_add(struct trial *trial, const struct part *part, struct span addresses)
{
    struct tape_flaw *flaw = trial->flaws.count < MOST_STRAYS && !span_is_empty(addresses)
                                 ? trial_add_flaw(trial, TAPE_FLAW_WRITES_OUTSIDE, part, addresses)
                                 : NULL;
    /* If it writes nothing else, an unused buffer may be its output, behind a shifted pointer. */
    if (flaw && (part->role == PART_NEIGHBOUR || part->role == PART_FAR))
        flaw->certain = part->role == PART_NEIGHBOUR && flaw->distance < NEAR &&
                        (writes_own_buffer(trial, part) || !part->is_unused);
}

bool strays_find(struct trial *trial)
{
    bool can_go_on = true;
    for (size_t i = 0; i < trial->pieces.count; i++) {
        const struct piece *piece = &trial->pieces.items[i];
        const struct part *part = piece->part;
        if (!trial_changed(&trial->own, i) || part->role == PART_OWN)
            continue;
        if (part_is_saved(part))
            strays_add(trial, part,
                       (struct span){trial_edge_of_change(trial, i, false),
                                     trial_edge_of_change(trial, i, true)});
        else if (part->role == PART_SLACK || (part->role == PART_FAR && !part->is_unused))
            strays_add(trial, part, piece->addresses);
        /* Only the start of a free block is saved. */
        if ((part_is_saved(part) && part->role != PART_FREED) || part->role == PART_SLACK)
            continue;
        can_go_on = false;
        error_format(&trial->error, "%s",
                     part->role == PART_SHARED
                         ? "it writes memory that the host or another process can see"
                         : "it writes outside its buffers");
    }
    return can_go_on;
}
