// From a stage to a description. Here and in read_*.c, units and degrees become SI.
#include "physics/usd/vendors/vendors.h"

#define EARTH_GRAVITY 9.81 // m/s²

static bool has_physics_under(const sst_prim *top)
{
    for (const sst_prim *prim = top; prim; prim = sst_prim_walk(prim, top, true)) {
        if (sst_prim_has_api(prim, "PhysicsRigidBodyAPI") ||
            sst_prim_has_api(prim, "PhysicsCollisionAPI")) {
            return true;
        }
    }
    return false;
}

static void list_prims(sst_physics_reader *reader)
{
    const sst_prim *root = reader->stage->root;
    for (const sst_prim *prim = root->first_child; prim;) {
        bool descend = prim->in_scene && !sst_equal(prim->type_name, "PointInstancer");
        if (descend) {
            SST_PUSH(&reader->prims, prim);
        } else if (prim->in_scene && has_physics_under(prim)) {
            sst_prim_report(prim, NULL, &sst_rule_physics_unsupported,
                            "the bodies and colliders of a PointInstancer are not simulated");
        }
        prim = sst_prim_walk(prim, root, descend);
    }
}

static void read_scene(sst_physics_reader *reader, const sst_prim *prim)
{
    if (reader->scene) {
        sst_prim_report(prim, NULL, &sst_rule_physics_unsupported,
                        "this scene is not used: everything is simulated in <%s>",
                        sst_prim_path(reader->scene));
        sst_take(reader, prim, "physics:gravityDirection");
        sst_take(reader, prim, "physics:gravityMagnitude");
        return;
    }

    reader->scene = prim;
    sst_vec3 *gravity = &reader->physics->scene.gravity;
    sst_vec3 direction = {0};
    sst_take_vector(reader, prim, "physics:gravityDirection", &direction);
    double magnitude = sst_take_limit(reader, prim, "physics:gravityMagnitude", -1);
    if (magnitude == INFINITY) {
        sst_prim_report(prim, "physics:gravityMagnitude", &sst_rule_physics_value,
                        "gravity is infinite, so the Earth's is used");
    }

    // A direction of zero asks for the default, and so does a negative magnitude.
    if (!(sst_length(direction) > 0)) {
        direction = *gravity;
    }
    if (magnitude < 0 || !isfinite(magnitude)) {
        magnitude = EARTH_GRAVITY;
    }
    bool pulls =
        sst_take_flag(reader, prim, "newton:gravityEnabled", sst_mjc_flag(reader, "gravity"));
    *gravity = sst_scale(sst_unit(direction), pulls ? magnitude : 0);
}

// Marks one body of each mechanism that an articulation root covers.
static void read_articulation(sst_physics_reader *reader, const sst_prim *top,
                              const int *mechanisms, bool *marked)
{
    const sst_scene *scene = &reader->physics->scene;
    bool collides = sst_take_flag(reader, top, "physxArticulation:enabledSelfCollisions", true);
    collides = sst_take_flag(reader, top, "newton:selfCollisionEnabled", collides);
    sst_stacking stacking = SST_STACKING_UNSTATED;
    if (sst_prim_has_value(top, "newton:jointsAddMobility")) {
        stacking = sst_take_flag(reader, top, "newton:jointsAddMobility", false)
                       ? SST_ADDS_FREEDOMS
                       : SST_TAKES_FREEDOMS;
    }
    if (!sst_take_flag(reader, top, "physxArticulation:articulationEnabled", true)) {
        return;
    }

    for (const sst_prim *prim = top; prim; prim = sst_prim_walk(prim, top, true)) {
        int body = sst_reader_index(reader, prim, SST_AS_BODY);
        int joint = sst_reader_index(reader, prim, SST_AS_JOINT);
        if (joint != SST_NONE && prim == top) {
            body = sst_joint_moving_body(scene, joint);
        }
        if (sst_motion_of(scene, body) == SST_DYNAMIC && !marked[mechanisms[body]]) {
            marked[mechanisms[body]] = true;
            reader->stacking[mechanisms[body]] = stacking;
            sst_body *root = sst_physics_edit_body(reader->physics, body);
            root->articulation = true;
            root->self_collision = collides;
        }
    }
}

static void read_articulations(sst_physics_reader *reader)
{
    const sst_scene *scene = &reader->physics->scene;
    int *mechanisms = sst_scene_mechanisms(scene, true);
    bool *marked = SST_NEW(&reader->arena, bool, scene->body_count);
    reader->stacking = SST_NEW(&reader->arena, sst_stacking, scene->body_count);
    for (size_t i = 0; i < reader->prims.count; i++) {
        if (sst_prim_has_api(reader->prims.items[i], "PhysicsArticulationRootAPI")) {
            read_articulation(reader, reader->prims.items[i], mechanisms, marked);
        }
    }

    for (size_t i = 0; i < scene->body_count; i++) {
        reader->stacking[i] = reader->stacking[mechanisms[i]];
    }
    reader->articulated = SST_NEW(&reader->arena, bool, scene->joint_count);
    for (int i = 0; i < (int)scene->joint_count; i++) {
        int body = sst_joint_moving_body(scene, i);
        reader->articulated[i] =
            body != SST_NONE && marked[mechanisms[body]] && !scene->joints[i].excluded;
    }
    free(mechanisms);
}

// Names what the prim does to bodies that a description cannot hold; NULL if there is nothing.
static const char *behaviour_of(const sst_prim *prim)
{
    static const struct {
        const char *schema, *what;
    } kinds[] = {{"LunCoProgramAPI", "a program"},
                 {"LunCoForceActuatorAPI", "a force actuator"},
                 {"LunCoTorqueActuatorAPI", "a torque actuator"},
                 {"LunCoPrismaticSuspensionAPI", "the spring of a strut"}};
    for (size_t i = 0; i < SST_COUNT(kinds); i++) {
        if (sst_prim_has_api(prim, kinds[i].schema)) {
            return kinds[i].what;
        }
    }

    if (sst_prim_authors_any(prim, "lunco:jointDamping:")) {
        return "lunco:jointDamping";
    }
    if (sst_prim_real(prim, "simstage:addsMass", SST_DEFAULT_TIME, 0) != 0) {
        return "the mass of a mounted part";
    }
    bool moves = sst_prim_has_api(prim, "PhysicsRigidBodyAPI") || sst_prim_is_joint(prim);
    return moves && sst_prim_authors_any(prim, "inputs:") ? "what its input ports do" : NULL;
}

static void report_behaviour(const sst_physics_reader *reader)
{
    for (size_t i = 0; i < reader->prims.count; i++) {
        const char *what = behaviour_of(reader->prims.items[i]);
        if (what) {
            sst_prim_report(reader->prims.items[i], NULL, &sst_rule_physics_unsupported,
                            "the description of the physics leaves out %s", what);
        }
    }
}

static void free_reader(sst_physics_reader *reader)
{
    sst_transforms_free(&reader->transforms);
    sst_bindings_free(&reader->materials);
    sst_bindings_free(&reader->looks);
    sst_arena_free(&reader->arena);
    sst_map_free(&reader->taken);
    free(reader->indices);
    sst_map_free(&reader->meshes);
    sst_map_free(&reader->textures);
    free((void *)reader->prims.items);
    free((void *)reader->colliders.items);
    free((void *)reader->joints.items);
    free(reader->controls.items);
}

static sst_physics *borrow(sst_stage *stage, bool visuals, bool running, sst_departures departures)
{
    sst_findings *findings = &stage->context->findings;
    size_t errors = findings->errors;
    if (!sst_stage_expand_instances(stage)) {
        return NULL;
    }

    sst_units units = sst_stage_units(stage);
    sst_physics *physics = sst_physics_create(units.up, findings->sink);
    physics->stage = stage;
    physics->findings = findings;
    sst_physics_reader reader = {.physics = physics,
                                 .stage = stage,
                                 .running = running,
                                 .departures = departures,
                                 .units = units,
                                 .indices =
                                     sst_allocate(stage->by_path.count, sizeof *reader.indices),
                                 .transforms.time = units.start,
                                 .materials.purpose = "physics",
                                 .looks.purpose = "preview"};

    list_prims(&reader);
    for (size_t i = 0; i < reader.prims.count; i++) {
        if (sst_equal(reader.prims.items[i]->type_name, "PhysicsScene")) {
            read_scene(&reader, reader.prims.items[i]);
        }
    }

    sst_read_bodies(&reader);
    sst_read_colliders(&reader);
    sst_read_parts(&reader);
    sst_read_joints(&reader);
    read_articulations(&reader);
    sst_read_stacks(&reader);
    sst_read_vendors(&reader);
    sst_read_filters(&reader);

    // Only a description that is to stand in for the stage has visuals.
    if (visuals) {
        sst_read_visuals(&reader);
        report_behaviour(&reader);
    }
    sst_apply_departures(&reader);
    if (running) {
        sst_read_vehicles(&reader);
    }

    sst_audit(&reader);
    free_reader(&reader);
    if (findings->errors != errors) {
        sst_physics_destroy(physics);
        return NULL;
    }
    return physics;
}

sst_physics *sst_physics_borrow(sst_stage *stage, bool visuals)
{
    return borrow(stage, visuals, false, (sst_departures){0});
}

sst_physics *sst_physics_borrow_to_run(sst_stage *stage, const sst_departures *departures)
{
    return borrow(stage, false, true, *departures);
}

sst_status sst_physics_read(sst_stage *stage, sst_physics **physics)
{
    *physics = sst_physics_borrow(stage, true);
    sst_findings_flush(&stage->context->findings);
    if (!*physics) {
        return SST_ERROR_INPUT;
    }

    // The caller may close the stage, so the description must stop referring to it.
    (*physics)->stage = NULL;
    (*physics)->findings = &(*physics)->own_findings;
    return SST_OK;
}
