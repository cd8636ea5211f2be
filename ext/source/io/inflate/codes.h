/* The two Huffman codes of a deflate block (RFC 1951), as tables that decode without a branch. */
#pragma once

#include "base/bytes.h"
#include "source/io/inflate/token.h"

enum { LENGTH_TABLE_BITS = 10, DISTANCE_TABLE_BITS = 9, CODE_BITS_MAX = 15, SYMBOLS_MAX = 288 };

/* No block's header is longer, and a reader may look this far past where one starts. */
enum { BLOCK_HEADER_BYTES_MAX = 640 };

typedef enum { BLOCK_STORED, BLOCK_FIXED, BLOCK_DYNAMIC } BlockType;

/* A table has SYMBOL_RARE for the block's end, an invalid code, and one that is too long for it. */
enum { SYMBOL_END = 64, SYMBOL_RARE = 128, DISTANCE_TABLE_SIZE = 1 << DISTANCE_TABLE_BITS };

typedef struct {
  uint8_t size;      /* bits of its code and the extra ones that follow, and the two flags */
  uint8_t code_size; /* bits */
  /* For an index into the distance table. A literal's is 0, which finds a symbol of no bits. */
  uint16_t distance_mask;
  LzToken value; /* with extra bits of 0 */
} HuffmanSymbol;

typedef struct {
  uint16_t counts[CODE_BITS_MAX + 1]; /* of the codes of each size */
  HuffmanSymbol symbols[SYMBOLS_MAX]; /* in the order of their codes */
} HuffmanCode;

typedef struct {
  HuffmanSymbol length_table[1 << LENGTH_TABLE_BITS];
  HuffmanSymbol distance_table[2 * DISTANCE_TABLE_SIZE]; /* the codes are in its second half */
  HuffmanCode lengths, distances;                        /* the first has the literals too */
  bool is_fixed;
} BlockCodes;

/* At least 57 bits, the first of them lowest. */
ALWAYS_INLINE uint64_t peek_bits(const uint8_t *input, size_t bit) {
  return load64(input + bit / 8) >> bit % 8;
}

ALWAYS_INLINE unsigned symbol_size(const HuffmanSymbol *symbol) {
  return symbol->size % SYMBOL_END;
}

/* `bits` start with the code of the symbol, which is not rare. */
ALWAYS_INLINE LzToken extra_bits_of(const HuffmanSymbol *symbol, uint64_t bits) {
  return ((uint32_t)bits & ((1U << symbol->size) - 1)) >> symbol->code_size;
}

/* `rest` are the bits after the length. */
ALWAYS_INLINE LzToken token_of(const HuffmanSymbol *length, uint64_t bits,
                               const HuffmanSymbol *distance, uint64_t rest) {
  LzToken start = distance->value - (extra_bits_of(distance, rest) << TOKEN_START_SHIFT);
  return start + length->value + extra_bits_of(length, bits);
}

/* Decodes a code of any size, slowly. */
HuffmanSymbol find_symbol(const HuffmanCode *code, uint64_t bits);

void use_fixed_codes(BlockCodes *codes);

/* Reads the header of the dynamic block that starts at `*bit`, and moves past it. False if it is
 * damaged. */
bool read_dynamic_codes(const uint8_t *input, size_t *bit, BlockCodes *codes);

/* Whether a header such as compressors write starts here. Chance makes very few. */
bool is_dynamic_header(const uint8_t *input, size_t bit);
