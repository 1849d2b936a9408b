#include "render/trace/tracer.h"

typedef struct {
    struct RTCRayQueryContext base;
    const sst_tracer *tracer;
    const sst_light_ray *ray;
    sst_ray_kind kind;
    float light; // What is left of it, along a shadow ray.
} query;

// Fills in all but the distance, and says whether the ray stops there.
static bool stops(const query *self, const struct RTCHit *found, sst_tracer_hit *hit)
{
    bool instanced = found->instID[0] != RTC_INVALID_GEOMETRY_ID;
    hit->batch = &self->tracer->batches.items[instanced ? found->instID[0] : found->geomID];
    const sst_placement *placement = hit->batch->placements[instanced ? found->instPrimID[0] : 0];
    const sst_part *part = placement->part;
    hit->spot =
        (sst_spot){placement, sst_coat_of(part, found->primID), found->primID, found->u, found->v};

    // Embree's normal is in the instance's space. A mirror keeps the outside outside.
    sst_vec3 normal = {found->Ng_x, found->Ng_y, found->Ng_z};
    sst_mat3 linear = placement->world.linear;
    normal = instanced ? sst_mat3_apply(sst_mat3_cofactors(linear), normal) : normal;
    bool away = sst_dot(normal, self->ray->direction) > 0;
    hit->facing = sst_scale(normal, (away ? -1 : 1) / sst_most(sst_length(normal), 1e-300));
    hit->behind = away != (sst_determinant(linear) < 0);
    hit->opacity = 1;
    if (self->kind != SST_LIGHT_RAY && hit->behind && !part->double_sided) {
        return false;
    }
    if (!self->tracer->lets_light_through) {
        return true;
    }
    if ((self->kind != SST_SIGHT_RAY && part->additive) ||
        (self->kind == SST_LIGHT_RAY && !part->casts_shadows)) {
        return false;
    }

    const sst_coat *coat = hit->spot.coat;
    hit->opacity = sst_opacity_at(self->tracer->textures, &hit->spot);
    return hit->opacity > 0 || (self->kind == SST_SIGHT_RAY && !coat->preview->presence &&
                                !sst_input_departs(coat, SST_IN_OPACITY_THRESHOLD, 0));
}

static void filter_hit(const struct RTCFilterFunctionNArguments *call)
{
    sst_tracer_hit hit;
    if (!stops((const query *)call->context, (const struct RTCHit *)call->hit, &hit)) {
        *call->valid = 0;
    }
}

static void filter_shadow(const struct RTCFilterFunctionNArguments *call)
{
    query *self = (query *)call->context;
    sst_tracer_hit hit;
    if (stops(self, (const struct RTCHit *)call->hit, &hit)) {
        self->light *= 1 - hit.opacity;
    }
    if (self->light > 1e-3F) {
        *call->valid = 0;
    }
}

// False for one that Embree's floats cannot hold.
static bool convert(const sst_tracer *tracer, const sst_light_ray *ray, struct RTCRay *to)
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
    query self = {.tracer = tracer, .ray = ray, .kind = kind};
    rtcInitRayQueryContext(&self.base);
    struct RTCIntersectArguments arguments = {.feature_mask = RTC_FEATURE_FLAG_ALL,
                                              .context = &self.base};
    struct RTCRayHit found;
    for (int attempt = 0; attempt < 2 && convert(tracer, ray, &found.ray); attempt++) {
        found.hit.geomID = found.hit.instID[0] = RTC_INVALID_GEOMETRY_ID;
        tracer->embree->Intersect1(tracer->scene, &found, &arguments);
        if (found.hit.geomID == RTC_INVALID_GEOMETRY_ID || !isfinite(found.ray.tfar)) {
            return false;
        }
        if (stops(&self, &found.hit, hit)) {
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
    query self = {.tracer = tracer, .ray = ray, .kind = SST_LIGHT_RAY, .light = 1};
    rtcInitRayQueryContext(&self.base);
    struct RTCOccludedArguments arguments = {.feature_mask = RTC_FEATURE_FLAG_ALL,
                                             .context = &self.base};
    if (tracer->lets_light_through) {
        arguments.flags = RTC_RAY_QUERY_FLAG_INVOKE_ARGUMENT_FILTER;
        arguments.filter = filter_shadow;
    }
    struct RTCRay traced;
    if (convert(tracer, ray, &traced)) {
        tracer->embree->Occluded1(tracer->scene, &traced, &arguments);
    }
    return traced.tfar < 0 ? 0 : self.light;
}

static sst_vec3 corner_of(const sst_tracer_hit *hit, size_t corner)
{
    const sst_mesh *mesh = hit->batch->mesh;
    return sst_mat3_apply(hit->spot.placement->world.linear,
                          mesh->points[mesh->corners[3 * hit->spot.triangle + corner]]);
}

// A float is off by a part of its size, and only what is off along the normal matters much.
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

// The tangent runs the way that the map's s grows, and the bitangent the way of its t.
static sst_vec3 map_normal(const sst_tracer *tracer, const sst_tracer_hit *hit, sst_vec3 normal)
{
    const sst_coat *coat = hit->spot.coat;
    const sst_lookup *lookup = coat->preview->inputs[SST_IN_NORMAL].lookup;
    const sst_feed *feed = coat->feeds[SST_IN_NORMAL];
    const sst_primvar *st =
        lookup && feed && !feed->constant && !feed->per_instance
            ? &feed->primvar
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
        normal = fabs(side) > 0 ? sst_scale(sum, copysign(1 / sst_length(sum), side)) : normal;
    }

    const sst_coat *coat = hit->spot.coat;
    if (sst_input_departs(coat, SST_IN_NORMAL, 0) ||
        coat->preview->inputs[SST_IN_NORMAL].value[1] != 0) {
        sst_vec3 mapped = map_normal(tracer, hit, normal);
        normal = sst_dot(mapped, hit->facing) > 0 ? mapped : normal;
    }
    return normal;
}
