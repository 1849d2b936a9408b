// Metres, kilograms and Z up, by changing the numbers rather than by scaling the root.
#include "geometry/transform.h"
#include "geometry/units.h"
#include "layer/spline.h"
#include "pack/layout.h"
#include "pack/specs.h"
#include "physics/author.h"
#include "stage/schema.h"

typedef struct {
    int length, mass; // Exponents.
} dimension;

typedef struct {
    sst_layer *layer;
    sst_schemas *schemas;
    sst_units units;
    sst_map unturned; // Paths of the prims whose frames stay the world's.
} converter;

static const sst_quat y_to_z = {M_SQRT1_2, M_SQRT1_2, 0, 0};

// By the last part of the name. Angular gains and loads have one or two more lengths.
static const struct {
    const char *names;
    dimension of;
} dimensions[] = {{" extent extentsHint radius radiusTop radiusBottom height size width length "
                   "widths velocities accelerations "
                   "tangents offsets translations clippingRange focusDistance focalLength "
                   "horizontalAperture verticalAperture "
                   "horizontalApertureOffset verticalApertureOffset bindTransforms restTransforms "
                   "geomBindTransform velocity "
                   "gravityMagnitude minDistance maxDistance contactOffset restOffset "
                   "maxLinearVelocity maxDepenetrationVelocity "
                   "bounceThreshold torsionalPatchRadius minTorsionalPatchRadius ",
                   {1, 0}},
                  {" mass ", {0, 1}},
                  {" density ", {-3, 1}},
                  {" diagonalInertia breakTorque ", {2, 1}},
                  {" breakForce ", {1, 1}},
                  {" sleepThreshold stabilizationThreshold ", {2, 0}}};

static bool among(const char *word, const char *words)
{
    const char *at = words;
    while (*word && (at = strstr(at, word)) && (at[-1] != ' ' || at[strlen(word)] != ' ')) {
        at++;
    }
    return *word && at;
}

static dimension of_joint(const char *type, const char *name, const char *last)
{
    bool linear =
        strstr(name, ":linear:") || strstr(name, ":trans") || strstr(name, ":distance:") ||
        (!strstr(name, ":angular:") && !strstr(name, ":rot") && strstr(type, "Prismatic"));
    if (among(last, " lowerLimit upperLimit low high position velocity targetPosition "
                    "targetVelocity maxJointVelocity ")) {
        return (dimension){linear, 0};
    }
    if (among(last, " stiffness damping armature viscousFrictionCoefficient ")) {
        return (dimension){linear ? 0 : 2, 1};
    }
    return among(last, " maxForce staticFrictionEffort dynamicFrictionEffort ")
               ? (dimension){linear ? 1 : 2, 1}
               : (dimension){0, 0};
}

static dimension dimension_of(const sst_spec *property)
{
    const char *name = property->name;
    const char *type = property->parent->type_name ? property->parent->type_name : "";
    const char *last = strrchr(name, ':') ? strrchr(name, ':') + 1 : name;
    if (sst_starts_with(name, "xformOp:")) {
        return (dimension){sst_starts_with(name, "xformOp:trans"), 0};
    }
    bool standard =
        last == name ? !property->custom
                     : sst_starts_with(name, "phys") || sst_starts_with(name, "primvars:skel:") ||
                           (sst_starts_with(name, "inputs:") && sst_ends_with(type, "Light"));
    if (sst_ends_with(type, "Joint") &&
        (strstr(name, ":physics:") || sst_starts_with(name, "physx") ||
         sst_ends_with(name, "erLimit"))) {
        return of_joint(type, name, last);
    }
    if (sst_starts_with(property->type_name, "point3") && !sst_starts_with(name, "trimCurve:") &&
        !sst_starts_with(name, "inputs:")) {
        return (dimension){1, 0};
    }
    for (size_t i = 0; i < SST_COUNT(dimensions) && standard; i++) {
        if (among(last, dimensions[i].names)) {
            return dimensions[i].of;
        }
    }
    return (dimension){0, 0};
}

typedef struct {
    double factor;
    bool turn;
} change;

static sst_value changed_spline(sst_arena *arena, const sst_spline *spline, double factor)
{
    sst_spline result = *spline;
    sst_knot *knots = sst_arena_copy(arena, spline->knots, spline->count * sizeof *knots);
    for (sst_knot *it = knots; it < knots + spline->count; it++) {
        it->value *= factor;
        it->pre_value *= factor;
        it->tangents[SST_PRE].slope *= factor;
        it->tangents[SST_POST].slope *= factor;
    }
    result.knots = knots;
    result.slopes[SST_PRE] *= factor;
    result.slopes[SST_POST] *= factor;
    result.loop.rise *= factor;
    return sst_value_of(arena, SST_TYPE_SPLINE, &result);
}

static sst_value changed(sst_arena *arena, sst_value value, change how)
{
    if (value.type == SST_TYPE_SAMPLES) {
        sst_sample *samples = sst_arena_copy(arena, value.data, value.count * sizeof *samples);
        for (size_t i = 0; i < value.count; i++) {
            samples[i].value = changed(arena, samples[i].value, how);
        }
        value.data = samples;
        return value;
    }
    if (value.type == SST_TYPE_SPLINE) {
        return changed_spline(arena, value.data, how.factor);
    }
    size_t count = sst_value_real_count(value);
    if (!count || sst_types[value.type].component < SST_TYPE_HALF) {
        return value;
    }
    double *v = sst_allocate(count, sizeof *v);
    sst_value_to_reals(value, v);
    for (size_t i = 0; i < count; i++) {
        // Of a matrix, only the move.
        v[i] *= value.type != SST_TYPE_MATRIX4D || (i % 16 >= 12 && i % 16 < 15) ? how.factor : 1;
    }
    if (how.turn && count == 3) {
        sst_copy(v, (double[]){v[0], -v[2], v[1]}, 3 * sizeof *v);
    } else if (how.turn && count == 4) {
        sst_quat q = sst_quat_mul(y_to_z, (sst_quat){v[0], v[1], v[2], v[3]});
        sst_copy(v, (double[]){q.w, q.x, q.y, q.z}, 4 * sizeof *v);
    }
    value = sst_value_from_reals(arena, value.type, value.shape, v, value.count);
    free(v);
    return value;
}

static void change_values(const converter *self, sst_spec *attribute, change how)
{
    for (sst_field *field = attribute ? attribute->fields : NULL; field; field = field->next) {
        if (sst_is_value_key(field->key) && field->key != sst_key_connectionPaths) {
            field->value = changed(&self->layer->arena, field->value, how);
        }
    }
}

static sst_spec *property_of(const converter *self, const sst_spec *prim, const char *name)
{
    return sst_spec_find(prim, SST_PROPERTIES, sst_name_of(self->layer->context, name));
}

// A fallback is in the stage's units too, so it has to be written out.
static void state_fallbacks(const converter *self, sst_spec *prim)
{
    static const char *const names[] = {"size",
                                        "radius",
                                        "radiusTop",
                                        "radiusBottom",
                                        "height",
                                        "width",
                                        "length",
                                        "clippingRange",
                                        "focalLength",
                                        "horizontalAperture",
                                        "verticalAperture",
                                        "inputs:radius",
                                        "inputs:width",
                                        "inputs:height",
                                        "inputs:length"};
    sst_schemas *schemas = self->schemas;
    for (const sst_schema *type = prim->type_name ? sst_schemas_find(schemas, prim->type_name)
                                                  : NULL;
         type; type = sst_schemas_find(schemas, type->base)) {
        for (size_t i = 0; i < SST_COUNT(names); i++) {
            const sst_spec *declared = property_of(self, sst_schemas_body(schemas, type), names[i]);
            const sst_spec *own = property_of(self, prim, names[i]);
            if (declared && sst_spec_field(declared, sst_key_default) &&
                !(own && sst_spec_field(own, sst_key_default))) {
                sst_spec *made = sst_spec_like(self->layer, prim, declared);
                made->type_name = declared->type_name;
                sst_spec_set(self->layer, made, sst_key_default,
                             sst_spec_get(declared, sst_key_default));
            }
        }
    }
}

static void rescale(const converter *self)
{
    for (sst_spec *it = self->layer->root; it; it = (sst_spec *)sst_spec_walk(it)) {
        if (it->kind == SST_SPEC_PRIM && self->units.metres != 1) {
            state_fallbacks(self, it);
        } else if (it->kind == SST_SPEC_ATTRIBUTE) {
            dimension of = dimension_of(it);
            double factor =
                pow(self->units.metres, of.length) * pow(self->units.kilograms, of.mass);
            change_values(self, factor == 1 ? NULL : it, (change){.factor = factor});
        }
    }
}

static void turn_prim(const converter *self, sst_spec *prim, bool resets)
{
    static const char op[] = "xformOp:rotateX:upAxis";
    const sst_spec *order = property_of(self, prim, "xformOpOrder");
    size_t count = 0;
    const sst_name *ops =
        order ? sst_value_texts(sst_spec_get(order, sst_key_default), &count) : NULL;
    sst_name *longer = SST_NEW(&self->layer->arena, sst_name, count + 1);
    size_t place = 0;
    for (size_t i = 0; i < count && resets; i++) {
        place = sst_equal(ops[i], "!resetXformStack!") ? i + 1 : place;
    }
    for (size_t i = 0; i <= count; i++) {
        longer[i] = i == place ? op : ops[i - (i > place)];
    }
    sst_draft draft = {self->layer, prim};
    sst_draft_real(draft, "double", op, 90);
    sst_draft_order(draft, longer, count + 1);
    change_values(self, property_of(self, prim, "physics:velocity"), (change){1, true});
    change_values(self, property_of(self, prim, "physics:angularVelocity"), (change){1, true});
}

static bool stays_put(const sst_prim *prim)
{
    bool resets;
    sst_affine it = sst_local_transform(prim, sst_stage_units(prim->stage).start, &resets);
    sst_time_codes times = {0};
    sst_transform_times(prim, NULL, &times);
    free(times.items);
    double miss = sst_length(it.translation) + sst_distance(it.linear.x, sst_axis(0)) +
                  sst_distance(it.linear.y, sst_axis(1)) + sst_distance(it.linear.z, sst_axis(2));
    return miss == 0 && !resets && times.count < 2;
}

// The asset's root is left as it is where it can be, since placing the asset replaces its ops.
static bool passes_turn_on(const sst_prim *prim, const sst_path *top)
{
    if (!sst_prim_is(prim, "Xformable")) {
        return true;
    }
    return prim->path == top && !prim->prototype && sst_equal(prim->type_name, "Xform") &&
           !sst_prim_has_api(prim, "PhysicsRigidBodyAPI") && stays_put(prim);
}

static void turn_anchors(const converter *self, sst_spec *joint)
{
    static const char *const names[][3] = {
        {"physics:body0", "physics:localPos0", "physics:localRot0"},
        {"physics:body1", "physics:localPos1", "physics:localRot1"}};
    for (size_t side = 0; side < 2; side++) {
        const sst_spec *end = property_of(self, joint, names[side][0]);
        sst_items targets = end ? sst_spec_paths(end) : (sst_items){0};
        if (targets.count &&
            !sst_map_get(&self->unturned, SST_KEY(*(const sst_path *const *)targets.items), 0)
                 .number) {
            continue;
        }
        const sst_spec *rotation = property_of(self, joint, names[side][2]);
        if (!rotation || !sst_spec_field(rotation, sst_key_default)) {
            sst_draft_quat((sst_draft){self->layer, joint}, "quatf", names[side][2], SST_NO_TURN);
        }
        change_values(self, property_of(self, joint, names[side][1]), (change){1, true});
        change_values(self, property_of(self, joint, names[side][2]), (change){1, true});
    }
}

static bool resets_stack(const converter *self, const sst_spec *prim)
{
    const sst_spec *order = property_of(self, prim, "xformOpOrder");
    size_t count = 0;
    const sst_name *ops =
        order ? sst_value_texts(sst_spec_get(order, sst_key_default), &count) : NULL;
    bool resets = false;
    for (size_t i = 0; i < count; i++) {
        resets |= sst_equal(ops[i], "!resetXformStack!");
    }
    return resets;
}

static void turn(converter *self, const sst_stage *stage, const sst_path *top)
{
    for (const sst_prim *prim = stage->root; prim;) {
        bool passes = passes_turn_on(prim, top) && !prim->prototype;
        sst_spec *spec = sst_layer_find(self->layer, prim->path);
        sst_map_at(&self->unturned, SST_KEY(prim->path), 0)->number = passes;
        if (!passes && !resets_stack(self, spec) && !sst_prim_is(prim, "Material")) {
            // An instance's children cannot be reached, so it has to be able to turn itself.
            spec->type_name = sst_prim_is(prim, "Xformable") ? spec->type_name
                                                             : sst_name_of(stage->context, "Xform");
            turn_prim(self, spec, false);
        }
        prim = sst_prim_walk(prim, stage->root, passes);
    }
    for (sst_spec *it = self->layer->root; it; it = (sst_spec *)sst_spec_walk(it)) {
        const char *type = it->kind == SST_SPEC_PRIM && it->type_name ? it->type_name : "";
        if (sst_starts_with(type, "Physics") && sst_ends_with(type, "Joint")) {
            turn_anchors(self, it);
        } else if (sst_equal(type, "PhysicsScene")) {
            change_values(self, property_of(self, it, "physics:gravityDirection"),
                          (change){1, true});
        } else if (*type && resets_stack(self, it)) {
            turn_prim(self, it, true);
        }
    }
}

void sst_layout_normalise(sst_layer *flat, const sst_stage *stage, const sst_path *top)
{
    converter self = {.layer = flat, .schemas = stage->schemas, .units = sst_stage_units(stage)};
    if (self.units.metres != 1 || self.units.kilograms != 1) {
        rescale(&self);
    }
    if (self.units.up == 1) {
        turn(&self, stage, top);
    }
    sst_map_free(&self.unturned);
}
