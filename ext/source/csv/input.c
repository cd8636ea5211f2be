/* The layout is found from a fixed amount of text, so it never depends on threads or memory. */
#include "source/csv/input.h"

#include "base/progress.h"
#include "base/sizes.h"
#include "source/csv/spelled.h"
#include "source/io/utf8.h"

enum { SAMPLE_BYTES = 64 * KB };

const char *input_name(const InputPath *path) {
  return strcmp(path->path, "-") == 0 ? "standard input" : path->path;
}

static size_t head_left(const Input *input) { return input->head.size - input->head_used; }

static bool has_ended_well(const Input *input) {
  return stream_ended(input->stream) && !has_fault(stream_fault(input->stream));
}

Sample input_sample(const Input *input) {
  const uint8_t *text = input->head.bytes + input->head_used;
  size_t size = head_left(input);
  return (Sample){text, text + (has_ended_well(input) ? size : whole_lines_size(text, size))};
}

/* Reads until `size` bytes are unused. A last line gets the line end that it lacks. */
static bool fill_head(Context *context, Input *input, size_t size) {
  Buffer *head = &input->head;
  if (stream_ended(input->stream) || head_left(input) >= size) return true;
  memmove(head->bytes + 1, head->bytes + input->head_used, head_left(input));
  head->size = 1 + head_left(input);
  input->head_used = 1;
  size_t room = size - head_left(input);
  if (!buffer_reserve(context, head, room + 1)) return false;
  size_t got = stream_read(input->stream, buffer_end(head), room);
  head->size += got;
  input->offset += got;
  /* A file in /proc or /sys is not of the size that it claims. */
  uint64_t file_size = stream_file_size(input->stream);
  input->seekable =
      stream_is_plain_file(input->stream) &&
      (stream_ended(input->stream) ? input->offset == file_size : input->offset <= file_size);
  if (has_ended_well(input) && !is_line_end(buffer_end(head)[-1])) {
    head->bytes[head->size++] = '\n';
    input->offset++;
  }
  return keep_going(context);
}

static void pass_head_to(Input *input, const uint8_t *at) {
  input->line += count_lines(input->head.bytes + input->head_used, at);
  input->head_used = (size_t)(at - input->head.bytes);
}

/* UTF-16 without a mark can pass for UTF-8, but is full of zeros. */
static bool looks_like_utf16(const uint8_t *text, size_t size) {
  if (size >= 2 && (memcmp(text, "\xff\xfe", 2) == 0 || memcmp(text, "\xfe\xff", 2) == 0))
    return true;
  size_t zeros = 0;
  size = lesser(size, 256);
  for (size_t i = 0; i < size; i++) zeros += text[i] == 0;
  return zeros >= 3 && zeros * 3 > size;
}

static void read_marks(Input *input) {
  CellText text = {input->head.bytes + input->head_used, buffer_end(&input->head)};
  if (looks_like_utf16(text.at, head_left(input)))
    set_fault(&input->fault, "the text looks like UTF-16, not UTF-8: give encoding=utf-16");
  take_word(&text, "\xef\xbb\xbf");
  pass_head_to(input, text.at);
  if (input->options.skip || !take_word(&text, "sep=") || text.end - text.at < 2 ||
      !is_line_end(text.at[1]) || !strchr("\t;,|: ", *text.at) || !*text.at)
    return;
  input->delimiter[0] = (char)*text.at;
  if (!input->options.delimiter) input->options.delimiter = input->delimiter;
  input->options.skip = 1;
}

/* Passes over the lines that `skip` names, then empty ones and comments. False if it passed none.
 */
static bool pass_preamble(Input *input, uint64_t *skip) {
  const char *comment = input->options.comment;
  Dialect lines = {.comment = comment, .comment_size = comment ? strlen(comment) : 0};
  Sample sample = input_sample(input);
  const uint8_t *at = sample.text;
  for (; at < sample.end; at = next_line(at, sample.end)) {
    if (*skip)
      --*skip;
    else if (split_row(&lines, at, sample.end, NULL, 0).kind != ROW_EMPTY)
      break;
  }
  pass_head_to(input, at);
  return at != sample.text;
}

static bool read_layout(Context *context, Input *input, size_t width) {
  uint64_t skip = input->options.skip;
  for (size_t size = SAMPLE_BYTES;;) {
    if (!fill_head(context, input, size)) return false;
    if (pass_preamble(input, &skip)) continue;
    if (!find_layout(context, input_sample(input), &input->options, width, &input->layout))
      return false;
    if (!input->layout.needs_more || stream_ended(input->stream) || size > ROW_BYTES_MAX) break;
    size = lesser(2 * size, ROW_BYTES_MAX + 2);
  }
  if (input->layout.width) return true;
  if (!stream_ended(input->stream)) set_fault(&input->fault, ROW_TOO_LONG, ROW_MEGABYTES_MAX);
  if (has_fault(stream_fault(input->stream))) input->fault = *stream_fault(input->stream);
  if (!stream_was_opened(input->stream)) input->line = 0;
  return true;
}

Input *input_open(Context *context, const InputPath *path, Stream *stream,
                  const FileOptions *options, size_t width) {
  Input *input = stream ? allocate(context, sizeof *input) : NULL;
  if (!input) {
    stream_close(stream);
    return NULL;
  }
  *input = (Input){.path = path, .stream = stream, .head_used = 1, .options = *options, .line = 1};
  if (buffer_append(context, &input->head, "\n", 1) && fill_head(context, input, SAMPLE_BYTES)) {
    read_marks(input);
    if (has_fault(&input->fault) || read_layout(context, input, width)) return input;
  }
  input_close(context, input);
  return NULL;
}

void input_begin_rows(Context *context, Input *input) {
  const Layout *layout = &input->layout;
  if (has_fault(&input->fault) || !layout->width) return;
  const uint8_t *text = input->head.bytes + input->head_used;
  if (layout->doubtful_title) {
    set_fault(&input->fault, "this could be a title above the header, or data: give header or "
                             "header=no");
    return;
  }
  pass_head_to(input, text + check_utf8(text, (size_t)(layout->data - text), &input->fault));
  if (!input->seekable) return;
  /* The rest of the head will be read again, as blocks. */
  input->offset -= head_left(input);
  progress_advance(&context->progress, 0 - (uint64_t)head_left(input));
}

size_t input_size_left(const Input *input) {
  if (has_fault(&input->fault) || !input->layout.width) return 0;
  if (input->seekable)
    return greater(stream_file_size(input->stream), input->offset) - input->offset;
  return stream_ended(input->stream) ? head_left(input) : SIZE_MAX;
}

size_t input_read(Context *context, Input *input, uint8_t *to, size_t room) {
  if (!head_left(input)) {
    buffer_free(context, &input->head);
    input->head_used = 0;
    return stream_read(input->stream, to, room);
  }
  size_t size = lesser(head_left(input), room);
  memcpy(to, input->head.bytes + input->head_used, size);
  input->head_used += size;
  return size;
}

void input_close(Context *context, Input *input) {
  if (!input) return;
  stream_close(input->stream);
  buffer_free(context, &input->head);
  arena_free(context, &input->arena);
  release(context, input);
}
