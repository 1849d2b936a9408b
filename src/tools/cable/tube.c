// The meshes of a cable: its section, swept through a row of rings.
//
// A link ends in a short nose that lies inside its neighbour, so that no bend opens a gap.
#include "tools/cable/cable.h"

// The steps in the upper half of a wire's circle, and in one turn of a coil.
enum { ROUND_STEPS = 8, PAIR_STEPS = 6, WIRE_STEPS = 4, STEPS_IN_A_TURN = 12 };

enum { MOST_WIRES = 64, MOST_POINTS = 2 * MOST_WIRES * (PAIR_STEPS + 1) };

// Anticlockwise about x from +y, in y and z: the upper half, and then its mirror image.
typedef struct {
    sst_vec3 points[MOST_POINTS], normals[MOST_POINTS];
    int count;
} tube_profile;

typedef struct {
    sst_pose pose; // x is along the cable.
    double scale;  // Of the section's height. A nose shrinks by the same distance all round.
    double lean;   // The part of the normals that points along x.
} tube_ring;

typedef struct {
    sst_cable_mesh surface;
    tube_profile profile;
    double radius;
    int32_t last; // The first point of the last ring, or -1.
} tube_sweep;

static int steps_for(const sst_preset *preset)
{
    if (preset->wires > 2 || preset->profile == SST_COILED) {
        return WIRE_STEPS;
    }
    return preset->wires == 2 ? PAIR_STEPS : ROUND_STEPS;
}

static void start_sweep(tube_sweep *sweep, const sst_preset *preset)
{
    *sweep = (tube_sweep){.radius = preset->diameter * SST_MILLIMETRE / 2, .last = -1};
    tube_profile *profile = &sweep->profile;
    int wires = preset->wires;
    int steps = steps_for(preset);
    SST_ASSERT(2 * wires * (steps + 1) <= MOST_POINTS);

    // The upper half: an arc over each wire, from one web to the next.
    for (int wire = 0; wire < wires; wire++) {
        double from = wire ? asin(SST_WEB) : 0;
        double to = M_PI - (wire + 1 < wires ? asin(SST_WEB) : 0);
        sst_vec3 centre = {0, ((wires - 1) / 2.0 - wire) * preset->pitch * SST_MILLIMETRE, 0};
        for (int i = 0; i <= steps; i++, profile->count++) {
            double angle = from + (to - from) * i / steps;
            profile->normals[profile->count] = (sst_vec3){0, cos(angle), sin(angle)};
            profile->points[profile->count] =
                sst_add_scaled(centre, profile->normals[profile->count], sweep->radius);
        }
    }

    // The lower half is the mirror image.
    for (int i = profile->count - 2; i > 0; i--, profile->count++) {
        profile->points[profile->count] = sst_times(profile->points[i], (sst_vec3){1, 1, -1});
        profile->normals[profile->count] = sst_times(profile->normals[i], (sst_vec3){1, 1, -1});
    }
    sst_cable_mesh_use_look(&sweep->surface, "jacket");
}

static int32_t add_points(tube_sweep *sweep, const tube_ring *at)
{
    int32_t first = (int32_t)sweep->surface.points.count;
    for (int i = 0; i < sweep->profile.count; i++) {
        sst_vec3 outward = sweep->profile.normals[i];
        sst_vec3 point =
            sst_add_scaled(sweep->profile.points[i], outward, (at->scale - 1) * sweep->radius);
        sst_vec3 normal = sst_scale(outward, sqrt(1 - at->lean * at->lean));
        normal.x = at->lean;
        normal = sst_rotate(at->pose.orientation, normal);
        sst_cable_mesh_add_point(&sweep->surface, sst_pose_apply(at->pose, point), &normal);
    }
    return first;
}

// Adds a ring, and joins it to the last one with a band of quads.
static void add_ring(tube_sweep *sweep, tube_ring at)
{
    int32_t first = add_points(sweep, &at);
    for (int32_t i = 0; sweep->last >= 0 && i < sweep->profile.count; i++) {
        int32_t next = (i + 1) % sweep->profile.count;
        sst_cable_mesh_add_face(
            &sweep->surface,
            (int32_t[]){sweep->last + i, sweep->last + next, first + next, first + i}, 4);
    }
    sweep->last = first;
}

// Closes an end with strips from the upper half to the lower, since the section need not be convex.
// `side` is -1 at the start and 1 at the end.
static void add_cap(tube_sweep *sweep, tube_ring at, int side)
{
    at.lean = side;
    int32_t first = add_points(sweep, &at);
    int32_t count = sweep->profile.count;
    for (int32_t i = 0; i < count / 2; i++) {
        int32_t strip[] = {i, i + 1, count - i - 1, (count - i) % count};
        int32_t corners[4];
        size_t size = 0;
        for (int k = 0; k < 4; k++) {
            int index = side > 0 ? k : 3 - k;
            if (strip[index] != strip[(index + 1) % 4]) {
                corners[size++] = first + strip[index];
            }
        }
        sst_cable_mesh_add_face(&sweep->surface, corners, size);
    }
}

static tube_ring ring_at(sst_pose frame, double x, double scale, double lean)
{
    return (tube_ring){
        {sst_pose_apply(frame, (sst_vec3){x, 0, 0}), frame.orientation}, scale, lean};
}

static void add_straight(tube_sweep *sweep, const sst_cable *cable, int link, sst_pose frame)
{
    double half = cable->link_length / 2;
    double reach =
        sst_least(0.8 * sweep->radius + 0.1 * (sweep->profile.points->y - sweep->radius), half);
    tube_ring rings[] = {ring_at(frame, -half - reach, 0.6, -0.8), ring_at(frame, -half, 1, 0),
                         ring_at(frame, half, 1, 0), ring_at(frame, half + reach, 0.6, 0.8)};

    // The two ends of the cable have no nose.
    int first = link == 0;
    int last = link + 1 == cable->link_count ? 2 : 3;
    sweep->last = -1;
    add_cap(sweep, rings[first], -1);
    for (int i = first; i <= last; i++) {
        add_ring(sweep, rings[i]);
    }
    add_cap(sweep, rings[last], 1);
}

// The point on the wire at a fraction t of a link. The first and last turns of the coil wind in to
// meet the leads.
static sst_vec3 on_helix(const sst_cable *cable, int link, int turns, double radius, double t)
{
    double from_start = link == cable->first_coil ? t * turns : 1;
    double from_end = sst_link_is_coil(cable, link + 1) ? 1 : (1 - t) * turns;
    double ease = sst_least(from_start, from_end);
    radius *= sin(M_PI / 2 * sst_clamp(ease, 0, 1));
    return (sst_vec3){(t - 0.5) * cable->link_length, radius * cos(2 * M_PI * turns * t),
                      radius * sin(2 * M_PI * turns * t)};
}

// A link has a whole number of turns, so that all links are alike and meet at their joints.
static void add_helix(tube_sweep *sweep, const sst_cable *cable, const sst_preset *preset, int link,
                      sst_pose frame)
{
    double radius = preset->coil_diameter * SST_MILLIMETRE / 2;
    int turns = (int)sst_most(1, sst_least(rint(cable->link_length / cable->pitch),
                                           floor(cable->link_length / (2 * sweep->radius))));
    int steps = turns * STEPS_IN_A_TURN;

    sweep->last = -1;
    for (int i = 0; i <= steps; i++) {
        double t = (double)i / steps;
        double angle = 2 * M_PI * turns * t;
        sst_vec3 x = sst_unit(sst_sub(on_helix(cable, link, turns, radius, t + 0.5 / steps),
                                      on_helix(cable, link, turns, radius, t - 0.5 / steps)));
        sst_vec3 y = sst_unit(sst_cross((sst_vec3){1, -0.3 * sin(angle), 0.3 * cos(angle)}, x));
        sst_pose pose = {on_helix(cable, link, turns, radius, t),
                         sst_mat3_rotation((sst_mat3){x, y, sst_cross(x, y)})};
        tube_ring at = {sst_pose_mul(frame, pose), 1, 0};
        add_ring(sweep, at);
        if (i == 0 || i == steps) {
            add_cap(sweep, at, i ? 1 : -1);
        }
    }
}

static void add_link(tube_sweep *sweep, const sst_cable *cable, const sst_preset *preset, int link,
                     sst_pose frame)
{
    if (sst_link_is_coil(cable, link)) {
        add_helix(sweep, cable, preset, link, frame);
    } else {
        add_straight(sweep, cable, link, frame);
    }
}

// A kind has three bits: whether the link is coil, and whether it is the last or the first of its
// run.
int sst_link_kind(const sst_cable *cable, int link)
{
    if (sst_link_is_coil(cable, link)) {
        return 4 + (link == cable->first_coil) + 2 * !sst_link_is_coil(cable, link + 1);
    }
    return (link == 0) + 2 * (link + 1 == cable->link_count);
}

sst_baked_mesh sst_link_mesh(const sst_cable *cable, const sst_preset *preset, int link,
                             sst_arena *arena)
{
    tube_sweep sweep;
    start_sweep(&sweep, preset);
    add_link(&sweep, cable, preset, link, SST_NO_MOVE);
    return sst_cable_mesh_bake(&sweep.surface, arena);
}

// A cable with no coil is one smooth tube, with a ring at each joint.
static void add_smooth_tube(tube_sweep *sweep, const sst_cable *cable)
{
    for (int i = 0; i <= cable->link_count; i++) {
        sst_pose before = {cable->points[i], cable->frames[SST_MAX(i - 1, 0)]};
        sst_pose after = {cable->points[i], cable->frames[SST_MIN(i, cable->link_count - 1)]};
        tube_ring at = {sst_pose_blend(before, after, 0.5), 1, 0};
        add_ring(sweep, at);
        if (i == 0 || i == cable->link_count) {
            add_cap(sweep, at, i ? 1 : -1);
        }
    }
}

sst_baked_mesh sst_whole_mesh(const sst_cable *cable, const sst_preset *preset, sst_arena *arena)
{
    tube_sweep sweep;
    start_sweep(&sweep, preset);
    if (cable->coil_count) {
        for (int i = 0; i < cable->link_count; i++) {
            sst_vec3 middle = sst_scale(sst_add(cable->points[i], cable->points[i + 1]), 0.5);
            add_link(&sweep, cable, preset, i, (sst_pose){middle, cable->frames[i]});
        }
    } else {
        add_smooth_tube(&sweep, cable);
    }
    return sst_cable_mesh_bake(&sweep.surface, arena);
}
