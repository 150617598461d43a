/*
 * Python's frames, read without the GIL: its holder may be waiting for a lock that the launching
 * thread has. The interpreter's structures are copied by way of the kernel, so that a frame which
 * another thread has just freed gives a failed read and never a fault.
 */
#include "capture/stack_python.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/numbers.h"
#include "base/text.h"
#include "capture/stack.h"

PYTHON const char *Py_GetVersion(void);
PYTHON void *PyInterpreterState_Main(void);
PYTHON void *PyInterpreterState_ThreadHead(void *interpreter);

enum {
    MAX_FRAMES = 96,
    MAX_THREADS = 4096,
    MAX_TEXT = 1024,
    MAX_LINE_TABLE = 16 * MIB,
    NO_PIPE = -1,
    /* Offsets that all versions share. */
    STRING_STATE = 32,
    THREAD_NEXT = 8,
};

static const struct python_layout layouts[] = {
    {8, 24, -1, 24, 32, 104, 360, 40, 104, 112, 120, 28, 0, 48, 24},
    {9, 24, -1, 24, 32, 104, 360, 40, 104, 112, 120, 28, 0, 48, 24},
    {10, 24, -1, 24, 32, 96, 352, 40, 104, 112, 120, 28, 0, 48, 24},
    {11, 56, 8, 48, 32, 56, 72, 72, 112, 120, 136, 80, 184, 48, 24},
    {12, 56, 0, 8, 0, 56, 72, 68, 112, 120, 136, 80, 192, 40, 24},
    {13, 72, -1, 8, 0, 56, 72, 68, 112, 120, 136, 80, 200, 40, 24},
    {14, 72, -1, 8, 0, 56, 80, 68, 112, 120, 136, 80, 208, 40, 32},
};

struct walk {
    const struct python_layout *layout;
    int pipe[2];
    struct buffer scratch;
};

static bool peek(struct walk *walk, uint64_t address, void *out, size_t size)
{
    if (walk->pipe[0] == NO_PIPE)
        return memcpy(out, (const void *)address, size);
    for (size_t done = 0; done < size;) {
        long copied =
            syscall(SYS_write, walk->pipe[1], address + done, (size_t)MIN(size - done, 4 * KIB));
        if (copied <= 0 || read(walk->pipe[0], (char *)out + done, (size_t)copied) != copied)
            return false;
        done += (size_t)copied;
    }
    return true;
}

static uint64_t peek_word(struct walk *walk, uint64_t address)
{
    uint64_t word;
    return peek(walk, address, &word, sizeof word) ? word : 0;
}

/* Valid until the next call. */
static struct cursor peek_bytes(struct walk *walk, uint64_t address, size_t size)
{
    buffer_clear(&walk->scratch);
    if (buffer_reserve(&walk->scratch, size) && peek(walk, address, walk->scratch.data, size))
        walk->scratch.size = size;
    return cursor_over(buffer_bytes(&walk->scratch));
}

static size_t encode_utf8(uint32_t letter, uint8_t *out)
{
    static const uint8_t first_byte[] = {0x00, 0xc0, 0xe0, 0xf0};
    size_t more = (letter >= 0x80) + (letter >= 0x800) + (letter >= 0x10000);
    out[0] = first_byte[more] | letter >> 6 * more;
    for (size_t i = 1; i <= more; i++)
        out[i] = 0x80 | (letter >> 6 * (more - i) & 0x3f);
    return more + 1;
}

static void append_string(struct walk *walk, uint64_t string, struct buffer *text)
{
    uint64_t state = peek_word(walk, string + STRING_STATE);
    uint64_t length = peek_word(walk, string + PYTHON_OBJECT_LENGTH);
    size_t width = MIN(state >> 2 & 7, sizeof(uint32_t));
    bool ascii = state >> 6 & 1;
    int data = walk->layout->string_data + (ascii ? 0 : walk->layout->minor < 12 ? 24 : 16);
    struct cursor letters = peek_bytes(walk, string + data, MIN(length, MAX_TEXT) * width);
    uint8_t utf8[4 * MAX_TEXT];
    size_t size = 0;
    while (cursor_left(&letters)) {
        uint32_t letter = 0;
        cursor_read(&letters, &letter, width);
        size += encode_utf8(letter, utf8 + size);
    }
    text_append_safe(text, bytes_of(utf8, size), false);
}

/* To 3.10, a table holds pairs of a step in bytes and a step in lines. */
static int64_t lines_by_pairs(struct cursor table, int64_t position, int minor)
{
    int64_t lines = 0;
    for (int64_t at = 0; cursor_left(&table) && at <= position;) {
        at += cursor_u8(&table);
        int8_t step = (int8_t)cursor_u8(&table);
        if (minor < 10 ? at <= position : step != INT8_MIN)
            lines += step;
    }
    return lines;
}

/* From 3.11, each entry begins with a byte that has its top bit set, a form and a length. */
static int64_t lines_by_entries(struct cursor table, int64_t position)
{
    int64_t lines = 0;
    for (int64_t at = 0; cursor_left(&table) && at <= position;) {
        uint8_t head = cursor_u8(&table);
        if (head < 0x80)
            continue;
        at += 2 * ((head & 7) + 1);
        int form = head >> 3 & 15;
        if (form >= 10 && form <= 12) {
            lines += form - 10;
        } else if (form == 13 || form == 14) {
            int64_t step = 0;
            for (int shift = 0, byte = 0x40; byte & 0x40 && shift < 32; shift += 6) {
                byte = cursor_u8(&table);
                step |= (int64_t)(byte & 0x3f) << shift;
            }
            lines += step & 1 ? -(step >> 1) : step >> 1;
        }
    }
    return lines;
}

static long long line_of(struct walk *walk, uint64_t frame, uint64_t code)
{
    const struct python_layout *layout = walk->layout;
    int32_t first = (int32_t)peek_word(walk, code + layout->code_first_line);
    uint64_t position = peek_word(walk, frame + layout->frame_position);
    uint64_t lines = peek_word(walk, code + layout->code_lines);
    uint64_t size = peek_word(walk, lines + PYTHON_OBJECT_LENGTH);
    struct cursor table = peek_bytes(walk, lines + PYTHON_BYTES_DATA, MIN(size, MAX_LINE_TABLE));
    if (layout->code_instructions)
        return first +
               lines_by_entries(table, (int64_t)(position - code - layout->code_instructions));
    int64_t unit = layout->minor < 10 ? 1 : 2;
    return first + lines_by_pairs(table, (int32_t)position * unit, layout->minor);
}

static void append_frame(struct walk *walk, uint64_t frame, const char *mark, struct buffer *text)
{
    uint64_t code = python_untagged(peek_word(walk, frame + walk->layout->frame_code));
    if (peek_word(walk, code + PYTHON_OBJECT_TYPE) != (uintptr_t)PyCode_Type)
        return;
    size_t start = text->size;
    append_string(walk, peek_word(walk, code + walk->layout->code_file), text);
    /* 3.12 marks each entry from C with a frame of its own. */
    if (text->failed || strcmp((const char *)text->data + start, "<shim>") == 0) {
        text->size = start;
        buffer_printf(text, "%s", "");
        return;
    }
    buffer_printf(text, ":%lld: ", line_of(walk, frame, code));
    append_string(walk, peek_word(walk, code + walk->layout->code_name), text);
    buffer_printf(text, "%s\n", mark);
}

/* False if the thread has no frames. */
static bool append_thread(struct walk *walk, uint64_t thread, const char *mark, struct buffer *text)
{
    size_t start = text->size;
    uint64_t frame = peek_word(walk, thread + walk->layout->thread_frame);
    if (walk->layout->c_frame_frame >= 0)
        frame = peek_word(walk, frame + walk->layout->c_frame_frame);
    for (int depth = 0; frame && depth < MAX_FRAMES; depth++) {
        append_frame(walk, frame, mark, text);
        frame = peek_word(walk, frame + walk->layout->frame_previous);
    }
    return text->size > start;
}

/* New threads join the list at its head. */
static uint64_t main_thread(struct walk *walk)
{
    void *interpreter = PyInterpreterState_Main();
    uint64_t thread = interpreter ? (uintptr_t)PyInterpreterState_ThreadHead(interpreter) : 0;
    for (int i = 0; i < MAX_THREADS; i++) {
        uint64_t next = peek_word(walk, thread + THREAD_NEXT);
        if (!next)
            break;
        thread = next;
    }
    return thread;
}

const struct python_layout *stack_python_layout(void)
{
    if (!Py_IsInitialized || !PyInterpreterState_Main || !Py_IsInitialized())
        return NULL;
    const char *version = Py_GetVersion();
    if (strstr(version, "free-threading")) /* whose objects have a longer header */
        return NULL;
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        char prefix[16];
        int length = snprintf(prefix, sizeof prefix, "3.%d.", layouts[i].minor);
        if (strncmp(version, prefix, (size_t)length) == 0)
            return &layouts[i];
    }
    return NULL;
}

long long stack_python_line(const struct python_layout *layout, uint64_t frame, uint64_t code)
{
    struct walk walk = {layout, .pipe = {NO_PIPE}};
    long long line = line_of(&walk, frame, code);
    buffer_free(&walk.scratch);
    return line;
}

void stack_python_append_string(const struct python_layout *layout, uint64_t string,
                                struct buffer *text)
{
    struct walk walk = {layout, .pipe = {NO_PIPE}};
    append_string(&walk, string, text);
    buffer_free(&walk.scratch);
}

void stack_append_python(struct buffer *text)
{
    struct walk walk = {.layout = stack_python_layout()};
    if (!walk.layout || pipe2(walk.pipe, O_CLOEXEC | O_NONBLOCK) != 0)
        return;
    if (!append_thread(&walk, (uintptr_t)PyGILState_GetThisThreadState(), STACK_PYTHON_MARK, text))
        append_thread(&walk, main_thread(&walk), STACK_MAIN_THREAD_MARK, text);
    close(walk.pipe[0]);
    close(walk.pipe[1]);
    buffer_free(&walk.scratch);
}
