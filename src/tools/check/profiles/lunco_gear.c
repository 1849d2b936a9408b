// Landing gear. A strut that touches the ground before its foot takes the load past its spring.
#include "tools/check/checker.h"

#define LEAST_TILT SST_DEGREE // A foot's clearance must allow for this much tilt.

typedef struct {
    sst_bounds bounds; // Of its colliders, in the world.
    bool is_sprung;    // It is body1 of a prismatic joint with a spring: a strut.
} gear_body;

static void measure_bounds(sst_checker *checker, gear_body *bodies)
{
    sst_physics *physics = checker->now.physics;
    const sst_scene *scene = &physics->scene;
    for (const sst_collider *collider = scene->colliders;
         collider < scene->colliders + scene->collider_count; collider++) {
        int body = collider->geometry.body;
        if (body == SST_NONE || !collider->enabled || collider->trigger) {
            continue;
        }

        // Along -x, -y, -z, +x, +y and +z.
        double reach[6];
        for (int way = 0; way < 6; way++) {
            reach[way] = sst_collider_reach(physics, collider, scene->bodies[body].pose,
                                            sst_scale(sst_axis(way % 3), way < 3 ? -1 : 1));
        }
        bodies[body].bounds =
            sst_bounds_join(bodies[body].bounds, (sst_bounds){{-reach[0], -reach[1], -reach[2]},
                                                              {reach[3], reach[4], reach[5]}});
    }
}

// One for each body, made once for each composition. NULL where the stage has no sprung strut.
static const gear_body *gear_bodies(sst_checker *checker)
{
    static const char key = 0;
    const sst_scene *scene = &checker->now.physics->scene;
    if (sst_map_add(&checker->now.notes, SST_KEY(&key), 0)) {
        gear_body *bodies = SST_NEW(&checker->now.arena, gear_body, scene->body_count);
        bool any = false;
        for (size_t i = 0; i < scene->body_count; i++) {
            bodies[i].bounds = SST_NO_BOUNDS;
        }

        for (const sst_joint *joint = scene->joints; joint < scene->joints + scene->joint_count;
             joint++) {
            if (joint->type == SST_PRISMATIC_JOINT && joint->bodies[1] != SST_NONE &&
                joint->freedoms[SST_TRANS_X + joint->axis].drive.stiffness > 0) {
                bodies[joint->bodies[1]].is_sprung = true;
                any = true;
            }
        }
        if (any) {
            measure_bounds(checker, bodies);
            sst_map_at(&checker->now.notes, SST_KEY(&key), 0)->constant = bodies;
        }
    }
    return sst_map_get(&checker->now.notes, SST_KEY(&key), 0).constant;
}

// How far a joint holds a foot below its strut, and how far it should. False for any other joint.
static bool clearance_of(sst_checker *checker, const sst_prim *prim, double *clearance,
                         double *needed)
{
    int index = sst_check_joint(checker, prim);
    if (index == SST_NONE) {
        return false;
    }
    const gear_body *bodies = gear_bodies(checker);
    const int *ends = checker->now.physics->scene.joints[index].bodies;
    if (!bodies || ends[0] == SST_NONE || ends[1] == SST_NONE || !bodies[ends[0]].is_sprung) {
        return false;
    }

    // A tilt lowers the strut's edge by at most its longest side times sin(tilt).
    sst_bounds strut = bodies[ends[0]].bounds;
    *clearance = sst_component(strut.low, checker->units.up) -
                 sst_component(bodies[ends[1]].bounds.low, checker->units.up);
    *needed = sst_largest(sst_sub(strut.high, strut.low)) * sin(LEAST_TILT);
    return isfinite(*clearance);
}

static void check_sprung_foot_not_lowest(sst_checker *checker, const sst_prim *prim)
{
    double clearance;
    double needed;
    if (clearance_of(checker, prim, &clearance, &needed) && clearance <= 0) {
        sst_fault(checker, prim, NULL,
                  "the sprung strut reaches %.3g m below the foot that this joint holds",
                  fabs(clearance));
    }
}

static void check_sprung_foot_thin_clearance(sst_checker *checker, const sst_prim *prim)
{
    double clearance;
    double needed;
    if (clearance_of(checker, prim, &clearance, &needed) && clearance > 0 && clearance < needed) {
        sst_fault(
            checker, prim, NULL,
            "the foot is %.3g m below its sprung strut, and a tilt of one degree takes %.3g m",
            clearance, needed);
    }
}

static const sst_check_rule rules[] = {
    {{"usd/sprung-foot-not-lowest", SST_ERROR, "Put the foot below the end of the strut."},
     "A strut on a sprung slider that reaches as low as its foot.",
     .check = check_sprung_foot_not_lowest,
     .schema = "PhysicsJoint"},
    {{"usd/sprung-foot-thin-clearance", SST_ERROR,
      "Put the foot farther below the end of the strut."},
     "A foot that a tilt of one degree lifts above the end of its sprung strut.",
     .check = check_sprung_foot_thin_clearance,
     .schema = "PhysicsJoint"}};

const sst_rule_table sst_lunco_gear_rules =
    SST_PHYSICS_TABLE("LunCoSim: landing gear", SST_PROFILE_LUNCO, rules);
