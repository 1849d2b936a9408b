// The prims of a running scene, and where each is now.
#include "geometry/transform.h"
#include "sim/devices/builtin.h"
#include "sim/programs/lifecycle.h"

sst_entity *sst_entity_add(sst_runtime *runtime, sst_entity *parent, const char *path)
{
    sst_entity *it = SST_NEW(&runtime->arena, sst_entity, 1);
    *it = (sst_entity){.id = (int)runtime->entities.count,
                       .path = sst_runtime_name(runtime, path),
                       .parent = parent,
                       .body = SST_NONE,
                       .collider = SST_NONE,
                       .joint = SST_NONE,
                       .local = SST_NO_MOVE};
    SST_PUSH(&runtime->entities, it);
    sst_map_at(&runtime->by_path, SST_KEY(it->path), 0)->pointer = it;
    if (parent) {
        *(parent->last_child ? &parent->last_child->next : &parent->first_child) = it;
        parent->last_child = it;
    }
    return it;
}

sst_entity *sst_entities_mount(sst_runtime *runtime, sst_mount mount, const sst_prim *top,
                               const char *path)
{
    sst_mount *kept = sst_arena_copy(&runtime->arena, &mount, sizeof mount);
    SST_PUSH(&runtime->mounts, kept);
    sst_text name = {0};
    for (const sst_prim *prim = top; prim;) {
        bool wanted = prim == top || (prim->in_scene && !sst_equal(prim->type_name, "Material"));
        if (wanted) {
            sst_entity *root = runtime->entities.items[0];
            sst_entity *parent = prim == top ? root : sst_entity_of(runtime, prim->parent);
            name.count = 0;
            if (prim != top) {
                sst_text_format(&name, "%s/%s", parent->id ? parent->path : "", prim->path->name);
            }

            sst_entity *it =
                prim->parent
                    ? sst_entity_add(runtime, parent, prim == top ? path : sst_text_string(&name))
                    : root;
            it->prim = prim;
            it->mount = kept;
            sst_map_at(&runtime->by_prim, SST_KEY(prim), 0)->pointer = it;
        }
        prim = sst_prim_walk(prim, top, wanted);
    }
    free(name.items);
    return sst_entity_of(runtime, top);
}

static sst_entity *labelled(sst_runtime *runtime, sst_label label)
{
    const char *text = sst_label_text(label) ? sst_label_text(label) : "";
    sst_entity *it =
        sst_map_get(&runtime->by_path, SST_KEY(sst_runtime_name(runtime, text)), 0).pointer;
    return it ? it : sst_entity_add(runtime, runtime->entities.items[0], text);
}

// Of items that share a name, the first has the ports.
static sst_entity *claim(sst_entity *entity, int *slot, size_t index)
{
    *slot = *slot == SST_NONE ? (int)index : *slot;
    return entity;
}

void sst_entities_bind(sst_runtime *runtime)
{
    const sst_scene *scene = runtime->physics ? &runtime->physics->scene : &(sst_scene){0};
    for (size_t i = runtime->of_body.count; i < scene->body_count; i++) {
        sst_entity *it = labelled(runtime, scene->bodies[i].label);
        SST_PUSH(&runtime->of_body, claim(it, &it->body, i));
    }

    for (size_t i = runtime->of_collider.count; i < scene->collider_count; i++) {
        sst_entity *it = labelled(runtime, scene->colliders[i].label);
        SST_PUSH(&runtime->of_collider, claim(it, &it->collider, i));
    }

    for (size_t i = runtime->of_joint.count; i < scene->joint_count; i++) {
        sst_entity *it = labelled(runtime, scene->joints[i].label);
        SST_PUSH(&runtime->of_joint, claim(it, &it->joint, i));
    }

    for (size_t i = 1; i < runtime->entities.count; i++) {
        sst_entity *it = runtime->entities.items[i];
        it->carrier = it->body != SST_NONE ? it : it->parent->carrier;
        it->roles |= sst_builtin_roles(runtime, it);
    }
}

static sst_entity *present(sst_entity *entity)
{
    return entity && !entity->removed ? entity : NULL;
}

sst_entity *sst_entity_at(const sst_runtime *runtime, int64_t id)
{
    return id > 0 && (size_t)id < runtime->entities.count ? present(runtime->entities.items[id])
                                                          : NULL;
}

sst_entity *sst_entity_find(const sst_runtime *runtime, const char *path_or_title)
{
    sst_name name = sst_intern_find(runtime->names, path_or_title);
    return name ? present(sst_map_get(&runtime->by_path, SST_KEY(name), 0).pointer) : NULL;
}

sst_entity *sst_entity_of(const sst_runtime *runtime, const sst_prim *prim)
{
    return prim ? present(sst_map_get(&runtime->by_prim, SST_KEY(prim), 0).pointer) : NULL;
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
    return entity->carrier
               ? sst_pose_mul(sst_engine_body(runtime->engine, entity->carrier->body).pose, local)
               : local;
}

// Indices stay as they are: what is removed only ceases to move, collide and hold.
static void take_out(sst_physics *physics, void *user)
{
    const sst_runtime *runtime = user;
    const sst_scene *scene = &physics->scene;
    for (size_t i = 0; i < scene->body_count; i++) {
        sst_body *body = (sst_body *)&scene->bodies[i];
        if (runtime->of_body.items[i]->removed) {
            body->motion = SST_STATIC;
            body->velocity = body->angular_velocity = (sst_vec3){0};
        }
    }

    for (size_t i = 0; i < scene->collider_count; i++) {
        ((sst_collider *)scene->colliders)[i].enabled &= !runtime->of_collider.items[i]->removed;
    }
    for (size_t i = 0; i < scene->joint_count; i++) {
        sst_joint *joint = (sst_joint *)&scene->joints[i];
        joint->enabled &= !runtime->of_joint.items[i]->removed;
        for (int side = 0; side < 2; side++) {
            int body = joint->bodies[side];
            joint->enabled &= body == SST_NONE || !runtime->of_body.items[body]->removed;
        }
    }
}

bool sst_entity_remove(sst_runtime *runtime, sst_entity *entity)
{
    // Stop hooks run while all that they may name is still there.
    for (sst_entity *it = entity; it; it = sst_entity_walk(it, entity)) {
        sst_program **slots[] = {&it->scenario, &it->autopilot, &it->program};
        for (size_t i = 0; i < SST_COUNT(slots); i++) {
            if (*slots[i] && (*slots[i])->entity == it) {
                sst_program_retire(*slots[i]);
            }
        }
    }

    bool physical = false;
    for (sst_entity *it = entity; it; it = sst_entity_walk(it, entity)) {
        physical |= it->body != SST_NONE || it->collider != SST_NONE || it->joint != SST_NONE;
        it->removed_at = it->removed ? it->removed_at : runtime->time;
        it->removed = true;
    }
    return !physical || runtime->remake(runtime->world, take_out, runtime);
}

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
