// What the parts of the usda reader share. It descends the grammar straight over the bytes: there
// are no tokens, because line ends matter in some places and not in others. Each function that
// returns false has reported an error, and the reader stops at the first.
//
// The comment on a function gives its rule of the grammar: `x` is literal text, and ?, *, + and |
// are as in regular expressions. Blanks and comments between the parts are left out of the rules.
#pragma once

#include "usd/layer/usda/usda.h"

// Lasts for one reading of one layer. What it reads goes into the layer's arena.
typedef struct {
    sst_layer *layer;
    sst_context *context;
    sst_arena *arena;
    const char *text, *at, *end;
    sst_spec *spec;       // The innermost spec that is being read.
    unsigned depth;       // Of the brackets that are open.
    sst_text stack;       // Items of the lists being read, innermost last.
    sst_text scratch;     // One string.
    sst_map kinds;        // What each type name stands for, once it has been looked up.
    sst_outline *outline; // May be NULL.
    sst_span last_item;   // Of the list that ended last.
} sst_usda_reader;

// A reader that stands at the start of the layer's text, in its root.
sst_usda_reader sst_usda_reader_make(sst_layer *layer, sst_outline *outline);
void sst_usda_reader_free(sst_usda_reader *reader);

static inline uint32_t offset_of(const sst_usda_reader *reader, const char *at)
{
    return (uint32_t)(at - reader->text);
}

// Reports a syntax error, and returns false.
bool sst_read_fail(sst_usda_reader *reader, const char *at, const char *format, ...)
    SST_PRINTF(3, 4);

// Returns whether reading may go on, which it may after a warning.
bool sst_read_report(sst_usda_reader *reader, const sst_rule *rule, const char *at,
                     const char *format, ...) SST_PRINTF(4, 5);

// Reports "expected <what>, found <what is there>".
bool sst_read_expected(sst_usda_reader *reader, const char *what);

// Counts one level of nesting, which the caller gives back with `r->depth--`.
bool sst_read_descend(sst_usda_reader *reader);

// Skips one comment: `/* */`, and also `#` or `//` to the end of the line if `to_line_end`.
bool sst_skip_comment(sst_usda_reader *reader, bool to_line_end);

// Skips spaces, tabs and `/* */`.
static inline void skip_blanks(sst_usda_reader *reader)
{
    do {
        while (*reader->at == ' ' || *reader->at == '\t') {
            reader->at++;
        }
    } while (*reader->at == '/' && sst_skip_comment(reader, false));
}

// Skips blanks and comments up to the end of the line.
static inline void skip_rest(sst_usda_reader *reader)
{
    skip_blanks(reader);
    if (*reader->at == '#' || *reader->at == '/') {
        sst_skip_comment(reader, true);
    }
}

static inline bool at_line_end(const sst_usda_reader *reader)
{
    return *reader->at == '\n' || *reader->at == '\r';
}

// Skips blanks, comments and line ends.
static inline void skip_lines(sst_usda_reader *reader)
{
    for (skip_rest(reader); at_line_end(reader); skip_rest(reader)) {
        reader->at++;
    }
}

static inline bool take(sst_usda_reader *reader, char mark)
{
    bool there = *reader->at == mark;
    reader->at += there;
    return there;
}

static inline bool at_string(const sst_usda_reader *reader)
{
    return *reader->at == '"' || *reader->at == '\'';
}

// Takes the word if it stands next, whole.
static inline bool take_word(sst_usda_reader *reader, const char *word)
{
    size_t length = strlen(word);
    if (*reader->at != *word || strncmp(reader->at, word, length) != 0) {
        return false;
    }

    unsigned char next = (unsigned char)reader->at[length];
    bool is_letter = (unsigned char)((next | 0x20) - 'a') < 26; // The bit makes it lower case.
    bool is_digit = (unsigned char)(next - '0') < 10;
    if (is_letter || is_digit || next == '_' || next >= 0x80) {
        return false;
    }
    reader->at += length;
    return true;
}

// Reads the mark, with the blanks on both sides of it.
bool sst_read_mark(sst_usda_reader *reader, char mark);

// Takes the one of the words that stands next, and returns its index; `count` where none does.
size_t sst_read_choice(sst_usda_reader *reader, const char *const *words, size_t count);

// "add", "prepend" and so on, with the blanks after it; SST_EXPLICIT where there is none.
sst_list_edit sst_read_list_edit(sst_usda_reader *reader);

// identifier (`::` identifier)*, with no keyword among them. NULL, unreported, where there is none.
sst_name sst_read_identifier(sst_usda_reader *reader);

bool sst_read_string(sst_usda_reader *reader, sst_name *string);
bool sst_read_asset(sst_usda_reader *reader, sst_name *asset);

// What a relative path starts from.
typedef enum {
    SST_ABSOLUTE,  // A relative path is an error.
    SST_FROM_PRIM, // The prim being read, without its variant selections.
    SST_FROM_SPEC  // The prim being read, with its variant selections.
} sst_anchoring;

// `<` path? `>`
bool sst_read_path(sst_usda_reader *reader, sst_anchoring anchoring, const sst_path **path);

// number | `inf` | `-inf` | `nan`
bool sst_read_real(sst_usda_reader *reader, double *value);

// open (item (separator item)* separator?)? close, where a separator is a comma; or, for
// statements, `;` or a line end.
typedef bool sst_item_reader(sst_usda_reader *reader, void *user);
bool sst_read_list(sst_usda_reader *reader, const char marks[2], sst_item_reader *item, void *user);
bool sst_read_statements(sst_usda_reader *reader, const char marks[2], sst_item_reader *item,
                         void *user);

// Moves what was pushed on the stack since `mark` into the arena.
sst_items sst_read_pop(sst_usda_reader *reader, size_t mark, size_t item_size);

// identifier (`[` `]`)?; gives the whole type name, and the kind of value that it stands for.
bool sst_read_type(sst_usda_reader *reader, sst_name *name, sst_value *kind);

// Reads a value of that kind. A value of an unknown kind is kept as its text.
bool sst_read_value(sst_usda_reader *reader, sst_value kind, sst_value *value);
bool sst_read_dictionary(sst_usda_reader *reader, sst_value *value);

// Reads any value, and gives it as the text that OpenUSD would print for it.
bool sst_read_as_text(sst_usda_reader *reader, sst_name *text);

// Reads a plain numeric array quickly. False, with nothing taken or reported, for any other array.
bool sst_read_plain_array(sst_usda_reader *reader, sst_type type, sst_value *value);

// `None` | array_edit | value
bool sst_read_opinion(sst_usda_reader *reader, sst_value kind, sst_value *value);

// `{` sample,* `}`
bool sst_read_samples(sst_usda_reader *reader, sst_value kind, sst_value *value);

// `{` spline_item,* `}`
bool sst_read_spline(sst_usda_reader *reader, sst_value kind, sst_value *value);

// `None` | item | `[` item,* `]`, where `item` pushes what it reads on the stack.
bool sst_read_list_op(sst_usda_reader *reader, sst_statement *statement, sst_type type,
                      sst_item_reader *item);

// string | `[` string,+ `]`
bool sst_read_names(sst_usda_reader *reader, sst_items *names);

// `(` statements `)`, for the spec being read.
bool sst_read_metadata(sst_usda_reader *reader, sst_span *span);

// Sets the statement's field, and warns if that loses an earlier statement.
bool sst_read_assign(sst_usda_reader *reader, const sst_statement *statement, sst_value value);

// Reports that the last statement lacks its separator. True where reading may go on.
bool sst_read_unseparated(sst_usda_reader *reader, const char *wanted);

// Ends the statement here, and adds it to the outline.
static inline void close_statement(sst_usda_reader *reader, sst_statement *statement)
{
    if (reader->outline) {
        statement->whole.end =
            SST_MAX(statement->head_end, SST_MAX(statement->value.end, statement->metadata.end));
        statement->last_item = reader->last_item;
        SST_PUSH(reader->outline, *statement);
    }
}
