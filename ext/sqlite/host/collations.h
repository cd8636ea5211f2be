/* Collations that only SQLite knows. It has no call for them, so they are reached through SQL. */
#ifndef SECSORT_SQLITE_HOST_COLLATIONS_H
#define SECSORT_SQLITE_HOST_COLLATIONS_H

#include "record/shape.h"
#include "sqlite/host/session.h"

/* Fails if the connection lacks one that the shape names, even if no two texts ever meet. */
bool check_host_collations(Session *session, const Shape *shape);
void forget_host_collations(Session *session);

/* The Host's `compare`, whose `order` is -1, 0 or 1. `self` is a Session. */
bool host_compare(void *self, Context *context, const char *collation, const Cell *a, const Cell *b,
                  int *order);

/* Takes the texts in any order of ids. */
bool rank_in_sqlite(Session *session, const char *collation, const TextsToRank *texts);

#endif
