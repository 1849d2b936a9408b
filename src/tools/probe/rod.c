// Trials of a cable as an elastic rod. Each simulates the file's links, and compares the result
// with a theory that uses only the file's filaire: attributes.
#include "tools/probe/bench.h"

#define GRAVITY 9.81       // m/s²
#define TOLERANCE 0.02     // As a share of the theory's value.
#define SAG_SHARE 0.02     // Of the span. Linear theory holds to 0.03 % for so small a sag.
#define RESTING_SPEED 0.05 // m/s

// The longest steps, in seconds: under tension, light links need a short one.
#define SLACK_STEP 10.0
#define TAUT_STEP 0.001

enum { STEPS_PER_PERIOD = 40, MOST_PERIODS = 12, SLICES = 20000 };

enum { MIDDLE, LEAD };

// What a cable's attributes declare. A coiled cord is a coil between two straight leads. Any other
// cable is all middle, with leads of no length.
typedef struct {
    double length;
    double leads[2];    // Their lengths, at the start and at the end.
    double rigidity[2]; // The bending stiffness EI, of the MIDDLE and of a LEAD.
    double density[2];  // The mass for each metre, likewise.
} declaration;

static bool is_coiled(const sst_prim *cable)
{
    return sst_prim_has_value(cable, "filaire:axialStiffness");
}

static declaration declaration_of(const sst_prim *cable)
{
    declaration declared = {.length = sst_declared(cable, "filaire:length", 0, 1)};
    declared.rigidity[MIDDLE] = declared.rigidity[LEAD] =
        sst_declared(cable, "filaire:bendingStiffness", 0, 2);
    declared.density[MIDDLE] = declared.density[LEAD] =
        sst_declared(cable, "filaire:linearDensity", 0, 1);
    if (is_coiled(cable)) {
        double wire = sst_declared(cable, "filaire:coil:wireDiameter", 0, 1);
        declared.leads[0] = sst_declared(cable, "filaire:coil:leads", 0, 2);
        declared.leads[1] = sst_declared(cable, "filaire:coil:leads", 1, 2);

        // Each metre of the coil holds wireLength / coiledLength metres of wire.
        declared.density[MIDDLE] *= sst_declared(cable, "filaire:coil:wireLength", 0, 1) /
                                    sst_declared(cable, "filaire:coil:coiledLength", 0, 1);

        // A lead is bare wire, with I = π d⁴ / 64, times 0.98722 for a section that is a 32-gon.
        declared.rigidity[LEAD] =
            sst_declared(cable, "filaire:youngsModulus", 0, 1) * 0.98722 * M_PI * pow(wire, 4) / 64;
    }
    return declared;
}

// The tip's sag under a gravity of 1, for a cable that is clamped `root` from its start. By the
// unit load method, with x measured from the tip and M the bending moment,
//   sag = ∫ M(x) x / EI(x) dx.
// For a uniform cable of density m and span s, that is m s⁴ / (8 EI).
static double sag_in_theory(const declaration *declared, double root)
{
    double slice = (declared->length - root) / SLICES;
    double load = 0;
    double moment = 0;
    double sag = 0;
    for (int i = 0; i < SLICES; i++) {
        double arm = (i + 0.5) * slice;
        bool in_lead = arm < declared->leads[1] || declared->length - arm < declared->leads[0];
        int part = in_lead ? LEAD : MIDDLE;
        double weight = declared->density[part] * slice;
        sag += (moment + (load / 2 + weight / 8) * slice) * arm / declared->rigidity[part] * slice;
        moment += (load + weight / 2) * slice;
        load += weight;
    }
    return sag;
}

static const sst_prim *child_named(const sst_prim *prim, const char *name)
{
    for (const sst_prim *child = prim->first_child; child; child = child->next) {
        if (child->in_scene && sst_equal(child->path->name, name)) {
            return child;
        }
    }
    return NULL;
}

// Whether joint i joins body i to body i + 1, for all the bodies.
static bool is_chain(const sst_scene *scene)
{
    if (scene->body_count < 2 || scene->joint_count != scene->body_count - 1) {
        return false;
    }
    for (int i = 0; i < (int)scene->joint_count; i++) {
        if (scene->joints[i].bodies[0] != i || scene->joints[i].bodies[1] != i + 1) {
            return false;
        }
    }
    return true;
}

// A rig of the links alone, laid straight along x, with the first link held. NULL if the cable has
// no chain of links.
static sst_physics *clamp_straight(const sst_bench *bench, const sst_prim *cable)
{
    const sst_prim *segments = child_named(cable, "Segments");
    if (!segments) {
        return NULL;
    }

    sst_physics *rig = sst_bench_rig(bench);
    sst_bench_mount(rig, bench->physics, segments, SST_NO_MOVE, SST_WITH_JOINTS);
    if (!is_chain(&rig->scene)) {
        sst_prim_report(cable, NULL, &sst_rule_probe_mismatch,
                        "its joints do not chain its segments in order");
        sst_physics_destroy(rig);
        return NULL;
    }

    sst_body *first = sst_physics_edit_body(rig, 0);
    first->motion = SST_STATIC;
    first->pose = SST_NO_MOVE;
    for (int i = 0; i < (int)rig->scene.joint_count; i++) {
        const sst_pose *frames = rig->scene.joints[i].frames;
        sst_pose anchor = sst_pose_mul(rig->scene.bodies[i].pose, frames[0]);
        sst_physics_edit_body(rig, i + 1)->pose = sst_pose_mul(anchor, sst_pose_inverse(frames[1]));
    }
    return rig;
}

// How far a point of the last link moves before it comes to rest; NaN if it never does. This
// destroys the rig. `rate` is about the rig's lowest natural frequency ω, in rad/s, and the links
// get a linear damping of 2 ω, which is critical for that mode.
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

    double period = 2 * M_PI / rate;
    sst_world *world = sst_rig_start(rig, sst_least(period / STEPS_PER_PERIOD, longest_step));
    sst_status status = world ? SST_OK : SST_ERROR_INPUT;
    bool resting = false;
    for (int i = 1; status == SST_OK && !resting && i <= MOST_PERIODS; i++) {
        status = sst_world_run(world, i * period);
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
    declaration declared = declaration_of(cable);
    sst_physics *rig = clamp_straight(bench, cable);
    if (!rig) {
        return;
    }

    // A joint stands for half of each link beside it, so the beam starts in the middle of the held
    // link. The chain's sum of cubes then falls short of the beam's integral by the factor
    // (1 - link² / (4 span²))².
    double link = declared.length / (double)rig->scene.body_count;
    double span = declared.length - link / 2;
    double coarseness = pow(1 - link * link / (4 * span * span), 2);
    double sag = SAG_SHARE * span;
    double gravity = sag / (coarseness * sag_in_theory(&declared, link / 2));
    if (!isfinite(gravity)) {
        sst_physics_destroy(rig);
        return;
    }

    // A uniform cantilever's lowest frequency is 3.516 √(EI / (m s⁴)) = 1.24 √(g / sag).
    sst_vec3 moved = come_to_rest(rig, (sst_vec3){0, 0, -gravity}, (sst_vec3){link / 2, 0, 0},
                                  1.24 * sqrt(gravity / sag), SLACK_STEP);
    compare(bench, cable, "sag", -moved.z, sag);
}

// The cord hangs from its first link. The coil is a spring of stiffness k, which carries half of
// its own weight and all of the lower lead's: stretch = (m_coil / 2 + m_lead) g / k.
void sst_try_coil(sst_bench *bench, const sst_prim *cable)
{
    if (!is_coiled(cable)) {
        return;
    }

    declaration declared = declaration_of(cable);
    double coil =
        declared.density[MIDDLE] * (declared.length - declared.leads[0] - declared.leads[1]);
    double stretch = (coil / 2 + declared.density[LEAD] * declared.leads[1]) * GRAVITY /
                     sst_declared(cable, "filaire:axialStiffness", 0, 1);
    sst_physics *rig = isfinite(stretch) ? clamp_straight(bench, cable) : NULL;
    if (!rig) {
        return;
    }

    // A cord so long that it would pull itself straight is tried under a share of the gravity.
    double share = sst_least(1, 0.25 * (declared.density[MIDDLE] / declared.density[LEAD] - 1) *
                                    declared.length / stretch);

    // A hanging spring's lowest frequency is (π / 2) √(k / m) = 1.11 √(g / stretch).
    sst_vec3 moved = come_to_rest(rig, (sst_vec3){share * GRAVITY, 0, 0}, (sst_vec3){0},
                                  1.11 * sqrt(GRAVITY / stretch), TAUT_STEP);
    compare(bench, cable, "extension", moved.x, share * stretch);
}

static void add_floor(sst_physics *rig, const sst_physics *file, double height)
{
    sst_collider floor = sst_collider_defaults();
    floor.geometry.form = SST_PLANE;
    floor.geometry.pose = (sst_pose){sst_scale(sst_axis(rig->scene.up), height),
                                     sst_quat_facing(sst_axis(rig->scene.up))};
    for (size_t i = 0; i < file->scene.collider_count; i++) {
        const sst_collider *collider = &file->scene.colliders[i];
        if (collider->material != SST_NONE && sst_ends_with(collider->label.path, "/Ground")) {
            floor.material =
                sst_physics_add_material(rig, &file->scene.materials[collider->material]);
        }
    }
    sst_physics_add_collider(rig, &floor);
}

// The cable and its connectors fall, in the pose that the file gives them, on an endless floor of
// the ground's material.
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

    // The results stay NaN if the run fails.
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
