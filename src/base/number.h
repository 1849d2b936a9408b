// Numbers to and from text: exact, and the same in every locale.
#pragma once

#include "base/text.h"

// Reads `-`? (digits (`.` digits?)? | `.` digits) ([eE] [+-]? digits)?, rounded correctly.
// Returns the end of the number, or NULL where there is none.
const char *sst_parse_double(const char *text, double *value);

// strtod that is the same in every locale, for what people type: it takes blanks and a plus sign.
double sst_strtod(const char *text, char **end);

// Each writes the fewest digits that read back as the same value, and returns their end. Values
// that are not finite are written as "inf", "-inf" and "nan". No NUL is added, and all
// SST_NUMBER_SIZE bytes of `out` may be overwritten.
enum { SST_NUMBER_SIZE = 32 };
char *sst_print_double(char *out, double value);
char *sst_print_float(char *out, float value);
char *sst_print_half(char *out, uint16_t bits);
char *sst_print_signed(char *out, int64_t value);
char *sst_print_unsigned(char *out, uint64_t value);

void sst_text_add_double(sst_text *text, double value);

// IEEE 754 binary16, rounded to the nearest even.
uint16_t sst_half_from_float(float value);
float sst_half_to_float(uint16_t bits);
