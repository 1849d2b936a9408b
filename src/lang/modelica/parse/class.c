// Files, classes, their elements, and modifications.
#include "lang/modelica/parse/parser.h"

const char *const mo_restriction_words[] = {"class", "model",   "block",    "record",  "connector",
                                            "type",  "package", "function", "operator"};

static void parse_element(mo_parser *p, mo_class *owner, mo_element head);
static void parse_declaration(mo_parser *p, mo_class *owner, mo_element it, bool several);

static mo_modification *new_modification(mo_parser *p)
{
    mo_modification *it = MO_NEW(p->c, mo_modification, 1);
    it->where = mo_here(p);
    return it;
}

// [STRING {"+" STRING}]
static void skip_strings(mo_parser *p)
{
    for (bool more = p->token.kind == MO_AT_STRING; more; more = mo_accept(p, "+")) {
        if (p->token.kind != MO_AT_STRING) {
            mo_expected(p, "a string");
        }
        mo_advance(p);
    }
}

static void parse_modification(mo_parser *p, mo_modification *it);

// ["redeclare"] ["each"] ["final"] (name [modification] strings | element)
static mo_modification *parse_argument(mo_parser *p)
{
    mo_modification *it = new_modification(p);
    if (mo_at(p, "break")) {
        p->c->where = it->where;
        mo_unsupported(p->c, "selective extension with `break`");
    }

    bool redeclare = mo_accept(p, "redeclare");
    it->each = mo_accept(p, "each");
    bool final = mo_accept(p, "final");
    if (redeclare || mo_at(p, "replaceable")) {
        mo_class holder = {0};
        parse_declaration(p, &holder, (mo_element){.redeclare = true, .final = final}, false);
        it->redeclared = holder.elements.items[0];
        it->name = it->redeclared->name;
        it->end = p->consumed;
        return it;
    }

    mo_modification *last = it;
    last->name = mo_expect_name(p);
    while (mo_accept(p, ".")) {
        mo_modification *next = new_modification(p);
        next->name = mo_expect_name(p);
        MO_ADD(p->c, &last->inner, next);
        last = next;
    }

    last->final = final;
    parse_modification(p, last);
    it->end = last->end;
    skip_strings(p);
    return it;
}

// ["(" [argument {"," argument}] ")"]
static void parse_arguments(mo_parser *p, mo_modification *it)
{
    mo_nest(p);
    if (mo_accept(p, "(") && !mo_accept(p, ")")) {
        do {
            mo_modification *argument = parse_argument(p);
            MO_ADD(p->c, &it->inner, argument);
        } while (mo_accept(p, ","));
        mo_expect(p, ")");
    }
    it->end = SST_MAX(p->consumed, it->where.offset);
    p->nesting--;
}

// [arguments] [("=" | ":=") (expression | "break")]
static void parse_modification(mo_parser *p, mo_modification *it)
{
    parse_arguments(p, it);
    if (mo_accept(p, "=") || mo_accept(p, ":=")) {
        it->unbinds = mo_accept(p, "break");
        it->value = it->unbinds ? NULL : mo_parse_expression(p);
        it->end = p->consumed;
    }
}

static mo_modification *parse_class_modification(mo_parser *p)
{
    mo_modification *it = new_modification(p);
    parse_arguments(p, it);
    return it;
}

void mo_skip_description(mo_parser *p)
{
    skip_strings(p);
    if (mo_accept(p, "annotation")) {
        parse_class_modification(p);
    }
}

// ["flow" | "stream"] ["discrete" | "parameter" | "constant"] ["input" | "output"]
static mo_prefixes parse_prefixes(mo_parser *p)
{
    mo_prefixes it = {.flow = mo_accept(p, "flow")};
    it.stream = !it.flow && mo_accept(p, "stream");
    it.variability = mo_accept(p, "discrete")    ? MO_DISCRETE
                     : mo_accept(p, "parameter") ? MO_PARAMETER
                     : mo_accept(p, "constant")  ? MO_CONSTANT
                                                 : MO_CONTINUOUS;
    it.causality = mo_accept(p, "input")    ? MO_INPUT
                   : mo_accept(p, "output") ? MO_OUTPUT
                                            : MO_ACAUSAL;
    return it;
}

// "import" (IDENT "=" name | name [".*" | "." ("*" | "{" IDENT {"," IDENT} "}")])
static void parse_import(mo_parser *p, mo_class *owner)
{
    mo_token second = mo_peek(p);
    mo_import it = {.path.where = mo_here(p)};
    if (mo_token_is(&second, "=")) {
        it.alias = mo_expect_name(p);
        mo_advance(p);
        it.path = mo_parse_name(p);
        MO_ADD(p->c, &owner->imports, it);
        return;
    }

    mo_accept(p, ".");
    do {
        it.alias = mo_expect_name(p);
        MO_ADD(p->c, &it.path.parts, (mo_part){.name = it.alias});
    } while (mo_accept(p, ".") && !mo_at(p, "*") && !mo_at(p, "{"));
    if (!mo_accept(p, "{")) {
        it.alias = mo_accept(p, ".*") || mo_accept(p, "*") ? NULL : it.alias;
        MO_ADD(p->c, &owner->imports, it);
        return;
    }

    do {
        mo_import one = {.path.where = mo_here(p)};
        one.alias = mo_expect_name(p);
        for (int i = 0; i < it.path.parts.count; i++) {
            MO_ADD(p->c, &one.path.parts, it.path.parts.items[i]);
        }
        MO_ADD(p->c, &one.path.parts, (mo_part){.name = one.alias});
        MO_ADD(p->c, &owner->imports, one);
    } while (mo_accept(p, ","));
    mo_expect(p, "}");
}

// "external" [STRING] [[reference "="] IDENT "(" expressions ")"] [annotation]
static void parse_external(mo_parser *p, mo_class *owner)
{
    mo_clause *it = MO_NEW(p->c, mo_clause, 1);
    it->where = mo_here(p);
    mo_advance(p);
    skip_strings(p);
    if (p->token.kind == MO_AT_NAME) {
        it->right = mo_parse_simple(p);
        if (mo_accept(p, "=")) {
            it->left = it->right;
            it->right = mo_parse_simple(p);
        }
    }
    mo_skip_description(p);
    owner->external = it;
}

static void parse_annotation(mo_parser *p, mo_class *owner)
{
    const mo_modification *all = parse_class_modification(p);
    for (int i = 0; i < all->inner.count; i++) {
        if (sst_equal(all->inner.items[i]->name, "experiment")) {
            owner->experiment = all->inner.items[i];
        }
    }
}

// ["initial"] ("equation" | "algorithm") clauses
static void parse_section(mo_parser *p, mo_class *owner)
{
    mo_section it = {.where = mo_here(p)};
    it.initial = mo_accept(p, "initial");
    it.algorithm = mo_accept(p, "algorithm");
    if (!it.algorithm) {
        mo_expect(p, "equation");
    }
    it.clauses = mo_parse_clauses(p, it.algorithm);
    MO_ADD(p->c, &owner->sections, it);
}

static void parse_composition(mo_parser *p, mo_class *owner)
{
    bool is_protected = false;
    while (!mo_accept(p, "end")) {
        if (mo_at(p, "public") || mo_at(p, "protected")) {
            is_protected = mo_at(p, "protected");
            mo_advance(p);
            continue;
        }
        if (mo_at(p, "initial") || mo_at(p, "equation") || mo_at(p, "algorithm")) {
            parse_section(p, owner);
            continue;
        }
        if (p->token.kind == MO_AT_END) {
            mo_expected(p, mo_format(p->c, "'end %s;'", owner->name));
        } else if (mo_accept(p, "annotation")) {
            parse_annotation(p, owner);
        } else if (mo_at(p, "external")) {
            parse_external(p, owner);
        } else if (mo_accept(p, "import")) {
            parse_import(p, owner);
            mo_skip_description(p);
        } else {
            parse_element(p, owner, (mo_element){.is_protected = is_protected});
        }
        mo_expect(p, ";");
    }

    if (p->token.text != owner->name) {
        mo_expected(p, mo_format(p->c, "'%s'", owner->name));
    }
    mo_advance(p);
}

// "(" (":" | [IDENT description {"," IDENT description}]) ")"
static void parse_enumeration(mo_parser *p, mo_class *it)
{
    it->kind = MO_ENUM;
    mo_expect(p, "(");
    for (bool more = !mo_accept(p, ":") && !mo_at(p, ")"); more; more = mo_accept(p, ",")) {
        p->c->where = mo_here(p);
        sst_name literal = mo_expect_name(p);
        MO_ADD(p->c, &it->literals, literal);
        sst_word *ordinal = sst_map_at(&p->c->table, SST_KEY(&it->literals), SST_KEY(literal));
        if (ordinal->number) {
            mo_fail(p->c, &mo_rule_declaration, "%s has '%s' twice", it->name, literal);
        }
        ordinal->number = (uint64_t)it->literals.count;
        mo_skip_description(p);
    }
    mo_expect(p, ")");
}

// "enumeration" ... | "der" "(" name {"," IDENT} ")" | prefixes name [subscripts] [arguments]
static void parse_shorthand(mo_parser *p, mo_class *it)
{
    if (mo_accept(p, "enumeration")) {
        parse_enumeration(p, it);
        return;
    }

    mo_element *base = MO_NEW(p->c, mo_element, 1);
    *base = (mo_element){.form = MO_EXTENDS, .where = mo_here(p)};
    base->prefixes = parse_prefixes(p);
    it->shorthand = base;
    if (!mo_accept(p, "der")) {
        base->type = mo_parse_name(p);
        base->dimensions = mo_parse_subscripts(p);
        base->modification = parse_class_modification(p);
        return;
    }

    mo_expect(p, "(");
    base->type = mo_parse_name(p);
    while (mo_accept(p, ",")) {
        sst_name name = mo_expect_name(p);
        MO_ADD(p->c, &it->by, name);
    }
    mo_expect(p, ")");
}

// The words before a class's name; false where there are none.
static bool parse_class_prefixes(mo_parser *p, mo_class *it)
{
    uint32_t first = p->token.offset;
    it->encapsulated = mo_accept(p, "encapsulated");
    it->partial = mo_accept(p, "partial");
    it->expandable = mo_accept(p, "expandable");
    (void)(mo_accept(p, "pure") || mo_accept(p, "impure"));
    it->is_operator = mo_accept(p, "operator");
    for (it->restriction = 0; it->restriction < MO_AN_OPERATOR; it->restriction++) {
        if (mo_accept(p, mo_restriction_words[it->restriction])) {
            return true;
        }
    }

    if (!it->is_operator && p->token.offset != first) {
        mo_expected(p, "a kind of class, such as 'model'");
    }
    return it->is_operator;
}

// NULL where no class begins.
static mo_class *parse_class(mo_parser *p)
{
    mo_class head = {.kind = MO_RECORD};
    if (p->token.kind != MO_AT_SYMBOL || !parse_class_prefixes(p, &head)) {
        return NULL;
    }

    mo_nest(p);
    mo_class *it = MO_NEW(p->c, mo_class, 1);
    *it = head;
    bool extending = mo_accept(p, "extends");
    it->where = mo_here(p);
    it->name = mo_expect_name(p);
    if (!extending && mo_accept(p, "=")) {
        parse_shorthand(p, it);
        skip_strings(p);
        if (mo_accept(p, "annotation")) {
            parse_annotation(p, it);
        }
    } else {
        it->extending = extending ? parse_class_modification(p) : NULL;
        skip_strings(p);
        parse_composition(p, it);
    }
    it->end = p->consumed;
    p->nesting--;
    return it;
}

// Ends an element with ["constrainedby" name [arguments] description], and keeps it.
static void add_element(mo_parser *p, mo_class *owner, const mo_element *it)
{
    mo_element *kept = MO_NEW(p->c, mo_element, 1);
    *kept = *it;
    if (it->replaceable && mo_accept(p, "constrainedby")) {
        mo_parse_name(p);
        kept->constraint = parse_class_modification(p);
        mo_skip_description(p);
    }
    MO_ADD(p->c, &owner->elements, kept);
}

// prefixes name [subscripts] declaration {"," declaration}
// declaration: IDENT [subscripts] [modification] ["if" expression] description
static void parse_components(mo_parser *p, mo_class *owner, mo_element it, bool several)
{
    it.prefixes = parse_prefixes(p);
    it.type = mo_parse_name(p);
    mo_expressions shared = mo_parse_subscripts(p);
    do {
        it.where = mo_here(p);
        it.name = mo_expect_name(p);
        it.dimensions = mo_parse_subscripts(p);
        for (int i = 0; i < shared.count; i++) {
            MO_ADD(p->c, &it.dimensions, shared.items[i]);
        }

        it.modification =
            mo_at(p, "(") || mo_at(p, "=") || mo_at(p, ":=") ? new_modification(p) : NULL;
        if (it.modification) {
            parse_modification(p, it.modification);
        }
        it.condition = mo_accept(p, "if") ? mo_parse_expression(p) : NULL;
        mo_skip_description(p);
        add_element(p, owner, &it);
    } while (several && mo_accept(p, ","));
}

static void parse_declaration(mo_parser *p, mo_class *owner, mo_element it, bool several)
{
    it.replaceable = mo_accept(p, "replaceable");
    it.definition = parse_class(p);
    if (it.definition) {
        it.form = MO_DEFINITION;
        it.name = it.definition->name;
        it.where = it.definition->where;
        add_element(p, owner, &it);
    } else {
        parse_components(p, owner, it, several);
    }
}

// "extends" name [arguments] | ["redeclare"] ["final"] ["inner"] ["outer"] declaration
static void parse_element(mo_parser *p, mo_class *owner, mo_element head)
{
    head.where = mo_here(p);
    if (mo_accept(p, "extends")) {
        head.form = MO_EXTENDS;
        head.type = mo_parse_name(p);
        head.modification = parse_class_modification(p);
        head.prefixes.variability = MO_CONTINUOUS;
        mo_skip_description(p);
        add_element(p, owner, &head);
        return;
    }

    head.redeclare = mo_accept(p, "redeclare");
    head.final = mo_accept(p, "final");
    head.inner = mo_accept(p, "inner");
    head.outer = mo_accept(p, "outer");
    parse_declaration(p, owner, head, true);
}

// ["within" [name] ";"] {["final"] class ";"}
mo_file *mo_parse(mo_compiler *c, const sst_source *source)
{
    mo_parser parser = {.c = c, .source = source, .next = source->text};
    mo_parser *p = &parser;
    mo_file *file = MO_NEW(c, mo_file, 1);
    p->next += sst_byte_order_mark(p->next);
    mo_advance(p);
    if (mo_accept(p, "within")) {
        file->within = mo_at(p, ";") ? file->within : mo_parse_name(p);
        mo_expect(p, ";");
    }

    while (p->token.kind != MO_AT_END) {
        mo_element it = {.form = MO_DEFINITION, .final = mo_accept(p, "final")};
        it.definition = parse_class(p);
        if (!it.definition) {
            mo_expected(p, "a class, such as 'model Name ... end Name;',");
        }
        it.name = it.definition->name;
        it.where = it.definition->where;
        add_element(p, &file->classes, &it);
        mo_expect(p, ";");
    }
    return file;
}
