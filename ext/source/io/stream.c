/* A stream is three layers, each pulling on the one below: the file, its decompressor, and a
 * decoder. A layer that has nothing to do reads straight into its caller's memory. */
#include "source/io/stream.h"

#include "base/sizes.h"
#include "os/file.h"
#include "source/io/decompress.h"
#include "source/io/inflate/inflater.h"

enum { CHARACTER_MAX = 16 }; /* bytes that one character may take, in any encoding */

/* Input that waits for a layer. */
typedef struct {
  Buffer memory;
  ByteRange unread;
} LayerInput;

typedef struct DecodedBlock {
  struct DecodedBlock *next;
  ByteRange unread;
  uint8_t bytes[];
} DecodedBlock;

struct Stream {
  Context *context;
  const InputPath *path;
  const _Atomic bool *stop;
  const char *encoding; /* NULL unless `decoder` is open */
  OsDecoder *decoder;
  Decompressor *decompressor;
  Inflater *inflater; /* if not NULL, it reads the file, and the decompressor is not used */
  OsFile file;
  uint64_t file_size; /* when it was opened */
  LayerInput raw, unconverted;
  bool opened, file_ended, unpacked_ended, text_ended;
  DecodedBlock *oldest, *newest; /* decoded ahead */
  _Atomic size_t *held;          /* bytes in the blocks of all streams */
  Fault fault;
};

typedef void (*StreamLayer)(Stream *stream, ByteRange *to);

/* Keeps what is unread, and adds up to `size` bytes from the layer below. */
static bool refill_layer(Stream *stream, LayerInput *input, size_t size, StreamLayer below) {
  size_t kept = range_size(input->unread);
  if (kept) memmove(input->memory.bytes, input->unread.at, kept);
  input->memory.size = kept;
  input->unread = (ByteRange){0};
  if (!buffer_reserve(stream->context, &input->memory, size)) return false;
  ByteRange room = {buffer_end(&input->memory), buffer_end(&input->memory) + size};
  below(stream, &room);
  input->unread = (ByteRange){input->memory.bytes, room.at};
  return true;
}

static void read_file_bytes(Stream *stream, ByteRange *to) {
  while (to->at < to->end && !stream->file_ended) {
    size_t got = 0;
    OsError error = os_read(stream->file, to->at, range_size(*to), &got);
    to->at += got;
    progress_advance(&stream->context->progress, got);
    if (error && error != OS_NOT_READY) set_read_fault(&stream->fault, error);
    if (*stream->stop || !keep_going(stream->context)) set_fault(&stream->fault, "interrupted");
    stream->file_ended = has_fault(&stream->fault) || (!error && !got);
  }
}

static bool refill_raw(Stream *stream) {
  return refill_layer(stream, &stream->raw, chunk_size(stream->context), read_file_bytes);
}

static void read_unpacked_bytes(Stream *stream, ByteRange *to) {
  ByteRange *raw = &stream->raw.unread;
  if (stream->inflater) {
    if (!stream->unpacked_ended)
      stream->unpacked_ended = !inflater_read(stream->inflater, to, &stream->fault);
    return;
  }
  if (!stream->decompressor) {
    move_bytes(raw, to);
    read_file_bytes(stream, to);
    stream->unpacked_ended = stream->file_ended && !range_size(*raw);
    return;
  }
  while (to->at < to->end && !stream->unpacked_ended)
    stream->unpacked_ended = !(range_size(*raw) || refill_raw(stream)) ||
                             !decompress(stream->decompressor, raw, to, &stream->fault);
}

static void read_converted_bytes(Stream *stream, ByteRange *to) {
  ByteRange *from = &stream->unconverted.unread;
  while (!stream->text_ended) {
    if (range_size(*from) < CHARACTER_MAX && !stream->unpacked_ended &&
        !refill_layer(stream, &stream->unconverted, chunk_size(stream->context),
                      read_unpacked_bytes))
      break;
    bool flushing = range_size(*from) == 0;
    OsDecoded end =
        os_decode(stream->decoder, &from->at, range_size(*from), &to->at, range_size(*to));
    if (end == OS_DECODED_NO_ROOM) return;
    if (end == OS_DECODED_INVALID || (end == OS_DECODED_CUT && stream->unpacked_ended))
      set_fault(&stream->fault,
                "the text is not %s: name its true encoding with encoding=", stream->encoding);
    else if (!flushing)
      continue;
    break;
  }
  stream->text_ended = true;
}

static void read_text(Stream *stream, ByteRange *to) {
  if (stream->text_ended) return;
  if (stream->encoding) {
    read_converted_bytes(stream, to);
  } else {
    read_unpacked_bytes(stream, to);
    stream->text_ended = stream->unpacked_ended;
  }
}

static bool open_converter(Stream *stream, const char *encoding) {
  OsError error = os_decoder_open(encoding, &stream->decoder);
  if (error)
    return fail(stream->context, "encoding=%s: %s", encoding,
                error == OS_UNSUPPORTED ? "no such encoding; common ones are cp1252, gbk and utf-16"
                                        : os_error_text(error));
  stream->encoding = encoding;
  return true;
}

static bool gains_from_inflater(const Stream *stream) {
  return stream->path->regular && stream->decompressor &&
         decompressor_is_gzip(stream->decompressor) &&
         inflater_suits(stream->context, stream->file_size);
}

static bool open_layers(Stream *stream, const char *encoding) {
  if (encoding && !open_converter(stream, encoding)) return false;
  OsStatus status;
  context_bind_to_process(stream->context);
  OsError error = os_open(OS_CURRENT_FOLDER, stream->path->path, OS_OPEN_INPUT, &stream->file);
  if (!error) error = os_file_status(stream->file, &status);
  if (error == OS_READ_TWICE)
    return set_fault(&stream->fault,
                     "it was read already, and cannot be read twice; copy it to a table");
  if (error) return set_read_fault(&stream->fault, error);
  stream->file_size = status.size;
  if (!refill_layer(stream, &stream->raw, MAGIC_MAX, read_file_bytes)) return false;
  if (!decompressor_open(stream->context, stream->raw.unread, &stream->decompressor,
                         &stream->fault))
    return false;
  if (gains_from_inflater(stream))
    stream->inflater = inflater_new(stream->context, stream->file, stream->file_size);
  return !failed(stream->context);
}

Stream *stream_open(Context *context, const InputPath *path, const char *encoding,
                    const _Atomic bool *stop) {
  Stream *stream = allocate(context, sizeof *stream);
  if (!stream) return NULL;
  *stream = (Stream){.context = context, .path = path, .stop = stop};
  stream->opened = open_layers(stream, encoding) && !has_fault(&stream->fault);
  stream->text_ended = !stream->opened;
  if (!failed(context)) return stream;
  stream_close(stream);
  return NULL;
}

static void drop_oldest_block(Stream *stream) {
  DecodedBlock *block = stream->oldest;
  stream->oldest = block->next;
  *stream->held -= (size_t)(block->unread.end - block->bytes);
  release(stream->context, block);
}

size_t stream_read(Stream *stream, uint8_t *to, size_t room) {
  ByteRange range = {to, to + room};
  while (stream->oldest) {
    move_bytes(&stream->oldest->unread, &range);
    if (range_size(stream->oldest->unread)) return room;
    drop_oldest_block(stream);
  }
  read_text(stream, &range);
  return (size_t)(range.at - to);
}

bool stream_decode_ahead(Stream *stream, size_t size, _Atomic size_t *held) {
  if (stream->text_ended) return false;
  DecodedBlock *block = allocate(stream->context, sizeof *block + size);
  if (!block) return false;
  ByteRange room = {block->bytes, block->bytes + size};
  read_text(stream, &room);
  *block = (DecodedBlock){.unread = {block->bytes, room.at}};
  *(stream->oldest ? &stream->newest->next : &stream->oldest) = block;
  stream->newest = block;
  stream->held = held;
  *held += range_size(block->unread);
  return true;
}

bool stream_ended(const Stream *stream) { return stream->text_ended && !stream->oldest; }

const Fault *stream_fault(const Stream *stream) { return &stream->fault; }

bool stream_was_opened(const Stream *stream) { return stream->opened; }

bool stream_is_compressed(const Stream *stream) { return stream->decompressor != NULL; }

bool stream_is_parallel(const Stream *stream) { return stream->inflater != NULL; }

bool stream_is_plain_file(const Stream *stream) {
  return stream->path->regular && !stream->decompressor && !stream->encoding;
}

uint64_t stream_file_size(const Stream *stream) { return stream->file_size; }

bool stream_read_at(const Stream *stream, uint64_t offset, uint8_t *to, size_t size, Fault *fault) {
  size_t got = 0;
  OsError error = os_read_at(stream->file, offset, to, size, &got);
  progress_advance(&stream->context->progress, got);
  if (error) return set_read_fault(fault, error);
  return got == size || set_fault(fault, "the file shrank while it was being read");
}

void stream_close(Stream *stream) {
  if (!stream) return;
  while (stream->oldest) drop_oldest_block(stream);
  inflater_free(stream->inflater);
  os_decoder_close(stream->decoder);
  os_close(&stream->file);
  decompressor_free(stream->decompressor);
  buffer_free(stream->context, &stream->raw.memory);
  buffer_free(stream->context, &stream->unconverted.memory);
  release(stream->context, stream);
}
