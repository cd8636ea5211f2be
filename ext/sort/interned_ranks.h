/* A term whose texts are interned sorts by their ranks. Those are known only once all the rows are
 * in, so its tuples are stored with room for them. */
#pragma once

#include "sort/blocks.h"

/* Fills them in, on all threads. Any tuples are in one scheme. */
bool rank_interned_terms(Context *context, Blocks *blocks);
