/* ISA-L and libzstd, with their memory counted against the job's budget. */
#include "source/io/decompress.h"

#include "base/memory.h"
#include "source/io/not_text.h"

#ifndef SECSORT_OMIT_GZIP
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#endif
#ifndef SECSORT_OMIT_ZSTD
#include <zstd.h>
#include <zstd_errors.h>
#endif

typedef struct {
  bool (*start)(Decompressor *decompressor);
  /* Returns what is wrong with the data, or NULL. */
  const char *(*step)(Decompressor *decompressor, ByteRange *input, ByteRange *output);
  void (*finish)(Decompressor *decompressor);
} PackedCodec;

typedef struct {
  const char *name;
  const char *magic;
  size_t offset;            /* of the magic */
  const PackedCodec *codec; /* NULL if the build leaves it out */
} PackedFormat;

struct Decompressor {
  Context *context;
  const PackedFormat *format;
  void *state;
  bool whole; /* the input so far ends with a complete member or frame */
};

#ifdef SECSORT_OMIT_GZIP
#define GZIP_CODEC NULL

uint32_t gzip_checksum(uint32_t checksum, const uint8_t *bytes, size_t size) {
  (void)bytes, (void)size;
  return checksum;
}
#else
#define GZIP_CODEC (&gzip_codec)

uint32_t gzip_checksum(uint32_t checksum, const uint8_t *bytes, size_t size) {
  return crc32_gzip_refl(checksum, bytes, size);
}

typedef struct {
  struct inflate_state inflater;
  struct isal_gzip_header header; /* kept here, as it may come in several pieces */
  bool in_header;
} GzipReader;

static void begin_gzip_member(GzipReader *gzip) {
  isal_inflate_reset(&gzip->inflater);
  isal_gzip_header_init(&gzip->header);
  gzip->inflater.crc_flag = ISAL_GZIP_NO_HDR_VER;
  gzip->in_header = true;
}

static bool gzip_start(Decompressor *decompressor) {
  GzipReader *gzip = decompressor->state = allocate(decompressor->context, sizeof *gzip);
  if (!gzip) return false;
  isal_inflate_init(&gzip->inflater);
  begin_gzip_member(gzip);
  return true;
}

static const char *gzip_damage(int code) {
  switch (code) {
  case ISAL_DECOMP_OK:
  case ISAL_END_INPUT: return NULL;
  case ISAL_INVALID_WRAPPER:
  case ISAL_UNSUPPORTED_METHOD: return GZIP_NO_HEADER;
  case ISAL_INCORRECT_CHECKSUM: return GZIP_WRONG_CHECKSUM;
  default: return GZIP_DAMAGED;
  }
}

static const char *gzip_step(Decompressor *decompressor, ByteRange *input, ByteRange *output) {
  GzipReader *gzip = decompressor->state;
  struct inflate_state *inflater = &gzip->inflater;
  if (decompressor->whole) {
    while (input->at < input->end && *input->at == 0) input->at++; /* padding, as tapes have */
    if (input->at == input->end) return NULL;
    if (*input->at != 0x1f) return gzip_damage(ISAL_INVALID_WRAPPER);
    begin_gzip_member(gzip);
  }
  inflater->next_in = input->at;
  inflater->avail_in = (uint32_t)range_size(*input);
  inflater->next_out = output->at;
  inflater->avail_out = (uint32_t)range_size(*output);
  int code = gzip->in_header ? isal_read_gzip_header(inflater, &gzip->header) : ISAL_DECOMP_OK;
  if (code == ISAL_DECOMP_OK) {
    gzip->in_header = false;
    code = isal_inflate(inflater);
  }
  input->at = input->end - inflater->avail_in;
  output->at = inflater->next_out;
  decompressor->whole = inflater->block_state == ISAL_BLOCK_FINISH;
  return gzip_damage(code);
}

static void gzip_finish(Decompressor *decompressor) {
  release(decompressor->context, decompressor->state);
}

static const PackedCodec gzip_codec = {gzip_start, gzip_step, gzip_finish};
#endif

#ifdef SECSORT_OMIT_ZSTD
#define ZSTD_CODEC NULL
#else
#define ZSTD_CODEC (&zstd_codec)

/* Its allocator hooks are not in its stable interface, so its size is counted as it changes. */
static bool zstd_start(Decompressor *decompressor) {
  decompressor->state = ZSTD_createDCtx();
  count_memory(decompressor->context, (ptrdiff_t)ZSTD_sizeof_DCtx(decompressor->state));
  return decompressor->state || fail_as(decompressor->context, STATUS_NO_MEMORY, "out of memory");
}

static const char *zstd_step(Decompressor *decompressor, ByteRange *input, ByteRange *output) {
  if (decompressor->whole && input->at == input->end) return NULL;
  ZSTD_inBuffer from = {input->at, range_size(*input), 0};
  ZSTD_outBuffer to = {output->at, range_size(*output), 0};
  size_t held = ZSTD_sizeof_DCtx(decompressor->state);
  size_t result = ZSTD_decompressStream(decompressor->state, &to, &from);
  count_memory(decompressor->context, (ptrdiff_t)(ZSTD_sizeof_DCtx(decompressor->state) - held));
  if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
    fail_as(decompressor->context, STATUS_NO_MEMORY, "out of memory");
  input->at += from.pos;
  output->at += to.pos;
  decompressor->whole = result == 0;
  return ZSTD_isError(result) ? ZSTD_getErrorName(result) : NULL;
}

static void zstd_finish(Decompressor *decompressor) {
  count_memory(decompressor->context, -(ptrdiff_t)ZSTD_sizeof_DCtx(decompressor->state));
  ZSTD_freeDCtx(decompressor->state);
}

static const PackedCodec zstd_codec = {zstd_start, zstd_step, zstd_finish};
#endif

static const PackedFormat packed_formats[] = {
    {"gzip", "\x1f\x8b", 0, GZIP_CODEC},
    {"zstd", "\x28\xb5\x2f\xfd", 0, ZSTD_CODEC},
    {"zstd", "\x2a\x4d\x18", 1, ZSTD_CODEC}, /* a skippable frame, which pzstd writes first */
};

static const PackedFormat *find_packed_format(ByteRange start) {
  for (size_t i = 0; i < COUNT_OF(packed_formats); i++) {
    const PackedFormat *format = &packed_formats[i];
    size_t size = strlen(format->magic);
    if (range_size(start) >= format->offset + size &&
        memcmp(start.at + format->offset, format->magic, size) == 0)
      return format;
  }
  return NULL;
}

bool decompressor_open(Context *context, ByteRange start, Decompressor **decompressor,
                       Fault *fault) {
  const PackedFormat *format = find_packed_format(start);
  if (!format) return check_file_type(start.at, range_size(start), fault);
  if (!format->codec)
    return set_fault(fault, "this build cannot unpack %s data: unpack it first", format->name);
  *decompressor = allocate(context, sizeof **decompressor);
  if (!*decompressor) return false;
  **decompressor = (Decompressor){.context = context, .format = format};
  return format->codec->start(*decompressor) || set_fault(fault, "cannot start %s", format->name);
}

bool decompressor_is_gzip(const Decompressor *decompressor) {
  return decompressor->format->codec == GZIP_CODEC;
}

bool set_unpacking_fault(Fault *fault, const char *format, const char *damage) {
  if (!damage) return set_fault(fault, "the %s data is cut short", format);
  return set_fault(fault, "cannot unpack the %s data: %s", format, damage);
}

bool decompress(Decompressor *decompressor, ByteRange *input, ByteRange *output, Fault *fault) {
  const PackedFormat *format = decompressor->format;
  bool at_end = input->at == input->end;
  const uint8_t *before = output->at;
  const char *damage = format->codec->step(decompressor, input, output);
  if (damage) return set_unpacking_fault(fault, format->name, damage);
  if (!at_end || output->at != before) return true;
  if (!decompressor->whole) set_unpacking_fault(fault, format->name, NULL);
  return false;
}

void decompressor_free(Decompressor *decompressor) {
  if (!decompressor || decompressor->context->forked) return;
  if (decompressor->state) decompressor->format->codec->finish(decompressor);
  release(decompressor->context, decompressor);
}
