/* A slab has a bit for each of its units, and a piece goes in the first gap that holds it. */
#include "base/slabs.h"

#include "base/latch.h"

/* It lies in its own first unit. */
struct Slab {
  Slab *next;
  uint64_t vacant;
};

_Static_assert(HUGE_PAGE / SLAB_UNIT == 64, "a word has a bit for each unit");

#define ALL_UNITS_VACANT (UINT64_MAX - 1)

/* A slab counts as held even where it is vacant, so they get only a small part of the budget. */
static size_t slabs_most(const Context *context) {
  return lesser(context->options.memory / 32 / HUGE_PAGE, 8 * (size_t)context->options.threads);
}

static uint64_t units_of(size_t first_unit, size_t size) {
  return bit_mask(size / SLAB_UNIT) << first_unit;
}

static void *take_units(Slab *slab, size_t size) {
  uint64_t starts = slab->vacant;
  for (size_t i = 1; starts && i < size / SLAB_UNIT; i++) starts &= slab->vacant >> i;
  if (!starts) return NULL;
  size_t first_unit = (size_t)__builtin_ctzll(starts);
  slab->vacant &= ~units_of(first_unit, size);
  return (uint8_t *)slab + first_unit * SLAB_UNIT;
}

static void *take_from_new_slab(Context *context, size_t size, Slab **slab) {
  Slabs *slabs = &context->slabs;
  *slab = os_map_pages(HUGE_PAGE);
  if (!*slab) return NULL;
  count_memory(context, HUGE_PAGE);
  (*slab)->vacant = ALL_UNITS_VACANT;
  void *piece = take_units(*slab, size);
  latch_close(&slabs->latch);
  (*slab)->next = slabs->newest;
  slabs->newest = *slab;
  latch_open(&slabs->latch);
  return piece;
}

void *slab_take(Context *context, size_t size, Slab **slab) {
  Slabs *slabs = &context->slabs;
  if (!context->is_long) return NULL;
  void *piece = NULL;
  latch_close(&slabs->latch);
  *slab = slabs->newest;
  while (*slab && !(piece = take_units(*slab, size))) *slab = (*slab)->next;
  bool adds = !piece && slabs->added < slabs_most(context);
  slabs->added += adds;
  latch_open(&slabs->latch);
  return adds ? take_from_new_slab(context, size, slab) : piece;
}

static void free_empty_slabs(Context *context) {
  Slabs *slabs = &context->slabs;
  for (Slab **link = &slabs->newest, *slab; (slab = *link);) {
    if (slab->vacant != ALL_UNITS_VACANT) {
      link = &slab->next;
      continue;
    }
    *link = slab->next;
    os_unmap_pages(slab, HUGE_PAGE);
    count_memory(context, -HUGE_PAGE);
  }
}

void slab_give_back(Context *context, Slab *slab, const void *piece, size_t size) {
  Slabs *slabs = &context->slabs;
  latch_close(&slabs->latch);
  slab->vacant |= units_of((size_t)((const uint8_t *)piece - (uint8_t *)slab) / SLAB_UNIT, size);
  latch_open(&slabs->latch);
  if (!context->is_long) free_empty_slabs(context);
}

void slabs_close(Context *context) {
  context->slabs.added = 0;
  free_empty_slabs(context);
}
