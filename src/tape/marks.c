/* The tensors that the program has named, which the reader gives to the operations that follow. */
#include "tape/reader_state.h"

/* The first live mark at or after this place. */
static size_t find_place(const struct tape_reader *reader, uint32_t allocation, uint64_t offset)
{
    size_t low = 0, high = reader->marks.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        const struct tape_mark *mark = &reader->marks.items[middle];
        if (mark->allocation != allocation ? mark->allocation < allocation : mark->offset < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void reader_end_marks(struct tape_reader *reader, uint32_t allocation, struct span offsets)
{
    size_t first = find_place(reader, allocation, offsets.begin);
    for (size_t end = find_place(reader, allocation, offsets.end); end > first; end--)
        array_remove(&reader->marks, end - 1);
}

bool reader_add_mark(struct tape_reader *reader, const struct tape_mark *mark)
{
    const struct tape_allocation *around = tape_allocation(reader, mark->allocation);
    if (!around || mark->offset >= around->size)
        return false;
    reader_end_marks(reader, mark->allocation, (struct span){mark->offset, mark->offset + 1});
    return !mark->tensor ||
           (tape_tensor(reader, mark->tensor) && array_push(&reader->recent_marks, *mark) &&
            array_insert(&reader->marks, find_place(reader, mark->allocation, mark->offset),
                         *mark));
}

static bool same_view(const struct tape_tensor *a, const struct tape_tensor *b)
{
    size_t size = a->rank * sizeof *a->shape;
    return a->rank == b->rank && strcmp(a->type, b->type) == 0 &&
           (!size ||
            (memcmp(a->shape, b->shape, size) == 0 && memcmp(a->strides, b->strides, size) == 0));
}

/* A framework knows better which view of the memory an operation was given. */
static void apply(const struct tape_reader *reader, uint32_t allocation, uint64_t offset,
                  uint32_t *tensor)
{
    size_t place = find_place(reader, allocation, offset);
    if (place == reader->marks.count)
        return;
    const struct tape_mark *mark = &reader->marks.items[place];
    if (mark->allocation == allocation && mark->offset == offset &&
        (!*tensor || same_view(tape_tensor(reader, *tensor), tape_tensor(reader, mark->tensor))))
        *tensor = mark->tensor;
}

void reader_apply_marks(struct tape_reader *reader, struct tape_op *op)
{
    if (!reader->marks.count)
        return;
    for (uint32_t i = 0; op->type == TAPE_OP_LAUNCH && i < op->launch.pointer_count; i++) {
        struct tape_pointer *pointer = (struct tape_pointer *)&op->launch.pointers[i];
        apply(reader, pointer->allocation, pointer->offset, &pointer->tensor);
    }
    if (op->type == TAPE_OP_FREE)
        reader_end_marks(reader, op->allocation, (struct span){0, UINT64_MAX});
}

const struct tape_mark *tape_recent_mark(const struct tape_reader *reader, size_t index)
{
    return index < reader->recent_marks.count ? &reader->recent_marks.items[index] : NULL;
}
