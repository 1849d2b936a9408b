// SimReady's minimal feature: units, hierarchy and visible geometry.
#include "tools/check/checker.h"

static void z_up(sst_checker *checker, const sst_prim *root)
{
    if (checker->units.up != 2) {
        sst_fault_at(checker, sst_layer_metadata_at(root->stage->root_layer, "upAxis"), NULL,
                     "upAxis must be \"Z\"");
    }
}

static void metres(sst_checker *checker, const sst_prim *root)
{
    if (checker->units.metres != 1) {
        sst_fault_at(checker, sst_layer_metadata_at(root->stage->root_layer, "metersPerUnit"), NULL,
                     "metersPerUnit must be 1");
    }
}

// Applications keep their render settings in /Render.
static void one_root(sst_checker *checker, const sst_prim *root)
{
    const sst_prim *top = sst_check_default_prim(checker);
    for (const sst_prim *it = root->first_child; it; it = it->next) {
        top = top || !it->in_scene ? top : it;
        if (it->in_scene && it != top && !sst_equal(it->path->name, "Render")) {
            sst_fault(checker, it, NULL, "this is a second root prim");
        }
    }
}

static void movable_root(sst_checker *checker, const sst_prim *root)
{
    (void)root;
    const sst_prim *top = sst_check_default_prim(checker);
    if (top && !sst_prim_is(top, "Xformable")) {
        sst_fault(checker, top, NULL, "the root prim is not Xformable");
    }
}

static void has_default(sst_checker *checker, const sst_prim *root)
{
    if (!sst_check_default_prim(checker)) {
        sst_fault(checker, root, NULL, "there is no default prim");
    }
}

static void has_mesh(sst_checker *checker, const sst_prim *root)
{
    if (!sst_prim_below(root, "Mesh")) {
        sst_fault(checker, root, NULL, "the asset has no Mesh");
    }
}

static void other_shape(sst_checker *checker, const sst_prim *prim)
{
    if (!sst_prim_is(prim, "Mesh")) {
        sst_fault(checker, prim, NULL, "a %s is not a Mesh", prim->type_name);
    }
}

static void extent(sst_checker *checker, const sst_prim *prim)
{
    if (sst_check_count(checker, prim, "extent") != 2 && !sst_prim_has_api(prim, "LightAPI")) {
        sst_fault(checker, prim, NULL, "there is no extent");
    }
}

static void coincident(sst_checker *checker, const sst_prim *prim)
{
    if (!sst_check_is_drawn(checker, prim)) {
        return;
    }

    sst_affine world = sst_check_world(checker, prim);
    uint64_t key =
        sst_hash_pair(sst_value_hash(sst_check_value(checker, prim, "points")),
                      sst_value_hash(sst_check_value(checker, prim, "faceVertexIndices")));
    sst_word *first = sst_map_at(&checker->now.notes, SST_KEY(checker->rule),
                                 sst_hash_pair(key, sst_hash_bytes(&world, sizeof world)));
    if (first->constant) {
        sst_fault(checker, prim, NULL, "the mesh lies exactly on <%s>",
                  sst_prim_path(first->constant));
    } else {
        first->constant = prim;
    }
}

typedef struct {
    sst_ints counts, indices;
    sst_value points;
} mesh;

static mesh mesh_at(sst_checker *checker, const sst_prim *prim, double time)
{
    return (mesh){sst_value_ints(sst_prim_value(prim, "faceVertexCounts", time, &checker->arena)),
                  sst_value_ints(sst_prim_value(prim, "faceVertexIndices", time, &checker->arena)),
                  sst_prim_value(prim, "points", time, &checker->arena)};
}

static bool is_sound(mesh it)
{
    size_t sum = 0;
    bool sound = it.counts.count && sst_value_real_count(it.points) == 3 * (size_t)it.points.count;
    for (size_t i = 0; i < it.counts.count; i++) {
        sound &= it.counts.items[i] >= 0;
        sum += (size_t)it.counts.items[i];
    }
    for (size_t i = 0; i < it.indices.count; i++) {
        sound &= (uint32_t)it.indices.items[i] < it.points.count;
    }
    return sound && sum == it.indices.count;
}

static void topology(sst_checker *checker, const sst_prim *prim)
{
    sst_time_codes times = {0};
    SST_PUSH(&times, checker->units.start);
    sst_attribute_times(prim, "points", &times);
    sst_attribute_times(prim, "faceVertexCounts", &times);
    sst_attribute_times(prim, "faceVertexIndices", &times);
    for (size_t i = 0; i < times.count; i++) {
        sst_arena mark = checker->arena;
        bool sound = is_sound(mesh_at(checker, prim, times.items[i]));
        sst_arena_rewind(&checker->arena, mark);
        if (!sound) {
            sst_fault(checker, prim, NULL, "the topology is empty or invalid at time code %g",
                      times.items[i]);
            break;
        }
    }
    free(times.items);
}

static void at_origin(sst_checker *checker, const sst_prim *root)
{
    (void)root;
    const sst_prim *top = sst_check_default_prim(checker);
    sst_affine it = top ? sst_check_world(checker, top) : (sst_affine){.linear = SST_UNIT_MATRIX};
    const sst_vec3 misses[] = {it.translation, sst_sub(it.linear.x, sst_axis(0)),
                               sst_sub(it.linear.y, sst_axis(1)),
                               sst_sub(it.linear.z, sst_axis(2))};
    for (size_t i = 0; i < SST_COUNT(misses); i++) {
        if (sst_largest(sst_abs(misses[i])) > 1e-4) {
            sst_fault(checker, top, "xformOpOrder",
                      "the default prim's transform is not the identity");
            return;
        }
    }
}

static const char *normals_name(const sst_prim *prim)
{
    return sst_prim_has_value(prim, "primvars:normals") ? "primvars:normals"
           : sst_prim_has_value(prim, "normals")        ? "normals"
                                                        : NULL;
}

static void normals_or_subdivision(sst_checker *checker, const sst_prim *prim)
{
    bool subdivided = !sst_equal(sst_check_text(checker, prim, "subdivisionScheme"), "none");
    if (subdivided == (normals_name(prim) != NULL)) {
        sst_fault(checker, prim, NULL, "the mesh has %s",
                  subdivided ? "both normals and subdivision" : "neither normals nor subdivision");
    }
}

typedef struct {
    sst_check_numbers values;
    sst_ints indices;
    const char *name, *interpolation;
    enum { CONSTANT, BY_FACE, BY_SLOT, BY_POINT } by;
    bool fit;
} normals;

static normals normals_of(sst_checker *checker, const sst_prim *prim, mesh of)
{
    normals it = {.name = normals_name(prim)};
    if (!it.name) {
        return it;
    }

    it.values = sst_check_reals(checker, prim, it.name);
    it.indices = sst_check_ints(checker, prim, SST_SAY(checker, "%s:indices", it.name));
    const char *stated =
        sst_value_text(sst_prim_metadata(prim, it.name, "interpolation", &checker->arena));
    it.interpolation = stated ? stated : sst_equal(it.name, "normals") ? "vertex" : "constant";
    it.by = sst_equal(it.interpolation, "constant")      ? CONSTANT
            : sst_equal(it.interpolation, "uniform")     ? BY_FACE
            : sst_equal(it.interpolation, "faceVarying") ? BY_SLOT
                                                         : BY_POINT;
    size_t wanted = (size_t[]){1, of.counts.count, of.indices.count, of.points.count}[it.by];
    it.fit = (it.indices.count ? it.indices.count : it.values.count / 3) == wanted;
    for (size_t i = 0; i < it.indices.count; i++) {
        it.fit &= (size_t)it.indices.items[i] < it.values.count / 3;
    }
    return it;
}

static sst_vec3 vector_at(const double *numbers, size_t index)
{
    return (sst_vec3){numbers[3 * index], numbers[3 * index + 1], numbers[3 * index + 2]};
}

static void valid_normals(sst_checker *checker, const sst_prim *prim)
{
    normals it = normals_of(checker, prim, mesh_at(checker, prim, checker->units.start));
    bool finite = true;
    for (size_t i = 0; i < it.values.count; i++) {
        finite &= isfinite(it.values.items[i]) != 0;
    }
    if (it.name && !(it.fit && finite)) {
        sst_fault(checker, prim, it.name, "the normals %s",
                  finite ? SST_SAY(checker, "do not fit %s interpolation", it.interpolation)
                         : "are not all finite");
    }
}

static void unit_normals(sst_checker *checker, const sst_prim *prim)
{
    const char *name = normals_name(prim);
    sst_check_numbers values = name ? sst_check_reals(checker, prim, name) : (sst_check_numbers){0};
    for (size_t i = 0; i < values.count / 3; i++) {
        if (fabs(sst_length(vector_at(values.items, i)) - 1) > 1e-3) {
            sst_fault(checker, prim, name, "normal %zu is not of unit length", i);
            return;
        }
    }
}

static void winding(sst_checker *checker, const sst_prim *prim)
{
    mesh of = mesh_at(checker, prim, checker->units.start);
    normals it = normals_of(checker, prim, of);
    if (!it.fit || !is_sound(of)) {
        return;
    }

    const double *points = sst_check_reals(checker, prim, "points").items;
    double agreement = 0;
    for (size_t face = 0, first = 0; face < of.counts.count;
         first += (size_t)of.counts.items[face++]) {
        size_t count = (size_t)of.counts.items[face];
        sst_vec3 area = {0};
        sst_vec3 stated = {0};
        for (size_t slot = first; slot < first + count; slot++) {
            size_t point = (size_t)of.indices.items[slot];
            size_t next = (size_t)of.indices.items[first + (slot + 1 - first) % count];
            size_t element = it.by == CONSTANT  ? 0
                             : it.by == BY_FACE ? face
                             : it.by == BY_SLOT ? slot
                                                : point;
            area = sst_add(area, sst_cross(vector_at(points, point), vector_at(points, next)));
            stated = sst_add(
                stated, vector_at(it.values.items,
                                  it.indices.count ? (size_t)it.indices.items[element] : element));
        }
        agreement += count ? sst_dot(area, stated) / (double)count : 0;
    }

    if (sst_equal(sst_check_text(checker, prim, "orientation"), "leftHanded") ? agreement > 0
                                                                              : agreement < 0) {
        sst_fault(checker, prim, it.name, "the normals point against the winding of the faces");
    }
}

static const sst_check_rule rules[] = {
    {{"simready/UN.006", SST_ERROR,
      "`simstage convert --layout isaac-prop` turns an asset to Z up."},
     "Y up.",
     .judge = z_up,
     .scope = SST_ON_STAGE},
    {{"simready/UN.007", SST_ERROR, "`simstage convert --layout isaac-prop` converts to metres."},
     "Units other than metres.",
     .judge = metres,
     .scope = SST_ON_STAGE},
    {{"simready/HI.001", SST_ERROR, "Move it under the default prim."},
     "More than one root prim.",
     .judge = one_root,
     .scope = SST_ON_STAGE},
    {{"simready/HI.003", SST_ERROR, "Make it an Xform."},
     "A root that cannot be moved.",
     .judge = movable_root,
     .scope = SST_ON_STAGE},
    {{"simready/HI.004", SST_ERROR, "Name the root prim in defaultPrim."},
     "No default prim.",
     .judge = has_default,
     .scope = SST_ON_STAGE},
    {{"simready/VG.MESH.001", SST_ERROR, "Model the asset with meshes."},
     "An asset with no mesh.",
     .judge = has_mesh,
     .scope = SST_ON_STAGE},
    {{"simready/VG.MESH.001-shape", SST_WARNING, "Tessellate it."},
     "Geometry other than meshes.",
     .judge = other_shape,
     .schema = "Gprim"},
    {{"simready/VG.002", SST_ERROR, "Author float3[] extent, the least and greatest corner."},
     "A shape with no extent.",
     .judge = extent,
     .schema = "Boundable"},
    {{"simready/VG.008", SST_ERROR, "Remove one, or give the collider the purpose \"guide\"."},
     "Two visible meshes in one place.",
     .judge = coincident,
     .schema = "Mesh"},
    {{"simready/VG.014", SST_ERROR,
      "Make the counts add up to the indices, and those name points."},
     "Empty or invalid topology, at any sample.",
     .judge = topology,
     .schema = "Mesh",
     .costly = true},
    {{"simready/VG.025", SST_ERROR, "Move the transform to a child."},
     "A default prim that is moved, turned or scaled.",
     .judge = at_origin,
     .scope = SST_ON_STAGE},
    {{"simready/VG.027", SST_ERROR,
      "Author normals with subdivisionScheme = \"none\", or subdivide with no normals."},
     "A mesh with both normals and subdivision, or neither.",
     .judge = normals_or_subdivision,
     .schema = "Mesh"},
    {{"simready/VG.028", SST_ERROR, "Compute the normals again."},
     "Normals that are not finite, or of the wrong number.",
     .judge = valid_normals,
     .schema = "Mesh",
     .costly = true},
    {{"simready/VG.028-length", SST_WARNING, "Normalise them."},
     "Normals that are not of unit length.",
     .judge = unit_normals,
     .schema = "Mesh",
     .costly = true},
    {{"simready/VG.029", SST_ERROR, "Flip the normals, or correct orientation."},
     "Normals against the winding.",
     .judge = winding,
     .schema = "Mesh",
     .costly = true}};

const sst_rule_table sst_simready_rules =
    SST_RULE_TABLE("SimReady: the minimal asset", SST_PROFILE_PROP | SST_PROFILE_ROBOT, rules);
