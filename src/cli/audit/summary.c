/* A finding in a sentence. */
#include "cli/audit/report.h"
#include "cli/common/op.h"

const char *audit_victim_name(enum tape_victim victim)
{
    static const char *const names[] = {"", "padding", "free_block", "tensor", "allocation"};
    return victim < COUNT_OF(names) ? names[victim] : "";
}

static void say_victim(const struct tape_flaw *flaw, struct buffer *text)
{
    if (flaw->victim == TAPE_VICTIM_PADDING)
        buffer_printf(text, "the padding there");
    else if (flaw->victim == TAPE_VICTIM_FREE_BLOCK)
        buffer_printf(text, "a block that the allocator holds as free");
    else if (flaw->victim == TAPE_VICTIM_TENSOR)
        buffer_printf(text, "another tensor");
    else
        buffer_printf(text, "allocation %u", flaw->allocation);
}

static void say_stray(const struct audit_finding *finding, struct buffer *text)
{
    const struct tape_flaw *flaw = &finding->flaw;
    const char *edge = flaw->below ? "before the start" : "past the end";
    if (!flaw->is_beside)
        buffer_printf(text, flaw->pointer ? "It writes through a pointer into "
                                          : "It was given no pointer there, and writes into ");
    else if (flaw->distance)
        buffer_printf(text, "It writes %s of its buffer, at a distance of %s, into ", edge,
                      text_counted(flaw->distance, "byte", "bytes").text);
    else
        buffer_printf(text, "It writes right %s of its buffer, into ", edge);
    say_victim(flaw, text);
    if (finding->with)
        buffer_printf(text, ", which %s had written", op_title(finding->with).text);
    buffer_printf(text, finding->strength == AUDIT_CERTAIN
                            ? "."
                            : ". It may have a pointer that kerntape cannot see.");
}

static void say_race(const struct audit_finding *finding, struct buffer *text)
{
    struct op_title other =
        finding->with ? op_title(finding->with) : (struct op_title){"another operation"};
    const char *deed = finding->op->type == TAPE_OP_FREE ? "frees memory that"
                       : finding->reuses_block           ? "is handed a block that"
                       : finding->writes                 ? "writes what"
                                                         : "reads what";
    const char *other_deed = finding->op->type == TAPE_OP_FREE || finding->reuses_block
                                 ? "still uses"
                             : finding->with_writes ? "writes"
                                                    : "reads";
    buffer_printf(text, "It %s%s %s %s, and stream %u does not wait for stream %u.",
                  finding->strength == AUDIT_POSSIBLE ? "perhaps " : "", deed, other.text,
                  other_deed, finding->op->stream, finding->with ? finding->with->stream : 0);
    if (finding->strength != AUDIT_CERTAIN)
        buffer_printf(text,
                      " Both were given that memory; that both use the same bytes is not proven.");
}

static void say_unset(const struct audit_finding *finding, struct buffer *text)
{
    buffer_printf(
        text, "Its result %s on bytes that nothing has written since their buffer was allocated.",
        finding->strength == AUDIT_CERTAIN ? "depends" : "seems to depend");
    if (finding->with)
        buffer_printf(text, " They hold what %s left there.", op_title(finding->with).text);
}

static void say_variation(const struct audit_finding *finding, struct buffer *text)
{
    buffer_printf(text, "The same inputs gave %u different results in %u runs.",
                  finding->flaw.results, finding->runs);
    if (finding->flaw.kind == TAPE_FLAW_WORKSPACE_VARIES)
        buffer_printf(
            text, finding->strength == AUDIT_CERTAIN
                      ? " They lie in its operator's workspace, and a later result depends on them."
                      : " They lie in its operator's workspace, where they may do no harm, or be "
                        "rounded away in most runs.");
}

void audit_summarize(const struct audit_finding *finding, struct buffer *text)
{
    switch (finding->kind) {
    case AUDIT_WRITES_OUTSIDE:
        say_stray(finding, text);
        break;
    case AUDIT_FAULTS:
        buffer_printf(text, "The device failed while it ran.");
        break;
    case AUDIT_RACE:
        say_race(finding, text);
        break;
    case AUDIT_SOURCE_CHANGED:
        buffer_printf(text, "The host changed its source before it had waited for the copy.");
        break;
    case AUDIT_READS_UNSET:
        say_unset(finding, text);
        break;
    case AUDIT_FAILS_ON_UNSET:
        buffer_printf(
            text,
            "It failed, or did not end, when bytes that nothing has written were set otherwise.");
        break;
    case AUDIT_READS_OUTSIDE:
        buffer_printf(text, "Its result %s on bytes %s of its buffer.",
                      finding->strength == AUDIT_CERTAIN ? "depends" : "seems to depend",
                      finding->flaw.below ? "before the start" : "past the end");
        break;
    case AUDIT_VARIES:
        say_variation(finding, text);
        break;
    }
}
