// From a description to layers: bodies, colliders, materials and filters.
#include <ctype.h>

#include "geometry/shapes/primitive.h"
#include "physics/usd/writer.h"

const sst_path *sst_writer_path(sst_writer *writer, const sst_path *parent, const char *name)
{
    char *base = sst_arena_format(&writer->arena, "%s%.64s",
                                  !*name || isdigit((unsigned char)*name) ? "_" : "", name);
    for (char *at = base; *at; at++) {
        if (*at <= 0 || !isalnum((unsigned char)*at)) {
            *at = '_';
        }
    }

    // A name that is taken gets a number. The first name's entry counts the numbers tried.
    sst_name first = sst_name_of(writer->context, base);
    sst_name chosen = first;
    while (sst_map_get(&writer->taken, SST_KEY(parent), SST_KEY(chosen)).number) {
        size_t number = ++sst_map_at(&writer->taken, SST_KEY(parent), SST_KEY(first))->number;
        chosen =
            sst_name_of(writer->context, sst_arena_format(&writer->arena, "%s_%zu", base, number));
    }
    sst_map_at(&writer->taken, SST_KEY(parent), SST_KEY(chosen))->number = 1;
    return sst_path_append(writer->context, parent, SST_PATH_PRIM, chosen);
}

sst_draft sst_writer_define(sst_layer *layer, const sst_path *path, const char *type,
                            sst_label label)
{
    sst_draft prim = sst_draft_prim(layer, path, type);
    prim.spec->offset = label.place;
    if (!sst_equal(label.name, path->name)) {
        sst_draft_note(prim, "displayName", SST_TYPE_STRING, label.name);
    }
    return prim;
}

const sst_path *sst_writer_scope(sst_writer *writer, sst_layer *layer, const char *name,
                                 size_t count)
{
    const sst_path *path = sst_writer_path(writer, writer->root, name);
    if (count) {
        sst_draft_prim(layer, path, "Scope");
    }
    return path;
}

void sst_writer_refuse(sst_writer *writer, sst_label label, const char *what)
{
    sst_physics_report(writer->physics, label, &sst_rule_no_usd_form, "USD has no form for %s",
                       what);
    writer->refused = true;
}

static void write_mesh(sst_draft prim, const sst_mesh *mesh)
{
    size_t corners = 3 * mesh->triangle_count;
    double *numbers = sst_allocate(corners, sizeof *numbers);
    for (size_t i = 0; i < corners; i++) {
        numbers[i] = 3;
    }
    sst_draft_reals(prim, "int[]", "faceVertexCounts", numbers, mesh->triangle_count);

    for (size_t i = 0; i < corners; i++) {
        numbers[i] = mesh->corners[i];
    }
    sst_draft_reals(prim, "int[]", "faceVertexIndices", numbers, corners);
    free(numbers);

    sst_draft_reals(prim, "point3f[]", "points", (const double *)mesh->points, mesh->point_count);
    sst_draft_text(prim, "uniform token", "subdivisionScheme", "none");
    if (mesh->normals) {
        sst_draft_note(
            sst_draft_reals(prim, "normal3f[]", "normals", (const double *)mesh->normals, corners),
            "interpolation", SST_TYPE_TOKEN, "faceVarying");
    }
    if (mesh->uvs) {
        sst_draft_note(sst_draft_reals(prim, "texCoord2f[]", "primvars:st", mesh->uvs, corners),
                       "interpolation", SST_TYPE_TOKEN, "faceVarying");
    }
}

static sst_draft write_shape(sst_writer *writer, sst_layer *layer, sst_label label,
                             const sst_geometry *geometry, const sst_mesh *mesh,
                             const sst_path **path)
{
    static const char *const types[] = {"Cube", "Sphere", "Capsule", "Cylinder",
                                        "Cone", "Plane",  "Mesh"};
    sst_form form = geometry->form;
    sst_vec3 half = geometry->half;
    *path = sst_writer_path(writer, writer->bodies[geometry->body], label.name);
    sst_draft prim = sst_writer_define(layer, *path, types[form], label);

    // A box or an ellipsoid is a unit shape with a scale.
    bool scaled = form == SST_BOX || sst_is_ellipsoid(geometry);
    sst_draft_pose(prim, geometry->pose, scaled ? &geometry->half : NULL);
    if (scaled) {
        half = (sst_vec3){1, 1, 1};
    }

    if (form == SST_BOX) {
        sst_draft_real(prim, "double", "size", 2);
    } else if (form == SST_PLANE) {
        sst_draft_real(prim, "double", "width", 2 * half.x);
        sst_draft_real(prim, "double", "length", 2 * half.y);
    } else if (form != SST_MESH) {
        sst_draft_real(prim, "double", "radius", half.x);
    }
    if (form == SST_CAPSULE || form == SST_CYLINDER || form == SST_CONE) {
        sst_draft_real(prim, "double", "height", 2 * half.z);
    }

    half.z += form == SST_CAPSULE ? half.x : 0; // The extent includes a capsule's caps.
    sst_bounds extent = {sst_scale(half, -1), half};
    if (form == SST_MESH) {
        write_mesh(prim, mesh);
        extent = sst_mesh_bounds(mesh);
    }
    sst_draft_reals(prim, "float3[]", "extent", (const double *)&extent, 2);
    return prim;
}

sst_draft sst_write_geometry(sst_writer *writer, sst_layer *layer, sst_label label,
                             const sst_geometry *geometry, const sst_path **path)
{
    const sst_mesh *mesh =
        geometry->form == SST_MESH ? &writer->scene->meshes[geometry->mesh] : NULL;
    return write_shape(writer, layer, label, geometry, mesh, path);
}

// UsdPhysics allows no stretched sphere, so an ellipsoid becomes a hull of the same volume. The
// tessellation lies inside the ellipsoid, and is scaled by (V_ellipsoid / V_hull)^(1/3).
static sst_draft write_ellipsoid(sst_writer *writer, sst_collider *collider, const sst_path **path)
{
    sst_vec3 half = collider->geometry.half;
    sst_mesh hull = sst_primitive_mesh(SST_SPHERE, half, &writer->arena);
    double growth =
        cbrt(sst_primitive_solid(SST_SPHERE, half).volume / sst_mesh_solid(&hull).volume);
    hull = sst_mesh_stretched(&hull, sst_mat3_scale(SST_UNIT_MATRIX, growth), &writer->arena);

    collider->geometry.form = SST_MESH;
    collider->approximation = SST_CONVEX_HULL;
    sst_physics_report(writer->physics, collider->label, &sst_rule_physics_approximated,
                       "UsdPhysics has no oval collider, so it is written as a convex hull");
    return write_shape(writer, writer->layer, collider->label, &collider->geometry, &hull, path);
}

// USD applies the prim's `scale` to the centre of mass, so the centre is divided by it here.
static void write_mass(sst_draft prim, const sst_mass *mass, sst_vec3 scale)
{
    bool has_inertia = sst_largest(mass->inertia) > 0;
    if (mass->mass + mass->density > 0 || has_inertia || sst_finite(mass->centre)) {
        sst_draft_schema(prim, "PhysicsMassAPI");
    }
    if (mass->mass > 0) {
        sst_draft_real(prim, "float", "physics:mass", mass->mass);
    }
    if (mass->density > 0) {
        sst_draft_real(prim, "float", "physics:density", mass->density);
    }
    if (sst_finite(mass->centre)) {
        sst_vec3 inverse = {1 / scale.x, 1 / scale.y, 1 / scale.z};
        sst_draft_vector(prim, "point3f", "physics:centerOfMass", sst_times(mass->centre, inverse));
    }
    if (has_inertia) {
        sst_draft_vector(prim, "float3", "physics:diagonalInertia", mass->inertia);
        sst_draft_quat(prim, "quatf", "physics:principalAxes", sst_quat_unit(mass->axes));
    }
}

static void write_motion(sst_writer *writer, sst_draft prim, const sst_body *body)
{
    sst_draft_schema(prim, "PhysicsRigidBodyAPI");
    if (body->motion == SST_KINEMATIC) {
        sst_draft_real(prim, "bool", "physics:kinematicEnabled", true);
    }
    if (sst_length(body->velocity) + sst_length(body->angular_velocity) > 0) {
        sst_draft_vector(prim, "vector3f", "physics:velocity", body->velocity);
        sst_draft_vector(prim, "vector3f", "physics:angularVelocity",
                         sst_scale(body->angular_velocity, 1 / SST_DEGREE));
    }
    if (body->asleep) {
        sst_draft_real(prim, "uniform bool", "physics:startsAsleep", true);
    }

    if (body->linear_damping + body->angular_damping > 0 || body->gravity_scale == 0) {
        sst_draft_schema(prim, "PhysxRigidBodyAPI");
        sst_draft_real(prim, "float", "physxRigidBody:linearDamping", body->linear_damping);
        sst_draft_real(prim, "float", "physxRigidBody:angularDamping", body->angular_damping);
        sst_draft_real(prim, "bool", "physxRigidBody:disableGravity", body->gravity_scale == 0);
    }
    if (body->gravity_scale != 0 && body->gravity_scale != 1) {
        sst_writer_refuse(writer, body->label, "a gravity_scale other than 0 or 1");
    }
}

static void write_body(sst_writer *writer, size_t index)
{
    const sst_body *body = &writer->scene->bodies[index];
    const sst_path *path = sst_writer_path(writer, writer->root, body->label.name);
    writer->bodies[index] = path;

    // The pose goes in the visual layer. A keyframe is a time, a position and an orientation.
    sst_draft placed = sst_writer_define(writer->visual_layer, path, "Xform", body->label);
    sst_draft_pose(placed, body->pose, NULL);
    if (body->keyframe_count) {
        sst_records keys = {(const double *)body->keyframes, body->keyframe_count,
                            sizeof(sst_keyframe) / sizeof(double), 0, SST_CODES_PER_SECOND};
        sst_draft_samples(sst_draft_attribute(placed, "double3", "xformOp:translate"), keys, 1);
        sst_draft_samples(sst_draft_attribute(placed, "quatd", "xformOp:orient"), keys, 4);
        writer->end = sst_most(writer->end, body->keyframes[keys.count - 1].time);
    }

    // PhysicsMassAPI marks a static body, so that the reader takes it for a body again.
    sst_draft prim = sst_draft_prim(writer->layer, path, NULL);
    if (body->motion == SST_STATIC) {
        sst_draft_schema(prim, "PhysicsMassAPI");
    } else {
        write_motion(writer, prim, body);
    }
    write_mass(prim, &body->mass, (sst_vec3){1, 1, 1});
}

static void write_material(sst_writer *writer, const sst_path *scope, size_t index)
{
    const sst_material *material = &writer->scene->materials[index];
    writer->materials[index] = sst_writer_path(writer, scope, material->label.name);
    sst_draft prim =
        sst_writer_define(writer->layer, writer->materials[index], "Material", material->label);
    sst_draft_schema(prim, "PhysicsMaterialAPI");
    sst_draft_real(prim, "float", "physics:staticFriction", material->static_friction);
    sst_draft_real(prim, "float", "physics:dynamicFriction", material->dynamic_friction);
    sst_draft_real(prim, "float", "physics:restitution", material->restitution);
    sst_draft_real(prim, "float", "physics:density", material->density);
    if (material->friction_rule != SST_AVERAGE || material->restitution_rule != SST_AVERAGE) {
        sst_draft_schema(prim, "PhysxMaterialAPI");
        sst_draft_text(prim, "uniform token", "physxMaterial:frictionCombineMode",
                       sst_combine_words[material->friction_rule]);
        sst_draft_text(prim, "uniform token", "physxMaterial:restitutionCombineMode",
                       sst_combine_words[material->restitution_rule]);
    }
    if (material->torsional_friction + material->rolling_friction > 0) {
        sst_draft_schema(prim, "NewtonMaterialAPI");
        sst_draft_real(prim, "float", "newton:torsionalFriction", material->torsional_friction);
        sst_draft_real(prim, "float", "newton:rollingFriction", material->rolling_friction);
    }
}

static void write_collider(sst_writer *writer, size_t index)
{
    sst_collider collider = writer->scene->colliders[index];
    const sst_path **path = &writer->colliders[index];
    sst_draft prim;
    if (sst_is_ellipsoid(&collider.geometry)) {
        prim = write_ellipsoid(writer, &collider, path);
    } else {
        prim = sst_write_geometry(writer, writer->layer, collider.label, &collider.geometry, path);
    }
    sst_draft_text(prim, "token", "visibility", "invisible");
    sst_draft_text(prim, "uniform token", "purpose", "guide");

    sst_draft_schema(prim, "PhysicsCollisionAPI");
    if (collider.geometry.form == SST_MESH) {
        sst_draft_schema(prim, "PhysicsMeshCollisionAPI");
        sst_draft_text(prim, "uniform token", "physics:approximation",
                       sst_approximation_words[collider.approximation]);
    }
    if (!collider.enabled) {
        sst_draft_real(prim, "bool", "physics:collisionEnabled", false);
    }
    if (collider.trigger) {
        sst_draft_schema(prim, "PhysxTriggerAPI");
    }
    if (collider.patch_radius > 0) {
        sst_draft_schema(prim, "PhysxCollisionAPI");
        sst_draft_real(prim, "float", "physxCollision:minTorsionalPatchRadius",
                       collider.patch_radius);
    }
    if (collider.reported) {
        sst_draft_schema(prim, "PhysxContactReportAPI");
    }
    if (collider.material != SST_NONE) {
        sst_draft_schema(prim, "MaterialBindingAPI");
        sst_draft_targets(prim, "material:binding:physics", &writer->materials[collider.material],
                          1);
    }

    bool scaled = collider.geometry.form == SST_BOX;
    write_mass(prim, &collider.mass, scaled ? collider.geometry.half : (sst_vec3){1, 1, 1});
}

// Writes a relationship that targets each of `members` once. The members are indices into `paths`,
// and any that is not below `limit` is left out.
static void write_members(sst_draft prim, const char *name, const sst_path **paths, size_t limit,
                          const int *members, size_t count)
{
    SST_VECTOR(const sst_path *) targets = {0};
    sst_map seen = {0};
    for (size_t i = 0; i < count; i++) {
        if ((size_t)members[i] < limit && sst_map_add(&seen, SST_KEY(paths[members[i]]), 0)) {
            SST_PUSH(&targets, paths[members[i]]);
        }
    }

    if (targets.count) {
        sst_draft_targets(prim, name, targets.items, targets.count);
    }
    sst_map_free(&seen);
    free((void *)targets.items);
}

static void write_groups(sst_writer *writer)
{
    const sst_scene *scene = writer->scene;
    const sst_path *scope = sst_writer_scope(writer, writer->layer, "Groups", scene->group_count);
    const sst_path **paths = SST_NEW(&writer->arena, const sst_path *, scene->group_count);
    for (size_t i = 0; i < scene->group_count; i++) {
        paths[i] = sst_writer_path(writer, scope, scene->groups[i].label.name);
    }

    for (size_t i = 0; i < scene->group_count; i++) {
        const sst_group *group = &scene->groups[i];
        sst_draft prim =
            sst_writer_define(writer->layer, paths[i], "PhysicsCollisionGroup", group->label);
        write_members(prim, "collection:colliders:includes", writer->colliders,
                      scene->collider_count, group->colliders, group->collider_count);
        write_members(prim, "physics:filteredGroups", paths, scene->group_count, group->filtered,
                      group->filtered_count);
        if (group->inverted) {
            sst_draft_real(prim, "bool", "physics:invertFilteredGroups", true);
        }
    }
}

static void write_filters(sst_writer *writer)
{
    const sst_scene *scene = writer->scene;

    // Bodies and colliders are numbered together here, with the bodies first.
    size_t count = scene->body_count + scene->collider_count;
    const sst_path **paths = SST_NEW(&writer->arena, const sst_path *, count);
    SST_VECTOR(int) *partners = sst_allocate(count, sizeof *partners);
    for (size_t i = 0; i < count; i++) {
        paths[i] =
            i < scene->body_count ? writer->bodies[i] : writer->colliders[i - scene->body_count];
    }

    for (size_t i = 0; i < scene->filter_count; i++) {
        const sst_filter *filter = &scene->filters[i];
        int ends[2];
        for (int k = 0; k < 2; k++) {
            ends[k] = filter->colliders[k] < 0 ? filter->bodies[k]
                                               : filter->colliders[k] + (int)scene->body_count;
        }
        SST_PUSH(&partners[ends[0]], ends[1]);
    }

    for (size_t i = 0; i < count; i++) {
        if (partners[i].count) {
            sst_draft prim = sst_draft_prim(writer->layer, paths[i], NULL);
            sst_draft_schema(prim, "PhysicsFilteredPairsAPI");
            write_members(prim, "physics:filteredPairs", paths, count, partners[i].items,
                          partners[i].count);
        }
        free(partners[i].items);
    }
    free(partners);
}

static void write_metadata(const sst_writer *writer, sst_layer *layer)
{
    sst_draft root = {layer, layer->root};
    sst_draft_note(root, "defaultPrim", SST_TYPE_TOKEN, writer->root->name);
    sst_draft_note(root, "upAxis", SST_TYPE_TOKEN, sst_axis_words[writer->scene->up]);
    sst_draft_number(root, "metersPerUnit", SST_TYPE_DOUBLE, 1);
    sst_draft_number(root, "kilogramsPerUnit", SST_TYPE_DOUBLE, 1);
    sst_draft_number(root, "timeCodesPerSecond", SST_TYPE_DOUBLE, SST_CODES_PER_SECOND);
    if (writer->end > 0) {
        sst_draft_number(root, "startTimeCode", SST_TYPE_DOUBLE, 0);
        sst_draft_number(root, "endTimeCode", SST_TYPE_DOUBLE, writer->end * SST_CODES_PER_SECOND);
    }
}

void sst_write_scene(sst_writer *writer)
{
    const sst_scene *scene = writer->scene;
    sst_arena *arena = &writer->arena;
    writer->bodies = SST_NEW(arena, const sst_path *, scene->body_count + 1) + 1;
    writer->colliders = SST_NEW(arena, const sst_path *, scene->collider_count);
    writer->materials = SST_NEW(arena, const sst_path *, scene->material_count);
    writer->joints = SST_NEW(arena, const sst_path *, scene->joint_count);

    writer->root = sst_writer_path(writer, &sst_root_path, "World");
    writer->bodies[SST_NONE] = writer->root;
    sst_draft_prim(writer->visual_layer, writer->root, "Xform");
    sst_draft_prim(writer->layer, writer->root, NULL);

    for (size_t i = 0; i < scene->body_count; i++) {
        write_body(writer, i);
    }

    sst_write_visuals(writer);

    sst_draft settings = sst_draft_prim(
        writer->layer, sst_writer_path(writer, writer->root, "PhysicsScene"), "PhysicsScene");
    sst_draft_vector(settings, "vector3f", "physics:gravityDirection", sst_unit(scene->gravity));
    sst_draft_real(settings, "float", "physics:gravityMagnitude", sst_length(scene->gravity));

    const sst_path *scope =
        sst_writer_scope(writer, writer->layer, "PhysicsMaterials", scene->material_count);
    for (size_t i = 0; i < scene->material_count; i++) {
        write_material(writer, scope, i);
    }

    for (size_t i = 0; i < scene->collider_count; i++) {
        write_collider(writer, i);
    }
    sst_write_joints(writer);
    write_groups(writer);
    write_filters(writer);

    write_metadata(writer, writer->visual_layer);
    write_metadata(writer, writer->layer);
}
