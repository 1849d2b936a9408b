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

// SIZE_MAX where the prim has no such elements. Pairs of indices are not counted, and give 0.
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

    bool pairs = sst_equal(element, "edge")
                     ? mesh
                     : sst_equal(element, "segment") && sst_prim_is(prim, "BasisCurves");
    return pairs ? 0 : SIZE_MAX;
}

typedef struct {
    const char *element, *type;
    size_t size, covered, listed;
    bool *taken;
} family;

static const char *add_member(sst_checker *checker, family *it, const sst_prim *subset)
{
    if (!sst_equal(sst_check_text(checker, subset, "elementType"), it->element)) {
        return "its subsets have different element types";
    }

    sst_ints indices = sst_check_ints(checker, subset, "indices");
    it->listed += indices.count;
    if (sst_is_one_of(it->element, "edge segment")) {
        return indices.count % 2
                   ? SST_SAY(checker, "%s has an odd number of indices", subset->path->name)
                   : NULL;
    }

    for (size_t i = 0; i < indices.count; i++) {
        int32_t index = indices.items[i];
        if (index < 0 || (size_t)index >= it->size) {
            return SST_SAY(checker, "%s has %s %d, and there are %zu", subset->path->name,
                           it->element, index, it->size);
        }
        if (it->taken[index] && !sst_equal(it->type, "unrestricted")) {
            return SST_SAY(checker, "it is %s, and has %s %d twice", it->type, it->element, index);
        }
        it->covered += !it->taken[index];
        it->taken[index] = true;
    }
    return NULL;
}

static const char *family_fault(sst_checker *checker, const sst_prim *first, const char *name)
{
    family it = {sst_check_text(checker, first, "elementType"),
                 .type = family_type(checker, first->parent, name)};
    it.size = element_count(checker, first->parent, it.element);
    if (it.size == SIZE_MAX) {
        return SST_SAY(checker, "a %s has no elements of type \"%s\"", first->parent->type_name,
                       it.element);
    }

    it.taken = SST_NEW(&checker->arena, bool, it.size + 1);
    for (const sst_prim *subset = first; subset; subset = subset->next) {
        const char *fault =
            is_subset(subset) && sst_check_text(checker, subset, "familyName") == name
                ? add_member(checker, &it, subset)
                : NULL;
        if (fault) {
            return fault;
        }
    }

    if (sst_equal(it.type, "partition") && it.covered < it.size) {
        return SST_SAY(checker, "it is a partition, and leaves out %zu of %zu",
                       it.size - it.covered, it.size);
    }
    return it.listed ? NULL : "its subsets have no indices";
}

static void families(sst_checker *checker, const sst_prim *prim)
{
    sst_map seen = {0};
    for (const sst_prim *it = prim->first_child; it; it = it->next) {
        const char *name = is_subset(it) ? sst_check_text(checker, it, "familyName") : "";
        const char *fault =
            *name && sst_map_add(&seen, SST_KEY(name), 0) ? family_fault(checker, it, name) : NULL;
        if (fault) {
            sst_fault_at(checker, sst_prim_location(it, "indices"), sst_prim_path(prim),
                         "the subset family \"%s\" is invalid: %s", name, fault);
        }
    }
    sst_map_free(&seen);
}

static void subset_parent(sst_checker *checker, const sst_prim *prim)
{
    if (!sst_prim_is(prim->parent, "Imageable")) {
        sst_fault(checker, prim, NULL,
                  "a GeomSubset must be a child of the geometry that it divides");
    }
}

static void binding_family(sst_checker *checker, const sst_prim *prim)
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

static void binding_family_type(sst_checker *checker, const sst_prim *prim)
{
    const sst_prim *it = prim->first_child;
    while (it && !(is_subset(it) &&
                   sst_equal(sst_check_text(checker, it, "familyName"), "materialBind"))) {
        it = it->next;
    }
    if (it && sst_equal(family_type(checker, prim, "materialBind"), "unrestricted")) {
        sst_fault(checker, prim, NULL,
                  "the materialBind family is unrestricted, so a face may get two materials");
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
     .judge = families,
     .schema = "Imageable",
     .costly = true},
    {{"usd/subset-parent", SST_ERROR, "Move it directly under its mesh."},
     "A GeomSubset whose parent is not geometry.",
     .judge = subset_parent,
     .schema = "GeomSubset"},
    {{"usd/subset-family-name", SST_ERROR, "Author uniform token familyName = \"materialBind\"."},
     "A subset that binds a material and is in no family.",
     .judge = binding_family,
     .schema = "GeomSubset",
     .fixable = true},
    {{"usd/subset-family-type", SST_ERROR,
      "On the mesh, set subsetFamily:materialBind:familyType to \"nonOverlapping\" or "
      "\"partition\"."},
     "Material subsets that are allowed to overlap.",
     .judge = binding_family_type,
     .schema = "Imageable",
     .fixable = true}};

const sst_rule_table sst_subset_rules = SST_RULE_TABLE("Subsets", 0, rules);
