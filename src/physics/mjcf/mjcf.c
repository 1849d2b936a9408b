#include "base/stop.h"
#include "physics/mjcf/plan.h"

// The first of these with which the model is stable is written.
static const struct {
    double timestep;
    bool is_soft;
} attempts[] = {{1e-3, false}, {5e-4, false}, {2e-4, false},
                {1e-4, false}, {1e-3, true},  {1e-4, true}};

// False after an error has been reported. Whatever the result, the run must be ended.
static bool load_part(sst_mjcf *mjcf, int part, sst_mjcf_purpose purpose, sst_mujoco_run *run,
                      sst_progress *progress)
{
    sst_progress_show(progress, "Loading part %d of %d in MuJoCo", part + 1, mjcf->part_count);
    sst_text text = {0};
    sst_mjcf_write_part(mjcf, part, purpose, &text);
    bool loaded = sst_mujoco_start(run, &mjcf->mujoco, sst_text_string(&text));
    free(text.items);

    if (!loaded && !sst_stop_requested()) {
        sst_physics_report(mjcf->physics, (sst_label){0}, &sst_rule_mjcf_refused,
                           "MuJoCo does not load the model: %s", run->message.text);
    }
    return loaded && !sst_stop_requested();
}

static bool survey(sst_mjcf *mjcf, bool as_described, sst_progress *progress)
{
    bool loaded = true;
    for (int part = 0; loaded && part < mjcf->part_count; part++) {
        if (sst_mjcf_needs_survey(mjcf, part)) {
            sst_mujoco_run run;
            loaded = load_part(mjcf, part, SST_MJCF_SKELETON, &run, progress);
            if (loaded) {
                sst_mjcf_survey(mjcf, part, &run, as_described);
            }
            sst_mujoco_end(&run);
        }
    }
    return loaded;
}

// False where a part could not be tried.
static bool try_parts(sst_mjcf *mjcf, sst_mjcf_verdict *verdict, sst_progress *progress)
{
    bool loaded = true;
    *verdict = (sst_mjcf_verdict){0};
    for (int part = 0; loaded && !verdict->cause && part < mjcf->part_count; part++) {
        sst_mujoco_run run;
        loaded = load_part(mjcf, part, SST_MJCF_DRAFT, &run, progress);
        if (loaded) {
            *verdict = sst_mjcf_try(mjcf, part, &run, progress);
        }
        sst_mujoco_end(&run);
    }
    return loaded && !sst_stop_requested();
}

static bool find_timestep(sst_mjcf *mjcf, sst_progress *progress)
{
    sst_mjcf_verdict first = {0};
    sst_mjcf_verdict verdict = {0};
    for (size_t i = 0; i < SST_COUNT(attempts); i++) {
        mjcf->timestep = attempts[i].timestep;
        mjcf->is_soft = attempts[i].is_soft;
        sst_mjcf_tune(mjcf);
        bool has_new_weights = i > 0 || mjcf->added_armature > 0;
        if ((has_new_weights && !survey(mjcf, false, progress)) ||
            !try_parts(mjcf, &verdict, progress)) {
            return false;
        }

        first = i == 0 ? verdict : first;
        if (!verdict.cause) {
            break;
        }
    }

    if (verdict.cause) {
        sst_physics_report(mjcf->physics, verdict.label, &sst_rule_mjcf_unstable,
                           "the model is unstable in MuJoCo even at steps of %g ms: %s",
                           1e3 * mjcf->timestep, verdict.cause);
    } else if (first.cause) {
        sst_physics_report(mjcf->physics, first.label, &sst_rule_mjcf_changed,
                           "the timestep is %g ms%s, since MuJoCo is unstable at %g ms: %s",
                           1e3 * mjcf->timestep,
                           mjcf->is_soft ? " and constraints are as soft as MuJoCo's defaults" : "",
                           1e3 * attempts->timestep, first.cause);
    }
    return !verdict.cause;
}

static void plan(sst_mjcf *mjcf)
{
    mjcf->assembly = sst_assemble(mjcf->physics, &mjcf->arena);
    sst_mjcf_plan_tree(mjcf);
    sst_mjcf_plan_coordinates(mjcf);
    sst_mjcf_plan_actuators(mjcf);
    sst_mjcf_plan_exclusions(mjcf);
    sst_mjcf_report_losses(mjcf);

    mjcf->timestep = attempts->timestep;
    for (size_t i = 0; i < mjcf->coordinates.count; i++) {
        mjcf->coordinates.items[i].armature = mjcf->coordinates.items[i].law.armature;
    }
}

sst_mjcf *sst_mjcf_create(sst_physics *physics)
{
    sst_mjcf *mjcf = sst_allocate(1, sizeof *mjcf);
    mjcf->physics = physics;
    mjcf->scene = &physics->scene;
    if (!sst_mujoco_open(&mjcf->mujoco, physics->findings)) {
        free(mjcf);
        return NULL;
    }

    plan(mjcf);
    sst_progress progress = sst_progress_begin();
    bool stable = survey(mjcf, true, &progress) && find_timestep(mjcf, &progress);
    sst_progress_end(&progress);
    if (!stable) {
        sst_mjcf_destroy(mjcf);
        return NULL;
    }

    sst_mjcf_report_tuning(mjcf);
    if (mjcf->part_count > 1) {
        sst_physics_report(physics, (sst_label){0}, &sst_rule_mjcf_parts,
                           "MuJoCo tried the model in %d parts, without the contacts between them",
                           mjcf->part_count);
    }
    return mjcf;
}

void sst_mjcf_destroy(sst_mjcf *mjcf)
{
    if (!mjcf) {
        return;
    }

    for (int i = SST_NONE; i < mjcf->element_count; i++) {
        free(mjcf->elements[i].content.items);
        free(mjcf->elements[i].colliders.items);
    }
    free(mjcf->order.items);
    free(mjcf->coordinates.items);
    free(mjcf->actuators.items);
    free(mjcf->exclusions.items);
    sst_map_free(&mjcf->found);
    sst_arena_free(&mjcf->arena);
    free(mjcf);
}

void sst_mjcf_write(sst_mjcf *mjcf, sst_text *text)
{
    sst_mjcf_write_part(mjcf, SST_ALL_PARTS, SST_MJCF_FINAL, text);
}
