// Trials of a cable as a rod. The links are the file's; theory takes only what the file declares.
#include "tools/probe/bench.h"

#define GRAVITY 9.81
#define TOLERANCE 0.02
#define SAG_SHARE 0.02     // Of the span: so little that linear theory holds to 0.03 %.
#define RESTING_SPEED 0.05 // m/s

// The longest steps, in seconds: under tension, light links need a short one.
#define SLACK_STEP 10.0
#define TAUT_STEP 0.001

enum { STEPS_IN_A_SWING = 40, MOST_SWINGS = 12, SLICES = 20000 };

// A cable as it is declared: a coil between two bare leads, which a plain cable has none of.
typedef struct {
    double length, leads[2];
    double rigidity[2], density[2]; // Of the middle, and of the leads.
} declaration;

static bool is_coiled(const sst_prim *cable)
{
    return sst_prim_has_value(cable, "filaire:axialStiffness");
}

static declaration declaration_of(const sst_prim *cable)
{
    declaration it = {.length = sst_declared(cable, "filaire:length", 0, 1)};
    it.rigidity[0] = it.rigidity[1] = sst_declared(cable, "filaire:bendingStiffness", 0, 2);
    it.density[0] = it.density[1] = sst_declared(cable, "filaire:linearDensity", 0, 1);
    if (is_coiled(cable)) {
        double wire = sst_declared(cable, "filaire:coil:wireDiameter", 0, 1);
        it.leads[0] = sst_declared(cable, "filaire:coil:leads", 0, 2);
        it.leads[1] = sst_declared(cable, "filaire:coil:leads", 1, 2);
        it.density[0] *= sst_declared(cable, "filaire:coil:wireLength", 0, 1) /
                         sst_declared(cable, "filaire:coil:coiledLength", 0, 1);
        it.rigidity[1] = sst_declared(cable, "filaire:youngsModulus", 0, 1) * 0.98722 * M_PI *
                         pow(wire, 4) / 64; // Of a 32-gon.
    }
    return it;
}

// The tip's sag for each unit of gravity, by the unit load method: the integral of M(x) (L - x) /
// EI(x) from the root. For a plain cable that is m s^4 / (8 EI).
static double sag_in_theory(const declaration *it, double root)
{
    double slice = (it->length - root) / SLICES;
    double load = 0;
    double moment = 0;
    double sag = 0;
    for (int i = 0; i < SLICES; i++) {
        double arm = (i + 0.5) * slice;
        bool lead = arm < it->leads[1] || it->length - arm < it->leads[0];
        double weight = it->density[lead] * slice;
        sag += (moment + (load / 2 + weight / 8) * slice) * arm / it->rigidity[lead] * slice;
        moment += (load + weight / 2) * slice;
        load += weight;
    }
    return sag;
}

// The links alone, laid straight along x with the first held; NULL where the cable has none.
static sst_physics *clamp_straight(const sst_bench *bench, const sst_prim *cable)
{
    const sst_prim *segments = sst_prim_child(cable, "Segments");
    if (!segments) {
        return NULL;
    }

    sst_physics *rig = sst_bench_rig(bench);
    sst_bench_mount(rig, bench->physics, segments, SST_NO_MOVE, SST_WITH_JOINTS);
    size_t count = rig->scene.body_count;
    bool chained = count >= 2 && rig->scene.joint_count == count - 1;
    for (size_t i = 0; chained && i + 1 < count; i++) {
        const sst_joint *joint = &rig->scene.joints[i];
        chained = joint->bodies[0] == (int)i && joint->bodies[1] == (int)i + 1;
        sst_body *before = sst_physics_edit_body(rig, (int)i);
        before->pose = i ? before->pose : SST_NO_MOVE;
        before[1].pose = sst_pose_mul(sst_pose_mul(before->pose, joint->frames[0]),
                                      sst_pose_inverse(joint->frames[1]));
    }

    if (!chained) {
        sst_prim_report(cable, NULL, &sst_rule_probe_mismatch,
                        "its joints do not chain its segments in order");
        sst_physics_destroy(rig);
        return NULL;
    }
    sst_physics_edit_body(rig, 0)->motion = SST_STATIC;
    return rig;
}

// How far a point of the last link moves until it is at rest; NaN if it never is. Takes the rig.
// `rate` is about that of its slowest swing, in rad/s, which drag in the air then damps critically.
static sst_vec3 come_to_rest(sst_physics *rig, sst_vec3 gravity, sst_vec3 point, double rate,
                             double longest_step)
{
    int last = (int)rig->scene.body_count - 1;
    sst_vec3 start = sst_pose_apply(rig->scene.bodies[last].pose, point);
    sst_vec3 moved = {0};
    sst_physics_set_gravity(rig, gravity);
    for (int i = 1; i <= last; i++) {
        sst_physics_edit_body(rig, i)->linear_damping = 2 * rate;
    }

    double swing = 2 * M_PI / rate;
    sst_world *world = sst_rig_start(rig, sst_least(swing / STEPS_IN_A_SWING, longest_step));
    sst_status status = world ? SST_OK : SST_ERROR_INPUT;
    bool resting = false;
    for (int i = 1; status == SST_OK && !resting && i <= MOST_SWINGS; i++) {
        status = sst_world_run(world, i * swing);
        sst_vec3 now = sst_sub(sst_pose_apply(sst_world_body(world, last).pose, point), start);
        resting = status == SST_OK && sst_distance(now, moved) <= 2e-4 * sst_length(now);
        moved = now;
    }
    sst_world_close(world);
    return resting ? moved : (sst_vec3){NAN, NAN, NAN};
}

static void compare(sst_bench *bench, const sst_prim *cable, const char *name, double measured,
                    double theory)
{
    sst_bench_measure(bench, cable,
                      (sst_measurement){name, "m", NULL, measured, theory, theory * (1 - TOLERANCE),
                                        theory * (1 + TOLERANCE)});
}

// The whole cable is a cantilever, under as little gravity as keeps its sag small.
void sst_try_sag(sst_bench *bench, const sst_prim *cable)
{
    declaration it = declaration_of(cable);
    sst_physics *rig = clamp_straight(bench, cable);
    if (!rig) {
        return;
    }

    // A joint stands for half of each link beside it, so the beam starts in the middle of the held
    // link. The chain's sum of cubes then falls short of the beam's integral by this factor.
    double link = it.length / (double)rig->scene.body_count;
    double span = it.length - link / 2;
    double coarseness = pow(1 - link * link / (4 * span * span), 2);
    double sag = SAG_SHARE * span;
    double gravity = sag / (coarseness * sag_in_theory(&it, link / 2));
    if (!isfinite(gravity)) {
        sst_physics_destroy(rig);
        return;
    }
    sst_vec3 moved = come_to_rest(rig, (sst_vec3){0, 0, -gravity}, (sst_vec3){link / 2, 0, 0},
                                  1.24 * sqrt(gravity / sag), SLACK_STEP);
    compare(bench, cable, "sag", -moved.z, sag);
}

// It hangs from its first link. A spring stretches by half its own weight, and by all below it.
void sst_try_coil(sst_bench *bench, const sst_prim *cable)
{
    if (!is_coiled(cable)) {
        return;
    }

    declaration it = declaration_of(cable);
    double coil = it.density[0] * (it.length - it.leads[0] - it.leads[1]);
    double stretch = (coil / 2 + it.density[1] * it.leads[1]) * GRAVITY /
                     sst_declared(cable, "filaire:axialStiffness", 0, 1);
    sst_physics *rig = isfinite(stretch) ? clamp_straight(bench, cable) : NULL;
    if (rig) {
        // So long a cord that it would pull itself straight is tried under less gravity.
        double share =
            sst_least(1, 0.25 * (it.density[0] / it.density[1] - 1) * it.length / stretch);
        sst_vec3 moved = come_to_rest(rig, (sst_vec3){share * GRAVITY, 0, 0}, (sst_vec3){0},
                                      1.11 * sqrt(GRAVITY / stretch), TAUT_STEP);
        compare(bench, cable, "extension", moved.x, share * stretch);
    }
}

static void add_floor(sst_physics *rig, const sst_physics *file, double height)
{
    sst_collider floor = sst_collider_defaults();
    floor.geometry.form = SST_PLANE;
    floor.geometry.pose = (sst_pose){sst_scale(sst_axis(rig->scene.up), height),
                                     sst_quat_facing(sst_axis(rig->scene.up))};
    for (size_t i = 0; i < file->scene.collider_count; i++) {
        const sst_collider *it = &file->scene.colliders[i];
        if (it->material != SST_NONE && sst_ends_with(it->label.path, "/Ground")) {
            floor.material = sst_physics_add_material(rig, &file->scene.materials[it->material]);
        }
    }
    sst_physics_add_collider(rig, &floor);
}

// The cable falls as it is laid, with its ends, on an endless floor of the ground's material.
void sst_try_drop(sst_bench *bench, const sst_prim *cable)
{
    double radius = sst_declared(cable, "filaire:height", 0, 1) / 2;
    sst_physics *rig = sst_bench_rig(bench);
    sst_bench_mount(rig, bench->physics, cable, SST_NO_MOVE, SST_WITH_JOINTS | SST_WITH_COLLIDERS);
    if (!rig->scene.collider_count || isnan(radius)) {
        sst_physics_destroy(rig);
        return;
    }

    sst_physics_set_gravity(rig, bench->physics->scene.gravity);
    add_floor(rig, bench->physics, sst_lowest_point(rig) - bench->options.drop);
    sst_world *world;
    double speed = NAN;
    double depth = NAN;
    double gap = NAN;
    if (sst_world_adopt(rig, NULL, &world) == SST_OK &&
        sst_world_run(world, bench->options.seconds) == SST_OK) {
        speed = depth = gap = 0;
        for (int i = 0; i < (int)rig->scene.body_count; i++) {
            speed = sst_most(speed, sst_length(sst_world_body(world, i).velocity));
        }

        for (int i = 0; i < (int)rig->scene.joint_count; i++) {
            gap = sst_most(gap, sst_world_joint(world, i).gap);
        }
        size_t count;
        const sst_contact *contacts = sst_world_contacts(world, &count);
        for (size_t i = 0; i < count; i++) {
            depth = sst_most(depth, contacts[i].depth);
        }
    }

    sst_world_close(world);
    const sst_measurement all[] = {{"final speed", "m/s", NULL, speed, 0, -INFINITY, RESTING_SPEED},
                                   {"penetration", "m", NULL, depth, 0, -INFINITY, radius / 2},
                                   {"joint gap", "m", NULL, gap, 0, -INFINITY, 0.0005}};
    for (size_t i = 0; i < SST_COUNT(all); i++) {
        sst_bench_measure(bench, cable, all[i]);
    }
}
