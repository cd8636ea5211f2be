/* Lines under a header that belong to it: a row of units, and a line of dashes. */
#pragma once

#include "source/csv/row.h"
#include "source/file_options.h"

/* Returns where the data starts in the text that follows a header. */
const uint8_t *pass_subheader(const Dialect *dialect, Sample rest, const FileOptions *options);
