/* Lookups run side by side, and a change to the dictionaries waits for those under way. */
#include "sort/text_ids.h"

#include "base/sizes.h"
#include "value/packed.h"

enum { UNKNOWN_WHERE, UNKNOWN_TEXT, UNKNOWN_WIDTH };

bool text_ids_open(TextIds *numbered, Context *context, const Shape *shape) {
  *numbered = (TextIds){.context = context, .texts = {.allowance = side_share(context) / 2}};
  numbered->terms = allocate_zeroed(context, shape_term_count(shape) * sizeof(TermTexts));
  if (!numbered->terms) return false;
  for (size_t i = 0; i < shape_term_count(shape); i++)
    if (shape_term(shape, i)->collation == COLLATE_HOST)
      numbered->terms[numbered->term_count++] =
          (TermTexts){.term = shape_term(shape, i), .is_key = i < shape->key_count};
  numbered->gate = os_threads_new(0);
  return numbered->gate || fail_as(context, STATUS_NO_MEMORY, "out of memory");
}

static bool flush_texts(TextIds *numbered, TermTexts *term) {
  uint64_t offset = spool_size(&numbered->texts), size = numbered->block.size;
  numbered->block.size = 0;
  return keep_going(numbered->context) &&
         buffer_append(numbered->context, &term->blocks, &offset, sizeof offset) &&
         spool_append_block(numbered->context, &numbered->texts, numbered->block.bytes, size);
}

static bool write_texts(TextIds *numbered, TermTexts *term) {
  Context *context = numbered->context;
  for (size_t id = 0, cursor = 0, total = dictionary_count(&term->dictionary); id < total; id++) {
    uint64_t job_id = numbered->round_start + ITEMS(term->ids, uint32_t)[id];
    Cell text[] = {{.integer = (int64_t)job_id, .type = CELL_INTEGER},
                   dictionary_next(&term->dictionary, &cursor)};
    if (!pack_cells(context, &numbered->block, text, COUNT_OF(text))) return false;
    if ((numbered->block.size >= chunk_size(context) || id + 1 == total) &&
        !flush_texts(numbered, term))
      return false;
  }
  dictionary_free(context, &term->dictionary);
  buffer_free(context, &term->ids);
  return true;
}

bool text_ids_end_round(TextIds *numbered) {
  for (size_t i = 0; i < numbered->term_count; i++)
    if (!write_texts(numbered, &numbered->terms[i])) return false;
  numbered->round_start = numbered->next_id;
  return buffer_append(numbered->context, &numbered->round_ends, &numbered->next_id,
                       sizeof(uint64_t));
}

/* Gives the texts that are new in the term's dictionary the round's next ids. */
static bool share_ids(TextIds *numbered, TermTexts *term) {
  while (ITEM_COUNT(term->ids, uint32_t) < dictionary_count(&term->dictionary)) {
    uint32_t fresh = (uint32_t)(numbered->next_id++ - numbered->round_start);
    if (!buffer_append(numbered->context, &term->ids, &fresh, sizeof fresh)) return false;
  }
  return true;
}

/* Appends an id for each of the cells, DICTIONARY_BLOCK at most, or notes that it has none. */
static bool look_up_texts(TextIds *numbered, size_t term, const Cell *cells, size_t cell_count,
                          ChunkIds *chunk) {
  const TermTexts *known = &numbered->terms[term];
  Cell texts[DICTIONARY_BLOCK];
  uint32_t found[DICTIONARY_BLOCK];
  size_t text_count = 0, first = ITEM_COUNT(chunk->ids, uint32_t);
  for (size_t i = 0; i < cell_count; i++)
    if (sorts_as_text(&cells[i])) texts[text_count++] = cells[i];
  dictionary_find_block(&known->dictionary, texts, text_count, found);
  uint32_t *ids = buffer_push(numbered->context, &chunk->ids, cell_count * sizeof *ids);
  if (!ids) return false;
  for (size_t i = 0, text = 0; i < cell_count; i++) {
    ids[i] = NO_TEXT;
    if (!sorts_as_text(&cells[i])) continue;
    uint32_t id = found[text++];
    if (LIKELY(id != NOT_IN_DICTIONARY)) {
      ids[i] = ITEMS(known->ids, uint32_t)[id];
      continue;
    }
    Cell unknown[] = {{.integer = (int64_t)term << 32 | (int64_t)(first + i), .type = CELL_INTEGER},
                      cells[i]};
    if (!pack_cells(numbered->context, &chunk->unknown, unknown, UNKNOWN_WIDTH)) return false;
  }
  return true;
}

static bool look_up_batch(TextIds *numbered, const Batch *batch, ChunkIds *chunk) {
  if (!chunk->ids.size &&
      !buffer_append(numbered->context, &chunk->ids, &numbered->round_start, sizeof(uint64_t)))
    return false;
  for (size_t term = 0; term < numbered->term_count; term++) {
    const Cell *cells = batch->columns[numbered->terms[term].term->column].cells;
    for (size_t row = 0; row < batch->row_count; row += DICTIONARY_BLOCK)
      if (!look_up_texts(numbered, term, cells + row,
                         lesser(batch->row_count - row, DICTIONARY_BLOCK), chunk))
        return false;
  }
  return true;
}

bool text_ids_look_up(TextIds *numbered, const Batch *batch, ChunkIds *chunk) {
  os_threads_lock(numbered->gate);
  numbered->lookups++;
  os_threads_unlock(numbered->gate);
  bool looked = look_up_batch(numbered, batch, chunk);
  numbered->lookups--;
  return looked;
}

/* For a chunk that was begun in an earlier round. */
static bool look_up_again(TextIds *numbered, const Buffer *batches, ChunkIds *chunk) {
  chunk->ids.size = chunk->unknown.size = 0;
  for (const uint8_t *at = batches->bytes; at < buffer_end(batches);) {
    Batch batch;
    if (!batch_unpack(numbered->context, &numbered->builder, &at, 0, &batch)) return false;
    if (!look_up_batch(numbered, &batch, chunk)) return false;
  }
  return true;
}

/* Numbers the next few unknown texts that are of one term, and moves past them. */
static bool number_block(TextIds *numbered, ChunkIds *chunk, const uint8_t **at) {
  Cell texts[DICTIONARY_BLOCK], unknown[UNKNOWN_WIDTH];
  uint32_t positions[DICTIONARY_BLOCK], ids[DICTIONARY_BLOCK];
  size_t text_count = 0, term = 0;
  for (; text_count < DICTIONARY_BLOCK && *at < buffer_end(&chunk->unknown); text_count++) {
    const uint8_t *next = unpack_cells(*at, unknown, UNKNOWN_WIDTH);
    uint64_t where = (uint64_t)unknown[UNKNOWN_WHERE].integer;
    if (text_count && where >> 32 != term) break;
    term = (size_t)(where >> 32);
    positions[text_count] = (uint32_t)where;
    texts[text_count] = unknown[UNKNOWN_TEXT];
    *at = next;
  }
  TermTexts *known = &numbered->terms[term];
  if (!dictionary_add_block(numbered->context, &known->dictionary, texts, text_count, ids))
    return false;
  if (!share_ids(numbered, known)) return false;
  for (size_t i = 0; i < text_count; i++)
    ITEMS(chunk->ids, uint32_t)[positions[i]] = ITEMS(known->ids, uint32_t)[ids[i]];
  return true;
}

static bool number_unknown_texts(TextIds *numbered, ChunkIds *chunk) {
  for (const uint8_t *at = chunk->unknown.bytes; at < buffer_end(&chunk->unknown);)
    if (!number_block(numbered, chunk, &at)) return false;
  chunk->unknown.size = 0;
  size_t footprint = 0;
  for (size_t i = 0; i < numbered->term_count; i++)
    footprint += dictionary_footprint(&numbered->terms[i].dictionary);
  return footprint <= lesser(2 * side_share(numbered->context), UINT32_MAX) ||
         text_ids_end_round(numbered);
}

bool text_ids_complete(TextIds *numbered, const Buffer *batches, ChunkIds *chunk) {
  bool is_current = load64(chunk->ids.bytes) == numbered->round_start;
  if (!is_current && !look_up_again(numbered, batches, chunk)) return false;
  if (!chunk->unknown.size) return true;
  os_threads_lock(numbered->gate);
  while (numbered->lookups) os_yield();
  bool completed = number_unknown_texts(numbered, chunk);
  os_threads_unlock(numbered->gate);
  return completed;
}

void text_ids_close(TextIds *numbered) {
  Context *context = numbered->context;
  for (TermTexts *term = numbered->terms; term < numbered->terms + numbered->term_count; term++) {
    dictionary_free(context, &term->dictionary);
    FREE_BUFFERS(context, &term->ids, &term->blocks);
  }
  release(context, numbered->terms);
  spool_free(context, &numbered->texts);
  FREE_BUFFERS(context, &numbered->round_ends, &numbered->builder.memory, &numbered->block);
  if (numbered->gate && !context->forked) os_threads_free(numbered->gate);
}
