// The language. Expected values follow from the rules in the Rhai book.
#include <inttypes.h>

#include "lang/rhai/script.h"

static void numbers_and_operators(void **state)
{
    EXPECT({"[1_000, 0xff, 0o17, 0b101, 1.5e3, 2., 1e-2]", "[1000, 255, 15, 5, 1500.0, 2.0, 0.01]"},
           {"[-9223372036854775808, 0xffffffffffffffff]", "[-9223372036854775808, -1]"},
           {"[2 + 3 * 4, 2 ** 3 ** 2, -2 ** 2, 1 + 1 << 2, -7 / 2, -7 % 3]",
            "[14, 512, 4, 5, -3, -1]"},
           {"[1 + 0.5, 1 == 1.0, 1 == \"1\", 1 != \"1\", 1 < \"2\"]",
            "[1.5, true, false, true, false]"},
           {"[0.1 + 0.2 == 0.3, 'a' < 'b', \"a\" == 'a', -3.abs()]", "[true, true, true, 3]"},
           {"let n = 0.0 / 0.0; [n < 1.0, n >= 1.0, if !(n > 1.0) { 1 }]", "[false, false, 1]"},
           {"[true || 1 / 0 == 0, false && 1 / 0 == 0, true ^ true]", "[true, false, false]"},
           {"[() ?\? 1, 2 ?\? 1 / 0, 2 in 1..3, \"b\" !in \"abc\"]", "[1, 2, true, false]"},
           {"let x = 1; x + { x = 10; x } + x", "21"},
           {"let x = [1, 2]; x = [x, x.len()]; x", "[[1, 2], 2]"},
           {"let x = 5; x[1] = true; [x, x[0], x[1..3]]", "[7, true, 3]"},
           {"9223372036854775807 + 1", "!rhai/runtime 1: integer overflow"},
           {"let m = #{a: 9223372036854775807}; m.a += 1", "!integer overflow"},
           {"\n\n1 % 0", "!rhai/runtime 3: division by zero"},
           {"if 1 { }", "!a condition must be true or false"});
}

static void strings(void **state)
{
    EXPECT({"\"a\\t\\x41\\u00e9\\U0001F603\"\"\"", "\"a\\tAé😃\\\"\""},
           {"let s = \"héllo\"; s[1] = 'e'; s[-1] = '❤'; [s, s.len, s[1..-1]]",
            "[\"hell❤\", 5, \"ell\"]"},
           {"let n = 2; `a${n}b${ let m = `<${n + 1}>`; m }${[n]}\\${}`", "\"a2b<3>[2]${}\""},
           {"`\r\none\r\ntwo```", "\"one\\ntwo`\""}, {"  \"one \\\n   two\"", "\"one two\""},
           {"##\"a \"# \\n\"##", "\"a \\\"# \\\\n\""},
           {"let s = \"a\"; let t = s; t += \"b\"; t += t; s + 1 + 2.0 + () + t", "\"a12.0abab\""},
           {"﻿#!/bin/rhai\n/* a /* nested */ one */ 1 // end", "1"});
}

static void values_are_copied(void **state)
{
    EXPECT({"let a = [[1]]; let b = a; b[0][0] = 2; b[0].push(3); [a, b]", "[[[1]], [[2, 3]]]"},
           {"let a = #{n: 1}; let b = a; b.n += 1; b[\"k\"] = a; [a.n, b.n, b.k.n]", "[1, 2, 1]"},
           {"let a = [1]; a[0] = a; a.push(a); a", "[[1], [[1]]]"},
           {"fn f(a) { a.push(2); a } let a = [1]; [f(a), a]", "[[1, 2], [1]]"},
           {"let a = [1]; push(a, 2); for x in a { a.push(x) } a", "[1, 2, 1, 2]"},
           {"const A = [1]; A.push(2)", "!would change a constant"},
           {"const A = [1]; fn f() { A[0] = 2 } f()", "!a constant cannot be changed"},
           {"let m = #{}; [m.a, m?.a?.b, m.a?[0], m.a?.f()]", "[(), (), (), ()]"},
           {"[1][1]", "!index 1 is out of bounds"});
}

static void control(void **state)
{
    EXPECT(
        {"let x = if false { 1 } else if true { 2; } else { 3 }; [x, if false { 1 }]", "[2, ()]"},
        {"let n = 0; loop { n += 1; if n < 5 { continue } break n * 2 }", "10"},
        {"let n = 0; do { n += 1 } until n == 3; do { n += 1 } while false; n", "4"},
        {"let a = []; for (c, i) in \"hé\" { a += `${i}${c}` } a", "[\"0h\", \"1é\"]"},
        {"let a = []; for i in range(6, 0, -2) { a += i } for i in 1..=2 { a += i } a",
         "[6, 4, 2, 1, 2]"},
        {"for x in [[1], [2]] { let y = [x, if x[0] == 2 { break x }]; }", "[2]"},
        {"[1, 2, 7, 7.5, \"a\", [1]].map(|x| switch x { 1 | 2 if x > 1 => 0, \"a\" => 1, [1] => 2, "
         "5..8 => 3, _ => 4 })",
         "[4, 0, 3, 3, 1, 2]"},
        {"fn f(x) { let y = x ?\? return 0; y + 1 } [f(()), f(1)]", "[0, 2]"},
        {"fn f() { exit(3) } try { [1].map(|x| f()) } catch { } 4", "3"});
}

static void errors_are_caught(void **state)
{
    EXPECT(
        {"let r; try { throw #{a: 1} } catch (e) { r = e.a } r", "1"},
        {"let r; try {\n [].x } catch (e) { r = [e.error, e.line] } r", "[\"ErrorDotExpr\", 2]"},
        {"fn f(a) { let b = a; throw b } let r; try { [[1]].map(f) } catch (e) { r = e } r", "[1]"},
        {"let r; try { try { throw 1 } catch (e) { e = 2; throw; } } catch (e) { r = e } r", "1"},
        {"for i in 0..2 { try { continue } catch { } } throw \"out\"", "!the script threw: out"});
}

static void functions(void **state)
{
    EXPECT(
        {"fn f() { 0 } fn f(x) { x } f() + f(2) + g(); fn g() { 5 }", "7"},
        {"fn bump(n) { this.v += n } let a = [#{v: 1}]; let b = a; a[0].bump(2); [a[0].v, b[0].v]",
         "[3, 1]"},
        {"fn int.kind() { 1 } fn \"array\".kind() { 2 } fn kind() { 3 } [0.kind(), [].kind(), "
         "'c'.kind()]",
         "[1, 2, 3]"},
        {"fn len() { 9 } let a = [1]; [a.len(), len(a)]", "[9, 1]"},
        {"const K = 2; fn f() { K + global::K } f()", "4"},
        {"let k = 2; fn f() { k } f()", "!there is no variable 'k'"},
        {"fn f() { this } f()", "!`this` is not bound"},
        {"fn speed(x) { x } sped(1)", "!did you mean 'speed'?"},
        {"fn add(a, b) { a + b } [Fn(\"add\").curry(1).call(2), call(add, 3, 4), add.name]",
         "[3, 7, \"add\"]"},
        {"fn f() { x += 1 } let x = 1; f!(); call!(f); eval(\"x *= 10\"); [x, eval(\"x + 1\")]",
         "[30, 31]"},
        {"fn f(x) { } let v; [is_def_var(\"v\"), is_def_var(\"w\"), is_def_fn(\"f\", 1)]",
         "[true, false, true]"});
}

static void closures(void **state)
{
    EXPECT({"let n = 0; let f = |k| n += k; f.call(2); n += 1; f.call(4); n", "7"},
           {"fn counter() { let n = 0; || { n += 1; n } } let a = counter(); a.call(); [a.call(), "
            "counter().call()]",
            "[2, 1]"},
           {"let a = 1; let f = |b| |c| a + b + c; f.call(10).call(100)", "111"},
           {"let fs = []; for i in 0..3 { let k = i; fs.push(|| [i, k]) } fs[0].call()", "[2, 0]"},
           {"let o = #{n: 1, add: |k| this.n += k}; o.add(2); o.n.call(|| this *= 2); o.n", "6"},
           {"let f; f = |n| if n == 0 { 1 } else { n * f.call(n - 1) }; f.call(5)", "120"},
           {"let x = 1; let f = || this += x; x.call(f)", "!a closure uses a variable that"});
}

static void syntax_errors_say_where_and_why(void **state)
{
    EXPECT({"let a = 1\nlet b = 2;", "!rhai/syntax 2: expected ';'"},
           {"fn f() {\n if true { }\n", "!rhai/syntax 2: the block that starts here has no '}'"},
           {"let s = \"open\n\";", "!1: this text has no closing \""},
           {"\"C:\\path\"", "!this is no escape"}, {"let x = null;", "!write () for nothing"},
           {"let x = 1; x++;", "!use '+= 1'"}, {"if x = 1 { }", "!'==' to compare"},
           {"const A = 1;\nA = 2;", "!rhai/syntax 2: 'A' is a constant"},
           {"f() = 1", "!only a variable"},
           {"fn f(a) { }\nfn f(b) { }", "!2: 'f' with 1 parameters is defined twice"},
           {"#{a: 1, a: 2}", "!has 'a' twice"},
           {"loop { let f = || break; }", "!'break' belongs inside a loop"},
           {"switch 1 { _ => 1, 2 => 3 }", "!must be the last"}, {"let a = “x”;", "!U+201C"},
           {"12abc", "!this number is malformed"}, {"`${1`", "!rhai/syntax"});
}

// Writes a random expression over the variables a and b, and works it out. False if that fails.
static bool random_expression(uint64_t *seed, sst_text *out, int depth, int64_t *value)
{
    if (!depth || !random_below(seed, 5)) {
        static const char *const forms[] = {"a", "b", "m.v[1]", "same(a)", "3037000500"};
        static const int64_t values[] = {7, -3, 11, 7, 3037000500};
        size_t leaf = random_below(seed, SST_COUNT(forms));
        sst_text_add(out, forms[leaf]);
        *value = values[leaf];
        return true;
    }

    // The text before, between and after the two operands of each operation.
    enum { ADD, SUBTRACT, MULTIPLY, DIVIDE, MAXIMUM, XOR };
    static const char *const parts[][3] = {
        [ADD] = {"(", " + ", ")"},
        [SUBTRACT] = {"(", " - ", ")"},
        [MULTIPLY] = {"(", " * ", ")"},
        [DIVIDE] = {"(", " / ", ")"},
        [MAXIMUM] = {"{ let x = ", "; let y = ", "; if x > y { x } else { y } }"},
        [XOR] = {"[", ", ", "].reduce(|s, x| s ^ x, 0)"}};
    size_t kind = random_below(seed, SST_COUNT(parts));

    int64_t x = 0;
    int64_t y = 0;
    sst_text_format(out, "(%s", parts[kind][0]);
    bool fine = random_expression(seed, out, depth - 1, &x);
    sst_text_add(out, parts[kind][1]);
    fine &= random_expression(seed, out, depth - 1, &y);
    sst_text_format(out, "%s)", parts[kind][2]);

    __int128 wide = x;
    __int128 quotient = y ? wide / y : 0;
    const __int128 results[] = {[ADD] = wide + y,          [SUBTRACT] = wide - y,
                                [MULTIPLY] = wide * y,     [DIVIDE] = quotient,
                                [MAXIMUM] = SST_MAX(x, y), [XOR] = x ^ y};
    *value = (int64_t)results[kind];
    return fine && *value == results[kind] && (kind != DIVIDE || y);
}

static void random_expressions_agree_with_c(void **state)
{
    sst_rhai *vm = sst_rhai_create(NULL);
    for (uint64_t seed = 1, turn = 0; turn < 2000; turn++) {
        sst_text text = {0};
        sst_text wanted = {0};
        int64_t value;
        sst_text_add(&text, "fn same(x) { x } let a = 7; let b = -3; let m = #{v: [0, 11]}; a = ");
        if (random_expression(&seed, &text, 5, &value)) {
            sst_text_format(&wanted, "%" PRId64, value);
        } else {
            sst_text_add(&wanted, "!rhai/runtime");
        }
        sst_text_add(&text, "; a");
        expect_outcome(vm, NULL, sst_text_string(&text), sst_text_string(&wanted));
        free(text.items);
        free(wanted.items);
    }
    sst_rhai_destroy(vm);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_and_operators),
        cmocka_unit_test(strings),
        cmocka_unit_test(values_are_copied),
        cmocka_unit_test(control),
        cmocka_unit_test(errors_are_caught),
        cmocka_unit_test(functions),
        cmocka_unit_test(closures),
        cmocka_unit_test(syntax_errors_say_where_and_why),
        cmocka_unit_test(random_expressions_agree_with_c),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
