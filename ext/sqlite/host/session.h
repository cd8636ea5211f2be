/* What one job needs of its connection: a Context, the Host that answers the engine, statements,
 * and the way that a failure goes back to SQLite. */
#pragma once

#include "base/memory.h"
#include "sqlite/host/api.h"

/* Compares two texts under a collation of the host's. */
typedef struct Comparer {
  struct Comparer *next;
  const char *collation;   /* the plan's, which lasts while the statement is in use */
  sqlite3_stmt *statement; /* NULL once anyone has finalized it */
} Comparer;

/* Must not move while it is open. */
typedef struct {
  Context context;
  Host host;
  sqlite3 *db;
  int code;            /* SQLite's own, if the failure was SQLite's; else 0 */
  sqlite3_stmt *pulse; /* notices interrupts */
  Comparer *comparers; /* one for each host collation in use */
  Buffer statements;   /* that session_keep was given */
  Arena arena;         /* for whatever lasts as long as the session */
} Session;

/* Cannot fail. Call context_configure once the options are known. */
void session_open(Session *session, sqlite3 *db);
void session_close(Session *session);

/* Readies a session that has not failed, and runs no job, for another statement. Call
 * context_configure again. */
void session_renew(Session *session);

/* The part of that which costs little: the longest text, and the digits of a REAL. */
void session_read_settings(Session *session);

/* Finalizes the statements that the session prepares again when it needs them. */
void session_rest(Session *session, bool keeps_comparers);

/* For a session whose statements the host has finalized itself. */
void session_forget_statements(Session *session);

/* Fails the context with the connection's error, which had this code. Returns false. */
bool session_fail(Session *session, int code);
bool session_out_of_memory(Session *session);

/* Prepares one statement that only reads, from a format as sqlite3_mprintf takes it. */
sqlite3_stmt *session_prepare(Session *session, const char *format, ...);

/* The same for a statement that a job can do without. If SQLite or the host's authorizer refuses
 * it, the result is NULL and the context has not failed. */
sqlite3_stmt *session_try(Session *session, const char *format, ...);

/* Returns the statement, which the session now finalizes. Accepts NULL, and is NULL on failure. */
sqlite3_stmt *session_keep(Session *session, sqlite3_stmt *statement);

/* Whether a row came. Accepts NULL. */
bool session_step(Session *session, sqlite3_stmt *statement);

/* A cell of the statement's row, until it moves on. Empty for NULL, and on failure. */
const char *session_column_text(Session *session, sqlite3_stmt *statement, int column);

/* As sqlite3_mprintf, but the text lasts as long as the session. Empty on failure. */
const char *session_format(Session *session, const char *format, ...);

/* Frees the string, and returns a copy that lasts as long as the session. NULL on failure. */
const char *session_finish_text(Session *session, sqlite3_str *string);

/* Runs and finalizes a statement, which may be NULL. Returns such a copy of its
 * first cell: empty if there is none, and NULL on failure. */
const char *session_first_text(Session *session, sqlite3_stmt *statement);

/* The connection's database files, NULL-terminated, for the reader and the destination to refuse.
 * They last as long as the session. NULL on failure. */
const char *const *session_protected_paths(Session *session);

/* Each hands the failure to SQLite as one line that starts with "secsort: ". The first replaces
 * `*message`, such as a table's zErrMsg, and returns the result code. */
int session_report(Session *session, char **message);
void session_report_to_call(Session *session, sqlite3_context *call);
