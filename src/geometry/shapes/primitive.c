#include "geometry/shapes/primitive.h"

#include "geometry/convex/hull.h"
#include "geometry/rules.h"
#include "geometry/shapes/builder.h"

static const struct {
    const char *type;
    sst_form form;
} types[] = {{"Cube", SST_BOX},          {"Sphere", SST_SPHERE},     {"Capsule", SST_CAPSULE},
             {"Capsule_1", SST_CAPSULE}, {"Cylinder", SST_CYLINDER}, {"Cylinder_1", SST_CYLINDER},
             {"Cone", SST_CONE},         {"Plane", SST_PLANE}};

static sst_form form_of(const sst_prim *prim)
{
    for (size_t i = 0; i < SST_COUNT(types); i++) {
        if (sst_equal(prim->type_name, types[i].type)) {
            return types[i].form;
        }
    }
    return SST_MESH;
}

bool sst_prim_is_primitive(const sst_prim *prim)
{
    return form_of(prim) != SST_MESH;
}

static sst_mesh convex_mesh(sst_form form, sst_vec3 half, double top, sst_arena *arena)
{
    sst_arena scratch = {0};
    sst_builder builder = {0};
    sst_build_form(&builder, form, half, form == SST_CONE ? 0 : top);
    sst_surface surface = sst_builder_finish(&builder, &scratch);
    sst_mesh welded = sst_mesh_welded(&surface.mesh, &scratch);
    sst_mesh hull = sst_convex_hull(welded.points, welded.point_count, arena, NULL);
    sst_arena_free(&scratch);
    return hull;
}

sst_mesh sst_primitive_mesh(sst_form form, sst_vec3 half, sst_arena *arena)
{
    return convex_mesh(form, half, half.x, arena);
}

// The half sizes of the shape along z. `top` gets its radius at the top.
static sst_vec3 authored_half(const sst_prim *prim, double time, sst_form form, double *top)
{
    if (form == SST_BOX) {
        *top = sst_prim_real(prim, "size", time, 2) / 2;
        return (sst_vec3){*top, *top, *top};
    }
    if (form == SST_PLANE) {
        *top = sst_prim_real(prim, "width", time, 2) / 2;
        return (sst_vec3){*top, sst_prim_real(prim, "length", time, 2) / 2, 0};
    }

    bool tapers = sst_ends_with(prim->type_name, "_1");
    double radius = sst_prim_real(prim, tapers ? "radiusBottom" : "radius", time, 1);
    *top = tapers ? sst_prim_real(prim, "radiusTop", time, 1) : radius;
    return (sst_vec3){radius, radius,
                      form == SST_SPHERE ? radius : sst_prim_real(prim, "height", time, 2) / 2};
}

// Takes z to the prim's axis. A plane's width lies along x, or along z if it faces x.
static sst_mat3 axis_turn(const sst_prim *prim, double time, sst_form form)
{
    const char *axis =
        form == SST_BOX || form == SST_SPHERE ? "Z" : sst_prim_text(prim, "axis", time, "Z");
    if (sst_equal(axis, "X")) {
        return (sst_mat3){{0, 0, -1}, {0, 1, 0}, {1, 0, 0}};
    }
    if (sst_equal(axis, "Y")) {
        return (sst_mat3){{1, 0, 0}, {0, 0, -1}, {0, 1, 0}};
    }
    if (!sst_equal(axis, "Z")) {
        sst_prim_report(prim, "axis", &sst_rule_shape_size, "the axis is \"%s\", so Z is used",
                        axis);
    }
    return SST_UNIT_MATRIX;
}

static bool has_valid_size(sst_form form, sst_vec3 half, double top)
{
    bool has_girth =
        form == SST_BOX || form == SST_PLANE ? half.x > 0 && half.y > 0 : half.x > 0 || top > 0;
    return has_girth && sst_finite(half) && sst_smallest(half) >= 0 && sst_largest(half) < 1e15 &&
           top >= 0 && top < 1e15;
}

uint64_t sst_primitive_key(const sst_prim *prim, double time)
{
    sst_form form = form_of(prim);
    double top;
    sst_vec3 half = authored_half(prim, time, form, &top);
    sst_mat3 turn = axis_turn(prim, time, form);
    const double all[] = {form, half.x, half.y, half.z, top, turn.z.x, turn.z.y};
    return has_valid_size(form, half, top) ? sst_hash_bytes(all, sizeof all) | 1 : 0;
}

void sst_build_primitive(sst_builder *builder)
{
    const sst_prim *prim = builder->prim;
    sst_form form = form_of(prim);
    double top;
    sst_vec3 half = authored_half(prim, builder->time, form, &top);
    if (!has_valid_size(form, half, top)) {
        sst_prim_report(prim, NULL, &sst_rule_shape_size,
                        "the shape measures %g by %g by %g, and is left out", 2 * half.x,
                        2 * half.y, 2 * half.z);
        return;
    }

    sst_build_form(builder, form, half, form == SST_CONE ? 0 : top);
    sst_mat3 turn = axis_turn(prim, builder->time, form);
    for (size_t i = 0; i < builder->points.count; i++) {
        builder->points.items[i] = sst_mat3_apply(turn, builder->points.items[i]);
        builder->normals.items[i] = sst_mat3_apply(turn, builder->normals.items[i]);
    }
}

static bool alike(double a, double b)
{
    return fabs(a - b) <= 1e-5 * fabs(a);
}

// Whether a stretch leaves a primitive one of the same form.
static bool keeps_form(sst_form form, sst_mat3 m)
{
    sst_mat3 unit = {sst_unit(m.x), sst_unit(m.y), sst_unit(m.z)};
    double shear = fabs(sst_dot(unit.x, unit.y)) + fabs(sst_dot(unit.y, unit.z)) +
                   fabs(sst_dot(unit.z, unit.x));
    return shear < 1e-5 && (form == SST_BOX || form == SST_SPHERE ||
                            (alike(m.x.x, m.y.y) && (form != SST_CAPSULE || alike(m.x.x, m.z.z))));
}

bool sst_primitive_read(const sst_prim *prim, double time, sst_affine placement, sst_arena *arena,
                        sst_geometry *geometry, sst_mesh *mesh)
{
    sst_form form = form_of(prim);
    double top;
    sst_vec3 half = authored_half(prim, time, form, &top);
    sst_mat3 *m = &placement.linear;
    *m = sst_mat3_mul(*m, axis_turn(prim, time, form));
    if (sst_determinant(*m) < 0) {
        m->x = sst_scale(m->x, -1); // Every primitive is its own mirror image in x.
    }
    if (form == SST_PLANE) {
        m->z = sst_cross(m->x, m->y);
    }

    sst_mat3 stretch;
    geometry->form = form;
    geometry->pose = sst_affine_split(placement, &stretch);
    geometry->half = sst_times(half, (sst_vec3){stretch.x.x, stretch.y.y, stretch.z.z});
    sst_vec3 size = geometry->half;
    bool valid = sst_largest(sst_abs(size)) < 1e15 && sst_finite(size) && top >= 0 &&
                 sst_smallest(half) >= 0;

    // A taper or an uneven stretch leaves no primitive, so the shape becomes a mesh.
    if (valid && form != SST_PLANE && (top != half.x || !keeps_form(form, stretch))) {
        *mesh = convex_mesh(form, half, top, arena);
        *mesh = sst_mesh_stretched(mesh, stretch, arena);
        geometry->form = SST_MESH;
        valid = mesh->triangle_count > 0;
    } else if (form != SST_PLANE) {
        valid &= size.x > 0 && size.y > 0 && (size.z > 0 || form == SST_CAPSULE);
        geometry->half.y = form == SST_BOX || form == SST_SPHERE ? size.y : size.x;
    }

    // The rounding of a turn does not make a sphere an ellipsoid.
    if (form == SST_SPHERE && alike(size.x, size.y) && alike(size.x, size.z)) {
        geometry->half = (sst_vec3){size.x, size.x, size.x};
    }
    if (!valid) {
        sst_prim_report(prim, NULL, &sst_rule_shape_size,
                        "the shape measures %g by %g by %g m, and is left out", 2 * size.x,
                        2 * size.y, 2 * size.z);
    }
    return valid;
}

// With the half sizes (a, b, c), the radius r, the half height h and the volume V:
//   box        Ixx = V (b^2 + c^2) / 3
//   ellipsoid  Ixx = V (b^2 + c^2) / 5
//   cylinder   Ixx = V (r^2 / 4 + h^2 / 3)              Izz = V r^2 / 2
//   two caps   Ixx = V (2 r^2 / 5 + h^2 + 3 r h / 4)    Izz = 2 V r^2 / 5
//   cone       Ixx = 3 V (r^2 + h^2) / 20               Izz = 3 V r^2 / 10
// A capsule is a cylinder and two caps.
sst_solid sst_primitive_solid(sst_form form, sst_vec3 half)
{
    sst_vec3 square = sst_times(half, half);
    sst_vec3 across = {square.y + square.z, square.x + square.z, square.x + square.y};
    double r2 = square.x;
    double rod = 2 * M_PI * r2 * half.z;
    double ball = 4 * M_PI / 3 * r2 * half.x;

    sst_solid solid = {0};
    double side = 0;
    double axial = 0;
    switch (form) {
    case SST_BOX:
    case SST_SPHERE:
        solid.volume = half.x * half.y * half.z * (form == SST_BOX ? 8 : 4 * M_PI / 3);
        solid.inertia =
            sst_mat3_diagonal(sst_scale(across, solid.volume / (form == SST_BOX ? 3 : 5)));
        return solid;
    case SST_CYLINDER:
    case SST_CAPSULE:
        ball = form == SST_CAPSULE ? ball : 0;
        solid.volume = rod + ball;
        side =
            rod * (r2 / 4 + square.z / 3) + ball * (0.4 * r2 + square.z + 0.75 * half.x * half.z);
        axial = rod * r2 / 2 + ball * 0.4 * r2;
        break;
    case SST_CONE:
        solid.volume = rod / 3;
        solid.centre.z = -half.z / 2;
        side = 0.15 * solid.volume * (r2 + square.z);
        axial = 0.3 * solid.volume * r2;
        break;
    default:
        break;
    }
    solid.inertia = sst_mat3_diagonal((sst_vec3){side, side, axial});
    return solid;
}

sst_vec3 sst_primitive_support(sst_form form, sst_vec3 half, sst_vec3 direction)
{
    sst_vec3 end = {0, 0, copysign(half.z, direction.z)};
    sst_vec3 rim = sst_scale(sst_unit((sst_vec3){direction.x, direction.y, 0}), half.x);
    switch (form) {
    case SST_SPHERE:
        return sst_times(half, sst_unit(sst_times(half, direction)));
    case SST_CAPSULE:
        return sst_add_scaled(end, sst_unit(direction), half.x);
    case SST_CYLINDER:
        return sst_add(end, rim);
    case SST_CONE:
        rim.z = -half.z;
        return sst_dot(rim, direction) > half.z * direction.z ? rim : (sst_vec3){0, 0, half.z};
    default:
        return (sst_vec3){copysign(half.x, direction.x), copysign(half.y, direction.y), end.z};
    }
}
