// Five seconds of a z-up stage of robots on a floor, as a ratio to bare mj_step calls.
#include "peer.h"

enum { ROUNDS = 50, STEPS = 100 };

int main(int count, char **arguments)
{
    sst_stage *stage = NULL;
    sst_physics *physics = NULL;
    require(count == 2 && sst_stage_open(arguments[1], NULL, &stage) == SST_OK &&
                sst_physics_read(stage, &physics) == SST_OK,
            "give a stage to simulate");

    sst_world *world = grounded_world(physics);
    mjModel *model = peer_model(physics);

    // MuJoCo scans its list of excluded pairs for each candidate. So the list is emptied, and the
    // robots' shapes are made to meet only the floor.
    model->nexclude = 0;
    for (int i = 0; i < model->ngeom; i++) {
        bool moves = model->body_weldid[model->geom_bodyid[i]] != 0;
        model->geom_contype[i] &= !moves;
        model->body_contype[model->geom_bodyid[i]] &= !moves;
    }

    mjData *data = mj_makeData(model);
    double own = 0;
    double peer = 0;
    for (int round = 0; round < ROUNDS; round++) {
        own += time_world(world, STEPS);
        peer += time_peer(model, data, STEPS);
    }

    size_t contacts;
    sst_world_contacts(world, &contacts);
    printf("%d dofs: simstage %.2f s (%zu contacts), mj_step %.2f s (%d contacts); ratio %.2f\n",
           (int)model->nv, own, contacts, peer, data->ncon, own / peer);

    mj_deleteData(data);
    mj_deleteModel(model);
    sst_world_close(world);
    sst_physics_destroy(physics);
    sst_stage_close(stage);
    return 0;
}
