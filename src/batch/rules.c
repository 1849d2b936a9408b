#include "batch/rules.h"

const sst_rule sst_rule_sweep_table = {"batch/sweep-table", SST_ERROR,
                                       "Save it as CSV in UTF-8, with a header such as: name, "
                                       "/Arm/Hand.physics:mass, /Arm/Elbow.angle"};
const sst_rule sst_rule_batch_plan = {
    "batch/plan", SST_ERROR, "Try the command on its own first; its options go after `--`."};
const sst_rule sst_rule_batch_folder = {
    "batch/folder", SST_ERROR, "Give another folder, or the same command as before to resume."};
const sst_rule sst_rule_batch_job = {
    "batch/job-failed", SST_ERROR,
    "See results.csv and findings.csv. --retry runs the failed jobs again."};
