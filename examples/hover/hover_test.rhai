fn task(me) {
    let drone = find("/World/Drone");
    seq([
        wait(4),
        once(|| report_verdict([t_near(get(drone, "position_y"), 3.0, 0.01, "the height")])),
    ])
}
