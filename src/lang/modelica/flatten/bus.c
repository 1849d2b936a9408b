// Expandable connectors (Modelica 3.6, section 9.1.3). Before anything is connected, the
// connections are surveyed until each bus has every member that it or a bus joined to it needs.
#include "lang/modelica/front.h"

// What one argument of connect() names.
typedef struct {
    mo_member *member; // NULL unless the whole path is there.
    mo_scope *bus;     // The bus that would have to gain the path's last name; usually NULL.
    bool is_broken;
} connect_target;

static bool is_bus(mo_value value)
{
    return value.kind == MO_RECORD && value.count && value.cells[0].record->definition->expandable;
}

bool mo_is_on_bus(mo_compiler *c, mo_member *member)
{
    if (member->is_connected) {
        return true;
    }
    const mo_type *type = mo_type_of(c, member);
    return type->definition->expandable || type->prefixes.variability <= MO_PARAMETER;
}

static void mark_connected(mo_compiler *c, mo_member *member)
{
    c->front->buses_grew |= !member->is_connected && member->home->instance->definition->expandable;
    member->is_connected = true;
}

// Follows a path from `part` on, and marks each member on the way as connected.
static void follow(const mo_context *context, mo_member *member, const mo_path *path, int part,
                   connect_target *found)
{
    mo_compiler *c = context->c;
    if (!member || !mo_is_component(member) || !mo_is_present(c, member)) {
        found->is_broken = true;
        return;
    }

    mark_connected(c, member);
    mo_value value =
        mo_subscript(context, mo_read(context, member), path->parts.items[part].subscripts);
    if (part + 1 == path->parts.count) {
        found->member = member;
        return;
    }

    const mo_part *next = &path->parts.items[part + 1];
    mo_descend(c);
    for (int i = 0; value.kind == MO_RECORD && i < value.count; i++) {
        mo_scope *inside = value.cells[i].record;
        if (mo_member_named(c, inside, next->name)) {
            follow(context, mo_field(c, inside, next->name), path, part + 1, found);
            continue;
        }
        found->is_broken = true;
        found->bus = is_bus(value) && !value.rank && part + 2 == path->parts.count ? inside : NULL;
    }
    mo_ascend(c);
}

// A new member of the type of `model`, with the size of `value`.
static void add_like(mo_compiler *c, mo_scope *bus, sst_name name, const mo_member *model,
                     mo_value value)
{
    mo_element *element = MO_NEW(c, mo_element, 1);
    *element = (mo_element){.name = name,
                            .where = c->where,
                            .prefixes.variability = model->element->prefixes.variability,
                            .type = model->element->type};

    // Dimensions that come with the type must not be declared again.
    int of_type = model->type.extents.count - model->element->dimensions.count;
    for (int i = 0; i < value.rank - of_type; i++) {
        mo_expression *size = MO_NEW(c, mo_expression, 1);
        *size = (mo_expression){
            .kind = MO_INTEGER, .where = c->where, .number = value.dimensions[i].size};
        MO_ADD(c, &element->dimensions, size);
    }

    mo_member *member = mo_add_member(c, bus, element);
    member->scope = model->scope;
    MO_ADD(c, &bus->members, member);
    mark_connected(c, member);
}

// Gives the bus `to` each member that the bus `from` has.
static void share_members(const mo_context *context, mo_value from, mo_value to)
{
    mo_compiler *c = context->c;
    if (!is_bus(from) || !is_bus(to) || from.count != to.count) {
        return; // Connecting them will say what is wrong.
    }

    sst_location where = c->where;
    mo_descend(c);
    for (int i = 0; i < from.count; i++) {
        const mo_scope *giver = from.cells[i].record;
        mo_scope *taker = to.cells[i].record;
        for (int k = 0, count = giver->members.count; k < count; k++) {
            mo_member *given = giver->members.items[k];
            mo_spend(c, 8);
            if (!mo_is_component(given) || !mo_is_on_bus(c, given) ||
                mo_type_of(c, given)->prefixes.variability <= MO_PARAMETER) {
                continue;
            }

            mo_value value = mo_read(context, given);
            mo_member *taken = mo_member_named(c, taker, given->name);
            c->where = where;
            if (!taken) {
                add_like(c, taker, given->name, given, value);
            } else {
                mark_connected(c, taken);
                share_members(context, value, mo_read(context, taken));
            }
        }
    }
    mo_ascend(c);
}

void mo_survey_connection(const mo_context *context, const mo_clause *clause)
{
    mo_compiler *c = context->c;
    const mo_expression *const written[] = {clause->left, clause->right};
    connect_target ends[2] = {{0}};
    for (int i = 0; i < 2; i++) {
        const mo_path *path = &written[i]->path;
        follow(context, mo_look_up(c, context->scope, path->parts.items[0].name), path, 0,
               &ends[i]);
    }

    // Each side may gain members from the other.
    for (int i = 0; i < 2; i++) {
        const connect_target *other = &ends[1 - i];
        if (other->is_broken || !other->member) {
            continue;
        }

        mo_value value = mo_evaluate(context, written[1 - i]);
        const mo_part *last = &written[i]->path.parts.items[written[i]->path.parts.count - 1];
        c->where = written[i]->where;
        if (ends[i].bus && last->subscripts.count) {
            mo_unsupported(c,
                           "an element of an array that the expandable connector does not declare");
        }
        if (ends[i].bus) {
            add_like(c, ends[i].bus, last->name, other->member, value);
        } else if (!ends[i].is_broken && is_bus(value)) {
            share_members(context, value, mo_evaluate(context, written[i]));
        }
    }
}
