#include "analysis/roll.h"

#include <inttypes.h>

struct short_text process_title(const struct tape *tape, size_t index)
{
    struct short_text title;
    int32_t rank = tape_process(tape, index)->rank;
    if (rank != TAPE_NO_RANK)
        snprintf(title.text, sizeof title.text, "rank %" PRId32, rank);
    else
        snprintf(title.text, sizeof title.text, "process %zu", index + 1);
    return title;
}

bool roll_add(struct roll *roll, const struct tape_communicator *communicator, size_t process)
{
    if (roll_find(roll, communicator->key, communicator->rank) != NO_PROCESS)
        return true;
    uint64_t present = map_get(&roll->present, communicator->key);
    return (present || array_push(&roll->communicators, *communicator)) &&
           map_put(&roll->present, communicator->key, present + 1) &&
           map_put(&roll->processes, map_mix(communicator->key, communicator->rank), process + 1);
}

bool roll_add_all(struct roll *roll, const struct tape_reader *reader, size_t process)
{
    const struct tape_communicator *known;
    for (uint32_t id = 1; reader && (known = tape_communicator(reader, id)); id++)
        if (!roll_add(roll, known, process))
            return false;
    return true;
}

void roll_free(struct roll *roll)
{
    map_free(&roll->processes);
    map_free(&roll->present);
    array_free(&roll->communicators);
}

size_t roll_find(const struct roll *roll, uint64_t key, uint32_t rank)
{
    return (size_t)map_get(&roll->processes, map_mix(key, rank)) - 1;
}

bool roll_is_whole(const struct roll *roll, const struct tape_communicator *communicator)
{
    return map_get(&roll->present, communicator->key) >= communicator->size;
}

static void describe(char *text, size_t size, const char *first, uint64_t others)
{
    snprintf(text, size, "%.256s%s%s", first, others ? "; likewise " : "",
             others ? text_counted(others, "other", "others").text : "");
}

bool roll_describe_absent(const struct roll *roll, const struct tape *tape, char *text, size_t size)
{
    if (tape_loss_count(tape)) {
        describe(text, size, tape_loss(tape, 0), tape_loss_count(tape) - 1);
        return true;
    }
    const struct tape_communicator *widest = NULL;
    array_each (communicator, &roll->communicators)
        if (!roll_is_whole(roll, communicator) && (!widest || communicator->size > widest->size))
            widest = communicator;
    if (!widest || strcmp(tape_process_folder(tape, 0), tape_path(tape)) == 0)
        return false;
    uint32_t rank = 0;
    while (roll_find(roll, widest->key, rank) != NO_PROCESS)
        rank++;
    struct error first;
    error_format(&first, "%s lacks rank %" PRIu32 " of a communicator of %" PRIu32, tape_path(tape),
                 rank, widest->size);
    describe(text, size, first.message, widest->size - map_get(&roll->present, widest->key) - 1);
    return true;
}
