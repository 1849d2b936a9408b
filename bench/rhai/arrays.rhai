let primes = 0;
for turn in 0..10 {
    let sieve = [];
    for i in 0..300_000 { sieve.push(true) }
    for i in 2..sieve.len() {
        if sieve[i] {
            primes += 1;
            let k = i * 2;
            while k < sieve.len() { sieve[k] = false; k += i }
        }
    }
}
print(primes);
