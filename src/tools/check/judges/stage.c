// The stage as a whole: its metadata, and how its layers fit together.
#include "geometry/rules.h"
#include "tools/check/checker.h"
#include "usd/layer/list_op.h"
#include "usd/layer/rules.h"
#include "usd/stage/compose/stack.h"

static void default_prim(sst_checker *checker, const sst_prim *root)
{
    sst_location where;
    const char *name = sst_value_text(sst_stage_metadata(root->stage, "defaultPrim", &where));
    if (sst_check_default_prim(checker) || (name && checker->now.broken)) {
        return;
    }

    sst_suggestion nearest = {.wanted = name ? name : ""};
    const sst_prim *sole = NULL;
    size_t count = 0;
    for (const sst_prim *it = root->first_child; it; it = it->next) {
        sst_suggest(&nearest, it->path->name);
        count += it->in_scene;
        sole = it->in_scene ? it : sole;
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

static void metres_stated(sst_checker *checker, const sst_prim *root)
{
    if (!sst_stage_metadata(root->stage, "metersPerUnit", NULL).type) {
        sst_fault(checker, root, NULL, "there is no metersPerUnit, so a unit is a centimetre");
    }
}

static void up_stated(sst_checker *checker, const sst_prim *root)
{
    if (!sst_stage_metadata(root->stage, "upAxis", NULL).type) {
        sst_fault(checker, root, NULL, "there is no upAxis, so Y is up");
    }
}

static void time_range(sst_checker *checker, const sst_prim *root)
{
    sst_location where;
    double start = sst_value_real(sst_stage_metadata(root->stage, "startTimeCode", NULL), NAN);
    double end = sst_value_real(sst_stage_metadata(root->stage, "endTimeCode", &where), NAN);
    if (end < start) {
        sst_fault_at(checker, where, NULL, "endTimeCode %g is before startTimeCode %g", end, start);
    }
}

// Visits, for each reference or payload that a prim has itself, the layer that it leads to.
static const sst_opinion *next_arc(const sst_prim *prim, const sst_opinion *previous)
{
    for (const sst_opinion *it = previous ? previous + 1 : prim->opinions;
         it < prim->opinions + prim->opinion_count; it++) {
        const sst_route *route = it->route;
        if (route && (route->kind == SST_ARC_REFERENCE || route->kind == SST_ARC_PAYLOAD) &&
            !(previous && previous->route == route) && route->target &&
            (it->spec->kind != SST_SPEC_PRIM || it->spec->name == route->target->name) &&
            sst_spec_path(prim->stage->context, it->spec) == route->target) {
            return it;
        }
    }
    return NULL;
}

// The root layer of the nearest stack around an arc's that states `key`; else the stage's.
static const sst_layer *host_of(const sst_prim *prim, const sst_opinion *arc, const char *key)
{
    for (const sst_route *outer = arc->route->outer; outer; outer = outer->outer) {
        for (const sst_opinion *it = prim->opinions; it < arc; it++) {
            if (it->route == outer && sst_layer_metadata(it->stack->root, key).type) {
                return it->stack->root;
            }
        }
    }
    return prim->stage->root_layer;
}

// Only what has a size can have the wrong one.
static bool is_placed(const sst_prim *prim)
{
    return sst_prim_is(prim, "Xformable") && sst_prim_below(prim, "Gprim");
}

static void arc_units(sst_checker *checker, const sst_prim *prim)
{
    static const char key[] = "metersPerUnit";
    for (const sst_opinion *it = next_arc(prim, NULL); it; it = next_arc(prim, it)) {
        double inner = sst_value_real(sst_layer_metadata(it->stack->root, key), NAN);
        double outer = sst_value_real(sst_layer_metadata(host_of(prim, it, key), key), 0.01);
        double ratio = inner / outer;
        if (!(ratio > 0 && isfinite(ratio)) || fabs(ratio - 1) < 1e-4 || !is_placed(prim)) {
            continue;
        }

        // A correction may stand on any ancestor, and the asset may be scaled on purpose as well.
        double wanted = inner / checker->units.metres;
        double scale = cbrt(fabs(sst_determinant(sst_check_world(checker, prim).linear)));
        double spare = fabs(log(scale / wanted));
        if (spare > fabs(log(ratio)) / 2 && spare >= fabs(log(scale * ratio / wanted))) {
            sst_fault_at(checker, it->route->where, sst_prim_path(prim),
                         "the asset has metersPerUnit %g and this stage %g, and nothing scales it "
                         "by %g",
                         inner, outer, ratio);
        }
    }
}

static void arc_up_axis(sst_checker *checker, const sst_prim *prim)
{
    for (const sst_opinion *it = next_arc(prim, NULL); it; it = next_arc(prim, it)) {
        const char *inner = sst_value_text(sst_layer_metadata(it->stack->root, "upAxis"));
        const char *outer =
            sst_value_text(sst_layer_metadata(host_of(prim, it, "upAxis"), "upAxis"));
        outer = outer ? outer : "Y";
        if (!inner || sst_equal(inner, outer) || !is_placed(prim)) {
            continue;
        }

        sst_vec3 host_up = sst_axis(*outer == 'Z' ? 2 : 1);
        sst_vec3 turned = sst_unit(sst_mat3_apply(sst_check_world(checker, prim).linear, host_up));
        if (sst_component(turned, checker->units.up) > 0.999) {
            sst_fault_at(checker, it->route->where, sst_prim_path(prim),
                         "the asset has upAxis %s and this stage %s, and nothing turns it, so it "
                         "lies on its side",
                         inner, outer);
        }
    }
}

static void sublayer_units(sst_checker *checker, const sst_prim *root)
{
    const sst_layer_stack *stack = root->opinions[0].stack;
    for (size_t i = 0; i < stack->count; i++) {
        const sst_layer *layer = stack->layers[i].layer;
        double metres = sst_value_real(sst_layer_metadata(layer, "metersPerUnit"), NAN);
        const char *up = sst_value_text(sst_layer_metadata(layer, "upAxis"));
        if (layer == root->stage->root_layer) {
            continue;
        }
        if (fabs(metres / checker->units.metres - 1) > 1e-4) {
            sst_fault_at(checker, sst_layer_metadata_at(layer, "metersPerUnit"), NULL,
                         "this sublayer has metersPerUnit %g, but the root layer's %g is used",
                         metres, checker->units.metres);
        }
        if (up && *up != "XYZ"[checker->units.up]) {
            sst_fault_at(checker, sst_layer_metadata_at(layer, "upAxis"), NULL,
                         "this sublayer has upAxis %s, but the root layer's %c is used", up,
                         "XYZ"[checker->units.up]);
        }
    }
}

// An over at the top of a layer is the usual way to keep a prototype out of the scene, and one
// with prims defined in it is a store of them.
static bool is_stray(const sst_prim *prim)
{
    bool says_something = false;
    for (const sst_prim *it = prim; it; it = sst_prim_walk(it, prim, true)) {
        if (it->specifier != SST_OVER || !it->active) {
            return false;
        }
        for (sst_cursor at = sst_cursor_at(it, NULL); sst_cursor_next(&at);) {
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

static void stray_overs(sst_checker *checker, const sst_prim *parent)
{
    for (const sst_prim *it = parent->first_child; it && !checker->now.broken; it = it->next) {
        // A variant may bring the prim that it speaks of.
        if (it->specifier != SST_OVER || !it->active || has_variants(parent)) {
            continue;
        }

        sst_verdict_lacks(checker->verdict, "def", sst_prim_path(it));
        if (!is_stray(it)) {
            continue;
        }
        sst_suggestion nearest = {.wanted = it->path->name};
        for (const sst_prim *other = parent->first_child; other; other = other->next) {
            if (other->in_scene) {
                sst_suggest(&nearest, other->path->name);
            }
        }
        sst_fault(checker, it, NULL, "nothing defines the prim that this over changes%s",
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

    for (const sst_prim *it = stage->root->first_child; it; it = it->next) {
        if (it->specifier == SST_OVER && (it == top || is_stray(it))) {
            sst_verdict_lacks(checker->verdict, "def", sst_prim_path(it));
        }
    }
}

static void dangling_targets(sst_checker *checker, const sst_prim *prim)
{
    const char *name = checker->property;
    bool relationship = checker->spec->kind == SST_SPEC_RELATIONSHIP;
    // Joints, collision groups and bindings have rules of their own.
    if (!(relationship || sst_property_port(name, NULL)) || checker->now.broken ||
        sst_starts_with(name, "physics:") || sst_starts_with(name, "material:binding") ||
        sst_prim_is(prim, "PhysicsCollisionGroup")) {
        return;
    }
    sst_paths targets = sst_prim_targets(prim, name, &checker->arena);
    for (size_t i = 0; i < targets.count; i++) {
        sst_fault_if_absent(checker, prim, name, targets.items[i]);
    }
}

static void spawnable_placement(sst_checker *checker, const sst_prim *prim)
{
    if (!sst_check_flag(checker, prim, checker->property)) {
        return;
    }

    // Each asset that the prim comes from has it on its own default prim.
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
     .judge = default_prim,
     .scope = SST_ON_STAGE,
     .fixable = true},
    {{"usd/stage-meters-per-unit-missing", SST_ERROR,
      "State it in the layer's header: metersPerUnit = 1 for metres."},
     "A stage that does not state its unit of length.",
     .judge = metres_stated,
     .scope = SST_ON_STAGE},
    {{"usd/stage-up-axis-missing", SST_ERROR, "State it in the layer's header: upAxis = \"Z\"."},
     "A stage that does not state its up axis.",
     .judge = up_stated,
     .scope = SST_ON_STAGE},
    {{.severity = SST_ERROR},
     "A unit, up axis or rate of time codes that is impossible.",
     .adopts = &sst_rule_stage_units},
    {{"usd/time-range", SST_WARNING, "Make startTimeCode the earlier of the two."},
     "A stage that ends before it starts.",
     .judge = time_range,
     .scope = SST_ON_STAGE},
    {{"usd/reference-units", SST_WARNING,
      "USD converts nothing. Add an xformOp:scale of that ratio, or save the asset in these "
      "units."},
     "A reference or payload to an asset in other units, with no scale to correct it.",
     .judge = arc_units},
    {{"usd/reference-up-axis", SST_WARNING,
      "USD converts nothing. Add xformOp:rotateX: 90 from Y up to Z up, or -90 the other way."},
     "A reference or payload to an asset with the other up axis, with no turn to correct it.",
     .judge = arc_up_axis},
    {{"usd/sublayer-units", SST_WARNING,
      "Only the root layer's header counts. Make the two agree, or use a corrected reference."},
     "A sublayer in other units, or with the other up axis.",
     .judge = sublayer_units,
     .scope = SST_ON_STAGE},
    {{"usd/stray-over", SST_WARNING, "Correct its name, make it a def, or remove it."},
     "An over of a prim that nothing defines.",
     .judge = stray_overs},
    {{"usd/dangling-target", SST_WARNING, "Point it at a prim that exists, or remove it."},
     "A relationship or connection to a prim that is not there.",
     .judge = dangling_targets,
     .scope = SST_ON_PROPERTY},
    {{"usd/spawnable-off-default-prim", SST_WARNING,
      "Move it to the default prim, or put this prim in a file of its own."},
     "`lunco:spawnable` anywhere but on a file's default prim.",
     .judge = spawnable_placement,
     .scope = SST_ON_PROPERTY,
     .prefix = "lunco:spawnable"}};

const sst_rule_table sst_stage_rules = SST_RULE_TABLE("Stages and layers", 0, rules);
