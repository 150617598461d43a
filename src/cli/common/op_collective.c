/* A collective as text and as JSON. */
#include <inttypes.h>

#include "cli/common/op.h"
#include "cli/common/terminal.h"
#include "flow/exchange.h"

static bool has_root(const struct tape_collective *collective)
{
    return collective->kind >= TAPE_BROADCAST && !collective_is_message(collective);
}

void op_print_collective(const struct view *view, const struct tape_op *op)
{
    const struct tape_collective *collective = &op->collective;
    const struct tape_communicator *communicator =
        tape_communicator(view->reader, collective->communicator);
    fputs(terminal_style(STYLE_STRONG), stdout);
    text_print_safe(stdout, collective->function);
    printf("%s  ", terminal_style(STYLE_PLAIN));
    text_print_safe(stdout, collective->reduction);
    printf("%s%s ", *collective->reduction ? " of " : "", text_count(collective->count).text);
    text_print_safe(stdout, collective->element_type);
    if (collective->kind >= TAPE_BROADCAST)
        printf("%s %" PRIu32,
               has_root(collective)            ? ", root"
               : collective->kind == TAPE_SEND ? " to peer"
                                               : " from peer",
               collective->peer);
    fputs("  ", stdout);
    if (collective->sequence)
        printf("%s %s of ", collective_is_message(collective) ? "message" : "number",
               text_count(collective->sequence).text);
    printf("communicator %" PRIu32 " (%s)", communicator->id,
           text_counted(communicator->size, "rank", "ranks").text);
}

static void put_part(json_t *object, const char *key, const struct tape_part *part)
{
    if (part->allocation)
        json_put(object, key,
                 json_pack("{sososo}", "allocation", json_count(part->allocation), "offset",
                           json_count(part->offset), "bytes", json_count(part->size)));
}

void op_put_collective(json_t *object, const struct view *view, const struct tape_op *op)
{
    const struct tape_collective *collective = &op->collective;
    const struct tape_communicator *communicator =
        tape_communicator(view->reader, collective->communicator);
    json_put(object, "function", json_text(collective->function));
    json_put(object, "communicator", json_count(communicator->id));
    json_put(object, "communicator_rank", json_count(communicator->rank));
    json_put(object, "communicator_size", json_count(communicator->size));
    if (collective->sequence)
        json_put(object, "sequence", json_count(collective->sequence));
    json_put(object, "count", json_count(collective->count));
    json_put(object, "element_type", json_text(collective->element_type));
    json_put_text(object, "reduction", collective->reduction);
    if (collective->kind >= TAPE_BROADCAST)
        json_put(object, has_root(collective) ? "root" : "peer", json_count(collective->peer));
    put_part(object, "input", &collective->input);
    put_part(object, "output", &collective->output);
}
