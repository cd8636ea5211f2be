/* Checking that text is UTF-8. */
#pragma once

#include "source/fault.h"

/* The size of `text` if it is sound. Otherwise the offset of a byte on the first line that is not,
 * with the fault set. The text ends with a line end, and SLACK follows it. */
size_t check_utf8(const uint8_t *text, size_t size, Fault *fault);
