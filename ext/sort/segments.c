/* No thread allocates while it holds the latch, since a fresh segment takes long to fault in. */
#include "sort/segments.h"

#include "base/sizes.h"

struct Segment {
  _Atomic size_t users; /* pieces, and one more while it is open */
  size_t size, capacity;
  Segment *next_spare;
  _Alignas(16) uint8_t bytes[];
};

size_t segment_capacity(const Context *context) { return segment_size(context) - sizeof(Segment); }

static Segment *take_segment(Context *context, Segments *segments, size_t capacity) {
  Segment *segment = NULL;
  if (capacity == segment_capacity(context)) {
    latch_close(&segments->latch);
    segment = segments->spares;
    if (segment) segments->spares = segment->next_spare;
    latch_open(&segments->latch);
  }
  if (!segment) segment = allocate(context, sizeof *segment + capacity);
  if (!segment) return NULL;
  segment->users = 1;
  segment->size = 0;
  segment->capacity = capacity;
  return segment;
}

/* Past half a segment, a whole one is worth more: it may be a spare, or become one. */
static size_t capacity_for(const Context *context, size_t size) {
  return size > segment_capacity(context) / 2 ? greater(size, segment_capacity(context)) : size;
}

uint8_t *segments_take(Context *context, Segments *segments, size_t size, Segment **segment) {
  *segment = take_segment(context, segments, capacity_for(context, size));
  return *segment ? (*segment)->bytes : NULL;
}

static bool has_room(const Segment *segment, size_t size) {
  return segment && segment->size + size <= segment->capacity;
}

/* Blocks leave the same gaps here as they will when they are scattered, so that does not need more
 * memory than the budget has seen. */
uint8_t *segments_share(Context *context, Segments *segments, size_t size, Segment **segment) {
  if (size > segment_capacity(context) / 2) return segments_take(context, segments, size, segment);
  size = round_up(size, 16) + SLACK;
  Segment *unused = NULL;
  latch_close(&segments->latch);
  if (!has_room(segments->open, size)) {
    size_t capacity = capacity_for(context, greater(size, segments->next_size));
    latch_open(&segments->latch);
    Segment *fresh = take_segment(context, segments, capacity);
    if (!fresh) return NULL;
    latch_close(&segments->latch);
    bool is_needed = !has_room(segments->open, size); /* another thread may have been quicker */
    unused = is_needed ? segments->open : fresh;
    if (is_needed) segments->open = fresh;
    segments->next_size = lesser(2 * capacity, segment_capacity(context));
  }
  *segment = segments->open;
  uint8_t *room = (*segment)->bytes + (*segment)->size;
  (*segment)->size += size;
  (*segment)->users++;
  latch_open(&segments->latch);
  segment_release(context, segments, unused);
  return room;
}

void segment_release(Context *context, Segments *segments, Segment *segment) {
  if (!segment || --segment->users) return;
  if (!segments || segment->capacity != segment_capacity(context)) {
    release(context, segment);
    return;
  }
  latch_close(&segments->latch);
  segment->next_spare = segments->spares;
  segments->spares = segment;
  latch_open(&segments->latch);
}

void segments_trim(Context *context, Segments *segments) {
  if (context->forked) return; /* the latch may have been closed at the fork */
  latch_close(&segments->latch);
  Segment *open = segments->open, *spare = segments->spares;
  segments->open = segments->spares = NULL;
  latch_open(&segments->latch);
  segment_release(context, NULL, open);
  for (Segment *next; spare; spare = next) {
    next = spare->next_spare;
    release(context, spare);
  }
}
