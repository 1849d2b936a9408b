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
} reader;

typedef enum { NOT_NEGATIVE, POSITIVE, FRACTION } bound;

static void fault(reader *self, const char *name, const char *problem)
{
    sst_text_format(&self->faults, "%s%s %s", self->faults.count ? "; " : "", name, problem);
}

// In SI.
static double number(reader *self, const sst_prim *prim, const char *name, bound limit)
{
    static const char *const wants[] = {"must be finite and not negative",
                                        "must be finite and above zero", "must be from 0 to 1"};
    if (!sst_prim_has_value(prim, name)) {
        fault(self, name, "is missing");
        return 1;
    }

    double value =
        sst_value_real(sst_prim_value(prim, name, SST_DEFAULT_TIME, &self->runtime->arena), NAN);
    if (!(isfinite(value) && (limit == POSITIVE ? value > 0 : value >= 0) &&
          (limit != FRACTION || value <= 1))) {
        fault(self, name, wants[limit]);
        return 1;
    }
    return value * sst_si_unit(self->units, prim, name);
}

static bool numbers(reader *self, const sst_prim *prim, const char *name, double *values,
                    size_t count)
{
    sst_value value = sst_prim_value(prim, name, SST_DEFAULT_TIME, &self->runtime->arena);
    bool fine = sst_prim_has_value(prim, name) && sst_value_real_count(value) == count;
    if (fine) {
        sst_value_to_reals(value, values);
    } else {
        fault(self, name, sst_prim_has_value(prim, name) ? "has the wrong type" : "is missing");
    }
    return fine;
}

// Whether it passed; if not, reports all its faults and refuses the vehicle.
static bool conclude(reader *self, const sst_entity *entity)
{
    bool fine = !self->faults.count;
    if (!fine) {
        sst_entity_report(self->runtime, entity, NULL, &sst_rule_vehicle_refused,
                          "the vehicle is refused: %s", sst_text_string(&self->faults));
        self->vehicle->refused = true;
        self->faults.count = 0;
        sst_runtime_fault(self->runtime, "vehicle-refused", false);
    }
    return fine;
}

static bool has_api(const sst_entity *entity, const char *schema)
{
    return entity->prim && sst_prim_has_api(entity->prim, schema);
}

// The prim that names the wheel's parts: the wheel itself, or one in its vehicle that points at it.
static const sst_entity *find_attachment(reader *self, const sst_entity *wheel)
{
    static const char schema[] = "PhysxVehicleWheelAttachmentAPI";
    const sst_entity *top = self->vehicle->entity;
    for (const sst_entity *it = top; it && !has_api(wheel, schema); it = sst_entity_walk(it, top)) {
        if (has_api(it, schema) &&
            sst_entity_target(self->runtime, it, "physxVehicleWheelAttachment:wheel") == wheel) {
            return it;
        }
    }
    if (!has_api(wheel, schema)) {
        fault(self, schema, "is not applied");
    }
    return wheel;
}

static const sst_prim *part(reader *self, const sst_entity *attachment, const char *name)
{
    const sst_stage *stage = attachment->prim->stage;
    sst_paths paths = sst_prim_targets(attachment->prim, name, &self->runtime->arena);
    const sst_prim *prim = paths.count ? sst_stage_prim(stage, paths.items[0]) : attachment->prim;
    if (!prim) {
        fault(self, name, "names a prim that does not exist");
    }
    return prim ? prim : attachment->prim;
}

static void read_tyre(reader *self, const sst_prim *prim, sst_wheel *it)
{
    static const char graph_name[] = "physxVehicleTire:lateralStiffnessGraph";
    static const char crawl[] = "lunco:tire:minValidatedSpeed";
    double graph[2] = {1, 1};
    it->slip_stiffness = number(self, prim, "physxVehicleTire:longitudinalStiffness", NOT_NEGATIVE);
    if (numbers(self, prim, graph_name, graph, 2) &&
        !(graph[0] > 0 && graph[1] > 0 && isfinite(graph[0] + graph[1]))) {
        fault(self, graph_name, "must be two numbers above zero");
    }
    it->cornering = graph[1] * sst_si_unit(self->units, prim, graph_name);
    it->full_load = graph[0] * number(self, prim, "physxVehicleTire:restLoad", POSITIVE);
    it->friction = number(self, prim, "physics:dynamicFriction", NOT_NEGATIVE);
    it->least_speed = sst_prim_has_value(prim, crawl) ? number(self, prim, crawl, NOT_NEGATIVE) : 0;
}

static void read_own(reader *self, const sst_prim *prim, sst_wheel *it)
{
    it->radius = number(self, prim, "physxVehicleWheel:radius", POSITIVE);
    number(self, prim, "physxVehicleWheel:width", POSITIVE);
    it->mass = number(self, prim, "physxVehicleWheel:mass", POSITIVE);
    it->inertia = number(self, prim, "physxVehicleWheel:moi", NOT_NEGATIVE);
    it->inertia = it->inertia > 0 ? it->inertia : it->mass * it->radius * it->radius / 2;
    it->drag = number(self, prim, "physxVehicleWheel:dampingRate", NOT_NEGATIVE);
    it->brake = number(self, prim, "physxVehicleWheel:maxBrakeTorque", NOT_NEGATIVE);
    number(self, prim, "lunco:wheel:driveDamping", NOT_NEGATIVE);
    double axis[3] = {0, 1, 0};
    numbers(self, prim, "lunco:wheel:steerAxis", axis, 3);
    it->steer_axis = (sst_vec3){axis[0], axis[1], axis[2]};
    if (!(sst_length(it->steer_axis) > 0 && sst_finite(it->steer_axis))) {
        fault(self, "lunco:wheel:steerAxis", "must be finite and not zero");
    }
    if (!sst_prim_has_value(prim, "axis")) {
        fault(self, "axis", "is missing");
    }
    if (!sst_prim_targets(prim, "inputs:drive", &self->runtime->arena).count) {
        fault(self, "inputs:drive", "is connected to nothing");
    }
}

static const sst_entity *gearbox_of(reader *self, const sst_entity *motor)
{
    const sst_entity *top = self->vehicle->entity;
    for (const sst_entity *it = top; it; it = sst_entity_walk(it, top)) {
        sst_paths from = sst_as_gearbox(it)
                             ? sst_prim_targets(it->prim, "inputs:torque", &self->runtime->arena)
                             : (sst_paths){0};
        if (from.count && sst_path_prim(from.items[0]) == motor->prim->path) {
            return it;
        }
    }
    return NULL;
}

// Motors on one wheel add their torques; the slowest of them sets its speed.
static void add_motor(reader *self, sst_entity *motor, sst_wheel *wheel)
{
    const sst_prim *prim = motor->prim;
    double stall = number(self, prim, "lunco:motor:stallTorque", NOT_NEGATIVE);
    double speed = number(self, prim, "lunco:motor:noLoadSpeed", POSITIVE);
    double rotor = number(self, prim, "lunco:motor:rotorInertia", NOT_NEGATIVE);
    conclude(self, motor);
    const sst_entity *gearbox = gearbox_of(self, motor);
    double ratio = 1;
    if (gearbox) {
        ratio = number(self, gearbox->prim, "lunco:gearbox:ratio", POSITIVE);
        stall *= ratio * number(self, gearbox->prim, "lunco:gearbox:efficiency", FRACTION);
        stall =
            fmin(stall, number(self, gearbox->prim, "lunco:gearbox:maxOutputTorque", NOT_NEGATIVE));
        conclude(self, gearbox);
        *sst_as_gearbox(gearbox) = (sst_drive_part){wheel, stall};
    }

    *sst_as_motor(motor) = (sst_drive_part){wheel, stall};
    wheel->free_speed = wheel->stall > 0 ? fmin(wheel->free_speed, speed / ratio) : speed / ratio;
    wheel->stall += stall;
    wheel->rotor += rotor * ratio * ratio;
}

// Finds what the wheel is mounted on, and which ways are up and forward there.
static void place(reader *self, sst_wheel *it)
{
    sst_runtime *runtime = self->runtime;
    const sst_scene *scene = sst_description(runtime);
    sst_entity *entity = it->entity;
    it->carrier = sst_entity_carrier(entity->parent);
    for (int i = 0; entity->body != SST_NONE && i < (int)scene->joint_count; i++) {
        if (scene->joints[i].type == SST_REVOLUTE_JOINT &&
            scene->joints[i].bodies[1] == entity->body) {
            it->hinge = i;
            it->carrier = scene->joints[i].bodies[0];
        }
    }

    if (it->carrier == SST_NONE) {
        fault(self, "the wheel", "is in no rigid body, and no revolute joint holds it to one");
        return;
    }

    sst_pose carrier = sst_entity_authored(runtime, runtime->entities->of_body.items[it->carrier]);
    sst_quat upright =
        sst_pose_in(carrier, sst_entity_authored(runtime, self->vehicle->entity)).orientation;
    int up = self->units.up;
    it->mount = sst_pose_in(carrier, sst_entity_authored(runtime, entity));
    it->up = sst_rotate(upright, sst_axis(up));
    it->forward = sst_rotate(upright, sst_forward(up));
    it->steer_axis = sst_rotate(upright, sst_unit(it->steer_axis));
    if (it->hinge != SST_NONE) {
        const sst_joint *joint = &scene->joints[it->hinge];
        sst_vec3 axle = sst_rotate(joint->frames[0].orientation, sst_axis(joint->axis));
        it->sense = sst_dot(axle, sst_cross(it->up, it->forward)) < 0 ? -1 : 1;
    }
}

static void read_wheel(reader *self, sst_entity *entity)
{
    sst_runtime *runtime = self->runtime;
    sst_wheel *it = sst_as_wheel(entity);
    *it = (sst_wheel){.entity = entity,
                      .hinge = SST_NONE,
                      .drive = sst_port_make(runtime, entity, "drive", true),
                      .steer = sst_port_make(runtime, entity, "steer", true)};
    const sst_entity *attachment = find_attachment(self, entity);
    number(self, attachment->prim, "physxVehicleWheelAttachment:index", NOT_NEGATIVE);
    read_own(self, entity->prim, it);
    read_tyre(self, part(self, attachment, "physxVehicleWheelAttachment:tire"), it);
    const sst_prim *suspension = part(self, attachment, "physxVehicleWheelAttachment:suspension");
    it->rest = number(self, suspension, "lunco:suspension:restLength", NOT_NEGATIVE);
    it->spring = number(self, suspension, "physxVehicleSuspension:springStrength", NOT_NEGATIVE);
    it->damper = number(self, suspension, "physxVehicleSuspension:springDamperRate", NOT_NEGATIVE);
    bool steered = sst_prim_targets(entity->prim, "inputs:steer", &runtime->arena).count;
    if (steered && !has_api(self->vehicle->entity, "PhysxVehicleAckermannSteeringAPI")) {
        fault(self, "inputs:steer",
              "is connected, but the vehicle has no PhysxVehicleAckermannSteeringAPI");
    }
    place(self, it);
    conclude(self, entity);
    SST_PUSH(&self->vehicle->wheels, it);
}

static void add_channel(reader *self, const char *name, double forward, double steer, double brake)
{
    sst_vehicle *vehicle = self->vehicle;
    sst_port *port = sst_port_make(self->runtime, vehicle->entity, name, false);
    port->given = true;
    SST_PUSH(&vehicle->channels, (sst_channel){port, forward, steer, brake});
}

static void read_terms(reader *self, const sst_entity *mix)
{
    for (const sst_entity *it = mix->first_child; it; it = it->next) {
        double factors[3];
        static const char *const names[] = {"lunco:factor:throttle", "lunco:factor:steer",
                                            "lunco:factor:brake"};
        for (size_t i = 0; i < SST_COUNT(names); i++) {
            factors[i] = sst_prim_real(it->prim, names[i], SST_DEFAULT_TIME, 0);
            if (!isfinite(factors[i])) {
                fault(self, names[i], "must be finite");
            }
        }
        if (conclude(self, it)) {
            add_channel(self, it->prim->path->name, factors[0], factors[1], factors[2]);
        }
    }
}

// A named kernel comes first, then a child called DriveMix, then what the schemas imply.
static void read_mixer(reader *self)
{
    sst_vehicle *it = self->vehicle;
    sst_entity *entity = it->entity;
    const sst_entity *mix = entity->first_child;
    while (mix && !(mix->prim && sst_equal(mix->prim->path->name, "DriveMix"))) {
        mix = mix->next;
    }

    bool steers = has_api(entity, "PhysxVehicleAckermannSteeringAPI");
    if (steers) {
        static const char strength[] = "physxVehicleAckermannSteering:strength";
        it->lock =
            number(self, entity->prim, "physxVehicleAckermannSteering:maxSteerAngle", NOT_NEGATIVE);
        it->ackermann = sst_prim_has_value(entity->prim, strength)
                            ? number(self, entity->prim, strength, FRACTION)
                            : 1;
        if (it->lock >= M_PI / 2) {
            fault(self, "physxVehicleAckermannSteering:maxSteerAngle",
                  "is in radians, and must be under a right angle");
        }
        conclude(self, entity);
    }

    it->kernel = sst_prim_text(entity->prim, "lunco:driveKernel", SST_DEFAULT_TIME, "");
    it->kernel = *it->kernel ? it->kernel : mix || steers ? "linear" : "skid";
    if (sst_equal(it->kernel, "linear") && mix) {
        read_terms(self, mix);
    } else if (sst_equal(it->kernel, "linear") || sst_equal(it->kernel, "skid")) {
        double difference = *it->kernel == 's';
        add_channel(self, "drive_left", 1, difference, 0);
        add_channel(self, "drive_right", 1, -difference, 0);
        if (*it->kernel == 'l') {
            add_channel(self, "steering", 0, 1, 0);
        }
    } else {
        sst_entity_report(self->runtime, entity, "lunco:driveKernel", &sst_rule_vehicle_kernel,
                          "there is no drive kernel '%s', so nothing drives the wheels",
                          it->kernel);
    }
}

// Where each wheel is among the others, for steering; and how much mass it may count on.
static void measure(const sst_runtime *runtime, const sst_vehicle *vehicle)
{
    sst_pose frame = sst_entity_authored(runtime, vehicle->entity);
    int up = vehicle->entity->mount->units.up;
    sst_vec3 forward = sst_forward(up);
    double centre = 0;
    double axle = 0;
    double fixed = 0;
    for (size_t i = 0; i < vehicle->wheels.count; i++) {
        sst_wheel *it = vehicle->wheels.items[i];
        sst_vec3 at = sst_pose_in(frame, sst_entity_authored(runtime, it->entity)).position;
        it->base = sst_dot(at, forward);
        it->offset = sst_dot(at, sst_cross(forward, sst_axis(up)));
        centre += it->offset / (double)vehicle->wheels.count;
        axle += it->steer->wired ? 0 : it->base;
        fixed += !it->steer->wired;
    }

    for (size_t i = 0; i < vehicle->wheels.count; i++) {
        sst_wheel *it = vehicle->wheels.items[i];
        double sharing = 0;
        for (size_t k = 0; k < vehicle->wheels.count; k++) {
            sharing += vehicle->wheels.items[k]->carrier == it->carrier;
        }
        it->offset -= centre;
        it->base -= fixed > 0 ? axle / fixed : 0;
        it->borne_mass =
            sst_engine_body(sst_engine_of(runtime), it->carrier).mass.mass / sharing / 2;
    }
}

static void read_vehicle(reader *self, sst_entity *top)
{
    sst_runtime *runtime = self->runtime;
    sst_vehicle *it = self->vehicle = sst_device_add(runtime, top, &sst_vehicle_device)->state;
    self->units = top->mount->units;
    *it = (sst_vehicle){.entity = top,
                        .throttle = sst_port_make(runtime, top, "throttle", true),
                        .steer = sst_port_make(runtime, top, "steer", true),
                        .brake = sst_port_make(runtime, top, "brake", true)};
    SST_PUSH(&runtime->vehicles->all, it);
    read_mixer(self);
    for (sst_entity *at = top; at; at = sst_entity_walk(at, top)) {
        if (sst_as_wheel(at) && sst_vehicle_of(at) == top) {
            read_wheel(self, at);
        }
    }

    for (sst_entity *at = top; at; at = sst_entity_walk(at, top)) {
        sst_entity *driven =
            sst_as_motor(at) ? sst_entity_target(runtime, at, "lunco:motor:drivenWheel") : NULL;
        sst_wheel *wheel = driven ? sst_as_wheel(driven) : NULL;
        if (wheel && wheel->entity && sst_vehicle_of(driven) == top) {
            add_motor(self, at, wheel);
        } else if (sst_as_motor(at) && sst_vehicle_of(at) == top &&
                   sst_prim_property(at->prim, "lunco:motor:drivenWheel")) {
            fault(self, "lunco:motor:drivenWheel", "names no wheel of this vehicle");
            conclude(self, at);
        }
    }
}

sst_entity *sst_vehicle_of(sst_entity *part)
{
    sst_entity *outermost = NULL;
    for (sst_entity *it = part; it; it = it->parent) {
        if (has_api(it, "PhysxVehicleContextAPI") && it->body != SST_NONE) {
            return it;
        }
        outermost = it->body != SST_NONE && it != part ? it : outermost;
    }
    return outermost;
}

void sst_vehicles_read(sst_runtime *runtime, size_t first)
{
    reader self = {.runtime = runtime};
    for (size_t i = first; i < runtime->entities->all.count; i++) {
        sst_entity *it = runtime->entities->all.items[i];
        sst_entity *top = sst_as_wheel(it) ? sst_vehicle_of(it) : NULL;
        if (top && !sst_as_vehicle(top)) {
            read_vehicle(&self, top);
        }

        static const char yield_name[] = "lunco:prismaticSuspension:yieldForce";
        double yield = it->joint == SST_NONE || !it->prim
                           ? 0
                           : sst_prim_real(it->prim, yield_name, SST_DEFAULT_TIME, 0);
        if (yield > 0 && sst_device_of(it, &sst_slider_device)) {
            SST_PUSH(&runtime->vehicles->struts,
                     (sst_strut){it->joint,
                                 yield * sst_si_unit(it->mount->units, it->prim, yield_name)});
        }
    }
    free(self.faults.items);
}

void sst_vehicles_measure(sst_runtime *runtime)
{
    for (size_t i = 0; sst_engine_of(runtime) && i < runtime->vehicles->all.count; i++) {
        const sst_vehicle *it = runtime->vehicles->all.items[i];
        if (!it->refused && it->wheels.items[0]->borne_mass == 0) {
            measure(runtime, it);
        }
    }
}

void sst_vehicles_clear(sst_vehicle_set *vehicles)
{
    free((void *)vehicles->all.items);
    free(vehicles->struts.items);
    *vehicles = (sst_vehicle_set){0};
}
