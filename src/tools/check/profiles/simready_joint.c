// SimReady's joints, drives and articulations.
#include "physics/joint.h"
#include "tools/check/checker.h"

static const char root_api[] = "PhysicsArticulationRootAPI";
static const char *const ends[] = {"physics:body0", "physics:body1"};

static sst_paths end_of(sst_checker *checker, const sst_prim *joint, size_t side)
{
    return sst_prim_targets(joint, ends[side], &checker->arena);
}

static void connected(sst_checker *checker, const sst_prim *prim)
{
    for (size_t side = 0; side < 2; side++) {
        sst_paths it = end_of(checker, prim, side);
        if (it.count && !sst_check_is_absent(checker, it.items[0])) {
            return;
        }
    }
    sst_fault(checker, prim, NULL, "the joint names no prim that exists");
}

static void targets_exist(sst_checker *checker, const sst_prim *prim)
{
    for (size_t side = 0; side < 2; side++) {
        sst_paths it = end_of(checker, prim, side);
        if (it.count && sst_check_is_absent(checker, it.items[0])) {
            sst_fault(checker, prim, ends[side], "<%s> does not exist",
                      sst_check_path(checker, it.items[0]));
        }
    }
}

static void single_targets(sst_checker *checker, const sst_prim *prim)
{
    for (size_t side = 0; side < 2; side++) {
        if (end_of(checker, prim, side).count > 1) {
            sst_fault(checker, prim, ends[side], "%s has more than one target", ends[side]);
        }
    }
}

static void nested_root(sst_checker *checker, const sst_prim *prim)
{
    if (sst_prim_above(prim, root_api)) {
        sst_fault(checker, prim, NULL, "the articulation root is inside another");
    }
}

static void kinematic_root(sst_checker *checker, const sst_prim *prim)
{
    if (sst_prim_has_api(prim, "PhysicsRigidBodyAPI") &&
        sst_check_flag(checker, prim, "physics:kinematicEnabled")) {
        sst_fault(checker, prim, NULL, "the articulation root is a kinematic body");
    }
}

static void disabled_root(sst_checker *checker, const sst_prim *prim)
{
    if (sst_prim_has_api(prim, "PhysicsRigidBodyAPI") &&
        !sst_check_flag(checker, prim, "physics:rigidBodyEnabled")) {
        sst_fault(checker, prim, NULL, "the articulation root is a disabled body");
    }
}

static const sst_check_rule joint_rules[] = {
    {{"simready/JT.001", SST_ERROR, "Author physics:body0 or physics:body1."},
     "A joint of nothing.",
     .judge = connected,
     .schema = "PhysicsJoint"},
    {{"simready/JT.002", SST_ERROR, "Name a body that exists."},
     "A joint to what is not there.",
     .judge = targets_exist,
     .schema = "PhysicsJoint"},
    {{"simready/JT.003", SST_ERROR, "Name one body on each side."},
     "Several bodies on one side.",
     .judge = single_targets,
     .schema = "PhysicsJoint"},
    {{"simready/JT.ART.002", SST_ERROR, "Keep one of the two."},
     "Nested articulation roots.",
     .judge = nested_root,
     .schema = root_api},
    {{"simready/JT.ART.003", SST_ERROR, "Fix the body with a joint instead."},
     "A kinematic root.",
     .judge = kinematic_root,
     .schema = root_api},
    {{"simready/JT.ART.004", SST_ERROR, "Enable the body, and fix it with a joint."},
     "A disabled root.",
     .judge = disabled_root,
     .schema = root_api}};

const sst_rule_table sst_simready_joint_rules =
    SST_PHYSICS_TABLE("SimReady: joints", SST_PROFILE_PROP | SST_PROFILE_ROBOT, joint_rules);

static size_t count_with(const sst_prim *root, const char *schema)
{
    size_t count = 0;
    for (const sst_prim *it = root; it; it = sst_scene_walk(it, root)) {
        count += sst_prim_has_api(it, schema);
    }
    return count;
}

static void several_bodies(sst_checker *checker, const sst_prim *root)
{
    if (count_with(root, "PhysicsRigidBodyAPI") < 2) {
        sst_fault(checker, root, NULL, "the asset has fewer than two bodies");
    }
}

static void one_articulation(sst_checker *checker, const sst_prim *root)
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

static void drive_values(sst_checker *checker, const sst_prim *prim)
{
    const sst_joint *joint = joint_of(checker, prim);
    for (int i = 0; joint && i < SST_FREEDOMS; i++) {
        const sst_freedom *it = &joint->freedoms[i];
        double slack = 0.01 * (sst_is_angular(i) ? SST_DEGREE : checker->units.metres);
        if (it->drive.enabled && !(it->drive.max_force > 0 && isfinite(it->drive.max_force))) {
            sst_fault(checker, prim, NULL, "the drive's maxForce is not finite and above zero");
        }
        if (it->drive.enabled && (fabs(it->position - it->drive.position) > slack ||
                                  fabs(it->velocity - it->drive.velocity) > slack)) {
            sst_fault(checker, prim, NULL, "the drive's target differs from the joint's state");
        }
    }
}

static const char *state_schema(const sst_prim *prim)
{
    return sst_prim_is(prim, "PhysicsRevoluteJoint")    ? "PhysicsJointStateAPI:angular"
           : sst_prim_is(prim, "PhysicsPrismaticJoint") ? "PhysicsJointStateAPI:linear"
                                                        : NULL;
}

static void has_state(sst_checker *checker, const sst_prim *prim)
{
    if (state_schema(prim) && !sst_prim_has_api(prim, state_schema(prim))) {
        sst_fault(checker, prim, NULL, "the joint has no %s", state_schema(prim));
    }
}

static void frames_meet(sst_checker *checker, const sst_prim *prim)
{
    const sst_joint *joint = state_schema(prim) ? joint_of(checker, prim) : NULL;
    if (!joint) {
        return;
    }

    double values[SST_FREEDOMS] = {0};
    double state = joint->freedoms[sst_joint_freedom(joint)].position;
    values[sst_joint_freedom(joint)] = isnan(state) ? 0 : state;
    const sst_scene *scene = &checker->now.physics->scene;
    sst_pose first = sst_pose_mul(sst_pose_of(scene, joint->bodies[0]), joint->frames[0]);
    sst_pose miss =
        sst_pose_in(sst_pose_mul(first, sst_joint_place(sst_joint_twist(joint), values)),
                    sst_pose_mul(sst_pose_of(scene, joint->bodies[1]), joint->frames[1]));
    double turn = sst_length(sst_quat_to_turn(miss.orientation));

    // A quaternion's numbers move by half the angle.
    if (sst_length(miss.position) > 1e-4 * checker->units.metres || turn > 2e-3) {
        sst_fault(checker, prim, NULL,
                  "at the joint's state, its frames are %.3g m and %.3g degrees apart",
                  sst_length(miss.position), turn / SST_DEGREE);
    }
}

static void loops(sst_checker *checker, const sst_prim *root)
{
    const sst_scene *scene = checker->now.physics ? &checker->now.physics->scene : &(sst_scene){0};
    int *sets = SST_NEW(&checker->arena, int, scene->body_count + 1);
    for (size_t i = 0; i <= scene->body_count; i++) {
        sets[i] = (int)i;
    }
    for (const sst_prim *prim = root; prim; prim = sst_scene_walk(prim, root)) {
        const sst_joint *it = joint_of(checker, prim);
        if (it && it->type != SST_FIXED_JOINT && !it->excluded &&
            !sst_sets_join(sets, it->bodies[0] + 1, it->bodies[1] + 1)) {
            sst_fault(checker, prim, NULL, "the joint closes a loop");
        }
    }
}

static const sst_check_rule robot_rules[] = {
    {{"simready/RB.MB.001", SST_ERROR, "Give each link PhysicsRigidBodyAPI."},
     "Fewer than two bodies.",
     .judge = several_bodies,
     .scope = SST_ON_STAGE},
    {{"simready/BA.001", SST_ERROR, "Apply PhysicsArticulationRootAPI once."},
     "No articulation root, or several.",
     .judge = one_articulation,
     .scope = SST_ON_STAGE},
    {{"simready/DJ.001", SST_WARNING, "Author a finite maxForce, and targets equal to the state."},
     "A drive with no bound, or one that jumps at the start.",
     .judge = drive_values,
     .schema = "PhysicsJoint"},
    {{"simready/DJ.002", SST_ERROR, "Add it to the joint's apiSchemas."},
     "A moving joint with no JointStateAPI.",
     .judge = has_state,
     .schema = "PhysicsJoint"},
    {{"simready/DJ.003", SST_ERROR, "Pose the bodies as the state says, or correct the frames."},
     "Frames that do not meet at the joint's state.",
     .judge = frames_meet,
     .schema = "PhysicsJoint"},
    {{"simready/DJ.011", SST_ERROR,
      "Set physics:excludeFromArticulation on one joint of the loop."},
     "A loop, or two joints between one pair.",
     .judge = loops,
     .scope = SST_ON_SCENE}};

const sst_rule_table sst_simready_robot_rules =
    SST_PHYSICS_TABLE("SimReady: robots", SST_PROFILE_ROBOT, robot_rules);
