/* Knows the files that are not the text they were taken for, and says what they are. */
#pragma once

#include "source/fault.h"

/* These look at a file's first bytes, and return false once they have set the fault. */

/* For an archive, a database, a workbook or the like. */
bool check_file_type(const uint8_t *start, size_t size, Fault *fault);

/* For UTF-16 that was read as something else. The bytes have been converted from `encoding`, unless
 * that is NULL. */
bool check_encoding(const uint8_t *start, size_t size, const char *encoding, Fault *fault);
