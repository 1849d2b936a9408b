// Nobody can read a missing file, so it is judged by its name and by the place where it is used.
#include "usd/stage/assets/missing_visuals.h"

#include "usd/stage/assets/asset_cache.h"
#include "usd/stage/resolve/resolve.h"
#include "usd/stage/rules.h"
#include "usd/stage/schemas/schema.h"

static const char *const physical_words[] = {"physic", "physx", "colli", "joint", NULL};
static const char *const visual_words[] = {"visual", "material", "look",   "texture", "shader",
                                           "render", "lighting", "lights", "decor",   "backdrop",
                                           "skybox", "skydome",  NULL};

static bool has_word(const char *name, const char *const *words)
{
    while (*words && !strcasestr(name, *words)) {
        words++;
    }
    return *words != NULL;
}

static bool has_physics(const sst_prim *prim)
{
    sst_names schemas = sst_prim_schemas(prim);
    for (size_t i = 0; i < schemas.count; i++) {
        if (sst_starts_with(schemas.items[i], "Phys")) {
            return true;
        }
    }
    return sst_prim_authors_any(prim, "phys") || sst_prim_authors_any(prim, "drive:");
}

// Whether another layer gives physics to a prim that nothing defines.
static bool has_physics_over(const sst_prim *top)
{
    for (const sst_prim *prim = top; prim; prim = sst_prim_walk(prim, top, true)) {
        if (prim->active && prim->specifier == SST_OVER && has_physics(prim)) {
            return true;
        }
    }
    return false;
}

static bool has_collider(const sst_prim *top)
{
    for (const sst_prim *prim = top; prim; prim = sst_prim_walk(prim, top, prim->in_scene)) {
        if (prim->in_scene && sst_prim_has_api(prim, "PhysicsCollisionAPI")) {
            return true;
        }
        if (prim != top && prim->prototype && prim->prototype != prim &&
            has_collider(prim->prototype)) {
            return true;
        }
    }
    return false;
}

// The set of paths at or above an end of a joint that is not on the stage.
static sst_map paths_above_lost_bodies(const sst_stage *stage)
{
    sst_map above = {0};
    sst_arena arena = {0};
    for (const sst_prim *prim = stage->root; prim;
         prim = sst_prim_walk(prim, stage->root, prim->in_scene)) {
        for (int side = 0; side < 2 && prim->in_scene && sst_prim_is(prim, "PhysicsJoint");
             side++) {
            sst_paths ends =
                sst_prim_targets(prim, side ? "physics:body1" : "physics:body0", &arena);
            const sst_prim *end = ends.count ? sst_stage_prim(stage, ends.items[0]) : NULL;
            if (!ends.count || (end && end->in_scene)) {
                continue;
            }
            for (const sst_path *path = ends.items[0]; path; path = path->parent) {
                sst_map_at(&above, SST_KEY(path), 0)->number = true;
            }
        }
    }
    sst_arena_free(&arena);
    return above;
}

static bool is_only_seen(const sst_prim *prim)
{
    return sst_prim_is(prim, "NodeGraph") || sst_prim_is(prim, "Shader") ||
           sst_prim_is(prim, "Camera") || sst_prim_has_api(prim, "LightAPI");
}

// Why the file may hold physics; NULL where it is visual.
static const char *physics_in(const sst_prim *prim, const char *file)
{
    if (has_physics_over(prim)) {
        return "other layers give physics to the prims that it would define";
    }

    // Climb to the body that the prim is part of.
    bool is_physical = has_word(file, physical_words);
    bool is_visual = has_word(file, visual_words) || is_only_seen(prim);
    const sst_prim *body = prim;
    for (; body->parent; body = body->parent) {
        if (sst_prim_has_api(body, "PhysicsCollisionAPI") && !sst_prim_is(body, "Gprim")) {
            return "the shapes in it would collide";
        }
        if (sst_prim_has_api(body, "PhysicsRigidBodyAPI")) {
            break;
        }
        is_physical |= has_word(body->path->name, physical_words);
        is_visual |= has_word(body->path->name, visual_words);
    }

    if (sst_prim_has_api(prim, "PhysicsCollisionAPI")) {
        return "it gives a collider its shape";
    }
    if (is_physical) {
        return "its name, or its prim's, says that it holds physics";
    }
    if (is_visual) {
        return NULL;
    }
    if (!body->parent) {
        return "it is part of no body, and no name says that it is visual";
    }
    if (body == prim) {
        return "it may hold the body's mass and colliders";
    }
    return has_collider(body) ? NULL : "its body has no collider without it";
}

void sst_report_missing_files(sst_stage *stage)
{
    sst_assets *assets = stage->assets;
    assets->sets_missing_aside = false;
    if (!assets->missing.count) {
        return;
    }

    sst_map lost = paths_above_lost_bodies(stage);
    sst_map judged = {0};
    for (size_t i = 0; i < assets->missing.count; i++) {
        const sst_missing_arc *arc = &assets->missing.items[i];
        if (!sst_map_add(&judged, SST_KEY(arc->prim), SST_KEY(arc->authored))) {
            continue;
        }

        const sst_prim *prim = sst_stage_prim(stage, arc->prim);
        const char *doubt = "nothing shows what it holds";
        if (sst_map_get(&lost, SST_KEY(arc->prim), 0).number) {
            doubt = "a joint names a body that it may hold";
        } else if (prim) {
            doubt = physics_in(prim, sst_file_name(arc->authored));
        }

        const char *path = sst_path_text(stage->context, arc->prim);
        if (doubt) {
            sst_report(&stage->context->findings, arc->rule, arc->where, path,
                       "the %s @%s@ %s; it is not left out, since %s", arc->word, arc->authored,
                       arc->problem, doubt);
        } else {
            sst_report(&stage->context->findings, &sst_rule_missing_visuals, arc->where, path,
                       "the %s @%s@ %s; it is taken for visual, and left out", arc->word,
                       arc->authored, arc->problem);
        }
    }

    sst_map_free(&judged);
    sst_map_free(&lost);
    assets->missing.count = 0;
}
