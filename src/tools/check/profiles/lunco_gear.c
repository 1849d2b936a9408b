// Landing gear. A strut that touches the ground before its foot takes the load past its spring.
#include "tools/check/checker.h"

#define LEAST_TILT SST_DEGREE // That a foot's clearance must allow for.

typedef struct {
    sst_bounds bounds; // Of its colliders, in the world.
    bool is_sprung;
} member;

static void measure(sst_checker *checker, member *members)
{
    sst_physics *physics = checker->now.physics;
    const sst_scene *scene = &physics->scene;
    for (const sst_collider *it = scene->colliders; it < scene->colliders + scene->collider_count;
         it++) {
        int body = it->geometry.body;
        if (body == SST_NONE || !it->enabled || it->trigger) {
            continue;
        }

        double reach[6];
        for (int way = 0; way < 6; way++) {
            reach[way] = sst_collider_reach(physics, it, scene->bodies[body].pose,
                                            sst_scale(sst_axis(way % 3), way < 3 ? -1 : 1));
        }
        members[body].bounds =
            sst_bounds_join(members[body].bounds, (sst_bounds){{-reach[0], -reach[1], -reach[2]},
                                                               {reach[3], reach[4], reach[5]}});
    }
}

// By body. NULL where the stage has no sprung strut.
static const member *members_of(sst_checker *checker)
{
    static const char key = 0;
    const sst_scene *scene = &checker->now.physics->scene;
    if (sst_map_add(&checker->now.notes, SST_KEY(&key), 0)) {
        member *members = SST_NEW(&checker->now.arena, member, scene->body_count);
        bool any = false;
        for (size_t i = 0; i < scene->body_count; i++) {
            members[i].bounds = SST_NO_BOUNDS;
        }

        for (const sst_joint *it = scene->joints; it < scene->joints + scene->joint_count; it++) {
            if (it->type == SST_PRISMATIC_JOINT && it->bodies[1] != SST_NONE &&
                it->freedoms[SST_TRANS_X + it->axis].drive.stiffness > 0) {
                members[it->bodies[1]].is_sprung = any = true;
            }
        }
        if (any) {
            measure(checker, members);
            sst_map_at(&checker->now.notes, SST_KEY(&key), 0)->constant = members;
        }
    }
    return sst_map_get(&checker->now.notes, SST_KEY(&key), 0).constant;
}

// How far a joint holds a foot below its strut, and how far it should. False for any other joint.
static bool clearance_of(sst_checker *checker, const sst_prim *prim, double *has, double *needs)
{
    int index = sst_check_joint(checker, prim);
    const member *members = index == SST_NONE ? NULL : members_of(checker);
    const int *ends = members ? checker->now.physics->scene.joints[index].bodies : NULL;
    if (!ends || ends[0] == SST_NONE || ends[1] == SST_NONE || !members[ends[0]].is_sprung) {
        return false;
    }
    sst_bounds strut = members[ends[0]].bounds;
    *has = sst_component(strut.low, checker->units.up) -
           sst_component(members[ends[1]].bounds.low, checker->units.up);
    *needs = sst_largest(sst_sub(strut.high, strut.low)) * sin(LEAST_TILT);
    return isfinite(*has);
}

static void not_lowest(sst_checker *checker, const sst_prim *prim)
{
    double has;
    double needs;
    if (clearance_of(checker, prim, &has, &needs) && has <= 0) {
        sst_fault(checker, prim, NULL,
                  "the sprung strut reaches %.3g m below the foot that this joint holds",
                  fabs(has));
    }
}

static void thin_clearance(sst_checker *checker, const sst_prim *prim)
{
    double has;
    double needs;
    if (clearance_of(checker, prim, &has, &needs) && has > 0 && has < needs) {
        sst_fault(
            checker, prim, NULL,
            "the foot is %.3g m below its sprung strut, and a tilt of one degree takes %.3g m", has,
            needs);
    }
}

static const sst_check_rule rules[] = {
    {{"usd/sprung-foot-not-lowest", SST_ERROR, "Put the foot below the end of the strut."},
     "A strut on a sprung slider that reaches as low as its foot.",
     .judge = not_lowest,
     .schema = "PhysicsJoint"},
    {{"usd/sprung-foot-thin-clearance", SST_ERROR,
      "Put the foot farther below the end of the strut."},
     "A foot that a tilt of one degree lifts above the end of its sprung strut.",
     .judge = thin_clearance,
     .schema = "PhysicsJoint"}};

const sst_rule_table sst_lunco_gear_rules =
    SST_PHYSICS_TABLE("LunCoSim: landing gear", SST_PROFILE_LUNCO, rules);
