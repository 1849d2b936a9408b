#include "geometry/rules.h"

const sst_rule sst_rule_stage_units = {
    "geometry/stage-units", SST_WARNING,
    "Give units and time codes a finite value above zero, and upAxis \"Y\" or \"Z\"."};
const sst_rule sst_rule_xform_op = {
    "geometry/xform-op", SST_WARNING,
    "List in xformOpOrder only operations that the prim authors, each with a finite value."};
const sst_rule sst_rule_mesh_topology = {
    "geometry/mesh-topology", SST_WARNING,
    "faceVertexCounts must add up to the length of faceVertexIndices, which index finite points."};
const sst_rule sst_rule_shape_size = {"geometry/shape-size", SST_WARNING,
                                      "Give the shape a finite size and scale, other than zero."};
const sst_rule sst_rule_material_binding = {"geometry/material-binding", SST_WARNING,
                                            "Bind a Material prim that is on the stage."};
const sst_rule sst_rule_primvar = {
    "geometry/primvar", SST_WARNING,
    "Give an array with one value, or one index, for each item that its interpolation names."};
const sst_rule sst_rule_subset = {
    "geometry/subset", SST_WARNING,
    "List faces that the mesh has, each in at most one subset that binds a material."};
const sst_rule sst_rule_subdivision = {
    "geometry/subdivision", SST_WARNING,
    "Creases follow edges and corners name points, each with a sharpness; loop needs triangles."};
const sst_rule sst_rule_normals_unused = {
    "geometry/normals-unused", SST_INFO,
    "For a polygon mesh, author `uniform token subdivisionScheme = \"none\"`."};
const sst_rule sst_rule_nurbs = {
    "geometry/nurbs", SST_WARNING,
    "Give as many knots as vertices plus order, none less than the one before; at least as many "
    "vertices as the order; and weights above zero."};
const sst_rule sst_rule_trim = {
    "geometry/trim", SST_WARNING,
    "Make each loop a closed chain of NURBS curves with points (u w, v w, w) in the knots' range."};
const sst_rule sst_rule_curve_topology = {"geometry/curve-topology", SST_WARNING,
                                          "curveVertexCounts must add up to the number of points, "
                                          "each count fitting the basis and wrap."};
const sst_rule sst_rule_no_widths = {"geometry/no-widths", SST_INFO,
                                     "Author widths to give it a thickness."};
const sst_rule sst_rule_instancer = {
    "geometry/point-instancer", SST_WARNING,
    "Give each instance a position and the index of a prototype that is on the stage."};
const sst_rule sst_rule_too_many_instances = {
    "geometry/too-many-instances", SST_ERROR,
    "Place fewer instances, or merge the meshes of each prototype."};
const sst_rule sst_rule_shape_token = {"geometry/token", SST_WARNING,
                                       "Use one of the words that the schema allows."};
const sst_rule sst_rule_shader_network = {
    "geometry/shader-network", SST_WARNING,
    "Connect each input to an output that exists, and author the primvars that shaders read."};
const sst_rule sst_rule_shader_input = {"geometry/shader-input", SST_WARNING,
                                        "Correct the input's name, or remove it."};
const sst_rule sst_rule_texture_image = {
    "geometry/image", SST_WARNING,
    "Name a whole PNG, JPEG, TGA or Radiance HDR file, relative to the layer that names it."};
const sst_rule sst_rule_light = {"geometry/light", SST_WARNING,
                                 "Give the light a finite size, colour and intensity."};
const sst_rule sst_rule_camera = {
    "geometry/camera", SST_WARNING,
    "Give the camera apertures and a focal length above zero, and a clipping range in order."};
const sst_rule sst_rule_not_drawn = {
    "geometry/not-drawn", SST_WARNING,
    "To see it here, author it as standard points, a standard shape or a plain light."};
const sst_rule sst_rule_not_applied = {"geometry/not-applied", SST_INFO,
                                       "Nothing to change, unless the picture needs that effect."};
const sst_rule sst_rule_shader_fallback = {
    "geometry/shader-fallback", SST_WARNING,
    "Add a UsdPreviewSurface on the material's outputs:surface, which every renderer can draw."};
