/*
 * A ring's files. Its events.log has only what lasts: code, contexts and the API tables. The rest
 * lies in segments, each a log that can be read without those before it.
 */
#pragma once

#include <inttypes.h>

#include "tape/checkpoint.h"

#define SEGMENT_NAME "segment-%" PRIu64 ".log"
#define SEGMENT_PATH "%s/" SEGMENT_NAME
#define SEGMENT_DRAFT_PATH "%s/.segment.log" /* until its checkpoint is whole */
