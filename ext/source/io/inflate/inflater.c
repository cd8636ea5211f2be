/* Most of inflating is decoding Huffman codes, which needs no earlier text, only a place to start.
 * So the file is cut into sections, and any thread decodes one to tokens, from its first entry
 * point up to the first of the next section:
 *
 *   sections       |0            |1            |2            |
 *   entry points    a    b    c     d    e   f    g     h       i
 *   decoded                         d------------>g------------>i
 *
 * An entry point that a search has found is only a guess. The reader starts at the file's start
 * with a decoder of its own, and takes section 1's tokens only if that arrives exactly at d. Where
 * a guess was wrong, or a section's decoder ran out of input or room, its own decoder goes on. So
 * the text is always that of plain inflating. */
#include "source/io/inflate/inflater.h"

#include "base/memory.h"
#include "base/pipeline.h"
#include "base/sizes.h"
#include "os/os.h"
#include "source/io/inflate/decoder.h"
#include "source/io/inflate/entry.h"
#include "source/io/inflate/window.h"

/* Turning tokens into text takes one thread a third of the time, so more would only wait. */
enum { GROUPS_MAX = 6 };

/* Sections that one thread decodes together. */
typedef struct {
  uint64_t first_section;
  Buffer input;
  LzToken *tokens;
  uint64_t starts[DECODERS_AT_ONCE]; /* bits of the file; 0 if there is no entry point */
  TokenDecoder decoders[DECODERS_AT_ONCE];
} SectionGroup;

struct Inflater {
  Context *context;
  OsFile file;
  uint64_t file_size;
  Pipeline *groups;
  uint64_t next_section;    /* to claim */
  SectionGroup *group;      /* the last that was taken out */
  const TokenDecoder *last; /* whose tokens are being read */
  const LzToken *unread;
  uint64_t bytes_counted; /* for the progress bar */
  Buffer own_input, own_tokens;
  TokenDecoder own;
  TextWindow window;
};

/* Several usual blocks, so that the search for the first is a small part of the work. With
 * the reach of its last block, a group's input just fits a huge page. */
static size_t section_size(void) { return SIZE_OR_TINY(448 * KB, 200); }

/* How far a block is expected to reach at most. */
static size_t block_reach(void) { return SIZE_OR_TINY(192 * KB, KB); }

/* Enough for seven bits a token, as in pairs of digits that never match. It just fits a huge page.
 */
static size_t section_room(void) { return SIZE_OR_TINY((HUGE_PAGE - KB) / sizeof(LzToken), 400); }

static size_t group_input_size(void) { return DECODERS_AT_ONCE * section_size() + block_reach(); }

static unsigned group_count(const Context *context) {
  size_t cost = 2 * group_input_size() + DECODERS_AT_ONCE * section_room() * sizeof(LzToken);
  size_t affordable = SIZE_OR_TINY(side_share(context) / cost, GROUPS_MAX);
  return (unsigned)lesser(affordable, lesser(context->options.threads + 1, GROUPS_MAX));
}

bool inflater_suits(const Context *context, uint64_t file_size) {
  return file_size >= 2 * DECODERS_AT_ONCE * section_size() && group_count(context) >= 2;
}

static OsError read_packed(const Inflater *inflater, Buffer *buffer, PackedBytes *input) {
  enum { ZEROS = BLOCK_HEADER_BYTES_MAX + SLACK };
  size_t wanted = input->size;
  input->size = 0;
  if (!buffer_reserve(inflater->context, buffer, wanted + ZEROS)) return 0;
  OsError error = os_read_at(inflater->file, input->offset, buffer->bytes, wanted, &input->size);
  memset(buffer->bytes + input->size, 0, ZEROS);
  input->bytes = buffer->bytes;
  input->is_last = input->size < wanted;
  return error;
}

/* ---- Sections, on any thread */

static LzToken *section_tokens(const SectionGroup *group, size_t index) {
  return group->tokens + index * section_room();
}

static bool claim_sections(void *owner, void *slot) {
  Inflater *inflater = owner;
  ((SectionGroup *)slot)->first_section = inflater->next_section;
  if (inflater->next_section * section_size() >= inflater->file_size) return false;
  inflater->next_section += DECODERS_AT_ONCE;
  return true;
}

static void start_section(SectionGroup *group, size_t index, const PackedBytes *input) {
  size_t start = index * section_size(), end = start + lesser(section_size(), block_reach());
  TokenDecoder *decoder = &group->decoders[index];
  decoder->input = *input;
  decoder->bit = find_entry_point(input->bytes, start, lesser(end, input->size));
  decoder->goal = 8 * (input->offset + start + section_size());
  decoder->next = section_tokens(group, index);
  decoder->room_end = decoder->next + section_room();
  decoder->phase = AT_BLOCK;
  decoder->status = decoder->bit == SIZE_MAX ? DECODER_ENDED : DECODER_RUNNING;
  group->starts[index] = decoder->bit == SIZE_MAX ? 0 : decoder_file_bit(decoder);
}

/* What cannot be read is left to the reader's own decoder, which reports it in its turn. */
static bool decode_sections(void *owner, void *slot) {
  const Inflater *inflater = owner;
  SectionGroup *group = slot;
  size_t token_bytes = DECODERS_AT_ONCE * section_room() * sizeof(LzToken);
  PackedBytes input = {.offset = group->first_section * section_size(), .size = group_input_size()};
  if (!group->tokens) group->tokens = allocate(inflater->context, token_bytes);
  if (read_packed(inflater, &group->input, &input)) input.size = 0;
  if (failed(inflater->context)) return false;
  for (size_t i = 0; i < DECODERS_AT_ONCE; i++) start_section(group, i, &input);
  run_decoders(group->decoders, DECODERS_AT_ONCE);
  return true;
}

static void free_section_group(void *owner, void *slot) {
  Context *context = ((Inflater *)owner)->context;
  SectionGroup *group = slot;
  buffer_free(context, &group->input);
  release(context, group->tokens);
}

/* ---- The reader */

static void start_sections(Inflater *inflater) {
  PipelineSpec spec = {.owner = inflater,
                       .slot_size = sizeof(SectionGroup),
                       .free_slot = free_section_group,
                       .claim = claim_sections,
                       .stages = {{.run = decode_sections}},
                       .slot_count = group_count(inflater->context),
                       .is_long = true};
  inflater->next_section = inflater->own.goal / 8 / section_size();
  inflater->groups = pipeline_new(inflater->context, &spec);
}

static void stop_sections(Inflater *inflater) {
  pipeline_free(inflater->groups);
  inflater->groups = NULL;
  inflater->group = NULL;
}

/* Takes the tokens of the section that starts where the reader's decoder has arrived, if any. */
static bool take_section(Inflater *inflater) {
  uint64_t bit = decoder_file_bit(&inflater->own), section = bit / 8 / section_size();
  inflater->own.goal = 8 * (section + 1) * section_size();
  if (!inflater->groups) return false;
  while (!inflater->group || section >= inflater->group->first_section + DECODERS_AT_ONCE) {
    inflater->group = pipeline_next(inflater->groups);
    if (!inflater->group) return false;
  }
  size_t index = (size_t)(section - inflater->group->first_section);
  if (inflater->group->starts[index] != bit) return false;
  inflater->last = &inflater->group->decoders[index];
  inflater->unread = section_tokens(inflater->group, index);
  return true;
}

static bool refill_own_decoder(Inflater *inflater, Fault *fault) {
  TokenDecoder *own = &inflater->own;
  if (own->input.bytes == inflater->own_input.bytes && own->bit < 8)
    return set_unpacking_fault(fault, "gzip", GZIP_NO_HEADER); /* only a header is that long */
  own->input = (PackedBytes){.offset = decoder_file_bit(own) / 8, .size = block_reach()};
  own->bit %= 8;
  OsError error = read_packed(inflater, &inflater->own_input, &own->input);
  return error ? set_read_fault(fault, error) : !failed(inflater->context);
}

static bool run_own_decoder(Inflater *inflater, Fault *fault) {
  TokenDecoder *own = &inflater->own;
  bool has_input = own->input.bytes == inflater->own_input.bytes;
  if (own->status == DECODER_NEEDS_INPUT || !has_input)
    if (!refill_own_decoder(inflater, fault)) return false;
  own->next = ITEMS(inflater->own_tokens, LzToken);
  own->room_end = own->next + ITEM_COUNT(inflater->own_tokens, LzToken);
  own->status = DECODER_RUNNING;
  inflater->last = own;
  inflater->unread = own->next;
  run_decoders(own, 1);
  return true;
}

static void count_progress(Inflater *inflater) {
  uint64_t bytes = decoder_file_bit(&inflater->own) / 8;
  progress_advance(&inflater->context->progress, bytes - inflater->bytes_counted);
  inflater->bytes_counted = bytes;
}

/* False when there are none. */
static bool fetch_tokens(Inflater *inflater, Fault *fault) {
  TokenDecoder *own = &inflater->own;
  if (inflater->last != own) *own = *inflater->last;
  inflater->last = own;
  inflater->unread = own->next;
  count_progress(inflater);
  if (own->status == DECODER_ENDED) return false;
  if (own->status == DECODER_CUT_SHORT) return set_unpacking_fault(fault, "gzip", NULL);
  if (own->status == DECODER_FOUND_DAMAGE) return set_unpacking_fault(fault, "gzip", own->damage);
  /* A file's first lines are read while a statement is prepared, when no thread should start. */
  if (!inflater->groups && inflater->context->pool) start_sections(inflater);
  if (own->status == DECODER_ARRIVED && take_section(inflater)) return true;
  if (!keep_going(inflater->context)) return set_fault(fault, "interrupted");
  return run_own_decoder(inflater, fault);
}

bool inflater_read(Inflater *inflater, ByteRange *output, Fault *fault) {
  TextWindow *window = &inflater->window;
  for (bool goes_on = true; goes_on;) {
    move_bytes(&window->unread, output);
    if (!range_size(*output)) return true;
    if (inflater->unread == inflater->last->next)
      goes_on = fetch_tokens(inflater, fault);
    else if (!window_add_tokens(window, &inflater->unread, inflater->last->next))
      goes_on = set_unpacking_fault(fault, "gzip", GZIP_WRONG_CHECKSUM);
  }
  stop_sections(inflater);
  return false;
}

Inflater *inflater_new(Context *context, OsFile file, uint64_t file_size) {
  Inflater *inflater = allocate_zeroed(context, sizeof *inflater);
  if (!inflater) return NULL;
  inflater->context = context;
  inflater->file = file;
  inflater->file_size = file_size;
  inflater->last = &inflater->own;
  window_open(&inflater->window);
  inflater->own.goal = 8 * (uint64_t)section_size();
  buffer_reserve(context, &inflater->own_input, block_reach() + BLOCK_HEADER_BYTES_MAX + SLACK);
  buffer_push(context, &inflater->own_tokens, block_reach());
  /* Stored blocks need only be copied, and a file that starts with them most often has no others.
   */
  bool has_begun = !failed(context) && run_own_decoder(inflater, &(Fault){0});
  if (has_begun && inflater->own.phase != IN_STORED_BLOCK) return inflater;
  inflater_free(inflater);
  return NULL;
}

void inflater_free(Inflater *inflater) {
  if (!inflater) return;
  stop_sections(inflater);
  FREE_BUFFERS(inflater->context, &inflater->own_input, &inflater->own_tokens);
  release(inflater->context, inflater);
}
