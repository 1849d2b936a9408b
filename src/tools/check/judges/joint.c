// Joints, their limits and their drives.
#include "physics/joint.h"
#include "physics/rules.h"
#include "tools/check/checker.h"

// How far outside its limits a joint may start.
#define ANGLE_SLACK (0.5 * SST_DEGREE)
#define LENGTH_SLACK 1e-3

static void check_joint_target_not_a_body(sst_checker *checker, const sst_prim *prim)
{
    const char *name = checker->property;
    if (!sst_is_one_of(name, "physics:body0 physics:body1")) {
        return;
    }

    sst_paths targets = sst_check_targets(checker, prim, name);
    if (targets.count > 1) {
        sst_fault(checker, prim, name, "%s has %zu targets, and takes one", name, targets.count);
    } else if (targets.count && !checker->now.broken) {
        sst_fault_if_absent(checker, prim, name, targets.items[0]);
    }
}

static bool is_revolute(const sst_prim *prim)
{
    return sst_equal(prim->type_name, "PhysicsRevoluteJoint");
}

// A generic joint locks an axis by inverting its limits, but under other names than these.
static void check_joint_limits_inverted(sst_checker *checker, const sst_prim *prim)
{
    double low = sst_check_real(checker, prim, "physics:lowerLimit", NAN);
    double high = sst_check_real(checker, prim, "physics:upperLimit", NAN);
    if (low > high) {
        sst_fault(checker, prim, "physics:lowerLimit",
                  "the lower limit, %g, is above the upper one, %g", low, high);
    }
}

static void check_joint_starts_outside_limits(sst_checker *checker, const sst_prim *prim)
{
    int index = sst_check_joint(checker, prim);
    if (index == SST_NONE || !checker->now.assembly.joints[index].active) {
        return;
    }

    // The reader of URDF has reported this, in that file's units and with its own cure.
    if (sst_has_extension(prim->stage->root_layer->source.name, ".urdf")) {
        return;
    }

    const sst_joint *joint = &checker->now.physics->scene.joints[index];
    for (int i = 0; i < SST_FREEDOMS; i++) {
        const sst_freedom *freedom = &joint->freedoms[i];
        double value = checker->now.assembly.joints[index].values[i];
        bool angular = sst_is_angular(i);
        double slack = angular ? ANGLE_SLACK : LENGTH_SLACK;
        if (!sst_is_locked(freedom) &&
            (value < freedom->low - slack || value > freedom->high + slack)) {
            double unit = angular ? SST_DEGREE : 1;
            double shown = fabs(value) < 1e-9 ? 0 : value / unit;
            sst_fault(checker, prim, NULL,
                      "the joint starts at %.4g %s, outside its limits of %.4g to %.4g", shown,
                      angular ? "degrees" : "m", freedom->low / unit, freedom->high / unit);
        }
    }
}

// Whether an angle is k pi/12 to three figures, for k from 2 to 24, and is no multiple of 0.1.
static bool looks_like_radians(double angle)
{
    double steps = fabs(angle) / (M_PI / 12);
    bool is_multiple = steps > 1.5 && steps < 24.5 && fabs(steps / round(steps) - 1) < 1.5e-3;
    return is_multiple && fabs(10 * angle - round(10 * angle)) > 1e-4;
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

// Limits in radians would span no more than two turns.
static bool has_wide_limits(sst_checker *checker, const sst_prim *prim)
{
    if (!is_revolute(prim)) {
        return false;
    }
    double low = sst_check_real(checker, prim, "physics:lowerLimit", 0);
    double high = sst_check_real(checker, prim, "physics:upperLimit", 0);
    return high - low > 4.01 * M_PI;
}

static void check_angle_in_radians(sst_checker *checker, const sst_prim *prim)
{
    const char *name = checker->property;
    if (!is_angle(prim, name)) {
        return;
    }

    double angle = sst_check_real(checker, prim, name, 0);
    if (looks_like_radians(angle) &&
        !(sst_ends_with(name, "Limit") && has_wide_limits(checker, prim))) {
        sst_fault(checker, prim, name, "%s is %g degrees; as radians it would be %g degrees", name,
                  angle, 15 * round(angle / SST_DEGREE / 15));
    }
}

// Whether a positive number has at most two significant figures, to the precision of a float.
static bool has_two_figures(double value)
{
    double figures = value / pow(10, floor(log10(value)) - 1);
    return fabs(figures - round(figures)) < 1e-6 * figures;
}

// A gain that is merely stiff is no fault, since implicit drives work at any stiffness. Only the
// digits can show that a gain was converted, and the wrong way.
static void check_gain_in_radians(sst_checker *checker, const sst_prim *prim)
{
    static const char name[] = "drive:angular:physics:stiffness";
    double authored = sst_check_real(checker, prim, name, 0);
    if (authored > 0 && isfinite(authored) && has_two_figures(authored * SST_DEGREE) &&
        !has_two_figures(authored)) {
        sst_fault(checker, prim, name,
                  "the stiffness is %g times 180/pi, but %g for each radian is %g for each degree",
                  authored * SST_DEGREE, authored * SST_DEGREE, authored * SST_DEGREE * SST_DEGREE);
    }
}

static void check_idle_drive(sst_checker *checker, const sst_prim *prim)
{
    int index = sst_check_joint(checker, prim);
    for (int i = 0; index != SST_NONE && i < SST_FREEDOMS; i++) {
        const sst_drive *drive = &checker->now.physics->scene.joints[index].freedoms[i].drive;
        if (!drive->enabled) {
            continue;
        }

        bool has_target = drive->position != 0 || drive->velocity != 0;
        if (has_target && drive->max_force == 0) {
            sst_fault(checker, prim, NULL, "the drive has a target, and a maxForce of zero");
        } else if (drive->position != 0 && drive->stiffness == 0 && drive->velocity == 0) {
            sst_fault(checker, prim, NULL, "the drive has a targetPosition, and no stiffness");
        } else if (drive->velocity != 0 && drive->damping == 0) {
            sst_fault(checker, prim, NULL, "the drive has a targetVelocity, and no damping");
        }
    }
}

static const char joint_type[] = "PhysicsJoint";

static const sst_check_rule rules[] = {
    {{"usd/joint-target-not-a-body", SST_ERROR,
      "Name one body on each side, or none for the world."},
     "A joint with an end that is not there, or with several on one side.",
     .check = check_joint_target_not_a_body,
     .scope = SST_ON_PROPERTY,
     .schema = joint_type,
     .prefix = "physics:body"},
    {{.severity = SST_WARNING},
     "Joint frames that do not meet, so that the bodies snap together.",
     .adopts = &sst_rule_joint_apart},
    {{.severity = SST_WARNING},
     "Hinges or sliders between the same two bodies, which lock each other.",
     .adopts = &sst_rule_stacked_joints},
    {{.severity = SST_WARNING},
     "Attributes that two engines would simulate differently.",
     .adopts = &sst_rule_vendors_disagree},
    {{"usd/joint-limits-inverted", SST_WARNING,
      "Swap them. To lock a joint, use a PhysicsFixedJoint."},
     "A lower limit above the upper one.",
     .check = check_joint_limits_inverted,
     .schema = joint_type},
    {{"usd/joint-starts-outside-limits", SST_WARNING,
      "Pose the bodies within the limits, or widen those."},
     "A joint that is thrown into its range at the first step.",
     .check = check_joint_starts_outside_limits,
     .schema = joint_type},
    {{"usd/angle-in-radians", SST_WARNING, "UsdPhysics takes angles in degrees."},
     "A limit, target or start that is a fraction of pi.",
     .check = check_angle_in_radians,
     .scope = SST_ON_PROPERTY,
     .schema = joint_type},
    {{"usd/gain-in-radians", SST_WARNING,
      "Angular gains are for each degree: multiply a gain for each radian by pi/180. A drive that "
      "was tuned as it stands needs no change."},
     "A stiffness that is a round number times 180/pi, and so was converted the wrong way.",
     .check = check_gain_in_radians,
     .schema = "PhysicsRevoluteJoint"},
    {{"usd/idle-drive", SST_WARNING,
      "Stiffness follows a position and damping a velocity, up to maxForce."},
     "A drive with a target that it cannot act on.",
     .check = check_idle_drive,
     .schema = joint_type}};

const sst_rule_table sst_joint_rules = SST_PHYSICS_TABLE("Joints", 0, rules);
