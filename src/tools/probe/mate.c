// Trials of connectors: a plug on a straight guide is pushed into a receptacle that is held.
#include "geometry/transform.h"
#include "tools/probe/bench.h"

#define FORCE 5.0      // N
#define TORQUE 0.05    // N m
#define SPEED 0.1      // m/s
#define SPIN 10.0      // rad/s
#define APPROACH 0.001 // m
#define PATIENCE 0.01  // s: how long a plug is pressed before it counts as stopped.

enum { SLIDE = SST_TRANS_X + 2, TURN = SST_ROT_X + 2 };

// A MateFrame, and the description that holds its body.
typedef struct {
    const sst_prim *frame;
    const sst_physics *physics;
} half;

typedef struct {
    half plug, receptacle;
    double depth;
    const char *name; // Such as "usb_c, panel".
} pair;

typedef void pair_trial(sst_bench *bench, const pair *it);

static const char *text_of(const sst_prim *frame, const char *name)
{
    return frame ? sst_prim_text(frame, name, SST_DEFAULT_TIME, "") : "";
}

// Puts the half's MateFrame at `pose`.
static int mount(sst_physics *rig, half it, sst_pose pose, sst_pose *frame_in_body)
{
    sst_transforms transforms = {0};
    sst_pose frame = sst_affine_split(sst_transforms_get(&transforms, it.frame), NULL);
    sst_transforms_free(&transforms);
    int body = sst_bench_mount(rig, it.physics, it.frame->parent,
                               sst_pose_mul(pose, sst_pose_inverse(frame)), SST_WITH_COLLIDERS);
    if (body == (int)rig->scene.body_count) {
        return SST_NONE;
    }
    *frame_in_body = sst_pose_in(rig->scene.bodies[body].pose, pose);
    return body;
}

// The plug is body 1, and its guide joint 0. NULL where a half has no body.
static sst_world *line_up(const sst_bench *bench, const pair *it, double angle, bool turns)
{
    sst_physics *rig = sst_bench_rig(bench);
    sst_joint guide = sst_joint_defaults(SST_GENERIC_JOINT, 0);
    guide.collide = true;
    guide.frames[0] =
        (sst_pose){{0, 0, -it->depth - APPROACH}, sst_quat_from_turn((sst_vec3){0, 0, angle})};
    for (int i = 0; i < SST_DISTANCE; i++) {
        if (i != SLIDE && !(turns && i == TURN)) {
            guide.freedoms[i].low = 1;
            guide.freedoms[i].high = -1;
        }
    }

    int held = mount(rig, it->receptacle, SST_NO_MOVE, &guide.frames[1]);
    guide.bodies[1] = mount(rig, it->plug, guide.frames[0], &guide.frames[1]);
    if (held != 0 || guide.bodies[1] != 1) {
        sst_physics_destroy(rig);
        return NULL;
    }

    sst_physics_edit_body(rig, held)->motion = SST_STATIC;
    sst_drive still = {.enabled = true, .max_force = FORCE, .damping = 1};
    guide.freedoms[SLIDE].drive = still;
    guide.freedoms[TURN].drive = turns ? still : guide.freedoms[TURN].drive;
    sst_physics_add_joint(rig, &guide);

    // Contacts are found a step ahead, so a longer step would catch on edges that the plug clears.
    double clearance = sst_prim_real(it->plug.frame, "filaire:clearance", SST_DEFAULT_TIME, 0);
    return sst_rig_start(rig, sst_clamp(clearance / 2 / SPEED, 1e-4, 1e-3));
}

static double coordinate(const sst_world *world, int freedom)
{
    double values[SST_FREEDOMS];
    sst_engine_coordinates(sst_engine_of(world->runtime), 0, values);
    return world->failed ? NAN : values[freedom];
}

// Moves at that velocity, or else presses with all of the force, until it stands still or has
// had half as long again as it takes to go the distance.
static void drive(sst_world *world, int freedom, double velocity, double force, double distance)
{
    sst_drive it = {.enabled = true,
                    .velocity = velocity,
                    .damping = 10 * force / fabs(velocity),
                    .max_force = force};
    sst_world_drive(world, 0, freedom, &it);
    double end = sst_world_time(world) + 1.5 * distance / fabs(velocity);
    for (bool moving = true; moving && sst_world_time(world) < end;) {
        double before = coordinate(world, freedom);
        sst_world_run(world, sst_least(end, sst_world_time(world) + PATIENCE));
        moving = fabs(coordinate(world, freedom) - before) > 1e-3 * fabs(velocity) * PATIENCE;
    }
}

// How far in the plug is, as a percentage of its depth.
static double push(sst_world *world, const pair *it, double direction)
{
    drive(world, SLIDE, direction * SPEED, FORCE, it->depth + APPROACH);
    return 100 * sst_most(0, coordinate(world, SLIDE) - APPROACH) / it->depth;
}

static void expect(sst_bench *bench, const pair *it, const char *what, double share, bool inside,
                   double limit)
{
    const char *name = sst_arena_format(&bench->arena, "%s, %s", it->name, what);
    sst_bench_measure(bench, it->plug.frame->parent,
                      (sst_measurement){name, "%", NULL, share, inside ? 100 : 0,
                                        inside ? limit : -INFINITY, inside ? INFINITY : limit});
}

static void insert(sst_bench *bench, const pair *it)
{
    const char *keying = text_of(it->plug.frame, "filaire:keying");
    for (int degrees = 0; degrees <= 180; degrees += 90) {
        bool allowed = !degrees || sst_equal(keying, "none") || sst_equal(keying, "square") ||
                       (degrees == 180 && sst_equal(keying, "reversible"));
        sst_world *world = line_up(bench, it, degrees * SST_DEGREE, false);
        if (world) {
            expect(bench, it, sst_arena_format(&bench->arena, "%d degrees", degrees),
                   push(world, it, 1), allowed, allowed ? 95 : 60);
        }
        sst_world_close(world);
    }
}

static void lock(sst_bench *bench, const pair *it)
{
    double twist =
        SST_DEGREE * sst_prim_real(it->plug.frame, "filaire:lockTwist", SST_DEFAULT_TIME, 0);
    for (int turned = 1; twist > 0 && twist < 2 * M_PI && turned >= 0; turned--) {
        sst_world *world = line_up(bench, it, 0, turned);
        if (!world) {
            return;
        }

        double seated = push(world, it, 1);
        if (turned) {
            drive(world, TURN, SPIN, TORQUE, twist / 1.5);
            sst_drive hold = {.enabled = true,
                              .position = twist,
                              .stiffness = 1,
                              .damping = 0.01,
                              .max_force = TORQUE};
            sst_world_drive(world, 0, TURN, &hold);
            sst_world_run(world, sst_world_time(world) + 2 * PATIENCE);
            expect(bench, it, "turned", 100 * coordinate(world, TURN) / twist, true, 95);
        } else {
            expect(bench, it, "pushed in", seated, true, 95);
        }
        expect(bench, it, turned ? "pulled, turned" : "pulled, unturned", push(world, it, -1),
               turned, turned ? 90 : 5);
        sst_world_close(world);
    }
}

static const sst_prim *next_frame(const sst_prim *prim, const sst_prim *top, const char *role)
{
    do {
        prim = sst_prim_walk(prim, top, !prim->parent || prim->in_scene);
    } while (prim && !(prim->in_scene && sst_equal(prim->path->name, "MateFrame") &&
                       sst_equal(text_of(prim, "filaire:role"), role)));
    return prim;
}

static void open_sockets(sst_bench *bench)
{
    const char *folder = sst_file_folder(&bench->arena, bench->stage->root_layer->source.name);
    const char *file = sst_file_join(&bench->arena, folder, "sockets.usdc");
    sst_open_options options = sst_open_defaults();
    options.sink = bench->stage->context->findings.sink;
    bench->sought_sockets = true;
    if (sst_file_exists(file) && sst_stage_open(file, &options, &bench->socket_stage) == SST_OK) {
        bench->socket_physics = sst_physics_borrow(bench->socket_stage, false);
    }
}

// Tries the plug once in each kind of receptacle of its family there. Returns whether there is one.
static bool try_in(sst_bench *bench, const sst_prim *plug, const sst_physics *physics,
                   pair_trial *trial)
{
    const char *family = text_of(plug, "filaire:connector");
    const sst_prim *root = physics ? physics->stage->root : NULL;
    bool found = false;
    for (const sst_prim *it = root; it && (it = next_frame(it, root, "receptacle"));) {
        if (!sst_equal(text_of(it, "filaire:connector"), family)) {
            continue;
        }

        found = true;
        bool panel = sst_equal(text_of(it, "filaire:mount"), "panel");
        pair both = {{plug, bench->physics},
                     {it, physics},
                     sst_declared(plug, "filaire:insertionDepth", 0, 1),
                     sst_arena_format(&bench->arena, "%s, %s", family, panel ? "panel" : "inline")};
        if (both.depth < 1 && sst_map_add(&bench->tried, SST_KEY(family), panel)) {
            trial(bench, &both);
        }
    }
    return found;
}

static void try_plugs(sst_bench *bench, const sst_prim *cable, pair_trial *trial)
{
    for (const sst_prim *plug = cable; (plug = next_frame(plug, cable, "plug"));) {
        if (!sst_map_add(&bench->tried, SST_KEY(text_of(plug, "filaire:connector")), 2)) {
            continue;
        }
        if (!bench->sought_sockets) {
            open_sockets(bench);
        }

        bool found = try_in(bench, plug, bench->socket_physics, trial);
        if (!try_in(bench, plug, bench->physics, trial) && !found) {
            sst_prim_report(plug, NULL, &sst_rule_probe_no_cable,
                            "neither this file nor sockets.usdc beside it has a receptacle for %s",
                            text_of(plug, "filaire:connector"));
        }
    }
}

void sst_try_insert(sst_bench *bench, const sst_prim *cable)
{
    try_plugs(bench, cable, insert);
}

void sst_try_lock(sst_bench *bench, const sst_prim *cable)
{
    try_plugs(bench, cable, lock);
}
