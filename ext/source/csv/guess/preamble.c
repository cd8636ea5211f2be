/* Two kinds are known: Excel's `sep=;`, and the `browser` and `track` lines of a BED file. */
#include "source/csv/guess/preamble.h"

#include "base/names.h"

/* The delimiter that Excel's line sep=; names, or NULL. */
static const char *declared_delimiter(Sample sample) {
  static const char *const marks[] = {"\t", ";", ",", "|", ":", " "};
  const char *text = (const char *)sample.text;
  if (sample.end - sample.text < 6 || !is_word(text, 4, "sep=") || !is_line_end(text[5]))
    return NULL;
  for (size_t i = 0; i < COUNT_OF(marks); i++)
    if (text[4] == marks[i][0]) return marks[i];
  return NULL;
}

/* Such as `track name=exons`. A row whose first cell is the word has no such setting after it. */
static bool is_track_line(const uint8_t *line) {
  if (!line_begins(line, BED_TRACK_LINE)) return false;
  const uint8_t *name = pass_blanks(line + strlen(BED_TRACK_LINE)), *at = name;
  while (is_letter(*at)) at++;
  return at > name && *at == '=';
}

static bool is_browser_line(const uint8_t *line) {
  static const char *const verbs[] = {"position ", "hide ", "dense ", "pack ",
                                      "squish ",   "full ", "pix "};
  if (!line_begins(line, "browser ") || *find_stop(line, '\t', '\t') == '\t') return false;
  for (size_t i = 0; i < COUNT_OF(verbs); i++)
    if (line_begins(line + strlen("browser "), verbs[i])) return true;
  return false;
}

/* Comments may stand among these lines. A file of several tracks has a track line above each. */
static const uint8_t *pass_bed_lines(Sample sample, FileOptions *options) {
  const uint8_t *table = sample.text;
  for (const uint8_t *line = table; line < sample.end; line = next_line(line, sample.end)) {
    bool is_track = is_track_line(line);
    if (is_track && !options->comment) options->comment = BED_TRACK_LINE;
    if (is_track || is_browser_line(line))
      table = next_line(line, sample.end);
    else if (!is_ignored_line(line, "#"))
      break;
  }
  return table;
}

const uint8_t *read_preamble(Sample sample, FileOptions *options) {
  const char *declared = declared_delimiter(sample);
  if (!declared) return pass_bed_lines(sample, options);
  if (!options->delimiter) options->delimiter = declared;
  return next_line(sample.text, sample.end);
}
