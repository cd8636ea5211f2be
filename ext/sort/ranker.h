/* Makes a host's collations sortable as bytes.
 *
 * Only the host can compare under them, on one thread and at the price of a SQL call. So rows wait
 * here while their distinct texts are collected; the host sorts those once; and the rows come out
 * again with a stand-in for each such term, which is the text's rank. */
#pragma once

#include "record/codec.h"
#include "value/batch.h"

typedef struct Ranker Ranker;

Ranker *ranker_new(Context *context, const Shape *shape);

/* Takes batches that batch_pack laid end to end. */
bool ranker_add(Ranker *ranker, const Buffer *batches);

/* Ends the input, and has the host sort. */
bool ranker_rank(Ranker *ranker);

/* Replaces `batches` with the next that were added, and `stand_ins` with theirs. False at the end
 * or on failure. */
bool ranker_next(Ranker *ranker, Buffer *batches, Buffer *stand_ins);

/* Unpacks one of those batches, with its columns of stand-ins, and advances both. Any thread. */
bool ranker_unpack(const Ranker *ranker, BatchBuilder *builder, const uint8_t **batches,
                   const uint8_t **stand_ins, Batch *batch);

/* Accepts NULL. */
void ranker_free(Ranker *ranker);
