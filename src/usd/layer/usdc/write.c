// A layer as usdc: its specs become rows of tables, which follow the values at the end of the file.
#include "usd/layer/rules.h"
#include "usd/layer/usdc/writer.h"

enum { SECTIONS = 6 };

typedef struct {
    usdc_writer w;
    usdc_indexes field_keys, field_sets, spec_paths, spec_fields, spec_codes;
    SST_VECTOR(uint64_t) field_reps;
    usdc_indexes first_sets; // By field: 1 + the place of the first set in which it is the newest.
    sst_map fields, field_set_places;
    SST_VECTOR(sst_name) names;
    sst_text contents; // The table of sections.
} tables;

uint32_t sst_usdc_token(usdc_writer *w, sst_name token)
{
    sst_word *known = sst_map_at(&w->tokens, SST_KEY(token), 0);
    if (!known->number) {
        sst_text_append(&w->token_text, token, strlen(token) + 1);
        known->number = w->tokens.count;
    }
    return (uint32_t)known->number - 1;
}

static usdc_element make_element(usdc_writer *w, uint32_t parent, sst_path_kind kind, sst_name name,
                                 sst_name variant)
{
    if (kind == SST_PATH_VARIANT || kind == SST_PATH_TARGET) {
        name = sst_name_of(w->layer->context,
                           variant ? sst_arena_format(&w->arena, "{%s=%s}", name, variant)
                                   : sst_arena_format(&w->arena, "[%s]", name));
    }
    int32_t token = (int32_t)sst_usdc_token(w, name);
    return (usdc_element){parent, kind == SST_PATH_PROPERTY ? -token : token};
}

uint32_t sst_usdc_path(usdc_writer *w, const sst_path *path)
{
    const sst_spec *spec = path ? sst_layer_find(w->layer, path) : NULL;
    uint64_t known = spec ? spec->serial + 1U : sst_map_get(&w->paths, 1, SST_KEY(path)).number;
    if (!known) {
        // The empty path is an index that is left out of the tree.
        usdc_element element = {.parent = USDC_NO_INDEX};
        if (path && path->kind == SST_PATH_PROPERTY && path->parent->kind == SST_PATH_TARGET) {
            sst_name dotted =
                sst_name_of(w->layer->context, sst_arena_format(&w->arena, ".%s", path->name));
            element = make_element(w, sst_usdc_path(w, path->parent), SST_PATH_PRIM, dotted, NULL);
        } else if (path) {
            element = make_element(w, sst_usdc_path(w, path->parent), path->kind, path->name,
                                   path->selection);
        }
        SST_PUSH(&w->elements, element);
        known = sst_map_at(&w->paths, 1, SST_KEY(path))->number = w->elements.count;
    }
    return (uint32_t)known - 1;
}

static void add_field(tables *t, sst_name key, uint64_t rep)
{
    // Most values are in one field only, and need no place in the map.
    usdc_written *value = t->w.latest;
    bool first = value && value->rep == rep && (!value->key || value->key == key);
    sst_word *known = first ? &value->field : sst_map_at(&t->fields, SST_KEY(key), rep);
    if (first) {
        value->key = key;
    }
    if (!known->number) {
        uint32_t token = sst_usdc_token(&t->w, key);
        SST_PUSH(&t->field_keys, token);
        SST_PUSH(&t->field_reps, rep);
        SST_PUSH(&t->first_sets, 0);
        known->number = t->field_reps.count;
    }
    SST_PUSH(&t->field_sets, (uint32_t)known->number - 1);
}

static void add_inline(tables *t, sst_name key, unsigned code, uint32_t bits)
{
    add_field(t, key, USDC_INLINE | (uint64_t)code << 48 | bits);
}

static void add_names(tables *t, sst_name key, sst_type type)
{
    sst_value list = {(uint8_t)type, SST_LIST, .count = (uint32_t)t->names.count,
                      .data = (const void *)t->names.items};
    add_field(t, key, sst_usdc_rep(&t->w, list));
    t->names.count = 0;
}

static void add_sublayers(tables *t, sst_value sublayers)
{
    sst_retiming *retimings = SST_NEW(&t->w.arena, sst_retiming, sublayers.count);
    for (size_t i = 0; i < sublayers.count; i++) {
        const sst_arc *arc = (const sst_arc *)sublayers.data + i;
        retimings[i] = arc->retiming;
        SST_PUSH(&t->names, arc->asset);
    }
    sst_value list = {SST_TYPE_VEC2D, SST_LIST, .count = sublayers.count, .data = retimings};
    add_field(t, sst_key_subLayerOffsets, sst_usdc_rep(&t->w, list));
    add_names(t, sst_key_subLayers, SST_TYPE_STRING);
}

static void add_fields(tables *t, const sst_spec *spec)
{
    usdc_writer *w = &t->w;
    if (spec->kind == SST_SPEC_PRIM || spec->kind == SST_SPEC_VARIANT) {
        add_inline(t, sst_key_specifier, USDC_SPECIFIER, spec->specifier);
    } else if (sst_family_of(spec->kind) == SST_PROPERTIES) {
        if (spec->custom) {
            add_inline(t, sst_key_custom, SST_TYPE_BOOL, 1);
        }
        if (spec->uniform) {
            add_inline(t, sst_key_variability, USDC_VARIABILITY, 1);
        }
    }

    if (spec->type_name) {
        add_inline(t, sst_key_typeName, SST_TYPE_TOKEN, sst_usdc_token(w, spec->type_name));
    }
    for (const sst_field *field = spec->fields; field; field = field->next) {
        if (field->value.type == SST_TYPE_SUBLAYER) {
            add_sublayers(t, field->value);
            continue;
        }

        add_field(t, field->key, sst_usdc_rep(w, field->value));
        if (w->impossible || field->key == sst_key_relocates) {
            sst_context *context = w->layer->context;
            sst_report(&context->findings, &sst_rule_no_such_form,
                       sst_layer_at(w->layer, field->offset),
                       sst_path_text(context, sst_spec_path(context, spec)),
                       "the value of '%s' has no form in usdc", field->key);
            w->impossible = false;
        }
    }

    for (sst_family family = SST_CHILDREN; spec->families && family <= SST_VARIANT_SETS; family++) {
        for (const sst_spec *it = sst_spec_first(spec, family); it; it = it->next) {
            SST_PUSH(&t->names, it->name);
        }
        if (t->names.count) {
            add_names(t, sst_usdc_family_key(spec->kind, family), SST_TYPE_TOKEN);
        }
    }
}

// Ends the field set that starts at `first`, and returns where it, or an equal one, is.
static uint32_t close_field_set(tables *t, size_t first)
{
    uint32_t newest = 0;
    for (size_t i = first; i < t->field_sets.count; i++) {
        newest = SST_MAX(newest, t->field_sets.items[i]);
    }

    SST_PUSH(&t->field_sets, USDC_NO_INDEX);
    const uint32_t *set = t->field_sets.items + first;
    size_t size = (t->field_sets.count - first) * sizeof *set;

    // Most sets are the only one with their newest field, and need no place in the map.
    uint32_t *usual = *set == USDC_NO_INDEX ? NULL : &t->first_sets.items[newest];
    if (usual && !*usual) {
        *usual = (uint32_t)first + 1;
        return (uint32_t)first;
    }

    uint64_t place = usual ? *usual : 0;
    if (!place || memcmp(t->field_sets.items + place - 1, set, size) != 0) {
        sst_word *known = sst_map_at(&t->field_set_places, size, sst_hash_bytes(set, size));
        place = known->number;
        if (!place || memcmp(t->field_sets.items + place - 1, set, size) != 0) {
            known->number = first + 1;
            return (uint32_t)first;
        }
    }
    t->field_sets.count = first;
    return (uint32_t)place - 1;
}

static void add_spec(tables *t, const sst_spec *spec)
{
    const sst_spec *parent = spec->parent;
    usdc_element element = {.parent = USDC_NO_INDEX};
    if (spec->kind == SST_SPEC_VARIANT) {
        element =
            make_element(&t->w, parent->parent->serial, SST_PATH_VARIANT, parent->name, spec->name);
    } else if (spec->kind == SST_SPEC_VARIANT_SET) {
        element = make_element(&t->w, parent->serial, SST_PATH_VARIANT, spec->name, "");
    } else if (parent) {
        element = make_element(&t->w, parent->serial,
                               spec->kind == SST_SPEC_PRIM ? SST_PATH_PRIM : SST_PATH_PROPERTY,
                               spec->name, NULL);
    }

    t->w.elements.items[spec->serial] = element;
    size_t first = t->field_sets.count;
    add_fields(t, spec);
    uint32_t field_set = close_field_set(t, first);
    SST_PUSH(&t->spec_paths, spec->serial);
    SST_PUSH(&t->spec_fields, field_set);
    SST_PUSH(&t->spec_codes, sst_usdc_spec_codes[spec->kind]);
    static const sst_family order[] = {SST_PROPERTIES, SST_CHILDREN, SST_VARIANT_SETS};
    for (size_t i = 0; spec->families && i < SST_COUNT(order); i++) {
        for (const sst_spec *it = sst_spec_first(spec, order[i]); it; it = it->next) {
            add_spec(t, it);
        }
    }
}

typedef struct {
    const usdc_element *elements;
    uint32_t *first_child, *next; // 0, the root, where there is none.
    usdc_indexes indexes, tokens, jumps;
} path_tree;

// A jump is the distance to the sibling where a child comes between; else 0 for a sibling, -1 for
// a child, and -2 for neither.
static void list_paths(path_tree *tree, uint32_t index)
{
    do {
        size_t place = tree->jumps.count;
        uint32_t child = tree->first_child[index];
        SST_PUSH(&tree->indexes, index);
        SST_PUSH(&tree->tokens, (uint32_t)tree->elements[index].token);
        SST_PUSH(&tree->jumps, 0);
        if (child) {
            list_paths(tree, child);
        }
        index = tree->next[index];
        tree->jumps.items[place] =
            index ? (child ? (uint32_t)(tree->jumps.count - place) : 0) : (child ? -1U : -2U);
    } while (index);
}

static void put_column(sst_text *out, usdc_indexes *column)
{
    usdc_put_integers(out, column->items, column->count, 4);
    free(column->items);
}

static void put_paths(sst_text *out, const usdc_element *elements, size_t count)
{
    path_tree tree = {.elements = elements,
                      .first_child = sst_allocate(2 * count, sizeof(uint32_t))};
    tree.next = tree.first_child + count;
    for (uint32_t i = (uint32_t)count - 1; i > 0; i--) {
        if (elements[i].parent != USDC_NO_INDEX) {
            tree.next[i] = tree.first_child[elements[i].parent];
            tree.first_child[elements[i].parent] = i;
        }
    }

    list_paths(&tree, 0);
    usdc_put(out, count, 8);
    usdc_put(out, tree.indexes.count, 8);
    put_column(out, &tree.indexes);
    put_column(out, &tree.tokens);
    put_column(out, &tree.jumps);
    free(tree.first_child);
}

static void put_compressed(sst_text *out, const void *bytes, size_t size)
{
    sst_text packed = {0};
    sst_usdc_compress(&packed, bytes, size);
    usdc_put(out, packed.count, 8);
    sst_text_append(out, packed.items, packed.count);
    free(packed.items);
}

// Lists all that was written since `start` as one section, and returns where the next starts.
static size_t end_section(tables *t, const char *name, size_t start)
{
    size_t end = sst_output_position(t->w.output);
    sst_text_add(&t->contents, name);
    sst_text_repeat(&t->contents, 0, USDC_SECTION_NAME_SIZE - strlen(name));
    usdc_put(&t->contents, start, 8);
    usdc_put(&t->contents, end - start, 8);
    sst_output_drain(t->w.output);
    return end;
}

static size_t put_sections(tables *t)
{
    usdc_writer *w = &t->w;
    sst_text *out = &w->output->buffer;
    size_t at = sst_output_position(w->output);
    usdc_put(out, w->tokens.count, 8);
    usdc_put(out, w->token_text.count, 8);
    put_compressed(out, w->token_text.items, w->token_text.count);
    at = end_section(t, "TOKENS", at);

    usdc_put(out, w->strings.count, 8);
    sst_text_append(out, w->strings.items, w->strings.count * 4);
    at = end_section(t, "STRINGS", at);

    usdc_put(out, t->field_keys.count, 8);
    put_column(out, &t->field_keys);
    put_compressed(out, t->field_reps.items, t->field_reps.count * 8);
    at = end_section(t, "FIELDS", at);

    usdc_put(out, t->field_sets.count, 8);
    put_column(out, &t->field_sets);
    at = end_section(t, "FIELDSETS", at);

    put_paths(out, w->elements.items, w->elements.count);
    at = end_section(t, "PATHS", at);

    usdc_put(out, t->spec_paths.count, 8);
    put_column(out, &t->spec_paths);
    put_column(out, &t->spec_fields);
    put_column(out, &t->spec_codes);
    at = end_section(t, "SPECS", at);

    usdc_put(out, SECTIONS, 8);
    sst_text_append(out, t->contents.items, t->contents.count);
    return at;
}

static void release(tables *t)
{
    usdc_writer *w = &t->w;
    sst_map *maps[] = {&w->tokens,     &w->string_indexes, &w->paths,           &w->by_content,
                       &w->by_address, &t->fields,         &t->field_set_places};
    for (size_t i = 0; i < SST_COUNT(maps); i++) {
        sst_map_free(maps[i]);
    }

    sst_arena_free(&w->arena);
    free(w->stack.items);
    free(w->token_text.items);
    free(w->strings.items);
    free(w->elements.items);
    free(t->field_reps.items);
    free(t->first_sets.items);
    free((void *)t->names.items);
    free(t->contents.items);
}

void sst_usdc_write(const sst_layer *layer, sst_output *output)
{
    tables t = {.w = {.layer = layer, .output = output, .version = USDC_PAYLOAD_LISTS}};
    sst_text_add(&output->buffer, SST_USDC_MAGIC);
    sst_text_repeat(&output->buffer, 0, USDC_HEADER_SIZE - strlen(SST_USDC_MAGIC));

    // Token 0 cannot be negated to mark a property, so it is one that no property can have.
    sst_usdc_token(&t.w, sst_empty_name);
    SST_RESERVE(&t.spec_paths, layer->spec_count);
    SST_RESERVE(&t.spec_fields, layer->spec_count);
    SST_RESERVE(&t.spec_codes, layer->spec_count);
    SST_RESERVE(&t.field_sets, 4 * layer->spec_count);
    SST_RESERVE(&t.w.elements, layer->spec_count);
    t.w.elements.count = layer->spec_count;
    add_spec(&t, layer->root);
    uint64_t header[] = {(uint64_t)t.w.version << 8, 0};
    header[1] = put_sections(&t);
    sst_output_patch(output, strlen(SST_USDC_MAGIC), header, sizeof header);
    release(&t);
}
