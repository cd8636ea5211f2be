/* What the engine asks of the database that it runs in. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct Context Context;

enum { NUMBER_TEXT_MAX = 32 }; /* bytes in the text of an INTEGER or a REAL */

/* A call that returns false has failed the context. All are made on the caller's thread. */
typedef struct {
  void *self;
  size_t max_length;   /* bytes in the longest text that can be returned */
  uint64_t heap_limit; /* bytes; 0 if there is none */
  int real_digits;     /* that it prints of a REAL */
  bool (*keep_going)(void *self, Context *context);
  /* Where it wants temporary files, or NULL if it has no wish. The member may be NULL too. */
  const char *(*temp_folder)(void *self);
  /* Formats a REAL whose last digit depends on the host's arithmetic. It is the one call that any
   * thread may make, so it must neither lock nor allocate. It may be NULL. */
  size_t (*format_close_real)(double real, int digit_count, char text[NUMBER_TEXT_MAX]);
  const struct Collator *collator;     /* set for a job that names a collation of the host's */
  const struct Calculator *calculator; /* set before a job with expressions is planned */
} Host;
