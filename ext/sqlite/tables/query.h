/* One job as SQL asks for it: a source and options, taken as far as a job that holds its input.
 * The tables and the writers differ only in what they do next. */
#pragma once

#include "job/job.h"
#include "job/plan.h"
#include "sqlite/host/arguments.h"
#include "sqlite/host/connection.h"
#include "sqlite/host/table_lookup.h"

enum { SOURCE_DEPTH_MAX = 32 };

typedef struct {
  Session session;
  Connection *connection;
  Use use;
  Options options;
  TableSource table;
  TableScan scan;
  Source *source;
  Source *values; /* the part of it that settles doubts */
  bool read_once; /* the source is a pipe or the like */
  SourceColumns columns;
  Plan plan;
  const char *filter_conditions; /* NULL until they are asked for */
  Lookup filter_lookup;          /* reads the rows that pass them */
  const KeyFilter *filter;
  Job *job;
} Query;

/* NULL if SQLite ran out of memory. Every other failure is in the query's session. */
Query *query_new(Connection *connection, Use use);

bool query_parse(Query *query, const char *source, const char *options);

/* Gives the source's parameters the arguments from `first` on, which must outlive each job. */
bool query_bind(Query *query, const Arguments *arguments, int first);

/* Finds the source's columns, and plans the job over them. secsort_read has no job. */
bool query_plan(Query *query, const char *source);

/* The two halves of that. */
bool query_plan_columns(Query *query, const char *source);
bool query_check_collations(Query *query);

/* Where a column holds both 1 and 1.0, a key's part goes by the type that comes first in any row.
 */
bool query_parts_need_every_row(const Query *query);

/* As much of where= as the table's indexes serve, as conditions for a LookupPlan. May be empty. */
const char *query_filter_conditions(Query *query);

/* Makes a job, in place of any other, and gives it the input. `filter` may be NULL. */
bool query_load(Query *query, const KeyFilter *filter);

/* The same for a scan that reads only some rows. Also false if they leave a doubt, such as the
 * meaning of 3/4/2024, that the others might settle. */
bool query_load_part(Query *query);

/* Frees the job alone, and settles its counters. */
void query_end_job(Query *query);

/* Accepts NULL. */
void query_free(Query *query);

static inline bool use_reads_files(Use use) { return use != USE_TABLE && use != USE_TABLE_WRITE; }

static inline const char *source_argument_name(Use use) {
  return use_reads_files(use) ? "path" : "source";
}

static inline size_t query_cell_count(const Query *query) {
  return query->plan.shape.key_count + result_value_count(&query->plan.shape, &query->plan.listing);
}

/* The name and type of a result's cell. */
static inline const ColumnSpec *query_result_column(const Query *query, size_t cell) {
  return &query->plan.results[cell];
}

/* The column of the source that is this one of the job's, or -1 if the job computes it. */
static inline int query_source_column(const Query *query, uint32_t column) {
  uint32_t source = query->plan.wanted[column].source;
  return source < query->table.column_count ? (int)source : -1;
}

/* Whether the plan holds what may be untrue for the next statement: the result of a call such as
 * date('now'), or what an index showed of the rows that where= keeps. */
static inline bool query_plan_ages(const Query *query) {
  return query->session.context.errands || query->plan.mapping.filter;
}
