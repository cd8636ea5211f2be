/* Lines at the top of a file that say how to read it, and are no part of its table. */
#pragma once

#include "source/file_options.h"
#include "source/io/lines.h"

#define BED_TRACK_LINE "track "

/* Returns where the table starts, and fills in the options that those lines imply. */
const uint8_t *read_preamble(Sample sample, FileOptions *options);
