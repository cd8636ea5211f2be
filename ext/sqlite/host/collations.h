/* Collations that only SQLite knows. It has no call for them, so they are reached through SQL. */
#pragma once

#include "sqlite/host/session.h"
#include "value/collations.h"

/* The session keeps the statement. NULL, having failed, if the connection lacks the collation. */
sqlite3_stmt *comparison_for(Session *session, const char *collation);

/* Whether it is NOCASE or RTRIM and the host has not replaced it, as far as trials can tell. */
bool host_collation_is_builtin(Session *session, const char *collation);

/* The Collator's `compare`. */
bool compare_in_sqlite(void *session, const char *collation, const Cell *a, const Cell *b,
                       int *order);

/* The Collator's `rank`, by SQLite's sorter. */
bool rank_in_sqlite(Session *session, const char *collation, const TextsToRank *texts);

/* The table that feeds texts to SQLite's sorter. */
#define TEXTS_TABLE "secsort_internal_texts"
extern const sqlite3_module texts_table_module;
