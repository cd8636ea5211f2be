/* A block of a file, and how blocks are cut and joined into chunks of whole rows. */
#pragma once

#include "source/io/input.h"

/* Most text has neither of these, and one look for both spares several for each. */
enum { MAY_HOLD_QUOTES = 1, MAY_HOLD_NON_ASCII = 2 };

/* Zero-initialised is empty. It keeps its memory from one block to the next. */
typedef struct {
  Buffer memory;
  uint8_t *text; /* in `memory`, with room before it for the end of the previous block */
  size_t size;
  uint64_t offset;   /* of the block in a seekable input */
  unsigned contents; /* MAY_HOLD_ flags, once it is fetched */
  bool last;         /* of its input */
  Fault fault;       /* that follows the text */
} Chunk;

/* The start of a row that has not ended yet. Zero-initialised is empty. */
typedef struct {
  Buffer text;
  size_t searched; /* bytes that were found to hold no whole row */
  bool broken;     /* a fault has ended the input */
} Remainder;

/* The memory of chunks that have been parsed, and only wait for their turn to end. The last to come
 * is the first to go, so a thread mostly goes on with what is in its cache, and few pages are ever
 * touched. Zero-initialised is empty. */
typedef struct {
  struct SpareText *_Atomic newest;
} SpareTexts;

/* Gives up the chunk's text. Any thread. */
void spare_texts_add(SpareTexts *spares, Chunk *chunk);

/* Fills an empty buffer, or returns false. One thread at a time. */
bool spare_texts_take(SpareTexts *spares, Buffer *memory);

/* Takes the input's next block. One thread at a time. */
bool chunk_claim(Context *context, Chunk *chunk, Input *input);

/* Reads the block, if claiming did not, and looks it over. Any thread. */
void chunk_fetch(Chunk *chunk, const Input *input);

typedef size_t WholeRowsSize(const Input *input, const Chunk *chunk);

/* These two are for each block in turn. The first puts the remainder before the block, and ends the
 * last block's last line. The second leaves what follows the last whole row in the remainder. */
bool chunk_join(Context *context, Chunk *chunk, Remainder *remainder);
bool chunk_cut(Context *context, Chunk *chunk, const Input *input, WholeRowsSize *measure,
               Remainder *remainder);
