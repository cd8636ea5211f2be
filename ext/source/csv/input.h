/* One file while it is read: its first lines, its layout, and the rest of its text in blocks. */
#ifndef SECSORT_SOURCE_CSV_INPUT_H
#define SECSORT_SOURCE_CSV_INPUT_H

#include "source/csv/layout.h"
#include "source/io/stream.h"

typedef struct {
  const InputPath *path;
  Stream *stream;
  Buffer head;       /* the text that was read to find the layout, after a line end of our own */
  size_t head_used;  /* bytes of it that have been passed over or handed on */
  uint64_t offset;   /* in the text: past what was read from the stream, or of the next block */
  bool seekable;     /* blocks are read by their offset, on any thread */
  char delimiter[2]; /* from Excel's sep= line */
  FileOptions options;
  Layout layout;
  uint32_t *sources; /* for each wanted column, its place in this file */
  uint64_t line;     /* of the first row that has not been delivered, from 1 */
  Fault fault;       /* found before the first row, at `line`; at 0 if it has none */
  Arena arena;
} Input;

/* Takes the stream over, and reads as far as it takes to find the layout. `width` is the number of
 * cells to expect, or 0. NULL only if the context has failed. */
Input *input_open(Context *context, const InputPath *path, Stream *stream,
                  const FileOptions *options, size_t width);

/* The lines that the layout was found from. */
Sample input_sample(const Input *input);

/* Checks the layout and passes over the title and header. */
void input_begin_rows(Context *context, Input *input);

/* Bytes that are left, or SIZE_MAX if that is not known. */
size_t input_size_left(const Input *input);

/* The next block of an input that is not seekable. */
size_t input_read(Context *context, Input *input, uint8_t *to, size_t room);

const char *input_name(const InputPath *path);

/* Accepts NULL. */
void input_close(Context *context, Input *input);

#endif
