/* FileFormat: what the reader must be told about one kind of file, such as CSV.
 *
 * The reader finds the files, unpacks them, checks that they are UTF-8, cuts them into chunks, runs
 * the threads, numbers the lines and reports faults in order. A format only names the columns, says
 * where rows end, and turns one chunk of rows into cells. */
#pragma once

#include "source/io/chunk.h"

/* The work on one chunk. Its memory is kept for the next. */
typedef struct {
  Context *context;
  const Input *input;
  unsigned contents; /* as in Chunk */
  /* For the format to fill. */
  BatchBuilder builder; /* has the wanted columns */
  size_t row_count;     /* in the builder */
  uint32_t *row_lines;  /* of those rows, from 0 at the start of the chunk; SLACK follows */
  uint64_t line_count;  /* in the chunk, or before the fault */
  uint64_t bad_rows;    /* that were skipped */
  Fault fault;
  Buffer scratch; /* for whatever the format needs */
  /* The reader's own. */
  const Consumer *consumer;
  void *state;
  Column *with_filename; /* NULL, or room for the builder's columns before that one */
  uint64_t delivered;    /* rows */
} Parser;

/* Applies null=, hands the builder's rows on, and empties it. A TEXT cell
 * that follows a double quote in memory is never NULL. False if the context has failed. */
bool deliver_batch(Parser *parser);

/* Each format's own struct starts with this, and serves one reader. What is wrong with a file goes
 * in `input->fault` or `parser->fault`; a call returns false only if the context has failed. */
typedef struct FileFormat FileFormat;

struct FileFormat {
  const char *name;          /* as in input=; NULL if `describe` gives options that imply it */
  const ColumnSpec *columns; /* distinct and not empty */
  size_t column_count;       /* 0 until a file with rows has been examined */
  char delimiter; /* between cells, if it is one byte: a hint of how numbers are written */

  /* Looks at a file's sample, which is not empty, and sets `input->layout` unless the file has no
   * rows. The first file with rows gives the columns. For one file at a time, in order. */
  bool (*examine)(FileFormat *format, Input *input);
  /* May be NULL. Called once after that, unless the files can be read only once. It may scan them,
   * and change the columns. */
  bool (*survey)(FileFormat *format, Source *files);
  /* Finds the wanted columns in a file that has a layout, and calls input_begin_rows. Likewise. */
  bool (*begin)(FileFormat *format, Input *input, const WantedColumn *wanted, size_t wanted_count);
  /* May be NULL. Sees each block in order, before it is cut, and may end it early with a fault. */
  bool (*inspect)(Input *input, Chunk *chunk);
  /* The bytes of `text` that are whole rows: whole_lines_size, if each line is a row. */
  WholeRowsSize *whole_rows_size;
  /* Reads whole rows up to the first fault, and calls deliver_batch whenever the builder is full
   * and at the end. A line end comes before `text` and ends it, SLACK follows, and it may be
   * changed in place. Any thread. */
  bool (*parse)(const FileFormat *format, Parser *parser, uint8_t *text, size_t size);
  /* May be NULL. Appends each option that pins down a guess about this file. */
  bool (*describe)(const Input *input, Buffer *options);
  /* May be NULL. After the last row of all; it may still fail the context. */
  bool (*finish)(FileFormat *format);
  void (*free)(FileFormat *format);
};
