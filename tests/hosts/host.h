/* What the C test programs share: a connection with secsort in it, and results as digests. */
#ifndef SECSORT_TESTS_HOST_H
#define SECSORT_TESTS_HOST_H

#include <sqlite3.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "secsort.h"

/* FNV-1a. */
static inline uint64_t digest_bytes(uint64_t digest, const char *bytes, size_t size) {
  for (size_t i = 0; i < size; i++) digest = (digest ^ (uint8_t)bytes[i]) * 0x100000001B3U;
  return digest;
}

static inline int digest_row(void *digest, int cell_count, char **cells, char **names) {
  (void)names;
  for (int i = 0; i < cell_count; i++) {
    const char *cell = cells[i] ? cells[i] : "NULL";
    *(uint64_t *)digest = digest_bytes(*(uint64_t *)digest, cell, strlen(cell) + 1);
  }
  return 0;
}

/* Returns SQLite's result code. */
static inline int run_sql(sqlite3 *db, const char *sql, uint64_t *digest) {
  *digest = 1;
  return sqlite3_exec(db, sql, digest_row, digest, NULL);
}

static inline int compare_lengths(void *unused, int a_size, const void *a, int b_size,
                                  const void *b) {
  (void)unused, (void)a, (void)b;
  return a_size - b_size;
}

static inline sqlite3 *open_connection(const char *setup) {
  sqlite3 *db;
  sqlite3_auto_extension((void (*)(void))sqlite3_secsort_init);
  if (sqlite3_open(":memory:", &db) ||
      sqlite3_create_collation(db, "by_length", SQLITE_UTF8, NULL, compare_lengths) ||
      sqlite3_exec(db, setup, NULL, NULL, NULL)) {
    printf("the setup failed: %s\n", sqlite3_errmsg(db));
    exit(1);
  }
  return db;
}

#endif
