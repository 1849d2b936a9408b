#include "engine/collision/polytope.h"

#include "geometry/shapes/mesh.h"

enum { FEW_VERTICES = 12 }; // Up to this many, trying each is quicker than climbing.

#define FLATNESS 1e-6 // Of a hull's size: how far from its plane a face's vertices may lie.
#define NO_FACE UINT32_MAX

// ---- Hulls ----

typedef struct {
    double key, tie;
    uint32_t item;
} ranked_item;

static int compare_ranked(const void *left, const void *right)
{
    const ranked_item *a = left;
    const ranked_item *b = right;
    if (a->key != b->key) {
        return a->key < b->key ? -1 : 1;
    }
    if (a->tie != b->tie) {
        return a->tie < b->tie ? -1 : 1;
    }
    return (a->item > b->item) - (a->item < b->item);
}

typedef struct {
    const sst_mesh *hull;
    double tolerance;
    sst_vertex_lists corners_at; // The corners of triangles that lie at each vertex.
    uint32_t *face_of;           // By triangle.
    uint32_t *last_face_at;      // By vertex: the last face that took it, plus one.
    SST_VECTOR(uint32_t) queue, corners;
    SST_VECTOR(ranked_item) flat; // The vertices of one face, in its plane.
    SST_VECTOR(sst_polytope_face) faces;
} face_merger;

// A counting sort of the corners by their vertex.
static sst_vertex_lists list_corners(const sst_mesh *hull, sst_arena *arena)
{
    uint32_t *first = SST_NEW(arena, uint32_t, hull->point_count + 1);
    uint32_t *items = SST_NEW(arena, uint32_t, 3 * hull->triangle_count);
    for (size_t i = 0; i < 3 * hull->triangle_count; i++) {
        first[hull->corners[i]]++;
    }
    for (size_t i = 0; i < hull->point_count; i++) {
        first[i + 1] += first[i];
    }
    for (size_t i = 3 * hull->triangle_count; i-- > 0;) {
        items[--first[hull->corners[i]]] = (uint32_t)i;
    }
    return (sst_vertex_lists){first, items};
}

static bool lies_in(const face_merger *merger, const sst_polytope_face *face, uint32_t triangle)
{
    for (size_t k = 0; k < 3; k++) {
        sst_vec3 point = merger->hull->points[merger->hull->corners[3 * (size_t)triangle + k]];
        if (fabs(sst_dot(face->normal, point) - face->level) > merger->tolerance) {
            return false;
        }
    }
    return true;
}

// Gives a face all the triangles in its plane that it can reach from `seed`, and lists their
// vertices in `flat`.
static void flood_face(face_merger *merger, const sst_polytope_face *face, uint32_t seed)
{
    uint32_t index = (uint32_t)merger->faces.count;
    sst_vec3 u = sst_perpendicular(face->normal);
    sst_vec3 v = sst_cross(face->normal, u);
    merger->flat.count = 0;
    merger->queue.count = 0;
    merger->face_of[seed] = index;
    SST_PUSH(&merger->queue, seed);

    for (size_t next = 0; next < 3 * merger->queue.count; next++) {
        uint32_t vertex =
            merger->hull->corners[3 * (size_t)merger->queue.items[next / 3] + next % 3];
        if (merger->last_face_at[vertex] == index + 1) {
            continue;
        }
        merger->last_face_at[vertex] = index + 1;
        sst_vec3 point = merger->hull->points[vertex];
        SST_PUSH(&merger->flat, (ranked_item){sst_dot(point, u), sst_dot(point, v), vertex});

        for (uint32_t i = merger->corners_at.first[vertex];
             i < merger->corners_at.first[vertex + 1]; i++) {
            uint32_t triangle = merger->corners_at.items[i] / 3;
            if (merger->face_of[triangle] == NO_FACE && lies_in(merger, face, triangle)) {
                merger->face_of[triangle] = index;
                SST_PUSH(&merger->queue, triangle);
            }
        }
    }
}

// Whether the last two corners and a further vertex turn anticlockwise about a normal.
static bool turns_left(const face_merger *merger, sst_vec3 normal, uint32_t vertex)
{
    const sst_vec3 *points = merger->hull->points;
    sst_vec3 a = points[merger->corners.items[merger->corners.count - 2]];
    sst_vec3 b = points[merger->corners.items[merger->corners.count - 1]];
    return sst_dot(normal, sst_cross(sst_sub(b, a), sst_sub(points[vertex], b))) > 0;
}

// The face's outline is the convex hull of its vertices, by Andrew's monotone chain.
static void outline_face(face_merger *merger, sst_polytope_face *face)
{
    size_t count = merger->flat.count;
    sst_sort(merger->flat.items, count, sizeof *merger->flat.items, compare_ranked);
    face->first = (uint32_t)merger->corners.count;
    for (int back = 0; back < 2; back++) {
        size_t start = merger->corners.count;
        for (size_t i = 0; i < count; i++) {
            uint32_t vertex = merger->flat.items[back ? count - 1 - i : i].item;
            while (merger->corners.count >= start + 2 &&
                   !turns_left(merger, face->normal, vertex)) {
                merger->corners.count--;
            }
            SST_PUSH(&merger->corners, vertex);
        }
        merger->corners.count--; // The other chain starts there.
    }
    face->count = (uint32_t)merger->corners.count - face->first;
}

// The largest triangles start faces first, since their normals are the most exact.
static void merge_faces(face_merger *merger)
{
    const sst_mesh *hull = merger->hull;
    ranked_item *seeds = sst_allocate(hull->triangle_count, sizeof *seeds);
    for (uint32_t i = 0; i < hull->triangle_count; i++) {
        seeds[i] = (ranked_item){-sst_length(sst_triangle_normal(hull, i)), 0, i};
        merger->face_of[i] = NO_FACE;
    }
    sst_sort(seeds, hull->triangle_count, sizeof *seeds, compare_ranked);

    for (size_t i = 0; i < hull->triangle_count; i++) {
        uint32_t seed = seeds[i].item;
        bool is_sliver = -seeds[i].key <= merger->tolerance * merger->tolerance;
        if (merger->face_of[seed] != NO_FACE || is_sliver) {
            continue;
        }

        sst_polytope_face face = {.normal = sst_unit(sst_triangle_normal(hull, seed))};
        face.level = sst_dot(face.normal, hull->points[hull->corners[3 * (size_t)seed]]);
        flood_face(merger, &face, seed);
        outline_face(merger, &face);
        for (size_t k = 0; k < merger->queue.count; k++) {
            face.area += sst_length(sst_triangle_normal(hull, merger->queue.items[k])) / 2;
        }
        SST_PUSH(&merger->faces, face);
    }
    free(seeds);
}

static void list_adjacency(const face_merger *merger, sst_polytope *polytope, sst_arena *arena)
{
    const sst_mesh *hull = merger->hull;
    const sst_vertex_lists *corners_at = &merger->corners_at;
    uint32_t *neighbours = SST_NEW(arena, uint32_t, 3 * hull->triangle_count);
    uint32_t *faces = SST_NEW(arena, uint32_t, 3 * hull->triangle_count);
    uint32_t *first_face = SST_NEW(arena, uint32_t, hull->point_count + 1);
    uint32_t *last_vertex_of = sst_allocate(merger->faces.count + 1, sizeof *last_vertex_of);

    uint32_t count = 0;
    for (uint32_t vertex = 0; vertex < hull->point_count; vertex++) {
        for (uint32_t i = corners_at->first[vertex]; i < corners_at->first[vertex + 1]; i++) {
            neighbours[i] = hull->corners[sst_next_corner(corners_at->items[i])];
            uint32_t face = merger->face_of[corners_at->items[i] / 3];
            if (face != NO_FACE && last_vertex_of[face] != vertex + 1) {
                last_vertex_of[face] = vertex + 1;
                faces[count++] = face;
            }
        }
        first_face[vertex + 1] = count;
    }

    free(last_vertex_of);
    polytope->neighbours = (sst_vertex_lists){corners_at->first, neighbours};
    polytope->faces_at = (sst_vertex_lists){first_face, faces};
}

static uint32_t farthest_of_all(const sst_polytope *polytope, sst_vec3 direction)
{
    uint32_t best = 0;
    double farthest = -INFINITY;
    for (uint32_t i = 0; i < polytope->vertex_count; i++) {
        double reach = sst_dot(direction, polytope->vertices[i]);
        if (reach > farthest) {
            farthest = reach;
            best = i;
        }
    }
    return best;
}

const sst_polytope *sst_polytope_from_hull(const sst_mesh *hull, sst_arena *arena)
{
    sst_bounds bounds = sst_mesh_bounds(hull);
    face_merger merger = {.hull = hull,
                          .tolerance = FLATNESS * sst_distance(bounds.low, bounds.high),
                          .corners_at = list_corners(hull, arena),
                          .face_of = sst_allocate(hull->triangle_count, sizeof(uint32_t)),
                          .last_face_at = sst_allocate(hull->point_count, sizeof(uint32_t))};
    merge_faces(&merger);

    sst_polytope *polytope = SST_NEW(arena, sst_polytope, 1);
    polytope->vertices = hull->points;
    polytope->vertex_count = (uint32_t)hull->point_count;
    polytope->faces = SST_KEEP(arena, &merger.faces);
    polytope->face_count = (uint32_t)merger.faces.count;
    polytope->corners = SST_KEEP(arena, &merger.corners);
    list_adjacency(&merger, polytope, arena);
    for (int i = 0; i < 6; i++) {
        polytope->extremes[i] = farthest_of_all(polytope, sst_scale(sst_axis(i / 2), i % 2 - 0.5));
    }

    free(merger.face_of);
    free(merger.last_face_at);
    free(merger.queue.items);
    free(merger.corners.items);
    free(merger.flat.items);
    free(merger.faces.items);
    return polytope;
}

// ---- Boxes and triangles ----

const sst_polytope *sst_polytope_from_box(sst_vec3 half, sst_arena *arena)
{
    // The faces are those towards -x, x, -y, y, -z and z.
    static const uint32_t corners[] = {0, 4, 6, 2, 1, 3, 7, 5, 0, 1, 5, 4,
                                       2, 6, 7, 3, 0, 2, 3, 1, 4, 5, 7, 6};
    static const uint32_t thirds[] = {0, 3, 6, 9, 12, 15, 18, 21, 24};
    static const uint32_t neighbours[] = {1, 2, 4, 0, 3, 5, 3, 0, 6, 2, 1, 7,
                                          5, 6, 0, 4, 7, 1, 7, 4, 2, 6, 5, 3};
    static const uint32_t faces_at[] = {0, 2, 4, 1, 2, 4, 0, 3, 4, 1, 3, 4,
                                        0, 2, 5, 1, 2, 5, 0, 3, 5, 1, 3, 5};

    sst_vec3 *vertices = SST_NEW(arena, sst_vec3, 8);
    for (int i = 0; i < 8; i++) {
        vertices[i] = sst_times(half, (sst_vec3){i & 1 ? 1 : -1, i & 2 ? 1 : -1, i & 4 ? 1 : -1});
    }

    sst_polytope_face *faces = SST_NEW(arena, sst_polytope_face, 6);
    for (int i = 0; i < 6; i++) {
        int axis = i / 2;
        faces[i] = (sst_polytope_face){.normal = sst_scale(sst_axis(axis), i % 2 ? 1 : -1),
                                       .level = sst_component(half, axis),
                                       .area = 4 * sst_component(half, (axis + 1) % 3) *
                                               sst_component(half, (axis + 2) % 3),
                                       .first = 4 * (uint32_t)i,
                                       .count = 4};
    }

    sst_polytope box = {.vertices = vertices,
                        .faces = faces,
                        .corners = corners,
                        .vertex_count = 8,
                        .face_count = 6,
                        .neighbours = {thirds, neighbours},
                        .faces_at = {thirds, faces_at}};
    return sst_arena_copy(arena, &box, sizeof box);
}

bool sst_triangle_polytope_finish(sst_triangle_polytope *triangle)
{
    static const uint32_t corners[] = {0, 1, 2, 2, 1, 0};
    static const uint32_t halves[] = {0, 2, 4, 6};
    static const uint32_t neighbours[] = {1, 2, 2, 0, 0, 1};
    static const uint32_t faces_at[] = {0, 1, 0, 1, 0, 1};

    const sst_vec3 *v = triangle->vertices;
    sst_vec3 normal = sst_cross(sst_sub(v[1], v[0]), sst_sub(v[2], v[0]));
    double length = sst_length(normal);
    if (!(length > 0)) {
        return false;
    }

    normal = sst_scale(normal, 1 / length);
    double level = sst_dot(normal, v[0]);
    triangle->faces[0] = (sst_polytope_face){normal, level, length / 2, 0, 3};
    triangle->faces[1] = (sst_polytope_face){sst_scale(normal, -1), -level, length / 2, 3, 3};
    triangle->polytope = (sst_polytope){.vertices = v,
                                        .faces = triangle->faces,
                                        .corners = corners,
                                        .vertex_count = 3,
                                        .face_count = 2,
                                        .neighbours = {halves, neighbours},
                                        .faces_at = {halves, faces_at}};
    return true;
}

// ---- The support function ----

// On a convex shape, a vertex that no neighbour beats is the farthest of all.
uint32_t sst_polytope_support(const sst_polytope *polytope, sst_vec3 direction, uint32_t hint)
{
    if (polytope->vertex_count <= FEW_VERTICES) {
        return farthest_of_all(polytope, direction);
    }

    // Never start on the far side, where a flat face gives nothing to climb.
    sst_vec3 size = sst_abs(direction);
    int axis = size.x > size.y ? 0 : 1;
    if (size.z > sst_component(size, axis)) {
        axis = 2;
    }
    uint32_t best = polytope->extremes[2 * axis + (sst_component(direction, axis) > 0)];
    double farthest = sst_dot(direction, polytope->vertices[best]);
    if (sst_dot(direction, polytope->vertices[hint]) > farthest) {
        best = hint;
        farthest = sst_dot(direction, polytope->vertices[hint]);
    }

    for (uint32_t from = UINT32_MAX; from != best;) {
        from = best;
        const sst_vertex_lists *neighbours = &polytope->neighbours;
        for (uint32_t i = neighbours->first[from]; i < neighbours->first[from + 1]; i++) {
            double reach = sst_dot(direction, polytope->vertices[neighbours->items[i]]);
            if (reach > farthest) {
                farthest = reach;
                best = neighbours->items[i];
            }
        }
    }
    return best;
}
