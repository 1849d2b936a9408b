// Contacts as rows, with friction and restitution.
//
// A contact is a very stiff spring and damper, across its normal as well as along it. A load that
// lasts therefore sinks a body by far less than a micrometre, and does not make it creep.
#include "engine/dynamics/stepper.h"

// A contact's stiffness D is the greater of these multiples of a mass: that of its lighter body,
// and that of the heaviest mechanism in the island, which may rest on it.
#define OWN_STIFFNESS 1e4
#define LOAD_STIFFNESS 1e3

#define NOTABLE_SINKING 0.1 // Of the slop.
#define MOST_STIFFENING 1e3

#define PARTING_SPEED 0.3   // m/s: the fastest that an overlap is undone.
#define JAMMED_SLOPS 2      // The overlap that a jammed contact presses for.
#define STICKING_SPEED 1e-3 // m/s: below it, static friction holds.
#define CUSHION_LAG 0.02    // Seconds: the damping of a cushion over its stiffness.

enum { TWISTING = -1, ROLLING = -2 };

// One pair, ready to have rows.
typedef struct {
    sst_stepper *stepper;
    uint32_t index;
    const sst_part_pair *pair;
    int bodies[2];
    const sst_collision_shape *shapes[2];
    sst_body_motion motions[2];
    double stiffness, cushion;
} pair_rows;

static pair_rows open_pair(sst_stepper *stepper, uint32_t index)
{
    const sst_engine *engine = stepper->engine;
    pair_rows it = {
        .stepper = stepper, .index = index, .pair = &engine->broad_phase.pairs.items[index]};
    double mass = INFINITY;
    for (int side = 0; side < 2; side++) {
        const sst_engine_part *part = &engine->parts.items[it.pair->parts[side]];
        it.bodies[side] = part->body;
        it.shapes[side] = &part->shape;
        it.motions[side] = sst_stepper_motion(stepper, part->body);
        it.cushion = sst_most(it.cushion, engine->bodies[part->body].cushion);
        if (it.pair->trees[side] != SST_NONE) {
            mass = sst_least(mass, engine->assembly.masses[part->body].mass);
        }
    }

    it.stiffness = sst_most(OWN_STIFFNESS * mass, LOAD_STIFFNESS * stepper->greatest_mass);

    // A force F sinks a contact by F τ h / D. Where that would be notable, the contact stiffens.
    double force = 0;
    for (size_t i = 0; it.pair->was_apart && i < it.pair->points.count; i++) {
        sst_vec3 last = it.pair->points.items[i].memory.force;
        force = sst_most(force, sst_dot(last, last));
    }
    double needed = sqrt(force) * SST_RELAXATION_STEPS * engine->step * stepper->kick /
                    (NOTABLE_SINKING * it.pair->slop);
    it.stiffness = sst_clamp(needed, it.stiffness, MOST_STIFFENING * it.stiffness);

    if (it.cushion > 0) {
        it.stiffness = sst_most(stepper->kick, 1e-9) * it.cushion * (stepper->span + CUSHION_LAG);
    }
    return it;
}

// How fast one side's material moves at a contact, over the substep. A point r of a turning body
// moves along a chord: v + ω × r + (h / 2) ω × (ω × r) + (h² / 6) ω × (ω × (ω × r)). On a round
// shape only the core does, since the contact does not turn with the shape.
static sst_vec3 material_velocity(const pair_rows *it, int side, const sst_placed_point *placed)
{
    const sst_body_motion *motion = &it->motions[side];
    sst_vec3 spin = motion->mean.spin;
    sst_vec3 velocity =
        sst_velocity_at(motion->mean, sst_sub(placed->point, motion->start.position));

    double h = it->stepper->span;
    sst_vec3 carried = placed->rolls[side] ? placed->cores[side] : placed->point;
    sst_vec3 inward = sst_cross(spin, sst_cross(spin, sst_sub(carried, motion->start.position)));
    velocity = sst_add_scaled(velocity, inward, h / 2);
    return sst_add_scaled(velocity, sst_cross(spin, inward), h * h / 6);
}

// The velocity at a point, and the spin, that a conveyor adds to its body's.
static sst_rigid_velocity surface_motion(const pair_rows *it, int side, sst_vec3 point)
{
    const sst_engine *engine = it->stepper->engine;
    int index = it->bodies[side];
    if (!engine->bodies[index].conveys) {
        return (sst_rigid_velocity){0};
    }

    const sst_body *body = &engine->scene->bodies[index];
    sst_pose frame = sst_inertial_frame(&engine->assembly.masses[index]);
    sst_pose pose = sst_pose_mul(it->motions[side].start, sst_pose_inverse(frame));
    sst_quat axes = body->surface_in_world ? SST_NO_TURN : pose.orientation;
    sst_rigid_velocity surface = {sst_rotate(axes, body->surface_velocity),
                                  sst_rotate(axes, body->surface_spin)};
    return (sst_rigid_velocity){sst_velocity_at(surface, sst_sub(point, pose.position)),
                                surface.spin};
}

static sst_vec3 in_axes(const sst_mat3 *axes, sst_vec3 v)
{
    return (sst_vec3){sst_dot(axes->x, v), sst_dot(axes->y, v), sst_dot(axes->z, v)};
}

static sst_mat3 axes_about(sst_vec3 normal)
{
    sst_vec3 tangent = sst_perpendicular(normal);
    return (sst_mat3){normal, tangent, sst_cross(normal, tangent)};
}

static double relaxation_time(const sst_stepper *stepper)
{
    return SST_RELAXATION_STEPS * stepper->engine->step;
}

// Adds a point's row, whose base is the velocity of the second side relative to the first.
static sst_row *add_point_row(const pair_rows *it, int index, const sst_placed_point *placed)
{
    sst_stepper *stepper = it->stepper;
    const sst_contact_memory *memory = &it->pair->points.items[index].memory;
    sst_mat3 axes = axes_about(placed->normal);
    SST_PUSH(&stepper->contact_rows,
             (sst_contact_row){stepper->system.rows.count, it->index, index, axes, 0});

    sst_row *row = sst_system_add_row(&stepper->system, SST_CONTACT_ROW);
    sst_add_linear_terms(stepper, it->bodies, placed->point, &axes, 1);
    row->stiffness = it->stiffness;
    row->base =
        in_axes(&axes, sst_sub(material_velocity(it, 1, placed), material_velocity(it, 0, placed)));
    if (it->pair->material.conveys) {
        sst_vec3 belts = sst_sub(surface_motion(it, 1, placed->point).velocity,
                                 surface_motion(it, 0, placed->point).velocity);
        row->base.y += sst_dot(axes.y, belts);
        row->base.z += sst_dot(axes.z, belts);
    }
    row->impulse = sst_scale(in_axes(&axes, memory->force), stepper->kick);
    row->impulse.x = sst_most(row->impulse.x, 0);
    row->sliding = memory->sliding;
    return row;
}

// Static friction holds a point that has stuck, one that all but rests, and one whose impact is
// inside the static cone.
static double friction_for(const pair_rows *it, const sst_contact_memory *memory, sst_vec3 rate)
{
    const sst_pair_material *material = &it->pair->material;
    bool has_stuck = !memory->sliding && sst_dot(memory->force, memory->force) > 0;
    double slow = STICKING_SPEED + material->static_friction * sst_most(0, -rate.x);
    bool sticks = has_stuck || rate.y * rate.y + rate.z * rate.z < slow * slow;
    return sticks ? material->static_friction : material->dynamic_friction;
}

// ---- From one pose to the next ----

// The least gap that a point may end with.
static double least_end_gap(const pair_rows *it, const sst_contact_point *point)
{
    // The point's plane may be one from the end of the substep, which the start lies behind
    // although the shapes are apart there. Such a plane stops a body, and pushes none.
    double gap = point->start.gap;
    if (gap >= 0 || it->pair->gap > it->pair->slop) {
        return sst_least(gap, 0);
    }

    gap = sst_most(gap, sst_least(it->pair->gap, 0));
    double h = it->stepper->span;
    double time = it->cushion > 0 ? h + CUSHION_LAG : relaxation_time(it->stepper);
    double speed = sst_least(-gap / time, PARTING_SPEED);

    // Colliders that start inside each other may be held there by joints, and would press ever so
    // hard. Such a contact has yielded by as much as was asked of it, and is asked for little from
    // then on.
    double gentle = JAMMED_SLOPS * it->pair->slop / time;
    double yield = sst_length(point->memory.force) * it->stepper->kick / it->stiffness;
    if (!it->pair->was_apart && it->cushion == 0 && yield > gentle / 2) {
        speed = sst_least(speed, gentle);
    }
    return gap + h * speed;
}

static void add_moving_point(const pair_rows *it, int index)
{
    sst_stepper *stepper = it->stepper;
    const sst_contact_point *point = &it->pair->points.items[index];
    sst_row *row = add_point_row(it, index, &point->start);
    sst_contact_row *meaning = &stepper->contact_rows.items[stepper->contact_rows.count - 1];
    row->friction = friction_for(it, &point->memory, row->base);

    meaning->least_gap = least_end_gap(it, point);
    sst_vec3 stretch = in_axes(&meaning->axes, point->memory.stretch);
    row->base.x = (point->end_gap - meaning->least_gap) / stepper->span;
    row->base.y += stretch.y / relaxation_time(stepper);
    row->base.z += stretch.z / relaxation_time(stepper);
}

// ---- At one pose ----

// How fast a point closes, at the velocities that the bodies last had.
static double closing_speed(const sst_stepper *stepper, const sst_part_pair *pair,
                            const sst_placed_point *placed)
{
    double closing = 0;
    for (int side = 0; side < 2; side++) {
        int body = stepper->engine->parts.items[pair->parts[side]].body;
        sst_vec3 lever = sst_sub(placed->point, sst_stepper_motion(stepper, body).start.position);
        sst_vec3 velocity =
            sst_velocity_at(stepper->engine->bodies[body].now.placement.mean, lever);
        closing += (side ? -1 : 1) * sst_dot(velocity, placed->normal);
    }
    return closing;
}

static bool is_closed(const sst_part_pair *pair, const sst_contact_point *point, double gap,
                      bool early)
{
    return gap <= pair->slop || (early && point->end_gap < 0);
}

bool sst_contacts_rebound(const sst_stepper *stepper, bool early)
{
    for (size_t i = 0; i < stepper->pairs.count; i++) {
        const sst_part_pair *pair =
            &stepper->engine->broad_phase.pairs.items[stepper->pairs.items[i]];
        for (size_t k = 0; pair->material.restitution > 0 && k < pair->points.count; k++) {
            const sst_contact_point *point = &pair->points.items[k];
            if (is_closed(pair, point, point->start.gap, early) && point->start.gap > -pair->size &&
                closing_speed(stepper, pair, &point->start) > SST_BOUNCING_SPEED) {
                return true;
            }
        }
    }
    return false;
}

static void add_resting_point(const pair_rows *it, int index, sst_rebound rebound, bool early)
{
    const sst_engine *engine = it->stepper->engine;
    const sst_part_pair *pair = it->pair;
    const sst_contact_point *point = &pair->points.items[index];
    sst_placed_point placed = point->start;
    bool is_loaded = sst_dot(point->memory.force, point->memory.force) > 0;
    if (rebound == SST_NO_REBOUND) {
        if (!is_loaded) {
            return;
        }
        placed = sst_manifold_point_place(&point->geometry, it->shapes,
                                          engine->parts.items[pair->parts[0]].now.pose,
                                          engine->parts.items[pair->parts[1]].now.pose);
    } else if (!is_closed(pair, point, placed.gap, early)) {
        return;
    }

    double closing = 0;
    if (rebound != SST_NO_REBOUND && pair->material.restitution > 0) {
        closing = closing_speed(it->stepper, pair, &placed);
        bool closes = closing > SST_BOUNCING_SPEED;
        bool passes_on = pair->trees[0] != SST_NONE && pair->trees[1] != SST_NONE;
        if ((closes && rebound == SST_BEFORE_REBOUND) ||
            (!closes && passes_on && rebound == SST_REBOUND_IN_TURN)) {
            return;
        }
        closing = closes ? closing : 0;
    }

    sst_row *row = add_point_row(it, index, &placed);
    row->friction = friction_for(it, &point->memory, row->base);

    // The force that the point had goes on at a rate of zero. Newton's law of impact has a contact
    // open at e times the speed at which it closed.
    row->base = sst_add_scaled(row->base, row->impulse, -1 / row->stiffness);
    row->base.x -= pair->material.restitution * closing;
}

// ---- Twisting and rolling ----

// The torque about the normal, or across it, is at most `length` times the normal force.
static void add_spin_row(const pair_rows *it, int kind, size_t first_row, double length)
{
    sst_stepper *stepper = it->stepper;
    uint32_t contacts = (uint32_t)(stepper->system.rows.count - first_row);
    while (contacts && stepper->system.rows.items[first_row + contacts - 1].kind == SST_SPIN_ROW) {
        contacts--;
    }

    sst_mat3 axes = axes_about(it->pair->points.items[0].start.normal);
    if (kind == TWISTING) {
        axes = (sst_mat3){.x = axes.x};
    } else {
        axes.x = (sst_vec3){0, 0, 0};
    }
    SST_PUSH(&stepper->contact_rows,
             (sst_contact_row){stepper->system.rows.count, it->index, kind, axes, 0});

    const sst_contact_memory *memory = &it->pair->spin_memories[-1 - kind];
    sst_row *row = sst_system_add_row(&stepper->system, SST_SPIN_ROW);
    sst_add_angular_terms(stepper, it->bodies, &axes, 1);
    row->stiffness = it->stiffness * it->pair->size * it->pair->size;
    row->friction = length;
    row->first_contact = (uint32_t)first_row;
    row->contact_count = contacts;
    row->impulse = sst_scale(in_axes(&axes, memory->force), stepper->kick);

    sst_vec3 spin = sst_sub(it->motions[1].mean.spin, it->motions[0].mean.spin);
    if (it->pair->material.conveys) {
        sst_vec3 anywhere = {0};
        spin = sst_add(spin, sst_sub(surface_motion(it, 1, anywhere).spin,
                                     surface_motion(it, 0, anywhere).spin));
    }
    if (stepper->span > 0) {
        row->base =
            in_axes(&axes, sst_add_scaled(spin, memory->stretch, 1 / relaxation_time(stepper)));
    } else {
        row->base = sst_add_scaled(in_axes(&axes, spin), row->impulse, -1 / row->stiffness);
    }
}

void sst_contacts_add_rows(sst_stepper *stepper, sst_rebound rebound, bool early)
{
    for (size_t i = 0; i < stepper->pairs.count; i++) {
        uint32_t index = stepper->pairs.items[i];
        if (!stepper->engine->broad_phase.pairs.items[index].points.count) {
            continue;
        }

        pair_rows it = open_pair(stepper, index);
        size_t first = stepper->system.rows.count;
        for (int k = 0; k < (int)it.pair->points.count; k++) {
            if (stepper->purpose == SST_FOR_POSITIONS) {
                add_moving_point(&it, k);
            } else {
                add_resting_point(&it, k, rebound, early);
            }
        }
        if (stepper->system.rows.count == first) {
            continue;
        }

        const sst_pair_material *material = &it.pair->material;
        double twisting =
            sst_most(material->torsional_friction,
                     stepper->system.rows.items[first].friction * material->patch_radius);
        if (twisting > 0) {
            add_spin_row(&it, TWISTING, first, twisting);
        }
        if (material->rolling_friction > 0) {
            add_spin_row(&it, ROLLING, first, material->rolling_friction);
        }
    }
}

// ---- After the solve ----

// The stretch s grows by the part of the rate that is elastic. The row's rate had s / τ added to
// it, and its elastic part is -λ / D.
static void remember(const sst_stepper *stepper, const sst_row *row, const sst_mat3 *axes,
                     sst_contact_memory *memory)
{
    sst_vec3 stretch =
        sst_scale(in_axes(axes, memory->stretch), 1 - stepper->span / relaxation_time(stepper));
    stretch = sst_add_scaled(stretch, row->impulse, -stepper->span / row->stiffness);
    if (row->kind == SST_CONTACT_ROW) {
        stretch = row->impulse.x > 0 ? (sst_vec3){0, stretch.y, stretch.z} : (sst_vec3){0, 0, 0};
    }

    memory->stretch = sst_mat3_apply(*axes, stretch);
    memory->force = sst_scale(sst_mat3_apply(*axes, row->impulse), 1 / stepper->kick);
    memory->sliding = row->sliding;
}

static void note_load(const sst_stepper *stepper, const sst_part_pair *pair,
                      const sst_contact_point *point)
{
    const sst_engine *engine = stepper->engine;
    for (int side = 0; side < 2; side++) {
        if (pair->trees[side] != SST_NONE) {
            sst_rigid_body *body = &engine->bodies[engine->parts.items[pair->parts[side]].body];
            sst_rigid_tree *tree = sst_tree_at(engine, (size_t)pair->trees[side]);
            sst_vec3 force = sst_scale(point->memory.force, side ? 1 : -1);
            body->reaction = sst_add(body->reaction, force);
            if (tree->measures_torques) {
                sst_vec3 lever = sst_sub(point->start.point, body->now.placement.pose.position);
                body->reaction_torque = sst_add(body->reaction_torque, sst_cross(lever, force));
            }
            tree->supported |= pair->material.static_friction > 0;
        }
    }
}

// A load far beyond the weight of the island's mechanisms can push one collider through another.
static void watch_sinking(const sst_stepper *stepper, const sst_contact_row *meaning, double gap)
{
    const sst_engine *engine = stepper->engine;
    const sst_part_pair *pair = &engine->broad_phase.pairs.items[meaning->pair];
    bool sinks = gap < pair->points.items[meaning->point].start.gap - 1e-3 * stepper->span;
    if (sinks && gap < -pair->size / 2 &&
        engine->bodies[engine->parts.items[pair->parts[0]].body].cushion == 0 &&
        engine->bodies[engine->parts.items[pair->parts[1]].body].cushion == 0) {
        stepper->island->signs.crushed_pair = (int)meaning->pair;
    }
}

void sst_contacts_commit(sst_stepper *stepper)
{
    uint32_t last_pair = UINT32_MAX;
    for (size_t i = 0; i < stepper->contact_rows.count; i++) {
        const sst_contact_row *meaning = &stepper->contact_rows.items[i];
        const sst_row *row = &stepper->system.rows.items[meaning->row];
        sst_part_pair *pair = &stepper->engine->broad_phase.pairs.items[meaning->pair];
        if (meaning->point < 0) {
            if (stepper->span > 0) {
                remember(stepper, row, &meaning->axes, &pair->spin_memories[-1 - meaning->point]);
            }
            continue;
        }

        sst_contact_point *point = &pair->points.items[meaning->point];
        point->memory.load += row->impulse.x;
        if (row->impulse.x > 0 && pair->is_watched && pair->met_at < stepper->engine->time) {
            double closing = closing_speed(stepper, pair, &point->start);
            double wait = closing > 0 ? point->start.gap / closing : 0;
            pair->met_at = stepper->time + sst_clamp(wait, 0, stepper->span);
        }
        if (stepper->span == 0) {
            continue;
        }

        double gap = meaning->least_gap + stepper->span * row->rate.x;
        pair->gap = meaning->pair == last_pair ? sst_least(pair->gap, gap) : gap;
        last_pair = meaning->pair;
        remember(stepper, row, &meaning->axes, &point->memory);
        if (row->impulse.x > 0) {
            note_load(stepper, pair, point);
            watch_sinking(stepper, meaning, gap);
        }
    }
}
