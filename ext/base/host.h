/* What the engine asks of the database that it runs in. */
#ifndef SECSORT_BASE_HOST_H
#define SECSORT_BASE_HOST_H

#include "value/cell.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct Context Context;

enum { NUMBER_TEXT_MAX = 32 }; /* bytes in the text of an INTEGER or a REAL */

/* A set of texts for the host to put in the order of one of its collations. */
typedef struct {
  void *self;
  /* Gives each text once, with rising ids. False at the end, or when the context has failed. */
  bool (*next)(void *self, uint64_t *id, Cell *text);
  /* Takes them back in order, equal ones by rising id. `tied`: equal to the one before. */
  bool (*place)(void *self, uint64_t id, const Cell *text, bool tied);
} TextsToRank;

/* A call that returns false has failed the context. All but real_text are made on the caller's
 * thread alone. */
typedef struct {
  void *self;
  size_t max_length; /* bytes in the longest text that can be returned */
  size_t heap_limit; /* bytes; 0 if there is none */
  bool (*keep_going)(void *self, Context *context);
  /* Spells a REAL as the host does, and returns the size. Must take no lock. */
  size_t (*real_text)(const void *self, double real, char text[NUMBER_TEXT_MAX]);
  bool (*compare)(void *self, Context *context, const char *collation, const Cell *a, const Cell *b,
                  int *order);
  bool (*rank)(void *self, Context *context, const char *collation, const TextsToRank *texts);
} Host;

#endif
