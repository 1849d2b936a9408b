#include "geometry/shapes/builder.h"

sst_vec3 sst_stencil_point(const sst_stencil *stencil, const sst_vec3 *points)
{
    sst_vec3 sum = {0};
    for (size_t i = 0; i < stencil->count; i++) {
        sum = sst_add_scaled(sum, points[stencil->elements[i]], stencil->weights[i]);
    }
    return sum;
}

void sst_site_value(const sst_face_point *site, const sst_primvar *primvar, double value[4])
{
    memset(value, 0, 4 * sizeof *value);
    if (primvar->interpolation <= SST_UNIFORM) {
        size_t element = primvar->interpolation == SST_UNIFORM ? site->face : 0;
        memcpy(value, sst_primvar_at(primvar, element), primvar->width * sizeof *value);
        return;
    }

    const sst_stencil *stencil =
        primvar->interpolation == SST_VERTEX ? &site->vertex : &site->varying;
    for (size_t i = 0; i < stencil->count; i++) {
        const double *item = sst_primvar_at(primvar, stencil->elements[i]);
        for (size_t k = 0; k < primvar->width; k++) {
            value[k] += stencil->weights[i] * item[k];
        }
    }
}

uint32_t sst_builder_vertex(sst_builder *builder, sst_vec3 point, sst_vec3 normal, double s,
                            double t, const sst_face_point *site)
{
    SST_PUSH(&builder->points, point);
    SST_PUSH(&builder->normals, normal);
    SST_PUSH(&builder->st, s);
    SST_PUSH(&builder->st, t);

    if (!builder->carried) {
        builder->carried = SST_NEW(&builder->scratch, sst_reals, builder->primvars.count + 1);
    }

    for (size_t i = 0; site && i < builder->primvars.count; i++) {
        double value[4];
        sst_site_value(site, &builder->primvars.items[i], value);
        for (size_t k = 0; k < builder->primvars.items[i].width; k++) {
            SST_PUSH(&builder->carried[i], value[k]);
        }
    }
    return (uint32_t)builder->points.count - 1;
}

void sst_builder_triangle(sst_builder *builder, uint32_t face, uint32_t a, uint32_t b, uint32_t c)
{
    const sst_vec3 *points = builder->points.items;
    sst_vec3 u = sst_sub(points[b], points[a]);
    sst_vec3 v = sst_sub(points[c], points[a]);
    if (sst_length(sst_cross(u, v)) > 1e-12 * (sst_dot(u, u) + sst_dot(v, v))) {
        SST_PUSH(&builder->corners, a);
        SST_PUSH(&builder->corners, b);
        SST_PUSH(&builder->corners, c);
        SST_PUSH(&builder->faces, face);
    }
}

void sst_builder_strip(sst_builder *builder, uint32_t face, uint32_t low, uint32_t high,
                       size_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        sst_builder_triangle(builder, face, low + i, low + i + 1, high + i + 1);
        sst_builder_triangle(builder, face, low + i, high + i + 1, high + i);
    }
}

static void keep_shading(const sst_builder *builder, sst_surface *surface, sst_arena *arena)
{
    sst_primvar each = {.interpolation = SST_VERTEX,
                        .width = 3,
                        .count = builder->points.count,
                        .values = SST_KEEP(arena, &builder->normals),
                        .indices = surface->mesh.corners};
    surface->normals = each;

    sst_primvars *kept = &surface->primvars;
    kept->items = SST_NEW(arena, sst_primvar, builder->primvars.count + 1);
    for (size_t i = 0; i < builder->primvars.count; i++) {
        each.name = builder->primvars.items[i].name;
        each.width = builder->primvars.items[i].width;
        each.values = SST_KEEP(arena, &builder->carried[i]);
        kept->items[kept->count++] = each;
    }

    if (builder->prim && !sst_primvars_find(*kept, "st")) {
        each.name = sst_name_of(builder->prim->stage->context, "st");
        each.width = 2;
        each.values = SST_KEEP(arena, &builder->st);
        kept->items[kept->count++] = each;
    }
}

sst_surface sst_builder_finish(sst_builder *builder, sst_arena *arena)
{
    sst_surface surface = {0};
    if (builder->faces.count) {
        surface.mesh = (sst_mesh){.points = SST_KEEP(arena, &builder->points),
                                  .point_count = builder->points.count,
                                  .corners = SST_KEEP(arena, &builder->corners),
                                  .triangle_count = builder->faces.count};
        surface.faces = SST_KEEP(arena, &builder->faces);
        surface.face_count = SST_MAX(builder->face_count, 1);
        keep_shading(builder, &surface, arena);
    }

    for (size_t i = 0; builder->carried && i < builder->primvars.count; i++) {
        free(builder->carried[i].items);
    }
    free(builder->points.items);
    free(builder->normals.items);
    free(builder->corners.items);
    free(builder->faces.items);
    free(builder->st.items);
    sst_arena_free(&builder->scratch);
    return surface;
}

sst_numbers sst_points_read(const sst_prim *prim, double time, const sst_rule *rule,
                            sst_arena *arena)
{
    sst_numbers points = sst_prim_numbers(prim, "points", time, 3, arena);
    if (points.count && sst_numbers_in_range(points.items, 3 * points.count)) {
        return points;
    }
    sst_prim_report(prim, "points", rule, "the points are %s, so the %s is left out",
                    points.count ? "not finite" : "missing", prim->type_name);
    return (sst_numbers){0};
}

bool sst_prim_is_left_handed(const sst_prim *prim, double time)
{
    static const char *const orientations[] = {"rightHanded", "leftHanded", NULL};
    return sst_prim_choice(prim, "orientation", time, orientations);
}
