// SimReady's rigid bodies, and what only a prop needs.
#include "tools/check/checker.h"

static const char body_api[] = "PhysicsRigidBodyAPI";
static const char collider_api[] = "PhysicsCollisionAPI";

static void check_has_body(sst_checker *checker, const sst_prim *root)
{
    if (!sst_prim_below(root, body_api)) {
        sst_fault(checker, root, NULL, "the asset has no rigid body");
    }
}

static void check_body_is_xformable(sst_checker *checker, const sst_prim *prim)
{
    if (!sst_prim_is(prim, "Xformable")) {
        sst_fault(checker, prim, NULL, "the body is not Xformable");
    }
}

static void check_body_in_instance(sst_checker *checker, const sst_prim *prim)
{
    if (sst_is_in_instance(prim) && sst_check_flag(checker, prim, "physics:rigidBodyEnabled")) {
        sst_fault(checker, prim, NULL, "the body is inside an instance");
    }
}

static void check_mass(sst_checker *checker, const sst_prim *body)
{
    // Count the body's own colliders, without those of the bodies inside it.
    size_t colliders = 0;
    size_t with_mass = 0;
    for (const sst_prim *prim = body; prim;) {
        bool own = prim->in_scene && (prim == body || !sst_prim_has_api(prim, body_api));
        if (own && sst_prim_has_api(prim, collider_api)) {
            colliders++;
            with_mass += sst_prim_has_value(prim, "physics:mass");
        }
        prim = sst_prim_walk(prim, body, own);
    }

    if (!sst_prim_has_value(body, "physics:mass") && (!colliders || with_mass < colliders)) {
        sst_fault(checker, body, NULL,
                  "physics:mass is neither on the body nor on all its colliders");
    }
}

static void check_body_sheared(sst_checker *checker, const sst_prim *prim)
{
    if (sst_is_sheared(sst_check_world(checker, prim).linear)) {
        sst_fault(checker, prim, NULL, "the body's world transform has shear");
    }
}

static void check_hidden_collider(sst_checker *checker, const sst_prim *prim)
{
    if (sst_check_inherits(checker, prim, "visibility", "invisible") &&
        !sst_check_inherits(checker, prim, "purpose", "guide")) {
        sst_fault(checker, prim, NULL,
                  "the collider is invisible, and its purpose is not \"guide\"");
    }
}

static void check_collider_shape(sst_checker *checker, const sst_prim *prim)
{
    if (!sst_prim_is(prim, "Gprim")) {
        sst_fault(checker, prim, NULL, "PhysicsCollisionAPI is on a prim that is no Gprim");
    }
}

static void check_mesh_collider(sst_checker *checker, const sst_prim *prim)
{
    if (!sst_prim_is(prim, "Mesh") || !sst_prim_has_api(prim, collider_api)) {
        sst_fault(checker, prim, NULL,
                  "PhysicsMeshCollisionAPI is on a prim that is no mesh collider");
    }
}

static void check_own_scale(sst_checker *checker, const sst_prim *prim)
{
    if (!sst_is_round(prim)) {
        return;
    }
    sst_check_numbers scale = sst_check_reals(checker, prim, "xformOp:scale");
    if (scale.count == 3 && !sst_scales_evenly(sst_mat3_diagonal(sst_check_vector_at(scale, 0)))) {
        sst_fault(checker, prim, "xformOp:scale", "the %s collider's own scale is not uniform",
                  prim->type_name);
    }
}

static void check_world_scale(sst_checker *checker, const sst_prim *prim)
{
    if (sst_is_round(prim) && !sst_scales_evenly(sst_check_world(checker, prim).linear)) {
        sst_fault(checker, prim, NULL, "the %s collider is not scaled uniformly", prim->type_name);
    }
}

static const sst_check_rule body_rules[] = {
    {{"simready/RB.001", SST_ERROR, "Apply PhysicsRigidBodyAPI to what moves."},
     "An asset with no body.",
     .check = check_has_body,
     .scope = SST_ON_STAGE},
    {{"simready/RB.003", SST_ERROR, "Make it an Xform."},
     "A body that has no transform.",
     .check = check_body_is_xformable,
     .schema = body_api},
    {{"simready/RB.005", SST_ERROR, "Instance only the body's shapes."},
     "An enabled body inside an instance.",
     .check = check_body_in_instance,
     .schema = body_api},
    {{"simready/RB.007", SST_ERROR, "Apply PhysicsMassAPI, and author physics:mass."},
     "A body with no stated mass.",
     .check = check_mass,
     .schema = body_api},
    {{"simready/RB.009", SST_ERROR, "Scale the shapes, and not the prims above the body."},
     "A sheared body.",
     .check = check_body_sheared,
     .schema = body_api},
    {{"simready/RB.010", SST_WARNING, "Author uniform token purpose = \"guide\"."},
     "An invisible collider that is no guide.",
     .check = check_hidden_collider,
     .schema = collider_api},
    {{"simready/RB.COL.001", SST_ERROR, "Apply it to each shape instead."},
     "A collider that is no shape.",
     .check = check_collider_shape,
     .schema = collider_api},
    {{"simready/RB.COL.002", SST_ERROR, "Apply it only to a Mesh that has PhysicsCollisionAPI."},
     "A mesh approximation on something else.",
     .check = check_mesh_collider,
     .schema = "PhysicsMeshCollisionAPI"},
    {{"simready/RB.COL.003", SST_ERROR, "Set its radius and height instead."},
     "A round collider with an uneven scale op.",
     .check = check_own_scale,
     .schema = collider_api},
    {{"simready/RB.COL.004", SST_ERROR, "Scale it and its ancestors evenly."},
     "A round collider with an uneven world scale.",
     .check = check_world_scale,
     .schema = collider_api}};

const sst_rule_table sst_simready_body_rules =
    SST_RULE_TABLE("SimReady: rigid bodies", SST_PROFILE_PROP | SST_PROFILE_ROBOT, body_rules);

static void check_undefined_over(sst_checker *checker, const sst_prim *parent)
{
    for (const sst_prim *child = parent->first_child; child && !checker->now.broken;
         child = child->next) {
        if (child->specifier == SST_OVER && child->active) {
            sst_fault(checker, child, NULL, "nothing defines this over");
        }
    }
}

static void check_physics_materials(sst_checker *checker, const sst_prim *root)
{
    sst_bindings bindings = {.purpose = "physics"};
    for (const sst_prim *prim = root; prim; prim = sst_scene_walk(prim, root)) {
        if (sst_prim_has_api(prim, collider_api)) {
            const sst_prim *material = sst_bound_material(&bindings, prim);
            if (!material || !sst_prim_has_api(material, "PhysicsMaterialAPI")) {
                sst_fault(checker, prim, NULL, "the collider has no physics material");
            }
        }
    }
    sst_bindings_free(&bindings);
}

static const sst_check_rule prop_rules[] = {
    {{"simready/HI.010", SST_ERROR, "Make it a def, or remove it."},
     "An over that nothing defines.",
     .check = check_undefined_over},
    {{"simready/PMT.001", SST_WARNING,
      "Bind a Material with PhysicsMaterialAPI through material:binding:physics."},
     "A collider with no physics material, which grasping needs.",
     .check = check_physics_materials,
     .scope = SST_ON_SCENE}};

const sst_rule_table sst_simready_prop_rules =
    SST_RULE_TABLE("SimReady: props", SST_PROFILE_PROP, prop_rules);
