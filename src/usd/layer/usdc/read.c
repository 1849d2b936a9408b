// From the tables of a usdc file to the specs of a layer.
#include "base/assert.h"
#include "base/unicode.h"
#include "usd/layer/usdc/reader.h"

// Compression lets a small file hold a large layer, so what a file may be decoded into is bounded:
// FREE_ALLOWANCE + ALLOWANCE_PER_BYTE * its size.
#define FREE_ALLOWANCE ((size_t)320 << 20)
enum { ALLOWANCE_PER_BYTE = 256, SPEC_COST = 128 };

enum { FAMILIES = SST_VARIANT_SETS + 1 };

typedef struct {
    sst_crate *crate;
    sst_value *values; // By field, once decoded.
    sst_map members;   // Of the spec being filled, by (element, is a property).
    sst_map checked;   // Names known to be valid.
    sst_text element;
} spec_builder;

// A spec that has been added to the layer, and the index of its path in the file.
typedef struct {
    uint32_t index;
    sst_spec *spec;
} added_spec;

void sst_crate_destroy(sst_crate *crate)
{
    if (crate) {
        pthread_mutex_destroy(&crate->lock);
        sst_arena_free(&crate->decoded);
        free(crate);
    }
}

// Whether the value is a list op of paths, none of them empty.
static bool all_paths_fit(sst_value value, bool prims_only)
{
    const sst_list_op *op = sst_value_list_op(value, SST_TYPE_PATH);
    for (size_t edit = 0; op && edit < SST_LIST_EDITS; edit++) {
        for (size_t i = 0; i < op->lists[edit].count; i++) {
            const sst_path *path = ((const sst_path *const *)op->lists[edit].items)[i];
            if (!path || (prims_only && (path->kind != SST_PATH_PRIM || path->in_variant))) {
                return false;
            }
        }
    }
    return op != NULL;
}

// Later code relies on the types of these fields, and on no other field having those types.
static bool fits_its_key(sst_name key, sst_value value)
{
    static const struct {
        sst_name key;
        sst_type type;
    } typed[] = {{sst_key_timeSamples, SST_TYPE_SAMPLES},
                 {sst_key_spline, SST_TYPE_SPLINE},
                 {sst_key_variantSelection, SST_TYPE_SELECTIONS},
                 {sst_key_layerRelocates, SST_TYPE_RELOCATES}};
    for (size_t i = 0; i < SST_COUNT(typed); i++) {
        if ((key == typed[i].key) != (value.type == typed[i].type)) {
            return false;
        }
    }

    if (key == sst_key_inheritPaths || key == sst_key_specializes) {
        return all_paths_fit(value, true);
    }
    if (key == sst_key_targetPaths || key == sst_key_connectionPaths) {
        return all_paths_fit(value, false);
    }
    return key != sst_key_comment || sst_value_text(value);
}

// identifier (`::` identifier)*, as in text.
static bool is_key(const char *key)
{
    const char *end = sst_skip_identifier(key);
    while (end != key && sst_starts_with(end, "::")) {
        key = end + 2;
        end = sst_skip_identifier(key);
    }
    return end != key && !*end;
}

// Specs share fields, so each field is decoded and checked once.
static sst_value value_of_field(spec_builder *builder, uint32_t field, sst_name key)
{
    if (!builder->values[field].type) {
        builder->values[field] = sst_crate_value(builder->crate, builder->crate->field_reps[field]);
        if (builder->values[field].type &&
            (!is_key(key) || !fits_its_key(key, builder->values[field]))) {
            sst_crate_fail(builder->crate, "the field '%s' has an impossible name or value", key);
        }
    }
    return builder->values[field];
}

// A file has the sublayers as two fields, of names and of offsets; a layer has one, of arcs.
static void set_sublayers(sst_layer *layer, sst_spec *root, sst_value names, sst_value offsets)
{
    size_t count;
    const sst_name *assets = sst_value_texts(names, &count);
    sst_arc *arcs = SST_NEW(&layer->arena, sst_arc, count);
    bool has_offsets = offsets.type == SST_TYPE_VEC2D && offsets.shape == SST_LIST;
    for (size_t i = 0; i < count; i++) {
        arcs[i] = (sst_arc){.asset = assets[i], .retiming = SST_NO_RETIMING};
        if (has_offsets && i < offsets.count) {
            arcs[i].retiming = ((const sst_retiming *)offsets.data)[i];
        }
    }

    if (count) {
        sst_spec_set(
            layer, root, sst_key_subLayers,
            (sst_value){.type = SST_TYPE_SUBLAYER, .count = (uint32_t)count, .data = arcs});
    }
}

static sst_specifier specifier_of(sst_value value)
{
    double number = sst_value_real(value, SST_OVER);
    if (number == SST_DEF) {
        return SST_DEF;
    }
    return number == SST_CLASS ? SST_CLASS : SST_OVER;
}

// Takes a field that the spec holds in a member of its own, or that is dropped. False for the rest.
static bool set_built_in(sst_spec *spec, sst_name key, sst_value value)
{
    if (key == sst_key_specifier) {
        spec->specifier = (uint8_t)specifier_of(value);
    } else if (key == sst_key_typeName) {
        sst_name name = sst_value_text(value);
        spec->type_name = name && *name ? name : NULL;
    } else if (key == sst_key_variability) {
        spec->uniform = sst_value_real(value, 0) != 0;
    } else if (key == sst_key_custom) {
        spec->custom = sst_value_real(value, 0) != 0;
    } else {
        // OpenUSD makes up these two lists of children from the targets and connections.
        return !value.type || sst_equal(key, "targetChildren") ||
               sst_equal(key, "connectionChildren");
    }
    return true;
}

// Sets the spec's fields from its field set, and gives the lists of its members' names.
static void read_fields(spec_builder *builder, const usdc_path *place, sst_spec *spec,
                        sst_value families[FAMILIES])
{
    sst_crate *crate = builder->crate;
    sst_value sublayers = {0};
    sst_value sublayer_offsets = {0};
    spec->uniform = false;

    for (size_t at = place->field_set; !crate->failed; at++) {
        // A set that runs off the end of its section gets an index that no field has.
        uint32_t field = at < crate->field_set_size ? crate->field_sets[at] : USDC_NO_INDEX - 1;
        if (field == USDC_NO_INDEX) {
            break;
        }

        // Setting a field searches the fields before it, so that work is charged too.
        size_t earlier = at - place->field_set;
        if (field >= crate->field_count || earlier > SST_MAX_FIELDS ||
            !sst_crate_spend(crate, 1, sizeof(sst_field) + earlier)) {
            sst_crate_fail(crate, "the fields of '%s' are corrupt, or too many", spec->name);
            return;
        }

        sst_name key = sst_crate_token(crate, crate->field_keys[field]);
        sst_value value = value_of_field(builder, field, key);
        sst_family family = SST_CHILDREN;
        while (family <= SST_VARIANT_SETS && key != sst_usdc_family_key(spec->kind, family)) {
            family++;
        }

        if (family <= SST_VARIANT_SETS) {
            families[family] = value;
        } else if (key == sst_key_subLayers && value.count) {
            sublayers = value;
        } else if (key == sst_key_subLayerOffsets && value.count) {
            sublayer_offsets = value;
        } else if (!set_built_in(spec, key, value)) {
            sst_spec_set(crate->layer, spec, key, value);
        }
    }

    set_sublayers(crate->layer, spec, sublayers, sublayer_offsets);
}

static bool is_valid_name(spec_builder *builder, sst_name name, sst_spec_kind kind)
{
    // A name that was seen before is valid, since an invalid one ends the reading.
    if (!sst_map_add(&builder->checked, SST_KEY(name), kind)) {
        return true;
    }

    const char *end;
    if (kind == SST_SPEC_PRIM) {
        end = sst_skip_identifier(name);
    } else if (sst_family_of(kind) == SST_PROPERTIES) {
        end = sst_skip_property_name(name);
    } else {
        end = sst_skip_variant_name(name);
    }
    return end != name && !*end;
}

// An attribute's type is identifier (`::` identifier)* `[]`?
static bool has_valid_type(const sst_spec *spec)
{
    const char *name = spec->type_name;
    if (spec->kind != SST_SPEC_ATTRIBUTE) {
        return true;
    }
    if (!name) {
        return false;
    }

    const char *end = sst_skip_identifier(name);
    while (end != name && sst_starts_with(end, "::")) {
        end = sst_skip_identifier(end + 2);
    }
    return end != name && (!*end || sst_equal(end, "[]"));
}

// How the tree of paths spells a member: "name", "{set=}" for a variant set, or "{set=variant}".
static sst_name element_of(spec_builder *builder, const sst_spec *parent, sst_family family,
                           sst_name name)
{
    builder->element.count = 0;
    if (parent->kind == SST_SPEC_VARIANT_SET) {
        sst_text_format(&builder->element, "{%s=%s}", parent->name, name);
    } else if (family == SST_VARIANT_SETS) {
        sst_text_format(&builder->element, "{%s=}", name);
    } else {
        return name;
    }
    return sst_name_of(builder->crate->context, builder->element.items);
}

// The kind of spec that a code stands for. False unless that kind can be in the parent's family.
static bool find_kind(uint32_t code, const sst_spec *parent, sst_family family, sst_spec_kind *kind)
{
    for (*kind = SST_SPEC_PRIM; *kind <= SST_SPEC_VARIANT; ++*kind) {
        if (sst_usdc_spec_codes[*kind] == code) {
            return sst_family_of(*kind) == family &&
                   (*kind == SST_SPEC_VARIANT) == (parent->kind == SST_SPEC_VARIANT_SET);
        }
    }
    return false;
}

typedef SST_VECTOR(added_spec) added_specs;

// Adds the specs that a list of names calls for. Variants are paths under the prim, not the set.
static void add_members(spec_builder *builder, sst_spec *parent, sst_family family, sst_value list,
                        added_specs *added)
{
    sst_crate *crate = builder->crate;
    size_t count;
    const sst_name *names = sst_value_texts(list, &count);
    for (size_t i = 0; i < count && sst_crate_spend(crate, 1, SPEC_COST); i++) {
        sst_name element = element_of(builder, parent, family, names[i]);
        uint64_t found =
            sst_map_get(&builder->members, SST_KEY(element), family == SST_PROPERTIES).number;
        sst_spec_kind kind;
        if (!found || !find_kind(crate->paths[found - 1].spec_code, parent, family, &kind) ||
            !is_valid_name(builder, names[i], kind)) {
            sst_crate_fail(crate, "'%s' lists '%s', which is missing or invalid", parent->name,
                           names[i]);
        } else if (!sst_spec_find(parent, family, names[i])) {
            added_spec member = {(uint32_t)(found - 1),
                                 sst_spec_add(crate->layer, parent, kind, names[i])};
            SST_PUSH(added, member);
        }
    }
}

// Reads a spec's fields, adds its members, and fills each of them in turn.
static void fill_spec(spec_builder *builder, added_spec parent, unsigned depth)
{
    sst_crate *crate = builder->crate;
    SST_ASSERT(parent.index < crate->path_count);
    sst_value families[FAMILIES] = {{0}};
    read_fields(builder, &crate->paths[parent.index], parent.spec, families);
    if (depth > SST_MAX_NESTING + 1 || !has_valid_type(parent.spec)) {
        sst_crate_fail(crate, "'%s' has no valid type, or is nested over %d deep",
                       parent.spec->name, SST_MAX_NESTING);
    }
    if (crate->failed || sst_family_of(parent.spec->kind) == SST_PROPERTIES) {
        return;
    }

    // Index the paths directly under the spec, each as 1 + its index.
    sst_map_clear(&builder->members);
    for (uint32_t i = crate->paths[parent.index].first_child; i != USDC_NO_INDEX;
         i = crate->paths[i].next) {
        const usdc_path *child = &crate->paths[i];
        sst_map_at(&builder->members, SST_KEY(child->element), child->is_property)->number = i + 1U;
    }

    added_specs added = {0};
    for (sst_family family = SST_CHILDREN; family <= SST_VARIANT_SETS; family++) {
        add_members(builder, parent.spec, family, families[family], &added);
    }

    // Variants are among the same paths, so they are added before the index changes.
    for (size_t i = 0, count = added.count; i < count; i++) {
        added_spec set = added.items[i];
        if (set.spec->kind == SST_SPEC_VARIANT_SET) {
            sst_value variants[FAMILIES] = {{0}};
            read_fields(builder, &crate->paths[set.index], set.spec, variants);
            add_members(builder, set.spec, SST_CHILDREN, variants[SST_CHILDREN], &added);
        }
    }

    for (size_t i = 0; i < added.count && !crate->failed; i++) {
        if (added.items[i].spec->kind != SST_SPEC_VARIANT_SET) {
            fill_spec(builder, added.items[i], depth + 1);
        }
    }
    free(added.items);
}

bool sst_usdc_read(sst_layer *layer, const char *bytes, size_t size)
{
    sst_crate *crate = sst_allocate(1, sizeof *crate);
    layer->crate = crate;
    *crate = (sst_crate){.layer = layer,
                         .context = layer->context,
                         .bytes = bytes,
                         .size = size,
                         .allowance = FREE_ALLOWANCE + ALLOWANCE_PER_BYTE * size};
    pthread_mutex_init(&crate->lock, NULL);

    bool fine = sst_crate_read_sections(crate);
    if (fine && crate->paths[crate->root].spec_code != sst_usdc_spec_codes[SST_SPEC_ROOT]) {
        fine = sst_crate_fail(crate, "the file has no root");
    }
    if (fine) {
        spec_builder builder = {.crate = crate,
                                .values = SST_NEW(&crate->tables, sst_value, crate->field_count)};
        fill_spec(&builder, (added_spec){crate->root, layer->root}, 0);
        sst_map_free(&builder.members);
        sst_map_free(&builder.checked);
        free(builder.element.items);
    }

    sst_map_free(&crate->arrays);
    sst_arena_free(&crate->tables);
    return fine && !crate->failed;
}
