// A Modelica model alone, stepped from C with an input that changes.
#include "simstage/modelica.h"

#include <math.h>

#include "base/file.h"
#include "support/support.h"

static const char lag[] = "model Lag\n"
                          "  parameter Real tau = 1;\n"
                          "  input Real u;\n"
                          "  output Real y(start = 0, fixed = true, unit = \"m\");\n"
                          "  Real error = u - y;\n"
                          "equation\n"
                          "  tau * der(y) = u - y;\n"
                          "end Lag;\n";

static sst_modelica *open_lag(sst_text *log)
{
    sst_modelica_options options = sst_modelica_defaults();
    options.sink = logging_sink(log);
    options.settings = (sst_modelica_setting[]){{"tau", 0.5}, {"u", 1}};
    options.setting_count = 2;
    options.seconds = 2;
    options.rate = 2;
    sst_modelica *model;
    assert_int_equal(sst_modelica_open(scratch_file("Lag.mo", lag), &options, &model), SST_OK);
    return model;
}

static void a_lag_follows_its_closed_form_between_the_rows(void **state)
{
    sst_text log = {0};
    sst_modelica *model = open_lag(&log);
    assert_int_equal(sst_modelica_record(model, scratch_path("lag.csv")), SST_OK);

    double y;
    assert_int_equal(sst_modelica_run(model, 0.7), SST_OK);
    assert_int_equal(sst_modelica_get(model, "y", &y), SST_OK);
    double risen = 1 - exp(-0.7 / 0.5);
    assert_true(fabs(y - risen) < 1e-7);

    assert_int_equal(sst_modelica_set(model, "u", 0), SST_OK);
    assert_int_equal(sst_modelica_run(model, 0.7), SST_OK);
    double error;
    assert_int_equal(sst_modelica_get(model, "error", &error), SST_OK);
    assert_true(error == -y);

    assert_int_equal(sst_modelica_run(model, nextafter(2, 3)), SST_OK);
    sst_modelica_variable shown[4];
    assert_int_equal(sst_modelica_variables(model, false, NULL, 0), 3);
    assert_int_equal(sst_modelica_variables(model, true, shown, 4), 1);
    assert_string_equal(shown->unit, "m");
    assert_true(fabs(shown->value - risen * exp(-1.3 / 0.5)) < 1e-7);

    // The rows keep to their own times: 0, 0.5, 1, 1.5 and 2.
    sst_file table;
    assert_int_equal(sst_modelica_finish(model), SST_OK);
    assert_int_equal(sst_file_read(scratch_path("lag.csv"), &table), 0);
    assert_contains(table.bytes, "\n0.5,1,0.63212");
    assert_contains(table.bytes, "\n1,0,");
    assert_null(strstr(table.bytes, "\n0.7"));
    assert_string_equal(sst_text_string(&log), "");
    sst_file_close(&table);
    sst_modelica_close(model);
    free(log.items);
}

static void impossible_requests_are_refused_by_name(void **state)
{
    sst_text log = {0};
    sst_modelica *model = open_lag(&log);
    double value;
    assert_int_equal(sst_modelica_get(model, "y", &value), SST_ERROR_ARGUMENT);
    assert_int_equal(sst_modelica_set(model, "y", 1), SST_ERROR_ARGUMENT);
    assert_int_equal(sst_modelica_set(model, "tau", 1), SST_ERROR_ARGUMENT);
    assert_int_equal(sst_modelica_set(model, "u", NAN), SST_ERROR_ARGUMENT);
    assert_int_equal(sst_modelica_run(model, 3), SST_ERROR_ARGUMENT);
    assert_contains(sst_text_string(&log), "the model itself decides 'y'");
    assert_contains(sst_text_string(&log), "a run that stops at 2 s");

    assert_int_equal(sst_modelica_run(model, 1), SST_OK);
    assert_int_equal(sst_modelica_run(model, 0.5), SST_ERROR_ARGUMENT);
    sst_modelica_close(model);
    free(log.items);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lag_follows_its_closed_form_between_the_rows),
        cmocka_unit_test(impossible_requests_are_refused_by_name)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
