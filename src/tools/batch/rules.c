#include "tools/batch/rules.h"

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
const sst_rule sst_rule_sweep_row = {"batch/sweep-row", SST_WARNING,
                                     "Remove the line if it is no job, or make it a plain row."};
const sst_rule sst_rule_sweep_remarks = {
    "batch/sweep-remarks", SST_INFO,
    "To set something, head the column with a path or an option. A header that starts with # is "
    "copied without this note."};
const sst_rule sst_rule_batch_set_aside = {
    "batch/set-aside", SST_WARNING,
    "Nothing was deleted. Remove earlier/ from the batch's folder when you no longer need it."};
