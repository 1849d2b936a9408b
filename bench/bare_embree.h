// The peer of the renderer: Embree alone, which only intersects the same triangles with the same
// rays.
#pragma once

#include "render/camera/view.h"

static inline void store(float *to, sst_vec3 v)
{
    to[0] = (float)v.x;
    to[1] = (float)v.y;
    to[2] = (float)v.z;
}

// One mesh in the world, with Embree's fastest settings.
static inline RTCScene bare_scene(const sst_embree *embree, const sst_scenery *scenery,
                                  size_t *triangles)
{
    const sst_placement *first = scenery->placements.items;
    const sst_placement *end = first + scenery->placements.count;
    size_t count = 0;
    *triangles = 0;
    for (const sst_placement *placement = first; placement < end; placement++) {
        count += placement->part->figure->surface.mesh.point_count;
        *triangles += placement->part->figure->surface.mesh.triangle_count;
    }

    RTCGeometry geometry = embree->NewGeometry(embree->device, RTC_GEOMETRY_TYPE_TRIANGLE);
    float *points = embree->SetNewGeometryBuffer(geometry, RTC_BUFFER_TYPE_VERTEX, 0,
                                                 RTC_FORMAT_FLOAT3, 12, count);
    uint32_t *corners = embree->SetNewGeometryBuffer(geometry, RTC_BUFFER_TYPE_INDEX, 0,
                                                     RTC_FORMAT_UINT3, 12, *triangles);

    count = 0;
    for (const sst_placement *placement = first; placement < end; placement++) {
        const sst_mesh *mesh = &placement->part->figure->surface.mesh;
        for (size_t i = 0; i < 3 * mesh->triangle_count; i++) {
            *corners++ = (uint32_t)count + mesh->corners[i];
        }
        for (size_t i = 0; i < mesh->point_count; i++) {
            store(points + 3 * count++, sst_affine_apply(placement->world, mesh->points[i]));
        }
    }

    RTCScene scene = embree->NewScene(embree->device);
    embree->CommitGeometry(geometry);
    embree->AttachGeometryByID(scene, geometry, 0);
    embree->ReleaseGeometry(geometry);
    embree->CommitScene(scene);
    return scene;
}

// Returns how many rays hit.
static inline size_t bare_loop(const sst_embree *embree, RTCScene scene, const sst_view *view)
{
    float eye[3];
    float start[3];
    float step[3];
    size_t hits = 0;
    store(eye, view->point.pose.position);
    store(step, sst_scale(view->axes.x, view->pitch));
    for (size_t y = 0; y < view->height; y++) {
        sst_vec3 aim = sst_view_offset(view, 0.5, (double)y + 0.5);
        aim.z = -1;
        store(start, sst_mat3_apply(view->axes, aim));
        for (size_t x = 0; x < view->width; x++) {
            struct RTCRayHit found;
            found.ray = (struct RTCRay){eye[0],
                                        eye[1],
                                        eye[2],
                                        0,
                                        start[0] + (float)x * step[0],
                                        start[1] + (float)x * step[1],
                                        start[2] + (float)x * step[2],
                                        .tfar = INFINITY,
                                        .mask = UINT32_MAX};
            found.hit.geomID = RTC_INVALID_GEOMETRY_ID;
            embree->Intersect1(scene, &found, NULL);
            hits += found.hit.geomID != RTC_INVALID_GEOMETRY_ID;
        }
    }
    return hits;
}

// The same in packets of four by two pixels, which is Embree at its quickest.
static inline size_t bare_packets(const sst_embree *embree, RTCScene scene, const sst_view *view)
{
    float eye[3];
    float start[3];
    float right[3];
    float down[3];
    sst_vec3 aim = sst_view_offset(view, 0.5, 0.5);
    aim.z = -1;
    store(eye, view->point.pose.position);
    store(start, sst_mat3_apply(view->axes, aim));
    store(right, sst_scale(view->axes.x, view->pitch));
    store(down, sst_scale(view->axes.y, -view->pitch));

    _Alignas(32) const int valid[8] = {-1, -1, -1, -1, -1, -1, -1, -1};
    struct RTCIntersectArguments arguments = {.flags = RTC_RAY_QUERY_FLAG_COHERENT,
                                              .feature_mask = RTC_FEATURE_FLAG_ALL};
    size_t hits = 0;
    for (int top = 0; top < (int)view->height; top += 2) {
        for (int left = 0; left < (int)view->width; left += 4) {
            struct RTCRayHit8 packet;
            for (int lane = 0; lane < 8; lane++) {
                float x = (float)(left + (lane & 3));
                float y = (float)(top + (lane >> 2));
                packet.ray.org_x[lane] = eye[0];
                packet.ray.org_y[lane] = eye[1];
                packet.ray.org_z[lane] = eye[2];
                packet.ray.dir_x[lane] = start[0] + x * right[0] + y * down[0];
                packet.ray.dir_y[lane] = start[1] + x * right[1] + y * down[1];
                packet.ray.dir_z[lane] = start[2] + x * right[2] + y * down[2];
                packet.ray.tnear[lane] = packet.ray.time[lane] = 0;
                packet.ray.tfar[lane] = INFINITY;
                packet.ray.mask[lane] = UINT32_MAX;
                packet.hit.geomID[lane] = RTC_INVALID_GEOMETRY_ID;
            }

            embree->Intersect8(valid, scene, &packet, &arguments);
            for (int lane = 0; lane < 8; lane++) {
                hits += packet.hit.geomID[lane] != RTC_INVALID_GEOMETRY_ID;
            }
        }
    }
    return hits;
}
