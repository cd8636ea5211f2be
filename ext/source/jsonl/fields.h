/* The fields that JSON lines have shown, and the columns that they make. */
#pragma once

#include "source/jsonl/walker.h"

typedef struct {
  Cell path;
  bool any_case;       /* the user typed it */
  bool keeps_spelling; /* as in JsonTarget */
  bool must_be_seen;   /* an option names it, and no line has shown it yet */
  _Atomic bool seen;
} JsonField;

/* Zero-initialised is empty. */
typedef struct {
  Dictionary paths; /* in order of appearance */
  Buffer valued;    /* bool: whether each has had a value */
  ColumnSpec *columns;
  JsonField *fields; /* of those columns */
  size_t column_count;
  Arena arena;
} JsonFields;

/* False only on failure: past the limits, it sets the fault. */
bool add_json_field(Context *context, JsonFields *fields, const JsonStray *stray, Fault *fault);

/* Makes the columns: those of columns=, or else the fields so far and then any others that the
 * options name. Columns that it made before last until the fields are freed. */
bool make_json_columns(Context *context, JsonFields *fields, const FileOptions *options);

/* Whether the columns might be others if more lines were seen. */
bool json_columns_may_change(const JsonFields *fields, const FileOptions *options);

/* Fails if a field that an option names was on no line, which is most likely a slip. */
bool check_json_fields_seen(Context *context, const JsonFields *fields);

void json_fields_free(Context *context, JsonFields *fields);
