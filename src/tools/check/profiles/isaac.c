// ISA.001: how Isaac Sim wants an asset's layers laid out. What NVIDIA's validator fails is an
// error, found as if no payload were loaded; the other points of its page are warnings.
#include <ctype.h>

#include "tools/check/checker.h"
#include "tools/layout/layout.h"
#include "usd/layer/list_op.h"
#include "usd/stage/assets/assets.h"

static const char *const robot_layers[] = {"base", "geometries", "instances", "materials"};
static const char *const prop_layers[] = {"_base", "_meshes", "_physics"};

// The layers that arcs outside unselected variants lead to, whether or not they are loaded.
typedef struct {
    sst_checker *checker;
    const sst_layer *from;
    SST_VECTOR(const sst_layer *) layers;
    sst_map seen, names;
} layer_set;

// How near the layers come to the robot's layout or the prop's.
typedef struct {
    const char *base; // The name that the base layer should have; NULL where nothing suggests one.
    const char *lacking;  // The names of the missing layers; NULL where a layout is complete.
    bool prop;            // The prop layout is complete.
    const char *imported; // A file that shows the layout to be that of Isaac's importers; or NULL.
} found_layout;

// A layer's file name in lower case, without its extension.
static const char *name_of(sst_checker *checker, const sst_layer *layer)
{
    const sst_asset *origin = sst_assets_origin(checker->now.stage->assets, layer);
    char *name = SST_SAY(checker, "%s", origin ? sst_file_name(origin->path) : "");
    char *dot = strrchr(name, '.');
    if (!dot) {
        return sst_name_of(checker->context, "");
    }

    *dot = '\0';
    for (char *at = name; *at; at++) {
        *at = (char)tolower((unsigned char)*at);
    }
    return sst_name_of(checker->context, name);
}

static const sst_layer *open_arc(sst_checker *checker, const sst_layer *from, sst_name path)
{
    if (!*path || !sst_is_layer_name(path)) {
        return NULL;
    }
    sst_assets *assets = checker->now.stage->assets;
    const sst_asset *asset = sst_assets_resolve(assets, from, path).asset;
    return asset ? sst_assets_layer(assets, asset) : NULL;
}

static void add_layer(layer_set *set, const sst_layer *layer)
{
    if (layer && sst_map_add(&set->seen, SST_KEY(layer), 0)) {
        SST_PUSH(&set->layers, layer);
        sst_map_at(&set->names, SST_KEY(name_of(set->checker, layer)), 0)->number = 1;
    }
}

static sst_name follow_arc(void *user, const sst_asset_use *use)
{
    layer_set *set = user;
    if (sst_is_arc_key(use->key) && !use->is_deletion &&
        !sst_spec_path(set->checker->context, use->spec)->in_variant) {
        add_layer(set, open_arc(set->checker, set->from, use->path));
    }
    return use->path;
}

// Of the layers named `stem` and one of `names`, lists the missing, and counts those present.
static size_t list_lacking(const layer_set *set, const char *stem, const char *const *names,
                           size_t count, const char **lacking)
{
    size_t present = 0;
    *lacking = NULL;
    for (size_t i = 0; i < count; i++) {
        const char *name =
            sst_name_of(set->checker->context, SST_SAY(set->checker, "%s%s", stem, names[i]));
        if (sst_map_get(&set->names, SST_KEY(name), 0).number) {
            present++;
        } else if (*lacking) {
            *lacking = SST_SAY(set->checker, "%s, %s", *lacking, name);
        } else {
            *lacking = name;
        }
    }
    return present;
}

static found_layout choose_layout(const layer_set *set)
{
    sst_checker *checker = set->checker;

    // Each layer that is named as a prop's suggests a stem. Take the stem that has most layers.
    found_layout best = {0};
    size_t most = 0;
    for (size_t i = 0; i < set->layers.count; i++) {
        const char *name = name_of(checker, set->layers.items[i]);
        for (size_t k = 0; k < SST_COUNT(prop_layers); k++) {
            const char *suffix = prop_layers[k];
            if (!sst_ends_with(name, suffix) || sst_equal(name, suffix)) {
                continue;
            }

            const char *stem = SST_SAY(checker, "%.*s", (int)(strlen(name) - strlen(suffix)), name);
            const char *lacking;
            size_t count = list_lacking(set, stem, prop_layers, SST_COUNT(prop_layers), &lacking);
            if (count > most) {
                most = count;
                best = (found_layout){.base = SST_SAY(checker, "%s_base", stem),
                                      .lacking = lacking,
                                      .prop = !lacking};
            }
        }
    }

    // A complete robot wins. If neither layout is complete, name what the fuller one lacks.
    const char *lacking;
    size_t count = list_lacking(set, "", robot_layers, SST_COUNT(robot_layers), &lacking);
    if (!lacking) {
        return (found_layout){.base = "base"};
    }
    if (!best.prop && count >= most) {
        best.lacking = lacking;
    }
    return best;
}

// The name of a layer configuration/NAME_base or NAME_physics, in any variant; NULL without one.
static const char *imported_file(sst_checker *checker)
{
    for (size_t i = 0; i < checker->layers.count; i++) {
        const sst_layer *layer = checker->layers.items[i].layer;
        const char *path = sst_assets_origin(checker->now.stage->assets, layer)->path;
        const char *name = name_of(checker, layer);
        if (sst_is_configuration_layer(path) &&
            (sst_ends_with(name, "_base") || sst_ends_with(name, "_physics"))) {
            return sst_file_name(path);
        }
    }
    return NULL;
}

// The strings of the result last until the rule's function returns.
static found_layout layout_of(sst_checker *checker)
{
    layer_set set = {.checker = checker};
    for (size_t i = 0; i < checker->layers.count; i++) {
        if (checker->layers.items[i].composed) {
            add_layer(&set, checker->layers.items[i].layer);
        }
    }
    for (size_t i = 0; i < set.layers.count; i++) {
        set.from = set.layers.items[i];
        sst_layer_visit_assets((sst_layer *)set.from, follow_arc, &set);
    }

    found_layout found = choose_layout(&set);
    if (found.lacking) {
        found.imported = imported_file(checker);
    }
    free((void *)set.layers.items);
    sst_map_free(&set.seen);
    sst_map_free(&set.names);
    return found;
}

static bool needs_payload(const sst_opinion *opinion)
{
    const sst_route *route = opinion->route;
    while (route && route->kind != SST_ARC_PAYLOAD) {
        route = route->outer;
    }
    return route != NULL;
}

static void component_kind(sst_checker *checker, const sst_prim *top)
{
    const char *kind = NULL;
    for (sst_cursor at = sst_cursor_at(top, NULL); !kind && sst_cursor_next(&at);) {
        if (!needs_payload(at.opinion)) {
            kind = sst_value_text(sst_spec_get(at.spec, sst_key_kind));
        }
    }

    if (!kind) {
        sst_fault(checker, top, NULL,
                  "the default prim needs kind = \"component\" in this layer; a kind in a payload "
                  "does not count");
    } else if (!sst_equal(kind, "component")) {
        sst_fault(checker, top, NULL, "the default prim's kind is \"%s\"; make it \"component\"",
                  kind);
    }
}

// Whether a spec adds a reference or a payload to a layer of that name.
static bool has_arc_to(sst_checker *checker, const sst_layer *layer, const sst_spec *spec,
                       const char *name)
{
    bool found = false;
    for (const sst_field *field = spec->fields; field; field = field->next) {
        bool arcs = field->key == sst_key_references || field->key == sst_key_payload;
        const sst_list_op *op =
            arcs && field->value.shape == SST_LIST_OP ? field->value.data : NULL;
        for (size_t edit = 0; op && edit < SST_REORDER; edit++) {
            for (size_t i = 0; edit != SST_DELETE && i < op->lists[edit].count; i++) {
                const sst_layer *to =
                    open_arc(checker, layer, ((const sst_arc *)op->lists[edit].items)[i].asset);
                found |= to && sst_equal(name_of(checker, to), name);
            }
        }
    }
    return found;
}

static void entry_layer(sst_checker *checker, const sst_prim *top)
{
    const sst_layer *layer = top->stage->root_layer;
    const sst_spec *spec = sst_layer_find(layer, top->path);
    if (!spec) {
        sst_fault(checker, top, NULL,
                  "the entry layer has no spec for its default prim; define the prim here, with a "
                  "reference to the base layer");
        return;
    }

    found_layout layout = layout_of(checker);
    sst_location where = sst_layer_at(layer, spec->offset);
    if (layout.imported) {
        sst_fault_at(
            checker, where, sst_prim_path(top),
            "the robot is laid out as Isaac Sim's importers do it (configuration/%s). Isaac "
            "Sim loads that, but the validator wants layers named base, geometries, "
            "instances and materials; convert it with --layout isaac-robot",
            layout.imported);
        return;
    }

    if (layout.lacking) {
        sst_fault_at(checker, where, sst_prim_path(top),
                     "the asset must be split into layers, and uses none named %s; add %s, outside "
                     "any variant, or convert it with --layout",
                     layout.lacking, strchr(layout.lacking, ',') ? "those" : "that one");
    }
    if (layout.base && !has_arc_to(checker, layer, spec, layout.base)) {
        sst_fault_at(checker, where, sst_prim_path(top),
                     "the default prim needs a reference or payload of its own to %s; add it in "
                     "this layer, outside any variant",
                     layout.base);
    }
}

// A scope that holds the meshes that other prims reference.
static bool is_store(const sst_prim *prim)
{
    return sst_equal(prim->type_name, "Scope") && sst_is_one_of(prim->path->name, "Meshes Visuals");
}

// NVIDIA's validator does not look inside instances or payloads. `validated` chooses between the
// stores that it sees and the rest.
static void report_visible_stores(sst_checker *checker, const sst_prim *root, bool validated)
{
    for (const sst_prim *prim = root; prim; prim = sst_scene_walk(prim, root)) {
        if (!is_store(prim) ||
            sst_equal(sst_check_text(checker, prim, "visibility"), "invisible")) {
            continue;
        }

        bool seen = false;
        for (sst_cursor at = sst_cursor_at(prim, NULL); sst_cursor_next(&at);) {
            seen |= at.spec->specifier == SST_DEF && !needs_payload(at.opinion);
        }
        if ((seen && !sst_is_in_instance(prim)) == validated) {
            sst_fault(checker, prim, NULL,
                      "the %s scope must have token visibility = \"invisible\"", prim->path->name);
        }
    }
}

static void check_as_validator(sst_checker *checker, const sst_prim *root)
{
    const sst_prim *top = sst_check_default_prim(checker);
    if (!top) {
        sst_fault(checker, root, NULL, "there is no default prim");
        return;
    }
    component_kind(checker, top);
    entry_layer(checker, top);
    report_visible_stores(checker, root, true);
}

static bool is_from_looks(const sst_prim *prim)
{
    bool found = strstr(sst_prim_path(prim), "/Looks/") != NULL;
    for (sst_cursor at = sst_cursor_at(prim, NULL); !found && sst_cursor_next(&at);) {
        found = sst_equal(at.spec->parent->name, "Looks");
    }
    return found;
}

// What the names of a store's children should have in them; "" for any other prim.
static const char *name_mark_of(const sst_prim *prim)
{
    if (!prim->parent->parent || !is_store(prim->parent)) {
        return "";
    }
    return sst_equal(prim->parent->path->name, "Meshes") ? "_obj" : "_trans";
}

static void check_organisation(sst_checker *checker, const sst_prim *root)
{
    report_visible_stores(checker, root, false);
    if (!layout_of(checker).prop) {
        return;
    }

    for (const sst_prim *prim = sst_scene_walk(root, root); prim;
         prim = sst_scene_walk(prim, root)) {
        if (sst_prim_is(prim, "Material") && !is_from_looks(prim) &&
            !sst_prim_has_api(prim, "PhysicsMaterialAPI")) {
            sst_fault(checker, prim, NULL, "the material is not under a Looks scope");
        }

        const char *mark = name_mark_of(prim);
        if (!strstr(prim->path->name, mark)) {
            sst_fault(checker, prim, NULL, "names in %s should have \"%s\" in them",
                      prim->parent->path->name, mark);
        }
    }
}

// The layer of instances is not checked, since the robot layout keeps its colliders there.
static void check_physics_apart(sst_checker *checker, const sst_prim *root)
{
    (void)root;
    const char *name = name_of(checker, checker->layer);
    if (!sst_is_one_of(name, "base geometries materials") && !sst_ends_with(name, "_base") &&
        !sst_ends_with(name, "_meshes")) {
        return;
    }

    for (const sst_spec *spec = checker->layer->root; spec; spec = sst_spec_walk(spec)) {
        if (spec->kind == SST_SPEC_PRIM && sst_spec_has_physics(spec)) {
            sst_fault_at(checker, sst_layer_at(checker->layer, spec->offset),
                         sst_check_spec_path(checker, spec),
                         "physics is authored in this layer, and belongs in the physics layer");
            return;
        }
    }
}

static void check_relative_paths(sst_checker *checker, const sst_asset_use *use)
{
    if (sst_is_arc_key(use->key) && (*use->path == '/' || strchr(use->path, ':'))) {
        sst_fault_at_use(checker, use, "@%s@ is not a relative path", use->path);
    }
}

static void check_headers(sst_checker *checker, const sst_prim *root)
{
    const sst_layer *layer = checker->layer;
    if (layer != root->stage->root_layer) {
        if (!sst_layer_default_path(layer)) {
            sst_fault_at(checker, sst_layer_at(layer, 0), NULL, "the layer has no defaultPrim");
        }
        return;
    }

    if (sst_check_up_axis(checker) != 'Z') {
        sst_fault_at(checker, sst_layer_metadata_at(layer, "upAxis"), NULL,
                     "upAxis should be \"Z\"");
    }
    if (checker->units.metres != 1) {
        sst_fault_at(checker, sst_layer_metadata_at(layer, "metersPerUnit"), NULL,
                     "metersPerUnit should be 1");
    }
}

static const char hint[] =
    "`simstage convert FILE --layout isaac-robot -o NEW/FILE`, or isaac-prop, writes a copy that "
    "complies.";

static const sst_check_rule rules[] = {
    {{"isaac/ISA.001", SST_ERROR, hint},
     "What NVIDIA's validator fails: the default prim, its kind, the set of layers, the arc to the "
     "base, visible stores.",
     .check = check_as_validator,
     .scope = SST_ON_STAGE},
    {{"isaac/ISA.001-organisation", SST_WARNING, hint},
     "Materials outside Looks, and stores without their `_obj` and `_trans` names.",
     .check = check_organisation,
     .scope = SST_ON_STAGE},
    {{"isaac/ISA.001-physics", SST_WARNING, hint},
     "Physics in a layer of geometry or materials.",
     .check = check_physics_apart,
     .scope = SST_ON_LAYER},
    {{"isaac/ISA.001-paths", SST_WARNING, hint},
     "An arc with an absolute path.",
     .scope = SST_ON_ASSET,
     .check_asset = check_relative_paths},
    {{"isaac/ISA.001-metadata", SST_WARNING, hint},
     "Y up, units other than metres, or a layer with no default prim.",
     .check = check_headers,
     .scope = SST_ON_LAYER}};

const sst_rule_table sst_isaac_rules = SST_RULE_TABLE("Isaac Sim", SST_PROFILE_ISAAC, rules);
