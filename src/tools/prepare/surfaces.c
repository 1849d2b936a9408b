// The visible shapes of an asset: their triangles, and what SimReady asks of each.
#include "geometry/scenery/scenery.h"
#include "tools/prepare/prop.h"
#include "usd/layer/rules.h"
#include "usd/stage/schemas/schema.h"

enum { MOST_TRIANGLES = 20000000 };

// USD subdivides a mesh that does not say otherwise. Most such meshes are meant as polygons, and
// every physics engine takes them so.
static bool is_taken_as_polygons(const sst_prim *prim)
{
    return sst_prim_is(prim, "Mesh") && !sst_prim_has_value(prim, "subdivisionScheme");
}

static sst_mesh triangles_of(const sst_figure *figure, double time, sst_arena *arena)
{
    sst_mesh mesh = figure->surface.mesh;
    if (mesh.triangle_count && is_taken_as_polygons(figure->prim)) {
        sst_mesh_read(figure->prim, time, false, arena, &mesh, NULL);
    }
    return mesh;
}

static sst_mesh gather(const sst_prop_roots *roots, const sst_scenery *scenery, sst_mat3 transform,
                       sst_arena *arena)
{
    SST_VECTOR(sst_vec3) points = {0};
    SST_VECTOR(uint32_t) corners = {0};
    sst_affine from_metres = {sst_mat3_scale(transform, 1 / scenery->units.metres), {0, 0, 0}};
    for (size_t i = 0; i < scenery->placements.count; i++) {
        const sst_part *part = scenery->placements.items[i].part;
        const sst_prim *prim = part->instancer ? part->instancer : part->prim;
        if (!part->shown || !sst_prop_place(roots, prim->stage->context, prim->path)) {
            continue;
        }

        sst_arena scratch = {0};
        sst_affine world = sst_affine_mul(from_metres, scenery->placements.items[i].world);
        sst_mesh mesh = triangles_of(part->figure, scenery->time, &scratch);
        mesh = sst_mesh_stretched(&mesh, world.linear, &scratch);
        for (size_t k = 0; k < 3 * mesh.triangle_count; k++) {
            SST_PUSH(&corners, (uint32_t)points.count + mesh.corners[k]);
        }
        for (size_t k = 0; k < mesh.point_count; k++) {
            SST_PUSH(&points, sst_add(mesh.points[k], world.translation));
        }
        sst_arena_free(&scratch);

        if (SST_MAX(corners.count, points.count) / 3 > MOST_TRIANGLES) {
            sst_prim_report(prim, NULL, &sst_rule_limit, "a prop has at most %d triangles",
                            MOST_TRIANGLES);
            corners.count = 0;
            break;
        }
    }

    sst_mesh all = {points.items, points.count, corners.items, corners.count / 3, NULL, NULL};
    all = sst_mesh_welded(&all, arena);
    free(points.items);
    free(corners.items);
    return all;
}

sst_mesh sst_prop_surface(const sst_prop_roots *roots, const sst_stage *stage, sst_mat3 transform,
                          sst_arena *arena)
{
    sst_scenery *scenery =
        sst_scenery_create(stage, (sst_scenery_options){.purposes = SST_FOR_RENDER});
    sst_scenery_read(scenery, scenery->units.start);
    sst_mesh surface = gather(roots, scenery, transform, arena);
    sst_scenery_destroy(scenery);
    return surface;
}

// ---- Mending ----

static const char *const normal_names[] = {"primvars:normals", "normals"};

static bool has_normals(const sst_prim *prim)
{
    return sst_prim_has_value(prim, normal_names[0]) || sst_prim_has_value(prim, normal_names[1]);
}

// An attribute with no fields has no value.
static void clear_normals(const sst_flat *flat, const sst_spec *mesh)
{
    static const char *const names[] = {"normals", "primvars:normals", "primvars:normals:indices"};
    for (size_t i = 0; i < SST_COUNT(names); i++) {
        sst_spec *attribute = sst_flat_property(flat, mesh, names[i]);
        if (attribute) {
            attribute->fields = NULL;
        }
    }
}

// Gives the authored normals a length of one, and turns them round if `sign` is negative.
static void scale_normals(const sst_flat *flat, sst_flat_prim target, double sign, sst_arena *arena)
{
    const char *name = normal_names[!sst_prim_has_value(target.prim, normal_names[0])];
    sst_numbers old = sst_prim_numbers(target.prim, name, flat->units.start, 3, arena);
    sst_vec3 *normals = sst_arena_copy(arena, old.items, old.count * sizeof *normals);
    bool changes = sign < 0;
    for (size_t i = 0; i < old.count; i++) {
        double length = sst_length(normals[i]);
        changes |= !(fabs(length - 1) < 1e-4);
        normals[i] = length > 0 ? sst_scale(normals[i], sign / length) : sst_axis(2);
    }
    if (changes) {
        sst_draft_reals((sst_draft){flat->layer, target.spec}, "normal3f[]", name,
                        (const double *)normals, old.count);
    }
}

static void mend_normals(const sst_flat *flat, sst_flat_prim target, double outward,
                         sst_arena *arena)
{
    sst_mesh mesh;
    const uint32_t *faces;
    double time = flat->units.start;
    if (!sst_mesh_read(target.prim, time, true, arena, &mesh, &faces)) {
        return;
    }

    double agreement = 0;
    for (size_t i = 0; mesh.normals && i < 3 * mesh.triangle_count; i++) {
        agreement += outward * sst_dot(sst_triangle_normal(&mesh, i / 3), mesh.normals[i]);
    }
    if (has_normals(target.prim) && isfinite(agreement) && agreement != 0) {
        scale_normals(flat, target, copysign(1, agreement), arena);
        return;
    }

    clear_normals(flat, target.spec);
    size_t face_count = sst_prim_counts(target.prim, "faceVertexCounts", time, arena).count;
    sst_author_face_normals((sst_draft){flat->layer, target.spec}, &mesh, faces, face_count,
                            outward);
}

static void mend_mesh(const sst_flat *flat, sst_flat_prim target, bool inside_out, sst_arena *arena)
{
    sst_draft mesh = {flat->layer, target.spec};
    if (inside_out) {
        bool left = sst_equal(sst_prim_text(target.prim, "orientation", 0, ""), "leftHanded");
        sst_draft_text(mesh, "uniform token", "orientation", left ? "rightHanded" : "leftHanded");
    }

    bool polygons = sst_equal(sst_prim_text(target.prim, "subdivisionScheme", 0, ""), "none");
    if (is_taken_as_polygons(target.prim) && has_normals(target.prim)) {
        sst_draft_text(mesh, "uniform token", "subdivisionScheme", "none");
        polygons = true;
    }

    // Subdivision makes its own normals. The normals of one time would not suit points that move.
    if (!polygons) {
        clear_normals(flat, target.spec);
    } else if (!sst_prim_animation(target.prim, "points", arena).type) {
        mend_normals(flat, target, inside_out ? -1 : 1, arena);
    }
}

// A mesh's extent holds its points, and so any surface that subdivision makes of them.
static void author_extent(const sst_flat *flat, sst_flat_prim target, sst_vec3 shift,
                          sst_arena *arena)
{
    sst_bounds box;
    if (sst_prim_is(target.prim, "Mesh")) {
        sst_numbers points = sst_prim_numbers(target.prim, "points", flat->units.start, 3, arena);
        box = sst_points_bounds((const sst_vec3 *)points.items, points.count);
    } else {
        sst_surface surface = sst_tessellate(target.prim, flat->units.start, false, arena);
        box = sst_mesh_bounds(&surface.mesh);
    }

    if (sst_finite(box.low)) {
        box = (sst_bounds){sst_add_scaled(shift, box.low, flat->units.metres),
                           sst_add_scaled(shift, box.high, flat->units.metres)};
        sst_draft_reals((sst_draft){flat->layer, target.spec}, "float3[]", "extent",
                        (const double *)&box, 2);
    }
}

void sst_prop_mend_shapes(const sst_flat *flat, bool inside_out)
{
    for (size_t i = 0; i < flat->prims.count; i++) {
        sst_flat_prim target = flat->prims.items[i];
        sst_arena arena = {0};
        if (sst_prim_is(target.prim, "Mesh") && sst_prim_has_value(target.prim, "points")) {
            mend_mesh(flat, target, inside_out, &arena);
        }
        if (sst_prim_is(target.prim, "Gprim") &&
            (!target.prim->animated || !sst_prim_has_value(target.prim, "extent"))) {
            author_extent(flat, target, (sst_vec3){0, 0, 0}, &arena);
        }
        sst_arena_free(&arena);
    }
}

// The points are taken from the stage again, so that those far from the origin are rounded once.
void sst_prop_move_points(const sst_flat *flat, sst_vec3 shift)
{
    for (size_t i = 0; i < flat->prims.count; i++) {
        sst_flat_prim target = flat->prims.items[i];
        if (!sst_prim_is(target.prim, "Mesh")) {
            continue;
        }

        sst_arena arena = {0};
        sst_numbers old = sst_prim_numbers(target.prim, "points", flat->units.start, 3, &arena);
        sst_vec3 *points = sst_arena_copy(&arena, old.items, old.count * sizeof *points);
        for (size_t k = 0; k < old.count; k++) {
            points[k] = sst_add_scaled(shift, points[k], flat->units.metres);
        }
        sst_draft_reals((sst_draft){flat->layer, target.spec}, "point3f[]", "points",
                        (const double *)points, old.count);
        author_extent(flat, target, shift, &arena);
        sst_arena_free(&arena);
    }
}
