// Files, classes, their elements, and modifications.
#include "lang/modelica/parse/parser.h"

const char *const mo_restriction_words[] = {"class", "model",   "block",    "record",  "connector",
                                            "type",  "package", "function", "operator"};

static void parse_element(mo_parser *parser, mo_class *owner, mo_element head);
static void parse_declaration(mo_parser *parser, mo_class *owner, mo_element element, bool several);

static mo_modification *new_modification(mo_parser *parser)
{
    mo_modification *modification = MO_NEW(parser->c, mo_modification, 1);
    modification->where = mo_here(parser);
    return modification;
}

// [STRING {"+" STRING}]
static void skip_strings(mo_parser *parser)
{
    for (bool more = parser->token.kind == MO_AT_STRING; more; more = mo_accept(parser, "+")) {
        if (parser->token.kind != MO_AT_STRING) {
            mo_expected(parser, "a string");
        }
        mo_advance(parser);
    }
}

static void parse_modification(mo_parser *parser, mo_modification *modification);

// ["redeclare"] ["each"] ["final"] (name [modification] strings | element)
static mo_modification *parse_argument(mo_parser *parser)
{
    mo_modification *argument = new_modification(parser);
    if (mo_at(parser, "break")) {
        parser->c->where = argument->where;
        mo_unsupported(parser->c, "selective extension with `break`");
    }

    bool redeclare = mo_accept(parser, "redeclare");
    argument->each = mo_accept(parser, "each");
    bool final = mo_accept(parser, "final");
    if (redeclare || mo_at(parser, "replaceable")) {
        mo_class holder = {0};
        parse_declaration(parser, &holder, (mo_element){.redeclare = true, .final = final}, false);
        argument->redeclared = holder.elements.items[0];
        argument->name = argument->redeclared->name;
        argument->end = parser->consumed;
        return argument;
    }

    // a.b.c = 1 becomes a(b(c = 1)).
    mo_modification *last = argument;
    last->name = mo_expect_name(parser);
    while (mo_accept(parser, ".")) {
        mo_modification *next = new_modification(parser);
        next->name = mo_expect_name(parser);
        MO_ADD(parser->c, &last->inner, next);
        last = next;
    }

    last->final = final;
    parse_modification(parser, last);
    argument->end = last->end;
    skip_strings(parser);
    return argument;
}

// ["(" [argument {"," argument}] ")"]
static void parse_arguments(mo_parser *parser, mo_modification *modification)
{
    mo_nest(parser);
    if (mo_accept(parser, "(") && !mo_accept(parser, ")")) {
        do {
            mo_modification *argument = parse_argument(parser);
            MO_ADD(parser->c, &modification->inner, argument);
        } while (mo_accept(parser, ","));
        mo_expect(parser, ")");
    }
    modification->end = SST_MAX(parser->consumed, modification->where.offset);
    mo_unnest(parser);
}

// [arguments] [("=" | ":=") (expression | "break")]
static void parse_modification(mo_parser *parser, mo_modification *modification)
{
    parse_arguments(parser, modification);
    if (mo_accept(parser, "=") || mo_accept(parser, ":=")) {
        modification->unbinds = mo_accept(parser, "break");
        if (!modification->unbinds) {
            modification->value = mo_parse_expression(parser);
        }
        modification->end = parser->consumed;
    }
}

static mo_modification *parse_class_modification(mo_parser *parser)
{
    mo_modification *modification = new_modification(parser);
    parse_arguments(parser, modification);
    return modification;
}

void mo_skip_description(mo_parser *parser)
{
    skip_strings(parser);
    if (mo_accept(parser, "annotation")) {
        parse_class_modification(parser);
    }
}

// ["flow" | "stream"] ["discrete" | "parameter" | "constant"] ["input" | "output"]
static mo_prefixes parse_prefixes(mo_parser *parser)
{
    mo_prefixes prefixes = {.flow = mo_accept(parser, "flow")};
    prefixes.stream = !prefixes.flow && mo_accept(parser, "stream");

    if (mo_accept(parser, "discrete")) {
        prefixes.variability = MO_DISCRETE;
    } else if (mo_accept(parser, "parameter")) {
        prefixes.variability = MO_PARAMETER;
    } else if (mo_accept(parser, "constant")) {
        prefixes.variability = MO_CONSTANT;
    } else {
        prefixes.variability = MO_CONTINUOUS;
    }

    if (mo_accept(parser, "input")) {
        prefixes.causality = MO_INPUT;
    } else if (mo_accept(parser, "output")) {
        prefixes.causality = MO_OUTPUT;
    }
    return prefixes;
}

// "import" (IDENT "=" name | name [".*" | "." ("*" | "{" IDENT {"," IDENT} "}")])
static void parse_import(mo_parser *parser, mo_class *owner)
{
    mo_token second = mo_peek(parser);
    mo_import import = {.path.where = mo_here(parser)};
    if (mo_token_is(&second, "=")) {
        import.alias = mo_expect_name(parser);
        mo_advance(parser);
        import.path = mo_parse_name(parser);
        MO_ADD(parser->c, &owner->imports, import);
        return;
    }

    // import A.B; or import A.*;
    mo_accept(parser, ".");
    do {
        import.alias = mo_expect_name(parser);
        MO_ADD(parser->c, &import.path.parts, (mo_part){.name = import.alias});
    } while (mo_accept(parser, ".") && !mo_at(parser, "*") && !mo_at(parser, "{"));
    if (!mo_accept(parser, "{")) {
        if (mo_accept(parser, ".*") || mo_accept(parser, "*")) {
            import.alias = NULL;
        }
        MO_ADD(parser->c, &owner->imports, import);
        return;
    }

    // import A.{B, C}; is one import for each name.
    do {
        mo_import one = {.path.where = mo_here(parser)};
        one.alias = mo_expect_name(parser);
        for (int i = 0; i < import.path.parts.count; i++) {
            MO_ADD(parser->c, &one.path.parts, import.path.parts.items[i]);
        }
        MO_ADD(parser->c, &one.path.parts, (mo_part){.name = one.alias});
        MO_ADD(parser->c, &owner->imports, one);
    } while (mo_accept(parser, ","));
    mo_expect(parser, "}");
}

// "external" [STRING] [[reference "="] IDENT "(" expressions ")"] [annotation]
static void parse_external(mo_parser *parser, mo_class *owner)
{
    mo_clause *clause = MO_NEW(parser->c, mo_clause, 1);
    clause->where = mo_here(parser);
    mo_advance(parser);
    skip_strings(parser);

    if (parser->token.kind == MO_AT_NAME) {
        clause->right = mo_parse_simple(parser);
        if (mo_accept(parser, "=")) {
            clause->left = clause->right;
            clause->right = mo_parse_simple(parser);
        }
    }

    mo_skip_description(parser);
    owner->external = clause;
}

// Of a class's annotations, only `experiment` is kept.
static void parse_annotation(mo_parser *parser, mo_class *owner)
{
    const mo_modification *all = parse_class_modification(parser);
    for (int i = 0; i < all->inner.count; i++) {
        if (sst_equal(all->inner.items[i]->name, "experiment")) {
            owner->experiment = all->inner.items[i];
        }
    }
}

// ["initial"] ("equation" | "algorithm") clauses
static void parse_section(mo_parser *parser, mo_class *owner)
{
    mo_section section = {.where = mo_here(parser)};
    section.initial = mo_accept(parser, "initial");
    section.algorithm = mo_accept(parser, "algorithm");
    if (!section.algorithm) {
        mo_expect(parser, "equation");
    }
    section.clauses = mo_parse_clauses(parser, section.algorithm);
    MO_ADD(parser->c, &owner->sections, section);
}

// {"public" | "protected" | section | (element | import | external | annotation) ";"} "end" IDENT
static void parse_composition(mo_parser *parser, mo_class *owner)
{
    bool is_protected = false;
    while (!mo_accept(parser, "end")) {
        if (mo_at(parser, "public") || mo_at(parser, "protected")) {
            is_protected = mo_at(parser, "protected");
            mo_advance(parser);
            continue;
        }
        if (mo_at(parser, "initial") || mo_at(parser, "equation") || mo_at(parser, "algorithm")) {
            parse_section(parser, owner);
            continue;
        }

        if (parser->token.kind == MO_AT_END) {
            mo_expected(parser, mo_format(parser->c, "'end %s;'", owner->name));
        } else if (mo_accept(parser, "annotation")) {
            parse_annotation(parser, owner);
        } else if (mo_at(parser, "external")) {
            parse_external(parser, owner);
        } else if (mo_accept(parser, "import")) {
            parse_import(parser, owner);
            mo_skip_description(parser);
        } else {
            parse_element(parser, owner, (mo_element){.is_protected = is_protected});
        }
        mo_expect(parser, ";");
    }

    if (parser->token.text != owner->name) {
        mo_expected(parser, mo_format(parser->c, "'%s'", owner->name));
    }
    mo_advance(parser);
}

// "(" (":" | [IDENT description {"," IDENT description}]) ")"
static void parse_enumeration(mo_parser *parser, mo_class *definition)
{
    definition->kind = MO_ENUM;
    mo_expect(parser, "(");
    for (bool more = !mo_accept(parser, ":") && !mo_at(parser, ")"); more;
         more = mo_accept(parser, ",")) {
        parser->c->where = mo_here(parser);
        sst_name literal = mo_expect_name(parser);
        MO_ADD(parser->c, &definition->literals, literal);

        sst_word *ordinal =
            sst_map_at(&parser->c->table, SST_KEY(&definition->literals), SST_KEY(literal));
        if (ordinal->number) {
            mo_fail(parser->c, &mo_rule_declaration, "%s has '%s' twice", definition->name,
                    literal);
        }
        ordinal->number = (uint64_t)definition->literals.count;
        mo_skip_description(parser);
    }
    mo_expect(parser, ")");
}

// "enumeration" ... | "der" "(" name {"," IDENT} ")" | prefixes name [subscripts] [arguments]
static void parse_shorthand(mo_parser *parser, mo_class *definition)
{
    if (mo_accept(parser, "enumeration")) {
        parse_enumeration(parser, definition);
        return;
    }

    mo_element *base = MO_NEW(parser->c, mo_element, 1);
    *base = (mo_element){.form = MO_EXTENDS, .where = mo_here(parser)};
    base->prefixes = parse_prefixes(parser);
    definition->shorthand = base;
    if (!mo_accept(parser, "der")) {
        base->type = mo_parse_name(parser);
        base->dimensions = mo_parse_subscripts(parser);
        base->modification = parse_class_modification(parser);
        return;
    }

    mo_expect(parser, "(");
    base->type = mo_parse_name(parser);
    while (mo_accept(parser, ",")) {
        sst_name name = mo_expect_name(parser);
        MO_ADD(parser->c, &definition->by, name);
    }
    mo_expect(parser, ")");
}

// ["encapsulated"] ["partial"] ["expandable"] ["pure" | "impure"] ["operator"] kind-of-class
// False where no such word comes next.
static bool parse_class_prefixes(mo_parser *parser, mo_class *definition)
{
    uint32_t first = parser->token.offset;
    definition->encapsulated = mo_accept(parser, "encapsulated");
    definition->partial = mo_accept(parser, "partial");
    definition->expandable = mo_accept(parser, "expandable");
    if (!mo_accept(parser, "pure")) {
        mo_accept(parser, "impure");
    }
    definition->is_operator = mo_accept(parser, "operator");

    for (definition->restriction = 0; definition->restriction < MO_AN_OPERATOR;
         definition->restriction++) {
        if (mo_accept(parser, mo_restriction_words[definition->restriction])) {
            return true;
        }
    }

    if (!definition->is_operator && parser->token.offset != first) {
        mo_expected(parser, "a kind of class, such as 'model'");
    }
    return definition->is_operator;
}

// class-prefixes (IDENT "=" shorthand | ["extends"] IDENT [arguments] strings composition)
// NULL where no class begins.
static mo_class *parse_class(mo_parser *parser)
{
    mo_class head = {.kind = MO_RECORD};
    if (parser->token.kind != MO_AT_SYMBOL || !parse_class_prefixes(parser, &head)) {
        return NULL;
    }

    mo_nest(parser);
    mo_class *definition = MO_NEW(parser->c, mo_class, 1);
    *definition = head;

    bool extending = mo_accept(parser, "extends");
    definition->where = mo_here(parser);
    definition->name = mo_expect_name(parser);
    if (!extending && mo_accept(parser, "=")) {
        parse_shorthand(parser, definition);
        skip_strings(parser);
        if (mo_accept(parser, "annotation")) {
            parse_annotation(parser, definition);
        }
    } else {
        if (extending) {
            definition->extending = parse_class_modification(parser);
        }
        skip_strings(parser);
        parse_composition(parser, definition);
    }

    definition->end = parser->consumed;
    mo_unnest(parser);
    return definition;
}

// Ends an element with ["constrainedby" name [arguments] description], and keeps it.
static void add_element(mo_parser *parser, mo_class *owner, const mo_element *element)
{
    mo_element *kept = MO_NEW(parser->c, mo_element, 1);
    *kept = *element;
    if (element->replaceable && mo_accept(parser, "constrainedby")) {
        mo_parse_name(parser);
        kept->constraint = parse_class_modification(parser);
        mo_skip_description(parser);
    }
    MO_ADD(parser->c, &owner->elements, kept);
}

// prefixes name [subscripts] declaration {"," declaration}
// declaration: IDENT [subscripts] [modification] ["if" expression] description
static void parse_components(mo_parser *parser, mo_class *owner, mo_element element, bool several)
{
    element.prefixes = parse_prefixes(parser);
    element.type = mo_parse_name(parser);
    mo_expressions shared = mo_parse_subscripts(parser);
    do {
        element.where = mo_here(parser);
        element.name = mo_expect_name(parser);
        element.dimensions = mo_parse_subscripts(parser);
        for (int i = 0; i < shared.count; i++) {
            MO_ADD(parser->c, &element.dimensions, shared.items[i]);
        }

        element.modification = NULL;
        if (mo_at(parser, "(") || mo_at(parser, "=") || mo_at(parser, ":=")) {
            element.modification = new_modification(parser);
            parse_modification(parser, element.modification);
        }
        element.condition = mo_accept(parser, "if") ? mo_parse_expression(parser) : NULL;
        mo_skip_description(parser);
        add_element(parser, owner, &element);
    } while (several && mo_accept(parser, ","));
}

// ["replaceable"] (class | components)
static void parse_declaration(mo_parser *parser, mo_class *owner, mo_element element, bool several)
{
    element.replaceable = mo_accept(parser, "replaceable");
    element.definition = parse_class(parser);
    if (element.definition) {
        element.form = MO_DEFINITION;
        element.name = element.definition->name;
        element.where = element.definition->where;
        add_element(parser, owner, &element);
    } else {
        parse_components(parser, owner, element, several);
    }
}

// "extends" name [arguments] | ["redeclare"] ["final"] ["inner"] ["outer"] declaration
static void parse_element(mo_parser *parser, mo_class *owner, mo_element head)
{
    head.where = mo_here(parser);
    if (mo_accept(parser, "extends")) {
        head.form = MO_EXTENDS;
        head.type = mo_parse_name(parser);
        head.modification = parse_class_modification(parser);
        head.prefixes.variability = MO_CONTINUOUS;
        mo_skip_description(parser);
        add_element(parser, owner, &head);
        return;
    }

    head.redeclare = mo_accept(parser, "redeclare");
    head.final = mo_accept(parser, "final");
    head.inner = mo_accept(parser, "inner");
    head.outer = mo_accept(parser, "outer");
    parse_declaration(parser, owner, head, true);
}

// ["within" [name] ";"] {["final"] class ";"}
mo_file *mo_parse(mo_compiler *c, const sst_source *source)
{
    mo_parser *parser = &(mo_parser){.c = c, .source = source, .next = source->text};
    mo_file *file = MO_NEW(c, mo_file, 1);
    parser->next += sst_byte_order_mark(parser->next);
    mo_advance(parser);

    if (mo_accept(parser, "within")) {
        if (!mo_at(parser, ";")) {
            file->within = mo_parse_name(parser);
        }
        mo_expect(parser, ";");
    }

    while (parser->token.kind != MO_AT_END) {
        mo_element element = {.form = MO_DEFINITION, .final = mo_accept(parser, "final")};
        element.definition = parse_class(parser);
        if (!element.definition) {
            mo_expected(parser, "a class, such as 'model Name ... end Name;',");
        }
        element.name = element.definition->name;
        element.where = element.definition->where;
        add_element(parser, &file->classes, &element);
        mo_expect(parser, ";");
    }
    return file;
}
