// Joints, their limits and their drives.
#include "physics/joint.h"
#include "physics/rules.h"
#include "tools/check/checker.h"

static bool is_end(const char *name)
{
    return sst_is_one_of(name, "physics:body0 physics:body1");
}

static void ends(sst_checker *checker, const sst_prim *prim)
{
    const char *name = checker->property;
    sst_paths targets =
        is_end(name) ? sst_prim_targets(prim, name, &checker->arena) : (sst_paths){0};
    if (targets.count > 1) {
        sst_fault(checker, prim, name, "%s has %zu targets, and takes one", name, targets.count);
    } else if (targets.count) {
        sst_fault_if_absent(checker, prim, name, targets.items[0]);
    }
}

static bool is_revolute(const sst_prim *prim)
{
    return sst_equal(prim->type_name, "PhysicsRevoluteJoint");
}

// On a generic joint, that is how an axis is locked.
static void inverted(sst_checker *checker, const sst_prim *prim)
{
    double low = sst_check_real(checker, prim, "physics:lowerLimit", NAN);
    double high = sst_check_real(checker, prim, "physics:upperLimit", NAN);
    if (low > high) {
        sst_fault(checker, prim, "physics:lowerLimit",
                  "the lower limit, %g, is above the upper one, %g", low, high);
    }
}

static void start(sst_checker *checker, const sst_prim *prim)
{
    int index = sst_check_joint(checker, prim);
    if (index == SST_NONE || !checker->now.assembly.joints[index].active) {
        return;
    }

    const sst_joint *joint = &checker->now.physics->scene.joints[index];
    for (int i = 0; i < SST_FREEDOMS; i++) {
        const sst_freedom *it = &joint->freedoms[i];
        double value = checker->now.assembly.joints[index].values[i];
        double unit = sst_is_angular(i) ? SST_DEGREE : 1;
        double slack = sst_is_angular(i) ? 0.5 * SST_DEGREE : 1e-3;
        if (!sst_is_locked(it) && (value < it->low - slack || value > it->high + slack)) {
            sst_fault(checker, prim, NULL,
                      "the joint starts at %.4g %s, outside its limits of %.4g to %.4g",
                      fabs(value) < 1e-9 ? 0 : value / unit, sst_is_angular(i) ? "degrees" : "m",
                      it->low / unit, it->high / unit);
        }
    }
}

// A multiple of 15 degrees, in radians and to three figures, that is no round number itself.
static bool looks_like_radians(double angle)
{
    double steps = fabs(angle) / (M_PI / 12);
    return steps > 1.5 && steps < 24.5 && fabs(steps / round(steps) - 1) < 1.5e-3 &&
           fabs(10 * angle - round(10 * angle)) > 1e-4;
}

static bool is_angle(const sst_prim *prim, const char *name)
{
    if (sst_starts_with(name, "physics:")) {
        return sst_starts_with(name, "physics:coneAngle") ||
               (is_revolute(prim) && sst_is_one_of(name, "physics:lowerLimit physics:upperLimit"));
    }
    return (strstr(name, ":angular:") || strstr(name, ":rot")) &&
           sst_is_one_of(strrchr(name, ':') + 1, "low high targetPosition position");
}

static void angles(sst_checker *checker, const sst_prim *prim)
{
    const char *name = checker->property;
    double angle = is_angle(prim, name) ? sst_check_real(checker, prim, name, 0) : 0;
    // A limit is suspect only where the whole range is of that size.
    double low = is_revolute(prim) ? sst_check_real(checker, prim, "physics:lowerLimit", 0) : 0;
    double high = is_revolute(prim) ? sst_check_real(checker, prim, "physics:upperLimit", 0) : 0;
    bool wide = sst_ends_with(name, "Limit") && high - low > 4.01 * M_PI;
    if (looks_like_radians(angle) && !wide) {
        sst_fault(checker, prim, name, "%s is %g degrees; as radians it would be %g degrees", name,
                  angle, 15 * round(angle / SST_DEGREE / 15));
    }
}

// Of one or two figures.
static bool is_round_number(double value)
{
    double figures = value / pow(10, floor(log10(value)) - 1);
    return fabs(figures - round(figures)) < 2e-5 * figures;
}

// What a revolute joint turns: the inertia about its axis of the bodies that hang from it.
static double load_of(const sst_checker *checker, int index)
{
    enum { MOST_BODIES = 64 };
    const sst_assembly *assembly = &checker->now.assembly;
    const sst_scene *scene = &checker->now.physics->scene;
    const sst_joint *joint = &scene->joints[index];
    int child = assembly->joints[index].child;
    if (child == SST_NONE) {
        return NAN;
    }

    sst_pose frame =
        sst_pose_mul(assembly->bodies[child].pose, joint->frames[joint->bodies[1] == child]);
    sst_vec3 axis = sst_rotate(frame.orientation, sst_axis(joint->axis));
    int stack[MOST_BODIES] = {child};
    double load = 0;
    size_t first = sst_check_place_in_order(checker, child);
    for (size_t i = first, depth = 1; i < scene->body_count; i++) {
        int body = assembly->order[i];
        while (i > first && depth && stack[depth - 1] != assembly->bodies[body].parent) {
            depth--;
        }

        if (!depth || i - first + 1 >= MOST_BODIES) {
            return depth ? NAN : load;
        }
        stack[depth] = body;
        depth += i > first;
        const sst_mass *mass = &assembly->masses[body];
        sst_pose centre = sst_pose_mul(assembly->bodies[body].pose, sst_inertial_frame(mass));
        sst_vec3 own = sst_unrotate(centre.orientation, axis);
        sst_vec3 lever = sst_cross(axis, sst_sub(centre.position, frame.position));
        load += sst_dot(sst_times(own, own), mass->inertia) + mass->mass * sst_dot(lever, lever);
    }
    return load;
}

static void gains(sst_checker *checker, const sst_prim *prim)
{
    static const char name[] = "drive:angular:physics:stiffness";
    int index = sst_check_joint(checker, prim);
    double authored = sst_check_real(checker, prim, name, 0);
    if (index == SST_NONE || !(authored > 0 && isfinite(authored))) {
        return;
    }

    const sst_joint *joint = &checker->now.physics->scene.joints[index];
    const sst_freedom *it = &joint->freedoms[SST_ROT_X + joint->axis];
    double hertz =
        sqrt(it->drive.stiffness / (load_of(checker, index) + it->armature)) / (2 * M_PI);
    if (is_round_number(authored * SST_DEGREE) && !is_round_number(authored)) {
        sst_fault(checker, prim, name,
                  "the stiffness is %g times 180/pi, and a gain for each radian is divided by that",
                  authored * SST_DEGREE);
    } else if (!it->drive.acceleration && hertz > 50 && hertz * sqrt(SST_DEGREE) < 50) {
        sst_fault(checker, prim, name,
                  "for each degree, this stiffness rings its load at %.0f Hz; for each radian it "
                  "would be %.0f Hz",
                  hertz, hertz * sqrt(SST_DEGREE));
    }
}

static void idle_drive(sst_checker *checker, const sst_prim *prim)
{
    int index = sst_check_joint(checker, prim);
    for (int i = 0; index != SST_NONE && i < SST_FREEDOMS; i++) {
        const sst_drive *it = &checker->now.physics->scene.joints[index].freedoms[i].drive;
        bool aims = it->position != 0 || it->velocity != 0;
        if (it->enabled && aims && it->max_force == 0) {
            sst_fault(checker, prim, NULL, "the drive has a target, and a maxForce of zero");
        } else if (it->enabled && it->position != 0 && it->stiffness == 0 && it->velocity == 0) {
            sst_fault(checker, prim, NULL, "the drive has a targetPosition, and no stiffness");
        } else if (it->enabled && it->velocity != 0 && it->damping == 0) {
            sst_fault(checker, prim, NULL, "the drive has a targetVelocity, and no damping");
        }
    }
}

static const char joint_type[] = "PhysicsJoint";

static const sst_check_rule rules[] = {
    {{"usd/joint-target-not-a-body", SST_ERROR,
      "Name one body on each side, or none for the world."},
     "A joint with an end that is not there, or with several on one side.",
     .judge = ends,
     .scope = SST_ON_PROPERTY,
     .schema = joint_type,
     .prefix = "physics:body"},
    {{.severity = SST_WARNING},
     "Joint frames that do not meet, so that the bodies snap together.",
     .adopts = &sst_rule_joint_apart},
    {{"usd/joint-limits-inverted", SST_WARNING,
      "Swap them. To lock a joint, use a PhysicsFixedJoint."},
     "A lower limit above the upper one.",
     .judge = inverted,
     .schema = joint_type},
    {{"usd/joint-starts-outside-limits", SST_WARNING,
      "Pose the bodies within the limits, or widen those."},
     "A joint that is thrown into its range at the first step.",
     .judge = start,
     .schema = joint_type},
    {{"usd/angle-in-radians", SST_WARNING, "UsdPhysics takes angles in degrees."},
     "A limit, target or start that is a fraction of pi.",
     .judge = angles,
     .scope = SST_ON_PROPERTY,
     joint_type},
    {{"usd/gain-in-radians", SST_WARNING,
      "Angular gains are for each degree: multiply a gain for each radian by pi/180."},
     "A stiffness converted the wrong way, or one that rings above 50 Hz and would not as a gain "
     "for each radian.",
     .judge = gains,
     .schema = "PhysicsRevoluteJoint"},
    {{"usd/idle-drive", SST_WARNING,
      "Stiffness follows a position and damping a velocity, up to maxForce."},
     "A drive with a target that it cannot act on.",
     .judge = idle_drive,
     .schema = joint_type}};

const sst_rule_table sst_joint_rules = SST_PHYSICS_TABLE("Joints", 0, rules);
