package Samples "Each model is compared with OpenModelica over two seconds"
  import Parts.*;

  model Pendulum "Index 3; it swings through every choice of states"
    Real x(start = 0.8, fixed = true), y(start = 0.6), vx(start = 0, fixed = true), vy, force;
  equation
    der(x) = vx;
    der(y) = vy;
    der(vx) = -force*x;
    der(vy) = -force*y - 9.81;
    x^2 + y^2 = 1;
  end Pendulum;

  model Rectifier "A bridge of ideal diodes"
    Sine source;
    Resistor line(R = 0.5), load(R = 20);
    Capacitor smoothing(C = 0.02, v(start = 0, fixed = true));
    IdealDiode d[4];
    Ground ground;
  equation
    connect(source.p, line.p);
    connect(source.n, ground.p);
    connect(line.n, d[1].p);
    connect(line.n, d[3].n);
    connect(source.n, d[2].p);
    connect(source.n, d[4].n);
    for k in 1:2 loop
      connect(d[k].n, load.p);
      connect(d[k + 2].p, load.n);
    end for;
    connect(load.p, smoothing.p);
    connect(load.n, smoothing.n);
  end Rectifier;

  model Clipper "A steep nonlinear loop"
    Sine source(frequency = 1);
    Resistor series(R = 100);
    Diode diode;
    Ground ground;
  equation
    connect(source.p, series.p);
    connect(series.n, diode.p);
    connect(diode.n, source.n);
    connect(source.n, ground.p);
  end Clipper;

  model Reaction "Robertson's stiff kinetics, with the conservation law as an equation"
    Real a(start = 1, fixed = true), b(start = 0, fixed = true, nominal = 1e-5), c;
  equation
    der(a) = -0.04*a + 1e4*b*c;
    der(b) = 0.04*a - 1e4*b*c - 3e7*b^2;
    a + b + c = 1;
  end Reaction;

  model HeatRod
    parameter Integer n = 500;
    parameter Real k = 0.05*n^2;
    Real T[n](each start = 20, each fixed = true);
  equation
    der(T[1]) = k*(100 - 2*T[1] + T[2]);
    for i in 2:n - 1 loop
      der(T[i]) = k*(T[i - 1] - 2*T[i] + T[i + 1]);
    end for;
    der(T[n]) = k*(T[n - 1] - T[n]);
  end HeatRod;

  model Ball
    Real h(start = 1, fixed = true), v(start = 0, fixed = true);
    Integer hits(start = 0, fixed = true);
  equation
    der(h) = v;
    der(v) = -9.81;
    when h < 0 then
      reinit(v, -0.8*pre(v));
      hits = pre(hits) + 1;
    end when;
  end Ball;

  model Sampled "A digital controller on a lag"
    Real x(start = 0, fixed = true);
    discrete Real u(start = 0, fixed = true), sum(start = 0, fixed = true);
  equation
    der(x) = 3*(u - x);
    when sample(0.013, 0.1) then
      sum = pre(sum) + 0.1*(1 - x);
      u = 2*(1 - x) + 4*sum;
    end when;
  end Sampled;

  model Thermostat
    Real T(start = 18, fixed = true);
    Boolean on(start = true, fixed = true);
  equation
    on = T < 19 or pre(on) and T < 21;
    der(T) = (if on then 25 else 0) - (T - 10);
  end Thermostat;

  model Geared "Two inertias that a gear makes one"
    Inertia motor(J = 0.2, phi(start = 0, fixed = true), w(start = 0, fixed = true)), wheel(J = 5);
    Gear gear;
    model Drive
      Flange shaft;
    equation
      shaft.tau = -cos(3*time) + 0.1*der(shaft.phi);
    end Drive;
    Drive drive;
  equation
    connect(drive.shaft, motor.a);
    connect(motor.b, gear.a);
    connect(gear.b, wheel.a);
  end Geared;

  model Mixing "Three streams meet, and one of them reverses"
    Tank tank[3](mass(start = {3, 1.9, 0.5}), h(start = {10, 50, 90}));
    Pipe pipe[3](k = {0.5, 2, 1});
  equation
    connect(tank.port, pipe.a);
    connect(pipe[1].b, pipe[2].b);
    connect(pipe[2].b, pipe[3].b);
  end Mixing;

  model Ladder "One large linear loop"
    parameter Integer n = 40;
    Sine source;
    Resistor series[n](each R = 0.1), shunt[n](R = {10 + k for k in 1:n});
    Inductor coil(L = 0.3, i(start = 0, fixed = true));
    Ground ground;
  equation
    connect(source.p, series[1].p);
    connect(series[1:n - 1].n, series[2:n].p);
    connect(series.n, shunt.p);
    for k in 1:n loop
      connect(shunt[k].n, ground.p);
    end for;
    connect(series[n].n, coil.p);
    connect(coil.n, ground.p);
    connect(source.n, ground.p);
  end Ladder;

  model Steady "It starts at rest, with a parameter that makes it so"
    parameter Real feed(fixed = false, start = 1);
    Real upper(start = 2, fixed = true), lower(start = 1);
  initial equation
    der(upper) = 0;
    der(lower) = 0;
  equation
    der(upper) = feed*(1 + (if time > 0.503 then 0.5 else 0)) - sqrt(upper);
    der(lower) = sqrt(upper) - lower^2;
  end Steady;

  model Iterating "Loops whose length depends on a variable"
    function root
      input Real a;
      output Real x = a;
    algorithm
      while abs(x*x - a) > 1e-13 loop
        x := (x + a/x)/2;
      end while;
    end root;
    function series
      input Real x;
      input Integer terms;
      output Real y = 0;
    algorithm
      for k in 1:terms loop
        for j in 1:k loop
          if j > 3 then
            break;
          end if;
          y := y + x^j/k;
        end for;
      end for;
    end series;
    Real x(start = 5, fixed = true), y(start = 2), z;
  equation
    der(x) = -root(x);
    root(y) + y = x + 1;
    z = series(x/5, integer(3*time + 0.51));
  end Iterating;

  model Table "A search with an early return, and an index that varies"
    function interpolate
      input Real table[:, 2], x;
      output Real y = table[end, 2];
    algorithm
      for i in 2:size(table, 1) loop
        if x < table[i, 1] then
          y := table[i - 1, 2] + (x - table[i - 1, 1])*(table[i, 2] - table[i - 1, 2])/(table[i, 1] - table[i - 1, 1]);
          return;
        end if;
      end for;
    end interpolate;
    parameter Real levels[4] = {3, -1, 4, 2};
    Real x(start = 0, fixed = true);
    Integer slot = 1 + mod(integer(2.7*time + 0.01), 4);
  equation
    der(x) = interpolate([0, 0; 0.4, 2; 1, -1; 1.5, 3], time) + levels[slot];
  end Table;

  model Top "Euler's equations, as arrays"
    parameter Real J[3, 3] = [2, 0.1, 0; 0.1, 3, 0.2; 0, 0.2, 4];
    Real w[3](start = {1, 5, 0.5}, each fixed = true);
    Real energy = w*J*w/2 + time;
  equation
    J*der(w) + cross(w, J*w) = zeros(3);
  end Top;

  model Modes "A state machine in an algorithm"
    type Mode = enumeration(rising, holding, falling);
    Mode mode(start = Mode.rising, fixed = true);
    discrete Real since(start = 0, fixed = true);
    Real x(start = 0, fixed = true);
  algorithm
    when x > 1 then
      mode := Mode.holding;
      since := time;
    elsewhen pre(mode) == Mode.holding and time > pre(since) + 0.25 then
      mode := Mode.falling;
    elsewhen x < -0.1 then
      mode := Mode.rising;
    end when;
  equation
    if mode == Mode.rising then
      der(x) = 2.9;
    elseif mode == Mode.holding then
      der(x) = 0.01;
    else
      der(x) = -4.3;
    end if;
  end Modes;

  model Replaced "Redeclaration, and a conditional component"
    model Filter
      replaceable Resistor first(R = 2) constrainedby TwoPin;
      parameter Boolean loaded = false;
      Resistor load(R = 3) if loaded;
      Capacitor second(C = 0.05, v(start = 1, fixed = true));
      Sine source;
      Ground ground;
    equation
      connect(source.p, first.p);
      connect(first.n, second.p);
      connect(second.n, source.n);
      connect(source.n, ground.p);
      connect(load.p, second.p);
      connect(load.n, second.n);
    end Filter;
    Filter plain, resonant(redeclare Inductor first(L = 0.2, i(start = 0, fixed = true)), loaded = true);
  end Replaced;

  model Orbits "Records, and a field that is shared through inner and outer"
    record State
      Real r[2], v[2];
    end State;
    model Field
      parameter Real mu = 1;
    end Field;
    function pull
      input State s;
      input Real mu;
      output Real a[2] = -mu*s.r/(s.r*s.r)^1.5;
    end pull;
    model Moon
      outer Field field;
      parameter Real speed;
      State s(r(start = {1, 0}, each fixed = true), v(start = {0, speed}, each fixed = true));
    equation
      der(s.r) = s.v;
      der(s.v) = pull(s, field.mu);
    end Moon;
    inner Field field(mu = 9);
    Moon moons[2](speed = {2.2, 3.3});
  end Orbits;

  model VanDerPol
    Real x(start = 2, fixed = true), v(start = 0, fixed = true);
  equation
    der(x) = v;
    0.01*der(v) = (1 - x^2)*v - x;
  end VanDerPol;

  model Delayed
    Real x(start = 1, fixed = true);
  equation
    der(x) = -3*delay(x, 0.3);
  end Delayed;

  model Draining "A square root that noEvent() keeps in its domain"
    Real level(start = 1, fixed = true), outflow;
  equation
    outflow = noEvent(if level > 1e-4 then 1.5*sqrt(level) else 150*level);
    der(level) = -outflow;
  end Draining;

  model Prescribed "The input that gives a motion: no state is left"
    Real x, v, force;
  equation
    x = sin(2*time)*exp(-time);
    v = der(x);
    2*der(v) = force - 3*v - 40*x^3;
  end Prescribed;

  model Gas "The equation of state is implicit in the states"
    Real mass(start = 1, fixed = true), energy, p(start = 1e5, nominal = 1e5), T(start = 300, fixed = true);
  equation
    (p + 50*mass^2)*(1 - 0.01*mass) = mass*287*T;
    energy = mass*(718*T + 0.05*T^2);
    der(mass) = -2e-6*p;
    der(energy) = der(mass)*1005*T + 2e4;
  end Gas;

  model Counting "edge(), change() and a vector of conditions"
    Boolean high = sin(11*time + 0.3) > 0.2;
    Integer rises(start = 0, fixed = true), changes(start = 0, fixed = true);
    discrete Real last(start = -1, fixed = true);
    Real saw = mod(time + 0.0123, 0.377);
  equation
    when edge(high) then
      rises = pre(rises) + 1;
    end when;
    when change(high) then
      changes = pre(changes) + 1;
    end when;
    when {initial(), rises > 2, time > 1.777} then
      last = time;
    end when;
  end Counting;
end Samples;
