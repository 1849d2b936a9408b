// Cables, as the filaire: attributes of a pack describe them.
#include "tools/cable/plausible.h"
#include "tools/check/checker.h"

// In kilograms; 0 where the cable has no physics. The ends are not counted.
static double mass_of_segments(sst_checker *checker, const sst_prim *cable)
{
    const sst_prim *segments = cable->first_child;
    while (segments && !sst_equal(segments->path->name, "Segments")) {
        segments = segments->next;
    }

    double mass = 0;
    for (const sst_prim *segment = segments ? segments->first_child : NULL; segment;
         segment = segment->next) {
        int body = sst_check_body(checker, segment);
        if (body != SST_NONE) {
            mass += checker->now.assembly.masses[body].mass;
        }
    }
    return mass;
}

static void check_mass(sst_checker *checker, const sst_prim *cable)
{
    double wire = sst_check_real(checker, cable, "filaire:coil:wireDiameter", 0);
    double width = wire > 0 ? wire : sst_check_real(checker, cable, "filaire:width", 0);
    double height = wire > 0 ? wire : sst_check_real(checker, cable, "filaire:height", 0);
    if (!(width > 0 && height > 0)) {
        return;
    }

    double stated = sst_check_real(checker, cable, "filaire:linearDensity", NAN);
    const char *fault = sst_linear_density_fault(stated, width, height, &checker->arena);
    if (fault) {
        sst_fault(checker, cable, "filaire:linearDensity", "the cable's density %s", fault);
        return;
    }

    // A coil has more wire than length. Its leads are rounded to whole segments, which the factor
    // of two allows for.
    double length = sst_check_real(checker, cable, "filaire:length", 0) +
                    sst_check_real(checker, cable, "filaire:coil:wireLength", 0) -
                    sst_check_real(checker, cable, "filaire:coil:coiledLength", 0);
    double mass = mass_of_segments(checker, cable);
    double expected = stated * length;
    if (mass > 0 && expected > 0 && (mass > 2 * expected || mass < expected / 2)) {
        sst_fault(checker, cable, NULL,
                  "the cable's links weigh %.3g g, and its density and length make %.3g g",
                  1e3 * mass, 1e3 * expected);
    }
}

static void check_cable(sst_checker *checker, const sst_prim *cable)
{
    if (sst_equal(checker->property, "filaire:linearDensity")) {
        check_mass(checker, cable);
    } else if (sst_equal(checker->property, "filaire:youngsModulus")) {
        double modulus = sst_check_real(checker, cable, checker->property, NAN);
        const char *fault = sst_modulus_fault(modulus, &checker->arena);
        if (fault) {
            sst_fault(checker, cable, checker->property, "the cable's modulus %s", fault);
        }
    }
}

static const sst_check_rule rules[] = {
    {{"cable/implausible", SST_ERROR,
      "Generate it again from a catalog in mm, g/m and MPa. The filaire: attributes are in SI."},
     "A cable that is far lighter, heavier, softer or stiffer than any real one.",
     .check = check_cable,
     .scope = SST_ON_PROPERTY,
     .prefix = "filaire:"}};

const sst_rule_table sst_cable_rules = SST_PHYSICS_TABLE("Cables", 0, rules);
