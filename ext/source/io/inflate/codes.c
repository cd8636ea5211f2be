/* A dynamic block's header gives the size of each symbol's code, and the codes follow from those:
 * shorter ones come first, and within one size they rise with the symbols. The sizes are themselves
 * written in a third, small code. */
#include "source/io/inflate/codes.h"

enum { END_OF_BLOCK = 256, LENGTH_SYMBOLS_MAX = 286, DISTANCE_SYMBOLS_MAX = 30 };
enum { SIZE_SYMBOLS = 19, SIZE_TABLE_BITS = 7, REPEAT_LAST_SIZE = 16 };

/* A code of n bits takes this >> n of all that there is. A complete code leaves nothing. */
enum { WHOLE_CODE_SPACE = 1 << CODE_BITS_MAX };

typedef struct {
  size_t length_count, distance_count;
  uint8_t sizes[LENGTH_SYMBOLS_MAX + DISTANCE_SYMBOLS_MAX];
  bool is_complete;
} CodeSizes;

typedef HuffmanSymbol Meaning(unsigned number);

static HuffmanSymbol match_length(unsigned length, unsigned extra_bits) {
  return (HuffmanSymbol){(uint8_t)extra_bits, .distance_mask = 2 * DISTANCE_TABLE_SIZE - 1, length};
}

static HuffmanSymbol length_meaning(unsigned number) {
  if (number < END_OF_BLOCK) return (HuffmanSymbol){.value = literal_token((uint8_t)number)};
  if (number == END_OF_BLOCK) return (HuffmanSymbol){.size = SYMBOL_RARE | SYMBOL_END};
  if (number >= LENGTH_SYMBOLS_MAX) return (HuffmanSymbol){.size = SYMBOL_RARE};
  if (number == LENGTH_SYMBOLS_MAX - 1) return match_length(MATCH_BYTES_MAX, 0);
  unsigned rank = number - END_OF_BLOCK - 1;
  if (rank < 4) return match_length(3 + rank, 0);
  unsigned extra_bits = rank / 4 - 1;
  return match_length(3 + ((4 + rank % 4) << extra_bits), extra_bits);
}

static HuffmanSymbol distance_meaning(unsigned number) {
  unsigned extra_bits = number < 2 ? 0 : number / 2 - 1;
  unsigned distance = 1 + (number < 2 ? number : (2 + number % 2) << extra_bits);
  return (HuffmanSymbol){(uint8_t)extra_bits, .value = (HISTORY_BYTES - distance)
                                                       << TOKEN_START_SHIFT};
}

static HuffmanSymbol size_meaning(unsigned number) { return (HuffmanSymbol){.value = number}; }

static unsigned code_space(unsigned size) { return size ? WHOLE_CODE_SPACE >> size : 0; }

static void order_symbols(HuffmanCode *code, const uint8_t *sizes, size_t total, Meaning *meaning) {
  uint16_t next[CODE_BITS_MAX + 1] = {0};
  memset(code->counts, 0, sizeof code->counts);
  for (size_t i = 0; i < total; i++) code->counts[sizes[i]]++;
  for (size_t size = 1; size < CODE_BITS_MAX; size++)
    next[size + 1] = (uint16_t)(next[size] + code->counts[size]);
  for (unsigned i = 0; i < total; i++) {
    if (!sizes[i]) continue;
    HuffmanSymbol symbol = meaning(i);
    symbol.size += sizes[i];
    symbol.code_size = sizes[i];
    code->symbols[next[sizes[i]]++] = symbol;
  }
}

/* Codes are packed with their highest bit first, so they count upwards from the top. */
static size_t next_reversed(size_t reversed, unsigned size) {
  size_t bit = (size_t)1 << (size - 1);
  for (; reversed & bit; bit >>= 1) reversed ^= bit;
  return reversed | bit;
}

/* Where each symbol's code is in a table, and the first symbol of each size. */
typedef struct {
  uint16_t reversed[SYMBOLS_MAX], firsts[CODE_BITS_MAX + 2];
} CodeIndexes;

/* Enters each literal together with each symbol after it, where their two codes have `size` bits.
 */
static void enter_leads(HuffmanSymbol *table, unsigned size, const HuffmanCode *code,
                        const CodeIndexes *indexes) {
  for (size_t first = 0; first < indexes->firsts[size]; first++) {
    HuffmanSymbol lead = code->symbols[first];
    if (lead.distance_mask || lead.size & SYMBOL_RARE || !token_byte(lead.value)) continue;
    const uint16_t *range = indexes->firsts + size - lead.size;
    for (size_t second = range[0]; second < range[1]; second++) {
      HuffmanSymbol both = code->symbols[second];
      if (both.size & SYMBOL_RARE) continue;
      both.size += lead.size;
      both.code_size += lead.size;
      both.value += lead_token(token_byte(lead.value));
      table[indexes->reversed[first] | indexes->reversed[second] << lead.size] = both;
    }
  }
}

/* The table doubles for each size of code, which repeats the shorter ones where they belong. */
static void fill_table(HuffmanSymbol *table, unsigned table_bits, const HuffmanCode *code,
                       bool has_literals) {
  CodeIndexes indexes;
  size_t symbol = 0, reversed = 0;
  table[0] = (HuffmanSymbol){.size = SYMBOL_RARE};
  for (unsigned size = 1; size <= table_bits; size++) {
    size_t half = (size_t)1 << (size - 1);
    memcpy(table + half, table, half * sizeof *table);
    indexes.firsts[size] = (uint16_t)symbol;
    for (size_t i = 0; i < code->counts[size]; i++, symbol++) {
      table[reversed] = code->symbols[symbol];
      indexes.reversed[symbol] = (uint16_t)reversed;
      reversed = next_reversed(reversed, size);
    }
    if (has_literals) enter_leads(table, size, code, &indexes);
  }
}

HuffmanSymbol find_symbol(const HuffmanCode *code, uint64_t bits) {
  size_t rank = 0, shorter = 0; /* among the codes of this size; and how many are shorter */
  for (unsigned size = 1; size <= CODE_BITS_MAX; size++, bits >>= 1) {
    rank = 2 * rank + (bits & 1);
    if (rank < code->counts[size]) return code->symbols[shorter + rank];
    rank -= code->counts[size];
    shorter += code->counts[size];
  }
  return (HuffmanSymbol){.size = SYMBOL_RARE};
}

static void build_codes(BlockCodes *codes, const uint8_t *sizes, size_t length_count,
                        size_t distance_count) {
  order_symbols(&codes->lengths, sizes, length_count, length_meaning);
  order_symbols(&codes->distances, sizes + length_count, distance_count, distance_meaning);
  fill_table(codes->length_table, LENGTH_TABLE_BITS, &codes->lengths, true);
  codes->distance_table[0] = (HuffmanSymbol){0};
  fill_table(codes->distance_table + DISTANCE_TABLE_SIZE, DISTANCE_TABLE_BITS, &codes->distances,
             false);
}

void use_fixed_codes(BlockCodes *codes) {
  if (codes->is_fixed) return;
  uint8_t sizes[SYMBOLS_MAX + DISTANCE_SYMBOLS_MAX];
  memset(sizes, 8, SYMBOLS_MAX);
  memset(sizes + 144, 9, 256 - 144);
  memset(sizes + 256, 7, 280 - 256);
  memset(sizes + SYMBOLS_MAX, 5, DISTANCE_SYMBOLS_MAX);
  build_codes(codes, sizes, SYMBOLS_MAX, DISTANCE_SYMBOLS_MAX);
  codes->is_fixed = true;
}

/* ---- A dynamic block's header */

static unsigned take_bits(const uint8_t *input, size_t *bit, unsigned size) {
  uint64_t bits = peek_bits(input, *bit);
  *bit += size;
  return (unsigned)bits & ((1U << size) - 1);
}

static bool read_size_code(const uint8_t *input, size_t *bit, HuffmanSymbol *table) {
  static const uint8_t order[SIZE_SYMBOLS] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                              11, 4,  12, 3, 13, 2, 14, 1, 15};
  uint8_t sizes[SIZE_SYMBOLS] = {0};
  unsigned given = 4 + take_bits(input, bit, 4), space = 0;
  for (size_t i = 0; i < given; i++) {
    sizes[order[i]] = (uint8_t)take_bits(input, bit, 3);
    space += code_space(sizes[order[i]]);
  }
  if (space > WHOLE_CODE_SPACE) return false;
  HuffmanCode code;
  order_symbols(&code, sizes, SIZE_SYMBOLS, size_meaning);
  fill_table(table, SIZE_TABLE_BITS, &code, false);
  return true;
}

/* How often the size symbol with this number stands for its size. */
static size_t read_repeats(const uint8_t *input, size_t *bit, unsigned number) {
  if (number < REPEAT_LAST_SIZE) return 1;
  if (number == REPEAT_LAST_SIZE) return 3 + take_bits(input, bit, 2);
  if (number == REPEAT_LAST_SIZE + 1) return 3 + take_bits(input, bit, 3);
  return 11 + take_bits(input, bit, 7);
}

static bool read_code_sizes(const uint8_t *input, size_t *bit, CodeSizes *found) {
  HuffmanSymbol table[1 << SIZE_TABLE_BITS];
  *bit += 3;
  found->length_count = END_OF_BLOCK + 1 + take_bits(input, bit, 5);
  found->distance_count = 1 + take_bits(input, bit, 5);
  if (found->length_count > LENGTH_SYMBOLS_MAX || found->distance_count > DISTANCE_SYMBOLS_MAX)
    return false;
  if (!read_size_code(input, bit, table)) return false;
  size_t total = found->length_count + found->distance_count;
  unsigned spaces[2] = {0}; /* that the lengths and the distances take */
  for (size_t at = 0; at < total;) {
    HuffmanSymbol symbol = table[peek_bits(input, *bit) % COUNT_OF(table)];
    unsigned number = symbol.value;
    if (symbol.size & SYMBOL_RARE || (number == REPEAT_LAST_SIZE && !at)) return false;
    *bit += symbol.size;
    size_t end = at + read_repeats(input, bit, number);
    if (end > total) return false;
    uint8_t size = number < REPEAT_LAST_SIZE ? (uint8_t)number : 0;
    if (number == REPEAT_LAST_SIZE) size = found->sizes[at - 1];
    for (; at < end; at++) {
      found->sizes[at] = size;
      spaces[at >= found->length_count] += code_space(size);
    }
    if (spaces[0] > WHOLE_CODE_SPACE || spaces[1] > WHOLE_CODE_SPACE) return false;
  }
  /* A block may have one distance, or none. */
  found->is_complete = spaces[0] == WHOLE_CODE_SPACE && spaces[1] % (WHOLE_CODE_SPACE / 2) == 0;
  return found->sizes[END_OF_BLOCK] != 0;
}

bool read_dynamic_codes(const uint8_t *input, size_t *bit, BlockCodes *codes) {
  CodeSizes found = {0};
  if (!read_code_sizes(input, bit, &found)) return false;
  build_codes(codes, found.sizes, found.length_count, found.distance_count);
  codes->is_fixed = false;
  return true;
}

bool is_dynamic_header(const uint8_t *input, size_t bit) {
  CodeSizes found = {0};
  return read_code_sizes(input, &bit, &found) && found.is_complete;
}
