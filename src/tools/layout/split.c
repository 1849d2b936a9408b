// Dealing the specs of a flattened stage out to the layers that are meant for them.
#include "tools/layout/layout.h"
#include "tools/layout/specs.h"

enum {
    OF_ENTRY = SST_OWN_STORE + SST_ENTRY,
    OF_BASE = SST_OWN_STORE + SST_BASE,
    OF_PHYSICS = SST_OWN_STORE + SST_PHYSICS
};

// Where one tree goes: a root prim, or a prototype.
typedef struct {
    sst_restructuring *whole;
    const sst_layer *flat;
    sst_map *hashes;            // Of the prototypes in `flat`; and under a root prim, their stores.
    const sst_path *root, *top; // The root prim that it is used under, and itself.
    sst_layer *layers[SST_PARTS];
    const sst_path *roots[SST_PARTS]; // What `top` is in each.
} dealer;

static bool starts_with_any(const char *name, const char *const *prefixes)
{
    while (*prefixes && !sst_starts_with(name, *prefixes)) {
        prefixes++;
    }
    return *prefixes != NULL;
}

static bool is_physics_schema(const char *name)
{
    return name && starts_with_any(
                       name, (const char *[]){"Physics", "Physx", "Mjc", "Newton", "Isaac", NULL});
}

bool sst_is_physics_property(const char *name)
{
    return starts_with_any(name, (const char *[]){"physics:", "physx",
                                                  "drive:", "limit:", "state:", "mjc:", "newton:",
                                                  "isaac:", "material:binding:physics", NULL});
}

bool sst_spec_has_physics(const sst_spec *spec)
{
    bool found = is_physics_schema(spec->type_name);
    sst_items schemas = sst_spec_items(spec, sst_key_apiSchemas);
    for (size_t i = 0; i < schemas.count; i++) {
        found |= is_physics_schema(((const sst_name *)schemas.items)[i]);
    }
    for (const sst_spec *it = sst_spec_first(spec, SST_PROPERTIES); it; it = it->next) {
        found |= sst_is_physics_property(it->name);
    }
    return found;
}

static bool has_type(const sst_spec *spec, const char *type)
{
    return spec->type_name && sst_equal(spec->type_name, type);
}

static bool is_program(const sst_spec *spec)
{
    sst_items schemas = sst_spec_items(spec, sst_key_apiSchemas);
    bool found = false;
    for (size_t i = 0; i < schemas.count; i++) {
        found |= sst_equal(((const sst_name *)schemas.items)[i], "LunCoProgramAPI");
    }
    return found;
}

static bool is_all_physics(const sst_spec *spec)
{
    return is_physics_schema(spec->type_name) ||
           (has_type(spec, "Material") && sst_spec_has_physics(spec) &&
            !sst_spec_first(spec, SST_CHILDREN));
}

static bool is_shape(const sst_spec *spec)
{
    for (const sst_spec *it = sst_spec_first(spec, SST_PROPERTIES); it && !spec->type_name;
         it = it->next) {
        if (sst_equal(it->name, "points")) {
            return true;
        }
    }
    return has_type(spec, "Mesh") || has_type(spec, "TetMesh") || has_type(spec, "Points") ||
           has_type(spec, "NurbsPatch") ||
           (spec->type_name && sst_ends_with(spec->type_name, "Curves"));
}

static bool leaves(const sst_spec *property, const sst_path *top)
{
    sst_items paths = sst_spec_paths(property);
    for (size_t i = 0; i < paths.count; i++) {
        if (!sst_path_within(((const sst_path *const *)paths.items)[i], top)) {
            return true;
        }
    }
    return false;
}

// A shape or a material on its way to a store.
typedef struct {
    int store;
    const sst_path *top; // NULL for none.
} consignment;

static bool goes_along(consignment it, const sst_spec *spec)
{
    if (!it.top) {
        return false;
    }
    if (spec->kind == SST_SPEC_PRIM) {
        return it.store == SST_SHAPES
                   ? has_type(spec, "GeomSubset")
                   : !sst_spec_field(spec, sst_key_references) && !is_all_physics(spec);
    }
    bool placing = starts_with_any(
        spec->name, (const char *[]){"xformOp", "visibility", "purpose", "material:binding", NULL});
    return !sst_is_physics_property(spec->name) && !leaves(spec, it.top) &&
           !(it.store == SST_SHAPES && placing);
}

static uint64_t consignment_hash(consignment it, const sst_spec *spec)
{
    uint64_t hash = SST_KEY(spec->type_name);
    for (unsigned family = SST_CHILDREN; family <= SST_PROPERTIES; family++) {
        for (const sst_spec *part = sst_spec_first(spec, family); part; part = part->next) {
            if (goes_along(it, part)) {
                hash += sst_hash_pair(SST_KEY(part->name), family == SST_CHILDREN
                                                               ? consignment_hash(it, part)
                                                               : sst_spec_hash(part, it.top));
            }
        }
    }
    return hash;
}

static void consign(sst_layer *layer, sst_spec *to, consignment it, const sst_spec *spec,
                    const sst_path *stored)
{
    to->specifier = spec->specifier;
    to->type_name = spec->type_name;
    for (const sst_spec *part = sst_spec_first(spec, SST_PROPERTIES); part; part = part->next) {
        if (goes_along(it, part)) {
            sst_spec_copy(layer, to, part, (sst_rebasing){it.top, stored});
        }
    }
    for (const sst_spec *part = sst_spec_first(spec, SST_CHILDREN); part; part = part->next) {
        if (goes_along(it, part)) {
            consign(layer, sst_spec_like(layer, to, part), it, part, stored);
        }
    }
}

static const sst_path *new_entry(sst_restructuring *self, int which, const char *name)
{
    sst_store *store = &self->stores[which];
    sst_context *context = store->layer->context;
    sst_word *count = sst_map_at(&self->names_taken, SST_KEY(store), SST_KEY(name));
    sst_name free_name;
    do {
        const char *number =
            count->number ? sst_arena_format(&self->arena, "_%zu", (size_t)count->number) : "";
        free_name = sst_name_of(
            context, sst_arena_format(&self->arena, "%s%s%s", name, store->suffix, number));
        count->number++;
    } while (sst_spec_find(store->scope, SST_CHILDREN, free_name));
    sst_spec *entry = sst_spec_add(store->layer, store->scope, SST_SPEC_PRIM, free_name);
    entry->specifier = which == OF_PHYSICS ? SST_OVER : SST_DEF;
    return sst_spec_path(context, entry);
}

static sst_spec *spec_in(const dealer *self, int part, const sst_path *path)
{
    return sst_layer_prim(self->layers[part],
                          sst_path_rebase(self->flat->context, path, self->top, self->roots[part]));
}

static void refer(const dealer *self, int part, const sst_path *path, int store,
                  const sst_path *entry)
{
    const sst_store *to = &self->whole->stores[store];
    sst_arc arc = {
        sst_name_of(self->flat->context, to->layer == self->layers[part] ? "" : to->file), entry,
        .retiming = SST_NO_RETIMING};
    sst_spec_prepend(self->layers[part], spec_in(self, part, path), sst_key_references,
                     SST_TYPE_REFERENCE, &arc, 1);
}

static void send_to_store(const dealer *self, consignment it, const sst_spec *spec)
{
    sst_restructuring *whole = self->whole;
    sst_store *store = &whole->stores[it.store];
    // Materials are told apart by their names too, which people know them by.
    uint64_t hash =
        consignment_hash(it, spec) + (it.store == SST_MATERIALS ? SST_KEY(spec->name) : 0);
    const sst_path *entry = sst_map_get(&whole->stored, SST_KEY(store), hash).constant;
    if (!entry) {
        entry = new_entry(whole, it.store, spec->name);
        sst_map_at(&whole->stored, SST_KEY(store), hash)->constant = entry;
        consign(store->layer, sst_layer_find(store->layer, entry), it, spec, entry);
    }
    refer(self, SST_BASE, it.top, it.store, entry);
}

static const sst_spec *prototype_of(const dealer *self, const sst_spec *spec)
{
    sst_items arcs = sst_spec_items(spec, sst_key_references);
    return arcs.count ? sst_layer_find(self->flat, ((const sst_arc *)arcs.items)->prim) : NULL;
}

static uint64_t prototype_hash(const dealer *self, const sst_spec *prototype);

static uint64_t tree_hash(const dealer *self, const sst_spec *spec, const sst_path *top)
{
    const sst_spec *prototype = prototype_of(self, spec);
    uint64_t hash = sst_spec_hash(spec, top);
    if (prototype) {
        hash += prototype_hash(self, prototype) -
                sst_field_hash(sst_spec_field(spec, sst_key_references), top);
    }
    for (unsigned family = SST_CHILDREN; family <= SST_PROPERTIES; family++) {
        for (const sst_spec *it = sst_spec_first(spec, family); it; it = it->next) {
            hash += sst_hash_pair(SST_KEY(it->name), tree_hash(self, it, top));
        }
    }
    return hash;
}

static uint64_t prototype_hash(const dealer *self, const sst_spec *prototype)
{
    uint64_t hash = sst_map_get(self->hashes, SST_KEY(prototype), 0).number;
    hash = hash ? hash : tree_hash(self, prototype, sst_spec_path(self->flat->context, prototype));
    return sst_map_at(self->hashes, SST_KEY(prototype), 0)->number = hash;
}

static void deal_children(const dealer *self, const sst_spec *spec, const sst_path *path,
                          consignment stored);

// Whether a path in it, other than one of physics, leaves both its prototype and `scope`.
static bool escapes(const dealer *self, const sst_spec *spec, const sst_path *prototype,
                    const sst_path *scope)
{
    const sst_spec *inner = prototype_of(self, spec);
    bool found = inner && escapes(self, inner, sst_spec_path(self->flat->context, inner), scope);
    for (const sst_spec *it = sst_spec_first(spec, SST_PROPERTIES); it && !found; it = it->next) {
        found = !sst_is_physics_property(it->name) && leaves(it, prototype) &&
                (!scope || leaves(it, scope));
    }
    for (const sst_spec *it = sst_spec_first(spec, SST_CHILDREN); it && !found; it = it->next) {
        found = escapes(self, it, prototype, scope);
    }
    return found;
}

static int store_for(const dealer *self, const sst_spec *prototype)
{
    const sst_path *path = sst_spec_path(self->flat->context, prototype);
    int store = (int)sst_map_get(self->hashes, SST_KEY(prototype), SST_KEY(self->root)).number;
    if (!store) {
        store = !escapes(self, prototype, path, NULL)        ? SST_PROTOTYPES
                : escapes(self, prototype, path, self->root) ? OF_ENTRY
                                                             : OF_BASE;
        sst_map_at(self->hashes, SST_KEY(prototype), SST_KEY(self->root))->number = (uint64_t)store;
    }
    return store == OF_BASE && self->layers[SST_BASE] == self->whole->stores[OF_ENTRY].layer
               ? OF_ENTRY
               : store;
}

// Nothing can be laid over the inside of an instance, so its physics is a second reference.
static void deal_instance(const dealer *self, const sst_spec *spec, const sst_path *path,
                          const sst_spec *prototype)
{
    sst_restructuring *whole = self->whole;
    int which = store_for(self, prototype);
    const sst_store *store = &whole->stores[which];
    uint64_t hash = prototype_hash(self, prototype);
    const dealer *inner = sst_map_get(&whole->stored, SST_KEY(store), hash).constant;
    if (!inner) {
        const sst_path *entry = new_entry(whole, which, spec->name);
        dealer made = {whole,
                       self->flat,
                       self->hashes,
                       self->root,
                       sst_spec_path(self->flat->context, prototype),
                       {store->layer, store->layer, whole->stores[OF_PHYSICS].layer},
                       {entry, entry, new_entry(whole, OF_PHYSICS, spec->name)}};
        inner = sst_arena_copy(&whole->arena, &made, sizeof made);
        sst_map_at(&whole->stored, SST_KEY(store), hash)->constant = inner;
        deal_children(inner, prototype, inner->top, (consignment){0});
    }

    refer(self, which == OF_ENTRY ? SST_ENTRY : SST_BASE, path, which, inner->roots[SST_BASE]);
    if (sst_layer_find(inner->layers[SST_PHYSICS], inner->roots[SST_PHYSICS])->families) {
        refer(self, SST_PHYSICS, path, OF_PHYSICS, inner->roots[SST_PHYSICS]);
    }
}

static void deal_schemas(const dealer *self, const sst_spec *spec, const sst_path *path)
{
    sst_items all = sst_spec_items(spec, sst_key_apiSchemas);
    sst_name *chosen = SST_NEW(&self->whole->arena, sst_name, all.count);
    for (int part = SST_BASE; part <= SST_PHYSICS; part++) {
        size_t count = 0;
        for (size_t i = 0; i < all.count; i++) {
            chosen[count] = ((const sst_name *)all.items)[i];
            count += is_physics_schema(chosen[count]) == (part == SST_PHYSICS);
        }
        if (count) {
            sst_spec_prepend(self->layers[part], spec_in(self, part, path), sst_key_apiSchemas,
                             SST_TYPE_TOKEN, (const void *)chosen, count);
        }
    }
}

// The validator wants a Scope of these names hidden; as an Xform it stays as it is. But a program
// on a Scope belongs to the parent, and on an Xform it would not.
static sst_name type_for(const dealer *self, const sst_spec *spec)
{
    bool reserved = has_type(spec, "Scope") && !is_program(spec) &&
                    (sst_equal(spec->name, "Meshes") || sst_equal(spec->name, "Visuals"));
    return reserved ? sst_name_of(self->flat->context, "Xform") : spec->type_name;
}

static void deal(const dealer *self, const sst_spec *spec, const sst_path *path, consignment stored)
{
    const sst_spec *prototype = prototype_of(self, spec);
    if (is_all_physics(spec) && !prototype && !sst_spec_first(spec, SST_CHILDREN)) {
        sst_spec_copy_all(self->layers[SST_PHYSICS], spec_in(self, SST_PHYSICS, path)->parent, spec,
                          (sst_rebasing){self->top, self->roots[SST_PHYSICS]});
        return;
    }

    sst_spec *own = spec_in(self, SST_BASE, path);
    if (!goes_along(stored, spec)) {
        own->specifier = spec->specifier;
        bool storable = !prototype && (is_shape(spec) || has_type(spec, "Material"));
        stored = (consignment){is_shape(spec) ? SST_SHAPES : SST_MATERIALS, storable ? path : NULL};
        own->type_name = storable ? NULL : type_for(self, spec);
        if (storable) {
            send_to_store(self, stored, spec);
        }
    }

    for (const sst_field *field = spec->fields; field; field = field->next) {
        if (field->key == sst_key_primOrder) {
            sst_spec_set(self->layers[SST_ENTRY], spec_in(self, SST_ENTRY, path), field->key,
                         field->value);
        } else if (field->key != sst_key_apiSchemas && field->key != sst_key_references) {
            sst_spec_set(self->layers[SST_BASE], own, field->key, field->value);
        }
    }

    deal_schemas(self, spec, path);
    for (const sst_spec *it = sst_spec_first(spec, SST_PROPERTIES); it; it = it->next) {
        // A path cannot lead out of a reference, so one to another root prim is in the entry layer.
        int part = sst_is_physics_property(it->name) ? SST_PHYSICS
                   : leaves(it, self->top)           ? SST_ENTRY
                                                     : SST_BASE;
        if (!goes_along(stored, it)) {
            sst_spec_copy(self->layers[part], spec_in(self, part, path), it,
                          (sst_rebasing){self->top, self->roots[part]});
        }
    }

    if (prototype) {
        deal_instance(self, spec, path, prototype);
    }
    deal_children(self, spec, path, stored);
}

static void deal_children(const dealer *self, const sst_spec *spec, const sst_path *path,
                          consignment stored)
{
    for (const sst_spec *it = sst_spec_first(spec, SST_CHILDREN); it; it = it->next) {
        deal(self, it, sst_path_append(self->flat->context, path, SST_PATH_PRIM, it->name), stored);
    }
}

sst_parts sst_layout_split(sst_restructuring *self, const sst_layer *flat)
{
    sst_parts parts;
    sst_map hashes = {0};
    for (size_t i = 0; i < SST_PARTS; i++) {
        parts.layers[i] = sst_restructuring_layer(self);
    }

    const sst_field *order = sst_spec_field(flat->root, sst_key_primOrder);
    if (order) {
        sst_spec_set(parts.layers[SST_BASE], parts.layers[SST_BASE]->root, order->key,
                     order->value);
    }

    for (const sst_spec *it = sst_spec_first(flat->root, SST_CHILDREN); it; it = it->next) {
        const sst_path *path = sst_spec_path(flat->context, it);
        dealer root = {self,
                       flat,
                       &hashes,
                       path,
                       path,
                       {parts.layers[0], parts.layers[1], parts.layers[2]},
                       {path, path, path}};
        // The others are prototypes, which their instances bring.
        if (sst_stage_prim(self->stage, path)) {
            deal(&root, it, path, (consignment){0});
        }
    }
    sst_map_free(&hashes);
    return parts;
}
