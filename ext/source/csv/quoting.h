/* Settles whether a TSV file is read with its quotes, when the first quoted cell comes. */
#pragma once

#include "source/csv/parser.h"

/* As FileFormat.inspect. */
bool settle_quoting(Input *input, Chunk *chunk);
