/* Puts a set of texts in the order of a host's collation, with as few calls to it as will do. */
#ifndef SECSORT_SQLITE_HOST_RANKING_H
#define SECSORT_SQLITE_HOST_RANKING_H

#include "sqlite/host/session.h"

/* The Host's `rank`. `self` is a Session. */
bool host_rank(void *self, Context *context, const char *collation, const TextsToRank *texts);

#endif
