/*
 * Reading kerntape's tapes from C. Link with `pkg-config --cflags --libs kerntape`.
 *
 * Within one KERNTAPE_INTERFACE, functions and JSON keys are only ever added. A tape may be shared
 * between threads, and a reader belongs to one at a time. Nothing here prints or ends the process.
 */
#ifndef KERNTAPE_H
#define KERNTAPE_H

#include <stddef.h>
#include <stdint.h>

#define KERNTAPE_INTERFACE 1

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* A function that fails names the cause here. It may be given null. */
struct kerntape_error {
    char message[512];
};

struct kerntape_tape;
struct kerntape_reader;

/* The release, such as "0.2.0". */
const char *kerntape_version(void);

/* Null after a failure. Close its readers first. */
struct kerntape_tape *kerntape_open(const char *path, struct kerntape_error *error);
void kerntape_close(struct kerntape_tape *tape);

/* Processes count from 1, in order of rank and then of start. There are none without a GPU call. */
size_t kerntape_process_count(const struct kerntape_tape *tape);
/* Its rank in its job, or -1. */
int kerntape_process_rank(const struct kerntape_tape *tape, size_t process);

/* What a reader stops at. */
enum kerntape_items {
    KERNTAPE_LAUNCHES,
    KERNTAPE_OPERATIONS, /* launches, copies, sets, allocations, gaps and the rest */
    KERNTAPE_STEPS,
    KERNTAPE_MARKS, /* the tensors that the program named */
};

/*
 * A pass over one process, which begins before the first item. Its memory does not grow with the
 * items passed. `types` is null, or what --type takes: "x=f16,2=i64". Null after a failure.
 */
struct kerntape_reader *kerntape_reader_open(const struct kerntape_tape *tape, size_t process,
                                             enum kerntape_items items, const char *types,
                                             struct kerntape_error *error);
void kerntape_reader_close(struct kerntape_reader *reader);

/* These two give 1 at an item, 0 at the end, and -1 after a failure, such as a damaged tape. */
int kerntape_next(struct kerntape_reader *reader, struct kerntape_error *error);
/* Reads on until the item's number is at least `number`. It never goes back. */
int kerntape_seek(struct kerntape_reader *reader, uint64_t number, struct kerntape_error *error);

/* Of the item: its `launch`, `operation`, `step` or `mark` key. 0 where there is no item. */
uint64_t kerntape_number(const struct kerntape_reader *reader);

/* The next two give UTF-8 that lasts until the reader's next use, or null after a failure. */

/* The item, as `show --json` prints it. */
const char *kerntape_json(struct kerntape_reader *reader, struct kerntape_error *error);
/*
 * An operation's `arguments`, `buffers` and `stack`, as `show --launch --json` prints them. In
 * place of `last_writer` and `changes`, a buffer has `stored`: how many of its bytes the tape
 * holds from `before` the operation, and from `after` it.
 */
const char *kerntape_details_json(struct kerntape_reader *reader, struct kerntape_error *error);

enum kerntape_moment {
    KERNTAPE_BEFORE,
    KERNTAPE_AFTER,
};

/* Copies memory that is stored with the operation. Gives 0, or -1 if any of it is not. */
int kerntape_read(struct kerntape_reader *reader, enum kerntape_moment moment, uint32_t allocation,
                  uint64_t offset, void *out, size_t size, struct kerntape_error *error);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
