/* Naming a file's columns after its header. */
#pragma once

#include "source/csv/guess/layout.h"

/* The header's cells as `layout->width` names, distinct and not empty: c1, c2, ... where there are
 * none. `written`, unless NULL, gets a `const char *` for each name that the header does hold. */
ColumnSpec *name_columns(Context *context, Arena *arena, Sample sample, const Layout *layout,
                         Buffer *written);
