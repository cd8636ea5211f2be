/* Delimited files as batches of rows: the map stage of every table that takes a path. */
#ifndef SECSORT_SOURCE_READER_H
#define SECSORT_SOURCE_READER_H

#include "value/batch.h"

typedef enum { CHOICE_UNSET, CHOICE_YES, CHOICE_NO } Choice;

typedef enum { DATES_UNSET, DATES_MDY, DATES_DMY, DATES_YMD } DateOrder;

typedef struct {
  const char *name;
  const char *declared_type; /* as written; NULL if none */
  bool is_padding; /* past the header's last name, and empty: no value unless it is asked for */
} ColumnSpec;

typedef enum {
  AFFINITY_NONE,
  AFFINITY_TEXT,
  AFFINITY_NUMERIC,
  AFFINITY_INTEGER,
  AFFINITY_REAL
} Affinity;

/* By SQLite's rules. Accepts NULL. */
Affinity affinity_of(const char *declared_type);

/* Zero stands for an option that was not given. */
typedef struct {
  const char *delimiter; /* empty for runs of blanks */
  Choice header, quote;
  uint64_t skip;
  const char *comment;
  const char *const *nulls;
  size_t null_count;
  char decimal; /* '.' or ',' */
  DateOrder dates;
  const char *encoding;
  const ColumnSpec *columns;
  size_t column_count;
  bool skip_bad_rows;
  /* Columns that other options name, other than by position or by a name in `columns`. */
  const char *const *header_names;
  size_t header_name_count;
} FileOptions;

/* A column that the batches are to hold. */
typedef struct {
  uint32_t source; /* its place in the file, from 0 */
  bool by_value;   /* it sorts in numeric order, so spreadsheet spellings matter */
} WantedColumn;

typedef struct Reader Reader;

/* Reads as far as it takes to know the columns. `options` and `protected_paths`, a NULL-terminated
 * list of database files that must not be opened, outlive the reader. */
Reader *reader_open(Context *context, const char *path, const FileOptions *options,
                    const char *const *protected_paths);

/* 0 if the input has no rows and nothing names its columns. */
size_t reader_column_count(const Reader *reader);
/* Distinct and not empty: from `columns`, or the header, or c1, c2, ... */
const ColumnSpec *reader_columns(const Reader *reader);
/* Whether the input is a pipe or the like, which cannot be read again. */
bool reader_is_stream(const Reader *reader);
/* The same for a path, without opening it. Also false on failure. */
bool path_is_stream(Context *context, const char *path);

/* `wanted` rises by `source`, and may be empty. Call once. */
bool reader_start(Reader *reader, const WantedColumn *wanted, size_t wanted_count,
                  const BatchSink *sink);

/* The sink's state for the next chunk in input order. It is the caller's to use and to empty until
 * the next call. NULL at the end or on failure; the first fault in the input is the one reported.
 */
void *reader_next(Reader *reader);

/* Joins its threads and frees the sink's states. Accepts NULL. */
void reader_close(Reader *reader);

#endif
