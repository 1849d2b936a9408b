// The built-in prelude. Every script can call these, and may replace any of them; so may the files
// in the library's scripting/prelude folder.

// ---- Speaking ----

fn notify(text) { cmd("ShowNotification", #{ text: `${text}` }) }
fn notify_kind(text, kind) { cmd("ShowNotification", #{ text: `${text}`, kind: kind }) }

// ---- Looking ----

fn find_or_none(path) {
    let id = find(path);
    if id >= 0 { id }
}

fn velocity(id) {
    let v = [get(id, "velocity_x"), get(id, "velocity_y"), get(id, "velocity_z")];
    if v[0] != () { v }
}

fn speed(id) { get(id, "speed") }
fn distance(a, b) { vlen(vsub(world_pos(a), world_pos(b))) }
fn world_up(id) { qrot(world_rotation(id), up_axis()) }
fn tilt_deg(id) { angle_deg(world_up(id), up_axis()) }
fn raycast(origin, dir, max) { query("Raycast", #{ origin: origin, dir: dir, max: max }) }
fn entered_zone(evt, zone) { evt.name == `enter:${zone}` }
fn exited_zone(evt, zone) { evt.name == `exit:${zone}` }

// ---- Acting ----

fn possess(id) { cmd("PossessVessel", #{ target: id }) }
fn release(id) { cmd("ReleaseVessel", #{ target: id }) }
fn detach_joint(id) { cmd("DetachJoint", #{ target: id }) }
fn despawn(id) { cmd("DeleteEntity", #{ target: id }) }
fn set_world_pos(id, point) { cmd("MoveEntity", #{ entity_id: id, translation: point }) }

// ---- Driving ----

// A person who has taken control of a vehicle is not overruled.
fn write_controls(vehicle, writes) {
    if is_controlled(vehicle) && controller(vehicle) == "person" {
        return #{ ok: false, error: "a person is driving" };
    }
    cmd("SetPorts", #{ target: vehicle, writes: writes })
}

fn drive(vehicle, throttle, steer) {
    write_controls(vehicle, [["throttle", throttle], ["steer", steer], ["brake", 0]])
}

fn brake(vehicle) { write_controls(vehicle, [["throttle", 0], ["brake", 1]]) }

// One tick of driving to a point, which is measured on the level. True once it is within the radius.
fn drive_towards(vehicle, point, throttle, radius) {
    let up = up_axis();
    let way = vsub(point, world_pos(vehicle));
    if way == () { throw `a vehicle cannot drive to ${point}`; }
    way = vsub(way, vscale(up, vdot(way, up)));
    if vlen(way) <= radius {
        brake(vehicle);
        return true;
    }
    let heading = world_forward(vehicle);
    let ahead = vdot(heading, vnorm(way));
    let right = vdot(vcross(heading, up), vnorm(way));
    let steer = if ahead >= 0.0 { clamp(2.5 * right, -1.0, 1.0) } else if right >= 0.0 { 1.0 } else { -1.0 };
    drive(vehicle, throttle * max(0.25, 0.25 + 0.75 * ahead), steer);
    false
}

// The action of behaviour trees. `target` is a prim's path, or x;y;z.
fn drive_to(me, ports) {
    let target = ports.target;
    if target == () { throw "drive_to needs the port 'target'"; }
    let point = if type_of(target) == "string" { world_pos(find(target)) } else { target };
    if point == () { throw `drive_to has no target called ${target}`; }
    if drive_towards(me, point, ports.speed ?? 0.6, ports.radius ?? 2.0) { "SUCCESS" } else { "RUNNING" }
}

fn drive_to_halted(me) { brake(me); }

// ---- Tasks: what task(me) returns ----

fn once(act) { #{ act: act } }
fn step(act, done) { #{ act: act, done: done } }
fn check(condition) { #{ check: condition } }
fn wait(seconds) { #{ secs: seconds } }
fn wait_until(done) { #{ done: done } }
fn wait_for(event) { #{ event: event } }
fn wait_for_from(event, source) { #{ event: event, src: source } }

fn seq(tasks) { #{ k: "seq", items: tasks } }
fn sel(tasks) { #{ k: "sel", items: tasks } }
fn par_all(tasks) { #{ k: "all", items: tasks } }
fn par_race(tasks) { #{ k: "race", items: tasks } }
fn reactive_seq(tasks) { #{ k: "reactive_seq", items: tasks } }
fn reactive_sel(tasks) { #{ k: "reactive_sel", items: tasks } }
fn repeat(times, task) { #{ k: "repeat", n: times, body: task } }
fn retry(times, task) { #{ k: "retry", n: times, body: task } }
fn forever(task) { #{ k: "forever", body: task } }
fn invert(task) { #{ k: "invert", body: task } }
fn force_ok(task) { #{ k: "force_ok", body: task } }
fn force_fail(task) { #{ k: "force_fail", body: task } }

// ---- Missions: mission(me) returns an array of these ----

fn objective(id, rules) {
    __check_objective(rules);
    #{ text: id, requires: [] } + rules + #{ id: id, state: "pending" }
}

// The objective as it stands after this tick.
fn __advance_objective_state(me, goal, events) {
    goal.state = "active";
    goal.heard = goal.heard == true || goal.requires_event == () || goal.requires_event in events;
    let fail = goal.fail;
    let done = goal.done;
    if fail != () && fail.call(me) {
        goal.state = "failed";
        emit("OBJECTIVE_FAILED", goal.id);
    } else if goal.heard && (done == () || done.call(me)) {
        goal.since = goal.since ?? elapsed_seconds();
        if elapsed_seconds() - goal.since >= (goal.dwell ?? 0) - 1e-9 {
            goal.state = "complete";
            emit("OBJECTIVE_COMPLETE", goal.id);
            let reward = goal.on_complete;
            if reward != () { reward.call(me); }
        }
    } else {
        goal.since = ();
    }
    goal
}

// The runtime calls this in each tick, with the names of that tick's events.
fn __advance_mission(me, events) {
    let goals = this.mission;
    if goals == this.__ended_mission { return; }
    if type_of(goals) != "array" { throw `a mission is an array of objectives, not a value of type ${type_of(goals)}`; }
    let states = #{};
    for goal in goals {
        if type_of(goal) != "map" || goal.state == () { throw "each item of a mission must be made by objective(id, rules)"; }
        if `${goal.id}` in states { throw `two objectives are called ${goal.id}`; }
        states[`${goal.id}`] = goal.state;
    }
    let left = 0;
    let failed = false;
    for i in 0..goals.len() {
        let ready = goals[i].state == "pending" || goals[i].state == "active";
        for id in goals[i].requires ?? [] {
            if `${id}` !in states { throw `the objective ${goals[i].id} requires ${id}, which does not exist`; }
            ready = ready && states[`${id}`] == "complete";
        }
        if ready { goals[i] = __advance_objective_state(me, goals[i], events); }
        states[`${goals[i].id}`] = goals[i].state;
        failed = failed || goals[i].state == "failed";
        if goals[i].state != "complete" { left += 1; }
    }
    this.mission = goals;
    if failed || left == 0 {
        this.__ended_mission = goals;
        emit(if failed { "MISSION_FAILED" } else { "MISSION_COMPLETE" });
    }
}

// ---- Tests: each check gives "" or a complaint, for report_verdict ----

fn t_true(condition, what) { if condition { "" } else { what } }
fn t_present(value, what) { t_true(value != (), `${what}: there is no value`) }

fn t_range(value, low, high, what) {
    if value == () { return t_present(value, what); }
    t_true(value >= low && value <= high, `${what}: ${value} is not from ${low} to ${high}`)
}

fn t_max(value, limit, what) { t_range(value, -limit, limit, what) }
fn t_near(value, wanted, tolerance, what) { t_range(value, wanted - tolerance, wanted + tolerance, what) }

fn t_rel(value, wanted, percent, what) {
    if wanted == () { t_present(wanted, what) } else { t_near(value, wanted, wanted.abs() * percent / 100.0, what) }
}

fn report_verdict(checks, title, channel) {
    let complaints = checks.filter(|it| it != "");
    for complaint in complaints { print(`  FAIL: ${complaint}`); }
    let verdict = if complaints.is_empty() { "PASS" } else { "FAIL" };
    print(`${title}: ${verdict}`);
    emit(channel, verdict);
    complaints.is_empty()
}

fn report_verdict(checks) { report_verdict(checks, "Verdict", "VERDICT") }
fn fail_fast(reason, title, channel) { report_verdict([reason], title, channel) }
fn expect_fault(port) { emit("EXPECT_FAULT", port); }
fn expect_runtime_fault(kind) { emit("EXPECT_RUNTIME_FAULT", kind); }
