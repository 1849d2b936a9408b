package Power "Parts of a direct-current bus. Each has one pin, and the battery sets the voltage."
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
    output Real charge(start = initial_charge, fixed = true) "From 0 to 1. When it is full, a surplus is shed.";
    output Real voltage(unit = "V") = p.v;
    output Real power(unit = "W") = p.v * p.i "Positive while it charges";
  equation
    p.v = empty_voltage + (full_voltage - empty_voltage) * charge + resistance * p.i;
    3600 * capacity * der(charge) = noEvent(if p.i > 0 then p.i * min(1, 1000 * (1 - charge)) else p.i * min(1, 1000 * charge));
  end Battery;

  model SolarPanel "A flat panel behind a converter that takes all the power there is"
    parameter Real area(unit = "m2") = 0.5;
    parameter Real efficiency = 0.2;
    input Real irradiance(unit = "W/m2") = 1361;
    input Real incidence = 1 "The cosine of the sun's angle from the normal";
    Pin p;
    output Real power(unit = "W") = irradiance * area * efficiency * max(0, incidence);
  equation
    p.v * p.i = -power;
  end SolarPanel;

  model Motor "Draws its work and the heat of its windings, and gives nothing back"
    parameter Real efficiency = 0.8;
    parameter Real winding_loss(unit = "W/(N.m)2") = 0.3;
    input Real shaft_torque(unit = "N.m") = 0;
    input Real shaft_speed(unit = "rad/s") = 0;
    Pin p;
    output Real power(unit = "W") = max(0, shaft_torque * shaft_speed) / efficiency + winding_loss * shaft_torque ^ 2;
  equation
    p.v * p.i = power;
  end Motor;

  model Load "A constant draw, such as that of computers and heaters"
    input Real power(unit = "W") = 150;
    Pin p;
  equation
    p.v * p.i = power;
  end Load;
end Power;
