/* What a declared type asks of a column's cells, by SQLite's rules. */
#pragma once

typedef enum {
  AFFINITY_NONE,
  AFFINITY_TEXT,
  AFFINITY_NUMERIC,
  AFFINITY_INTEGER,
  AFFINITY_REAL
} Affinity;

/* Accepts NULL. */
Affinity affinity_of(const char *declared_type);
