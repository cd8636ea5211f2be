/* Unsorted rows in input order, as a list of blocks that lie in segments. */
#pragma once

#include "record/records.h"
#include "record/tuple.h"
#include "sort/segments.h"

/* Rows that lie end to end, all in one form: records, or stored tuples. */
typedef struct {
  const uint8_t *bytes;
  size_t size, count;
  size_t expanded_size;      /* of tuples: about what they take as records */
  const TupleScheme *scheme; /* NULL for records */
  Segment *segment;          /* NULL once the rows have gone elsewhere */
} Block;

/* What some blocks come to. */
typedef struct {
  uint64_t record_count, record_bytes, record_blocks;
  uint64_t tuple_count, tuple_bytes, expanded_bytes;
  uint64_t footprint; /* bytes of memory */
  size_t widest_record;
  const TupleScheme *widest_scheme;
} Tally;

Tally tally_sum(const Tally *a, const Tally *b);

static inline uint64_t tally_rows(const Tally *tally) {
  return tally->record_count + tally->tuple_count;
}

/* The memory that sorting them all as records would take, if each tuple were of the largest. */
uint64_t tally_weight(const Tally *tally);

/* The scheme that all the tuples are to be sorted in. NULL if they are to become records, as there
 * are too many of those among them. */
const TupleScheme *tally_scheme(const Context *context, const Tally *tally);

/* The bytes that giving the tuples that form adds. */
uint64_t tally_growth(const Context *context, const Tally *tally);

/* Zero-initialised is empty. */
typedef struct {
  Buffer list;   /* Block */
  Buffer sample; /* const uint8_t *: the marked records */
  Tally tally;
} Blocks;

/* These two copy the rows. Threads may share the segments. `expanded_size` may be too high, and is
 * SIZE_MAX if it is not known. */
bool blocks_add_records(Context *context, Segments *segments, Blocks *blocks,
                        const Records *records);
bool blocks_add_tuples(Context *context, Segments *segments, Blocks *blocks,
                       const TupleScheme *scheme, const Buffer *tuples, size_t expanded_size);

/* These two move the rows. The first does not move any sample of them. */
bool blocks_take_one(Context *context, Blocks *to, Block *block);
bool blocks_take_all(Context *context, Blocks *to, Blocks *from);

/* Leaves them empty. */
void blocks_free(Context *context, Blocks *blocks);
