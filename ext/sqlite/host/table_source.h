/* A table, a view or a SELECT as a Source. */
#pragma once

#include "source/source.h"
#include "sqlite/host/session.h"

/* Its texts last as long as the session. */
typedef struct {
  const char *query;         /* NULL for a table or a view */
  const char *schema, *name; /* `schema` is NULL if none was given */
  const char *own_index;     /* that holds the rows of a WITHOUT ROWID table; else NULL */
} TableSource;

bool table_source_parse(Session *session, const char *text, TableSource *source);

/* Fails unless it is a table or a view that the schema lists. SQLite would take the name of any
 * table-valued function too. */
bool table_source_is_in_schema(Session *session, const TableSource *source);

/* Finds the columns. The source lasts as long as the session at most. */
Source *table_source_open(Session *session, TableSource *table);

/* The aggregate that takes a source's rows. */
#define SINK_FUNCTION "secsort_internal_sink"
extern const Function sink_function;
