// The forest of joints, and where its bodies are at given positions.
#include "engine/planning/planning.h"
#include "engine/state.h"

enum { BASE_COLUMNS = 6 };

// ---- The forest ----

static void list_dofs(sst_linkage *linkage)
{
    const sst_scene *scene = linkage->scene;
    linkage->first_dofs = SST_NEW(&linkage->arena, int, scene->joint_count + 1);
    linkage->dofs = SST_NEW(&linkage->arena, sst_linkage_dof, SST_DISTANCE * scene->joint_count);
    for (int joint = 0; joint < (int)scene->joint_count; joint++) {
        for (int freedom = 0; freedom < SST_FREEDOMS; freedom++) {
            if (sst_joint_has_dof(&scene->joints[joint], freedom)) {
                linkage->dofs[linkage->dof_count++] = (sst_linkage_dof){joint, freedom};
            }
        }
        linkage->first_dofs[joint + 1] = (int)linkage->dof_count;
    }
}

bool sst_linkage_has_joint(const sst_linkage *linkage, int joint)
{
    const sst_engine *engine = linkage->engine;
    return engine->assembly.joints[joint].child != SST_NONE && !engine->joints[joint].broken;
}

static void add_link(sst_linkage *linkage, int body)
{
    const sst_engine *engine = linkage->engine;
    const sst_placed_body *placed = &engine->assembly.bodies[body];
    sst_link *link = &linkage->links[body];
    *link = (sst_link){.parent = SST_NONE,
                       .joint = SST_NONE,
                       .sign = 1,
                       .pose = engine->bodies[body].now.placement.pose,
                       .anchor = sst_engine_pose(engine, body).position,
                       .axes = SST_NO_TURN};

    if (placed->joint != SST_NONE && sst_linkage_has_joint(linkage, placed->joint)) {
        link->parent = placed->parent;
        link->joint = placed->joint;
        link->first = linkage->first_dofs[placed->joint];
        link->count = linkage->first_dofs[placed->joint + 1] - link->first;
        link->sign = engine->joints[placed->joint].bodies[1] == body ? 1 : -1;
    } else if (linkage->scene->bodies[body].motion == SST_DYNAMIC) {
        link->first = (int)(linkage->dof_count + BASE_COLUMNS * linkage->base_count);
        link->count = BASE_COLUMNS;
        linkage->bases[linkage->base_count++] = body;
    }
}

sst_linkage sst_linkage_create(const sst_engine *engine)
{
    size_t count = engine->scene->body_count;
    sst_linkage linkage = {.engine = engine, .scene = engine->scene, .order_count = count};
    list_dofs(&linkage);

    linkage.order = sst_arena_copy(&linkage.arena, engine->assembly.order, count * sizeof(int));
    linkage.bases = SST_NEW(&linkage.arena, int, count);
    linkage.links = SST_NEW(&linkage.arena, sst_link, count + 1) + 1;
    linkage.links[SST_NONE] =
        (sst_link){.parent = SST_NONE, .joint = SST_NONE, .pose = SST_NO_MOVE};
    for (int i = 0; i < (int)count; i++) {
        add_link(&linkage, i);
    }

    linkage.width = linkage.dof_count + BASE_COLUMNS * linkage.base_count;
    linkage.positions = SST_NEW(&linkage.arena, double, linkage.dof_count);
    linkage.axes = SST_NEW(&linkage.arena, sst_link_axis, linkage.width);
    for (size_t i = 0; i < linkage.base_count; i++) {
        sst_link_axis *axes = linkage.axes + linkage.dof_count + BASE_COLUMNS * i;
        for (int k = 0; k < 3; k++) {
            axes[k].velocity = sst_axis(k);
            axes[3 + k].spin = sst_axis(k);
        }
    }
    return linkage;
}

void sst_linkage_free(sst_linkage *linkage)
{
    sst_arena_free(&linkage->arena);
}

void sst_linkage_gather(const sst_linkage *linkage, int joint, const double *vector,
                        double values[SST_FREEDOMS])
{
    memset(values, 0, SST_FREEDOMS * sizeof *values);
    for (int dof = linkage->first_dofs[joint]; dof < linkage->first_dofs[joint + 1]; dof++) {
        values[linkage->dofs[dof].freedom] = vector[dof];
    }
}

int sst_linkage_dof_of(const sst_linkage *linkage, int joint, int freedom)
{
    for (int dof = linkage->first_dofs[joint]; dof < linkage->first_dofs[joint + 1]; dof++) {
        if (linkage->dofs[dof].freedom == freedom) {
            return dof;
        }
    }
    return SST_NONE;
}

bool sst_linkage_coupled_dofs(const sst_linkage *linkage, int index, int dofs[2])
{
    const sst_coupling *coupling = &linkage->scene->couplings[index];
    for (int side = 0; side < 2; side++) {
        int freedom = sst_coupling_freedom(coupling, linkage->scene->joints, side);
        dofs[side] = sst_linkage_dof_of(linkage, coupling->joints[side], freedom);
    }
    return dofs[0] != SST_NONE && dofs[1] != SST_NONE &&
           sst_transmission_holds(linkage->engine, &linkage->engine->transmissions[index]);
}

// ---- Placing ----

// The spin that a rate r gives to a rotation exp(s), where θ = |s|:
//     ω = r + s × r (1 - cos θ) / θ² + s × (s × r) (θ - sin θ) / θ³
static sst_vec3 spin_of_swing(sst_vec3 swing, sst_vec3 rate)
{
    double angle = sst_length(swing);
    sst_vec3 across = sst_cross(swing, rate);
    if (angle < 1e-4) {
        return sst_add_scaled(rate, across, 0.5);
    }
    sst_vec3 spin = sst_add_scaled(rate, across, (1 - cos(angle)) / (angle * angle));
    return sst_add_scaled(spin, sst_cross(swing, across),
                          (angle - sin(angle)) / (angle * angle * angle));
}

// What each angular freedom turns about, in the joint's first frame. The axis of twist is the same
// for a rate as for a velocity.
static void find_spins(const sst_linkage *linkage, const sst_link *link,
                       const double values[SST_FREEDOMS], sst_vec3 spins[3])
{
    int twist = linkage->engine->joints[link->joint].twist;
    sst_joint_spin_axes(&linkage->scene->joints[link->joint], link->across, spins);
    for (int axis = 0; axis < 3 && linkage->by_rates; axis++) {
        if (axis != twist) {
            spins[axis] = spin_of_swing(sst_joint_swing(twist, values), sst_axis(axis));
        }
    }
}

static void place_link(sst_linkage *linkage, sst_link *link)
{
    const sst_rigid_joint *joint = &linkage->engine->joints[link->joint];
    double values[SST_FREEDOMS];
    sst_linkage_gather(linkage, link->joint, linkage->positions, values);
    sst_pose across = sst_joint_place(joint->twist, values);

    int side = link->sign > 0;
    sst_pose frames[2];
    frames[1 - side] = sst_pose_mul(linkage->links[link->parent].pose, joint->frames[1 - side]);
    frames[side] = sst_pose_mul(frames[1 - side], side ? across : sst_pose_inverse(across));
    link->pose = sst_pose_mul(frames[side], sst_pose_inverse(joint->frames[side]));
    link->anchor = frames[1].position;
    link->axes = frames[0].orientation;
    link->across = across.orientation;

    sst_vec3 spins[3];
    find_spins(linkage, link, values, spins);
    for (int dof = link->first; dof < link->first + link->count; dof++) {
        int freedom = linkage->dofs[dof].freedom;
        if (sst_is_angular(freedom)) {
            linkage->axes[dof].spin = sst_rotate(link->axes, spins[freedom - SST_ROT_X]);
        } else {
            linkage->axes[dof].velocity = sst_rotate(link->axes, sst_axis(freedom));
        }
    }
}

static void take_present_positions(sst_linkage *linkage)
{
    for (int joint = 0; joint < (int)linkage->scene->joint_count; joint++) {
        double values[SST_FREEDOMS];
        sst_engine_coordinates(linkage->engine, joint, values);
        for (int dof = linkage->first_dofs[joint]; dof < linkage->first_dofs[joint + 1]; dof++) {
            linkage->positions[dof] = values[linkage->dofs[dof].freedom];
        }
    }
}

void sst_linkage_place(sst_linkage *linkage, const double *positions)
{
    if (!positions) {
        take_present_positions(linkage);
    } else if (positions != linkage->positions) {
        sst_copy(linkage->positions, positions, linkage->dof_count * sizeof *positions);
    }

    for (size_t i = 0; i < linkage->order_count; i++) {
        sst_link *link = &linkage->links[linkage->order[i]];
        if (link->joint != SST_NONE) {
            place_link(linkage, link);
        }
    }
}

sst_pose sst_linkage_pose(const sst_linkage *linkage, sst_body_frame frame)
{
    if (frame.body == SST_NONE) {
        return frame.pose;
    }
    sst_pose inertial = sst_inertial_frame(&linkage->engine->assembly.masses[frame.body]);
    return sst_pose_mul(linkage->links[frame.body].pose, sst_pose_in(inertial, frame.pose));
}

// ---- Velocities ----

sst_link_axis sst_linkage_motion(const sst_linkage *linkage, const sst_link *link, int column,
                                 sst_vec3 point)
{
    sst_link_axis axis = linkage->axes[column];
    sst_vec3 velocity = sst_add(axis.velocity, sst_cross(axis.spin, sst_sub(point, link->anchor)));
    return (sst_link_axis){sst_scale(velocity, link->sign), sst_scale(axis.spin, link->sign)};
}

void sst_linkage_jacobian(const sst_linkage *linkage, sst_body_frame frame, double *jacobian)
{
    size_t width = linkage->width;
    for (size_t i = 0; i < 6 * width; i++) {
        jacobian[i] = 0;
    }

    sst_vec3 point = sst_linkage_pose(linkage, frame).position;
    for (int body = frame.body; body != SST_NONE; body = linkage->links[body].parent) {
        const sst_link *link = &linkage->links[body];
        for (int column = link->first; column < link->first + link->count; column++) {
            sst_link_axis motion = sst_linkage_motion(linkage, link, column, point);
            for (size_t k = 0; k < 3; k++) {
                jacobian[k * width + (size_t)column] = sst_component(motion.velocity, (int)k);
                jacobian[(3 + k) * width + (size_t)column] = sst_component(motion.spin, (int)k);
            }
        }
    }
}

void sst_linkage_velocities(const sst_linkage *linkage, double *velocities)
{
    for (size_t i = 0; i < linkage->dof_count; i++) {
        sst_linkage_dof dof = linkage->dofs[i];
        velocities[i] = sst_engine_freedom(linkage->engine, dof.joint, dof.freedom).velocity;
    }

    for (size_t i = 0; i < linkage->base_count; i++) {
        sst_body_state base = sst_engine_body(linkage->engine, linkage->bases[i]);
        double *own = velocities + linkage->dof_count + BASE_COLUMNS * i;
        for (int k = 0; k < 3; k++) {
            own[k] = sst_component(base.velocity, k);
            own[3 + k] = sst_component(base.angular_velocity, k);
        }
    }
}
