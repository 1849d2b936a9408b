// Making, filling and copying descriptions.
#include "physics/physics.h"

#include "physics/rules.h"

// Arrays double whenever their count reaches a power of two.
static void *with_room(const sst_physics *physics, void *items, size_t count, size_t size)
{
    SST_ASSERT(!physics->engines);
    return count & (count - 1) ? items : sst_reallocate(items, SST_MAX(2 * count, 1), size);
}

// Appends `item` to an array of the scene, and gives its index.
#define STORE(physics, array, count, item)                                                         \
    ((physics)->scene.array = (physics)->own.array =                                               \
         with_room(physics, (physics)->own.array, (physics)->scene.count, sizeof(item)),           \
     (physics)->own.array[(physics)->scene.count] = (item), (int)(physics)->scene.count++)

sst_physics *sst_physics_create(int up, sst_sink sink)
{
    sst_physics *physics = sst_allocate(1, sizeof *physics);
    physics->scene.up = up == 1 ? 1 : 2;
    physics->scene.gravity = up == 1 ? (sst_vec3){0, -9.81, 0} : (sst_vec3){0, 0, -9.81};
    physics->findings = &physics->own_findings;
    sst_findings_init(physics->findings, sink);
    return physics;
}

void sst_physics_destroy(sst_physics *physics)
{
    if (!physics) {
        return;
    }

    SST_ASSERT(!physics->engines);
    void *arrays[] = {physics->own.bodies,    physics->own.meshes,  physics->own.materials,
                      physics->own.colliders, physics->own.joints,  physics->own.couplings,
                      physics->own.groups,    physics->own.filters, physics->own.textures,
                      physics->own.looks,     physics->own.visuals, physics->own.cameras};
    for (size_t i = 0; i < SST_COUNT(arrays); i++) {
        free(arrays[i]);
    }

    sst_findings_free(&physics->own_findings);
    sst_map_free(&physics->meshes);
    sst_map_free(&physics->cooked);
    sst_arena_free(&physics->arena);
    free(physics);
}

const sst_scene *sst_physics_scene(const sst_physics *physics)
{
    return &physics->scene;
}

sst_body *sst_physics_edit_body(sst_physics *physics, int body)
{
    SST_ASSERT(!physics->engines && (size_t)body < physics->scene.body_count);
    return &physics->own.bodies[body];
}

sst_collider *sst_physics_edit_collider(sst_physics *physics, int collider)
{
    SST_ASSERT(!physics->engines && (size_t)collider < physics->scene.collider_count);
    return &physics->own.colliders[collider];
}

sst_joint *sst_physics_edit_joint(sst_physics *physics, int joint)
{
    SST_ASSERT(!physics->engines && (size_t)joint < physics->scene.joint_count);
    return &physics->own.joints[joint];
}

void sst_physics_report(const sst_physics *physics, sst_label label, const sst_rule *rule,
                        const char *format, ...)
{
    const sst_stage *stage = physics->stage;
    const sst_path *path =
        stage && label.path ? sst_path_parse(stage->context, label.path, &sst_root_path) : NULL;
    const sst_prim *prim = path ? sst_stage_prim(stage, path) : NULL;
    sst_location where = {0};
    if (prim) {
        where = sst_prim_location(prim, NULL);
    } else if (stage) {
        where = sst_layer_at(stage->root_layer, 0);
    }

    va_list arguments;
    va_start(arguments, format);
    sst_vreport(physics->findings, rule, where, sst_label_text(label), format, arguments);
    va_end(arguments);
}

static const void *keep(sst_physics *physics, const void *items, size_t count, size_t size)
{
    return items && count ? sst_arena_copy(&physics->arena, items, count * size) : NULL;
}

// Reports the fault, if there is one; otherwise makes the label the description's own.
static bool admit(sst_physics *physics, const char *kind, sst_label *label, const char *fault)
{
    label->name = label->name ? label->name : kind;
    if (fault) {
        sst_physics_report(physics, *label, &sst_rule_physics_refused, "the %s is refused: %s",
                           kind, fault);
        if (!physics->stage) {
            sst_findings_flush(physics->findings);
        }
        return false;
    }
    label->name = keep(physics, label->name, strlen(label->name) + 1, 1);
    label->path = label->path ? keep(physics, label->path, strlen(label->path) + 1, 1) : NULL;
    return true;
}

void sst_physics_set_gravity(sst_physics *physics, sst_vec3 gravity)
{
    if (admit(physics, "gravity", &(sst_label){0}, sst_finite(gravity) ? NULL : "not finite")) {
        physics->scene.gravity = gravity;
    }
}

int sst_physics_add_body(sst_physics *physics, const sst_body *body)
{
    sst_body it = *body;
    if (!admit(physics, "body", &it.label, sst_body_fault(body))) {
        return SST_NONE;
    }
    it.pose.orientation = sst_quat_unit(it.pose.orientation);
    it.keyframes = keep(physics, it.keyframes, it.keyframe_count, sizeof *it.keyframes);
    return STORE(physics, bodies, body_count, it);
}

static bool same_bytes(const void *a, const void *b, size_t size)
{
    return !size || (a && b ? memcmp(a, b, size) == 0 : a == b);
}

static bool same_mesh(const sst_mesh *a, const sst_mesh *b)
{
    size_t corners = 3 * a->triangle_count;
    return a->point_count == b->point_count && a->triangle_count == b->triangle_count &&
           same_bytes(a->points, b->points, a->point_count * sizeof *a->points) &&
           same_bytes(a->corners, b->corners, corners * sizeof *a->corners) &&
           same_bytes(a->normals, b->normals, corners * sizeof *a->normals) &&
           same_bytes(a->uvs, b->uvs, 2 * corners * sizeof *a->uvs);
}

// A mesh that is there already is shared.
int sst_physics_add_mesh(sst_physics *physics, const sst_mesh *mesh)
{
    if (!admit(physics, "mesh", &(sst_label){0}, sst_mesh_fault(mesh))) {
        return SST_NONE;
    }

    sst_word *twin = sst_map_at(&physics->meshes, sst_mesh_hash(mesh) | 1,
                                2U * (mesh->normals != NULL) + (mesh->uvs != NULL));
    if (twin->number && same_mesh(mesh, &physics->scene.meshes[twin->number - 1])) {
        return (int)twin->number - 1;
    }

    twin->number = physics->scene.mesh_count + 1;
    sst_mesh it = *mesh;
    it.points = keep(physics, it.points, it.point_count, sizeof *it.points);
    it.corners = keep(physics, it.corners, 3 * it.triangle_count, sizeof *it.corners);
    it.normals = keep(physics, it.normals, 3 * it.triangle_count, sizeof *it.normals);
    it.uvs = keep(physics, it.uvs, 6 * it.triangle_count, sizeof *it.uvs);
    return STORE(physics, meshes, mesh_count, it);
}

int sst_physics_add_material(sst_physics *physics, const sst_material *material)
{
    sst_material it = *material;
    return admit(physics, "material", &it.label, sst_material_fault(material))
               ? STORE(physics, materials, material_count, it)
               : SST_NONE;
}

int sst_physics_add_collider(sst_physics *physics, const sst_collider *collider)
{
    sst_collider it = *collider;
    it.geometry.pose.orientation = sst_quat_unit(it.geometry.pose.orientation);
    return admit(physics, "collider", &it.label, sst_collider_fault(&physics->scene, collider))
               ? STORE(physics, colliders, collider_count, it)
               : SST_NONE;
}

int sst_physics_add_joint(sst_physics *physics, const sst_joint *joint)
{
    sst_joint it = *joint;
    if (!admit(physics, "joint", &it.label, sst_joint_fault(&physics->scene, joint))) {
        return SST_NONE;
    }
    for (int i = 0; i < 2; i++) {
        it.frames[i].orientation = sst_quat_unit(it.frames[i].orientation);
    }
    for (int i = 0; i < 2 * SST_FREEDOMS; i++) {
        sst_drive *drive = &it.freedoms[i / 2].drive;
        sst_track *track = i % 2 ? &drive->velocities : &drive->positions;
        track->pairs = keep(physics, track->pairs, 2 * track->count, sizeof *track->pairs);
    }
    return STORE(physics, joints, joint_count, it);
}

int sst_physics_add_coupling(sst_physics *physics, const sst_coupling *coupling)
{
    sst_coupling it = *coupling;
    return admit(physics, "coupling", &it.label, sst_coupling_fault(&physics->scene, coupling))
               ? STORE(physics, couplings, coupling_count, it)
               : SST_NONE;
}

int sst_physics_add_group(sst_physics *physics, const sst_group *group)
{
    sst_group it = *group;
    if (!admit(physics, "group", &it.label, sst_group_fault(&physics->scene, group))) {
        return SST_NONE;
    }
    it.colliders = keep(physics, it.colliders, it.collider_count, sizeof *it.colliders);
    it.filtered = keep(physics, it.filtered, it.filtered_count, sizeof *it.filtered);
    return STORE(physics, groups, group_count, it);
}

int sst_physics_add_filter(sst_physics *physics, const sst_filter *filter)
{
    sst_filter it = *filter;
    for (int i = 0; i < 2; i++) {
        it.bodies[i] = it.colliders[i] == SST_NONE ? it.bodies[i] : SST_NONE;
    }
    return admit(physics, "filter", &(sst_label){0}, sst_filter_fault(&physics->scene, filter))
               ? STORE(physics, filters, filter_count, it)
               : SST_NONE;
}

int sst_physics_add_texture(sst_physics *physics, const sst_texture *texture)
{
    sst_texture it = *texture;
    if (!admit(physics, "texture", &it.label, it.bytes && it.size ? NULL : "it is empty")) {
        return SST_NONE;
    }
    it.bytes = keep(physics, it.bytes, it.size, 1);
    return STORE(physics, textures, texture_count, it);
}

int sst_physics_add_look(sst_physics *physics, const sst_look *look)
{
    sst_look it = *look;
    return admit(physics, "look", &it.label, sst_look_fault(&physics->scene, look))
               ? STORE(physics, looks, look_count, it)
               : SST_NONE;
}

int sst_physics_add_visual(sst_physics *physics, const sst_visual *visual)
{
    sst_visual it = *visual;
    return admit(physics, "visual", &it.label, sst_visual_fault(&physics->scene, visual))
               ? STORE(physics, visuals, visual_count, it)
               : SST_NONE;
}

int sst_physics_add_camera(sst_physics *physics, const sst_camera *camera)
{
    sst_camera it = *camera;
    return admit(physics, "camera", &it.label, sst_camera_fault(&physics->scene, camera))
               ? STORE(physics, cameras, camera_count, it)
               : SST_NONE;
}

// The last of `count` records, `stride` bytes apart, whose first number is at most `time`; or 0.
static size_t last_before(const void *records, size_t count, size_t stride, double time)
{
    size_t low = 0;
    for (size_t high = count; high - low > 1;) {
        size_t middle = (low + high) / 2;
        double at;
        memcpy(&at, (const char *)records + middle * stride, sizeof at);
        *(at <= time ? &low : &high) = middle;
    }
    return low;
}

sst_pose sst_keyframes_at(const sst_keyframe *keyframes, size_t count, double time)
{
    SST_ASSERT(count > 0);
    size_t i = last_before(keyframes, count, sizeof(sst_keyframe), time);
    const sst_keyframe *key = &keyframes[i];
    if (i + 1 == count || time <= key->time) {
        return key->pose;
    }
    return sst_pose_blend(key->pose, key[1].pose, (time - key->time) / (key[1].time - key->time));
}

sst_pose sst_body_pose_at(const sst_body *body, double time)
{
    if (!body->keyframe_count) {
        return body->pose;
    }
    return sst_keyframes_at(body->keyframes, body->keyframe_count, time);
}

double sst_track_at(sst_track track, double time, double otherwise)
{
    if (!track.count) {
        return otherwise;
    }
    size_t i = last_before(track.pairs, track.count, 2 * sizeof(double), time);
    const double *pair = track.pairs + 2 * i;
    if (i + 1 == track.count || time <= pair[0]) {
        return pair[1];
    }
    return pair[1] + (pair[3] - pair[1]) * (time - pair[0]) / (pair[2] - pair[0]);
}

int *sst_scene_mechanisms(const sst_scene *scene, bool articulated)
{
    int *sets = sst_allocate(scene->body_count, sizeof *sets);
    for (int i = 0; i < (int)scene->body_count; i++) {
        sets[i] = i;
    }

    for (size_t i = 0; i < scene->joint_count; i++) {
        const sst_joint *joint = &scene->joints[i];
        if (joint->enabled && !(articulated && joint->excluded) &&
            sst_motion_of(scene, joint->bodies[0]) == SST_DYNAMIC &&
            sst_motion_of(scene, joint->bodies[1]) == SST_DYNAMIC) {
            sst_sets_join(sets, joint->bodies[0], joint->bodies[1]);
        }
    }

    for (int i = 0; i < (int)scene->body_count; i++) {
        sets[i] = sst_set_of(sets, i);
    }
    return sets;
}
