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
    output("thrust", input("mass") * (input("gravity") + 4.0 * (wanted - input("climb"))));
}
