// The contract's rules for what a layer holds, in its variants too.
#include "tools/pack/pack.h"
#include "tools/pack/rules.h"
#include "usd/layer/list_op.h"

// The families whose members can hold prims.
static const sst_family nesting_families[] = {SST_CHILDREN, SST_VARIANT_SETS};

static SST_PRINTF(4, 5) void fault(const sst_layer *layer, const sst_spec *spec,
                                   const sst_rule *rule, const char *format, ...)
{
    sst_context *context = layer->context;
    va_list arguments;
    va_start(arguments, format);
    sst_vreport(&context->findings, rule, sst_layer_at(layer, spec->offset),
                sst_path_text(context, sst_spec_path(context, spec)), format, arguments);
    va_end(arguments);
}

static bool is_engine_name(const char *name)
{
    static const char *const prefixes[] = {"physx", "Physx", "newton:", "Newton", "mjc:", "Mjc"};
    for (size_t i = 0; name && i < SST_COUNT(prefixes); i++) {
        if (sst_starts_with(name, prefixes[i])) {
            return true;
        }
    }
    return false;
}

// Reports the first name, type or applied schema of a spec that belongs to one engine.
static void verify_neutral(const sst_layer *layer, const sst_spec *spec)
{
    const sst_list_op *op =
        sst_value_list_op(sst_spec_get(spec, sst_key_apiSchemas), SST_TYPE_TOKEN);
    const char *name = sst_family_of(spec->kind) == SST_PROPERTIES ? spec->name : spec->type_name;
    for (size_t edit = 0; op && edit < SST_LIST_EDITS; edit++) {
        for (size_t i = 0; !is_engine_name(name) && i < op->lists[edit].count; i++) {
            name = ((const sst_name *)op->lists[edit].items)[i];
        }
    }
    if (is_engine_name(name)) {
        fault(layer, spec, &sst_rule_pack_engine_data, "%s is for one engine alone", name);
    }
}

// The prim that a target or an arc leads to; NULL for an arc to another file.
static const sst_path *destination(sst_type type, const void *items, size_t index)
{
    if (type == SST_TYPE_PATH) {
        return ((const sst_path *const *)items)[index];
    }
    const sst_arc *arc = (const sst_arc *)items + index;
    return *arc->asset ? NULL : arc->prim;
}

static void verify_links(const sst_layer *layer, const sst_spec *spec, const sst_spec *asset)
{
    for (const sst_field *field = spec->fields; field; field = field->next) {
        sst_type type = field->value.type;
        bool leads =
            type == SST_TYPE_PATH || type == SST_TYPE_REFERENCE || type == SST_TYPE_PAYLOAD;
        const sst_list_op *op = leads ? sst_value_list_op(field->value, type) : NULL;
        for (size_t edit = 0; op && edit < SST_LIST_EDITS; edit++) {
            for (size_t i = 0; edit != SST_DELETE && i < op->lists[edit].count; i++) {
                const sst_path *to = destination(type, op->lists[edit].items, i);
                if (to && !sst_path_within(to, sst_spec_path(layer->context, asset))) {
                    fault(layer, spec, &sst_rule_pack_link, "it leads out of the asset, to %s",
                          sst_path_text(layer->context, to));
                }
            }
        }
    }
}

static bool is_among(const char *word, const char *const *words)
{
    while (*words && !sst_equal(*words, word)) {
        words++;
    }
    return *words;
}

static void verify_attribute(const sst_layer *layer, const sst_spec *spec, const sst_spec *asset)
{
    static const char *const identity[] = {"contract", "generator", "version",
                                           "preset",   "seed",      NULL};
    static const char *const types[] = {"bool",     "int",      "double", "string",
                                        "double[]", "string[]", NULL};
    const char *name = spec->name + strlen("primvaria:");
    bool is_value = sst_starts_with(name, "variation:") || sst_starts_with(name, "measured:");
    const char *last = is_value ? strchr(name, ':') + 1 : name;

    // Check the attribute's place, and then its name and its type.
    if (asset && spec->parent->kind == SST_SPEC_VARIANT && spec->parent->parent->parent == asset) {
        if (!is_value) {
            fault(layer, spec, &sst_rule_pack_variant, "a variant alters %s", spec->name);
        }
    } else if (spec->parent != asset) {
        fault(layer, spec, &sst_rule_pack_attribute, "only an asset's root may have %s",
              spec->name);
    }

    if (!is_value && !is_among(name, identity)) {
        fault(layer, spec, &sst_rule_pack_attribute, "the contract has no %s", spec->name);
    } else if (*last < 'a' || last[strspn(last, "abcdefghijklmnopqrstuvwxyz0123456789_")]) {
        fault(layer, spec, &sst_rule_pack_attribute, "'%s' is not in snake_case", last);
    } else if (is_value && !(spec->type_name && is_among(spec->type_name, types))) {
        fault(layer, spec, &sst_rule_pack_attribute, "%s has a type that the contract lacks",
              spec->name);
    }
}

static void verify_variant(const sst_layer *layer, const sst_spec *spec, const sst_spec *asset)
{
    sst_context *context = layer->context;
    if (spec->kind == SST_SPEC_VARIANT && spec->parent->parent == asset &&
        (sst_spec_field(spec, sst_key_kind) ||
         sst_spec_field(spec, sst_name_of(context, "assetInfo")))) {
        fault(layer, spec, &sst_rule_pack_variant, "a variant alters the kind or the assetInfo");
    }
    if (spec->kind != SST_SPEC_VARIANT_SET) {
        return;
    }

    sst_value selections = sst_spec_get(spec->parent, sst_key_variantSelection);
    for (size_t i = 0; selections.type == SST_TYPE_SELECTIONS && i < selections.count; i++) {
        const sst_entry *selection = (const sst_entry *)selections.data + i;
        if (selection->key == spec->name &&
            sst_spec_find(spec, SST_CHILDREN, sst_value_text(selection->value))) {
            return;
        }
    }
    fault(layer, spec->parent, &sst_rule_pack_variant, "no variant of '%s' is selected",
          spec->name);
}

static void verify_spec(const sst_layer *layer, const sst_spec *spec, const sst_spec *asset)
{
    const char *kind = sst_value_text(sst_spec_get(spec, sst_key_kind));
    if (!asset && spec->kind == SST_SPEC_PRIM && kind && sst_equal(kind, "component")) {
        asset = spec;
    }

    verify_neutral(layer, spec);
    if (asset) {
        verify_links(layer, spec, asset);
        verify_variant(layer, spec, asset);
    }
    if (sst_family_of(spec->kind) == SST_PROPERTIES && sst_starts_with(spec->name, "primvaria:")) {
        verify_attribute(layer, spec, asset);
    }

    for (sst_family family = SST_CHILDREN; spec->families && family <= SST_VARIANT_SETS; family++) {
        for (const sst_spec *child = sst_spec_first(spec, family); child; child = child->next) {
            verify_spec(layer, child, asset);
        }
    }
}

void sst_pack_verify_specs(const sst_layer *layer)
{
    verify_spec(layer, layer->root, NULL);
}

static bool read_inertia(const sst_layer *layer, const sst_spec *body, double moments[3])
{
    const sst_spec *spec =
        sst_spec_find(body, SST_PROPERTIES, sst_name_of(layer->context, "physics:diagonalInertia"));
    sst_value value = spec ? sst_spec_get(spec, sst_key_default) : (sst_value){0};
    if (sst_value_real_count(value) != 3) {
        return false;
    }
    sst_value_to_reals(value, moments);
    return true;
}

static void verify_inertia(const sst_layer *layer, const sst_spec *spec, const sst_spec *base,
                           const sst_spec *model)
{
    double given[3] = {0};
    double wanted[3] = {0};
    if (!read_inertia(layer, spec, given) ||
        !(read_inertia(layer, model, wanted) || read_inertia(layer, base, wanted))) {
        return;
    }

    const double tolerance = 0.01;
    for (int i = 0; i < 3; i++) {
        if (!(fabs(given[i] - wanted[i]) <= tolerance * wanted[i])) {
            fault(layer, spec, &sst_rule_pack_newton_inertia,
                  "a moment of inertia is %.3g, and its drives call for %.3g", given[i], wanted[i]);
            return;
        }
    }
}

// `model` is what simstage would write over `base` for Newton, or NULL. The three specs share one
// context, so their names can be compared as addresses.
static void verify_over(const sst_layer *layer, const sst_spec *spec, const sst_spec *base,
                        const sst_spec *model)
{
    if (sst_ends_with(layer->source.name, sst_pack_engine_endings[SST_PACK_NEWTON])) {
        verify_inertia(layer, spec, base, model);
    }

    for (size_t i = 0; i < SST_COUNT(nesting_families); i++) {
        sst_family family = nesting_families[i];
        for (const sst_spec *child = sst_spec_first(spec, family); child; child = child->next) {
            const sst_spec *under = sst_spec_find(base, family, child->name);
            if (child->kind == SST_SPEC_PRIM && child->specifier != SST_OVER) {
                fault(layer, child, &sst_rule_pack_engine_layer,
                      "it is defined here, and is no over");
            } else if (!under) {
                fault(layer, child, &sst_rule_pack_engine_layer,
                      "the file has nothing at this place; if it is in a variant, so must this be");
            } else {
                verify_over(layer, child, under, sst_spec_find(model, family, child->name));
            }
        }
    }
}

// The schema or attribute that an engine's layer should give a prim and does not; or NULL. `spec`
// is what that layer has over `base`, or NULL.
static const char *find_lack(const sst_layer *layer, const sst_spec *spec, const sst_spec *base,
                             sst_pack_engine engine)
{
    if (engine == SST_PACK_PHYSX && sst_pack_applies(base, "PhysicsRigidBodyAPI") &&
        !(spec && sst_pack_applies(spec, "PhysxRigidBodyAPI"))) {
        return "PhysxRigidBodyAPI";
    }
    if (base->kind != SST_SPEC_PRIM || !sst_pack_is_asset_collider(base)) {
        return NULL;
    }

    if (engine == SST_PACK_PHYSX) {
        return spec && sst_pack_applies(spec, "PhysxCollisionAPI") ? NULL : "PhysxCollisionAPI";
    }
    sst_name gap = sst_name_of(layer->context, "newton:contactGap");
    return sst_spec_find(spec, SST_PROPERTIES, gap) ? NULL : gap;
}

static void verify_covered(const sst_layer *layer, const sst_spec *spec, const sst_spec *base,
                           sst_pack_engine engine)
{
    const char *lack = find_lack(layer, spec, base, engine);
    if (lack) {
        sst_report(&layer->context->findings, &sst_rule_pack_engine_layer, sst_layer_at(layer, 0),
                   sst_path_text(layer->context, sst_spec_path(layer->context, base)),
                   "the layer does not give it %s", lack);
    }

    for (size_t i = 0; i < SST_COUNT(nesting_families); i++) {
        sst_family family = nesting_families[i];
        for (const sst_spec *child = sst_spec_first(base, family); child; child = child->next) {
            verify_covered(layer, sst_spec_find(spec, family, child->name), child, engine);
        }
    }
}

void sst_pack_verify_overs(const sst_layer *layer, const sst_layer *base, sst_pack_engine engine)
{
    sst_layer *model = engine == SST_PACK_NEWTON ? sst_pack_engine_layer(base, engine) : NULL;
    verify_over(layer, layer->root, base->root, model ? model->root : NULL);
    sst_layer_destroy(model);
    verify_covered(layer, layer->root, base->root, engine);
}
