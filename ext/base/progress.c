/* Draws the bar, ten times a second at most, on one line that it keeps rewriting. */
#include "base/progress.h"

#include "os/os.h"

#include <inttypes.h>
#include <stdio.h>

enum {
  BAR_WIDTH = 30,
  BAR_LINE_WIDTH = BAR_WIDTH + 23,
  REDRAW_MICROSECONDS = 100000,
  AUTO_WAIT_MICROSECONDS = 1000000
};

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

/* The wait for a pipe's first rows comes before any activity, and may be long too. */
void progress_open(Progress *progress, ProgressMode mode) {
  progress->mode = mode;
  if (mode != PROGRESS_AUTO) return;
  if (os_standard_stream(2) != OS_TERMINAL) {
    progress->mode = PROGRESS_NO;
    return;
  }
  progress->opened_at = os_microseconds();
  progress->activity = "read";
}

void progress_begin(Progress *progress, const char *activity, uint64_t total) {
  progress->done = 0;
  progress->total = total;
  if (progress->mode < PROGRESS_YES) return;
  /* Output starts once the input is read, and the bar would garble it. */
  if (progress->mode == PROGRESS_AUTO && progress->has_begun && progress->output_may_show) {
    progress_end(progress);
    return;
  }
  progress->has_begun = true;
  progress->activity = activity;
  if (progress->mode == PROGRESS_YES) draw_bar(progress);
}

void progress_draw(Progress *progress) {
  if (!progress->activity) return;
  uint64_t due_at = progress->drawn_at + REDRAW_MICROSECONDS;
  if (!progress->drawn_at) due_at = progress->opened_at + AUTO_WAIT_MICROSECONDS;
  if (os_microseconds() >= due_at) draw_bar(progress);
}

void progress_end(Progress *progress) {
  if (progress->drawn_at && progress->mode == PROGRESS_YES) {
    draw_bar(progress);
    os_print_status("\n");
  } else if (progress->drawn_at) {
    char blank[BAR_LINE_WIDTH + 3];
    snprintf(blank, sizeof blank, "\r%*s\r", BAR_LINE_WIDTH, "");
    os_print_status(blank);
  }
  progress->activity = NULL;
  progress->drawn_at = 0;
}
