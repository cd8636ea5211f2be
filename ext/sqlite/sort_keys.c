/* Ranks texts with a job inside the job: its groups are the texts that tie. */
#include "sqlite/sort_keys.h"

#include "base/sizes.h"
#include "job/job.h"
#include "job/plan.h"

enum { RANKED_KEY, RANKED_ID, RANKED_TEXT, RANKED_WIDTH };

sqlite3_stmt *prepare_sort_key(sqlite3 *db, const char *collation) {
  char *sql = sqlite3_mprintf("SELECT \"secsort_key_%w\"(?1)", collation);
  sqlite3_stmt *statement = NULL;
  if (sql) sqlite3_prepare_v2(db, sql, -1, &statement, NULL);
  sqlite3_free(sql);
  return statement;
}

static bool add_keyed_text(Session *inner, sqlite3_stmt *key_of, Job *job, Cell row[RANKED_WIDTH]) {
  int code = bind_text_cell(key_of, 1, &row[RANKED_TEXT]);
  if (code == SQLITE_OK) code = sqlite3_step(key_of);
  bool added = (code == SQLITE_ROW || session_fail(inner, code)) &&
               (cell_from_value(sqlite3_column_value(key_of, 0), &row[RANKED_KEY]) ||
                session_out_of_memory(inner)) &&
               job_add_row(job, row);
  sqlite3_reset(key_of);
  return added;
}

static void sort_and_place(Context *outer, Session *inner, sqlite3_stmt *key_of, Job *job,
                           const TextsToRank *texts) {
  Cell row[RANKED_WIDTH] = {[RANKED_ID] = {.type = CELL_INTEGER}};
  for (uint64_t id = 0; texts->next(texts->self, &id, &row[RANKED_TEXT]);) {
    row[RANKED_ID].integer = (int64_t)id;
    if (!add_keyed_text(inner, key_of, job, row)) return;
  }
  if (failed(outer) || !job_rewind(job, UINT64_MAX)) return;
  for (const Result *sorted = NULL; (sorted = job_next(job));)
    if (!texts->place(texts->self, (uint64_t)sorted->cells[RANKED_ID].integer,
                      &sorted->cells[RANKED_TEXT], sorted->n > 1))
      return;
}

bool rank_by_sort_keys(Session *session, sqlite3_stmt *key_of, const TextsToRank *texts) {
  static const Term by_key = {.column = RANKED_KEY, .collation = COLLATE_BINARY};
  static const uint32_t carried[] = {RANKED_ID, RANKED_TEXT};
  static const Shape shape = {.width = RANKED_WIDTH,
                              .keys = &by_key,
                              .key_count = 1,
                              .values = carried,
                              .value_count = COUNT_OF(carried),
                              .partitioning = {.parts = 1}};
  Context *outer = &session->context;
  /* A context of its own keeps it to a share of the budget, and out of the job's counters. */
  Session inner;
  session_open(&inner, session->db);
  context_configure(&inner.context, &(RunOptions){.threads = outer->options.threads,
                                                  .memory = side_share(outer),
                                                  .temp = outer->options.temp});
  Job *job = job_new(&inner.context, &shape, &every_row, NULL);
  if (job) sort_and_place(outer, &inner, key_of, job, texts);
  job_free(job);
  if (failed(&inner.context) && !failed(outer)) {
    session->code = inner.code;
    fail_as(outer, inner.context.status, "%s", inner.context.message);
  }
  session_close(&inner);
  return !failed(outer);
}
