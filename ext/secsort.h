/* secsort: MapReduce's secondary sort, as a SQLite extension.
 *
 * A program that links it statically registers an entry point before it opens a connection:
 *
 *   sqlite3_auto_extension((void (*)(void))sqlite3_secsort_init);
 */
#ifndef SECSORT_H
#define SECSORT_H

#include <sqlite3.h>

#define SECSORT_VERSION "0.2.0"

#ifdef __cplusplus
extern "C" {
#endif

/* Registers every function, table and collation. */
int sqlite3_secsort_init(sqlite3 *db, char **error, const sqlite3_api_routines *api);

/* Registers nothing that takes a path: for hosts that run their visitors' SQL. */
int sqlite3_secsort_nofiles_init(sqlite3 *db, char **error, const sqlite3_api_routines *api);

#ifdef __cplusplus
}
#endif

#endif
