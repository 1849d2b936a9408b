// The inside of a description. simstage/physics.h has its items.
#pragma once

#include "base/sets.h"
#include "compat/departures.h"
#include "geometry/convex/hull.h"

#define SST_NO_MASS ((sst_mass){.centre = {NAN, NAN, NAN}})

struct sst_physics {
    sst_scene scene;

    // The arrays that `scene` shows as constant. Only the functions below may change their items.
    struct {
        sst_body *bodies;
        sst_mesh *meshes;
        sst_material *materials;
        sst_collider *colliders;
        sst_joint *joints;
        sst_coupling *couplings;
        sst_group *groups;
        sst_filter *filters;
        sst_texture *textures;
        sst_look *looks;
        sst_visual *visuals;
        sst_camera *cameras;
    } own;
    int engines; // How many run it. While any does, it cannot change.

    sst_arena arena;
    sst_map meshes; // By content.
    sst_map cooked; // By mesh and approximation.
    sst_findings own_findings;
    sst_findings *findings;
    const sst_stage *stage; // While it is set, findings point into its files.
};

// Reads a stage, which must outlive the result. NULL after an error has been reported.
sst_physics *sst_physics_borrow(sst_stage *stage, bool visuals);

// The same for a run, with the departures from UsdPhysics of the simulator that it is to imitate.
sst_physics *sst_physics_borrow_to_run(sst_stage *stage, const sst_departures *departures);

// An item, to change while the description is being made. It moves when another is added.
sst_body *sst_physics_edit_body(sst_physics *physics, int body);
sst_collider *sst_physics_edit_collider(sst_physics *physics, int collider);
sst_joint *sst_physics_edit_joint(sst_physics *physics, int joint);

// A new description with a copy of the items of `scene`, which reports as `like` does.
sst_physics *sst_physics_copy_of(const sst_scene *scene, const sst_physics *like);

// As sst_physics_append. The keyframes and tracks of what is added start at `time`.
void sst_physics_join(sst_physics *physics, const sst_physics *other, sst_pose pose, double time);

// Its path, or else its name.
static inline const char *sst_label_text(sst_label label)
{
    return label.path ? label.path : label.name;
}

void sst_physics_report(const sst_physics *physics, sst_label label, const sst_rule *rule,
                        const char *format, ...) SST_PRINTF(4, 5);

static inline sst_motion sst_motion_of(const sst_scene *scene, int body)
{
    return body == SST_NONE ? SST_STATIC : scene->bodies[body].motion;
}

static inline sst_pose sst_pose_of(const sst_scene *scene, int body)
{
    return body == SST_NONE ? SST_NO_MOVE : scene->bodies[body].pose;
}

// The cause, where an item cannot be added; otherwise NULL.
const char *sst_body_fault(const sst_body *body);
const char *sst_mesh_fault(const sst_mesh *mesh);
const char *sst_material_fault(const sst_material *material);
const char *sst_collider_fault(const sst_scene *scene, const sst_collider *collider);
const char *sst_joint_fault(const sst_scene *scene, const sst_joint *joint);
const char *sst_coupling_fault(const sst_scene *scene, const sst_coupling *coupling);
const char *sst_group_fault(const sst_scene *scene, const sst_group *group);
const char *sst_filter_fault(const sst_scene *scene, const sst_filter *filter);
const char *sst_look_fault(const sst_scene *scene, const sst_look *look);
const char *sst_visual_fault(const sst_scene *scene, const sst_visual *visual);
const char *sst_camera_fault(const sst_scene *scene, const sst_camera *camera);

// Where a kinematic body is, and a track's value; both hold still beyond their ends.
sst_pose sst_body_pose_at(const sst_body *body, double time);
sst_pose sst_keyframes_at(const sst_keyframe *keyframes, size_t count, double time);
double sst_track_at(sst_track track, double time, double otherwise);

// What a collider collides as. A mesh is either hulls or a surface; or neither, if it has no area.
typedef struct {
    sst_geometry geometry;
    sst_hulls hulls;
    const sst_mesh *surface;
    const sst_mesh *concave; // Where it is to be decomposed; otherwise NULL.
    sst_solid solid;         // In the geometry's frame.
} sst_cooked;

// A decomposition takes seconds, so a disabled collider has one hull in place of its parts. So has
// any collider's outline, which is enough for its mass and its size.
sst_cooked sst_collider_cook(sst_physics *physics, const sst_collider *collider);
sst_cooked sst_collider_outline(sst_physics *physics, const sst_collider *collider);

// The greatest height, along a direction of the world, of a collider whose body is at `pose`.
double sst_collider_reach(sst_physics *physics, const sst_collider *collider, sst_pose pose,
                          sst_vec3 direction);

// For each body, the least of those that enabled joints between dynamic bodies connect it to.
// Excluded joints count unless `articulated`. Release with free().
int *sst_scene_mechanisms(const sst_scene *scene, bool articulated);
