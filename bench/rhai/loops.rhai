let sum = 0;
let level = 0.0;
for i in 0..8_000_000 {
    if i % 3 == 0 { sum += i * 2 } else { sum -= 1 }
    level = level * 0.5 + 1.0;
}
print(sum + level.to_int());
