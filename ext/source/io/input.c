/* The sample has a fixed size, so what is guessed from it never depends on threads or memory. */
#include "source/io/input.h"

#include "source/io/not_text.h"
#include "source/io/utf8.h"

enum { SAMPLE_BYTES = 64 * KB };

const char *input_name(const Input *input) {
  return strcmp(input->path->path, "-") == 0 ? "standard input" : input->path->path;
}

static size_t head_left(const Input *input) { return input->head.size - input->head_used; }

static bool has_ended_well(const Input *input) {
  return stream_ended(input->stream) && !has_fault(stream_fault(input->stream));
}

Sample input_sample(const Input *input) {
  const uint8_t *text = input->head.bytes + input->head_used;
  size_t size = has_fault(&input->fault) ? 0 : head_left(input);
  bool is_last = has_ended_well(input);
  return (Sample){text, text + (is_last ? size : whole_lines_size(text, size)), is_last,
                  input->has_mark};
}

/* Reads until `sample_size` bytes are unused. A last line gets the line end that it lacks. */
static bool fill_head(Input *input) {
  Buffer *head = &input->head;
  if (stream_ended(input->stream) || head_left(input) >= input->sample_size) return true;
  memmove(head->bytes + 1, head->bytes + input->head_used, head_left(input));
  head->size = 1 + head_left(input);
  input->head_used = 1;
  size_t room = input->sample_size - head_left(input);
  if (!buffer_reserve(input->files->context, head, room + 1)) return false;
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
  return keep_going(input->files->context);
}

static void pass_head_to(Input *input, const uint8_t *at) {
  input->line += count_lines(input->head.bytes + input->head_used, at);
  input->head_used = (size_t)(at - input->head.bytes);
}

static void check_start(Input *input) {
  const uint8_t *text = input->head.bytes + input->head_used;
  if (!check_file_type(text, head_left(input), &input->fault)) input->line = 0;
  check_encoding(text, head_left(input), input->options->encoding, &input->fault);
  if (head_left(input) < 3 || memcmp(text, BYTE_ORDER_MARK, 3) != 0) return;
  input->has_mark = true;
  input->head_used += 3;
  input->head.bytes[input->head_used - 1] = '\n';
}

/* Passes over the lines that skip= names, then empty ones and comments. False if it passed none. */
static bool pass_preamble(Input *input) {
  Sample sample = input_sample(input);
  const uint8_t *at = sample.text;
  for (; at < sample.end; at = next_line(at, sample.end)) {
    if (input->to_skip)
      input->to_skip--;
    else if (!is_rowless_line(at, input->options))
      break;
  }
  pass_head_to(input, at);
  return at != sample.text;
}

static bool fill_sample(Input *input) {
  do {
    if (!fill_head(input)) return false;
  } while (pass_preamble(input));
  return true;
}

bool input_grow_sample(Input *input) {
  if (stream_ended(input->stream) || input->sample_size > ROW_BYTES_MAX) return false;
  input->sample_size = lesser(2 * input->sample_size, ROW_BYTES_MAX + 2);
  return fill_sample(input);
}

static void read_sample(Input *input) {
  if (!buffer_append(input->files->context, &input->head, "\n", 1) || !fill_head(input)) return;
  check_start(input);
  if (has_fault(&input->fault) || !fill_sample(input)) return;
  while (is_empty_sample(input_sample(input)) && input_grow_sample(input)) continue;
}

void input_end_without_rows(Input *input) {
  if (has_fault(&input->fault)) return;
  if (stream_ended(input->stream))
    input->fault = *stream_fault(input->stream);
  else
    set_fault(&input->fault, ROW_TOO_LONG, ROW_MEGABYTES_MAX);
  if (!stream_was_opened(input->stream)) input->line = 0;
}

/* Takes the stream over. */
static Input *input_of_stream(FileList *files, const InputPath *path, Stream *stream,
                              const FileOptions *options) {
  Input *input = stream ? allocate(files->context, sizeof *input) : NULL;
  if (!input) {
    stream_close(stream);
    return NULL;
  }
  *input = (Input){.files = files, .path = path, .options = options, .stream = stream};
  input->head_used = input->line = 1;
  input->sample_size = SAMPLE_BYTES;
  input->to_skip = options->skip;
  read_sample(input);
  if (!failed(files->context)) return input;
  input_close(input);
  return NULL;
}

Input *input_open_next(FileList *files, const FileOptions *options) {
  Stream *stream;
  const InputPath *path = files_take(files, &stream);
  return path ? input_of_stream(files, path, stream, options) : NULL;
}

Input *input_open_aside(FileList *files, const InputPath *path, const FileOptions *options) {
  Stream *stream = stream_open(files->context, path, files->encoding, &files->stop);
  return input_of_stream(files, path, stream, options);
}

void input_check_heading(Input *input, const uint8_t *first_row) {
  if (has_fault(&input->fault)) return;
  const uint8_t *text = input_sample(input).text;
  size_t sound = check_utf8(text, (size_t)(first_row - text), &input->fault);
  if (has_fault(&input->fault)) pass_head_to(input, text + sound);
}

void input_begin_rows(Input *input, const uint8_t *first_row) {
  if (has_fault(&input->fault)) return;
  pass_head_to(input, first_row);
  input->has_rows = true;
  if (!input->seekable) return;
  /* The rest of the head will be read again, as blocks. */
  input->offset -= head_left(input);
  progress_advance(&input->files->context->progress, 0 - (uint64_t)head_left(input));
}

uint64_t input_size_left(const Input *input) {
  if (!input->has_rows) return 0;
  if (input->seekable)
    return greater(stream_file_size(input->stream), input->offset) - input->offset;
  return stream_ended(input->stream) ? head_left(input) : UINT64_MAX;
}

size_t input_read(Input *input, uint8_t *to, size_t room) {
  if (!head_left(input)) {
    buffer_free(input->files->context, &input->head);
    input->head_used = 0;
    return stream_read(input->stream, to, room);
  }
  size_t size = lesser(head_left(input), room);
  memcpy(to, input->head.bytes + input->head_used, size);
  input->head_used += size;
  return size;
}

void input_close(Input *input) {
  if (!input) return;
  Context *context = input->files->context;
  stream_close(input->stream);
  buffer_free(context, &input->head);
  arena_free(context, &input->arena);
  release(context, input);
}
