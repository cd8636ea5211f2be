/* Collations that only SQLite knows. It has no call for them, so they are reached through SQL. */
#ifndef SECSORT_SQLITE_HOST_COLLATIONS_H
#define SECSORT_SQLITE_HOST_COLLATIONS_H

#include "sort/shape.h"
#include "sqlite/session.h"

/* Fails if the connection lacks one that the shape names, even if no two texts ever meet. */
bool check_host_collations(Session *session, const Shape *shape);
void forget_host_collations(Session *session);

/* The Host's `compare` and `rank`. `self` is a Session. */
bool host_compare(void *self, Context *context, const char *collation, const Cell *a, const Cell *b,
                  int *order);
bool host_rank(void *self, Context *context, const char *collation, const TextsToRank *texts);

#endif
