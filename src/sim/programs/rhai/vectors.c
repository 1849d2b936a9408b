// Vectors for scripts: arrays of three numbers. What is no finite vector gives (), so that a
// missing position stays missing through a calculation.
#include "sim/programs/rhai/script.h"

typedef enum { ADD, SUB, CROSS, DOT, ANGLE, YAW, SCALE, ROTATE, LENGTH, UNIT } vector_operation;

static const struct {
    const char *name;
    vector_operation operation;
} functions[] = {{"vadd", ADD},        {"vsub", SUB},          {"vcross", CROSS}, {"vdot", DOT},
                 {"angle_deg", ANGLE}, {"yaw_delta_deg", YAW}, {"vscale", SCALE}, {"qrot", ROTATE},
                 {"vlen", LENGTH},     {"vnorm", UNIT}};

sst_rhai_value sst_rhai_vector(sst_vec3 vector)
{
    sst_rhai_value array = sst_rhai_array();
    for (int i = 0; i < 3; i++) {
        sst_rhai_push(&array, sst_rhai_float(sst_component(vector, i)));
    }
    return array;
}

static bool read_numbers(sst_rhai_value value, double *numbers, size_t count)
{
    bool fine = value.type == SST_RHAI_ARRAY && sst_rhai_count(value) == count;
    for (size_t i = 0; fine && i < count; i++) {
        fine = sst_rhai_as_number(sst_rhai_item(value, i), &numbers[i]) && isfinite(numbers[i]);
    }
    return fine;
}

static bool read_vector(sst_rhai_value value, sst_vec3 *vector)
{
    double v[3] = {0};
    bool fine = read_numbers(value, v, 3);
    *vector = (sst_vec3){v[0], v[1], v[2]};
    return fine;
}

// A turn to the right, seen from above, is positive.
static sst_rhai_value angle_between(sst_vec3 a, sst_vec3 b, bool has_sign, int up)
{
    if (sst_length(a) == 0 || sst_length(b) == 0) {
        return sst_rhai_unit();
    }
    sst_vec3 normal = sst_cross(a, b);
    double degrees = atan2(sst_length(normal), sst_dot(a, b)) / SST_DEGREE;
    return sst_rhai_float(has_sign && sst_component(normal, up) > 0 ? -degrees : degrees);
}

static sst_rhai_value of_two(vector_operation operation, sst_vec3 a, sst_vec3 b, int up)
{
    switch (operation) {
    case ADD:
        return sst_rhai_vector(sst_add(a, b));
    case SUB:
        return sst_rhai_vector(sst_sub(a, b));
    case CROSS:
        return sst_rhai_vector(sst_cross(a, b));
    case DOT:
        return sst_rhai_float(sst_dot(a, b));
    default:
        return angle_between(a, b, operation == YAW, up);
    }
}

// () where an argument is not what the operation takes.
static sst_rhai_value evaluate(vector_operation operation, const sst_rhai_value *arguments, int up)
{
    sst_vec3 a;
    if (!read_vector(arguments[operation == ROTATE ? 1 : 0], &a)) {
        return sst_rhai_unit();
    }

    sst_vec3 b;
    double factor;
    double q[4];
    switch (operation) {
    case LENGTH:
        return sst_rhai_float(sst_length(a));
    case UNIT:
        return sst_rhai_vector(sst_unit(a));
    case SCALE:
        if (!sst_rhai_as_number(arguments[1], &factor)) {
            return sst_rhai_unit();
        }
        return sst_rhai_vector(sst_scale(a, factor));
    case ROTATE:
        if (!read_numbers(arguments[0], q, 4)) {
            return sst_rhai_unit();
        }
        return sst_rhai_vector(sst_rotate(sst_quat_unit((sst_quat){q[3], q[0], q[1], q[2]}), a));
    default:
        if (!read_vector(arguments[1], &b)) {
            return sst_rhai_unit();
        }
        return of_two(operation, a, b, up);
    }
}

static bool calculate(sst_rhai_native_call *call)
{
    vector_operation operation = *(const vector_operation *)call->user;
    const sst_program *program = sst_rhai_running_user(call->vm);
    int up = program && operation == YAW ? sst_description(program->runtime)->up : 1;
    call->result = evaluate(operation, call->arguments, up);
    return true;
}

static bool clamp(sst_rhai_native_call *call)
{
    double v[3];
    bool whole = true;
    for (size_t i = 0; i < 3; i++) {
        if (!sst_rhai_as_number(call->arguments[i], &v[i])) {
            return sst_rhai_fail(call->vm, "clamp takes three numbers");
        }
        whole &= call->arguments[i].type == SST_RHAI_INT;
    }

    // The result is one of the arguments, so that a whole number loses no digits. NaN gives LOW.
    enum { VALUE, LOW, HIGH } which = LOW;
    if (v[VALUE] > v[HIGH]) {
        which = HIGH;
    } else if (v[VALUE] >= v[LOW]) {
        which = VALUE;
    }
    call->result = whole ? call->arguments[which] : sst_rhai_float(v[which]);
    return true;
}

void sst_define_vectors(sst_rhai *vm)
{
    for (size_t i = 0; i < SST_COUNT(functions); i++) {
        size_t count = functions[i].operation >= LENGTH ? 1 : 2;
        sst_rhai_define(vm, functions[i].name, count, count, calculate,
                        (void *)&functions[i].operation);
    }
    sst_rhai_define(vm, "clamp", 3, 3, clamp, NULL);
}
