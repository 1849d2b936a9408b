// The meshes of a cable: its section, swept through a row of rings.
//
// A link ends in a short nose that lies inside its neighbour, so that no bend opens a gap.
#include "tools/cable/cable.h"

#define WEB 0.55 // Between wires that lie side by side, as a share of their thickness.

enum { ROUND_STEPS = 8, WIRE_STEPS = 4, STEPS_IN_A_TURN = 12, MOST_POINTS = 2 * 64 * 7 };

// Anticlockwise about x from +y, in y and z: the upper half, and then its mirror image.
typedef struct {
    sst_vec3 points[MOST_POINTS], normals[MOST_POINTS];
    int count;
} profile;

typedef struct {
    sst_pose pose; // x is along the cable.
    double scale;  // Of the height, which a nose takes in all round.
    double lean;   // The part of the normals that points along x.
} ring;

typedef struct {
    sst_cable_mesh surface;
    profile profile;
    double radius;
    int32_t last; // The first point of the last ring, or -1.
} sweep;

static void start_sweep(sweep *it, const sst_preset *preset, int steps)
{
    *it = (sweep){.radius = preset->diameter * SST_MILLIMETRE / 2, .last = -1};
    profile *p = &it->profile;
    int wires = preset->wires;
    steps = wires > 2 ? WIRE_STEPS : wires > 1 ? 6 : steps;
    for (int wire = 0; wire < wires; wire++) {
        double from = wire ? asin(WEB) : 0;
        double to = M_PI - (wire + 1 < wires ? asin(WEB) : 0);
        sst_vec3 centre = {0, ((wires - 1) / 2.0 - wire) * preset->pitch * SST_MILLIMETRE, 0};
        for (int i = 0; i <= steps; i++, p->count++) {
            double angle = from + (to - from) * i / steps;
            p->normals[p->count] = (sst_vec3){0, cos(angle), sin(angle)};
            p->points[p->count] = sst_add_scaled(centre, p->normals[p->count], it->radius);
        }
    }

    for (int i = p->count - 2; i > 0; i--, p->count++) {
        p->points[p->count] = sst_times(p->points[i], (sst_vec3){1, 1, -1});
        p->normals[p->count] = sst_times(p->normals[i], (sst_vec3){1, 1, -1});
    }
    sst_surface_use(&it->surface, "jacket");
}

static int32_t add_points(sweep *it, const ring *at)
{
    int32_t first = (int32_t)it->surface.points.count;
    for (int i = 0; i < it->profile.count; i++) {
        sst_vec3 outward = it->profile.normals[i];
        sst_vec3 point =
            sst_add_scaled(it->profile.points[i], outward, (at->scale - 1) * it->radius);
        sst_vec3 normal = sst_scale(outward, sqrt(1 - at->lean * at->lean));
        normal.x = at->lean;
        normal = sst_rotate(at->pose.orientation, normal);
        sst_surface_point(&it->surface, sst_pose_apply(at->pose, point), &normal);
    }
    return first;
}

static void add_ring(sweep *it, ring at)
{
    int32_t first = add_points(it, &at);
    for (int32_t i = 0; it->last >= 0 && i < it->profile.count; i++) {
        int32_t next = (i + 1) % it->profile.count;
        sst_surface_face(&it->surface,
                         (int32_t[]){it->last + i, it->last + next, first + next, first + i}, 4);
    }
    it->last = first;
}

// In strips from the upper half to the lower, since the section need not be convex.
static void add_cap(sweep *it, ring at, int side)
{
    at.lean = side;
    int32_t first = add_points(it, &at);
    int32_t count = it->profile.count;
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
        sst_surface_face(&it->surface, corners, size);
    }
}

static ring ring_at(sst_pose frame, double x, double scale, double lean)
{
    return (ring){{sst_pose_apply(frame, (sst_vec3){x, 0, 0}), frame.orientation}, scale, lean};
}

static void add_straight(sweep *it, const sst_cable *cable, int link, sst_pose frame)
{
    double half = cable->link / 2;
    double reach = sst_least(0.8 * it->radius + 0.1 * (it->profile.points->y - it->radius), half);
    ring rings[] = {ring_at(frame, -half - reach, 0.6, -0.8), ring_at(frame, -half, 1, 0),
                    ring_at(frame, half, 1, 0), ring_at(frame, half + reach, 0.6, 0.8)};
    int first = link == 0;
    int last = link + 1 == cable->count ? 2 : 3;
    it->last = -1;
    add_cap(it, rings[first], -1);
    for (int i = first; i <= last; i++) {
        add_ring(it, rings[i]);
    }
    add_cap(it, rings[last], 1);
}

// At a fraction of a link. The first and last turns of the coil wind in to meet its leads.
static sst_vec3 on_helix(const sst_cable *cable, int link, int turns, double radius, double t)
{
    double ease = sst_least(link == cable->first_coil ? t * turns : 1,
                            sst_link_is_coil(cable, link + 1) ? 1 : (1 - t) * turns);
    radius *= sin(M_PI / 2 * sst_clamp(ease, 0, 1));
    return (sst_vec3){(t - 0.5) * cable->link, radius * cos(2 * M_PI * turns * t),
                      radius * sin(2 * M_PI * turns * t)};
}

// A link has a whole number of turns, so that all are alike and meet at their joints.
static void add_helix(sweep *it, const sst_cable *cable, const sst_preset *preset, int link,
                      sst_pose frame)
{
    double radius = preset->coil_diameter * SST_MILLIMETRE / 2;
    int turns = (int)sst_most(
        1, sst_least(rint(cable->link / cable->pitch), floor(cable->link / (2 * it->radius))));
    int steps = turns * STEPS_IN_A_TURN;
    it->last = -1;
    for (int i = 0; i <= steps; i++) {
        double t = (double)i / steps;
        double angle = 2 * M_PI * turns * t;
        sst_vec3 x = sst_unit(sst_sub(on_helix(cable, link, turns, radius, t + 0.5 / steps),
                                      on_helix(cable, link, turns, radius, t - 0.5 / steps)));
        sst_vec3 y = sst_unit(sst_cross((sst_vec3){1, -0.3 * sin(angle), 0.3 * cos(angle)}, x));
        sst_pose pose = {on_helix(cable, link, turns, radius, t),
                         sst_mat3_rotation((sst_mat3){x, y, sst_cross(x, y)})};
        ring at = {sst_pose_mul(frame, pose), 1, 0};
        add_ring(it, at);
        if (i == 0 || i == steps) {
            add_cap(it, at, i ? 1 : -1);
        }
    }
}

static void add_link(sweep *it, const sst_cable *cable, const sst_preset *preset, int link,
                     sst_pose frame)
{
    if (sst_link_is_coil(cable, link)) {
        add_helix(it, cable, preset, link, frame);
    } else {
        add_straight(it, cable, link, frame);
    }
}

int sst_link_kind(const sst_cable *cable, int link)
{
    if (sst_link_is_coil(cable, link)) {
        return 4 + (link == cable->first_coil) + 2 * !sst_link_is_coil(cable, link + 1);
    }
    return (link == 0) + 2 * (link + 1 == cable->count);
}

static int steps_for(const sst_preset *preset)
{
    return preset->profile == SST_COILED ? WIRE_STEPS : ROUND_STEPS;
}

sst_baked sst_link_mesh(const sst_cable *cable, const sst_preset *preset, int link,
                        sst_arena *arena)
{
    sweep it;
    start_sweep(&it, preset, steps_for(preset));
    add_link(&it, cable, preset, link, SST_NO_MOVE);
    return sst_surface_bake(&it.surface, arena);
}

sst_baked sst_whole_mesh(const sst_cable *cable, const sst_preset *preset, sst_arena *arena)
{
    sweep it;
    start_sweep(&it, preset, steps_for(preset));
    for (int i = 0; cable->coil_count && i < cable->count; i++) {
        sst_vec3 middle = sst_scale(sst_add(cable->points[i], cable->points[i + 1]), 0.5);
        add_link(&it, cable, preset, i, (sst_pose){middle, cable->frames[i]});
    }

    for (int i = 0; !cable->coil_count && i <= cable->count; i++) {
        sst_pose before = {cable->points[i], cable->frames[SST_MAX(i - 1, 0)]};
        sst_pose after = {cable->points[i], cable->frames[SST_MIN(i, cable->count - 1)]};
        ring at = {sst_pose_blend(before, after, 0.5), 1, 0};
        add_ring(&it, at);
        if (i == 0 || i == cable->count) {
            add_cap(&it, at, i ? 1 : -1);
        }
    }
    return sst_surface_bake(&it.surface, arena);
}
