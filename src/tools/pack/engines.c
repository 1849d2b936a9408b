// Layers of overs that hold what only one engine reads, worked out from the plain layer.
#include "tools/pack/pack.h"
#include "usd/layer/list_op.h"

#define CONTACT_OFFSET 0.0005 // m
#define NEWTON_SWING 170      // Degrees: Newton locks an axis that has no limits.

// Newton's explicit springs are stable in steps of 1 ms if none turns by more than 0.3 rad in one.
#define NEWTON_TIME (0.001 / 0.3)

const char *const sst_pack_engine_endings[] = {"_physx.usda", "_newton.usda"};

typedef struct {
    const sst_layer *base;
    sst_layer *layer;
    sst_map stiffest; // For a body's spec, the bits of its stiffest drive, per radian.
} translation;

bool sst_pack_applies(const sst_spec *spec, const char *schema)
{
    const sst_list_op *op =
        sst_value_list_op(sst_spec_get(spec, sst_key_apiSchemas), SST_TYPE_TOKEN);
    for (size_t edit = 0; op && edit < SST_LIST_EDITS; edit++) {
        for (size_t i = 0; edit != SST_DELETE && i < op->lists[edit].count; i++) {
            if (sst_equal(((const sst_name *)op->lists[edit].items)[i], schema)) {
                return true;
            }
        }
    }
    return false;
}

// The spec that stands over one of the base, made with its ancestors where it is new.
static sst_draft over(const translation *t, const sst_spec *model)
{
    if (!model->parent) {
        return (sst_draft){t->layer, t->layer->root};
    }
    sst_spec *parent = over(t, model->parent).spec;
    sst_spec *spec = sst_spec_find(parent, sst_family_of(model->kind), model->name);
    return (sst_draft){t->layer,
                       spec ? spec : sst_spec_add(t->layer, parent, model->kind, model->name)};
}

static sst_value field_of(const translation *t, const sst_spec *prim, const char *property,
                          sst_name key)
{
    const sst_spec *spec =
        sst_spec_find(prim, SST_PROPERTIES, sst_name_of(t->base->context, property));
    return spec ? sst_spec_get(spec, key) : (sst_value){0};
}

bool sst_pack_is_asset_collider(const sst_spec *spec)
{
    const sst_spec *above = spec->parent->parent;
    bool is_ground = above && !above->parent && sst_equal(spec->name, "Ground");
    return !is_ground && sst_pack_applies(spec, "PhysicsCollisionAPI");
}

static void tune_for_physx(translation *t, const sst_spec *spec)
{
    if (sst_pack_applies(spec, "PhysicsRigidBodyAPI")) {
        sst_draft body = over(t, spec);
        sst_draft_schema(body, "PhysxRigidBodyAPI");
        sst_draft_real(body, "int", "physxRigidBody:solverPositionIterationCount", 32);
        sst_draft_real(body, "int", "physxRigidBody:solverVelocityIterationCount", 4);
        sst_draft_real(body, "float", "physxRigidBody:maxDepenetrationVelocity", 1);
        sst_draft_real(body, "bool", "physxRigidBody:enableCCD", false);
    }

    if (sst_pack_is_asset_collider(spec)) {
        sst_draft collider = over(t, spec);
        sst_draft_schema(collider, "PhysxCollisionAPI");
        sst_draft_real(collider, "float", "physxCollision:contactOffset", CONTACT_OFFSET);
        sst_draft_real(collider, "float", "physxCollision:restOffset", 0);
    }
}

static void stiffen_body(translation *t, const sst_spec *joint, const char *side, double stiffness)
{
    const sst_list_op *targets =
        sst_value_list_op(field_of(t, joint, side, sst_key_targetPaths), SST_TYPE_PATH);
    sst_items paths = targets ? targets->lists[SST_EXPLICIT] : (sst_items){0};
    const sst_spec *body =
        paths.count ? sst_layer_find(t->base, *(const sst_path *const *)paths.items) : NULL;
    sst_value inertia =
        body ? field_of(t, body, "physics:diagonalInertia", sst_key_default) : (sst_value){0};
    uint64_t bits; // Those of positive numbers are in the same order as the numbers.
    memcpy(&bits, &stiffness, sizeof bits);
    if (!body || sst_value_real_count(inertia) != 3 ||
        bits <= sst_map_get(&t->stiffest, SST_KEY(body), 0).number) {
        return;
    }

    sst_map_at(&t->stiffest, SST_KEY(body), 0)->number = bits;
    double moments[3];
    sst_value_to_reals(inertia, moments);
    for (int i = 0; i < 3; i++) {
        moments[i] += stiffness * NEWTON_TIME * NEWTON_TIME;
    }
    sst_draft_reals(over(t, body), "float3", "physics:diagonalInertia", moments, 1);
}

static void tune_for_newton(translation *t, const sst_spec *spec)
{
#define AXIS(name)                                                                                 \
    {"drive:" name ":physics:stiffness", "PhysicsLimitAPI:" name, "limit:" name ":physics:low",    \
     "limit:" name ":physics:high"}
    static const struct {
        const char *stiffness, *schema, *low, *high;
    } axes[] = {AXIS("rotX"), AXIS("rotY"), AXIS("rotZ")};
    if (sst_pack_is_asset_collider(spec)) {
        sst_draft gap = sst_draft_reals(over(t, spec), "float", "newton:contactGap",
                                        (double[]){CONTACT_OFFSET}, 1);
        gap.spec->custom = true;
    }
    if (!spec->type_name || !sst_equal(spec->type_name, "PhysicsJoint")) {
        return;
    }
    double stiffest = 0;
    sst_draft joint = over(t, spec);
    for (size_t i = 0; i < SST_COUNT(axes); i++) {
        double stiffness = sst_value_real(field_of(t, spec, axes[i].stiffness, sst_key_default), 0);
        stiffest = sst_most(stiffest, stiffness / SST_DEGREE);
        if (!sst_pack_applies(spec, axes[i].schema)) {
            sst_draft_schema(joint, axes[i].schema);
            sst_draft_real(joint, "float", axes[i].low, -NEWTON_SWING);
            sst_draft_real(joint, "float", axes[i].high, NEWTON_SWING);
        }
    }
    stiffen_body(t, spec, "physics:body0", stiffest);
    stiffen_body(t, spec, "physics:body1", stiffest);
}

static void translate(translation *t, const sst_spec *spec, sst_pack_engine engine)
{
    if (spec->kind == SST_SPEC_PRIM) {
        (engine == SST_PACK_PHYSX ? tune_for_physx : tune_for_newton)(t, spec);
    }
    for (const sst_spec *it = sst_spec_first(spec, SST_CHILDREN); it; it = it->next) {
        translate(t, it, engine);
    }
    for (const sst_spec *it = sst_spec_first(spec, SST_VARIANT_SETS); it; it = it->next) {
        translate(t, it, engine);
    }
}

sst_layer *sst_pack_engine_layer(const sst_layer *base, sst_pack_engine engine)
{
    const char *file = base->source.name;
    sst_arena arena = {0};
    const char *name = sst_arena_format(&arena, "%.*s%s", (int)(strrchr(file, '.') - file), file,
                                        sst_pack_engine_endings[engine]);
    translation t = {.base = base, .layer = sst_layer_create(base->context, name)};
    for (const sst_field *it = base->root->fields; it; it = it->next) {
        sst_spec_set(t.layer, t.layer->root, it->key, it->value); // Only a root layer's count.
    }
    sst_draft_sublayer(t.layer, sst_arena_format(&arena, "./%s", file));
    translate(&t, base->root, engine);
    sst_map_free(&t.stiffest);
    sst_arena_free(&arena);
    return t.layer;
}
