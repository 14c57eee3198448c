/* The two functions of libquadmath that libgfortran's input and output need, made of the C library's. A program can
   then hold libgfortran without libquadmath, whose licence would put conditions on it. */

#define __STDC_WANT_IEC_60559_TYPES_EXT__
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__attribute__((visibility("hidden"))) _Float128 strtoflt128(const char *text, char **end) {
  return strtof128(text, end);
}

/* Only for the formats "%+-#.*Qe" and "%+-#.*Qf": with a sign, and a point even where no digit follows. */
__attribute__((visibility("hidden"))) int quadmath_snprintf(char *text, size_t size, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int digits = va_arg(arguments, int);
  _Float128 value = va_arg(arguments, _Float128);
  va_end(arguments);

  char plain_format[16], style = format[strlen(format) - 1];
  snprintf(plain_format, sizeof plain_format, "%%.%d%c", digits < 0 ? 6 : digits, style);
  /* The largest value has 4,933 digits before its point. */
  size_t room = 4960 + (digits < 0 ? 0 : (size_t)digits);
  char *plain = malloc(room);
  if (!plain) abort();
  strfromf128(plain, room, plain_format, value);
  int whole = (int)strcspn(plain, ".e");
  int length = snprintf(text, size, "%s%.*s%s%s", *plain == '-' ? "" : "+", whole, plain, digits == 0 ? "." : "", plain + whole);
  free(plain);
  return length;
}
