/* The searches of memory that standard C lacks. Neither reads outside the bytes that it is given.
 */
#pragma once

#include "base/bytes.h"

/* NULL if the byte is not there. */
const uint8_t *find_last_byte(const uint8_t *bytes, size_t size, uint8_t byte);

/* `part_size` is at least 1. */
bool contains_bytes(const uint8_t *bytes, size_t size, const void *part, size_t part_size);
