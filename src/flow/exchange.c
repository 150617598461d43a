#include "flow/exchange.h"

/* Beyond this, a channel's further tags share one entry, so that a long run needs no more room. */
#define MOST_TAGGED 1024

struct exchange exchange_of(const struct tape_reader *reader, const struct tape_op *op)
{
    const struct tape_collective *collective = &op->collective;
    const struct tape_communicator *own = tape_communicator(reader, collective->communicator);
    struct exchange exchange = {own->key, collective->sequence, own->rank};
    if (collective->kind == TAPE_SEND)
        exchange.channel = map_mix(map_mix(own->key, own->rank), collective->peer);
    if (collective->kind == TAPE_RECEIVE)
        exchange.channel = map_mix(map_mix(own->key, collective->peer), own->rank);
    return exchange;
}

static uint64_t mix_text(uint64_t key, const char *text)
{
    for (; *text; text++)
        key = map_mix(key, (uint8_t)*text);
    return key;
}

uint64_t collective_signature(const struct tape_collective *collective)
{
    bool is_message = collective_is_message(collective);
    uint64_t key = map_mix(map_mix(0, is_message ? TAPE_SEND : collective->kind),
                           is_message ? 0 : collective->peer);
    return mix_text(mix_text(map_mix(key, collective->count), collective->element_type),
                    collective->reduction);
}

const struct tape_value *collective_value(const struct tape_op *op, const struct tape_part *part)
{
    for (uint32_t i = 0; part->allocation && i < op->value_count; i++) {
        const struct tape_value *value = &op->values[i];
        if (value->allocation == part->allocation && value->offset == part->offset &&
            value->size == part->size)
            return value;
    }
    return NULL;
}

bool contributions_add(struct contributions *contributions, struct exchange exchange, uint64_t tag)
{
    if (!exchange.sequence)
        return true;
    uint64_t key = map_mix(exchange.channel, exchange.member);
    uint64_t place = map_get(&contributions->places, map_mix(key, tag));
    if (!place && contributions->list.count >= MOST_TAGGED)
        place = map_get(&contributions->places, map_mix(key, tag = 0));
    if (place) {
        contributions->list.items[place - 1].last = exchange.sequence;
        return true;
    }
    return array_push(&contributions->list,
                      (struct contribution){exchange.channel, exchange.sequence, exchange.sequence,
                                            exchange.member, tag}) &&
           map_put(&contributions->places, map_mix(key, tag), contributions->list.count);
}

const struct contribution *contributions_find(const struct contributions *contributions,
                                              struct exchange exchange)
{
    const struct contribution *found = NULL;
    array_each (given, &contributions->list)
        if (given->channel == exchange.channel && given->member != exchange.member &&
            given->first <= exchange.sequence && exchange.sequence <= given->last &&
            (!found || given->first > found->first))
            found = given;
    return found;
}

void contributions_free(struct contributions *contributions)
{
    array_free(&contributions->list);
    map_free(&contributions->places);
}
