/* A collation NAME may come with an SQL function secsort_key_NAME(text), whose results order as the
 * texts do. Each text is then looked at once, and the engine sorts the keys on all its threads. */
#ifndef SECSORT_SQLITE_SORT_KEYS_H
#define SECSORT_SQLITE_SORT_KEYS_H

#include "sqlite/session.h"

/* A statement that gives the key of ?1. NULL if the collation has no such function. */
sqlite3_stmt *prepare_sort_key(sqlite3 *db, const char *collation);

/* The Host's `rank`, by such a statement. */
bool rank_by_sort_keys(Session *session, sqlite3_stmt *key_of, const TextsToRank *texts);

#endif
