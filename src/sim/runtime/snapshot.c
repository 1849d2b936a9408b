// Saving and loading the parts of a runtime. Wires keep nothing from one tick to the next.
#include "sim/devices/targets.h"
#include "sim/programs/command.h"
#include "sim/programs/lifecycle.h"
#include "sim/runtime/runtime.h"

void sst_runtime_snapshot(sst_runtime *runtime, sst_snapshot *snapshot)
{
    SST_SNAPSHOT(snapshot, &runtime->time);
    SST_SNAPSHOT(snapshot, &runtime->ticks);
    sst_engine_snapshot(sst_engine_of(runtime), snapshot, sst_first_description(runtime));
    sst_targets_snapshot(runtime, snapshot);

    // Each of these refers to those before it.
    sst_entities_snapshot(runtime, snapshot);
    bool programs_fit = sst_programs_snapshot_list(runtime, snapshot);
    sst_ports_snapshot(runtime, snapshot);
    sst_devices_snapshot(runtime, snapshot);
    sst_events_snapshot(runtime, snapshot);

    SST_SNAPSHOT(snapshot, &runtime->commands->sent);
    sst_snapshot_json(snapshot, &runtime->commands->lint_report);
    SST_SNAPSHOT(snapshot, &runtime->dynamics->needs_inputs);
    sst_snapshot_name(runtime, snapshot, &runtime->fault);
    SST_SNAPSHOT(snapshot, &runtime->halted);
    SST_SNAPSHOT(snapshot, &runtime->interrupted);
    sst_programs_snapshot(runtime, snapshot, programs_fit);
}
