// From Y up to Z up.
//
// To give a frame new axes, the topmost prims in it that have a transform get one more op, and the
// vectors that are stated in that frame are turned. Every other prim keeps its own axes, so nothing
// inside it changes. Two kinds of frame get new axes: the world, and each vehicle, whose own up and
// forward follow the stage's up axis.
#include "geometry/transform.h"
#include "tools/layout/layout.h"
#include "tools/layout/specs.h"
#include "tools/pack/rules.h"
#include "usd/stage/schemas/schema.h"

typedef struct {
    sst_mat3 rotation; // From the old coordinates to the new.
    const char *op, *op_type;
    double angles[3];
} new_axes;

static const new_axes world_axes = {
    {{1, 0, 0}, {0, 0, 1}, {0, -1, 0}}, "xformOp:rotateX:upAxis", "double", {90}};

// Up goes from y to z, and forward from -z to x.
static const new_axes vehicle_axes = {
    {{0, -1, 0}, {0, 0, 1}, {-1, 0, 0}}, "xformOp:rotateXYZ:vehicleAxes", "double3", {90, 0, -90}};

typedef struct {
    const sst_flat *flat;
    const sst_path *top;
    sst_map axes;  // By prim: the new axes of its frame, where that has any.
    sst_map marks; // By spec and mark.
    sst_arena arena;
} turner;

enum { HOLDS_PROTOTYPE, IS_PROTOTYPE, IS_VEHICLE, TURNED, HINT_TURNED, STEERING_TURNED };

static const char reset_word[] = "!resetXformStack!";

static bool has_mark(const turner *self, const sst_prim *prim, int mark)
{
    return sst_map_get(&self->marks, SST_KEY(sst_flat_spec(self->flat, prim)), (uint64_t)mark)
        .number;
}

// False where it had the mark already, as when instances share one spec.
static bool set_mark(turner *self, const sst_prim *prim, int mark)
{
    bool had = has_mark(self, prim, mark);
    sst_map_at(&self->marks, SST_KEY(sst_flat_spec(self->flat, prim)), (uint64_t)mark)->number = 1;
    return !had;
}

static void turn_attribute(const turner *self, const sst_spec *prim, const char *name,
                           const new_axes *axes)
{
    sst_flat_turn(self->flat, sst_flat_property(self->flat, prim, name), axes->rotation);
}

// The fallback of a rotation is no turn, which has to be written out to be turned.
static void turn_rotation(const turner *self, sst_spec *prim, const char *name,
                          const new_axes *axes)
{
    if (!sst_flat_has_default(self->flat, prim, name)) {
        sst_draft_quat((sst_draft){self->flat->layer, prim}, "quatf", name, SST_NO_TURN);
    }
    turn_attribute(self, prim, name, axes);
}

// ---- Ops ----

static sst_names op_order(const turner *self, const sst_spec *prim)
{
    const sst_spec *order = sst_flat_property(self->flat, prim, "xformOpOrder");
    sst_names ops = {0};
    if (order) {
        ops.items = sst_value_texts(sst_spec_get(order, sst_key_default), &ops.count);
    }
    return ops;
}

// The place after the last reset; 0 where the prim follows its parent.
static size_t first_op(sst_names ops)
{
    size_t first = 0;
    for (size_t i = 0; i < ops.count; i++) {
        first = sst_equal(ops.items[i], reset_word) ? i + 1 : first;
    }
    return first;
}

static void insert_op(turner *self, sst_spec *prim, const new_axes *axes, size_t place, bool invert)
{
    // An asset that was converted before may be a part of this one, and has the name already.
    const char *name = axes->op;
    for (int number = 2; sst_flat_property(self->flat, prim, name); number++) {
        name = sst_arena_format(&self->arena, "%s%d", axes->op, number);
    }

    sst_draft draft = {self->flat->layer, prim};
    sst_draft_reals(draft, axes->op_type, name, axes->angles, 1);

    sst_names ops = op_order(self, prim);
    const char **longer = SST_NEW(&self->arena, const char *, ops.count + 1);
    for (size_t i = 0; i < ops.count; i++) {
        longer[i + (i >= place)] = ops.items[i];
    }
    longer[place] = invert ? sst_arena_format(&self->arena, "!invert!%s", name) : name;
    sst_draft_order(draft, longer, ops.count + 1);
}

// Keeps a prim where it was while its parent's frame gets new axes. Its velocities are in that
// frame.
static void turn_prim(turner *self, const sst_prim *prim, const new_axes *axes)
{
    sst_spec *spec = sst_flat_spec(self->flat, prim);
    if (set_mark(self, prim, TURNED)) {
        insert_op(self, spec, axes, first_op(op_order(self, spec)), false);
        turn_attribute(self, spec, "physics:velocity", axes);
        turn_attribute(self, spec, "physics:angularVelocity", axes);
    }
}

static bool resets_stack(const turner *self, const sst_prim *prim)
{
    return sst_prim_is(prim, "Xformable") &&
           first_op(op_order(self, sst_flat_spec(self->flat, prim))) > 0;
}

// ---- Which prims get the op ----

// Whether the prim states directions in its own axes, although it may have no transform.
static bool is_device(const sst_prim *prim)
{
    return sst_prim_has_api(prim, "LunCoRaycastAPI") ||
           sst_prim_has_api(prim, "LunCoForceActuatorAPI") ||
           sst_prim_has_api(prim, "LunCoTorqueActuatorAPI") ||
           sst_prim_has_api(prim, "LunCoEnvironmentProbeAPI");
}

static bool holds_a_frame(const sst_prim *top)
{
    for (const sst_prim *it = sst_prim_walk(top, top, true); it;
         it = sst_prim_walk(it, top, true)) {
        bool inner = it->prototype && it->prototype != it && holds_a_frame(it->prototype);
        if (inner || sst_prim_is(it, "Xformable") || sst_prim_is_joint(it) || is_device(it)) {
            return true;
        }
    }
    return false;
}

static bool stays_put(const turner *self, const sst_prim *prim)
{
    bool resets;
    sst_affine it = sst_local_transform(prim, self->flat->units.start, &resets);
    sst_time_codes times = {0};
    sst_transform_times(prim, NULL, &times);
    free(times.items);
    double miss = sst_length(it.translation) + sst_distance(it.linear.x, sst_axis(0)) +
                  sst_distance(it.linear.y, sst_axis(1)) + sst_distance(it.linear.z, sst_axis(2));
    return miss == 0 && !resets && times.count < 2;
}

// Whether the prim's frame takes the new axes too, so that its children get the op in its place.
static bool passes_turn_on(const turner *self, const sst_prim *prim)
{
    // The inside of an instance cannot be changed for that instance alone. The op of a prototype
    // of a PointInstancer would be applied twice: once by itself, and once by the instancer.
    if (is_device(prim) || has_mark(self, prim, HOLDS_PROTOTYPE) ||
        (prim->prototype && holds_a_frame(prim->prototype))) {
        return false;
    }
    if (!sst_prim_is(prim, "Xformable")) {
        return true;
    }
    // The asset's root is left as it is where it can be, since placing the asset replaces its ops.
    return prim->path == self->top && sst_equal(prim->type_name, "Xform") &&
           !sst_prim_has_api(prim, "PhysicsRigidBodyAPI") &&
           !sst_prim_has_api(prim, "PhysicsMassAPI") && stays_put(self, prim);
}

// False after reporting that the prim cannot have a transform.
static bool make_xformable(turner *self, const sst_prim *prim)
{
    if (sst_prim_is(prim, "Xformable") || has_mark(self, prim, TURNED)) {
        return true;
    }

    // A program on a Scope belongs to the parent, and would belong to an Xform itself.
    bool is_group = !*prim->type_name || sst_equal(prim->type_name, "Scope");
    if (!is_group || sst_prim_has_api(prim, "LunCoProgramAPI")) {
        sst_prim_report(prim, NULL, &sst_rule_layout_axis,
                        "this prim has no transform by which to turn it to Z up; put it under an "
                        "Xform other than the default prim");
        return false;
    }

    // Ops that were ignored must not come into force.
    sst_spec *spec = sst_flat_spec(self->flat, prim);
    spec->type_name = sst_name_of(self->flat->layer->context, "Xform");
    sst_draft_order((sst_draft){self->flat->layer, spec}, NULL, 0);
    return true;
}

static void give_new_axes(turner *self, const sst_prim *frame, const new_axes *axes)
{
    const sst_flat *flat = self->flat;
    sst_map_at(&self->axes, SST_KEY(frame), 0)->constant = axes;
    if (set_mark(self, frame, HINT_TURNED)) {
        sst_spec *hint = sst_flat_property(flat, sst_flat_spec(flat, frame), "extentsHint");
        sst_flat_turn_boxes(flat, hint, axes->rotation);
    }

    for (const sst_prim *prim = frame->first_child; prim; prim = prim->next) {
        if (has_mark(self, prim, IS_PROTOTYPE)) {
            if (prim->in_scene) {
                sst_prim_report(prim, NULL, &sst_rule_layout_axis,
                                "this prototype of a PointInstancer cannot be turned to Z up both "
                                "here and in its instances; put it under the PointInstancer");
            }
        } else if (passes_turn_on(self, prim)) {
            give_new_axes(self, prim, axes);
        } else if (!resets_stack(self, prim) && make_xformable(self, prim)) {
            turn_prim(self, prim, axes);
        }
    }
}

static void mark_prototypes(turner *self, const sst_prim *instancer)
{
    sst_paths paths = sst_prim_targets(instancer, "prototypes", &self->arena);
    for (size_t i = 0; i < paths.count; i++) {
        const sst_prim *prototype = sst_stage_prim(self->flat->stage, paths.items[i]);
        if (prototype && prototype->parent) {
            set_mark(self, prototype, IS_PROTOTYPE);
            set_mark(self, prototype->parent, HOLDS_PROTOTYPE);
        }
    }
}

// ---- Vehicles ----

const sst_prim *sst_layout_vehicle_of(const sst_prim *wheel)
{
    const sst_prim *outermost = NULL;
    for (const sst_prim *it = wheel; it; it = it->parent) {
        bool is_body = sst_prim_has_api(it, "PhysicsRigidBodyAPI");
        if (is_body && sst_prim_has_api(it, "PhysxVehicleContextAPI")) {
            return it;
        }
        outermost = is_body && it != wheel ? it : outermost;
    }
    return outermost;
}

static void turn_vehicle(turner *self, const sst_prim *vehicle)
{
    if (!sst_equal(vehicle->type_name, "Xform") || vehicle->prototype || is_device(vehicle)) {
        sst_prim_report(vehicle, NULL, &sst_rule_layout_axis,
                        "a vehicle's own axes change with the up axis, so it must be an Xform that "
                        "is no instance, with its shapes, rays and actuators in child prims");
        return;
    }

    give_new_axes(self, vehicle, &vehicle_axes);
    if (!set_mark(self, vehicle, IS_VEHICLE)) {
        return;
    }

    sst_spec *spec = sst_flat_spec(self->flat, vehicle);
    insert_op(self, spec, &vehicle_axes, op_order(self, spec).count, true);
    turn_attribute(self, spec, "physics:centerOfMass", &vehicle_axes);
    if (sst_prim_has_value(vehicle, "physics:diagonalInertia")) {
        turn_rotation(self, spec, "physics:principalAxes", &vehicle_axes);
    }
}

static void turn_wheel(turner *self, const sst_prim *wheel)
{
    const sst_prim *vehicle = sst_layout_vehicle_of(wheel);
    if (!sst_prim_authors_any(wheel, "lunco:")) {
        sst_prim_report(wheel, NULL, &sst_rule_layout_axis,
                        "this wheel is one of PhysX's own vehicles, whose axes are the scene's");
        return;
    }
    if (!vehicle) {
        return;
    }
    if (sst_map_add(&self->axes, SST_KEY(vehicle), IS_VEHICLE)) {
        turn_vehicle(self, vehicle);
    }
    if (set_mark(self, wheel, STEERING_TURNED)) {
        turn_attribute(self, sst_flat_spec(self->flat, wheel), "lunco:wheel:steerAxis",
                       &vehicle_axes);
    }
}

// ---- What is stated in a frame that has new axes ----

static void turn_anchors(turner *self, sst_flat_prim joint)
{
    static const char *const names[][3] = {
        {"physics:body0", "physics:localPos0", "physics:localRot0"},
        {"physics:body1", "physics:localPos1", "physics:localRot1"}};
    const sst_stage *stage = self->flat->stage;
    for (size_t side = 0; side < 2; side++) {
        sst_paths targets = sst_prim_targets(joint.prim, names[side][0], &self->arena);
        const sst_prim *end = targets.count ? sst_stage_prim(stage, targets.items[0]) : stage->root;
        const new_axes *axes = end ? sst_map_get(&self->axes, SST_KEY(end), 0).constant : NULL;
        if (axes) {
            turn_attribute(self, joint.spec, names[side][1], axes);
            turn_rotation(self, joint.spec, names[side][2], axes);
        }
    }
}

// PhysX's loads and surface speeds are in the world's axes or in the prim's own, as a flag says.
static void turn_flagged(const turner *self, sst_flat_prim it, bool in_world, const char *linear,
                         const char *angular)
{
    const new_axes *own = sst_map_get(&self->axes, SST_KEY(it.prim), 0).constant;
    const new_axes *axes = in_world ? &world_axes : own;
    if (axes) {
        turn_attribute(self, it.spec, linear, axes);
        turn_attribute(self, it.spec, angular, axes);
    }
}

static void turn_physx(const turner *self, sst_flat_prim it)
{
    static const char up[] = "physxCharacterController:upAxis";
    const sst_flat *flat = self->flat;
    bool world_load = sst_prim_real(it.prim, "physxForce:worldFrameEnabled", 0, 0) != 0;
    turn_flagged(self, it, world_load, "physxForce:force", "physxForce:torque");
    bool world_speed =
        sst_prim_real(it.prim, "physxSurfaceVelocity:surfaceVelocityLocalSpace", 0, 1) == 0;
    turn_flagged(self, it, world_speed, "physxSurfaceVelocity:surfaceVelocity",
                 "physxSurfaceVelocity:surfaceAngularVelocity");

    sst_flat_swap_axis_bits(flat, sst_flat_property(flat, it.spec, "physxRigidBody:lockedPosAxis"));
    sst_flat_swap_axis_bits(flat, sst_flat_property(flat, it.spec, "physxRigidBody:lockedRotAxis"));

    turn_attribute(self, it.spec, "physxCharacterController:moveTarget", &world_axes);
    if (sst_equal(sst_prim_text(it.prim, up, 0, ""), "Y")) {
        sst_draft_text((sst_draft){flat->layer, it.spec}, "uniform token", up, "Z");
    }
}

static void turn_world_vectors(const turner *self, sst_flat_prim it)
{
    const char *type = it.prim->type_name;
    if (sst_equal(type, "PhysicsScene")) {
        turn_attribute(self, it.spec, "physics:gravityDirection", &world_axes);
        turn_attribute(self, it.spec, "mjc:option:wind", &world_axes);
        turn_attribute(self, it.spec, "mjc:option:magnetic", &world_axes);
    } else if (sst_equal(type, "PhysxParticleSystem")) {
        turn_attribute(self, it.spec, "wind", &world_axes);
    } else if (sst_equal(type, "Camera")) {
        turn_attribute(self, it.spec, "lunco:cameraLookAt", &world_axes);
    } else if (sst_equal(type, "MjcKeyframe") || sst_equal(type, "PhysxPhysicsJointInstancer")) {
        sst_prim_report(it.prim, NULL, &sst_rule_layout_axis,
                        "which numbers of a %s are in the world's axes is not known", type);
    }

    // The dome is turned by an op like any other prim, so its pole must not follow the stage too.
    if (sst_equal(sst_prim_text(it.prim, "poleAxis", 0, ""), "scene")) {
        sst_draft_text((sst_draft){self->flat->layer, it.spec}, "uniform token", "poleAxis", "Y");
    }
    if (sst_prim_authors_any(it.prim, "physx")) {
        turn_physx(self, it);
    }
}

void sst_layout_turn_up(const sst_flat *flat, const sst_path *top)
{
    turner self = {.flat = flat, .top = top};
    const sst_prim *root = flat->stage->root;
    for (size_t i = 0; i < flat->prims.count; i++) {
        if (sst_equal(flat->prims.items[i].prim->type_name, "PointInstancer")) {
            mark_prototypes(&self, flat->prims.items[i].prim);
        }
    }

    give_new_axes(&self, root, &world_axes);
    for (const sst_prim *prim = root; prim; prim = sst_prim_walk(prim, root, true)) {
        if (prim->in_scene && sst_prim_has_api(prim, "PhysxVehicleWheelAPI")) {
            turn_wheel(&self, prim);
        }
    }

    for (size_t i = 0; i < flat->prims.count; i++) {
        sst_flat_prim it = flat->prims.items[i];
        if (resets_stack(&self, it.prim)) {
            turn_prim(&self, it.prim, &world_axes);
        }
        if (sst_prim_is_joint(it.prim)) {
            turn_anchors(&self, it);
        }
        turn_world_vectors(&self, it);
    }
    sst_map_free(&self.axes);
    sst_map_free(&self.marks);
    sst_arena_free(&self.arena);
}
