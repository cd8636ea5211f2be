/* gzip and zstd, known by their first bytes, behind one streaming call. */
#pragma once

#include "os/os.h"
#include "source/fault.h"

enum { MAGIC_MAX = 16 }; /* bytes that it takes to know a format */

/* Bytes to read or room to write, from `at` on. */
typedef struct {
  uint8_t *at, *end;
} ByteRange;

static inline size_t range_size(ByteRange range) { return (size_t)(range.end - range.at); }

/* Copies as much as both have, and advances them. */
static inline void move_bytes(ByteRange *from, ByteRange *to) {
  size_t size = lesser(range_size(*from), range_size(*to));
  if (size == 0) return;
  memcpy(to->at, from->at, size);
  from->at += size;
  to->at += size;
}

static inline bool set_read_fault(Fault *fault, OsError error) {
  return set_fault(fault, "cannot read it: %s", os_error_text(error));
}

/* `damage` is NULL if the data is only cut short. Returns false. */
bool set_unpacking_fault(Fault *fault, const char *format, const char *damage);

#define GZIP_NO_HEADER "a member does not start with a gzip header"
#define GZIP_WRONG_CHECKSUM "its checksum is wrong"
#define GZIP_DAMAGED "it is damaged"

/* Carries a CRC-32 on over more bytes. It starts at 0. */
uint32_t gzip_checksum(uint32_t checksum, const uint8_t *bytes, size_t size);

typedef struct Decompressor Decompressor;

/* Leaves `*decompressor` NULL if `start` is plain text. False on a format that cannot be read. */
bool decompressor_open(Context *context, ByteRange start, Decompressor **decompressor,
                       Fault *fault);

bool decompressor_is_gzip(const Decompressor *decompressor);

/* Advances both ranges as far as it can, through any number of members or frames. An empty `input`
 * is the end of the file. Returns false when there will be no more output. */
bool decompress(Decompressor *decompressor, ByteRange *input, ByteRange *output, Fault *fault);

/* Accepts NULL. */
void decompressor_free(Decompressor *decompressor);
