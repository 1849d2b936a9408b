// Trials of connectors: a plug on a straight guide is pushed into a receptacle that is held.
#include "geometry/transform.h"
#include "tools/probe/bench.h"

#define FORCE 5.0       // N
#define TORQUE 0.05     // N m
#define SPEED 0.1       // m/s
#define SPIN 10.0       // rad/s
#define START_GAP 0.001 // m, between the plug and the receptacle's mouth.
#define STEP 0.001      // s
#define STALL_TIME 0.01 // s, for which a plug is pressed before it counts as stopped.

// The guide is the rig's one joint. These are its freedoms, along and about z.
enum { GUIDE = 0, SLIDE = SST_TRANS_X + 2, TURN = SST_ROT_X + 2 };

// A plug or a receptacle: its MateFrame, and the description that holds its body.
typedef struct {
    const sst_prim *frame;
    const sst_physics *physics;
} connector;

typedef struct {
    connector plug, receptacle;
    double depth;     // How far the plug goes in.
    const char *name; // Such as "usb_c, panel".
} mated_pair;

// The second key in the bench's `tried`. The first is the connector's family.
enum { TRIED_INLINE, TRIED_PANEL, TRIED_PLUG };

typedef void pair_trial(sst_bench *bench, const mated_pair *pair);

static const char *text_of(const sst_prim *frame, const char *name)
{
    return frame ? sst_prim_text(frame, name, SST_DEFAULT_TIME, "") : "";
}

// Adds a connector to the rig, with its MateFrame at `pose`. Gives its body, or SST_NONE.
static int mount(sst_physics *rig, connector part, sst_pose pose, sst_pose *frame_in_body)
{
    sst_transforms transforms = {0};
    sst_pose frame = sst_affine_split(sst_transforms_get(&transforms, part.frame), NULL);
    sst_transforms_free(&transforms);

    int body = sst_bench_mount(rig, part.physics, part.frame->parent,
                               sst_pose_mul(pose, sst_pose_inverse(frame)), SST_WITH_COLLIDERS);
    if (body == (int)rig->scene.body_count) {
        return SST_NONE;
    }
    *frame_in_body = sst_pose_in(rig->scene.bodies[body].pose, pose);
    return body;
}

// A world in which the plug is on the guide, just outside the receptacle and turned by `angle`.
// With `turns`, the guide also lets the plug rotate. NULL if a connector has no body.
static sst_world *line_up(const sst_bench *bench, const mated_pair *pair, double angle, bool turns)
{
    sst_physics *rig = sst_bench_rig(bench);
    sst_joint guide = sst_joint_defaults(SST_GENERIC_JOINT, 0);
    guide.collide = true;
    guide.frames[0] =
        (sst_pose){{0, 0, -pair->depth - START_GAP}, sst_quat_from_turn((sst_vec3){0, 0, angle})};
    for (int i = 0; i < SST_DISTANCE; i++) {
        if (i != SLIDE && !(turns && i == TURN)) {
            sst_lock_freedom(&guide.freedoms[i]);
        }
    }

    int held = mount(rig, pair->receptacle, SST_NO_MOVE, &guide.frames[1]);
    guide.bodies[1] = mount(rig, pair->plug, guide.frames[0], &guide.frames[1]);
    if (held != 0 || guide.bodies[1] != 1) {
        sst_physics_destroy(rig);
        return NULL;
    }

    sst_physics_edit_body(rig, held)->motion = SST_STATIC;
    sst_drive still = {.enabled = true, .max_force = FORCE, .damping = 1};
    guide.freedoms[SLIDE].drive = still;
    if (turns) {
        guide.freedoms[TURN].drive = still;
    }
    sst_physics_add_joint(rig, &guide);

    return sst_rig_start(rig, STEP);
}

static double coordinate(const sst_world *world, int freedom)
{
    double values[SST_FREEDOMS];
    sst_engine_coordinates(sst_engine_of(world->runtime), GUIDE, values);
    return world->failed ? NAN : values[freedom];
}

// Drives a freedom of the guide at a velocity, with at most `force`. Stops when the plug stalls, or
// after 1.5 times as long as the distance should take.
static void drive(sst_world *world, int freedom, double velocity, double force, double distance)
{
    sst_drive motor = {.enabled = true,
                       .velocity = velocity,
                       .damping = 10 * force / fabs(velocity),
                       .max_force = force};
    sst_world_drive(world, GUIDE, freedom, &motor);

    double end = sst_world_time(world) + 1.5 * distance / fabs(velocity);
    for (bool moving = true; moving && sst_world_time(world) < end;) {
        double before = coordinate(world, freedom);
        sst_world_run(world, sst_least(end, sst_world_time(world) + STALL_TIME));
        moving = fabs(coordinate(world, freedom) - before) > 1e-3 * fabs(velocity) * STALL_TIME;
    }
}

// Pushes the plug in (direction 1) or pulls it out (-1). Gives how far in it then is, in percent.
static double push(sst_world *world, const mated_pair *pair, double direction)
{
    drive(world, SLIDE, direction * SPEED, FORCE, pair->depth + START_GAP);
    return 100 * sst_most(0, coordinate(world, SLIDE) - START_GAP) / pair->depth;
}

// Records a percentage that should be 100, and must be at least `least`.
static void expect_full(sst_bench *bench, const mated_pair *pair, const char *what, double percent,
                        double least)
{
    const char *name = sst_arena_format(&bench->arena, "%s, %s", pair->name, what);
    sst_bench_measure(bench, pair->plug.frame->parent,
                      (sst_measurement){name, "%", NULL, percent, 100, least, INFINITY});
}

// Records a percentage that should be 0, and must be at most `most`.
static void expect_none(sst_bench *bench, const mated_pair *pair, const char *what, double percent,
                        double most)
{
    const char *name = sst_arena_format(&bench->arena, "%s, %s", pair->name, what);
    sst_bench_measure(bench, pair->plug.frame->parent,
                      (sst_measurement){name, "%", NULL, percent, 0, -INFINITY, most});
}

// A plug must go in at the angles that its keying allows, and be stopped at the others.
static void insert(sst_bench *bench, const mated_pair *pair)
{
    const char *keying = text_of(pair->plug.frame, "filaire:keying");
    for (int degrees = 0; degrees <= 180; degrees += 90) {
        sst_world *world = line_up(bench, pair, degrees * SST_DEGREE, false);
        if (!world) {
            continue;
        }

        bool allowed = degrees == 0 || sst_equal(keying, "none") || sst_equal(keying, "square") ||
                       (degrees == 180 && sst_equal(keying, "reversible"));
        const char *what = sst_arena_format(&bench->arena, "%d degrees", degrees);
        double inserted = push(world, pair, 1);
        if (allowed) {
            expect_full(bench, pair, what, inserted, 95);
        } else {
            expect_none(bench, pair, what, inserted, 60);
        }
        sst_world_close(world);
    }
}

// Turns the plug by `twist`, and holds it there.
static void turn(sst_world *world, double twist)
{
    drive(world, TURN, SPIN, TORQUE, twist / 1.5);
    sst_drive hold = {
        .enabled = true, .position = twist, .stiffness = 1, .damping = 0.01, .max_force = TORQUE};
    sst_world_drive(world, GUIDE, TURN, &hold);
    sst_world_run(world, sst_world_time(world) + 2 * STALL_TIME);
}

// A bayonet plug must resist a pull once it is turned, and come out if it is not.
static void lock(sst_bench *bench, const mated_pair *pair)
{
    double twist =
        SST_DEGREE * sst_prim_real(pair->plug.frame, "filaire:lockTwist", SST_DEFAULT_TIME, 0);
    if (!(twist > 0 && twist < 2 * M_PI)) {
        return;
    }

    sst_world *world = line_up(bench, pair, 0, true);
    if (!world) {
        return;
    }
    push(world, pair, 1);
    turn(world, twist);
    expect_full(bench, pair, "turned", 100 * coordinate(world, TURN) / twist, 95);
    expect_full(bench, pair, "pulled, turned", push(world, pair, -1), 90);
    sst_world_close(world);

    world = line_up(bench, pair, 0, false);
    if (!world) {
        return;
    }
    expect_full(bench, pair, "pushed in", push(world, pair, 1), 95);
    expect_none(bench, pair, "pulled, unturned", push(world, pair, -1), 5);
    sst_world_close(world);
}

// The first MateFrame with this role after `prim`, among the prims below `top`.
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

// Tries a plug once in each kind of receptacle of its family that `physics` has, which may be NULL.
// Returns whether there is any such receptacle.
static bool try_in(sst_bench *bench, const sst_prim *plug, const sst_physics *physics,
                   pair_trial *trial)
{
    if (!physics) {
        return false;
    }

    const char *family = text_of(plug, "filaire:connector");
    const sst_prim *root = physics->stage->root;
    bool found = false;
    for (const sst_prim *receptacle = next_frame(root, root, "receptacle"); receptacle;
         receptacle = next_frame(receptacle, root, "receptacle")) {
        if (!sst_equal(text_of(receptacle, "filaire:connector"), family)) {
            continue;
        }

        found = true;
        bool panel = sst_equal(text_of(receptacle, "filaire:mount"), "panel");
        mated_pair pair = {
            {plug, bench->physics},
            {receptacle, physics},
            sst_declared(plug, "filaire:insertionDepth", 0, 1),
            sst_arena_format(&bench->arena, "%s, %s", family, panel ? "panel" : "inline")};
        if (pair.depth < 1 &&
            sst_map_add(&bench->tried, SST_KEY(family), panel ? TRIED_PANEL : TRIED_INLINE)) {
            trial(bench, &pair);
        }
    }
    return found;
}

static void try_plugs(sst_bench *bench, const sst_prim *cable, pair_trial *trial)
{
    for (const sst_prim *plug = next_frame(cable, cable, "plug"); plug;
         plug = next_frame(plug, cable, "plug")) {
        if (!sst_map_add(&bench->tried, SST_KEY(text_of(plug, "filaire:connector")), TRIED_PLUG)) {
            continue;
        }

        if (!bench->sought_sockets) {
            open_sockets(bench);
        }

        bool in_sockets = try_in(bench, plug, bench->socket_physics, trial);
        bool in_file = try_in(bench, plug, bench->physics, trial);
        if (!in_sockets && !in_file) {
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
