// Sliders: attributes whose customData has a range.
#include "tools/check/checker.h"

typedef struct {
    sst_value hints; // None where the attribute is no slider.
    double low, high;
} slider_hints;

// The current property's customData, over that of its schema.
static sst_value custom_data_of(sst_checker *checker, const sst_prim *prim)
{
    sst_value own =
        sst_resolve_metadata(&(sst_resolver){.arena = &checker->arena},
                             sst_cursor_at(prim, checker->property), sst_key_customData);
    sst_value inherited =
        checker->declared ? sst_spec_get(checker->declared, sst_key_customData) : (sst_value){0};
    if (!inherited.type) {
        return own;
    }
    return own.type ? sst_dictionary_over(&checker->arena, own, inherited) : inherited;
}

static slider_hints slider_of(sst_checker *checker, const sst_prim *prim)
{
    sst_value hints = custom_data_of(checker, prim);
    sst_value low = sst_dictionary_get(hints, "min");
    sst_value high = sst_dictionary_get(hints, "max");
    if (!low.type && !high.type) {
        return (slider_hints){.low = NAN, .high = NAN};
    }
    return (slider_hints){hints, sst_value_real(low, NAN), sst_value_real(high, NAN)};
}

static void check_slider_range(sst_checker *checker, const sst_prim *prim)
{
    slider_hints slider = slider_of(checker, prim);
    const char *name = checker->property;
    if (!slider.hints.type) {
        return;
    }

    const char *type = checker->spec->type_name ? checker->spec->type_name : "rel";
    sst_value kind = sst_value_kind(type);
    if (kind.shape != SST_SINGLE || sst_types[kind.type].width != 1) {
        sst_fault(checker, prim, name, "a slider needs one number, and this is %s %s",
                  sst_article(type), type);
    } else if (isnan(slider.low) || isnan(slider.high)) {
        sst_fault(checker, prim, name, "the slider has no %s that is a number",
                  isnan(slider.low) ? "min" : "max");
    } else if (slider.high <= slider.low) {
        sst_fault(checker, prim, name, "the slider's max, %g, is not above its min, %g",
                  slider.high, slider.low);
    }
}

static void check_slider_key(sst_checker *checker, const sst_prim *prim)
{
    slider_hints slider = slider_of(checker, prim);
    const sst_entry *entries = slider.hints.data;
    for (size_t i = 0; slider.hints.type && i < slider.hints.count; i++) {
        const char *key = entries[i].key;
        if (sst_is_one_of(key, "doc documentation description")) {
            sst_fault(checker, prim, checker->property,
                      "a slider has no %s key: use the attribute's own doc metadata", key);
        } else if (sst_is_one_of(key, "units minimum maximum default step")) {
            sst_fault(checker, prim, checker->property, "a slider has no %s key", key);
        }
    }
}

static void check_slider_type(sst_checker *checker, const sst_prim *prim)
{
    slider_hints slider = slider_of(checker, prim);
    const char *stated = sst_value_text(sst_dictionary_get(slider.hints, "type"));
    if (!stated) {
        stated = "float";
    }

    const char *type = checker->spec->type_name;
    bool own = sst_spec_field(checker->spec, sst_key_customData) != NULL;
    if (own && slider.low < slider.high && type &&
        sst_types[sst_value_kind(type).type].width == 1 && !sst_equal(stated, type)) {
        sst_fault(checker, prim, checker->property,
                  "the slider writes back %s %s, and the attribute is %s %s", sst_article(stated),
                  stated, sst_article(type), type);
    }
}

static void check_slider_value(sst_checker *checker, const sst_prim *prim)
{
    slider_hints slider = slider_of(checker, prim);
    if (!(slider.low < slider.high)) {
        return;
    }

    double value = sst_check_real(checker, prim, checker->property, NAN);
    double slack = 1e-6 * sst_most(fabs(slider.low), fabs(slider.high));
    if (value < slider.low - slack || value > slider.high + slack) {
        sst_fault(checker, prim, checker->property, "%s is %g, outside its slider's %g to %g",
                  checker->property, value, slider.low, slider.high);
    }
}

static const sst_check_rule rules[] = {
    {{"usd/slider-range", SST_WARNING,
      "Give a scalar attribute both `double min` and a greater `double max`."},
     "A slider that is skipped for want of a range.",
     .check = check_slider_range,
     .scope = SST_ON_PROPERTY,
     .with_custom_data = true},
    {{"usd/slider-key", SST_WARNING, "The keys are min, max, unit and type."},
     "A key that sliders do not have.",
     .check = check_slider_key,
     .scope = SST_ON_PROPERTY,
     .with_custom_data = true},
    {{"usd/slider-type", SST_WARNING,
      "Name the attribute's type in its customData: string type = \"double\"."},
     "A slider that would write a value of the wrong type.",
     .check = check_slider_type,
     .scope = SST_ON_PROPERTY,
     .with_custom_data = true},
    {{"usd/slider-value", SST_WARNING, "Widen the range, or correct the value."},
     "A value outside its slider's range, which may be its schema's.",
     .check = check_slider_value,
     .scope = SST_ON_PROPERTY,
     .with_custom_data = true}};

const sst_rule_table sst_slider_rules = SST_RULE_TABLE("Sliders", 0, rules);
