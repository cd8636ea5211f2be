/* Numbers the distinct texts of the terms that a host's collation orders.
 *
 * Any thread looks its texts up. Only those that were not found are numbered in order, so ids rise
 * with the input at any count of threads, and little is left for one thread to do.
 *
 * A dictionary that outgrows its memory is written out and starts again with new ids: each such
 * stretch of the input is a round. */
#pragma once

#include "base/spool.h"
#include "os/os.h"
#include "record/shape.h"
#include "value/batch.h"
#include "value/dictionary.h"

#define NO_TEXT UINT32_MAX /* in place of an id, for a cell that stands for itself */

/* One chunk's. Zero-initialised is empty. */
typedef struct {
  Buffer ids;     /* the round's first id, and from there a uint32_t for each batch, term and row */
  Buffer unknown; /* packed: each text that has no id yet, after its term and its place in `ids` */
} ChunkIds;

typedef struct {
  const Term *term;
  bool is_key;
  Dictionary dictionary;
  Buffer ids;    /* uint32_t: from the dictionary's to the round's, which all terms share */
  Buffer blocks; /* uint64_t: where its blocks are in `texts` */
} TermTexts;

typedef struct {
  Context *context;
  TermTexts *terms;
  size_t term_count;
  Spool texts; /* of the rounds that have ended, in blocks of one term: each after its id, packed */
  uint64_t round_start, next_id;
  Buffer round_ends; /* uint64_t: ids */

  OsThreads *gate; /* its lock is held to change the dictionaries, and to begin a lookup */
  _Atomic unsigned lookups;
  BatchBuilder builder;
  Buffer block;
} TextIds;

/* Close it also on failure. */
bool text_ids_open(TextIds *numbered, Context *context, const Shape *shape);

/* Any thread. */
bool text_ids_look_up(TextIds *numbered, const Batch *batch, ChunkIds *chunk);

/* In order. Completes the ids of the chunk, whose batches batch_pack laid end to end. */
bool text_ids_complete(TextIds *numbered, const Buffer *batches, ChunkIds *chunk);

/* Once the input has ended. */
bool text_ids_end_round(TextIds *numbered);

void text_ids_close(TextIds *numbered);
