import "m" as m;
export const LIMIT = 0x10;
private fn int.twice() { this *= 2 }
fn fold(list, f) { let s = 0; for (x, i) in list { s = f.call(s, x) + i } s }
let a = [3, 1.5, 'é', "a\tb", #{k: [()], "q": true}, blob(3, 1), 1..=4];
let n = 1_000;
n.twice();
let add = |x, y| { n += 1; x + y };
a[4].k.push(`${fold([1, 2], add)} and ${m::f(m::K)}`);
do { n /= 2 } until n < global::LIMIT;
while n > 0 { n -= 3; if n in 4..6 { continue } else if n == 2 { break } }
for x in a { switch x { 3 | 4 if n > 0 => print(x), "a" => (), 0..2 => { }, _ => debug(x) } }
try { throw a?[9]?.x ?? 1 } catch (e) { eval("n = e") }
let words = " b,a ".split(",").map(|w| { w.trim(); w.to_upper() });
words.sort(|x, y| x.len - y.len);
words.reduce(Fn("max").curry(), "") + parse_json(#"{"a": [1]}"#).to_json() /* end */
