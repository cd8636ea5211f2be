/* JSON Lines: one object on each line, whose fields are the columns. */
#pragma once

#include "source/format.h"

/* Also true of JSON in other layouts, so that the error can say what it is. */
bool looks_like_json(Sample sample, const char *path);

FileFormat *jsonl_format_new(Context *context);
