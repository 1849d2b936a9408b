#include "physics/usd/author.h"

#include "usd/layer/list_op.h"

static sst_name name_of(sst_draft draft, const char *text)
{
    return sst_name_of(draft.layer->context, text);
}

static void set(sst_draft draft, sst_name key, sst_value value)
{
    sst_spec_set(draft.layer, draft.spec, key, value);
}

sst_draft sst_draft_prim(sst_layer *layer, const sst_path *path, const char *type)
{
    sst_draft prim = {layer, sst_layer_prim(layer, path)};
    prim.spec->specifier = SST_DEF;
    if (type) {
        prim.spec->type_name = name_of(prim, type);
    }
    return prim;
}

// Sets a list op of names or of paths, both of which are pointers.
static void set_list(sst_draft draft, sst_name key, sst_type type, sst_list_edit edit,
                     const void *items, size_t count)
{
    sst_arena *arena = &draft.layer->arena;
    sst_items list = {sst_arena_copy(arena, items, count * sizeof(void *)), (uint32_t)count, 0};
    set(draft, key, sst_list_op_with(arena, (sst_value){0}, type, edit, list));
}

void sst_draft_schema(sst_draft prim, const char *schema)
{
    const sst_list_op *op =
        sst_value_list_op(sst_spec_get(prim.spec, sst_key_apiSchemas), SST_TYPE_TOKEN);
    sst_items old = op ? op->lists[SST_PREPEND] : (sst_items){0};
    sst_name *names = SST_NEW(&prim.layer->arena, sst_name, old.count + 1);
    sst_copy((void *)names, old.items, old.count * sizeof *names);
    names[old.count] = name_of(prim, schema);

    if (!sst_items_repeat(SST_TYPE_TOKEN, (sst_items){(const void *)names, old.count + 1, 0})) {
        set_list(prim, sst_key_apiSchemas, SST_TYPE_TOKEN, SST_PREPEND, (const void *)names,
                 old.count + 1);
    }
}

void sst_draft_note(sst_draft owner, const char *key, sst_type type, const char *text)
{
    sst_name name = name_of(owner, text);
    set(owner, name_of(owner, key), sst_value_of(&owner.layer->arena, type, (const void *)&name));
}

void sst_draft_number(sst_draft owner, const char *key, sst_type type, double number)
{
    set(owner, name_of(owner, key),
        sst_value_from_reals(&owner.layer->arena, type, SST_SINGLE, &number, 1));
}

void sst_draft_sublayer(sst_layer *layer, const char *asset)
{
    sst_arc arc = {.asset = sst_name_of(layer->context, asset), .retiming = SST_NO_RETIMING};
    sst_spec_set(layer, layer->root, sst_key_subLayers,
                 sst_value_make(&layer->arena, SST_TYPE_SUBLAYER, SST_LIST, &arc, 1));
}

void sst_draft_reference(sst_draft prim, const sst_path *target)
{
    sst_arena *arena = &prim.layer->arena;
    sst_arc arc = {.asset = name_of(prim, ""), .prim = target, .retiming = SST_NO_RETIMING};
    sst_items list = {sst_arena_copy(arena, &arc, sizeof arc), 1, 0};
    set(prim, sst_key_references,
        sst_list_op_with(arena, (sst_value){0}, SST_TYPE_REFERENCE, SST_PREPEND, list));
}

static sst_draft property(sst_draft prim, sst_spec_kind kind, const char *name)
{
    sst_spec *spec = sst_spec_find(prim.spec, SST_PROPERTIES, name_of(prim, name));
    if (!spec) {
        spec = sst_spec_add(prim.layer, prim.spec, kind, name_of(prim, name));
    }
    return (sst_draft){prim.layer, spec};
}

sst_draft sst_draft_attribute(sst_draft prim, const char *type, const char *name)
{
    sst_draft attribute = property(prim, SST_SPEC_ATTRIBUTE, name);
    attribute.spec->uniform = sst_starts_with(type, "uniform ");
    attribute.spec->type_name =
        name_of(prim, attribute.spec->uniform ? strchr(type, ' ') + 1 : type);
    return attribute;
}

static sst_value value_for(sst_draft attribute, const double *numbers, size_t count)
{
    sst_value kind = sst_value_kind(attribute.spec->type_name);
    return sst_value_from_reals(&attribute.layer->arena, kind.type, kind.shape, numbers, count);
}

sst_draft sst_draft_reals(sst_draft prim, const char *type, const char *name, const double *numbers,
                          size_t count)
{
    sst_draft attribute = sst_draft_attribute(prim, type, name);
    set(attribute, sst_key_default, value_for(attribute, numbers, count));
    return attribute;
}

sst_draft sst_draft_text(sst_draft prim, const char *type, const char *name, const char *text)
{
    sst_draft attribute = sst_draft_attribute(prim, type, name);
    sst_draft_note(attribute, sst_key_default, sst_value_kind(attribute.spec->type_name).type,
                   text);
    return attribute;
}

void sst_draft_real(sst_draft prim, const char *type, const char *name, double number)
{
    sst_draft_reals(prim, type, name, &number, 1);
}

void sst_draft_unless(sst_draft prim, const char *type, const char *name, double number,
                      double fallback)
{
    if (number != fallback) {
        sst_draft_real(prim, type, name, number);
    }
}

void sst_draft_vector(sst_draft prim, const char *type, const char *name, sst_vec3 v)
{
    sst_draft_reals(prim, type, name, (double[]){v.x, v.y, v.z}, 1);
}

void sst_draft_quat(sst_draft prim, const char *type, const char *name, sst_quat q)
{
    sst_draft_reals(prim, type, name, (double[]){q.w, q.x, q.y, q.z}, 1);
}

void sst_draft_samples(sst_draft attribute, sst_records records, size_t offset)
{
    sst_sample *samples = sst_allocate(records.count, sizeof *samples);
    for (size_t i = 0; i < records.count; i++) {
        const double *record = records.numbers + i * records.stride;
        // The code is rounded, so that whole frames have whole time codes.
        double code = round((records.start + record[0] * records.codes) * 1e9) / 1e9;
        samples[i] = (sst_sample){code, value_for(attribute, record + offset, 1)};
    }
    set(attribute, sst_key_timeSamples,
        sst_samples_make(&attribute.layer->arena, samples, records.count));
    free(samples);
}

void sst_draft_order(sst_draft prim, const char *const *ops, size_t count)
{
    sst_name *names = SST_NEW(&prim.layer->arena, sst_name, count);
    for (size_t i = 0; i < count; i++) {
        names[i] = name_of(prim, ops[i]);
    }
    set(sst_draft_attribute(prim, "uniform token[]", "xformOpOrder"), sst_key_default,
        sst_value_make(&prim.layer->arena, SST_TYPE_TOKEN, SST_ARRAY, (const void *)names, count));
}

void sst_draft_pose(sst_draft prim, sst_pose pose, const sst_vec3 *scale)
{
    static const char *const ops[] = {"xformOp:translate", "xformOp:orient", "xformOp:scale"};
    sst_draft_vector(prim, "double3", ops[0], pose.position);
    sst_draft_quat(prim, "quatd", ops[1], pose.orientation);
    if (scale) {
        sst_draft_vector(prim, "double3", ops[2], *scale);
    }
    sst_draft_order(prim, ops, scale ? 3 : 2);
}

void sst_draft_targets(sst_draft prim, const char *name, const sst_path *const *paths, size_t count)
{
    set_list(property(prim, SST_SPEC_RELATIONSHIP, name), sst_key_targetPaths, SST_TYPE_PATH,
             SST_EXPLICIT, (const void *)paths, count);
}

void sst_draft_connect(sst_draft attribute, const sst_path *prim, const char *output)
{
    const sst_path *path = sst_path_append(attribute.layer->context, prim, SST_PATH_PROPERTY,
                                           name_of(attribute, output));
    set_list(attribute, sst_key_connectionPaths, SST_TYPE_PATH, SST_EXPLICIT, (const void *)&path,
             1);
}
