// What the parts of a document share: its state, and changes to its text that respect its layout.
#pragma once

#include "usd/layer/edit/document.h"

// One replacement of text, with what it takes to undo it.
typedef struct {
    size_t position, inserted; // Where the new text is, and how long.
    char *removed;             // The old text, which the splice owns.
    size_t edit;               // The number of the edit that it is part of.
} sst_splice;

struct sst_document {
    sst_context *context;
    sst_sink sink;

    // While edited text is read again, its findings are not passed on to the sink. The message of
    // the first error is kept in `fault`, as the reason to refuse the edit.
    bool rereading;
    sst_text fault;

    char *path;
    uint64_t hash_on_disk;
    sst_file binary_file;
    sst_layer *binary; // As it was opened; NULL for a text file.
    sst_map retyped;   // The (path, key) of metadata that has been set.

    sst_text text;
    const char *line_end; // As the file has them.
    sst_layer *layer;
    sst_outline outline;
    bool stale; // The text has changed since the layer and the outline were read.

    SST_VECTOR(sst_splice) history;
    size_t edits;
    const char *subject; // The path that the current edit is about.
    sst_arena scratch;   // Lasts for the current edit.
};

// An edit is `begin`, then any changes, then `end`, which takes them back unless `fine`.
// `begin` returns the parsed path; NULL after refusing it.
const sst_path *sst_edit_begin(sst_document *document, const char *path);
sst_status sst_edit_end(sst_document *document, bool fine);

// Reports why the edit cannot be made, and returns false.
bool sst_edit_refuse(sst_document *document, const char *format, ...) SST_PRINTF(2, 3);

// Reads the text again, which ends the life of all specs and statements. False, with a refusal,
// where it does not parse. Between two readings, change the text from its end to its start, so that
// the offsets in the outline stay true.
bool sst_edit_reread(sst_document *document);

void sst_edit_replace(sst_document *document, sst_span span, const char *text);

// The last statement about the spec that `wanted` accepts; NULL where there is none. A NULL `spec`
// matches any spec, and a NULL `wanted` accepts any statement.
typedef bool sst_statement_test(const sst_statement *statement, const void *user);
const sst_statement *sst_edit_find(const sst_document *document, const sst_spec *spec,
                                   sst_statement_test *wanted, const void *user);

// The statement that has, or would have, the spec's metadata.
const sst_statement *sst_edit_declaration(const sst_document *document, const sst_spec *spec);

// The statement that sets one list of the field. For a field that is no list, give SST_EXPLICIT.
const sst_statement *sst_edit_statement(const sst_document *document, const sst_spec *spec,
                                        sst_name key, sst_list_edit edit);

// In the `text` of the next three functions, "\n" becomes the file's line end and the indentation
// of the place, and "\t" one more level. `value`, which may be NULL, follows that text as it is.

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

// Removes a statement, and its lines too if nothing else is on them.
void sst_edit_remove(sst_document *document, const sst_statement *statement);
