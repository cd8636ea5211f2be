/* The record: one row as bytes that sort by comparing them.
 *
 *   header | part, key terms | order terms | payload
 *          |----- key -------|
 *          |---------- sort key -----------|
 *
 * No sort key is a prefix of another, so two that differ do so before either ends. The payload has
 * only what the sort key cannot give back: see codec.h. */
#pragma once

#include "base/memory.h"
#include "base/simd/vector.h"

/* The header is the sizes of the record, its sort key and its key, a byte each; the last two lend
 * their top bit to a flag. Sizes that do not fit follow as 32-bit words, and the first byte is 0.
 */
enum { RECORD_HEADER = 3, RECORD_LONG_HEADER = 15, RECORD_FLAG = 0x80 };

ALWAYS_INLINE size_t record_size(const uint8_t *record) {
  return LIKELY(record[0]) ? record[0] : load32(record + 3);
}

ALWAYS_INLINE size_t record_sort_size(const uint8_t *record) {
  return LIKELY(record[0]) ? record[1] % RECORD_FLAG : load32(record + 7);
}

ALWAYS_INLINE size_t record_key_size(const uint8_t *record) {
  return LIKELY(record[0]) ? record[2] % RECORD_FLAG : load32(record + 11);
}

ALWAYS_INLINE const uint8_t *record_body(const uint8_t *record) {
  return record + (LIKELY(record[0]) ? RECORD_HEADER : RECORD_LONG_HEADER);
}

/* A key is the start of the sort key, and the order is the rest of it. */
ALWAYS_INLINE const uint8_t *record_sort_key(const uint8_t *record) { return record_body(record); }

ALWAYS_INLINE size_t record_order_size(const uint8_t *record) {
  return record_sort_size(record) - record_key_size(record);
}

/* Its payload has a cell that a term does not give back as it came. */
ALWAYS_INLINE bool record_has_originals(const uint8_t *record) { return record[1] & RECORD_FLAG; }

/* It belongs to its group but is no item: its value is a NULL that lists skip. */
ALWAYS_INLINE bool record_is_unlisted(const uint8_t *record) { return record[2] & RECORD_FLAG; }

typedef struct {
  size_t key_size, sort_size, body_size;
  uint32_t flags;
} RecordHeader;

/* The short header, as a little-endian word. A macro, so that it serves vectors of them too. */
#define SHORT_HEADER(body_size, sort_size, key_size)                                               \
  (((body_size) + RECORD_HEADER) | (sort_size) << 8 | (key_size) << 16)

/* Flags in that word. */
enum { HAS_ORIGINALS = RECORD_FLAG << 8, IS_UNLISTED = RECORD_FLAG << 16 };

/* Completes a record whose body was written at record + RECORD_HEADER, and returns its end. */
static inline uint8_t *record_seal(uint8_t *record, RecordHeader header) {
  uint32_t word = header.flags;
  size_t size = RECORD_HEADER + header.body_size;
  if (header.sort_size < RECORD_FLAG && size <= UINT8_MAX) {
    word |= (uint32_t)SHORT_HEADER(header.body_size, header.sort_size, header.key_size);
  } else {
    size = RECORD_LONG_HEADER + header.body_size;
    memmove(record + RECORD_LONG_HEADER, record + RECORD_HEADER, header.body_size);
    store32(record + 3, (uint32_t)size);
    store32(record + 7, (uint32_t)header.sort_size);
    store32(record + 11, (uint32_t)header.key_size);
  }
  memcpy(record, &word, RECORD_HEADER);
  return record + size;
}

/* The eight bytes of the sort key from `depth` on, as a word that compares as they do. */
ALWAYS_INLINE uint64_t record_word_at(const uint8_t *record, size_t depth) {
  return leading_word(record_body(record) + depth, record_sort_size(record) - depth);
}

/* Compares two keys, or two sort keys. */
ALWAYS_INLINE int compare_keys(const uint8_t *a, const uint8_t *b, size_t a_size) {
  size_t same = shared_prefix(a, b, a_size);
  return same == a_size ? 0 : a[same] - b[same];
}

ALWAYS_INLINE int compare_records(const uint8_t *a, const uint8_t *b) {
  return compare_keys(record_body(a), record_body(b), record_sort_size(a));
}

ALWAYS_INLINE bool records_share_key(const uint8_t *a, const uint8_t *b) {
  return same_bytes(record_body(a), record_body(b), lesser(record_key_size(a), record_key_size(b)));
}

static inline bool records_are_identical(const uint8_t *a, const uint8_t *b) {
  return same_bytes(a, b, lesser(record_size(a), record_size(b)));
}

/* For a record that must outlast the task it is in. It may be in `copy` already. */
static inline bool keep_record(Context *context, Buffer *copy, const uint8_t *record) {
  if (record == copy->bytes) return true;
  copy->size = 0;
  return buffer_append(context, copy, record, record_size(record));
}

/* What is sorted in place of a record. */
typedef struct {
  uint64_t word; /* eight bytes of the sort key, from wherever the sort has got to */
  const uint8_t *record;
} Entry;

/* A record's weight is the memory that sorting it takes: its size and this. */
enum { ENTRY_WEIGHT = 2 * sizeof(Entry) };
