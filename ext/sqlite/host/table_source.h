/* A table, a view or a SELECT as the input of a job. */
#ifndef SECSORT_SQLITE_HOST_TABLE_SOURCE_H
#define SECSORT_SQLITE_HOST_TABLE_SOURCE_H

#include "job/job.h"
#include "job/plan.h"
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

/* Sets the columns, in the session's arena. */
bool table_source_describe(Session *session, TableSource *source, SourceColumns *columns);

/* Gives the job the plan's wanted columns of every row. */
bool table_source_scan(Session *session, const TableSource *source, const SourceColumns *columns,
                       const Plan *plan, Job *job);

#endif
