// The program behind EngageAutopilot: round and round a patrol, or else through the waypoints that
// the vehicle has been given. With neither, it holds the vehicle still.

fn on_start(me, ctx) {
    let kind = ctx.params.kind ?? "patrol";
    if kind != "patrol" { throw `the autopilot knows only a patrol, not ${kind}`; }
    this.route = ctx.params.waypoints ?? [];
    this.at = 0;
    this.resume = 0.0;
}

fn on_tick(me, ctx) {
    let speed = ctx.params.speed ?? 0.6;
    if this.route.is_empty() {
        let next = query("RuntimeWaypointStatus", #{ vessel: me }).next;
        if next == () { brake(me); } else { drive_towards(me, next, speed, 0.0); }
    } else if ctx.time < this.resume {
        brake(me);
    } else {
        let stop = this.route[this.at];
        if type_of(stop) == "array" { stop = #{ pos: stop }; }
        if drive_towards(me, stop.pos, speed, ctx.params.radius ?? 3.0) {
            this.resume = ctx.time + (stop.dwell ?? ctx.params.dwell ?? 0.0);
            this.at = (this.at + 1) % this.route.len();
        }
    }
}
