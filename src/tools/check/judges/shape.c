// Meshes, curves, patches and primitives. What the tessellator refuses, it reports itself.
#include "geometry/rules.h"
#include "geometry/shapes/polygons.h"
#include "geometry/shapes/primitive.h"
#include "tools/check/checker.h"

// Reads a shape only for the findings of its reader. A plain mesh needs no tessellation for that.
static void check_shape(sst_checker *checker, const sst_prim *prim)
{
    double time = checker->units.start;
    sst_geometry geometry;
    sst_mesh mesh;
    sst_polygons polygons;
    if (sst_prim_is_primitive(prim)) {
        sst_primitive_read(prim, time, (sst_affine){.linear = SST_UNIT_MATRIX}, &checker->arena,
                           &geometry, &mesh);
    } else if (sst_prim_is(prim, "Mesh") && !sst_prim_has_value(prim, "creaseIndices") &&
               !sst_prim_has_value(prim, "cornerIndices")) {
        sst_polygons_read(prim, time, true, &checker->arena, &polygons);
    } else {
        sst_tessellate(prim, time, true, &checker->arena);
    }
}

static void check_nested_gprim(sst_checker *checker, const sst_prim *prim)
{
    const sst_prim *above = prim->parent;
    while (above && !sst_prim_is(above, "Gprim")) {
        above = above->parent;
    }
    if (above && sst_prim_is(prim, "Boundable")) {
        sst_fault(checker, prim, NULL, "a %s is inside a %s, which USD does not allow",
                  prim->type_name, above->type_name);
    }
}

static void check_stale_extent(sst_checker *checker, const sst_prim *prim)
{
    sst_check_numbers extent = sst_check_reals(checker, prim, "extent");
    if (extent.count != 6 || !sst_prim_has_value(prim, "extent")) {
        return;
    }

    // The points may stick out by a hundredth of half their diagonal.
    sst_bounds stated = {sst_check_vector_at(extent, 0), sst_check_vector_at(extent, 1)};
    sst_bounds actual = sst_check_point_bounds(checker, prim);
    sst_bounds roomy = sst_bounds_grow(stated, 0.01 * sst_length(sst_bounds_half(actual)));
    if (sst_finite(sst_bounds_half(actual)) && !sst_bounds_hold(&roomy, &actual)) {
        sst_fault(checker, prim, "extent",
                  "the points reach from (%g, %g, %g) to (%g, %g, %g), outside the extent",
                  actual.low.x, actual.low.y, actual.low.z, actual.high.x, actual.high.y,
                  actual.high.z);
    }
}

static const sst_check_rule rules[] = {
    {{.severity = SST_ERROR},
     "Counts and indices that do not make a mesh.",
     .check = check_shape,
     .schema = "Gprim",
     .adopts = &sst_rule_mesh_topology,
     .prompts = true,
     .costly = true},
    {{.severity = SST_WARNING},
     "A primvar whose length does not fit its interpolation.",
     .adopts = &sst_rule_primvar},
    {{.severity = SST_ERROR},
     "Knots, orders and points that do not make a NURBS.",
     .adopts = &sst_rule_nurbs},
    {{.severity = SST_ERROR},
     "Counts that do not make curves.",
     .adopts = &sst_rule_curve_topology},
    {{"usd/nested-gprim", SST_ERROR,
      "Make the outer prim an Xform, with both shapes as its children."},
     "A shape inside a shape.",
     .check = check_nested_gprim},
    {{"usd/stale-extent", SST_WARNING,
      "Author the new bounds, or remove the extent: viewers cull by it."},
     "An extent that does not hold the mesh's points.",
     .check = check_stale_extent,
     .schema = "Mesh",
     .costly = true}};

const sst_rule_table sst_shape_rules = SST_RULE_TABLE("Shapes", 0, rules);
