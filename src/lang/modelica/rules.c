#include "lang/modelica/rules.h"

const sst_rule mo_rule_syntax = {"modelica/syntax", SST_ERROR,
                                 "Write Modelica 3.6, and save it as UTF-8."};
const sst_rule mo_rule_name = {
    "modelica/name", SST_ERROR,
    "Declare or import the name. A library must be beside the model or on MODELICAPATH."};
const sst_rule mo_rule_class = {
    "modelica/class", SST_ERROR,
    "Name a model with info:sourceAsset:subIdentifier, or with --class on the command line."};
const sst_rule mo_rule_type = {"modelica/type", SST_ERROR,
                               "Give a value of the type and size that this place takes."};
const sst_rule mo_rule_declaration = {"modelica/declaration", SST_ERROR,
                                      "Change the declaration, or what modifies it."};
const sst_rule mo_rule_equation = {"modelica/equation", SST_ERROR,
                                   "Move or rewrite the equation or statement."};
const sst_rule mo_rule_connection = {
    "modelica/connection", SST_ERROR,
    "Connect two connectors with the same members, of this model or of its own components."};
const sst_rule mo_rule_unsupported = {
    "modelica/unsupported", SST_ERROR,
    "Export the model from another tool as a co-simulation FMU, and run the .fmu with --trust."};
const sst_rule mo_rule_unbalanced = {"modelica/unbalanced", SST_ERROR,
                                     "Give each unknown variable exactly one equation."};
const sst_rule mo_rule_singular = {
    "modelica/singular", SST_ERROR,
    "Look for a missing ground or connection, or for two equations that fix the same quantity."};
const sst_rule mo_rule_vanished = {
    "modelica/zero-factor", SST_WARNING,
    "Give the parameter a value other than 0, or connect something that decides the variable."};
const sst_rule mo_rule_table = {"modelica/table", SST_ERROR,
                                "Give rows of numbers, all of one length, whose first column "
                                "rises, in the model or in a file."};
const sst_rule mo_rule_limit = {
    "modelica/limit", SST_ERROR,
    "Look for an endless loop or recursion, or split the model; docs/modelica.md has the limits."};
const sst_rule mo_rule_setting = {
    "modelica/setting", SST_ERROR,
    "Set an input, or a public parameter that is not final, to a value of its type."};
const sst_rule mo_rule_no_value = {"modelica/parameter-without-value", SST_WARNING,
                                   "Give the parameter a value, in the model or from outside."};
const sst_rule mo_rule_solver = {
    "modelica/solver", SST_ERROR,
    "Check the equations and start values of the variable, and the inputs at that time."};
const sst_rule mo_rule_assert = {"modelica/assert", SST_ERROR,
                                 "Keep the model inside the conditions that it asserts."};
const sst_rule mo_rule_warning = {"modelica/warning", SST_WARNING,
                                  "Keep the model inside the conditions that it asserts."};
const sst_rule mo_rule_sundials = {"modelica/no-solver", SST_ERROR,
                                   "Install SUNDIALS 7, with CVODE and KLU, and build again."};
const sst_rule mo_rule_output = {
    "modelica/output", SST_ERROR,
    "Record to a .csv or .svg file, at a rate that suits the length of the run."};
const sst_rule mo_rule_dialect = {
    "modelica/not-standard", SST_INFO,
    "LunCoSim and simstage take this, but other Modelica tools refuse it."};
const sst_rule mo_rule_part = {"modelica/unbalanced-part", SST_WARNING,
                               "Give a part one equation for each of its own unknowns, less one "
                               "for each flow in its connectors."};
