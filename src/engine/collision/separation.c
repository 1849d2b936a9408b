// GJK needs shapes that are apart. Those that touch or overlap are therefore drawn apart along the
// best normal so far, and their nearest points then give a better one. The gap along the normal
// grows in each such round, so the rounds end at a least penetration.
#include "engine/collision/separation.h"

enum { MOST_ROUNDS = 10 };

#define FACE_PREFERENCE 0.02 // Of the slop: a face that parts the shapes nearly as well is chosen.
#define DEEP_OVERLAP 10      // Slops. Beyond this, a least penetration may be only a local one.
#define GRAZING_COSINE 0.7   // Between two normals that count as different ways.

// ---- Guesses ----

static void try_guess(sst_convex pair[2], sst_vec3 normal, sst_vec3 *best, double *widest)
{
    if (sst_dot(normal, normal) > 0.5) {
        double gap = sst_gap_along(pair, normal);
        if (gap > *widest) {
            *widest = gap;
            *best = normal;
        }
    }
}

// The outward normal of the face that a point in the shape's frame is farthest outside of.
static sst_vec3 normal_facing(const sst_collision_shape *shape, sst_vec3 point)
{
    if (!shape->polytope) {
        double beyond_side = sqrt(point.x * point.x + point.y * point.y) - shape->half.x;
        if (fabs(point.z) - shape->half.z > beyond_side) {
            return (sst_vec3){0, 0, copysign(1, point.z)};
        }
        return sst_unit((sst_vec3){point.x, point.y, 0});
    }

    sst_vec3 best = {0};
    double farthest = -INFINITY;
    for (uint32_t i = 0; i < shape->polytope->face_count; i++) {
        const sst_polytope_face *face = &shape->polytope->faces[i];
        double height = sst_dot(face->normal, point) - face->level;
        if (height > farthest) {
            farthest = height;
            best = face->normal;
        }
    }
    return best;
}

sst_vec3 sst_guess_normal(sst_convex pair[2])
{
    if (pair[0].shape->kind == SST_SHAPE_HALF_SPACE) {
        return pair[0].axes.z;
    }

    const sst_vec3 centres[2] = {sst_convex_to_world(&pair[0], pair[0].shape->centre),
                                 sst_convex_to_world(&pair[1], pair[1].shape->centre)};
    sst_vec3 best = pair[0].axes.x;
    double widest = -INFINITY;
    for (int side = 0; side < 2; side++) {
        const sst_convex *own = &pair[side];
        sst_vec3 other = sst_convex_to_own(own, sst_sub(centres[1 - side], own->position));
        sst_vec3 outward = sst_mat3_apply(own->axes, normal_facing(own->shape, other));
        try_guess(pair, sst_scale(outward, side ? -1 : 1), &best, &widest);
    }
    try_guess(pair, sst_unit(sst_sub(centres[1], centres[0])), &best, &widest);
    return best;
}

// ---- The normal ----

static sst_separation descend(sst_convex pair[2], sst_vec3 normal, double slop)
{
    double radii = pair[0].shape->radius + pair[1].shape->radius;
    bool is_faceted = pair[0].shape->polytope && pair[1].shape->polytope;
    double gap = sst_gap_along(pair, normal);
    sst_nearest_points nearest = {0};
    for (int round = 0; round < MOST_ROUNDS; round++) {
        double lift = sst_most(0, slop - (gap + radii));
        nearest = sst_gjk(pair, normal, sst_scale(normal, lift));
        const uint32_t vertices[2] = {pair[0].vertex, pair[1].vertex};
        double next_gap = sst_gap_along(pair, nearest.normal);
        pair[0].vertex = vertices[0];
        pair[1].vertex = vertices[1];
        if (next_gap < gap - FACE_PREFERENCE * slop) {
            break; // GJK has stopped short on a curved shape.
        }

        double cosine = sst_dot(normal, nearest.normal);
        normal = nearest.normal;
        gap = next_gap;
        if (lift == 0 || cosine > (is_faceted && nearest.on_face ? 0.999 : 1 - 1e-7)) {
            break;
        }
    }
    return (sst_separation){normal, gap, {nearest.witnesses[0], nearest.witnesses[1]}, false};
}

// The best normals so far, among those of faces.
typedef struct {
    sst_convex *pair;
    sst_separation found;
    double slop;
    sst_vec3 normal, other_normal;
    double gap, other_gap; // The second is for the best face that points another way.
} face_search;

// `normal` and `level` give the face's plane in the frame of the shape on one side. `witness` is
// the other shape's, in that frame.
static void try_face(face_search *search, int side, sst_vec3 normal, double level, sst_vec3 witness)
{
    // The gap along a face's normal is at most the height of any point of the other shape.
    double worth = sst_least(search->found.gap, 0) - search->slop;
    if (sst_dot(normal, witness) - level - search->pair[1 - side].shape->radius < worth) {
        return;
    }

    sst_convex other = search->pair[1 - side];
    const sst_convex *own = &search->pair[side];
    sst_vec3 outward = sst_mat3_apply(own->axes, normal);
    sst_vec3 deepest = sst_convex_support(&other, sst_scale(outward, -1));
    double gap = sst_dot(outward, sst_sub(deepest, own->position)) - level - other.shape->radius;

    sst_vec3 across = sst_scale(outward, side ? -1 : 1);
    if (sst_dot(across, search->found.normal) < GRAZING_COSINE) {
        if (gap > search->other_gap) {
            search->other_gap = gap;
            search->other_normal = across;
        }
    } else if (gap > search->gap) {
        search->gap = gap;
        search->normal = across;
    }
}

static void try_faces(face_search *search, int side)
{
    const sst_convex *own = &search->pair[side];
    const sst_polytope *polytope = own->shape->polytope;
    sst_vec3 witness =
        sst_convex_to_own(own, sst_sub(search->found.witnesses[1 - side], own->position));
    if (own->shape->kind == SST_SHAPE_CYLINDER) {
        try_face(search, side, (sst_vec3){0, 0, copysign(1, witness.z)}, own->shape->half.z,
                 witness);
    }
    if (!polytope) {
        return;
    }

    const sst_vertex_lists *faces = &polytope->faces_at;
    for (uint32_t i = faces->first[own->vertex]; i < faces->first[own->vertex + 1]; i++) {
        const sst_polytope_face *face = &polytope->faces[faces->items[i]];
        try_face(search, side, face->normal, face->level, witness);
    }
}

// Takes the exact normal of a face near the witnesses, if one is as good, and looks for a graze.
static void prefer_faces(sst_convex pair[2], sst_separation *found, double slop)
{
    face_search search = {pair, *found, slop, .gap = -INFINITY, .other_gap = -INFINITY};
    try_faces(&search, 0);
    try_faces(&search, 1);

    double first_gap = sst_most(found->gap, search.gap);
    found->grazes = sst_least(first_gap, search.other_gap) > -slop / 2;
    if (search.other_gap > first_gap) {
        found->normal = search.other_normal;
        found->gap = search.other_gap;
    } else if (search.gap > found->gap - FACE_PREFERENCE * slop) {
        found->normal = search.normal;
        found->gap = search.gap;
    }
}

// The direction between the nearest points of the cores, once each is scaled about its centre.
static sst_vec3 normal_when_shrunk(const sst_convex pair[2], sst_vec3 guess, double scale)
{
    sst_convex shrunk[2] = {pair[0], pair[1]};
    for (int side = 0; side < 2; side++) {
        sst_vec3 centre = sst_scale(pair[side].shape->centre, 1 - scale);
        shrunk[side].position = sst_convex_to_world(&pair[side], centre);
        shrunk[side].axes = sst_mat3_scale(pair[side].axes, scale);
    }
    return sst_gjk(shrunk, guess, (sst_vec3){0, 0, 0}).normal;
}

// Shapes that seem to overlap deeply may be apart in another direction, or nearly so. Then they are
// apart when they are a little smaller, and GJK finds that direction from anywhere.
static void search_widely(sst_convex pair[2], sst_separation *found, double slop)
{
    for (int i = 0; i < 3 && found->gap < -DEEP_OVERLAP * slop; i++) {
        sst_convex fresh[2] = {pair[0], pair[1]};
        sst_vec3 guess = i < 2 ? normal_when_shrunk(pair, found->normal, i ? 0.7 : 0.99)
                               : sst_guess_normal(fresh);
        if (!(sst_dot(guess, found->normal) < 0.999)) {
            continue;
        }

        sst_separation other = descend(fresh, guess, slop);
        if (other.gap > found->gap + slop) {
            *found = other;
            pair[0] = fresh[0];
            pair[1] = fresh[1];
        }
    }
}

sst_separation sst_separate(sst_convex pair[2], sst_vec3 guess, double slop)
{
    if (pair[0].shape->kind == SST_SHAPE_HALF_SPACE) {
        sst_vec3 normal = pair[0].axes.z;
        sst_vec3 deepest = sst_convex_support(&pair[1], sst_scale(normal, -1));
        double height = sst_dot(normal, sst_sub(deepest, pair[0].position));
        return (sst_separation){normal,
                                height - pair[1].shape->radius,
                                {sst_add_scaled(deepest, normal, -height), deepest},
                                false};
    }

    sst_separation found = descend(pair, guess, slop);
    if (found.gap < -DEEP_OVERLAP * slop) {
        search_widely(pair, &found, slop);
    }

    prefer_faces(pair, &found, slop);
    return found;
}
