let keys = [];
for i in 0..5000 { keys.push(`key${i}`) }
let counts = #{};
let sum = 0;
for turn in 0..300 {
    for key in keys {
        if key in counts { counts[key] += 1 } else { counts[key] = 1 }
        let point = #{x: turn, y: counts[key]};
        point.x += 1;
        sum += point.x + point.y;
    }
}
print(sum);
