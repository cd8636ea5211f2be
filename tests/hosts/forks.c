/* forks SETUP SQL: reads a row of the query and forks, twice. One child reads on, and the other
 * only closes it. Each then runs it anew, and so ends. The parent reads the rest after them. */
#include "host.h"

#include <stdbool.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SECONDS_ALLOWED = 60 };

static int read_row(sqlite3_stmt *query, uint64_t *digest) {
  int code = sqlite3_step(query);
  for (int i = 0; code == SQLITE_ROW && i < sqlite3_column_count(query); i++) {
    char *cell = (char *)sqlite3_column_text(query, i);
    digest_row(digest, 1, &cell, NULL);
  }
  return code;
}

static const char *read_on(sqlite3_stmt *query, uint64_t digest, uint64_t right) {
  int code;
  while ((code = read_row(query, &digest)) == SQLITE_ROW) continue;
  if (code != SQLITE_DONE) return sqlite3_errmsg(sqlite3_db_handle(query));
  return digest == right ? "right" : "wrong";
}

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  sqlite3 *db = open_connection(argv[1]);
  sqlite3_stmt *query;
  uint64_t right, digest = 1;
  if (run_sql(db, argv[2], &right) || sqlite3_prepare_v2(db, argv[2], -1, &query, NULL) ||
      read_row(query, &digest) != SQLITE_ROW)
    return puts(sqlite3_errmsg(db));
  for (int reads_on = 1; reads_on >= 0; reads_on--) {
    int status;
    if (fork() == 0) {
      alarm(SECONDS_ALLOWED);
      if (reads_on) printf("child: %s\n", read_on(query, digest, right));
      sqlite3_reset(query);
      printf("anew: %s\n", read_on(query, 1, right));
      sqlite3_finalize(query);
      fflush(stdout);
      _exit(sqlite3_close(db));
    }
    if (wait(&status) < 0 || status != 0) puts("the child died");
  }
  printf("parent: %s\n", read_on(query, digest, right));
  sqlite3_finalize(query);
  return sqlite3_close(db);
}
