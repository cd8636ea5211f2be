/* Which call of which statement an aggregate is serving. SQLite does not say, and gives no sign
 * when a statement ends. But a call keeps its addresses while its statement lives, and that
 * statement is one of those that the connection is running. */
#pragma once

#include "sqlite/host/session.h"

/* Zero-initialised is empty. Its memory is the session's. */
typedef struct {
  const void *call, *argument; /* only compared */
  struct RunningStatement *statements;
} RunningCall;

/* Starts at NULL, and ends there. */
sqlite3_stmt *next_running_statement(sqlite3 *db, sqlite3_stmt *statement);

bool running_call_note(Session *session, RunningCall *running, sqlite3_context *call,
                       sqlite3_value **argv);

static inline bool running_call_matches(const RunningCall *running, sqlite3_context *call,
                                        sqlite3_value **argv) {
  return running->call == call && running->argument == argv[0];
}

/* Whether the statements that were running when it was noted are running now, unchanged. */
bool running_call_goes_on(const RunningCall *running, sqlite3 *db);
