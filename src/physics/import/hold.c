// A joint that moves the inertia I, under a load of at most τ in any pose, gets
//
//   stiffness k = max(I ω², τ / sag),   damping = 2 √(k I).
#include "physics/import/hold.h"

#include "physics/assembly.h"
#include "physics/import/rules.h"

#define RATE (2 * M_PI * 5) // ω, in rad/s.
#define ANGULAR_SAG 0.002   // rad
#define LINEAR_SAG 0.0005   // m

// Sums over a body and all that it carries, in world axes and about the world's origin.
typedef struct {
    double mass;
    sst_vec3 first_moment;
    sst_mat3 inertia;
} carried_mass;

// What one freedom of a joint has to hold.
typedef struct {
    double inertia;
    double load;          // A bound on the force or torque, in any pose.
    double starting_load; // The force or torque of gravity at the start, with its sign.
} joint_burden;

typedef struct {
    sst_physics *physics;
    sst_assembly assembly;
    carried_mass *composites;
    double *floating_masses; // By body: the mass of its tree if no joint holds the root, or else 0.
} holder;

static void sum_composites(holder *self)
{
    const sst_assembly *assembly = &self->assembly;
    size_t count = self->physics->scene.body_count;
    for (size_t i = count; i-- > 0;) {
        int body = assembly->order[i];
        const sst_mass *mass = &assembly->masses[body];
        sst_pose frame = sst_pose_mul(assembly->bodies[body].pose, sst_inertial_frame(mass));
        sst_mat3 inertia =
            sst_mat3_add(sst_mat3_rotated(sst_mat3_diagonal(mass->inertia), frame.orientation),
                         sst_point_inertia(frame.position, mass->mass));

        carried_mass *own = &self->composites[body];
        own->mass += mass->mass;
        own->first_moment = sst_add_scaled(own->first_moment, frame.position, mass->mass);
        own->inertia = sst_mat3_add(own->inertia, inertia);

        int parent = assembly->bodies[body].parent;
        if (parent != SST_NONE) {
            carried_mass *outer = &self->composites[parent];
            outer->mass += own->mass;
            outer->first_moment = sst_add(outer->first_moment, own->first_moment);
            outer->inertia = sst_mat3_add(outer->inertia, own->inertia);
        }
    }

    for (size_t i = 0; i < count; i++) {
        int body = assembly->order[i];
        const sst_placed_body *placed = &assembly->bodies[body];
        if (placed->parent != SST_NONE) {
            self->floating_masses[body] = self->floating_masses[placed->parent];
        } else if (placed->joint == SST_NONE &&
                   self->physics->scene.bodies[body].motion == SST_DYNAMIC) {
            self->floating_masses[body] = self->composites[body].mass;
        }
    }
}

static joint_burden burden_of(const holder *self, int index, int freedom)
{
    const sst_scene *scene = &self->physics->scene;
    const sst_placed_joint *placed = &self->assembly.joints[index];
    const carried_mass *carried = &self->composites[placed->child];
    int side = scene->joints[index].bodies[1] == placed->child;
    sst_pose frame = sst_pose_mul(self->assembly.bodies[placed->child].pose, placed->frames[side]);
    sst_vec3 axis = sst_rotate(frame.orientation, sst_axis(freedom % 3));

    // A leg of a floating robot may have to bear the whole robot.
    double gravity = sst_length(scene->gravity);
    double borne = sst_most(carried->mass, self->floating_masses[placed->child]);
    sst_vec3 weight = sst_scale(scene->gravity, carried->mass);
    if (!sst_is_angular(freedom)) {
        return (joint_burden){carried->mass, borne * gravity, sst_dot(weight, axis)};
    }

    // Move the tensor to the centre of mass, and from there to the joint.
    sst_vec3 centre = sst_scale(carried->first_moment, 1 / carried->mass);
    sst_vec3 arm = sst_sub(centre, frame.position);
    sst_mat3 inertia = sst_mat3_add(carried->inertia, sst_point_inertia(centre, -carried->mass));
    inertia = sst_mat3_add(inertia, sst_point_inertia(arm, carried->mass));

    // Half the trace is Σ m r², so this is the root mean square of r, which is at least its mean.
    double trace = inertia.x.x + inertia.y.y + inertia.z.z;
    double reach = sqrt(sst_most(trace, 0) / (2 * carried->mass));
    return (joint_burden){sst_most(sst_dot(axis, sst_mat3_apply(inertia, axis)), 0),
                          borne * gravity * reach, sst_dot(sst_cross(arm, weight), axis)};
}

static void hold_freedom(holder *self, int index, int freedom, joint_burden burden)
{
    sst_joint *joint = sst_physics_edit_joint(self->physics, index);
    sst_freedom *held = &joint->freedoms[freedom];
    sst_drive *drive = &held->drive;
    if (drive->enabled && drive->stiffness + drive->damping > 0) {
        return;
    }

    double inertia = burden.inertia + held->armature;
    double sag = sst_is_angular(freedom) ? ANGULAR_SAG : LINEAR_SAG;
    drive->enabled = true;
    drive->acceleration = false;
    drive->stiffness = sst_most(inertia * RATE * RATE, burden.load / sag);
    drive->damping = 2 * sqrt(drive->stiffness * inertia);
    drive->position = self->assembly.joints[index].values[freedom];

    // With no force to spare, a drive could not undo its first sag.
    const double least_margin = 1.1;
    double needed = fabs(burden.starting_load);
    if (drive->max_force < least_margin * needed) {
        sst_physics_report(self->physics, joint->label, &sst_rule_weak_joint,
                           "holding the joint takes an effort of %.3g, so its limit of %.3g is "
                           "raised to %.3g",
                           needed, drive->max_force, 2 * needed);
        drive->max_force = 2 * needed;
    }
}

static bool is_in_tree(const holder *self, int joint)
{
    const sst_placed_joint *placed = &self->assembly.joints[joint];
    return placed->active && placed->child != SST_NONE;
}

// Gives each follower's burden to the joint that it follows: with x = -g y, that joint feels g² of
// the inertia and -g of the load. A follower of a follower is left to the couplings.
static void add_followers(const holder *self, bool *follows, joint_burden *extra)
{
    const sst_scene *scene = &self->physics->scene;
    for (const sst_coupling *it = scene->couplings; it < scene->couplings + scene->coupling_count;
         it++) {
        int freedom = sst_joint_freedom(&scene->joints[it->joints[0]]);
        if (freedom == SST_NONE || !is_in_tree(self, it->joints[0])) {
            continue;
        }

        joint_burden own = burden_of(self, it->joints[0], freedom);
        joint_burden *leader = &extra[it->joints[1]];
        follows[it->joints[0]] = true;
        leader->inertia += it->gearing * it->gearing * own.inertia;
        leader->load += fabs(it->gearing) * own.load;
        leader->starting_load -= it->gearing * own.starting_load;
    }
}

void sst_add_holding_drives(sst_physics *physics)
{
    sst_arena arena = {0};
    const sst_scene *scene = &physics->scene;
    holder self = {physics, sst_assemble(physics, &arena),
                   SST_NEW(&arena, carried_mass, scene->body_count),
                   SST_NEW(&arena, double, scene->body_count)};
    sum_composites(&self);

    bool *follows = SST_NEW(&arena, bool, scene->joint_count);
    joint_burden *extra = SST_NEW(&arena, joint_burden, scene->joint_count);
    add_followers(&self, follows, extra);

    for (int i = 0; i < (int)scene->joint_count; i++) {
        for (int freedom = 0; freedom < SST_DISTANCE && is_in_tree(&self, i); freedom++) {
            if (!follows[i] && !sst_is_locked(&scene->joints[i].freedoms[freedom])) {
                joint_burden burden = burden_of(&self, i, freedom);
                burden.inertia += extra[i].inertia;
                burden.load += extra[i].load;
                burden.starting_load += extra[i].starting_load;
                hold_freedom(&self, i, freedom, burden);
            }
        }
    }
    sst_arena_free(&arena);
}
