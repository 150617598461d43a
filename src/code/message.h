/* MessagePack, in which AMD describes code. A value of the wrong type reads as an empty one. */
#pragma once

#include <msgpack.h>

#include "base/cursor.h"

/* Reads the first value, which points into the bytes. Destroy it even after a failure. */
bool message_unpack(struct bytes packed, msgpack_unpacked *unpacked);

struct bytes message_text(msgpack_object value);
/* UINT64_MAX if it is none. */
uint64_t message_number(msgpack_object value);
msgpack_object_array message_list(msgpack_object value);
msgpack_object message_field(msgpack_object map, const char *key);
