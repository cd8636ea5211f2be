/* Text in other encodings, through Windows' code pages.
 *
 * Windows converts only whole characters, and does not say where bad text goes wrong. So the input
 * is taken in pieces of whole characters, and a piece that fails is halved until it is good or is
 * the one bad character. Each piece goes through UTF-16. Encodings that have shift states, such as
 * ISO-2022-JP, cannot be cut like this, and are refused. */
#include "os/windows/code_page.h"
#include "os/windows/win32.h"

enum { PIECE_BYTES = 8192, BYTE_ORDER_MARK = 0xFEFF };

struct OsDecoder {
  CodePage page;
  size_t unit_size;             /* 2 for UTF-16, 4 for UTF-32, and otherwise 1 */
  uint8_t character_sizes[256]; /* by the first byte */
  wchar_t units[PIECE_BYTES];
};

static bool is_big_endian(const OsDecoder *decoder) {
  return decoder->page.number == CODE_PAGE_UTF16BE || decoder->page.number == CODE_PAGE_UTF32BE;
}

static size_t unit_size_of(unsigned page) {
  if (page == CODE_PAGE_UTF16LE || page == CODE_PAGE_UTF16BE) return 2;
  return page == CODE_PAGE_UTF32LE || page == CODE_PAGE_UTF32BE ? 4 : 1;
}

static bool learn_character_sizes(OsDecoder *decoder) {
  unsigned page = decoder->page.number;
  CPINFO facts;
  if (!page || !GetCPInfo(page, &facts)) return false;
  if (facts.MaxCharSize > 2 && page != CP_UTF8 && page != CODE_PAGE_GB18030) return false;
  for (unsigned byte = 0; byte < 256; byte++) {
    int size = 1 + (IsDBCSLeadByteEx(page, (BYTE)byte) != 0);
    if (page == CP_UTF8) size = 1 + (byte >= 0xC0) + (byte >= 0xE0) + (byte >= 0xF0);
    if (page == CODE_PAGE_GB18030) size = 1 + (byte > 0x80);
    decoder->character_sizes[byte] = (uint8_t)size;
  }
  return true;
}

OsError os_decoder_open(const char *encoding, OsDecoder **decoder) {
  OsDecoder *opened = malloc(sizeof *opened);
  if (!opened) return ERROR_NOT_ENOUGH_MEMORY;
  opened->page = find_code_page(encoding);
  opened->unit_size = unit_size_of(opened->page.number);
  if (opened->unit_size == 1 && !learn_character_sizes(opened)) {
    free(opened);
    return OS_UNSUPPORTED;
  }
  *decoder = opened;
  return 0;
}

void os_decoder_close(OsDecoder *decoder) { free(decoder); }

static uint32_t load_unit(const OsDecoder *decoder, const uint8_t *at) {
  uint32_t unit = 0;
  for (size_t i = 0; i < decoder->unit_size; i++)
    unit = unit << 8 | at[is_big_endian(decoder) ? i : decoder->unit_size - 1 - i];
  return unit;
}

/* It may be more than the `size` bytes that there are. */
static size_t character_size(const OsDecoder *decoder, const uint8_t *at, size_t size) {
  if (decoder->unit_size == 4) return 4;
  if (decoder->unit_size == 2) {
    uint32_t unit = size >= 2 ? load_unit(decoder, at) : 0;
    return IS_HIGH_SURROGATE(unit) ? 4 : 2;
  }
  bool has_second = decoder->character_sizes[at[0]] == 2 && size >= 2;
  if (has_second && decoder->page.number == CODE_PAGE_GB18030 && at[1] <= '9') return 4;
  return decoder->character_sizes[at[0]];
}

/* The size of the whole characters within `most` bytes. */
static size_t whole_characters_size(const OsDecoder *decoder, const uint8_t *from, size_t most) {
  size_t size = 0;
  while (size < most) {
    size_t next = size + character_size(decoder, from + size, most - size);
    if (next > most) break;
    size = next;
  }
  return size;
}

static int widen_unicode(OsDecoder *decoder, const uint8_t *from, size_t size) {
  int count = 0;
  for (size_t done = 0; done < size; done += decoder->unit_size) {
    uint32_t unit = load_unit(decoder, from + done);
    if (unit > 0x10FFFF || (decoder->unit_size == 4 && unit >> 11 == 0xD800 >> 11)) return 0;
    if (unit > 0xFFFF) {
      decoder->units[count++] = (wchar_t)(0xD800 + ((unit - 0x10000) >> 10));
      unit = 0xDC00 + (unit & 0x3FF);
    }
    decoder->units[count++] = (wchar_t)unit;
  }
  return count;
}

/* Returns the count of UTF-16 units, or 0 for bad text. */
static int widen_piece(OsDecoder *decoder, const uint8_t *from, size_t size) {
  if (decoder->unit_size > 1) return widen_unicode(decoder, from, size);
  /* Windows would drop the high bit. */
  for (size_t i = 0; decoder->page.number == CODE_PAGE_ASCII && i < size; i++)
    if (from[i] >= 0x80) return 0;
  return MultiByteToWideChar(decoder->page.number, MB_ERR_INVALID_CHARS, (const char *)from,
                             (int)size, decoder->units, PIECE_BYTES);
}

/* `room` is not 0, which would only ask for the size. */
static OsDecoded decode_piece(OsDecoder *decoder, const uint8_t *from, size_t size, uint8_t *to,
                              size_t room, size_t *wrote) {
  int count = widen_piece(decoder, from, size);
  if (!count) return OS_DECODED_INVALID;
  *wrote = (size_t)WideCharToMultiByte(CP_UTF8, WC_ERR_INVALID_CHARS, decoder->units, count,
                                       (char *)to, (int)min(room, INT_MAX), NULL, NULL);
  if (*wrote) return OS_DECODED_ALL;
  return GetLastError() == ERROR_INSUFFICIENT_BUFFER ? OS_DECODED_NO_ROOM : OS_DECODED_INVALID;
}

/* Returns the size of the mark, if there is one. */
static size_t obey_mark(OsDecoder *decoder, const uint8_t *from) {
  decoder->page.obeys_mark = false;
  if (load_unit(decoder, from) == BYTE_ORDER_MARK) return decoder->unit_size;
  decoder->page.number++;
  if (load_unit(decoder, from) == BYTE_ORDER_MARK) return decoder->unit_size;
  decoder->page.number--;
  return 0;
}

OsDecoded os_decode(OsDecoder *decoder, uint8_t **from, size_t size, uint8_t **to, size_t room) {
  if (!size) return OS_DECODED_ALL;
  const uint8_t *end = *from + size, *room_end = *to + room;
  if (decoder->page.obeys_mark && size >= decoder->unit_size) *from += obey_mark(decoder, *from);
  for (size_t most = PIECE_BYTES; *from < end;) {
    size_t left = (size_t)(end - *from), first = character_size(decoder, *from, left), wrote = 0;
    if (first > left) return OS_DECODED_CUT;
    if (*to == room_end) return OS_DECODED_NO_ROOM;
    size_t piece = whole_characters_size(decoder, *from, min(max(most, first), left));
    OsDecoded result = decode_piece(decoder, *from, piece, *to, (size_t)(room_end - *to), &wrote);
    if (result == OS_DECODED_ALL) {
      *from += piece;
      *to += wrote;
    } else if (piece == first) {
      return result;
    } else {
      most = piece / 2;
    }
  }
  return OS_DECODED_ALL;
}
