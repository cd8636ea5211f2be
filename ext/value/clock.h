/* The grammar of clocks and their zones, for time.c. See words.h for what take_ means. */
#pragma once

#include "value/calendar.h"

/* 9:05, 09:05:30.25, 9:05 PM or 9 PM, with no zone. `mark` parts the fields. */
bool take_clock_face(const uint8_t **at, uint8_t mark, Clock *clock);

/* ISO 8601's basic form, after a T: 09, 0905 or 090530.25. */
bool take_basic_clock_face(const uint8_t **at, Clock *clock);

/* A name, an offset, or both in either order: GMT+0100 or +0100 CET. The offset then counts. A
 * name alone may be in brackets. */
void take_clock_zone(const uint8_t **at, Clock *clock);

/* A length of time that a clock alone cannot show: -0:30, or Python's and PostgreSQL's 2 days,
 * 3:04:05. There a minus is only that of the days. */
bool read_duration(const uint8_t *at, Convention convention, Value *value, Clues *clues);
