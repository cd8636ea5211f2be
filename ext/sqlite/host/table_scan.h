/* A table, a view or a SELECT as a Source. */
#pragma once

#include "sqlite/host/leaf_page.h"
#include "sqlite/host/table_source.h"

/* Takes a row of a statement, and any cell after it. False stops the statement. */
typedef bool RowTaker(void *self, const Cell *row);

typedef struct {
  Source source;
  TableSource *table;
  /* If set, this hands on the rows that a job needs, in place of all. */
  void (*read_part)(void *part);
  void *part;

  RowFeed feed;
  const char *wanted; /* the columns, as SQL */
  Cell *cells;        /* one row, and one cell more */
  bool through_sink;
  sqlite3_stmt *every_row;
  RowTaker *take;  /* of the running statement; NULL for the feed */
  bool only_feeds; /* nothing on this thread needs to see its rows */
  bool stopped;

  /* A long scan of every row turns to the table's pages: see table_pages.h. */
  uint64_t rows_seen, rows_fed; /* by the running statement, and by that or from pages */
  uint64_t rows_before_pages;   /* 0 if it is not to */
  bool ended_in_pages;
  LeafFormat leaves;
} TableScan;

/* Describes the table. The scan must not move, and its statements belong to the session. */
Source *table_scan_open(TableScan *scan, TableSource *table);

/* Settles the columns that it reads, which are the same for every job. Starting it does so too. */
bool table_scan_want(TableScan *scan, const WantedColumn *wanted, size_t wanted_count);

/* The rest is for `read_part`. The statement gives the wanted columns of `FROM from`, and then
 * `extra` unless that is NULL. It uses the table's own parameter 1. */
sqlite3_stmt *table_scan_prepare(TableScan *scan, const char *from, const char *extra);

/* Gives its rows to `take`, with `part` as self, or if that is NULL to the feed. False on failure,
 * and if `take` stopped it. */
bool table_scan_run(TableScan *scan, sqlite3_stmt *rows, RowTaker *take);

/* The same for a plain SELECT of the wanted columns. A row costs more, and stopping costs less. */
bool table_scan_step(TableScan *scan, sqlite3_stmt *rows, RowTaker *take);

bool table_scan_every_row(TableScan *scan);

/* The aggregate that takes a source's rows. */
#define SINK_FUNCTION "secsort_internal_sink"
extern const Function sink_function;
