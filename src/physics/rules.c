#include "physics/rules.h"

const sst_rule sst_rule_physics_value = {"physics/invalid-value", SST_WARNING,
                                         "Give a value that the schema allows, or remove it."};
const sst_rule sst_rule_physics_target = {
    "physics/missing-target", SST_WARNING,
    "Point the relationship at a prim of the right kind that is on the stage."};
const sst_rule sst_rule_physics_schema = {
    "physics/schema-not-applied", SST_WARNING,
    "Apply the schema to a prim that can have it; other engines ignore this as it is."};
const sst_rule sst_rule_physics_unread = {
    "physics/unread-attribute", SST_WARNING,
    "Check its spelling, the prim's type and its apiSchemas; or remove it."};
const sst_rule sst_rule_physics_unsupported = {
    "physics/unsupported", SST_WARNING,
    "Model it with the rigid bodies, colliders and joints that docs/physics.md and docs/vendors.md "
    "list."};
const sst_rule sst_rule_physics_tuning = {"physics/other-engine", SST_INFO,
                                          "Nothing is needed: these tune another engine's solver "
                                          "or viewer, and do not describe the scene."};
const sst_rule sst_rule_physics_animated = {
    "physics/animation-ignored", SST_WARNING,
    "Animate only the transforms of kinematic bodies and the targets of drives."};
const sst_rule sst_rule_physics_approximated = {"physics/approximated", SST_INFO,
                                                "See docs/physics.md for how it is simulated."};
const sst_rule sst_rule_moving_triangles = {
    "physics/dynamic-triangle-mesh", SST_WARNING,
    "Set physics:approximation to \"convexHull\", or to \"convexDecomposition\" to keep hollows."};
const sst_rule sst_rule_no_mass = {"physics/no-mass", SST_WARNING,
                                   "Give the body a collider, or physics:mass and an inertia."};
const sst_rule sst_rule_impossible_inertia = {
    "physics/impossible-inertia", SST_WARNING,
    "Give three moments above zero, none larger than the other two together."};
const sst_rule sst_rule_nested_body = {
    "usd/nested-body-no-joint", SST_WARNING,
    "Attach it with a joint, or remove its PhysicsRigidBodyAPI to make it part of its parent."};
const sst_rule sst_rule_joint_apart = {
    "physics/joint-frames-apart", SST_WARNING,
    "Set localPos and localRot so that both frames meet where the bodies are placed."};
const sst_rule sst_rule_stacked_joints = {
    "physics/stacked-joints", SST_WARNING,
    "For each to add a freedom, set newton:jointsAddMobility = true on the articulation's root, or "
    "put a body between them."};
const sst_rule sst_rule_vendors_disagree = {"physics/engines-disagree", SST_WARNING,
                                            "Expect another motion in the other engine, or state "
                                            "the same for both; docs/vendors.md says which wins."};
const sst_rule sst_rule_velocity_frame = {
    "physics/velocity-frame", SST_WARNING,
    "Say which space is meant, with customData = {dictionary physics = {bool localSpaceVelocities "
    "= 1}} for the body's own, or 0 for the world's."};
const sst_rule sst_rule_velocity_axes = {
    "physics/velocity-axes", SST_INFO,
    "For the same motion in Newton, give the velocity in the body's own axes, with customData = "
    "{dictionary physics = {bool localSpaceVelocities = 1}}."};
const sst_rule sst_rule_loop_cut = {
    "physics/loop-cut", SST_INFO,
    "To choose another joint, set its physics:excludeFromArticulation."};
const sst_rule sst_rule_physics_refused = {
    "physics/refused", SST_ERROR,
    "Start from the defaults, give finite values, and add first what the item refers to."};
const sst_rule sst_rule_no_usd_form = {"physics/no-usd-form", SST_ERROR,
                                       "Set it to its default before writing USD."};
const sst_rule sst_rule_no_mjcf_form = {"physics/no-mjcf-form", SST_WARNING,
                                        "Expect MuJoCo to differ here, or change the model."};
const sst_rule sst_rule_physics_format = {
    "physics/format", SST_ERROR,
    "Use .usda, .usdc, .usdz, .urdf or .xml. In memory, textures need .usdz."};
const sst_rule sst_rule_mjcf_changed = {
    "physics/changed-for-mujoco", SST_WARNING,
    "Run `simstage probe mujoco` to see whether the motion is still the same."};
const sst_rule sst_rule_mjcf_parts = {
    "physics/tried-in-parts", SST_INFO,
    "Nothing is needed, but expect MuJoCo to take long to load a model of this size."};
const sst_rule sst_rule_mjcf_refused = {
    "physics/mujoco-refuses", SST_ERROR,
    "Mend or remove the item that MuJoCo names; it has the path of its prim."};
const sst_rule sst_rule_mjcf_unstable = {
    "physics/unstable-in-mujoco", SST_ERROR,
    "Look for colliders that start inside each other, loops that cannot close, and great forces "
    "on light bodies; `simstage probe settle` finds most of them."};
const sst_rule sst_rule_no_mujoco = {
    "physics/no-mujoco", SST_ERROR,
    "Install the libmujoco that `simstage --version` names where the loader finds it."};
const sst_rule sst_rule_visual_dropped = {
    "physics/visual-not-read", SST_WARNING,
    "Use meshes or primitives, with a UsdPreviewSurface and UsdUVTextures that can be found."};
const sst_rule sst_rule_rough_decomposition = {
    "physics/rough-decomposition", SST_WARNING,
    "Divide the mesh among several colliders; on a static body, use the approximation \"none\"."};
const sst_rule sst_rule_ground_friction = {
    "physics/ground-friction", SST_WARNING,
    "To make the wheels slip, lower physics:dynamicFriction on their tyres."};
