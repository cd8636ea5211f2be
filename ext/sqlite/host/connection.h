/* What secsort's tables and functions share on one connection. It is their client data. */
#pragma once

#include "sqlite/host/session.h"

enum { IDLE_JOBS_MOST = 16 };

typedef struct {
  uint64_t serial;         /* of a scan's plan */
  struct Results *results; /* NULL until that scan has run twice, and while it runs */
} IdleJob;

typedef struct KnownTable {
  struct KnownTable *next; /* each is one block from module_allocate */
} KnownTable;

typedef struct {
  sqlite3 *db;
  unsigned references; /* one for each module and aggregate, and for secsort_stats */
  bool files;          /* false under the nofiles entry point */
  unsigned depth;      /* sources being read, one inside another */
  uint64_t plan_count;
  IdleJob idle[IDLE_JOBS_MOST];        /* the last used comes first; see tables/idle.h */
  struct Aggregator *idle_aggregators; /* likewise; see functions/aggregator.h */
  bool stats_is_connected, a_source_reads_stats;
  KnownTable *known_tables; /* see tables/known.h */
  bool has_run;
  Context *last_job;                /* until it ends */
  uint64_t counters[COUNTER_COUNT]; /* of the last job, once it has ended */
} Connection;

/* sqlite3_close fails while any statement is left, but first disconnects every virtual table. So
 * idle work may keep statements only while secsort_stats is connected, which frees it on going. */
static inline void stats_keep_connected(Connection *connection, Session *session) {
  if (connection->stats_is_connected) return;
  bool reads_stats = connection->a_source_reads_stats;
  sqlite3_finalize(session_try(session, "SELECT 1 FROM temp.secsort_stats"));
  connection->a_source_reads_stats = reads_stats;
}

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
