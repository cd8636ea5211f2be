/* The columns of a job's input, as its first file has them, and where each later file has them. */
#ifndef SECSORT_SOURCE_CSV_SCHEMA_H
#define SECSORT_SOURCE_CSV_SCHEMA_H

#include "source/csv/input.h"

/* Zero-initialised has no columns. */
typedef struct {
  const ColumnSpec *columns; /* as the job knows them */
  size_t count;
  const ColumnSpec *header; /* as the first file names them; NULL if it does not */
  Buffer written;           /* const char *: the names that stand in that header */
  const char *first_name;   /* of that file */
  Arena arena;
} Schema;

bool schema_from_input(Context *context, Schema *schema, Input *input);

/* The options and width to open a later file with. */
FileOptions options_for_later_file(const Schema *schema, const FileOptions *options, size_t *width);

/* Sets the input's `sources`, or its fault if it lacks a wanted column. */
bool match_schema(Context *context, const Schema *schema, Input *input, const FileOptions *options,
                  const WantedColumn *wanted, size_t wanted_count);

void schema_free(Context *context, Schema *schema);

#endif
