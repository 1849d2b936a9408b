// GeomSubsets, and their families.
#include "tools/check/checker.h"

static bool is_subset(const sst_prim *prim)
{
    return prim->in_scene && sst_equal(prim->type_name, "GeomSubset");
}

static const char *family_type(sst_checker *checker, const sst_prim *prim, const char *family)
{
    const char *type =
        sst_check_text(checker, prim, SST_SAY(checker, "subsetFamily:%s:familyType", family));
    return *type ? type : "unrestricted";
}

// SIZE_MAX where the prim has no such elements. Edges and segments are given as pairs of indices;
// they are not counted, and give 0.
static size_t element_count(sst_checker *checker, const sst_prim *prim, const char *element)
{
    bool mesh = sst_prim_is(prim, "Mesh");
    bool tetrahedra = sst_prim_is(prim, "TetMesh");
    if (sst_equal(element, "face") && (mesh || tetrahedra)) {
        return sst_check_count(checker, prim,
                               mesh ? "faceVertexCounts" : "surfaceFaceVertexIndices");
    }
    if (sst_equal(element, "point") && mesh) {
        return sst_check_count(checker, prim, "points");
    }
    if (sst_equal(element, "tetrahedron") && tetrahedra) {
        return sst_check_count(checker, prim, "tetVertexIndices");
    }

    if ((sst_equal(element, "edge") && mesh) ||
        (sst_equal(element, "segment") && sst_prim_is(prim, "BasisCurves"))) {
        return 0;
    }
    return SIZE_MAX;
}

// The subsets of one prim that share a familyName.
typedef struct {
    const char *element, *type;
    size_t size;    // How many elements the prim has.
    size_t covered; // How many of them some subset has.
    size_t listed;  // How many indices the subsets have in all.
    bool *taken;    // By element.
} subset_family;

// Returns what is wrong with the family once it has this subset, or NULL.
static const char *add_member(sst_checker *checker, subset_family *family, const sst_prim *subset)
{
    if (!sst_equal(sst_check_text(checker, subset, "elementType"), family->element)) {
        return "its subsets have different element types";
    }

    sst_ints indices = sst_check_ints(checker, subset, "indices");
    family->listed += indices.count;
    if (sst_is_one_of(family->element, "edge segment")) {
        return indices.count % 2
                   ? SST_SAY(checker, "%s has an odd number of indices", subset->path->name)
                   : NULL;
    }

    for (size_t i = 0; i < indices.count; i++) {
        int32_t index = indices.items[i];
        if (index < 0 || (size_t)index >= family->size) {
            return SST_SAY(checker, "%s has %s %d, and there are %zu", subset->path->name,
                           family->element, index, family->size);
        }
        if (family->taken[index] && !sst_equal(family->type, "unrestricted")) {
            return SST_SAY(checker, "it is %s, and has %s %d twice", family->type, family->element,
                           index);
        }
        family->covered += !family->taken[index];
        family->taken[index] = true;
    }
    return NULL;
}

static const char *family_fault(sst_checker *checker, const sst_prim *first, const char *name)
{
    subset_family family = {sst_check_text(checker, first, "elementType"),
                            .type = family_type(checker, first->parent, name)};
    family.size = element_count(checker, first->parent, family.element);
    if (family.size == SIZE_MAX) {
        return SST_SAY(checker, "a %s has no elements of type \"%s\"", first->parent->type_name,
                       family.element);
    }

    family.taken = SST_NEW(&checker->arena, bool, family.size + 1);
    for (const sst_prim *subset = first; subset; subset = subset->next) {
        if (!is_subset(subset) || sst_check_text(checker, subset, "familyName") != name) {
            continue;
        }
        const char *fault = add_member(checker, &family, subset);
        if (fault) {
            return fault;
        }
    }

    if (sst_equal(family.type, "partition") && family.covered < family.size) {
        return SST_SAY(checker, "it is a partition, and leaves out %zu of %zu",
                       family.size - family.covered, family.size);
    }
    return family.listed ? NULL : "its subsets have no indices";
}

static void check_subset_family(sst_checker *checker, const sst_prim *prim)
{
    sst_map seen = {0};
    for (const sst_prim *child = prim->first_child; child; child = child->next) {
        const char *name = is_subset(child) ? sst_check_text(checker, child, "familyName") : "";
        if (!*name || !sst_map_add(&seen, SST_KEY(name), 0)) {
            continue;
        }

        const char *fault = family_fault(checker, child, name);
        if (fault) {
            sst_fault_at(checker, sst_prim_location(child, "indices"), sst_prim_path(prim),
                         "the subset family \"%s\" is invalid: %s", name, fault);
        }
    }
    sst_map_free(&seen);
}

static void check_subset_parent(sst_checker *checker, const sst_prim *prim)
{
    if (!sst_prim_is(prim->parent, "Imageable")) {
        sst_fault(checker, prim, NULL,
                  "a GeomSubset must be a child of the geometry that it divides");
    }
}

static void check_subset_family_name(sst_checker *checker, const sst_prim *prim)
{
    for (size_t i = 0; i < checker->properties.count; i++) {
        if (sst_starts_with(checker->properties.items[i], "material:binding") &&
            !sst_prim_has_value(prim, "familyName")) {
            sst_fault(checker, prim, NULL, "the subset binds a material, and has no familyName");
            sst_offer(checker, prim, checker->properties.items[i], SST_CURE_ADD_AFTER,
                      "uniform token familyName = \"materialBind\"");
            return;
        }
    }
}

static void check_subset_family_type(sst_checker *checker, const sst_prim *prim)
{
    const sst_prim *child = prim->first_child;
    while (child && !(is_subset(child) &&
                      sst_equal(sst_check_text(checker, child, "familyName"), "materialBind"))) {
        child = child->next;
    }

    if (child && sst_equal(family_type(checker, prim, "materialBind"), "unrestricted")) {
        sst_fault(checker, prim, NULL,
                  "the materialBind family is unrestricted, which usdchecker fails, since a face "
                  "may then get two materials");
        if (!sst_prim_property(prim, "subsetFamily:materialBind:familyType")) {
            sst_offer(checker, prim, "faceVertexIndices", SST_CURE_ADD_AFTER,
                      "uniform token subsetFamily:materialBind:familyType = \"nonOverlapping\"");
        }
    }
}

static const sst_check_rule rules[] = {
    {{"usd/subset-family", SST_ERROR,
      "List elements that the geometry has, as the family's type requires."},
     "Subsets that overlap, leave gaps in a partition, or name what is not there.",
     .check = check_subset_family,
     .schema = "Imageable",
     .costly = true},
    {{"usd/subset-parent", SST_ERROR, "Move it directly under its mesh."},
     "A GeomSubset whose parent is not geometry.",
     .check = check_subset_parent,
     .schema = "GeomSubset"},
    {{"usd/subset-family-name", SST_ERROR, "Author uniform token familyName = \"materialBind\"."},
     "A subset that binds a material and is in no family.",
     .check = check_subset_family_name,
     .schema = "GeomSubset",
     .fixable = true},
    {{"usd/subset-family-type", SST_ERROR,
      "On the mesh, set subsetFamily:materialBind:familyType to \"nonOverlapping\" or "
      "\"partition\"."},
     "Material subsets that are allowed to overlap.",
     .check = check_subset_family_type,
     .schema = "Imageable",
     .fixable = true}};

const sst_rule_table sst_subset_rules = SST_RULE_TABLE("Subsets", 0, rules);
