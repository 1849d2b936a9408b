// The prims and attributes that the contract asks of every generator.
#include "tools/pack/pack.h"
#include "usd/layer/list_op.h"

#define GROUND_MARGIN 0.5     // m
#define GROUND_THICKNESS 0.02 // m

static sst_name name_of(sst_pack_prim prim, const char *text)
{
    return sst_name_of(prim.draft.layer->context, text);
}

static sst_value text_value(sst_pack_prim prim, sst_type type, const char *text)
{
    sst_name name = name_of(prim, text);
    return sst_value_of(&prim.draft.layer->arena, type, (const void *)&name);
}

sst_pack_prim sst_pack_child(sst_pack_prim parent, const char *type, const char *name)
{
    sst_layer *layer = parent.draft.layer;
    sst_spec *spec = sst_spec_add(layer, parent.draft.spec, SST_SPEC_PRIM, name_of(parent, name));
    spec->specifier = SST_DEF;
    spec->type_name = name_of(parent, type);
    return (sst_pack_prim){{layer, spec},
                           sst_path_append(layer->context, parent.path, SST_PATH_PRIM, spec->name)};
}

static sst_pack_prim model(sst_pack_prim parent, const char *name, const char *kind)
{
    sst_pack_prim prim = sst_pack_child(parent, "Xform", name);
    sst_draft_note(prim.draft, "kind", SST_TYPE_TOKEN, kind);
    return prim;
}

sst_pack_prim sst_pack_world(sst_context *context, const char *file)
{
    sst_layer *layer = sst_layer_create(context, file);
    sst_draft root = {layer, layer->root};
    sst_draft_note(root, "defaultPrim", SST_TYPE_TOKEN, "World");
    sst_draft_note(root, "upAxis", SST_TYPE_TOKEN, "Z");
    sst_draft_number(root, "metersPerUnit", SST_TYPE_DOUBLE, 1);
    sst_draft_number(root, "kilogramsPerUnit", SST_TYPE_DOUBLE, 1);
    return model((sst_pack_prim){root, &sst_root_path}, "World", "assembly");
}

sst_pack_prim sst_pack_group(sst_pack_prim world, const char *name)
{
    return model(world, name, "group");
}

sst_pack_prim sst_pack_variant(sst_pack_prim prim, const char *set, const char *name, bool selected)
{
    sst_layer *layer = prim.draft.layer;
    sst_spec *owner = prim.draft.spec;
    sst_spec *spec = sst_spec_find(owner, SST_VARIANT_SETS, name_of(prim, set));
    if (!spec) {
        spec = sst_spec_add(layer, owner, SST_SPEC_VARIANT_SET, name_of(prim, set));
        sst_name *names = SST_NEW(&layer->arena, sst_name, owner->families[SST_VARIANT_SETS].count);
        sst_items sets = {.items = (const void *)names};
        for (const sst_spec *other = sst_spec_first(owner, SST_VARIANT_SETS); other;
             other = other->next) {
            names[sets.count++] = other->name;
        }
        sst_spec_set(
            layer, owner, sst_key_variantSetNames,
            sst_list_op_with(&layer->arena, (sst_value){0}, SST_TYPE_STRING, SST_PREPEND, sets));
    }

    if (selected) {
        sst_value old = sst_spec_get(owner, sst_key_variantSelection);
        sst_entry *entries = SST_NEW(&layer->arena, sst_entry, old.count + 1);
        sst_copy(entries, old.data, old.count * sizeof *entries);
        entries[old.count] = (sst_entry){spec->name, text_value(prim, SST_TYPE_STRING, name)};
        sst_spec_set(
            layer, owner, sst_key_variantSelection,
            sst_dictionary_make(&layer->arena, SST_TYPE_SELECTIONS, entries, old.count + 1));
    }

    prim.draft.spec = sst_spec_add(layer, spec, SST_SPEC_VARIANT, name_of(prim, name));
    return prim;
}

sst_draft sst_pack_value(sst_pack_prim prim, const char *type, const char *name, sst_value value)
{
    sst_draft attribute = sst_draft_attribute(prim.draft, type, name);
    sst_spec_set(attribute.layer, attribute.spec, sst_key_default, value);
    return attribute;
}

void sst_pack_reals(sst_pack_prim prim, const char *type, const char *name, const double *numbers,
                    size_t count)
{
    sst_draft_reals(prim.draft, type, name, numbers, count).spec->custom = true;
}

void sst_pack_real(sst_pack_prim prim, const char *type, const char *name, double number)
{
    sst_pack_reals(prim, type, name, &number, 1);
}

void sst_pack_text(sst_pack_prim prim, const char *type, const char *name, const char *text)
{
    sst_draft_text(prim.draft, type, name, text).spec->custom = true;
}

static sst_draft add_texts(sst_pack_prim prim, const char *type, const char *name,
                           const char *const *texts, size_t count)
{
    sst_name *names = SST_NEW(&prim.draft.layer->arena, sst_name, count);
    for (size_t i = 0; i < count; i++) {
        names[i] = name_of(prim, texts[i]);
    }
    sst_value value = sst_value_kind(type);
    value.count = (uint32_t)count;
    value.data = (const void *)names;
    return sst_pack_value(prim, type, name, value);
}

static void label(sst_pack_prim prim, const char *taxonomy, const char *const *labels, size_t count)
{
    sst_arena *arena = &prim.draft.layer->arena;
    sst_draft_schema(prim.draft, sst_arena_format(arena, "SemanticsLabelsAPI:%s", taxonomy));
    add_texts(prim, "token[]", sst_arena_format(arena, "semantics:labels:%s", taxonomy), labels,
              count);
}

sst_pack_prim sst_pack_asset(sst_pack_prim group, const sst_pack_identity *identity)
{
    sst_layer *layer = group.draft.layer;
    sst_pack_prim prim = model(group, identity->name, "component");
    const char *file = sst_arena_format(&layer->arena, "./%s", layer->source.name);
    sst_entry info[] = {{name_of(prim, "identifier"), text_value(prim, SST_TYPE_ASSET, file)},
                        {name_of(prim, "name"), text_value(prim, SST_TYPE_STRING, identity->name)},
                        {name_of(prim, "version"), text_value(prim, SST_TYPE_STRING, SST_VERSION)}};
    sst_spec_set(layer, prim.draft.spec, name_of(prim, "assetInfo"),
                 sst_dictionary_make(&layer->arena, SST_TYPE_DICTIONARY, info, SST_COUNT(info)));

    sst_pack_text(prim, "string", "primvaria:contract", SST_PACK_CONTRACT);
    sst_pack_text(prim, "token", "primvaria:generator", SST_PACK_GENERATOR);
    sst_pack_text(prim, "string", "primvaria:version", SST_VERSION);
    sst_pack_text(prim, "string", "primvaria:preset", identity->preset);
    sst_pack_real(prim, "int", "primvaria:seed", identity->seed);
    sst_draft aspects = add_texts(prim, "string[]", "primvaria:variation:aspects",
                                  identity->aspects, identity->aspect_count);
    aspects.spec->custom = true;

    label(prim, "class", identity->classes, SST_COUNT(identity->classes));
    label(prim, "instance", &identity->name, 1);
    return prim;
}

// One channel of 0xRRGGBB, through the inverse of the sRGB transfer function.
static double linear_channel(uint32_t colour, int shift)
{
    double value = (colour >> shift & 0xff) / 255.0;
    return value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4);
}

static void add_surface(sst_pack_prim material, const sst_pack_look *look)
{
    sst_pack_prim shader = sst_pack_child(material, "Shader", "Surface");
    sst_draft_text(shader.draft, "uniform token", "info:id", "UsdPreviewSurface");
    sst_draft_vector(shader.draft, "color3f", "inputs:diffuseColor",
                     (sst_vec3){linear_channel(look->colour, 16), linear_channel(look->colour, 8),
                                linear_channel(look->colour, 0)});
    sst_draft_real(shader.draft, "float", "inputs:metallic", look->metallic);
    sst_draft_real(shader.draft, "float", "inputs:roughness", look->roughness);
    sst_draft_real(shader.draft, "float", "inputs:opacity", look->opacity);
    sst_draft_attribute(shader.draft, "token", "outputs:surface");
    sst_draft_connect(sst_draft_attribute(material.draft, "token", "outputs:surface"), shader.path,
                      "outputs:surface");
}

static sst_pack_prim add_labelled(sst_pack_prim scope, const char *name, const char *substance)
{
    sst_pack_prim material = sst_pack_child(scope, "Material", name);
    label(material, "material", &substance, 1);
    return material;
}

const sst_path *sst_pack_add_look(sst_pack_prim scope, const sst_pack_look *look)
{
    sst_pack_prim material = add_labelled(scope, look->name, look->substance);
    add_surface(material, look);
    return material.path;
}

const sst_path *sst_pack_add_material(sst_pack_prim scope, const char *name, const char *substance,
                                      const sst_material *material)
{
    sst_pack_prim prim = add_labelled(scope, name, substance);
    sst_draft_schema(prim.draft, "PhysicsMaterialAPI");
    sst_draft_real(prim.draft, "float", "physics:staticFriction", material->static_friction);
    sst_draft_real(prim.draft, "float", "physics:dynamicFriction", material->dynamic_friction);
    sst_draft_real(prim.draft, "float", "physics:restitution", material->restitution);
    return prim.path;
}

void sst_pack_bind(sst_pack_prim prim, const char *relationship, const sst_path *material)
{
    sst_draft_schema(prim.draft, "MaterialBindingAPI");
    sst_draft_targets(prim.draft, relationship, &material, 1);
}

void sst_pack_add_ground(sst_pack_prim world, sst_bounds content)
{
    sst_draft scene = sst_pack_child(world, "PhysicsScene", "PhysicsScene").draft;
    sst_draft_vector(scene, "vector3f", "physics:gravityDirection", (sst_vec3){0, 0, -1});
    sst_draft_real(scene, "float", "physics:gravityMagnitude", 9.81);

    sst_pose pose = {sst_bounds_centre(content), SST_NO_TURN};
    sst_vec3 size = sst_scale(sst_bounds_half(sst_bounds_grow(content, GROUND_MARGIN)), 2);
    pose.position.z = -GROUND_THICKNESS / 2;
    size.z = GROUND_THICKNESS;
    sst_pack_prim ground = sst_pack_child(world, "Cube", "Ground");
    sst_draft_pose(ground.draft, pose, &size);
    sst_draft_real(ground.draft, "double", "size", 1);
    sst_draft_reals(ground.draft, "float3[]", "extent", (double[]){-0.5, -0.5, -0.5, 0.5, 0.5, 0.5},
                    2);
    sst_draft_vector(ground.draft, "color3f[]", "primvars:displayColor", (sst_vec3){0.4, 0.4, 0.4});
    sst_draft_schema(ground.draft, "PhysicsCollisionAPI");
    label(ground, "class", (const char *[]){"ground"}, 1);

    sst_material floor = {.static_friction = 0.6, .dynamic_friction = 0.5, .restitution = 0.1};
    sst_pack_bind(ground, "material:binding:physics",
                  sst_pack_add_material(world, "GroundMaterial", "concrete", &floor));
}

static void copy_contents(sst_layer *layer, sst_spec *spec, const sst_spec *model)
{
    spec->type_name = model->type_name;
    spec->specifier = model->specifier;
    spec->custom = model->custom;
    spec->uniform = model->uniform;
    for (const sst_field *field = model->fields; field; field = field->next) {
        sst_spec_set(layer, spec, field->key, field->value);
    }

    for (sst_family family = SST_CHILDREN; model->families && family <= SST_PROPERTIES; family++) {
        for (const sst_spec *child = sst_spec_first(model, family); child; child = child->next) {
            copy_contents(layer, sst_spec_add(layer, spec, child->kind, child->name), child);
        }
    }
}

void sst_pack_repeat(sst_pack_prim prim, const sst_spec *model)
{
    copy_contents(prim.draft.layer, prim.draft.spec, model);
}
