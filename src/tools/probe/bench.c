#include "tools/probe/bench.h"

sst_physics *sst_bench_rig(const sst_bench *bench)
{
    sst_physics *rig = sst_physics_create(bench->physics->scene.up, (sst_sink){0});
    rig->findings = &bench->stage->context->findings;
    sst_physics_set_gravity(rig, (sst_vec3){0});
    return rig;
}

sst_world *sst_rig_start(sst_physics *rig, double step)
{
    sst_world_options options = sst_world_defaults();
    options.step = step;
    sst_world *world;
    sst_world_adopt(rig, &options, &world);
    return world;
}

// Whether a path is `top`, or lies below it.
static bool is_within(const char *path, const char *top)
{
    if (!path || !sst_starts_with(path, top)) {
        return false;
    }
    char next = path[strlen(top)];
    return next == '\0' || next == '/';
}

static void mount_collider(sst_physics *rig, const sst_scene *from, sst_collider collider, int body)
{
    collider.geometry.body = body;
    if (collider.geometry.form == SST_MESH) {
        collider.geometry.mesh = sst_physics_add_mesh(rig, &from->meshes[collider.geometry.mesh]);
    }
    if (collider.material != SST_NONE) {
        collider.material = sst_physics_add_material(rig, &from->materials[collider.material]);
    }
    sst_physics_add_collider(rig, &collider);
}

int sst_bench_mount(sst_physics *rig, const sst_physics *from, const sst_prim *top, sst_pose pose,
                    unsigned mounting)
{
    const sst_scene *scene = &from->scene;
    int first = (int)rig->scene.body_count;

    // The index in the rig of each body, and of the world before them.
    int *all = sst_allocate(scene->body_count + 1, sizeof *all);
    int *places = all + 1;
    places[SST_NONE] = SST_NONE;
    for (size_t i = 0; i < scene->body_count; i++) {
        sst_body body = scene->bodies[i];
        places[i] = SST_NONE;
        if (is_within(body.label.path, sst_prim_path(top))) {
            body.pose = sst_pose_mul(pose, body.pose);
            places[i] = sst_physics_add_body(rig, &body);
        }
    }

    for (size_t i = 0; mounting & SST_WITH_COLLIDERS && i < scene->collider_count; i++) {
        int body = places[scene->colliders[i].geometry.body];
        if (body != SST_NONE) {
            mount_collider(rig, scene, scene->colliders[i], body);
        }
    }

    for (size_t i = 0; mounting & SST_WITH_JOINTS && i < scene->joint_count; i++) {
        sst_joint joint = scene->joints[i];
        joint.bodies[0] = places[joint.bodies[0]];
        joint.bodies[1] = places[joint.bodies[1]];
        if (joint.bodies[0] != SST_NONE && joint.bodies[1] != SST_NONE) {
            sst_physics_add_joint(rig, &joint);
        }
    }
    free(all);
    return first;
}

double sst_declared(const sst_prim *prim, const char *name, size_t index, size_t count)
{
    double numbers[3] = {0};
    SST_ASSERT(index < count && count <= SST_COUNT(numbers));
    sst_prim_reals(prim, name, SST_DEFAULT_TIME, numbers, count);
    if (numbers[index] > 0 && isfinite(numbers[index])) {
        return numbers[index];
    }
    sst_prim_report(prim, name, &sst_rule_probe_mismatch, "the trial needs %s, above zero", name);
    return NAN;
}

void sst_bench_measure(sst_bench *bench, const sst_prim *prim, sst_measurement measurement)
{
    measurement.path = sst_prim_path(prim);
    bench->measured++;
    if (bench->sink.report) {
        bench->sink.report(bench->sink.user, &measurement);
    }

    if (!(measurement.measured >= measurement.low && measurement.measured <= measurement.high)) {
        sst_prim_report(prim, NULL, &sst_rule_probe_mismatch,
                        "%s measures %.4g %s, and theory gives %.4g", measurement.name,
                        measurement.measured, measurement.unit, measurement.theory);
    }
}

// The first cable after `prim` in the scene. `descend` says whether to look below `prim` too.
static const sst_prim *next_cable(const sst_prim *prim, bool descend)
{
    const sst_prim *root = prim->stage->root;
    do {
        prim = sst_prim_walk(prim, root, descend && (prim == root || prim->in_scene));
        descend = true;
    } while (prim && !(prim->in_scene && sst_prim_has_value(prim, "filaire:segmentCount")));
    return prim;
}

bool sst_has_cables(const sst_stage *stage)
{
    return next_cable(stage->root, true);
}

sst_status sst_probe_cables(sst_stage *stage, sst_cable_trial trial, const char *cable,
                            const sst_probe_options *options, sst_measurement_sink sink)
{
    static const struct {
        void (*run)(sst_bench *, const sst_prim *);
        const char *subject;
    } trials[] = {{sst_try_sag, "cable with links"},
                  {sst_try_coil, "coiled cord with links"},
                  {sst_try_insert, "plug with colliders"},
                  {sst_try_lock, "bayonet plug with colliders"},
                  {sst_try_drop, "cable with links"}};

    sst_findings *findings = &stage->context->findings;
    size_t errors = findings->errors;
    sst_bench bench = {.stage = stage,
                       .physics = sst_physics_borrow(stage, false),
                       .options = options ? *options : sst_probe_defaults(),
                       .sink = sink};

    const sst_prim *prim = bench.physics ? next_cable(stage->root, true) : NULL;
    for (; prim; prim = next_cable(prim, false)) {
        if (!cable || sst_equal(cable, sst_prim_path(prim)) || sst_equal(cable, prim->path->name)) {
            trials[trial].run(&bench, prim);
        }
    }

    sst_status status = findings->errors == errors ? SST_OK : SST_ERROR_INPUT;
    if (status == SST_OK && !bench.measured) {
        const char *where = cable ? sst_arena_format(&bench.arena, " at %s", cable) : "";
        sst_prim_report(stage->root, NULL, &sst_rule_probe_no_cable, "the stage has no %s%s",
                        trials[trial].subject, where);
        status = SST_ERROR_ARGUMENT;
    }

    sst_findings_flush(findings);
    sst_physics_destroy(bench.physics);
    sst_physics_destroy(bench.socket_physics);
    sst_stage_close(bench.socket_stage);
    sst_map_free(&bench.tried);
    sst_arena_free(&bench.arena);
    return status;
}
