// Inverse kinematics by the method of Levenberg and Marquardt.
//
// Each step solves for the goal with damping, and exactly for the ties: loops, couplings, and the
// limits that the step would pass. Newton's method then closes the ties again. A step counts only
// if they close and the goal comes nearer. Lengths are divided by the mechanism's size, so that
// they compare with angles.
#include "base/task.h"
#include "engine/planning/least_squares.h"
#include "engine/planning/planning.h"
#include "engine/state.h"

// The goal's damping is a share of the squared error (Sugihara, 2011). That bounds each step, and
// fades as the goal is reached.
#define FIRST_SHARE 0.5
#define LEAST_SHARE 0.1
#define GREATEST_SHARE 1e6
#define LEAST_DAMPING 1e-8
#define TIE_DAMPING 1e-14

#define TIE_TOLERANCE 1e-10
#define LOOSEST_TIE 1e-5 // With ties that are farther from holding, no goal counts as reached.
#define LEAST_RESTART_GAIN 1e-4 // Of the squared error, for a result to replace an earlier one.
#define LEAST_PROGRESS 1e-7     // Of the squared error. A step that gains less ends the descent.
#define LONGEST_CLOSING 0.5     // Radians in one of Newton's steps.
#define GREATEST_SWING 3.1

enum { MOST_CLOSING_STEPS = 30, MOST_STRIDES = 32 };

// Σ (x / radius)² <= 1, for a swing or for the greatest distance of a generic joint.
typedef struct {
    int dofs[3]; // Each may be SST_NONE.
    double radii[3];
} round_limit;

// Lasts for one request. The linkage is placed at the positions that are being tried.
typedef struct {
    sst_linkage *linkage;
    sst_body_frame frame;
    const sst_ik_goal *goal;
    sst_ik_selection selection;
    SST_VECTOR(round_limit) round_limits;
    double size;

    sst_least_squares system;
    double *change; // By column of the selection.
    bool *stopped;  // By column, and then by round limit: the system has a row for its limit.
    double *kept, *before_closing; // By dof: where the present step began; and one of Newton's.
    double tie_tolerance;
    int iterations;
} ik_search;

static double *copy_positions(const ik_search *search)
{
    sst_linkage *linkage = search->linkage;
    return sst_arena_copy(&linkage->arena, linkage->positions, linkage->dof_count * sizeof(double));
}

static void keep_positions(const ik_search *search, double *positions)
{
    sst_copy(positions, search->linkage->positions, search->linkage->dof_count * sizeof *positions);
}

static const sst_freedom *freedom_of(const ik_search *search, int dof)
{
    sst_linkage_dof it = search->linkage->dofs[dof];
    return &search->linkage->scene->joints[it.joint].freedoms[it.freedom];
}

// The length that counts as much as a radian does.
static double unit_of(const ik_search *search, int dof)
{
    return sst_is_angular(search->linkage->dofs[dof].freedom) ? 1 : search->size;
}

// ---- Rows ----

static void add_to_row(const ik_search *search, double *row, int dof, double rate)
{
    if (dof != SST_NONE && search->selection.columns[dof] != SST_NONE) {
        row[search->selection.columns[dof]] += rate * unit_of(search, dof);
    }
}

// Adds the rate of a point of a body along `along.velocity`, and that of its spin along the other.
static void add_motion(const ik_search *search, double *row, int body, sst_vec3 point,
                       sst_link_axis along)
{
    const sst_linkage *linkage = search->linkage;
    for (const sst_link *link = &linkage->links[body]; link->joint != SST_NONE;
         link = &linkage->links[link->parent]) {
        for (int dof = link->first; dof < link->first + link->count; dof++) {
            sst_link_axis motion = sst_linkage_motion(linkage, link, dof, point);
            add_to_row(search, row, dof,
                       sst_dot(motion.velocity, along.velocity) + sst_dot(motion.spin, along.spin));
        }
    }
}

// The frames of a joint that closes a loop must be where the joint's own dofs put them. Returns the
// squared error.
static double add_loop(ik_search *search, int index)
{
    const sst_linkage *linkage = search->linkage;
    const sst_rigid_joint *joint = &linkage->engine->joints[index];
    sst_pose first = sst_pose_mul(linkage->links[joint->bodies[0]].pose, joint->frames[0]);
    sst_pose second = sst_pose_mul(linkage->links[joint->bodies[1]].pose, joint->frames[1]);
    sst_pose relative = sst_pose_in(first, second);
    double wanted[SST_FREEDOMS];
    double values[SST_FREEDOMS];
    sst_vec3 gradients[SST_FREEDOMS];
    sst_linkage_gather(linkage, index, linkage->positions, wanted);
    sst_joint_measure(relative, joint->twist, wanted[SST_ROT_X + joint->twist], values);
    sst_joint_gradients(relative, joint->twist, values, gradients);

    double sum = 0;
    for (int i = 0; i < SST_FREEDOMS; i++) {
        int dof = sst_linkage_dof_of(linkage, index, i);
        bool is_locked =
            i != SST_DISTANCE && sst_is_locked(&linkage->scene->joints[index].freedoms[i]);
        if (dof == SST_NONE && !is_locked) {
            continue;
        }

        double scale = sst_is_angular(i) ? 1 : 1 / search->size;
        double error = scale * (wanted[i] - values[i]);
        double *row = sst_least_squares_add(&search->system, error, TIE_DAMPING);
        for (int side = 0; side < 2; side++) {
            sst_link_axis along = {0};
            *(sst_is_angular(i) ? &along.spin : &along.velocity) =
                sst_scale(sst_rotate(first.orientation, gradients[i]), side ? scale : -scale);
            add_motion(search, row, joint->bodies[side], second.position, along);
        }
        add_to_row(search, row, dof, -scale);
        sum += error * error;
    }
    return sum;
}

// x + offset + p(y) = 0. Returns the squared error.
static double add_coupling(ik_search *search, int index)
{
    const sst_linkage *linkage = search->linkage;
    const sst_coupling *coupling = &linkage->scene->couplings[index];
    int dofs[2];
    sst_linkage_coupled_dofs(linkage, index, dofs);
    double x = linkage->positions[dofs[0]];
    double y = linkage->positions[dofs[1]];
    double offset = linkage->engine->transmissions[index].offset;

    double scale = 1 / unit_of(search, dofs[0]);
    double error = -scale * (x + offset + y * sst_coupling_slope(coupling, 0, y));
    double *row = sst_least_squares_add(&search->system, error, TIE_DAMPING);
    add_to_row(search, row, dofs[0], scale);
    add_to_row(search, row, dofs[1], scale * sst_coupling_slope(coupling, y, y));
    return error * error;
}

// Starts a system with the ties, and returns how far they are from holding.
static double begin_system(ik_search *search)
{
    sst_least_squares_clear(&search->system);
    double sum = 0;
    for (size_t i = 0; i < search->selection.loop_count; i++) {
        sum += add_loop(search, search->selection.loops[i]);
    }
    for (size_t i = 0; i < search->selection.coupling_count; i++) {
        sum += add_coupling(search, search->selection.couplings[i]);
    }
    return sqrt(sum);
}

// The shift and the turn that would take the frame to the goal.
static sst_link_axis error_of(const ik_search *search)
{
    sst_pose pose = sst_linkage_pose(search->linkage, search->frame);
    sst_link_axis error = {.velocity = sst_sub(search->goal->pose.position, pose.position)};
    if (search->goal->oriented) {
        error.spin = sst_turn_between(pose.orientation, search->goal->pose.orientation);
    }
    return error;
}

static double cost_of(const ik_search *search)
{
    sst_link_axis error = error_of(search);
    sst_vec3 shift = sst_scale(error.velocity, 1 / search->size);
    return sst_dot(shift, shift) + sst_dot(error.spin, error.spin);
}

static bool is_at_goal(const ik_search *search)
{
    sst_link_axis error = error_of(search);
    return sst_length(error.velocity) <= search->goal->position_tolerance &&
           sst_length(error.spin) <= search->goal->angle_tolerance;
}

static void add_goal(ik_search *search, double damping)
{
    sst_link_axis error = error_of(search);
    sst_vec3 point = sst_linkage_pose(search->linkage, search->frame).position;
    for (int i = 0; i < (search->goal->oriented ? 6 : 3); i++) {
        sst_link_axis along = {0};
        if (i < 3) {
            along.velocity = sst_scale(sst_axis(i), 1 / search->size);
        } else {
            along.spin = sst_axis(i - 3);
        }
        double target = sst_dot(along.velocity, error.velocity) + sst_dot(along.spin, error.spin);
        double *row = sst_least_squares_add(&search->system, target, damping);
        add_motion(search, row, search->frame.body, point, along);
    }
}

// ---- Limits ----

// Lists the limit if a dof that it bounds may move.
static round_limit add_round_limit(ik_search *search, int joint, int first_freedom,
                                   const double radii[3])
{
    round_limit limit;
    bool matters = false;
    for (int i = 0; i < 3; i++) {
        int dof = sst_linkage_dof_of(search->linkage, joint, first_freedom + i);
        limit.dofs[i] = isfinite(radii[i]) ? dof : SST_NONE;
        limit.radii[i] = sst_most(radii[i], 1e-9);
        matters |= limit.dofs[i] != SST_NONE && search->selection.columns[dof] != SST_NONE;
    }
    if (matters) {
        SST_PUSH(&search->round_limits, limit);
    }
    return limit;
}

static void draw_within(const ik_search *search, round_limit limit)
{
    double *positions = search->linkage->positions;
    double extent = 0;
    for (int i = 0; i < 3; i++) {
        if (limit.dofs[i] != SST_NONE) {
            extent = hypot(extent, positions[limit.dofs[i]] / limit.radii[i]);
        }
    }
    for (int i = 0; extent > 1 && i < 3; i++) {
        if (limit.dofs[i] != SST_NONE) {
            positions[limit.dofs[i]] /= extent;
        }
    }
}

// Brings every dof within its limits, also those that the search does not move, and lists the round
// limits. Leaning towards the next axis is a turn about the last. A swing of half a turn has no
// direction.
static void begin_limits(ik_search *search)
{
    double *positions = search->linkage->positions;
    for (int dof = 0; dof < (int)search->linkage->dof_count; dof++) {
        const sst_freedom *freedom = freedom_of(search, dof);
        positions[dof] = sst_clamp(positions[dof], freedom->low, freedom->high);
    }

    const sst_scene *scene = search->linkage->scene;
    for (int i = 0; i < (int)scene->joint_count; i++) {
        const sst_joint *joint = &scene->joints[i];
        const sst_freedom *distance = &joint->freedoms[SST_DISTANCE];
        int twist = sst_joint_twist(joint);
        double radii[3] = {GREATEST_SWING, GREATEST_SWING, GREATEST_SWING};
        radii[twist] = INFINITY;
        add_round_limit(search, i, SST_ROT_X, radii);

        if (joint->type == SST_SPHERICAL_JOINT) {
            radii[(twist + 1) % 3] = joint->cone[1];
            radii[(twist + 2) % 3] = joint->cone[0];
            draw_within(search, add_round_limit(search, i, SST_ROT_X, radii));
        } else if (joint->type == SST_GENERIC_JOINT && !sst_is_locked(distance)) {
            radii[0] = radii[1] = radii[2] = distance->high;
            draw_within(search, add_round_limit(search, i, SST_TRANS_X, radii));
        }
    }
}

static double changed_position(const ik_search *search, int dof)
{
    int column = search->selection.columns[dof];
    double change = column == SST_NONE ? 0 : search->change[column] * unit_of(search, dof);
    return search->linkage->positions[dof] + change;
}

// Above 1 where the change leads beyond the limit.
static double changed_extent(const ik_search *search, const round_limit *limit)
{
    double extent = 0;
    for (int i = 0; i < 3; i++) {
        if (limit->dofs[i] != SST_NONE) {
            extent = hypot(extent, changed_position(search, limit->dofs[i]) / limit->radii[i]);
        }
    }
    return extent;
}

// Keeps the change to the tangent n · x = 1 at the place where it would leave the limit.
static void stop_at_round_limit(ik_search *search, const round_limit *limit, double extent)
{
    double normal[3] = {0, 0, 0};
    double slack = 1;
    for (int i = 0; i < 3; i++) {
        if (limit->dofs[i] != SST_NONE) {
            double radius = limit->radii[i];
            normal[i] = changed_position(search, limit->dofs[i]) / (extent * radius * radius);
            slack -= normal[i] * search->linkage->positions[limit->dofs[i]];
        }
    }

    double *row = sst_least_squares_add(&search->system, slack, TIE_DAMPING);
    for (int i = 0; i < 3; i++) {
        add_to_row(search, row, limit->dofs[i], normal[i]);
    }
}

// Adds a row for the limit that the change passes by most. False if it passes none.
static bool stop_at_a_limit(ik_search *search)
{
    const sst_ik_selection *selection = &search->selection;
    for (size_t i = 0; i < search->round_limits.count; i++) {
        double extent = changed_extent(search, &search->round_limits.items[i]);
        if (extent > 1 && !search->stopped[selection->dof_count + i]) {
            search->stopped[selection->dof_count + i] = true;
            stop_at_round_limit(search, &search->round_limits.items[i], extent);
            return true;
        }
    }

    size_t worst = 0;
    double greatest = 0;
    for (size_t i = 0; i < selection->dof_count; i++) {
        int dof = selection->dofs[i];
        double position = changed_position(search, dof);
        double allowed =
            sst_clamp(position, freedom_of(search, dof)->low, freedom_of(search, dof)->high);
        double excess = (position - allowed) / unit_of(search, dof);
        if (!search->stopped[i] && fabs(excess) > fabs(greatest)) {
            worst = i;
            greatest = excess;
        }
    }
    if (greatest != 0) {
        search->stopped[worst] = true;
        sst_least_squares_add(&search->system, search->change[worst] - greatest,
                              TIE_DAMPING)[worst] = 1;
    }
    return greatest != 0;
}

// Makes the change, keeps every dof that moves exactly within its limits, and zeroes the change.
static void make_change(ik_search *search)
{
    const sst_ik_selection *selection = &search->selection;
    double *positions = search->linkage->positions;
    for (size_t i = 0; i < selection->dof_count; i++) {
        const sst_freedom *freedom = freedom_of(search, selection->dofs[i]);
        positions[selection->dofs[i]] =
            sst_clamp(changed_position(search, selection->dofs[i]), freedom->low, freedom->high);
        search->change[i] = 0;
    }

    for (size_t i = 0; i < search->round_limits.count; i++) {
        const round_limit *limit = &search->round_limits.items[i];
        double extent = changed_extent(search, limit);
        for (int k = 0; extent > 1 && k < 3; k++) {
            if (limit->dofs[k] != SST_NONE && selection->columns[limit->dofs[k]] != SST_NONE) {
                positions[limit->dofs[k]] /= extent;
            }
        }
    }
    sst_linkage_place(search->linkage, positions);
}

// ---- Steps ----

// Solves the system within the limits, and moves there, but by at most `longest` in any dof.
static void take_step(ik_search *search, double longest)
{
    size_t count = search->selection.dof_count;
    memset(search->stopped, 0, (count + search->round_limits.count) * sizeof *search->stopped);
    do {
        sst_least_squares_solve(&search->system, search->change);
    } while (stop_at_a_limit(search));

    double length = longest;
    for (size_t i = 0; i < count; i++) {
        length = sst_most(length, fabs(search->change[i]));
    }
    for (size_t i = 0; i < count; i++) {
        search->change[i] *= longest / length;
    }
    make_change(search);
}

// Newton's method on the ties alone. Returns how far they remain from holding.
static double close_ties(ik_search *search)
{
    double error = begin_system(search);
    for (int i = 0; i < MOST_CLOSING_STEPS && error > TIE_TOLERANCE; i++) {
        keep_positions(search, search->before_closing);
        take_step(search, LONGEST_CLOSING);
        double next = begin_system(search);
        if (!(next < error)) {
            sst_linkage_place(search->linkage, search->before_closing);
            break;
        }
        error = next;
    }
    return error;
}

static void descend(ik_search *search)
{
    double cost = cost_of(search);
    double share = FIRST_SHARE;
    for (int i = 0; i < search->goal->iterations && share < GREATEST_SHARE; i++) {
        if (is_at_goal(search) || sst_task_is_cancelled()) {
            return;
        }
        search->iterations++;
        keep_positions(search, search->kept);
        begin_system(search);
        add_goal(search, share * cost + LEAST_DAMPING * share / LEAST_SHARE);
        take_step(search, M_PI);

        double next = close_ties(search) <= search->tie_tolerance ? cost_of(search) : INFINITY;
        if (!(next < cost)) {
            sst_linkage_place(search->linkage, search->kept);
            share *= 4;
            continue;
        }
        if (cost - next < LEAST_PROGRESS * cost) {
            return;
        }
        cost = next;
        share = sst_most(share / 2, LEAST_SHARE);
    }
}

// ---- Other starts ----

// A number from 0 to 1 that depends only on its two arguments (the mixing of SplitMix64).
static double scattered(int restart, int column)
{
    uint64_t bits = ((uint64_t)restart << 32 | (uint64_t)column) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return (double)((bits ^ bits >> 31) >> 11) * 0x1p-53;
}

// Goes from the start towards scattered positions. A loop goes in strides, so that it stays
// assembled in the way that it is, and stops where it can go no farther.
static void scatter(ik_search *search, const double *start, int restart)
{
    const sst_ik_selection *selection = &search->selection;
    int strides = selection->loop_count + selection->coupling_count ? MOST_STRIDES : 1;
    sst_linkage_place(search->linkage, start);
    for (int stride = 0; stride < strides; stride++) {
        for (size_t i = 0; i < selection->dof_count; i++) {
            int dof = selection->dofs[i];
            double unit = unit_of(search, dof);
            double low = sst_most((freedom_of(search, dof)->low - start[dof]) / unit, -2 * M_PI);
            double high = sst_least((freedom_of(search, dof)->high - start[dof]) / unit, 2 * M_PI);
            double way = low + (high - low) * scattered(restart, (int)i);
            search->change[i] = selection->chosen[dof] ? way / strides : 0;
        }

        keep_positions(search, search->kept);
        make_change(search);
        if (!(close_ties(search) <= search->tie_tolerance)) {
            sst_linkage_place(search->linkage, search->kept);
            return;
        }
    }
}

static bool is_coupled(const ik_search *search, int dof)
{
    bool coupled = false;
    for (size_t i = 0; i < search->selection.coupling_count; i++) {
        int dofs[2];
        sst_linkage_coupled_dofs(search->linkage, search->selection.couplings[i], dofs);
        coupled |= dofs[0] == dof || dofs[1] == dof;
    }
    return coupled;
}

// Takes away the whole turns from the start that no limit and no coupling needs.
static void unwind(ik_search *search, const double *start)
{
    sst_linkage *linkage = search->linkage;
    for (size_t i = 0; i < search->selection.dof_count; i++) {
        int dof = search->selection.dofs[i];
        sst_linkage_dof it = linkage->dofs[dof];
        double nearest = start[dof] + remainder(linkage->positions[dof] - start[dof], 2 * M_PI);
        bool is_allowed =
            nearest >= freedom_of(search, dof)->low && nearest <= freedom_of(search, dof)->high;
        if (it.freedom == SST_ROT_X + linkage->engine->joints[it.joint].twist && is_allowed &&
            !is_coupled(search, dof)) {
            linkage->positions[dof] = nearest;
        }
    }
}

// ---- The search ----

// How far the frame is from the farthest joint that matters, or 1 m if it is at them all.
static double size_of(const ik_search *search)
{
    const sst_linkage *linkage = search->linkage;
    sst_vec3 point = sst_linkage_pose(linkage, search->frame).position;
    double size = 0;
    for (size_t i = 0; i < linkage->order_count; i++) {
        const sst_link *link = &linkage->links[linkage->order[i]];
        if (link->joint != SST_NONE && link->count) {
            size = sst_most(size, sst_distance(point, link->anchor));
        }
    }
    return size > 1e-4 ? size : 1;
}

sst_ik_result sst_linkage_reach(sst_linkage *linkage, sst_body_frame frame, const sst_ik_goal *goal,
                                double *solution)
{
    ik_search search = {.linkage = linkage,
                        .frame = frame,
                        .goal = goal,
                        .selection = sst_select_for_goal(linkage, frame.body, goal)};
    size_t count = search.selection.dof_count;
    linkage->by_rates = true;
    begin_limits(&search);
    search.size = size_of(&search);
    search.system.width = count;
    search.change = SST_NEW(&linkage->arena, double, count + 1);
    search.stopped = SST_NEW(&linkage->arena, bool, count + search.round_limits.count + 1);
    search.kept = copy_positions(&search);
    search.before_closing = copy_positions(&search);

    // Ties that cannot close at the start are only kept from opening farther.
    make_change(&search);
    double slack = close_ties(&search);
    search.tie_tolerance = sst_most(TIE_TOLERANCE, 2 * slack);
    const double *start = copy_positions(&search);

    double least = INFINITY;
    keep_positions(&search, solution);
    for (int restart = 0;; restart++) {
        descend(&search);
        if (cost_of(&search) < (1 - LEAST_RESTART_GAIN) * least || is_at_goal(&search)) {
            least = cost_of(&search);
            keep_positions(&search, solution);
        }
        if (is_at_goal(&search) || restart == goal->restarts || !count || sst_task_is_cancelled()) {
            break;
        }
        scatter(&search, start, restart + 1);
    }

    sst_linkage_place(linkage, solution);
    unwind(&search, start);
    keep_positions(&search, solution);
    sst_link_axis error = error_of(&search);
    sst_ik_result result = {is_at_goal(&search) && slack <= LOOSEST_TIE, sst_length(error.velocity),
                            sst_length(error.spin), search.iterations};
    sst_least_squares_free(&search.system);
    free(search.round_limits.items);
    return result;
}
