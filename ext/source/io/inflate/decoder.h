/* Decodes gzip data to tokens, which takes no knowledge of the text that came before. */
#pragma once

#include "source/io/inflate/codes.h"

enum { DECODERS_AT_ONCE = 4 };

/* Bytes of the file. BLOCK_HEADER_BYTES_MAX and SLACK more follow them, which are all zero. */
typedef struct {
  const uint8_t *bytes;
  uint64_t offset; /* in the file */
  size_t size;
  bool is_last;
} PackedBytes;

typedef enum { AT_MEMBER, AT_BLOCK, IN_CODED_BLOCK, IN_STORED_BLOCK, AT_TRAILER } DecoderPhase;

typedef enum {
  DECODER_RUNNING,
  DECODER_ARRIVED, /* at an entry point that is not before `goal` */
  DECODER_NEEDS_INPUT,
  DECODER_NEEDS_ROOM,
  DECODER_ENDED, /* with the file, after a whole member */
  DECODER_CUT_SHORT,
  DECODER_FOUND_DAMAGE
} DecoderStatus;

/* One that has stopped may be copied, given other input and room, and run again. */
typedef struct {
  PackedBytes input;
  size_t bit;    /* of the input */
  uint64_t goal; /* a bit of the file */
  LzToken *next, *room_end;
  DecoderStatus status;
  const char *damage;
  DecoderPhase phase;
  bool is_last_block;
  size_t stored_left; /* bytes */
  BlockCodes codes;
} TokenDecoder;

static inline uint64_t decoder_file_bit(const TokenDecoder *decoder) {
  return 8 * decoder->input.offset + decoder->bit;
}

/* Runs up to DECODERS_AT_ONCE, which have the same input, until all have stopped. */
void run_decoders(TokenDecoder *decoders, size_t decoder_count);
