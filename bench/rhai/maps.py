def main():
    keys = [f"key{i}" for i in range(5000)]
    counts = {}
    total = 0
    for turn in range(300):
        for key in keys:
            if key in counts:
                counts[key] += 1
            else:
                counts[key] = 1
            point = {"x": turn, "y": counts[key]}
            point["x"] += 1
            total += point["x"] + point["y"]
    print(total)


main()
