// Subdivision surfaces: reading a mesh's tags, refining until it is close enough, and normals.
#include "geometry/rules.h"
#include "geometry/shapes/refine.h"

// No step after the first may make more faces than this.
enum { MOST_STEPS = 6, MOST_FACES = 1 << 17 };

// How far the faces may lie from the surface, as a share of the diagonal of its bounds.
#define TOLERANCE 1e-3

// Each is in the order of its tokens: subdivisionScheme, interpolateBoundary and
// faceVaryingLinearInterpolation.
enum { CATMULL_CLARK, LOOP, BILINEAR, NO_SCHEME };
enum { EDGE_AND_CORNER, EDGE_ONLY, NO_BOUNDARY };
enum { CORNERS_PLUS_1, CORNERS_PLUS_2, CORNERS_ONLY, NO_CORNERS, BOUNDARIES, ALL_LINEAR };

typedef struct {
    sst_polygons *polygons;
    sst_arena *arena;
    sst_level level;
    sst_edges edges; // Of the points.
    sst_net *nets;   // The points, then each primvar.
    size_t net_count;
} subdivision;

static float sharpness_of(double authored)
{
    return (float)(authored > 0 ? sst_least(authored, SST_SHARP) : 0);
}

static void read_creases(subdivision *surface)
{
    const sst_prim *prim = surface->polygons->prim;
    double time = surface->polygons->time;
    sst_counts indices = sst_prim_counts(prim, "creaseIndices", time, surface->arena);
    sst_counts lengths = sst_prim_counts(prim, "creaseLengths", time, surface->arena);
    sst_numbers amounts = sst_prim_numbers(prim, "creaseSharpnesses", time, 1, surface->arena);
    if (!indices.count && !lengths.count) {
        return;
    }

    // A crease is a chain of points. There is one sharpness for each crease, or one for each of its
    // edges.
    bool each_edge = amounts.count != lengths.count;
    bool fits = sst_counts_sum(lengths) == indices.count &&
                (!each_edge || amounts.count + lengths.count == indices.count);
    sst_map sharp = {0};
    for (size_t i = 0, at = 0, edge = 0; fits && i < lengths.count; at += lengths.items[i++]) {
        for (size_t k = at + 1; k < at + lengths.items[i] && (!each_edge || edge < amounts.count);
             k++, edge++) {
            uint64_t a = indices.items[k - 1];
            uint64_t b = indices.items[k];
            sst_map_at(&sharp, SST_MIN(a, b) + 1, SST_MAX(a, b))->constant =
                &amounts.items[each_edge ? edge : i];
        }
    }

    // Give each edge of the mesh its sharpness.
    const sst_faces *faces = &surface->level.faces;
    float *creases = SST_NEW(surface->arena, float, faces->starts[faces->count]);
    size_t found = 0;
    for (size_t slot = 0; slot < faces->starts[faces->count]; slot++) {
        sst_edge *edge = &surface->edges.items[surface->edges.of_slots[slot]];
        const double *amount = sst_map_get(&sharp, SST_MIN(edge->ends[0], edge->ends[1]) + 1UL,
                                           SST_MAX(edge->ends[0], edge->ends[1]))
                                   .constant;
        creases[slot] = amount ? sharpness_of(*amount) : 0;
        if (edge->face_count == 2) {
            edge->sharpness = creases[slot];
        }
        found += amount && edge->slots[0] == slot;
    }

    if (!fits || found < sharp.count) {
        sst_prim_report(prim, "creaseIndices", &sst_rule_subdivision, "%s",
                        fits ? "a crease runs where there is no edge, and is passed over there"
                             : "creaseIndices, creaseLengths and creaseSharpnesses do not fit each "
                               "other, so there are no creases");
    }
    surface->level.creases = creases;
    sst_map_free(&sharp);
}

static float *read_corners(subdivision *surface)
{
    const sst_polygons *mesh = surface->polygons;
    sst_counts indices = sst_prim_counts(mesh->prim, "cornerIndices", mesh->time, surface->arena);
    sst_numbers amounts =
        sst_prim_numbers(mesh->prim, "cornerSharpnesses", mesh->time, 1, surface->arena);
    float *corners = SST_NEW(surface->arena, float, mesh->points.count);
    if (indices.count != amounts.count || !sst_counts_below(indices, mesh->points.count)) {
        sst_prim_report(mesh->prim, "cornerIndices", &sst_rule_subdivision,
                        "cornerIndices does not fit cornerSharpnesses and the points, so there are "
                        "no corners");
        return corners;
    }

    for (size_t i = 0; i < indices.count; i++) {
        corners[indices.items[i]] = sharpness_of(amounts.items[i]);
    }
    return corners;
}

// Sharpens the items that belong to one face alone.
static void sharpen_tips(const subdivision *surface, const sst_primvar *data, float *corners)
{
    uint32_t *uses = sst_allocate(data->count, sizeof *uses);
    for (size_t slot = 0; slot < surface->level.faces.starts[surface->level.faces.count]; slot++) {
        uses[data->indices[slot]]++;
    }
    for (size_t i = 0; i < data->count; i++) {
        if (uses[i] == 1) {
            corners[i] = (float)SST_SHARP;
        }
    }
    free(uses);
}

// Without a rule for boundaries, the faces that touch one have no limit surface.
static void hide_boundary_faces(subdivision *surface)
{
    sst_polygons *mesh = surface->polygons;
    bool *outer = SST_NEW(surface->arena, bool, mesh->points.count);
    for (const sst_edge *edge = surface->edges.items;
         edge < surface->edges.items + surface->edges.count; edge++) {
        outer[edge->ends[0]] |= edge->face_count == 1;
        outer[edge->ends[1]] |= edge->face_count == 1;
    }
    for (size_t face = 0; face < mesh->faces.count; face++) {
        for (size_t slot = mesh->faces.starts[face]; slot < mesh->faces.starts[face + 1]; slot++) {
            mesh->holes[mesh->faces.origins[face]] |= outer[mesh->points.indices[slot]];
        }
    }
}

// An index that is used at several points is a different item at each.
static sst_net face_varying_net(const subdivision *surface, sst_primvar data, int rule)
{
    const sst_net *points = &surface->nets[0];
    size_t slots = surface->level.faces.starts[surface->level.faces.count];
    uint32_t *indices = SST_NEW(surface->arena, uint32_t, slots);
    double *values = SST_NEW(surface->arena, double, slots *data.width);
    float *corners = SST_NEW(surface->arena, float, slots);
    uint32_t *regions = sst_allocate(points->data.count, sizeof *regions);

    sst_map items = {0};
    for (size_t slot = 0; slot < slots; slot++) {
        uint32_t point = points->data.indices[slot];
        sst_word *item = sst_map_at(&items, point + 1UL, data.indices[slot]);
        if (!item->number) {
            item->number = items.count;
            memcpy(values + (items.count - 1) * data.width, sst_primvar_at(&data, slot),
                   data.width * sizeof *values);
            regions[point]++;
        }
        indices[slot] = (uint32_t)item->number - 1;
    }

    // Under the "cornersPlus" rules, a point where more than two regions meet is a corner.
    for (size_t slot = 0; slot < slots; slot++) {
        uint32_t point = points->data.indices[slot];
        bool junction = rule <= CORNERS_PLUS_2 && regions[point] > 2;
        corners[indices[slot]] = junction ? (float)SST_SHARP : points->corners[point];
    }

    data = (sst_primvar){data.name, data.interpolation, data.width, items.count, values, indices};
    if (rule != NO_CORNERS) {
        sharpen_tips(surface, &data, corners);
    }

    sst_map_free(&items);
    free(regions);
    return (sst_net){data, points->linear || rule == ALL_LINEAR, corners, data.count,
                     rule == BOUNDARIES};
}

static void read_nets(subdivision *surface, bool linear)
{
    static const char *const boundaries[] = {"edgeAndCorner", "edgeOnly", "none", NULL};
    static const char *const seams[] = {"cornersPlus1", "cornersPlus2", "cornersOnly", "none",
                                        "boundaries",   "all",          NULL};
    const sst_polygons *mesh = surface->polygons;
    int boundary = sst_prim_choice(mesh->prim, "interpolateBoundary", mesh->time, boundaries);
    int seam = sst_prim_choice(mesh->prim, "faceVaryingLinearInterpolation", mesh->time, seams);
    float *corners = read_corners(surface);
    if (boundary == EDGE_AND_CORNER) {
        sharpen_tips(surface, &mesh->points, corners);
    } else if (boundary == NO_BOUNDARY && !linear) {
        hide_boundary_faces(surface);
    }

    surface->net_count = 1 + mesh->primvars.count;
    surface->nets = SST_NEW(surface->arena, sst_net, surface->net_count);
    surface->nets[0] = (sst_net){mesh->points, linear, corners, mesh->points.count, false};
    for (size_t i = 1; i < surface->net_count; i++) {
        sst_primvar data = mesh->primvars.items[i - 1];
        surface->nets[i] = data.interpolation == SST_FACE_VARYING
                               ? face_varying_net(surface, data, seam)
                               : (sst_net){data, linear || data.interpolation != SST_VERTEX,
                                           corners, mesh->points.count, false};
    }
}

// The new indices of a primvar that is the same all over each face: a face's children take its
// item.
static const uint32_t *inherit_indices(const subdivision *surface, const uint32_t *indices)
{
    const sst_faces *faces = &surface->level.faces;
    size_t count = 4 * (size_t)faces->starts[faces->count];
    uint32_t *result = SST_NEW(surface->arena, uint32_t, count);
    for (size_t slot = 0; slot < count; slot++) {
        result[slot] = indices[slot / 4];
    }
    return result;
}

static void take_step(subdivision *surface)
{
    const sst_level *level = &surface->level;
    const uint32_t *shared = surface->nets[0].data.indices;
    for (sst_net *net = surface->nets; net < surface->nets + surface->net_count; net++) {
        sst_primvar *data = &net->data;
        if (data->interpolation <= SST_UNIFORM) {
            data->indices = inherit_indices(surface, data->indices);
            continue;
        }

        // Nets that have the points' indices share the points' edges too.
        bool shares = data->indices == shared;
        sst_edges edges =
            shares ? surface->edges : sst_edges_find(level, data->indices, surface->arena);
        data->values = sst_net_refine(level, net, &edges, surface->arena);
        data->indices = shares && net != surface->nets
                            ? surface->nets[0].data.indices
                            : sst_indices_refine(level, data, &edges, surface->arena);
        data->count += edges.count + (level->loop ? 0 : level->faces.count);
    }
    surface->level = sst_level_refine(level, surface->arena);
    surface->edges = sst_edges_find(level, surface->nets[0].data.indices, surface->arena);
}

// How far the middle of the most twisted quadrilateral is from its triangles.
static double twist_of(const sst_faces *faces, const sst_primvar *points)
{
    double most = 0;
    for (size_t face = 0; face < faces->count; face++) {
        sst_vec3 p[4];
        if (faces->starts[face + 1] - faces->starts[face] != 4) {
            continue;
        }
        for (size_t k = 0; k < 4; k++) {
            p[k] = *(const sst_vec3 *)sst_primvar_at(points, faces->starts[face] + k);
        }
        sst_vec3 normal = sst_unit(sst_cross(sst_sub(p[2], p[0]), sst_sub(p[3], p[1])));
        most = sst_most(most, fabs(sst_dot(normal, sst_sub(p[1], p[0]))) / 2);
    }
    return most;
}

// Whether another step is needless. The net is about as far from its limit points as the faces
// between those points are from the surface. Creases that are still wearing off need more steps.
static bool is_close(const subdivision *surface, const double *limit, double tolerance)
{
    const sst_primvar *points = &surface->nets[0].data;
    bool close = twist_of(&surface->level.faces, points) <= tolerance;
    for (size_t i = 0; close && i < points->count; i++) {
        close = sst_distance(((const sst_vec3 *)limit)[i], ((const sst_vec3 *)points->values)[i]) <=
                tolerance;
    }
    for (size_t i = 0; close && !surface->nets[0].linear && i < surface->edges.count; i++) {
        close = surface->edges.items[i].sharpness == 0 ||
                surface->edges.items[i].sharpness >= SST_SHARP;
    }
    return close;
}

// Each fan of faces around a point, from one sharp edge to the next, has one normal.
static sst_primvar find_normals(const subdivision *surface)
{
    const sst_faces *faces = &surface->level.faces;
    const sst_primvar *points = &surface->nets[0].data;
    uint32_t slots = faces->starts[faces->count];
    uint32_t *fans = SST_NEW(surface->arena, uint32_t, slots);
    for (uint32_t slot = 0; slot < slots; slot++) {
        fans[slot] = slot;
    }

    // Join the slots on both sides of each smooth edge.
    for (const sst_edge *edge = surface->edges.items;
         edge < surface->edges.items + surface->edges.count; edge++) {
        for (int side = 0; side < 2 && edge->sharpness < 1; side++) {
            uint32_t across = sst_next_slot(faces, edge->faces[!side], edge->slots[!side]);
            if (points->indices[across] == points->indices[edge->slots[side]]) {
                uint32_t fan = sst_set_root(fans, across);
                fans[fan] = sst_set_root(fans, edge->slots[side]);
            }
        }
    }

    // Number the fans.
    uint32_t *indices = SST_NEW(surface->arena, uint32_t, slots);
    uint32_t count = 0;
    for (uint32_t slot = 0; slot < slots; slot++) {
        indices[slot] = fans[slot] == slot ? count++ : 0;
    }

    // Sum the normals of each fan's faces.
    sst_vec3 *normals = SST_NEW(surface->arena, sst_vec3, count);
    for (size_t face = 0; face < faces->count; face++) {
        uint32_t first = faces->starts[face];
        uint32_t end = faces->starts[face + 1];
        const sst_vec3 *at = (const sst_vec3 *)points->values;
        const uint32_t *ids = points->indices;
        sst_vec3 normal = sst_unit(sst_cross(sst_sub(at[ids[first + 2]], at[ids[first]]),
                                             sst_sub(at[ids[end - 1]], at[ids[first + 1]])));
        for (uint32_t slot = first; slot < end; slot++) {
            indices[slot] = indices[sst_set_root(fans, slot)];
            normals[indices[slot]] = sst_add(normals[indices[slot]], normal);
        }
    }
    return (sst_primvar){NULL, SST_FACE_VARYING, 3, count, (const double *)normals, indices};
}

static int read_scheme(const sst_polygons *mesh, double tolerance)
{
    static const char *const schemes[] = {"catmullClark", "loop", "bilinear", "none", NULL};
    if (!mesh->faces.count || sst_equal(mesh->prim->type_name, "TetMesh")) {
        return NO_SCHEME;
    }
    int scheme = sst_prim_choice(mesh->prim, "subdivisionScheme", mesh->time, schemes);
    if (scheme == LOOP && mesh->faces.starts[mesh->faces.count] != 3 * mesh->faces.count) {
        sst_prim_report(mesh->prim, "subdivisionScheme", &sst_rule_subdivision,
                        "loop subdivides only triangles, so the faces are drawn as they are");
        return NO_SCHEME;
    }
    if (scheme == BILINEAR && twist_of(&mesh->faces, &mesh->points) <= tolerance) {
        return NO_SCHEME; // Flat faces are their own bilinear surface.
    }
    return scheme;
}

void sst_polygons_subdivide(sst_polygons *polygons, bool shading)
{
    static const char *const triangle_rules[] = {"catmullClark", "smooth", NULL};
    sst_bounds bounds =
        sst_points_bounds((const sst_vec3 *)polygons->points.values, polygons->points.count);
    double tolerance = TOLERANCE * sst_distance(bounds.low, bounds.high);
    int scheme = read_scheme(polygons, tolerance);
    if (scheme == NO_SCHEME) {
        return;
    }

    const sst_prim *prim = polygons->prim;
    if (polygons->normals.values) {
        sst_prim_report(prim, "normals", &sst_rule_normals_unused,
                        "the mesh is a subdivision surface, so its normals are not used");
    }

    subdivision surface = {.polygons = polygons, .arena = polygons->scratch};
    surface.level =
        (sst_level){polygons->faces, .loop = scheme == LOOP,
                    .smooth_triangles = sst_prim_choice(prim, "triangleSubdivisionRule",
                                                        polygons->time, triangle_rules)};
    surface.edges = sst_edges_find(&surface.level, polygons->points.indices, surface.arena);
    read_creases(&surface);
    read_nets(&surface, scheme == BILINEAR);

    // Refine until the net is close to its limit.
    const double *limit;
    do {
        take_step(&surface);
        limit = sst_net_limit(&surface.level, surface.nets, &surface.edges, surface.arena);
    } while (surface.level.depth < MOST_STEPS && 4 * surface.level.faces.count <= MOST_FACES &&
             !is_close(&surface, limit, tolerance));

    // Move the points and the primvars to the limit.
    surface.nets[0].data.values = limit;
    for (size_t i = 1; i < surface.net_count; i++) {
        sst_net *net = &surface.nets[i];
        sst_edges edges = net->linear || net->data.indices == surface.nets[0].data.indices
                              ? surface.edges
                              : sst_edges_find(&surface.level, net->data.indices, surface.arena);
        net->data.values = sst_net_limit(&surface.level, net, &edges, surface.arena);
        polygons->primvars.items[i - 1] = net->data;
    }

    polygons->faces = surface.level.faces;
    polygons->points = surface.nets[0].data;
    polygons->normals = shading && scheme != BILINEAR ? find_normals(&surface) : (sst_primvar){0};
}
