local primes = 0
for _ = 1, 10 do
    local sieve = {}
    for _ = 1, 300000 do sieve[#sieve + 1] = true end
    for i = 2, #sieve - 1 do
        if sieve[i] then
            primes = primes + 1
            local k = i * 2
            while k < #sieve do sieve[k] = false; k = k + i end
        end
    end
end
print(primes)
