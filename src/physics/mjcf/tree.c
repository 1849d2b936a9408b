// MJCF: which <body> elements there are, how they are nested, and how they are divided into parts.
#include "physics/machines.h"
#include "physics/mjcf/plan.h"

enum {
    DEEPEST_TREE = 400, // MuJoCo's parser refuses elements that are nested 500 deep.
    CUT_DEPTH = 40,     // A deeper tree is cut into pieces of this depth, which are quick to step.
    MOST_BODY_DOFS = 6,
    MOST_WHOLE = 1000, // Elements, of a model that is tried whole,
    PART_SIZE = 250    // and of a part of any larger model.
};

static void add_bodies(sst_mjcf *mjcf)
{
    const sst_scene *scene = mjcf->scene;
    for (int i = 0; i < (int)scene->body_count; i++) {
        const sst_placed_body *placed = &mjcf->assembly.bodies[i];
        sst_mjcf_element *element = &mjcf->elements[i];
        element->label = scene->bodies[i].label;
        element->exists = true;
        element->body = i;
        element->pose = placed->pose;
        element->parent = placed->parent;
        element->joint = placed->joint;
        element->side = placed->joint != SST_NONE && scene->joints[placed->joint].bodies[1] == i;
    }

    for (int i = 0; i < (int)scene->collider_count; i++) {
        const sst_collider *collider = &scene->colliders[i];
        if (collider->enabled && !collider->trigger) {
            sst_mjcf_element *holder = &mjcf->elements[sst_mjcf_holder_of(scene, i)];
            SST_PUSH(&holder->colliders, i);
            if (!holder->exists) {
                holder->label = collider->label;
                holder->exists = true;
            }
        }
    }
}

// A body at a cut becomes the root of a floating tree, and its joint closes a loop.
static void cut_deep_trees(sst_mjcf *mjcf)
{
    size_t count = mjcf->scene->body_count;
    bool *is_deep = SST_NEW(&mjcf->arena, bool, count); // By mechanism.
    for (size_t i = 0; i < count; i++) {
        int body = mjcf->assembly.order[i];
        sst_mjcf_element *element = &mjcf->elements[body];
        element->depth = mjcf->elements[element->parent].depth + 1;

        int mechanism = mjcf->assembly.bodies[body].mechanism;
        if (element->depth > DEEPEST_TREE && !is_deep[mechanism]) {
            is_deep[mechanism] = true;
            sst_physics_report(mjcf->physics, element->label, &sst_rule_mjcf_changed,
                               "MuJoCo cannot read a chain this long, so it is cut after every %d "
                               "bodies, and held together by equalities",
                               CUT_DEPTH);
        }
    }

    for (size_t i = 0; i < count; i++) {
        sst_mjcf_element *element = &mjcf->elements[i];
        if (is_deep[mjcf->assembly.bodies[i].mechanism] && element->depth % CUT_DEPTH == 0) {
            element->parent = element->joint = SST_NONE;
        }
    }
}

bool sst_mjcf_is_in_tree(const sst_mjcf *mjcf, int joint)
{
    int child = mjcf->assembly.joints[joint].child;
    return child != SST_NONE && mjcf->elements[child].joint == joint;
}

// The joints that a tendon, an actuator or a coupling acts on.
static bool *find_used_joints(sst_mjcf *mjcf)
{
    const sst_scene *scene = mjcf->scene;
    bool *used = SST_NEW(&mjcf->arena, bool, scene->joint_count + 1) + 1;
    for (size_t i = 0; i < scene->coupling_count; i++) {
        used[scene->couplings[i].joints[0]] = used[scene->couplings[i].joints[1]] = true;
    }
    for (size_t i = 0; i < scene->tendon_count; i++) {
        for (size_t k = 0; k < scene->tendons[i].joint_count; k++) {
            used[scene->tendons[i].joints[k].joint] = true;
        }
    }
    for (size_t i = 0; i < scene->actuator_count; i++) {
        used[scene->actuators[i].joint] = true;
    }
    return used;
}

// Equalities alone can be a fixed joint, a free hinge, a free ball joint, or no joint at all.
static bool needs_twin(const sst_joint *joint, bool used)
{
    int turns = sst_joint_unlocked(joint, SST_ROT_X);
    int slides = sst_joint_unlocked(joint, SST_TRANS_X);
    bool plain = joint->cone[0] == joint->cone[1] && (!used || joint->type == SST_DISTANCE_JOINT);
    for (int i = 0; i < SST_DISTANCE; i++) {
        plain &= sst_is_locked(&joint->freedoms[i]) || sst_mjcf_is_free(&joint->freedoms[i]);
    }
    return !plain || (turns + slides < 6 && (slides || turns == 2));
}

static void add_twin(sst_mjcf *mjcf, int index)
{
    const sst_scene *scene = mjcf->scene;
    const sst_joint *joint = &scene->joints[index];
    int side = 1;
    if (sst_motion_of(scene, joint->bodies[1]) != SST_DYNAMIC) {
        side = 0;
    } else if (scene->bodies[joint->bodies[1]].carries != SST_NONE) {
        side = sst_motion_of(scene, joint->bodies[0]) != SST_DYNAMIC;
    }

    sst_mjcf_motion motion = sst_mjcf_motion_of(&mjcf->assembly, joint, index, side);
    sst_mjcf_element *twin = &mjcf->elements[sst_mjcf_twin_of(scene, index)];
    twin->label = joint->label;
    twin->exists = true;
    twin->body = joint->bodies[side];
    twin->parent = joint->bodies[1 - side];
    twin->joint = index;
    twin->side = side;
    twin->pose = sst_pose_mul(motion.frames[side],
                              sst_pose_inverse(mjcf->assembly.joints[index].frames[side]));
    mjcf->elements[twin->body].twins++;
}

// Counts what each body has: children, and 2 for anything else that needs the body to be there.
static int *count_attachments(sst_mjcf *mjcf)
{
    const sst_scene *scene = mjcf->scene;
    int *counts = SST_NEW(&mjcf->arena, int, scene->body_count + 1) + 1;
    for (size_t i = 0; i < scene->body_count; i++) {
        counts[mjcf->elements[i].parent]++;
        counts[i] += 2 * (mjcf->elements[i].colliders.count > 0);
    }
    for (int i = 0; i < (int)scene->joint_count; i++) {
        const sst_joint *joint = &scene->joints[i];
        int freedom = sst_joint_freedom(joint);
        bool stacks = sst_mjcf_is_in_tree(mjcf, i) && freedom != SST_NONE &&
                      sst_mjcf_is_free(&joint->freedoms[SST_DISTANCE]);
        if (mjcf->assembly.joints[i].active && !stacks) {
            counts[joint->bodies[0]] += 2;
            counts[joint->bodies[1]] += 2;
        }
    }

    for (size_t i = 0; i < scene->site_count; i++) {
        counts[scene->sites[i].body] += 2;
    }
    for (size_t i = 0; i < scene->visual_count; i++) {
        counts[scene->visuals[i].geometry.body] += 2;
    }
    for (size_t i = 0; i < scene->camera_count; i++) {
        counts[scene->cameras[i].body] += 2;
    }
    for (size_t i = 0; i < scene->light_count; i++) {
        counts[scene->lights[i].body] += 2;
    }
    return counts;
}

// Leaves out the bodies between stacked joints. The body that they carry gets all those joints.
static void fold_stacks(sst_mjcf *mjcf)
{
    const sst_scene *scene = mjcf->scene;
    const int *attachments = count_attachments(mjcf);
    for (size_t i = scene->body_count; i-- > 0;) {
        int body = mjcf->assembly.order[i];
        sst_mjcf_element *element = &mjcf->elements[body];
        for (int dofs = 1; element->exists && dofs < MOST_BODY_DOFS; dofs++) {
            sst_mjcf_element *parent = &mjcf->elements[element->parent];
            if (parent->joint == SST_NONE || scene->bodies[element->parent].carries == SST_NONE ||
                attachments[element->parent] != 1) {
                break;
            }
            parent->exists = false;
            parent->host = body;
            element->parent = parent->parent;
        }
    }
}

// The walk has no recursion, and siblings keep the order of their indices.
static void order_elements(sst_mjcf *mjcf)
{
    size_t count = (size_t)mjcf->element_count;
    int *first_child = SST_NEW(&mjcf->arena, int, count + 1) + 1;
    int *next_sibling = SST_NEW(&mjcf->arena, int, count);
    for (int i = SST_NONE; i < mjcf->element_count; i++) {
        first_child[i] = SST_NONE;
    }
    for (int i = mjcf->element_count; i-- > 0;) {
        if (mjcf->elements[i].exists) {
            next_sibling[i] = first_child[mjcf->elements[i].parent];
            first_child[mjcf->elements[i].parent] = i;
        }
    }

    for (int at = first_child[SST_NONE]; at != SST_NONE;) {
        SST_PUSH(&mjcf->order, at);
        mjcf->elements[at].depth = mjcf->elements[mjcf->elements[at].parent].depth + 1;

        int next = first_child[at];
        for (; next == SST_NONE && at != SST_NONE; at = mjcf->elements[at].parent) {
            next = next_sibling[at];
        }
        at = next;
    }
}

// Each set of connected elements goes into the first part that has room left. A plane is in every
// part, since it is what most things stand on.
static void divide_into_parts(sst_mjcf *mjcf)
{
    const sst_scene *scene = mjcf->scene;
    int *machines = sst_scene_machines(scene, true);
    int *sizes = SST_NEW(&mjcf->arena, int, scene->body_count);
    for (size_t i = 0; i < scene->body_count; i++) {
        sizes[machines[i]]++;
    }

    int filled = 0;
    mjcf->part_count = 1;
    for (int i = 0; i < mjcf->element_count; i++) {
        sst_mjcf_element *element = &mjcf->elements[i];
        bool is_body = element->body != SST_NONE;
        if (is_body && machines[element->body] != i) {
            element->part = mjcf->elements[machines[element->body]].part;
        } else if (!is_body && element->exists &&
                   scene->colliders[element->colliders.items[0]].geometry.form == SST_PLANE) {
            element->part = SST_ALL_PARTS;
        } else if (is_body || element->exists) {
            int size = is_body ? sizes[i] : 1;
            if (mjcf->order.count > MOST_WHOLE && filled > 0 && filled + size > PART_SIZE) {
                mjcf->part_count++;
                filled = 0;
            }
            filled += size;
            element->part = mjcf->part_count - 1;
        }
    }
    free(machines);
}

void sst_mjcf_plan_tree(sst_mjcf *mjcf)
{
    const sst_scene *scene = mjcf->scene;
    mjcf->element_count = sst_mjcf_twin_of(scene, (int)scene->joint_count);
    mjcf->elements = SST_NEW(&mjcf->arena, sst_mjcf_element, (size_t)mjcf->element_count + 1) + 1;
    for (int i = SST_NONE; i < mjcf->element_count; i++) {
        mjcf->elements[i] = (sst_mjcf_element){.parent = SST_NONE,
                                               .pose = SST_NO_MOVE,
                                               .body = SST_NONE,
                                               .joint = SST_NONE,
                                               .host = i};
    }

    add_bodies(mjcf);
    cut_deep_trees(mjcf);

    const bool *used = find_used_joints(mjcf);
    for (int i = 0; i < (int)scene->joint_count; i++) {
        if (mjcf->assembly.joints[i].active && !sst_mjcf_is_in_tree(mjcf, i) &&
            needs_twin(&scene->joints[i], used[i])) {
            add_twin(mjcf, i);
        }
    }

    fold_stacks(mjcf);
    order_elements(mjcf);
    divide_into_parts(mjcf);
}
