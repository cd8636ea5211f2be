/* Text is cut into blocks, which pass through a pipeline of their own:
 *
 *   fill (in order) -> compress -> write (in order)
 *
 * It starts with the first block, so that the job's threads take it before their next task.
 *
 * A block of zstd is a frame. A block of gzip is deflate data that ends on a whole byte and refers
 * to nothing before it, so a file's blocks make one gzip member. Some readers stop after one. */
#include "sink/compress.h"

#include "base/pipeline.h"
#include "base/sizes.h"

#ifndef SECSORT_OMIT_GZIP
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#endif
#ifndef SECSORT_OMIT_ZSTD
#include <zstd.h>
#include <zstd_errors.h>
#endif

typedef struct {
  uint32_t file;
  bool starts_file, ends_file;
  Buffer text, compressed;
  void *state;       /* the library's */
  size_t state_size; /* bytes, where the library allocates them itself */
} TextBlock;

typedef struct {
  size_t (*state_size)(size_t block_size); /* at most */
  bool (*compress)(Compressor *compressor, TextBlock *block);
  bool (*complete)(Compressor *compressor, TextBlock *block); /* in order; may be NULL */
  void (*free_state)(Context *context, TextBlock *block);
} CompressionMethod;

struct Compressor {
  Context *context;
  const CompressionMethod *method;
  CompressedWrite *write;
  void *self;
  size_t block_size;
  unsigned block_count;
  void *set_aside; /* keeps the sorter from using the memory that the blocks will need */
  Pipeline *blocks;

  TextBlock *filling; /* NULL between blocks */
  uint32_t file;
  bool file_has_blocks;

  /* Of the file that is being written. */
  uint64_t offset;
  uint32_t crc, text_size;
};

#ifdef SECSORT_OMIT_GZIP
#define GZIP_METHOD NULL
#else
#define GZIP_METHOD (&gzip_method)

enum { GZIP_LEVEL = 1 };

static size_t gzip_state_size(size_t block_size) {
  return sizeof(struct isal_zstream) + ISAL_DEF_LVL1_MIN + 2 * block_size;
}

static bool gzip_block(Compressor *compressor, TextBlock *block) {
  static const uint8_t header[] = {0x1F, 0x8B, 8, 0, 0, 0, 0, 0, 0, 0xFF}; /* no name or time */
  Context *context = compressor->context;
  Buffer *compressed = &block->compressed;
  size_t state_size = gzip_state_size(compressor->block_size);
  size_t room = block->text.size + block->text.size / 64 + KB;
  if (!block->state) block->state = allocate(context, state_size);
  if (!block->state || !buffer_reserve(context, compressed, sizeof header + room)) return false;
  if (block->starts_file && !buffer_append(context, compressed, header, sizeof header))
    return false;
  struct isal_zstream *stream = block->state;
  isal_deflate_stateless_init(stream);
  stream->level = GZIP_LEVEL;
  stream->level_buf = (uint8_t *)(stream + 1);
  stream->level_buf_size = (uint32_t)(state_size - sizeof *stream);
  stream->flush = block->ends_file ? NO_FLUSH : FULL_FLUSH;
  stream->end_of_stream = block->ends_file;
  stream->next_in = block->text.bytes;
  stream->avail_in = (uint32_t)block->text.size;
  stream->next_out = buffer_end(compressed);
  stream->avail_out = (uint32_t)room;
  int code = isal_deflate_stateless(stream);
  if (code != COMP_OK) return fail(context, "cannot compress as gzip: ISA-L's error %d", code);
  buffer_end_at(compressed, stream->next_out);
  return true;
}

/* A member ends with its text's checksum, and its size modulo 2^32. */
static bool complete_gzip_block(Compressor *compressor, TextBlock *block) {
  if (block->starts_file) compressor->crc = compressor->text_size = 0;
  compressor->crc = crc32_gzip_refl(compressor->crc, block->text.bytes, block->text.size);
  compressor->text_size += (uint32_t)block->text.size;
  if (!block->ends_file) return true;
  const uint32_t trailer[] = {compressor->crc, compressor->text_size};
  return buffer_append(compressor->context, &block->compressed, trailer, sizeof trailer);
}

static void free_gzip_state(Context *context, TextBlock *block) { release(context, block->state); }

static const CompressionMethod gzip_method = {gzip_state_size, gzip_block, complete_gzip_block,
                                              free_gzip_state};
#endif

#ifdef SECSORT_OMIT_ZSTD
#define ZSTD_METHOD NULL
#else
#define ZSTD_METHOD (&zstd_method)

static size_t zstd_state_size(size_t block_size) { return (size_t)64 * KB + 16 * block_size; }

static bool zstd_block(Compressor *compressor, TextBlock *block) {
  Context *context = compressor->context;
  Buffer *compressed = &block->compressed;
  size_t room = ZSTD_compressBound(block->text.size);
  if (!buffer_reserve(context, compressed, room)) return false;
  if (!block->state) block->state = ZSTD_createCCtx();
  if (!block->state) return fail_as(context, STATUS_NO_MEMORY, "out of memory");
  ZSTD_CCtx_setParameter(block->state, ZSTD_c_checksumFlag, 1);
  size_t result =
      ZSTD_compress2(block->state, compressed->bytes, room, block->text.bytes, block->text.size);
  size_t state_size = ZSTD_sizeof_CCtx(block->state);
  count_memory(context, (ptrdiff_t)state_size - (ptrdiff_t)block->state_size);
  block->state_size = state_size;
  if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
    return fail_as(context, STATUS_NO_MEMORY, "out of memory");
  if (ZSTD_isError(result))
    return fail(context, "cannot compress as zstd: %s", ZSTD_getErrorName(result));
  compressed->size = result;
  return true;
}

static void free_zstd_state(Context *context, TextBlock *block) {
  ZSTD_freeCCtx(block->state);
  count_memory(context, -(ptrdiff_t)block->state_size);
}

static const CompressionMethod zstd_method = {zstd_state_size, zstd_block, NULL, free_zstd_state};
#endif

static bool compress_text_block(void *owner, void *slot) {
  Compressor *compressor = owner;
  TextBlock *block = slot;
  block->compressed.size = 0;
  return compressor->method->compress(compressor, block);
}

static bool write_text_block(void *owner, void *slot) {
  Compressor *compressor = owner;
  TextBlock *block = slot;
  const Buffer *compressed = &block->compressed;
  if (compressor->method->complete && !compressor->method->complete(compressor, block))
    return false;
  uint64_t offset = block->starts_file ? 0 : compressor->offset;
  compressor->offset = offset + compressed->size;
  return compressor->write(compressor->self, block->file, offset, compressed->bytes,
                           compressed->size);
}

static void free_text_block(void *owner, void *slot) {
  const Compressor *compressor = owner;
  TextBlock *block = slot;
  buffer_free(compressor->context, &block->text);
  buffer_free(compressor->context, &block->compressed);
  compressor->method->free_state(compressor->context, block);
}

Compressor *compressor_new(Context *context, Compression compression, CompressedWrite *write,
                           void *self) {
  const CompressionMethod *const methods[] = {
      [COMPRESS_GZIP] = GZIP_METHOD, [COMPRESS_ZSTD] = ZSTD_METHOD};
  const CompressionMethod *method = methods[compression];
  if (!method) {
    fail(context, "this build of secsort cannot write %s", compression_suffix(compression));
    return NULL;
  }
  Compressor *compressor = allocate(context, sizeof *compressor);
  if (!compressor) return NULL;
  size_t block_size = chunk_size(context);
  size_t block_cost = 2 * block_size + method->state_size(block_size);
  size_t block_count =
      clamp(context->options.memory / 8 / block_cost, 1, 2 * (size_t)context->options.threads);
  *compressor = (Compressor){context, method, write, self, .block_size = block_size};
  compressor->block_count = (unsigned)block_count;
  compressor->set_aside = allocate(context, block_count * block_cost);
  if (compressor->set_aside) return compressor;
  compressor_free(compressor);
  return NULL;
}

static bool start_compressing(Compressor *compressor) {
  release(compressor->context, compressor->set_aside);
  compressor->set_aside = NULL;
  PipelineSpec spec = {
      .owner = compressor,
      .slot_size = sizeof(TextBlock),
      .free_slot = free_text_block,
      .slot_count = compressor->block_count,
      .stages = {{.run = compress_text_block}, {.run = write_text_block, .in_order = true}}};
  compressor->blocks = pipeline_new(compressor->context, &spec);
  return compressor->blocks != NULL;
}

static bool begin_text_block(Compressor *compressor) {
  if (compressor->filling) return true;
  if (!compressor->blocks && !start_compressing(compressor)) return false;
  TextBlock *block = pipeline_vacant(compressor->blocks);
  if (!block && pipeline_next(compressor->blocks)) block = pipeline_vacant(compressor->blocks);
  if (!block) return false;
  block->file = compressor->file;
  block->starts_file = !compressor->file_has_blocks;
  block->text.size = 0;
  compressor->file_has_blocks = true;
  compressor->filling = block;
  return buffer_reserve(compressor->context, &block->text, compressor->block_size);
}

static void submit_text_block(Compressor *compressor, bool ends_file) {
  compressor->filling->ends_file = ends_file;
  compressor->filling = NULL;
  pipeline_submit(compressor->blocks);
}

static bool end_files_before(Compressor *compressor, uint32_t file) {
  for (; compressor->file < file; compressor->file++) {
    if (!begin_text_block(compressor)) return false;
    submit_text_block(compressor, true);
    compressor->file_has_blocks = false;
  }
  return true;
}

bool compressor_add(Compressor *compressor, uint32_t file, const uint8_t *bytes, size_t size) {
  if (!end_files_before(compressor, file)) return false;
  for (size_t done = 0, taken = 0; done < size; done += taken) {
    if (!begin_text_block(compressor)) return false;
    Buffer *text = &compressor->filling->text;
    taken = lesser(size - done, compressor->block_size - text->size);
    if (!buffer_append(compressor->context, text, bytes + done, taken)) return false;
    if (text->size == compressor->block_size) submit_text_block(compressor, false);
  }
  return true;
}

bool compressor_finish(Compressor *compressor, uint32_t file_count) {
  return end_files_before(compressor, file_count) && pipeline_drain(compressor->blocks);
}

void compressor_free(Compressor *compressor) {
  if (!compressor) return;
  pipeline_free(compressor->blocks);
  release(compressor->context, compressor->set_aside);
  release(compressor->context, compressor);
}
