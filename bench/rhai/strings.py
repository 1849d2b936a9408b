def main():
    total = 0
    for _ in range(5000):
        line = ""
        for i in range(200):
            line += f"item {i},"
        for word in line.split(","):
            if word.startswith("item 1"):
                total += len(word[5:])
    print(total)


main()
