/* Plain lines with no header and no quoting: whole, as words, or as Hadoop's keys and values. */
#pragma once

#include "source/format.h"

/* One column, `line`. */
FileFormat *lines_format_new(Context *context);

/* One column, `word`, and a row for each stretch of text between spaces, tabs and line ends. */
FileFormat *words_format_new(Context *context);

/* `key` ends at the first tab, or at delimiter=, and `value` is all that follows. */
FileFormat *pairs_format_new(Context *context);
