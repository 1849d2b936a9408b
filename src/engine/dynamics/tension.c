// Tension turns a link back into line, as a spring would. That is its geometric stiffness K
// (Tournier, Nesme, Gilles and Faure, 2015). On a light link under a heavy load it causes a
// vibration at the rate √(K / I), which may be far too fast for any substep to follow.
//
// Such a link gets the inertia h² K in place of its own. That is stable, adds no energy, and
// changes the motion of the load only in the second order of h.
#include "engine/dynamics/stepper.h"

// About the principal axis k: K = F · r - F_k r_k.
void sst_add_tension(sst_rigid_body *body, sst_vec3 force, sst_vec3 lever)
{
    sst_mat3 to_own = sst_mat3_transpose(body->axes);
    sst_vec3 products = sst_times(sst_mat3_apply(to_own, force), sst_mat3_apply(to_own, lever));
    sst_vec3 stiffness = {products.y + products.z, products.x + products.z,
                          products.x + products.y};
    body->now.geometric_stiffness = sst_add(body->now.geometric_stiffness, stiffness);
}

// The torque about a joint is what changes the angular momentum of its body and is not applied to
// that body, less the moment of the joint's force. The parent's reaction gets its opposite.
static void measure_torque(const sst_stepper *stepper, sst_rigid_body *body, sst_vec3 applied,
                           sst_vec3 force)
{
    sst_vec3 gain = sst_add_scaled(sst_sub(body->solved_momentum, body->now.angular_momentum),
                                   applied, -stepper->span / 2);
    sst_vec3 about_centre = sst_sub(sst_scale(gain, 1 / stepper->kick), body->reaction_torque);
    sst_vec3 torque = sst_sub(about_centre, sst_cross(sst_sub(body->anchor, body->offset), force));
    sst_joint_phase *joint = &stepper->engine->joints[body->joint].now;
    joint->borne_force = sst_length(force);
    joint->borne_torque = sst_length(torque);

    if (body->place > 0) {
        sst_rigid_body *parent = &stepper->engine->bodies[body->parent];
        sst_vec3 moment = sst_cross(sst_sub(body->anchor, parent->offset), force);
        parent->reaction_torque = sst_sub(parent->reaction_torque, sst_add(torque, moment));
    }
}

// A joint bears all that changes the momentum of the bodies beyond it and is not applied to them.
void sst_tree_add_tension(const sst_stepper *stepper, const sst_rigid_tree *tree)
{
    const sst_engine *engine = stepper->engine;
    for (size_t i = tree->bodies.count; i-- > 0;) {
        int index = (int)tree->bodies.items[i];
        sst_rigid_body *body = &engine->bodies[index];
        if (body->joint == SST_NONE) {
            continue;
        }

        sst_wrench applied =
            sst_applied_wrench(engine, index, body->now.placement.pose.orientation);
        sst_vec3 gain = sst_scale(body->solved.velocity, engine->assembly.masses[index].mass);
        gain = sst_add_scaled(sst_sub(gain, body->now.momentum), applied.force, -stepper->span / 2);
        sst_vec3 force = sst_sub(sst_scale(gain, 1 / stepper->kick), body->reaction);
        sst_add_tension(body, force, sst_sub(body->anchor, body->offset));
        if (tree->measures_torques) {
            measure_torque(stepper, body, applied.torque, force);
        }

        if (i > 0) {
            sst_rigid_body *parent = &engine->bodies[body->parent];
            parent->reaction = sst_sub(parent->reaction, force);
            sst_add_tension(parent, sst_scale(force, -1), sst_sub(body->anchor, parent->offset));
        }
    }
}

void sst_tree_steady(const sst_stepper *stepper, const sst_rigid_tree *tree)
{
    for (size_t i = 0; i < tree->bodies.count; i++) {
        sst_rigid_body *body = &stepper->engine->bodies[tree->bodies.items[i]];
        sst_vec3 own = stepper->engine->assembly.masses[tree->bodies.items[i]].inertia;
        sst_vec3 lack =
            sst_sub(sst_scale(body->now.geometric_stiffness, stepper->span * stepper->span), own);
        body->added_inertia =
            (sst_vec3){sst_most(lack.x, 0), sst_most(lack.y, 0), sst_most(lack.z, 0)};
    }
}
