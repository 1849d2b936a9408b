// Reading a node's ports. XML has only text, so a value is read as what it spells.
#include <float.h>
#include <math.h>

#include "base/number.h"
#include "lang/tree/tree.h"

const sst_attribute *sst_node_attribute(const sst_tree_node *node, const char *name)
{
    for (size_t i = 0; i < node->attribute_count; i++) {
        if (sst_equal(node->attributes[i].name, name)) {
            return &node->attributes[i];
        }
    }
    return NULL;
}

sst_tree_entry *sst_node_entry(sst_tree *tree, const sst_tree_node *node, const char *name)
{
    const sst_attribute *port = sst_node_attribute(node, name);
    if (!port) {
        return NULL;
    }
    return sst_blackboard_entry(tree, node->blackboard, port->key ? port->key : port->text);
}

sst_tree_value sst_node_value(sst_tree *tree, const sst_tree_node *node, const char *name)
{
    const sst_attribute *port = sst_node_attribute(node, name);
    if (!port) {
        return (sst_tree_value){0};
    }
    if (!port->key) {
        return (sst_tree_value){.json = json_string(port->text)};
    }

    sst_tree_value value = sst_blackboard_entry(tree, node->blackboard, port->key)->value;
    json_incref(value.json);
    return value;
}

bool sst_node_sees_update(sst_tree *tree, sst_tree_node *node)
{
    const sst_tree_entry *entry = sst_node_entry(tree, node, "entry");
    SST_ASSERT(entry); // The reader requires the port.
    if (!entry->exists || entry->updates == node->updates_seen) {
        return false;
    }
    node->updates_seen = entry->updates;
    return true;
}

bool sst_text_as_flag(const char *text, bool *flag)
{
    *flag = sst_equal(text, "true") || sst_equal(text, "True") || sst_equal(text, "TRUE");
    return *flag || sst_equal(text, "false") || sst_equal(text, "False") ||
           sst_equal(text, "FALSE");
}

bool sst_text_as_number(const char *text, double *number)
{
    const char *end = sst_parse_double(text + strspn(text, " "), number);
    return end && !end[strspn(end, " ")] && isfinite(*number);
}

bool sst_json_as_number(const json_t *value, double *number)
{
    const char *text = json_string_value(value);
    if (!text) {
        *number = json_is_true(value) ? 1 : json_number_value(value);
        return json_is_number(value) || json_is_boolean(value);
    }

    bool flag;
    if (sst_text_as_flag(text, &flag)) {
        *number = flag;
        return true;
    }
    return sst_text_as_number(text, number);
}

sst_outcome sst_outcome_named(const char *text)
{
    static const char *const words[] = {"IDLE", "RUNNING", "SUCCESS", "FAILURE", "SKIPPED"};
    for (sst_outcome i = SST_RUNNING; text && i <= SST_SKIPPED; i++) {
        if (sst_equal(text, words[i])) {
            return i;
        }
    }
    return SST_IDLE;
}

bool sst_tree_numbers_equal(double a, double b)
{
    return fabs(a - b) <= (double)FLT_EPSILON;
}

bool sst_tree_value_print(sst_tree_value value, sst_text *text)
{
    double number;
    if (json_is_string(value.json)) {
        sst_text_add(text, json_string_value(value.json));
    } else if (!sst_json_as_number(value.json, &number)) {
        return false;
    } else if (value.integer || !json_is_real(value.json)) {
        sst_text_format(text, "%.0f", number + 0.0); // Adding 0 turns -0 into 0.
    } else {
        sst_text_format(text, "%f", number);
    }
    return true;
}

static void refuse_port(sst_tree *tree, const sst_tree_node *node, const sst_attribute *port,
                        const char *wanted)
{
    if (port->key && !sst_node_entry(tree, node, port->name)->value.json) {
        sst_tree_fail(tree, node->where, "%s=\"%s\" of %s names an entry that has no value",
                      port->name, port->text, node->id);
    } else {
        sst_tree_fail(tree, node->where, "%s=\"%s\" of %s is not %s", port->name, port->text,
                      node->id, wanted);
    }
}

// The port's value, or NaN if that is not a number.
static double number_in(sst_tree *tree, const sst_tree_node *node, const sst_attribute *port)
{
    json_t *value = sst_node_value(tree, node, port->name).json;
    double number;
    bool found = sst_json_as_number(value, &number);
    json_decref(value);
    return found ? number : NAN;
}

double sst_node_count(sst_tree *tree, const sst_tree_node *node, const char *name, double otherwise)
{
    const sst_attribute *port = sst_node_attribute(node, name);
    if (!port) {
        return otherwise;
    }

    double count = number_in(tree, node, port);
    if (count != floor(count)) {
        refuse_port(tree, node, port, "a whole number");
        return 0;
    }
    return count;
}

double sst_node_seconds(sst_tree *tree, const sst_tree_node *node, const char *name)
{
    const sst_attribute *port = sst_node_attribute(node, name);
    if (!port) {
        return 0;
    }

    double milliseconds = number_in(tree, node, port);
    if (!(milliseconds >= 0)) {
        refuse_port(tree, node, port, "a number of milliseconds");
        return 0;
    }
    return milliseconds / 1000;
}

bool sst_node_flag(sst_tree *tree, const sst_tree_node *node, const char *name, bool otherwise)
{
    const sst_attribute *port = sst_node_attribute(node, name);
    if (!port) {
        return otherwise;
    }

    double number = number_in(tree, node, port);
    if (number != 0 && number != 1) {
        refuse_port(tree, node, port, "true or false");
    }
    return number == 1;
}

sst_outcome sst_node_outcome(sst_tree *tree, const sst_tree_node *node, const char *name,
                             sst_outcome otherwise)
{
    const sst_attribute *port = sst_node_attribute(node, name);
    if (!port) {
        return otherwise;
    }

    json_t *value = sst_node_value(tree, node, name).json;
    sst_outcome outcome = sst_outcome_named(json_string_value(value));
    json_decref(value);
    if (outcome == SST_IDLE) {
        refuse_port(tree, node, port, "SUCCESS, FAILURE, RUNNING or SKIPPED");
        return SST_FAILURE;
    }
    return outcome;
}
