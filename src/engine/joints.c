// Joints as rows: locks, limits, drives, losses and couplings.
//
// A coordinate's rate is its change over the step, from the poses now to those that the present
// velocities lead to, so the curvature of the motion costs neither drift nor energy.
#include "engine/state.h"

#define FIRMNESS 1e6 // Of a lock or limit, as a multiple of the mass of the whole mechanism.

// One coordinate of a joint, ready to have rows.
typedef struct {
    sst_engine *engine;
    sst_row row; // Its terms and its rate.
    sst_load load;
    double value, firmness;
} coordinate;

void sst_links_prepare(sst_engine *engine)
{
    const sst_scene *scene = engine->scene;
    const sst_assembly *assembly = &engine->assembly;
    double *totals = SST_NEW(&engine->arena, double, scene->body_count);
    for (size_t i = 0; i < scene->body_count; i++) {
        totals[assembly->bodies[i].mechanism] += assembly->masses[i].mass;
    }
    for (size_t i = 0; i < scene->joint_count; i++) {
        const sst_joint *joint = &scene->joints[i];
        sst_link *link = &engine->links[i];
        for (int side = 0; side < 2; side++) {
            int body = joint->bodies[side];
            if (sst_motion_of(scene, body) != SST_DYNAMIC) {
                continue;
            }
            const sst_mass *mass = &assembly->masses[body];
            double lever = sst_dot(link->frames[side].position, link->frames[side].position);
            engine->movers[body].jointed |= assembly->joints[i].active;
            link->mechanism_mass = totals[assembly->bodies[body].mechanism];
            link->firmness[0] = FIRMNESS * link->mechanism_mass;
            link->firmness[1] += link->firmness[0] * (mass->inertia.z / mass->mass + lever);
            link->mobility[0] += 1 / mass->mass + lever / mass->inertia.x;
            link->mobility[1] += 1 / mass->inertia.x;
        }
        const sst_freedom *distance = &joint->freedoms[SST_DISTANCE];
        bool plain = link->in_tree && link->freedom != SST_NONE &&
                     !sst_is_locked(&joint->freedoms[link->freedom]) && isinf(distance->low) &&
                     isinf(distance->high) && !distance->drive.enabled;
        link->dof = plain ? engine->movers[assembly->joints[i].child].last_dof : -1;
    }
    engine->meshings = SST_NEW(&engine->arena, double, scene->coupling_count);
    for (size_t i = 0; i < scene->coupling_count; i++) {
        const sst_coupling *it = &scene->couplings[i];
        const sst_link *a = &engine->links[it->joints[0]];
        const sst_link *b = &engine->links[it->joints[1]];
        engine->meshings[i] =
            it->meshed ? -a->values[a->freedom] - it->gearing * b->values[b->freedom] : it->offset;
    }
}

void sst_engine_coordinates(const sst_engine *engine, int joint, double values[SST_FREEDOMS])
{
    const int *bodies = engine->scene->joints[joint].bodies;
    const sst_link *link = &engine->links[joint];
    sst_pose relative = sst_pose_in(sst_pose_mul(engine->movers[bodies[0]].now, link->frames[0]),
                                    sst_pose_mul(engine->movers[bodies[1]].now, link->frames[1]));
    sst_joint_measure(relative, link->twist, link->values[SST_ROT_X + link->twist], values);
}

static void measure(sst_engine *engine, int index)
{
    sst_link *link = &engine->links[index];
    if (link->dof >= 0) {
        const mjModel *model = engine->model;
        link->values[link->freedom] =
            engine->data->qpos[model->jnt_qposadr[model->dof_jntid[link->dof]]];
        link->rates[link->freedom] = engine->rates[link->dof];
        return;
    }
    const int *bodies = engine->scene->joints[index].bodies;
    const sst_mover *a = &engine->movers[bodies[0]];
    const sst_mover *b = &engine->movers[bodies[1]];
    sst_pose first = sst_pose_mul(a->now, link->frames[0]);
    sst_pose second = sst_pose_mul(b->now, link->frames[1]);
    sst_pose relative = sst_pose_in(first, second);
    double *twist = &link->values[SST_ROT_X + link->twist];
    double next[SST_FREEDOMS];
    sst_joint_measure(relative, link->twist, *twist, link->values);
    sst_joint_gradients(relative, link->twist, link->values, link->gradients);
    relative =
        sst_pose_in(sst_pose_mul(a->next, link->frames[0]), sst_pose_mul(b->next, link->frames[1]));
    sst_joint_measure(relative, link->twist, *twist, next);
    for (int i = 0; i < SST_FREEDOMS; i++) {
        link->rates[i] = (next[i] - link->values[i]) / engine->span;
        link->gradients[i] = sst_rotate(first.orientation, link->gradients[i]);
    }
    link->anchor = second.position;
}

static void add_terms(sst_engine *engine, int index, int freedom, sst_vec3 along)
{
    const sst_link *link = &engine->links[index];
    const int *bodies = engine->scene->joints[index].bodies;
    if (link->dof >= 0) {
        SST_PUSH(&engine->system.terms, (sst_term){link->dof, {1, 0, 0}});
    } else if (sst_is_angular(freedom)) {
        sst_add_angular_terms(engine, bodies, along);
    } else {
        sst_add_linear_terms(engine, bodies, link->anchor, (sst_mat3){.x = along});
    }
}

static coordinate open_coordinate(sst_engine *engine, int index, int freedom, sst_vec3 along)
{
    const sst_link *link = &engine->links[index];
    size_t first = engine->system.terms.count;
    add_terms(engine, index, freedom, along);
    return (coordinate){.engine = engine,
                        .row = {.first = (uint32_t)first,
                                .count = (uint32_t)(engine->system.terms.count - first),
                                .base.x = link->rates[freedom]},
                        .load = {.along = along, .angular = sst_is_angular(freedom)},
                        .value = link->values[freedom],
                        .firmness = link->firmness[sst_is_angular(freedom)]};
}

static void add_row(coordinate *self, double firmness, double low, double high, double cap)
{
    sst_system *system = &self->engine->system;
    if (self->row.count && firmness > 0 && cap > 0) {
        self->row.firmness = firmness;
        self->row.low = low;
        self->row.high = high;
        self->row.cap = cap;
        self->load.row = system->rows.count;
        SST_PUSH(&system->rows, self->row);
        SST_PUSH(&self->engine->loads, self->load);
    }
}

// The greatest rate at which a limit that is `room` away may be approached.
static double approach(const coordinate *self, double room)
{
    double fastest = self->load.angular ? SST_MENDING_SPIN : SST_MENDING_SPEED;
    return room >= 0 ? room / self->engine->span : -sst_mending(self->engine, room, fastest);
}

static void add_limits(coordinate *self, double low, double high, double max_speed)
{
    double least = -approach(self, self->value - low);
    double most = approach(self, high - self->value);
    if (low == high) {
        least = most = self->value > high ? most : least;
    }
    add_row(self, self->firmness, sst_clamp(least, -max_speed, max_speed),
            sst_clamp(most, -max_speed, max_speed), INFINITY);
}

// The spring acts at a point `lead` of the way through the step. At the start it loses no energy;
// at the end it is stable however stiff. It goes as far as the lightest body at the joint needs.
// Returns the damping that this adds.
static double add_drive(coordinate *self, const sst_drive *drive, double inertia, double mobility)
{
    const sst_engine *engine = self->engine;
    double stiffness = drive->stiffness * (drive->acceleration ? inertia : 1);
    double damping = drive->damping * (drive->acceleration ? inertia : 1);
    double lead =
        engine->span * sst_least(1, 2 * stiffness * mobility * engine->step * engine->step);
    double position = sst_track_at(drive->positions, engine->time + lead, drive->position);
    double velocity = sst_track_at(drive->velocities, engine->time, drive->velocity);
    double slope = sst_most(stiffness * lead + damping, 1e-12 / (mobility * engine->step));
    double rate =
        (stiffness * (position - self->value) + damping * velocity + drive->effort) / slope;
    self->load.drives = true;
    add_row(self, engine->kick * slope, rate, rate, engine->kick * drive->max_force);
    self->load.drives = false;
    return stiffness * lead;
}

static void add_freedom(sst_engine *engine, int index, int freedom, bool locks_only)
{
    const sst_joint *joint = &engine->scene->joints[index];
    const sst_freedom *it = &joint->freedoms[freedom];
    const sst_freedom_controls *controls = &engine->joint_controls[index][freedom];
    const sst_link *link = &engine->links[index];
    bool locked = sst_is_locked(it);
    bool limited = isfinite(it->low) || isfinite(it->high) || isfinite(it->max_speed);
    if (locked && link->in_tree && freedom != SST_DISTANCE &&
        (!sst_is_angular(freedom) || sst_joint_unlocked(joint, SST_ROT_X) < 2)) {
        return; // The tree holds it.
    }
    if (!locked && (locks_only || !(limited || controls->drive.enabled ||
                                    controls->armature + it->damping + it->friction > 0))) {
        return;
    }
    coordinate self = open_coordinate(engine, index, freedom, link->gradients[freedom]);
    if (locked) {
        add_limits(&self, 0, 0, INFINITY);
        return;
    }
    if (limited) {
        add_limits(&self, it->low, it->high, it->max_speed);
    }
    if (controls->drive.enabled) {
        engine->links[index].added_damping = add_drive(
            &self, &controls->drive, link->inertia[freedom], link->mobility[self.load.angular]);
    }
    double resistance = controls->armature + engine->kick * it->damping;
    if (resistance > 0) {
        double rate = self.row.base.x * controls->armature / resistance;
        add_row(&self, resistance, rate, rate, INFINITY);
    }
    add_row(&self, self.firmness, 0, 0, engine->kick * it->friction);
}

// The swing stays in an ellipse. Leaning towards the next axis is a turn about the last.
static void add_cone(sst_engine *engine, int index)
{
    const sst_joint *joint = &engine->scene->joints[index];
    const sst_link *link = &engine->links[index];
    double now = 0;
    double next = 0;
    double slope = 0;
    sst_vec3 along = {0};
    for (int i = 0; i < 2; i++) {
        int freedom = SST_ROT_X + (joint->axis + 2 - i) % 3;
        double limit = sst_most(joint->cone[i], 1e-4);
        double part = link->values[freedom] / limit;
        now = hypot(now, part);
        next = hypot(next, part + engine->span * link->rates[freedom] / limit);
        slope = hypot(slope, part / limit);
        along = sst_add_scaled(along, link->gradients[freedom], part / limit);
    }
    if (slope > 0) {
        double radians = now / slope; // In one unit of the ellipse, across its rim.
        coordinate self = open_coordinate(engine, index, SST_ROT_X, sst_scale(along, 1 / slope));
        self.row.base.x = (next - now) * radians / engine->span;
        self.value = now * radians;
        add_limits(&self, -INFINITY, radians, INFINITY);
    }
}

static bool holds(const sst_engine *engine, int index)
{
    return engine->assembly.joints[index].active && !engine->links[index].broken;
}

static void add_coupling(sst_engine *engine, size_t index)
{
    const sst_coupling *it = &engine->scene->couplings[index];
    const sst_link *a = &engine->links[it->joints[0]];
    const sst_link *b = &engine->links[it->joints[1]];
    if (!holds(engine, it->joints[0]) || !holds(engine, it->joints[1])) {
        return;
    }
    sst_system *system = &engine->system;
    coordinate self = open_coordinate(engine, it->joints[0], a->freedom, a->gradients[a->freedom]);
    add_terms(engine, it->joints[1], b->freedom, b->gradients[b->freedom]);
    for (; self.row.first + self.row.count < system->terms.count; self.row.count++) {
        system->terms.items[self.row.first + self.row.count].j.x *= it->gearing;
    }
    self.row.base.x += it->gearing * b->rates[b->freedom];
    self.value += it->gearing * b->values[b->freedom] + engine->meshings[index];
    double slope = it->stiffness * engine->span + it->damping;
    if (slope > 0) {
        double rate = -it->stiffness * self.value / slope;
        add_row(&self, engine->kick * slope, rate, rate, INFINITY);
    } else {
        add_limits(&self, 0, 0, INFINITY);
    }
}

// Tension turns a light link back into line faster than a step can follow. Its joints get the least
// damping that makes this stable, which changes nothing at rest (after Andrews and others, 2017).
static void add_steadying(sst_engine *engine, int index)
{
    const int *bodies = engine->scene->joints[index].bodies;
    double lacking = 0;
    for (int side = 0; side < 2; side++) {
        if (sst_motion_of(engine->scene, bodies[side]) == SST_DYNAMIC) {
            double needed = engine->movers[bodies[side]].tension * engine->step * engine->step;
            lacking = sst_most(lacking, needed - engine->assembly.masses[bodies[side]].inertia.x);
        }
    }
    const sst_link *link = &engine->links[index];
    for (int i = SST_ROT_X; lacking > 0 && i < SST_DISTANCE; i++) {
        if (!sst_is_locked(&engine->scene->joints[index].freedoms[i])) {
            coordinate self = open_coordinate(engine, index, i, link->gradients[i]);
            add_row(&self, lacking, 0, 0, INFINITY);
        }
    }
}

static void add_joint(sst_engine *engine, int index, bool locks_only)
{
    const sst_joint *joint = &engine->scene->joints[index];
    sst_link *link = &engine->links[index];
    link->first_load = link->end_load = engine->loads.count;
    if (!holds(engine, index) || (link->in_tree && joint->type == SST_FIXED_JOINT)) {
        return;
    }
    measure(engine, index);
    if (link->dof >= 0) {
        add_freedom(engine, index, link->freedom, locks_only);
    }
    for (int i = 0; link->dof < 0 && i < SST_FREEDOMS; i++) {
        add_freedom(engine, index, i, locks_only);
    }
    if (joint->type == SST_SPHERICAL_JOINT && !locks_only) {
        add_cone(engine, index);
    }
    link->end_load = engine->loads.count;
    if (!link->in_tree && !locks_only) {
        add_steadying(engine, index);
    }
}

void sst_links_add_rows(sst_engine *engine)
{
    engine->loads.count = 0;
    for (int i = 0; i < (int)engine->scene->joint_count; i++) {
        add_joint(engine, i, false);
    }
    for (size_t i = 0; i < engine->scene->coupling_count; i++) {
        add_coupling(engine, i);
    }
}

// Pushes one drive of each mechanism with a unit impulse. Returns false when all have been weighed.
static bool weigh_some(sst_engine *engine, bool *busy)
{
    sst_system *system = &engine->system;
    SST_VECTOR(coordinate) pushed = {0};
    SST_VECTOR(double *) results = {0};
    memset(busy, 0, engine->scene->body_count * sizeof *busy);
    memset(system->impulse, 0, (size_t)system->dof_count * sizeof(double));
    memset(system->change, 0, (size_t)system->dof_count * sizeof(double));
    for (int i = 0; i < SST_FREEDOMS * (int)engine->scene->joint_count; i++) {
        int index = i / SST_FREEDOMS;
        int freedom = i % SST_FREEDOMS;
        const sst_joint *joint = &engine->scene->joints[index];
        const sst_freedom *it = &joint->freedoms[freedom];
        const sst_freedom_controls *controls = &engine->joint_controls[index][freedom];
        sst_link *link = &engine->links[index];
        if (!controls->drive.acceleration || link->inertia[freedom] > 0 || sst_is_locked(it) ||
            !holds(engine, index)) {
            continue;
        }
        int body = joint->bodies[sst_motion_of(engine->scene, joint->bodies[0]) != SST_DYNAMIC];
        if (!busy[engine->assembly.bodies[body].mechanism]) {
            busy[engine->assembly.bodies[body].mechanism] = true;
            coordinate self = open_coordinate(engine, index, freedom, link->gradients[freedom]);
            for (uint32_t k = self.row.first; k < self.row.first + self.row.count; k++) {
                system->impulse[system->terms.items[k].dof] += system->terms.items[k].j.x;
            }
            self.value = controls->armature;
            SST_PUSH(&pushed, self);
            SST_PUSH(&results, &link->inertia[freedom]);
        }
    }
    if (pushed.count) {
        sst_system_solve(system);
    }
    for (size_t i = 0; i < pushed.count; i++) {
        const coordinate *it = &pushed.items[i];
        double response = sst_row_times(system, &it->row, system->change).x;
        *results.items[i] = it->value + 1 / fmax(response, 1 / it->firmness);
    }
    free(pushed.items);
    free((void *)results.items);
    return pushed.count > 0;
}

void sst_links_weigh(sst_engine *engine)
{
    sst_system *system = &engine->system;
    system->rows.count = system->terms.count = engine->loads.count = 0;
    for (int i = 0; i < (int)engine->scene->joint_count; i++) {
        add_joint(engine, i, true);
    }
    for (sst_row *row = system->rows.items; row < system->rows.items + system->rows.count; row++) {
        row->low = row->high = row->base.x = 0;
    }
    bool *busy = sst_allocate(engine->scene->body_count, sizeof *busy);
    while (weigh_some(engine, busy)) {
    }
    free(busy);
}

static void settle(sst_engine *engine, int index, sst_events *events)
{
    const sst_joint *joint = &engine->scene->joints[index];
    sst_link *link = &engine->links[index];
    sst_vec3 loads[2] = {0};
    link->force = 0;
    for (size_t i = link->first_load; i < link->end_load; i++) {
        const sst_load *load = &engine->loads.items[i];
        double force = engine->system.rows.items[load->row].impulse.x / engine->kick;
        loads[load->angular] = sst_add_scaled(loads[load->angular], load->along, force);
        link->force += load->drives ? force : 0;
    }
    if (link->in_tree || !holds(engine, index)) {
        return;
    }
    for (int side = 0; side < 2; side++) {
        engine->movers[joint->bodies[side]].tension +=
            sst_length(loads[0]) * sst_length(link->frames[side].position);
    }
    if (sst_length(loads[0]) > joint->break_force || sst_length(loads[1]) > joint->break_torque) {
        link->broken = engine->pairs_stale = true;
        sst_filters_release(&engine->filters, joint);
        SST_PUSH(events, (sst_event){SST_BREAK, engine->time, {SST_NONE, SST_NONE}, index});
    }
}

void sst_links_settle(sst_engine *engine, sst_events *events)
{
    for (size_t i = 0; i < engine->scene->body_count; i++) {
        engine->movers[i].tension = 0;
    }
    for (int i = 0; i < (int)engine->scene->joint_count; i++) {
        settle(engine, i, events);
    }
}
