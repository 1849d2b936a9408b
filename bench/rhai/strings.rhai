let sum = 0;
for turn in 0..5000 {
    let line = "";
    for i in 0..200 { line += `item ${i},` }
    for word in line.split(",") {
        if word.starts_with("item 1") { sum += word.sub_string(5).len() }
    }
}
print(sum);
