// From a description to a MuJoCo model of bare trees and convex shapes.
#include "base/task.h"
#include "engine/rules.h"
#include "engine/state.h"
#include "geometry/shapes/primitive.h"

// A path through a tree costs the cube of its dofs. Joints on a longer one than this become rows
// between free bodies, which cost in proportion to their number.
enum { LONGEST_PATH = 40, DEEPEST_NESTING = 100 };

// More than an item of a spec takes, and than a spec with none does.
enum { BYTES_PER_ITEM = 16 << 10, SPARE_ITEMS = 64 };

typedef struct {
    sst_engine *engine;
    mjSpec *spec;
    mjsBody *world;
    mjsBody **bodies;
    SST_VECTOR(mjsGeom *) geoms; // By part.
    sst_map meshes, surfaces;
} builder;

static int dofs_of(const sst_joint *joint)
{
    int turns = sst_joint_unlocked(joint, SST_ROT_X);
    return sst_joint_unlocked(joint, SST_TRANS_X) + (turns > 1 ? 3 : turns);
}

static void choose_trees(sst_engine *engine)
{
    const sst_assembly *assembly = &engine->assembly;
    size_t count = engine->scene->body_count;
    struct {
        int own, above, below, nesting;
    } *paths = sst_allocate(count, sizeof *paths);
    for (size_t i = 0; i < count; i++) {
        int body = assembly->order[i];
        const sst_placed_body *it = &assembly->bodies[body];
        if (it->joint != SST_NONE &&
            sst_joint_fits_tree(engine->scene, &engine->scene->joints[it->joint])) {
            engine->links[it->joint].in_tree = true;
            paths[body].own = dofs_of(&engine->scene->joints[it->joint]);
            paths[body].above = paths[body].own + (it->parent < 0 ? 0 : paths[it->parent].above);
            paths[body].nesting = 1 + (it->parent < 0 ? 0 : paths[it->parent].nesting);
        }
    }
    for (size_t i = count; i-- > 0;) {
        int body = assembly->order[i];
        const sst_placed_body *it = &assembly->bodies[body];
        if (it->joint == SST_NONE || !engine->links[it->joint].in_tree) {
            continue;
        }
        if (it->parent != SST_NONE) {
            int *below = &paths[it->parent].below;
            *below = SST_MAX(*below, paths[body].own + paths[body].below);
        }
        engine->links[it->joint].in_tree =
            paths[body].nesting % DEEPEST_NESTING != 0 &&
            (!paths[body].own || paths[body].above + paths[body].below <= LONGEST_PATH);
    }
    free(paths);
}

// Sliders act along the first frame and the turn about the second, whichever body is the child.
static void add_tree_joint(builder *self, int index, int child)
{
    const sst_engine *engine = self->engine;
    const sst_joint *joint = &engine->scene->joints[index];
    const sst_link *link = &engine->links[index];
    bool forward = joint->bodies[1] == child;
    sst_pose frames[2];
    for (int side = 0; side < 2; side++) {
        sst_pose world = sst_pose_mul(engine->movers[joint->bodies[side]].now, link->frames[side]);
        frames[side] = sst_pose_in(engine->movers[child].now, world);
    }
    bool ball = sst_joint_unlocked(joint, SST_ROT_X) > 1;
    for (int k = 0; k < SST_DISTANCE; k++) {
        int i = forward ? k : SST_DISTANCE - 1 - k;
        if (ball && sst_is_angular(i) ? i != SST_ROT_X : sst_is_locked(&joint->freedoms[i])) {
            continue;
        }
        mjsJoint *made = mjs_addJoint(self->bodies[child], NULL);
        made->type = mjJNT_SLIDE;
        if (sst_is_angular(i)) {
            made->type = ball ? mjJNT_BALL : mjJNT_HINGE;
        }
        sst_store_vec3(made->pos, frames[1].position);
        if (made->type != mjJNT_BALL) {
            sst_vec3 axis = sst_rotate(frames[0].orientation, sst_axis(i % 3));
            sst_store_vec3(made->axis, sst_scale(axis, forward ? 1 : -1));
            made->ref = link->values[i];
        }
    }
}

static void add_body(builder *self, int index)
{
    const sst_engine *engine = self->engine;
    const sst_placed_body *placed = &engine->assembly.bodies[index];
    const sst_mass *mass = &engine->assembly.masses[index];
    bool held = placed->joint != SST_NONE && engine->links[placed->joint].in_tree;
    int parent = held && sst_motion_of(engine->scene, placed->parent) == SST_DYNAMIC
                     ? placed->parent
                     : SST_NONE;
    mjsBody *body = self->bodies[index] =
        mjs_addBody(parent == SST_NONE ? self->world : self->bodies[parent], NULL);
    sst_store_pose(body->pos, body->quat,
                   sst_pose_in(engine->movers[parent].now, engine->movers[index].now));
    sst_store_pose(body->ipos, body->iquat, SST_NO_MOVE);
    body->explicitinertial = true;
    body->mass = mass->mass;
    // The compiler refuses moments that no solid has, so the true ones are put in afterwards.
    body->inertia[0] = body->inertia[1] = body->inertia[2] = sst_most(mass->inertia.z, 1e-14);
    body->simple = false;
    body->mocap = engine->movers[index].kinematic;
    if (held) {
        add_tree_joint(self, placed->joint, index);
    } else if (!body->mocap) {
        mjs_addFreeJoint(body);
    }
}

// MuJoCo keeps points as floats, so they are given about their centre.
static const char *add_mesh(builder *self, const sst_mesh *hull, sst_vec3 centre)
{
    sst_word *name = sst_map_at(&self->meshes, SST_KEY(hull->points), 0);
    if (!name->constant) {
        name->constant = sst_arena_format(&self->engine->arena, "%zu", self->meshes.count);
        float *points = sst_allocate(3 * hull->point_count, sizeof *points);
        for (size_t i = 0; i < 3 * hull->point_count; i++) {
            points[i] = (float)sst_component(sst_sub(hull->points[i / 3], centre), (int)(i % 3));
        }
        mjsMesh *mesh = mjs_addMesh(self->spec, NULL);
        mjs_setName(mesh->element, name->constant);
        mjs_setFloat(mesh->uservert, points, (int)(3 * hull->point_count));
        mesh->inertia = mjMESH_INERTIA_SHELL; // The only kind that tiny meshes pass.
        free(points);
    }
    return name->constant;
}

static mjsGeom *add_geom(builder *self, const sst_engine_part *part)
{
    mjsBody *body = part->body == SST_NONE ? NULL : self->bodies[part->body];
    mjsGeom *geom = mjs_addGeom(body ? body : self->world, NULL);
    sst_pose pose =
        body ? part->local : sst_pose_mul(self->engine->movers[part->body].now, part->local);
    sst_vec3 half = part->half;
    if (part->hull) {
        sst_vec3 centre = sst_bounds_centre(part->box);
        geom->type = mjGEOM_MESH;
        mjs_setString(geom->meshname, add_mesh(self, part->hull, centre));
        pose.position = sst_pose_apply(pose, centre);
    } else if (part->form == SST_BOX) {
        geom->type = mjGEOM_BOX;
        sst_store_vec3(geom->size, half);
    } else if (part->form == SST_SPHERE) {
        bool round = sst_smallest(half) == sst_largest(half);
        geom->type = round ? mjGEOM_SPHERE : mjGEOM_ELLIPSOID;
        sst_store_vec3(geom->size, half);
    } else {
        geom->type = part->form == SST_CAPSULE ? mjGEOM_CAPSULE : mjGEOM_CYLINDER;
        sst_store_vec3(geom->size, (sst_vec3){half.x, sst_most(half.z, 1e-9), 0});
    }
    sst_store_pose(geom->pos, geom->quat, pose);
    geom->density = 0;
    return geom;
}

static const sst_collision_mesh *surface_of(builder *self, const sst_mesh *mesh)
{
    sst_word *known = sst_map_at(&self->surfaces, SST_KEY(mesh), 0);
    if (!known->pointer) {
        known->pointer = sst_surface_create(mesh);
        SST_PUSH(&self->engine->surfaces, known->pointer);
    }
    return known->pointer;
}

static void add_part(builder *self, sst_engine_part part, const sst_mesh *mesh)
{
    sst_vec3 half = part.half;
    half.z += part.form == SST_CAPSULE ? half.x : 0;
    part.box = mesh ? sst_mesh_bounds(mesh) : (sst_bounds){sst_scale(half, -1), half};
    part.centre = part.hull ? sst_mesh_solid(part.hull).centre : (sst_vec3){0, 0, 0};
    part.size = sst_smallest(sst_bounds_half(part.box));
    part.radius = sst_length(sst_pose_apply(part.local, sst_bounds_centre(part.box))) +
                  sst_length(sst_bounds_half(part.box));
    SST_PUSH(&self->engine->parts, part);
    SST_PUSH(&self->geoms, part.surface || part.form == SST_PLANE ? NULL : add_geom(self, &part));
}

static const sst_mesh *cone_hull(builder *self, sst_vec3 half)
{
    sst_arena *arena = &self->engine->arena;
    sst_word *known = sst_map_at(&self->surfaces, sst_hash_bytes(&half, sizeof half) | 1, 1);
    if (!known->constant) {
        sst_mesh hull = sst_primitive_mesh(SST_CONE, half, arena);
        known->constant = sst_arena_copy(arena, &hull, sizeof hull);
    }
    return known->constant;
}

static void add_collider(builder *self, int index)
{
    sst_engine *engine = self->engine;
    sst_cooked cooked = sst_collider_cook(engine->physics, &engine->scene->colliders[index]);
    sst_geometry *it = &cooked.geometry;
    sst_pose frame =
        it->body == SST_NONE ? SST_NO_MOVE : sst_inertial_frame(&engine->assembly.masses[it->body]);
    sst_engine_part part = {.collider = index,
                            .body = it->body,
                            .geom = -1,
                            .form = it->form == SST_CONE ? SST_MESH : it->form,
                            .half = it->half,
                            .local = sst_pose_in(frame, it->pose)};
    if (it->form == SST_CONE) {
        cooked.hulls.items = cone_hull(self, it->half);
        cooked.hulls.count = cooked.hulls.items->triangle_count > 0;
    }
    if (cooked.surface && cooked.surface->triangle_count) {
        part.surface = surface_of(self, cooked.surface);
        add_part(self, part, cooked.surface);
    } else if (part.form != SST_MESH) {
        add_part(self, part, NULL);
    }
    for (size_t i = 0; i < cooked.hulls.count; i++) {
        part.hull = &cooked.hulls.items[i];
        add_part(self, part, part.hull);
    }
}

static void adopt_ids(builder *self)
{
    sst_engine *engine = self->engine;
    mjModel *model = engine->model;
    for (size_t i = 0; i < engine->scene->body_count; i++) {
        sst_mover *mover = &engine->movers[i];
        mover->id = self->bodies[i] ? mjs_getId(self->bodies[i]->element) : 0;
        int weld = model->body_weldid[mover->id];
        int dofs = model->body_dofnum[weld];
        mover->last_dof = dofs ? model->body_dofadr[weld] + dofs - 1 : -1;
        if (mover->id) {
            sst_store_vec3(model->body_inertia + 3 * mover->id, engine->assembly.masses[i].inertia);
        }
    }
    for (size_t i = 0; i < self->geoms.count; i++) {
        const mjsGeom *geom = self->geoms.items[i];
        engine->parts.items[i].geom = geom ? mjs_getId(geom->element) : -1;
    }
}

static void delete_spec(void *spec)
{
    mj_deleteSpec(spec);
}

bool sst_build_model(sst_engine *engine)
{
    // MuJoCo ends the process if it has no memory for an item of a spec, so there must be room
    // first.
    const sst_scene *scene = engine->scene;
    if (sst_current_task()) {
        size_t items = scene->body_count + scene->collider_count + scene->joint_count;
        free(sst_reallocate(NULL, items + SPARE_ITEMS, BYTES_PER_ITEM));
    }

    builder self = {.engine = engine,
                    .spec = mj_makeSpec(),
                    .bodies = SST_NEW(&engine->arena, mjsBody *, scene->body_count)};
    sst_task_holding *holding = sst_task_hold(delete_spec, self.spec);
    self.world = mjs_findBody(self.spec, "world");
    self.spec->compiler.degree = false;
    self.spec->compiler.inertiafromgeom = mjINERTIAFROMGEOM_FALSE;
    self.spec->compiler.usethread = false;
    self.spec->option.disableflags = mjDSBL_CONSTRAINT | mjDSBL_AUTORESET;
    self.spec->option.ccd_tolerance = 1e-8;
    self.spec->option.ccd_iterations = 60;
    self.spec->memory = (mjtSize)((16 << 20) + 8192 * scene->body_count);
    sst_store_vec3(self.spec->option.gravity, scene->gravity);
    choose_trees(engine);
    for (size_t i = 0; i < scene->body_count; i++) {
        if (scene->bodies[engine->assembly.order[i]].motion != SST_STATIC) {
            add_body(&self, engine->assembly.order[i]);
        }
    }
    for (size_t i = 0; i < scene->collider_count; i++) {
        if (scene->colliders[i].enabled) {
            add_collider(&self, (int)i);
        }
    }
    mjsGeom *edge = add_geom(
        &self, &(sst_engine_part){
                   .body = SST_NONE, .form = SST_CAPSULE, .half = {1, 1, 1}, .local = SST_NO_MOVE});
    engine->model = mj_compile(self.spec, NULL);
    if (engine->model) {
        sst_hold_model(engine);
        adopt_ids(&self);
        engine->edge_geom = mjs_getId(edge->element);
    } else {
        sst_heed_lack_of_memory(mjs_getError(self.spec));
        sst_physics_report(engine->physics, (sst_label){0}, &sst_rule_engine_failed,
                           "MuJoCo refuses the model: %s", mjs_getError(self.spec));
    }
    sst_task_let_go(holding);
    mj_deleteSpec(self.spec);
    sst_map_free(&self.meshes);
    sst_map_free(&self.surfaces);
    free((void *)self.geoms.items);
    return engine->model != NULL;
}
