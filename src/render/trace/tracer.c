#include "render/trace/tracer.h"

// Embree hands `base` to the filters, which cast it back to the whole query.
typedef struct {
    struct RTCRayQueryContext base;
    const sst_tracer *tracer;
    const sst_light_ray *ray;
    sst_ray_kind kind;
    float light; // The share of light that is left along a shadow ray.
} ray_query;

// Fills in all of a hit but its distance, and says whether the ray stops there.
static bool stops(const ray_query *query, const struct RTCHit *found, sst_tracer_hit *hit)
{
    bool instanced = found->instID[0] != RTC_INVALID_GEOMETRY_ID;
    hit->batch = &query->tracer->batches.items[instanced ? found->instID[0] : found->geomID];
    const sst_placement *placement = hit->batch->placements[instanced ? found->instPrimID[0] : 0];
    const sst_part *part = placement->part;
    hit->spot = (sst_spot){placement, sst_material_slot_of(part, found->primID), found->primID,
                           found->u, found->v};

    // Embree's normal is in the instance's space. A mirror keeps the outside outside.
    sst_vec3 normal = {found->Ng_x, found->Ng_y, found->Ng_z};
    sst_mat3 linear = placement->world.linear;
    if (instanced) {
        normal = sst_mat3_apply(sst_mat3_cofactors(linear), normal);
    }
    bool away = sst_dot(normal, query->ray->direction) > 0;
    hit->facing = sst_scale(normal, (away ? -1 : 1) / sst_most(sst_length(normal), 1e-300));
    hit->behind = away != (sst_determinant(linear) < 0);

    hit->opacity = 1;
    if (query->kind != SST_LIGHT_RAY && hit->behind && !part->double_sided) {
        return false;
    }
    if (!query->tracer->lets_light_through) {
        return true;
    }
    if ((query->kind != SST_SIGHT_RAY && part->additive) ||
        (query->kind == SST_LIGHT_RAY && !part->casts_shadows)) {
        return false;
    }

    // A wholly clear surface still shows its highlights, unless opacity means presence.
    const sst_material_slot *slot = hit->spot.slot;
    hit->opacity = sst_opacity_at(query->tracer->textures, &hit->spot);
    return hit->opacity > 0 || (query->kind == SST_SIGHT_RAY && !slot->preview->presence &&
                                !sst_input_may_differ(slot, SST_IN_OPACITY_THRESHOLD, 0));
}

static void filter_hit(const struct RTCFilterFunctionNArguments *call)
{
    sst_tracer_hit hit;
    if (!stops((const ray_query *)call->context, (const struct RTCHit *)call->hit, &hit)) {
        *call->valid = 0;
    }
}

static void filter_shadow(const struct RTCFilterFunctionNArguments *call)
{
    ray_query *query = (ray_query *)call->context;
    sst_tracer_hit hit;
    if (stops(query, (const struct RTCHit *)call->hit, &hit)) {
        query->light *= 1 - hit.opacity;
    }
    if (query->light > 1e-3F) {
        *call->valid = 0;
    }
}

// False for a ray that Embree's floats cannot hold.
static bool to_embree_ray(const sst_tracer *tracer, const sst_light_ray *ray, struct RTCRay *to)
{
    sst_vec3 from = sst_sub(ray->origin, tracer->origin);
    *to = (struct RTCRay){.org_x = (float)from.x,
                          .org_y = (float)from.y,
                          .org_z = (float)from.z,
                          .tnear = (float)ray->near,
                          .dir_x = (float)ray->direction.x,
                          .dir_y = (float)ray->direction.y,
                          .dir_z = (float)ray->direction.z,
                          .tfar = (float)ray->far,
                          .mask = UINT32_MAX};
    return sst_dot(from, from) + sst_dot(ray->direction, ray->direction) < 1e34 &&
           ray->near <= ray->far;
}

// Most rays stop at what they first meet, so only the others pay for a filter.
bool sst_trace(const sst_tracer *tracer, const sst_light_ray *ray, sst_ray_kind kind,
               sst_tracer_hit *hit)
{
    ray_query query = {.tracer = tracer, .ray = ray, .kind = kind};
    rtcInitRayQueryContext(&query.base);
    struct RTCIntersectArguments arguments = {.feature_mask = RTC_FEATURE_FLAG_ALL,
                                              .context = &query.base};
    struct RTCRayHit found;
    for (int attempt = 0; attempt < 2 && to_embree_ray(tracer, ray, &found.ray); attempt++) {
        found.hit.geomID = found.hit.instID[0] = RTC_INVALID_GEOMETRY_ID;
        tracer->embree->Intersect1(tracer->scene, &found, &arguments);
        if (found.hit.geomID == RTC_INVALID_GEOMETRY_ID || !isfinite(found.ray.tfar)) {
            return false;
        }
        if (stops(&query, &found.hit, hit)) {
            hit->distance = found.ray.tfar;
            return true;
        }
        arguments.flags = RTC_RAY_QUERY_FLAG_INVOKE_ARGUMENT_FILTER;
        arguments.filter = filter_hit;
    }
    return false;
}

float sst_trace_shadow(const sst_tracer *tracer, const sst_light_ray *ray)
{
    ray_query query = {.tracer = tracer, .ray = ray, .kind = SST_LIGHT_RAY, .light = 1};
    rtcInitRayQueryContext(&query.base);
    struct RTCOccludedArguments arguments = {.feature_mask = RTC_FEATURE_FLAG_ALL,
                                             .context = &query.base};
    if (tracer->lets_light_through) {
        arguments.flags = RTC_RAY_QUERY_FLAG_INVOKE_ARGUMENT_FILTER;
        arguments.filter = filter_shadow;
    }

    struct RTCRay traced;
    if (to_embree_ray(tracer, ray, &traced)) {
        tracer->embree->Occluded1(tracer->scene, &traced, &arguments);
    }
    return traced.tfar < 0 ? 0 : query.light;
}

static sst_vec3 corner_of(const sst_tracer_hit *hit, size_t corner)
{
    const sst_mesh *mesh = hit->batch->mesh;
    return sst_mat3_apply(hit->spot.placement->world.linear,
                          mesh->points[mesh->corners[3 * hit->spot.triangle + corner]]);
}

// A float's error is proportional to its size, so the lift is a millionth of the coordinates. Only
// the error along the normal matters much.
sst_vec3 sst_hit_point(const sst_tracer *tracer, const sst_tracer_hit *hit)
{
    sst_vec3 first = corner_of(hit, 0);
    sst_vec3 along_u = sst_sub(corner_of(hit, 1), first);
    sst_vec3 along_v = sst_sub(corner_of(hit, 2), first);
    sst_vec3 point = sst_add(first, hit->spot.placement->world.translation);
    sst_vec3 size = sst_add(sst_abs(sst_sub(point, tracer->origin)),
                            sst_add(sst_abs(along_u), sst_abs(along_v)));
    double error = sst_dot(size, sst_abs(hit->facing)) + sst_largest(size) / 8;
    error += hit->batch->instanced ? 2 * sst_largest(sst_abs(first)) + sst_largest(size) : 0;
    point = sst_add_scaled(sst_add_scaled(point, along_u, hit->spot.u), along_v, hit->spot.v);
    return sst_add_scaled(point, hit->facing, 1e-6 * error);
}

// Applies a normal map. With the triangle's edges e0 and e1, along which the map's coordinates
// change by (s0, t0) and (s1, t1), and the sign of s0 t1 - s1 t0:
//   tangent ~ sign (t1 e0 - t0 e1), the way in which s grows
//   bitangent ~ sign (s0 e1 - s1 e0), the way in which t grows
static sst_vec3 map_normal(const sst_tracer *tracer, const sst_tracer_hit *hit, sst_vec3 normal)
{
    const sst_material_slot *slot = hit->spot.slot;
    const sst_lookup *lookup = slot->preview->inputs[SST_IN_NORMAL].lookup;
    const sst_feed *source = slot->feeds[SST_IN_NORMAL];
    const sst_primvar *st =
        lookup && source && !source->constant && !source->per_instance
            ? &source->primvar
            : sst_primvars_find(hit->spot.placement->part->figure->surface.primvars, "st");

    sst_vec3 tangent = sst_perpendicular(normal);
    sst_vec3 bitangent = sst_cross(normal, tangent);
    if (st && st->width >= 2) {
        double steps[2][2];
        sst_vec3 edges[2];
        const double *first = sst_primvar_at(st, 3 * hit->spot.triangle);
        for (size_t i = 0; i < 2; i++) {
            const double *next = sst_primvar_at(st, 3 * hit->spot.triangle + i + 1);
            edges[i] = sst_sub(corner_of(hit, i + 1), corner_of(hit, 0));
            for (size_t k = 0; k < 2; k++) {
                steps[i][k] = lookup ? lookup->st[k][0] * (next[0] - first[0]) +
                                           lookup->st[k][1] * (next[1] - first[1])
                                     : next[k] - first[k];
            }
        }

        double sign = steps[0][0] * steps[1][1] < steps[1][0] * steps[0][1] ? -1 : 1;
        tangent =
            sst_add_scaled(sst_scale(edges[0], sign * steps[1][1]), edges[1], -sign * steps[0][1]);
        sst_vec3 upward =
            sst_add_scaled(sst_scale(edges[1], sign * steps[0][0]), edges[0], -sign * steps[1][0]);
        tangent = sst_unit(sst_add_scaled(tangent, normal, -sst_dot(tangent, normal)));
        bitangent = sst_cross(normal, tangent);
        bitangent = sst_scale(bitangent, sst_dot(bitangent, upward) < 0 ? -1 : 1);
    }

    sst_rgb value = sst_input_at(tracer->textures, &hit->spot, SST_IN_NORMAL);
    return sst_unit(sst_mat3_apply((sst_mat3){tangent, bitangent, normal},
                                   (sst_vec3){value[0], value[1], value[2]}));
}

sst_vec3 sst_hit_normal(const sst_tracer *tracer, const sst_tracer_hit *hit)
{
    const sst_placement *placement = hit->spot.placement;
    const sst_primvar *normals = &placement->part->figure->surface.normals;
    sst_vec3 normal = hit->facing;
    if (normals->values) {
        sst_vec3 sum = {0};
        const double weights[3] = {1 - hit->spot.u - hit->spot.v, hit->spot.u, hit->spot.v};
        for (size_t i = 0; i < 3; i++) {
            const double *item = sst_primvar_at(normals, 3 * hit->spot.triangle + i);
            sum = sst_add_scaled(sum, *(const sst_vec3 *)item, weights[i]);
        }
        sum = sst_mat3_apply(sst_mat3_cofactors(placement->world.linear), sum);
        double side = sst_dot(sum, hit->facing);
        if (fabs(side) > 0) {
            normal = sst_scale(sum, copysign(1 / sst_length(sum), side));
        }
    }

    const sst_material_slot *slot = hit->spot.slot;
    if (sst_input_may_differ(slot, SST_IN_NORMAL, 0) ||
        slot->preview->inputs[SST_IN_NORMAL].value[1] != 0) {
        sst_vec3 mapped = map_normal(tracer, hit, normal);
        if (sst_dot(mapped, hit->facing) > 0) {
            normal = mapped;
        }
    }
    return normal;
}
