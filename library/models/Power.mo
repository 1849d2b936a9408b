package Power "Parts of a direct-current bus. Each has one pin, and the battery sets the voltage."
  // When the battery is empty, the bus collapses until its consumers draw no more than its sources
  // give. Motors give way first, and then loads.
  constant Real motor_voltage(unit = "V") = 3 "Below this, motors get less than they want";
  constant Real load_voltage(unit = "V") = 1 "Below this, motors get nothing and loads get less";
  constant Real dead_voltage(unit = "V") = 0.5 "Here nothing draws";

  connector Pin
    Real v(unit = "V", start = 28);
    flow Real i(unit = "A") "Into the part";
  end Pin;

  model Battery "Its open voltage falls in a straight line with its charge"
    parameter Real capacity(unit = "A.h") = 0.5;
    parameter Real initial_charge = 0.8;
    parameter Real full_voltage(unit = "V") = 29.4;
    parameter Real empty_voltage(unit = "V") = 24;
    parameter Real resistance(unit = "Ohm") = 0.05;
    Pin p;
    output Real charge(start = initial_charge, fixed = true) "From 0 to 1";
    output Real voltage(unit = "V") = p.v;
    output Real power(unit = "W") = p.v * p.i - shed_power "Positive while it charges";
    output Real shed_power(unit = "W") = p.v * max(0, p.i) * (1 - room) "The surplus that it cannot take when it is full";
  protected
    parameter Real margin = min(0.001, 1 / (3600 * capacity)) "The charge over which it runs out or fills up: one coulomb at most";
    parameter Real least_ratio = dead_voltage / empty_voltage;
    parameter Real least_headroom = 0.01;
    Real room = min(1, (1 - charge) / margin);
    Real level = max(0, min(1, charge / margin));
    Real ratio = least_ratio + (1 - least_ratio) * level ^ 2 "Of the bus's voltage to the cells'. Power passes without loss.";
    Real open_voltage(unit = "V") = empty_voltage + (full_voltage - empty_voltage) * charge;
    Real headroom = 1 + 4 * resistance * p.v * p.i / open_voltage ^ 2 "It is 0 at the greatest power that the cells could give";
    Real overload(unit = "s", start = 0, fixed = true) "Time spent at its greatest power. An empty battery beside it takes that for a moment.";
  equation
    assert(capacity > 0, "the capacity must be above zero");
    assert(initial_charge >= 0 and initial_charge <= 1, "initial_charge must be from 0 to 1");
    assert(empty_voltage > motor_voltage and full_voltage >= empty_voltage, "empty_voltage must be above 3 V, and full_voltage no less");
    assert(charge > -0.001, "the battery is empty, and a part still draws on it: make that part draw nothing at 0.5 V, as Power.Load does");
    assert(overload < 0.01, "the parts want more power than the battery can give: lower its resistance, or raise its voltages");
    // The cells' voltage u = open_voltage + resistance i, with u i = p.v p.i, is the higher root of
    // a quadratic. Written out, it cannot be mistaken for the lower one.
    p.v = ratio * open_voltage * (1 + sqrt(max(headroom, least_headroom))) / 2;
    der(overload) = noEvent(if headroom < least_headroom then 1 else 0);
    3600 * capacity * der(charge) = ratio * (min(0, p.i) + max(0, p.i) * room);
  end Battery;

  model SolarPanel "A flat panel behind a converter that takes all the power there is"
    parameter Real area(unit = "m2") = 0.5;
    parameter Real efficiency = 0.2;
    input Real irradiance(unit = "W/m2") = 1361;
    input Real incidence = 1 "The cosine of the sun's angle from the normal, times the share that is lit";
    Pin p;
    output Real power(unit = "W") = irradiance * area * efficiency * max(0, incidence);
  equation
    assert(area >= 0 and irradiance >= 0, "the area and the irradiance cannot be negative");
    assert(efficiency >= 0 and efficiency <= 1, "the efficiency must be from 0 to 1");
    p.v * p.i = -power;
  end SolarPanel;

  model Motor "Draws its work and the heat of its windings, and gives nothing back"
    parameter Real efficiency = 0.8;
    parameter Real winding_loss(unit = "W/(N.m)2") = 0.3;
    parameter Boolean derates_wheel = false "Whether derating is wired to the wheel";
    input Real shaft_torque(unit = "N.m") = 0 "What it would give on a sound bus";
    input Real shaft_speed(unit = "rad/s") = 0;
    Pin p;
    output Real power(unit = "W") = share * (work + heat);
    // A share f of the torque costs f work + f² heat. This is one less the f that `power` pays for.
    output Real derating = noEvent(if share < 1 then 1 - 2 * power / (work + sqrt(work ^ 2 + 4 * heat * power) + 1e-9) else 0) "The share of the torque that the bus cannot pay for";
  protected
    Real share = max(0, min(1, (p.v - load_voltage) / (motor_voltage - load_voltage)));
    Real work(unit = "W") = max(0, shaft_torque * shaft_speed) / efficiency;
    Real heat(unit = "W") = winding_loss * shaft_torque ^ 2;
  equation
    assert(efficiency > 0 and efficiency <= 1 and winding_loss >= 0, "the efficiency must be above 0 and at most 1, and winding_loss cannot be negative");
    assert(derates_wheel or power >= 0.99 * (work + heat), "the battery is empty, and nothing slows this motor: wire its derating to its wheel and the wheel's wanted_torque to its shaft_torque, and set derates_wheel");
    p.v * p.i = power;
  end Motor;

  model Load "A constant draw, such as that of computers and heaters"
    input Real power(unit = "W") = 150;
    Pin p;
    output Real drawn_power(unit = "W") = power * max(0, min(1, (p.v - dead_voltage) / (load_voltage - dead_voltage))) "Less than `power` where the battery is empty";
  equation
    p.v * p.i = drawn_power;
  end Load;
end Power;
