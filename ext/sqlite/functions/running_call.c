/* A statement that was noted may be gone, so it is only ever looked for among the connection's. A
 * new one may have its address, so the text is compared too. */
#include "sqlite/functions/running_call.h"

typedef struct RunningStatement {
  struct RunningStatement *next;
  const sqlite3_stmt *address;
  int preparations; /* SQLite prepares it again after a change of schema or of a collation */
  char sql[];
} RunningStatement;

sqlite3_stmt *next_running_statement(sqlite3 *db, sqlite3_stmt *statement) {
  do statement = sqlite3_next_stmt(db, statement);
  while (statement && !(sqlite3_stmt_busy(statement) && sqlite3_sql(statement)));
  return statement;
}

static int preparations_of(sqlite3_stmt *statement) {
  return sqlite3_stmt_status(statement, SQLITE_STMTSTATUS_REPREPARE, false);
}

bool running_call_note(Session *session, RunningCall *running, sqlite3_context *call,
                       sqlite3_value **argv) {
  *running = (RunningCall){.call = call, .argument = argv[0]};
  RunningStatement **last = &running->statements;
  for (sqlite3_stmt *each = NULL; (each = next_running_statement(session->db, each));) {
    size_t size = strlen(sqlite3_sql(each)) + 1;
    RunningStatement *noted =
        arena_zeroed(&session->context, &session->arena, sizeof *noted + size);
    if (!noted) return false;
    *noted = (RunningStatement){.address = each, .preparations = preparations_of(each)};
    memcpy(noted->sql, sqlite3_sql(each), size);
    *last = noted;
    last = &noted->next;
  }
  return true;
}

bool running_call_goes_on(const RunningCall *running, sqlite3 *db) {
  sqlite3_stmt *each = NULL;
  for (const RunningStatement *noted = running->statements; noted; noted = noted->next) {
    each = next_running_statement(db, each);
    if (each != noted->address || preparations_of(each) != noted->preparations ||
        strcmp(sqlite3_sql(each), noted->sql) != 0)
      return false;
  }
  return true;
}
