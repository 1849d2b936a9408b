// The space that a surface encloses, for meshes as people make them: with holes, with parts that
// are inside out, and with parts that overlap.
//
// The divergence theorem gives the exact moments of the winding number w. The solid is where w is
// not zero, so the rest, [w ≠ 0] - w, is summed along a grid of vertical rays. That rest is zero in
// a sound mesh, whose result is therefore exact.
#include "geometry/shapes/mend.h"
#include "tools/prepare/prop.h"

enum { MOST_RAYS_ACROSS = 256, MOST_CROSSINGS = 4000000 };

// A solid is at least this thick on average, as a share of its diagonal. Less is a doubled sheet.
#define LEAST_THICKNESS 1e-5

// The shares of the rays that pass through mere cracks, and through the gaps of any solid.
#define CRACK_SHARE 0.001
#define MOST_LEAKING 0.05

typedef struct {
    double height;
    uint32_t ray;
    int32_t step;   // Of the winding number, going up.
    uint32_t point; // One of the triangle's, which tells its part.
} ray_crossing;

typedef struct {
    sst_vec3 first; // Where ray 0 is.
    sst_vec3 cell;
    int across;
    SST_VECTOR(ray_crossing) crossings; // By ray, and then from below.
} ray_grid;

// ---- Rays ----

static int first_ray_from(double coordinate, double first, double cell, int across)
{
    return (int)sst_clamp(ceil((coordinate - first) / cell), 0, across);
}

// Both triangles at an edge get the same point on it, so each ray meets exactly one of the two.
static size_t cut_edges(const sst_vec3 corners[3], double y, sst_vec3 ends[3])
{
    size_t count = 0;
    for (int k = 0; k < 3; k++) {
        bool rises = corners[k].y < corners[(k + 1) % 3].y;
        sst_vec3 low = corners[rises ? k : (k + 1) % 3];
        sst_vec3 high = corners[rises ? (k + 1) % 3 : k];
        if (low.y <= y && y < high.y) {
            ends[count++] = sst_add_scaled(low, sst_sub(high, low), (y - low.y) / (high.y - low.y));
        }
    }
    return count;
}

static void cross_triangle(ray_grid *grid, const sst_mesh *mesh, size_t triangle)
{
    const uint32_t *at = mesh->corners + 3 * triangle;
    const sst_vec3 corners[3] = {mesh->points[at[0]], mesh->points[at[1]], mesh->points[at[2]]};
    sst_bounds box = sst_points_bounds(corners, 3);
    int step = sst_triangle_normal(mesh, triangle).z < 0 ? 1 : -1;

    // Start a row early, since rounding may put a row on either side of a corner.
    int row = first_ray_from(box.low.y - grid->cell.y, grid->first.y, grid->cell.y, grid->across);
    for (; row < grid->across && grid->first.y + row * grid->cell.y < box.high.y; row++) {
        sst_vec3 ends[3];
        if (cut_edges(corners, grid->first.y + row * grid->cell.y, ends) != 2) {
            continue;
        }

        sst_vec3 left = ends[ends[1].x < ends[0].x];
        sst_vec3 right = ends[ends[1].x >= ends[0].x];
        int column = first_ray_from(left.x, grid->first.x, grid->cell.x, grid->across);
        int end = first_ray_from(right.x, grid->first.x, grid->cell.x, grid->across);
        for (; column < end; column++) {
            double share = (grid->first.x + column * grid->cell.x - left.x) / (right.x - left.x);
            double height = left.z + sst_clamp(share, 0, 1) * (right.z - left.z);
            SST_PUSH(&grid->crossings,
                     (ray_crossing){height, (uint32_t)(row * grid->across + column), step, at[0]});
        }
    }
}

static int compare_crossings(const void *left, const void *right)
{
    const ray_crossing *a = left;
    const ray_crossing *b = right;
    if (a->ray != b->ray) {
        return a->ray < b->ray ? -1 : 1;
    }
    if (a->height != b->height) {
        return a->height < b->height ? -1 : 1;
    }
    return b->step - a->step;
}

// The caller frees the crossings.
static ray_grid cast_rays(const sst_mesh *mesh)
{
    sst_bounds box = sst_mesh_bounds(mesh);
    sst_vec3 size = sst_sub(box.high, box.low);

    // A mesh of many layers gets fewer rays.
    double layers = 0;
    for (size_t i = 0; i < mesh->triangle_count; i++) {
        layers += fabs(sst_triangle_normal(mesh, i).z) / (2 * size.x * size.y);
    }
    ray_grid grid = {.across = (int)sst_clamp(sqrt(MOST_CROSSINGS / layers), 1, MOST_RAYS_ACROSS)};
    grid.cell = sst_scale(size, 1.0 / grid.across);
    grid.first = sst_add_scaled(box.low, grid.cell, 0.5);

    for (size_t i = 0; i < mesh->triangle_count; i++) {
        cross_triangle(&grid, mesh, i);
    }
    sst_sort(grid.crossings.items, grid.crossings.count, sizeof(ray_crossing), compare_crossings);
    return grid;
}

// Finds the end of the crossings of one ray. False where the ray does not leave the mesh as often
// as it enters, and so has passed through a gap.
static bool follow_ray(const ray_grid *grid, size_t first, size_t *end)
{
    const ray_crossing *crossings = grid->crossings.items;
    int winding = 0;
    for (*end = first; *end < grid->crossings.count && crossings[*end].ray == crossings[first].ray;
         ++*end) {
        winding += crossings[*end].step;
    }
    return winding == 0;
}

// Of the rays that meet a mesh, the share that passes through a gap. The rays are slanted, since a
// tube shows no gap to rays that are along it or across it.
static double leaking_share(const sst_mesh *mesh, sst_vec3 slant)
{
    sst_arena arena = {0};
    sst_mat3 turn = sst_mat3_from_quat(sst_quat_inverse(sst_quat_facing(sst_unit(slant))));
    sst_mesh turned = sst_mesh_transformed(mesh, (sst_affine){turn, {0, 0, 0}}, &arena);
    ray_grid grid = cast_rays(&turned);

    double rays = 0;
    double leaking = 0;
    for (size_t first = 0, end; first < grid.crossings.count; first = end) {
        leaking += !follow_ray(&grid, first, &end);
        rays++;
    }
    free(grid.crossings.items);
    sst_arena_free(&arena);
    return rays > 0 ? leaking / rays : 1;
}

// ---- Which way the parts face ----

// The connected parts of a mesh. Each is known by its leader, which is one of its points.
typedef struct {
    uint32_t *leaders;
    double *volumes; // By leader. It is negative where the part faces inwards.
} mesh_parts;

static mesh_parts find_parts(const sst_mesh *mesh, sst_arena *arena)
{
    mesh_parts parts = {SST_NEW(arena, uint32_t, mesh->point_count),
                        SST_NEW(arena, double, mesh->point_count)};
    for (uint32_t i = 0; i < mesh->point_count; i++) {
        parts.leaders[i] = i;
    }
    for (size_t i = 0; i < 3 * mesh->triangle_count; i++) {
        uint32_t leader = sst_set_root(parts.leaders, mesh->corners[i]);
        parts.leaders[leader] = sst_set_root(parts.leaders, mesh->corners[sst_next_corner(i)]);
    }

    for (size_t i = 0; i < mesh->triangle_count; i++) {
        uint32_t point = mesh->corners[3 * i];
        parts.volumes[sst_set_root(parts.leaders, point)] +=
            sst_dot(sst_triangle_normal(mesh, i), mesh->points[point]) / 6;
    }
    return parts;
}

// Turns over the parts whose leaders are marked, or with NULL all parts.
static void turn_over(sst_mesh *mesh, mesh_parts parts, const bool *marks, sst_arena *arena)
{
    uint32_t *corners =
        sst_arena_copy(arena, mesh->corners, 3 * mesh->triangle_count * sizeof *corners);
    for (size_t i = 0; i < 3 * mesh->triangle_count; i += 3) {
        if (!marks || marks[sst_set_root(parts.leaders, corners[i])]) {
            corners[i + 1] = mesh->corners[i + 2];
            corners[i + 2] = mesh->corners[i + 1];
        }
    }
    for (size_t i = 0; i < mesh->point_count; i++) {
        parts.volumes[i] *= !marks || marks[i] ? -1 : 1;
    }
    mesh->corners = corners;
}

// A part that faces inwards is the wall of a cavity, unless a ray enters it from empty space.
// Returns whether any part is marked.
static bool mark_inverted_parts(const ray_grid *grid, mesh_parts parts, bool *marks)
{
    bool any = false;
    int winding = 0;
    for (size_t i = 0; i < grid->crossings.count; i++) {
        const ray_crossing *at = &grid->crossings.items[i];
        winding = at->step + (i && at[-1].ray == at->ray ? winding : 0);
        uint32_t leader = sst_set_root(parts.leaders, at->point);
        if (winding < 0 && at->step < 0 && parts.volumes[leader] < 0) {
            marks[leader] = any = true;
        }
    }
    return any;
}

// ---- Moments ----

// Each stretch of a ray stands for a box with the sides s, whose second moment is V diag(s²) / 12.
static void add_rest_of_ray(sst_integrals *sum, const ray_grid *grid, const ray_crossing *at,
                            const ray_crossing *end)
{
    for (int winding = 0; at + 1 < end; at++) {
        winding += at->step;
        if (winding == 0 || winding == 1) {
            continue;
        }

        div_t place = div((int)at->ray, grid->across);
        sst_vec3 sides = {grid->cell.x, grid->cell.y, at[1].height - at->height};
        sst_vec3 centre = {grid->first.x + place.rem * sides.x,
                           grid->first.y + place.quot * sides.y, at->height + sides.z / 2};
        double volume = (1 - winding) * sides.x * sides.y * sides.z;
        sst_integrals_add(sum, volume, centre,
                          sst_mat3_diagonal(sst_scale(sst_times(sides, sides), volume / 12)));
    }
}

static void add_rest(sst_integrals *sum, const ray_grid *grid)
{
    for (size_t first = 0, end; first < grid->crossings.count; first = end) {
        if (follow_ray(grid, first, &end)) {
            add_rest_of_ray(sum, grid, grid->crossings.items + first, grid->crossings.items + end);
        }
    }
}

static sst_solid solid_of(const sst_mesh *mesh, const ray_grid *grid)
{
    sst_integrals sum = sst_solid_integrals(sst_mesh_solid(mesh));
    add_rest(&sum, grid);
    return sst_integrals_solid(sum);
}

// ---- Enclosing ----

// False where the surface encloses next to nothing. Its mean thickness is 2 volume / area.
static bool weigh(sst_enclosure *shape, const ray_grid *grid)
{
    sst_bounds box = sst_mesh_bounds(&shape->surface);
    shape->solid = solid_of(&shape->surface, grid);
    return 2 * shape->solid.volume >
           LEAST_THICKNESS * sst_distance(box.low, box.high) * sst_mesh_area(&shape->surface);
}

// For a mesh whose holes are small enough to be covered.
static bool enclose_parts(const sst_mesh *mesh, sst_arena *arena, sst_enclosure *shape)
{
    if (!sst_mesh_mend(mesh, arena, &shape->surface)) {
        return false;
    }

    // The largest part cannot be a cavity, so it tells whether the whole mesh is inside out.
    mesh_parts parts = find_parts(&shape->surface, arena);
    double largest = 0;
    for (size_t i = 0; i < shape->surface.point_count; i++) {
        largest = fabs(parts.volumes[i]) > fabs(largest) ? parts.volumes[i] : largest;
    }
    shape->inside_out = largest < 0;
    if (shape->inside_out) {
        turn_over(&shape->surface, parts, NULL, arena);
    }

    ray_grid grid = cast_rays(&shape->surface);
    bool *marks = SST_NEW(arena, bool, shape->surface.point_count);
    if (mark_inverted_parts(&grid, parts, marks)) {
        turn_over(&shape->surface, parts, marks, arena);
        free(grid.crossings.items);
        grid = cast_rays(&shape->surface);
    }
    bool encloses = weigh(shape, &grid);
    free(grid.crossings.items);
    return encloses;
}

// For patches that meet without sharing their points, as those of CAD programs often do. Each is
// wide open, but few rays get through the cracks between them.
static bool enclose_patches(const sst_mesh *mesh, sst_arena *arena, sst_enclosure *shape)
{
    mesh_parts parts = find_parts(mesh, arena);
    double volume = 0;
    for (size_t i = 0; i < mesh->point_count; i++) {
        volume += parts.volumes[i];
    }
    shape->surface = *mesh;
    shape->inside_out = volume < 0;
    if (shape->inside_out) {
        turn_over(&shape->surface, parts, NULL, arena);
    }

    ray_grid grid = cast_rays(&shape->surface);
    bool encloses = weigh(shape, &grid);
    free(grid.crossings.items);
    return encloses;
}

static bool enclose(const sst_mesh *mesh, sst_arena *arena, sst_enclosure *shape)
{
    sst_vec3 half = sst_bounds_half(sst_mesh_bounds(mesh));
    if (sst_smallest(half) < LEAST_THICKNESS * sst_length(half)) {
        return false;
    }

    if (sst_mesh_is_closed(mesh)) {
        return enclose_parts(mesh, arena, shape);
    }

    // To cover a patch would cut it off from the solid, so mere cracks are left open.
    double leaking = sst_most(leaking_share(mesh, (sst_vec3){0.5, 0.6, 0.7}),
                              leaking_share(mesh, (sst_vec3){-0.7, 0.5, 0.6}));
    if (leaking > CRACK_SHARE && enclose_parts(mesh, arena, shape)) {
        return true;
    }
    return leaking < MOST_LEAKING && enclose_patches(mesh, arena, shape);
}

// Some programs write each triangle twice, once for each side.
static sst_mesh without_repeats(const sst_mesh *mesh, sst_arena *arena)
{
    uint32_t *corners = SST_NEW(arena, uint32_t, 3 * mesh->triangle_count);
    sst_mesh result = {
        .points = mesh->points, .point_count = mesh->point_count, .corners = corners};
    sst_map seen = {0};
    for (size_t i = 0; i < mesh->triangle_count; i++) {
        const uint32_t *at = mesh->corners + 3 * i;
        uint64_t least = SST_MIN(at[0], SST_MIN(at[1], at[2]));
        uint64_t most = SST_MAX(at[0], SST_MAX(at[1], at[2]));
        if (sst_map_add(&seen, least << 32 | most, (uint64_t)at[0] + at[1] + at[2])) {
            sst_copy(corners + 3 * result.triangle_count++, at, 3 * sizeof *at);
        }
    }
    sst_map_free(&seen);
    return result;
}

sst_enclosure sst_enclose(const sst_mesh *mesh, sst_arena *arena)
{
    sst_enclosure shape = {.closed = true};
    sst_mesh single = without_repeats(mesh, arena);

    // Solids that touch repeat a few triangles too, and need them.
    bool doubled = single.triangle_count < mesh->triangle_count * 3 / 5;
    if (enclose(doubled ? &single : mesh, arena, &shape)) {
        shape.inside_out &= !doubled;
        return shape;
    }
    return (sst_enclosure){.surface = single};
}
