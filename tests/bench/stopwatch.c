/* A SQLite extension that lets the shell time SQL to the microsecond and vouch for its output.
 *
 *   lap()                "seconds S": the time since the last lap()
 *   drain(sql, times)    "digest D": prepares and runs sql so many times, with ?1 counting from 0
 *   rerun(sql, times, n) "digest D": prepares sql once and runs it so many times, with ?1 below n
 *   file_digest(path)    "digest D": equal to drain()'s for a file that holds its rows as TSV */
#define XXH_INLINE_ALL
#include <limits.h>
#include <sqlite3ext.h>
#include <stdbool.h>
#include <stdio.h>
#include <time.h>
#include <xxhash.h>

SQLITE_EXTENSION_INIT1

static void lap(sqlite3_context *call, int argc, sqlite3_value **argv) {
  static double last;
  struct timespec clock;
  (void)argc, (void)argv;
  clock_gettime(CLOCK_MONOTONIC, &clock);
  double now = (double)clock.tv_sec + (double)clock.tv_nsec / 1e9;
  sqlite3_result_text(call, sqlite3_mprintf("seconds %.9f", now - last), -1, sqlite3_free);
  last = now;
}

static void return_digest(sqlite3_context *call, const XXH3_state_t *hash) {
  char *text = sqlite3_mprintf("digest %016llx", (unsigned long long)XXH3_64bits_digest(hash));
  sqlite3_result_text(call, text, -1, sqlite3_free);
}

static int hash_run(sqlite3_stmt *query, int parameter, XXH3_state_t *hash) {
  if (sqlite3_bind_parameter_count(query)) sqlite3_bind_int(query, 1, parameter);
  int width = sqlite3_column_count(query);
  while (sqlite3_step(query) == SQLITE_ROW)
    for (int i = 0; i < width; i++) {
      const unsigned char *text = sqlite3_column_text(query, i);
      XXH3_64bits_update(hash, text, (size_t)sqlite3_column_bytes(query, i));
      XXH3_64bits_update(hash, i + 1 < width ? "\t" : "\n", 1);
    }
  return sqlite3_reset(query);
}

/* Runs the SQL so many times, with ?1 going up by `step` from 0, modulo `limit`. */
static void hash_runs(sqlite3_context *call, sqlite3_value **argv, bool prepares_once, int step,
                      int limit) {
  sqlite3 *db = sqlite3_context_db_handle(call);
  const char *sql = (const char *)sqlite3_value_text(argv[0]);
  sqlite3_stmt *query = NULL;
  XXH3_state_t hash = {0};
  int status = SQLITE_OK;
  for (int run = 0; status == SQLITE_OK && run < sqlite3_value_int(argv[1]); run++) {
    if (!query || !prepares_once) {
      sqlite3_finalize(query);
      status = sqlite3_prepare_v2(db, sql, -1, &query, NULL);
      XXH3_64bits_reset(&hash);
    }
    if (status == SQLITE_OK) status = hash_run(query, (int)((long long)run * step % limit), &hash);
  }
  if (status == SQLITE_OK)
    return_digest(call, &hash);
  else
    sqlite3_result_error(call, sqlite3_errmsg(db), -1);
  sqlite3_finalize(query);
}

static void drain(sqlite3_context *call, int argc, sqlite3_value **argv) {
  (void)argc;
  hash_runs(call, argv, false, 1, INT_MAX);
}

/* A prime step scatters the keys that are asked for. */
static void rerun(sqlite3_context *call, int argc, sqlite3_value **argv) {
  (void)argc;
  hash_runs(call, argv, true, 7919, sqlite3_value_int(argv[2]));
}

static void file_digest(sqlite3_context *call, int argc, sqlite3_value **argv) {
  static char block[1 << 16];
  FILE *file = fopen((const char *)sqlite3_value_text(argv[0]), "rb");
  (void)argc;
  if (!file) {
    sqlite3_result_error(call, "there is no output file", -1);
    return;
  }
  XXH3_state_t hash = {0};
  XXH3_64bits_reset(&hash);
  for (size_t size; (size = fread(block, 1, sizeof block, file)) > 0;)
    XXH3_64bits_update(&hash, block, size);
  fclose(file);
  return_digest(call, &hash);
}

int sqlite3_stopwatch_init(sqlite3 *db, char **error, const sqlite3_api_routines *api) {
  SQLITE_EXTENSION_INIT2(api)
  (void)error;
  return sqlite3_create_function(db, "lap", 0, SQLITE_UTF8, NULL, lap, NULL, NULL) ||
         sqlite3_create_function(db, "drain", 2, SQLITE_UTF8, NULL, drain, NULL, NULL) ||
         sqlite3_create_function(db, "rerun", 3, SQLITE_UTF8, NULL, rerun, NULL, NULL) ||
         sqlite3_create_function(db, "file_digest", 1, SQLITE_UTF8, NULL, file_digest, NULL, NULL);
}
