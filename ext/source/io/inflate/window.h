/* Turns tokens into text, in order. A match copies from the last 32 KB of that text. */
#pragma once

#include "source/io/decompress.h"
#include "source/io/inflate/token.h"

enum { NEW_TEXT_BYTES = 128 << 10 };

typedef struct {
  ByteRange unread;
  uint32_t checksum, member_size; /* so far */
  size_t size;                    /* bytes after the history */
  uint8_t doubled[2 * 256];       /* 0, 0, 1, 1 and so on */
  uint8_t bytes[HISTORY_BYTES + NEW_TEXT_BYTES + MATCH_BYTES_MAX + SLACK];
} TextWindow;

/* It must be all zeros. */
void window_open(TextWindow *window);

/* Replaces `unread` with the text of some more tokens, and advances `*tokens`. False if a member's
 * checksum or size is wrong. */
bool window_add_tokens(TextWindow *window, const LzToken **tokens, const LzToken *end);
