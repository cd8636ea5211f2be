#include "source/choose_format.h"

#include "source/csv/csv.h"
#include "source/jsonl/jsonl.h"
#include "source/log/raw_lines.h"
#include "source/log/web_log.h"

static InputFormat input_format_of(const Input *input) {
  const FileOptions *options = input->options;
  if (options->input) return options->input;
  if (options->delimiter || options->header || options->quote) return INPUT_CSV;
  if (options->backslash_escapes || options->pad_short_rows) return INPUT_CSV;
  if (looks_like_json(input_sample(input), input->path->path)) return INPUT_JSONL;
  bool fits_log = !options->column_count || options->column_count == WEB_LOG_COLUMN_COUNT;
  return fits_log && looks_like_web_log(input_sample(input)) ? INPUT_LOG : INPUT_CSV;
}

FileFormat *choose_format(Context *context, const Input *input) {
  switch (input_format_of(input)) {
  case INPUT_JSONL: return jsonl_format_new(context);
  case INPUT_LOG: return web_log_format_new(context);
  case INPUT_LINES: return lines_format_new(context);
  case INPUT_WORDS: return words_format_new(context);
  case INPUT_PAIRS: return pairs_format_new(context);
  default: return csv_format_new(context);
  }
}
