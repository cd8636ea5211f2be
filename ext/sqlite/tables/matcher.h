/* Hashes that agree for any two values that SQL's `=` could find equal.
 *
 * A virtual table cannot see the affinity of a comparison, so 7, 7.0, '7' and ' 07' all hash alike,
 * and SQLite checks each row that the hash lets through. */
#pragma once

#include "sqlite/host/session.h"

/* Zero-initialise all but `session` and `seed`. */
typedef struct {
  Session *session;
  uint64_t seed;
  sqlite3_stmt *converter; /* reads numbers exactly as SQLite does */
} Matcher;

/* `text_column`: the comparison is with a column of TEXT affinity. False on failure, and for a
 * value that could equal others of more than one hash. */
bool matcher_hash(Matcher *matcher, const Cell *cell, bool text_column, uint64_t *hash);

/* The size of the longest start of the text that could be the start of a number to SQLite. It is
 * the whole size if the text itself could be one. */
size_t number_like_size(const Cell *text);

/* A constant that keys are compared with. */
typedef struct {
  uint64_t seed, hash;
  bool text_column;
} SoughtKey;

/* A KeyFilter's `keep` for a SoughtKey. It gives one answer for all the keys of a group. */
bool may_be_sought_key(const void *sought, const Cell *key);
