/* Makes a host's collations sortable as bytes.
 *
 * Only the host can compare under them, on one thread and at the price of a SQL call. So rows wait
 * here while their distinct texts are collected; the host sorts those once; and the rows come out
 * again with a stand-in for each such term, which is the text's rank. */
#pragma once

#include "record/codec.h"
#include "sort/text_ids.h"

typedef struct Ranker Ranker;

/* Zero-initialised is empty. */
typedef struct {
  Buffer batches; /* packed */
  ChunkIds numbers;
  Buffer stand_ins; /* packed */
} RankerChunk;

Ranker *ranker_new(Context *context, const Shape *shape);

/* Any thread. */
bool ranker_take(Ranker *ranker, RankerChunk *chunk, const Batch *batch);

/* In order, for a chunk that has taken a batch. Leaves it empty. */
bool ranker_add(Ranker *ranker, RankerChunk *chunk);
void ranker_chunk_free(Context *context, RankerChunk *chunk);

/* Ends the input, and has the host sort. */
bool ranker_rank(Ranker *ranker);

/* Gives the chunk the next batches that were added, and their stand-ins. False at the end or on
 * failure. */
bool ranker_next(Ranker *ranker, RankerChunk *chunk);

/* Unpacks one of those batches, with its columns of stand-ins, and advances both. Any thread. */
bool ranker_unpack(const Ranker *ranker, BatchBuilder *builder, const uint8_t **batches,
                   const uint8_t **stand_ins, Batch *batch);

/* Accepts NULL. */
void ranker_free(Ranker *ranker);
