// A layer as usdc: its specs become rows of tables, which follow the values at the end of the file.
// sections.c has the layout of each.
#include "base/assert.h"
#include "usd/layer/rules.h"
#include "usd/layer/usdc/writer.h"

enum { SECTIONS = 6 };

typedef struct {
    usdc_writer writer;

    // The columns of the FIELDS, FIELDSETS and SPECS sections.
    usdc_indexes field_keys, field_sets, spec_paths, spec_fields, spec_codes;
    SST_VECTOR(uint64_t) field_reps;

    usdc_indexes first_sets;  // By field: 1 + the place of the first set in which it is the newest.
    sst_map fields;           // By key and rep: 1 + the field's index.
    sst_map field_set_places; // By size and hash: 1 + the set's place.
    SST_VECTOR(sst_name) names; // The list of names that is being gathered.
    sst_text contents;          // The table of sections.
} usdc_tables;

uint32_t sst_usdc_token(usdc_writer *writer, sst_name token)
{
    sst_word *known = sst_map_at(&writer->tokens, SST_KEY(token), 0);
    if (!known->number) {
        sst_text_append(&writer->token_text, token, strlen(token) + 1);
        known->number = writer->tokens.count;
    }
    return (uint32_t)known->number - 1;
}

static usdc_element make_element(usdc_writer *writer, uint32_t parent, sst_path_kind kind,
                                 sst_name name, sst_name variant)
{
    sst_context *context = writer->layer->context;
    if (kind == SST_PATH_VARIANT) {
        name = sst_name_of(context, sst_arena_format(&writer->arena, "{%s=%s}", name, variant));
    } else if (kind == SST_PATH_TARGET) {
        name = sst_name_of(context, sst_arena_format(&writer->arena, "[%s]", name));
    }
    int32_t token = (int32_t)sst_usdc_token(writer, name);
    return (usdc_element){parent, kind == SST_PATH_PROPERTY ? -token : token};
}

static usdc_element element_of_path(usdc_writer *writer, const sst_path *path)
{
    // The empty path is an index that is left out of the tree.
    if (!path) {
        return (usdc_element){.parent = USDC_NO_INDEX};
    }

    // The property of a target is marked by a dot in its token, and not by negation.
    uint32_t parent = sst_usdc_path(writer, path->parent);
    if (path->kind == SST_PATH_PROPERTY && path->parent->kind == SST_PATH_TARGET) {
        sst_name dotted = sst_name_of(writer->layer->context,
                                      sst_arena_format(&writer->arena, ".%s", path->name));
        return make_element(writer, parent, SST_PATH_PRIM, dotted, NULL);
    }
    return make_element(writer, parent, path->kind, path->name, path->selection);
}

uint32_t sst_usdc_path(usdc_writer *writer, const sst_path *path)
{
    const sst_spec *spec = path ? sst_layer_find(writer->layer, path) : NULL;
    if (spec) {
        return spec->serial;
    }

    uint64_t known = sst_map_get(&writer->paths, 1, SST_KEY(path)).number;
    if (!known) {
        usdc_element element = element_of_path(writer, path);
        SST_PUSH(&writer->elements, element);
        known = writer->elements.count;
        sst_map_at(&writer->paths, 1, SST_KEY(path))->number = known;
    }
    return (uint32_t)known - 1;
}

// Adds a field to the set that is being made, and to the table of fields if it is new.
static void add_field(usdc_tables *tables, sst_name key, uint64_t rep)
{
    // Most values are in one field only, and need no place in the map.
    usdc_written *value = tables->writer.latest;
    sst_word *known;
    if (value && value->rep == rep && (!value->key || value->key == key)) {
        value->key = key;
        known = &value->field;
    } else {
        known = sst_map_at(&tables->fields, SST_KEY(key), rep);
    }

    if (!known->number) {
        uint32_t token = sst_usdc_token(&tables->writer, key);
        SST_PUSH(&tables->field_keys, token);
        SST_PUSH(&tables->field_reps, rep);
        SST_PUSH(&tables->first_sets, 0);
        known->number = tables->field_reps.count;
    }
    SST_PUSH(&tables->field_sets, (uint32_t)known->number - 1);
}

static void add_inline(usdc_tables *tables, sst_name key, unsigned code, uint32_t bits)
{
    add_field(tables, key, usdc_make_rep(code, USDC_INLINE, bits));
}

// Adds the names that have been gathered as a field, and starts a new list.
static void add_names(usdc_tables *tables, sst_name key, sst_type type)
{
    sst_value list = {(uint8_t)type, SST_LIST, .count = (uint32_t)tables->names.count,
                      .data = (const void *)tables->names.items};
    add_field(tables, key, sst_usdc_rep(&tables->writer, list));
    tables->names.count = 0;
}

static void add_sublayers(usdc_tables *tables, sst_value sublayers)
{
    sst_retiming *retimings = SST_NEW(&tables->writer.arena, sst_retiming, sublayers.count);
    for (size_t i = 0; i < sublayers.count; i++) {
        const sst_arc *arc = (const sst_arc *)sublayers.data + i;
        retimings[i] = arc->retiming;
        SST_PUSH(&tables->names, arc->asset);
    }

    sst_value list = {SST_TYPE_VEC2D, SST_LIST, .count = sublayers.count, .data = retimings};
    add_field(tables, sst_key_subLayerOffsets, sst_usdc_rep(&tables->writer, list));
    add_names(tables, sst_key_subLayers, SST_TYPE_STRING);
}

// The fields that a spec holds in members of its own.
static void add_built_in_fields(usdc_tables *tables, const sst_spec *spec)
{
    if (spec->kind == SST_SPEC_PRIM || spec->kind == SST_SPEC_VARIANT) {
        add_inline(tables, sst_key_specifier, USDC_SPECIFIER, spec->specifier);
    } else if (sst_family_of(spec->kind) == SST_PROPERTIES) {
        if (spec->custom) {
            add_inline(tables, sst_key_custom, SST_TYPE_BOOL, 1);
        }
        if (spec->uniform) {
            add_inline(tables, sst_key_variability, USDC_VARIABILITY, 1);
        }
    }

    if (spec->type_name) {
        add_inline(tables, sst_key_typeName, SST_TYPE_TOKEN,
                   sst_usdc_token(&tables->writer, spec->type_name));
    }
}

static void add_fields(usdc_tables *tables, const sst_spec *spec)
{
    usdc_writer *writer = &tables->writer;
    add_built_in_fields(tables, spec);

    for (const sst_field *field = spec->fields; field; field = field->next) {
        if (field->value.type == SST_TYPE_SUBLAYER) {
            add_sublayers(tables, field->value);
            continue;
        }

        add_field(tables, field->key, sst_usdc_rep(writer, field->value));
        if (writer->impossible || field->key == sst_key_relocates) {
            sst_context *context = writer->layer->context;
            sst_report(&context->findings, &sst_rule_no_such_form,
                       sst_layer_at(writer->layer, field->offset),
                       sst_path_text(context, sst_spec_path(context, spec)),
                       "the value of '%s' has no form in usdc", field->key);
            writer->impossible = false;
        }
    }

    // The names of the spec's members, in their order.
    for (sst_family family = SST_CHILDREN; spec->families && family <= SST_VARIANT_SETS; family++) {
        for (const sst_spec *member = sst_spec_first(spec, family); member; member = member->next) {
            SST_PUSH(&tables->names, member->name);
        }
        if (tables->names.count) {
            add_names(tables, sst_usdc_family_key(spec->kind, family), SST_TYPE_TOKEN);
        }
    }
}

// Whether the set at 1 + `place` has these `size` bytes; false where `place` is 0.
static bool is_set_at(const usdc_tables *tables, uint64_t place, const uint32_t *set, size_t size)
{
    return place && memcmp(tables->field_sets.items + place - 1, set, size) == 0;
}

// Ends the field set that starts at `first`, and returns where it, or an equal set, is.
static uint32_t close_field_set(usdc_tables *tables, size_t first)
{
    uint32_t newest = 0;
    for (size_t i = first; i < tables->field_sets.count; i++) {
        newest = SST_MAX(newest, tables->field_sets.items[i]);
    }

    SST_PUSH(&tables->field_sets, USDC_NO_INDEX);
    const uint32_t *set = tables->field_sets.items + first;
    size_t size = (tables->field_sets.count - first) * sizeof *set;

    // Most sets are the only one with their newest field, and need no place in the map.
    uint32_t *usual = *set == USDC_NO_INDEX ? NULL : &tables->first_sets.items[newest];
    if (usual && !*usual) {
        *usual = (uint32_t)first + 1;
        return (uint32_t)first;
    }

    uint64_t place = usual ? *usual : 0;
    if (!is_set_at(tables, place, set, size)) {
        sst_word *known = sst_map_at(&tables->field_set_places, size, sst_hash_bytes(set, size));
        place = known->number;
        if (!is_set_at(tables, place, set, size)) {
            known->number = first + 1;
            return (uint32_t)first;
        }
    }

    // An equal set is there already, so the new one is dropped.
    tables->field_sets.count = first;
    return (uint32_t)place - 1;
}

static usdc_element element_of_spec(usdc_writer *writer, const sst_spec *spec)
{
    const sst_spec *parent = spec->parent;
    switch (spec->kind) {
    case SST_SPEC_ROOT:
        return (usdc_element){.parent = USDC_NO_INDEX};
    case SST_SPEC_PRIM:
        return make_element(writer, parent->serial, SST_PATH_PRIM, spec->name, NULL);
    case SST_SPEC_VARIANT_SET:
        return make_element(writer, parent->serial, SST_PATH_VARIANT, spec->name, "");
    case SST_SPEC_VARIANT:
        // A variant's path is under the prim, beside that of its set.
        return make_element(writer, parent->parent->serial, SST_PATH_VARIANT, parent->name,
                            spec->name);
    default:
        return make_element(writer, parent->serial, SST_PATH_PROPERTY, spec->name, NULL);
    }
}

// Adds the spec and all that is under it.
static void add_spec(usdc_tables *tables, const sst_spec *spec)
{
    SST_ASSERT(spec->serial < tables->writer.layer->spec_count);
    tables->writer.elements.items[spec->serial] = element_of_spec(&tables->writer, spec);

    size_t first = tables->field_sets.count;
    add_fields(tables, spec);
    uint32_t field_set = close_field_set(tables, first);
    SST_PUSH(&tables->spec_paths, spec->serial);
    SST_PUSH(&tables->spec_fields, field_set);
    SST_ASSERT(spec->kind < SST_COUNT(sst_usdc_spec_codes));
    SST_PUSH(&tables->spec_codes, sst_usdc_spec_codes[spec->kind]);

    static const sst_family order[] = {SST_PROPERTIES, SST_CHILDREN, SST_VARIANT_SETS};
    for (size_t i = 0; spec->families && i < SST_COUNT(order); i++) {
        for (const sst_spec *member = sst_spec_first(spec, order[i]); member;
             member = member->next) {
            add_spec(tables, member);
        }
    }
}

typedef struct {
    const usdc_element *elements;
    uint32_t *first_child, *next; // 0, the root's index, where there is none.
    usdc_indexes indexes, tokens, jumps;
} path_tree;

// Lists a path and its later siblings, depth first.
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
        int32_t jump;
        if (index) {
            jump = child ? (int32_t)(tree->jumps.count - place) : USDC_ONLY_SIBLING;
        } else {
            jump = child ? USDC_ONLY_CHILD : USDC_NEITHER;
        }
        tree->jumps.items[place] = (uint32_t)jump;
    } while (index);
}

// Puts the column as packed integers, and frees it.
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

    // Linking from the last element to the first leaves siblings in the order of their indexes.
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

// Puts lz4(bytes).
static void put_compressed(sst_text *out, const void *bytes, size_t size)
{
    sst_text packed = {0};
    sst_usdc_compress(&packed, bytes, size);
    usdc_put(out, packed.count, 8);
    sst_text_append(out, packed.items, packed.count);
    free(packed.items);
}

// Lists all that was written since `start` as one section, and returns where the next starts.
static size_t end_section(usdc_tables *tables, const char *name, size_t start)
{
    size_t end = sst_output_position(tables->writer.output);
    sst_text_add(&tables->contents, name);
    sst_text_repeat(&tables->contents, 0, USDC_SECTION_NAME_SIZE - strlen(name));
    usdc_put(&tables->contents, start, 8);
    usdc_put(&tables->contents, end - start, 8);
    sst_output_drain(tables->writer.output);
    return end;
}

// Writes the sections and their table, and returns the position of the table.
static size_t put_sections(usdc_tables *tables)
{
    usdc_writer *writer = &tables->writer;
    sst_text *out = &writer->output->buffer;
    size_t at = sst_output_position(writer->output);

    usdc_put(out, writer->tokens.count, 8);
    usdc_put(out, writer->token_text.count, 8);
    put_compressed(out, writer->token_text.items, writer->token_text.count);
    at = end_section(tables, "TOKENS", at);

    usdc_put(out, writer->strings.count, 8);
    sst_text_append(out, writer->strings.items, writer->strings.count * 4);
    at = end_section(tables, "STRINGS", at);

    usdc_put(out, tables->field_keys.count, 8);
    put_column(out, &tables->field_keys);
    put_compressed(out, tables->field_reps.items, tables->field_reps.count * 8);
    at = end_section(tables, "FIELDS", at);

    usdc_put(out, tables->field_sets.count, 8);
    put_column(out, &tables->field_sets);
    at = end_section(tables, "FIELDSETS", at);

    put_paths(out, writer->elements.items, writer->elements.count);
    at = end_section(tables, "PATHS", at);

    usdc_put(out, tables->spec_paths.count, 8);
    put_column(out, &tables->spec_paths);
    put_column(out, &tables->spec_fields);
    put_column(out, &tables->spec_codes);
    at = end_section(tables, "SPECS", at);

    usdc_put(out, SECTIONS, 8);
    sst_text_append(out, tables->contents.items, tables->contents.count);
    return at;
}

static void release(usdc_tables *tables)
{
    usdc_writer *writer = &tables->writer;
    sst_map *maps[] = {&writer->tokens,          &writer->string_indexes, &writer->paths,
                       &writer->by_content,      &writer->by_address,     &tables->fields,
                       &tables->field_set_places};
    for (size_t i = 0; i < SST_COUNT(maps); i++) {
        sst_map_free(maps[i]);
    }

    sst_arena_free(&writer->arena);
    free(writer->stack.items);
    free(writer->token_text.items);
    free(writer->strings.items);
    free(writer->elements.items);
    free(tables->field_reps.items);
    free(tables->first_sets.items);
    free((void *)tables->names.items);
    free(tables->contents.items);
}

void sst_usdc_write(const sst_layer *layer, sst_output *output)
{
    usdc_tables tables = {
        .writer = {.layer = layer, .output = output, .version = USDC_PAYLOAD_LISTS}};
    sst_text_add(&output->buffer, SST_USDC_MAGIC);
    sst_text_repeat(&output->buffer, 0, USDC_HEADER_SIZE - strlen(SST_USDC_MAGIC));

    // Token 0 cannot be negated to mark a property, so it is one that no property can have.
    sst_usdc_token(&tables.writer, sst_empty_name);

    SST_RESERVE(&tables.spec_paths, layer->spec_count);
    SST_RESERVE(&tables.spec_fields, layer->spec_count);
    SST_RESERVE(&tables.spec_codes, layer->spec_count);
    SST_RESERVE(&tables.field_sets, 4 * layer->spec_count);
    SST_RESERVE(&tables.writer.elements, layer->spec_count);
    tables.writer.elements.count = layer->spec_count;
    add_spec(&tables, layer->root);
    size_t table_position = put_sections(&tables);

    // The header's version and table position are known only now. The minor version is byte 1.
    uint64_t header[] = {(uint64_t)tables.writer.version << 8, table_position};
    sst_output_patch(output, strlen(SST_USDC_MAGIC), header, sizeof header);
    release(&tables);
}
