// Which prims of an asset a prop has, and where. A prop has one root, with no transform of its own.
// The asset's default prim is that root if it can be, and otherwise becomes the root's child.
#include "geometry/transform.h"
#include "tools/prepare/prop.h"
#include "tools/prepare/rules.h"
#include "usd/layer/specs.h"
#include "usd/stage/assets/assets.h"
#include "usd/stage/schemas/schema.h"

// ---- Root prims ----

const sst_path *sst_prop_place(const sst_prop_roots *roots, sst_context *context,
                               const sst_path *path)
{
    const sst_path *root = sst_path_ancestor(path, 1);
    const sst_path *place = sst_map_get(&roots->places, SST_KEY(root), 0).constant;
    return place ? sst_path_rebase(context, path, root, place) : NULL;
}

static bool is_kept(const sst_prop_roots *roots, const sst_prim *prim)
{
    return sst_prop_place(roots, prim->stage->context, prim->path) != NULL;
}

static bool can_be_root(const sst_prim *prim)
{
    bool is_group = !*prim->type_name || sst_equal(prim->type_name, "Scope");
    return prim->in_scene && !prim->prototype &&
           (is_group || (sst_equal(prim->type_name, "Xform") && sst_has_no_transform(prim)));
}

// Gives a root prim a place under the prop's root, under a name that nothing there has.
static void move_under_top(sst_prop_roots *roots, const sst_prim *prim)
{
    sst_context *context = prim->stage->context;
    sst_arena arena = {0};
    const char *name = prim->path->name;
    const sst_path *place = NULL;
    for (int number = 2; !place; number++) {
        place = sst_path_append(context, roots->top, SST_PATH_PRIM, sst_name_of(context, name));
        if (sst_stage_prim(prim->stage, place) || !sst_map_add(&roots->places, SST_KEY(place), 1)) {
            place = NULL;
            name = sst_arena_format(&arena, "%s_%d", prim->path->name, number);
        }
    }
    sst_map_at(&roots->places, SST_KEY(prim->path), 0)->constant = place;
    sst_arena_free(&arena);
}

// Keeps the root prims that a tree names, such as a scope of materials, and what those name.
static void keep_targets(sst_prop_roots *roots, const sst_prim *top)
{
    for (const sst_prim *prim = top; prim; prim = sst_prim_walk(prim, top, true)) {
        sst_arena arena = {0};
        sst_names names = sst_prim_properties(prim, &arena);
        for (size_t i = 0; i < names.count; i++) {
            sst_paths targets = {0};
            if (!sst_is_physics_property(names.items[i])) {
                targets = sst_prim_targets(prim, names.items[i], &arena);
            }
            for (size_t k = 0; k < targets.count; k++) {
                const sst_path *path = sst_path_ancestor(targets.items[k], 1);
                const sst_prim *root = sst_stage_prim(top->stage, path);
                if (root && root->parent && !is_kept(roots, root)) {
                    move_under_top(roots, root);
                    keep_targets(roots, root);
                }
            }
        }
        sst_arena_free(&arena);
    }
}

bool sst_prop_plan_roots(sst_prop_roots *roots, const sst_stage *stage)
{
    size_t before = roots->places.count;
    const sst_prim *top = sst_stage_prim(stage, roots->top);
    const sst_path *place = sst_prop_place(roots, stage->context, roots->top);
    if (!can_be_root(top) && (!place || place == roots->top)) {
        move_under_top(roots, top);
    } else if (!place) {
        sst_map_at(&roots->places, SST_KEY(roots->top), 0)->constant = roots->top;
    }

    // Without a default prim, the asset is the whole stage. Applications keep settings in /Render.
    const sst_path *stated = sst_layer_default_path(stage->root_layer);
    bool whole = !stated || !sst_stage_prim(stage, stated);
    for (const sst_prim *root = stage->root->first_child; root; root = root->next) {
        if (whole && root->in_scene && !is_kept(roots, root) &&
            !sst_equal(root->path->name, "Render")) {
            move_under_top(roots, root);
        }
        if (is_kept(roots, root)) {
            keep_targets(roots, root);
        }
    }
    return roots->places.count != before;
}

// ---- What cannot stay ----

// These light a whole scene, and so would every copy of the prop.
static bool is_sky_light(const sst_spec *spec)
{
    return spec->type_name && sst_among_words(spec->type_name, strlen(spec->type_name),
                                              "DomeLight DomeLight_1 DistantLight");
}

static void report_missing_file(const sst_flat *flat, sst_flat_prim target,
                                const sst_spec *attribute)
{
    sst_value value = sst_spec_get(attribute, sst_key_default);
    sst_name path = value.type == SST_TYPE_ASSET ? sst_value_text(value) : NULL;
    if (path && sst_is_image_address(path) && !strchr(path, '<') &&
        !sst_assets_resolve(flat->stage->assets, flat->stage->root_layer, path).asset) {
        sst_prim_report(target.prim, attribute->name, &sst_rule_prepare_missing_file,
                        "the image '%s' does not exist, so the prop lacks it too",
                        sst_file_name(path));
    }
}

// The pictures of a model from six sides would no longer match its axes and its bounds.
static bool is_card(const sst_spec *property)
{
    return sst_starts_with(property->name, "model:cardTexture");
}

static void audit_properties(const sst_flat *flat, sst_flat_prim target)
{
    for (const sst_spec *property = sst_spec_first(target.spec, SST_PROPERTIES); property;
         property = property->next) {
        bool shapes = sst_starts_with(property->name, "xformOp") ||
                      sst_equal(property->name, "points") || sst_equal(property->name, "positions");
        sst_value samples = sst_spec_get(property, sst_key_timeSamples);
        if (shapes && (samples.count > 1 || sst_spec_field(property, sst_key_spline)) &&
            sst_prim_is(target.prim, "Xformable")) {
            sst_prim_report(target.prim, NULL, &sst_rule_prepare_animated,
                            "it is animated, but the collider and the mass are those of the start");
        }

        if (is_card(property)) {
            sst_report(&flat->stage->context->findings, &sst_rule_prepare_cards,
                       sst_layer_at(flat->stage->root_layer, 0), NULL,
                       "the pictures that stand in for the model as cards are left out");
        } else {
            report_missing_file(flat, target, property);
        }
    }
}

// What keeps an asset from moving as one body; NULL where this prim does not.
static const char *obstacle_of(const sst_prim *prim, double time)
{
    bool resets = false;
    if (sst_prim_is(prim, "Xformable")) {
        sst_local_transform(prim, time, &resets);
    }
    if (resets && prim->path->depth > 1) {
        return "it ignores the transforms above it, so it would not move with the prop";
    }
    if (sst_prim_is_joint(prim)) {
        return "the asset has a joint, so it is a mechanism";
    }
    return sst_prim_has_api(prim, "LunCoProgramAPI") ? "the asset has a program" : NULL;
}

bool sst_prop_audit(const sst_prop_roots *roots, const sst_flat *flat)
{
    bool had_physics = false;
    for (size_t i = 0; i < flat->prims.count; i++) {
        sst_flat_prim target = flat->prims.items[i];
        const sst_prim *prim = target.prim;
        if (!prim->in_scene) {
            continue;
        }
        if (!is_kept(roots, prim)) {
            if (prim->path->depth == 1 && !sst_equal(prim->type_name, "PhysicsScene")) {
                sst_prim_report(prim, NULL, &sst_rule_prepare_left_out,
                                "it is no part of the asset <%s>, and is left out",
                                sst_path_text(flat->stage->context, roots->top));
            }
            continue;
        }

        const char *obstacle = obstacle_of(prim, flat->units.start);
        if (obstacle) {
            sst_prim_report(prim, NULL, &sst_rule_prepare_not_rigid, "%s", obstacle);
            return false;
        }
        if (is_sky_light(target.spec)) {
            sst_prim_report(prim, NULL, &sst_rule_prepare_left_out,
                            "a %s would light the whole scene, and is left out", prim->type_name);
            continue;
        }
        if (!had_physics && sst_spec_has_physics(target.spec)) {
            had_physics = true;
            sst_prim_report(prim, NULL, &sst_rule_prepare_left_out,
                            "the asset has physics already, all of which is replaced");
        }
        audit_properties(flat, target);
    }
    return true;
}

// ---- Copying ----

typedef struct {
    const sst_prop_roots *roots;
    const sst_flat *flat;
    sst_layer *layer;
} prop_copier;

// Whether a prim is there only for the old physics: a guide collider, a physics material, a scene,
// or a group of nothing else.
static bool serves_only_physics(const sst_flat *flat, const sst_spec *spec)
{
    const sst_spec *child = sst_spec_first(spec, SST_CHILDREN);
    if (!child) {
        const sst_spec *purpose = sst_flat_property(flat, spec, "purpose");
        const char *text = purpose ? sst_value_text(sst_spec_get(purpose, sst_key_default)) : NULL;
        return sst_is_all_physics(spec) ||
               (text && sst_equal(text, "guide") && sst_spec_has_physics(spec));
    }

    while (child && serves_only_physics(flat, child)) {
        child = child->next;
    }
    return !child && spec->type_name && sst_equal(spec->type_name, "Scope");
}

static void copy_property(const prop_copier *copier, sst_spec *to, const sst_spec *property)
{
    sst_draft copy = {copier->layer, sst_spec_copy(copier->layer, to, property, (sst_rebasing){0})};
    sst_items old = sst_spec_paths(property);
    if (!old.count) {
        return;
    }

    // A path into a prototype has no place, and stays as it is.
    const sst_path **paths = SST_NEW(&copy.layer->arena, const sst_path *, old.count);
    for (size_t i = 0; i < old.count; i++) {
        const sst_path *path = ((const sst_path *const *)old.items)[i];
        const sst_path *place = sst_prop_place(copier->roots, copy.layer->context, path);
        paths[i] = place ? place : path;
    }
    old.items = (const void *)paths;
    sst_spec_set(
        copy.layer, copy.spec,
        property->kind == SST_SPEC_RELATIONSHIP ? sst_key_targetPaths : sst_key_connectionPaths,
        sst_list_op_with(&copy.layer->arena, (sst_value){0}, SST_TYPE_PATH, SST_EXPLICIT, old));
}

// The entries that name files would tie the prop to its source.
static sst_value without_files(sst_arena *arena, sst_value asset_info)
{
    sst_entry *entries = SST_NEW(arena, sst_entry, asset_info.count);
    size_t count = 0;
    for (size_t i = 0; i < asset_info.count; i++) {
        entries[count] = ((const sst_entry *)asset_info.data)[i];
        count += entries[count].value.type != SST_TYPE_ASSET;
    }
    return sst_dictionary_make(arena, SST_TYPE_DICTIONARY, entries, count);
}

static void copy_metadata(sst_draft to, const sst_spec *from)
{
    for (const sst_field *field = from->fields; field; field = field->next) {
        if (sst_equal(field->key, "assetInfo") && field->value.type == SST_TYPE_DICTIONARY) {
            sst_spec_set(to.layer, to.spec, field->key,
                         without_files(&to.layer->arena, field->value));
        } else if (field->key != sst_key_apiSchemas && field->key != sst_key_kind) {
            sst_spec_set(to.layer, to.spec, field->key, field->value);
        }
    }

    // The prop is a component, and no other model may be under one.
    if (sst_spec_field(from, sst_key_kind) && to.spec->parent != to.layer->root) {
        sst_draft_note(to, "kind", SST_TYPE_TOKEN, "subcomponent");
    }

    sst_items schemas = sst_spec_items(from, sst_key_apiSchemas);
    for (size_t i = 0; i < schemas.count; i++) {
        sst_name schema = ((const sst_name *)schemas.items)[i];
        if (!sst_is_physics_schema(schema)) {
            sst_draft_schema(to, schema);
        }
    }
}

static void copy_prim(const prop_copier *copier, const sst_spec *from, const sst_path *path)
{
    if (is_sky_light(from) || serves_only_physics(copier->flat, from)) {
        return;
    }

    sst_draft to = {copier->layer, sst_layer_prim(copier->layer, path)};
    to.spec->specifier = from->specifier;
    to.spec->type_name = from->type_name;
    copy_metadata(to, from);
    for (const sst_spec *property = sst_spec_first(from, SST_PROPERTIES); property;
         property = property->next) {
        bool cleared = !property->fields && strstr(property->name, "normals");
        if (!sst_is_physics_property(property->name) && !is_card(property) && !cleared) {
            copy_property(copier, to.spec, property);
        }
    }

    for (const sst_spec *child = sst_spec_first(from, SST_CHILDREN); child; child = child->next) {
        copy_prim(copier, child,
                  sst_path_append(to.layer->context, path, SST_PATH_PRIM, child->name));
    }
}

sst_draft sst_prop_copy(const sst_prop_roots *roots, const sst_flat *flat, sst_layer *layer)
{
    prop_copier copier = {roots, flat, layer};
    for (const sst_spec *root = sst_spec_first(flat->layer->root, SST_CHILDREN); root;
         root = root->next) {
        // A root prim that the stage lacks is a prototype.
        const sst_path *path = sst_spec_path(layer->context, root);
        if (sst_stage_prim(flat->stage, path)) {
            path = sst_prop_place(roots, layer->context, path);
        }
        if (path) {
            copy_prim(&copier, root, path);
        }
    }

    // The root may have ops that its old type ignored, and they must not come into force.
    sst_draft root = sst_draft_prim(layer, roots->top, "Xform");
    if (sst_flat_property(flat, root.spec, "xformOpOrder")) {
        sst_draft_order(root, NULL, 0);
    }
    return root;
}
