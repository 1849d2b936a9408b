#include "physics/assembly.h"

#include "physics/rules.h"

#define NOTICED_GAP 1e-3  // Metres.
#define NOTICED_TURN 1e-2 // Radians.

typedef struct {
    sst_physics *physics;
    const sst_scene *scene;
    sst_assembly it;
    int *first_end, *next_end; // Lists, by body, of the ends of spanning joints: 2 joint + side.
    bool *placed, *articulated;
    size_t count;
} assembler;

static bool is_loose(const sst_joint *joint)
{
    return sst_joint_unlocked(joint, SST_TRANS_X) + sst_joint_unlocked(joint, SST_ROT_X) == 6;
}

bool sst_joint_fits_tree(const sst_scene *scene, const sst_joint *joint)
{
    return !is_loose(joint) && !joint->excluded && !sst_is_breakable(joint) &&
           sst_motion_of(scene, joint->bodies[0]) != SST_KINEMATIC &&
           sst_motion_of(scene, joint->bodies[1]) != SST_KINEMATIC;
}

// All that is not dynamic is one node, after the bodies.
static int node_of(const sst_scene *scene, int body)
{
    return sst_motion_of(scene, body) == SST_DYNAMIC ? body : (int)scene->body_count;
}

// Kruskal's algorithm: a loop is cut at the joint that is least fit for a tree, or else its last.
static void span(assembler *self, int *sets)
{
    const sst_scene *scene = self->scene;
    for (int pass = 0; pass < 4; pass++) {
        for (int i = 0; i < (int)scene->joint_count; i++) {
            const sst_joint *joint = &scene->joints[i];
            int rank = sst_joint_fits_tree(scene, joint) ? joint->type != SST_FIXED_JOINT
                                                         : 2 + joint->excluded;
            if (rank != pass || !self->it.joints[i].active || is_loose(joint)) {
                continue;
            }

            const int nodes[2] = {node_of(scene, joint->bodies[0]),
                                  node_of(scene, joint->bodies[1])};
            if (sst_sets_join(sets, nodes[0], nodes[1])) {
                for (int side = 0; side < 2; side++) {
                    self->next_end[2 * i + side] = self->first_end[nodes[side]];
                    self->first_end[nodes[side]] = 2 * i + side;
                }
            } else if (!joint->excluded) {
                sst_physics_report(self->physics, joint->label, &sst_rule_loop_cut,
                                   "this joint closes a loop: the tree is cut here, and a "
                                   "constraint holds it together");
            }
        }
    }
}

static sst_pose pose_of(const assembler *self, int body)
{
    return body == SST_NONE ? SST_NO_MOVE : self->it.bodies[body].pose;
}

static void report_gap(const assembler *self, const sst_joint *joint, const double *values,
                       const char *outcome)
{
    double squares[2] = {0};
    for (int i = 0; i < SST_DISTANCE; i++) {
        squares[i / 3] += sst_is_locked(&joint->freedoms[i]) ? values[i] * values[i] : 0;
    }
    if (sqrt(squares[0]) > NOTICED_GAP || sqrt(squares[1]) > NOTICED_TURN) {
        sst_physics_report(self->physics, joint->label, &sst_rule_joint_apart,
                           "the joint's frames start %.3g m and %.3g degrees apart; %s",
                           sqrt(squares[0]), sqrt(squares[1]) / SST_DEGREE, outcome);
    }
}

// An angle is taken in the turn that is nearest to its start, or else to its range.
static void measure(const sst_joint *joint, sst_pose first, sst_pose second, double *values)
{
    int twist = sst_joint_twist(joint);
    const sst_freedom *it = &joint->freedoms[SST_ROT_X + twist];
    sst_pose relative =
        sst_pose_in(sst_pose_mul(first, joint->frames[0]), sst_pose_mul(second, joint->frames[1]));
    sst_joint_measure(relative, twist, isnan(it->position) ? 0 : it->position, values);
    double angle = values[SST_ROT_X + twist];
    if (isnan(it->position) && it->low <= it->high && (angle < it->low || angle > it->high)) {
        double near = sst_clamp(angle, it->low, it->high);
        near += copysign(sst_least((it->high - it->low) / 2, M_PI), near - angle);
        sst_joint_measure(relative, twist, near, values);
    }
}

static sst_vec3 centre_of(const assembler *self, int body)
{
    return sst_pose_apply(pose_of(self, body), self->it.masses[body].centre);
}

// A link of an articulation that has no velocity of its own moves with its parent.
static void inherit_velocity(assembler *self, const sst_joint *joint, int child)
{
    sst_placed_body *it = &self->it.bodies[child];
    bool stated = false;
    double rates[SST_DISTANCE];
    for (int i = 0; i < SST_DISTANCE; i++) {
        double rate = sst_is_locked(&joint->freedoms[i]) ? NAN : joint->freedoms[i].velocity;
        stated |= !isnan(rate);
        rates[i] = isnan(rate) ? 0 : joint->bodies[1] == child ? rate : -rate;
    }

    bool moving = sst_length(it->velocity) + sst_length(it->angular_velocity) > 0;
    if (!stated && (moving || !self->articulated[it->mechanism])) {
        return;
    }

    const sst_pose *frames = self->it.joints[it->joint].frames;
    sst_quat axes = sst_pose_mul(pose_of(self, joint->bodies[0]), frames[0]).orientation;
    sst_vec3 anchor = sst_pose_apply(pose_of(self, joint->bodies[1]), frames[1].position);
    sst_vec3 centre = centre_of(self, child);
    it->angular_velocity = sst_rotate(axes, (sst_vec3){rates[3], rates[4], rates[5]});
    it->velocity = sst_add(sst_rotate(axes, (sst_vec3){rates[0], rates[1], rates[2]}),
                           sst_cross(it->angular_velocity, sst_sub(centre, anchor)));
    if (sst_motion_of(self->scene, it->parent) == SST_DYNAMIC) {
        const sst_placed_body *parent = &self->it.bodies[it->parent];
        sst_vec3 lever = sst_sub(centre, centre_of(self, it->parent));
        it->velocity = sst_add(sst_add(it->velocity, parent->velocity),
                               sst_cross(parent->angular_velocity, lever));
        it->angular_velocity = sst_add(it->angular_velocity, parent->angular_velocity);
    }
}

// Puts the body at one end of a joint where the joint and the body at its other end require.
static int place_child(assembler *self, int index, int side)
{
    const sst_joint *joint = &self->scene->joints[index];
    sst_placed_joint *placed = &self->it.joints[index];
    int child = placed->child = joint->bodies[side];
    sst_placed_body *body = &self->it.bodies[child];
    body->parent = joint->bodies[1 - side];
    body->joint = index;
    measure(joint, sst_pose_of(self->scene, joint->bodies[0]),
            sst_pose_of(self->scene, joint->bodies[1]), placed->values);
    // As in PhysX, the fixed base of an articulation stays where it is placed.
    bool base = joint->type == SST_FIXED_JOINT && body->parent == SST_NONE &&
                self->articulated[body->mechanism];
    report_gap(self, joint, placed->values,
               base ? "the articulation is fixed where it stands" : "a body is moved to join them");
    if (base) {
        placed->frames[1 - side] = sst_pose_mul(body->pose, joint->frames[side]);
    }

    for (int i = 0; i < SST_DISTANCE; i++) {
        const sst_freedom *it = &joint->freedoms[i];
        placed->values[i] = sst_is_locked(it)     ? 0
                            : isnan(it->position) ? placed->values[i]
                                                  : it->position;
    }

    sst_pose across = sst_joint_place(sst_joint_twist(joint), placed->values);
    sst_pose pose = sst_pose_mul(pose_of(self, body->parent), placed->frames[1 - side]);
    pose = sst_pose_mul(pose, side ? across : sst_pose_inverse(across));
    body->pose = sst_pose_mul(pose, sst_pose_inverse(placed->frames[side]));
    body->pose.orientation = sst_quat_unit(body->pose.orientation);
    inherit_velocity(self, joint, child);
    return child;
}

static void place_tree(assembler *self, int root)
{
    SST_VECTOR(int) stack = {0};
    SST_PUSH(&stack, root);
    self->placed[root] = true;
    while (stack.count) {
        int node = stack.items[--stack.count];
        if (node < (int)self->scene->body_count) {
            self->it.order[self->count++] = node;
        }

        for (int end = self->first_end[node]; end != SST_NONE; end = self->next_end[end]) {
            int other = node_of(self->scene, self->scene->joints[end / 2].bodies[1 - end % 2]);
            if (!self->placed[other]) {
                self->placed[other] = true;
                SST_PUSH(&stack, place_child(self, end / 2, 1 - end % 2));
            }
        }
    }
    free(stack.items);
}

// A floating tree hangs from the root of its articulation, or else from its first body.
static void place_all(assembler *self)
{
    const sst_scene *scene = self->scene;
    int count = (int)scene->body_count;
    for (int i = 0; i < count; i++) {
        if (scene->bodies[i].motion != SST_DYNAMIC) {
            self->placed[i] = true;
            self->it.order[self->count++] = i;
        }
    }

    place_tree(self, count);
    for (int i = 0; i < 2 * count; i++) {
        if (!self->placed[i % count] && (i >= count || scene->bodies[i].articulation)) {
            place_tree(self, i % count);
        }
    }

    for (size_t i = 0; i < scene->joint_count; i++) {
        const sst_joint *joint = &scene->joints[i];
        sst_placed_joint *placed = &self->it.joints[i];
        if (placed->child == SST_NONE) {
            measure(joint, pose_of(self, joint->bodies[0]), pose_of(self, joint->bodies[1]),
                    placed->values);
        }
        if (placed->child == SST_NONE && placed->active) {
            report_gap(self, joint, placed->values, "they are drawn together");
        }
    }
}

sst_assembly sst_assemble(sst_physics *physics, sst_arena *arena)
{
    const sst_scene *scene = &physics->scene;
    size_t count = scene->body_count;
    assembler self = {.physics = physics,
                      .scene = scene,
                      .it = {.masses = SST_NEW(arena, sst_mass, count),
                             .bodies = SST_NEW(arena, sst_placed_body, count),
                             .joints = SST_NEW(arena, sst_placed_joint, scene->joint_count),
                             .order = SST_NEW(arena, int, count)},
                      .first_end = SST_NEW(arena, int, count + 1),
                      .next_end = SST_NEW(arena, int, 2 * scene->joint_count),
                      .placed = SST_NEW(arena, bool, count + 1),
                      .articulated = SST_NEW(arena, bool, count)};
    sst_masses_resolve(physics, self.it.masses);
    int *mechanisms = sst_scene_mechanisms(scene, false);
    int *sets = SST_NEW(arena, int, count + 1);
    for (size_t i = 0; i <= count; i++) {
        sets[i] = (int)i;
        self.first_end[i] = SST_NONE;
    }

    for (size_t i = 0; i < count; i++) {
        const sst_body *body = &scene->bodies[i];
        self.it.bodies[i] = (sst_placed_body){SST_NONE,   SST_NONE,       mechanisms[i],
                                              body->pose, body->velocity, body->angular_velocity};
        self.articulated[mechanisms[i]] |= body->articulation;
    }

    for (size_t i = 0; i < scene->joint_count; i++) {
        const sst_joint *joint = &scene->joints[i];
        bool moves = node_of(scene, joint->bodies[0]) != node_of(scene, joint->bodies[1]);
        self.it.joints[i] = (sst_placed_joint){.child = SST_NONE,
                                               .active = joint->enabled && moves,
                                               .frames = {joint->frames[0], joint->frames[1]}};
    }

    span(&self, sets);
    place_all(&self);
    free(mechanisms);
    return self.it;
}
