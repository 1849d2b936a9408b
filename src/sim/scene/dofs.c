#include "sim/scene/dofs.h"

static sst_name dof_name(sst_runtime *runtime, const sst_joint *joint, int freedom)
{
    static const char *const axes[] = {"transX", "transY", "transZ", "rotX", "rotY", "rotZ"};
    const char *label = sst_label_text(joint->label) ? sst_label_text(joint->label) : "";
    if (sst_joint_freedom(joint) != SST_NONE) {
        return sst_runtime_name(runtime, label);
    }

    sst_text text = {0};
    sst_text_format(&text, "%s.%s", label, axes[freedom]);
    sst_name name = sst_runtime_name(runtime, sst_text_string(&text));
    free(text.items);
    return name;
}

static void list_joint(sst_runtime *runtime, int index)
{
    sst_dof_table *table = runtime->dofs;
    const sst_joint *joint = &sst_description(runtime)->joints[index];
    SST_PUSH(&table->first, table->all.count);
    for (int i = 0; i < SST_FREEDOMS; i++) {
        const sst_freedom *freedom = &joint->freedoms[i];
        if (sst_joint_has_dof(joint, i)) {
            SST_PUSH(&table->all, (sst_world_dof){.name = dof_name(runtime, joint, i),
                                                  .joint = index,
                                                  .freedom = i,
                                                  .low = freedom->low,
                                                  .high = freedom->high,
                                                  .max_speed = freedom->max_speed,
                                                  .max_effort = freedom->drive.max_force});
            SST_PUSH(&table->actuators, SST_NONE);
        }
    }
}

// An actuator acts on a joint that has one freedom, or on such joints through a tendon.
static void note_actuator(sst_dof_table *table, const sst_scene *scene, int index)
{
    const sst_actuator *actuator = &scene->actuators[index];
    if (actuator->joint != SST_NONE) {
        table->actuators.items[table->first.items[actuator->joint]] = index;
    } else if (actuator->tendon != SST_NONE) {
        const sst_tendon *tendon = &scene->tendons[actuator->tendon];
        for (size_t i = 0; i < tendon->joint_count; i++) {
            table->actuators.items[table->first.items[tendon->joints[i].joint]] = index;
        }
    }
}

const sst_dof_table *sst_dofs_of(sst_runtime *runtime)
{
    sst_dof_table *table = runtime->dofs;
    if (table->revision == runtime->dynamics->revision) {
        return table;
    }
    table->revision = runtime->dynamics->revision;
    table->all.count = table->first.count = table->actuators.count = table->free_bodies.count = 0;

    const sst_scene *scene = sst_description(runtime);
    for (int i = 0; i < (int)scene->joint_count; i++) {
        list_joint(runtime, i);
    }
    for (int i = 0; i < (int)scene->actuator_count; i++) {
        if (scene->actuators[i].enabled) {
            note_actuator(table, scene, i);
        }
    }
    for (int i = 0; i < (int)scene->body_count; i++) {
        if (sst_engine_floats(sst_engine_of(runtime), i)) {
            SST_PUSH(&table->free_bodies, i);
        }
    }
    return table;
}

void sst_dofs_free(sst_dof_table *table)
{
    free(table->all.items);
    free(table->first.items);
    free(table->actuators.items);
    free(table->free_bodies.items);
}
