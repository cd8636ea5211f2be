/* Cells as JSON values. */
#ifndef SECSORT_VALUE_JSON_H
#define SECSORT_VALUE_JSON_H

#include "base/memory.h"
#include "value/cell.h"

/* Fails on a BLOB, which JSON cannot hold. */
bool json_append(Context *context, Buffer *json, const Cell *cell);

#endif
