local sum = 0
for _ = 1, 5000 do
    local line = ""
    for i = 0, 199 do line = line .. "item " .. i .. "," end
    for word in line:gmatch("([^,]*),") do
        if word:sub(1, 6) == "item 1" then sum = sum + #word:sub(6) end
    end
end
print(sum)
