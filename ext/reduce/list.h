/* The one list writer: the fields of sorted records as text, quoted where the format asks. */
#ifndef SECSORT_REDUCE_LIST_H
#define SECSORT_REDUCE_LIST_H

#include "record/codec.h"
#include "reduce/listing.h"

/* One thread's. Set the first members, and zero the rest. */
typedef struct {
  Context *context;
  const Codec *codec;
  const Listing *listing;
  bool for_tsv;         /* a tab or a line end is an error */
  uint64_t used_values; /* as for job_rewind */

  size_t separator_size;
  uint8_t separator_start;
  bool numbers_are_safe;    /* none can hold the separator */
  const TermKey *item_term; /* that gives the first value; NULL if it is carried */
  Place *places;
  Buffer *lists; /* one for each value */
  Buffer scratch;
} Lister;

/* Call it before the rest; calling it again costs nothing. */
bool lister_prepare(Lister *lister);

static inline bool lister_uses(const Lister *lister, size_t value) {
  return lister->used_values >> lesser(value, 63) & 1;
}

/* Appends the first value's items to `first_list`, and replaces `lists[i]` with those of each other
 * value i. `place` items came before. A JSON array is left open. */
bool list_items(Lister *lister, Buffer *first_list, const Entry *entries, size_t entry_count,
                uint64_t place);

/* What ends a list that has `item_count` items. */
static inline const char *list_closer(const Listing *listing, uint64_t item_count) {
  return listing->format == FORMAT_JSON && item_count ? "]" : "";
}

/* The record's item, in a job of one value. */
Place locate_only_item(const Lister *lister, const uint8_t *record);

/* Fills `places` for the key columns alone, or for the values too. */
ALWAYS_INLINE void locate_first_fields(const Lister *lister, const uint8_t *record,
                                       size_t field_count) {
  const Codec *codec = lister->codec;
  size_t key_count = codec->shape->key_count;
  locate_fields(codec, record, 0, field_count > key_count ? codec->terms_shown : key_count,
                lister->places);
}

bool breaks_tsv(const Cell *text);
bool check_tsv_text(Context *context, const Cell *text);

void lister_free(Lister *lister);

#endif
