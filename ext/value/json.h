/* Cells as JSON values. */
#pragma once

#include "base/memory.h"
#include "value/cell.h"

/* Fails on a BLOB, which JSON cannot hold. */
bool json_append(Context *context, Buffer *json, const Cell *cell);

/* The same, but a REAL has all the digits that it needs, where the host might print fewer. */
bool json_append_exactly(Context *context, Buffer *json, const Cell *cell);
