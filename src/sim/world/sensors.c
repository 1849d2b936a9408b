// The calls of simstage/sensors.h that measure the present.
#include "sim/world/sensors.h"

#include "engine/forces/forces.h"
#include "engine/scan.h"
#include "sim/devices/scanner.h"
#include "sim/world/rules.h"

// A description that came from no stage has no entities for its sites.
static bool find_site(const sst_scene *scene, const char *name, sst_body_frame *frame)
{
    for (size_t i = 0; i < scene->site_count; i++) {
        const sst_site *site = &scene->sites[i];
        if (!site->label.path && site->label.name && sst_equal(site->label.name, name)) {
            *frame = (sst_body_frame){site->body, site->pose};
            return true;
        }
    }
    return false;
}

bool sst_world_find_frame(sst_world *world, const char *prim, sst_body_frame *frame)
{
    sst_entity *entity = sst_entity_find(world->runtime, prim);
    if (entity) {
        *frame = sst_entity_frame(world->runtime, entity);
        return true;
    }
    if (find_site(sst_description(world->runtime), prim, frame)) {
        return true;
    }

    sst_text problem = {0};
    sst_explain_missing_entity(world->runtime, prim, &problem);
    sst_world_refuse(world, &sst_rule_no_such_prim, "%s", sst_text_string(&problem));
    free(problem.items);
    return false;
}

sst_status sst_world_frame(sst_world *world, const char *prim, sst_frame_state *frame)
{
    sst_body_frame found;
    if (!sst_world_find_frame(world, prim, &found)) {
        return SST_ERROR_ARGUMENT;
    }
    *frame = sst_engine_frame(sst_engine_of(world->runtime), found);
    return SST_OK;
}

sst_status sst_world_imu(sst_world *world, const char *prim, sst_imu_reading *reading)
{
    sst_body_frame frame;
    if (!sst_world_find_frame(world, prim, &frame)) {
        return SST_ERROR_ARGUMENT;
    }

    const sst_engine *engine = sst_engine_of(world->runtime);
    sst_frame_state state = sst_engine_frame(engine, frame);
    *reading = (sst_imu_reading){sst_engine_specific_force(engine, frame, SST_MEAN_FORCE),
                                 sst_unrotate(state.pose.orientation, state.angular_velocity),
                                 state.pose.orientation};
    return SST_OK;
}

void sst_world_reactions(sst_world *world, sst_reaction *reactions)
{
    sst_copy(reactions, sst_engine_reactions(sst_engine_of(world->runtime), SST_MEAN_FORCE),
             sst_description(world->runtime)->joint_count * sizeof *reactions);
}

sst_contact_report sst_world_contact_report(sst_world *world)
{
    return sst_engine_contact_report(sst_engine_of(world->runtime));
}

sst_status sst_world_ray_pattern(sst_world *world, const char *prim, sst_ray_pattern *pattern)
{
    sst_body_frame frame;
    if (!sst_world_find_frame(world, prim, &frame)) {
        return SST_ERROR_ARGUMENT;
    }
    const sst_entity *entity = sst_entity_find(world->runtime, prim);
    *pattern = entity ? sst_scanner_pattern(entity) : sst_ray_pattern_defaults();
    return SST_OK;
}

sst_status sst_world_scan(sst_world *world, const char *prim, const sst_ray_pattern *pattern,
                          sst_ray_hit *hits)
{
    sst_body_frame frame;
    if (!sst_world_find_frame(world, prim, &frame)) {
        return SST_ERROR_ARGUMENT;
    }
    const char *fault = sst_ray_pattern_fault(pattern);
    if (fault) {
        return sst_world_refuse(world, &sst_rule_world_request, "cannot scan from %s: %s", prim,
                                fault);
    }

    sst_scan scan = sst_scan_begin(sst_engine_of(world->runtime), frame, pattern);
    for (size_t i = 0; i < pattern->rows * pattern->columns; i++) {
        hits[i] = sst_scan_cast(&scan, i);
    }
    return SST_OK;
}
