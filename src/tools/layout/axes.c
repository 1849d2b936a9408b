// From Y up to Z up.
//
// To give a frame new axes, the topmost prims in that frame that have a transform get one more op,
// and the vectors that are stated in the frame are turned. Every other prim keeps its own axes, so
// nothing inside it changes. Two kinds of frame get new axes: the world, and each vehicle, whose
// own up and forward follow the stage's up axis.
#include "geometry/transform.h"
#include "tools/layout/layout.h"
#include "tools/pack/rules.h"
#include "usd/layer/specs.h"
#include "usd/stage/schemas/schema.h"

typedef struct {
    sst_mat3 rotation;        // From the old coordinates to the new.
    const char *op, *op_type; // The xformOp that makes that rotation.
    double angles[3];         // The op's value, in degrees.
    sst_vec3 shift;           // Of the contents, after the rotation. Only `prepare` has one.
} new_axes;

// Up goes from y to z.
static const new_axes world_axes = {
    {{1, 0, 0}, {0, 0, 1}, {0, -1, 0}}, "xformOp:rotateX:upAxis", "double", {90}, {0, 0, 0}};

// Up goes from x to z.
static const new_axes from_x_up = {
    {{0, 0, 1}, {0, 1, 0}, {-1, 0, 0}}, "xformOp:rotateY:upAxis", "double", {-90}, {0, 0, 0}};

// Up goes from y to z, and forward from -z to x.
static const new_axes vehicle_axes = {{{0, -1, 0}, {0, 0, 1}, {-1, 0, 0}},
                                      "xformOp:rotateXYZ:vehicleAxes",
                                      "double3",
                                      {90, 0, -90},
                                      {0, 0, 0}};

typedef struct {
    const sst_flat *flat;
    const sst_path *top;
    sst_map axes;  // By prim: the new axes of its frame, where it has any.
    sst_map marks; // By spec and prim_mark, so that instances share their marks.
    sst_arena arena;
} axis_conversion;

typedef enum {
    HOLDS_PROTOTYPE,
    IS_PROTOTYPE,
    IS_VEHICLE,
    TURNED,
    HINT_TURNED,
    STEERING_TURNED
} prim_mark;

static const char reset_word[] = "!resetXformStack!";

static bool has_mark(const axis_conversion *conversion, const sst_prim *prim, prim_mark mark)
{
    return sst_map_get(&conversion->marks, SST_KEY(sst_flat_spec(conversion->flat, prim)),
                       (uint64_t)mark)
        .number;
}

// False where the prim had the mark already, as when instances share one spec.
static bool set_mark(axis_conversion *conversion, const sst_prim *prim, prim_mark mark)
{
    bool had = has_mark(conversion, prim, mark);
    sst_map_at(&conversion->marks, SST_KEY(sst_flat_spec(conversion->flat, prim)), (uint64_t)mark)
        ->number = 1;
    return !had;
}

static void turn_attribute(const axis_conversion *conversion, const sst_spec *prim,
                           const char *name, const new_axes *axes)
{
    sst_flat_turn(conversion->flat, sst_flat_property(conversion->flat, prim, name),
                  axes->rotation);
}

// The fallback of a rotation is the identity, which has to be written out before it can be turned.
static void turn_rotation(const axis_conversion *conversion, sst_spec *prim, const char *name,
                          const new_axes *axes)
{
    if (!sst_flat_has_default(conversion->flat, prim, name)) {
        sst_draft_quat((sst_draft){conversion->flat->layer, prim}, "quatf", name, SST_NO_TURN);
    }
    turn_attribute(conversion, prim, name, axes);
}

// ---- Ops ----

static sst_names op_order(const axis_conversion *conversion, const sst_spec *prim)
{
    const sst_spec *order = sst_flat_property(conversion->flat, prim, "xformOpOrder");
    sst_names ops = {0};
    if (order) {
        ops.items = sst_value_texts(sst_spec_get(order, sst_key_default), &ops.count);
    }
    return ops;
}

// The index of the first op after the last reset; 0 where the prim follows its parent.
static size_t first_op(sst_names ops)
{
    size_t first = 0;
    for (size_t i = 0; i < ops.count; i++) {
        if (sst_equal(ops.items[i], reset_word)) {
            first = i + 1;
        }
    }
    return first;
}

static void insert_op(axis_conversion *conversion, sst_spec *prim, const new_axes *axes,
                      size_t place, bool invert)
{
    // An asset that was converted before may be a part of this one, and has an op of that name.
    const char *name = axes->op;
    for (int number = 2; sst_flat_property(conversion->flat, prim, name); number++) {
        name = sst_arena_format(&conversion->arena, "%s%d", axes->op, number);
    }

    sst_draft draft = {conversion->flat->layer, prim};
    sst_draft_reals(draft, axes->op_type, name, axes->angles, 1);

    sst_names ops = op_order(conversion, prim);
    SST_ASSERT(place <= ops.count);
    const char **longer = SST_NEW(&conversion->arena, const char *, ops.count + 1);
    for (size_t i = 0; i < ops.count; i++) {
        longer[i + (i >= place)] = ops.items[i];
    }
    longer[place] = invert ? sst_arena_format(&conversion->arena, "!invert!%s", name) : name;
    sst_draft_order(draft, longer, ops.count + 1);
}

// Keeps a prim where it was while its parent's frame gets new axes. The prim's velocities are
// stated in that frame, and are turned too.
static void turn_prim(axis_conversion *conversion, const sst_prim *prim, const new_axes *axes)
{
    sst_spec *spec = sst_flat_spec(conversion->flat, prim);
    if (set_mark(conversion, prim, TURNED)) {
        size_t first = first_op(op_order(conversion, spec));
        if (axes->op) {
            insert_op(conversion, spec, axes, first, false);
        }
        if (sst_length(axes->shift) > 0) {
            new_axes move = {.op = "xformOp:translate:base",
                             .op_type = "double3",
                             .angles = {axes->shift.x, axes->shift.y, axes->shift.z}};
            insert_op(conversion, spec, &move, first, false);
        }
        turn_attribute(conversion, spec, "physics:velocity", axes);
        turn_attribute(conversion, spec, "physics:angularVelocity", axes);
    }
}

static bool resets_stack(const axis_conversion *conversion, const sst_prim *prim)
{
    return sst_prim_is(prim, "Xformable") &&
           first_op(op_order(conversion, sst_flat_spec(conversion->flat, prim))) > 0;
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

// Whether any prim under `top` has axes of its own.
static bool holds_a_frame(const sst_prim *top)
{
    for (const sst_prim *prim = sst_prim_walk(top, top, true); prim;
         prim = sst_prim_walk(prim, top, true)) {
        bool inner = prim->prototype && prim->prototype != prim && holds_a_frame(prim->prototype);
        if (inner || sst_prim_is(prim, "Xformable") || sst_prim_is_joint(prim) || is_device(prim)) {
            return true;
        }
    }
    return false;
}

bool sst_has_no_transform(const sst_prim *prim)
{
    bool resets;
    sst_affine local = sst_local_transform(prim, sst_stage_units(prim->stage).start, &resets);
    sst_time_codes times = {0};
    sst_transform_times(prim, NULL, &times);
    free(times.items);
    double error = sst_length(local.translation) + sst_distance(local.linear.x, sst_axis(0)) +
                   sst_distance(local.linear.y, sst_axis(1)) +
                   sst_distance(local.linear.z, sst_axis(2));
    return error == 0 && !resets && times.count < 2;
}

// Whether anything may depend on a body's own axes in a way that turn_root_body does not convert:
// a program, a wire, a vehicle, or what a vendor says of the body.
static bool needs_own_axes(const sst_flat *flat, const sst_prim *body)
{
    bool needs = sst_prim_authors_any(body, "mjc:") || sst_prim_authors_any(body, "newton:");
    for (size_t i = 0; i < flat->prims.count && !needs; i++) {
        const sst_prim *prim = flat->prims.items[i].prim;
        bool shades = sst_prim_is(prim, "Shader") || sst_prim_is(prim, "NodeGraph") ||
                      sst_prim_has_api(prim, "LightAPI");
        bool has_ports =
            sst_prim_authors_any(prim, "inputs:") || sst_prim_authors_any(prim, "outputs:");
        needs = (has_ports && !shades) || is_device(prim) || sst_prim_authors_any(prim, "lunco:") ||
                sst_prim_has_api(prim, "LunCoProgramAPI") ||
                sst_prim_has_api(prim, "PhysxVehicleWheelAPI");
    }
    return needs;
}

static bool is_body(const sst_prim *prim)
{
    return sst_prim_has_api(prim, "PhysicsRigidBodyAPI") ||
           sst_prim_has_api(prim, "PhysicsMassAPI");
}

// Whether turn_root_shape can restate a shape with Z up. The old z becomes -y, which no `axis`
// names, so a shape along z must be the same both ways.
static bool is_turnable_shape(const sst_prim *prim)
{
    const char *type = prim->type_name;
    if (sst_among_words(type, strlen(type), "Cone Cylinder_1 Capsule_1")) {
        return !sst_equal(sst_prim_text(prim, "axis", 0, ""), "Z");
    }
    return sst_among_words(type, strlen(type), "Cube Sphere Cylinder Capsule") ||
           (sst_prim_is(prim, "PointBased") && !sst_prim_has_api(prim, "SkelBindingAPI"));
}

// Whether the prim's frame takes the new axes too, so that its children get the op in its place.
static bool passes_turn_on(const axis_conversion *conversion, const sst_prim *prim)
{
    // The inside of an instance cannot be changed for that instance alone. An op on a prototype of
    // a PointInstancer would be applied twice: once by the prototype, and once by the instancer.
    if (is_device(prim) || has_mark(conversion, prim, HOLDS_PROTOTYPE) ||
        (prim->prototype && holds_a_frame(prim->prototype))) {
        return false;
    }
    if (!sst_prim_is(prim, "Xformable")) {
        return true;
    }

    // The asset's root gets no op where that can be avoided, since placing the asset replaces the
    // root's ops.
    bool is_group = sst_equal(prim->type_name, "Xform") || sst_equal(prim->type_name, "SkelRoot");
    return prim->path == conversion->top && (is_group || is_turnable_shape(prim)) &&
           sst_has_no_transform(prim) && !(is_body(prim) && needs_own_axes(conversion->flat, prim));
}

// False after reporting that the prim cannot have a transform.
static bool make_xformable(axis_conversion *conversion, const sst_prim *prim)
{
    if (sst_prim_is(prim, "Xformable") || has_mark(conversion, prim, TURNED)) {
        return true;
    }

    // A program on a Scope belongs to the Scope's parent. On an Xform it would belong to that prim
    // itself, so such a Scope must keep its type.
    bool is_group = !*prim->type_name || sst_equal(prim->type_name, "Scope");
    if (!is_group || sst_prim_has_api(prim, "LunCoProgramAPI")) {
        sst_prim_report(prim, NULL, &sst_rule_layout_axis,
                        "this prim has no transform by which to turn it to Z up; put it under an "
                        "Xform other than the default prim");
        return false;
    }

    // The prim may have ops that its old type ignored, and they must not come into force.
    sst_spec *spec = sst_flat_spec(conversion->flat, prim);
    spec->type_name = sst_name_of(conversion->flat->layer->context, "Xform");
    sst_draft_order((sst_draft){conversion->flat->layer, spec}, NULL, 0);
    return true;
}

// A body's centre of mass and its inertia are stated in its own frame.
static void turn_mass(const axis_conversion *conversion, const sst_prim *body, const new_axes *axes)
{
    sst_spec *spec = sst_flat_spec(conversion->flat, body);
    turn_attribute(conversion, spec, "physics:centerOfMass", axes);
    if (sst_prim_has_value(body, "physics:diagonalInertia")) {
        turn_rotation(conversion, spec, "physics:principalAxes", axes);
    }
}

// The root's frame is the world's, so the velocities turn in whichever of the two they are stated.
static void turn_root_body(const axis_conversion *conversion, const sst_prim *body,
                           const new_axes *axes)
{
    sst_spec *spec = sst_flat_spec(conversion->flat, body);
    turn_mass(conversion, body, axes);
    turn_attribute(conversion, spec, "physics:velocity", axes);
    turn_attribute(conversion, spec, "physics:angularVelocity", axes);
}

static void turn_root_shape(const axis_conversion *conversion, const sst_prim *shape,
                            const new_axes *axes)
{
    const sst_flat *flat = conversion->flat;
    sst_spec *spec = sst_flat_spec(flat, shape);
    sst_flat_turn_boxes(flat, sst_flat_property(flat, spec, "extent"),
                        (sst_affine){axes->rotation, axes->shift});
    for (sst_spec *property = sst_spec_first(spec, SST_PROPERTIES); property;
         property = property->next) {
        const char *type = property->type_name ? property->type_name : "";
        bool is_direction = sst_starts_with(type, "point3") || sst_starts_with(type, "normal3") ||
                            sst_starts_with(type, "vector3");
        if (is_direction && !sst_is_physics_property(property->name)) {
            sst_flat_turn(flat, property, axes->rotation);
        }
    }

    const char *axis = sst_prim_declaration(shape, sst_name_of(flat->layer->context, "axis"))
                           ? sst_prim_text(shape, "axis", 0, "X")
                           : "X";
    if (!sst_equal(axis, "X")) {
        sst_draft_text((sst_draft){flat->layer, spec}, "uniform token", "axis",
                       sst_equal(axis, "Y") ? "Z" : "Y");
    }
}

static void give_new_axes(axis_conversion *conversion, const sst_prim *frame, const new_axes *axes)
{
    const sst_flat *flat = conversion->flat;
    sst_map_at(&conversion->axes, SST_KEY(frame), 0)->constant = axes;
    if (set_mark(conversion, frame, HINT_TURNED)) {
        sst_spec *hint = sst_flat_property(flat, sst_flat_spec(flat, frame), "extentsHint");
        sst_flat_turn_boxes(flat, hint, (sst_affine){axes->rotation, axes->shift});
    }

    for (const sst_prim *prim = frame->first_child; prim; prim = prim->next) {
        if (has_mark(conversion, prim, IS_PROTOTYPE)) {
            if (prim->in_scene) {
                sst_prim_report(prim, NULL, &sst_rule_layout_axis,
                                "this prototype of a PointInstancer cannot be turned to Z up both "
                                "here and in its instances; put it under the PointInstancer");
            }
        } else if (passes_turn_on(conversion, prim)) {
            give_new_axes(conversion, prim, axes);
            if (prim->path == conversion->top && is_body(prim)) {
                turn_root_body(conversion, prim, axes);
            }
            if (prim->path == conversion->top && sst_prim_is(prim, "Boundable")) {
                turn_root_shape(conversion, prim, axes);
            }
        } else if (!resets_stack(conversion, prim) && make_xformable(conversion, prim)) {
            turn_prim(conversion, prim, axes);
        }
    }
}

static void mark_prototypes(axis_conversion *conversion, const sst_prim *instancer)
{
    sst_paths paths = sst_prim_targets(instancer, "prototypes", &conversion->arena);
    for (size_t i = 0; i < paths.count; i++) {
        const sst_prim *prototype = sst_stage_prim(conversion->flat->stage, paths.items[i]);
        if (prototype && prototype->parent) {
            set_mark(conversion, prototype, IS_PROTOTYPE);
            set_mark(conversion, prototype->parent, HOLDS_PROTOTYPE);
        }
    }
}

// ---- Vehicles ----

const sst_prim *sst_layout_vehicle_of(const sst_prim *wheel)
{
    const sst_prim *outermost = NULL;
    for (const sst_prim *prim = wheel; prim; prim = prim->parent) {
        bool is_body = sst_prim_has_api(prim, "PhysicsRigidBodyAPI");
        if (is_body && sst_prim_has_api(prim, "PhysxVehicleContextAPI")) {
            return prim;
        }
        if (is_body && prim != wheel) {
            outermost = prim;
        }
    }
    return outermost;
}

static void turn_vehicle(axis_conversion *conversion, const sst_prim *vehicle)
{
    if (!sst_equal(vehicle->type_name, "Xform") || vehicle->prototype || is_device(vehicle)) {
        sst_prim_report(vehicle, NULL, &sst_rule_layout_axis,
                        "a vehicle's own axes change with the up axis, so it must be an Xform that "
                        "is no instance, with its shapes, rays and actuators in child prims");
        return;
    }

    give_new_axes(conversion, vehicle, &vehicle_axes);
    if (!set_mark(conversion, vehicle, IS_VEHICLE)) {
        return;
    }

    // The children got the op, so the vehicle gets its inverse and nothing moves.
    sst_spec *spec = sst_flat_spec(conversion->flat, vehicle);
    insert_op(conversion, spec, &vehicle_axes, op_order(conversion, spec).count, true);
    turn_mass(conversion, vehicle, &vehicle_axes);
}

static void turn_wheel(axis_conversion *conversion, const sst_prim *wheel)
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

    // Turn each vehicle once. The second half of the key keeps this entry apart from the axes.
    if (sst_map_add(&conversion->axes, SST_KEY(vehicle), IS_VEHICLE)) {
        turn_vehicle(conversion, vehicle);
    }
    if (set_mark(conversion, wheel, STEERING_TURNED)) {
        turn_attribute(conversion, sst_flat_spec(conversion->flat, wheel), "lunco:wheel:steerAxis",
                       &vehicle_axes);
    }
}

// ---- What is stated in a frame that has new axes ----

// Turns a joint's local frames on the sides whose body, or the world, has new axes.
static void turn_anchors(axis_conversion *conversion, sst_flat_prim joint)
{
    static const char *const names[][3] = {
        {"physics:body0", "physics:localPos0", "physics:localRot0"},
        {"physics:body1", "physics:localPos1", "physics:localRot1"}};
    const sst_stage *stage = conversion->flat->stage;
    for (size_t side = 0; side < 2; side++) {
        sst_paths targets = sst_prim_targets(joint.prim, names[side][0], &conversion->arena);
        const sst_prim *end = targets.count ? sst_stage_prim(stage, targets.items[0]) : stage->root;
        const new_axes *axes =
            end ? sst_map_get(&conversion->axes, SST_KEY(end), 0).constant : NULL;
        if (axes) {
            turn_attribute(conversion, joint.spec, names[side][1], axes);
            turn_rotation(conversion, joint.spec, names[side][2], axes);
        }
    }
}

// PhysX's loads and surface speeds are in the world's axes or in the prim's own, as a flag says.
static void turn_flagged(const axis_conversion *conversion, sst_flat_prim target, bool in_world,
                         const char *linear, const char *angular)
{
    const new_axes *own = sst_map_get(&conversion->axes, SST_KEY(target.prim), 0).constant;
    const new_axes *axes = in_world ? &world_axes : own;
    if (axes) {
        turn_attribute(conversion, target.spec, linear, axes);
        turn_attribute(conversion, target.spec, angular, axes);
    }
}

static void turn_physx(const axis_conversion *conversion, sst_flat_prim target)
{
    static const char up[] = "physxCharacterController:upAxis";
    const sst_flat *flat = conversion->flat;
    bool world_load = sst_prim_real(target.prim, "physxForce:worldFrameEnabled", 0, 0) != 0;
    turn_flagged(conversion, target, world_load, "physxForce:force", "physxForce:torque");
    bool world_speed =
        sst_prim_real(target.prim, "physxSurfaceVelocity:surfaceVelocityLocalSpace", 0, 1) == 0;
    turn_flagged(conversion, target, world_speed, "physxSurfaceVelocity:surfaceVelocity",
                 "physxSurfaceVelocity:surfaceAngularVelocity");

    sst_flat_swap_axis_bits(flat,
                            sst_flat_property(flat, target.spec, "physxRigidBody:lockedPosAxis"));
    sst_flat_swap_axis_bits(flat,
                            sst_flat_property(flat, target.spec, "physxRigidBody:lockedRotAxis"));

    turn_attribute(conversion, target.spec, "physxCharacterController:moveTarget", &world_axes);
    if (sst_equal(sst_prim_text(target.prim, up, 0, ""), "Y")) {
        sst_draft_text((sst_draft){flat->layer, target.spec}, "uniform token", up, "Z");
    }
}

static void turn_world_vectors(const axis_conversion *conversion, sst_flat_prim target)
{
    const char *type = target.prim->type_name;
    if (sst_equal(type, "PhysicsScene")) {
        turn_attribute(conversion, target.spec, "physics:gravityDirection", &world_axes);
        turn_attribute(conversion, target.spec, "mjc:option:wind", &world_axes);
        turn_attribute(conversion, target.spec, "mjc:option:magnetic", &world_axes);
    } else if (sst_equal(type, "PhysxParticleSystem")) {
        turn_attribute(conversion, target.spec, "wind", &world_axes);
    } else if (sst_equal(type, "Camera")) {
        turn_attribute(conversion, target.spec, "lunco:cameraLookAt", &world_axes);
    } else if (sst_equal(type, "MjcKeyframe") || sst_equal(type, "PhysxPhysicsJointInstancer")) {
        sst_prim_report(target.prim, NULL, &sst_rule_layout_axis,
                        "which numbers of a %s are in the world's axes is not known", type);
    }

    // A dome light is turned by an op like any other prim, so its pole must not also follow the
    // stage's up axis.
    if (sst_equal(sst_prim_text(target.prim, "poleAxis", 0, ""), "scene")) {
        sst_draft_text((sst_draft){conversion->flat->layer, target.spec}, "uniform token",
                       "poleAxis", "Y");
    }
    if (sst_prim_authors_any(target.prim, "physx")) {
        turn_physx(conversion, target);
    }
}

static axis_conversion start_conversion(const sst_flat *flat, const sst_path *top)
{
    axis_conversion conversion = {.flat = flat, .top = top};
    for (size_t i = 0; i < flat->prims.count; i++) {
        if (sst_equal(flat->prims.items[i].prim->type_name, "PointInstancer")) {
            mark_prototypes(&conversion, flat->prims.items[i].prim);
        }
    }
    return conversion;
}

static void end_conversion(axis_conversion *conversion)
{
    sst_map_free(&conversion->axes);
    sst_map_free(&conversion->marks);
    sst_arena_free(&conversion->arena);
}

void sst_layout_stand(const sst_flat *flat, const sst_path *top, int up, sst_vec3 shift)
{
    new_axes axes = {.rotation = SST_UNIT_MATRIX};
    if (up != 2) {
        axes = up == 0 ? from_x_up : world_axes;
    }
    axes.shift = shift;

    axis_conversion conversion = start_conversion(flat, top);
    give_new_axes(&conversion, flat->stage->root, &axes);
    end_conversion(&conversion);
}

void sst_layout_turn_up(const sst_flat *flat, const sst_path *top)
{
    axis_conversion conversion = start_conversion(flat, top);
    const sst_prim *root = flat->stage->root;

    // Give the frames their new axes: the world first, and then the vehicles.
    give_new_axes(&conversion, root, &world_axes);
    for (const sst_prim *prim = root; prim; prim = sst_prim_walk(prim, root, true)) {
        if (prim->in_scene && sst_prim_has_api(prim, "PhysxVehicleWheelAPI")) {
            turn_wheel(&conversion, prim);
        }
    }

    // Turn what is stated in those frames from elsewhere in the tree.
    for (size_t i = 0; i < flat->prims.count; i++) {
        sst_flat_prim target = flat->prims.items[i];
        if (resets_stack(&conversion, target.prim)) {
            turn_prim(&conversion, target.prim, &world_axes);
        }
        if (sst_prim_is_joint(target.prim)) {
            turn_anchors(&conversion, target);
        }
        turn_world_vectors(&conversion, target);
    }
    end_conversion(&conversion);
}
