// Absolute scene paths, interned: compare them with ==. NULL is the empty path.
#pragma once

#include "usd/layer/context.h"

typedef enum {
    SST_PATH_ROOT,
    SST_PATH_PRIM,     // /name
    SST_PATH_VARIANT,  // {name=selection}
    SST_PATH_PROPERTY, // .name
    SST_PATH_TARGET    // [name], where the name is the text of another path
} sst_path_kind;

enum { SST_MAX_PATH_DEPTH = 1024 };

// The last element of a path, and the path before it. The context owns every path.
typedef struct sst_path sst_path;
struct sst_path {
    const sst_path *parent;
    sst_name name, selection;
    uint16_t depth;         // How many elements the path has.
    uint16_t prim_depth;    // How many of them are prims.
    uint8_t kind;           // sst_path_kind
    bool in_variant;        // Some element is a variant selection.
    _Atomic(sst_name) text; // NULL until sst_path_text is first asked for it.
};

extern const sst_path sst_root_path;

const sst_path *sst_path_append(sst_context *context, const sst_path *parent, sst_path_kind kind,
                                sst_name name);
const sst_path *sst_path_select(sst_context *context, const sst_path *prim, sst_name set,
                                sst_name variant);

// Reads the path at `text`, relative to the prim `anchor` unless it starts with a slash.
// Returns its end, or NULL where it is malformed, too deep, or climbs above the root.
const char *sst_path_scan(sst_context *context, const char *text, const sst_path *anchor,
                          const sst_path **path);

// Reads a whole string as sst_path_scan does; NULL unless all of the string is a path.
const sst_path *sst_path_parse(sst_context *context, const char *text, const sst_path *anchor);

// Adds one element as usdc spells it: "name", "{set=variant}" or "[/target]". NULL if malformed.
const sst_path *sst_path_extend(sst_context *context, const sst_path *parent, const char *element,
                                bool is_property);

void sst_path_print(sst_text *text, const sst_path *path);
sst_name sst_path_text(sst_context *context, const sst_path *path);

// The first `depth` elements.
static inline const sst_path *sst_path_ancestor(const sst_path *path, unsigned depth)
{
    while (path->depth > depth) {
        path = path->parent;
    }
    return path;
}

// Whether the path is `prefix`, or lies under it.
static inline bool sst_path_within(const sst_path *path, const sst_path *prefix)
{
    return sst_path_ancestor(path, prefix->depth) == prefix;
}

// Replaces the prefix `from`, which `path` must have, with `to`. NULL where that would be too deep.
const sst_path *sst_path_rebase(sst_context *context, const sst_path *path, const sst_path *from,
                                const sst_path *to);

const sst_path *sst_path_without_variants(sst_context *context, const sst_path *path);

// The prim, or the root, that a path names or lies in.
const sst_path *sst_path_prim(const sst_path *path);

// [.]? (XID_Continue | `|` | `-`)*, which may be empty: returns its end.
const char *sst_skip_variant_name(const char *text);

// An identifier that may also have `-` after its first character: returns its end.
const char *sst_skip_variant_set_name(const char *text);

// identifier (`:` identifier)*: returns its end.
const char *sst_skip_property_name(const char *text);
