// MJCF: warnings about the fields of a description that nothing in the model stands for.
#include "physics/mjcf/plan.h"

// No simulation comes near a greater limit, and engines use such numbers to mean that there is
// none.
#define BOUNDLESS_SPEED 1e4 // m/s or rad/s

void sst_mjcf_warn(const sst_mjcf *mjcf, sst_label label, const char *what)
{
    sst_physics_report(mjcf->physics, label, &sst_rule_no_mjcf_form, "MJCF cannot hold %s", what);
}

// Something that importers give to every body or joint, and that is therefore said once.
typedef struct {
    const char *what;
    sst_label first;
    size_t count;
} common_loss;

static void count_loss(common_loss *loss, sst_label label, bool applies)
{
    if (applies && loss->count++ == 0) {
        loss->first = label;
    }
}

static void report_once(const sst_mjcf *mjcf, const common_loss *loss)
{
    if (loss->count == 1) {
        sst_mjcf_warn(mjcf, loss->first, loss->what);
    } else if (loss->count > 1) {
        sst_physics_report(mjcf->physics, loss->first, &sst_rule_no_mjcf_form,
                           "MJCF cannot hold %s, here and on %zu more", loss->what,
                           loss->count - 1);
    }
}

static void report_bodies(const sst_mjcf *mjcf)
{
    common_loss speeds = {.what = "a body's greatest speed or spin"};
    common_loss damping = {.what = "a body's own damping"};
    for (size_t i = 0; i < mjcf->scene->body_count; i++) {
        const sst_body *body = &mjcf->scene->bodies[i];
        if (body->keyframe_count > 1) {
            sst_mjcf_warn(mjcf, body->label, "a body's animation; it is written as a mocap body");
        }
        if (body->motion != SST_DYNAMIC || !mjcf->elements[i].exists) {
            continue;
        }

        count_loss(&speeds, body->label,
                   sst_least(body->max_speed, body->max_spin) < BOUNDLESS_SPEED);
        count_loss(&damping, body->label, body->linear_damping + body->angular_damping > 0);
        if (body->asleep) {
            sst_mjcf_warn(mjcf, body->label, "a body that starts asleep");
        }
        if (body->locked && mjcf->elements[i].joint != SST_NONE) {
            sst_mjcf_warn(mjcf, body->label, "locked axes on a body that hangs by a joint");
        }
        if (body->surface_in_world &&
            sst_length(body->surface_velocity) + sst_length(body->surface_spin) > 0) {
            sst_mjcf_warn(mjcf, body->label,
                          "a surface velocity in the world's axes; it turns with the body");
        }
    }
    report_once(mjcf, &speeds);
    report_once(mjcf, &damping);
}

static void report_joints(const sst_mjcf *mjcf)
{
    common_loss speeds = {.what = "a joint's greatest speed"};
    common_loss loaded = {.what = "a joint's friction that grows with its load"};
    for (size_t i = 0; i < mjcf->scene->joint_count; i++) {
        const sst_joint *joint = &mjcf->scene->joints[i];
        if (!mjcf->assembly.joints[i].active) {
            continue;
        }

        bool has_speed = false;
        bool has_loaded = false;
        for (const sst_freedom *it = joint->freedoms; it < joint->freedoms + SST_FREEDOMS; it++) {
            if (sst_is_locked(it)) {
                continue;
            }
            has_speed |= it->max_speed < BOUNDLESS_SPEED;
            has_loaded |= it->friction_per_force + it->friction_per_torque > 0;
            if (it->static_friction > it->friction) {
                sst_mjcf_warn(mjcf, joint->label, "a joint's greater friction at rest");
            }
        }

        count_loss(&speeds, joint->label, has_speed);
        count_loss(&loaded, joint->label, has_loaded);
        if (sst_is_breakable(joint)) {
            sst_mjcf_warn(mjcf, joint->label, "a breaking load");
        }
        if (mjcf->elements[sst_mjcf_twin_of(mjcf->scene, (int)i)].exists) {
            sst_physics_report(mjcf->physics, joint->label, &sst_rule_mjcf_changed,
                               "MuJoCo has joints only in a tree, so this one moves a twin of its "
                               "body, which shares that body's mass and is welded to it");
        }
    }
    report_once(mjcf, &speeds);
    report_once(mjcf, &loaded);
}

// A collider with a contact dimension combines frictions by MuJoCo's rule already.
static void report_colliders(const sst_mjcf *mjcf)
{
    const sst_scene *scene = mjcf->scene;
    common_loss reports = {.what = "contact reports"};
    const sst_collider *first = NULL;
    bool differs = false;
    for (size_t i = 0; i < scene->collider_count; i++) {
        const sst_collider *collider = &scene->colliders[i];
        if (collider->trigger) {
            sst_mjcf_warn(mjcf, collider->label, "a trigger, which is left out");
        }
        if (!collider->enabled || collider->trigger) {
            continue;
        }

        sst_material material = sst_mjcf_material_of(scene, collider);
        count_loss(&reports, collider->label, collider->reported);
        if (material.restitution > 0) {
            sst_mjcf_warn(mjcf, material.label, "restitution");
        }
        if (material.static_friction > material.dynamic_friction) {
            sst_mjcf_warn(mjcf, material.label, "static friction apart from dynamic friction");
        }
        if (collider->contact_dimension) {
            continue;
        }

        if (material.friction_rule == SST_PRODUCT) {
            sst_mjcf_warn(mjcf, material.label,
                          "frictions that multiply: MuJoCo takes the greater");
        }
        first = first ? first : collider;
        if (!differs &&
            material.dynamic_friction != sst_mjcf_material_of(scene, first).dynamic_friction) {
            differs = true;
            sst_mjcf_warn(mjcf, collider->label,
                          "the rule for combining frictions: MuJoCo takes the greater");
        }
    }
    report_once(mjcf, &reports);
}

// The back of a closed mesh is never seen.
static void report_backs(const sst_mjcf *mjcf)
{
    const sst_scene *scene = mjcf->scene;
    common_loss backs = {.what = "the back of an open mesh that has two sides"};
    sst_map tested = {0};
    for (size_t i = 0; i < scene->visual_count; i++) {
        const sst_visual *visual = &scene->visuals[i];
        if (visual->visible && visual->double_sided && visual->geometry.form == SST_MESH &&
            sst_map_add(&tested, 1, (uint64_t)visual->geometry.mesh)) {
            sst_arena arena = {0};
            sst_mesh welded = sst_mesh_welded(&scene->meshes[visual->geometry.mesh], &arena);
            count_loss(&backs, visual->label, !sst_mesh_is_closed(&welded));
            sst_arena_free(&arena);
        }
    }
    report_once(mjcf, &backs);
    sst_map_free(&tested);
}

static void report_looks(const sst_mjcf *mjcf)
{
    const sst_scene *scene = mjcf->scene;
    sst_look defaults = sst_look_defaults();
    common_loss finishes = {
        .what = "a look's emission, roughness or metal; only its colour is written"};
    for (size_t i = 0; i < scene->look_count; i++) {
        const sst_look *look = &scene->looks[i];
        count_loss(&finishes, look->label,
                   sst_largest(look->emission) > 0 || look->metallic != defaults.metallic ||
                       look->roughness != defaults.roughness);
    }
    report_once(mjcf, &finishes);

    for (size_t i = 0; i < scene->texture_count; i++) {
        sst_mjcf_warn(mjcf, scene->textures[i].label, "a texture inside its one file");
    }
    for (size_t i = 0; i < scene->camera_count; i++) {
        sst_mjcf_warn(mjcf, scene->cameras[i].label,
                      "a camera's width and clipping range; only its height is written");
    }
}

void sst_mjcf_report_losses(const sst_mjcf *mjcf)
{
    report_bodies(mjcf);
    report_joints(mjcf);
    report_colliders(mjcf);
    report_backs(mjcf);
    report_looks(mjcf);
}
