// The text encoding.
#pragma once

#include "usd/layer/layer.h"
#include "usd/layer/list_op.h"

// Offsets in the text; both 0 where the part is absent.
typedef struct {
    uint32_t begin, end;
} sst_span;

// The parts of one statement, which is what a lossless edit needs to know.
typedef struct {
    const sst_spec *spec; // NULL for the entry of a dictionary.
    sst_name key;  // The field that it sets or could set; NULL for a prim, variant or variant set.
    uint8_t edit;  // sst_list_edit
    bool declares; // This is the statement that may carry the spec's metadata.
    bool unseparated; // The line end or semicolon after it is missing.
    sst_span whole;
    uint32_t head_end;  // The offset after the name.
    sst_span value;     // For a prim, its braces.
    sst_span metadata;  // With the parentheses.
    sst_span last_item; // Of the last list in the statement, if that lies within `value`.
} sst_statement;

// Every statement of a layer, in the order in which they end.
typedef SST_VECTOR(sst_statement) sst_outline;

// Fills an empty layer from its source text, which a NUL follows. `outline` may be NULL.
// False after an error has been reported.
bool sst_usda_read(sst_layer *layer, sst_outline *outline);

// Reports whatever text cannot hold.
void sst_usda_write(const sst_layer *layer, sst_output *output);

typedef struct {
    sst_output *output;
    unsigned indent;
    unsigned threads;
    bool one_line;
    uint32_t most_items; // Of an array or of samples, for a mere summary; 0 for all.
    bool failed;         // Something had no form in text.
} sst_printer;

// A value as it stands after `=`. Not for list ops, which take a statement for each list.
void sst_print_value(sst_printer *printer, sst_value value);

// One list of a list op.
void sst_print_items(sst_printer *printer, sst_type type, sst_items items);

void sst_print_string(sst_text *text, const char *string);
void sst_print_asset(sst_text *text, const char *asset);
void sst_print_spline(sst_printer *printer, sst_value value);
void sst_print_line(sst_printer *printer); // Starts a new line, indented.

// How text spells a key: "inherits" for inheritPaths, and so on.
const char *sst_metadata_word(sst_name key);

// The key that a word stands for in the metadata of that kind of spec.
sst_name sst_metadata_key(sst_spec_kind kind, sst_name word);

// "def", "over" and "class", by sst_specifier.
enum { SST_SPECIFIERS = SST_CLASS + 1 };
extern const char *const sst_specifier_words[SST_SPECIFIERS];
