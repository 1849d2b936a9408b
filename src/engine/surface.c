// Convex parts against triangles, from either side. Their corners meet faces, and their faces meet
// the edges that stand out; edges inside a flat region are never felt.
#include "engine/state.h"
#include "geometry/shapes/trace.h"

#define FLAT 1e-4 // The sine of an angle between two faces that counts as none.
#define SKIN 2e-5 // Metres; keeps an edge outside what rests on it.

typedef struct {
    uint32_t
        beyond;  // The far corner of the triangle on its other side; or of its own, at a border.
    bool felt;   // It is not flat, and this triangle is the one that looks after it.
    bool folded; // The faces turn by over 30 degrees.
} edge;

struct sst_collision_mesh {
    const sst_mesh *mesh;
    sst_box_tree tree;
    sst_vec3 *normals;
    edge *edges; // The one from each corner to the next.
};

static size_t following(size_t corner, size_t by)
{
    return corner - corner % 3 + (corner + by) % 3;
}

static void join_edges(sst_collision_mesh *self, size_t first, size_t second)
{
    const sst_mesh *mesh = self->mesh;
    bool agree = mesh->corners[first] != mesh->corners[second];
    sst_vec3 a = self->normals[first / 3];
    sst_vec3 b = sst_scale(self->normals[second / 3], agree ? 1 : -1);
    bool folded = sst_dot(a, b) < 0.866;
    self->edges[first] = (edge){mesh->corners[following(second, 2)],
                                folded || sst_length(sst_cross(a, b)) > FLAT, folded};
    self->edges[second] = (edge){mesh->corners[following(first, 2)], false, folded};
}

sst_collision_mesh *sst_surface_create(const sst_mesh *mesh)
{
    size_t count = mesh->triangle_count;
    sst_collision_mesh *self = sst_allocate(1, sizeof *self);
    self->mesh = mesh;
    self->normals = sst_allocate(count, sizeof *self->normals);
    self->edges = sst_allocate(3 * count, sizeof *self->edges);
    sst_map open = {0};
    for (size_t i = 0; i < count; i++) {
        const uint32_t *at = mesh->corners + 3 * i;
        sst_vec3 a = mesh->points[at[0]];
        sst_vec3 b = mesh->points[at[1]];
        sst_vec3 c = mesh->points[at[2]];
        self->normals[i] = sst_unit(sst_cross(sst_sub(b, a), sst_sub(c, a)));
        for (size_t k = 0; k < 3 && sst_length(self->normals[i]) > 0; k++) {
            uint64_t ends[2] = {at[k], at[(k + 1) % 3]};
            sst_word *twin =
                sst_map_at(&open, SST_MAX(ends[0], ends[1]) + 1, SST_MIN(ends[0], ends[1]));
            self->edges[3 * i + k] = (edge){at[(k + 2) % 3], true, false};
            if (twin->number) {
                join_edges(self, twin->number - 1, 3 * i + k);
            }
            twin->number = twin->number ? 0 : 3 * i + k + 1;
        }
    }
    sst_triangle_tree_build(&self->tree, mesh);
    sst_map_free(&open);
    return self;
}

const sst_box_tree *sst_surface_tree(const sst_collision_mesh *surface, const sst_mesh **mesh)
{
    *mesh = surface->mesh;
    return &surface->tree;
}

void sst_surface_destroy(sst_collision_mesh *surface)
{
    free(surface->tree.items);
    free(surface->normals);
    free(surface->edges);
    free(surface);
}

// One triangle, in the frame of the part that it may touch.
typedef struct {
    sst_engine *engine;
    const sst_engine_part *part;
    double margin;
    sst_vec3 centre; // Inside the part.
    sst_vec3 corners[3], outward[3];
    sst_vec3 normal; // Towards the centre.
    const edge *edges;
} meeting;

// A corner that has sunk into one face must not catch on the back of the next, beyond a fold.
static bool is_over_face(const meeting *self, sst_vec3 point, double radius)
{
    for (int k = 0; k < 3; k++) {
        double outside = sst_dot(self->outward[k], sst_sub(point, self->corners[k]));
        bool from_beyond = self->edges[k].folded && radius == 0 &&
                           sst_dot(self->outward[k], sst_sub(self->centre, self->corners[k])) > 0;
        if (outside > (from_beyond ? -5 * SKIN : 1e-9 + FLAT * radius)) {
            return false;
        }
    }
    return true;
}

// Returns whether any of the part is near the triangle's plane.
static bool meet_face(const meeting *self)
{
    sst_feet feet;
    sst_part_feet(self->part, sst_scale(self->normal, -1), &feet);
    double level = sst_dot(self->normal, self->corners[0]);
    double above = sst_dot(self->normal, self->centre) - level;
    bool near = false;
    for (const sst_vec3 *foot = feet.points; foot < feet.points + feet.count; foot++) {
        double height = sst_dot(self->normal, *foot) - level;
        if (height - feet.radius >= self->margin) {
            continue;
        }
        near = true;
        // A foot behind the plane counts only if the way to it from the centre leads through.
        double back = height < 0 ? height / (height - above) : 0;
        if (is_over_face(self, sst_add_scaled(*foot, sst_sub(self->centre, *foot), back),
                         feet.radius)) {
            sst_pose pose = self->part->pose;
            sst_vec3 point = sst_add_scaled(*foot, self->normal, -feet.radius);
            SST_PUSH(&self->engine->contacts,
                     (sst_contact){.point = sst_pose_apply(pose, point),
                                   .normal = sst_rotate(pose.orientation, self->normal),
                                   .depth = feet.radius - height});
        }
    }
    return near;
}

// Makes the spare capsule the piece of an edge that is near the part. False if there is none.
static bool place_capsule(const meeting *self, sst_vec3 from, sst_vec3 to)
{
    sst_vec3 along = sst_unit(sst_sub(to, from));
    sst_vec3 offset = sst_sub(sst_bounds_centre(self->part->box), from);
    double reach = sst_length(sst_bounds_half(self->part->box)) + self->margin;
    double start = sst_most(0, sst_dot(offset, along) - reach);
    double end = sst_least(sst_distance(from, to), sst_dot(offset, along) + reach);
    if (start >= end || sst_length(sst_cross(offset, along)) > reach) {
        return false;
    }
    sst_engine *engine = self->engine;
    sst_pose pose =
        sst_pose_mul(self->part->pose, (sst_pose){sst_add_scaled(from, along, (start + end) / 2),
                                                  sst_quat_facing(along)});
    sst_mat3 rows = sst_mat3_from_quat(sst_quat_inverse(pose.orientation));
    int geom = engine->edge_geom;
    sst_store_vec3(engine->data->geom_xpos + 3 * geom, pose.position);
    memcpy(engine->data->geom_xmat + 9 * geom, &rows, sizeof rows);
    sst_store_vec3(engine->model->geom_size + 3 * geom,
                   (sst_vec3){self->margin, (end - start) / 2, 0});
    engine->model->geom_rbound[geom] = self->margin + (end - start) / 2;
    return true;
}

// A contact on an edge counts only if it leads away from the faces on both sides.
static void meet_edge(const meeting *self, int k, sst_vec3 beyond)
{
    sst_vec3 from = self->corners[k];
    sst_vec3 to = self->corners[(k + 1) % 3];
    if (!place_capsule(self, from, to)) {
        return;
    }
    sst_vec3 along = sst_unit(sst_sub(to, from));
    sst_vec3 other = sst_unit(sst_cross(along, sst_cross(along, sst_sub(beyond, from))));
    sst_contact found[mjMAXCONPAIR];
    int count =
        sst_collide_geoms(self->engine, self->engine->edge_geom, self->part->geom, 0, found);
    for (int i = 0; i < count; i++) {
        sst_vec3 normal = sst_unrotate(self->part->pose.orientation, found[i].normal);
        double slack = self->part->form == SST_SPHERE ? 0 : 0.01;
        if (sst_dot(normal, self->outward[k]) >= -slack && sst_dot(normal, other) >= -slack &&
            fabs(sst_dot(normal, along)) < 0.999) {
            found[i].depth += SKIN - self->margin;
            SST_PUSH(&self->engine->contacts, found[i]);
        }
    }
}

void sst_collide_surface(sst_engine *engine, const sst_engine_part *ground,
                         const sst_engine_part *part)
{
    const sst_collision_mesh *surface = ground->surface;
    const sst_mesh *mesh = surface->mesh;
    sst_pose into_part = sst_pose_in(part->pose, ground->pose);
    meeting self = {engine, part, ground->margin + part->margin, .centre = part->centre};
    sst_bounds near = sst_bounds_moved(part->box, sst_pose_inverse(into_part));
    sst_box_tree_find(&surface->tree, sst_bounds_grow(near, self.margin), &engine->found);
    for (size_t i = 0; i < engine->found.count; i++) {
        size_t triangle = engine->found.items[i];
        sst_vec3 normal = sst_rotate(into_part.orientation, surface->normals[triangle]);
        for (size_t k = 0; k < 3; k++) {
            self.corners[k] =
                sst_pose_apply(into_part, mesh->points[mesh->corners[3 * triangle + k]]);
        }
        for (int k = 0; k < 3; k++) {
            sst_vec3 side = sst_sub(self.corners[(k + 1) % 3], self.corners[k]);
            self.outward[k] = sst_unit(sst_cross(side, normal));
        }
        self.normal =
            sst_scale(normal, copysign(1, sst_dot(normal, sst_sub(self.centre, self.corners[0]))));
        self.edges = surface->edges + 3 * triangle;
        if (sst_length(normal) == 0 || !meet_face(&self)) {
            continue;
        }
        for (int k = 0; k < 3; k++) {
            if (self.edges[k].felt) {
                meet_edge(&self, k, sst_pose_apply(into_part, mesh->points[self.edges[k].beyond]));
            }
        }
    }
}
