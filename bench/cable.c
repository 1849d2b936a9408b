// How the cost of a USB cable on the ground grows with its length.
// The cable lies straight, or it is laid in waves, so that all of it slides as it straightens.
#include <math.h>

#include "timing.h"

#define LINK 0.006        // m
#define RADIUS 0.002      // m
#define MASS 1.27e-4      // kg
#define STIFFNESS 0.15    // N m / rad
#define DAMPING_TIME 0.01 // s
#define WAVELENGTH 0.5    // m

enum { STEPS = 1000 };

static void add_joint(sst_physics *physics, int link)
{
    sst_joint joint = sst_joint_defaults(SST_GENERIC_JOINT, 0);
    for (int i = 0; i < 2; i++) {
        joint.bodies[i] = link - 1 + i;
        joint.frames[i].position.x = i ? -LINK / 2 : LINK / 2;
    }

    // A limit whose low end is above its high end locks the axis.
    for (int axis = 0; axis < 3; axis++) {
        joint.freedoms[SST_TRANS_X + axis].low = 1;
        joint.freedoms[SST_TRANS_X + axis].high = -1;
        sst_drive *spring = &joint.freedoms[SST_ROT_X + axis].drive;
        spring->enabled = true;
        spring->stiffness = STIFFNESS;
        spring->damping = DAMPING_TIME * STIFFNESS;
    }
    sst_physics_add_joint(physics, &joint);
}

static sst_physics *make_cable(int links, double waviness)
{
    sst_physics *physics = sst_physics_create(2, (sst_sink){0});
    sst_vec3 end = {0, 0, RADIUS};
    for (int i = 0; i < links; i++) {
        double heading = waviness * sin(2 * M_PI * i * LINK / WAVELENGTH);
        sst_vec3 half = {LINK / 2 * cos(heading), LINK / 2 * sin(heading), 0};
        sst_body body = sst_body_defaults();
        body.pose = (sst_pose){{end.x + half.x, end.y + half.y, end.z},
                               {cos(heading / 2), 0, 0, sin(heading / 2)}};
        body.mass.mass = MASS;
        end = (sst_vec3){end.x + 2 * half.x, end.y + 2 * half.y, end.z};

        sst_collider collider = sst_collider_defaults();
        collider.geometry.form = SST_CAPSULE;
        collider.geometry.body = sst_physics_add_body(physics, &body);
        collider.geometry.half = (sst_vec3){RADIUS, RADIUS, LINK / 2 - RADIUS / 2};
        collider.geometry.pose.orientation = (sst_quat){M_SQRT1_2, 0, M_SQRT1_2, 0};
        sst_physics_add_collider(physics, &collider);
        if (i) {
            add_joint(physics, i);
        }
    }
    return physics;
}

// Milliseconds for each of the first steps.
static double time_cable(const sst_physics *cable, int steps)
{
    sst_world *world = grounded_world(cable);
    double time = time_world(world, steps);
    for (int i = 0; i < (int)sst_world_scene(world)->joint_count; i++) {
        require(sst_world_joint(world, i).gap < 1e-5, "the cable came apart");
    }
    sst_world_close(world);
    return 1e3 * time / steps;
}

static void compare(const char *layout, double waviness)
{
    sst_physics *shorter = make_cable(167, waviness);
    sst_physics *longer = make_cable(400, waviness);
    double own = time_cable(shorter, STEPS);
    double more = time_cable(longer, STEPS);
    printf("%s, first %d steps: 167 links %.2f ms a step, 400 links %.2f ms; ratio %.2f\n", layout,
           STEPS, own, more, more / own);

    sst_physics_destroy(shorter);
    sst_physics_destroy(longer);
}

int main(void)
{
    compare("lying", 0);
    compare("sliding", 0.5);
    return 0;
}
