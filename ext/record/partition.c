/* Hadoop's hash partitioner over its two usual key types, and parts by range or by column. */
#include "record/partition.h"

#include "value/real.h"

enum { REPLACEMENT_CHARACTER = 0xFFFD, FIRST_SUPPLEMENTARY = 0x10000 };

/* Text.hashCode takes each byte as signed. Four steps at once do not wait for each other. */
ALWAYS_INLINE uint32_t hash_as_hadoop_text(uint32_t hash, const Cell *text) {
  const int8_t *at = (const int8_t *)text->bytes, *end = at + text->size;
  for (; end - at >= 4; at += 4)
    hash = 31U * 31 * 31 * 31 * hash +
           (uint32_t)(31 * 31 * 31 * at[0] + 31 * 31 * at[1] + 31 * at[2] + at[3]);
  for (; at < end; at++) hash = 31 * hash + (uint32_t)*at;
  return hash;
}

/* String.hashCode takes UTF-16 units. */
static uint32_t hash_as_java_string(uint32_t hash, const Cell *text) {
  for (const uint8_t *at = text->bytes, *end = at + text->size; at < end;) {
    uint32_t point = utf8_next(&at, end);
    if (point == UTF8_INVALID) point = REPLACEMENT_CHARACTER;
    if (point >= FIRST_SUPPLEMENTARY) {
      hash = 31 * hash + 0xD800 + ((point - FIRST_SUPPLEMENTARY) >> 10);
      point = 0xDC00 + (point & 0x3FF);
    }
    hash = 31 * hash + point;
  }
  return hash;
}

/* `hash` is that of the key's earlier cells, if it has any. */
ALWAYS_INLINE uint32_t hash_key_cell(bool java, uint32_t hash, const Cell *cell, bool is_first) {
  /* Whatever this SQLite prints, so that a stored part number holds on every version. */
  static const Host portable = {.real_digits = PORTABLE_DIGITS};
  uint8_t number[NUMBER_TEXT_MAX];
  Cell text = LIKELY(cell->type == CELL_TEXT) ? *cell : cell_as_text(&portable, cell, number);
  if (!is_first) hash = 31 * hash + '\t';
  return java ? hash_as_java_string(hash, &text) : hash_as_hadoop_text(hash, &text);
}

void parts_by_hash(const Partitioning *partitioning, const Cell *const *keys, size_t key_count,
                   size_t row_count, uint64_t *parts) {
  bool java = partitioning->partitioner == PARTITION_JAVA;
  uint32_t part_count = partitioning->parts;
  for (size_t row = 0; row < row_count; row++) {
    uint32_t hash = java ? 0 : 1;
    for (size_t i = 0; i < key_count; i++) hash = hash_key_cell(java, hash, keys[i] + row, !i);
    parts[row] = (hash & INT32_MAX) % part_count;
  }
}

uint32_t part_by_hash(const Partitioning *partitioning, const Cell *key, size_t cell_count) {
  bool java = partitioning->partitioner == PARTITION_JAVA;
  uint32_t hash = java ? 0 : 1;
  for (size_t i = 0; i < cell_count; i++) hash = hash_key_cell(java, hash, &key[i], !i);
  return (hash & INT32_MAX) % partitioning->parts;
}

/* -1 if the cell is not a whole number. A file's cells are text, so text may hold one. */
static int64_t named_part(const Cell *cell) {
  if (cell->type == CELL_INTEGER) return cell->integer;
  if (cell->type == CELL_REAL) return is_whole_real(cell->real) ? (int64_t)cell->real : -1;
  Decimal decimal;
  int64_t integer;
  bool whole = cell->type == CELL_TEXT && decimal_parse(cell->bytes, cell->size, &decimal) &&
               decimal_to_integer(&decimal, &integer);
  return whole ? integer : -1;
}

bool part_from_cell(Context *context, const Partitioning *partitioning, const Cell *cell,
                    uint32_t *part) {
  int64_t named = named_part(cell);
  if (named >= 0 && named < partitioning->parts) {
    *part = (uint32_t)named;
    return true;
  }
  uint8_t number[NUMBER_TEXT_MAX];
  Cell shown = cell->type == CELL_NULL   ? text_cell("NULL", 4)
               : cell->type == CELL_BLOB ? text_cell("a BLOB", 6)
                                         : cell_as_text(context->host, cell, number);
  const char *quote = cell->type == CELL_TEXT ? "'" : "";
  return fail(context,
              "the partition= column holds %s%.*s%s, which is not a part number in 0..%u; "
              "correct it or raise partitions=",
              quote, (int)lesser(shown.size, 60), (const char *)shown.bytes, quote,
              partitioning->parts - 1);
}

uint32_t part_by_range(const Partitioning *partitioning, uint64_t rows_before, uint64_t row_count) {
  if (rows_before >= row_count) return 0;
  return (uint32_t)((__uint128_t)rows_before * partitioning->parts / row_count);
}
