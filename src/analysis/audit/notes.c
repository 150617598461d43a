#include "analysis/audit/notes.h"

static bool add_trial(struct notes *notes, const struct tape_check *check)
{
    size_t size = check->flaw_count * sizeof *check->flaws;
    struct trial_note *note = arena_take(&notes->arena, sizeof *note + size);
    if (!note)
        return false;
    *note = (struct trial_note){check->runs, check->obstacle, (struct tape_flaw *)(note + 1),
                                check->flaw_count};
    if (size)
        memcpy(note->flaws, check->flaws, size);
    return map_put_pointer(&notes->trials, check->op, note);
}

static bool add_check(struct notes *notes, const struct tape_check *check)
{
    bool added = !(check->runs || check->flaw_count) || add_trial(notes, check);
    for (uint32_t i = 0; added && i < check->ruling_count; i++) {
        const struct tape_ruling *ruling = &check->rulings[i];
        if (ruling->kind == TAPE_RULING_RACE && ruling->proof)
            added =
                map_put(&notes->races, map_mix(map_mix(0, ruling->with), check->op), ruling->proof);
        if (ruling->kind == TAPE_RULING_WORKSPACE && ruling->proof)
            added = map_put(&notes->workspaces, ruling->with, ruling->proof);
    }
    return added;
}

bool notes_read(struct tape_reader *reader, struct notes *notes, struct error *error)
{
    struct tape_event event;
    enum read_status status;
    while ((status = tape_next(reader, &event, error)) == READ_ITEM)
        if (event.type == TAPE_EVENT_CHECK && !add_check(notes, event.check))
            return error_no_memory(error);
    return status == READ_END;
}

void notes_free(struct notes *notes)
{
    map_free(&notes->trials);
    map_free(&notes->races);
    map_free(&notes->workspaces);
    arena_free(&notes->arena);
}

const struct trial_note *notes_trial(const struct notes *notes, uint64_t op)
{
    return map_get_pointer(&notes->trials, op);
}

enum tape_proof notes_race(const struct notes *notes, uint64_t earlier, uint64_t later)
{
    return (enum tape_proof)map_get(&notes->races, map_mix(map_mix(0, earlier), later));
}

enum tape_proof notes_workspace(const struct notes *notes, uint64_t op)
{
    return (enum tape_proof)map_get(&notes->workspaces, op);
}
