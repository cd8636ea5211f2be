/* Which call of which statement an aggregate is serving. SQLite does not say, and gives no sign
 * when a statement ends. But a call keeps its addresses while its statement lives, and that
 * statement is one of those that the connection is running. */
#pragma once

#include "sqlite/host/session.h"

/* Zero-initialised is empty. Its memory is the session's. */
typedef struct {
  const void *call, *argument; /* only compared */
  struct RunningStatement *statements;
} CallSite;

/* Starts at NULL, and ends there. */
sqlite3_stmt *next_running_statement(sqlite3 *db, sqlite3_stmt *statement);

bool call_site_note(Session *session, CallSite *site, sqlite3_context *call, sqlite3_value **argv);

static inline bool call_site_matches(const CallSite *site, sqlite3_context *call,
                                     sqlite3_value **argv) {
  return site->call == call && site->argument == argv[0];
}

/* Whether the statements that were running when it was noted are running now, unchanged. */
bool call_site_is_running(const CallSite *site, sqlite3 *db);
