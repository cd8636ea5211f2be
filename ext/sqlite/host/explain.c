/* Reads the rows of EXPLAIN and of EXPLAIN QUERY PLAN. */
#include "sqlite/host/explain.h"

enum { PLAN_DETAIL = 3 };
enum { PROGRAM_ADDRESS, PROGRAM_OPCODE, PROGRAM_P1, PROGRAM_P2, PROGRAM_P3, PROGRAM_P4 };

/* A search shows as "SEARCH s USING INDEX i (k=? AND at>?)". */
IndexUse explain_index_use(Session *session, const char *sql) {
  sqlite3_stmt *plan = session_try(session, "EXPLAIN QUERY PLAN %s", sql);
  IndexUse use = {.terms = plan ? 0 : -1};
  while (session_step(session, plan)) {
    const char *detail = session_column_text(session, plan, PLAN_DETAIL);
    use.fetches |= strstr(detail, " USING INDEX ") != NULL;
    use.sorts |= strstr(detail, "TEMP B-TREE") != NULL;
    if (strncmp(detail, "SEARCH ", strlen("SEARCH ")) != 0 || strstr(detail, " AUTOMATIC "))
      continue;
    for (const char *at = strrchr(detail, '('); at && *at; at++) use.terms += *at == '?';
  }
  sqlite3_finalize(plan);
  return use;
}

static bool opcode_is(Session *session, sqlite3_stmt *program, const char *opcode) {
  return strcmp(session_column_text(session, program, PROGRAM_OPCODE), opcode) == 0;
}

bool explain_opens_stored_table(Session *session, const char *table) {
  sqlite3_stmt *program = session_try(session, "EXPLAIN SELECT 1 FROM %s", table);
  bool opens = false;
  while (!opens && session_step(session, program)) opens = opcode_is(session, program, "OpenRead");
  sqlite3_finalize(program);
  return opens;
}

/* A host may have left the pragma out, or may forbid it. */
bool function_is_deterministic(Session *session, const char *name, size_t size) {
  sqlite3_stmt *flag = session_try(session,
                                   "SELECT min(flags & %d) FROM temp.pragma_function_list "
                                   "WHERE name = '%.*q' COLLATE NOCASE AND type = 's'",
                                   SQLITE_DETERMINISTIC, (int)size, name);
  int code = flag ? sqlite3_step(flag) : SQLITE_ERROR;
  bool deterministic = code == SQLITE_ROW && sqlite3_column_int(flag, 0);
  if (code == SQLITE_NOMEM || code == SQLITE_INTERRUPT) session_fail(session, code);
  sqlite3_finalize(flag);
  return deterministic;
}

/* A call shows as "name(2)". */
static bool calls_deterministic_function(Session *session, const char *call) {
  const char *parenthesis = strrchr(call, '(');
  return parenthesis && function_is_deterministic(session, call, (size_t)(parenthesis - call));
}

/* An aggregate such as group_concat or sum may depend on the order of its rows. */
bool explain_is_repeatable(Session *session, const char *sql) {
  sqlite3_stmt *program = session_try(session, "EXPLAIN %s", sql);
  bool repeatable = true, understood = false;
  while (repeatable && session_step(session, program)) {
    understood |= opcode_is(session, program, "OpenRead");
    if (opcode_is(session, program, "Function"))
      repeatable =
          calls_deterministic_function(session, session_column_text(session, program, PROGRAM_P4));
    if (opcode_is(session, program, "AggStep") || opcode_is(session, program, "VOpen"))
      repeatable = false;
  }
  sqlite3_finalize(program);
  return repeatable && understood;
}

/* What has been seen of a program whose loop reads:
 *
 *   Variable 1 4;  Column 0 2 5;  RealAffinity 5;  Rowid 0 6;  AggStep 0 4;  Next
 *
 * That puts the parameter in register 4, and the arguments in the registers after it. */
typedef struct {
  StoredTable table;
  LeafFormat *format;
  enum { SCAN_UNOPENED, SCAN_OPENED, SCAN_IN_LOOP, SCAN_HAS_CALLED, SCAN_ENDED } stage;
  int first_register, column_count;
  int last_field; /* that the instruction before read, or NO_COLUMN */
} PlainScan;

static bool scan_advances(PlainScan *scan, unsigned from) { return scan->stage++ == from; }

static bool takes_next_argument(PlainScan *scan, int register_number) {
  if (!scan->column_count) scan->first_register = register_number;
  return scan->stage == SCAN_IN_LOOP &&
         register_number == scan->first_register + scan->column_count++;
}

static bool note_stored_field(Session *session, PlainScan *scan, int index, bool has_default) {
  Buffer *fields = &scan->format->fields;
  StoredField unwanted = {.column = NO_COLUMN};
  while (ITEM_COUNT(*fields, StoredField) <= (size_t)index)
    if (!buffer_append(&session->context, fields, &unwanted, sizeof unwanted)) return false;
  StoredField *field = ITEMS(*fields, StoredField) + index;
  if (field->column != NO_COLUMN) return false;
  *field = (StoredField){.column = scan->column_count - 1, .has_default = has_default};
  scan->format->has_defaults |= has_default;
  scan->last_field = index;
  return true;
}

static bool changes_no_row(const char *opcode) {
  static const char *const harmless[] = {"Init",     "Transaction", "TableLock", "Goto", "Null",
                                         "AggFinal", "Copy",        "ResultRow", "Halt"};
  for (size_t i = 0; i < COUNT_OF(harmless); i++)
    if (strcmp(opcode, harmless[i]) == 0) return true;
  return false;
}

/* False for an instruction that a plain scan does not have here. */
static bool follow_plain_scan(Session *session, sqlite3_stmt *program, PlainScan *scan) {
  const char *opcode = session_column_text(session, program, PROGRAM_OPCODE);
  int p1 = sqlite3_column_int(program, PROGRAM_P1), p2 = sqlite3_column_int(program, PROGRAM_P2);
  int p3 = sqlite3_column_int(program, PROGRAM_P3), last_field = scan->last_field;
  bool has_p4 = sqlite3_column_type(program, PROGRAM_P4) != SQLITE_NULL;
  scan->last_field = NO_COLUMN;
  if (strcmp(opcode, "OpenRead") == 0) {
    scan->table = (StoredTable){p3, (uint32_t)p2};
    return scan_advances(scan, SCAN_UNOPENED);
  }
  if (strcmp(opcode, "Rewind") == 0) return scan_advances(scan, SCAN_OPENED);
  if (strcmp(opcode, "Column") == 0)
    return takes_next_argument(scan, p3) && note_stored_field(session, scan, p2, has_p4);
  if (strcmp(opcode, "RealAffinity") == 0 && last_field != NO_COLUMN) {
    ITEMS(scan->format->fields, StoredField)[last_field].is_real = true;
    return p1 == scan->first_register + scan->column_count - 1;
  }
  if (strcmp(opcode, "Rowid") == 0 && scan->format->rowid_column == NO_COLUMN) {
    scan->format->rowid_column = scan->column_count;
    return takes_next_argument(scan, p2);
  }
  if (strcmp(opcode, "AggStep") == 0)
    return scan_advances(scan, SCAN_IN_LOOP) && p2 + 1 == scan->first_register;
  if (strcmp(opcode, "Next") == 0) return scan_advances(scan, SCAN_HAS_CALLED);
  if (strcmp(opcode, "Variable") == 0) return !scan->column_count || scan->stage == SCAN_ENDED;
  if (strcmp(opcode, "Explain") == 0 || strcmp(opcode, "Noop") == 0) return true;
  return scan->stage != SCAN_IN_LOOP && changes_no_row(opcode);
}

bool explain_plain_scan(Session *session, const char *sql, size_t width, StoredTable *table,
                        LeafFormat *format) {
  sqlite3_stmt *program = session_try(session, "EXPLAIN %s", sql);
  PlainScan scan = {.format = format, .last_field = NO_COLUMN};
  format->fields.size = 0;
  format->rowid_column = NO_COLUMN;
  format->has_defaults = false;
  bool is_plain = buffer_reserve(&session->context, &format->fields, 0);
  while (is_plain && session_step(session, program))
    is_plain = follow_plain_scan(session, program, &scan);
  sqlite3_finalize(program);
  *table = scan.table;
  return is_plain && !failed(&session->context) && scan.stage == SCAN_ENDED &&
         (size_t)scan.column_count == width;
}

static sqlite3_stmt *next_running_writer(sqlite3 *db, sqlite3_stmt *after) {
  sqlite3_stmt *next = sqlite3_next_stmt(db, after);
  while (next && (!sqlite3_stmt_busy(next) || sqlite3_stmt_readonly(next)))
    next = sqlite3_next_stmt(db, next);
  return next;
}

bool writer_is_running(sqlite3 *db) {
  return sqlite3_txn_state(db, NULL) == SQLITE_TXN_WRITE && next_running_writer(db, NULL);
}

/* A table or an index, as its database and root page. */
static uint64_t tree_of(sqlite3_stmt *program, int database_column, int root_column) {
  return (uint64_t)sqlite3_column_int(program, database_column) << 32 |
         (uint32_t)sqlite3_column_int(program, root_column);
}

static bool is_listed_tree(const Buffer *trees, uint64_t tree) {
  for (size_t i = 0; i < ITEM_COUNT(*trees, uint64_t); i++)
    if (ITEMS(*trees, uint64_t)[i] == tree) return true;
  return false;
}

/* What one program does. A statement's comes first, and then one for each trigger. */
typedef struct {
  bool scans_virtual_table, writes, fires_triggers;
} ProgramEffects;

/* A cursor ends with its program. So a trigger may read what its statement changes, as each firing
 * is a new scan, and any program may write elsewhere. */
static bool writer_may_change(Session *session, const char *sql, const Buffer *trees) {
  sqlite3_stmt *program = NULL;
  char *explained = sql ? sqlite3_mprintf("EXPLAIN %s", sql) : NULL;
  if (explained) sqlite3_prepare_v2(session->db, explained, -1, &program, NULL);
  sqlite3_free(explained);
  ProgramEffects effects = {0};
  bool understood = false, in_trigger = false, trigger_writes = false, scanner_fires = false;
  bool may_change = false;
  while (session_step(session, program)) {
    if (sqlite3_column_int(program, PROGRAM_ADDRESS) == 0 && understood) {
      effects = (ProgramEffects){0};
      in_trigger = true;
    }
    bool opens = opcode_is(session, program, "OpenWrite");
    understood |= opcode_is(session, program, "Transaction");
    effects.writes |= opens && is_listed_tree(trees, tree_of(program, PROGRAM_P3, PROGRAM_P2));
    effects.writes |= opcode_is(session, program, "Clear") &&
                      is_listed_tree(trees, tree_of(program, PROGRAM_P2, PROGRAM_P1));
    effects.writes |= opcode_is(session, program, "VUpdate"); /* FTS5, for one, writes tables */
    effects.scans_virtual_table |= opcode_is(session, program, "VFilter");
    effects.fires_triggers |= opcode_is(session, program, "Program");
    trigger_writes |= in_trigger && effects.writes;
    scanner_fires |= effects.scans_virtual_table && effects.fires_triggers;
    may_change |= effects.scans_virtual_table && effects.writes;
  }
  sqlite3_finalize(program);
  return !understood || may_change || (scanner_fires && trigger_writes);
}

bool writers_may_change(Session *session, const char *sql) {
  Buffer trees = {0};
  sqlite3_stmt *program = session_try(session, "EXPLAIN %s", sql);
  while (session_step(session, program)) {
    uint64_t tree = tree_of(program, PROGRAM_P3, PROGRAM_P2);
    if (opcode_is(session, program, "OpenRead") || opcode_is(session, program, "ReopenIdx"))
      buffer_append(&session->context, &trees, &tree, sizeof tree);
  }
  sqlite3_finalize(program);
  bool may_change = !trees.size;
  sqlite3_stmt *writer = next_running_writer(session->db, NULL);
  for (; writer && !may_change; writer = next_running_writer(session->db, writer))
    may_change = writer_may_change(session, sqlite3_sql(writer), &trees);
  buffer_free(&session->context, &trees);
  return may_change;
}

#define WORD_OR "*[^a-zA-Z0-9_][oO][rR][^a-zA-Z0-9_]*"

/* A column's own collation counts only beside an OR: SQLite may turn `a = key OR b = key` into an
 * IN, and forget that each comparison had the collation of its left side. */
bool running_sql_may_collate(Session *session) {
  sqlite3 *db = session->db;
  bool has_or = false;
  for (sqlite3_stmt *each = sqlite3_next_stmt(db, NULL); each; each = sqlite3_next_stmt(db, each)) {
    if (!sqlite3_stmt_busy(each)) continue;
    const char *sql = sqlite3_sql(each);
    if (!sql || sqlite3_strlike("%collate%", sql, 0) == 0) return true;
    has_or |= sqlite3_strglob(WORD_OR, sql) == 0;
  }
  bool table_collates = false;
  for (int i = 0; sqlite3_db_name(db, i); i++) {
    sqlite3_stmt *found = session_try(
        session,
        "SELECT max(type <> 'table' AND sql LIKE '%%collate%%'), max(sql LIKE '%%collate%%'), "
        "max(type <> 'table' AND sql GLOB %Q) FROM \"%w\".sqlite_schema WHERE type <> 'index'",
        WORD_OR, sqlite3_db_name(db, i));
    bool may_collate = !session_step(session, found) || sqlite3_column_int(found, 0);
    table_collates |= sqlite3_column_int(found, 1);
    has_or |= sqlite3_column_int(found, 2);
    sqlite3_finalize(found);
    if (may_collate) return true;
  }
  return has_or && table_collates;
}
