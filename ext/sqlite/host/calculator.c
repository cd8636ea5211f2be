/* One step of one statement computes a whole batch:
 *
 *   SELECT 1 FROM secsort_internal_inputs(?1) WHERE secsort_internal_result(?1, "lower"(c0))
 *
 * The table gives the batch's rows. The function keeps each result and returns NULL, so no row ever
 * comes out, and there is no binding, stepping and resetting for each. */
#include "sqlite/host/calculator.h"

#include "base/errand.h"
#include "expr/calculator.h"
#include "sqlite/host/arguments.h"
#include "sqlite/host/explain.h"
#include "sqlite/host/module.h"

/* It comes as a bound pointer, which no other SQL can supply. */
typedef struct {
  Context *context;
  const Calculation *calculation;
  const uint16_t *row, *end;
} InputFeed;

#define INPUT_FEED_TYPE "secsort_inputs"

static bool prepare_calculation(void *host, const char *where, const char *expression,
                                void **prepared) {
  Session *session = host;
  Context *context = &session->context;
  if (!errands_open(context)) return session_out_of_memory(session);
  /* Under `temp`, no table of a stranger's database can stand in for ours. */
  char *sql = sqlite3_mprintf(
      "SELECT 1 FROM temp." INPUTS_TABLE "(?1) WHERE " RESULT_FUNCTION "(?1, %s)", expression);
  sqlite3_stmt *statement = NULL;
  int code = sql ? sqlite3_prepare_v2(session->db, sql, -1, &statement, NULL) : SQLITE_NOMEM;
  sqlite3_free(sql);
  if (code == SQLITE_ERROR) return fail(context, "%s in %s", sqlite3_errmsg(session->db), where);
  if (code != SQLITE_OK) return session_fail(session, code);
  *prepared = session_keep(session, statement);
  return *prepared != NULL;
}

static bool admit_function(void *host, const char *name, bool *deterministic) {
  *deterministic = function_is_deterministic(host, name, strlen(name));
  return !failed(&((Session *)host)->context);
}

static bool refuse_function(void *host, const char *name, bool *deterministic) {
  *deterministic = false;
  return fail(&((Session *)host)->context,
              "a stored table may call no function, and this one calls %s(); create it in temp",
              name);
}

static bool calculate_in_sqlite(void *host, const Calculation *calculation) {
  Session *session = host;
  Rows rows = calculation->rows;
  InputFeed feed = {&session->context, calculation, rows.at, rows.at + rows.count};
  sqlite3_stmt *statement = calculation->statement;
  int code = sqlite3_bind_pointer(statement, 1, &feed, INPUT_FEED_TYPE, NULL);
  if (code == SQLITE_OK) code = sqlite3_step(statement);
  bool calculated = code == SQLITE_DONE || session_fail(session, code);
  sqlite3_reset(statement);
  return calculated;
}

void use_calculator(Session *session, bool stored) {
  static const Calculator trusting = {prepare_calculation, admit_function, calculate_in_sqlite};
  static const Calculator wary = {prepare_calculation, refuse_function, calculate_in_sqlite};
  session->host.calculator = stored ? &wary : &trusting;
}

/* Asked for as text, a result would be allocated again to make room for a terminator. Asking for
 * its size makes it UTF-8, whatever the database's encoding. */
static bool borrow_result(sqlite3_value *value, Cell *cell) {
  int size = sqlite3_value_type(value) == SQLITE_TEXT ? sqlite3_value_bytes(value) : 0;
  if (!size) return cell_from_value(value, cell);
  *cell = text_cell(sqlite3_value_blob(value), (uint64_t)size);
  return cell->bytes != NULL;
}

static void take_calculated_result(sqlite3_context *call, int argc, sqlite3_value **argv) {
  const InputFeed *feed = argc == 2 ? sqlite3_value_pointer(argv[0], INPUT_FEED_TYPE) : NULL;
  if (!feed) {
    sqlite3_result_error(call, "secsort: " RESULT_FUNCTION " is for secsort's own use", -1);
    return;
  }
  const Calculation *calculation = feed->calculation;
  Cell *result = &calculation->results[*feed->row];
  bool kept = borrow_result(argv[1], result);
  if (kept && (result->type == CELL_TEXT || result->type == CELL_BLOB)) {
    result->bytes = (const uint8_t *)arena_string(feed->context, calculation->texts, result->bytes,
                                                  result->size);
    kept = result->bytes != NULL;
  }
  if (!kept) sqlite3_result_error_nomem(call);
}

const Function result_function = {.scalar = take_calculated_result};

/* The table's columns are the feed, and then c0, c1 and so on. */
typedef struct {
  Cursor at;
  InputFeed *feed;
} InputsCursor;

static int inputs_connect(sqlite3 *db, void *connection, int argc, const char *const *argv,
                          sqlite3_vtab **table, char **error) {
  (void)db, (void)argc, (void)argv;
  char columns[sizeof ", c000" * CALCULATION_INPUTS_MAX] = "feed HIDDEN";
  for (int i = 0; i < CALCULATION_INPUTS_MAX; i++)
    sqlite3_snprintf(sizeof ", c000", columns + strlen(columns), ", c%d", i);
  return module_connect_function(connection, columns, sizeof(InputsCursor), table, error);
}

static int inputs_best_index(sqlite3_vtab *table, sqlite3_index_info *index) {
  (void)table;
  return plan_arguments(index, 0, 1);
}

static int inputs_filter(sqlite3_vtab_cursor *base, int given, const char *plan, int argc,
                         sqlite3_value **argv) {
  (void)given, (void)plan;
  InputsCursor *cursor = (InputsCursor *)base;
  cursor->feed = argc ? sqlite3_value_pointer(argv[0], INPUT_FEED_TYPE) : NULL;
  cursor->at.has_row = cursor->feed && cursor->feed->row < cursor->feed->end;
  return SQLITE_OK;
}

static int inputs_next(sqlite3_vtab_cursor *base) {
  InputsCursor *cursor = (InputsCursor *)base;
  cursor->at.has_row = ++cursor->feed->row < cursor->feed->end;
  return SQLITE_OK;
}

static int inputs_column(sqlite3_vtab_cursor *base, sqlite3_context *call, int column) {
  const InputFeed *feed = ((InputsCursor *)base)->feed;
  if (column) result_cell(call, operand_cell(&feed->calculation->inputs[column - 1], *feed->row));
  return SQLITE_OK;
}

const sqlite3_module inputs_table_module = {
    .xConnect = inputs_connect,
    .xBestIndex = inputs_best_index,
    MODULE_DEFAULTS(module_free_table),
    .xClose = module_free_cursor,
    .xFilter = inputs_filter,
    .xNext = inputs_next,
    .xColumn = inputs_column,
};
