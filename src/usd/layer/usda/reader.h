// What the parts of the usda reader share. It descends the grammar straight over the bytes: there
// are no tokens, because line ends matter in some places and not in others. Each function that
// returns false has reported an error, and the reader stops at the first.
#pragma once

#include "usd/layer/usda/usda.h"

typedef struct {
    sst_layer *layer;
    sst_context *context;
    sst_arena *arena;
    const char *text, *at, *end;
    sst_spec *spec; // Being read.
    unsigned depth;
    sst_text stack;   // Items of the lists being read, innermost last.
    sst_text scratch; // One string.
    sst_map kinds;    // By type name.
    sst_outline *outline;
    sst_span last_item; // Of the list that ended last.
} sst_usda_reader;

static inline uint32_t offset_of(const sst_usda_reader *r, const char *at)
{
    return (uint32_t)(at - r->text);
}

bool sst_read_fail(sst_usda_reader *r, const char *at, const char *format, ...) SST_PRINTF(3, 4);
bool sst_read_report(sst_usda_reader *r, const sst_rule *rule, const char *at, const char *format,
                     ...) SST_PRINTF(4, 5);

// Reports "expected <what>, found <what is there>".
bool sst_read_expected(sst_usda_reader *r, const char *what);

// Counts one level of nesting, which the caller gives back with `r->depth--`.
bool sst_read_descend(sst_usda_reader *r);

// Skips one comment: `/* */`, and also `#` or `//` to the end of the line if `to_line_end`.
bool sst_skip_comment(sst_usda_reader *r, bool to_line_end);

// Spaces and `/* */`.
static inline void skip_blanks(sst_usda_reader *r)
{
    do {
        while (*r->at == ' ' || *r->at == '\t') {
            r->at++;
        }
    } while (*r->at == '/' && sst_skip_comment(r, false));
}

// Up to the end of the line.
static inline void skip_rest(sst_usda_reader *r)
{
    skip_blanks(r);
    if (*r->at == '#' || *r->at == '/') {
        sst_skip_comment(r, true);
    }
}

static inline bool at_line_end(const sst_usda_reader *r)
{
    return *r->at == '\n' || *r->at == '\r';
}

// Spaces, comments and line ends.
static inline void skip_lines(sst_usda_reader *r)
{
    for (skip_rest(r); at_line_end(r); skip_rest(r)) {
        r->at++;
    }
}

static inline bool take(sst_usda_reader *r, char mark)
{
    bool there = *r->at == mark;
    r->at += there;
    return there;
}

static inline bool at_string(const sst_usda_reader *r)
{
    return *r->at == '"' || *r->at == '\'';
}

// Takes the word if it stands next, whole.
static inline bool take_word(sst_usda_reader *r, const char *word)
{
    size_t length = strlen(word);
    if (*r->at != *word || strncmp(r->at, word, length) != 0) {
        return false;
    }
    unsigned char next = (unsigned char)r->at[length];
    bool whole = (unsigned char)((next | 0x20) - 'a') >= 26 && (unsigned char)(next - '0') >= 10 &&
                 next != '_' && next < 0x80;
    r->at += whole ? length : 0;
    return whole;
}

// The mark, with blanks on both sides.
bool sst_read_mark(sst_usda_reader *r, char mark);

// The index of the word that stands next, taken; `count` where none does.
size_t sst_read_choice(sst_usda_reader *r, const char *const *words, size_t count);

// "add", "prepend" and so on, with the blanks after it; SST_EXPLICIT where there is none.
sst_list_edit sst_read_list_edit(sst_usda_reader *r);

bool sst_is_keyword(const char *word, size_t length);

// An identifier that is no keyword, or several joined by `::`. NULL, unreported, where there is
// none.
sst_name sst_read_identifier(sst_usda_reader *r);

bool sst_read_string(sst_usda_reader *r, sst_name *string);
bool sst_read_asset(sst_usda_reader *r, sst_name *asset);

// `<` path? `>`. A relative path starts at the spec's prim, with its variant selections kept or
// not.
typedef enum { SST_ABSOLUTE, SST_FROM_PRIM, SST_FROM_SPEC } sst_anchoring;
bool sst_read_path(sst_usda_reader *r, sst_anchoring anchoring, const sst_path **path);

// With inf and nan.
bool sst_read_real(sst_usda_reader *r, double *value);

// open (item (separator item)* separator?)? close, where a separator is a comma; or, for
// statements, `;` or a line end.
typedef bool sst_item_reader(sst_usda_reader *r, void *user);
bool sst_read_list(sst_usda_reader *r, const char marks[2], sst_item_reader *item, void *user);
bool sst_read_statements(sst_usda_reader *r, const char marks[2], sst_item_reader *item,
                         void *user);

// Moves what was pushed on the stack since `mark` into the arena.
sst_items sst_read_pop(sst_usda_reader *r, size_t mark, size_t item_size);

// A type name with its `[]`, and what it stands for.
bool sst_read_type(sst_usda_reader *r, sst_name *name, sst_value *kind);

// A value of that kind; of an unknown kind, its text.
bool sst_read_value(sst_usda_reader *r, sst_value kind, sst_value *value);
bool sst_read_dictionary(sst_usda_reader *r, sst_value *value);

// Any value, as OpenUSD would print it again.
bool sst_read_as_text(sst_usda_reader *r, sst_name *text);

// The plain case of a numeric array, quickly. False, with nothing taken or reported, for any other.
bool sst_read_plain_array(sst_usda_reader *r, sst_type type, sst_value *value);

// Whatever an attribute may be given: a value, None, or an array edit.
bool sst_read_opinion(sst_usda_reader *r, sst_value kind, sst_value *value);
bool sst_read_samples(sst_usda_reader *r, sst_value kind, sst_value *value);
bool sst_read_spline(sst_usda_reader *r, sst_value kind, sst_value *value);

// `None`, one item, or a list of items, which `item` pushes on the stack.
bool sst_read_list_op(sst_usda_reader *r, sst_statement *statement, sst_type type,
                      sst_item_reader *item);

// string | `[` string,+ `]`
bool sst_read_names(sst_usda_reader *r, sst_items *names);

// `(` statements `)`, for the spec being read.
bool sst_read_metadata(sst_usda_reader *r, sst_span *span);

// Sets the statement's field, and warns if that loses an earlier statement.
bool sst_read_assign(sst_usda_reader *r, const sst_statement *statement, sst_value value);

// Reports that the last statement lacks its separator. True where reading may go on.
bool sst_read_unseparated(sst_usda_reader *r, const char *wanted);

// Ends the statement here, and adds it to the outline.
static inline void close_statement(sst_usda_reader *r, sst_statement *statement)
{
    if (r->outline) {
        statement->whole.end =
            SST_MAX(statement->head_end, SST_MAX(statement->value.end, statement->metadata.end));
        statement->last_item = r->last_item;
        SST_PUSH(r->outline, *statement);
    }
}
