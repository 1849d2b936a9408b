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
} flattener;

static sst_name restate_asset(flattener *f, const sst_layer *layer, sst_name authored)
{
    sst_arena *arena = &f->layer->arena;
    const sst_asset *origin = sst_assets_origin(f->stage->assets, layer);
    if (!origin || *authored == '/' || strstr(authored, "://")) {
        return authored;
    }

    const sst_asset *asset = sst_assets_resolve(f->stage->assets, layer, authored).asset;
    sst_asset absent = {.package = origin->package};
    if (!asset) {
        // A bare name may be on a renderer's search path, as MDL modules are.
        if (*authored != '.' && !strchr(authored, '<')) {
            return authored;
        }
        absent.path = sst_file_join(arena, sst_file_folder(arena, origin->path), authored);
    }
    const char *address = sst_asset_address(arena, asset ? asset : &absent);
    return sst_name_of(f->stage->context,
                       f->folder ? sst_file_relative(arena, f->folder, address) : address);
}

static sst_name rewrite_asset(void *user, const sst_layer *layer, sst_name authored)
{
    flattener *f = user;
    sst_word *known = sst_map_at(&f->asset_paths, SST_KEY(layer), SST_KEY(authored));
    known->constant = known->constant ? known->constant : restate_asset(f, layer, authored);
    return known->constant;
}

// Composition has done what these ask for.
static bool is_spent(sst_name key)
{
    return sst_is_arc_key(key) || key == sst_key_variantSelection || key == sst_key_primOrder ||
           key == sst_key_clips || key == sst_key_clipSets;
}

// Returns whether any opinion has targets or connections.
static bool copy_metadata(flattener *f, sst_cursor at, sst_spec *to)
{
    bool has_paths = false;
    for (sst_cursor it = at; sst_cursor_next(&it);) {
        for (const sst_field *field = it.spec->fields; field; field = field->next) {
            sst_name key = field->key;
            has_paths |= key == sst_key_targetPaths || key == sst_key_connectionPaths;
            if (!sst_is_value_key(key) && !is_spent(key) && !sst_spec_field(to, key) &&
                (to->kind == it.spec->kind || !at.property)) {
                sst_spec_set(f->layer, to, key, sst_resolve_metadata(&f->resolver, at, key));
            }
        }
        to->custom |= it.spec->custom;
    }
    return has_paths;
}

static const sst_path *prototype_path(flattener *f, const sst_prim *prototype)
{
    sst_context *context = f->stage->context;
    sst_word *known = sst_map_at(&f->prototype_paths, SST_KEY(prototype), 0);
    if (!known->constant) {
        do {
            const char *name = sst_arena_format(&f->layer->arena, "Flattened_Prototype_%zu",
                                                ++f->prototype_number);
            known->constant =
                sst_path_append(context, &sst_root_path, SST_PATH_PRIM, sst_name_of(context, name));
        } while (sst_stage_prim(f->stage, known->constant));
        SST_PUSH(&f->prototypes, prototype);
    }
    return known->constant;
}

// A target in a prototype that the prim is in moves along with it.
static const sst_path *moved_target(void *user, const sst_prim *prim, const sst_path *target)
{
    flattener *f = user;
    for (const sst_prim *above = prim->parent; above; above = above->parent) {
        if (above->prototype && sst_path_within(target, above->path)) {
            return sst_path_rebase(f->stage->context, target, above->path,
                                   prototype_path(f, above));
        }
    }
    return target;
}

static void copy_targets(flattener *f, sst_cursor at, sst_spec *to)
{
    sst_paths targets = sst_resolve_targets(&f->layer->arena, at);
    const sst_path **paths = (const sst_path **)targets.items;
    for (size_t i = 0; i < targets.count; i++) {
        paths[i] = moved_target(f, at.prim, paths[i]);
    }
    sst_items items = {.items = (const void *)paths, .count = (uint32_t)targets.count};
    sst_spec_set(
        f->layer, to,
        to->kind == SST_SPEC_ATTRIBUTE ? sst_key_connectionPaths : sst_key_targetPaths,
        sst_list_op_with(&f->layer->arena, (sst_value){0}, SST_TYPE_PATH, SST_EXPLICIT, items));
}

// Opinions may disagree on an attribute's type. False where the value cannot be made to fit it.
static bool cast(sst_arena *arena, sst_value *value, sst_value kind)
{
    sst_type type = value->type;
    if (type == SST_TYPE_SAMPLES) {
        sst_sample *samples = sst_arena_copy(arena, value->data, value->count * sizeof *samples);
        bool fits = true;
        for (size_t i = 0; i < value->count; i++) {
            fits &= cast(arena, &samples[i].value, kind);
        }
        value->data = fits ? samples : value->data;
        return fits;
    }

    if (type == SST_TYPE_BLOCK || type == SST_TYPE_SPLINE || value->shape != kind.shape) {
        return type == SST_TYPE_BLOCK ||
               (type == SST_TYPE_SPLINE && sst_types[kind.type].width == 1 &&
                sst_types[kind.type].component >= SST_TYPE_HALF && !kind.shape);
    }
    if (type == kind.type || (sst_type_is_text(type) && sst_type_is_text(kind.type) &&
                              kind.type != SST_TYPE_PATH_EXPRESSION)) {
        value->type = kind.type;
        return true;
    }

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

static void copy_value(flattener *f, sst_cursor at, sst_spec *to, sst_name key,
                       sst_value_source source)
{
    const sst_spec *from =
        source.opinion ? sst_spec_find(source.opinion->spec, SST_PROPERTIES, at.property) : NULL;
    bool same_type = from && from->type_name == to->type_name;
    if (!same_type && !cast(&f->layer->arena, &source.value, sst_value_kind(to->type_name))) {
        // With nothing else to hold, the attribute keeps its value under that value's own type.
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
    sst_spec_set(f->layer, to, key, source.value);
}

static void copy_values(flattener *f, sst_cursor at, sst_spec *to)
{
    sst_value_source source = sst_resolve_source(&f->resolver, at, true);
    if (source.value.type == SST_TYPE_SAMPLES || source.value.type == SST_TYPE_SPLINE) {
        copy_value(f, at, to,
                   source.value.type == SST_TYPE_SPLINE ? sst_key_spline : sst_key_timeSamples,
                   source);
        source = sst_resolve_source(&f->resolver, at, false);
    }
    if (source.value.type) {
        copy_value(f, at, to, sst_key_default, source);
    }
}

static void copy_property(flattener *f, sst_cursor at, sst_spec *prim)
{
    sst_cursor strongest = at;
    if (!sst_cursor_next(&strongest)) {
        return;
    }

    const sst_spec *declared = sst_prim_declaration(at.prim, at.property);
    const sst_spec *model =
        declared && declared->kind == strongest.spec->kind ? declared : strongest.spec;
    sst_spec *to = sst_spec_add(f->layer, prim, model->kind, at.property);
    to->type_name = model->type_name;
    to->uniform = model->uniform;
    if (copy_metadata(f, at, to)) {
        copy_targets(f, at, to);
    }

    to->custom &= !declared;
    if (to->kind == SST_SPEC_ATTRIBUTE) {
        copy_values(f, at, to);
    }
}

static void copy_children(flattener *f, const sst_prim *parent, sst_spec *to);

static void copy_prim(flattener *f, const sst_prim *prim, sst_spec *parent)
{
    sst_arena *arena = &f->layer->arena;
    sst_spec *to = sst_spec_add(f->layer, parent, SST_SPEC_PRIM, prim->path->name);
    to->specifier = prim->specifier;
    to->type_name = *prim->type_name ? prim->type_name : NULL;
    copy_metadata(f, sst_cursor_at(prim, NULL), to);
    sst_names properties = sst_prim_properties(prim, arena);
    for (size_t i = 0; i < properties.count; i++) {
        copy_property(f, sst_cursor_at(prim, properties.items[i]), to);
    }

    if (!prim->prototype) {
        copy_children(f, prim, to);
        return;
    }

    sst_arc arc = {.asset = sst_empty_name,
                   .prim = prototype_path(f, prim->prototype),
                   .retiming = SST_NO_RETIMING};
    sst_items items = {.items = sst_arena_copy(arena, &arc, sizeof arc), .count = 1};
    sst_spec_set(f->layer, to, sst_key_references,
                 sst_list_op_with(arena, (sst_value){0}, SST_TYPE_REFERENCE, SST_PREPEND, items));
}

static void copy_children(flattener *f, const sst_prim *parent, sst_spec *to)
{
    for (const sst_prim *child = parent->first_child; child; child = child->next) {
        copy_prim(f, child, to);
    }
}

sst_layer *sst_flatten(const sst_stage *stage, const char *folder)
{
    const sst_layer *root = stage->root_layer;
    flattener f = {.stage = stage,
                   .layer = sst_layer_create(stage->context, root->source.name),
                   .folder = folder};
    f.resolver = (sst_resolver){&f.layer->arena, rewrite_asset, moved_target, &f};
    const sst_opinion *opinion = stage->root->opinions;
    opinion += opinion->layer != root && stage->root->opinion_count > 1;
    for (const sst_field *field = root->root->fields; field; field = field->next) {
        if (!is_spent(field->key)) {
            sst_spec_set(f.layer, f.layer->root, field->key,
                         sst_opinion_translate(&f.resolver, stage->root, opinion, field->value));
        }
    }

    copy_children(&f, stage->root, f.layer->root);
    for (size_t i = 0; i < f.prototypes.count; i++) {
        const sst_prim *prototype = f.prototypes.items[i];
        copy_children(&f, prototype, sst_layer_prim(f.layer, prototype_path(&f, prototype)));
    }

    free((void *)f.prototypes.items);
    sst_map_free(&f.prototype_paths);
    sst_map_free(&f.asset_paths);
    return f.layer;
}
