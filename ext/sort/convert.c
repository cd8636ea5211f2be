/* Blocks that have the right form already are only passed along, so that all keep their order. */
#include "sort/convert.h"

#include "base/pipeline.h"

typedef struct {
  Storage *storage;
  const TupleScheme *scheme; /* NULL for records */
  Block *next, *end;
  Blocks converted;
} Conversion;

typedef struct {
  Block *first, *end;
  TupleDecoder decoder;
  BlockWriter writer;
} ConversionSlot;

static bool is_outdated(const Conversion *conversion, const Block *block) {
  return block->scheme && block->scheme != conversion->scheme;
}

static bool claim_outdated_blocks(void *owner, void *unit) {
  Conversion *conversion = owner;
  ConversionSlot *slot = unit;
  slot->first = conversion->next;
  size_t most = chunk_size(conversion->storage->context) / 2;
  for (size_t size = 0; size < most && conversion->next < conversion->end; conversion->next++)
    if (is_outdated(conversion, conversion->next)) size += conversion->next->size;
  slot->end = conversion->next;
  return slot->first < slot->end;
}

static bool convert_claimed_blocks(void *owner, void *unit) {
  const Conversion *conversion = owner;
  ConversionSlot *slot = unit;
  Storage *storage = conversion->storage;
  for (Block *block = slot->first; block < slot->end; block++) {
    bool moved =
        is_outdated(conversion, block)
            ? rewrite_block(storage, &slot->writer, &slot->decoder, block, conversion->scheme)
            : blocks_take_one(storage->context, &slot->writer.blocks, block);
    if (!moved) return false;
    segment_release(storage->context, &storage->segments, block->segment);
    block->segment = NULL;
  }
  return true;
}

static bool keep_converted_blocks(void *owner, void *slot) {
  Conversion *conversion = owner;
  return blocks_take_all(conversion->storage->context, &conversion->converted,
                         &((ConversionSlot *)slot)->writer.blocks);
}

static void free_conversion_slot(void *conversion, void *slot) {
  Context *context = ((Conversion *)conversion)->storage->context;
  tuple_decoder_free(context, &((ConversionSlot *)slot)->decoder);
  block_writer_free(context, &((ConversionSlot *)slot)->writer);
}

bool convert_blocks(Storage *storage, Blocks *blocks) {
  Context *context = storage->context;
  if (!blocks->tally.tuple_count) return true;
  Conversion conversion = {storage, tally_scheme(context, &blocks->tally),
                           .next = ITEMS(blocks->list, Block)};
  conversion.end = conversion.next + ITEM_COUNT(blocks->list, Block);
  const Block *outdated = conversion.next;
  while (outdated < conversion.end && !is_outdated(&conversion, outdated)) outdated++;
  if (outdated == conversion.end) return true;
  conversion.converted.sample = blocks->sample;
  conversion.converted.tally.widest_record = blocks->tally.widest_record;
  blocks->sample = (Buffer){0};
  bool converted = pipeline_run(
      context, &(PipelineSpec){.owner = &conversion,
                               .slot_size = sizeof(ConversionSlot),
                               .free_slot = free_conversion_slot,
                               .claim = claim_outdated_blocks,
                               .stages = {{.run = convert_claimed_blocks},
                                          {.run = keep_converted_blocks, .in_order = true}}});
  blocks_free(context, blocks);
  *blocks = conversion.converted;
  return converted;
}
