// SimReady's joints, drives and articulations.
#include "physics/joint.h"
#include "tools/check/checker.h"

static const char root_api[] = "PhysicsArticulationRootAPI";
static const char *const ends[] = {"physics:body0", "physics:body1"};

static sst_paths end_of(sst_checker *checker, const sst_prim *joint, size_t side)
{
    return sst_check_targets(checker, joint, ends[side]);
}

static void check_joint_connected(sst_checker *checker, const sst_prim *prim)
{
    for (size_t side = 0; side < 2; side++) {
        sst_paths targets = end_of(checker, prim, side);
        if (targets.count && !sst_check_is_absent(checker, targets.items[0])) {
            return;
        }
    }
    sst_fault(checker, prim, NULL, "the joint names no prim that exists");
}

static void check_targets_exist(sst_checker *checker, const sst_prim *prim)
{
    for (size_t side = 0; side < 2; side++) {
        sst_paths targets = end_of(checker, prim, side);
        if (targets.count && sst_check_is_absent(checker, targets.items[0])) {
            sst_fault(checker, prim, ends[side], "<%s> does not exist",
                      sst_check_path(checker, targets.items[0]));
        }
    }
}

static void check_single_targets(sst_checker *checker, const sst_prim *prim)
{
    for (size_t side = 0; side < 2; side++) {
        if (end_of(checker, prim, side).count > 1) {
            sst_fault(checker, prim, ends[side], "%s has more than one target", ends[side]);
        }
    }
}

static void check_nested_root(sst_checker *checker, const sst_prim *prim)
{
    if (sst_prim_above(prim, root_api)) {
        sst_fault(checker, prim, NULL, "the articulation root is inside another");
    }
}

static void check_kinematic_root(sst_checker *checker, const sst_prim *prim)
{
    if (sst_prim_has_api(prim, "PhysicsRigidBodyAPI") &&
        sst_check_flag(checker, prim, "physics:kinematicEnabled")) {
        sst_fault(checker, prim, NULL, "the articulation root is a kinematic body");
    }
}

static void check_disabled_root(sst_checker *checker, const sst_prim *prim)
{
    if (sst_prim_has_api(prim, "PhysicsRigidBodyAPI") &&
        !sst_check_flag(checker, prim, "physics:rigidBodyEnabled")) {
        sst_fault(checker, prim, NULL, "the articulation root is a disabled body");
    }
}

static const sst_check_rule joint_rules[] = {
    {{"simready/JT.001", SST_ERROR, "Author physics:body0 or physics:body1."},
     "A joint of nothing.",
     .check = check_joint_connected,
     .schema = "PhysicsJoint"},
    {{"simready/JT.002", SST_ERROR, "Name a body that exists."},
     "A joint to what is not there.",
     .check = check_targets_exist,
     .schema = "PhysicsJoint"},
    {{"simready/JT.003", SST_ERROR, "Name one body on each side."},
     "Several bodies on one side.",
     .check = check_single_targets,
     .schema = "PhysicsJoint"},
    {{"simready/JT.ART.002", SST_ERROR, "Keep one of the two."},
     "Nested articulation roots.",
     .check = check_nested_root,
     .schema = root_api},
    {{"simready/JT.ART.003", SST_ERROR, "Fix the body with a joint instead."},
     "A kinematic root.",
     .check = check_kinematic_root,
     .schema = root_api},
    {{"simready/JT.ART.004", SST_ERROR, "Enable the body, and fix it with a joint."},
     "A disabled root.",
     .check = check_disabled_root,
     .schema = root_api}};

const sst_rule_table sst_simready_joint_rules =
    SST_PHYSICS_TABLE("SimReady: joints", SST_PROFILE_PROP | SST_PROFILE_ROBOT, joint_rules);

static size_t count_with(const sst_prim *root, const char *schema)
{
    size_t count = 0;
    for (const sst_prim *prim = root; prim; prim = sst_scene_walk(prim, root)) {
        count += sst_prim_has_api(prim, schema);
    }
    return count;
}

static void check_several_bodies(sst_checker *checker, const sst_prim *root)
{
    if (count_with(root, "PhysicsRigidBodyAPI") < 2) {
        sst_fault(checker, root, NULL, "the asset has fewer than two bodies");
    }
}

static void check_one_articulation(sst_checker *checker, const sst_prim *root)
{
    size_t count = count_with(root, root_api);
    if (count != 1) {
        sst_fault(checker, root, NULL, "there are %zu articulation roots, and there must be one",
                  count);
    }
}

static const sst_joint *joint_of(const sst_checker *checker, const sst_prim *prim)
{
    int index = sst_check_joint(checker, prim);
    return index == SST_NONE ? NULL : &checker->now.physics->scene.joints[index];
}

static void check_drive_values(sst_checker *checker, const sst_prim *prim)
{
    const sst_joint *joint = joint_of(checker, prim);
    for (int i = 0; joint && i < SST_FREEDOMS; i++) {
        const sst_freedom *freedom = &joint->freedoms[i];
        double slack = 0.01 * (sst_is_angular(i) ? SST_DEGREE : checker->units.metres);
        if (freedom->drive.enabled &&
            !(freedom->drive.max_force > 0 && isfinite(freedom->drive.max_force))) {
            sst_fault(checker, prim, NULL, "the drive's maxForce is not finite and above zero");
        }
        if (freedom->drive.enabled && (fabs(freedom->position - freedom->drive.position) > slack ||
                                       fabs(freedom->velocity - freedom->drive.velocity) > slack)) {
            sst_fault(checker, prim, NULL, "the drive's target differs from the joint's state");
        }
    }
}

static const char *state_schema(const sst_prim *prim)
{
    if (sst_prim_is(prim, "PhysicsRevoluteJoint")) {
        return "PhysicsJointStateAPI:angular";
    }
    return sst_prim_is(prim, "PhysicsPrismaticJoint") ? "PhysicsJointStateAPI:linear" : NULL;
}

static void check_has_state(sst_checker *checker, const sst_prim *prim)
{
    const char *schema = state_schema(prim);
    if (schema && !sst_prim_has_api(prim, schema)) {
        sst_fault(checker, prim, NULL, "the joint has no %s", schema);
    }
}

static void check_frames_meet(sst_checker *checker, const sst_prim *prim)
{
    const sst_joint *joint = state_schema(prim) ? joint_of(checker, prim) : NULL;
    if (!joint) {
        return;
    }

    double values[SST_FREEDOMS] = {0};
    double state = joint->freedoms[sst_joint_freedom(joint)].position;
    values[sst_joint_freedom(joint)] = isnan(state) ? 0 : state;

    // miss = (body0 frame0 motion(state))^-1 (body1 frame1), which is the identity where they meet.
    const sst_scene *scene = &checker->now.physics->scene;
    sst_pose first = sst_pose_mul(sst_pose_of(scene, joint->bodies[0]), joint->frames[0]);
    sst_pose miss =
        sst_pose_in(sst_pose_mul(first, sst_joint_place(sst_joint_twist(joint), values)),
                    sst_pose_mul(sst_pose_of(scene, joint->bodies[1]), joint->frames[1]));
    double turn = sst_length(sst_quat_to_turn(miss.orientation));

    // The bound on the turn is 1e-3 on a quaternion's numbers, which move by half the angle.
    if (sst_length(miss.position) > 1e-4 * checker->units.metres || turn > 2e-3) {
        sst_fault(checker, prim, NULL,
                  "at the joint's state, its frames are %.3g m and %.3g degrees apart",
                  sst_length(miss.position), turn / SST_DEGREE);
    }
}

static void check_loops(sst_checker *checker, const sst_prim *root)
{
    if (!checker->now.physics) {
        return;
    }

    // Union-find over the bodies, with the world as set 0. A joint within one set closes a loop.
    const sst_scene *scene = &checker->now.physics->scene;
    int *sets = SST_NEW(&checker->arena, int, scene->body_count + 1);
    for (size_t i = 0; i <= scene->body_count; i++) {
        sets[i] = (int)i;
    }

    for (const sst_prim *prim = root; prim; prim = sst_scene_walk(prim, root)) {
        const sst_joint *joint = joint_of(checker, prim);
        if (joint && joint->type != SST_FIXED_JOINT && !joint->excluded &&
            !sst_sets_join(sets, joint->bodies[0] + 1, joint->bodies[1] + 1)) {
            sst_fault(checker, prim, NULL, "the joint closes a loop");
        }
    }
}

static const sst_check_rule robot_rules[] = {
    {{"simready/RB.MB.001", SST_ERROR, "Give each link PhysicsRigidBodyAPI."},
     "Fewer than two bodies.",
     .check = check_several_bodies,
     .scope = SST_ON_STAGE},
    {{"simready/BA.001", SST_ERROR, "Apply PhysicsArticulationRootAPI once."},
     "No articulation root, or several.",
     .check = check_one_articulation,
     .scope = SST_ON_STAGE},
    {{"simready/DJ.001", SST_WARNING, "Author a finite maxForce, and targets equal to the state."},
     "A drive with no bound, or one that jumps at the start.",
     .check = check_drive_values,
     .schema = "PhysicsJoint"},
    {{"simready/DJ.002", SST_ERROR, "Add it to the joint's apiSchemas."},
     "A moving joint with no JointStateAPI.",
     .check = check_has_state,
     .schema = "PhysicsJoint"},
    {{"simready/DJ.003", SST_ERROR, "Pose the bodies as the state says, or correct the frames."},
     "Frames that do not meet at the joint's state.",
     .check = check_frames_meet,
     .schema = "PhysicsJoint"},
    {{"simready/DJ.011", SST_ERROR,
      "Set physics:excludeFromArticulation on one joint of the loop."},
     "A loop, or two joints between one pair.",
     .check = check_loops,
     .scope = SST_ON_SCENE}};

const sst_rule_table sst_simready_robot_rules =
    SST_PHYSICS_TABLE("SimReady: robots", SST_PROFILE_ROBOT, robot_rules);
