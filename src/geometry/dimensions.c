#include "geometry/dimensions.h"

#include "base/math.h"
#include "geometry/dimension_table.h"
#include "usd/stage/resolve/connectable.h"
#include "usd/stage/schemas/schema.h"

// The dimension of each quantity that does not depend on the prim.
static const sst_dimension fixed[] = {
    [SST_IS_NUMBER] = {0},
    [SST_IS_DEGREES] = {.degrees = 1},
    [SST_IS_LENGTH] = {.length = 1},
    [SST_IS_LENGTH_OR_UNSET] = {.length = 1, .negative_is_unset = true},
    [SST_IS_AREA] = {.length = 2},
    [SST_IS_PER_VOLUME] = {.length = -3},
    [SST_IS_MASS] = {.mass = 1},
    [SST_IS_PER_MASS] = {.mass = -1},
    [SST_IS_DENSITY] = {.length = -3, .mass = 1},
    [SST_IS_PRESSURE] = {.length = -1, .mass = 1},
    [SST_IS_PRESSURE_PER_LENGTH] = {.length = -2, .mass = 1},
    [SST_IS_FORCE] = {.length = 1, .mass = 1},
    [SST_IS_FORCE_OR_UNSET] = {.length = 1, .mass = 1, .negative_is_unset = true},
    [SST_IS_TORQUE] = {.length = 2, .mass = 1},
    [SST_IS_TORQUE_OR_UNSET] = {.length = 2, .mass = 1, .negative_is_unset = true},
    [SST_IS_DEGREES_PER_TORQUE] = {.length = -2, .mass = -1, .degrees = 1},
    [SST_IS_MATRIX] = {.length = 1, .components = 7U << 12},
    [SST_IS_PLANE] = {.length = 1, .components = 1U << 3},
    [SST_IS_NUMBER_AND_FORCE] = {.length = 1, .mass = 1, .components = 1U << 1},
    [SST_IS_NUMBER_AND_POINT] = {.length = 1, .components = 7U << 1},
    [SST_IS_SPEED_AND_NUMBER] = {.length = 1, .components = 1U << 0}};

// An attribute that a row of a table has matched.
typedef struct {
    const sst_prim *prim;
    sst_measured quantity;
    const char *instance; // Where it starts in the name; empty where the schema has none.
    sst_arena arena;
} matched_attribute;

typedef enum { UNDECIDED, SLIDES, TURNS } freedom_kind;

// ---- Finding the row ----

const char *sst_after_prefix(const char *name, const char *prefix, const char **instance)
{
    *instance = "";
    for (; *prefix; prefix++) {
        if (*prefix == '*') {
            *instance = name;
            name += strcspn(name, ":");
        } else if (*name++ != *prefix) {
            return NULL;
        }
    }
    return name;
}

static bool find_row(const sst_dimension_row *rows, const char *name, matched_attribute *found)
{
    for (const sst_dimension_row *row = rows; row->prefix; row++) {
        const char *rest = sst_after_prefix(name, row->prefix, &found->instance);
        if (rest && (!row->names || sst_among_words(rest, strlen(rest), row->names))) {
            found->quantity = row->quantity;
            return true;
        }
    }
    return false;
}

// Some types say by themselves what they measure.
static bool find_by_type(const sst_spec *spec, matched_attribute *found)
{
    static const char *const unitless[] = {"color", "texCoord", "normal", "quat", "timecode"};
    const char *type = spec && spec->type_name ? spec->type_name : "";
    if (sst_starts_with(type, "point3")) {
        found->quantity = SST_IS_LENGTH;
        return true;
    }

    found->quantity = SST_IS_NUMBER;
    for (size_t i = 0; i < SST_COUNT(unitless); i++) {
        if (sst_starts_with(type, unitless[i])) {
            return true;
        }
    }
    return false;
}

static bool find_quantity(const char *name, matched_attribute *found)
{
    const sst_prim *prim = found->prim;
    if (sst_prim_has_api(prim, "LightAPI")) {
        const char *input = sst_input_name(name);
        if (find_row(sst_light_dimensions, input ? input : name, found)) {
            return true;
        }
    }

    if (sst_equal(name, "inputs:displacement") &&
        sst_equal(sst_prim_text(prim, "info:id", SST_DEFAULT_TIME, ""), "UsdPreviewSurface")) {
        found->quantity = SST_IS_LENGTH;
        return true;
    }
    if (find_row(sst_namespaced_dimensions, name, found)) {
        return true;
    }

    // A user's own attribute may happen to have the plain name of a schema's.
    const sst_spec *spec = sst_prim_property(prim, name);
    bool users_own = spec && spec->custom && !sst_prim_declaration(prim, spec->name) &&
                     !sst_equal(name, "extentsHint");
    if (!users_own && find_row(sst_plain_dimensions, name, found)) {
        return true;
    }
    return find_by_type(spec, found) || sst_starts_with(name, "primvars:");
}

// ---- Joints ----

bool sst_prim_is_joint(const sst_prim *prim)
{
    return sst_starts_with(prim->type_name, "Phys") && sst_ends_with(prim->type_name, "Joint");
}

// NULL where the relationship names no prim that is on the stage.
static const sst_prim *first_target(matched_attribute *attribute, const char *relationship)
{
    sst_paths paths = sst_prim_targets(attribute->prim, relationship, &attribute->arena);
    return paths.count ? sst_stage_prim(attribute->prim->stage, paths.items[0]) : NULL;
}

// The name of a sibling attribute of the same instance.
static const char *of_instance(matched_attribute *attribute, const char *before, const char *after)
{
    return sst_arena_format(&attribute->arena, "%s%.*s%s", before,
                            (int)strcspn(attribute->instance, ":"), attribute->instance, after);
}

// A generic joint has the freedoms that its limits do not lock.
static bool has_free_axis(matched_attribute *attribute, const sst_prim *joint, const char *kind)
{
    for (const char *axis = "XYZ"; *axis; axis++) {
        const char *schema =
            sst_arena_format(&attribute->arena, "PhysicsLimitAPI:%s%c", kind, *axis);
        const char *low =
            sst_arena_format(&attribute->arena, "limit:%s%c:physics:low", kind, *axis);
        const char *high =
            sst_arena_format(&attribute->arena, "limit:%s%c:physics:high", kind, *axis);
        if (!sst_prim_has_api(joint, schema) ||
            sst_prim_real(joint, low, 0, -INFINITY) <= sst_prim_real(joint, high, 0, INFINITY)) {
            return true;
        }
    }
    return false;
}

// How a whole joint moves. `joint` may be NULL, or no joint.
static freedom_kind kind_of_joint(matched_attribute *attribute, const sst_prim *joint)
{
    if (!joint || !sst_prim_is_joint(joint)) {
        return UNDECIDED;
    }
    if (sst_equal(joint->type_name, "PhysicsPrismaticJoint") ||
        sst_equal(joint->type_name, "PhysicsDistanceJoint")) {
        return SLIDES;
    }
    if (sst_equal(joint->type_name, "PhysicsJoint") && has_free_axis(attribute, joint, "trans")) {
        return has_free_axis(attribute, joint, "rot") ? UNDECIDED : SLIDES;
    }
    return TURNS;
}

// How the freedom moves that the attribute is about.
static freedom_kind kind_of_freedom(matched_attribute *attribute)
{
    if (!*attribute->instance) {
        // Newton's actuators are prims of their own, which name their joints.
        const sst_prim *driven = first_target(attribute, "newton:targets");
        return kind_of_joint(attribute, driven ? driven : attribute->prim);
    }

    size_t length = strcspn(attribute->instance, ":");
    if (sst_among_words(attribute->instance, length, "angular rotX rotY rotZ cone")) {
        return TURNS;
    }
    if (sst_among_words(attribute->instance, length, "linear transX transY transZ distance")) {
        return SLIDES;
    }
    return UNDECIDED;
}

// The position of a joint in a coupling. PhysX couples a generic joint by one of its rotations.
static sst_dimension coupled_position(const sst_prim *joint, sst_measured otherwise)
{
    if (!joint) {
        return fixed[otherwise];
    }
    bool slides = sst_equal(joint->type_name, "PhysicsPrismaticJoint");
    return fixed[slides ? SST_IS_LENGTH : SST_IS_DEGREES];
}

static sst_dimension ratio(sst_dimension over, sst_dimension under)
{
    return (sst_dimension){.length = over.length - under.length,
                           .mass = over.mass - under.mass,
                           .degrees = over.degrees - under.degrees};
}

// LunCoSim's gear is a spring between two hinges, which it writes as a drive in radians.
static bool is_lunco_gear(const sst_prim *prim)
{
    return !sst_starts_with(prim->type_name, "Physics") &&
           sst_prim_property(prim, "physxGearJoint:hinge0");
}

static bool drives_acceleration(matched_attribute *attribute)
{
    const char *type = of_instance(attribute, "drive:", ":physics:type");
    double start =
        sst_value_real(sst_stage_metadata(attribute->prim->stage, "startTimeCode", NULL), 0);
    return sst_equal(sst_prim_text(attribute->prim, type, start, "force"), "acceleration");
}

static sst_dimension of_freedom(matched_attribute *attribute, bool turns)
{
    sst_dimension position = fixed[turns ? SST_IS_DEGREES : SST_IS_LENGTH];
    sst_dimension in_radians = fixed[turns ? SST_IS_NUMBER : SST_IS_LENGTH];
    sst_dimension effort = fixed[turns ? SST_IS_TORQUE : SST_IS_FORCE];

    switch (attribute->quantity) {
    case SST_IS_JOINT_POSITION:
        return position;
    case SST_IS_JOINT_POSITION_IN_RADIANS:
        return in_radians;
    case SST_IS_JOINT_EFFORT:
        return effort;
    case SST_IS_JOINT_INERTIA:
        return ratio(effort, in_radians);
    case SST_IS_JOINT_GAIN:
        return ratio(effort, position);
    case SST_IS_JOINT_COMPLIANCE:
        return ratio(position, effort);
    case SST_IS_DRIVE_TARGET:
        return is_lunco_gear(attribute->prim) ? in_radians : position;
    default: // SST_IS_DRIVE_GAIN
        if (is_lunco_gear(attribute->prim)) {
            return ratio(effort, in_radians);
        }

        // An acceleration drive gives lengths or radians per second squared, whatever the mass.
        return ratio(drives_acceleration(attribute) ? in_radians : effort, position);
    }
}

// A fixed tendon's length is the sum of its joints' positions, each times its gearing. The same
// names on a body belong to a spatial tendon, where they are plain numbers.
static sst_dimension of_tendon(const matched_attribute *attribute)
{
    if (!sst_prim_is_joint(attribute->prim)) {
        return fixed[SST_IS_NUMBER];
    }
    sst_dimension gearing =
        ratio(fixed[SST_IS_LENGTH], coupled_position(attribute->prim, SST_IS_DEGREES));
    if (attribute->quantity == SST_IS_TENDON_LEVER) {
        gearing.degrees = 0;
    }
    return gearing;
}

// ---- What depends on other attributes ----

static bool is_set(const sst_prim *prim, const char *name)
{
    return sst_prim_real(prim, name, 0, 0) != 0;
}

// PhysX's tyre gives a force for each unit of slip ratio. LunCoSim's has the same attribute, but
// gives a force for each unit of slip speed. A tyre apart from its wheel goes by the first wheel.
static sst_dimension of_tyre_grip(const sst_prim *tyre)
{
    static const char schema[] = "PhysxVehicleWheelAPI";
    const sst_prim *root = tyre->stage->root;
    const sst_prim *wheel = sst_prim_has_api(tyre, schema) ? tyre : root;
    while (wheel && !sst_prim_has_api(wheel, schema)) {
        wheel = sst_prim_walk(wheel, root, true);
    }
    bool of_lunco = sst_prim_authors_any(wheel ? wheel : tyre, "lunco:");
    return fixed[of_lunco ? SST_IS_MASS : SST_IS_FORCE];
}

static sst_dimension of_applied_load(const matched_attribute *attribute)
{
    const char *mode = sst_prim_text(attribute->prim, "physxForce:mode", 0, "acceleration");
    bool is_force = sst_equal(mode, "force");
    if (attribute->quantity == SST_IS_APPLIED_FORCE) {
        return fixed[is_force ? SST_IS_FORCE : SST_IS_LENGTH];
    }
    return fixed[is_force ? SST_IS_TORQUE : SST_IS_DEGREES];
}

// A normalised light's intensity is divided by its area in the stage's units.
static sst_dimension of_intensity(const sst_prim *light)
{
    bool has_area = !sst_starts_with(light->type_name, "DistantLight") &&
                    !sst_starts_with(light->type_name, "DomeLight");
    bool modern = sst_prim_has_value(light, "inputs:normalize");
    bool normalised = is_set(light, modern ? "inputs:normalize" : "normalize");
    return fixed[has_area && normalised ? SST_IS_AREA : SST_IS_NUMBER];
}

// MuJoCo's margin, and the width in an impedance, are in the units of what is constrained.
static sst_dimension of_margin(matched_attribute *attribute)
{
    bool turns = kind_of_joint(attribute, attribute->prim) == TURNS;
    sst_dimension margin = fixed[turns ? SST_IS_NUMBER : SST_IS_LENGTH];
    margin.components = attribute->quantity == SST_IS_IMPEDANCE ? 1U << 2 : 0;
    return margin;
}

static sst_dimension of_coupling(matched_attribute *attribute)
{
    if (attribute->quantity == SST_IS_GEAR_RATIO) {
        return ratio(coupled_position(first_target(attribute, "physics:hinge1"), SST_IS_DEGREES),
                     coupled_position(first_target(attribute, "physics:hinge0"), SST_IS_DEGREES));
    }
    if (attribute->quantity == SST_IS_RACK_RATIO) {
        return ratio(coupled_position(first_target(attribute, "physics:hinge"), SST_IS_DEGREES),
                     coupled_position(first_target(attribute, "physics:prismatic"), SST_IS_LENGTH));
    }

    // A mimic's instance is called rotX even on a joint that slides.
    sst_dimension own = coupled_position(attribute->prim, SST_IS_DEGREES);
    if (attribute->quantity == SST_IS_MIMIC_OFFSET) {
        return own;
    }
    const char *reference = of_instance(attribute, "physxMimicJoint:", ":referenceJoint");
    const sst_prim *leader = first_target(attribute, reference);
    return ratio(own, coupled_position(leader ? leader : attribute->prim, SST_IS_DEGREES));
}

static sst_dimension of_context(matched_attribute *attribute)
{
    switch (attribute->quantity) {
    case SST_IS_TENDON_GEARING:
    case SST_IS_TENDON_LEVER:
        return of_tendon(attribute);
    case SST_IS_CONTACT_GAIN: {
        bool per_mass = is_set(attribute->prim, "physxMaterial:compliantContactAccelerationSpring");
        return fixed[per_mass ? SST_IS_NUMBER : SST_IS_MASS];
    }
    case SST_IS_APPLIED_FORCE:
    case SST_IS_APPLIED_TORQUE:
        return of_applied_load(attribute);
    case SST_IS_TYRE_GRIP:
        return of_tyre_grip(attribute->prim);
    case SST_IS_MARGIN:
    case SST_IS_IMPEDANCE:
        return of_margin(attribute);
    case SST_IS_INTENSITY:
        return of_intensity(attribute->prim);
    default:
        return of_coupling(attribute);
    }
}

bool sst_dimension_of(const sst_prim *prim, const char *name, sst_dimension *dimension)
{
    matched_attribute found = {.prim = prim, .instance = ""};
    if (!find_quantity(name, &found)) {
        return false;
    }

    bool known = true;
    if (found.quantity < SST_IS_JOINT_POSITION) {
        *dimension = fixed[found.quantity];
    } else if (found.quantity <= SST_IS_DRIVE_GAIN) {
        freedom_kind kind = kind_of_freedom(&found);
        known = kind != UNDECIDED;
        *dimension = of_freedom(&found, kind == TURNS);
    } else {
        *dimension = of_context(&found);
    }
    sst_arena_free(&found.arena);
    return known;
}

// unit = metres^length * kilograms^mass * (pi / 180)^degrees
double sst_si_unit(sst_units units, const sst_prim *prim, const char *name)
{
    sst_dimension of;
    if (!sst_dimension_of(prim, name, &of)) {
        return NAN;
    }
    return pow(units.metres, of.length) * pow(units.kilograms, of.mass) *
           pow(SST_DEGREE, of.degrees);
}
