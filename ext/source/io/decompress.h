/* gzip and zstd, known by their first bytes, behind one streaming call. */
#pragma once

#include "source/fault.h"

enum { MAGIC_MAX = 16 }; /* bytes that it takes to know a format */

/* Bytes to read or room to write, from `at` on. */
typedef struct {
  uint8_t *at, *end;
} ByteRange;

static inline size_t range_size(ByteRange range) { return (size_t)(range.end - range.at); }

typedef struct Decompressor Decompressor;

/* Leaves `*decompressor` NULL if `start` is plain text. False on a format that cannot be read. */
bool decompressor_open(Context *context, ByteRange start, Decompressor **decompressor,
                       Fault *fault);

/* Advances both ranges as far as it can, through any number of members or frames. An empty `input`
 * is the end of the file. Returns false when there will be no more output. */
bool decompress(Decompressor *decompressor, ByteRange *input, ByteRange *output, Fault *fault);

/* Accepts NULL. */
void decompressor_free(Decompressor *decompressor);
