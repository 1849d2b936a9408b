// Saving, restoring and resetting. A state is also restored in worlds that have had another past,
// after its own world has been closed, so that a field which a snapshot forgets shows.
#include "base/map.h"
#include "sim/world/world.h"
#include "support/episodes.h"
#include "support/mechanism.h"

typedef uint64_t episode(sst_world *world, uint64_t seed);

static sst_state *save(sst_world *world)
{
    sst_state *state;
    assert_int_equal(sst_world_save(world, &state), SST_OK);
    return state;
}

// Takes both. The worlds are of the same scene, and each episode goes on from where its world is.
static void assert_repeats(sst_world *world, sst_worlds *others, episode *run)
{
    uint64_t first = run(world, 1);
    sst_state *state = save(world);
    uint64_t second = run(world, 2);
    assert_int_not_equal(first, second);
    assert_int_equal(sst_world_restore(world, state), SST_OK);
    assert_int_equal(run(world, 2), second);
    for (int i = 0; i < 2; i++) {
        assert_int_equal(sst_world_reset(world), SST_OK);
        assert_int_equal(run(world, 1), first);
    }
    sst_world_close(world);

    // One of the others is new, and one has run on.
    run(sst_worlds_at(others, 1), 3);
    run(sst_worlds_at(others, 1), 4);
    assert_int_equal(sst_worlds_restore(others, state, (sst_mask){0}), SST_OK);
    sst_state_destroy(state);
    assert_int_equal(run(sst_worlds_at(others, 0), 2), second);
    assert_int_equal(run(sst_worlds_at(others, 1), 2), second);
    assert_int_equal(sst_worlds_reset(others, (sst_mask){0}), SST_OK);
    assert_int_equal(run(sst_worlds_at(others, 0), 1), first);
    sst_worlds_close(others);
}

static void assert_stage_repeats(sst_stage *stage, episode *run)
{
    sst_world *world;
    sst_worlds *others;
    assert_int_equal(sst_world_open(stage, NULL, &world), SST_OK);
    assert_int_equal(sst_worlds_open(stage, NULL, 2, 2, &others), SST_OK);
    assert_repeats(world, others, run);
    sst_stage_close(stage);
}

static uint64_t act_briefly(sst_world *world, uint64_t seed)
{
    return play(world, seed, 3);
}

static void random_mechanisms_repeat(void **state)
{
    for (uint64_t seed = 1; seed <= 8; seed++) {
        sst_physics *physics = random_mechanism(seed, false, (sst_sink){0});
        sst_world_options options = sst_world_defaults();
        options.ground = true;
        sst_world *world;
        sst_worlds *others;
        assert_int_equal(sst_world_create(physics, &options, &world), SST_OK);
        assert_int_equal(sst_worlds_create(physics, &options, 2, 2, &others), SST_OK);
        sst_physics_destroy(physics);
        assert_repeats(world, others, act_briefly);
    }
}

// The control is given at 10 ms, and is still on its way when the state is saved.
static void a_delayed_input_arrives_after_a_restore(void **state)
{
    sst_stage *stage = open_text(workshop, NULL);
    sst_physics *physics;
    assert_int_equal(sst_physics_read(stage, &physics), SST_OK);
    sst_actuator motor = sst_actuator_defaults();
    motor.joint = 1;
    motor.delay = 0.05;
    sst_physics_add_actuator(physics, &motor);
    sst_world *world;
    assert_int_equal(sst_world_create(physics, NULL, &world), SST_OK);

    sst_world_run(world, 0.01);
    sst_world_act(world, &(sst_action){.controls = {(const double[]){3}, 1}});
    sst_state *saved = save(world);
    for (int i = 0; i < 2; i++) {
        sst_world_run(world, 0.055);
        assert_near(sst_world_actuator(world, 0).force, 0, 1e-9);
        sst_world_run(world, 0.065);
        assert_near(sst_world_actuator(world, 0).force, 3, 1e-9);
        assert_int_equal(sst_world_restore(world, saved), SST_OK);
    }
    sst_state_destroy(saved);
    sst_world_close(world);
    sst_physics_destroy(physics);
    sst_stage_close(stage);
}

static uint64_t mix_port(uint64_t hash, sst_world *world, const char *port)
{
    double value;
    assert_int_equal(sst_world_get(world, port, &value), SST_OK);
    return sst_hash_pair(hash, sst_hash_bytes(&value, sizeof value));
}

static void command(sst_world *world, const char *name, const char *parameters)
{
    assert_int_equal(sst_world_command(world, name, parameters, NULL), SST_OK);
}

// The weld breaks, boxes fall asleep, ports are made and written, and commands make new engines.
static uint64_t work(sst_world *world, uint64_t seed)
{
    uint64_t hash = mix_port(0, world, "/Shoulder.reaction_force_z");
    hash += play(world, seed, 20);
    sst_world_set(world, seed % 2 ? "/Shoulder.velocity" : "/Wrist.rotY:angle", 0.5);
    sst_world_set(world, "/Falling.force_x", (double)seed);
    if (seed != 3) {
        command(world, "MoveEntity",
                "{\"entity_id\": \"/Resting\", \"translation\": [3, 1, 0.15]}");
    }
    sst_world_run(world, sst_world_time(world) + 0.013);
    return mix_port(hash + digest(world), world, "/Hand.acceleration_x");
}

static void ports_and_commands_repeat(void **state)
{
    assert_stage_repeats(open_text(workshop, NULL), work);
}

// ---- Programs ----

#define PROGRAM(name, file, ports)                                                                 \
    "def Scope \"" name "\" (apiSchemas = [\"LunCoProgramAPI\"]) {\n"                              \
    " uniform asset info:sourceAsset = @./" file "@\n" ports "}\n"

static const char counter[] = "let count = 0;\nexport const next = || { count += 1; count };\n";

static const char script[] =
    "import \"counter\" as counter;\n"
    "fn task(me) { forever(seq([wait(0.07), #{act: || { this.laps += 1; emit(\"LAP\", 1); }}])) }\n"
    "fn on_start(me) {\n"
    "    let sum = 0.0;\n"
    "    this.add = |x| { sum += x; sum };\n"
    "    this.peek = eval(\"|| sum\");\n"
    "    this.laps = 0;\n this.heard = 0;\n this.past = [1..3, \"a\", blob(2)];\n"
    "    this.deep = [];\n for i in 0..2000 { this.deep = [this.deep]; }\n"
    "}\n"
    "fn on_event(me, event) { this.heard += 1; }\n"
    "fn on_tick(me, ctx) {\n"
    "    this.add.call(rand() + get(ctx.program, \"u\"));\n"
    "    this.past.push(#{at: ctx.time});\n"
    "    let next = counter::next;\n"
    "    set(ctx.program, \"y\", this.peek.call() + this.laps + this.heard + next.call() +\n"
    "        this.past.len());\n"
    "}\n";

static const char tree[] =
    "<root BTCPP_format=\"4\"><BehaviorTree ID=\"Main\"><Sequence><Script code=\"y := 0\"/>"
    "<Repeat num_cycles=\"-1\"><LoopInt queue=\"1;2;3\" value=\"{item}\"><Sequence>"
    "<ForceSuccess><Timeout msec=\"110\"><Sleep msec=\"900\"/></Timeout></ForceSuccess>"
    "<Script code=\"y += item\"/></Sequence></LoopInt></Repeat></Sequence></BehaviorTree></root>";

// The pendulum changes its states as it swings.
static const char model[] =
    "model Plant\n"
    "  parameter Real k = 1;\n  input Real u;\n  output Real y;\n"
    "  Real x(start = 1, fixed = true), z(start = 0), vx(start = 0), vz, f;\n"
    "  Real h(start = 0.01, fixed = true), v(start = 0, fixed = true);\n"
    "  discrete Real n(start = 0, fixed = true);\n"
    "equation\n"
    "  der(x) = vx; der(z) = vz; x ^ 2 + z ^ 2 = 1;\n"
    "  der(vx) = -f * x; der(vz) = -f * z - 60 * k;\n"
    "  der(h) = v; der(v) = -10;\n"
    "  when h < 0 then reinit(v, -0.95 * pre(v)); end when;\n"
    "  when sample(0, 0.03) then n = pre(n) + u; end when;\n"
    "  y = delay(x, 0.1) + h + n;\n"
    "end Plant;\n";

static sst_stage *open_programs(sst_text *log)
{
    scratch_file("counter.rhai", counter);
    scratch_file("script.rhai", script);
    scratch_file("tree.btxml", tree);
    scratch_file("Plant.mo", model);
    // clang-format off
    const char *file = scratch_file("programs.usda", "#usda 1.0\n"
        PROGRAM("Script", "script.rhai", " double inputs:u = 0\n double outputs:y\n")
        PROGRAM("Tree", "tree.btxml", " double outputs:y\n")
        PROGRAM("Plant", "Plant.mo",
                " double inputs:u.connect = </Tree.outputs:y>\n double outputs:y\n"));
    // clang-format on
    sst_stage *stage;
    sst_open_options options = sst_open_defaults();
    options.sink = logging_sink(log);
    assert_int_equal(sst_stage_open(file, &options, &stage), SST_OK);
    return stage;
}

static uint64_t run_programs(sst_world *world, uint64_t seed)
{
    if (seed == 3) {
        assert_int_equal(sst_world_set(world, "/Plant.k", 2), SST_OK);
    }
    sst_world_set(world, "/Script.u", (double)seed);

    uint64_t hash = 0;
    for (int i = 0; i < 10; i++) {
        assert_int_equal(sst_world_run(world, sst_world_time(world) + 0.037), SST_OK);
        hash = mix_port(hash + world->runtime->events->emitted, world, "/Script.y");
        hash = mix_port(hash, world, "/Tree.y");
        hash = mix_port(hash, world, "/Plant.y");
    }
    assert_null(world->runtime->fault);

    // A scenario that was running when a state was saved has been replaced before it is restored.
    const char *scenario = "{\"target\": \"/Tree\", \"source\": \"fn on_tick(me) { this.n = "
                           "(this.n ?? 0) + 1; if this.n % 3 == 0 { emit(`A`, 1); } }\"}";
    if (seed == 1) {
        command(world, "RunScenario", scenario);
        sst_world_run(world, sst_world_time(world) + 0.03);
    } else if (seed == 2) {
        command(world, "StopScenario", "{\"target\": \"/Tree\"}");
        command(world, "DeleteEntity", "{\"target\": \"/Script\"}");
        sst_world_run(world, sst_world_time(world) + 0.03);
    }
    return hash;
}

static void scripts_trees_and_models_repeat(void **state)
{
    sst_text log = {0};
    sst_stage *stage = open_programs(&log);
    sst_world *world;
    assert_int_equal(sst_world_open(stage, NULL, &world), SST_OK);
    sst_world_run(world, 0.5);
    sst_world_close(world);
    assert_string_equal(sst_text_string(&log), "");

    assert_stage_repeats(stage, run_programs);
    assert_string_equal(sst_text_string(&log), "");
    free(log.items);
}

static uint64_t drive(sst_world *world, uint64_t seed)
{
    assert_int_equal(sst_world_run(world, sst_world_time(world) + 0.2 + 0.03 * (double)seed),
                     SST_OK);
    return mix_port(digest(world), world, "/World/Rover/Power.charge");
}

static void a_rover_repeats(void **state)
{
    sst_stage *stage;
    assert_int_equal(sst_stage_open(PROJECT_DIR "/examples/showcase/showcase.usda", NULL, &stage),
                     SST_OK);
    assert_stage_repeats(stage, drive);
}

static void note_line(void *log, double time, const char *path, const char *line)
{
    sst_text_format(log, "%s;", line);
}

// Each script makes new engines on its own thread, from meshes that all worlds share.
static void scripts_of_many_worlds_run_side_by_side(void **state)
{
    sst_text text = {0};
    sst_text_format(
        &text,
        "%sdef Scope \"Mover\" (apiSchemas = [\"LunCoProgramAPI\"]) {\n"
        " uniform token info:implementationSource = \"sourceCode\"\n double inputs:u\n"
        " uniform string info:sourceCode = 'fn on_tick(me, ctx) {"
        " let u = get(ctx.program, \"u\"); print(u);"
        " cmd(\"MoveEntity\", #{entity_id: \"/Resting\", translation: [u, 4, 1]}); }'\n}\n",
        workshop);
    sst_stage *stage = open_text(sst_text_string(&text), NULL);
    text.count = 0;
    sst_world_options options = sst_world_defaults();
    options.print = note_line;
    options.user = &text;

    sst_worlds *worlds;
    assert_int_equal(sst_worlds_open(stage, &options, 3, 3, &worlds), SST_OK);
    for (size_t i = 0; i < 3; i++) {
        sst_world_set(sst_worlds_at(worlds, i), "/Mover.u", (double)i + 0.5);
    }
    assert_int_equal(sst_worlds_step(worlds, 0.03), SST_OK);
    assert_string_equal(sst_text_string(&text), "0.5;0.5;1.5;1.5;2.5;2.5;");
    assert_near(sst_world_body(sst_worlds_at(worlds, 2), 4).pose.position.x, 2.5, 1e-9);
    sst_worlds_close(worlds);
    sst_stage_close(stage);
    free(text.items);
}

// ---- What is refused ----

static void assert_refused(sst_world *world, const sst_state *state, sst_text *log,
                           const char *words)
{
    uint64_t before = digest(world);
    assert_int_equal(sst_world_restore(world, state), SST_ERROR_ARGUMENT);
    assert_contains(sst_text_string(log), words);
    assert_int_equal(digest(world), before);
}

static void a_state_that_does_not_fit_changes_nothing(void **state)
{
    sst_text log = {0};
    sst_stage *stage = open_text(workshop, &log);
    sst_world *worlds[2];
    sst_world_open(stage, NULL, &worlds[0]);
    sst_world_open(stage, NULL, &worlds[1]);
    play(worlds[0], 1, 2);
    sst_state *early = save(worlds[0]);
    uint64_t wanted = play(worlds[0], 2, 2);
    assert_refused(worlds[1], early, &log, "the state is from another world");

    // What was added since a save is taken away again, and cannot be brought back.
    sst_physics *more;
    assert_int_equal(sst_physics_read(stage, &more), SST_OK);
    sst_world_add(worlds[0], more, (sst_pose){{0, 9, 0}, {1, 0, 0, 0}});
    sst_physics_destroy(more);
    sst_state *late = save(worlds[0]);
    uint64_t with_more = play(worlds[0], 3, 2);
    assert_int_equal(sst_world_restore(worlds[0], late), SST_OK);
    assert_int_equal(play(worlds[0], 3, 2), with_more);
    assert_int_equal(sst_world_restore(worlds[0], early), SST_OK);
    assert_int_equal(play(worlds[0], 2, 2), wanted);
    assert_refused(worlds[0], late, &log, "after something was added");

    sst_world_record(worlds[0], scratch_path("motion.csv"), 10, NULL, 0);
    assert_refused(worlds[0], early, &log, "while it is recording");
    sst_world_close(worlds[0]);
    sst_world_close(worlds[1]);
    sst_stage_close(stage);
    sst_state_destroy(early);
    sst_state_destroy(late);
    free(log.items);
}

static void a_state_from_before_a_reload_is_refused(void **state)
{
    sst_text log = {0};
    sst_stage *stage = open_programs(&log);
    sst_world *world;
    sst_world_open(stage, NULL, &world);
    sst_world_reset(world);
    sst_state *saved = save(world);
    scratch_file("script.rhai", "fn on_tick(me, ctx) { set(ctx.program, \"y\", 7); }");
    assert_int_equal(sst_world_reload(world), 1);
    assert_refused(world, saved, &log, "the file of a program has changed");

    double value;
    sst_world_reset(world);
    sst_world_run(world, 0.1);
    sst_world_get(world, "/Script.y", &value);
    assert_true(value == 7);
    sst_state_destroy(saved);
    sst_world_close(world);
    sst_stage_close(stage);
    free(log.items);
}

static void a_python_program_is_not_saved_but_starts_anew(void **state)
{
    sst_text log = {0};
    scratch_file("count.py", "outputs['y'] += 1\n");
    sst_open_options opening = sst_open_defaults();
    opening.sink = logging_sink(&log);
    sst_stage *stage;
    sst_stage_open(scratch_file("python.usda",
                                "#usda 1.0\n" PROGRAM("Count", "count.py", " double outputs:y\n")),
                   &opening, &stage);
    sst_world_options options = sst_world_defaults();
    options.trust = true;
    sst_worlds *worlds;
    assert_int_equal(sst_worlds_open(stage, &options, 2, 2, &worlds), SST_OK);
    sst_worlds_step(worlds, 0.04);
    sst_worlds_reset(worlds, (sst_mask){(const bool[]){true, false}, 2});
    sst_worlds_step(worlds, 0.02);

    // The first has had two ticks since its reset, and the second four in all.
    double counts[2];
    for (size_t i = 0; i < 2; i++) {
        sst_world_get(sst_worlds_at(worlds, i), "/Count.y", &counts[i]);
    }
    assert_true(counts[0] == 2 && counts[1] == 4);

    sst_state *saved;
    assert_int_equal(sst_world_save(sst_worlds_at(worlds, 0), &saved), SST_ERROR_ARGUMENT);
    assert_null(saved);
    assert_contains(sst_text_string(&log), "this Python program keeps its state in another");
    sst_worlds_close(worlds);
    sst_stage_close(stage);
    free(log.items);
}

static void every_device_with_a_state_can_be_saved(void **state)
{
    for (const sst_device_type *const *type = sst_device_types; *type; type++) {
        assert_true(!(*type)->state_size || (*type)->snapshot);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_mechanisms_repeat),
        cmocka_unit_test(a_delayed_input_arrives_after_a_restore),
        cmocka_unit_test(ports_and_commands_repeat),
        cmocka_unit_test(scripts_trees_and_models_repeat),
        cmocka_unit_test(a_rover_repeats),
        cmocka_unit_test(scripts_of_many_worlds_run_side_by_side),
        cmocka_unit_test(a_state_that_does_not_fit_changes_nothing),
        cmocka_unit_test(a_state_from_before_a_reload_is_refused),
        cmocka_unit_test(a_python_program_is_not_saved_but_starts_anew),
        cmocka_unit_test(every_device_with_a_state_can_be_saved)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
