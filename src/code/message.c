#include "code/message.h"

#include "code/lexer.h"

/* msgpack-c allocates for as many items as a list claims, before it reads them. */
static bool claims_are_honest(struct bytes packed)
{
    struct cursor cursor = cursor_over(packed);
    for (uint64_t pending = 1; pending > 0 && !cursor.failed; pending--) {
        uint8_t tag = cursor_u8(&cursor);
        unsigned width = tag == 0xd9 ? 1 : tag == 0xda ? 2 : tag == 0xdb ? 4 : 0;
        bool is_text = width > 0;
        if (tag >= 0xdc && tag <= 0xdf)
            width = tag & 1 ? 4 : 2;
        else if (tag >= 0xca && tag <= 0xd3)
            width = tag <= 0xcb ? 4 << (tag & 1) : 1 << (tag & 3);
        else if (!is_text && tag >= 0xc4 && tag <= 0xd8)
            return false; /* binary data and extensions, which metadata never has */
        uint64_t number = 0;
        for (unsigned i = 0; i < width; i++)
            number = number << 8 | cursor_u8(&cursor);
        if (is_text || (tag & 0xe0) == 0xa0)
            cursor_take(&cursor, is_text ? number : tag & 0x1f);
        else if ((tag & 0xe0) == 0x80)
            pending += (tag & 0x0f) * (tag & 0x10 ? 1 : 2);
        else if (tag >= 0xdc && tag <= 0xdf)
            pending += number * (tag <= 0xdd ? 1 : 2);
    }
    return !cursor.failed;
}

bool message_unpack(struct bytes packed, msgpack_unpacked *unpacked)
{
    msgpack_unpacked_init(unpacked);
    return claims_are_honest(packed) &&
           msgpack_unpack_next(unpacked, (const char *)packed.data, packed.size, NULL) ==
               MSGPACK_UNPACK_SUCCESS;
}

struct bytes message_text(msgpack_object value)
{
    return value.type == MSGPACK_OBJECT_STR ? bytes_of(value.via.str.ptr, value.via.str.size)
                                            : bytes_of(NULL, 0);
}

uint64_t message_number(msgpack_object value)
{
    return value.type == MSGPACK_OBJECT_POSITIVE_INTEGER ? value.via.u64 : UINT64_MAX;
}

msgpack_object_array message_list(msgpack_object value)
{
    return value.type == MSGPACK_OBJECT_ARRAY ? value.via.array : (msgpack_object_array){0};
}

msgpack_object message_field(msgpack_object map, const char *key)
{
    for (uint32_t i = 0; map.type == MSGPACK_OBJECT_MAP && i < map.via.map.size; i++)
        if (token_is(message_text(map.via.map.ptr[i].key), key))
            return map.via.map.ptr[i].val;
    return (msgpack_object){.type = MSGPACK_OBJECT_NIL};
}
