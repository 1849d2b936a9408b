// A composed stage as one layer.
#include "usd/layer/list_op.h"
#include "usd/stage/export/export.h"
#include "usd/stage/resolve/opinions.h"
#include "usd/stage/rules.h"
#include "usd/stage/schemas/schema.h"

typedef struct {
    const sst_stage *stage;
    sst_layer *layer;
    const char *folder;
    sst_resolver resolver;
    sst_map prototype_paths; // By the prototype's prim.
    sst_map asset_paths;     // By (layer, authored path).
    SST_VECTOR(const sst_prim *) prototypes;
    size_t prototype_number;
} stage_flattener;

// An asset path of `layer`, as it must be written in the flattened layer.
static sst_name restate_asset(stage_flattener *flattener, const sst_layer *layer, sst_name authored)
{
    sst_arena *arena = &flattener->layer->arena;
    const sst_asset *origin = sst_assets_origin(flattener->stage->assets, layer);
    if (!origin || *authored == '/' || strstr(authored, "://")) {
        return authored;
    }

    const sst_asset *asset = sst_assets_resolve(flattener->stage->assets, layer, authored).asset;
    sst_asset absent = {.package = origin->package};
    if (!asset) {
        // A bare name may be on a renderer's search path, as MDL modules are.
        if (*authored != '.' && !strchr(authored, '<')) {
            return authored;
        }
        absent.path = sst_file_join(arena, sst_file_folder(arena, origin->path), authored);
    }

    const char *address = sst_asset_address(arena, asset ? asset : &absent);
    return sst_name_of(flattener->stage->context,
                       flattener->folder ? sst_file_relative(arena, flattener->folder, address)
                                         : address);
}

static sst_name rewrite_asset(void *user, const sst_layer *layer, sst_name authored)
{
    stage_flattener *flattener = user;
    sst_word *known = sst_map_at(&flattener->asset_paths, SST_KEY(layer), SST_KEY(authored));
    if (!known->constant) {
        known->constant = restate_asset(flattener, layer, authored);
    }
    return known->constant;
}

// Whether a field only asks for composition, and so has no place in the flattened layer.
static bool is_composition_key(sst_name key)
{
    return sst_is_arc_key(key) || key == sst_key_variantSelection || key == sst_key_primOrder ||
           key == sst_key_clips || key == sst_key_clipSets;
}

// Copies resolved metadata. Returns whether any opinion has targets or connections.
static bool copy_metadata(stage_flattener *flattener, sst_cursor at, sst_spec *to)
{
    bool has_paths = false;
    for (sst_cursor cursor = at; sst_cursor_next(&cursor);) {
        for (const sst_field *field = cursor.spec->fields; field; field = field->next) {
            sst_name key = field->key;
            has_paths |= key == sst_key_targetPaths || key == sst_key_connectionPaths;
            if (!sst_is_value_key(key) && !is_composition_key(key) && !sst_spec_field(to, key) &&
                (to->kind == cursor.spec->kind || !at.property)) {
                sst_spec_set(flattener->layer, to, key,
                             sst_resolve_metadata(&flattener->resolver, at, key));
            }
        }
        to->custom |= cursor.spec->custom;
    }
    return has_paths;
}

// The root prim that holds a prototype's children. It is named, and queued, at its first use.
static const sst_path *prototype_path(stage_flattener *flattener, const sst_prim *prototype)
{
    sst_context *context = flattener->stage->context;
    sst_word *known = sst_map_at(&flattener->prototype_paths, SST_KEY(prototype), 0);
    if (!known->constant) {
        do {
            const char *name = sst_arena_format(&flattener->layer->arena, "Flattened_Prototype_%zu",
                                                ++flattener->prototype_number);
            known->constant =
                sst_path_append(context, &sst_root_path, SST_PATH_PRIM, sst_name_of(context, name));
        } while (sst_stage_prim(flattener->stage, known->constant));
        SST_PUSH(&flattener->prototypes, prototype);
    }
    return known->constant;
}

// A target inside a prototype that also holds the prim moves along with that prototype.
static const sst_path *moved_target(void *user, const sst_prim *prim, const sst_path *target)
{
    stage_flattener *flattener = user;
    for (const sst_prim *above = prim->parent; above; above = above->parent) {
        if (above->prototype && sst_path_within(target, above->path)) {
            return sst_path_rebase(flattener->stage->context, target, above->path,
                                   prototype_path(flattener, above));
        }
    }
    return target;
}

static void copy_targets(stage_flattener *flattener, sst_cursor at, sst_spec *to)
{
    sst_paths targets = sst_resolve_targets(&flattener->layer->arena, at);
    const sst_path **paths = (const sst_path **)targets.items;
    for (size_t i = 0; i < targets.count; i++) {
        paths[i] = moved_target(flattener, at.prim, paths[i]);
    }

    sst_items items = {.items = (const void *)paths, .count = (uint32_t)targets.count};
    sst_spec_set(flattener->layer, to,
                 to->kind == SST_SPEC_ATTRIBUTE ? sst_key_connectionPaths : sst_key_targetPaths,
                 sst_list_op_with(&flattener->layer->arena, (sst_value){0}, SST_TYPE_PATH,
                                  SST_EXPLICIT, items));
}

// Opinions may disagree on an attribute's type, so this casts a value to the type and shape of
// `kind`. False where the value cannot be made to fit.
static bool cast(sst_arena *arena, sst_value *value, sst_value kind)
{
    sst_type type = value->type;
    if (type == SST_TYPE_SAMPLES) {
        sst_sample *samples = sst_arena_copy(arena, value->data, value->count * sizeof *samples);
        bool fits = true;
        for (size_t i = 0; i < value->count; i++) {
            fits &= cast(arena, &samples[i].value, kind);
        }
        if (fits) {
            value->data = samples;
        }
        return fits;
    }

    if (type == SST_TYPE_BLOCK) {
        return true;
    }
    if (type == SST_TYPE_SPLINE) {
        // A spline gives one real number.
        return sst_types[kind.type].width == 1 && sst_types[kind.type].component >= SST_TYPE_HALF &&
               !kind.shape;
    }
    if (value->shape != kind.shape) {
        return false;
    }
    if (type == kind.type || (sst_type_is_text(type) && sst_type_is_text(kind.type) &&
                              kind.type != SST_TYPE_PATH_EXPRESSION)) {
        value->type = kind.type;
        return true;
    }

    // Numbers are converted where both types have the same layout.
    const sst_type_info *from = &sst_types[type];
    const sst_type_info *to = &sst_types[kind.type];
    if (!from->width || from->width != to->width || from->rows != to->rows ||
        sst_type_is_quaternion(type) != sst_type_is_quaternion(kind.type)) {
        return false;
    }

    double *numbers = sst_allocate(sst_value_real_count(*value), sizeof *numbers);
    sst_value_to_reals(*value, numbers);
    *value = sst_value_from_reals(arena, kind.type, kind.shape, numbers, value->count);
    free(numbers);
    return true;
}

static void copy_value(stage_flattener *flattener, sst_cursor at, sst_spec *to, sst_name key,
                       sst_value_source source)
{
    const sst_spec *from =
        source.opinion ? sst_spec_find(source.opinion->spec, SST_PROPERTIES, at.property) : NULL;
    bool same_type = from && from->type_name == to->type_name;
    if (!same_type &&
        !cast(&flattener->layer->arena, &source.value, sst_value_kind(to->type_name))) {
        // An attribute that holds nothing else keeps its value, and takes that value's own type.
        bool retyped =
            from && !sst_spec_field(to, sst_key_timeSamples) && !sst_spec_field(to, sst_key_spline);
        const char *other = from ? from->type_name : "different one";
        sst_prim_report(at.prim, at.property, &sst_rule_wrong_type,
                        "its type is %s, but its value is %s %s", to->type_name, sst_article(other),
                        other);
        if (!retyped) {
            return;
        }
        to->type_name = from->type_name;
    }
    sst_spec_set(flattener->layer, to, key, source.value);
}

// Copies the animation, if there is any, and the default.
static void copy_values(stage_flattener *flattener, sst_cursor at, sst_spec *to)
{
    sst_value_source source = sst_resolve_source(&flattener->resolver, at, true);
    if (source.value.type == SST_TYPE_SAMPLES || source.value.type == SST_TYPE_SPLINE) {
        copy_value(flattener, at, to,
                   source.value.type == SST_TYPE_SPLINE ? sst_key_spline : sst_key_timeSamples,
                   source);
        source = sst_resolve_source(&flattener->resolver, at, false);
    }
    if (source.value.type) {
        copy_value(flattener, at, to, sst_key_default, source);
    }
}

static void copy_property(stage_flattener *flattener, sst_cursor at, sst_spec *prim)
{
    sst_cursor strongest = at;
    if (!sst_cursor_next(&strongest)) {
        return;
    }

    // The schema's declaration decides the type and the variability, where there is one.
    const sst_spec *declared = sst_prim_declaration(at.prim, at.property);
    const sst_spec *model =
        declared && declared->kind == strongest.spec->kind ? declared : strongest.spec;
    sst_spec *to = sst_spec_add(flattener->layer, prim, model->kind, at.property);
    to->type_name = model->type_name;
    to->uniform = model->uniform;
    if (copy_metadata(flattener, at, to)) {
        copy_targets(flattener, at, to);
    }

    to->custom &= !declared;
    if (to->kind == SST_SPEC_ATTRIBUTE) {
        copy_values(flattener, at, to);
    }
}

static void copy_children(stage_flattener *flattener, const sst_prim *parent, sst_spec *to);

static void copy_prim(stage_flattener *flattener, const sst_prim *prim, sst_spec *parent)
{
    sst_arena *arena = &flattener->layer->arena;
    sst_spec *to = sst_spec_add(flattener->layer, parent, SST_SPEC_PRIM, prim->path->name);
    to->specifier = prim->specifier;
    to->type_name = *prim->type_name ? prim->type_name : NULL;
    copy_metadata(flattener, sst_cursor_at(prim, NULL), to);
    sst_names properties = sst_prim_properties(prim, arena);
    for (size_t i = 0; i < properties.count; i++) {
        copy_property(flattener, sst_cursor_at(prim, properties.items[i]), to);
    }

    if (!prim->prototype) {
        copy_children(flattener, prim, to);
        return;
    }

    // An instance becomes a reference to its prototype.
    sst_arc arc = {.asset = sst_empty_name,
                   .prim = prototype_path(flattener, prim->prototype),
                   .retiming = SST_NO_RETIMING};
    sst_items items = {.items = sst_arena_copy(arena, &arc, sizeof arc), .count = 1};
    sst_spec_set(flattener->layer, to, sst_key_references,
                 sst_list_op_with(arena, (sst_value){0}, SST_TYPE_REFERENCE, SST_PREPEND, items));
}

static void copy_children(stage_flattener *flattener, const sst_prim *parent, sst_spec *to)
{
    for (const sst_prim *child = parent->first_child; child; child = child->next) {
        copy_prim(flattener, child, to);
    }
}

sst_layer *sst_flatten(const sst_stage *stage, const char *folder)
{
    const sst_layer *root = stage->root_layer;
    stage_flattener flattener = {.stage = stage,
                                 .layer = sst_layer_create(stage->context, root->source.name),
                                 .folder = folder};
    flattener.resolver =
        (sst_resolver){&flattener.layer->arena, rewrite_asset, moved_target, &flattener};

    // Copy the root layer's metadata. A session layer, if there is one, has the first opinion.
    const sst_opinion *opinion = stage->root->opinions;
    if (opinion->layer != root && stage->root->opinion_count > 1) {
        opinion++;
    }
    for (const sst_field *field = root->root->fields; field; field = field->next) {
        if (!is_composition_key(field->key)) {
            sst_spec_set(
                flattener.layer, flattener.layer->root, field->key,
                sst_opinion_translate(&flattener.resolver, stage->root, opinion, field->value));
        }
    }

    // Copy the prims, and then the prototypes, whose list grows as nested instances are met.
    copy_children(&flattener, stage->root, flattener.layer->root);
    for (size_t i = 0; i < flattener.prototypes.count; i++) {
        const sst_prim *prototype = flattener.prototypes.items[i];
        copy_children(&flattener, prototype,
                      sst_layer_prim(flattener.layer, prototype_path(&flattener, prototype)));
    }

    free((void *)flattener.prototypes.items);
    sst_map_free(&flattener.prototype_paths);
    sst_map_free(&flattener.asset_paths);
    return flattener.layer;
}
