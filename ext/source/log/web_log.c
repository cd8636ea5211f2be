/* A line of the combined format is, all on one line:
 *
 *   192.0.2.1 - frank [10/Oct/2000:13:55:36 -0700] "GET /a.gif HTTP/1.0" 200 2326
 *   "http://example.com/" "Mozilla/4.08"
 *
 * The common format lacks the last two fields, and servers often add more, which are passed over.
 * Escapes such as \" and \xE9 stay as they were logged, since they may stand for any bytes.
 *
 * If each field's end were sought from the last one's, the processor would wait on every search. So
 * the *stops* are listed first: quotes, closing brackets and line ends. It can then work on several
 * fields and lines at once, with no branch on their sizes. */
#include "source/log/web_log.h"

#include "source/log/fixed_columns.h"

typedef enum {
  LOG_HOST,
  LOG_IDENT,
  LOG_USER,
  LOG_TIME,
  LOG_METHOD,
  LOG_PATH,
  LOG_PROTOCOL,
  LOG_STATUS,
  LOG_BYTES,
  LOG_REFERER,
  LOG_AGENT
} LogColumn;

static const ColumnSpec web_log_columns[WEB_LOG_COLUMN_COUNT] = {
    {.name = "host"},
    {.name = "ident"},
    {.name = "user"},
    {.name = "time"},
    {.name = "method"},
    {.name = "path"},
    {.name = "protocol"},
    {.name = "status", .declared_type = "INTEGER"},
    {.name = "bytes", .declared_type = "INTEGER"},
    {.name = "referer"},
    {.name = "agent"}};

enum { LOG_WINDOW_BYTES = 4096 };

typedef struct {
  Cell *const *columns; /* NULL for those that are not wanted */
  size_t row;
  const uint8_t *window, *window_end, *text_end;
  uint16_t *stops;             /* the window's, as offsets */
  const uint16_t *next, *last; /* those that are yet to be taken */
} LogParser;

typedef uint16_t LogStops[LOG_WINDOW_BYTES + MASK_BYTES];

/* Returns the end of the list, which may have stops from the slack after the text. */
WITH_MASKS(uint16_t *, list_log_stops, (const uint8_t *text, size_t size, uint16_t *to),
           (text, size, to)) {
  for (unsigned at = 0; at < size; at += MASK_BYTES) {
    uint64_t stops = masks.match(text + at, '\n', '\r') | masks.match(text + at, '"', ']');
    masks.list(to, stops, at);
    to += __builtin_popcountll(stops);
  }
  return to;
}

/* The caller must know that the text has another. */
ALWAYS_INLINE const uint8_t *take_log_stop(LogParser *log) {
  while (UNLIKELY(log->next == log->last)) {
    size_t size = lesser((size_t)(log->text_end - log->window_end), LOG_WINDOW_BYTES);
    log->window = log->window_end;
    log->window_end += size;
    log->next = log->stops;
    log->last = list_log_stops(log->window, size, log->stops);
  }
  return log->window + *log->next++;
}

/* The first stop from `at` on, where none has been taken yet. */
ALWAYS_INLINE const uint8_t *take_log_stop_from(LogParser *log, const uint8_t *at) {
  const uint8_t *stop = take_log_stop(log);
  while (UNLIKELY(stop < at)) stop = take_log_stop(log);
  return stop;
}

/* A log has - for what is not known. */
ALWAYS_INLINE void put_log_text(const LogParser *log, LogColumn column, const uint8_t *start,
                                const uint8_t *end) {
  if (!log->columns[column]) return;
  bool absent = (start == end) | ((end - start == 1) & (*start == '-'));
  log->columns[column][log->row] = absent ? (Cell){0} : text_cell(start, (size_t)(end - start));
}

/* Returns the end of the digits or of the -, or NULL. */
ALWAYS_INLINE const uint8_t *read_log_number(const LogParser *log, LogColumn column,
                                             const uint8_t *start) {
  const uint8_t *end = start + first_clear((Bytes16)(load16(start) - '0' <= 9));
  if (end == start && *end++ != '-') return NULL;
  put_log_text(log, column, start, end);
  return end;
}

/* An opening quote comes earlier in the line, so the backslashes have a start. */
ALWAYS_INLINE bool is_escaped_in_log(const uint8_t *quote) {
  const uint8_t *run = quote;
  while (UNLIKELY(run[-1] == '\\')) run--;
  return (quote - run) % 2;
}

/* `at` is at a space and a quote. Returns the closing quote, or NULL. */
ALWAYS_INLINE const uint8_t *find_log_quote_end(LogParser *log, const uint8_t *at) {
  if (memcmp(at, " \"", 2) != 0) return NULL;
  take_log_stop_from(log, at);
  do at = take_log_stop(log);
  while (*at == '"' ? is_escaped_in_log(at) : *at == ']');
  return *at == '"' ? at : NULL;
}

/* Anyone can send a server anything. A request of one word, or of no HTTP at all, is a path. */
ALWAYS_INLINE void split_request(const LogParser *log, const uint8_t *start, const uint8_t *end) {
  const uint8_t *method_end = start, *path = start, *path_end = end, *protocol = end;
  method_end += first_clear((Bytes16)(load16(start) - 'A' <= 'Z' - 'A'));
  while (UNLIKELY(*method_end >= 'A' && *method_end <= 'Z')) method_end++;
  if (*method_end == ' ')
    path = method_end + 1;
  else
    method_end = start;
  const uint8_t *last_word = end;
  if (LIKELY(end - path > 8 && end[-9] == ' ' && end[-3] != ' ')) last_word -= 8;
  while (last_word > path && last_word[-1] != ' ') last_word--;
  if (last_word > path && memcmp(last_word, "HTTP/", 5) == 0) {
    path_end = last_word - 1;
    protocol = last_word;
  }
  put_log_text(log, LOG_METHOD, start, method_end);
  put_log_text(log, LOG_PATH, path, path_end);
  put_log_text(log, LOG_PROTOCOL, protocol, end);
}

/* The host, the ident and the user. Returns the time's opening bracket, or NULL. */
ALWAYS_INLINE const uint8_t *read_log_client(const LogParser *log, const uint8_t *line) {
  const uint8_t *host_end = find_stop(line, ' ', ' ');
  if (*host_end != ' ' || host_end == line) return NULL;
  const uint8_t *ident = host_end + 1, *ident_end = ident + 1, *user_end = ident + 3;
  if (UNLIKELY(memcmp(ident, "- - [", 5) != 0)) {
    ident_end = find_stop(ident, ' ', ' ');
    if (*ident_end != ' ') return NULL;
    user_end = find_stop(ident_end + 1, ' ', ' ');
    /* A user's name may have spaces. Without an ident of -, a fourth word is some other format. */
    while (*user_end == ' ' && user_end[1] != '[' && line_begins(ident, "- "))
      user_end = find_stop(user_end + 1, ' ', ' ');
    if (!line_begins(user_end, " [")) return NULL;
  }
  put_log_text(log, LOG_HOST, line, host_end);
  put_log_text(log, LOG_IDENT, ident, ident_end);
  put_log_text(log, LOG_USER, ident_end + 1, user_end);
  return user_end + 1;
}

/* Moves past a quoted field, if one comes next. False if it is not closed. */
ALWAYS_INLINE bool read_optional_field(LogParser *log, LogColumn column, const uint8_t **at) {
  const uint8_t *close = find_log_quote_end(log, *at);
  if (!close) {
    put_log_text(log, column, *at, *at);
    return !line_begins(*at, " \"");
  }
  put_log_text(log, column, *at + 2, close);
  *at = close + 1;
  return true;
}

static const uint8_t *refuse_log_line(Fault *bad, const char *expected) {
  set_fault(bad,
            "this line is not in the common or combined log format: expected %s. Give input=lines "
            "or input=csv for another layout",
            expected);
  return NULL;
}

ALWAYS_INLINE const uint8_t *parse_log_line(void *self, const uint8_t *line, size_t row,
                                            Fault *bad) {
  LogParser *log = self;
  log->row = row;
  const uint8_t *bracket = read_log_client(log, line);
  if (!bracket) return refuse_log_line(bad, "a host, an ident and a user before the [time]");
  const uint8_t *at = take_log_stop_from(log, bracket);
  while (UNLIKELY(*at == '"')) at = take_log_stop(log);
  if (*at != ']') return refuse_log_line(bad, "a ] after the time");
  put_log_text(log, LOG_TIME, bracket + 1, at);

  const uint8_t *close = find_log_quote_end(log, at + 1);
  if (!close) return refuse_log_line(bad, "a request in quotes");
  if (log->columns[LOG_METHOD] || log->columns[LOG_PATH] || log->columns[LOG_PROTOCOL])
    split_request(log, at + 3, close);

  at = close[1] == ' ' ? read_log_number(log, LOG_STATUS, close + 2) : NULL;
  at = at && *at == ' ' ? read_log_number(log, LOG_BYTES, at + 1) : NULL;
  if (!at || (*at != ' ' && !is_line_end(*at)))
    return refuse_log_line(bad, "a status and a count of bytes after the request");
  if (!read_optional_field(log, LOG_REFERER, &at) || !read_optional_field(log, LOG_AGENT, &at))
    return refuse_log_line(bad, "a closing quote");
  at = take_log_stop_from(log, at);
  while (!is_line_end(*at)) at = take_log_stop(log);
  return at;
}

VECTORISED(bool, parse_log_lines,
           (const FileFormat *format, Parser *parser, uint8_t *text, size_t size),
           (format, parser, text, size)) {
  (void)format;
  Cell *columns[WEB_LOG_COLUMN_COUNT];
  find_fixed_columns(parser, columns, WEB_LOG_COLUMN_COUNT);
  LogStops stops;
  LogParser log = {columns, .window_end = text, .text_end = text + size, .stops = stops};
  return parse_line_rows(parser, text, size, parse_log_line, &log);
}

/* A log's line may also be a cell of a TSV or CSV file, after or before others. */
static bool is_bare_log_line(const uint8_t *line, const uint8_t *end) {
  static Cell *const no_columns[WEB_LOG_COLUMN_COUNT];
  LogStops stops;
  LogParser log = {no_columns, .window_end = line, .text_end = end, .stops = stops};
  Fault bad = {0};
  if (*line == '"' || *find_stop(line, '\t', '\t') == '\t') return false;
  if (find_stop(line, ',', ';') < find_stop(line, ' ', ' ')) return false;
  return parse_log_line(&log, line, 0, &bad) != NULL;
}

bool looks_like_web_log(Sample sample) {
  if (is_bare_log_line(sample.text, sample.end)) return true;
  const uint8_t *second = next_line(sample.text, sample.end);
  return second < sample.end && is_bare_log_line(second, sample.end);
}

FileFormat *web_log_format_new(Context *context) {
  return fixed_format_new(context, "log", web_log_columns, WEB_LOG_COLUMN_COUNT, parse_log_lines);
}
