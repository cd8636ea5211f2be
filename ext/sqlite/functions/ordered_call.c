/* From 3.44, SQLite sorts the rows of an aggregate that has ORDER BY, and passes them on with no
 * sign that it did. So the clause is looked for in the SQL itself: that of the running statements,
 * and of the views and triggers that they reach.
 *
 * Only calls that could be this one count: those with as many arguments, and not with other
 * options. In `SELECT secsort_group(a ORDER BY b), secsort_group(c, 'desc')` each call finds only
 * itself. Without the 'desc' both would find both, and since those differ, the statement is
 * refused. */
#include "sqlite/functions/ordered_call.h"

#include "base/names.h"
#include "expr/tokens.h"
#include "sqlite/functions/running_call.h"

enum { FIRST_WITH_ORDERED_CALLS = 3044000 };

/* A view, or a trigger, which goes by the name of its table. */
typedef struct {
  const char *name, *sql;
  bool is_trigger, is_reached, is_searched;
} StoredSql;

typedef struct {
  Session *session;
  int argument_count;
  const char *options;
  size_t ordered, unordered; /* calls found */
  const char *end;           /* of the SQL that is being searched */
  bool writes;
  Buffer stored; /* StoredSql */
  Arena arena;
} CallSearch;

static Token token_after(const CallSearch *search, Token token) {
  return next_token(token.text + token.size, search->end, true);
}

/* It lasts until the search ends. */
static const char *unquoted_token(CallSearch *search, Token token) {
  const char *text = token_text(&search->session->context, &search->arena, token);
  return text ? text : "";
}

/* Whether the options that start at this token are plainly other than the running call's. */
static bool are_other_options(CallSearch *search, Token token) {
  Token next = token_after(search, token);
  bool is_literal = token.kind == TOKEN_STRING && (token_is(next, ")") || token_is(next, "order"));
  return is_literal && strcmp(unquoted_token(search, token), search->options) != 0;
}

/* `token` is the call's opening parenthesis. */
static void count_call(CallSearch *search, Token token) {
  int argument_count = 1;
  for (size_t depth = 1; depth && (token = token_after(search, token)).size;) {
    depth += token_is(token, "(");
    depth -= token_is(token, ")");
    if (depth > 1) continue;
    if (token_is(token, "order")) break;
    if (!token_is(token, ",")) continue;
    argument_count++;
    if (are_other_options(search, token_after(search, token))) return;
  }
  if (argument_count != search->argument_count) return;
  if (token_is(token, "order"))
    search->ordered++;
  else
    search->unordered++;
}

static void reach_stored_sql(CallSearch *search, const char *name) {
  for (size_t i = 0; i < ITEM_COUNT(search->stored, StoredSql); i++) {
    StoredSql *stored = ITEMS(search->stored, StoredSql) + i;
    if (search->writes || !stored->is_trigger)
      stored->is_reached |= sqlite3_stricmp(stored->name, name) == 0;
  }
}

static void search_sql(CallSearch *search, const char *sql) {
  search->end = sql + strlen(sql);
  for (Token token = {.text = sql}; (token = token_after(search, token)).size;) {
    bool is_quoted = token.kind == TOKEN_QUOTED_NAME || token.kind == TOKEN_STRING;
    if (!is_quoted && token.kind != TOKEN_WORD) continue;
    if (search->stored.size) reach_stored_sql(search, unquoted_token(search, token));
    if (!is_word(token.text + is_quoted, token.size - (is_quoted ? 2 : 0), "secsort_group"))
      continue;
    Token next = token_after(search, token);
    if (token_is(next, "(")) count_call(search, next);
  }
}

/* Returns whether any of the database's views or triggers names secsort_group. */
static bool load_stored_sql(CallSearch *search, const char *database) {
  Session *session = search->session;
  Context *context = &session->context;
  sqlite3_stmt *objects = session_try(session,
                                      "SELECT tbl_name, sql, type = 'trigger' FROM "
                                      "\"%w\".sqlite_schema WHERE type IN ('view', 'trigger')",
                                      database);
  bool names_ours = false;
  while (session_step(session, objects)) {
    const char *name = session_column_text(session, objects, 0);
    const char *sql = session_column_text(session, objects, 1);
    StoredSql stored = {.name = arena_string(context, &search->arena, name, strlen(name)),
                        .sql = arena_string(context, &search->arena, sql, strlen(sql)),
                        .is_trigger = sqlite3_column_int(objects, 2)};
    if (failed(context) || !buffer_append(context, &search->stored, &stored, sizeof stored)) break;
    names_ours |= sqlite3_strlike("%secsort_group%", sql, 0) == 0;
  }
  sqlite3_finalize(objects);
  return names_ours;
}

/* One that has not been searched, and now counts as searched. */
static StoredSql *next_reached_sql(CallSearch *search, bool all_triggers) {
  for (size_t i = 0; i < ITEM_COUNT(search->stored, StoredSql); i++) {
    StoredSql *stored = ITEMS(search->stored, StoredSql) + i;
    bool is_reached = stored->is_reached || (all_triggers && stored->is_trigger);
    if (!is_reached || stored->is_searched) continue;
    stored->is_searched = true;
    return stored;
  }
  return NULL;
}

/* To read a database that no statement is using would lock it. So those come in only for a
 * `thorough` search, with the triggers that no SQL leads to but a foreign key may. */
static void search_for_calls(CallSearch *search, bool thorough) {
  sqlite3 *db = search->session->db;
  bool names_ours = false;
  const char *database = NULL;
  for (int i = 0; (database = sqlite3_db_name(db, i)); i++) {
    bool is_open_temp = i == 1 && sqlite3_db_filename(db, database);
    if (is_open_temp || (thorough && i != 1) || sqlite3_txn_state(db, database) > SQLITE_TXN_NONE)
      names_ours |= load_stored_sql(search, database);
  }
  if (!names_ours) search->stored.size = 0;
  for (sqlite3_stmt *each = NULL; (each = next_running_statement(db, each));) {
    search->writes |= !sqlite3_stmt_readonly(each);
    search_sql(search, sqlite3_sql(each));
  }
  for (StoredSql *stored; (stored = next_reached_sql(search, thorough && search->writes));)
    search_sql(search, stored->sql);
  search->stored.size = 0;
}

bool find_order_by(Session *session, int argument_count, const char *options, bool *is_ordered) {
  *is_ordered = false;
  if (sqlite3_libversion_number() < FIRST_WITH_ORDERED_CALLS) return true;
  Context *context = &session->context;
  CallSearch search = {.session = session, .argument_count = argument_count, .options = options};
  search_for_calls(&search, false);
  if (!search.ordered && !search.unordered) search_for_calls(&search, true);
  buffer_free(context, &search.stored);
  arena_free(context, &search.arena);
  *is_ordered = search.ordered > 0;
  if (!search.ordered || !search.unordered) return !failed(context);
  return fail(
      context,
      "two calls of secsort_group differ only in ORDER BY, which SQLite does not show it; write "
      "secsort_group(value, '', sort_key), or secsort_group(value, 'order=()' ORDER BY sort_key)");
}
