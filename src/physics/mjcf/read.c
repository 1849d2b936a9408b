// From MJCF to a description: the order of the passes, and what is said of the model as a whole.
#include "physics/mjcf/read.h"

#include "physics/mjcf/reader.h"

bool sst_mjcf_has(const sst_mjcf_reader *reader, mjtDisableBit feature)
{
    int constraints = mjDSBL_EQUALITY | mjDSBL_FRICTIONLOSS | mjDSBL_LIMIT | mjDSBL_CONTACT;
    int flags = (int)feature | ((int)feature & constraints ? mjDSBL_CONSTRAINT : 0);
    return !(reader->model->opt.disableflags & flags);
}

const char *sst_mjcf_name_of(const mjModel *model, mjtObj kind, int index)
{
    const int *const offsets[mjNOBJECT] = {
        [mjOBJ_BODY] = model->name_bodyadr,        [mjOBJ_JOINT] = model->name_jntadr,
        [mjOBJ_GEOM] = model->name_geomadr,        [mjOBJ_SITE] = model->name_siteadr,
        [mjOBJ_CAMERA] = model->name_camadr,       [mjOBJ_LIGHT] = model->name_lightadr,
        [mjOBJ_FLEX] = model->name_flexadr,        [mjOBJ_MESH] = model->name_meshadr,
        [mjOBJ_SKIN] = model->name_skinadr,        [mjOBJ_HFIELD] = model->name_hfieldadr,
        [mjOBJ_TEXTURE] = model->name_texadr,      [mjOBJ_MATERIAL] = model->name_matadr,
        [mjOBJ_PAIR] = model->name_pairadr,        [mjOBJ_EQUALITY] = model->name_eqadr,
        [mjOBJ_TENDON] = model->name_tendonadr,    [mjOBJ_KEY] = model->name_keyadr,
        [mjOBJ_ACTUATOR] = model->name_actuatoradr};
    return offsets[kind] ? model->names + offsets[kind][index] : "";
}

static sst_location place_of(const sst_mjcf_reader *reader, mjtObj kind, int index)
{
    const sst_location *place = sst_map_get(&reader->places, kind, (uint64_t)index).constant;
    return place ? *place : (sst_location){reader->import->source, 0};
}

sst_label sst_mjcf_label(sst_mjcf_reader *reader, mjtObj kind, int index, const char *otherwise)
{
    const char *name = sst_mjcf_name_of(reader->model, kind, index);
    return sst_import_label(reader->import, *name ? name : otherwise,
                            place_of(reader, kind, index));
}

void sst_mjcf_report(sst_mjcf_reader *reader, const sst_rule *rule, mjtObj kind, int index,
                     const char *format, ...)
{
    const char *name = sst_mjcf_name_of(reader->model, kind, index);
    sst_location place = place_of(reader, kind, index);

    // MuJoCo keeps no line for a flex that a <flexcomp> makes.
    if (kind == mjOBJ_FLEX && !place.offset) {
        sst_location named =
            sst_mjcf_find(&reader->text, sst_arena_format(reader->arena, "\"%s\"", name));
        place = named.source ? named : place;
    }

    va_list arguments;
    va_start(arguments, format);
    sst_vreport(reader->import->findings, rule, place, *name ? name : NULL, format, arguments);
    va_end(arguments);
}

// ---- What a description has no place for ----

static void report_at(sst_mjcf_reader *reader, const sst_rule *rule, const char *words,
                      const char *message)
{
    sst_location where = sst_mjcf_find(&reader->text, words);
    sst_report(reader->import->findings, rule,
               where.source ? where : (sst_location){reader->import->source, 0}, NULL, "%s",
               message);
}

// What sets a constraint of MuJoCo's apart from a hard one, or NULL. A solref is a time constant
// and a damping ratio, or else a stiffness and a damping, negated. Its default is 0.02 s and 1.
static const char *softness_of(const mjtNum *references, const mjtNum *impedances, int index)
{
    const mjtNum *solref = SST_MJCF_ROW(references, mjNREF, index);
    double period = solref[0] > 0 ? solref[0] * solref[1] : 1 / sqrt(-solref[0]);
    double ratio = solref[0] > 0 ? solref[1] : -solref[1] * period / 2;
    if (ratio < 0.7) {
        return "rebound";
    }
    return period > 0.05 || SST_MJCF_ROW(impedances, mjNIMP, index)[1] < 0.5 ? "yield" : NULL;
}

// Most models tune their constraints a little. Only the first that is far from hard is a warning.
static void report_softness(sst_mjcf_reader *reader)
{
    const mjModel *model = reader->model;
    const struct {
        mjtObj kind;
        const char *what;
        mjtSize count;
        const mjtBool *acts;
        const mjtNum *references, *impedances;
    } kinds[] = {
        {mjOBJ_GEOM, "contacts", model->ngeom, reader->collides, model->geom_solref,
         model->geom_solimp},
        {mjOBJ_PAIR, "contacts", model->npair, NULL, model->pair_solref, model->pair_solimp},
        {mjOBJ_JOINT, "limits", model->njnt, model->jnt_limited, model->jnt_solref,
         model->jnt_solimp},
        {mjOBJ_TENDON, "limits", model->ntendon, model->tendon_limited, model->tendon_solref_lim,
         model->tendon_solimp_lim},
        {mjOBJ_EQUALITY, "equality", model->neq, model->eq_active0, model->eq_solref,
         model->eq_solimp}};

    for (size_t k = 0; k < SST_COUNT(kinds); k++) {
        for (int i = 0; i < kinds[k].count; i++) {
            const char *softness = softness_of(kinds[k].references, kinds[k].impedances, i);
            if (softness && (!kinds[k].acts || kinds[k].acts[i])) {
                sst_mjcf_report(reader, &sst_rule_mjcf_unsupported, kinds[k].kind, i,
                                "solref and solimp let the %s %s, but constraints are hard here",
                                kinds[k].what, softness);
                break;
            }
        }
    }
}

static void report_not_simulated(sst_mjcf_reader *reader)
{
    const mjModel *model = reader->model;
    const sst_rule *rule = &sst_rule_mjcf_unsupported;
    if (model->opt.density > 0 || model->opt.viscosity > 0) {
        report_at(reader, rule, "<option",
                  "the fluid is not simulated: its density, viscosity and wind give no force");
    }
    if (model->opt.enableflags & mjENBL_OVERRIDE) {
        report_at(reader, rule, "override", "the contacts keep their own friction and margin");
    }
    if (model->flg_adhesion) {
        report_at(reader, rule, "adhesion", "the adhesion of contacts is not simulated");
    }

    for (int i = 0; i < model->nflex; i++) {
        sst_mjcf_report(reader, rule, mjOBJ_FLEX, i,
                        "the flex is not simulated: nothing holds its bodies together");
    }
}

static void report_left_out(sst_mjcf_reader *reader)
{
    const mjModel *model = reader->model;
    const sst_rule *rule = &sst_rule_mjcf_left_out;
    if (model->nsensor) {
        report_at(reader, rule, "<sensor", "the sensors are left out");
    }
    if (model->nskin) {
        report_at(reader, rule, "<skin", "the skins are left out");
    }
    if (model->nnumeric + model->ntext + model->ntuple) {
        report_at(reader, rule, "<custom", "the custom data is left out");
    }
    for (int i = 0; i < model->ntex; i++) {
        if (model->tex_type[i] == mjTEXTURE_SKYBOX) {
            report_at(reader, rule, "skybox", "the skybox is left out");
        }
    }

    if (sst_mjcf_find(&reader->text, "solref").source) {
        report_at(reader, rule, "solref", "solref and solimp are left out: constraints are hard");
    } else if (sst_mjcf_find(&reader->text, "solimp").source) {
        report_at(reader, rule, "solimp", "solimp is left out: constraints are hard");
    }
    if (sst_mjcf_find(&reader->text, "timestep").source) {
        report_at(reader, rule, "timestep", "the time step and the solver's settings are left out");
    }
}

// ---- The passes ----

static void read_sites(sst_mjcf_reader *reader)
{
    const mjModel *model = reader->model;
    reader->sites = SST_NEW(reader->arena, int, (size_t)model->nsite);
    for (int i = 0; i < model->nsite; i++) {
        sst_site site = {.label = sst_mjcf_label(reader, mjOBJ_SITE, i, "site"),
                         .pose = sst_mjcf_pose(model->site_pos, model->site_quat, i)};
        site.body = sst_mjcf_attach(reader, model->site_bodyid[i], &site.pose);
        reader->sites[i] = sst_physics_add_site(reader->physics, &site);
    }
}

// The description refuses an item with a number that is not finite, and later passes need them all.
static bool read_model(sst_mjcf_reader *reader)
{
    static void (*const passes[])(sst_mjcf_reader *) = {sst_mjcf_read_bases,
                                                        sst_mjcf_read_bodies,
                                                        sst_mjcf_read_geoms,
                                                        sst_mjcf_read_filters,
                                                        read_sites,
                                                        sst_mjcf_read_tendons,
                                                        sst_mjcf_read_equalities,
                                                        sst_mjcf_read_actuators,
                                                        sst_mjcf_read_keys,
                                                        sst_mjcf_read_optics,
                                                        report_not_simulated,
                                                        report_softness,
                                                        report_left_out};

    // The first name is the model's, and MuJoCo has one for a model that states none.
    const mjModel *model = reader->model;
    const char *name = model->names;
    if (!*name || sst_equal(name, "MuJoCo Model")) {
        name = sst_file_name(reader->import->path);
        name = sst_arena_text(reader->arena, name, strcspn(name, "."));
    }
    sst_physics_set_name(reader->physics, name);

    bool falls = sst_mjcf_has(reader, mjDSBL_GRAVITY);
    sst_physics_set_gravity(reader->physics,
                            falls ? sst_mjcf_vector(model->opt.gravity, 0) : (sst_vec3){0, 0, 0});

    const sst_findings *findings = reader->import->findings;
    size_t errors = findings->errors;
    for (size_t i = 0; i < SST_COUNT(passes) && findings->errors == errors; i++) {
        passes[i](reader);
    }
    return findings->errors == errors;
}

bool sst_read_mjcf(sst_import *import)
{
    sst_mujoco mujoco;
    if (!sst_mujoco_open(&mujoco, import->findings)) {
        return false;
    }

    sst_mjcf_reader reader = {
        .import = import, .physics = import->physics, .arena = &import->arena};
    mjModel *model = sst_mjcf_compile(&reader, &mujoco);
    reader.model = model;
    bool usable = model && read_model(&reader);

    if (model) {
        mujoco.mj_deleteModel(model);
    }
    sst_map_free(&reader.places);
    free(reader.text.files.items);
    free(reader.text.joined.items);
    free(reader.text.lines.items);
    return usable;
}
