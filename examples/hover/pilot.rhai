fn on_tick(me) {
    let error = input("goal") - input("height");
    output("thrust", get(me, "mass") * (9.81 + 9.0 * error - 6.0 * input("climb")));
}
