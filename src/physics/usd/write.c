// From a description to layers: the names of prims, and the order in which all is written.
#include <ctype.h>

#include "physics/usd/writer.h"

enum { LONGEST_NAME = 200 };

char *sst_identifier(sst_arena *arena, const char *name)
{
    const char *lead = !*name || isdigit((unsigned char)*name) ? "_" : "";
    char *identifier = sst_arena_format(arena, "%s%.*s", lead, LONGEST_NAME, name);
    for (char *at = identifier; *at; at++) {
        if (*at <= 0 || !isalnum((unsigned char)*at)) {
            *at = '_';
        }
    }
    return identifier;
}

const sst_path *sst_writer_path(sst_writer *writer, const sst_path *parent, const char *name)
{
    // A name that is taken gets a number. The first name's entry counts the numbers tried.
    sst_name first = sst_name_of(writer->context, sst_identifier(&writer->arena, name));
    sst_name chosen = first;
    while (sst_map_get(&writer->taken, SST_KEY(parent), SST_KEY(chosen)).number) {
        size_t number = ++sst_map_at(&writer->taken, SST_KEY(parent), SST_KEY(first))->number;
        chosen =
            sst_name_of(writer->context, sst_arena_format(&writer->arena, "%s_%zu", first, number));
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

const sst_path *sst_writer_path_in(sst_writer *writer, sst_layer *layer, int body,
                                   const char *scope, const char *name)
{
    const sst_path *owner = writer->bodies[body];
    uint64_t key = SST_KEY(sst_name_of(writer->context, scope));
    const sst_path *parent = sst_map_get(&writer->scopes, SST_KEY(owner), key).constant;
    if (!parent) {
        parent = sst_writer_path(writer, owner, scope);
        sst_map_at(&writer->scopes, SST_KEY(owner), key)->constant = parent;
        sst_draft_prim(layer, parent, "Scope");
    }
    return sst_writer_path(writer, parent, name);
}

void sst_writer_refuse(sst_writer *writer, sst_label label, const char *what)
{
    sst_physics_report(writer->physics, label, &sst_rule_no_usd_form, "USD has no form for %s",
                       what);
    writer->refused = true;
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

// An asset keeps its PhysicsScene outside its default prim, so a reference to it brings none along.
static void write_physics_scene(sst_writer *writer)
{
    const sst_scene *scene = writer->scene;
    const sst_path *parent = scene->name ? &sst_root_path : writer->root;
    writer->scene_path = sst_writer_path(writer, parent, "PhysicsScene");
    sst_draft prim = sst_draft_prim(writer->layer, writer->scene_path, "PhysicsScene");
    sst_draft_vector(prim, "vector3f", "physics:gravityDirection", sst_unit(scene->gravity));
    sst_draft_real(prim, "float", "physics:gravityMagnitude", sst_length(scene->gravity));
}

static void write_root(sst_writer *writer)
{
    const char *name = writer->scene->name;
    sst_label label = {.name = name ? name : "World"};
    writer->root = sst_writer_path(writer, &sst_root_path, label.name);
    writer->bodies[SST_NONE] = writer->root;

    sst_draft prim = sst_writer_define(writer->visual_layer, writer->root, "Xform", label);
    sst_draft_prim(writer->layer, writer->root, NULL);
    if (name) {
        sst_draft_note(prim, "kind", SST_TYPE_TOKEN, "component");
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

    write_root(writer);
    sst_find_stacks(writer);
    sst_write_bodies(writer);
    sst_write_shared_meshes(writer);
    sst_write_visuals(writer);

    write_physics_scene(writer);
    sst_write_colliders(writer);
    sst_write_joints(writer);
    sst_write_filters(writer);
    sst_write_tendons(writer);
    sst_write_actuators(writer);
    sst_write_states(writer);
    sst_write_mjc_scene(writer);

    write_metadata(writer, writer->visual_layer);
    write_metadata(writer, writer->layer);
    sst_map_free(&writer->scopes);
}
