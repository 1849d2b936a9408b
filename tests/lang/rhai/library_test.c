// The standard functions.
#include "lang/rhai/script.h"

static void of_numbers(void **state)
{
    EXPECT(
        {"[sqrt(16.0), 2.5.floor, (-2.5).round(), 1e3.log(), atan(1.0, 0.0) == PI() / 2]",
         "[4.0, 2.0, -3.0, 3.0, true]"},
        {"[min(1, 2.5), max(1, 2), sign(-0.1), to_int(-2.9), 'A'.to_int(), 3.is_odd]",
         "[1.0, 2, -1, -2, 65, true]"},
        {"[parse_int(\" -12 \"), parse_int(\"ff\", 16), parse_float(\"1e2\"), 255.to_hex(), "
         "5.to_binary()]",
         "[-12, 255, 100.0, \"ff\", \"101\"]"},
        {"[1e20, 1e-20, 0.00012, 1.0 / 0.0, 100.0]", "[1e20, 1e-20, 0.00012, inf, 100.0]"},
        {"let x = 0; x.set_bits(4, 4, 9); x.set_bit(0, true); [x, x.get_bits(4..8), x.bits(0, 2)]",
         "[145, 9, [true, false]]"},
        {"parse_int(\"12x\")", "!cannot read '12x'"}, {"to_int(1e19)", "!integer overflow"},
        {"sqrt(4)", "!there is no function sqrt(i64)"});
}

static void of_strings(void **state)
{
    EXPECT(
        {"let s = \"\\u00a0 héllo wörld\\n\"; s.trim(); [s, s.bytes, s.to_upper(), "
         "s.index_of('w'), s.index_of(\"l\", -3)]",
         "[\"héllo wörld\", 13, \"HÉLLO WÖRLD\", 6, 9]"},
        {"let s = \"héllo\"; [s.sub_string(1, 2), s.sub_string(-2), s.sub_string(3..99), s.get(9)]",
         "[\"él\", \"lo\", \"lo\", ()]"},
        {"let s = \"a-b-c\"; [s.split(\"-\"), s.split('-', 2), s.split_rev(\"-\", 2), s.split(1)]",
         "[[\"a\", \"b\", \"c\"], [\"a\", \"b-c\"], [\"c\", \"a-b\"], [\"a\", \"-b-c\"]]"},
        {"[\" a  b \".split(), \"aé\".split(\"\"), \"\".split(\",\"), \"aé\".to_chars()]",
         "[[\"a\", \"b\"], [\"\", \"a\", \"é\", \"\"], [\"\"], ['a', 'é']]"},
        {"let s = \"banana\"; s.replace(\"an\", 'é'); s.remove('b'); s.pad(6, \"xy\"); let c = "
         "s.pop(); [s, c]",
         "[\"ééaxy\", 'x']"},
        {"let s = \"abc\"; [s.starts_with(\"ab\"), s.ends_with('b'), s.ends_with(\"xabc\"), "
         "s.contains(\"\")]",
         "[true, false, false, true]"},
        {"let s = \"abcdef\"; s.crop(1, 4); s.truncate(3); s[0].make_upper(); s", "\"Bcd\""});
}

static void of_arrays(void **state)
{
    EXPECT({"let a = [1, 2, 3]; a.insert(-1, 9); [a.shift(), a.pop(), a.remove(7), a]",
            "[1, 3, (), [2, 9]]"},
           {"let a = [0, 1, 2, 3, 4]; [a.extract(1..3), a.drain(0, 1), a.split(-1), a.retain(1, "
            "1), a]",
            "[[1, 2], [0], [4], [1, 3], [2]]"},
           {"let a = [1, 2, 3]; a.splice(1, 1, [7, 8]); a.reverse(); a.chop(3); a.pad(4, ()); a",
            "[8, 7, 1, ()]"},
           {"let a = [5, 6, 7]; [a.map(|x, i| x * i), a.filter(|| this > 5), a.reduce_rev(|s, x| s "
            "+ x, \"\")]",
            "[[0, 6, 14], [6, 7], \"765\"]"},
           {"let a = [5, 6, 7]; [a.index_of(|x| x > 5), a.find(|x| x > 9), a.some(|x| x == 7), "
            "a.all(|x| x > 5)]",
            "[1, (), true, false]"},
           {"let a = [1, 1, 2, 1]; a.dedup(); a.for_each(|i| this += i); [a.zip([1, 1], |x, y| x - "
            "y), a.drain(|x| x > 1), a]",
            "[[0, 2], [3, 3], [1]]"},
           {"let a = [\"bb\", \"a\", \"cc\", \"d\"]; a.sort(|x, y| y.len - x.len); [a, a.order()]",
            "[[\"bb\", \"cc\", \"a\", \"d\"], [\"a\", \"bb\", \"cc\", \"d\"]]"},
           {"let a = [3, 1, 2]; try { a.sort(|x, y| throw 1) } catch { } a.sort_desc(); a",
            "[3, 2, 1]"},
           {"[1, \"a\"].sort()", "!each item to sort must be i64"});
}

static void of_maps_and_blobs(void **state)
{
    EXPECT(
        {"let m = #{b: 1, a: 2}; m.mixin(#{b: 3}); m.fill_with(#{a: 0, c: 4}); [m.keys(), "
         "m.values(), m.remove(\"a\"), m.len()]",
         "[[\"a\", \"b\", \"c\"], [2, 3, 4], 2, 2]"},
        {"#{a: 1, b: 2}.filter(|k, v| v > 1)", "#{\"b\": 2}"},
        {"let m = #{a: [1, 2.5, ()], \"q\\\"\": \"é\\n\"}; parse_json(m.to_json()) == m", "true"},
        {"parse_json(\"{1}\")", "!this is not JSON"},
        {"let b = blob(10); b.write_be(1, 8, 258); b[0] = 511; [b, b.parse_be_int(1..9)]",
         "[[ff00000000000001 0200], 258]"},
        {"let b = \"é\".to_blob(); b += 33; [b.len, b.as_string()]", "[3, \"é!\"]"});
}

// Compares a map with a list of flags, as the map grows and loses keys.
static void a_map_holds_what_was_put_in(void **state)
{
    EXPECT({"let m = #{}; let held = []; held.pad(300, false); let x = 1; let faults = 0;"
            "for turn in 0..20000 {"
            "  x = x * 48271 % 2147483647; let k = x % 300;"
            "  if (`k${k}` in m) != held[k] || (held[k] && m[`k${k}`] != k) { faults += 1 }"
            "  if held[k] { m.remove(`k${k}`) } else { m[`k${k}`] = k }"
            "  held[k] = !held[k];"
            "  if turn % 999 == 0 && m.keys().len != held.filter(|h| h).len { faults += 1 }"
            "} faults",
            "0"});
}

static void sorting_orders_and_keeps_all(void **state)
{
    EXPECT({"let x = 1; let faults = 0;"
            "for size in 0..70 {"
            "  let a = []; for i in 0..size { x = x * 48271 % 2147483647; a.push([x % 9, i]) }"
            "  let b = a.order(|p, q| p[0] - q[0]);"
            "  let wanted = []; for k in 0..9 { wanted += a.filter(|p| p[0] == k) }"
            "  if b != wanted { faults += 1 }"
            "} faults",
            "0"});
}

// Rhai has a rule of its own for each kind of value; these cases follow its source, oddities
// included.
static void ranges_select_as_in_rhai(void **state)
{
    EXPECT({"\"abcdef\"[2..=-4]", "\"\""}, {"\"abcdef\"[2..=2]", "\"\""},
           {"\"abcdef\"[2..=-3]", "\"cd\""}, {"\"a\"[0..=0]", "\"a\""},
           {"\"abcdef\"[0..=-9]", "\"\""}, {"\"abcdef\"[-2..]", "\"ef\""},
           {"\"abcdef\"[1..=9223372036854775807]", "\"bcdef\""}, {"\"abcdef\"[9..12]", "\"\""},
           {"\"abcdef\"[-7..2]", "!index -7 is out of bounds"}, {"\"\"[-7..2]", "\"\""},
           {"let s = \"abcdef\"; s[2..=2] = \"X\"; s", "\"abXdef\""},
           {"let s = \"abcdef\"; s[4..2] = \"X\"; s", "\"abcdXcdef\""},
           {"let s = \"abcdef\"; s[1..=-2] = \"X\"; s", "\"aXf\""},
           {"\"abcdef\".sub_string(3..=1)", "\"d\""}, {"\"abcdef\".sub_string(3..1)", "\"\""},
           {"\"abcdef\".sub_string(-2..=-1)", "\"a\""},
           {"let a = []; for c in \"abcdef\".chars(3..=1) { a += c } a", "[]"},
           {"[0, 1, 2, 3].extract(2..=0)", "[2]"}, {"[0, 1, 2, 3].extract(-5..2)", "[0, 1]"},
           {"let a = [0, 1, 2]; a.retain(5..7); a", "[0, 1, 2]"},
           {"let b = blob(3); b.retain(5..7); b.len", "0"},
           {"let a = [0, 0]; a.splice(1..1, [7]); a", "[0, 7, 0]"},
           {"let b = blob(2); b.splice(1..1, blob(1, 7)); b.to_array()", "[0, 0, 7]"},
           {"let n = 0xff; n[2..=2]", "1"}, {"let n = 0xff; n[3..=1]", "0"},
           {"let n = -1; n[60..]", "15"}, {"let n = 0xff; n[0..-1]", "!index -1 is out of bounds"},
           {"let n = 0xff; n[0..=64]", "!index 64 is out of bounds"},
           {"get_bits(0xff, 0..99)", "255"}, {"get_bits(0xff, 0..=64)", "!out of bounds"},
           {"get_bits(0xff, 70, 0)", "0"}, {"get_bits(0xff, 3..=1)", "0"});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(of_numbers),
        cmocka_unit_test(of_strings),
        cmocka_unit_test(of_arrays),
        cmocka_unit_test(ranges_select_as_in_rhai),
        cmocka_unit_test(of_maps_and_blobs),
        cmocka_unit_test(a_map_holds_what_was_put_in),
        cmocka_unit_test(sorting_orders_and_keeps_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
