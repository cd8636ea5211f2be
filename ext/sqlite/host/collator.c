/* NOCASE and RTRIM are left to the engine, unless the host has replaced them.
 *
 * Any other collation NAME may come with a function secsort_key_NAME(text), whose results order as
 * the texts do. A job inside the job then sorts those keys, on all its threads. Without one,
 * SQLite's sorter puts the texts in order. */
#include "sqlite/host/collator.h"

#include "base/sizes.h"
#include "job/job.h"
#include "job/plan.h"
#include "sqlite/host/collations.h"

enum { RANKED_KEY, RANKED_ID, RANKED_TEXT, RANKED_WIDTH };

/* A statement that gives the sort key of ?1, or NULL if there is none. BINARY is the host's only in
 * a UTF-16 database, where it is the order of the stored bytes. */
static sqlite3_stmt *prepare_key_maker(sqlite3 *db, const char *collation) {
  bool is_binary = sqlite3_stricmp(collation, "binary") == 0;
  char *sql = is_binary ? sqlite3_mprintf("SELECT CAST(?1 AS BLOB)")
                        : sqlite3_mprintf("SELECT \"secsort_key_%w\"(?1)", collation);
  sqlite3_stmt *statement = NULL;
  if (sql) sqlite3_prepare_v2(db, sql, -1, &statement, NULL);
  sqlite3_free(sql);
  return statement;
}

/* The key lasts until the next call. Without a key maker, it is the text. */
static bool make_sort_key(Session *session, sqlite3_stmt *key_maker, const Cell *text, Cell *key) {
  *key = *text;
  if (!key_maker) return true;
  sqlite3_reset(key_maker);
  int code = bind_text_cell(key_maker, 1, text);
  if (code == SQLITE_OK) code = sqlite3_step(key_maker);
  if (code != SQLITE_ROW) return session_fail(session, code);
  return cell_from_value(sqlite3_column_value(key_maker, 0), key) || session_out_of_memory(session);
}

/* Each group of the job is a set of texts that tie. */
static void sort_by_keys(Session *session, Job *job, sqlite3_stmt *key_maker,
                         const TextsToRank *texts) {
  Cell row[RANKED_WIDTH] = {[RANKED_ID] = {.type = CELL_INTEGER}};
  for (uint64_t id = 0; texts->next(texts->self, &id, &row[RANKED_TEXT]);) {
    row[RANKED_ID].integer = (int64_t)id;
    if (!make_sort_key(session, key_maker, &row[RANKED_TEXT], &row[RANKED_KEY])) return;
    if (!job_add_row(job, row)) return;
  }
  if (!job_rewind(job, UINT64_MAX)) return;
  for (const Result *sorted = NULL; (sorted = job_next(job));) {
    uint64_t id = (uint64_t)sorted->cells[RANKED_ID].integer;
    if (!texts->accept(texts->self, id, &sorted->cells[RANKED_TEXT], sorted->n > 1)) return;
  }
}

/* A session of its own keeps the inner job to a share of the budget, and out of the counters. */
static void rank_by_keys(Session *session, Collation collation, sqlite3_stmt *key_maker,
                         const TextsToRank *texts) {
  Term by_key = {.column = RANKED_KEY, .collation = collation};
  static const uint32_t carried[] = {RANKED_ID, RANKED_TEXT};
  Shape shape = {.width = RANKED_WIDTH,
                 .keys = &by_key,
                 .key_count = 1,
                 .values = carried,
                 .value_count = COUNT_OF(carried),
                 .partitioning = {.parts = 1}};
  Context *outer = &session->context;
  Session inner;
  session_open(&inner, session->db);
  context_configure(&inner.context, &(RunOptions){.threads = outer->options.threads,
                                                  .memory = side_share(outer),
                                                  .temp = outer->options.temp});
  Job *job = job_new(&inner.context, &shape, &every_row, NULL);
  if (job) sort_by_keys(&inner, job, key_maker, texts);
  job_free(job);
  if (failed(&inner.context) && !failed(outer)) {
    session->code = inner.code;
    fail_as(outer, inner.context.status, "%s", inner.context.message);
  }
  session_close(&inner);
}

/* COLLATE_HOST unless the engine can order the texts itself. */
static Collation engine_collation(Session *session, const char *name) {
  if (!host_collation_is_builtin(session, name)) return COLLATE_HOST;
  return sqlite3_stricmp(name, "nocase") == 0 ? COLLATE_NOCASE : COLLATE_RTRIM;
}

static bool rank_texts(void *self, const char *name, const TextsToRank *texts) {
  Session *session = self;
  Collation collation = engine_collation(session, name);
  sqlite3_stmt *key_maker = collation == COLLATE_HOST ? prepare_key_maker(session->db, name) : NULL;
  if (key_maker)
    rank_by_keys(session, COLLATE_BINARY, key_maker, texts);
  else if (collation != COLLATE_HOST)
    rank_by_keys(session, collation, NULL, texts);
  else
    rank_in_sqlite(session, name, texts);
  sqlite3_finalize(key_maker);
  return !failed(&session->context);
}

bool use_host_collations(Session *session, Shape *shape) {
  static const Collator collator = {compare_in_sqlite, rank_texts};
  session->host.collator = &collator;
  if (!shape_needs_host(shape)) return true;
  Term *terms =
      arena_zeroed(&session->context, &session->arena, shape_term_count(shape) * sizeof *terms);
  if (!terms) return false;
  for (size_t i = 0; i < shape_term_count(shape); i++) {
    terms[i] = *shape_term(shape, i);
    if (terms[i].collation != COLLATE_HOST) continue;
    if (!comparison_for(session, terms[i].host_name)) return false;
    /* A key's part is that of its first spelling, which only ranking finds. */
    bool is_hashed = i < shape->key_count && partitions_by_hash(&shape->partitioning);
    if (!is_hashed) terms[i].collation = engine_collation(session, terms[i].host_name);
  }
  shape->keys = terms;
  shape->orders = terms + shape->key_count;
  return !failed(&session->context);
}
