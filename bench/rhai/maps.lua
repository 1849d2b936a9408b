local keys, counts, sum = {}, {}, 0
for i = 0, 4999 do keys[#keys + 1] = "key" .. i end
for turn = 0, 299 do
    for _, key in ipairs(keys) do
        if counts[key] then counts[key] = counts[key] + 1 else counts[key] = 1 end
        local point = {x = turn, y = counts[key]}
        point.x = point.x + 1
        sum = sum + point.x + point.y
    end
end
print(sum)
