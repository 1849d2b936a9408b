// SimReady's minimal feature: units, hierarchy and visible geometry.
#include "tools/check/checker.h"

static void check_z_up(sst_checker *checker, const sst_prim *root)
{
    if (sst_check_up_axis(checker) != 'Z') {
        sst_fault_at(checker, sst_layer_metadata_at(root->stage->root_layer, "upAxis"), NULL,
                     "upAxis must be \"Z\"");
    }
}

static void check_metres(sst_checker *checker, const sst_prim *root)
{
    if (checker->units.metres != 1) {
        sst_fault_at(checker, sst_layer_metadata_at(root->stage->root_layer, "metersPerUnit"), NULL,
                     "metersPerUnit must be 1");
    }
}

// Applications keep their render settings in /Render.
static void check_one_root(sst_checker *checker, const sst_prim *root)
{
    const sst_prim *top = sst_check_default_prim(checker);
    for (const sst_prim *child = root->first_child; child; child = child->next) {
        if (!top && child->in_scene) {
            top = child; // With no default prim, the first root prim stands for it.
        }
        if (child->in_scene && child != top && !sst_equal(child->path->name, "Render")) {
            sst_fault(checker, child, NULL, "this is a second root prim");
        }
    }
}

static void check_movable_root(sst_checker *checker, const sst_prim *root)
{
    (void)root;
    const sst_prim *top = sst_check_default_prim(checker);
    if (top && !sst_prim_is(top, "Xformable")) {
        sst_fault(checker, top, NULL, "the root prim is not Xformable");
    }
}

static void check_has_default(sst_checker *checker, const sst_prim *root)
{
    if (!sst_check_default_prim(checker)) {
        sst_fault(checker, root, NULL, "there is no default prim");
    }
}

static void check_has_mesh(sst_checker *checker, const sst_prim *root)
{
    if (!sst_prim_below(root, "Mesh")) {
        sst_fault(checker, root, NULL, "the asset has no Mesh");
    }
}

static void check_other_shape(sst_checker *checker, const sst_prim *prim)
{
    if (!sst_prim_is(prim, "Mesh")) {
        sst_fault(checker, prim, NULL, "a %s is not a Mesh", prim->type_name);
    }
}

static void check_extent(sst_checker *checker, const sst_prim *prim)
{
    if (sst_check_count(checker, prim, "extent") != 2 && !sst_prim_has_api(prim, "LightAPI")) {
        sst_fault(checker, prim, NULL, "there is no extent");
    }
}

// Meshes coincide where their points, indices and world transforms hash alike.
static void check_coincident_meshes(sst_checker *checker, const sst_prim *prim)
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
} mesh_topology;

static mesh_topology mesh_at(sst_checker *checker, const sst_prim *prim, double time)
{
    return (mesh_topology){
        sst_value_ints(sst_prim_value(prim, "faceVertexCounts", time, &checker->arena)),
        sst_value_ints(sst_prim_value(prim, "faceVertexIndices", time, &checker->arena)),
        sst_prim_value(prim, "points", time, &checker->arena)};
}

static bool is_sound(mesh_topology mesh)
{
    size_t sum = 0;
    bool sound =
        mesh.counts.count && sst_value_real_count(mesh.points) == 3 * (size_t)mesh.points.count;
    for (size_t i = 0; i < mesh.counts.count; i++) {
        sound &= mesh.counts.items[i] >= 0;
        sum += (size_t)mesh.counts.items[i];
    }
    for (size_t i = 0; i < mesh.indices.count; i++) {
        sound &= (uint32_t)mesh.indices.items[i] < mesh.points.count;
    }
    return sound && sum == mesh.indices.count;
}

static void check_topology(sst_checker *checker, const sst_prim *prim)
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

static void check_at_origin(sst_checker *checker, const sst_prim *root)
{
    (void)root;
    const sst_prim *top = sst_check_default_prim(checker);
    if (!top) {
        return;
    }

    sst_affine world = sst_check_world(checker, top);
    const sst_vec3 misses[] = {world.translation, sst_sub(world.linear.x, sst_axis(0)),
                               sst_sub(world.linear.y, sst_axis(1)),
                               sst_sub(world.linear.z, sst_axis(2))};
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
    if (sst_prim_has_value(prim, "primvars:normals")) {
        return "primvars:normals";
    }
    return sst_prim_has_value(prim, "normals") ? "normals" : NULL;
}

static void check_normals_or_subdivision(sst_checker *checker, const sst_prim *prim)
{
    bool subdivided = !sst_equal(sst_check_text(checker, prim, "subdivisionScheme"), "none");
    if (subdivided == (normals_name(prim) != NULL)) {
        sst_fault(checker, prim, NULL, "the mesh has %s",
                  subdivided ? "both normals and subdivision" : "neither normals nor subdivision");
    }
}

// What each normal belongs to.
typedef enum { BY_MESH, BY_FACE, BY_CORNER, BY_POINT } normal_rate;

typedef struct {
    sst_check_numbers values;
    sst_ints indices;
    const char *name, *interpolation; // NULL where the mesh has no normals.
    normal_rate rate;
    bool fit; // There are as many as the interpolation needs, and each index is in range.
} mesh_normals;

static const char *interpolation_of(sst_checker *checker, const sst_prim *prim, const char *name)
{
    const char *stated =
        sst_value_text(sst_prim_metadata(prim, name, "interpolation", &checker->arena));
    if (stated) {
        return stated;
    }
    return sst_equal(name, "normals") ? "vertex" : "constant";
}

static normal_rate rate_of(const char *interpolation)
{
    if (sst_equal(interpolation, "constant")) {
        return BY_MESH;
    }
    if (sst_equal(interpolation, "uniform")) {
        return BY_FACE;
    }
    return sst_equal(interpolation, "faceVarying") ? BY_CORNER : BY_POINT;
}

static mesh_normals normals_of(sst_checker *checker, const sst_prim *prim, mesh_topology mesh)
{
    mesh_normals normals = {.name = normals_name(prim)};
    if (!normals.name) {
        return normals;
    }

    normals.values = sst_check_reals(checker, prim, normals.name);
    normals.indices = sst_check_ints(checker, prim, SST_SAY(checker, "%s:indices", normals.name));
    normals.interpolation = interpolation_of(checker, prim, normals.name);
    normals.rate = rate_of(normals.interpolation);

    const size_t needed[] = {[BY_MESH] = 1,
                             [BY_FACE] = mesh.counts.count,
                             [BY_CORNER] = mesh.indices.count,
                             [BY_POINT] = mesh.points.count};
    size_t count = normals.indices.count ? normals.indices.count : normals.values.count / 3;
    normals.fit = count == needed[normals.rate];
    for (size_t i = 0; i < normals.indices.count; i++) {
        normals.fit &= (size_t)normals.indices.items[i] < normals.values.count / 3;
    }
    return normals;
}

static sst_vec3 normal_at(const mesh_normals *normals, size_t face, size_t corner, size_t point)
{
    const size_t elements[] = {
        [BY_MESH] = 0, [BY_FACE] = face, [BY_CORNER] = corner, [BY_POINT] = point};
    size_t element = elements[normals->rate];
    if (normals->indices.count) {
        element = (size_t)normals->indices.items[element];
    }
    return sst_check_vector_at(normals->values, element);
}

static void check_valid_normals(sst_checker *checker, const sst_prim *prim)
{
    mesh_normals normals = normals_of(checker, prim, mesh_at(checker, prim, checker->units.start));
    bool finite = true;
    for (size_t i = 0; i < normals.values.count; i++) {
        finite &= isfinite(normals.values.items[i]) != 0;
    }

    if (normals.name && !(normals.fit && finite)) {
        sst_fault(checker, prim, normals.name, "the normals %s",
                  finite ? SST_SAY(checker, "do not fit %s interpolation", normals.interpolation)
                         : "are not all finite");
    }
}

static void check_unit_normals(sst_checker *checker, const sst_prim *prim)
{
    const char *name = normals_name(prim);
    if (!name) {
        return;
    }

    sst_check_numbers values = sst_check_reals(checker, prim, name);
    for (size_t i = 0; i < values.count / 3; i++) {
        if (fabs(sst_length(sst_check_vector_at(values, i)) - 1) > 1e-3) {
            sst_fault(checker, prim, name, "normal %zu is not of unit length", i);
            return;
        }
    }
}

static void check_winding(sst_checker *checker, const sst_prim *prim)
{
    mesh_topology mesh = mesh_at(checker, prim, checker->units.start);
    mesh_normals normals = normals_of(checker, prim, mesh);
    if (!normals.fit || !is_sound(mesh)) {
        return;
    }

    // Sum over the faces the mean normal, dotted with twice the vector area, sum(p_i x p_i+1).
    sst_check_numbers points = sst_check_reals(checker, prim, "points");
    double agreement = 0;
    size_t first = 0;
    for (size_t face = 0; face < mesh.counts.count; face++) {
        size_t count = (size_t)mesh.counts.items[face];
        sst_vec3 area = {0};
        sst_vec3 stated = {0};
        for (size_t corner = first; corner < first + count; corner++) {
            size_t point = (size_t)mesh.indices.items[corner];
            size_t next = (size_t)mesh.indices.items[first + (corner + 1 - first) % count];
            area = sst_add(area, sst_cross(sst_check_vector_at(points, point),
                                           sst_check_vector_at(points, next)));
            stated = sst_add(stated, normal_at(&normals, face, corner, point));
        }
        agreement += count ? sst_dot(area, stated) / (double)count : 0;
        first += count;
    }

    if (sst_equal(sst_check_text(checker, prim, "orientation"), "leftHanded")) {
        agreement = -agreement;
    }
    if (agreement < 0) {
        sst_fault(checker, prim, normals.name,
                  "the normals point against the winding of the faces");
    }
}

static const sst_check_rule rules[] = {
    {{"simready/UN.006", SST_ERROR,
      "`simstage convert --layout isaac-prop` turns an asset to Z up."},
     "Y up.",
     .check = check_z_up,
     .scope = SST_ON_STAGE},
    {{"simready/UN.007", SST_ERROR, "`simstage convert --layout isaac-prop` converts to metres."},
     "Units other than metres.",
     .check = check_metres,
     .scope = SST_ON_STAGE},
    {{"simready/HI.001", SST_ERROR, "Move it under the default prim."},
     "More than one root prim.",
     .check = check_one_root,
     .scope = SST_ON_STAGE},
    {{"simready/HI.003", SST_ERROR, "Make it an Xform."},
     "A root that cannot be moved.",
     .check = check_movable_root,
     .scope = SST_ON_STAGE},
    {{"simready/HI.004", SST_ERROR, "Name the root prim in defaultPrim."},
     "No default prim.",
     .check = check_has_default,
     .scope = SST_ON_STAGE},
    {{"simready/VG.MESH.001", SST_ERROR, "Model the asset with meshes."},
     "An asset with no mesh.",
     .check = check_has_mesh,
     .scope = SST_ON_STAGE},
    {{"simready/VG.MESH.001-shape", SST_WARNING, "Tessellate it."},
     "Geometry other than meshes.",
     .check = check_other_shape,
     .schema = "Gprim"},
    {{"simready/VG.002", SST_ERROR, "Author float3[] extent, the least and greatest corner."},
     "A shape with no extent.",
     .check = check_extent,
     .schema = "Boundable"},
    {{"simready/VG.008", SST_ERROR, "Remove one, or give the collider the purpose \"guide\"."},
     "Two visible meshes in one place.",
     .check = check_coincident_meshes,
     .schema = "Mesh"},
    {{"simready/VG.014", SST_ERROR,
      "Make the counts add up to the indices, and those name points."},
     "Empty or invalid topology, at any sample.",
     .check = check_topology,
     .schema = "Mesh",
     .costly = true},
    {{"simready/VG.025", SST_ERROR, "Move the transform to a child."},
     "A default prim that is moved, turned or scaled.",
     .check = check_at_origin,
     .scope = SST_ON_STAGE},
    {{"simready/VG.027", SST_ERROR,
      "Author normals with subdivisionScheme = \"none\", or subdivide with no normals."},
     "A mesh with both normals and subdivision, or neither.",
     .check = check_normals_or_subdivision,
     .schema = "Mesh"},
    {{"simready/VG.028", SST_ERROR, "Compute the normals again."},
     "Normals that are not finite, or of the wrong number.",
     .check = check_valid_normals,
     .schema = "Mesh",
     .costly = true},
    {{"simready/VG.028-length", SST_WARNING, "Normalise them."},
     "Normals that are not of unit length.",
     .check = check_unit_normals,
     .schema = "Mesh",
     .costly = true},
    {{"simready/VG.029", SST_ERROR, "Flip the normals, or correct orientation."},
     "Normals against the winding.",
     .check = check_winding,
     .schema = "Mesh",
     .costly = true}};

const sst_rule_table sst_simready_rules =
    SST_RULE_TABLE("SimReady: the minimal asset", SST_PROFILE_PROP | SST_PROFILE_ROBOT, rules);
