// The stage as a whole: its metadata, and how its layers fit together.
#include "geometry/rules.h"
#include "tools/check/checker.h"
#include "usd/layer/list_op.h"
#include "usd/layer/rules.h"
#include "usd/stage/assets/assets.h"
#include "usd/stage/compose/stack.h"

#define SAME_UNITS 1e-4 // Units that differ by less than this fraction count as the same.

static void check_default_prim(sst_checker *checker, const sst_prim *root)
{
    sst_location where;
    const char *name = sst_value_text(sst_stage_metadata(root->stage, "defaultPrim", &where));
    if (sst_check_default_prim(checker) || (name && checker->now.broken)) {
        return;
    }

    sst_suggestion nearest = {.wanted = name ? name : ""};
    const sst_prim *sole = NULL;
    size_t count = 0;
    for (const sst_prim *child = root->first_child; child; child = child->next) {
        sst_suggest(&nearest, child->path->name);
        if (child->in_scene && !sst_is_kit_viewport(root->stage, child->path)) {
            count++;
            sole = child;
        }
    }

    if (name) {
        sst_fault_at(checker, where, NULL, "defaultPrim is \"%s\", and there is no such prim%s",
                     name, sst_suggestion_text(&nearest).text);
        return;
    }

    sst_fault_at(checker, where, NULL,
                 "there is no defaultPrim, so a plain reference gets nothing");
    if (count == 1) {
        sst_offer(checker, root, NULL, SST_CURE_ADD_METADATA,
                  SST_SAY(checker, "defaultPrim = \"%s\"", sole->path->name));
    }
}

static void check_stage_meters_per_unit_missing(sst_checker *checker, const sst_prim *root)
{
    if (!sst_stage_metadata(root->stage, "metersPerUnit", NULL).type) {
        sst_fault(checker, root, NULL, "there is no metersPerUnit, so a unit is a centimetre");
    }
}

static void check_stage_up_axis_missing(sst_checker *checker, const sst_prim *root)
{
    if (!sst_stage_metadata(root->stage, "upAxis", NULL).type) {
        sst_fault(checker, root, NULL, "there is no upAxis, so Y is up");
    }
}

static void check_time_range(sst_checker *checker, const sst_prim *root)
{
    sst_location where;
    double start = sst_value_real(sst_stage_metadata(root->stage, "startTimeCode", NULL), NAN);
    double end = sst_value_real(sst_stage_metadata(root->stage, "endTimeCode", &where), NAN);
    if (end < start) {
        sst_fault_at(checker, where, NULL, "endTimeCode %g is before startTimeCode %g", end, start);
    }
}

// The first opinion after `previous` that a prim's own reference or payload leads to, one for each
// arc. NULL starts and ends the walk.
static const sst_opinion *next_arc(const sst_prim *prim, const sst_opinion *previous)
{
    for (const sst_opinion *opinion = previous ? previous + 1 : prim->opinions;
         opinion < prim->opinions + prim->opinion_count; opinion++) {
        const sst_route *route = opinion->route;
        if (route && (route->kind == SST_ARC_REFERENCE || route->kind == SST_ARC_PAYLOAD) &&
            !(previous && previous->route == route) && route->target &&
            (opinion->spec->kind != SST_SPEC_PRIM || opinion->spec->name == route->target->name) &&
            sst_spec_path(prim->stage->context, opinion->spec) == route->target) {
            return opinion;
        }
    }
    return NULL;
}

// The root layer of the nearest layer stack around an arc that states `key`; else the stage's.
static const sst_layer *outer_root_layer(const sst_prim *prim, const sst_opinion *arc,
                                         const char *key)
{
    for (const sst_route *outer = arc->route->outer; outer; outer = outer->outer) {
        for (const sst_opinion *opinion = prim->opinions; opinion < arc; opinion++) {
            if (opinion->route == outer && sst_layer_metadata(opinion->stack->root, key).type) {
                return opinion->stack->root;
            }
        }
    }
    return prim->stage->root_layer;
}

// Only a prim that can move and holds geometry can have the wrong size, or lie on its side.
static bool is_placed(const sst_prim *prim)
{
    return sst_prim_is(prim, "Xformable") && sst_prim_below(prim, "Gprim");
}

static void check_reference_units(sst_checker *checker, const sst_prim *prim)
{
    static const char key[] = "metersPerUnit";
    for (const sst_opinion *arc = next_arc(prim, NULL); arc; arc = next_arc(prim, arc)) {
        double inner = sst_value_real(sst_layer_metadata(arc->stack->root, key), NAN);
        double outer =
            sst_value_real(sst_layer_metadata(outer_root_layer(prim, arc, key), key), 0.01);
        double ratio = inner / outer;
        if (!(ratio > 0 && isfinite(ratio)) || fabs(ratio - 1) < SAME_UNITS || !is_placed(prim)) {
            continue;
        }

        // A correction may stand on any ancestor, and the asset may be scaled on purpose as well.
        // So the asset is at fault where, on a scale of logarithms, its world scale misses the
        // wanted one by over half of the ratio, and applying the ratio would leave it no farther
        // off.
        double wanted = inner / checker->units.metres;
        double scale = cbrt(fabs(sst_determinant(sst_check_world(checker, prim).linear)));
        double misfit = fabs(log(scale / wanted));
        if (misfit > fabs(log(ratio)) / 2 && misfit >= fabs(log(scale * ratio / wanted))) {
            sst_fault_at(checker, arc->route->where, sst_prim_path(prim),
                         "the asset has metersPerUnit %g and this stage %g, and nothing scales it "
                         "by %g",
                         inner, outer, ratio);
        }
    }
}

static void check_reference_up_axis(sst_checker *checker, const sst_prim *prim)
{
    for (const sst_opinion *arc = next_arc(prim, NULL); arc; arc = next_arc(prim, arc)) {
        const char *inner = sst_value_text(sst_layer_metadata(arc->stack->root, "upAxis"));
        const char *outer =
            sst_value_text(sst_layer_metadata(outer_root_layer(prim, arc, "upAxis"), "upAxis"));
        if (!outer) {
            outer = "Y";
        }
        if (!inner || sst_equal(inner, outer) || !is_placed(prim)) {
            continue;
        }

        // Kit has added its own correction, so any further turn is the author's choice.
        if (sst_prim_has_value(prim, "xformOp:rotateX:unitsResolve")) {
            continue;
        }

        // Nothing turns the asset if the outer up axis, carried by the prim, still points up.
        sst_vec3 outer_up = sst_axis(*outer == 'Z' ? 2 : 1);
        sst_vec3 turned = sst_unit(sst_mat3_apply(sst_check_world(checker, prim).linear, outer_up));
        if (sst_component(turned, checker->units.up) > 0.999) {
            sst_fault_at(checker, arc->route->where, sst_prim_path(prim),
                         "the asset has upAxis %s and this stage %s, and nothing turns it, so it "
                         "lies on its side",
                         inner, outer);
        }
    }
}

static void check_sublayer_units(sst_checker *checker, const sst_prim *root)
{
    const sst_layer_stack *stack = root->opinions[0].stack;
    for (size_t i = 0; i < stack->count; i++) {
        const sst_layer *layer = stack->layers[i].layer;
        double metres = sst_value_real(sst_layer_metadata(layer, "metersPerUnit"), NAN);
        const char *up = sst_value_text(sst_layer_metadata(layer, "upAxis"));
        if (layer == root->stage->root_layer) {
            continue;
        }

        if (fabs(metres / checker->units.metres - 1) > SAME_UNITS) {
            sst_fault_at(checker, sst_layer_metadata_at(layer, "metersPerUnit"), NULL,
                         "this sublayer has metersPerUnit %g, but the root layer's %g is used",
                         metres, checker->units.metres);
        }
        if (up && *up != sst_check_up_axis(checker)) {
            sst_fault_at(checker, sst_layer_metadata_at(layer, "upAxis"), NULL,
                         "this sublayer has upAxis %s, but the root layer's %c is used", up,
                         sst_check_up_axis(checker));
        }
    }
}

// Whether an over changes something and defines nothing. An over with defined prims in it is the
// usual way to keep prototypes out of the scene.
static bool is_stray(const sst_prim *prim)
{
    bool says_something = false;
    for (const sst_prim *below = prim; below; below = sst_prim_walk(below, prim, true)) {
        if (below->specifier != SST_OVER || !below->active) {
            return false;
        }
        for (sst_cursor at = sst_cursor_at(below, NULL); sst_cursor_next(&at);) {
            says_something |= sst_spec_first(at.spec, SST_PROPERTIES) ||
                              sst_spec_field(at.spec, sst_key_apiSchemas);
        }
    }
    return says_something;
}

static bool has_variants(const sst_prim *prim)
{
    for (; prim; prim = prim->parent) {
        for (sst_cursor at = sst_cursor_at(prim, NULL); sst_cursor_next(&at);) {
            if (sst_spec_first(at.spec, SST_VARIANT_SETS)) {
                return true;
            }
        }
    }
    return false;
}

static void check_stray_over(sst_checker *checker, const sst_prim *parent)
{
    for (const sst_prim *child = parent->first_child; child && !checker->now.broken;
         child = child->next) {
        // Another variant may define the prim that the over changes.
        if (child->specifier != SST_OVER || !child->active || has_variants(parent) ||
            sst_is_kit_viewport(parent->stage, child->path)) {
            continue;
        }

        sst_verdict_lacks(checker->verdict, "def", sst_prim_path(child));
        if (!is_stray(child)) {
            continue;
        }

        sst_suggestion nearest = {.wanted = child->path->name};
        for (const sst_prim *other = parent->first_child; other; other = other->next) {
            if (other->in_scene) {
                sst_suggest(&nearest, other->path->name);
            }
        }
        sst_fault(checker, child, NULL, "nothing defines the prim that this over changes%s",
                  sst_suggestion_text(&nearest).text);
    }
}

void sst_check_note_lacks(sst_checker *checker)
{
    const sst_stage *stage = checker->now.stage;
    static const char *const units[] = {"metersPerUnit", "upAxis"};
    for (size_t i = 0; i < SST_COUNT(units); i++) {
        if (!sst_stage_metadata(stage, units[i], NULL).type) {
            sst_verdict_lacks(checker->verdict, units[i], "/");
        }
    }

    const sst_prim *top = sst_check_default_prim(checker);
    if (!top) {
        sst_verdict_lacks(checker->verdict, "defaultPrim", "/");
    }

    for (const sst_prim *child = stage->root->first_child; child; child = child->next) {
        if (child->specifier == SST_OVER && (child == top || is_stray(child)) &&
            !sst_is_kit_viewport(stage, child->path)) {
            sst_verdict_lacks(checker->verdict, "def", sst_prim_path(child));
        }
    }

    const char *file = sst_assets_origin(stage->assets, stage->root_layer)->path;
    if (sst_needs_entry_layer(file, checker->settings->profiles)) {
        sst_verdict_lacks(checker->verdict, "entry layer", "/");
    }
}

static void check_dangling_target(sst_checker *checker, const sst_prim *prim)
{
    const char *name = checker->property;
    bool relationship = checker->spec->kind == SST_SPEC_RELATIONSHIP;

    // Joints, collision groups and bindings have rules of their own.
    if (!(relationship || sst_property_port(name, NULL)) || checker->now.broken ||
        sst_starts_with(name, "physics:") || sst_starts_with(name, "material:binding") ||
        sst_prim_is(prim, "PhysicsCollisionGroup")) {
        return;
    }

    sst_paths targets = sst_check_targets(checker, prim, name);
    for (size_t i = 0; i < targets.count; i++) {
        const sst_path *target = targets.items[i];
        if (sst_check_is_absent(checker, target) && !sst_is_kit_viewport(prim->stage, target) &&
            !sst_is_physics_switched_off(prim->stage, target)) {
            sst_fault_if_absent(checker, prim, name, target);
        }
    }
}

static void check_spawnable_off_default_prim(sst_checker *checker, const sst_prim *prim)
{
    if (!sst_check_flag(checker, prim, checker->property)) {
        return;
    }

    // A referenced asset rightly has the attribute on its own default prim.
    sst_cursor at = sst_check_source(prim, checker->property);
    const sst_path *path = sst_path_without_variants(
        checker->context, sst_spec_path(checker->context, at.spec->parent));
    const sst_path *wanted = sst_layer_default_path(at.opinion->stack->root);
    if (path != wanted && prim != sst_check_default_prim(checker)) {
        sst_fault(checker, prim, checker->property,
                  "the catalog reads lunco:spawnable on the default prim alone%s",
                  wanted ? SST_SAY(checker, ", which is <%s>", sst_check_path(checker, wanted))
                         : "");
    }
}

static const sst_check_rule rules[] = {
    {{.severity = SST_ERROR},
     "A statement with no line end or semicolon after it.",
     .adopts = &sst_rule_missing_separator,
     .fixable = true},
    {{.severity = SST_WARNING},
     "A byte order mark, which OpenUSD refuses.",
     .adopts = &sst_rule_byte_order_mark,
     .fixable = true},
    {{"usd/default-prim", SST_ERROR,
      "Name a root prim in the layer's header: defaultPrim = \"World\"."},
     "A stage with no default prim.",
     .check = check_default_prim,
     .scope = SST_ON_STAGE,
     .fixable = true},
    {{"usd/stage-meters-per-unit-missing", SST_ERROR,
      "State it in the layer's header: metersPerUnit = 1 for metres."},
     "A stage that does not state its unit of length.",
     .check = check_stage_meters_per_unit_missing,
     .scope = SST_ON_STAGE},
    {{"usd/stage-up-axis-missing", SST_ERROR, "State it in the layer's header: upAxis = \"Z\"."},
     "A stage that does not state its up axis.",
     .check = check_stage_up_axis_missing,
     .scope = SST_ON_STAGE},
    {{.severity = SST_ERROR},
     "A unit, up axis or rate of time codes that is impossible.",
     .adopts = &sst_rule_stage_units},
    {{"usd/time-range", SST_WARNING, "Make startTimeCode the earlier of the two."},
     "A stage that ends before it starts.",
     .check = check_time_range,
     .scope = SST_ON_STAGE},
    {{"usd/reference-units", SST_WARNING,
      "USD converts nothing. Add an xformOp:scale of that ratio, or save the asset in these "
      "units."},
     "A reference or payload to an asset in other units, with no scale to correct it.",
     .check = check_reference_units},
    {{"usd/reference-up-axis", SST_WARNING,
      "USD converts nothing. Add xformOp:rotateX: 90 from Y up to Z up, or -90 the other way."},
     "A reference or payload to an asset with the other up axis, with no turn to correct it.",
     .check = check_reference_up_axis},
    {{"usd/sublayer-units", SST_WARNING,
      "Only the root layer's header counts. Make the two agree, or use a corrected reference."},
     "A sublayer in other units, or with the other up axis.",
     .check = check_sublayer_units,
     .scope = SST_ON_STAGE},
    {{"usd/stray-over", SST_WARNING, "Correct its name, make it a def, or remove it."},
     "An over of a prim that nothing defines.",
     .check = check_stray_over},
    {{"usd/dangling-target", SST_WARNING, "Point it at a prim that exists, or remove it."},
     "A relationship or connection to a prim that is not there.",
     .check = check_dangling_target,
     .scope = SST_ON_PROPERTY},
    {{"usd/spawnable-off-default-prim", SST_WARNING,
      "Move it to the default prim, or put this prim in a file of its own."},
     "`lunco:spawnable` anywhere but on a file's default prim.",
     .check = check_spawnable_off_default_prim,
     .scope = SST_ON_PROPERTY,
     .prefix = "lunco:spawnable"}};

const sst_rule_table sst_stage_rules = SST_RULE_TABLE("Stages and layers", 0, rules);
