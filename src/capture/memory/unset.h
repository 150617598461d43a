/*
 * For an audit: the addresses that nothing has written since their buffer was handed out. What may
 * have been written counts as written.
 */
#pragma once

#include "base/spans.h"

void unset_add(struct span addresses);
void unset_remove(struct span addresses);
/* A copy of unset bytes is unset too. True if it has any. */
bool unset_copy(struct span to, uint64_t from);
void unset_clear(void);
const struct spans *unset_addresses(void);
