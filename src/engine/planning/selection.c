// Which dofs inverse kinematics may move, and which loops and couplings tie them.
#include "engine/planning/planning.h"
#include "engine/state.h"

typedef struct {
    sst_linkage *linkage;
    bool is_restricted;   // The goal lists its dofs.
    bool *moves;          // By dof.
    bool *is_held;        // By dof: a drive or an actuator acts on it.
    int *depths;          // By body: how many joints lie between it and its root.
    SST_VECTOR(int) loop; // The dofs of the loop that was last traced.
    bool has_grown;
} dof_selector;

static void let_move(dof_selector *selector, int dof)
{
    selector->has_grown |= !selector->moves[dof];
    selector->moves[dof] = true;
}

static void find_held_dofs(const dof_selector *selector)
{
    const sst_linkage *linkage = selector->linkage;
    for (size_t i = 0; i < linkage->dof_count; i++) {
        sst_linkage_dof dof = linkage->dofs[i];
        sst_drive drive = sst_engine_drive(linkage->engine, dof.joint, dof.freedom);
        selector->is_held[i] = drive.enabled && drive.stiffness > 0;
    }
    for (size_t i = 0; i < linkage->scene->actuator_count; i++) {
        const sst_actuator *actuator = &linkage->scene->actuators[i];
        if (actuator->enabled && actuator->joint != SST_NONE) {
            selector->is_held[linkage->first_dofs[actuator->joint]] = true;
        }
    }
}

// ---- Couplings ----

// Where one side of a coupling moves, so does the other.
static void follow_couplings(dof_selector *selector)
{
    for (size_t i = 0; i < selector->linkage->scene->coupling_count; i++) {
        int dofs[2];
        if (sst_linkage_coupled_dofs(selector->linkage, (int)i, dofs) &&
            selector->moves[dofs[0]] != selector->moves[dofs[1]]) {
            let_move(selector, dofs[0]);
            let_move(selector, dofs[1]);
        }
    }
}

// The other mimics of a mechanism go where the start has put their leaders, and those stay.
static void add_idle_mimics(dof_selector *selector, int body)
{
    const sst_linkage *linkage = selector->linkage;
    const sst_placed_body *bodies = linkage->engine->assembly.bodies;
    for (size_t i = 0; body != SST_NONE && i < linkage->scene->coupling_count; i++) {
        const int *joined = linkage->scene->joints[linkage->scene->couplings[i].joints[0]].bodies;
        int own = joined[sst_motion_of(linkage->scene, joined[1]) == SST_DYNAMIC];
        int dofs[2];
        if (sst_linkage_coupled_dofs(linkage, (int)i, dofs) &&
            bodies[own].mechanism == bodies[body].mechanism) {
            let_move(selector, dofs[0]);
        }
    }
}

// ---- Loops ----

static void add_to_loop(dof_selector *selector, int joint)
{
    const int *first = selector->linkage->first_dofs;
    for (int dof = first[joint]; dof < first[joint + 1]; dof++) {
        SST_PUSH(&selector->loop, dof);
    }
}

// Lists the dofs around the loop that a joint closes. It lists none if the joint closes no loop, as
// where it leads to another floating base.
static void trace_loop(dof_selector *selector, int joint)
{
    const sst_linkage *linkage = selector->linkage;
    selector->loop.count = 0;
    if (sst_linkage_has_joint(linkage, joint) || !sst_joint_holds(linkage->engine, (size_t)joint)) {
        return;
    }

    int ends[2] = {linkage->scene->joints[joint].bodies[0],
                   linkage->scene->joints[joint].bodies[1]};
    while (ends[0] != ends[1] && selector->depths[ends[0]] + selector->depths[ends[1]] > 0) {
        int *deeper = &ends[selector->depths[ends[1]] > selector->depths[ends[0]]];
        add_to_loop(selector, linkage->links[*deeper].joint);
        *deeper = linkage->links[*deeper].parent;
    }
    add_to_loop(selector, joint);

    if (ends[0] != ends[1] && linkage->links[ends[0]].count + linkage->links[ends[1]].count > 0) {
        selector->loop.count = 0;
    }
}

static bool loop_moves(dof_selector *selector, int joint)
{
    trace_loop(selector, joint);
    bool moves = false;
    for (size_t i = 0; i < selector->loop.count; i++) {
        moves |= selector->moves[selector->loop.items[i]];
    }
    return moves;
}

static void follow_loops(dof_selector *selector, bool spare_held)
{
    for (int joint = 0; joint < (int)selector->linkage->scene->joint_count; joint++) {
        size_t count = loop_moves(selector, joint) ? selector->loop.count : 0;
        for (size_t i = 0; i < count; i++) {
            int dof = selector->loop.items[i];
            if (!spare_held || !selector->is_held[dof]) {
                let_move(selector, dof);
            }
        }
    }
}

// ---- The selection ----

static void choose(dof_selector *selector, int body, const sst_ik_goal *goal)
{
    const sst_link *links = selector->linkage->links;
    for (size_t i = 0; goal->dofs && i < goal->dof_count; i++) {
        let_move(selector, goal->dofs[i]);
    }
    for (; !goal->dofs && links[body].joint != SST_NONE; body = links[body].parent) {
        for (int i = 0; i < links[body].count; i++) {
            let_move(selector, links[body].first + i);
        }
    }
}

static void add_followers(dof_selector *selector, int body)
{
    do {
        selector->has_grown = false;
        follow_couplings(selector);
        follow_loops(selector, selector->is_restricted);
    } while (selector->has_grown);

    add_idle_mimics(selector, body);
    while (selector->has_grown) {
        selector->has_grown = false;
        follow_loops(selector, true);
    }
}

static void list_ties(dof_selector *selector, sst_ik_selection *selection)
{
    sst_linkage *linkage = selector->linkage;
    selection->loops = SST_NEW(&linkage->arena, int, linkage->scene->joint_count);
    for (int i = 0; i < (int)linkage->scene->joint_count; i++) {
        if (loop_moves(selector, i)) {
            selection->loops[selection->loop_count++] = i;
        }
    }

    selection->couplings = SST_NEW(&linkage->arena, int, linkage->scene->coupling_count);
    for (size_t i = 0; i < linkage->scene->coupling_count; i++) {
        int dofs[2];
        if (sst_linkage_coupled_dofs(linkage, (int)i, dofs) &&
            (selector->moves[dofs[0]] || selector->moves[dofs[1]])) {
            selection->couplings[selection->coupling_count++] = (int)i;
        }
    }
}

// The rest of the scene would only cost time in each iteration.
static void keep_bodies_that_matter(sst_linkage *linkage, int body,
                                    const sst_ik_selection *selection)
{
    bool *matters = SST_NEW(&linkage->arena, bool, linkage->scene->body_count + 1) + 1;
    matters[body] = true;
    for (size_t i = 0; i < selection->loop_count; i++) {
        const int *bodies = linkage->scene->joints[selection->loops[i]].bodies;
        matters[bodies[0]] = matters[bodies[1]] = true;
    }
    for (size_t i = linkage->order_count; i-- > 0;) {
        matters[linkage->links[linkage->order[i]].parent] |= matters[linkage->order[i]];
    }

    size_t kept = 0;
    for (size_t i = 0; i < linkage->order_count; i++) {
        if (matters[linkage->order[i]]) {
            linkage->order[kept++] = linkage->order[i];
        }
    }
    linkage->order_count = kept;
}

sst_ik_selection sst_select_for_goal(sst_linkage *linkage, int body, const sst_ik_goal *goal)
{
    sst_arena *arena = &linkage->arena;
    dof_selector selector = {.linkage = linkage,
                             .is_restricted = goal->dofs != NULL,
                             .moves = SST_NEW(arena, bool, linkage->dof_count),
                             .is_held = SST_NEW(arena, bool, linkage->dof_count),
                             .depths = SST_NEW(arena, int, linkage->scene->body_count + 1) + 1};
    find_held_dofs(&selector);
    for (size_t i = 0; i < linkage->order_count; i++) {
        const sst_link *link = &linkage->links[linkage->order[i]];
        if (link->joint != SST_NONE) {
            selector.depths[linkage->order[i]] = selector.depths[link->parent] + 1;
        }
    }

    choose(&selector, body, goal);
    sst_ik_selection selection = {
        .dofs = SST_NEW(arena, int, linkage->dof_count),
        .columns = SST_NEW(arena, int, linkage->dof_count),
        .chosen = sst_arena_copy(arena, selector.moves, linkage->dof_count * sizeof(bool))};
    add_followers(&selector, body);
    for (int dof = 0; dof < (int)linkage->dof_count; dof++) {
        selection.columns[dof] = selector.moves[dof] ? (int)selection.dof_count : SST_NONE;
        if (selector.moves[dof]) {
            selection.dofs[selection.dof_count++] = dof;
        }
    }

    list_ties(&selector, &selection);
    keep_bodies_that_matter(linkage, body, &selection);
    free(selector.loop.items);
    return selection;
}
