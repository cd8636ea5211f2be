/* Cutting is the only work that must be done in order, and it looks at little but a block's end. */
#include "source/io/chunk.h"

#include "base/simd/vector.h"
#include "base/simd/words.h"

/* Only the top bit of each byte counts. Of all bytes, only 0 gains that bit by losing 1. */
VECTORISED(unsigned, find_contents, (const uint8_t *text, size_t size), (text, size)) {
  Words all = {0}, quotes = {0};
#pragma GCC unroll 4
  for (const uint8_t *end = text + size / sizeof all * sizeof all; text < end; text += sizeof all) {
    Bytes32 bytes = (Bytes32)load_words(text), unlike = bytes ^ '"';
    all |= (Words)bytes;
    quotes |= (Words)((unlike - 1) & ~unlike);
  }
  bool has_quotes = any_lane(quotes) & EACH_BYTE(0x80);
  bool has_non_ascii = any_lane(all) & EACH_BYTE(0x80);
  for (size_t i = 0; i < size % sizeof all; i++) {
    has_quotes |= text[i] == '"';
    has_non_ascii |= text[i] >= 0x80;
  }
  return (has_quotes ? MAY_HOLD_QUOTES : 0) | (has_non_ascii ? MAY_HOLD_NON_ASCII : 0);
}

/* It lies in the memory that it describes. */
typedef struct SpareText {
  struct SpareText *older;
  Buffer memory;
} SpareText;

void spare_texts_add(SpareTexts *spares, Chunk *chunk) {
  SpareText *spare = ITEMS(chunk->memory, SpareText);
  *spare = (SpareText){spares->newest, chunk->memory};
  chunk->memory = (Buffer){0};
  while (!atomic_compare_exchange_weak(&spares->newest, &spare->older, spare)) continue;
}

bool spare_texts_take(SpareTexts *spares, Buffer *memory) {
  SpareText *spare = spares->newest;
  while (spare && !atomic_compare_exchange_weak(&spares->newest, &spare, spare->older)) continue;
  if (spare) *memory = spare->memory;
  return spare != NULL;
}

/* A remainder of this size or less is copied in front of the next block. */
static size_t chunk_headroom(size_t block_size) { return block_size / 16 + 8; }

bool chunk_claim(Context *context, Chunk *chunk, Input *input) {
  size_t size = lesser(chunk_size(context), input_size_left(input));
  size_t before = chunk_headroom(size) + 1;
  if (chunk->memory.capacity > 4 * chunk_size(context) + KB) buffer_free(context, &chunk->memory);
  chunk->memory.size = 0;
  if (!buffer_reserve(context, &chunk->memory, before + CACHE_LINE + size + 1)) return false;
  chunk->text = chunk->memory.bytes + before;
  /* The system copies a fifth faster between places that are aligned alike. */
  chunk->text += (input->offset - (uintptr_t)chunk->text) % CACHE_LINE;
  chunk->offset = input->offset;
  if (input->seekable)
    input->offset += size;
  else if (size)
    size = input_read(input, chunk->text, size);
  chunk->size = size;
  chunk->last = input_size_left(input) == 0;
  chunk->fault.cause[0] = '\0';
  if (chunk->last && has_fault(stream_fault(input->stream)))
    chunk->fault = *stream_fault(input->stream);
  return !failed(context);
}

void chunk_fetch(Chunk *chunk, const Input *input) {
  if (input->seekable &&
      !stream_read_at(input->stream, chunk->offset, chunk->text, chunk->size, &chunk->fault))
    chunk->size = 0;
  chunk->contents = find_contents(chunk->text, chunk->size);
}

/* For a long row, the block is added to the remainder instead. That is searched again only once it
 * has doubled, which keeps the time linear; until then the chunk is empty. */
static bool join_long_remainder(Context *context, Chunk *chunk, Remainder *remainder) {
  Buffer *text = &remainder->text;
  if (!buffer_append(context, text, chunk->text, chunk->size)) return false;
  chunk->size = 0;
  if (text->size < lesser(2 * remainder->searched, ROW_BYTES_MAX + 2) && !chunk->last &&
      !has_fault(&chunk->fault))
    return true;
  if (!buffer_reserve(context, text, 2)) return false;
  memmove(text->bytes + 1, text->bytes, text->size);
  buffer_free(context, &chunk->memory);
  chunk->memory = *text;
  chunk->text = text->bytes + 1;
  chunk->size = text->size;
  chunk->contents = MAY_HOLD_QUOTES | MAY_HOLD_NON_ASCII;
  *text = (Buffer){0};
  return true;
}

static bool join_remainder(Context *context, Chunk *chunk, Remainder *remainder) {
  size_t size = remainder->text.size;
  if (size > chunk_headroom(chunk->size)) return join_long_remainder(context, chunk, remainder);
  chunk->text -= size;
  chunk->size += size;
  if (size) memcpy(chunk->text, remainder->text.bytes, size);
  chunk->contents |= find_contents(chunk->text, size);
  remainder->text.size = 0;
  return true;
}

bool chunk_join(Context *context, Chunk *chunk, Remainder *remainder) {
  if (remainder->broken) chunk->size = 0;
  if (!remainder->broken && !join_remainder(context, chunk, remainder)) return false;
  if (chunk->size == 0) return true;
  chunk->text[-1] = '\n';
  if (chunk->last && !has_fault(&chunk->fault) && !is_line_end(chunk->text[chunk->size - 1]))
    chunk->text[chunk->size++] = '\n';
  return true;
}

bool chunk_cut(Context *context, Chunk *chunk, const Input *input, WholeRowsSize *measure,
               Remainder *remainder) {
  remainder->broken |= has_fault(&chunk->fault);
  if (chunk->size == 0 || (chunk->last && !remainder->broken)) return true;
  size_t whole = measure(input, chunk);
  remainder->searched = chunk->size - whole;
  chunk->size = whole;
  if (remainder->searched > ROW_BYTES_MAX) {
    set_fault(&chunk->fault, ROW_TOO_LONG, ROW_MEGABYTES_MAX);
    remainder->broken = true;
  }
  if (remainder->broken) return true;
  return buffer_append(context, &remainder->text, chunk->text + whole, remainder->searched);
}
