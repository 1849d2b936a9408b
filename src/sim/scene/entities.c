#include "sim/scene/entities.h"

#include "geometry/transform.h"
#include "usd/stage/schemas/schema.h"

void sst_entities_free(sst_entity_tree *entities)
{
    for (size_t i = 0; i < entities->mounts.count; i++) {
        const sst_mount *mount = entities->mounts.items[i];
        if (mount->owned) {
            sst_physics_destroy(mount->physics);
            sst_stage_close(mount->stage);
        }
    }

    free((void *)entities->mounts.items);
    free((void *)entities->all.items);
    free((void *)entities->of_body.items);
    free((void *)entities->of_collider.items);
    free((void *)entities->of_joint.items);
    free((void *)entities->of_tendon.items);
    free((void *)entities->of_actuator.items);
    sst_map_free(&entities->by_path);
    sst_map_free(&entities->by_prim);
}

static bool was_removed(const sst_runtime *runtime, sst_label label)
{
    const sst_entity *entity = sst_entity_ever_at(runtime, sst_label_text(label));
    return entity && entity->removed && !entity->absent;
}

static bool site_was_removed(const sst_runtime *runtime, const sst_scene *scene, int index)
{
    const sst_site *site = &scene->sites[index];
    return was_removed(runtime, site->label) ||
           (site->body != SST_NONE && was_removed(runtime, scene->bodies[site->body].label));
}

void sst_disable_removed_actuation(const sst_runtime *runtime, sst_physics *physics)
{
    const sst_scene *scene = &physics->scene;
    for (int i = 0; i < (int)scene->tendon_count; i++) {
        sst_tendon *tendon = sst_physics_edit_tendon(physics, i);
        tendon->enabled &= !was_removed(runtime, tendon->label);
        for (size_t k = 0; k < tendon->site_count; k++) {
            tendon->enabled &= !site_was_removed(runtime, scene, tendon->sites[k].site);
        }
    }
    for (int i = 0; i < (int)scene->actuator_count; i++) {
        sst_actuator *actuator = sst_physics_edit_actuator(physics, i);
        actuator->enabled &= !was_removed(runtime, actuator->label);
        if (actuator->site != SST_NONE) {
            actuator->enabled &= !site_was_removed(runtime, scene, actuator->site);
        }
    }
}

// ---- Making entities ----

sst_entity *sst_entity_add(sst_runtime *runtime, sst_entity *parent, const char *path)
{
    sst_entity_tree *entities = runtime->entities;
    sst_entity *entity = SST_NEW(&runtime->arena, sst_entity, 1);
    *entity = (sst_entity){.id = (int)entities->all.count,
                           .path = sst_runtime_name(runtime, path),
                           .parent = parent,
                           .body = SST_NONE,
                           .collider = SST_NONE,
                           .joint = SST_NONE,
                           .tendon = SST_NONE,
                           .actuator = SST_NONE,
                           .anchor_shift = SST_NO_MOVE,
                           .local = SST_NO_MOVE};
    SST_PUSH(&entities->all, entity);
    sst_map_at(&entities->by_path, SST_KEY(entity->path), 0)->pointer = entity;

    if (parent) {
        if (parent->last_child) {
            parent->last_child->next = entity;
        } else {
            parent->first_child = entity;
        }
        parent->last_child = entity;
    }
    return entity;
}

static void give_prim(sst_runtime *runtime, sst_entity *entity, const sst_prim *prim)
{
    entity->prim = prim;
    sst_map_at(&runtime->entities->by_prim, SST_KEY(prim), 0)->pointer = entity;
}

sst_entity *sst_entities_mount(sst_runtime *runtime, sst_mount mount, const sst_prim *top,
                               const char *path)
{
    sst_mount *kept = sst_arena_copy(&runtime->arena, &mount, sizeof mount);
    SST_PUSH(&runtime->entities->mounts, kept);

    sst_entity *root = sst_root_entity(runtime);
    sst_entity *first = top->parent ? sst_entity_add(runtime, root, path) : root;
    first->mount = kept;
    give_prim(runtime, first, top);

    sst_text name = {0};
    for (const sst_prim *prim = sst_prim_walk(top, top, true); prim;) {
        bool wanted = sst_is_entity_prim(prim);
        if (wanted) {
            sst_entity *parent = sst_entity_of(runtime, prim->parent);
            name.count = 0;
            sst_text_format(&name, "%s/%s", parent == root ? "" : parent->path, prim->path->name);
            sst_entity *entity = sst_entity_add(runtime, parent, sst_text_string(&name));
            entity->mount = kept;
            give_prim(runtime, entity, prim);
        }
        prim = sst_prim_walk(prim, top, wanted);
    }
    free(name.items);
    return first;
}

// The entity that an item of the description names. It is made where there is none.
static sst_entity *entity_labelled(sst_runtime *runtime, sst_label label)
{
    const char *text = sst_label_text(label) ? sst_label_text(label) : "";
    sst_entity *entity = sst_entity_ever_at(runtime, text);
    return entity ? entity : sst_entity_add(runtime, sst_root_entity(runtime), text);
}

// Of the items that share a name, the first has the ports.
static void claim(int *item, size_t index)
{
    if (*item == SST_NONE) {
        *item = (int)index;
    }
}

void sst_entities_bind(sst_runtime *runtime)
{
    if (!runtime->dynamics->physics) {
        return;
    }

    sst_entity_tree *entities = runtime->entities;
    const sst_scene *scene = sst_description(runtime);
    for (size_t i = entities->of_body.count; i < scene->body_count; i++) {
        sst_entity *entity = entity_labelled(runtime, scene->bodies[i].label);
        claim(&entity->body, i);
        SST_PUSH(&entities->of_body, entity);
    }
    for (size_t i = entities->of_collider.count; i < scene->collider_count; i++) {
        sst_entity *entity = entity_labelled(runtime, scene->colliders[i].label);
        claim(&entity->collider, i);
        SST_PUSH(&entities->of_collider, entity);
    }
    for (size_t i = entities->of_joint.count; i < scene->joint_count; i++) {
        sst_entity *entity = entity_labelled(runtime, scene->joints[i].label);
        claim(&entity->joint, i);
        SST_PUSH(&entities->of_joint, entity);
    }
    for (size_t i = entities->of_tendon.count; i < scene->tendon_count; i++) {
        sst_entity *entity = entity_labelled(runtime, scene->tendons[i].label);
        claim(&entity->tendon, i);
        SST_PUSH(&entities->of_tendon, entity);
    }
    for (size_t i = entities->of_actuator.count; i < scene->actuator_count; i++) {
        sst_entity *entity = entity_labelled(runtime, scene->actuators[i].label);
        claim(&entity->actuator, i);
        SST_PUSH(&entities->of_actuator, entity);
    }

    // A parent comes before its children.
    for (size_t i = 1; i < entities->all.count; i++) {
        sst_entity *entity = entities->all.items[i];
        entity->carrier = entity->body != SST_NONE ? entity : entity->parent->carrier;
    }
}

static void unbind(sst_entity_tree *entities)
{
    for (size_t i = 0; i < entities->all.count; i++) {
        sst_entity *entity = entities->all.items[i];
        entity->body = entity->collider = entity->joint = entity->tendon = entity->actuator =
            SST_NONE;
        if (entity->prim) {
            entity->placed = false;
        }
        if (entity->removed) {
            entity->prim = NULL;
        }
    }
    entities->of_body.count = entities->of_collider.count = entities->of_joint.count = 0;
    entities->of_tendon.count = entities->of_actuator.count = 0;

    // A sun that a command has made belongs to no stage, and stays.
    if (entities->sun && entities->sun->mount) {
        entities->sun = NULL;
    }
}

// Gives the prim its entity. False where a command has removed that, which then stays removed.
static bool remount_prim(sst_runtime *runtime, const sst_prim *prim)
{
    sst_entity *entity = sst_entity_ever_at(runtime, sst_prim_path(prim));
    if (!entity || !sst_entity_is_own(runtime, entity)) {
        entity = sst_entity_add(runtime, sst_entity_of(runtime, prim->parent), sst_prim_path(prim));
        entity->mount = runtime->entities->mounts.items[0];
    }
    if (entity->removed && !entity->absent) {
        return false;
    }

    entity->removed = entity->absent = false;
    give_prim(runtime, entity, prim);
    return true;
}

void sst_entities_remount(sst_runtime *runtime, sst_stage *stage)
{
    sst_entity_tree *entities = runtime->entities;
    unbind(entities);
    entities->mounts.items[0]->stage = stage;
    entities->mounts.items[0]->units = sst_stage_units(stage);

    // Each entity of the old stage is absent until the new one turns out to have its prim.
    sst_map_clear(&entities->by_prim);
    for (size_t i = 1; i < entities->all.count; i++) {
        sst_entity *entity = entities->all.items[i];
        if (sst_entity_is_own(runtime, entity)) {
            entity->absent |= !entity->removed;
            entity->removed = true;
            entity->prim = NULL;
        } else if (entity->prim) {
            give_prim(runtime, entity, entity->prim);
        }
    }

    give_prim(runtime, sst_root_entity(runtime), stage->root);
    for (const sst_prim *prim = stage->root->first_child; prim;) {
        bool present = sst_is_entity_prim(prim) && remount_prim(runtime, prim);
        prim = sst_prim_walk(prim, stage->root, present);
    }
}

// ---- Finding entities ----

static sst_entity *unless_removed(sst_entity *entity)
{
    return entity && !entity->removed ? entity : NULL;
}

sst_entity *sst_entity_ever_at(const sst_runtime *runtime, const char *path)
{
    sst_name name = sst_intern_find(runtime->names, path);
    return name ? sst_map_get(&runtime->entities->by_path, SST_KEY(name), 0).pointer : NULL;
}

sst_entity *sst_entity_ever_of(const sst_runtime *runtime, const sst_prim *prim)
{
    return prim ? sst_map_get(&runtime->entities->by_prim, SST_KEY(prim), 0).pointer : NULL;
}

sst_entity *sst_entity_at(const sst_runtime *runtime, int64_t id)
{
    const sst_entity_list *all = &runtime->entities->all;
    return id > 0 && (size_t)id < all->count ? unless_removed(all->items[id]) : NULL;
}

sst_entity *sst_entity_find(const sst_runtime *runtime, const char *path_or_title)
{
    return unless_removed(sst_entity_ever_at(runtime, path_or_title));
}

sst_entity *sst_entity_of(const sst_runtime *runtime, const sst_prim *prim)
{
    return unless_removed(sst_entity_ever_of(runtime, prim));
}

sst_entity *sst_entity_target(sst_runtime *runtime, const sst_entity *entity, const char *name)
{
    sst_paths paths = sst_prim_targets(entity->prim, name, &runtime->arena);
    return paths.count ? sst_entity_of(runtime, sst_stage_prim(entity->prim->stage, paths.items[0]))
                       : NULL;
}

sst_entity *sst_entity_walk(const sst_entity *entity, const sst_entity *top)
{
    if (entity->first_child) {
        return entity->first_child;
    }
    while (entity != top && !entity->next) {
        entity = entity->parent;
    }
    return entity == top ? NULL : entity->next;
}

const sst_prim *sst_entity_counterpart(const sst_entity *entity, const sst_stage *stage)
{
    const sst_prim *prim =
        sst_stage_prim(stage, sst_path_parse(stage->context, entity->path, NULL));
    for (const sst_prim *above = prim; above && above->parent; above = above->parent) {
        if (!sst_is_entity_prim(above)) {
            return NULL;
        }
    }
    return prim;
}

// ---- Where entities are ----

sst_pose sst_entity_authored(const sst_runtime *runtime, const sst_entity *entity)
{
    sst_affine world = sst_world_transform(entity->prim, sst_entity_time(runtime, entity));
    world.translation = sst_scale(world.translation, entity->mount->units.metres);
    return sst_pose_mul(entity->mount->pose, sst_affine_split(world, NULL));
}

sst_pose sst_entity_local(const sst_runtime *runtime, sst_entity *entity)
{
    const sst_entity *carrier = entity->carrier;
    if (!entity->prim || carrier == entity || (entity->placed && !entity->animated)) {
        return entity->local;
    }
    if (!entity->placed) {
        sst_time_codes times = {0};
        sst_transform_times(entity->prim, carrier ? carrier->prim : NULL, &times);
        entity->placed = true;
        entity->animated = times.count > 1;
        free(times.items);
    }

    entity->local = sst_entity_authored(runtime, entity);
    if (carrier) {
        entity->local = sst_pose_in(sst_entity_authored(runtime, carrier), entity->local);
    }
    return entity->local;
}

sst_pose sst_entity_pose(const sst_runtime *runtime, sst_entity *entity)
{
    sst_pose local = sst_entity_local(runtime, entity);
    if (!entity->carrier) {
        return local;
    }
    return sst_pose_mul(sst_engine_pose(sst_engine_of(runtime), entity->carrier->body), local);
}

// ---- Reporting ----

void sst_entity_report(const sst_runtime *runtime, const sst_entity *entity, const char *property,
                       const sst_rule *rule, const char *format, ...)
{
    sst_text path = {0};
    sst_text_format(&path, "%s%s%s", entity->path, property ? "." : "", property ? property : "");
    va_list arguments;
    va_start(arguments, format);
    sst_vreport(runtime->findings, rule,
                entity->prim ? sst_prim_location(entity->prim, property) : (sst_location){0},
                sst_text_string(&path), format, arguments);
    va_end(arguments);
    free(path.items);
}

bool sst_is_loose_part(const sst_entity *entity)
{
    const sst_stage *stage = entity->prim->stage;
    const sst_path *default_path = sst_layer_default_path(stage->root_layer);
    if (entity->prim->path == default_path) {
        return true;
    }

    // The part may also lie inside a component that has no body of its own.
    const sst_prim *top = default_path ? sst_stage_prim(stage, default_path) : NULL;
    if (!top || entity->carrier) {
        return false;
    }

    sst_arena arena = {0};
    const char *kind = sst_value_text(sst_prim_metadata(top, NULL, "kind", &arena));
    bool loose = kind && (sst_equal(kind, "component") || sst_equal(kind, "subcomponent"));
    sst_arena_free(&arena);
    for (const sst_prim *it = top; it && loose; it = sst_prim_walk(it, top, true)) {
        loose = !sst_prim_has_api(it, "PhysicsRigidBodyAPI");
    }
    return loose;
}
