#include "sim/rules.h"

const sst_rule sst_rule_program_arm = {
    "program/arm", SST_ERROR,
    "Author exactly the one of info:id, info:sourceAsset and info:sourceCode that "
    "info:implementationSource selects."};
const sst_rule sst_rule_program_source = {"program/source", SST_ERROR,
                                          "Name a readable file, in an attribute of type asset."};
const sst_rule sst_rule_program_backend = {
    "program/back-end", SST_ERROR,
    "Use a file extension or an info:id that docs/programs.md lists."};
const sst_rule sst_rule_program_setting = {
    "program/setting", SST_WARNING,
    "Author realtimeSafe as a bool, and communicationPeriod as seconds that are whole ticks."};
const sst_rule sst_rule_program_trust = {
    "program/trust", SST_ERROR, "Read the program, and if you trust it, run again with --trust."};
const sst_rule sst_rule_program_port = {
    "program/port", SST_ERROR,
    "Make the prim's inputs: and outputs: single numbers that match the program's interface."};
const sst_rule sst_rule_program_hook = {
    "program/hook", SST_WARNING,
    "The hooks are on_start(me), on_tick(me), on_event(me, evt), on_stop(me), task(me) and "
    "mission(me); each may also take a last ctx."};
const sst_rule sst_rule_program_fault = {
    "program/fault", SST_ERROR,
    "Mend the program. It has stopped, and the rest of the scene goes on."};
const sst_rule sst_rule_program_command = {
    "program/command", SST_WARNING,
    "docs/scene-commands.md lists the commands and their parameters."};
const sst_rule sst_rule_program_overrun = {
    "program/overrun", SST_WARNING,
    "Make the program faster, lengthen its communicationPeriod, or withdraw realtimeSafe."};
const sst_rule sst_rule_program_held = {"program/control-held", SST_WARNING,
                                        "Send ReleaseVessel from on_stop."};
const sst_rule sst_rule_program_unsettled = {
    "program/unsettled", SST_WARNING,
    "Break the loop of wires with a state, or lower the gain around it."};
const sst_rule sst_rule_program_reloaded = {
    "program/reloaded", SST_INFO, "The old program has stopped, and the new one starts afresh."};
const sst_rule sst_rule_program_unsupported = {
    "program/unsupported", SST_WARNING,
    "The rest of the scene runs; docs/programs.md says what is simulated."};
const sst_rule sst_rule_omnigraph = {
    "program/omnigraph", SST_WARNING,
    "Only Isaac Sim runs an OmniGraph. Here, command the joints with --set or a program."};
const sst_rule sst_rule_wire = {
    "wire/missing-port", SST_ERROR,
    "Connect ports that a program has or that are built in; docs/programs.md lists those."};
const sst_rule sst_rule_wire_realtime = {
    "wire/not-realtime-safe", SST_ERROR,
    "If the program keeps up with the clock, author `uniform bool lunco:program:realtimeSafe = "
    "true`; or run without --realtime."};
const sst_rule sst_rule_port_unused = {"port/unused", SST_WARNING,
                                       "Correct the name, or remove the attribute."};
const sst_rule sst_rule_port_value = {
    "port/value", SST_ERROR, "Keep what is wired to the physics finite, and masses above zero."};
const sst_rule sst_rule_port_setting = {
    "port/setting", SST_ERROR, "docs/programs.md says what each sensor and actuator needs."};
const sst_rule sst_rule_body_escaped = {"world/body-escaped", SST_ERROR,
                                        "Give the body ground to land on, or find what threw it."};
const sst_rule sst_rule_python_syntax = {"python/syntax", SST_ERROR, "Correct the source."};
const sst_rule sst_rule_python_runtime = {
    "python/runtime", SST_ERROR,
    "Mend the program. It reads the dict `inputs`, and leaves numbers in the dict `outputs`."};
const sst_rule sst_rule_python_process = {
    "python/process", SST_ERROR,
    "SIMSTAGE_PYTHON names the interpreter (default: python3), and --patience how long to wait."};
const sst_rule sst_rule_python_absent = {
    "python/absent", SST_ERROR, "Install python3, or name an interpreter in SIMSTAGE_PYTHON."};
const sst_rule sst_rule_tree_syntax = {
    "tree/syntax", SST_ERROR, "Write BehaviorTree.CPP format 4; docs/trees.md lists the nodes."};
const sst_rule sst_rule_tree_runtime = {
    "tree/runtime", SST_ERROR,
    "Give each blackboard entry a value of the right kind before it is read."};
const sst_rule sst_rule_event_flood = {
    "program/event-flood", SST_ERROR,
    "Find the programs that answer each event with several more."};
const sst_rule sst_rule_vehicle_refused = {
    "vehicle/refused", SST_ERROR,
    "Wheels have no fallbacks: reference lunco://components/mobility/wheel.usda, or author each of "
    "these."};
const sst_rule sst_rule_vehicle_kernel = {
    "vehicle/kernel", SST_WARNING,
    "Name the kernel skid or linear, or wire the vehicle's outputs to a program."};
const sst_rule sst_rule_idle_part = {
    "vehicle/idle-part", SST_WARNING,
    "Attach the part as docs/vehicles.md describes, or remove or deactivate it."};
const sst_rule sst_rule_network_source = {
    "network/invalid-network-program-source", SST_ERROR,
    "Give each member a .mo file as its info:sourceAsset, and put it in one network."};
const sst_rule sst_rule_network_dangling = {
    "network/dangling-network-connector", SST_ERROR,
    "Include the other prim in the collection, and declare the connector on it."};
const sst_rule sst_rule_network_cardinality = {
    "network/invalid-modelica-causal-cardinality", SST_ERROR,
    "Connect each output of a network to one source, and each input of a member to at most one."};
const sst_rule sst_rule_network_boundary = {
    "network/boundary", SST_ERROR,
    "Bring values in through the network's own inputs, and give its members one period."};
const sst_rule sst_rule_network_ambiguous = {
    "network/ambiguous-modelica-boundary", SST_WARNING,
    "Keep one of the inputs, and connect the members to that; LunCoSim refuses this network."};
const sst_rule sst_rule_network_stranded = {
    "network/connector-requires-network-scope", SST_ERROR,
    "Include the prim in the collection of a prim with CollectionAPI:components."};
const sst_rule sst_rule_network_language = {
    "network/connector-requires-modelica", SST_ERROR,
    "Use inputs: and outputs: for a program that is not Modelica."};
const sst_rule sst_rule_network_empty = {
    "network/empty-component-network", SST_WARNING,
    "Add its parts to collection:components:includes, or remove the collection."};
const sst_rule sst_rule_network_idle = {
    "network/idle-part", SST_INFO,
    "To simulate it, include it in a network and connect it to another part."};
const sst_rule sst_rule_fmu_file = {
    "fmu/file", SST_ERROR,
    "Export a co-simulation FMU, of FMI 2 or 3, with a library for 64-bit Linux."};
const sst_rule sst_rule_fmu_call = {
    "fmu/call", SST_ERROR,
    "Check the FMU's inputs and parameters, or shorten its communicationPeriod."};
const sst_rule sst_rule_fmu_warning = {"fmu/warning", SST_WARNING,
                                       "Look the message up in the FMU's own documentation."};
const sst_rule sst_rule_program_interrupted = {
    "program/interrupted", SST_WARNING,
    "The recordings are whole up to that time. Run again without stopping to get the rest."};

const sst_rule sst_rule_catalog_entry = {
    "twin/catalog", SST_WARNING, "Run `check` on the file, and give each asset its own file name."};
