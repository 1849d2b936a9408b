// Chains of joints that USD holds as a stack: several hinges and sliders between two bodies, with
// no prim for the bodies that lie between them. read_stack.c makes the chain again.
#include "physics/usd/writer.h"

enum { MOST_STACKED = 6 };

// What refers to one body.
typedef struct {
    int into, onward; // A joint whose second body it is, and one whose first; or SST_NONE.
    int joint_count;
    bool has_more; // A shape, a site or the like.
} body_uses;

static bool can_stack(const sst_joint *joint)
{
    return joint->enabled && !joint->excluded &&
           (joint->type == SST_REVOLUTE_JOINT || joint->type == SST_PRISMATIC_JOINT);
}

// The result is indexed by body, and has the world before the first.
static body_uses *list_uses(const sst_scene *scene, sst_arena *arena)
{
    body_uses *uses = SST_NEW(arena, body_uses, scene->body_count + 1) + 1;
    for (int i = SST_NONE; i < (int)scene->body_count; i++) {
        uses[i] =
            (body_uses){SST_NONE, SST_NONE, 0, i == SST_NONE || scene->bodies[i].articulation};
    }
    for (int i = 0; i < (int)scene->joint_count; i++) {
        const int *bodies = scene->joints[i].bodies;
        uses[bodies[0]].onward = uses[bodies[1]].into = i;
        uses[bodies[0]].joint_count++;
        uses[bodies[1]].joint_count++;
    }

    for (size_t i = 0; i < scene->collider_count; i++) {
        uses[scene->colliders[i].geometry.body].has_more = true;
    }
    for (size_t i = 0; i < scene->visual_count; i++) {
        uses[scene->visuals[i].geometry.body].has_more = true;
    }
    for (size_t i = 0; i < scene->site_count; i++) {
        uses[scene->sites[i].body].has_more = true;
    }
    for (size_t i = 0; i < scene->camera_count; i++) {
        uses[scene->cameras[i].body].has_more = true;
    }
    for (size_t i = 0; i < scene->light_count; i++) {
        uses[scene->lights[i].body].has_more = true;
    }
    return uses;
}

static bool is_bare_link(const sst_scene *scene, const body_uses *uses, int body)
{
    const body_uses *own = &uses[body];
    return !own->has_more && scene->bodies[body].carries != SST_NONE &&
           scene->bodies[body].motion == SST_DYNAMIC && own->joint_count == 2 &&
           own->into != SST_NONE && own->onward != SST_NONE &&
           can_stack(&scene->joints[own->into]) && can_stack(&scene->joints[own->onward]);
}

// Lists the joints from `first` to the body that its link carries. Gives 0 where they are no stack.
static int follow_chain(const sst_scene *scene, const body_uses *uses, int first,
                        int chain[MOST_STACKED])
{
    int count = 0;
    chain[count++] = first;
    int body = scene->joints[first].bodies[1];
    int carried = scene->bodies[body].carries;
    while (count < MOST_STACKED && is_bare_link(scene, uses, body) &&
           scene->bodies[body].carries == carried) {
        chain[count++] = uses[body].onward;
        body = scene->joints[uses[body].onward].bodies[1];
    }

    bool is_stack = body == carried && body != scene->joints[first].bodies[0] &&
                    sst_motion_of(scene, body) == SST_DYNAMIC;
    return is_stack ? count : 0;
}

// Each joint has its frames where they are when all the joints are at zero.
static void make_stack(sst_writer *writer, const int *chain, int count)
{
    const sst_scene *scene = writer->scene;
    sst_pose link = SST_NO_MOVE; // In the first body.
    bool displaced = false;
    for (int i = 0; i < count; i++) {
        const sst_joint *joint = &scene->joints[chain[i]];
        writer->stacks[chain[i]].frames[0] = sst_pose_mul(link, joint->frames[0]);
        link = sst_pose_mul(writer->stacks[chain[i]].frames[0], sst_pose_inverse(joint->frames[1]));
        displaced |= fabs(sst_joint_start(scene, joint, sst_joint_freedom(joint))) > 1e-9;
        writer->elided[joint->bodies[1]] = i + 1 < count;
    }

    for (int i = 0; i < count; i++) {
        sst_written_joint *written = &writer->stacks[chain[i]];
        written->bodies[0] = scene->joints[chain[0]].bodies[0];
        written->bodies[1] = scene->joints[chain[count - 1]].bodies[1];
        written->frames[1] = sst_pose_in(link, written->frames[0]);
        written->next = i + 1 < count ? chain[i + 1] : SST_NONE;
        written->stacked = true;
        written->follows = i > 0;
        written->displaced = displaced;
    }
}

// A stack comes first, so that any other joint between its two bodies is the one that cuts a loop.
static void find_parallel_joints(sst_writer *writer)
{
    sst_map joined = {0};
    for (int stacked = 1; stacked >= 0; stacked--) {
        for (size_t i = 0; i < writer->scene->joint_count; i++) {
            sst_written_joint *joint = &writer->stacks[i];
            if (joint->stacked == stacked && can_stack(&writer->scene->joints[i])) {
                bool is_first =
                    sst_map_add(&joined, (uint64_t)SST_MAX(joint->bodies[0], joint->bodies[1]) + 1,
                                (uint64_t)SST_MIN(joint->bodies[0], joint->bodies[1]) + 1);
                joint->cuts_loop = !is_first && !stacked;
            }
        }
    }
    sst_map_free(&joined);
}

void sst_find_stacks(sst_writer *writer)
{
    const sst_scene *scene = writer->scene;
    writer->elided = SST_NEW(&writer->arena, bool, scene->body_count);
    writer->stacks = SST_NEW(&writer->arena, sst_written_joint, scene->joint_count);
    for (size_t i = 0; i < scene->joint_count; i++) {
        const sst_joint *joint = &scene->joints[i];
        writer->stacks[i] = (sst_written_joint){.bodies = {joint->bodies[0], joint->bodies[1]},
                                                .frames = {joint->frames[0], joint->frames[1]},
                                                .next = SST_NONE};
    }

    // Two bodies can have one stack between them. The joints of any other keep their links.
    const body_uses *uses = list_uses(scene, &writer->arena);
    sst_map stacked = {0};
    for (int i = 0; i < (int)scene->joint_count; i++) {
        const int *bodies = scene->joints[i].bodies;
        if (is_bare_link(scene, uses, bodies[0]) || !is_bare_link(scene, uses, bodies[1])) {
            continue;
        }

        int chain[MOST_STACKED];
        int count = follow_chain(scene, uses, i, chain);
        int carried = scene->bodies[bodies[1]].carries;
        if (count && sst_map_add(&stacked, (uint64_t)SST_MAX(bodies[0], carried) + 1,
                                 (uint64_t)SST_MIN(bodies[0], carried) + 1)) {
            make_stack(writer, chain, count);
        }
    }
    sst_map_free(&stacked);
    find_parallel_joints(writer);
}
