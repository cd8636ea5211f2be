/* Where a symbol starts depends on the one before, so one decoder leaves the processor waiting most
 * of the time. Several therefore take turns on one thread, a token each, with no branch on whether
 * it is a literal or a match. Whatever else comes up is left to the slow steps, one at a time. */
#include "source/io/inflate/decoder.h"

#include "base/simd/vector.h"
#include "source/io/decompress.h"
#include "source/io/inflate/entry.h"

enum { TOKEN_BITS_MAX = 48, GZIP_HEADER_BYTES = 10, GZIP_TRAILER_BYTES = 8 };
enum { HAS_HEADER_CRC = 2, HAS_EXTRA = 4, HAS_NAME = 8, HAS_COMMENT = 16 };

/* A step may start only before this bit. */
static size_t input_limit(const TokenDecoder *decoder) {
  const PackedBytes *input = &decoder->input;
  return 8 * (input->is_last ? input->size : input->size - BLOCK_HEADER_BYTES_MAX);
}

static size_t room_left(const TokenDecoder *decoder) {
  return (size_t)(decoder->room_end - decoder->next);
}

static void stop_at_damage(TokenDecoder *decoder, const char *damage) {
  decoder->status = DECODER_FOUND_DAMAGE;
  decoder->damage = damage;
}

/* ---- Slow steps */

/* The offset that follows the header at `start`. It is past `size` if the header is not all there.
 */
static size_t pass_gzip_header(const uint8_t *bytes, size_t start, size_t size) {
  unsigned flags = bytes[start + 3];
  size_t at = start + GZIP_HEADER_BYTES;
  if (flags & HAS_EXTRA) at += 2 + (load32(bytes + at) & 0xFFFF);
  for (unsigned flag = HAS_NAME; flag <= HAS_COMMENT; flag *= 2) {
    if (!(flags & flag)) continue;
    while (at < size && bytes[at]) at++;
    at++;
  }
  return flags & HAS_HEADER_CRC ? at + 2 : at;
}

static void start_member(TokenDecoder *decoder) {
  const PackedBytes *input = &decoder->input;
  size_t start = decoder->bit / 8;
  const uint8_t *header = input->bytes + start;
  if (!*header) { /* padding, as tapes have */
    decoder->bit += 8;
    return;
  }
  size_t end = pass_gzip_header(input->bytes, start, input->size);
  if (memcmp(header, "\x1f\x8b\x08", lesser(3, input->size - start)) != 0)
    stop_at_damage(decoder, GZIP_NO_HEADER);
  else if (end > input->size)
    decoder->status = input->is_last ? DECODER_CUT_SHORT : DECODER_NEEDS_INPUT;
  else if (header[3] & HAS_HEADER_CRC &&
           (uint16_t)(gzip_checksum(0, header, end - start - 2) ^ load32(input->bytes + end - 2)))
    stop_at_damage(decoder, GZIP_WRONG_CHECKSUM);
  if (decoder->status != DECODER_RUNNING) return;
  decoder->bit = 8 * end;
  decoder->phase = AT_BLOCK;
}

static bool start_stored_block(TokenDecoder *decoder) {
  size_t at = (decoder->bit + 3 + 7) / 8;
  uint32_t size_and_inverse = load32(decoder->input.bytes + at);
  decoder->stored_left = size_and_inverse & 0xFFFF;
  decoder->bit = 8 * (at + 4);
  return decoder->stored_left == ~size_and_inverse >> 16;
}

static void start_block(TokenDecoder *decoder) {
  const uint8_t *bytes = decoder->input.bytes;
  if (decoder_file_bit(decoder) >= decoder->goal && block_is_entry_point(bytes, decoder->bit)) {
    decoder->status = DECODER_ARRIVED;
    return;
  }
  uint64_t bits = peek_bits(bytes, decoder->bit);
  unsigned type = bits >> 1 & 3;
  bool is_sound = type == BLOCK_FIXED;
  decoder->is_last_block = bits & 1;
  decoder->phase = type == BLOCK_STORED ? IN_STORED_BLOCK : IN_CODED_BLOCK;
  if (type == BLOCK_STORED) {
    is_sound = start_stored_block(decoder);
  } else if (type == BLOCK_DYNAMIC) {
    is_sound = read_dynamic_codes(bytes, &decoder->bit, &decoder->codes);
  } else {
    decoder->bit += 3;
    use_fixed_codes(&decoder->codes);
  }
  if (!is_sound) stop_at_damage(decoder, GZIP_DAMAGED);
}

static void end_block(TokenDecoder *decoder) {
  decoder->phase = decoder->is_last_block ? AT_TRAILER : AT_BLOCK;
}

static void copy_stored_bytes(TokenDecoder *decoder) {
  const uint8_t *bytes = decoder->input.bytes + decoder->bit / 8;
  size_t size = lesser(decoder->stored_left, (input_limit(decoder) - decoder->bit) / 8);
  size = lesser(size, room_left(decoder));
  for (size_t i = 0; i < size; i++) decoder->next[i] = literal_token(bytes[i]);
  decoder->next += size;
  decoder->bit += 8 * size;
  decoder->stored_left -= size;
  if (!decoder->stored_left) end_block(decoder);
}

static void decode_any_symbol(TokenDecoder *decoder) {
  uint64_t bits = peek_bits(decoder->input.bytes, decoder->bit);
  HuffmanSymbol length = find_symbol(&decoder->codes.lengths, bits), distance = {0};
  uint64_t rest = bits >> symbol_size(&length);
  if (length.distance_mask) distance = find_symbol(&decoder->codes.distances, rest);
  decoder->bit += symbol_size(&length) + symbol_size(&distance);
  if (length.size & SYMBOL_END)
    end_block(decoder);
  else if ((length.size | distance.size) & SYMBOL_RARE)
    stop_at_damage(decoder, GZIP_DAMAGED);
  else
    *decoder->next++ = token_of(&length, bits, &distance, rest);
}

static void end_member(TokenDecoder *decoder) {
  size_t at = (decoder->bit + 7) / 8;
  *decoder->next++ = TOKEN_MEMBER_END;
  *decoder->next++ = load32(decoder->input.bytes + at);
  *decoder->next++ = load32(decoder->input.bytes + at + 4);
  decoder->bit = 8 * (at + GZIP_TRAILER_BYTES);
  decoder->phase = AT_MEMBER;
}

static DecoderStatus status_before_step(const TokenDecoder *decoder) {
  if (decoder->bit < input_limit(decoder))
    return room_left(decoder) < MEMBER_END_TOKENS ? DECODER_NEEDS_ROOM : DECODER_RUNNING;
  if (!decoder->input.is_last) return DECODER_NEEDS_INPUT;
  return decoder->phase == AT_MEMBER ? DECODER_ENDED : DECODER_CUT_SHORT;
}

static void take_slow_step(TokenDecoder *decoder) {
  LzToken *first = decoder->next;
  decoder->status = status_before_step(decoder);
  if (decoder->status != DECODER_RUNNING) return;
  switch (decoder->phase) {
  case AT_MEMBER: start_member(decoder); break;
  case AT_BLOCK: start_block(decoder); break;
  case IN_CODED_BLOCK: decode_any_symbol(decoder); break;
  case IN_STORED_BLOCK: copy_stored_bytes(decoder); break;
  case AT_TRAILER: end_member(decoder); break;
  }
  if (decoder->bit <= 8 * decoder->input.size) return;
  /* What it made of the zeros after the file does not count. */
  decoder->next = first;
  decoder->status = DECODER_CUT_SHORT;
}

/* ---- Quick steps */

/* How many it can take with no look at its input's end or its room. */
static size_t safe_step_count(const TokenDecoder *decoder) {
  size_t limit = input_limit(decoder);
  if (decoder->phase != IN_CODED_BLOCK || decoder->bit >= limit) return 0;
  return lesser((limit - decoder->bit) / TOKEN_BITS_MAX, room_left(decoder));
}

/* False, with nothing changed, at a rare symbol. */
ALWAYS_INLINE bool take_quick_step(const uint8_t *input, const BlockCodes *codes, size_t *bit,
                                   LzToken **next) {
  uint64_t bits = peek_bits(input, *bit);
  const HuffmanSymbol *length = &codes->length_table[bits % COUNT_OF(codes->length_table)];
  uint64_t rest = bits >> symbol_size(length);
  const HuffmanSymbol *distance =
      &codes->distance_table[(rest | DISTANCE_TABLE_SIZE) & length->distance_mask];
  size_t size = (size_t)length->size + distance->size;
  if (UNLIKELY(size >= SYMBOL_RARE)) return false;
  *(*next)++ = token_of(length, bits, distance, rest);
  *bit += size;
  return true;
}

/* Returns the decoder that met a rare symbol, or NULL. */
ALWAYS_INLINE TokenDecoder *take_turns(TokenDecoder *const *decoders, size_t decoder_count,
                                       size_t steps) {
  const uint8_t *input = decoders[0]->input.bytes;
  size_t bits[DECODERS_AT_ONCE];
  LzToken *nexts[DECODERS_AT_ONCE];
  TokenDecoder *stuck = NULL;
#pragma GCC unroll 4
  for (size_t i = 0; i < decoder_count; i++) {
    bits[i] = decoders[i]->bit;
    nexts[i] = decoders[i]->next;
  }
  for (; steps && !stuck; steps--) {
#pragma GCC unroll 4
    for (size_t i = 0; i < decoder_count; i++)
      if (!take_quick_step(input, &decoders[i]->codes, &bits[i], &nexts[i])) stuck = decoders[i];
  }
#pragma GCC unroll 4
  for (size_t i = 0; i < decoder_count; i++) {
    decoders[i]->bit = bits[i];
    decoders[i]->next = nexts[i];
  }
  return stuck;
}

VECTORISED(TokenDecoder *, take_quick_steps,
           (TokenDecoder *const *decoders, size_t decoder_count, size_t steps),
           (decoders, decoder_count, steps)) {
  switch (decoder_count) {
  case 1: return take_turns(decoders, 1, steps);
  case 2: return take_turns(decoders, 2, steps);
  case 3: return take_turns(decoders, 3, steps);
  default: return take_turns(decoders, DECODERS_AT_ONCE, steps);
  }
}

void run_decoders(TokenDecoder *decoders, size_t decoder_count) {
  for (;;) {
    TokenDecoder *running[DECODERS_AT_ONCE];
    size_t running_count = 0, steps = SIZE_MAX;
    for (TokenDecoder *each = decoders; each < decoders + decoder_count; each++) {
      while (each->status == DECODER_RUNNING && !safe_step_count(each)) take_slow_step(each);
      if (each->status != DECODER_RUNNING) continue;
      running[running_count++] = each;
      steps = lesser(steps, safe_step_count(each));
    }
    if (!running_count) return;
    TokenDecoder *stuck = take_quick_steps(running, running_count, steps);
    if (stuck) take_slow_step(stuck);
  }
}
