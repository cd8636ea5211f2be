/* One file as UTF-8 text: read, decompressed and converted. For one thread at a time. */
#pragma once

#include "source/fault.h"
#include "source/io/find.h"

typedef struct Stream Stream;

/* NULL only if the context has failed: a file that cannot be opened is a stream that has ended
 * with a fault. Setting `*stop` ends any wait for a pipe. */
Stream *stream_open(Context *context, const InputPath *path, const char *encoding,
                    const _Atomic bool *stop);

/* Fills all of `room` but perhaps part of a character, unless the stream ends. */
size_t stream_read(Stream *stream, uint8_t *to, size_t room);

bool stream_ended(const Stream *stream);
/* What cut the stream short, once it has ended. */
const Fault *stream_fault(const Stream *stream);

/* False if it could not be opened, or is in a format that cannot be read. */
bool stream_was_opened(const Stream *stream);
bool stream_is_compressed(const Stream *stream);
/* Whether it is unpacked on all threads. */
bool stream_is_parallel(const Stream *stream);

/* Decodes `size` more bytes now, to be read later, and adds what it holds to `*held`. False if
 * there are none. */
bool stream_decode_ahead(Stream *stream, size_t size, _Atomic size_t *held);

/* Whether the text is the very bytes of a regular file. Any thread may then read any of them. */
bool stream_is_plain_file(const Stream *stream);
uint64_t stream_file_size(const Stream *stream);
bool stream_read_at(const Stream *stream, uint64_t offset, uint8_t *to, size_t size, Fault *fault);

/* Accepts NULL. */
void stream_close(Stream *stream);
