/* Two texts are compared by a prepared statement. Many are ranked by SQLite's own sorter, which
 * calls the collation directly and spills to disk, reading them from a table that we feed. */
#include "sqlite/host/collations.h"

#include "base/names.h"
#include "sqlite/host/arguments.h"
#include "sqlite/host/module.h"

static bool refuse_collation(Session *session, const char *collation) {
  static const char *const built_in[] = {"auto",   "numeric", "natural", "natural_nocase",
                                         "binary", "nocase",  "rtrim"};
  Suggestion suggestion = {.typed = collation};
  NameList known = {0};
  for (size_t i = 0; i < COUNT_OF(built_in); i++) {
    suggestion_offer(&suggestion, built_in[i]);
    name_list_add(&known, built_in[i]);
  }
  if (suggestion.nearest)
    return fail(&session->context, "no such collation '%s'; did you mean %s?", collation,
                suggestion.nearest);
  return fail(&session->context,
              "no such collation '%s'; use %s, or one that the connection has registered",
              collation, known.text);
}

static sqlite3_stmt *prepare_comparison(Session *session, const char *collation) {
  char *sql = sqlite3_mprintf("SELECT CASE WHEN ?1 < ?2 COLLATE \"%w\" THEN -1 ELSE ?1 > ?2 "
                              "COLLATE \"%w\" END WHERE 1 OR ?3",
                              collation, collation);
  sqlite3_stmt *statement = NULL;
  int code = sql ? sqlite3_prepare_v2(session->db, sql, -1, &statement, NULL) : SQLITE_NOMEM;
  sqlite3_free(sql);
  if (sql && sqlite3_extended_errcode(session->db) == SQLITE_ERROR_MISSING_COLLSEQ)
    refuse_collation(session, collation);
  else if (code != SQLITE_OK)
    session_fail(session, code);
  return statement;
}

/* Some hosts finalize every statement of a connection themselves before they close it. A pointer
 * that is bound to the statement tells of its end, whoever brings that about. */
static void lose_comparison(void *comparer) { ((Comparer *)comparer)->statement = NULL; }

sqlite3_stmt *comparison_for(Session *session, const char *collation) {
  Comparer *comparer = session->comparers;
  while (comparer && comparer->collation != collation &&
         strcmp(comparer->collation, collation) != 0)
    comparer = comparer->next;
  if (!comparer) {
    comparer = arena_zeroed(&session->context, &session->arena, sizeof *comparer);
    if (!comparer) return NULL;
    *comparer = (Comparer){.next = session->comparers, .collation = collation};
    session->comparers = comparer;
  }
  if (comparer->statement) return comparer->statement;
  comparer->statement = prepare_comparison(session, collation);
  if (comparer->statement)
    sqlite3_bind_pointer(comparer->statement, 3, comparer, "secsort_comparer", lose_comparison);
  return comparer->statement;
}

bool compare_in_sqlite(void *session, const char *collation, const Cell *a, const Cell *b,
                       int *order) {
  sqlite3_stmt *statement = comparison_for(session, collation);
  if (!statement) return false;
  int code = bind_text_cell(statement, 1, a);
  if (code == SQLITE_OK) code = bind_text_cell(statement, 2, b);
  if (code == SQLITE_OK) code = sqlite3_step(statement);
  bool compared = code == SQLITE_ROW || session_fail(session, code);
  *order = compared ? sqlite3_column_int(statement, 0) : 0;
  sqlite3_reset(statement);
  return compared;
}

static int order_of_texts(Session *session, const char *collation, const char *a, const char *b) {
  Cell first = text_cell(a, strlen(a)), second = text_cell(b, strlen(b));
  int order = 0;
  compare_in_sqlite(session, collation, &first, &second, &order);
  return order;
}

/* A host replaces these to follow a language: to fold more letters, or to pass over accents, blanks
 * or punctuation. SQLite's own put each of these pairs in the order of their bytes. */
bool host_collation_is_builtin(Session *session, const char *collation) {
  static const char *const rising[][2] = {{"É", "é"},   {"Ж", "ж"},     {"Σ", "σ"},    {"i", "İ"},
                                          {"ss", "ß"},  {"z", "é"},     {"a", "ａ"},   {"10", "9"},
                                          {"01", "1"},  {"_", "a"},     {"a-b", "ab"}, {" a", "a"},
                                          {"a", "a\t"}, {"a  b", "a b"}};
  bool folds = sqlite3_stricmp(collation, "NOCASE") == 0;
  if (!folds && sqlite3_stricmp(collation, "RTRIM") != 0) return false;
  bool agrees = order_of_texts(session, collation, "A", "a") == (folds ? 0 : -1) &&
                order_of_texts(session, collation, "a", "a ") == (folds ? -1 : 0) &&
                order_of_texts(session, collation, "Z", "_") == (folds ? 1 : -1);
  /* And only SQLite's own NOCASE stops at a NUL. */
  Cell with_nul[] = {text_cell("a\0b", 3), text_cell("a\0c", 3)};
  int order = 0;
  compare_in_sqlite(session, collation, &with_nul[0], &with_nul[1], &order);
  agrees = agrees && order == (folds ? 0 : -1);
  for (size_t i = 0; agrees && i < COUNT_OF(rising); i++)
    agrees = order_of_texts(session, collation, rising[i][0], rising[i][1]) == -1;
  return agrees;
}

/* What the table below reads. It comes as a bound pointer, which no other SQL can supply. */
typedef struct {
  Context *context;
  const TextsToRank *texts;
} TextFeed;

#define TEXT_FEED_TYPE "secsort_text_feed"

static bool return_sorted_texts(Session *session, sqlite3_stmt *sorted, const char *collation,
                                const TextsToRank *texts, Buffer *previous) {
  Context *context = &session->context;
  int code = SQLITE_OK;
  while ((code = sqlite3_step(sorted)) == SQLITE_ROW) {
    const uint8_t *bytes = sqlite3_column_text(sorted, 1);
    if (!bytes) return session_out_of_memory(session);
    Cell text = text_cell(bytes, (uint64_t)sqlite3_column_bytes(sorted, 1));
    Cell before = text_cell(previous->bytes, previous->size);
    int order = 1;
    if (before.bytes && !compare_in_sqlite(session, collation, &before, &text, &order))
      return false;
    previous->size = 0;
    if (!buffer_append(context, previous, text.bytes, text.size)) return false;
    text.bytes = previous->bytes; /* which has slack after it */
    if (!texts->accept(texts->self, (uint64_t)sqlite3_column_int64(sorted, 0), &text, order == 0))
      return false;
  }
  return code == SQLITE_DONE || session_fail(session, code);
}

bool rank_in_sqlite(Session *session, const char *collation, const TextsToRank *texts) {
  Context *context = &session->context;
  /* Under `temp`, no table of a stranger's database can stand in for ours. */
  sqlite3_stmt *sorted = session_prepare(
      session, "SELECT id, text FROM temp." TEXTS_TABLE "(?1) ORDER BY text COLLATE \"%w\", id",
      collation);
  if (!sorted) return false;
  TextFeed feed = {context, texts};
  sqlite3_bind_pointer(sorted, 1, &feed, TEXT_FEED_TYPE, NULL);
  Buffer previous = {0};
  bool ranked = return_sorted_texts(session, sorted, collation, texts, &previous);
  buffer_free(context, &previous);
  sqlite3_finalize(sorted);
  return ranked;
}

enum { TEXTS_ID, TEXTS_TEXT, TEXTS_FEED };

typedef struct {
  Cursor at;
  const TextFeed *feed;
  Cell text;
} TextsCursor;

static int texts_connect(sqlite3 *db, void *connection, int argc, const char *const *argv,
                         sqlite3_vtab **table, char **error) {
  (void)db, (void)argc, (void)argv;
  return module_connect_function(connection, "id, text, feed HIDDEN", sizeof(TextsCursor), table,
                                 error);
}

static int texts_best_index(sqlite3_vtab *table, sqlite3_index_info *index) {
  (void)table;
  return plan_arguments(index, TEXTS_FEED, 1);
}

static int texts_next(sqlite3_vtab_cursor *base) {
  TextsCursor *cursor = (TextsCursor *)base;
  const TextFeed *feed = cursor->feed;
  uint64_t id = 0;
  cursor->at.has_row = feed && feed->texts->next(feed->texts->self, &id, &cursor->text);
  cursor->at.rowid = (sqlite3_int64)id;
  return feed && failed(feed->context) ? SQLITE_ERROR : SQLITE_OK;
}

static int texts_filter(sqlite3_vtab_cursor *base, int given, const char *plan, int argc,
                        sqlite3_value **argv) {
  (void)given, (void)plan;
  ((TextsCursor *)base)->feed = argc ? sqlite3_value_pointer(argv[0], TEXT_FEED_TYPE) : NULL;
  return texts_next(base);
}

static int texts_column(sqlite3_vtab_cursor *base, sqlite3_context *call, int column) {
  const TextsCursor *cursor = (TextsCursor *)base;
  if (column == TEXTS_ID) sqlite3_result_int64(call, cursor->at.rowid);
  if (column == TEXTS_TEXT) result_cell(call, &cursor->text);
  return SQLITE_OK;
}

const sqlite3_module texts_table_module = {
    .xConnect = texts_connect,
    .xBestIndex = texts_best_index,
    MODULE_DEFAULTS(module_free_table),
    .xClose = module_free_cursor,
    .xFilter = texts_filter,
    .xNext = texts_next,
    .xColumn = texts_column,
};
