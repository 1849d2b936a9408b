#include "geometry/dimensions.h"

#include "base/math.h"
#include "geometry/dimension_table.h"
#include "usd/stage/schemas/schema.h"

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
} attribute;

typedef enum { UNDECIDED, SLIDES, TURNS } freedom_kind;

// ---- Finding the row ----

// The rest of the name after a row's prefix; NULL where the name does not start so.
static const char *after_prefix(const char *name, const char *prefix, const char **instance)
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

static bool find_row(const sst_dimension_row *rows, const char *name, attribute *found)
{
    for (const sst_dimension_row *row = rows; row->prefix; row++) {
        const char *rest = after_prefix(name, row->prefix, &found->instance);
        if (rest && (!row->names || sst_among_words(rest, strlen(rest), row->names))) {
            found->quantity = row->quantity;
            return true;
        }
    }
    return false;
}

// Some types say by themselves what they measure.
static bool find_by_type(const sst_spec *spec, attribute *found)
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

static bool find_quantity(const char *name, attribute *found)
{
    static const char inputs[] = "inputs:";
    const sst_prim *prim = found->prim;
    if (sst_prim_has_api(prim, "LightAPI")) {
        const char *input = sst_starts_with(name, inputs) ? name + strlen(inputs) : name;
        if (find_row(sst_light_dimensions, input, found)) {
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

// May be NULL.
static const sst_prim *first_target(attribute *self, const char *relationship)
{
    sst_paths paths = sst_prim_targets(self->prim, relationship, &self->arena);
    return paths.count ? sst_stage_prim(self->prim->stage, paths.items[0]) : NULL;
}

// The name of a sibling attribute of the same instance.
static const char *of_instance(attribute *self, const char *before, const char *after)
{
    return sst_arena_format(&self->arena, "%s%.*s%s", before, (int)strcspn(self->instance, ":"),
                            self->instance, after);
}

// A generic joint has the freedoms that its limits do not lock.
static bool has_free_axis(attribute *self, const sst_prim *joint, const char *kind)
{
    for (const char *axis = "XYZ"; *axis; axis++) {
        const char *schema = sst_arena_format(&self->arena, "PhysicsLimitAPI:%s%c", kind, *axis);
        const char *low = sst_arena_format(&self->arena, "limit:%s%c:physics:low", kind, *axis);
        const char *high = sst_arena_format(&self->arena, "limit:%s%c:physics:high", kind, *axis);
        if (!sst_prim_has_api(joint, schema) ||
            sst_prim_real(joint, low, 0, -INFINITY) <= sst_prim_real(joint, high, 0, INFINITY)) {
            return true;
        }
    }
    return false;
}

// How a whole joint moves. `joint` may be NULL, or no joint.
static freedom_kind kind_of_joint(attribute *self, const sst_prim *joint)
{
    if (!joint || !sst_prim_is_joint(joint)) {
        return UNDECIDED;
    }
    if (sst_equal(joint->type_name, "PhysicsPrismaticJoint") ||
        sst_equal(joint->type_name, "PhysicsDistanceJoint")) {
        return SLIDES;
    }
    if (sst_equal(joint->type_name, "PhysicsJoint") && has_free_axis(self, joint, "trans")) {
        return has_free_axis(self, joint, "rot") ? UNDECIDED : SLIDES;
    }
    return TURNS;
}

// How the freedom moves that the attribute is about.
static freedom_kind kind_of_freedom(attribute *self)
{
    if (!*self->instance) {
        // Newton's actuators are prims of their own, which name their joints.
        const sst_prim *driven = first_target(self, "newton:targets");
        return kind_of_joint(self, driven ? driven : self->prim);
    }
    size_t length = strcspn(self->instance, ":");
    if (sst_among_words(self->instance, length, "angular rotX rotY rotZ cone")) {
        return TURNS;
    }
    if (sst_among_words(self->instance, length, "linear transX transY transZ distance")) {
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

static bool drives_acceleration(attribute *self)
{
    const char *type = of_instance(self, "drive:", ":physics:type");
    double start = sst_value_real(sst_stage_metadata(self->prim->stage, "startTimeCode", NULL), 0);
    return sst_equal(sst_prim_text(self->prim, type, start, "force"), "acceleration");
}

static sst_dimension of_freedom(attribute *self, bool turns)
{
    sst_dimension position = fixed[turns ? SST_IS_DEGREES : SST_IS_LENGTH];
    sst_dimension in_radians = fixed[turns ? SST_IS_NUMBER : SST_IS_LENGTH];
    sst_dimension effort = fixed[turns ? SST_IS_TORQUE : SST_IS_FORCE];
    switch (self->quantity) {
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
        return is_lunco_gear(self->prim) ? in_radians : position;
    default:
        if (is_lunco_gear(self->prim)) {
            return ratio(effort, in_radians);
        }

        // An acceleration drive gives lengths or radians per second squared, whatever the mass.
        return ratio(drives_acceleration(self) ? in_radians : effort, position);
    }
}

// A fixed tendon's length is the sum of its joints' positions, each times its gearing. The same
// names on a body belong to a spatial tendon, where they are plain numbers.
static sst_dimension of_tendon(const attribute *self)
{
    if (!sst_prim_is_joint(self->prim)) {
        return fixed[SST_IS_NUMBER];
    }
    sst_dimension gearing =
        ratio(fixed[SST_IS_LENGTH], coupled_position(self->prim, SST_IS_DEGREES));
    if (self->quantity == SST_IS_TENDON_LEVER) {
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

static sst_dimension of_applied_load(const attribute *self)
{
    const char *mode = sst_prim_text(self->prim, "physxForce:mode", 0, "acceleration");
    bool is_force = sst_equal(mode, "force");
    if (self->quantity == SST_IS_APPLIED_FORCE) {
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
static sst_dimension of_margin(attribute *self)
{
    bool turns = kind_of_joint(self, self->prim) == TURNS;
    sst_dimension margin = fixed[turns ? SST_IS_NUMBER : SST_IS_LENGTH];
    margin.components = self->quantity == SST_IS_IMPEDANCE ? 1U << 2 : 0;
    return margin;
}

static sst_dimension of_coupling(attribute *self)
{
    if (self->quantity == SST_IS_GEAR_RATIO) {
        return ratio(coupled_position(first_target(self, "physics:hinge1"), SST_IS_DEGREES),
                     coupled_position(first_target(self, "physics:hinge0"), SST_IS_DEGREES));
    }
    if (self->quantity == SST_IS_RACK_RATIO) {
        return ratio(coupled_position(first_target(self, "physics:hinge"), SST_IS_DEGREES),
                     coupled_position(first_target(self, "physics:prismatic"), SST_IS_LENGTH));
    }

    // A mimic's instance is called rotX even on a joint that slides.
    sst_dimension own = coupled_position(self->prim, SST_IS_DEGREES);
    if (self->quantity == SST_IS_MIMIC_OFFSET) {
        return own;
    }
    const char *reference = of_instance(self, "physxMimicJoint:", ":referenceJoint");
    const sst_prim *leader = first_target(self, reference);
    return ratio(own, coupled_position(leader ? leader : self->prim, SST_IS_DEGREES));
}

static sst_dimension of_context(attribute *self)
{
    switch (self->quantity) {
    case SST_IS_TENDON_GEARING:
    case SST_IS_TENDON_LEVER:
        return of_tendon(self);
    case SST_IS_CONTACT_GAIN: {
        bool per_mass = is_set(self->prim, "physxMaterial:compliantContactAccelerationSpring");
        return fixed[per_mass ? SST_IS_NUMBER : SST_IS_MASS];
    }
    case SST_IS_APPLIED_FORCE:
    case SST_IS_APPLIED_TORQUE:
        return of_applied_load(self);
    case SST_IS_TYRE_GRIP:
        return of_tyre_grip(self->prim);
    case SST_IS_MARGIN:
    case SST_IS_IMPEDANCE:
        return of_margin(self);
    case SST_IS_INTENSITY:
        return of_intensity(self->prim);
    default:
        return of_coupling(self);
    }
}

bool sst_dimension_of(const sst_prim *prim, const char *name, sst_dimension *dimension)
{
    attribute found = {.prim = prim, .instance = ""};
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

double sst_si_unit(sst_units units, const sst_prim *prim, const char *name)
{
    sst_dimension of;
    if (!sst_dimension_of(prim, name, &of)) {
        return NAN;
    }
    return pow(units.metres, of.length) * pow(units.kilograms, of.mass) *
           pow(SST_DEGREE, of.degrees);
}
