// PhysX's mimic, gear, and rack and pinion joints. Each becomes a coupling of two joints,
// x[0] + gearing x[1] + offset = 0.
#include "physics/usd/reader.h"

// The fallback is 1 in the attribute's own unit, such as a degree for each centimetre.
static double take_gearing(sst_physics_reader *reader, const sst_prim *prim, const char *name)
{
    return sst_take_real(reader, prim, name, sst_si_unit(reader->units, prim, name));
}

static void add_coupling(sst_physics_reader *reader, const sst_prim *prim, sst_coupling coupling)
{
    coupling.label = sst_reader_label(reader, prim);
    const char *fault = sst_coupling_fault(&reader->physics->scene, &coupling);
    if (fault) {
        sst_prim_report(prim, NULL, &sst_rule_physics_target, "the coupling is left out: %s",
                        fault);
    } else {
        sst_physics_add_coupling(reader->physics, &coupling);
    }
}

static const char *mimic_name(sst_physics_reader *reader, const char *instance, const char *name)
{
    return sst_arena_format(&reader->arena, "physxMimicJoint:%s:%s", instance, name);
}

static void read_mimic(sst_physics_reader *reader, const sst_prim *prim, const char *instance)
{
    sst_coupling mimic = {0};
    mimic.joints[0] = sst_reader_index(reader, prim, SST_AS_JOINT);
    mimic.joints[1] = sst_take_joint(reader, prim, mimic_name(reader, instance, "referenceJoint"));
    mimic.gearing = take_gearing(reader, prim, mimic_name(reader, instance, "gearing"));
    mimic.offset = sst_take_real(reader, prim, mimic_name(reader, instance, "offset"), 0);

    // A joint that can be coupled has only one axis, so the choice of axis adds nothing.
    sst_take(reader, prim, mimic_name(reader, instance, "referenceJointAxis"));
    sst_take(reader, prim, mimic_name(reader, instance, "dampingRatio"));
    const char *frequency = mimic_name(reader, instance, "naturalFrequency");
    if (sst_take_amount(reader, prim, frequency, 0) > 0) {
        sst_prim_report(prim, frequency, &sst_rule_physics_approximated,
                        "the mimic joint is rigid: its frequency and damping ratio are not used");
    }
    add_coupling(reader, prim, mimic);
}

static void read_gears(sst_physics_reader *reader, const sst_prim *prim, bool rack)
{
    // The two coupled joints already say where the bodies are and how they move.
    for (int side = 0; side < 2; side++) {
        sst_take(reader, prim, sst_joint_ends[side].body);
        sst_take(reader, prim, sst_joint_ends[side].position);
        sst_take(reader, prim, sst_joint_ends[side].rotation);
    }
    sst_take(reader, prim, "physics:excludeFromArticulation");

    sst_coupling gears = {.meshed = true};
    if (rack) {
        // hinge = ratio · prismatic
        gears.joints[0] = sst_take_joint(reader, prim, "physics:hinge");
        gears.joints[1] = sst_take_joint(reader, prim, "physics:prismatic");
        gears.gearing = -take_gearing(reader, prim, "physics:ratio");
    } else {
        // hinge1 = -gearRatio · hinge0
        gears.joints[0] = sst_take_joint(reader, prim, "physics:hinge1");
        gears.joints[1] = sst_take_joint(reader, prim, "physics:hinge0");
        gears.gearing = take_gearing(reader, prim, "physics:gearRatio");
    }

    if (sst_take_flag(reader, prim, "physics:jointEnabled", true)) {
        add_coupling(reader, prim, gears);
    }
}

static void read_couplings_of(sst_physics_reader *reader, const sst_prim *prim)
{
    bool rack = sst_equal(prim->type_name, "PhysxPhysicsRackAndPinionJoint");
    if (reader->departures.gears_are_springs && sst_prim_property(prim, "physxGearJoint:hinge0")) {
        sst_read_spring_gear(reader, prim);
    } else if (rack || sst_equal(prim->type_name, "PhysxPhysicsGearJoint")) {
        read_gears(reader, prim, rack);
    }

    static const char mimic[] = "PhysxMimicJointAPI:";
    sst_names schemas = sst_prim_schemas(prim);
    for (size_t i = 0; i < schemas.count; i++) {
        if (sst_starts_with(schemas.items[i], mimic)) {
            read_mimic(reader, prim, schemas.items[i] + strlen(mimic));
        }
    }
}

void sst_read_couplings(sst_physics_reader *reader)
{
    for (size_t i = 0; i < reader->prims.count; i++) {
        read_couplings_of(reader, reader->prims.items[i]);
    }
}
