/* Draws the bar, ten times a second at most, on one line that it keeps rewriting. */
#include "base/progress.h"

#include "os/os.h"

#include <inttypes.h>
#include <stdio.h>

enum { BAR_WIDTH = 30, REDRAW_MICROSECONDS = 100000 };

static void draw_bar(Progress *progress) {
  char bar[BAR_WIDTH + 1] = {0}, line[128];
  uint64_t total = progress->total, done = lesser(progress->done, total);
  progress->drawn_at = os_microseconds();
  memset(bar, '-', BAR_WIDTH);
  if (total) {
    memset(bar, '#', done * BAR_WIDTH / total);
    snprintf(line, sizeof line, "\rsecsort: %-6s [%s] %3" PRIu64 "%%", progress->activity, bar,
             done * 100 / total);
  } else { /* with no end in sight, a mark moves to show life */
    bar[progress->drawn_at / REDRAW_MICROSECONDS % BAR_WIDTH] = '#';
    snprintf(line, sizeof line, "\rsecsort: %-6s [%s]     ", progress->activity, bar);
  }
  os_print_status(line);
}

void progress_begin(Progress *progress, const char *activity, uint64_t total) {
  progress->activity = activity;
  progress->done = 0;
  progress->total = total;
  if (progress->wanted) draw_bar(progress);
}

void progress_draw(Progress *progress) {
  uint64_t drawn_at = progress->drawn_at;
  if (drawn_at && os_microseconds() - drawn_at >= REDRAW_MICROSECONDS) draw_bar(progress);
}

void progress_end(Progress *progress) {
  if (!progress->drawn_at) return;
  draw_bar(progress);
  os_print_status("\n");
  progress->drawn_at = 0;
}
