// A vertical descent: the rate of sinking falls with the height, and the engine stops at contact.

fn on_tick(me) {
    if this.landed == true { return; }
    if input("contact") > 0.5 {
        this.landed = true;
        output("thrust", 0.0);
        emit("touchdown");
        return;
    }
    let wanted = -input("touchdown_speed") - 0.25 * input("height");
    // The thrust acts a tick late, so a gain near the tick rate would overshoot.
    let gain = min(4.0, 0.4 / dt());
    output("thrust", input("mass") * (input("gravity") + gain * (wanted - input("climb"))));
}
