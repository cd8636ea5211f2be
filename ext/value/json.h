/* Cells as JSON values. */
#pragma once

#include "base/memory.h"
#include "value/cell.h"

/* Fails on a BLOB, which JSON cannot hold. */
bool json_append(Context *context, Buffer *json, const Cell *cell);
