// The strict reader of wheels. Nothing has a fallback: a vehicle with a wheel that lacks anything
// is refused, and all that each wheel lacks is named at once.
#include "geometry/dimensions.h"
#include "sim/devices/joint.h"
#include "sim/rules.h"
#include "sim/vehicles/vehicle.h"
#include "usd/stage/schemas/schema.h"

typedef struct {
    sst_runtime *runtime;
    sst_vehicle *vehicle;
    sst_units units;
    sst_text faults;
} vehicle_reader;

typedef enum { NOT_NEGATIVE, POSITIVE, FRACTION } bound;

static void note_fault(vehicle_reader *reader, const char *name, const char *problem)
{
    sst_text_format(&reader->faults, "%s%s %s", reader->faults.count ? "; " : "", name, problem);
}

static bool is_within(double value, bound limit)
{
    switch (limit) {
    case POSITIVE:
        return isfinite(value) && value > 0;
    case FRACTION:
        return value >= 0 && value <= 1;
    default:
        return isfinite(value) && value >= 0;
    }
}

// The value in SI. After a fault it is 1, so that reading can go on and find the other faults.
static double read_number(vehicle_reader *reader, const sst_prim *prim, const char *name,
                          bound limit)
{
    static const char *const wants[] = {"must be finite and not negative",
                                        "must be finite and above zero", "must be from 0 to 1"};
    if (!sst_prim_has_value(prim, name)) {
        note_fault(reader, name, "is missing");
        return 1;
    }

    double value =
        sst_value_real(sst_prim_value(prim, name, SST_DEFAULT_TIME, &reader->runtime->arena), NAN);
    if (!is_within(value, limit)) {
        note_fault(reader, name, wants[limit]);
        return 1;
    }
    return value * sst_si_unit(reader->units, prim, name);
}

static bool read_numbers(vehicle_reader *reader, const sst_prim *prim, const char *name,
                         double *values, size_t count)
{
    sst_value value = sst_prim_value(prim, name, SST_DEFAULT_TIME, &reader->runtime->arena);
    if (!sst_prim_has_value(prim, name)) {
        note_fault(reader, name, "is missing");
        return false;
    }
    if (sst_value_real_count(value) != count) {
        note_fault(reader, name, "has the wrong type");
        return false;
    }
    sst_value_to_reals(value, values);
    return true;
}

// Reports the faults that have gathered, and refuses the vehicle. Returns true if there are none.
static bool report_faults(vehicle_reader *reader, const sst_entity *entity)
{
    if (!reader->faults.count) {
        return true;
    }
    sst_entity_report(reader->runtime, entity, NULL, &sst_rule_vehicle_refused,
                      "the vehicle is refused: %s", sst_text_string(&reader->faults));
    reader->vehicle->refused = true;
    reader->faults.count = 0;
    sst_runtime_fault(reader->runtime, "vehicle-refused", false);
    return false;
}

static bool has_api(const sst_entity *entity, const char *schema)
{
    return entity->prim && sst_prim_has_api(entity->prim, schema);
}

// The prim that names the wheel's parts: the wheel itself, or one in its vehicle that points at it.
static const sst_entity *find_attachment(vehicle_reader *reader, const sst_entity *wheel)
{
    static const char schema[] = "PhysxVehicleWheelAttachmentAPI";
    if (has_api(wheel, schema)) {
        return wheel;
    }

    const sst_entity *top = reader->vehicle->entity;
    for (const sst_entity *entity = top; entity; entity = sst_entity_walk(entity, top)) {
        if (has_api(entity, schema) &&
            sst_entity_target(reader->runtime, entity, "physxVehicleWheelAttachment:wheel") ==
                wheel) {
            return entity;
        }
    }
    note_fault(reader, schema, "is not applied");
    return wheel;
}

// The target of one of the attachment's relationships, or else the attachment itself.
static const sst_prim *attached_part(vehicle_reader *reader, const sst_entity *attachment,
                                     const char *name)
{
    sst_paths paths = sst_prim_targets(attachment->prim, name, &reader->runtime->arena);
    if (!paths.count) {
        return attachment->prim;
    }

    const sst_prim *prim = sst_stage_prim(attachment->prim->stage, paths.items[0]);
    if (!prim) {
        note_fault(reader, name, "names a prim that does not exist");
        return attachment->prim;
    }
    return prim;
}

static void read_tyre(vehicle_reader *reader, const sst_prim *prim, sst_wheel *wheel)
{
    static const char graph_name[] = "physxVehicleTire:lateralStiffnessGraph";
    static const char crawl[] = "lunco:tire:minValidatedSpeed";
    wheel->slip_stiffness =
        read_number(reader, prim, "physxVehicleTire:longitudinalStiffness", NOT_NEGATIVE);

    // The graph has the load at which the stiffness saturates, in rest loads, and that stiffness.
    double graph[2] = {1, 1};
    if (read_numbers(reader, prim, graph_name, graph, 2) &&
        !(graph[0] > 0 && graph[1] > 0 && isfinite(graph[0] + graph[1]))) {
        note_fault(reader, graph_name, "must be two numbers above zero");
    }
    wheel->cornering_stiffness = graph[1] * sst_si_unit(reader->units, prim, graph_name);
    wheel->full_load = graph[0] * read_number(reader, prim, "physxVehicleTire:restLoad", POSITIVE);

    wheel->friction = read_number(reader, prim, "physics:dynamicFriction", NOT_NEGATIVE);
    wheel->min_speed =
        sst_prim_has_value(prim, crawl) ? read_number(reader, prim, crawl, NOT_NEGATIVE) : 0;
}

static void read_wheel_settings(vehicle_reader *reader, const sst_prim *prim, sst_wheel *wheel)
{
    // The width and the drive damping are checked, and have no effect.
    wheel->radius = read_number(reader, prim, "physxVehicleWheel:radius", POSITIVE);
    read_number(reader, prim, "physxVehicleWheel:width", POSITIVE);
    wheel->mass = read_number(reader, prim, "physxVehicleWheel:mass", POSITIVE);
    wheel->inertia = read_number(reader, prim, "physxVehicleWheel:moi", NOT_NEGATIVE);
    if (wheel->inertia == 0) {
        wheel->inertia = wheel->mass * wheel->radius * wheel->radius / 2; // That of a disc.
    }
    wheel->damping_rate = read_number(reader, prim, "physxVehicleWheel:dampingRate", NOT_NEGATIVE);
    wheel->brake_torque =
        read_number(reader, prim, "physxVehicleWheel:maxBrakeTorque", NOT_NEGATIVE);
    read_number(reader, prim, "lunco:wheel:driveDamping", NOT_NEGATIVE);

    double axis[3] = {0, 1, 0};
    read_numbers(reader, prim, "lunco:wheel:steerAxis", axis, 3);
    wheel->steer_axis = (sst_vec3){axis[0], axis[1], axis[2]};
    if (!(sst_length(wheel->steer_axis) > 0 && sst_finite(wheel->steer_axis))) {
        note_fault(reader, "lunco:wheel:steerAxis", "must be finite and not zero");
    }

    if (!sst_prim_has_value(prim, "axis")) {
        note_fault(reader, "axis", "is missing");
    }
    if (!sst_prim_targets(prim, "inputs:drive", &reader->runtime->arena).count) {
        note_fault(reader, "inputs:drive", "is connected to nothing");
    }
}

static const sst_entity *gearbox_of(vehicle_reader *reader, const sst_entity *motor)
{
    const sst_entity *top = reader->vehicle->entity;
    for (const sst_entity *entity = top; entity; entity = sst_entity_walk(entity, top)) {
        if (!sst_as_gearbox(entity)) {
            continue;
        }
        sst_paths from = sst_prim_targets(entity->prim, "inputs:torque", &reader->runtime->arena);
        if (from.count && sst_path_prim(from.items[0]) == motor->prim->path) {
            return entity;
        }
    }
    return NULL;
}

// Through a gearbox of ratio G and efficiency η, the axle sees the stall torque T G η, the no-load
// speed ω₀ / G and the inertia I G². Motors on one wheel add their torques and inertias, and the
// slowest of them sets the speed.
static void add_motor(vehicle_reader *reader, sst_entity *motor, sst_wheel *wheel)
{
    const sst_prim *prim = motor->prim;
    double stall = read_number(reader, prim, "lunco:motor:stallTorque", NOT_NEGATIVE);
    double speed = read_number(reader, prim, "lunco:motor:noLoadSpeed", POSITIVE);
    double rotor = read_number(reader, prim, "lunco:motor:rotorInertia", NOT_NEGATIVE);
    report_faults(reader, motor);

    const sst_entity *gearbox = gearbox_of(reader, motor);
    double ratio = 1;
    if (gearbox) {
        ratio = read_number(reader, gearbox->prim, "lunco:gearbox:ratio", POSITIVE);
        stall *= ratio * read_number(reader, gearbox->prim, "lunco:gearbox:efficiency", FRACTION);
        stall = fmin(stall, read_number(reader, gearbox->prim, "lunco:gearbox:maxOutputTorque",
                                        NOT_NEGATIVE));
        report_faults(reader, gearbox);
        *sst_as_gearbox(gearbox) = (sst_drive_part){wheel, stall};
    }

    *sst_as_motor(motor) = (sst_drive_part){wheel, stall};
    wheel->no_load_speed =
        wheel->stall_torque > 0 ? fmin(wheel->no_load_speed, speed / ratio) : speed / ratio;
    wheel->stall_torque += stall;
    wheel->rotor_inertia += rotor * ratio * ratio;
}

// Finds what the wheel is mounted on, and which ways are up and forward there.
static void read_mounting(vehicle_reader *reader, sst_wheel *wheel)
{
    sst_runtime *runtime = reader->runtime;
    const sst_scene *scene = sst_description(runtime);
    sst_entity *entity = wheel->entity;
    wheel->carrier = sst_entity_carrier(entity->parent);
    for (int i = 0; entity->body != SST_NONE && i < (int)scene->joint_count; i++) {
        if (scene->joints[i].type == SST_REVOLUTE_JOINT &&
            scene->joints[i].bodies[1] == entity->body) {
            wheel->hinge = i;
            wheel->carrier = scene->joints[i].bodies[0];
        }
    }

    if (wheel->carrier == SST_NONE) {
        note_fault(reader, "the wheel",
                   "is in no rigid body, and no revolute joint holds it to one");
        return;
    }

    sst_pose carrier =
        sst_entity_authored(runtime, runtime->entities->of_body.items[wheel->carrier]);
    sst_quat upright =
        sst_pose_in(carrier, sst_entity_authored(runtime, reader->vehicle->entity)).orientation;
    int up = reader->units.up;
    wheel->mount = sst_pose_in(carrier, sst_entity_authored(runtime, entity));
    wheel->up = sst_rotate(upright, sst_axis(up));
    wheel->forward = sst_rotate(upright, sst_forward(up));
    wheel->steer_axis = sst_rotate(upright, sst_unit(wheel->steer_axis));

    if (wheel->hinge != SST_NONE) {
        const sst_joint *joint = &scene->joints[wheel->hinge];
        sst_vec3 axle = sst_rotate(joint->frames[0].orientation, sst_axis(joint->axis));
        wheel->hinge_sign = sst_dot(axle, sst_cross(wheel->up, wheel->forward)) < 0 ? -1 : 1;
    }
}

static void read_wheel(vehicle_reader *reader, sst_entity *entity)
{
    sst_runtime *runtime = reader->runtime;
    sst_wheel *wheel = sst_as_wheel(entity);
    *wheel = (sst_wheel){.entity = entity,
                         .hinge = SST_NONE,
                         .drive = sst_port_make(runtime, entity, "drive", true),
                         .steer = sst_port_make(runtime, entity, "steer", true)};

    const sst_entity *attachment = find_attachment(reader, entity);
    read_number(reader, attachment->prim, "physxVehicleWheelAttachment:index", NOT_NEGATIVE);
    read_wheel_settings(reader, entity->prim, wheel);
    read_tyre(reader, attached_part(reader, attachment, "physxVehicleWheelAttachment:tire"), wheel);

    const sst_prim *suspension =
        attached_part(reader, attachment, "physxVehicleWheelAttachment:suspension");
    wheel->rest_length =
        read_number(reader, suspension, "lunco:suspension:restLength", NOT_NEGATIVE);
    wheel->spring_rate =
        read_number(reader, suspension, "physxVehicleSuspension:springStrength", NOT_NEGATIVE);
    wheel->damper_rate =
        read_number(reader, suspension, "physxVehicleSuspension:springDamperRate", NOT_NEGATIVE);

    bool steered = sst_prim_targets(entity->prim, "inputs:steer", &runtime->arena).count;
    if (steered && !has_api(reader->vehicle->entity, "PhysxVehicleAckermannSteeringAPI")) {
        note_fault(reader, "inputs:steer",
                   "is connected, but the vehicle has no PhysxVehicleAckermannSteeringAPI");
    }

    read_mounting(reader, wheel);
    report_faults(reader, entity);
    SST_PUSH(&reader->vehicle->wheels, wheel);
}

static void add_channel(vehicle_reader *reader, const char *name, double forward, double steer,
                        double brake)
{
    sst_vehicle *vehicle = reader->vehicle;
    sst_port *port = sst_port_make(reader->runtime, vehicle->entity, name, false);
    port->given = true;
    SST_PUSH(&vehicle->channels, (sst_mixer_channel){port, forward, steer, brake});
}

static void read_terms(vehicle_reader *reader, const sst_entity *mix)
{
    for (const sst_entity *term = mix->first_child; term; term = term->next) {
        double factors[3];
        static const char *const names[] = {"lunco:factor:throttle", "lunco:factor:steer",
                                            "lunco:factor:brake"};
        for (size_t i = 0; i < SST_COUNT(names); i++) {
            factors[i] = sst_prim_real(term->prim, names[i], SST_DEFAULT_TIME, 0);
            if (!isfinite(factors[i])) {
                note_fault(reader, names[i], "must be finite");
            }
        }
        if (report_faults(reader, term)) {
            add_channel(reader, term->prim->path->name, factors[0], factors[1], factors[2]);
        }
    }
}

static void add_side_channels(vehicle_reader *reader, double steer)
{
    add_channel(reader, "drive_left", 1, steer, 0);
    add_channel(reader, "drive_right", 1, -steer, 0);
}

static void read_steering(vehicle_reader *reader)
{
    static const char angle[] = "physxVehicleAckermannSteering:maxSteerAngle";
    static const char strength[] = "physxVehicleAckermannSteering:strength";
    sst_vehicle *vehicle = reader->vehicle;
    const sst_prim *prim = vehicle->entity->prim;

    vehicle->max_steer_angle = read_number(reader, prim, angle, NOT_NEGATIVE);
    vehicle->ackermann =
        sst_prim_has_value(prim, strength) ? read_number(reader, prim, strength, FRACTION) : 1;
    if (vehicle->max_steer_angle >= M_PI / 2) {
        note_fault(reader, angle, "is in radians, and must be under a right angle");
    }
    report_faults(reader, vehicle->entity);
}

// A named kernel comes first, then a child called DriveMix, then what the schemas imply.
static void read_mixer(vehicle_reader *reader)
{
    sst_vehicle *vehicle = reader->vehicle;
    sst_entity *entity = vehicle->entity;
    const sst_entity *mix = entity->first_child;
    while (mix && !(mix->prim && sst_equal(mix->prim->path->name, "DriveMix"))) {
        mix = mix->next;
    }

    bool steers = has_api(entity, "PhysxVehicleAckermannSteeringAPI");
    if (steers) {
        read_steering(reader);
    }

    vehicle->kernel = sst_prim_text(entity->prim, "lunco:driveKernel", SST_DEFAULT_TIME, "");
    if (!*vehicle->kernel) {
        vehicle->kernel = mix || steers ? "linear" : "skid";
    }

    if (sst_equal(vehicle->kernel, "linear") && mix) {
        read_terms(reader, mix);
    } else if (sst_equal(vehicle->kernel, "linear")) {
        add_side_channels(reader, 0);
        add_channel(reader, "steering", 0, 1, 0);
    } else if (sst_equal(vehicle->kernel, "skid")) {
        add_side_channels(reader, 1);
    } else {
        sst_entity_report(reader->runtime, entity, "lunco:driveKernel", &sst_rule_vehicle_kernel,
                          "there is no drive kernel '%s', so nothing drives the wheels",
                          vehicle->kernel);
    }
}

// Works out each wheel's place among the others, for steering, and its effective mass.
static void measure(const sst_runtime *runtime, const sst_vehicle *vehicle)
{
    sst_pose frame = sst_entity_authored(runtime, vehicle->entity);
    int up = vehicle->entity->mount->units.up;
    sst_vec3 forward = sst_forward(up);

    // The centre line is the mean of all wheels. The fixed axle is that of the unsteered wheels.
    double centre = 0;
    double fixed_sum = 0;
    double fixed_count = 0;
    for (size_t i = 0; i < vehicle->wheels.count; i++) {
        sst_wheel *wheel = vehicle->wheels.items[i];
        sst_vec3 hub = sst_pose_in(frame, sst_entity_authored(runtime, wheel->entity)).position;
        wheel->wheelbase = sst_dot(hub, forward);
        wheel->lateral_offset = sst_dot(hub, sst_cross(forward, sst_axis(up)));
        centre += wheel->lateral_offset / (double)vehicle->wheels.count;
        if (!wheel->steer->wired) {
            fixed_sum += wheel->wheelbase;
            fixed_count++;
        }
    }
    double fixed_axle = fixed_count > 0 ? fixed_sum / fixed_count : 0;

    for (size_t i = 0; i < vehicle->wheels.count; i++) {
        sst_wheel *wheel = vehicle->wheels.items[i];
        wheel->lateral_offset -= centre;
        wheel->wheelbase -= fixed_axle;

        double sharing = 0;
        for (size_t k = 0; k < vehicle->wheels.count; k++) {
            sharing += vehicle->wheels.items[k]->carrier == wheel->carrier;
        }
        wheel->effective_mass =
            sst_engine_body(sst_engine_of(runtime), wheel->carrier).mass.mass / sharing / 2;
    }
}

static void read_motor(vehicle_reader *reader, sst_entity *motor)
{
    static const char name[] = "lunco:motor:drivenWheel";
    const sst_entity *top = reader->vehicle->entity;
    sst_entity *driven = sst_entity_target(reader->runtime, motor, name);
    sst_wheel *wheel = driven ? sst_as_wheel(driven) : NULL;
    if (wheel && wheel->entity && sst_vehicle_of(driven) == top) {
        add_motor(reader, motor, wheel);
    } else if (sst_vehicle_of(motor) == top && sst_prim_property(motor->prim, name)) {
        note_fault(reader, name, "names no wheel of this vehicle");
        report_faults(reader, motor);
    }
}

static void read_vehicle(vehicle_reader *reader, sst_entity *top)
{
    sst_runtime *runtime = reader->runtime;
    sst_vehicle *vehicle = sst_device_add(runtime, top, &sst_vehicle_device)->state;
    reader->vehicle = vehicle;
    reader->units = top->mount->units;
    *vehicle = (sst_vehicle){.entity = top,
                             .throttle = sst_port_make(runtime, top, "throttle", true),
                             .steer = sst_port_make(runtime, top, "steer", true),
                             .brake = sst_port_make(runtime, top, "brake", true)};
    SST_PUSH(&runtime->vehicles->all, vehicle);

    read_mixer(reader);
    for (sst_entity *entity = top; entity; entity = sst_entity_walk(entity, top)) {
        if (sst_as_wheel(entity) && sst_vehicle_of(entity) == top) {
            read_wheel(reader, entity);
        }
    }

    for (sst_entity *entity = top; entity; entity = sst_entity_walk(entity, top)) {
        if (sst_as_motor(entity)) {
            read_motor(reader, entity);
        }
    }
}

static void read_strut(sst_runtime *runtime, const sst_entity *entity)
{
    static const char name[] = "lunco:prismaticSuspension:yieldForce";
    if (entity->joint == SST_NONE || !entity->prim || !sst_device_of(entity, &sst_slider_device)) {
        return;
    }

    double yield = sst_prim_real(entity->prim, name, SST_DEFAULT_TIME, 0);
    if (yield > 0) {
        double unit = sst_si_unit(entity->mount->units, entity->prim, name);
        SST_PUSH(&runtime->vehicles->struts, (sst_strut){entity->joint, yield * unit});
    }
}

sst_entity *sst_vehicle_of(sst_entity *part)
{
    sst_entity *outermost = NULL;
    for (sst_entity *entity = part; entity; entity = entity->parent) {
        if (has_api(entity, "PhysxVehicleContextAPI") && entity->body != SST_NONE) {
            return entity;
        }
        if (entity->body != SST_NONE && entity != part) {
            outermost = entity;
        }
    }
    return outermost;
}

void sst_vehicles_read(sst_runtime *runtime, size_t first)
{
    vehicle_reader reader = {.runtime = runtime};
    for (size_t i = first; i < runtime->entities->all.count; i++) {
        sst_entity *entity = runtime->entities->all.items[i];
        sst_entity *top = sst_as_wheel(entity) ? sst_vehicle_of(entity) : NULL;
        if (top && !sst_as_vehicle(top)) {
            read_vehicle(&reader, top);
        }
        read_strut(runtime, entity);
    }
    free(reader.faults.items);
}

void sst_vehicles_measure(sst_runtime *runtime)
{
    for (size_t i = 0; sst_engine_of(runtime) && i < runtime->vehicles->all.count; i++) {
        const sst_vehicle *vehicle = runtime->vehicles->all.items[i];
        if (!vehicle->refused && vehicle->wheels.items[0]->effective_mass == 0) {
            measure(runtime, vehicle);
        }
    }
}

void sst_vehicles_clear(sst_vehicle_set *vehicles)
{
    free((void *)vehicles->all.items);
    free(vehicles->struts.items);
    *vehicles = (sst_vehicle_set){0};
}
