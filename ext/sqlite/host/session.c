/* Answers the engine's questions to its host, and carries errors between the two. */
#include "sqlite/host/session.h"

#include "base/errand.h"
#include "base/sizes.h"
#include "value/real.h"

#include <stdarg.h>

#define MESSAGE_PREFIX "secsort: "

/* SQLite looks for an interrupt, and calls the progress handler, only as a statement runs. This one
 * runs a thousand instructions, so that a handler which asks to be called rarely still is. */
#define PULSE_SQL                                                                                  \
  "WITH t(x) AS (VALUES (0),(1),(2),(3),(4),(5),(6),(7),(8),(9),(10),(11),(12),(13)) "             \
  "SELECT 1 FROM t AS a, t AS b WHERE a.x + b.x < 0"

static bool host_keep_going(void *self, Context *context) {
  (void)context;
  Session *session = self;
  /* The fault tests make the tiny build ask at every chance, so there it is kept short. */
  const char *sql = SIZE_OR_TINY(1, 0) ? PULSE_SQL : "SELECT 1 WHERE 0";
  if (!session->pulse) session->pulse = session_prepare(session, sql);
  if (!session->pulse) return false;
  int code = sqlite3_step(session->pulse);
  if (code != SQLITE_DONE) session_fail(session, code);
  sqlite3_reset(session->pulse);
  return code == SQLITE_DONE;
}

/* A host that forbids the pragma, or was built without it, has no wish. */
static const char *host_temp_folder(void *self) {
  Session *session = self;
  sqlite3_stmt *pragma = NULL;
  const char *folder = NULL;
  int code = sqlite3_prepare_v2(session->db, "PRAGMA temp_store_directory", -1, &pragma, NULL);
  if (code == SQLITE_OK) code = sqlite3_step(pragma);
  const char *text = code == SQLITE_ROW ? (const char *)sqlite3_column_text(pragma, 0) : NULL;
  if (text) folder = arena_string(&session->context, &session->arena, text, strlen(text));
  if (code == SQLITE_ROW && !text) code = SQLITE_NOMEM;
  if (code == SQLITE_NOMEM || code == SQLITE_INTERRUPT) session_fail(session, code);
  sqlite3_finalize(pragma);
  return folder;
}

/* sqlite3_snprintf works on the stack alone for up to 18 digits. */
static size_t host_format_real(double real, int digit_count, char text[NUMBER_TEXT_MAX]) {
  return strlen(sqlite3_snprintf(NUMBER_TEXT_MAX, text, "%!.*g", digit_count, real));
}

void session_read_settings(Session *session) {
  Host *host = &session->host;
  host->max_length = (size_t)sqlite3_limit(session->db, SQLITE_LIMIT_LENGTH, -1);
  sqlite3_db_config(session->db, SQLITE_DBCONFIG_FP_DIGITS, 0, &host->real_digits);
  host->format_close_real = host->real_digits <= 18 ? host_format_real : NULL;
}

void session_open(Session *session, sqlite3 *db) {
  session->host = (Host){.self = session,
                         .heap_limit = (uint64_t)sqlite3_hard_heap_limit64(-1),
                         .keep_going = host_keep_going,
                         .temp_folder = host_temp_folder,
                         .real_digits = PORTABLE_DIGITS};
  context_init(&session->context, &session->host);
  session->db = db;
  session_read_settings(session);
  session->code = SQLITE_OK;
  session->pulse = NULL;
  session->comparers = NULL;
  session->statements = (Buffer){0};
  session->arena = (Arena){0};
}

void session_renew(Session *session) {
  Context *context = &session->context;
  size_t held = context->held;
  struct Spares *spares = context->spares;
  struct Slab *slabs = context->slabs.newest;
  session_read_settings(session);
  session->host.heap_limit = (uint64_t)sqlite3_hard_heap_limit64(-1);
  context_init(context, &session->host);
  context->spares = spares;
  context->slabs.newest = slabs;
  count_memory(context, (ptrdiff_t)held);
}

void session_forget_statements(Session *session) {
  session->pulse = NULL;
  session->statements.size = 0;
}

void session_rest(Session *session, bool keeps_comparers) {
  if (session->pulse) sqlite3_finalize(session->pulse);
  session->pulse = NULL;
  for (Comparer *each = session->comparers; each && !keeps_comparers; each = each->next)
    sqlite3_finalize(each->statement);
}

void session_close(Session *session) {
  progress_end(&session->context.progress);
  errands_close(&session->context);
  session_rest(session, false);
  for (size_t i = 0; i < ITEM_COUNT(session->statements, sqlite3_stmt *); i++)
    sqlite3_finalize(ITEMS(session->statements, sqlite3_stmt *)[i]);
  buffer_free(&session->context, &session->statements);
  arena_free(&session->context, &session->arena);
  spares_close(&session->context);
}

bool session_out_of_memory(Session *session) {
  return fail_as(&session->context, STATUS_NO_MEMORY, "out of memory");
}

bool session_fail(Session *session, int code) {
  if (failed(&session->context)) return false;
  if ((code & 0xFF) == SQLITE_NOMEM) return session_out_of_memory(session);
  session->code = code;
  const char *message = sqlite3_errmsg(session->db);
  /* A source may itself be a secsort table. */
  if (strncmp(message, MESSAGE_PREFIX, strlen(MESSAGE_PREFIX)) == 0)
    message += strlen(MESSAGE_PREFIX);
  return fail_as(&session->context, code == SQLITE_INTERRUPT ? STATUS_INTERRUPTED : STATUS_ERROR,
                 "%s", message);
}

/* Takes the text, which is NULL if memory ran out. */
static sqlite3_stmt *prepare_text(Session *session, char *sql, bool is_optional) {
  sqlite3_stmt *statement = NULL;
  const char *tail = "";
  int code = sql ? SQLITE_OK : SQLITE_NOMEM;
  if (sql && !failed(&session->context))
    code = sqlite3_prepare_v2(session->db, sql, -1, &statement, &tail);
  bool refused = (code & 0xFF) == SQLITE_ERROR || (code & 0xFF) == SQLITE_AUTH;
  if (code != SQLITE_OK && !(refused && is_optional)) session_fail(session, code);
  if (statement && (*tail || !sqlite3_stmt_readonly(statement))) {
    if (!is_optional) fail(&session->context, "the source must be a single SELECT");
    sqlite3_finalize(statement);
    statement = NULL;
  }
  sqlite3_free(sql);
  return statement;
}

sqlite3_stmt *session_prepare(Session *session, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *sql = sqlite3_vmprintf(format, arguments);
  va_end(arguments);
  return prepare_text(session, sql, false);
}

sqlite3_stmt *session_try(Session *session, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *sql = sqlite3_vmprintf(format, arguments);
  va_end(arguments);
  return prepare_text(session, sql, true);
}

sqlite3_stmt *session_keep(Session *session, sqlite3_stmt *statement) {
  if (statement &&
      buffer_append(&session->context, &session->statements, &statement, sizeof(sqlite3_stmt *)))
    return statement;
  sqlite3_finalize(statement);
  return NULL;
}

bool session_step(Session *session, sqlite3_stmt *statement) {
  int code = statement ? sqlite3_step(statement) : SQLITE_DONE;
  if (code != SQLITE_ROW && code != SQLITE_DONE) session_fail(session, code);
  return code == SQLITE_ROW;
}

const char *session_format(Session *session, const char *format, ...) {
  sqlite3_str *string = sqlite3_str_new(NULL);
  va_list arguments;
  va_start(arguments, format);
  sqlite3_str_vappendf(string, format, arguments);
  va_end(arguments);
  const char *text = session_finish_text(session, string);
  return text ? text : "";
}

const char *session_finish_text(Session *session, sqlite3_str *string) {
  if (sqlite3_str_errcode(string) != SQLITE_OK) session_out_of_memory(session);
  const char *copy = arena_string(&session->context, &session->arena, sqlite3_str_value(string),
                                  (size_t)sqlite3_str_length(string));
  sqlite3_free(sqlite3_str_finish(string));
  return failed(&session->context) ? NULL : copy;
}

const char *session_first_text(Session *session, sqlite3_stmt *statement) {
  const char *text = "";
  if (session_step(session, statement))
    text = session_format(session, "%s", session_column_text(session, statement, 0));
  sqlite3_finalize(statement);
  return failed(&session->context) ? NULL : text;
}

const char *session_column_text(Session *session, sqlite3_stmt *statement, int column) {
  if (sqlite3_column_type(statement, column) == SQLITE_NULL) return "";
  const char *text = (const char *)sqlite3_column_text(statement, column);
  if (!text) session_out_of_memory(session);
  return text ? text : "";
}

const char *const *session_protected_paths(Session *session) {
  int schema_count = 0;
  while (sqlite3_db_name(session->db, schema_count)) schema_count++;
  const char **paths =
      arena_zeroed(&session->context, &session->arena, (size_t)(schema_count + 1) * sizeof *paths);
  const char **next = paths;
  for (int i = 0; paths && i < schema_count; i++) {
    const char *path = sqlite3_db_filename(session->db, sqlite3_db_name(session->db, i));
    if (!path || !*path) continue;
    *next = arena_string(&session->context, &session->arena, path, strlen(path));
    if (!*next++) return NULL;
  }
  return paths;
}

static int session_result_code(Session *session) {
  switch (atomic_load(&session->context.status)) {
  case STATUS_NO_MEMORY: return SQLITE_NOMEM;
  case STATUS_INTERRUPTED: return SQLITE_INTERRUPT;
  case STATUS_TOO_BIG: return SQLITE_TOOBIG;
  default: return session->code ? session->code : SQLITE_ERROR;
  }
}

int session_report(Session *session, char **message) {
  sqlite3_free(*message);
  *message = sqlite3_mprintf(MESSAGE_PREFIX "%s", session->context.message);
  return *message ? session_result_code(session) : SQLITE_NOMEM;
}

void session_report_to_call(Session *session, sqlite3_context *call) {
  char *message = NULL;
  int code = session_report(session, &message);
  if (message) sqlite3_result_error(call, message, -1);
  sqlite3_result_error_code(call, code);
  sqlite3_free(message);
}
