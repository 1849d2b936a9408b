// What LunCoSim's simulation ignores, approximates or refuses.
#include "tools/check/checker.h"

static void check_density(sst_checker *checker, const sst_prim *prim)
{
    if (sst_check_real(checker, prim, checker->property, 0) > 0) {
        sst_fault(checker, prim, checker->property, "LunCoSim does not read physics:density");
    }
}

static void check_gravity(sst_checker *checker, const sst_prim *prim)
{
    if (sst_prim_has_value(prim, checker->property)) {
        sst_fault(checker, prim, checker->property, "LunCoSim does not read %s", checker->property);
    }
}

static void check_joint_type(sst_checker *checker, const sst_prim *prim)
{
    if (!sst_is_one_of(prim->type_name,
                       "PhysicsFixedJoint PhysicsRevoluteJoint PhysicsPrismaticJoint")) {
        sst_fault(checker, prim, NULL, "LunCoSim does not support a %s%s", prim->type_name,
                  sst_equal(prim->type_name, "PhysicsJoint") ? " (generic D6)" : "");
    }
}

// USD holds a joint whose end is in no body to the world, but LunCoSim makes no joint at all.
static void check_joint_target_not_a_body(sst_checker *checker, const sst_prim *prim)
{
    sst_paths targets = sst_check_targets(checker, prim, checker->property);
    const sst_prim *end = targets.count == 1 ? sst_check_prim_at(checker, targets.items[0]) : NULL;
    if (end && !sst_prim_at_or_above(end, "PhysicsRigidBodyAPI")) {
        sst_fault(checker, prim, checker->property,
                  "<%s> is in no rigid body, so LunCoSim makes no joint", sst_prim_path(end));
    }
}

static void check_approximation(sst_checker *checker, const sst_prim *prim)
{
    const char *how = sst_check_text(checker, prim, checker->property);
    if (*how && !sst_is_one_of(how, "none convexHull convexDecomposition")) {
        sst_fault(checker, prim, checker->property, "LunCoSim has no \"%s\" approximation", how);
    }
}

static void check_mass_outside_any_body(sst_checker *checker, const sst_prim *prim)
{
    // A file with no body at all is a component, which another file mounts on a body.
    if (sst_check_real(checker, prim, "physics:mass", 0) > 0 &&
        !sst_prim_at_or_above(prim, "PhysicsRigidBodyAPI") &&
        sst_prim_below(prim->stage->root, "PhysicsRigidBodyAPI")) {
        sst_fault(checker, prim, "physics:mass",
                  "this mass is in no rigid body, so it weighs nothing");
    }
}

static void check_body_is_its_own_scaled_mesh(sst_checker *checker, const sst_prim *prim)
{
    bool resets;
    sst_vec3 scales =
        sst_scales_of(sst_local_transform(prim, checker->units.start, &resets).linear);
    if (!sst_prim_is(prim, "Gprim") || sst_distance(scales, (sst_vec3){1, 1, 1}) < 1e-5) {
        return;
    }

    for (const sst_prim *child = prim->first_child; child; child = child->next) {
        if (child->in_scene && sst_prim_is(child, "Xformable")) {
            sst_fault(checker, prim, NULL,
                      "the body is a scaled shape, and its children get that scale too");
            return;
        }
    }
}

static void check_nested_link_node(sst_checker *checker, const sst_prim *prim)
{
    if (!sst_check_flag(checker, prim, checker->property)) {
        return;
    }
    for (const sst_prim *above = prim->parent; above; above = above->parent) {
        if (sst_check_flag(checker, above, checker->property)) {
            sst_fault(checker, prim, checker->property,
                      "this link endpoint is under another, and would link to it");
            return;
        }
    }
}

static void check_unsupported_program_prim_type(sst_checker *checker, const sst_prim *prim)
{
    if (sst_equal(prim->type_name, "LunCoProgram")) {
        sst_fault(checker, prim, NULL, "there is no LunCoProgram type of prim");
    }
}

static void check_realtime_promise(sst_checker *checker, const sst_prim *prim)
{
    const char *name = checker->property;
    if (!sst_starts_with(name, "inputs:force_") && !sst_starts_with(name, "inputs:torque_")) {
        return;
    }

    sst_paths sources = sst_check_targets(checker, prim, name);
    for (size_t i = 0; i < sources.count; i++) {
        const sst_prim *program = sst_check_prim_at(checker, sources.items[i]);
        if (program && sst_prim_has_api(program, "LunCoProgramAPI") &&
            !sst_check_flag(checker, program, "lunco:program:realtimeSafe")) {
            sst_fault(checker, prim, name, "%s is not realtimeSafe, so LunCoSim refuses this wire",
                      program->path->name);
        }
    }
}

static const sst_check_rule rules[] = {
    {{"lunco/density", SST_WARNING, "Author physics:mass."},
     "A density.",
     .check = check_density,
     .scope = SST_ON_PROPERTY,
     .prefix = "physics:density"},
    {{"lunco/gravity", SST_WARNING, "Expect the gravity of LunCoSim's own environment."},
     "A scene's gravity.",
     .check = check_gravity,
     .scope = SST_ON_PROPERTY,
     .schema = "PhysicsScene",
     .prefix = "physics:gravity"},
    {{"lunco/joint-type", SST_WARNING, "Build it from fixed, revolute and prismatic joints."},
     "Spherical, distance and generic joints.",
     .check = check_joint_type,
     .schema = "PhysicsJoint"},
    {{"lunco/joint-target-not-a-body", SST_ERROR, "Make that end a kinematic body."},
     "A joint to a prim that is in no body.",
     .check = check_joint_target_not_a_body,
     .scope = SST_ON_PROPERTY,
     .schema = "PhysicsJoint",
     .prefix = "physics:body"},
    {{"lunco/approximation", SST_WARNING, "Use \"convexHull\" or \"convexDecomposition\"."},
     "Other approximations of a mesh.",
     .check = check_approximation,
     .scope = SST_ON_PROPERTY,
     .prefix = "physics:approximation"},
    {{"usd/mass-outside-any-body", SST_WARNING, "Move the prim under its body, or make it one."},
     "A mass that belongs to no body, on a stage that has bodies.",
     .check = check_mass_outside_any_body,
     .schema = "PhysicsMassAPI"},
    {{"usd/body-is-its-own-scaled-mesh", SST_WARNING,
      "Make the body an Xform, with the scaled shape as a child."},
     "A body whose scale distorts its children.",
     .check = check_body_is_its_own_scaled_mesh,
     .schema = "PhysicsRigidBodyAPI"},
    {{"usd/nested-link-node", SST_ERROR, "Keep lunco:linkNode on the aperture alone."},
     "A radio endpoint under another.",
     .check = check_nested_link_node,
     .scope = SST_ON_PROPERTY,
     .prefix = "lunco:linkNode"},
    {{"usd/unsupported-program-prim-type", SST_ERROR, "Use a Scope with LunCoProgramAPI."},
     "A prim of type LunCoProgram.",
     .check = check_unsupported_program_prim_type},
    {{"lunco/realtime-promise", SST_WARNING,
      "If it keeps up, author uniform bool lunco:program:realtimeSafe = true."},
     "A force or torque from a program that makes no promise.",
     .check = check_realtime_promise,
     .scope = SST_ON_PROPERTY,
     .schema = "PhysicsRigidBodyAPI",
     .prefix = "inputs:"}};

const sst_rule_table sst_lunco_physics_rules =
    SST_RULE_TABLE("LunCoSim: what is simulated", SST_PROFILE_LUNCO, rules);
