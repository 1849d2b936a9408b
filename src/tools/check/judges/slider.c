// Sliders: attributes whose customData has a range.
#include "tools/check/checker.h"

typedef struct {
    sst_value hints; // None where the attribute is no slider.
    double low, high;
} slider;

static slider slider_of(sst_checker *checker, const sst_prim *prim)
{
    sst_value own =
        sst_resolve_metadata(&(sst_resolver){.arena = &checker->arena},
                             sst_cursor_at(prim, checker->property), sst_key_customData);
    sst_value inherited =
        checker->declared ? sst_spec_get(checker->declared, sst_key_customData) : (sst_value){0};
    sst_value hints = !inherited.type ? own
                      : own.type      ? sst_dictionary_over(&checker->arena, own, inherited)
                                      : inherited;
    sst_value low = sst_dictionary_get(hints, "min");
    sst_value high = sst_dictionary_get(hints, "max");
    return (slider){low.type || high.type ? hints : (sst_value){0}, sst_value_real(low, NAN),
                    sst_value_real(high, NAN)};
}

static void range(sst_checker *checker, const sst_prim *prim)
{
    slider it = slider_of(checker, prim);
    const char *name = checker->property;
    if (!it.hints.type) {
        return;
    }

    const char *type = checker->spec->type_name ? checker->spec->type_name : "rel";
    sst_value kind = sst_value_kind(type);
    if (kind.shape != SST_SINGLE || sst_types[kind.type].width != 1) {
        sst_fault(checker, prim, name, "a slider needs one number, and this is %s %s",
                  sst_article(type), type);
    } else if (isnan(it.low) || isnan(it.high)) {
        sst_fault(checker, prim, name, "the slider has no %s that is a number",
                  isnan(it.low) ? "min" : "max");
    } else if (it.high <= it.low) {
        sst_fault(checker, prim, name, "the slider's max, %g, is not above its min, %g", it.high,
                  it.low);
    }
}

static void keys(sst_checker *checker, const sst_prim *prim)
{
    slider it = slider_of(checker, prim);
    const sst_entry *entries = it.hints.data;
    for (size_t i = 0; it.hints.type && i < it.hints.count; i++) {
        const char *key = entries[i].key;
        if (sst_is_one_of(key, "doc documentation description")) {
            sst_fault(checker, prim, checker->property,
                      "a slider has no %s key: use the attribute's own doc metadata", key);
        } else if (sst_is_one_of(key, "units minimum maximum default step")) {
            sst_fault(checker, prim, checker->property, "a slider has no %s key", key);
        }
    }
}

static void write_back(sst_checker *checker, const sst_prim *prim)
{
    slider it = slider_of(checker, prim);
    const char *stated = sst_value_text(sst_dictionary_get(it.hints, "type"));
    const char *type = checker->spec->type_name;
    bool own = sst_spec_field(checker->spec, sst_key_customData) != NULL;
    if (own && it.low < it.high && type && sst_types[sst_value_kind(type).type].width == 1 &&
        !sst_equal(stated ? stated : "float", type)) {
        stated = stated ? stated : "float";
        sst_fault(checker, prim, checker->property,
                  "the slider writes back %s %s, and the attribute is %s %s", sst_article(stated),
                  stated, sst_article(type), type);
    }
}

static void value_in_range(sst_checker *checker, const sst_prim *prim)
{
    slider it = slider_of(checker, prim);
    double value = it.low < it.high ? sst_check_real(checker, prim, checker->property, NAN) : NAN;
    double slack = 1e-6 * sst_most(fabs(it.low), fabs(it.high));
    if (value < it.low - slack || value > it.high + slack) {
        sst_fault(checker, prim, checker->property, "%s is %g, outside its slider's %g to %g",
                  checker->property, value, it.low, it.high);
    }
}

static const sst_check_rule rules[] = {
    {{"usd/slider-range", SST_WARNING,
      "Give a scalar attribute both `double min` and a greater `double max`."},
     "A slider that is skipped for want of a range.",
     .judge = range,
     .scope = SST_ON_PROPERTY,
     .with_custom_data = true},
    {{"usd/slider-key", SST_WARNING, "The keys are min, max, unit and type."},
     "A key that sliders do not have.",
     .judge = keys,
     .scope = SST_ON_PROPERTY,
     .with_custom_data = true},
    {{"usd/slider-type", SST_WARNING,
      "Name the attribute's type in its customData: string type = \"double\"."},
     "A slider that would write a value of the wrong type.",
     .judge = write_back,
     .scope = SST_ON_PROPERTY,
     .with_custom_data = true},
    {{"usd/slider-value", SST_WARNING, "Widen the range, or correct the value."},
     "A value outside its slider's range, which may be its schema's.",
     .judge = value_in_range,
     .scope = SST_ON_PROPERTY,
     .with_custom_data = true}};

const sst_rule_table sst_slider_rules = SST_RULE_TABLE("Sliders", 0, rules);
