// Making a description, and adding items to it.
#include "physics/physics.h"

#include "physics/rules.h"

// Arrays double whenever their count reaches a power of two.
static void *with_room(const sst_physics *physics, void *items, size_t count, size_t size)
{
    SST_ASSERT(!physics->engines);
    if (count & (count - 1)) {
        return items;
    }
    return sst_reallocate(items, SST_MAX(2 * count, 1), size);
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
    physics->cooking = sst_allocate(1, sizeof *physics->cooking);
    physics->cooking->users = 1;
    physics->findings = &physics->own_findings;
    sst_findings_init(physics->findings, sink);
    return physics;
}

static void release_cooking(sst_cooking *cooking)
{
    if (--cooking->users == 0) {
        sst_map_free(&cooking->cooked);
        sst_map_free(&cooking->derived);
        sst_arena_free(&cooking->arena);
        free(cooking);
    }
}

void sst_physics_share_cooking(sst_physics *physics, const sst_physics *other)
{
    other->cooking->users++;
    release_cooking(physics->cooking);
    physics->cooking = other->cooking;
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
                      physics->own.looks,     physics->own.visuals, physics->own.cameras,
                      physics->own.sites,     physics->own.tendons, physics->own.actuators,
                      physics->own.states,    physics->own.lights};
    for (size_t i = 0; i < SST_COUNT(arrays); i++) {
        free(arrays[i]);
    }

    sst_findings_free(&physics->own_findings);
    sst_map_free(&physics->meshes);
    free(physics->mesh_hashes.items);
    release_cooking(physics->cooking);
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

sst_tendon *sst_physics_edit_tendon(sst_physics *physics, int tendon)
{
    SST_ASSERT(!physics->engines && (size_t)tendon < physics->scene.tendon_count);
    return &physics->own.tendons[tendon];
}

sst_actuator *sst_physics_edit_actuator(sst_physics *physics, int actuator)
{
    SST_ASSERT(!physics->engines && (size_t)actuator < physics->scene.actuator_count);
    return &physics->own.actuators[actuator];
}

sst_named_state *sst_physics_edit_state(sst_physics *physics, int state)
{
    SST_ASSERT(!physics->engines && (size_t)state < physics->scene.state_count);
    return &physics->own.states[state];
}

// The place of an item in an imported file, or of its prim; else the stage's root layer; else
// nowhere.
static sst_location location_of(const sst_physics *physics, sst_label label)
{
    const sst_stage *stage = physics->stage;
    if (physics->imported) {
        return sst_layer_at(physics->imported, label.place);
    }
    if (!stage) {
        return (sst_location){0};
    }

    const sst_path *path =
        label.path ? sst_path_parse(stage->context, label.path, &sst_root_path) : NULL;
    const sst_prim *prim = path ? sst_stage_prim(stage, path) : NULL;
    return prim ? sst_prim_location(prim, NULL) : sst_layer_at(stage->root_layer, 0);
}

void sst_physics_report(const sst_physics *physics, sst_label label, const sst_rule *rule,
                        const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    sst_vreport(physics->findings, rule, location_of(physics, label), sst_label_text(label), format,
                arguments);
    va_end(arguments);
}

// A copy that the description owns; NULL for an empty array.
static const void *keep(sst_physics *physics, const void *items, size_t count, size_t size)
{
    return items && count ? sst_arena_copy(&physics->arena, items, count * size) : NULL;
}

// Reports the fault and returns false, if there is one. Otherwise copies the label's text into the
// description. A label with no name is named for its kind.
static bool admit(sst_physics *physics, const char *kind, sst_label *label, const char *fault)
{
    if (!label->name) {
        label->name = kind;
    }

    if (fault) {
        sst_physics_report(physics, *label, &sst_rule_physics_refused, "the %s is refused: %s",
                           kind, fault);
        if (!physics->stage && !physics->imported) {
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

void sst_physics_set_name(sst_physics *physics, const char *name)
{
    physics->scene.name = name ? keep(physics, name, strlen(name) + 1, 1) : NULL;
}

int sst_physics_add_body(sst_physics *physics, const sst_body *body)
{
    sst_body copy = *body;
    if (!admit(physics, "body", &copy.label, sst_body_fault(body))) {
        return SST_NONE;
    }

    copy.pose.orientation = sst_quat_unit(copy.pose.orientation);
    copy.keyframes = keep(physics, copy.keyframes, copy.keyframe_count, sizeof *copy.keyframes);
    return STORE(physics, bodies, body_count, copy);
}

static bool same_bytes(const void *a, const void *b, size_t size)
{
    if (!size || a == b) {
        return true;
    }
    return a && b && memcmp(a, b, size) == 0;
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

// A mesh that equals an earlier one gets the earlier one's index.
int sst_physics_add_mesh(sst_physics *physics, const sst_mesh *mesh)
{
    if (!admit(physics, "mesh", &(sst_label){0}, sst_mesh_fault(mesh))) {
        return SST_NONE;
    }

    uint64_t hash = sst_mesh_hash(mesh) | 1;
    sst_word *known =
        sst_map_at(&physics->meshes, hash, 2U * (mesh->normals != NULL) + (mesh->uvs != NULL));
    if (known->number && same_mesh(mesh, &physics->scene.meshes[known->number - 1])) {
        return (int)known->number - 1;
    }

    known->number = physics->scene.mesh_count + 1;
    SST_PUSH(&physics->mesh_hashes, hash);
    sst_mesh copy = *mesh;
    copy.points = keep(physics, copy.points, copy.point_count, sizeof *copy.points);
    copy.corners = keep(physics, copy.corners, 3 * copy.triangle_count, sizeof *copy.corners);
    copy.normals = keep(physics, copy.normals, 3 * copy.triangle_count, sizeof *copy.normals);
    copy.uvs = keep(physics, copy.uvs, 6 * copy.triangle_count, sizeof *copy.uvs);
    return STORE(physics, meshes, mesh_count, copy);
}

int sst_physics_add_material(sst_physics *physics, const sst_material *material)
{
    sst_material copy = *material;
    if (!admit(physics, "material", &copy.label, sst_material_fault(material))) {
        return SST_NONE;
    }
    return STORE(physics, materials, material_count, copy);
}

int sst_physics_add_collider(sst_physics *physics, const sst_collider *collider)
{
    sst_collider copy = *collider;
    copy.geometry.pose.orientation = sst_quat_unit(copy.geometry.pose.orientation);
    if (!admit(physics, "collider", &copy.label, sst_collider_fault(&physics->scene, collider))) {
        return SST_NONE;
    }
    return STORE(physics, colliders, collider_count, copy);
}

static void keep_track(sst_physics *physics, sst_track *track)
{
    track->pairs = keep(physics, track->pairs, 2 * track->count, sizeof *track->pairs);
}

int sst_physics_add_joint(sst_physics *physics, const sst_joint *joint)
{
    sst_joint copy = *joint;
    if (!admit(physics, "joint", &copy.label, sst_joint_fault(&physics->scene, joint))) {
        return SST_NONE;
    }

    for (int i = 0; i < 2; i++) {
        copy.frames[i].orientation = sst_quat_unit(copy.frames[i].orientation);
    }
    for (int i = 0; i < SST_FREEDOMS; i++) {
        keep_track(physics, &copy.freedoms[i].drive.positions);
        keep_track(physics, &copy.freedoms[i].drive.velocities);
    }
    return STORE(physics, joints, joint_count, copy);
}

int sst_physics_add_coupling(sst_physics *physics, const sst_coupling *coupling)
{
    sst_coupling copy = *coupling;
    if (!admit(physics, "coupling", &copy.label, sst_coupling_fault(&physics->scene, coupling))) {
        return SST_NONE;
    }
    return STORE(physics, couplings, coupling_count, copy);
}

int sst_physics_add_site(sst_physics *physics, const sst_site *site)
{
    sst_site copy = *site;
    if (!admit(physics, "site", &copy.label, sst_site_fault(&physics->scene, site))) {
        return SST_NONE;
    }

    copy.pose.orientation = sst_quat_unit(copy.pose.orientation);
    return STORE(physics, sites, site_count, copy);
}

int sst_physics_add_tendon(sst_physics *physics, const sst_tendon *tendon)
{
    sst_tendon copy = *tendon;
    if (!admit(physics, "tendon", &copy.label, sst_tendon_fault(&physics->scene, tendon))) {
        return SST_NONE;
    }

    copy.joints = keep(physics, copy.joints, copy.joint_count, sizeof *copy.joints);
    copy.sites = keep(physics, copy.sites, copy.site_count, sizeof *copy.sites);
    return STORE(physics, tendons, tendon_count, copy);
}

int sst_physics_add_actuator(sst_physics *physics, const sst_actuator *actuator)
{
    sst_actuator copy = *actuator;
    if (!admit(physics, "actuator", &copy.label, sst_actuator_fault(&physics->scene, actuator))) {
        return SST_NONE;
    }

    keep_track(physics, &copy.force_limits);
    return STORE(physics, actuators, actuator_count, copy);
}

int sst_physics_add_state(sst_physics *physics, const sst_named_state *state)
{
    sst_named_state copy = *state;
    if (!admit(physics, "state", &copy.label, sst_state_fault(&physics->scene, state))) {
        return SST_NONE;
    }

    copy.joints = keep(physics, copy.joints, copy.joint_count, sizeof *copy.joints);
    copy.bodies = keep(physics, copy.bodies, copy.body_count, sizeof *copy.bodies);
    copy.actuators = keep(physics, copy.actuators, copy.actuator_count, sizeof *copy.actuators);
    return STORE(physics, states, state_count, copy);
}

int sst_physics_add_group(sst_physics *physics, const sst_group *group)
{
    sst_group copy = *group;
    if (!admit(physics, "group", &copy.label, sst_group_fault(&physics->scene, group))) {
        return SST_NONE;
    }

    copy.colliders = keep(physics, copy.colliders, copy.collider_count, sizeof *copy.colliders);
    copy.filtered = keep(physics, copy.filtered, copy.filtered_count, sizeof *copy.filtered);
    return STORE(physics, groups, group_count, copy);
}

int sst_physics_add_filter(sst_physics *physics, const sst_filter *filter)
{
    sst_filter copy = *filter;
    for (int i = 0; i < 2; i++) {
        if (copy.colliders[i] != SST_NONE) {
            copy.bodies[i] = SST_NONE;
        }
    }

    if (!admit(physics, "filter", &(sst_label){0}, sst_filter_fault(&physics->scene, filter))) {
        return SST_NONE;
    }
    return STORE(physics, filters, filter_count, copy);
}

int sst_physics_add_texture(sst_physics *physics, const sst_texture *texture)
{
    sst_texture copy = *texture;
    if (!admit(physics, "texture", &copy.label, copy.bytes && copy.size ? NULL : "it is empty")) {
        return SST_NONE;
    }

    copy.bytes = keep(physics, copy.bytes, copy.size, 1);
    return STORE(physics, textures, texture_count, copy);
}

int sst_physics_add_look(sst_physics *physics, const sst_look *look)
{
    sst_look copy = *look;
    if (!admit(physics, "look", &copy.label, sst_look_fault(&physics->scene, look))) {
        return SST_NONE;
    }
    return STORE(physics, looks, look_count, copy);
}

int sst_physics_add_visual(sst_physics *physics, const sst_visual *visual)
{
    sst_visual copy = *visual;
    if (!admit(physics, "visual", &copy.label, sst_visual_fault(&physics->scene, visual))) {
        return SST_NONE;
    }
    return STORE(physics, visuals, visual_count, copy);
}

int sst_physics_add_camera(sst_physics *physics, const sst_camera *camera)
{
    sst_camera copy = *camera;
    if (!admit(physics, "camera", &copy.label, sst_camera_fault(&physics->scene, camera))) {
        return SST_NONE;
    }
    return STORE(physics, cameras, camera_count, copy);
}

int sst_physics_add_light(sst_physics *physics, const sst_light_source *light)
{
    sst_light_source copy = *light;
    if (!admit(physics, "light", &copy.label, sst_light_fault(&physics->scene, light))) {
        return SST_NONE;
    }
    return STORE(physics, lights, light_count, copy);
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
