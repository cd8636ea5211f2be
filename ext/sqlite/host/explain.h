/* What SQLite's EXPLAIN tells of a statement. That output may change between versions, so each
 * answer is the cautious one unless the output is understood. */
#pragma once

#include "sqlite/host/leaf_page.h"
#include "sqlite/host/session.h"

typedef struct {
  int terms;    /* that SQLite would search indexes by; -1 if it refuses the statement */
  bool fetches; /* it goes from an index to the table for other columns */
  bool sorts;   /* no index gives its ORDER BY */
} IndexUse;

IndexUse explain_index_use(Session *session, const char *sql);

/* Whether a table, given as SQL, is no virtual table. */
bool explain_opens_stored_table(Session *session, const char *table);

/* Whether the scalar function of this name is known to be. */
bool function_is_deterministic(Session *session, const char *name, size_t size);

/* Whether the query gives the same rows however often it runs, and whichever index it reads. */
bool explain_is_repeatable(Session *session, const char *sql);

typedef struct {
  int database;  /* its number in the connection */
  uint32_t root; /* page */
} StoredTable;

/* Whether the statement does no more than pass every row of one table, in rowid order, to one
 * aggregate: a parameter, and then `width` stored cells. If so, it fills in which fields they are.
 */
bool explain_plain_scan(Session *session, const char *sql, size_t width, StoredTable *table,
                        LeafFormat *format);

/* Whether a statement that writes is running on the connection. */
bool writer_is_running(sqlite3 *db);

/* Whether a running statement may change what the query reads between two scans of a virtual
 * table. */
bool writers_may_change(Session *session, const char *sql);

/* Whether an IN of a running statement, or of a view or trigger, may have a collation that SQLite
 * does not show to a virtual table. */
bool running_sql_may_collate(Session *session);
