/* Lines as they stand, whole or as Hadoop's keys and values. Every line is a row. */
#pragma once

#include "source/format.h"

/* One column, `line`. */
FileFormat *lines_format_new(Context *context);

/* `key` ends at the first tab, or at delimiter=, and `value` is all that follows. */
FileFormat *pairs_format_new(Context *context);
