/* CSV for a spreadsheet, which runs a cell that starts like a formula, and turns any that looks
 * like a number or a date into one, quoted or not.
 *
 * What it would change is written as a formula that is only a string constant: 007 as ="007". The
 * sheet then shows the text itself. Excel takes 255 characters in a constant, so longer text is
 * several, joined by &. */
#include "base/names.h"
#include "sink/text_format.h"
#include "value/quote.h"

enum {
  EXCEL_CELL_MAX = 32767, /* UTF-16 units */
  EXCEL_DIGITS_MAX = 15,
  CONSTANT_MAX = 250,      /* bytes */
  FORMULA_TEXT_MAX = 4000, /* bytes: even if all are quotes, they fit in a formula's 8,192 */
};

static bool write_byte_order_mark(Sink *sink, const char *const *names, Buffer *opening) {
  (void)names;
  return buffer_append(sink->context, opening, "\xEF\xBB\xBF", 3);
}

static bool check_cell_length(Context *context, const uint8_t *text, size_t size) {
  if (size <= EXCEL_CELL_MAX) return true;
  size_t units = 0;
  for (size_t i = 0; i < size; i++) units += ((text[i] & 0xC0) != 0x80) + (text[i] >= 0xF0);
  return units <= EXCEL_CELL_MAX ||
         fail(context,
              "a spreadsheet's cell holds 32,767 characters, and '%.40s...' has more: use limit= "
              "or rows, or output=csv",
              text);
}

/* A spreadsheet may pass over blanks, and it drops an apostrophe. */
static bool may_be_formula(const Cell *text) {
  uint8_t first = text->bytes[0];
  return first <= ' ' || first == FULL_WIDTH_LEAD || strchr("=+-@#'", first);
}

/* Numbers and dates have too many spellings, in too many languages, to list. All have a digit. */
static bool may_be_converted(const Cell *text) {
  for (size_t i = 0; i < text->size; i++)
    if (is_digit(text->bytes[i]) || text->bytes[i] == FULL_WIDTH_LEAD) return true;
  const char *word = (const char *)text->bytes;
  return is_word(word, text->size, "true") || is_word(word, text->size, "false");
}

static bool keeps_its_digits(const Cell *number) {
  size_t digit_count = 0;
  for (size_t i = 0; i < number->size; i++) digit_count += is_digit(number->bytes[i]);
  return digit_count <= EXCEL_DIGITS_MAX;
}

static bool append_constants(Context *context, Buffer *rows, const uint8_t *text, size_t size) {
  for (size_t done = 0; done < size;) {
    size_t end = lesser(done + CONSTANT_MAX, size);
    for (int i = 0; i < 3 && end < size && (text[end] & 0xC0) == 0x80; i++) end--;
    Cell constant = text_cell(text + done, end - done);
    if (!append_byte(context, rows, done ? '&' : '=')) return false;
    if (!append_quoted(context, rows, &constant)) return false;
    done = end;
  }
  return true;
}

/* For what a formula cannot hold. No number or date is so long, or has a line end. */
static bool put_apostrophe_before(Context *context, Buffer *rows, size_t start) {
  if (!buffer_push(context, rows, 1)) return false;
  memmove(rows->bytes + start + 1, rows->bytes + start, rows->size - start - 1);
  rows->bytes[start] = '\'';
  return true;
}

/* Makes the text from `start` on, which is not empty, stay as it is. */
static bool keep_as_text(Context *context, Buffer *rows, size_t start) {
  Cell text = text_cell(rows->bytes + start, rows->size - start);
  if (text.size > FORMULA_TEXT_MAX || text_holds_any(&text, "\r\n"))
    return !may_be_formula(&text) || put_apostrophe_before(context, rows, start);
  if (!may_be_formula(&text) && !may_be_converted(&text)) return true;
  uint8_t copy[FORMULA_TEXT_MAX];
  memcpy(copy, text.bytes, text.size);
  rows->size = start;
  return append_constants(context, rows, copy, text.size);
}

static bool end_text_cell(const Sink *sink, Buffer *rows, size_t start, CellType type) {
  if (rows->size > start) {
    if (!check_cell_length(sink->context, rows->bytes + start, rows->size - start)) return false;
    if (!keep_as_text(sink->context, rows, start)) return false;
  }
  return end_csv_cell(sink, rows, start, type);
}

/* A key names something, so it is text even if it is all digits. Other numbers stay numbers. */
static bool add_excel_cell(const Sink *sink, Buffer *rows, const Cell *cell, ColumnKind kind) {
  Cell text;
  if (!append_cell_text(sink->context, rows, cell, &text)) return false;
  if (kind != COLUMN_KEY) {
    bool is_number = is_plain_number(&text);
    if (cell->type == CELL_REAL && is_digit(text.bytes[text.size - 1])) return true;
    if (is_number &&
        (keeps_its_digits(&text) || (kind == COLUMN_NUMBER && text_holds_any(&text, "."))))
      return true;
  }
  return end_text_cell(sink, rows, rows->size - text.size, cell->type);
}

/* A list waits for its end, since a cell is never long. */
static bool prepare_excel_list(const Sink *sink, RowBuffer *row, bool *may_leave) {
  *may_leave = false;
  size_t size = row->bytes.size - row->list_start;
  return !size || check_cell_length(sink->context, row->bytes.bytes + row->list_start, size);
}

static bool end_excel_list(const Sink *sink, RowBuffer *rows, CellType type) {
  return end_text_cell(sink, &rows->bytes, rows->list_start, type);
}

static bool end_excel_row(const Sink *sink, Buffer *rows, uint64_t n, uint32_t part) {
  (void)n, (void)part;
  return mark_null_row(sink, rows) && buffer_append(sink->context, rows, "\r\n", 2);
}

const TextFormat excel_format = {.rows = {.begin_cell = begin_csv_cell,
                                          .add_cell = add_excel_cell,
                                          .end_list = end_excel_list,
                                          .end_row = end_excel_row},
                                 .start = write_byte_order_mark,
                                 .prepare_list = prepare_excel_list};
