/* What one call of secsort_group needs for a group: its options, its plan and a frame.
 *
 * To make those would cost more than a small group does, so an aggregator serves group after group.
 * Between them it waits with the Connection, which is the function's user data, since SQLite offers
 * an aggregate no memory that lasts as long as its statement. */
#pragma once

#include "job/frame.h"
#include "job/plan.h"
#include "sqlite/functions/running_call.h"
#include "sqlite/host/connection.h"

enum { GROUP_VALUE, GROUP_OPTIONS, GROUP_SORT_KEYS }; /* the arguments */

typedef struct Aggregator {
  Frame *frame;
  Cell *cells; /* one row */
  Cell options_text;
  RunningCall running;
  uint64_t group_count; /* that it has served */
  struct Aggregator *next_idle;
  Options options;
  Plan plan;
  Session session;
} Aggregator;

void idle_aggregators_drop(Connection *connection);

/* For a group's first row. NULL if SQLite ran out of memory; any other failure is in its session.
 */
Aggregator *aggregator_take(sqlite3_context *call, int argc, sqlite3_value **argv, bool utf16);

/* Once the group has ended. */
void aggregator_leave(sqlite3_context *call, Aggregator *aggregator);

/* The options need not be a constant, so every row's are compared. */
ALWAYS_INLINE bool aggregator_has_options(const Aggregator *aggregator, int argc,
                                          sqlite3_value **argv) {
  const uint8_t *text = argc > GROUP_OPTIONS ? sqlite3_value_text(argv[GROUP_OPTIONS]) : NULL;
  size_t size = text ? (size_t)sqlite3_value_bytes(argv[GROUP_OPTIONS]) : 0;
  if (size != aggregator->options_text.size) return false;
  return !size || memcmp(text, aggregator->options_text.bytes, size) == 0;
}
