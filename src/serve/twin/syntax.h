// The text of a layer as a tree of statements, for comparing one version of a layer with another.
// Every byte of the text is in exactly one slice of the tree, so the tree can be written out again.
//
// A key and a meaning are 64-bit hashes. A key says which statement of its block this is, by name
// and not by place. A meaning stands for what is authored, whatever its order and its spelling.
#pragma once

#include "usd/layer/edit/document.h"

typedef struct {
    const char *bytes;
    size_t size;
} sst_slice;

typedef struct sst_syntax_node sst_syntax_node;

// The statements between two brackets, or at the top of the layer.
typedef struct {
    sst_slice opening; // The bracket, and the comments that belong to no one statement.
    sst_slice closing; // All after the last statement.
    sst_syntax_node *first;
    size_t count;
} sst_syntax_block;

// The head, the value or the metadata of a statement. Zeroed where the statement lacks it.
typedef struct {
    sst_slice gap; // Between the part before and this one, such as " = ".
    sst_slice text;
    const sst_syntax_block *block; // NULL unless the text is made of statements or samples.
    uint64_t meaning;              // 0 for a block with nothing in it.
} sst_syntax_part;

typedef enum {
    SST_SYNTAX_PRIM, // Also the layer, a variant set or a variant: its value is its body.
    SST_SYNTAX_PROPERTY,
    SST_SYNTAX_FIELD, // Metadata, or an order.
    SST_SYNTAX_ENTRY, // Of a dictionary.
    SST_SYNTAX_SAMPLE
} sst_syntax_kind;

// The statements of one block about one name, such as `float a = 1` and `float a.connect = </B.b>`.
typedef struct {
    uint64_t meaning;
    uint64_t type; // A hash of the type, on which the statements must agree.
    bool sets_list, edits_list;
} sst_syntax_group;

struct sst_syntax_node {
    sst_syntax_kind kind;
    const sst_syntax_node *parent;
    sst_syntax_node *next;
    size_t index; // In its block.

    uint64_t key, group_key;
    uint64_t meaning;     // 0 where another statement makes it needless.
    const sst_spec *spec; // The spec that the statement is, or is part of.
    const char *field;    // What it sets in that spec; NULL for the spec itself or its default.

    sst_slice lead; // The comments above it, and its indentation.
    sst_slice whole;
    sst_syntax_part head, value, metadata;
    sst_slice trail; // Its separator, a comment, and the end of its line.
    bool has_separator;
};

// The tree owns its document, into whose text the slices point. Zeroed is closed.
typedef struct {
    sst_document *document;
    sst_syntax_node *root;
    sst_slice indent; // One level. Empty where nothing is indented.
    const char *line_end;
    bool is_loose;         // Some statement lacks its separator.
    sst_map nodes, groups; // By block and key.
    sst_arena arena;
} sst_syntax;

// False where the text does not parse. Close the tree in either case.
bool sst_syntax_open(sst_syntax *syntax, const sst_text *text);
void sst_syntax_close(sst_syntax *syntax);

// Each is NULL where there is none, or no block.
const sst_syntax_node *sst_syntax_find(const sst_syntax *syntax, const sst_syntax_block *block,
                                       uint64_t key);
const sst_syntax_group *sst_syntax_find_group(const sst_syntax *syntax,
                                              const sst_syntax_block *block, uint64_t key);

// The path of the node's prim or property; valid while the tree is open.
const char *sst_syntax_path(const sst_syntax *syntax, const sst_syntax_node *node);

// Appends what the node sets there, as in "customData:mass" or "timeSamples:12". It may be nothing.
void sst_syntax_print_field(sst_text *text, const sst_syntax_node *node);

// A hash of the comments in a piece of spacing; 0 where there is none.
uint64_t sst_syntax_comments(sst_slice text);
