// Bindings of materials and of skeletons.
#include "geometry/rules.h"
#include "tools/check/checker.h"

// Whether the current property is the prim's first with a prefix, which it must have itself.
static bool is_first_of(const sst_checker *checker, const char *prefix)
{
    size_t i = 0;
    while (!sst_starts_with(checker->properties.items[i], prefix)) {
        i++;
        SST_ASSERT(i < checker->properties.count);
    }
    return checker->properties.items[i] == checker->property;
}

static void check_material_binding_api(sst_checker *checker, const sst_prim *prim)
{
    if (!sst_prim_has_api(prim, "MaterialBindingAPI") && is_first_of(checker, "material:binding")) {
        sst_fault(checker, prim, checker->property,
                  "the prim binds a material, and has no MaterialBindingAPI");
        sst_offer(checker, prim, checker->property, SST_CURE_APPLY_SCHEMA, "MaterialBindingAPI");
    }
}

static void check_material_binding_kind(sst_checker *checker, const sst_prim *prim)
{
    if (checker->spec->kind != SST_SPEC_RELATIONSHIP) {
        sst_fault(checker, prim, checker->property, "%s is an attribute, so it binds nothing",
                  checker->property);
    }
}

static sst_paths bound_paths(sst_checker *checker, const sst_prim *prim)
{
    return checker->spec->kind == SST_SPEC_RELATIONSHIP
               ? sst_check_targets(checker, prim, checker->property)
               : (sst_paths){0};
}

static void check_bound_material(sst_checker *checker, const sst_prim *prim)
{
    const char *name = checker->property;
    sst_paths targets = bound_paths(checker, prim);
    if (targets.count > 1 && !sst_starts_with(name, "material:binding:collection:")) {
        sst_fault(checker, prim, name, "%s has %zu targets, and takes one", name, targets.count);
    }

    for (size_t i = 0; i < targets.count; i++) {
        const sst_path *path = targets.items[i];
        const sst_prim *material = sst_check_prim_at(checker, path);
        if (path->kind == SST_PATH_PRIM && !sst_fault_if_absent(checker, prim, name, path) &&
            material && !sst_prim_is(material, "Material")) {
            sst_fault(checker, prim, name, "<%s> is not a Material",
                      sst_check_as_authored(checker, prim, name, path));
        }
    }
}

static void check_empty_binding(sst_checker *checker, const sst_prim *prim)
{
    if (checker->spec->kind == SST_SPEC_RELATIONSHIP && !bound_paths(checker, prim).count) {
        sst_fault(checker, prim, checker->property, "%s has no target, which usdchecker refuses",
                  checker->property);
    }
}

static void check_collection_binding(sst_checker *checker, const sst_prim *prim)
{
    const char *name = checker->property;
    sst_paths targets = bound_paths(checker, prim);
    if (!targets.count) {
        return;
    }

    // A collection is a property, and a material is a prim. They may come in either order.
    bool material_first = targets.items[0]->kind == SST_PATH_PRIM;
    if (targets.count != 2 || material_first == (targets.items[1]->kind == SST_PATH_PRIM)) {
        sst_fault(checker, prim, name, "%s needs two targets: a collection and a material", name);
        return;
    }

    const sst_path *path = targets.items[material_first ? 1 : 0];
    const sst_prim *owner = sst_check_prim_at(checker, path);
    if (!owner || !sst_starts_with(path->name, "collection:") ||
        !sst_prim_has_api(
            owner, SST_SAY(checker, "CollectionAPI:%s", path->name + strlen("collection:")))) {
        sst_fault(checker, prim, name, "<%s> is not a collection",
                  sst_check_as_authored(checker, prim, name, path));
    }
}

static void check_physics_material(sst_checker *checker, const sst_prim *prim)
{
    sst_paths targets = bound_paths(checker, prim);
    const sst_prim *material = targets.count ? sst_check_prim_at(checker, targets.items[0]) : NULL;
    if (material && material->in_scene && !sst_prim_has_api(material, "PhysicsMaterialAPI")) {
        sst_fault(checker, prim, checker->property,
                  "<%s> has no PhysicsMaterialAPI, so it gives no friction",
                  sst_check_as_authored(checker, prim, checker->property, material->path));
    }
}

static void check_skel_binding_api(sst_checker *checker, const sst_prim *prim)
{
    const char *name = checker->property;
    if ((sst_starts_with(name, "skel:") || sst_starts_with(name, "primvars:skel:")) &&
        !sst_prim_has_api(prim, "SkelBindingAPI")) {
        sst_fault(checker, prim, NULL, "the prim has skinning properties, and no SkelBindingAPI");
        sst_offer(checker, prim, name, SST_CURE_APPLY_SCHEMA, "SkelBindingAPI");
    }
}

static void check_skel_root(sst_checker *checker, const sst_prim *prim)
{
    if (!sst_prim_is(prim, "SkelRoot") && !sst_prim_above(prim, "SkelRoot")) {
        sst_fault(checker, prim, NULL, "the prim has SkelBindingAPI, and is under no SkelRoot");
    }
}

static const sst_check_rule rules[] = {
    {{"usd/material-binding-api", SST_ERROR,
      "Add \"MaterialBindingAPI\" to the prim's apiSchemas."},
     "A binding without its API schema, which OpenUSD may ignore.",
     .check = check_material_binding_api,
     .scope = SST_ON_PROPERTY,
     .prefix = "material:binding",
     .fixable = true},
    {{"usd/material-binding-kind", SST_ERROR, "Write it as `rel material:binding = </Path>`."},
     "A binding that is not a relationship.",
     .check = check_material_binding_kind,
     .scope = SST_ON_PROPERTY,
     .prefix = "material:binding"},
    {{.severity = SST_ERROR},
     "A binding to what is missing, or is no Material.",
     .check = check_bound_material,
     .scope = SST_ON_PROPERTY,
     .prefix = "material:binding",
     .adopts = &sst_rule_material_binding},
    {{"usd/empty-binding", SST_INFO,
      "Remove it, unless it is there to undo a weaker layer's binding."},
     "A binding of nothing.",
     .check = check_empty_binding,
     .scope = SST_ON_PROPERTY,
     .prefix = "material:binding"},
    {{"usd/collection-binding", SST_ERROR,
      "Target a collection whose CollectionAPI is applied, and a Material."},
     "A collection binding that lacks its collection or its material.",
     .check = check_collection_binding,
     .scope = SST_ON_PROPERTY,
     .prefix = "material:binding:collection:"},
    {{"usd/physics-material", SST_WARNING,
      "Apply PhysicsMaterialAPI to the material, and give it frictions."},
     "A physics binding to a material with no physics.",
     .check = check_physics_material,
     .scope = SST_ON_PROPERTY,
     .prefix = "material:binding:physics"},
    {{"usd/skel-binding-api", SST_ERROR, "Add \"SkelBindingAPI\" to the prim's apiSchemas."},
     "Skinning without its API schema.",
     .check = check_skel_binding_api,
     .scope = SST_ON_PROPERTY,
     .fixable = true},
    {{"usd/skel-root", SST_ERROR, "Make the prim, or one of its ancestors, a SkelRoot."},
     "Skinning outside any SkelRoot, where it is not applied.",
     .check = check_skel_root,
     .schema = "SkelBindingAPI"}};

const sst_rule_table sst_binding_rules = SST_RULE_TABLE("Bindings", 0, rules);
