// Reading and writing the cells of CSV (RFC 4180). Lines may end with CR LF, LF or CR.
//
//   cell   = quoted | plain
//   quoted = `"` (`""` | any byte but `"`)* `"`
//   plain  = (any byte but a separator or a line end)*
//
// Each caller decides what padding, blank lines and malformed cells mean in its own tables.
#pragma once

#include "base/text.h"

typedef enum {
    SST_CSV_PLAIN,
    SST_CSV_QUOTED,
    SST_CSV_TEXT_AFTER_QUOTE, // As in "a"b.
    SST_CSV_UNCLOSED_QUOTE    // The cell runs to the end of the text.
} sst_csv_form;

// A cell points into the text that it was read from.
typedef struct {
    sst_csv_form form;
    const char *text; // Inside the quotes, if the cell has any. Doubled quotes are still doubled.
    size_t length;
    const char *end; // The separator, line end or NUL after the cell.
} sst_csv_cell;

// Reads the cell that starts at `at`. `delimiters` holds the separators, and "\r\n".
sst_csv_cell sst_csv_read_cell(const char *at, const char *delimiters);

static inline bool sst_csv_is_well_formed(sst_csv_cell cell)
{
    return cell.form == SST_CSV_PLAIN || cell.form == SST_CSV_QUOTED;
}

// Puts the value of a cell in `buffer`, in place of its contents, and returns it as a string. Any
// text after the closing quote is part of the value.
char *sst_csv_value(sst_csv_cell cell, sst_text *buffer);

// The start of the line after the one that `at` is in, or the end of the text.
const char *sst_csv_next_line(const char *at);

// Appends one cell, quoted if it needs to be. A cell that a spreadsheet would take for a formula
// gets an apostrophe in front.
void sst_text_add_csv(sst_text *text, const char *string);
