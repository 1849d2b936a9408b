// Reports the mission, and gives `simstage test` its verdict.

fn on_start(me) {
    this.last = world_pos(me);
    this.driven = 0.0;
    this.steepest = 0.0;
    this.sites = 0;
}

fn on_tick(me) {
    let here = world_pos(me);
    this.driven += vlen(vsub(here, this.last));
    this.last = here;
    this.steepest = max(this.steepest, tilt_deg(me));
}

fn on_event(me, evt) {
    let state = `${this.driven.round().to_int()} m driven, battery at ${(1000.0 * input("charge")).round() / 10.0} %`;
    switch evt.name {
        "touchdown" => print("The lander is down."),
        "surveyed" => {
            this.sites += 1;
            print(`Surveyed ${evt.value}: ${state}.`);
        }
        "TREE_COMPLETE" => {
            print(`Home: ${state}, tilted by at most ${this.steepest.round().to_int()} degrees.`);
            report_verdict([t_true(this.sites == 3, "a site was missed"), t_max(this.steepest, 30, "the tilt")]);
        }
    }
}
