local sum, level = 0, 0.0
for i = 0, 7999999 do
    if i % 3 == 0 then sum = sum + i * 2 else sum = sum - 1 end
    level = level * 0.5 + 1.0
end
print(sum + math.floor(level))
