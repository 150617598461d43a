/* Prints what a back end put on a tape that no command shows as it is. facts.py reads the lines. */
#include <inttypes.h>
#include <stdio.h>

#include "tape/reader.h"

static void print_launch(const struct tape_launch *launch)
{
    for (uint32_t i = 0; i < launch->pointer_count; i++) {
        const struct tape_pointer *pointer = &launch->pointers[i];
        if (pointer->flags & TAPE_POINTER_BOUNDED)
            printf("bounds %" PRIu64 " %" PRIu64 "\n", pointer->offset - pointer->before,
                   pointer->before + pointer->after);
    }
    for (uint32_t i = 0; i < launch->attribute_count; i++)
        printf("attribute %u %" PRIu64 "\n", launch->attributes[i].id,
               launch->attributes[i].value[0]);
}

static void print_op(const struct tape_op *op)
{
    static const char *const types[] = {
        [TAPE_OP_LAUNCH] = "launch", [TAPE_OP_COPY] = "copy", [TAPE_OP_SET] = "set"};
    if (op->type >= COUNT_OF(types) || !types[op->type])
        return;
    printf("%s %" PRIu64 " %u %d\n", types[op->type], op->id, op->stream,
           op->type == TAPE_OP_COPY && op->copy.offered);
    if (op->type == TAPE_OP_LAUNCH)
        print_launch(&op->launch);
    for (uint32_t i = 0; op->type != TAPE_OP_LAUNCH && i < op->value_count; i++)
        if (op->values[i].flags & TAPE_VALUE_IN_BUFFER)
            printf("bounds %" PRIu64 " %" PRIu64 "\n", op->values[i].offset, op->values[i].size);
}

int main(int count, char **arguments)
{
    struct error error = {"usage: hook_facts TAPE"};
    struct tape *tape = count == 2 ? tape_open(arguments[1], &error) : NULL;
    struct tape_reader *reader = tape ? tape_reader_open(tape, 0, &error) : NULL;
    struct tape_event event;
    enum read_status status = READ_FAILED;
    while (reader && (status = tape_next(reader, &event, &error)) == READ_ITEM) {
        if (event.type == TAPE_EVENT_OP)
            print_op(event.op);
        for (uint32_t i = 0; event.type == TAPE_EVENT_ORDER && i < event.order->precedent_count;
             i++)
            printf("order %u %u %" PRIu64 "\n", event.order->stream,
                   event.order->precedents[i].stream, event.order->precedents[i].op);
        if (event.type == TAPE_EVENT_RELEASE)
            printf("release %" PRIu64 " %" PRIu64 "\n", event.release->offset, event.release->size);
        if (event.type == TAPE_EVENT_NOTE)
            printf("note %s\n", event.note->text);
    }
    if (status == READ_FAILED)
        fprintf(stderr, "%s\n", error.message);
    tape_reader_close(reader);
    tape_close(tape);
    return status == READ_FAILED;
}
