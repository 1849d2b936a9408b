// A description of a physical scene that belongs to no engine: build one or read it from a stage,
// then write it as USD or MJCF, or simulate it (world.h).
//
// Everything is in metres, kilograms, seconds and radians. Start each struct from its defaults
// function, since fields may be added. Items name each other by index, or by SST_NONE.
#ifndef SIMSTAGE_PHYSICS_H
#define SIMSTAGE_PHYSICS_H

#include "simstage/pose.h"
#include "simstage/stage.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { SST_NONE = -1 };

typedef struct {
    const char *name; // Any text. USD keeps it as the displayName.
    const char *path; // The prim that it was read from; otherwise NULL.
    uint32_t place;   // simstage's own note of the line of URDF or MJCF that it came from, or 0.
} sst_label;

// What to call the item: its path if it has one, and otherwise its name.
static inline const char *sst_label_text(sst_label label)
{
    return label.path ? label.path : label.name;
}

// Zero leaves a value to be worked out from the colliders; for `centre`, NaN does.
typedef struct {
    double mass, density;
    sst_vec3 centre, inertia;
    sst_quat axes;
} sst_mass;

typedef struct {
    double time;
    sst_pose pose;
} sst_keyframe;

typedef enum { SST_DYNAMIC, SST_KINEMATIC, SST_STATIC } sst_motion;

typedef struct {
    sst_label label;
    sst_motion motion;
    sst_pose pose;
    sst_vec3 velocity, angular_velocity; // Of the centre of mass, in world axes.
    sst_mass mass;
    double linear_damping, angular_damping; // Per second.
    double gravity_scale;
    bool asleep;
    bool articulation;             // It is the root of one, which all that is jointed to it joins.
    bool self_collision;           // Of that articulation.
    const sst_keyframe *keyframes; // What a kinematic body follows, in order of time.
    size_t keyframe_count;
    double max_speed, max_spin; // Of its centre of mass, and about that centre.
    unsigned locked; // Bit i keeps it from moving in freedom i, such as SST_ROT_X, of the world.

    // A conveyor: its surface moves like this while the body does not. The spin is about the body's
    // origin. Both are in the body's axes, unless `surface_in_world` is set.
    sst_vec3 surface_velocity, surface_spin;
    bool surface_in_world;

    // Joints that are stacked between two bodies form a chain, through bodies that weigh next to
    // nothing. Each of those names here the body that the chain carries; all others, SST_NONE.
    int carries;
} sst_body;

typedef struct {
    const sst_vec3 *points;
    size_t point_count;
    const uint32_t *corners; // Three points for each triangle, anticlockwise from outside.
    size_t triangle_count;
    const sst_vec3 *normals; // One for each corner, or NULL.
    const double *uvs;       // Two for each corner, or NULL.
} sst_mesh;

typedef enum {
    SST_BOX,
    SST_SPHERE,
    SST_CAPSULE,
    SST_CYLINDER,
    SST_CONE,
    SST_PLANE,
    SST_MESH
} sst_form;

// Round shapes lie along z, and a plane faces z. A plane collides as if it had no edges.
typedef struct {
    sst_form form;
    int body;      // SST_NONE: the world.
    sst_pose pose; // In the body.
    sst_vec3 half; // Half the size; a capsule's z leaves out its caps. Only a sphere may be oval.
    int mesh;
} sst_geometry;

typedef enum {
    SST_TRIANGLES,
    SST_CONVEX_HULL,
    SST_DECOMPOSITION,
    SST_BOUNDING_SPHERE,
    SST_BOUNDING_BOX,
    SST_SIMPLIFIED,
    SST_DISTANCE_FIELD
} sst_approximation;

typedef struct {
    sst_label label;
    sst_geometry geometry;
    sst_approximation approximation; // Of a mesh.
    sst_mass mass;
    int material;
    bool enabled;
    bool trigger;        // It reports what enters and leaves it, and stops nothing.
    bool reported;       // It reports what touches it.
    double patch_radius; // Of its contacts: friction resists twisting as if it acted so far out.

    // Its mass lies in a wall of this thickness. With no thickness, a density is for each m².
    bool shell;
    double shell_thickness;

    // MuJoCo's rules for contacts, which hold where either collider has a dimension. The dimension
    // is 1 without friction, 3 with it, 4 against twisting too, and 6 against rolling too. The
    // collider of higher priority decides; between equals, the greater of each value does.
    int contact_dimension, priority;
} sst_collider;

// Where two materials differ, the later rule in this list is used.
typedef enum { SST_AVERAGE, SST_MINIMUM, SST_PRODUCT, SST_MAXIMUM } sst_combine;

typedef struct {
    sst_label label;
    double static_friction, dynamic_friction, restitution, density;
    sst_combine friction_rule, restitution_rule;

    // Lengths: the greatest torque about a contact's normal, and across it, over the normal force.
    double torsional_friction, rolling_friction;
} sst_material;

typedef struct {
    const double *pairs; // A time and a value, in order of time.
    size_t count;
} sst_track;

// force = stiffness (position - x) + damping (velocity - dx/dt) + effort, up to max_force.
typedef struct {
    bool enabled;
    bool acceleration; // The gains are for each unit of the inertia that it moves.
    double stiffness, damping, max_force, position, velocity;
    double effort;                   // USD has no form for it.
    sst_track positions, velocities; // Targets that change.

    // A motor's envelope, in which zeros bound nothing:
    //   |force| <= max_force - resistance |dx/dt|,   |dx/dt| <= no_load_speed - droop |force|
    double resistance, no_load_speed, droop;
} sst_drive;

// One way in which the second frame of a joint can move in the first.
typedef struct {
    double low, high; // Infinite where free; low above high locks it at zero.
    sst_drive drive;
    double armature, damping, friction, max_speed;
    double position, velocity; // At the start. NaN: as the bodies have it.

    // Friction at rest is the greater of `friction` and `static_friction`. Both grow by these
    // shares of the force and of the torque that the joint transmits.
    double static_friction, friction_per_force, friction_per_torque;

    double stiffness, rest; // A spring: force = stiffness (rest - x).
    bool per_inertia; // `stiffness` and `damping` are for each unit of the inertia that moves.
    double limit_stiffness, limit_damping; // Beyond a limit. With infinite stiffness it is hard.
    double actuator_range[2];              // Of the force of all its actuators together.
} sst_freedom;

enum { SST_TRANS_X = 0, SST_ROT_X = 3, SST_DISTANCE = 6, SST_FREEDOMS = 7 };

typedef enum {
    SST_FIXED_JOINT,
    SST_REVOLUTE_JOINT,  // Moves in freedoms[SST_ROT_X + axis].
    SST_PRISMATIC_JOINT, // Moves in freedoms[SST_TRANS_X + axis].
    SST_SPHERICAL_JOINT,
    SST_DISTANCE_JOINT, // Moves in freedoms[SST_DISTANCE].
    SST_GENERIC_JOINT
} sst_joint_type;

typedef struct {
    sst_label label;
    sst_joint_type type;
    int axis;           // 0, 1 or 2.
    int bodies[2];      // SST_NONE: the world.
    sst_pose frames[2]; // In each body.
    sst_freedom freedoms[SST_FREEDOMS];
    double cone[2]; // How far a spherical joint's axis may lean to the next axis, and to the last.
    double break_force, break_torque;
    bool enabled, collide, excluded; // The last: from the articulation, so a loop is cut here.
} sst_joint;

// The index of the one freedom that a joint has, as a hinge does; SST_NONE for any other joint.
int sst_joint_freedom(const sst_joint *joint);

// Of one freedom each of two joints, with y for x[1]:
//   x[0] + offset + gearing y + higher[0] y² + higher[1] y³ + higher[2] y⁴ = 0
typedef struct {
    sst_label label;
    int joints[2];
    double gearing, offset;
    bool meshed;               // Like gears: it holds from wherever they start, and has no offset.
    double stiffness, damping; // Unless both are zero, it is a spring.
    bool per_inertia;          // Those two are for each unit of the inertia that the spring moves.
    int freedoms[2];           // Of a joint that has several; otherwise not used.
    double higher[3];
} sst_coupling;

// The freedom that a coupling acts on, of its first or second joint.
int sst_coupling_freedom(const sst_coupling *coupling, const sst_joint *joints, int side);

// A named frame on a body. It has no mass, and collides with nothing.
typedef struct {
    sst_label label;
    int body;
    sst_pose pose;
} sst_site;

// A joint with one freedom adds gearing x to a tendon's length, and takes `lever` times its force.
// The two are equal in a tendon that keeps energy.
typedef struct {
    int joint;
    double gearing, lever;
} sst_tendon_joint;

// A site adds `gearing` times its distance from the site before it. Zero starts another branch.
typedef struct {
    int site;
    double gearing;
} sst_tendon_site;

// A length that is `offset` plus a sum over joints, or over sites. A positive force lengthens it.
typedef struct {
    sst_label label;
    const sst_tendon_joint *joints;
    const sst_tendon_site *sites;
    size_t joint_count, site_count;
    double offset;
    double stiffness,
        rest[2]; // A spring, slack between the two lengths. NaN: the length at the start.
    double damping, friction, armature;
    double low, high, limit_stiffness; // As a freedom's.
    double actuator_range[2];
    bool enabled;
} sst_tendon;

// How an actuator's activation a follows its control u: a = u; da/dt = u; da/dt = (u - a) / lag.
typedef enum { SST_DIRECT, SST_INTEGRATOR, SST_FILTER } sst_activation;

// What a program gives an actuator.
typedef struct {
    double control;
    double velocity, effort; // A target for the rate, and a force that is fed forward.
} sst_actuator_input;

// It acts on one of: a joint with one freedom, a tendon, or a site. Its length l is offset + gear
// x, where x is the joint's position or the tendon's length, and the joint or tendon gets gear
// times
//
//   force = (gain[0] + gain[1] l + gain[2] dl/dt) a + bias[0] + bias[1] l + bias[2] (dl/dt -
//   velocity)
//           + integral_gain ∫ (a - l) dt + effort.
//
// A site gets that force times `site_force` and `site_torque`, in its own axes; l is then zero.
typedef struct {
    sst_label label;
    int joint, tendon, site; // Two are SST_NONE.
    double gear, offset;
    sst_vec3 site_force, site_torque;
    double gain[3], bias[3];
    double integral_gain, integral_limit; // The limit is on the integral's magnitude.
    sst_activation activation;
    double lag, delay; // Seconds. An input takes effect after the delay.
    double control_range[2], activation_range[2], force_range[2];

    // A DC motor, unless zero: the force is within stall_force (±1 - (dl/dt) / no_load_speed).
    double stall_force, no_load_speed;
    sst_track force_limits; // The greatest magnitude of the force, with l in place of time.

    sst_actuator_input input; // At the start, as are the next two.
    double start_activation, start_integral;
    bool enabled;
} sst_actuator;

typedef struct {
    int joint, freedom;
    double position, velocity;
} sst_joint_setting;

typedef struct {
    int body;
    sst_pose pose;
    sst_vec3 velocity, angular_velocity; // Of its origin, in world axes.
} sst_body_setting;

typedef struct {
    int actuator;
    double control, activation;
} sst_actuator_setting;

// A named state to start from, such as "home". MuJoCo calls it a keyframe.
typedef struct {
    sst_label label;
    const sst_joint_setting *joints;
    const sst_body_setting *bodies; // Those that are free or kinematic.
    const sst_actuator_setting *actuators;
    size_t joint_count, body_count, actuator_count;
} sst_named_state;

typedef struct {
    sst_label label;
    const int *colliders, *filtered; // Its members; and the groups that they pass through,
    size_t collider_count, filtered_count;
    bool inverted; // or with this, the only groups that they meet.
} sst_group;

// Two things that pass through each other. Each is a collider, or if that is SST_NONE a body.
typedef struct {
    int bodies[2], colliders[2];
} sst_filter;

// The bytes of an image file; the name ends as that file's does.
typedef struct {
    sst_label label;
    const void *bytes;
    size_t size;
} sst_texture;

typedef enum {
    SST_COLOUR_MAP,
    SST_EMISSION_MAP,
    SST_NORMAL_MAP,
    SST_ROUGHNESS_MAP,
    SST_METALLIC_MAP,
    SST_OCCLUSION_MAP,
    SST_OPACITY_MAP,
    SST_MAPS
} sst_map_kind;

// A UsdPreviewSurface. Colours are linear. A map replaces its value.
typedef struct {
    sst_label label;
    sst_vec3 colour, emission;
    double roughness, metallic, opacity;
    int maps[SST_MAPS];      // Textures.
    char channels[SST_MAPS]; // Of a map that gives one number: 'r', 'g', 'b' or 'a'.
} sst_look;

typedef struct {
    sst_label label;
    sst_geometry geometry;
    int look;
    bool visible, double_sided;
} sst_visual;

// It looks down its -z, with y up.
typedef struct {
    sst_label label;
    int body;
    sst_pose pose;
    bool orthographic;
    double width, height; // Of the view: at a distance of 1, unless it is orthographic.
    double nearest, farthest;
} sst_camera;

// A sphere that shines, or a sun. A sun, and a sphere with a cone, shine down their -z.
typedef struct {
    sst_label label;
    int body;
    sst_pose pose;
    bool distant;
    sst_vec3 strength; // Linear colour: the irradiance that it gives at a distance of 1.
    double radius;     // Of a sphere.
    double cone;       // Half the angle within which a sphere shines; π for all round.
    bool shadows;
} sst_light_source;

// All that a description holds.
typedef struct {
    sst_vec3 gravity;
    int up; // 1 for y, 2 for z.
    // clang-format off
    const sst_body *bodies;         size_t body_count;
    const sst_mesh *meshes;         size_t mesh_count;
    const sst_material *materials;  size_t material_count;
    const sst_collider *colliders;  size_t collider_count;
    const sst_joint *joints;        size_t joint_count;
    const sst_coupling *couplings;  size_t coupling_count;
    const sst_group *groups;        size_t group_count;
    const sst_filter *filters;      size_t filter_count;
    const sst_texture *textures;    size_t texture_count;
    const sst_look *looks;          size_t look_count;
    const sst_visual *visuals;      size_t visual_count;
    const sst_camera *cameras;      size_t camera_count;
    const sst_site *sites;          size_t site_count;
    const sst_tendon *tendons;      size_t tendon_count;
    const sst_actuator *actuators;  size_t actuator_count;
    const sst_named_state *states;  size_t state_count;
    const sst_light_source *lights; size_t light_count;
    // clang-format on
    const char *name; // Of a robot or another single asset; NULL for a scene.
} sst_scene;

sst_body sst_body_defaults(void);
sst_material sst_material_defaults(void);
sst_collider sst_collider_defaults(void);
sst_joint sst_joint_defaults(sst_joint_type type, int axis); // Locks what that type locks.
sst_tendon sst_tendon_defaults(void);
sst_actuator sst_actuator_defaults(void); // A motor, whose force is its control.
sst_look sst_look_defaults(void);
sst_visual sst_visual_defaults(void);
sst_camera sst_camera_defaults(void);

// Use a description from one thread at a time.
typedef struct sst_physics sst_physics;

// An empty one, with the Earth's gravity down the `up` axis. The sink hears of every later call.
sst_physics *sst_physics_create(int up, sst_sink sink);
sst_physics *sst_physics_clone(const sst_physics *physics);
void sst_physics_destroy(sst_physics *physics); // Accepts NULL.

// Reads a stage, which may then be closed. *physics is NULL unless the result is SST_OK.
sst_status sst_physics_read(sst_stage *stage, sst_physics **physics);

// Every attribute of the schemas of PhysX, Newton and MuJoCo, and what reading a stage makes of it,
// as Markdown. The caller releases the text with free().
char *sst_physics_vendor_table(void);

// Its arrays move when something is added.
const sst_scene *sst_physics_scene(const sst_physics *physics);

// Each copies the item and all that it points to, and returns its index. One that is impossible,
// or names what is not there yet, is refused with a finding and SST_NONE; groups may name later
// ones.
int sst_physics_add_body(sst_physics *physics, const sst_body *body);
int sst_physics_add_mesh(sst_physics *physics, const sst_mesh *mesh);
int sst_physics_add_material(sst_physics *physics, const sst_material *material);
int sst_physics_add_collider(sst_physics *physics, const sst_collider *collider);
int sst_physics_add_joint(sst_physics *physics, const sst_joint *joint);
int sst_physics_add_coupling(sst_physics *physics, const sst_coupling *coupling);
int sst_physics_add_site(sst_physics *physics, const sst_site *site);
int sst_physics_add_tendon(sst_physics *physics, const sst_tendon *tendon);
int sst_physics_add_actuator(sst_physics *physics, const sst_actuator *actuator);
int sst_physics_add_state(sst_physics *physics, const sst_named_state *state);
int sst_physics_add_group(sst_physics *physics, const sst_group *group);
int sst_physics_add_filter(sst_physics *physics, const sst_filter *filter);
int sst_physics_add_texture(sst_physics *physics, const sst_texture *texture);
int sst_physics_add_look(sst_physics *physics, const sst_look *look);
int sst_physics_add_visual(sst_physics *physics, const sst_visual *visual);
int sst_physics_add_camera(sst_physics *physics, const sst_camera *camera);
int sst_physics_add_light(sst_physics *physics, const sst_light_source *light);
void sst_physics_set_gravity(sst_physics *physics, sst_vec3 gravity);

// In USD, a description with a name is a component of that name, and any other is /World.
void sst_physics_set_name(sst_physics *physics, const char *name);

// Adds all of `other`, moved by `pose`, after what is there.
void sst_physics_append(sst_physics *physics, const sst_physics *other, sst_pose pose);

// Makes the named state at `index` the start: of joints, the bodies that they carry, and actuators.
void sst_physics_start_from(sst_physics *physics, int index);

// Fills in, for each body, all that UsdPhysics' rules make of its mass. Moments are ascending.
void sst_physics_masses(sst_physics *physics, sst_mass *masses);

// The extension chooses the format: .usda, .usdc, .usdz, .urdf, or .xml for MJCF. The file appears
// whole or not at all. What USD has no form for is refused by name; what URDF or MJCF has none for
// is a warning. MJCF is written only if MuJoCo loads it and finds it stable. The textures of a
// .usda or .usdc go into the folder "textures" beside it, and replace nothing. The meshes and
// textures of a URDF go likewise into "meshes".
sst_status sst_physics_save(sst_physics *physics, const char *file);

// The same for a stage's own description. It refuses to replace a file that the stage depends on.
sst_status sst_stage_export_physics(sst_stage *stage, const char *output);

// sst_physics_save into memory, which the caller releases with free(). Only .usdz can hold
// textures.
sst_status sst_physics_encode(sst_physics *physics, const char *extension, void **bytes,
                              size_t *size);

#ifdef __cplusplus
}
#endif
#endif
