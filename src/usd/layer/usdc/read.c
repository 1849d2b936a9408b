// From the tables of a usdc file to the specs of a layer.
#include "base/unicode.h"
#include "usd/layer/usdc/reader.h"

// Compression is so good that a small file may be large; but not without bound.
#define FREE_ALLOWANCE ((size_t)320 << 20)
enum { ALLOWANCE_PER_BYTE = 256, SPEC_COST = 128 };

typedef struct {
    sst_crate *crate;
    sst_value *values; // By field, once decoded.
    sst_map members;   // Of the spec being filled, by (element, is a property).
    sst_map checked;   // Names known to be valid.
    sst_text element;
} builder;

typedef struct {
    uint32_t index;
    sst_spec *spec;
} member;

void sst_crate_destroy(sst_crate *crate)
{
    if (crate) {
        pthread_mutex_destroy(&crate->lock);
        sst_arena_free(&crate->decoded);
        free(crate);
    }
}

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

// Later code relies on the types of these fields.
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
    const char *end;
    while ((end = sst_skip_identifier(key)) != key && sst_starts_with(end, "::")) {
        key = end + 2;
    }
    return end != key && !*end;
}

static sst_value value_of_field(builder *b, uint32_t field, sst_name key)
{
    if (!b->values[field].type) {
        b->values[field] = sst_crate_value(b->crate, b->crate->field_reps[field]);
        if (b->values[field].type && (!is_key(key) || !fits_its_key(key, b->values[field]))) {
            sst_crate_fail(b->crate, "the field '%s' has an impossible name or value", key);
        }
    }
    return b->values[field];
}

static void set_sublayers(sst_layer *layer, sst_spec *root, sst_value names, sst_value offsets)
{
    size_t count;
    const sst_name *assets = sst_value_texts(names, &count);
    sst_arc *arcs = SST_NEW(&layer->arena, sst_arc, count);
    for (size_t i = 0; i < count; i++) {
        bool retimed =
            offsets.type == SST_TYPE_VEC2D && offsets.shape == SST_LIST && i < offsets.count;
        arcs[i] = (sst_arc){.asset = assets[i],
                            .retiming = retimed ? ((const sst_retiming *)offsets.data)[i]
                                                : SST_NO_RETIMING};
    }

    if (count) {
        sst_spec_set(
            layer, root, sst_key_subLayers,
            (sst_value){.type = SST_TYPE_SUBLAYER, .count = (uint32_t)count, .data = arcs});
    }
}

// False for a field that the spec does not hold in a member of its own.
static bool set_built_in(sst_spec *spec, sst_name key, sst_value value)
{
    if (key == sst_key_specifier) {
        double specifier = sst_value_real(value, SST_OVER);
        spec->specifier = specifier == SST_DEF     ? SST_DEF
                          : specifier == SST_CLASS ? SST_CLASS
                                                   : SST_OVER;
    } else if (key == sst_key_typeName) {
        spec->type_name =
            sst_value_text(value) && *sst_value_text(value) ? sst_value_text(value) : NULL;
    } else if (key == sst_key_variability) {
        spec->uniform = sst_value_real(value, 0) != 0;
    } else if (key == sst_key_custom) {
        spec->custom = sst_value_real(value, 0) != 0;
    } else {
        // OpenUSD makes up the last two from the targets and connections.
        return !value.type || sst_equal(key, "targetChildren") ||
               sst_equal(key, "connectionChildren");
    }
    return true;
}

static void read_fields(builder *b, const usdc_path *place, sst_spec *spec, sst_value families[3])
{
    sst_crate *crate = b->crate;
    sst_value sublayers[2] = {{0}};
    spec->uniform = false;
    for (size_t at = place->field_set; !crate->failed; at++) {
        uint32_t field = at < crate->field_set_size ? crate->field_sets[at] : USDC_NO_INDEX - 1;
        if (field == USDC_NO_INDEX) {
            break;
        }
        if (field >= crate->field_count || at - place->field_set > SST_MAX_FIELDS ||
            !sst_crate_spend(crate, 1, sizeof(sst_field) + at - place->field_set)) {
            sst_crate_fail(crate, "the fields of '%s' are corrupt, or too many", spec->name);
            return;
        }

        sst_name key = sst_crate_token(crate, crate->field_keys[field]);
        sst_value value = value_of_field(b, field, key);
        sst_family family = SST_CHILDREN;
        while (family <= SST_VARIANT_SETS && key != sst_usdc_family_key(spec->kind, family)) {
            family++;
        }

        if (family <= SST_VARIANT_SETS) {
            families[family] = value;
        } else if ((key == sst_key_subLayers || key == sst_key_subLayerOffsets) && value.count) {
            sublayers[key == sst_key_subLayerOffsets] = value;
        } else if (!set_built_in(spec, key, value)) {
            sst_spec_set(crate->layer, spec, key, value);
        }
    }
    set_sublayers(crate->layer, spec, sublayers[0], sublayers[1]);
}

static bool is_valid_name(builder *b, sst_name name, sst_spec_kind kind)
{
    if (!sst_map_add(&b->checked, SST_KEY(name), kind)) {
        return true;
    }
    const char *end = kind == SST_SPEC_PRIM                   ? sst_skip_identifier(name)
                      : sst_family_of(kind) == SST_PROPERTIES ? sst_skip_property_name(name)
                                                              : sst_skip_variant_name(name);
    return end != name && !*end;
}

static bool has_valid_type(const sst_spec *spec)
{
    const char *name = spec->type_name;
    const char *end = name ? sst_skip_identifier(name) : NULL;
    while (end != name && sst_starts_with(end, "::")) {
        end = sst_skip_identifier(end + 2);
    }
    return spec->kind != SST_SPEC_ATTRIBUTE || (end != name && (!*end || sst_equal(end, "[]")));
}

static sst_name element_of(builder *b, const sst_spec *parent, sst_family family, sst_name name)
{
    bool variant = parent->kind == SST_SPEC_VARIANT_SET;
    if (!variant && family != SST_VARIANT_SETS) {
        return name;
    }
    b->element.count = 0;
    sst_text_format(&b->element, "{%s=%s}", variant ? parent->name : name, variant ? name : "");
    return sst_name_of(b->crate->context, b->element.items);
}

typedef SST_VECTOR(member) member_list;

// Adds the specs that a list of names calls for. Variants are paths under the prim, not the set.
static void add_members(builder *b, sst_spec *parent, sst_family family, sst_value list,
                        member_list *added)
{
    sst_crate *crate = b->crate;
    size_t count;
    const sst_name *names = sst_value_texts(list, &count);
    for (size_t i = 0; i < count && sst_crate_spend(crate, 1, SPEC_COST); i++) {
        sst_name element = element_of(b, parent, family, names[i]);
        uint64_t found =
            sst_map_get(&b->members, SST_KEY(element), family == SST_PROPERTIES).number;
        sst_spec_kind kind = SST_SPEC_PRIM;
        while (found && kind <= SST_SPEC_VARIANT &&
               sst_usdc_spec_codes[kind] != crate->paths[found - 1].spec_code) {
            kind++;
        }

        if (!found || kind > SST_SPEC_VARIANT || sst_family_of(kind) != family ||
            (kind == SST_SPEC_VARIANT) != (parent->kind == SST_SPEC_VARIANT_SET) ||
            !is_valid_name(b, names[i], kind)) {
            sst_crate_fail(crate, "'%s' lists '%s', which is missing or invalid", parent->name,
                           names[i]);
        } else if (!sst_spec_find(parent, family, names[i])) {
            member it = {(uint32_t)(found - 1), sst_spec_add(crate->layer, parent, kind, names[i])};
            SST_PUSH(added, it);
        }
    }
}

static void fill(builder *b, member it, unsigned depth)
{
    sst_crate *crate = b->crate;
    sst_value families[3] = {{0}};
    read_fields(b, &crate->paths[it.index], it.spec, families);
    if (depth > SST_MAX_NESTING + 1 || !has_valid_type(it.spec)) {
        sst_crate_fail(crate, "'%s' has no valid type, or is nested over %d deep", it.spec->name,
                       SST_MAX_NESTING);
    }
    if (crate->failed || sst_family_of(it.spec->kind) == SST_PROPERTIES) {
        return;
    }

    sst_map_clear(&b->members);
    for (uint32_t i = crate->paths[it.index].first_child; i != USDC_NO_INDEX;
         i = crate->paths[i].next) {
        sst_map_at(&b->members, SST_KEY(crate->paths[i].element), crate->paths[i].is_property)
            ->number = i + 1U;
    }

    member_list added = {0};
    for (sst_family family = SST_CHILDREN; family <= SST_VARIANT_SETS; family++) {
        add_members(b, it.spec, family, families[family], &added);
    }

    for (size_t i = 0, count = added.count; i < count; i++) {
        member set = added.items[i];
        if (set.spec->kind == SST_SPEC_VARIANT_SET) {
            sst_value variants[3] = {{0}};
            read_fields(b, &crate->paths[set.index], set.spec, variants);
            add_members(b, set.spec, SST_CHILDREN, variants[SST_CHILDREN], &added);
        }
    }

    for (size_t i = 0; i < added.count && !crate->failed; i++) {
        if (added.items[i].spec->kind != SST_SPEC_VARIANT_SET) {
            fill(b, added.items[i], depth + 1);
        }
    }
    free(added.items);
}

bool sst_usdc_read(sst_layer *layer, const char *bytes, size_t size)
{
    sst_crate *crate = layer->crate = sst_allocate(1, sizeof *crate);
    *crate = (sst_crate){.layer = layer,
                         .context = layer->context,
                         .bytes = bytes,
                         .size = size,
                         .allowance = FREE_ALLOWANCE + ALLOWANCE_PER_BYTE * size};
    pthread_mutex_init(&crate->lock, NULL);
    bool fine = sst_crate_read_sections(crate) &&
                (crate->paths[crate->root].spec_code == sst_usdc_spec_codes[SST_SPEC_ROOT] ||
                 sst_crate_fail(crate, "the file has no root"));
    if (fine) {
        builder b = {.crate = crate,
                     .values = SST_NEW(&crate->tables, sst_value, crate->field_count)};
        fill(&b, (member){crate->root, layer->root}, 0);
        sst_map_free(&b.members);
        sst_map_free(&b.checked);
        free(b.element.items);
    }
    sst_map_free(&crate->arrays);
    sst_arena_free(&crate->tables);
    return fine && !crate->failed;
}
