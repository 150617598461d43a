/* Which process holds each rank of each communicator, and so which ranks have left no log. */
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "base/text.h"
#include "tape/reader.h"

#define NO_PROCESS SIZE_MAX

/* "rank 1", or "process 2" where it has no rank. */
struct short_text process_title(const struct tape *tape, size_t index);

/* Zero is empty. */
struct roll {
    struct map processes;                          /* by communicator and rank, plus 1 */
    struct map present;                            /* by communicator: how many of its ranks */
    ARRAY(struct tape_communicator) communicators; /* each once */
};

/* Both are false when memory runs out. */
bool roll_add(struct roll *roll, const struct tape_communicator *communicator, size_t process);
/* All that the reader has met so far. */
bool roll_add_all(struct roll *roll, const struct tape_reader *reader, size_t process);
void roll_free(struct roll *roll);

/* Or NO_PROCESS. */
size_t roll_find(const struct roll *roll, uint64_t key, uint32_t rank);
bool roll_is_whole(const struct roll *roll, const struct tape_communicator *communicator);
/*
 * Says which logs of the job are missing or cannot be opened, as a clause. False if none is, or if
 * the tape was opened at one process's folder.
 */
bool roll_describe_absent(const struct roll *roll, const struct tape *tape, char *text,
                          size_t size);
