def main():
    primes = 0
    for _ in range(10):
        sieve = []
        for _ in range(300_000):
            sieve.append(True)
        for i in range(2, len(sieve)):
            if sieve[i]:
                primes += 1
                k = i * 2
                while k < len(sieve):
                    sieve[k] = False
                    k += i
    print(primes)


main()
