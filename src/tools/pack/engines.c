// Layers of overs that hold what only one engine reads, worked out from the plain layer.
#include "tools/pack/pack.h"
#include "usd/layer/list_op.h"

#define CONTACT_OFFSET 0.0005 // m
#define NEWTON_SWING 170      // Degrees: Newton locks an axis that has no limits.

// Newton's explicit springs are stable in steps of 1 ms if omega * step is at most 0.3 rad. With
// omega^2 = k / I, that asks for an inertia I of at least k * NEWTON_TIME^2.
#define NEWTON_TIME (0.001 / 0.3)

const char *const sst_pack_engine_endings[] = {"_physx.usda", "_newton.usda"};

typedef struct {
    const sst_layer *base;
    sst_layer *layer;
    sst_map stiffest; // For a body's spec, the bits of its stiffest drive, per radian.
} engine_overs;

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

// The over for a spec of the base layer. It is made, with its ancestors, if it is new.
static sst_draft over(const engine_overs *overs, const sst_spec *model)
{
    if (!model->parent) {
        return (sst_draft){overs->layer, overs->layer->root};
    }
    sst_spec *parent = over(overs, model->parent).spec;
    sst_spec *spec = sst_spec_find(parent, sst_family_of(model->kind), model->name);
    return (sst_draft){overs->layer,
                       spec ? spec : sst_spec_add(overs->layer, parent, model->kind, model->name)};
}

static sst_value field_of(const engine_overs *overs, const sst_spec *prim, const char *property,
                          sst_name key)
{
    const sst_spec *spec =
        sst_spec_find(prim, SST_PROPERTIES, sst_name_of(overs->base->context, property));
    return spec ? sst_spec_get(spec, key) : (sst_value){0};
}

bool sst_pack_is_asset_collider(const sst_spec *spec)
{
    const sst_spec *above = spec->parent->parent;
    bool is_ground = above && !above->parent && sst_equal(spec->name, "Ground");
    return !is_ground && sst_pack_applies(spec, "PhysicsCollisionAPI");
}

static void tune_for_physx(engine_overs *overs, const sst_spec *spec)
{
    if (sst_pack_applies(spec, "PhysicsRigidBodyAPI")) {
        sst_draft body = over(overs, spec);
        sst_draft_schema(body, "PhysxRigidBodyAPI");
        sst_draft_real(body, "int", "physxRigidBody:solverPositionIterationCount", 32);
        sst_draft_real(body, "int", "physxRigidBody:solverVelocityIterationCount", 4);
        sst_draft_real(body, "float", "physxRigidBody:maxDepenetrationVelocity", 1);
        sst_draft_real(body, "bool", "physxRigidBody:enableCCD", false);
    }

    if (sst_pack_is_asset_collider(spec)) {
        sst_draft collider = over(overs, spec);
        sst_draft_schema(collider, "PhysxCollisionAPI");
        sst_draft_real(collider, "float", "physxCollision:contactOffset", CONTACT_OFFSET);
        sst_draft_real(collider, "float", "physxCollision:restOffset", 0);
    }
}

// Adds k * NEWTON_TIME^2 to the inertia of one body of a joint, if k is its stiffest drive yet.
static void raise_inertia(engine_overs *overs, const sst_spec *joint, const char *side,
                          double stiffness)
{
    const sst_list_op *targets =
        sst_value_list_op(field_of(overs, joint, side, sst_key_targetPaths), SST_TYPE_PATH);
    if (!targets || !targets->lists[SST_EXPLICIT].count) {
        return;
    }
    const sst_path *const *paths = targets->lists[SST_EXPLICIT].items;
    const sst_spec *body = sst_layer_find(overs->base, paths[0]);
    if (!body) {
        return;
    }

    sst_value inertia = field_of(overs, body, "physics:diagonalInertia", sst_key_default);
    uint64_t bits; // The bits of positive doubles are in the same order as the numbers.
    memcpy(&bits, &stiffness, sizeof bits);
    if (sst_value_real_count(inertia) != 3 ||
        bits <= sst_map_get(&overs->stiffest, SST_KEY(body), 0).number) {
        return;
    }

    sst_map_at(&overs->stiffest, SST_KEY(body), 0)->number = bits;
    double moments[3];
    sst_value_to_reals(inertia, moments);
    for (int i = 0; i < 3; i++) {
        moments[i] += stiffness * NEWTON_TIME * NEWTON_TIME;
    }
    sst_draft_reals(over(overs, body), "float3", "physics:diagonalInertia", moments, 1);
}

static void tune_for_newton(engine_overs *overs, const sst_spec *spec)
{
#define AXIS(name)                                                                                 \
    {"drive:" name ":physics:stiffness", "PhysicsLimitAPI:" name, "limit:" name ":physics:low",    \
     "limit:" name ":physics:high"}
    static const struct {
        const char *stiffness, *schema, *low, *high;
    } axes[] = {AXIS("rotX"), AXIS("rotY"), AXIS("rotZ")};

    if (sst_pack_is_asset_collider(spec)) {
        sst_draft gap = sst_draft_reals(over(overs, spec), "float", "newton:contactGap",
                                        (double[]){CONTACT_OFFSET}, 1);
        gap.spec->custom = true;
    }
    if (!spec->type_name || !sst_equal(spec->type_name, "PhysicsJoint")) {
        return;
    }

    // Give each free axis a limit, and find the stiffest drive.
    double stiffest = 0;
    sst_draft joint = over(overs, spec);
    for (size_t i = 0; i < SST_COUNT(axes); i++) {
        double stiffness =
            sst_value_real(field_of(overs, spec, axes[i].stiffness, sst_key_default), 0);
        stiffest = sst_most(stiffest, stiffness / SST_DEGREE);
        if (!sst_pack_applies(spec, axes[i].schema)) {
            sst_draft_schema(joint, axes[i].schema);
            sst_draft_real(joint, "float", axes[i].low, -NEWTON_SWING);
            sst_draft_real(joint, "float", axes[i].high, NEWTON_SWING);
        }
    }
    raise_inertia(overs, spec, "physics:body0", stiffest);
    raise_inertia(overs, spec, "physics:body1", stiffest);
}

static void add_overs(engine_overs *overs, const sst_spec *spec, sst_pack_engine engine)
{
    if (spec->kind == SST_SPEC_PRIM && engine == SST_PACK_PHYSX) {
        tune_for_physx(overs, spec);
    } else if (spec->kind == SST_SPEC_PRIM) {
        tune_for_newton(overs, spec);
    }

    for (const sst_spec *child = sst_spec_first(spec, SST_CHILDREN); child; child = child->next) {
        add_overs(overs, child, engine);
    }
    for (const sst_spec *child = sst_spec_first(spec, SST_VARIANT_SETS); child;
         child = child->next) {
        add_overs(overs, child, engine);
    }
}

sst_layer *sst_pack_engine_layer(const sst_layer *base, sst_pack_engine engine)
{
    const char *file = base->source.name;
    sst_arena arena = {0};
    const char *name = sst_arena_format(&arena, "%.*s%s", (int)(strrchr(file, '.') - file), file,
                                        sst_pack_engine_endings[engine]);
    engine_overs overs = {.base = base, .layer = sst_layer_create(base->context, name)};

    // Units and the like are read from the root layer alone, so they are repeated here.
    for (const sst_field *field = base->root->fields; field; field = field->next) {
        sst_spec_set(overs.layer, overs.layer->root, field->key, field->value);
    }
    sst_draft_sublayer(overs.layer, sst_arena_format(&arena, "./%s", file));

    add_overs(&overs, base->root, engine);
    sst_map_free(&overs.stiffest);
    sst_arena_free(&arena);
    return overs.layer;
}
