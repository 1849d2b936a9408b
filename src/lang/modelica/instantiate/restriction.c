// What each kind of class may hold and extend (Modelica 3.6, sections 4.4, 4.7, 7.1.3 and 12.2).
#include "lang/modelica/front.h"

// Compares two spans of source, apart from white space.
static bool same_text(sst_location a, uint32_t a_end, sst_location b, uint32_t b_end)
{
    const char *left = a.source->text + a.offset;
    const char *right = b.source->text + b.offset;
    for (;; left++, right++) {
        left += strspn(left, " \t\r\n");
        right += strspn(right, " \t\r\n");
        bool left_ends = left >= a.source->text + a_end;
        bool right_ends = right >= b.source->text + b_end;
        if (left_ends || right_ends || *left != *right) {
            return left_ends && right_ends;
        }
    }
}

bool mo_same_declaration(const mo_element *a, const mo_element *b)
{
    if (a->definition && b->definition && a->definition->shorthand && b->definition->shorthand) {
        return mo_same_declaration(a->definition->shorthand, b->definition->shorthand);
    }
    if (a->definition || b->definition) {
        return a->definition && b->definition &&
               same_text(a->where, a->definition->end, b->where, b->definition->end);
    }

    if (a->type.parts.items[a->type.parts.count - 1].name !=
            b->type.parts.items[b->type.parts.count - 1].name ||
        a->dimensions.count != b->dimensions.count ||
        a->prefixes.variability != b->prefixes.variability) {
        return false;
    }

    const mo_modification *left = a->modification;
    const mo_modification *right = b->modification;
    if (!left || !right) {
        return left == right;
    }
    return same_text(left->where, left->end, right->where, right->end);
}

void mo_check_inheritance(mo_compiler *c, const mo_class *derived, const mo_type *base)
{
    mo_restriction child = derived->restriction;
    mo_restriction parent = base->restriction;
    bool allowed = child == parent || child == MO_A_CLASS || parent == MO_A_CLASS ||
                   (child == MO_A_MODEL && parent == MO_A_BLOCK) ||
                   (child == MO_A_CONNECTOR && parent == MO_A_TYPE) ||
                   (parent == MO_A_RECORD && (child == MO_A_MODEL || child == MO_A_BLOCK ||
                                              child == MO_A_CONNECTOR || child == MO_A_TYPE));
    if (!allowed) {
        mo_fail(c, &mo_rule_declaration, "the %s %s cannot extend %s %s",
                mo_restriction_words[child], derived->name,
                sst_article(mo_restriction_words[parent]), mo_restriction_words[parent]);
    }
}

void mo_check_base(mo_compiler *c, const mo_class *derived, const mo_type *base)
{
    mo_check_inheritance(c, derived, base);
    if (mo_is_simple_type(base)) {
        mo_fail(c, &mo_rule_declaration,
                "%s extends a simple, array or prefixed type, so it can hold nothing else",
                derived->name);
    }
}

// Like the other *_fault functions, this says what is not allowed, or gives NULL.
static const char *section_fault(mo_restriction restriction, const mo_section *section, int earlier)
{
    if (restriction != MO_A_FUNCTION) {
        return mo_is_model_like(restriction) ? NULL : "equations or algorithms";
    }
    if (!section->algorithm || section->initial) {
        return "equations or initial sections";
    }
    return earlier ? "two algorithms" : NULL;
}

static const char *member_fault(mo_restriction restriction, const mo_member *member)
{
    const mo_element *element = member->declared;
    bool is_data = restriction == MO_A_RECORD || restriction == MO_A_CONNECTOR;
    if ((is_data || restriction == MO_A_FUNCTION) && (element->inner || element->outer)) {
        return "inner or outer elements";
    }
    if (is_data && member->is_protected) {
        return "protected elements";
    }
    if (element->form != MO_COMPONENT) {
        return NULL;
    }

    mo_prefixes prefixes = element->prefixes;
    switch (restriction) {
    case MO_A_RECORD:
        if (prefixes.causality || prefixes.flow || prefixes.stream) {
            return "inputs, outputs, flows or streams";
        }
        return NULL;
    case MO_A_PACKAGE:
        return prefixes.variability != MO_CONSTANT ? "components other than constants" : NULL;
    case MO_AN_OPERATOR:
        return "components";
    default:
        return prefixes.stream && restriction != MO_A_CONNECTOR ? "stream variables" : NULL;
    }
}

static void refuse(mo_compiler *c, const mo_scope *instance, sst_location where, const char *fault)
{
    if (fault) {
        c->where = where;
        mo_fail(c, &mo_rule_declaration, "the %s %s cannot have %s",
                mo_restriction_words[instance->type->restriction], instance->definition->name,
                fault);
    }
}

void mo_check_class(mo_compiler *c, const mo_scope *instance)
{
    mo_restriction restriction = instance->type->restriction;
    int sections = 0;
    for (int i = 0; i < instance->parts.count; i++) {
        const mo_class *part = instance->parts.items[i]->definition;
        for (int j = 0; j < part->sections.count; j++) {
            const mo_section *section = &part->sections.items[j];
            refuse(c, instance, section->where, section_fault(restriction, section, sections++));
        }
    }

    for (int i = 0; i < instance->members.count; i++) {
        const mo_member *member = instance->members.items[i];
        refuse(c, instance, member->declared->where, member_fault(restriction, member));
    }
}

static const char *component_fault(mo_compiler *c, const mo_member *member, const mo_type *base)
{
    const mo_scope *owner = member->home->instance;
    mo_prefixes own = member->type.prefixes;
    bool is_model = base->restriction == MO_A_MODEL || base->restriction == MO_A_BLOCK;
    mo_kind kind = base->definition->kind;
    const mo_member *predefined = mo_member_named(c, c->front->predefined, member->name);
    bool is_argument = own.causality || base->prefixes.causality;

    if (owner->type && owner->type->restriction == MO_A_FUNCTION &&
        is_argument == member->is_protected && own.variability != MO_CONSTANT) {
        return is_argument ? "is an input or output, and so must be public"
                           : "is neither an input nor an output, and so must be protected";
    }
    if (predefined && predefined->declared->definition->kind != MO_ENUM) {
        return "has the name of a predefined type";
    }
    if (base->restriction == MO_A_FUNCTION) {
        return owner->caller ? NULL : "is a function, which only an input of a function may be";
    }
    if (base->restriction == MO_A_PACKAGE || base->restriction == MO_AN_OPERATOR) {
        return "is of a package, which has no instances";
    }
    if (base->partial && !member->declared->outer) {
        return "is of a partial class";
    }
    if (is_model &&
        (owner->caller || (owner->type && !mo_is_model_like(owner->type->restriction)))) {
        return "is a model, which only a model or block may hold";
    }
    if (is_model && (own.variability != MO_CONTINUOUS || own.causality || own.flow || own.stream)) {
        return "is a model, which takes no prefix";
    }
    if ((own.flow || own.stream) && kind != MO_REAL && kind != MO_RECORD) {
        return "is a flow or stream variable, and so must be Real";
    }
    if (own.flow && owner->definition->expandable) {
        return "is a flow variable, which an expandable connector cannot declare";
    }
    if ((own.flow || own.stream) && (owner->prefixes.flow || owner->prefixes.stream)) {
        return "is a flow or stream variable inside another";
    }
    if (own.causality && (base->prefixes.causality || owner->prefixes.causality)) {
        return "is made an input or output twice";
    }
    return NULL;
}

void mo_check_component(mo_compiler *c, const mo_member *member, const mo_type *base)
{
    const char *fault = component_fault(c, member, base);
    if (fault) {
        mo_fail(c, &mo_rule_declaration, "'%s' %s", member->name, fault);
    }
}
