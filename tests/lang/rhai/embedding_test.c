// What a host sees: hooks, native functions, preludes, modules, limits and lint.
#include "lang/rhai/script.h"

static sst_rhai_script *compile(sst_rhai *vm, const char *text, sst_rhai_script *prelude)
{
    sst_rhai_script *script = sst_rhai_compile(vm, "a.rhai", text, strlen(text), prelude);
    assert_non_null(script);
    return script;
}

static void instances_keep_their_own_state(void **state)
{
    sst_rhai *vm = sst_rhai_create(NULL);
    sst_rhai_script *script = compile(
        vm, "const STEP = params * 2; fn on_tick(n) { this.sum = (this.sum ?\? 0) + STEP * n }",
        NULL);
    const sst_rhai_function *tick = sst_rhai_find(script, "on_tick", 1);
    assert_null(sst_rhai_find(script, "on_tick", 2));

    sst_rhai_instance *instances[2];
    sst_rhai_value states[2];
    for (int i = 0; i < 2; i++) {
        instances[i] = sst_rhai_instantiate(script, NULL);
        states[i] = sst_rhai_map();
        sst_rhai_provide(instances[i], "params", sst_rhai_int(i + 1));
        assert_true(sst_rhai_run(instances[i], NULL));
    }
    sst_rhai_script_free(script);

    sst_rhai_value five = sst_rhai_int(5);
    for (int i = 0; i < 6; i++) {
        assert_true(sst_rhai_call(instances[i % 2], tick, &states[i % 2], &five, NULL));
    }
    for (int i = 0; i < 2; i++) {
        assert_int_equal(sst_rhai_get(states[i], "sum").integer, 30 * (i + 1));
        sst_rhai_release(states[i]);
        sst_rhai_instance_free(instances[i]);
    }
    sst_rhai_destroy(vm);
}

static bool host_get(sst_rhai_native_call *call)
{
    if (call->arguments->integer < 0) {
        return sst_rhai_fail(call->vm, "no such entity");
    }
    call->result = sst_rhai_string("host");
    return true;
}

static void natives_and_preludes_take_their_turn(void **state)
{
    sst_rhai *vm = sst_rhai_create(NULL);
    sst_rhai_define(vm, "get", 2, 2, host_get, NULL);
    sst_rhai_define(vm, "tools::get", 1, 1, host_get, NULL);
    sst_rhai_script *first = compile(vm, "const G = 10; fn outer() { inner() + G }", NULL);
    sst_rhai_script *prelude = compile(vm, "fn inner() { 1 }", first);
    expect_outcome(vm, prelude, "[outer(), G]", "[11, 10]");
    expect_outcome(vm, prelude, "fn inner() { 2 } outer()", "12");
    expect_outcome(vm, prelude, "[get(1, 2), [7].get(0), tools::get(1)]",
                   "[\"host\", 7, \"host\"]");
    expect_outcome(vm, prelude, "\nget(-1, 2)", "!rhai/runtime 2: no such entity");
    expect_outcome(vm, prelude, "try { get(-1, 2) } catch (e) { return e }", "\"no such entity\"");
    sst_rhai_script_free(first);
    sst_rhai_script_free(prelude);
    sst_rhai_destroy(vm);
}

static void modules_are_found_beside_the_importer(void **state)
{
    scratch_file("inner.rhai", "export let n = 1; n += 1;");
    scratch_file("outer.rhai", "import \"inner\" as inner; const K = 5; export K as FIVE;"
                               "private fn hidden() { K } fn f(x) { hidden() + inner::n + x }");
    scratch_file("cycle.rhai", "import \"cycle\";");
    scratch_file("broken.rhai", "\n\nlet = 1;");
    EXPECT({"import \"outer\" as m; fn g() { m::f(1) } [g(), m::FIVE, m::inner::n]", "[8, 5, 2]"},
           {"import \"outer\" as m; m::hidden()", "!no public function 'hidden'"},
           {"import \"outer\" as m; m::K", "!does not export 'K'"},
           {"{ import \"outer\" as m; } m::f(1)", "!no module is imported as 'm'"},
           {"import \"cycle\";", "!imports itself"}, {"import \"absent\";", "!cannot import"},
           {"import \"broken\";", "!rhai/syntax 3:"});
}

static void limits_cannot_be_caught(void **state)
{
    sst_rhai_options options = {.limits = {.operations = 100000,
                                           .call_depth = 64,
                                           .string_size = 1000,
                                           .array_size = 100,
                                           .map_size = 100}};
    EXPECT_WITH(&options, {"try { loop { } } catch { }", "!rhai/limit 1: the script passed"},
                {"for i in 0..9223372036854775807 { }", "!100000 operations"},
                {"sleep(1000)", "!100000 operations"},
                {"fn f() { f() } try { f() } catch { }", "!nested more than 64"},
                {"fn f(x) { [x].map(f) } f(1)", "!rhai/limit"},
                {"let s = \"ab\"; loop { s += s }", "!limit of 1000 bytes"},
                {"let s = \"\"; loop { s += 1 }", "!limit of 1000 bytes"},
                {"let a = []; loop { a.push(1) }", "!limit of 100 items"},
                {"[].pad(9223372036854775807, 0)", "!limit of 100 items"},
                {"let m = #{}; for i in 0..200 { m[`${i}`] = 1 }", "!limit of 100 properties"},
                {"let a = []; for i in 0..99 { a = [a, a] } a == a", "!100000 operations"},
                {"let a = []; for i in 0..99 { a = [a, a] } `${a}`", "!limit of 1000 bytes"},
                {"let a = []; for i in 0..50000 { a = [a] } a.len", "1"});
}

static void memory_is_bounded(void **state)
{
    EXPECT_WITH(&(sst_rhai_options){.limits.memory = 1 << 20},
                {"let a = []; loop { a = [a] }", "!1 MiB of memory"},
                {"let m = #{}; for i in 0..999999 { m[`${i}`] = 1 }", "!1 MiB of memory"},
                {"loop { let f; f = || f; }", "!1 MiB of memory"},
                {"for i in 0..100 { let b = blob(50000); } 1", "1"});
}

// If freed memory still counted, any script that ran for long enough would be stopped.
static void what_a_script_frees_counts_no_more(void **state)
{
    const char *text =
        "let s = \"\"; let a = []; let m = #{};"
        "for i in 0..300 { s += i; a.push(`${i}`); m[`k${i}`] = [i, 0..i, |x| x + i]; }"
        "for i in 0..200 { a.shift(); m.remove(`k${i}`); } a += a; a.insert(3, m + m); a.sort(|x, "
        "y| 0);"
        "s.replace(\"1\", \"é\"); s[2..9] = \"x\"; s.split(\"2\"); s.to_blob().drain(0..9);"
        "try { eval(\"a.nothing()\") } catch { } parse_json(\"[[1], {}]\"); a.chop(2);";
    sst_rhai *vm = sst_rhai_create(NULL);
    sst_rhai_script *script = sst_rhai_compile(vm, "a.rhai", text, strlen(text), NULL);
    sst_rhai_instance *instance = sst_rhai_instantiate(script, NULL);
    assert_true(sst_rhai_run(instance, NULL)); // The engine keeps the names that it has met.

    sst_rhai_usage usage = {.bytes = 1000000};
    sst_rhai_begin_turn(vm, usage, 1000);
    assert_true(sst_rhai_run(instance, NULL));
    assert_true(sst_rhai_end_turn(vm, &usage));
    assert_int_equal(usage.bytes, 1000000);

    sst_rhai_instance_free(instance);
    sst_rhai_script_free(script);
    sst_rhai_destroy(vm);
}

static void the_clock_ends_a_turn(void **state)
{
    sst_rhai *vm = sst_rhai_create(&(sst_rhai_options){0});
    sst_rhai_begin_turn(vm, (sst_rhai_usage){0}, 0.01);
    expect_outcome(vm, NULL, "try { loop { } } catch { }", "!limit of 0.01 s");
    sst_rhai_end_turn(vm, &(sst_rhai_usage){0});
    sst_rhai_destroy(vm);
}

static void deep_texts_are_refused(void **state)
{
    static const char *const repeats[] = {"(",   "[",   "{",      "!",     "1 + ",
                                          "|| ", "`${", "a.f().", "a && ", "if a { } else "};
    sst_rhai *vm = sst_rhai_create(NULL);
    for (size_t i = 0; i < SST_COUNT(repeats); i++) {
        sst_text text = {0};
        for (int k = 0; k < 20000; k++) {
            sst_text_add(&text, repeats[i]);
        }
        sst_text_add(&text, "a");
        expect_outcome(vm, NULL, sst_text_string(&text), "!nested more than 1000");
        free(text.items);
    }
    sst_rhai_destroy(vm);
}

static void lint_finds_unknown_names_and_faults_have_traces(void **state)
{
    sst_text log = {0};
    sst_findings findings;
    sst_findings_init(&findings, logging_sink(&log));
    sst_rhai *vm = sst_rhai_create(NULL);
    sst_rhai_declare(vm, "params");
    sst_rhai_script *script = compile(vm,
                                      "fn fine(a) { #{run: fine}.run(params); a.len() }\n"
                                      "fn faulty() {\n  fin(speed) }\n"
                                      "faulty();",
                                      NULL);

    sst_rhai_lint(script, &findings, "/P");
    sst_rhai_instance *instance = sst_rhai_instantiate(script, NULL);
    assert_false(sst_rhai_run(instance, NULL));
    sst_rhai_report(vm, &findings, "/P");
    sst_findings_flush(&findings);

    const char *text = sst_text_string(&log);
    assert_contains(text, "rhai/unknown-name /P 3:3 there is no function 'fin' that takes 1");
    assert_contains(text, "rhai/unknown-name /P 3:7 there is no variable 'speed'");
    assert_contains(text, "in faulty (a.rhai:3), in the top level (a.rhai:4)");
    assert_null(strstr(text, "/P 1:"));
    sst_rhai_instance_free(instance);
    sst_rhai_script_free(script);
    sst_rhai_destroy(vm);
    sst_findings_free(&findings);
    free(log.items);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(instances_keep_their_own_state),
        cmocka_unit_test(natives_and_preludes_take_their_turn),
        cmocka_unit_test(modules_are_found_beside_the_importer),
        cmocka_unit_test(limits_cannot_be_caught),
        cmocka_unit_test(memory_is_bounded),
        cmocka_unit_test(what_a_script_frees_counts_no_more),
        cmocka_unit_test(the_clock_ends_a_turn),
        cmocka_unit_test(deep_texts_are_refused),
        cmocka_unit_test(lint_finds_unknown_names_and_faults_have_traces),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
