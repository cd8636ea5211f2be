/* Reads a source through SQL. Rows arrive as the arguments of an aggregate, which costs half as
 * much as stepping to each, and keeps the order of a source that has an ORDER BY.
 *
 * After its first rows, a plain scan tries the table's pages. The statement is stopped if they give
 * all the rest, and otherwise passes over the rows that they gave. */
#include "sqlite/host/table_scan.h"

#include "base/progress.h"
#include "base/sizes.h"
#include "sqlite/host/table_pages.h"
#include "value/packed.h"

/* The scan reaches the aggregate as a bound pointer, which no other SQL can supply. */
#define ROW_SINK_TYPE "secsort_row_sink"

ALWAYS_INLINE bool hand_on_scanned_row(TableScan *scan) {
  if (LIKELY(!scan->take)) return row_feed_add(&scan->feed, scan->cells);
  scan->stopped = !scan->take(scan->part, scan->cells);
  return !scan->stopped;
}

/* False if the statement is to stop. */
static bool turn_to_pages(TableScan *scan) {
  Session *session = scan->table->session;
  scan->rows_fed = scan->rows_seen;
  scan->ended_in_pages = feed_table_pages(session, scan->every_row, &scan->feed, &scan->leaves,
                                          scan->cells, &scan->rows_fed);
  return !scan->ended_in_pages && !failed(&session->context);
}

static bool take_values(TableScan *scan, sqlite3_value **values, size_t value_count) {
  for (size_t i = 0; i < value_count; i++)
    if (!cell_from_value(values[i], &scan->cells[i]))
      return session_out_of_memory(scan->table->session);
  return hand_on_scanned_row(scan);
}

/* Straight into the feed, as this thread's time is the job's. */
ALWAYS_INLINE bool pack_row_values(TableScan *scan, sqlite3_value **value) {
  RowFeed *feed = &scan->feed;
  Buffer *rows = row_feed_begin_row(feed);
  if (UNLIKELY(!rows)) return false;
  for (sqlite3_value **end = value + feed->width; value < end; value++) {
    Cell cell;
    if (UNLIKELY(!cell_from_value(*value, &cell)))
      return session_out_of_memory(scan->table->session);
    if (!pack_cells(feed->context, rows, &cell, 1)) return false;
  }
  row_feed_end_row(feed);
  return true;
}

static void sink_step(sqlite3_context *call, int argc, sqlite3_value **argv) {
  TableScan **held = sqlite3_aggregate_context(call, sizeof(TableScan *));
  if (UNLIKELY(!held)) {
    sqlite3_result_error_nomem(call);
    return;
  }
  if (UNLIKELY(!*held) && argc) *held = sqlite3_value_pointer(argv[0], ROW_SINK_TYPE);
  TableScan *scan = *held;
  if (UNLIKELY(!scan)) {
    sqlite3_result_error(call, "secsort: " SINK_FUNCTION " is for secsort's own use", -1);
    return;
  }
  if (UNLIKELY(scan->rows_seen++ < scan->rows_fed)) return;
  bool goes_on = LIKELY(scan->only_feeds) ? pack_row_values(scan, argv + 1)
                                          : take_values(scan, argv + 1, (size_t)argc - 1);
  if (UNLIKELY(scan->rows_seen == scan->rows_before_pages) && goes_on)
    goes_on = turn_to_pages(scan);
  if (UNLIKELY(!goes_on)) sqlite3_result_error_code(call, SQLITE_ERROR);
}

static void sink_final(sqlite3_context *call) { (void)call; }

const Function sink_function = {.step = sink_step, .final = sink_final};

sqlite3_stmt *table_scan_prepare(TableScan *scan, const char *from, const char *extra) {
  const TableSource *table = scan->table;
  Session *session = table->session;
  int own = table_parameter(table, 1);
  const char *list = extra ? session_format(session, "%s,%s", scan->wanted, extra) : scan->wanted;
  if (scan->through_sink) list = session_format(session, SINK_FUNCTION "(?%d,%s)", own, list);
  sqlite3_stmt *rows = session_prepare(session, "%sSELECT %s FROM %s", table->with, list, from);
  if (rows && scan->through_sink) sqlite3_bind_pointer(rows, own, scan, ROW_SINK_TYPE, NULL);
  return session_keep(session, rows);
}

static bool take_stepped_row(TableScan *scan, sqlite3_stmt *rows) {
  for (int i = 0, width = sqlite3_column_count(rows); i < width; i++)
    if (!cell_from_value(sqlite3_column_value(rows, i), &scan->cells[i]))
      return session_out_of_memory(scan->table->session);
  return hand_on_scanned_row(scan);
}

static bool run_scan_statement(TableScan *scan, sqlite3_stmt *rows, RowTaker *take,
                               bool through_sink) {
  if (!rows || !table_bind_values(scan->table, rows)) return false;
  scan->take = take;
  scan->stopped = scan->ended_in_pages = false;
  scan->rows_seen = scan->rows_fed = 0;
  scan->only_feeds = !take && !scan->feed.consumer->preview;
  scan->rows_before_pages = scan->only_feeds && rows == scan->every_row ? SIZE_OR_TINY(2000, 3) : 0;
  int code = sqlite3_step(rows);
  while (code == SQLITE_ROW && !through_sink && take_stepped_row(scan, rows))
    code = sqlite3_step(rows);
  bool ended = scan->ended_in_pages || code == (through_sink ? SQLITE_ROW : SQLITE_DONE);
  if (!ended && !scan->stopped) session_fail(scan->table->session, code);
  sqlite3_reset(rows);
  return ended;
}

bool table_scan_run(TableScan *scan, sqlite3_stmt *rows, RowTaker *take) {
  return run_scan_statement(scan, rows, take, scan->through_sink);
}

bool table_scan_step(TableScan *scan, sqlite3_stmt *rows, RowTaker *take) {
  return run_scan_statement(scan, rows, take, false);
}

bool table_scan_every_row(TableScan *scan) {
  const TableSource *table = scan->table;
  if (!scan->every_row)
    scan->every_row = table_scan_prepare(
        scan, session_format(table->session, "%s%s", table->from, table->in_own_order), NULL);
  return table_scan_run(scan, scan->every_row, NULL);
}

bool table_scan_want(TableScan *scan, const WantedColumn *wanted, size_t wanted_count) {
  if (scan->wanted) return true;
  Session *session = scan->table->session;
  Context *context = &session->context;
  /* Rows wider than a function's arguments are stepped through instead. */
  scan->through_sink =
      wanted_count + 2 <= (size_t)sqlite3_limit(session->db, SQLITE_LIMIT_FUNCTION_ARG, -1);
  scan->cells = arena_zeroed(context, &session->arena, (wanted_count + 2) * sizeof(Cell));
  sqlite3_str *list = sqlite3_str_new(NULL);
  for (size_t i = 0; i < wanted_count; i++)
    sqlite3_str_appendf(list, i ? ",%s" : "%s", table_column(scan->table, wanted[i].source));
  if (!wanted_count) sqlite3_str_appendall(list, "NULL");
  scan->wanted = session_finish_text(session, list);
  return scan->wanted != NULL;
}

static bool start_table_scan(Source *source, const WantedColumn *wanted, size_t wanted_count,
                             const Consumer *consumer) {
  TableScan *scan = (TableScan *)source;
  Context *context = &scan->table->session->context;
  scan->feed = (RowFeed){.context = context, .consumer = consumer, .width = wanted_count};
  scan->leaves = (LeafFormat){.context = context};
  progress_begin(&context->progress, "map", 0);
  return table_scan_want(scan, wanted, wanted_count);
}

/* SQLite runs an aggregate to its end in one step, so this hands on every row. */
static bool advance_table_scan(Source *source) {
  TableScan *scan = (TableScan *)source;
  if (scan->read_part)
    scan->read_part(scan->part);
  else
    table_scan_every_row(scan);
  row_feed_finish(&scan->feed);
  if (scan->leaves.is_malformed) scan->table->session->code = SQLITE_CORRUPT;
  return false;
}

static void stop_table_scan(Source *source) {
  TableScan *scan = (TableScan *)source;
  row_feed_stop(&scan->feed);
  buffer_free(scan->leaves.context, &scan->leaves.fields);
}

Source *table_scan_open(TableScan *scan, TableSource *table) {
  if (!table_describe(table)) return NULL;
  *scan = (TableScan){.source = {.columns = table->columns,
                                 .column_count = table->column_count,
                                 .start = start_table_scan,
                                 .advance = advance_table_scan,
                                 .stop = stop_table_scan,
                                 .free = stop_table_scan},
                      .table = table};
  return &scan->source;
}
