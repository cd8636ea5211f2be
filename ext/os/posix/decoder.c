/* Text in other encodings, through iconv. */
#include "os/posix/posix.h"

#include <iconv.h>

OsError os_decoder_open(const char *encoding, OsDecoder **decoder) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if ((intptr_t)converter == -1) return errno == EINVAL ? OS_UNSUPPORTED : posix_error(errno);
  *decoder = (OsDecoder *)converter;
  return 0;
}

OsDecoded os_decode(OsDecoder *decoder, uint8_t **from, size_t size, uint8_t **to, size_t room) {
  char *input = (char *)*from, *output = (char *)*to;
  size_t result = iconv((iconv_t)decoder, size ? &input : NULL, &size, &output, &room);
  *from = (uint8_t *)input;
  *to = (uint8_t *)output;
  if (result != (size_t)-1) return OS_DECODED_ALL;
  if (errno == E2BIG) return OS_DECODED_NO_ROOM;
  return errno == EINVAL ? OS_DECODED_CUT : OS_DECODED_INVALID;
}

void os_decoder_close(OsDecoder *decoder) {
  if (decoder) iconv_close((iconv_t)decoder);
}
