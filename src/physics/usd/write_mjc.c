// What the prims with MuJoCo's schemas share: ranges, and the settings of the scene.
#include "physics/usd/writer.h"

void sst_write_mjc_schema(sst_writer *writer, sst_draft prim, const char *schema)
{
    sst_draft_schema(prim, schema);
    writer->for_mujoco = true;
}

// MuJoCo refuses a range whose ends meet, so such a range is given the least width that text keeps.
void sst_write_mjc_range(sst_draft prim, const char *limited, const char *name,
                         const double range[2])
{
    if (isinf(range[0]) && isinf(range[1])) {
        return;
    }

    double high = range[0] < range[1] ? range[1] : range[0] + 1e-12 * sst_most(1, fabs(range[0]));
    sst_draft_text(prim, "uniform token", limited, "true");
    sst_draft_real(prim, "uniform double", sst_arena_format(&prim.layer->arena, "%s:min", name),
                   range[0]);
    sst_draft_real(prim, "uniform double", sst_arena_format(&prim.layer->arena, "%s:max", name),
                   high);
}

// MuJoCo would read a spring's rest in degrees. It would also stack two hinges that join the same
// bodies, so the later one is taken out of the tree.
void sst_write_mjc_scene(sst_writer *writer)
{
    if (!writer->for_mujoco) {
        return;
    }

    sst_draft scene = sst_draft_prim(writer->layer, writer->scene_path, NULL);
    sst_draft_schema(scene, "MjcSceneAPI");
    sst_draft_text(scene, "uniform token", "mjc:compiler:angle", "radian");
    for (size_t i = 0; i < writer->scene->joint_count; i++) {
        if (writer->stacks[i].cuts_loop) {
            sst_draft_real(sst_draft_prim(writer->layer, writer->joints[i], NULL), "uniform bool",
                           "physics:excludeFromArticulation", true);
        }
    }
}
