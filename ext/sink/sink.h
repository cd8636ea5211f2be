/* A sink takes a job's results: a writer of text (writer.h), rows for SQL to read (rows.h), or a
 * hash (digest.h).
 *
 * A RowFormat says how a row is laid out as bytes, and a SinkKind where those bytes go. The rest is
 * shared. Any thread turns a task into an Output, which has three parts:
 *
 *   task       a a | b b b | c | d d
 *   Output     head  rows----    tail
 *
 * The rows are finished. The head goes on with a group from the task before, and the next task may
 * go on with the tail, so those two are partial results. They are joined one task at a time, in
 * order, into the sink's open row. */
#pragma once

#include "reduce/join.h"
#include "reduce/list.h"
#include "reduce/select.h"
#include "value/batch.h"

typedef struct Sink Sink;
typedef struct TupleOutput TupleOutput;

/* Rows as bytes, the last of which may be unfinished. Zero-initialised is empty. */
typedef struct {
  Buffer bytes;
  size_t list_start;  /* where the text of the list that is being added begins */
  bool list_has_left; /* an earlier part of that list has been taken out */
} RowBuffer;

/* For each column, a row gets `begin_cell` and then either `add_cell`, or a list's text and
 * `end_list`. Any thread may call these. */
typedef struct {
  bool (*begin_cell)(const Sink *sink, Buffer *rows, size_t column, ColumnKind kind);
  bool (*add_cell)(const Sink *sink, Buffer *rows, const Cell *cell, ColumnKind kind);
  bool (*end_list)(const Sink *sink, RowBuffer *rows, CellType type); /* TEXT, or NULL if empty */
  bool (*end_row)(const Sink *sink, Buffer *rows, uint64_t n, uint32_t part);
  ItemCheck *check_item; /* may be NULL */
  /* Unless NULL, a plain field is its own text, so it can be copied straight from its record. */
  const FieldStyle *plain;
} RowFormat;

/* What one task has of a group that spans tasks. */
typedef struct {
  bool present;
  uint32_t part;
  uint64_t item_count;
  RowBuffer row;   /* the key if the group starts here, and then the first list */
  Buffer partials; /* the other lists, as a block: see join.h */
} Fragment;

/* The rows of one part. */
typedef struct {
  uint32_t part;
  size_t start, end; /* in the output's rows */
  SpooledList list;  /* follows those bytes, if it has a spool */
} Span;

/* Zero-initialised is empty. */
typedef struct {
  Fragment head, tail;
  RowBuffer rows;
  Buffer spans;
  uint64_t row_count;  /* with the tail */
  FieldReader reader;  /* for a task of records */
  TupleOutput *tuples; /* for one of tuples; NULL until there has been one */
  /* The writer's: what it has left for `write`, and text of its own that it has left with that. */
  Buffer deferred, held[2];
} Output;

typedef struct {
  /* The open row's list has grown. The sink may take bytes out of the row. */
  bool (*list_grew)(Sink *sink);
  /* These are stages of the job, and NULL where the caller reads the outputs itself. `take` gets
   * each output in order, and `write` then gets it on any thread. */
  bool (*take)(Sink *sink, Output *output);
  bool (*write)(Sink *sink, Output *output);
} SinkKind;

/* Set the first members, zero the rest, and call sink_start. */
struct Sink {
  const SinkKind *kind;
  const RowFormat *format;
  Context *context;
  const Listing *listing;
  size_t width;            /* columns of a result */
  const Codec *codec;      /* if the results come from sorted tasks */
  uint64_t used_values;    /* of those: as for job_rewind */
  const ColumnKind *kinds; /* if they come as batches */
  bool is_written;         /* to a file, where a sum is its exact text */

  ListStyle list_style;
  Arena arena;        /* for the format */
  const Cell *labels; /* the format's text before each column, if it has any */
  Joiner joiner;
  Fragment open; /* the group that is being joined */
};

void sink_start(Sink *sink);

static inline bool sink_uses_value(const Sink *sink, size_t value) {
  return value_is_used(sink->used_values, value);
}

/* Replaces `output` with the results of a selected task. Any thread. */
bool sink_format_task(const Sink *sink, const GroupedTask *grouped, Output *output);

/* Call these two for each output, in order. The first joins its head to the open row, and sets
 * `*ended` if that finishes the row, which is then in `open.row` until the second call. After the
 * last output, call the first with NULL. */
bool sink_join_head(Sink *sink, Output *output, bool *ended);
bool sink_open_tail(Sink *sink, Output *output);

/* The other way to fill an output: appends finished rows. The batch has the sink's columns, and
 * then each row's n and part as INTEGERs. A list is its text, a SpooledList, or NULL. Any thread.
 */
bool sink_add_batch(const Sink *sink, const Batch *batch, Output *output);

/* Passes the span's spooled list through the open row, which batches have no other use for. The
 * list's end is left there. */
bool sink_pass_spooled_list(Sink *sink, const Span *span);

static inline bool sink_add_cell(const Sink *sink, Buffer *rows, size_t column, const Cell *cell,
                                 ColumnKind kind) {
  if (!sink->format->begin_cell(sink, rows, column, kind)) return false;
  return sink->format->add_cell(sink, rows, cell, kind);
}

bool sink_begin_list(const Sink *sink, RowBuffer *rows, size_t column);

void output_clear(Output *output);
void output_free(Context *context, Output *output);

/* Accepts one that is all zero. */
void sink_stop(Sink *sink);
