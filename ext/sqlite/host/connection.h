/* What secsort's tables share on one connection. It is the client data of every module. */
#pragma once

#include "base/context.h"
#include "sqlite/host/api.h"

enum { IDLE_JOBS_MOST = 16 };

typedef struct {
  uint64_t serial;         /* of a scan's plan */
  struct Results *results; /* NULL until that scan has run twice, and while it runs */
} IdleJob;

typedef struct KnownTable {
  struct KnownTable *next; /* each is one block from sqlite3_malloc */
} KnownTable;

typedef struct {
  sqlite3 *db;
  unsigned references; /* one for each module */
  bool files;          /* false under the nofiles entry point */
  unsigned depth;      /* sources being read, one inside another */
  uint64_t plan_count;
  IdleJob idle[IDLE_JOBS_MOST]; /* the last used comes first; see tables/idle.h */
  bool stats_is_connected, a_source_reads_stats;
  KnownTable *known_tables; /* see tables/known.h */
  bool has_run;
  Context *last_job;                /* until it ends */
  uint64_t counters[COUNTER_COUNT]; /* of the last job, once it has ended */
} Connection;

/* Makes this job the one that secsort_stats shows. */
static inline void stats_begin(Connection *connection, Context *context) {
  connection->has_run = true;
  connection->last_job = context;
}

static inline void stats_copy(Connection *connection) {
  for (size_t i = 0; connection->last_job && i < COUNTER_COUNT; i++)
    connection->counters[i] = connection->last_job->counters[i];
}

/* Call it before the context goes, whether or not stats_begin was called. */
static inline void stats_end(Connection *connection, Context *context) {
  if (connection->last_job != context) return;
  stats_copy(connection);
  connection->last_job = NULL;
}
