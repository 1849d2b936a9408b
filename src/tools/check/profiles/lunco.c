// What LunCoSim's renderer ignores, approximates or refuses.
#include "tools/check/checker.h"

static void check_prim_type(sst_checker *checker, const sst_prim *prim)
{
    if (sst_is_one_of(
            prim->type_name,
            "Points GeomSubset PointInstancer TetMesh HermiteCurves Capsule_1 Cylinder_1 Volume")) {
        sst_fault(checker, prim, NULL, "LunCoSim does not read %s prims", prim->type_name);
    }
}

static void check_instanceable(sst_checker *checker, const sst_prim *prim)
{
    if (prim->prototype) {
        sst_fault(checker, prim, NULL, "LunCoSim does not support instanceable");
    }
}

static void check_subdivision(sst_checker *checker, const sst_prim *prim)
{
    const char *scheme = sst_check_text(checker, prim, "subdivisionScheme");
    if (sst_prim_has_value(prim, "subdivisionScheme") && !sst_equal(scheme, "none")) {
        sst_fault(checker, prim, "subdivisionScheme",
                  "LunCoSim does no subdivision, and draws the %s mesh's control cage", scheme);
    }
}

// The origin for an index that is out of range, which another rule reports.
static sst_vec3 corner_at(sst_check_numbers points, const int32_t *face, size_t corner)
{
    size_t index = (size_t)face[corner];
    return index < points.count / 3 ? sst_check_vector_at(points, index) : (sst_vec3){0, 0, 0};
}

// Twice the vector area of the triangle of a fan that ends at `corner`.
static sst_vec3 fan_area(sst_check_numbers points, const int32_t *face, size_t corner)
{
    sst_vec3 hub = corner_at(points, face, 0);
    return sst_cross(sst_sub(corner_at(points, face, corner - 1), hub),
                     sst_sub(corner_at(points, face, corner), hub));
}

// A fan covers its face exactly where none of its triangles is turned over.
static bool fans_well(sst_check_numbers points, const int32_t *face, size_t count)
{
    sst_vec3 normal = {0};
    for (size_t i = 2; i < count; i++) {
        normal = sst_add(normal, fan_area(points, face, i));
    }

    for (size_t i = 2; i < count; i++) {
        if (sst_dot(fan_area(points, face, i), normal) < -1e-4 * sst_dot(normal, normal)) {
            return false;
        }
    }
    return true;
}

static void check_faces(sst_checker *checker, const sst_prim *prim)
{
    sst_check_numbers points = sst_check_reals(checker, prim, "points");
    sst_ints counts = sst_check_ints(checker, prim, "faceVertexCounts");
    sst_ints indices = sst_check_ints(checker, prim, "faceVertexIndices");
    size_t first = 0;
    for (size_t i = 0; i < counts.count && (size_t)counts.items[i] <= indices.count - first; i++) {
        if (counts.items[i] > 3 &&
            !fans_well(points, indices.items + first, (size_t)counts.items[i])) {
            sst_fault(checker, prim, "faceVertexIndices",
                      "face %zu is concave, and LunCoSim draws each face as a fan", i);
            break;
        }
        first += (size_t)counts.items[i];
    }

    if (sst_check_count(checker, prim, "holeIndices")) {
        sst_fault(checker, prim, "holeIndices", "LunCoSim draws the faces that holeIndices lists");
    }
}

static void check_primvar(sst_checker *checker, const sst_prim *prim)
{
    const char *name = checker->property;
    const char *type = checker->spec->type_name;
    if (sst_is_one_of(name, "normals primvars:normals primvars:st")) {
        size_t count = sst_check_count(checker, prim, name);
        if (count && count != sst_check_count(checker, prim, "points") &&
            count != sst_check_count(checker, prim, "faceVertexIndices")) {
            sst_fault(checker, prim, name,
                      "LunCoSim ignores %s unless it has a value for each point or each corner",
                      name);
        }
    } else if (type && sst_starts_with(type, "texCoord2") &&
               !sst_prim_property(prim, "primvars:st")) {
        sst_fault(checker, prim, name, "LunCoSim reads texture coordinates from primvars:st alone");
    }
}

static void check_curves(sst_checker *checker, const sst_prim *prim)
{
    if (!sst_check_count(checker, prim, "widths")) {
        sst_fault(checker, prim, NULL, "LunCoSim draws no curve that has no widths");
    } else if (sst_equal(sst_check_text(checker, prim, "basis"), "bspline") &&
               sst_equal(sst_check_text(checker, prim, "type"), "cubic")) {
        sst_fault(checker, prim, "basis",
                  "LunCoSim draws a bspline as a Catmull-Rom curve, through its points");
    }
}

static void check_nurbs_range(sst_checker *checker, const sst_prim *prim)
{
    const char *name = checker->property;
    if (!sst_is_one_of(name, "uRange vRange")) {
        return;
    }

    sst_check_numbers range = sst_check_reals(checker, prim, name);
    sst_check_numbers knots = sst_check_reals(checker, prim, SST_SAY(checker, "%cKnots", *name));
    double order = sst_check_real(checker, prim, SST_SAY(checker, "%cOrder", *name), 4);
    if (range.count == 2 && order >= 1 && 2 * order <= (double)knots.count &&
        (range.items[0] != knots.items[(size_t)order - 1] ||
         range.items[1] != knots.items[knots.count - (size_t)order])) {
        sst_fault(checker, prim, name, "LunCoSim never reads %s, and draws all that the knots span",
                  name);
    }
}

static void check_single_sided_trim(sst_checker *checker, const sst_prim *prim)
{
    if (sst_check_count(checker, prim, "trimCurve:counts") &&
        !sst_check_flag(checker, prim, "doubleSided")) {
        sst_fault(checker, prim, NULL,
                  "the trimmed patch is not doubleSided, so it cannot be seen through its holes");
    }
}

// "scale" for "xformOp:scale:pivot". NULL for what is no op, such as "!resetXformStack!".
static const char *op_kind(sst_checker *checker, const char *name)
{
    const char *op = strstr(name, "xformOp:");
    if (!op) {
        return NULL;
    }
    const char *kind = op + strlen("xformOp:");
    return SST_SAY(checker, "%.*s", (int)strcspn(kind, ":"), kind);
}

static void check_xform_op(sst_checker *checker, const sst_prim *prim)
{
    size_t count;
    const sst_name *order = sst_value_texts(sst_check_value(checker, prim, "xformOpOrder"), &count);
    for (size_t i = 0; i < count; i++) {
        const char *kind = op_kind(checker, order[i]);
        if (!kind || sst_is_one_of(kind, "translateX translateY translateZ scaleX scaleY scaleZ")) {
            sst_fault(checker, prim, "xformOpOrder", "LunCoSim skips %s", order[i]);
        }
    }
}

static void check_surface_input(sst_checker *checker, const sst_prim *prim)
{
    const char *name = checker->property;
    if (sst_is_one_of(name, "inputs:displacement inputs:opacityMode") &&
        sst_check_source(prim, name).spec &&
        sst_equal(sst_check_text(checker, prim, "info:id"), "UsdPreviewSurface")) {
        sst_fault(checker, prim, name, "LunCoSim does not read %s", name);
    }
}

static void check_wgsl_binding(sst_checker *checker, const sst_prim *prim)
{
    if (sst_prim_is(prim, "Gprim") || sst_check_flag(checker, prim, "lunco:surface:skybox") ||
        !sst_prim_below(prim, "Gprim")) {
        return;
    }

    sst_paths targets = sst_check_targets(checker, prim, checker->property);
    const sst_prim *material =
        targets.count ? sst_check_prim_at(checker, targets.items[targets.count - 1]) : NULL;
    for (const sst_prim *shader = material; shader; shader = sst_scene_walk(shader, material)) {
        if (sst_prim_has_value(shader, "info:wgsl:sourceAsset")) {
            sst_fault(checker, prim, checker->property,
                      "LunCoSim finds a WGSL material only where the shape itself binds it");
        }
    }
}

// The first property that `own` or an over in it authors, and `other` does not; or NULL.
static const sst_spec *first_unmatched(const sst_spec *own, const sst_spec *other)
{
    for (const sst_spec *property = sst_spec_first(own, SST_PROPERTIES); property;
         property = property->next) {
        if (!sst_spec_find(other, SST_PROPERTIES, property->name)) {
            return property;
        }
    }

    for (const sst_spec *child = sst_spec_first(own, SST_CHILDREN); child; child = child->next) {
        if (child->specifier != SST_OVER) {
            continue;
        }
        const sst_spec *found =
            first_unmatched(child, sst_spec_find(other, SST_CHILDREN, child->name));
        if (found) {
            return found;
        }
    }
    return NULL;
}

// Comparing each variant with the next, in a ring, shows whether all author the same properties.
static void check_uneven_variants(sst_checker *checker, const sst_prim *root)
{
    (void)root;
    for (const sst_spec *variant = checker->layer->root; variant;
         variant = sst_spec_walk(variant)) {
        if (variant->kind != SST_SPEC_VARIANT) {
            continue;
        }

        const sst_spec *other =
            variant->next ? variant->next : sst_spec_first(variant->parent, SST_CHILDREN);
        const sst_spec *missing = other ? first_unmatched(variant, other) : NULL;
        if (missing) {
            sst_fault_at(
                checker, sst_layer_at(checker->layer, other->offset),
                sst_check_spec_path(checker, variant->parent->parent),
                "variant \"%s\" does not author %s, so in LunCoSim it keeps the value from \"%s\"",
                other->name, missing->name, variant->name);
        }
    }
}

static void check_binary_layer(sst_checker *checker, const sst_prim *root)
{
    (void)root;
    if (checker->layer->encoding == SST_USDC) {
        sst_fault_at(checker, sst_layer_at(checker->layer, 0), NULL,
                     "LunCoSim reads text layers, and this one is binary");
    }
}

static const sst_check_rule rules[] = {
    {{"lunco/prim-type", SST_WARNING, "Use meshes, primitives, NURBS patches or curves."},
     "Points, GeomSubset, PointInstancer and other types that it does not read.",
     .check = check_prim_type},
    {{"lunco/instanceable", SST_WARNING, "Remove instanceable; the reference alone works."},
     "An instance.",
     .check = check_instanceable},
    {{"lunco/subdivision", SST_WARNING,
      "Subdivide the mesh beforehand, and set subdivisionScheme to \"none\"."},
     "An authored subdivision scheme.",
     .check = check_subdivision,
     .schema = "Mesh"},
    {{"lunco/faces", SST_WARNING, "Triangulate the mesh, without its hole faces."},
     "Concave faces, and holeIndices.",
     .check = check_faces,
     .schema = "Mesh",
     .costly = true},
    {{"lunco/primvar", SST_WARNING,
      "Author normals and primvars:st for each point or each corner, with no indices."},
     "Normals and texture coordinates that it drops.",
     .check = check_primvar,
     .scope = SST_ON_PROPERTY,
     .schema = "Mesh"},
    {{"lunco/curves", SST_WARNING, "Author widths, and use the linear, bezier or catmullRom form."},
     "Curves that it does not draw, or approximates.",
     .check = check_curves,
     .schema = "Curves"},
    {{"lunco/nurbs-range", SST_WARNING, "Make the knots span just what is wanted."},
     "A range that differs from the knots' span.",
     .check = check_nurbs_range,
     .scope = SST_ON_PROPERTY,
     .schema = "NurbsPatch"},
    {{"lunco/single-sided-trim", SST_WARNING, "Author uniform bool doubleSided = true."},
     "A patch with holes and one side.",
     .check = check_single_sided_trim,
     .schema = "NurbsPatch"},
    {{"lunco/xform-op", SST_WARNING, "Use translate, scale, orient, transform and the rotations."},
     "Single-axis moves and scales, and `!resetXformStack!`.",
     .check = check_xform_op,
     .schema = "Xformable"},
    {{"lunco/surface-input", SST_WARNING, "Remove it, or model the effect in the geometry."},
     "UsdPreviewSurface inputs that it does not read.",
     .check = check_surface_input,
     .scope = SST_ON_PROPERTY,
     .schema = "Shader",
     .prefix = "inputs:"},
    {{"lunco/wgsl-binding", SST_WARNING, "Bind the material directly on each shape."},
     "A WGSL material that shapes would inherit.",
     .check = check_wgsl_binding,
     .scope = SST_ON_PROPERTY,
     .prefix = "material:binding"},
    {{"lunco/uneven-variants", SST_WARNING,
      "Make every variant of a set author every property that the others do."},
     "Variants that accumulate when they are switched at run time.",
     .check = check_uneven_variants,
     .scope = SST_ON_LAYER},
    {{"lunco/binary-layer", SST_WARNING, "Convert it: simstage convert FILE -o FILE.usda"},
     "A usdc layer.",
     .check = check_binary_layer,
     .scope = SST_ON_LAYER}};

const sst_rule_table sst_lunco_rules =
    SST_RULE_TABLE("LunCoSim: what is drawn", SST_PROFILE_LUNCO, rules);
