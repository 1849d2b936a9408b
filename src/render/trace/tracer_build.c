// Hands a scenery's triangles to Embree, as plain meshes or as instances.
#include "render/rules.h"
#include "render/trace/tracer.h"

// Rays meet plain triangles faster than instances, so a repeated mesh is copied where that costs
// little. These limit the added triangles, for one mesh and for the whole scene.
enum { MOST_COPIED = 1 << 14, MOST_COPIED_IN_ALL = 1 << 18 };

// The placements of one mesh.
typedef struct {
    const sst_mesh *mesh;
    SST_VECTOR(const sst_placement *) placements;
} mesh_group;

// Each point moves along the mean of its triangles' normals, by the mean of its corners' values.
static const sst_mesh *displace(sst_tracer *tracer, const sst_placement *placement)
{
    const sst_surface *surface = &placement->part->figure->surface;
    sst_mesh mesh = surface->mesh;
    sst_vec3 *points = SST_NEW(&tracer->arena, sst_vec3, mesh.point_count);
    double (*sums)[2] = sst_allocate(mesh.point_count, sizeof *sums);
    for (size_t corner = 0; corner < 3 * mesh.triangle_count; corner++) {
        sst_spot spot = {placement, sst_material_slot_of(placement->part, corner / 3), corner / 3,
                         (float)(corner % 3 == 1), (float)(corner % 3 == 2)};
        uint32_t point = mesh.corners[corner];
        sst_vec3 normal = surface->normals.values
                              ? *(const sst_vec3 *)sst_primvar_at(&surface->normals, corner)
                              : sst_triangle_normal(&mesh, corner / 3);
        points[point] = sst_add(points[point], sst_unit(normal));
        sums[point][0] += sst_input_at(tracer->textures, &spot, SST_IN_DISPLACEMENT)[0];
        sums[point][1]++;
    }

    for (size_t i = 0; i < mesh.point_count; i++) {
        double height = sums[i][0] / sums[i][1];
        points[i] =
            sst_add_scaled(mesh.points[i], sst_unit(points[i]), fabs(height) < 1e15 ? height : 0);
    }
    free(sums);
    mesh.points = points;
    return sst_arena_copy(&tracer->arena, &mesh, sizeof mesh);
}

// Zero for a part that keeps its figure's points.
static uint64_t displacement_key(const sst_part *part)
{
    uint64_t key = 0;
    for (uint32_t i = 0; i < part->slot_count; i++) {
        if (sst_input_may_differ(&part->slots[i], SST_IN_DISPLACEMENT, 0)) {
            key = sst_hash_pair(key + i, SST_KEY(part->slots[i].preview));
        }
    }
    return key;
}

bool sst_lets_light_through(const sst_part *part)
{
    bool clear = part->additive || !part->casts_shadows;
    for (uint32_t i = 0; i < part->slot_count; i++) {
        clear |= sst_input_may_differ(&part->slots[i], SST_IN_OPACITY, 1) ||
                 sst_input_may_differ(&part->slots[i], SST_IN_OPACITY_THRESHOLD, 0);
    }
    return clear;
}

static RTCScene new_scene(const sst_embree *embree)
{
    RTCScene scene = embree->NewScene(embree->device);
    embree->SetSceneFlags(scene,
                          RTC_SCENE_FLAG_ROBUST | RTC_SCENE_FLAG_FILTER_FUNCTION_IN_ARGUMENTS);
    return scene;
}

static void attach(const sst_embree *embree, RTCScene scene, RTCGeometry geometry, size_t id)
{
    embree->CommitGeometry(geometry);
    embree->AttachGeometryByID(scene, geometry, (unsigned)id);
    embree->ReleaseGeometry(geometry);
}

static void store(float *to, sst_vec3 v)
{
    to[0] = (float)v.x;
    to[1] = (float)v.y;
    to[2] = (float)v.z;
}

static void store_points(float *points, const sst_mesh *mesh, sst_affine place)
{
    for (size_t i = 0; points && i < mesh->point_count; i++) {
        store(points + 3 * i, sst_affine_apply(place, mesh->points[i]));
    }
}

static RTCGeometry new_triangles(const sst_embree *embree, const sst_mesh *mesh, sst_affine place)
{
    RTCGeometry geometry = embree->NewGeometry(embree->device, RTC_GEOMETRY_TYPE_TRIANGLE);
    float *points =
        embree->SetNewGeometryBuffer(geometry, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3,
                                     3 * sizeof(float), mesh->point_count);
    store_points(points, mesh, place);
    embree->SetSharedGeometryBuffer(geometry, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3,
                                    mesh->corners, 0, 3 * sizeof(uint32_t), mesh->triangle_count);
    return geometry;
}

static sst_affine from_origin(const sst_tracer *tracer, const sst_placement *placement)
{
    return (sst_affine){placement->world.linear,
                        sst_sub(placement->world.translation, tracer->origin)};
}

static void store_transforms(float *out, const sst_tracer *tracer, const sst_embree_geometry *batch)
{
    for (size_t i = 0; out && i < batch->count; i++, out += 12) {
        sst_affine place = from_origin(tracer, batch->placements[i]);
        store(out, place.linear.x);
        store(out + 3, place.linear.y);
        store(out + 6, place.linear.z);
        store(out + 9, place.translation);
    }
}

static RTCGeometry new_instances(const sst_tracer *tracer, const sst_embree_geometry *batch)
{
    const sst_embree *embree = tracer->embree;
    RTCScene shared = new_scene(embree);
    attach(embree, shared,
           new_triangles(embree, batch->mesh, (sst_affine){SST_UNIT_MATRIX, {0, 0, 0}}), 0);
    embree->CommitScene(shared);

    RTCGeometry geometry = embree->NewGeometry(embree->device, RTC_GEOMETRY_TYPE_INSTANCE_ARRAY);
    embree->SetGeometryInstancedScene(geometry, shared);
    embree->ReleaseScene(shared);
    float *out = embree->SetNewGeometryBuffer(geometry, RTC_BUFFER_TYPE_TRANSFORM, 0,
                                              RTC_FORMAT_FLOAT3X4_COLUMN_MAJOR, 12 * sizeof(float),
                                              batch->count);
    store_transforms(out, tracer, batch);
    return geometry;
}

static void add_batch(sst_tracer *tracer, sst_embree_geometry batch)
{
    RTCGeometry geometry = batch.instanced ? new_instances(tracer, &batch)
                                           : new_triangles(tracer->embree, batch.mesh,
                                                           from_origin(tracer, *batch.placements));
    attach(tracer->embree, tracer->scene, geometry, tracer->batches.count);
    SST_PUSH(&tracer->batches, batch);
}

// An instance needs the inverse of its matrix, so one that is squashed flat is always copied.
static void add_group(sst_tracer *tracer, const mesh_group *group, size_t *copied)
{
    const sst_placement **placements = SST_KEEP(&tracer->arena, &group->placements);
    size_t count = group->placements.count;
    size_t extra = (count - 1) * group->mesh->triangle_count;
    bool is_cheap = !extra || (extra <= MOST_COPIED && *copied + extra <= MOST_COPIED_IN_ALL);
    bool copy = is_cheap && !tracer->is_movable;
    *copied += copy ? extra : 0;

    size_t instances = 0;
    for (size_t i = 0; i < count; i++) {
        const sst_placement *placement = placements[i];
        if (copy || fabs(sst_determinant(placement->world.linear)) < 1e-30) {
            const sst_placement **alone = SST_NEW(&tracer->arena, const sst_placement *, 1);
            *alone = placement;
            add_batch(tracer, (sst_embree_geometry){group->mesh, alone, 1, false});
        } else {
            placements[instances++] = placement;
        }
    }
    if (instances) {
        add_batch(tracer, (sst_embree_geometry){group->mesh, placements, instances, true});
    }
}

static bool has_area(const sst_placement *placement)
{
    sst_mat3 areas = sst_mat3_cofactors(placement->world.linear);
    return placement->part->figure->surface.mesh.triangle_count &&
           sst_length(areas.x) + sst_length(areas.y) + sst_length(areas.z) > 0;
}

static bool commit(const sst_tracer *tracer, const sst_scenery *scenery)
{
    tracer->embree->CommitScene(tracer->scene);
    enum RTCError error = tracer->embree->GetDeviceError(tracer->embree->device);
    if (error) {
        sst_report(&scenery->stage->context->findings, &sst_rule_no_embree, (sst_location){0}, NULL,
                   "Embree cannot take the scene: %s",
                   error == RTC_ERROR_OUT_OF_MEMORY ? "it ran out of memory"
                                                    : "it lacks a feature");
    }
    return !error;
}

bool sst_tracer_build(sst_tracer *tracer, const sst_scenery *scenery)
{
    // Group the placements by figure and by displacement.
    SST_VECTOR(mesh_group) groups = {0};
    SST_RESERVE(&groups, 1);
    sst_map numbers = {0};
    for (size_t i = 0; i < scenery->placements.count; i++) {
        const sst_placement *placement = &scenery->placements.items[i];
        const sst_part *part = placement->part;
        if (!part->shown || !has_area(placement)) {
            continue;
        }

        uint64_t displaced = displacement_key(part);
        sst_word *number = sst_map_at(&numbers, SST_KEY(part->figure), displaced);
        if (!number->number) {
            SST_PUSH(&groups, (mesh_group){.mesh = displaced ? displace(tracer, placement)
                                                             : &part->figure->surface.mesh});
            number->number = groups.count;
        }
        SST_PUSH(&groups.items[number->number - 1].placements, placement);
        tracer->lets_light_through |= sst_lets_light_through(part);
    }

    tracer->scene = new_scene(tracer->embree);
    size_t copied = 0;
    for (size_t i = 0; i < groups.count; i++) {
        add_group(tracer, &groups.items[i], &copied);
        free((void *)groups.items[i].placements.items);
    }

    free(groups.items);
    sst_map_free(&numbers);
    return commit(tracer, scenery);
}

bool sst_tracer_move(sst_tracer *tracer, const sst_scenery *scenery, sst_vec3 origin)
{
    const sst_embree *embree = tracer->embree;
    tracer->origin = origin;
    for (size_t i = 0; i < tracer->batches.count; i++) {
        const sst_embree_geometry *batch = &tracer->batches.items[i];
        RTCGeometry geometry = embree->GetGeometry(tracer->scene, (unsigned)i);
        enum RTCBufferType kind =
            batch->instanced ? RTC_BUFFER_TYPE_TRANSFORM : RTC_BUFFER_TYPE_VERTEX;
        float *buffer = embree->GetGeometryBufferData(geometry, kind, 0);
        if (batch->instanced) {
            store_transforms(buffer, tracer, batch);
        } else {
            store_points(buffer, batch->mesh, from_origin(tracer, *batch->placements));
        }
        embree->UpdateGeometryBuffer(geometry, kind, 0);
        embree->CommitGeometry(geometry);
    }
    return commit(tracer, scenery);
}

void sst_tracer_free(sst_tracer *tracer)
{
    if (tracer->scene) {
        tracer->embree->ReleaseScene(tracer->scene);
    }
    free(tracer->batches.items);
    sst_arena_free(&tracer->arena);
}
