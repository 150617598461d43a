#include "analysis/diff/lineage.h"

void candidate_release(struct candidate *candidate)
{
    if (!candidate || --candidate->references)
        return;
    for (int side = 0; side < 2; side++) {
        const struct tape_op *op = candidate->finding->ops[side];
        if (op && map_get_pointer(candidate->index, candidate_key(side, op->id)) == candidate)
            map_remove(candidate->index, candidate_key(side, op->id));
    }
    lineage_free(&candidate->inputs);
    finding_free(candidate->finding);
    free(candidate);
}

void lineage_add(struct lineage *lineage, struct candidate *candidate, bool direct)
{
    if (candidate->place >= 0)
        origin_set_add(&lineage->origins, candidate->place);
    if (candidate->place >= 0 || candidate->acquitted)
        return;
    struct suspect *suspects = lineage->suspects;
    for (unsigned i = lineage->suspect_count; i-- > 0;) {
        if (suspects[i].candidate->acquitted) {
            candidate_release(suspects[i].candidate);
            memmove(suspects + i, suspects + i + 1,
                    (--lineage->suspect_count - i) * sizeof *suspects);
        }
    }
    unsigned at = 0;
    for (unsigned i = 0; i < lineage->suspect_count; i++) {
        if (suspects[i].candidate == candidate) {
            suspects[i].direct |= direct;
            return;
        }
        at += suspects[i].candidate->finding->step <= candidate->finding->step;
    }
    if (at == LINEAGE_SUSPECTS)
        return;
    candidate->references++;
    if (lineage->suspect_count == LINEAGE_SUSPECTS)
        candidate_release(suspects[--lineage->suspect_count].candidate);
    memmove(suspects + at + 1, suspects + at, (lineage->suspect_count++ - at) * sizeof *suspects);
    suspects[at] = (struct suspect){candidate, direct};
}

void lineage_add_unknowns(struct lineage *lineage, unsigned unknowns, uint64_t since)
{
    lineage->unknowns |= unknowns;
    if (since && (!lineage->since || since < lineage->since))
        lineage->since = since;
}

void lineage_join(struct lineage *lineage, const struct lineage *other, bool direct)
{
    origin_set_join(&lineage->origins, &other->origins);
    lineage_add_unknowns(lineage, other->unknowns, other->since);
    for (unsigned i = 0; i < other->suspect_count; i++)
        lineage_add(lineage, other->suspects[i].candidate, direct && other->suspects[i].direct);
}

void lineage_drop_suspects(struct lineage *lineage)
{
    while (lineage->suspect_count)
        candidate_release(lineage->suspects[--lineage->suspect_count].candidate);
}

void lineage_free(struct lineage *lineage)
{
    lineage_drop_suspects(lineage);
    *lineage = (struct lineage){0};
}
