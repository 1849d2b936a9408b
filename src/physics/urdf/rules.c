#include "physics/urdf/rules.h"

const sst_rule sst_rule_urdf_syntax = {
    "urdf/syntax", SST_ERROR,
    "Make the file well-formed XML in UTF-8, with one <robot> around its links."};
const sst_rule sst_rule_urdf_value = {
    "urdf/invalid-value", SST_ERROR,
    "Give what URDF asks for here. Numbers have a decimal point, and spaces between them."};
const sst_rule sst_rule_urdf_tree = {
    "urdf/not-a-tree", SST_ERROR,
    "Give each link and joint its own name, and each link but the root one parent. Close a loop in "
    "USD, after converting."};
const sst_rule sst_rule_urdf_roots = {"urdf/several-roots", SST_WARNING,
                                      "Attach the link with a joint, or remove it."};
const sst_rule sst_rule_urdf_xacro = {"urdf/xacro", SST_ERROR,
                                      "Give --trust to let simstage run your xacro program, or run "
                                      "that yourself and use its output."};
const sst_rule sst_rule_urdf_xacro_failed = {
    "urdf/xacro-failed", SST_ERROR,
    "Source the setup file of the robot's ROS workspace. To give arguments, run xacro yourself."};
const sst_rule sst_rule_urdf_package = {
    "urdf/unknown-package", SST_ERROR,
    "Give --package NAME=DIR, or source the setup file of the ROS workspace that has the package."};
const sst_rule sst_rule_urdf_path_guessed = {
    "urdf/path-guessed", SST_WARNING,
    "If that is the wrong file, correct the path or give --package NAME=DIR."};
const sst_rule sst_rule_urdf_inertia = {
    "urdf/impossible-inertia", SST_WARNING,
    "Give a mass above zero, and a tensor whose principal moments are above zero, with none larger "
    "than the other two together."};
const sst_rule sst_rule_urdf_no_mass = {"urdf/no-mass", SST_WARNING,
                                        "Give the link an <inertial>, or make its joint fixed."};
const sst_rule sst_rule_urdf_limit = {
    "urdf/doubtful-limit", SST_WARNING,
    "Give a lower limit below an upper one; or make the joint continuous, or fixed."};
const sst_rule sst_rule_urdf_degrees = {
    "urdf/angle-in-degrees", SST_WARNING,
    "URDF's angles are in radians: multiply degrees by 0.0174533."};
const sst_rule sst_rule_urdf_start = {
    "urdf/start-outside-limit", SST_WARNING,
    "Give --drives hold, which starts the joint at its limit; or set its state in USD."};
const sst_rule sst_rule_urdf_mimic = {"urdf/mimic-ignored", SST_WARNING,
                                      "Name another joint that turns or slides, and follows no "
                                      "joint that follows this one."};
const sst_rule sst_rule_urdf_shape = {"urdf/empty-shape", SST_WARNING,
                                      "Give the shape a size above zero, or remove it."};
const sst_rule sst_rule_urdf_material = {
    "urdf/material", SST_WARNING,
    "Define the material in <robot>, with a colour of four numbers from 0 to 1."};
const sst_rule sst_rule_urdf_unread = {
    "urdf/not-read", SST_WARNING,
    "Check its spelling. Author friction, sensors and plug-ins in a USD layer over the result."};
const sst_rule sst_rule_urdf_other_tool = {
    "urdf/other-tool", SST_INFO,
    "It does not change the motion. To control the joints, give --drives hold and set targets."};
const sst_rule sst_rule_urdf_up_axis = {
    "urdf/up-axis-ignored", SST_INFO,
    "If the mesh lies on its side, turn it with the rpy of its <origin>."};
const sst_rule sst_rule_no_urdf_form = {"physics/no-urdf-form", SST_WARNING,
                                        "Expect ROS to differ here, or change the model."};
