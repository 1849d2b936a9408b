// What the parts of a document share: its state, and changes to its text that respect its layout.
#pragma once

#include "usd/layer/edit/document.h"

typedef struct {
    size_t position, inserted;
    char *removed;
    size_t edit; // The number of the edit that it is part of.
} sst_splice;

struct sst_document {
    sst_context *context;
    sst_sink sink;
    bool rereading; // Findings are then about our own text, and only the first error is kept,
    sst_text fault; // here.

    char *path;
    uint64_t hash_on_disk;
    sst_file binary_file;
    sst_layer *binary; // As it was opened; NULL for a text file.
    sst_map retyped;   // The (path, key) of metadata that has been set.

    sst_text text;
    const char *line_end; // As the file has them.
    sst_layer *layer;
    sst_outline outline;
    bool stale; // The text has changed since those two were read.

    SST_VECTOR(sst_splice) history;
    size_t edits;
    const char *subject; // The path that the current edit is about.
    sst_arena scratch;   // Lasts for that edit.
};

// An edit is `begin`, then any changes, then `end`, which takes them back unless `fine`.
// `begin` returns the parsed path; NULL after refusing it.
const sst_path *sst_edit_begin(sst_document *document, const char *path);
sst_status sst_edit_end(sst_document *document, bool fine);
bool sst_edit_refuse(sst_document *document, const char *format, ...) SST_PRINTF(2, 3);

// Reads the text again, which ends the life of all specs and statements. False, with a refusal,
// where it does not parse. Between two of these, change the text from its end to its start.
bool sst_edit_reread(sst_document *document);

void sst_edit_replace(sst_document *document, sst_span span, const char *text);

// The last statement about the spec that `wanted` accepts; NULL where there is none.
typedef bool sst_statement_test(const sst_statement *statement, const void *user);
const sst_statement *sst_edit_find(const sst_document *document, const sst_spec *spec,
                                   sst_statement_test *wanted, const void *user);

// The one that has, or would have, the spec's metadata.
const sst_statement *sst_edit_declaration(const sst_document *document, const sst_spec *spec);

// The one that sets that list of the field; for a field that is no list, SST_EXPLICIT.
const sst_statement *sst_edit_statement(const sst_document *document, const sst_spec *spec,
                                        sst_name key, sst_list_edit edit);

// In the `text` of each of these, a line that starts with "\n" or "\n\t" goes on a new line with
// the right end and indentation. `value`, which may be NULL, follows that text as it is.

// Adds a statement to the brackets of `block`, after `sibling`, or else first.
void sst_edit_add_statement(sst_document *document, sst_span block, const sst_statement *sibling,
                            const char *text, const char *value);

// Adds a prim, variant or variant set at the end of its parent.
void sst_edit_add_block(sst_document *document, const sst_spec *parent, const char *text);

// Adds a statement to the metadata of a declaration, with parentheses if it has none.
void sst_edit_add_metadata(sst_document *document, const sst_statement *declaration,
                           const char *text, const char *value);

// Adds an item to the list that is a statement's value.
void sst_edit_add_item(sst_document *document, const sst_statement *statement, const char *item);

// Takes its lines too, if nothing else is on them.
void sst_edit_remove(sst_document *document, const sst_statement *statement);
