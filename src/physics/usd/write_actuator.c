// Actuators. Each is an MjcActuator, unless it has what only a NewtonActuator can hold.
#include "physics/usd/writer.h"

enum {
    DISABLED_GROUP = 1,
    USUAL_RATE = 1000, // Newton counts a delay in steps, and has so many in a second by default.
    FASTEST_RATE = 100000
};

static bool is_dc_motor(const sst_actuator *actuator)
{
    return actuator->stall_force > 0 && actuator->no_load_speed > 0;
}

bool sst_needs_newton(const sst_actuator *actuator)
{
    return actuator->integral_gain != 0 || actuator->delay > 0 || is_dc_motor(actuator) ||
           actuator->force_limits.count;
}

// ---- MuJoCo's ----

static void write_transmission(sst_writer *writer, sst_draft prim, const sst_actuator *actuator)
{
    const sst_path *target;
    double gear[6] = {actuator->gear};
    if (actuator->joint != SST_NONE) {
        target = writer->joints[actuator->joint];
    } else if (actuator->tendon != SST_NONE) {
        target = writer->tendons[actuator->tendon];
    } else {
        target = writer->sites[actuator->site];
        for (int i = 0; i < 3; i++) {
            gear[i] = sst_component(actuator->site_force, i);
            gear[3 + i] = sst_component(actuator->site_torque, i);
        }
    }

    if (!target) {
        sst_writer_refuse(writer, actuator->label,
                          "an actuator of a tendon that is disabled, or has soft limits or levers");
        return;
    }
    sst_draft_targets(prim, "mjc:target", &target, 1);
    if (gear[0] != 1 || actuator->site != SST_NONE) {
        sst_draft_reals(prim, "uniform double[]", "mjc:gear", gear, SST_COUNT(gear));
    }
}

// MuJoCo's length has no offset. With l = offset + m, p0 + p1 l is (p0 + p1 offset) + p1 m.
static void write_law(sst_writer *writer, sst_draft prim, const sst_actuator *it)
{
    enum { PARAMETERS = 10 };
    double offset = it->site == SST_NONE ? it->offset : 0;
    if (it->tendon != SST_NONE) {
        offset += it->gear * writer->scene->tendons[it->tendon].offset;
    }
    double gain[PARAMETERS] = {it->gain[0] + it->gain[1] * offset, it->gain[1], it->gain[2]};
    double bias[PARAMETERS] = {it->bias[0] + it->bias[1] * offset, it->bias[1], it->bias[2]};

    // MuJoCo would take this third bias for a damping ratio.
    if (bias[2] > 0 && gain[0] == -bias[1]) {
        sst_writer_refuse(writer, it->label, "a servo with negative damping");
    }

    bool is_affine = gain[1] != 0 || gain[2] != 0;
    if (is_affine) {
        sst_draft_text(prim, "uniform token", "mjc:gainType", "affine");
    }
    if (is_affine || gain[0] != 1) {
        sst_draft_reals(prim, "uniform double[]", "mjc:gainPrm", gain, PARAMETERS);
    }
    if (bias[0] != 0 || bias[1] != 0 || bias[2] != 0) {
        sst_draft_text(prim, "uniform token", "mjc:biasType", "affine");
        sst_draft_reals(prim, "uniform double[]", "mjc:biasPrm", bias, PARAMETERS);
    }

    if (it->activation == SST_INTEGRATOR) {
        sst_draft_text(prim, "uniform token", "mjc:dynType", "integrator");
    } else if (it->activation == SST_FILTER) {
        sst_draft_text(prim, "uniform token", "mjc:dynType", "filterexact");
        sst_draft_reals(prim, "uniform double[]", "mjc:dynPrm", (double[PARAMETERS]){it->lag},
                        PARAMETERS);
    }
}

static void write_mujoco_actuator(sst_writer *writer, sst_draft prim, const sst_actuator *actuator)
{
    write_transmission(writer, prim, actuator);
    write_law(writer, prim, actuator);
    sst_write_mjc_range(prim, "mjc:ctrlLimited", "mjc:ctrlRange", actuator->control_range);
    sst_write_mjc_range(prim, "mjc:actLimited", "mjc:actRange", actuator->activation_range);
    sst_write_mjc_range(prim, "mjc:forceLimited", "mjc:forceRange", actuator->force_range);

    // MuJoCo switches actuators off by their group.
    if (!actuator->enabled) {
        sst_draft scene = sst_draft_prim(writer->layer, writer->scene_path, NULL);
        sst_write_mjc_schema(writer, scene, "MjcSceneAPI");
        sst_draft_real(scene, "uniform int[]", "mjc:option:actuatorgroupdisable", DISABLED_GROUP);
        sst_draft_real(prim, "uniform int", "mjc:group", DISABLED_GROUP);
    }
}

// ---- Newton's ----

// Newton's law is a PID controller of a joint itself. Its control is the first that has an effect
// of: the position, the velocity and the effort.
static bool is_pid(const sst_actuator *it)
{
    double kp = -it->bias[1];
    double kd = -it->bias[2];
    double gain = kd > 0 ? kd : 1;
    if (kp + it->integral_gain > 0) {
        gain = kp;
    }

    return it->enabled && it->joint != SST_NONE && it->gear == 1 && it->offset == 0 &&
           it->activation == SST_DIRECT && kp >= 0 && kd >= 0 && it->integral_gain >= 0 &&
           it->gain[0] == gain && it->gain[1] == 0 && it->gain[2] == 0 &&
           isinf(it->control_range[0]) && isinf(it->control_range[1]) &&
           it->force_range[0] == -it->force_range[1];
}

static void write_clamps(sst_writer *writer, sst_draft prim, const sst_actuator *actuator)
{
    if (isfinite(actuator->force_range[1])) {
        sst_draft_schema(prim, "NewtonMaxEffortClampingAPI");
        sst_draft_real(prim, "float", "newton:maxEffort", actuator->force_range[1]);
    }
    if (is_dc_motor(actuator)) {
        sst_draft_schema(prim, "NewtonDCMotorClampingAPI");
        sst_draft_real(prim, "float", "newton:saturationEffort", actuator->stall_force);
        sst_draft_real(prim, "float", "newton:velocityLimit", actuator->no_load_speed);
    }

    static const char *const names[] = {"newton:lookupPositions", "newton:lookupEfforts"};
    sst_track table = actuator->force_limits;
    for (size_t k = 0; table.count && k < SST_COUNT(names); k++) {
        double *column = SST_NEW(&writer->arena, double, table.count);
        for (size_t i = 0; i < table.count; i++) {
            column[i] = table.pairs[2 * i + k];
        }
        sst_draft_schema(prim, "NewtonPositionBasedClampingAPI");
        sst_draft_reals(prim, "float[]", names[k], column, table.count);
    }
}

static void write_newton_actuator(sst_writer *writer, sst_draft prim, const sst_actuator *actuator,
                                  int rate)
{
    if (!is_pid(actuator)) {
        sst_writer_refuse(writer, actuator->label,
                          "an integral, a delay, a DC motor or a table of limits on an actuator "
                          "that is no plain PID controller of a joint");
        return;
    }

    sst_draft_targets(prim, "newton:targets", &writer->joints[actuator->joint], 1);
    sst_draft_schema(prim,
                     actuator->integral_gain > 0 ? "NewtonPIDControlAPI" : "NewtonPDControlAPI");
    sst_draft_unless(prim, "float", "newton:kp", -actuator->bias[1], 0);
    sst_draft_unless(prim, "float", "newton:kd", -actuator->bias[2], 0);
    sst_draft_unless(prim, "float", "newton:constEffort", actuator->bias[0], 0);
    if (actuator->integral_gain > 0) {
        sst_draft_real(prim, "float", "newton:ki", actuator->integral_gain);
        sst_draft_unless(prim, "float", "newton:integralMax", actuator->integral_limit, INFINITY);
    }
    write_clamps(writer, prim, actuator);

    if (actuator->delay > 0 && (!rate || actuator->delay * rate > INT32_MAX)) {
        sst_writer_refuse(writer, actuator->label, "delays that are not whole numbers of one step");
    } else if (actuator->delay > 0) {
        sst_draft_schema(prim, "NewtonActuatorDelayAPI");
        sst_draft_real(prim, "int", "newton:delaySteps", round(actuator->delay * rate));
    }
}

static bool divides_delays(const sst_scene *scene, int rate)
{
    for (size_t i = 0; i < scene->actuator_count; i++) {
        double steps = scene->actuators[i].delay * rate;
        if (fabs(steps - round(steps)) > 1e-9 * steps) {
            return false;
        }
    }
    return true;
}

// The first rate of steps, from the usual one up, at which each delay is whole; 0 where none is.
static int write_rate(sst_writer *writer)
{
    int rate = USUAL_RATE;
    while (!divides_delays(writer->scene, rate)) {
        if (++rate > FASTEST_RATE) {
            return 0;
        }
    }

    if (rate != USUAL_RATE) {
        sst_draft scene = sst_draft_prim(writer->layer, writer->scene_path, NULL);
        sst_draft_schema(scene, "NewtonSceneAPI");
        sst_draft_real(scene, "uniform int", "newton:timeStepsPerSecond", rate);
    }
    return rate;
}

void sst_write_actuators(sst_writer *writer)
{
    int rate = write_rate(writer);
    for (size_t i = 0; i < writer->scene->actuator_count; i++) {
        const sst_actuator *it = &writer->scene->actuators[i];
        if (it->input.control != 0 || it->input.velocity != 0 || it->input.effort != 0 ||
            it->start_activation != 0 || it->start_integral != 0) {
            sst_writer_refuse(
                writer, it->label,
                "an actuator's input or activation at the start; a named state can have them");
        }

        const sst_path *path =
            sst_writer_path_in(writer, writer->layer, SST_NONE, "Actuators", it->label.name);
        if (sst_needs_newton(it)) {
            write_newton_actuator(
                writer, sst_writer_define(writer->layer, path, "NewtonActuator", it->label), it,
                rate);
        } else {
            write_mujoco_actuator(
                writer, sst_writer_define(writer->layer, path, "MjcActuator", it->label), it);
        }
    }
}
