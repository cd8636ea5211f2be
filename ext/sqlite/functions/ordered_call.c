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
#include "sqlite/functions/call_site.h"
#include "sqlite/host/sql_text.h"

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
  bool writes;
  Buffer stored; /* StoredSql */
  Arena arena;
} CallSearch;

typedef struct {
  const char *at, *end;
  size_t size; /* 0 at the end */
} SqlToken;

static bool is_name_byte(uint8_t byte) {
  return is_letter(byte) || is_digit(byte) || byte == '_' || byte == '$' || byte >= 0x80;
}

/* A token is a word, a quoted text or name, or any other single byte. */
static SqlToken token_after(SqlToken token) {
  token.at = past_blanks_and_comments(token.at + token.size);
  token.size = quoted_size(token.at, (size_t)(token.end - token.at));
  if (token.size || !*token.at) return token;
  while (is_name_byte((uint8_t)token.at[token.size])) token.size++;
  token.size = greater(token.size, 1);
  return token;
}

/* The token's text without quotes, which may be compared until the search ends. */
static const char *unquoted_token(CallSearch *search, SqlToken token) {
  char *text = arena_string(&search->session->context, &search->arena, token.at, token.size);
  if (text && token.size > 1 && is_opening_quote(*text)) unquote(text, text, token.size);
  return text ? text : "";
}

/* Whether the options that start at this token are plainly other than the running call's. */
static bool are_other_options(CallSearch *search, SqlToken token) {
  SqlToken next = token_after(token);
  bool is_literal = *token.at == '\'' && (*next.at == ')' || is_word(next.at, next.size, "order"));
  return is_literal && strcmp(unquoted_token(search, token), search->options) != 0;
}

/* `token` is the call's opening parenthesis. */
static void count_call(CallSearch *search, SqlToken token) {
  int argument_count = 1;
  for (size_t depth = 1; depth && (token = token_after(token)).size;) {
    depth += *token.at == '(';
    depth -= *token.at == ')';
    if (depth > 1) continue;
    if (is_word(token.at, token.size, "order")) break;
    if (*token.at != ',') continue;
    argument_count++;
    if (are_other_options(search, token_after(token))) return;
  }
  if (argument_count != search->argument_count) return;
  search->ordered += *token.at != ')';
  search->unordered += *token.at == ')';
}

static void reach_stored_sql(CallSearch *search, const char *name) {
  for (size_t i = 0; i < ITEM_COUNT(search->stored, StoredSql); i++) {
    StoredSql *stored = ITEMS(search->stored, StoredSql) + i;
    if (search->writes || !stored->is_trigger)
      stored->is_reached |= sqlite3_stricmp(stored->name, name) == 0;
  }
}

static void search_sql(CallSearch *search, const char *sql) {
  SqlToken token = {.at = sql, .end = sql + strlen(sql)};
  while ((token = token_after(token)).size) {
    size_t quote = token.size > 1 && is_opening_quote(*token.at);
    if (!quote && (!is_name_byte((uint8_t)*token.at) || is_digit(*token.at))) continue;
    bool is_ours = is_word(token.at + quote, token.size - 2 * quote, "secsort_group");
    if (is_ours && *token_after(token).at == '(') count_call(search, token_after(token));
    if (search->stored.size) reach_stored_sql(search, unquoted_token(search, token));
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
  for (size_t i = 0; i < ITEM_COUNT(search->stored, StoredSql); i++) {
    StoredSql *stored = ITEMS(search->stored, StoredSql) + i;
    stored->is_reached |= thorough && search->writes && stored->is_trigger;
    if (!stored->is_reached || stored->is_searched) continue;
    stored->is_searched = true;
    search_sql(search, stored->sql);
    i = SIZE_MAX; /* it may have reached an earlier one */
  }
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
