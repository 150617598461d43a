/*
 * Generates README.md. Text from the traced program goes only into indented blocks, line by line.
 */
#include <inttypes.h>

#include "replay/reproducer.h"

static void append_indented(struct buffer *text, const char *label, struct bytes line)
{
    buffer_printf(text, "    %s", label);
    text_append_safe(text, line, false);
    buffer_printf(text, "\n");
}

static void introduce(struct reproducer *reproducer, struct buffer *text)
{
    struct stored_launch *stored = &reproducer->stored;
    buffer_printf(text,
                  "# One GPU kernel launch, with its inputs\n\n"
                  "kerntape " KERNTAPE_VERSION " cut this out of a larger program, where it was "
                  "launch %" PRIu64 ".\n\n",
                  reproducer->options->launch);
    append_indented(text, "Kernel:  ", bytes_of_text(view_kernel_name(&stored->view, stored->op)));
    append_indented(text, "Runtime: ", bytes_of_text(stored->device->runtime));
    append_indented(text, "Device:  ", bytes_of_text(stored->device->name));
    if (!stored->finished)
        append_indented(text, "Fault:   ",
                        bytes_of_text(stored->op->fault && *stored->op->fault
                                          ? stored->op->fault
                                          : "the process ended while it ran"));
    if (reproducer->extraction->shrunk_for)
        buffer_printf(text,
                      "\nParts of the input were replaced by zeros, for as long as %s.\n"
                      "The zeros may bring that about in another way than the real input did.\n",
                      reproducer->extraction->shrunk_for);
    if (stored->partly_stored)
        buffer_printf(text,
                      "\nIt also wrote memory that was not stored. Those writes go unchecked.\n");
    if (stored->overlapped)
        buffer_printf(text,
                      "\nAnother stream could write the same memory while it was recorded, so "
                      "the recorded result\nmay hold that stream's writes too.\n");
}

static void explain_running(const struct reproducer *reproducer, struct buffer *text)
{
    static const char *const goals[] = {
        [SYMPTOM_AS_RECORDED] = "reproduces the recorded result bit for bit",
        [SYMPTOM_VARIES] = "gets different results from equal inputs",
        [SYMPTOM_NAN] = "gets the recorded NaN",
    };
    buffer_printf(
        text,
        "\n## Run it\n\n"
        "It needs a C compiler and the runtime's library, and no headers or toolkit.\n\n"
        "    make run               runs the kernel, and checks what it does\n"
        "    make run RUNS=20       counts the different results that equal inputs give\n"
        "    make run MODULE=FILE   runs the kernel of the same name from another code object\n\n"
        "`./repro` exits with 0 if it %s, 1 if it does not, and 2 if it cannot run.\n"
        "It exits with 3 if the result differs and memory could not go back at its recorded "
        "addresses.\n",
        reproducer->stored.finished ? goals[reproducer->options->symptom] : "faults");
    if (*reproducer->extraction->editable)
        buffer_printf(text, "\nTo try a change, edit `%s` and `make run` again.\n",
                      reproducer->extraction->editable);
    buffer_printf(text, "\n`launch.c` describes the launch, `main.c` runs and checks it, and "
                        "`runtime.c` calls the runtime.\n");
}

static void list_contents(const struct extraction *extraction, struct buffer *text)
{
    buffer_printf(
        text,
        "\n## What it holds of the original program\n\n"
        "%s of code and data, besides the arguments in `launch.c` and the stack below.\n"
        "Some bytes beside a buffer may come along, and more where its bounds are not known.\n\n",
        text_size(extraction->total_size).text);
    array_each (file, &extraction->files)
        buffer_printf(text, "    %-20s %10s  %s\n", file->path, text_size(file->size).text,
                      file->holds);
}

void reproducer_explain(struct reproducer *reproducer, struct buffer *text)
{
    introduce(reproducer, text);
    explain_running(reproducer, text);
    list_contents(reproducer->extraction, text);
    const char *stack = reproducer->stored.op->stack;
    if (stack && *stack)
        buffer_printf(text, "\n## Where it was launched\n\n");
    for (const char *line = stack; line && *line; line += *line == '\n') {
        size_t length = strcspn(line, "\n");
        append_indented(text, "", bytes_of(line, length));
        line += length;
    }
}
