def main():  # Locals are faster than globals.
    total = 0
    level = 0.0
    for i in range(8_000_000):
        if i % 3 == 0:
            total += i * 2
        else:
            total -= 1
        level = level * 0.5 + 1.0
    print(total + int(level))


main()
