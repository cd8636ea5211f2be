/* One file while it is read, in any format: a sample of its first lines, then the rest in blocks.
 */
#pragma once

#include "source/file_options.h"
#include "source/io/files.h"
#include "source/io/lines.h"

typedef struct {
  FileList *files;
  const InputPath *path; /* one of `files` */
  const FileOptions *options;
  Stream *stream;
  Buffer head;        /* the text that was read for the sample, after a line end of our own */
  size_t head_used;   /* bytes of it that have been passed over or handed on */
  size_t sample_size; /* bytes that the sample may take */
  uint64_t to_skip;   /* lines of skip= that are still to come */
  uint64_t offset;    /* in the text: past what was read from the stream, or of the next block */
  bool seekable;      /* blocks are read by their offset, on any thread */
  bool has_mark;      /* it starts with a byte order mark */
  bool has_rows;      /* input_begin_rows has been called */
  uint64_t line;      /* of the first row that has not been delivered, from 1 */
  Fault fault;        /* found before the first row, at `line`; at 0 if it has none */
  void *layout;       /* what the format has found out about this file, in `arena` */
  Arena arena;
} Input;

/* Whether the line is a comment, or is blank in a format that passes over such. */
ALWAYS_INLINE bool is_rowless_line(const uint8_t *line, const FileOptions *options) {
  if (!keeps_blank_lines(options)) return is_ignored_line(line, options->comment);
  return options->comment && line_begins(line, options->comment);
}

/* Opens the next of the files and reads its sample. NULL after the last, or on failure. */
Input *input_open_next(FileList *files, const FileOptions *options);

/* Opens a regular file out of turn, to look at it. NULL on failure. */
Input *input_open_aside(FileList *files, const InputPath *path, const FileOptions *options);

/* About 64 KB of lines, from the first that is not skipped, empty or a comment. It is empty only if
 * the file has no such line, or has a fault. */
Sample input_sample(const Input *input);

/* Doubles the sample, which moves it. False if it cannot grow, or on failure. */
bool input_grow_sample(Input *input);

/* For a file in which no row was found: sets its fault if the sample is not all of it. */
void input_end_without_rows(Input *input);

/* Sets the fault unless the sample is UTF-8 up to its first row. The reader checks the rows. */
void input_check_heading(Input *input, const uint8_t *first_row);

/* Passes over the sample up to its first row. Until then the file has no text to give. */
void input_begin_rows(Input *input, const uint8_t *first_row);

/* Bytes that are left, or UINT64_MAX if that is not known. */
uint64_t input_size_left(const Input *input);

/* The next block of an input that is not seekable. */
size_t input_read(Input *input, uint8_t *to, size_t room);

const char *input_name(const Input *input);

/* Accepts NULL. */
void input_close(Input *input);
