/* A TSV file is read with its quotes if all of them are sound, wherever they stand. Text before the
 * first quoted cell reads the same either way, so nothing is decided until then, and a file without
 * one costs nothing. At that cell, the file is read once more to check them all. A pipe cannot be,
 * so it is read with quotes, and a lone one after that is a fault. */
#include "source/csv/quoting.h"

#include "source/csv/guess/quotes.h"

static QuoteUse quote_use_in(const CsvFile *file, const Chunk *chunk) {
  Sample text = {chunk->text, chunk->text, .is_last = chunk->last && !has_fault(&chunk->fault)};
  text.end += text.is_last ? chunk->size : whole_lines_size(chunk->text, chunk->size);
  return find_quote_use(file->layout.dialect, file->layout.usual_width, text);
}

/* Stops at any fault in the file, which the true reading will report. */
static bool file_has_lone_quote(const Input *input) {
  Context *context = input->files->context;
  uint64_t progress = context->progress.done;
  Input *again = input_open_aside(input->files, input->path, input->options);
  if (!again) return false;
  again->layout = input->layout;
  input_begin_rows(again, input_sample(again).text);
  Chunk chunk = {0};
  Remainder remainder = {0};
  bool found = false;
  while (!found && !chunk.last && !remainder.broken && keep_going(context)) {
    if (!chunk_claim(context, &chunk, again)) break;
    chunk_fetch(&chunk, again);
    if (!chunk_join(context, &chunk, &remainder)) break;
    found = chunk.size && quote_use_in(input->layout, &chunk).lone_row;
    chunk_cut(context, &chunk, again, whole_csv_rows_size, &remainder);
  }
  buffer_free(context, &chunk.memory);
  buffer_free(context, &remainder.text);
  input_close(again);
  context->progress.done = progress;
  return found;
}

bool settle_quoting(Input *input, Chunk *chunk) {
  CsvFile *file = input->layout;
  if (file->quoting < QUOTING_UNSEEN || !(chunk->contents & MAY_HOLD_QUOTES)) return true;
  QuoteUse use = quote_use_in(file, chunk);
  if (file->quoting == QUOTING_UNSEEN && (use.has_quoted_cell || use.lone_row)) {
    if (use.has_quoted_cell && !input->path->regular)
      file->quoting = QUOTING_SO_FAR;
    else
      file->quoting = use.lone_row || file_has_lone_quote(input) ? QUOTING_OFF : QUOTING_ON;
  }
  if (file->quoting == QUOTING_SO_FAR && use.lone_row) {
    chunk->size = (size_t)(use.lone_row - chunk->text);
    chunk->text[chunk->size++] = ' '; /* so that a final CR counts as a line end */
    chunk->fault = (Fault){0};
    set_fault(&chunk->fault, "a quote here is not closed, though earlier cells were quoted: give "
                             "quote=no to read all quotes as data");
  }
  return !failed(input->files->context);
}
