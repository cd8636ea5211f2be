/* Any text as options, for every way in: it is refused in one line or planned soundly, and nothing
 * leaks. What is accepted then runs on a small table. */
#include "job/plan.h"
#include "secsort.h"
#include "sqlite/host/calculator.h"

#include <stdlib.h>

#define REQUIRE(condition) ((condition) ? (void)0 : abort())

static void check_terms(const Shape *shape, const Term *terms, size_t term_count) {
  for (size_t i = 0; i < term_count; i++) {
    REQUIRE(terms[i].column < shape->width);
    REQUIRE((terms[i].collation == COLLATE_HOST) == (terms[i].host_name != NULL));
  }
}

static void check_bound_expr(const Expr *expr, size_t column_count) {
  REQUIRE(expr->kind != EXPR_NAME && expr->kind != EXPR_REDUCER);
  REQUIRE(expr->kind < EXPR_COLLATE || expr->kind == EXPR_HOST);
  REQUIRE(expr->kind != EXPR_COLUMN || expr->column < column_count);
  REQUIRE(expr->depth <= EXPR_DEPTH_MAX);
  for (size_t i = 0; i < expr->operand_count; i++)
    check_bound_expr(expr->operands[i], column_count);
}

static void check_plan(const Plan *plan, size_t column_count) {
  const Mapping *mapping = &plan->mapping;
  if (mapping->filter) check_bound_expr(mapping->filter, column_count);
  for (size_t i = 0; i < mapping->computed_count; i++)
    check_bound_expr(mapping->computed[i], column_count);
  const Shape *shape = &plan->shape;
  REQUIRE(shape->width >= 1 && shape->width <= column_count + mapping->computed_count);
  REQUIRE(shape->partitioning.parts >= 1 && shape->partitioning.column < shape->width);
  REQUIRE(plan->listing.limit >= 1 && (!plan->listing.gap || shape->order_count));
  check_terms(shape, shape->keys, shape->key_count);
  check_terms(shape, shape->orders, shape->order_count);
  for (size_t i = 0; i < shape->value_count; i++) REQUIRE(shape->values[i] < shape->width);
  for (size_t i = 1; plan->wanted && i < shape->width; i++)
    REQUIRE(plan->wanted[i - 1].source < plan->wanted[i].source);
}

static bool plan_for_use(Context *context, Use use, Options *options, Plan *plan) {
  static const ColumnSpec columns[] = {
      {.name = "k"}, {.name = "v"}, {.name = "unit price"}, {.name = "c1"}};
  SourceColumns source = {.columns = columns, .column_count = COUNT_OF(columns)};
  bool planned = use == USE_GROUP
                     ? plan_group(context, options, 2, true, plan)
                     : plan_header_names(context, options) &&
                           (use != USE_FILE || plan_stand_in_columns(context, options, &source)) &&
                           plan_job(context, options, &source, plan);
  if (planned) check_plan(plan, source.column_count);
  return planned;
}

/* Its texts are kept short, or zeroblob() and printf() would take all the time. */
static sqlite3 *database(void) {
  static sqlite3 *db;
  if (db) return db;
  REQUIRE(sqlite3_open(":memory:", &db) == SQLITE_OK);
  REQUIRE(sqlite3_secsort_init(db, NULL, NULL) == SQLITE_OK);
  REQUIRE(sqlite3_exec(db,
                       "CREATE TABLE t(k, v, \"unit price\", c1); CREATE INDEX by_v ON t(v);"
                       "INSERT INTO t VALUES ('a', 2, 1.5, 0), ('A', '10', NULL, 1), "
                       "(NULL, 'x,y', '007', 0), ('', '2024-03-01T10:00:00.5Z', '$1.25', x'00'), "
                       "('NA', -9223372036854775808, '1e400', 9223372036854775807)",
                       NULL, NULL, NULL) == SQLITE_OK);
  sqlite3_limit(db, SQLITE_LIMIT_LENGTH, 100000);
  return db;
}

/* Whether the text is accepted. One that names a folder or draws a bar is not run. */
static bool parse_for_use(Use use, const uint8_t *text, size_t size) {
  Session session;
  session_open(&session, database());
  use_calculator(&session, false);
  Context *context = &session.context;
  Options options;
  Plan plan;
  bool accepted = options_parse(context, use, (const char *)text, size, &options) &&
                  plan_for_use(context, use, &options, &plan);
  REQUIRE(accepted != failed(context));
  REQUIRE(accepted || (*context->message && !strchr(context->message, '\n')));
  bool runnable = accepted && !options.run.temp && !options.run.progress;
  options_free(context, &options);
  session_close(&session);
  REQUIRE(context->held == 0);
  return runnable;
}

static void run_on_table(const char *sql, const uint8_t *text, size_t size) {
  sqlite3 *db = database();
  sqlite3_stmt *statement = NULL;
  REQUIRE(sqlite3_prepare_v2(db, sql, -1, &statement, NULL) == SQLITE_OK);
  sqlite3_bind_text(statement, 1, (const char *)text, (int)size, SQLITE_STATIC);
  int code = SQLITE_OK;
  while ((code = sqlite3_step(statement)) == SQLITE_ROW) continue;
  REQUIRE(code == SQLITE_DONE || strncmp(sqlite3_errmsg(db), "secsort: ", 9) == 0);
  sqlite3_finalize(statement);
}

int LLVMFuzzerTestOneInput(const uint8_t *text, size_t size) {
  for (unsigned use = USE_GROUP; use <= USE_READ; use <<= 1) {
    if (!parse_for_use((Use)use, text, size)) continue;
    if (use == USE_GROUP) run_on_table("SELECT secsort_group(v, ?, k, c1) FROM t", text, size);
    if (use == USE_TABLE) run_on_table("SELECT * FROM secsort('t', ?)", text, size);
  }
  return 0;
}
