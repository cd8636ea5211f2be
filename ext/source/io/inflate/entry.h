/* Entry points: where decoding can start in the middle of a gzip file.
 *
 * One is the start of a dynamic block, whose header has rules enough to be told from other bits.
 * To shorten the search, a block with no matches may not count. Nor does a member's last block,
 * unless it starts on a whole byte, as it does when it is also the first. */
#pragma once

#include "source/io/inflate/codes.h"

/* Whether the block that truly starts at this bit is an entry point. */
bool block_is_entry_point(const uint8_t *input, size_t bit);

/* The first bit in these bytes that looks like one, or SIZE_MAX. It reads up to
 * BLOCK_HEADER_BYTES_MAX past `end`. */
size_t find_entry_point(const uint8_t *input, size_t start, size_t end);
