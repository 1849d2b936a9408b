#include "sim/vehicles/idle_parts.h"

#include "sim/rules.h"
#include "sim/vehicles/vehicle.h"
#include "usd/stage/schemas/schema.h"

static const char *motor_fault(sst_runtime *runtime, const sst_entity *motor)
{
    const sst_entity *target = sst_entity_target(runtime, motor, "lunco:motor:drivenWheel");
    if (!sst_prim_property(motor->prim, "lunco:motor:drivenWheel")) {
        return "this motor drives no wheel: it has no lunco:motor:drivenWheel";
    }
    if (!target || !sst_as_wheel(target)) {
        return "this motor drives no wheel: lunco:motor:drivenWheel names none";
    }
    return "this motor drives no wheel: it is not inside the vehicle of the wheel that it names";
}

// Why the part acts on nothing; NULL where it acts, or is no part.
static const char *why_idle(sst_runtime *runtime, const sst_entity *entity)
{
    const sst_prim *prim = entity->prim;
    if (sst_as_wheel(entity) && !sst_is_running_gear(entity)) {
        return "this wheel carries nothing: no prim above it is a rigid body";
    }
    if (sst_as_motor(entity) && !sst_is_running_gear(entity)) {
        return motor_fault(runtime, entity);
    }
    if (sst_as_gearbox(entity) && !sst_is_running_gear(entity)) {
        return "this gearbox drives no wheel: its inputs:torque must be connected to a motor of "
               "its vehicle that drives a wheel and has no other gearbox";
    }
    if (!sst_as_vehicle(entity) && sst_prim_has_api(prim, "PhysxVehicleAckermannSteeringAPI")) {
        return "this steering turns no wheel: PhysxVehicleAckermannSteeringAPI belongs on the "
               "rigid body that has the wheels";
    }
    if (sst_prim_has_api(prim, "LunCoPrismaticSuspensionAPI") &&
        !sst_equal(prim->type_name, "PhysicsPrismaticJoint")) {
        return "this suspension carries nothing: LunCoPrismaticSuspensionAPI belongs on a "
               "PhysicsPrismaticJoint";
    }
    if (sst_prim_has_api(prim, "LunCoJointDampingAPI") && !sst_prim_is(prim, "PhysicsJoint")) {
        return "this damping slows nothing: LunCoJointDampingAPI belongs on a joint";
    }
    return NULL;
}

void sst_idle_parts_audit(sst_runtime *runtime, size_t first)
{
    for (size_t i = first; i < runtime->entities->all.count; i++) {
        const sst_entity *entity = runtime->entities->all.items[i];
        const char *problem = entity->prim && !entity->removed ? why_idle(runtime, entity) : NULL;
        if (problem && !sst_is_loose_part(entity)) {
            sst_entity_report(runtime, entity, NULL, &sst_rule_idle_part, "%s", problem);
        }
    }
}
